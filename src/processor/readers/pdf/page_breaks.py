"""A row that a page break has cut in two."""

from processor.readers.pdf.pieces import Piece, TableRow
from processor.readers.pdf.wording import is_value
from processor.readers.pdf.wrapping import SURE, text_evidence

_SURELY_APART = -3


def mend_split_row(earlier: Piece, later: Piece, lone_lines: str | None) -> None:
    """Half of such a row has words and no values. So has a section, so the two halves' texts must show it."""
    if not (earlier.rows and later.rows):
        return
    upper, lower = earlier.rows[-1], later.rows[0]
    if _is_part(lower, upper):
        part, piece, setting = lower, later, "above"
    elif _is_part(upper, lower):
        part, piece, setting = upper, earlier, "below"
    else:
        return
    evidence = max(_evidence(upper, lower, place, earlier) for place in part.filled)
    is_common = sum(row.filled == part.filled for row in (*earlier.rows, *later.rows)) > 1
    is_doubt = evidence < SURE and (evidence > 0 or evidence > _SURELY_APART and not is_common)
    if evidence >= SURE or is_doubt and lone_lines == setting:
        earlier.rows[-1] = TableRow(
            upper.strips + lower.strips, [above + below for above, below in zip(upper.cells, lower.cells, strict=True)]
        )
        later.rows.pop(0)
        piece.grouping.doubtful = [strip for strip in piece.grouping.doubtful if strip not in part.strips]
    elif is_doubt and not lone_lines:
        piece.grouping.doubtful.append(part.strips[0])


def _is_part(row: TableRow, other: TableRow) -> bool:
    return len(row.filled) < len(other.filled) and not row.across and not any(map(is_value, row.texts))


def _evidence(upper: TableRow, lower: TableRow, place: int, piece: Piece) -> float:
    above, below = ([strip for strip in row.strips if strip.cells[place]] for row in (upper, lower))
    if not (above and below):
        return 0
    return text_evidence(above[-1], below[0], place, piece.grouping.setting) + (2 if not lower.cells[0] else 0)
