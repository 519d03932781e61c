"""A family's columns: each header matched with what the other files call it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

import polars as pl

from processor.core.errors import listed
from processor.core.texts import loose
from processor.drafting.families import Batch, Family, differ_only_in_figures
from processor.drafting.guessing import compound_in
from processor.drafting.model import Column, Note, Piece
from processor.drafting.reshaping import Unpivot, as_values, period_in
from processor.drafting.words import YEAR, is_respelling, snake_case
from processor.mapping.near_names import likeness

_MOST_COMPARED = 3000  # pairs of headers, for each batch


def line_up(family: Family) -> None:
    """Gives it its `unpivots` and `columns`."""
    unpivots = _unpivots(family.batches)
    family.unpivots = {piece: unpivot for batch, unpivot in unpivots.items() for piece in batch.pieces}

    for batch in sorted(family.batches, key=lambda batch: not batch.first.has_header):
        texts = _source_columns(batch, unpivots.get(batch), given_headers(batch.first, family))
        matched = _matched(texts, family.columns, batch)
        for header, column in matched.items():
            _take_in(column, header, texts[header], batch)
            column.is_repeated |= batch in unpivots and header in batch.figures
    for unpivot in unpivots.values():
        for column in family.columns:
            if unpivot.total in column.headers and not column.new_name:
                column.new_name = f"_{snake_case(column.header)}"
                column.notes.append(Note("a helper, and not output: it would be repeated on the row of each part"))
    family.columns += _place_columns(family)


def given_headers(piece: Piece, family: Family) -> list[str] | None:
    """For a file that lacks the header which the others have."""
    width = piece.cells.width
    headed = (batch.first for batch in family.batches if batch.first.has_header and batch.first.cells.width == width)
    return None if piece.has_header else next((other.cells.columns for other in headed), None)


def _unpivots(batches: Sequence[Batch]) -> dict[Batch, Unpivot]:
    if all(batch.periods for batch in batches):
        return {batch: batch.periods for batch in batches if batch.periods}
    parts = {batch: batch.parts for batch in batches if batch.parts}
    if len(parts) < len(batches):
        return _differing_figures(batches)
    # Male and Female are columns. Candidates differ from file to file, or are printed with their shares.
    first, *others = ({*map(loose, unpivot.captured)} for unpivot in parts.values())
    differ = any(len(first & other) * 2 <= max(len(first), len(other)) for other in others)
    have_shares = any(compound_in(batch.cells[next(iter(each.captured))].drop_nulls()) for batch, each in parts.items())
    return parts if differ or have_shares else {}


def _differing_figures(batches: Sequence[Batch]) -> dict[Batch, Unpivot]:
    first, *others = batches
    is_yearly = any(first.series & other.series for other in others) and len(others) < 2  # its headers were renamed
    if is_yearly or not others or not all(batch.labels == first.labels for batch in others):
        return {}
    if sum(differ_only_in_figures(first, other) for other in others) * 2 <= len(others):
        return {}
    found = {batch: as_values(batch.figures, batch.cells.columns, None, batch.first.title) for batch in batches}
    return {batch: unpivot for batch, unpivot in found.items() if unpivot} if all(found.values()) else {}


def _source_columns(batch: Batch, unpivot: Unpivot | None, headers: Sequence[str] | None) -> dict[str, pl.Series]:
    texts = dict(zip(headers or batch.cells.columns, batch.cells.get_columns(), strict=True))
    if not unpivot:
        return texts
    long = {header: column for header, column in texts.items() if header not in unpivot.captured}
    long[unpivot.capture] = pl.Series([captured for _, captured in unpivot.captured.values()], dtype=pl.String)
    for name in unpivot.regexes:
        long[name] = pl.concat([texts[header] for header, (of, _) in unpivot.captured.items() if of == name])
    return long


def _take_in(column: Column, header: str, texts: pl.Series, batch: Batch) -> None:
    if header not in column.headers:
        column.headers.append(header)
    column.texts.append((texts, batch.first.spelling))
    column.label = batch.first.labels.get(header, column.label)
    column.implied = max(column.implied, batch.first.implied.get(header, 0))
    column.errors += [text for piece in batch.pieces for text in piece.errors.get(header, ())]
    column.is_zero_padded |= batch.first.source.format == "fixed-width"


def _matched(texts: dict[str, pl.Series], columns: list[Column], batch: Batch) -> dict[str, Column]:
    """Adds a column for each header that is new."""
    exact = {header: column for column in columns for header in column.headers}
    matched = {header: exact[header] for header in texts if header in exact}
    taken = set(matched.values())
    free = {loose(header): column for header, column in exact.items() if column not in taken}
    for header in texts:
        if header not in matched and (column := free.get(loose(header))) and column not in taken:
            matched[header] = column
            taken.add(column)
    fresh = [header for header in texts if header not in matched]
    lacking = [column for column in columns if column not in taken][: _MOST_COMPARED // max(1, len(fresh))]
    for header in fresh:
        fitting = [column for column in lacking if _is_renamed(column, header, texts[header], batch)]
        # Of Pop 2019 and Pop 2020, neither is the other renamed.
        if len(fitting) == 1 and not any(is_respelling(fitting[0].header, other) for other in texts if other != header):
            matched[header] = fitting[0]
            lacking.remove(fitting[0])
            fitting[0].notes.append(_renaming(header, fitting[0], batch.first))
    for header in fresh:
        if header not in matched:
            matched[header] = Column(headers=[header], notes=list(_doubts(header, texts, lacking, columns, batch)))
    columns += [matched[header] for header in fresh if not matched[header].texts]
    return matched


def _is_renamed(column: Column, header: str, texts: pl.Series, batch: Batch) -> bool:
    """Equal values prove nothing. Another label disproves it, as do numbers under one and words under the other."""
    label = batch.first.labels.get(header)
    if not is_respelling(column.header, header) or label and column.label and loose(label) != loose(column.label):
        return False
    kinds = {_has_figures(texts), _has_figures(column.texts[-1][0])} - {None}
    return len(kinds) < 2


def _has_figures(texts: pl.Series) -> bool | None:
    some = texts.drop_nulls().head(50)
    return some.str.contains(r"^\W?[\d.,]+\W?$").sum() * 2 > len(some) if len(some) else None


def _renaming(header: str, column: Column, piece: Piece) -> Note:
    years = set(re.findall(YEAR, header))
    is_dated = bool(years) and years <= {*re.findall(YEAR, f"{piece.path} {piece.sheet}")}
    if is_dated and loose(re.sub(YEAR, "", header)) == loose(re.sub(YEAR, "", column.header)):
        return Note("its header holds each file's year")
    return Note(f'"{header}" in {piece.path} is taken to be "{column.header}", by its words', is_doubt=True)


def _doubts(
    header: str, texts: dict[str, pl.Series], lacking: Sequence[Column], columns: Sequence[Column], batch: Batch
) -> Iterator[Note]:
    """A new header beside one that has gone may be its new name."""
    if not lacking:
        return
    place, values = list(texts).index(header), texts[header].drop_nulls().head(2000).unique()

    def resemblance(column: Column) -> float:
        shared = int(values.is_in(column.texts[-1][0].head(2000).implode()).sum()) / max(4, len(values))
        is_in_place = place < len(columns) and columns[place] is column
        return max(likeness(column.header, header), shared, 0.6 * is_in_place, 0.6 * (len(lacking) <= 2))

    nearest = max(lacking[:20], key=resemblance)
    if batch.first.labels.get(header) and nearest.label:
        return
    is_next_period = period_in(header) and is_respelling(header, nearest.header)
    if resemblance(nearest) >= 0.6 and not is_next_period:
        advice = "they are kept apart. If they are the same, give both one new_name"
        yield Note(f'"{header}" in {batch.first.path} may be "{nearest.header}", but {advice}', is_doubt=True)


def _place_columns(family: Family) -> Iterator[Column]:
    """What only a row's place says: its sheet, its table's title, or its file's path."""
    spelling = family.pieces[0].spelling
    sheets = {(piece.path, piece.sheet) for piece in family.pieces}
    is_paged = family.pieces[0].source.format in ("pdf", "html")
    if len(sheets) > len(family.paths) and not is_paged:
        names = list(dict.fromkeys(piece.sheet for piece in family.pieces))
        name = "year" if all(re.fullmatch(YEAR, name) for name in names) else family.sheet_name
        label = f"The sheet's name: {listed(names, 3)}"
        yield Column(headers=["_sheet"], texts=[(pl.Series(names), spelling)], label=label, new_name=name)
    titles = Counter(place for place, _ in {((p.path, is_paged or p.sheet), p.title) for p in family.pieces})
    if max(titles.values()) > 1:
        yield Column(headers=["_table"], label="The table's title", new_name="title", fixed_type=("string", ""))
    for capture in family.template.captures:
        values = list(dict.fromkeys(capture.values.values()))
        column = Column(
            headers=[capture.name],
            label=f"From the file's path: {listed(values, 3)}",
            new_name=capture.name,
            fixed_type=("int" if capture.name == "file_year" else "string", ""),
        )
        if len(capture.date_formats) == 1:
            column.fixed_type = ("date", capture.date_formats[0])
        elif capture.date_formats:
            doubt = f"kept as text, since it could be {' or '.join(capture.date_formats)}: give it a type and a format"
            column.notes.append(Note(doubt, is_doubt=True))
        yield column
