"""The rows of one block, as a person sees them."""

from collections import Counter
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from processor.core import limits, problems
from processor.core.structs import Struct
from processor.core.tables import LINE
from processor.readers.bitmaps import Offsets
from processor.readers.excel.blocks import NO_VALUE, Block, Lines, distinct
from processor.readers.excel.styles import StyleNumbers, Styles
from processor.readers.grids import marks_table
from processor.readers.headers import too_wide
from processor.readers.marks import CODES, PLAIN, RAISED, STRUCK, STRUCK_OUT, read_marked
from processor.readers.model import BLANK, NO_MARKS, Row

_EXPONENT = "E+"


class _Seen(NamedTuple):
    """Some of a block's cells."""

    lines: Lines
    places: NDArray[np.int32]
    texts: pl.Series
    styles: StyleNumbers
    errors: Offsets
    marks: pl.DataFrame = NO_MARKS
    struck: Offsets = np.zeros(0, np.intp)
    has_exponents: bool = False

    @property
    def filled(self) -> Offsets:
        return np.flatnonzero(self.texts.is_not_null().to_numpy())


class BlockRows(Struct, frozen=True, kw_only=True):
    cells: pl.DataFrame  # only the columns that hold something, unless they were asked for
    dropped: Counter[str]
    marks: pl.DataFrame
    bold: Lines
    struck: Lines  # the line of each cell that has text struck out
    bad_cells: pl.DataFrame
    has_exponents: bool


def rows_of_block(block: Block, positions: list[int] | None, styles: Styles, sheet_name: str) -> BlockRows:
    if positions is None:
        chosen = np.arange(len(block.places))
    else:
        chosen = np.flatnonzero(np.isin(block.places, np.array(positions, np.int32), kind="table"))
    seen = _seen(block, chosen, styles)
    filled = seen.filled
    kept, stored = distinct(seen.lines[filled]), distinct(block.lines)
    empty, struck = np.setdiff1d(stored, kept, assume_unique=True), seen.lines[seen.struck]
    if len(empty) and positions is not None:  # a row is blank only if its unmapped cells are, too
        others = _seen(block, np.flatnonzero(np.isin(block.lines, empty)), styles)
        kept = np.union1d(kept, others.lines[others.filled])
        empty = np.setdiff1d(empty, others.lines[others.filled])
    is_struck = np.isin(empty, struck)
    never_stored = np.diff(stored.astype(np.int64), prepend=block.line_before, append=block.last_line + 1) - 1
    return BlockRows(
        cells=_frame(seen, filled, kept, positions, styles),
        dropped=Counter({BLANK: int(never_stored.sum() + (~is_struck).sum()), STRUCK_OUT: int(is_struck.sum())}),
        marks=seen.marks,
        bold=_bold_lines(seen, filled, styles),
        struck=struck,
        bad_cells=_error_cells(seen, sheet_name),
        has_exponents=seen.has_exponents,
    )


def whole_rows(block: Block, lines: Lines, most: int, styles: Styles) -> list[Row]:
    """The first of `lines` that are not blank, with all their cells."""
    rows: dict[int, list[str]] = {}
    start, step = 0, most
    while start < len(lines) and len(rows) < most:
        some = lines[start : start + step]
        first, end = np.searchsorted(block.lines, [some[0], some[-1] + 1])
        seen = _seen(block, first + np.flatnonzero(np.isin(block.lines[first:end], some)), styles)
        places = seen.places[seen.filled]
        if places.max(initial=0) >= limits.COLUMNS:
            raise too_wide(styles.request)
        for line, place, text in zip(
            seen.lines[seen.filled].tolist(), places.tolist(), seen.texts.drop_nulls(), strict=True
        ):
            row = rows.setdefault(line, [])
            row += [""] * (place + 1 - len(row))
            row[place] = text
        start, step = start + step, step * 4
    return [Row(line, row) for line, row in rows.items()][:most]


def _seen(block: Block, chosen: Offsets, styles: Styles) -> _Seen:
    contents = block.contents(chosen)
    texts = styles.with_font_codes(contents.texts, contents.styles)
    seen = _Seen(block.lines[chosen], block.places[chosen], texts, contents.styles, contents.errors)
    unusual = texts.str.contains_any([*CODES, _EXPONENT]).arg_true()
    if not len(unusual):
        return seen
    coded = texts.gather(unusual)
    texts = texts.scatter(unusual, coded.str.replace_all(PLAIN, "", literal=True).str.strip_chars().replace("", None))
    seen = seen._replace(texts=texts, has_exponents=coded.str.contains(_EXPONENT, literal=True).any())
    is_marked = coded.str.contains_any([RAISED, STRUCK])
    return _with_marks_apart(seen, unusual.filter(is_marked).to_numpy().astype(np.intp), coded.filter(is_marked))


def _with_marks_apart(seen: _Seen, rows: Offsets, coded: pl.Series) -> _Seen:
    if not len(rows):
        return seen
    readings = {text: read_marked(text) for text in coded.unique()}
    marked = [readings[text] for text in coded]
    cells = zip(seen.lines[rows].tolist(), seen.places[rows].tolist(), marked, strict=True)
    return seen._replace(
        texts=seen.texts.scatter(rows, pl.Series([cell.text or None for cell in marked], dtype=pl.String)),
        marks=marks_table((line, place, cell.marks) for line, place, cell in cells if cell.marks),
        struck=rows[[cell.has_struck for cell in marked]],
    )


def _frame(seen: _Seen, filled: Offsets, kept: Lines, positions: list[int] | None, styles: Styles) -> pl.DataFrame:
    lines, places = seen.lines[filled], seen.places[filled]
    if places.max(initial=0) >= limits.COLUMNS:
        raise too_wide(styles.request)
    columns = np.flatnonzero(np.bincount(places)) if positions is None else np.array(positions, np.int32)
    if len(columns) * len(kept) > limits.GRID_CELLS:
        raise too_wide(styles.request)
    grid = np.full((len(columns), len(kept)), len(seen.texts), np.uint32)  # where a null is appended
    index_of = np.zeros(columns.max(initial=0) + 1, np.intp)
    index_of[columns] = np.arange(len(columns))
    row_of = np.searchsorted(kept, distinct(lines))[np.cumsum(np.diff(lines, prepend=np.uint32(0)) != 0) - 1]
    grid[index_of[places], row_of] = filled
    by_column = seen.texts.extend_constant(None, 1).rechunk().gather(grid.ravel())
    parts = (by_column.slice(index * len(kept), len(kept)).alias(str(place)) for index, place in enumerate(columns))
    return pl.DataFrame([pl.Series(LINE, kept), *parts])


def _bold_lines(seen: _Seen, filled: Offsets, styles: Styles) -> Lines:
    are_bold = styles.are_bold(seen.styles)
    if are_bold is None or not are_bold.any():
        return seen.lines[:0]
    lines, are_bold = seen.lines[filled], are_bold[filled]
    return np.setdiff1d(distinct(lines[are_bold]), distinct(lines[~are_bold]), assume_unique=True)


def column_letters(place: int) -> str:
    return (column_letters(place // 26 - 1) if place >= 26 else "") + chr(65 + place % 26)


def _error_cells(seen: _Seen, sheet_name: str) -> pl.DataFrame:
    if not len(seen.errors):
        return problems.NONE
    texts = seen.texts.gather(seen.errors)
    lines, places = pl.Series(seen.lines[seen.errors]), pl.Series(seen.places[seen.errors])
    letters = places.replace_strict({place: column_letters(place) for place in places.unique()}, return_dtype=pl.String)
    unsaved = texts.eq_missing(NO_VALUE)
    cause = unsaved.replace_strict({True: "a formula with no stored value", False: "the cell holds an error"})
    remedy = unsaved.replace_strict(
        {True: "Open the workbook in Excel and save it again.", False: "Mend the cell, or list its text in `missing`."}
    )
    detail = "cell " + letters + lines.cast(pl.String) + f' of sheet "{sheet_name}"'
    found = problems.problems(cause, remedy, line=lines, column=places, raw=texts, detail=detail)
    return found.filter(texts.is_not_null())
