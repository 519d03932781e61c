"""Tables that only repeat others: another format, a copy, a second breakdown, or a summary."""

import math
import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence

from processor.drafting.figures import Sums, sums_of
from processor.drafting.model import Note, Piece, SetAside
from processor.drafting.words import YEAR, series_of

# Formats that keep types and labels come first, and those that are read least surely last.
_BEST_FIRST = ("stata", "spss", "sas", "parquet", "csv", "excel", "dbf", "fixed-width", "json", "xml", "html", "pdf")
_COPY = re.compile(r"(?i) \(\d+\)|\b(copy|kopie|backup|old)\b|_(copy|backup|bak|old)")
_FEWEST_ROWS = 3  # shorter tables can be alike by chance


def other_formats(pieces: Sequence[Piece]) -> Iterator[SetAside]:
    """Files of one name whose tables are of one size, or that lie side by side with the same headers."""
    for namesakes in _grouped(pieces, lambda piece: piece.source.file.plain_name.stem.lower()):
        if len({piece.source.file.suffix for piece in namesakes}) == 1:
            continue
        sums = sums_of(namesakes)
        kept: list[Piece] = []
        for piece in sorted(namesakes, key=lambda piece: _BEST_FIRST.index(piece.source.format)):
            if found := next(filter(None, (_as_other_format(piece, other, sums) for other in kept)), None):
                yield found
            else:
                kept.append(piece)


def _as_other_format(piece: Piece, kept: Piece, sums: dict[Piece, Sums]) -> SetAside | None:
    name, other = piece.source.file.plain_name, kept.source.file.plain_name
    if name.suffix.lower() == other.suffix.lower():
        return None
    is_beside = name.parent == other.parent
    if (piece.rows, piece.cells.width) == (kept.rows, kept.cells.width):
        figures, others = ({round(total, 3) for total in sums[each].values()} for each in (piece, kept))
        is_same_year = re.findall(YEAR, piece.path) == re.findall(YEAR, kept.path)
        if is_same_year and (figures <= others or others <= figures):
            return SetAside([piece], Note(f"the same table as {kept.name}, in another format"))
        if is_beside:
            return SetAside(
                [piece], Note(f"taken to be {kept.name} in another format, though some figures differ", True)
            )
    if is_beside and piece.cells.columns == kept.cells.columns and len(piece.source.pieces) == 1:
        why = f"taken to be {kept.name} in another format, though it has {piece.rows:,} rows and that {kept.rows:,}"
        return SetAside([piece], Note(why, is_doubt=True))
    return None


def repeats_in(pieces: Sequence[Piece]) -> list[SetAside]:
    """Among the tables of one family: first within each file, and then between the files."""
    if len(pieces) < 2:
        return []
    sums = sums_of(pieces)
    found: list[SetAside] = []
    for of_file in _grouped(pieces, lambda piece: piece.path):
        found += _repeats_among(of_file, sums, lambda piece: piece.sheet)
    gone = {piece for repeat in found for piece in repeat.pieces}
    by_file = _grouped([piece for piece in pieces if piece not in gone], lambda piece: piece.path, least=1)
    alone = [piece for piece, *others in by_file if not others]
    return found + _repeats_among(alone, sums, lambda piece: piece.path)


def _repeats_among(pieces: Sequence[Piece], sums: dict[Piece, Sums], name: Callable[[Piece], str]) -> list[SetAside]:
    found: list[SetAside] = []
    for search in (_summaries, _second_breakdowns, _copies, _summaries):
        repeats = list(search(pieces, sums, name))
        gone = {piece for repeat in repeats for piece in repeat.pieces}
        pieces, found = [piece for piece in pieces if piece not in gone], found + repeats
    return found


def _summaries(pieces: Sequence[Piece], sums: dict[Piece, Sums], name: Callable[[Piece], str]) -> Iterator[SetAside]:
    if len(pieces) < 3:
        return
    everything = _added(pieces, sums)
    series = Counter(series_of(name(piece)) for piece in pieces)
    for piece in pieces:
        rest = {header: total - sums[piece].get(header, 0) for header, total in everything.items()}
        if series[series_of(name(piece))] == 1 and (note := _agreement(sums[piece], rest, "the others together")):
            yield SetAside([piece], note, is_summary=True)
            return


def _second_breakdowns(
    pieces: Sequence[Piece], sums: dict[Piece, Sums], name: Callable[[Piece], str]
) -> Iterator[SetAside]:
    """A numbered series, such as districts, that has the same figures as the other tables, such as counties."""
    for series in _grouped(pieces, lambda piece: series_of(name(piece)))[:20]:
        members = set(series)
        rest = [piece for piece in pieces if piece not in members]
        if len(rest) < 2:
            continue
        known = {frozenset(sums[piece].items()) for piece in rest if sums[piece]}
        if all(frozenset(sums[piece].items()) in known for piece in series):
            yield SetAside(series, Note("each has the same figures as one of the others"))
            return
        if note := _agreement(_added(series, sums), _added(rest, sums), "the others together"):
            yield SetAside(min(series, rest, key=lambda some: sum(piece.rows for piece in some)), note)
            return


def _copies(pieces: Sequence[Piece], sums: dict[Piece, Sums], name: Callable[[Piece], str]) -> Iterator[SetAside]:
    """In a series, such as daily lists, a table may well be the same as the one before."""
    for alike in _grouped(pieces, lambda piece: (piece.rows, frozenset(sums[piece].items()))):
        kept: list[Piece] = []
        for piece in sorted(alike, key=lambda piece: (bool(_COPY.search(name(piece))), len(name(piece)))):
            original = next((other for other in kept[:20] if _is_alike(piece, other, sums[piece])), None)
            is_called_so = bool(_COPY.search(name(piece)))
            if original and piece.rows and (is_called_so or _may_be_copy(piece, name(piece), name(original))):
                yield SetAside([piece], Note(f"it has the same records as {original.name}", not is_called_so))
            else:
                kept.append(piece)


def _is_alike(piece: Piece, other: Piece, sums: Sums) -> bool:
    """Of two with as many rows and the same sums. Another format may spell the same values differently."""
    is_telling = any(abs(total) >= 1000 for total in sums.values()) or not piece.is_whole
    if piece.source.format != other.source.format and is_telling:
        return piece.cells.to_series().head(100).equals(other.cells.to_series().head(100)) or len(sums) > 1
    return other.cells.equals(piece.cells)


def _may_be_copy(piece: Piece, name: str, original: str) -> bool:
    return piece.rows >= _FEWEST_ROWS and series_of(name) != series_of(original)


def _agreement(sums: Sums, others: Sums, whose: str) -> Note | None:
    """Years and rates do not add up, so not every column need agree."""
    shared = sums.keys() & others.keys()
    agreeing = [header for header in shared if math.isclose(sums[header], others[header], rel_tol=1e-9)]
    is_telling = len(agreeing) > 1 or any(abs(sums[header]) >= 100 for header in agreeing)
    if not is_telling or len(agreeing) * 3 < len(shared):
        return None
    if len(agreeing) == len(shared):
        return Note(f"the same sums as {whose}, so its figures would count twice")
    return Note(f"the same sums as {whose} in {len(agreeing)} of {len(shared)} number columns", is_doubt=True)


def _added(pieces: Sequence[Piece], sums: dict[Piece, Sums]) -> Sums:
    added: Sums = {}
    for piece in pieces:
        for header, total in sums[piece].items():
            added[header] = added.get(header, 0) + total
    return added


def _grouped(pieces: Sequence[Piece], key: Callable[[Piece], Hashable], least: int = 2) -> list[list[Piece]]:
    groups: dict[Hashable, list[Piece]] = {}
    for piece in pieces:
        groups.setdefault(key(piece), []).append(piece)
    return [group for group in groups.values() if len(group) >= least]
