"""Find the var_map's names among a header's."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache

from processor.core import limits
from processor.core.errors import DataError
from processor.core.texts import loose
from processor.readers.model import HEAD_ROWS, Header, Request, Row

_BETWEEN = "\0"
_LEFT_OUT = bytes(code for code in range(1, 128) if not chr(code).isalnum())
_REPEAT = re.compile(r"(.+?) ?(?:#(\d+)|_duplicated_(\d+))")


def named_header(
    cells: Sequence[str], request: Request, lines: tuple[int, ...] = (), others: Iterable[Sequence[str]] = ()
) -> Header:
    """`others` are other ways to name the same columns, for the names that `cells` lacks."""
    if len(cells) > limits.COLUMNS:
        raise too_wide(request)
    parser = request.parser
    wanted = frozenset([*(request.wanted or ()), *parser.replace, *parser.fill_down])
    names, numbered, positions, unclear = _located(wanted, (*parser.columns, *cells[len(parser.columns) :]))
    for other in others if not parser.columns else ():
        if lacking := wanted - positions.keys() - unclear.keys():
            found, several = _locate(lacking, _plain(other))
            taken = set(positions.values())
            positions = positions | {name: place for name, place in found.items() if place not in taken}
            unclear = unclear | several
    named = {place for name, place in positions.items() if name in (request.wanted or ())}
    unpivoted = [
        place
        for place, name in enumerate(names if parser.unpivot else ())
        if place not in named and any(regex.search(name) for regex in parser.unpivot.values())
    ]
    choices = {name: tuple(numbered[place] for place in places) for name, places in unclear.items()}
    return Header(numbered, lines, positions, choices, tuple(unpivoted))


def too_wide(request: Request) -> DataError:
    return DataError(
        f"{request.file.name}: it has more than the limit of {limits.COLUMNS:,} columns. "
        "Check that it is a table, and its `format` and `delimiter`."
    )


@lru_cache(maxsize=64)
def _located(
    wanted: frozenset[str], cells: tuple[str, ...]
) -> tuple[list[str], tuple[str, ...], dict[str, int], dict[str, list[int]]]:
    """Remembered, since many files have one header."""
    names = _plain(cells)
    return names, _numbered(names), *_locate(wanted, names)


def _plain(cells: Sequence[str]) -> list[str]:
    return [" ".join(cell.split()) or f"column_{place}" for place, cell in enumerate(cells, 1)]


def _numbered(names: Sequence[str]) -> tuple[str, ...]:
    times, seen = Counter(names), Counter[str]()
    if len(times) == len(names):
        return tuple(names)
    numbered = []
    for name in names:
        seen[name] += 1
        numbered.append(f"{name}#{seen[name]}" if times[name] > 1 else name)
    return tuple(numbered)


def _locate(wanted: Collection[str], names: Sequence[str]) -> tuple[dict[str, int], dict[str, list[int]]]:
    """The place of each wanted name, and the places of those that fit several."""
    exact: dict[str, list[int]] = {}
    rough: dict[str, list[int]] = {}
    for place, name in enumerate(names):
        exact.setdefault(name, []).append(place)
        rough.setdefault(loose(name), []).append(place)
    spaced = {name: " ".join(name.split()) for name in wanted}
    # A column that one old name spells exactly is not also another's, loosely.
    claimed = {place for text in spaced.values() for place in exact.get(text, ())}
    have_repeats = {name.rpartition("_duplicated_")[0] for name in wanted}
    positions, unclear = {}, {}
    for name, text in spaced.items():
        places = exact.get(text) or [place for place in rough.get(loose(text), ()) if place not in claimed]
        if not places and (repeat := _REPEAT.fullmatch(text)):
            number = int(repeat[2]) if repeat[2] else int(repeat[3]) + 2
            places = (exact.get(repeat[1]) or rough.get(loose(repeat[1]), []))[max(0, number - 1) : number]
        elif name in have_repeats:
            places = places[:1]
        if len(places) == 1:
            positions[name] = places[0]
        elif places:
            unclear[name] = places
    return positions, unclear


@lru_cache(maxsize=64)
def _spellings(wanted: frozenset[str]) -> frozenset[str]:
    return frozenset(loose(repeat[1] if (repeat := _REPEAT.fullmatch(name)) else name) for name in wanted) | frozenset(
        map(loose, wanted)
    )


def name_hits(cells: Sequence[str], request: Request) -> int:
    """How many of the var_map's names a row holds."""
    if not request.wanted:
        return 0
    text = _BETWEEN.join(cells)
    is_plain = text.isascii() and text.count(_BETWEEN) < len(cells)
    if is_plain and _wanted_outlines(request.wanted).isdisjoint(_outlines(text)):
        return 0
    return _hits(request.wanted, tuple(cells))


@lru_cache(maxsize=256)
def _hits(wanted: frozenset[str], cells: tuple[str, ...]) -> int:
    return len(_spellings(wanted).intersection(map(loose, filter(None, cells))))


def _outlines(joined: str) -> list[bytes]:
    """Each text's plain letters and digits. ASCII texts that match loosely share them, and this is far quicker."""
    return joined.encode("ascii", "ignore").translate(None, _LEFT_OUT).lower().split(_BETWEEN.encode())


@lru_cache(maxsize=64)
def _wanted_outlines(wanted: frozenset[str]) -> frozenset[bytes]:
    return frozenset(_outlines(_BETWEEN.join(_spellings(wanted))))


def naming_row(rows: Sequence[Row], request: Request) -> Row | None:
    """The row that `header` gives or, without it, the first with most of the var_map's names."""
    if (lines := request.parser.header) is not None:
        return max((row for row in rows if row.line in lines), key=lambda row: len(row.cells), default=None)
    best, most = None, (0, True)
    for row in rows[:HEAD_ROWS] if request.wanted else ():
        score = (name_hits(row.cells, request), len(row.cells) > 1)
        if score > most:
            best, most = row, score
            if score[0] * 2 > len(row.cells) > 2 or score >= (len(request.wanted or ()), True):
                break
    return best


def usual_width(rows: Sequence[Row]) -> int:
    filled = [len(row.cells) for row in rows if any(row.cells)]
    if len(set(filled)) == 1:
        return filled[0]
    widths = Counter(filled)
    return max(widths, key=lambda width: (widths[width] * min(width, 2) ** 2, width), default=0)


def places_of_whole_numbers(header: Header, request: Request) -> set[int]:
    """The columns that are taken only as the request's `whole_numbers`."""
    others = {place for name, place in header.positions.items() if name not in request.whole_numbers}
    if not request.whole_numbers.issuperset(request.parser.unpivot):
        others.update(header.unpivoted)
    return header.used - others


def columns_to_read(header: Header, request: Request) -> list[int] | None:
    """The positions that the run needs; None is all of them, which the settings that match rows must see."""
    parser = request.parser
    if request.wanted is None or parser.skip or parser.totals or parser.until or parser.keep and parser.keep.pattern:
        return None
    return sorted(header.used)
