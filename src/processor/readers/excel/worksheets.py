"""A Sheet from the blocks of a worksheet, in any kind of workbook."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise

import polars as pl

from processor.core import limits, problems
from processor.core.ledger import Findings
from processor.core.structs import replace
from processor.core.tables import LINE
from processor.readers.excel.block_rows import BlockRows, rows_of_block, whole_rows
from processor.readers.excel.blocks import Block, Lines, distinct
from processor.readers.excel.styles import Styles
from processor.readers.grids import no_cells, rows_of
from processor.readers.headers import too_wide
from processor.readers.marks import struck_notes
from processor.readers.model import NO_MARKS, TAIL_ROWS, Aside, Request, Row, Sheet

STRAY = "stray cells far from the table"
_FAR = 100  # empty columns
_MOST_STRAYS = 10
_FEW_CELLS = 20_000  # choosing among so few saves nothing, and may cost a second reading


def unread_sheet(name: str, is_hidden: bool, request: Request) -> Sheet | None:
    """A sheet without its cells, if the parser does not ask for them."""
    regex = request.parser.format_settings.get("sheet")
    return Sheet(no_cells([]), 0, name, is_hidden=is_hidden) if regex and not regex.search(name) else None


def sheet_of_blocks(blocks: Iterable[Block], styles: Styles, name: str, is_hidden: bool) -> Sheet:
    request, rest = styles.request, iter(blocks)
    head, first_blocks = _head_if_large(rest, styles)
    positions = request.columns_needed(head) if head and not _has_far_cells(head) else None
    parts: list[BlockRows] = []
    ends: deque[tuple[Block, Lines]] = deque(maxlen=2)
    last_line = 0
    for block in chain(first_blocks, () if request.head_only else rest):
        parts.append(part := rows_of_block(block, positions, styles, name))
        last_line = block.last_line
        if part.cells.height:
            ends.append((block, part.cells[LINE].tail(TAIL_ROWS).to_numpy()))
    sheet = replace(_joined(parts, last_line, name, request), is_whole=positions is None, is_hidden=is_hidden)
    if positions is None:
        return _with_every_column(_without_stray_columns(sheet), request)
    tail = [row for block, lines in ends for row in whole_rows(block, lines, TAIL_ROWS, styles)][-TAIL_ROWS:]
    return _with_ends(sheet, head, tail)


def _head_if_large(blocks: Iterator[Block], styles: Styles) -> tuple[list[Row], list[Block]]:
    """The first rows of a sheet whose columns are worth choosing among, and the blocks that were taken for them."""
    head: list[Row] = []
    taken = list(islice(blocks, 1))
    if not taken or len(taken[0].lines) < _FEW_CELLS:
        return head, taken
    while True:
        head += whole_rows(taken[-1], distinct(taken[-1].lines), styles.request.head_rows - len(head), styles)
        if len(head) >= styles.request.head_rows or not (block := next(blocks, None)):
            return _padded(head, _width(head)), taken
        taken.append(block)


def _joined(parts: list[BlockRows], last_line: int, name: str, request: Request) -> Sheet:
    struck = [line for part in parts for line in part.struck.tolist()]
    return Sheet(
        cells=pl.concat([no_cells([]), *(part.cells for part in parts)], how="diagonal", rechunk=False),
        records=last_line,
        name=name,
        marks=pl.concat([NO_MARKS, *(part.marks for part in parts)]),
        bold=frozenset(line for part in parts for line in part.bold.tolist()),
        dropped=sum((part.dropped for part in parts), Counter()),
        bad_cells=problems.gathered(part.bad_cells for part in parts),
        stored_values=True,
        may_hold_rounded_ids=any(part.has_exponents for part in parts),
        findings=Findings(notes=struck_notes(struck, name, request.file)),
    )


def _width(rows: Sequence[Row]) -> int:
    return max((len(row.cells) for row in rows), default=0)


def _padded(rows: Sequence[Row], width: int) -> list[Row]:
    return [Row(line, [*cells[:width], *[""] * (width - len(cells))]) for line, cells in rows]


def _places(cells: pl.DataFrame) -> list[int]:
    return sorted(int(name) for name in cells.columns if name != LINE)


def _has_far_cells(head: Sequence[Row]) -> bool:
    """Only all its rows show whether these are strays."""
    places = sorted({place for row in head for place, cell in enumerate(row.cells) if cell})
    return any(right - left > _FAR for left, right in pairwise(places))


def _without_stray_columns(sheet: Sheet) -> Sheet:
    """A cell or a few, far to the right of all others, would add thousands of empty columns."""
    cells, places = sheet.cells, _places(sheet.cells)
    most, strays = max(1, min(_MOST_STRAYS, cells.height // 10)), list[str]()
    for index in reversed([index for index in range(1, len(places)) if places[index] - places[index - 1] > _FAR]):
        far = [str(place) for place in places[index:]]
        if sum(cells[name].count() for name in far) > most:
            break
        strays, places = strays + far, places[:index]
    if not strays:
        return sheet
    lone = cells.filter(pl.all_horizontal(pl.exclude(LINE, *strays).is_null())).select(LINE, *strays)
    sheet = replace(sheet, cells=cells.drop(strays), marks=sheet.marks.filter(pl.col("place") <= places[-1]))
    return _without_stray_rows(sheet, rows_of(lone))


def _without_stray_rows(sheet: Sheet, rows: Sequence[Row]) -> Sheet:
    if not rows:
        return sheet
    return replace(
        sheet,
        cells=sheet.cells.filter(~pl.col(LINE).is_in([row.line for row in rows])),
        aside=[Aside(row.line, STRAY, " ".join(filter(None, row.cells))) for row in rows],
        dropped=sheet.dropped + Counter({STRAY: len(rows)}),
    )


def _with_every_column(sheet: Sheet, request: Request) -> Sheet:
    height, width = sheet.cells.height, max(_places(sheet.cells), default=-1) + 1
    if width * height > limits.GRID_CELLS:
        raise too_wide(request)
    empty, filled = pl.Series(dtype=pl.String).clear(height), sheet.cells.to_dict()
    cells = pl.DataFrame([filled[LINE], *(filled.get(str(place), empty).alias(str(place)) for place in range(width))])
    return replace(sheet, cells=cells, head=rows_of(cells.head(request.head_rows)), tail=rows_of(cells.tail(TAIL_ROWS)))


def _with_ends(sheet: Sheet, head: list[Row], tail: list[Row]) -> Sheet:
    """Of a sheet that was read in part, the first and last rows are known whole."""
    reach = _width(head) + _FAR
    sheet = _without_stray_rows(sheet, [row for row in tail if not any(row.cells[:reach])])
    tail = [row for row in tail if any(row.cells[:reach])]
    width = min(reach, _width([*head, *tail]))
    return replace(sheet, head=_padded(head, width), tail=_padded(tail, width))
