"""A Sheet from the blocks of a worksheet, in any kind of workbook."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

import polars as pl

from processor.core import limits, problems
from processor.core.tables import LINE
from processor.readers.excel.block_rows import BlockRows, rows_of_block, whole_rows
from processor.readers.excel.blocks import Block, Lines, distinct
from processor.readers.excel.styles import Styles
from processor.readers.grids import no_cells
from processor.readers.headers import too_wide
from processor.readers.marks import struck_notes
from processor.readers.model import NO_MARKS, TAIL_ROWS, Aside, Request, Row, Sheet

STRAY = "stray cells far from the table"
_FAR = 100  # empty columns
_FEW_CELLS = 20_000  # choosing among so few saves nothing, and may cost a second reading


def unread_sheet(name: str, is_hidden: bool, request: Request) -> Sheet | None:
    """A sheet without its cells, if the parser does not ask for them."""
    regex = request.parser.format_settings.get("sheet")
    return Sheet(no_cells([]), 0, name, is_hidden=is_hidden) if regex and not regex.search(name) else None


def sheet_of_blocks(blocks: Iterable[Block], styles: Styles, name: str, is_hidden: bool) -> Sheet:
    request, rest = styles.request, iter(blocks)
    head, first_blocks = _head(rest, styles)
    is_small = sum(len(block.lines) for block in first_blocks) < _FEW_CELLS
    positions = None if is_small else request.columns_needed(_padded(head, _width(head)))
    parts: list[BlockRows] = []
    ends: deque[tuple[Block, Lines]] = deque(maxlen=2)
    last_line = 0
    for block in chain(first_blocks, () if request.head_only else rest):
        parts.append(part := rows_of_block(block, positions, styles, name))
        last_line = block.last_line
        if part.cells.height:
            ends.append((block, part.cells[LINE].tail(TAIL_ROWS).to_numpy()))
    dropped: Counter[str] = sum((part.dropped for part in parts), Counter())
    sheet = Sheet(
        cells=pl.concat([no_cells(positions or []), *(part.cells for part in parts)], how="diagonal", rechunk=False),
        records=last_line,
        name=name,
        head=head,
        tail=[row for block, lines in ends for row in whole_rows(block, lines, TAIL_ROWS, styles)][-TAIL_ROWS:],
        is_whole=positions is None,
        is_hidden=is_hidden,
        marks=pl.concat([NO_MARKS, *(part.marks for part in parts)]),
        bold=frozenset(chain.from_iterable(part.bold.tolist() for part in parts)),
        dropped=dropped,
        bad_cells=problems.gathered(part.bad_cells for part in parts),
        stored_values=True,
        may_hold_rounded_ids=any(part.has_exponents for part in parts),
    )
    sheet.findings.notes += struck_notes([line for part in parts for line in part.struck.tolist()], name, request.file)
    if positions is None:
        return _with_every_column(_without_strays(sheet), request)
    width = _width([*sheet.head, *sheet.tail])
    return replace(sheet, head=_padded(sheet.head, width), tail=_padded(sheet.tail, width))


def _head(blocks: Iterator[Block], styles: Styles) -> tuple[list[Row], list[Block]]:
    """The first rows, and the blocks that were taken to find them."""
    head: list[Row] = []
    taken = []
    for block in blocks:
        taken.append(block)
        head += whole_rows(block, distinct(block.lines), styles.request.head_rows - len(head), styles)
        if len(head) >= styles.request.head_rows:
            break
    return head, taken


def _width(rows: Sequence[Row]) -> int:
    return max((len(row.cells) for row in rows), default=0)


def _padded(rows: Sequence[Row], width: int) -> list[Row]:
    return [Row(line, [*cells[:width], *[""] * (width - len(cells))]) for line, cells in rows]


def _places(cells: pl.DataFrame) -> list[int]:
    return sorted(int(name) for name in cells.columns if name != LINE)


def _without_strays(sheet: Sheet) -> Sheet:
    """A cell that is alone in its column, far to the right of all others, would add thousands of empty columns."""
    cells, places = sheet.cells, _places(sheet.cells)
    strays: list[str] = []
    while len(places) > 1 and places[-1] - places[-2] > _FAR and cells[str(places[-1])].count() == 1:
        strays.append(str(places.pop()))
    if not strays:
        return sheet
    has_others = cells.select(pl.any_horizontal(pl.exclude(LINE, *strays).is_not_null())).to_series()
    lone = cells.filter(~has_others).select(LINE, pl.concat_str(strays, separator=" ", ignore_nulls=True))
    aside = [Aside(line, STRAY, text) for line, text in lone.iter_rows()]
    lines = set(lone[LINE])
    return replace(
        sheet,
        cells=cells.drop(strays).filter(has_others),
        head=[row for row in sheet.head if row.line not in lines],
        tail=[row for row in sheet.tail if row.line not in lines],
        aside=aside,
        dropped=sheet.dropped + Counter({STRAY: len(aside)}),
    )


def _with_every_column(sheet: Sheet, request: Request) -> Sheet:
    cells, width = sheet.cells, max(_places(sheet.cells), default=-1) + 1
    if width * cells.height > limits.GRID_CELLS:
        raise too_wide(request)
    empty, columns = pl.Series(dtype=pl.String).clear(cells.height), cells.to_dict()
    every_column = [columns.get(str(place), empty).alias(str(place)) for place in range(width)]
    return replace(
        sheet,
        cells=pl.DataFrame([cells[LINE], *every_column]),
        head=_padded(sheet.head, width),
        tail=_padded(sheet.tail, width),
        marks=sheet.marks.filter(pl.col("place") < width),
    )
