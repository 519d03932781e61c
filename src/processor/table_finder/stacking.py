"""The names of columns whose header has several rows."""

from collections.abc import Sequence

from processor.readers.headers import named_header
from processor.readers.model import Header, Request
from processor.table_finder.cells import Cells, cell_at
from processor.table_finder.grid import Grid


def stacked_header(grid: Grid, indexes: Sequence[int], request: Request) -> Header:
    """A column's name is its levels, joined. The var_map may also call it by its lower levels, or by any one."""
    lines, rows = tuple(map(grid.line, indexes)), grid.rows(indexes)
    width = max(map(len, rows))
    if grid.sheet.is_whole and not grid.sheet.counts_cells:  # a worksheet's row ends at its last filled cell
        width = max(width, max(grid.places, default=0) + 1)
    printed = [[cell_at(cells, place) for place in range(width)] for cells in rows]
    if len(rows) == 1:
        return named_header(printed[0], request, lines)
    levels = _spread(grid, indexes, printed)
    others = [*(_joined(levels[top:]) for top in range(1, len(levels))), *reversed(printed), _joined(printed)]
    return named_header(_joined(levels), request, lines, others)


def _joined(levels: Sequence[Cells]) -> list[str]:
    return [" ".join(dict.fromkeys(filter(None, parts))) for parts in zip(*levels, strict=True)]


def _spread(grid: Grid, indexes: Sequence[int], printed: Sequence[Cells]) -> list[list[str]]:
    """Each group's name, over all its columns."""
    levels = [list(cells) for cells in printed]
    width = len(levels[0])
    starts: set[int] = set()  # where a group of a higher level begins, which ends every group below it
    for depth, (index, level) in enumerate(zip(indexes, levels, strict=True)):
        across = [span for span in grid.spans(index) if span.right > span.left]
        for span in across:
            for place in range(span.left + 1, min(width, span.right + 1)):
                level[place] = level[span.left]
        below = _joined(printed[depth + 1 :])
        if below and not across and not grid.sheet.pages:  # unmerged, a group's name leaves blanks to its right
            for place in range(1, width):
                if not level[place] and place not in starts and below[place] and below[place - 1]:
                    level[place] = level[place - 1] if place > 1 or not _is_stub(printed, depth) else ""
        starts |= {place for place in range(1, width) if level[place] != level[place - 1]}
    return levels


def _is_stub(printed: Sequence[Cells], depth: int) -> bool:
    """The first column's name, repeated by a merge, is no group."""
    return printed[depth][0] == printed[depth + 1][0]
