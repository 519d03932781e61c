"""Standard errors or shares in brackets, on a row under each record. As records they would be negative figures."""

import re

from processor.readers.model import Request
from processor.table_finder.cells import CellKind, Cells, cell_at, kind_of, text_of
from processor.table_finder.model import Draft, is_kept
from processor.table_finder.pasting import setting_for

_BRACKETED = re.compile(r"\([\d.,]+%?\)")
_ROWS_LOOKED_AT = 20
_LEAST_PAIRS = 3


def refuse_bracketed_rows(draft: Draft, request: Request) -> None:
    sheet, first = draft.grid.sheet, draft.body[:_ROWS_LOOKED_AT]
    if sheet.names is not None or sheet.rows_above or "(" not in "".join(map("".join, draft.grid.rows(first[1:4]))):
        return
    is_record = draft.is_record()
    indexes = [index for index in first if is_record[index - first.start]]
    rows = draft.grid.rows(indexes)
    pairs = list(zip(rows[::2], rows[1::2], strict=False))
    if len(pairs) < _LEAST_PAIRS or not all(_qualifies(upper, lower) for upper, lower in pairs):
        return
    labels = {_before_figures(lower) for _, lower in pairs}
    if len(labels) == 1 and not is_kept(rows[1], request):
        skip = setting_for("skip", [f"{labels.pop()} (".lstrip()])
        remedy = f"To leave such rows out, give the parser {skip}. If they are records, `keep` them."
        cause = "each record has a row of figures in brackets under it, which would be read as negative"
        draft.refuse(indexes[1], "note", cause, remedy)


def _qualifies(upper: Cells, lower: Cells) -> bool:
    """Whether all the lower row's figures are in brackets, under figures that are not."""
    places = [place for place, cell in enumerate(lower) if kind_of(cell) is CellKind.NUMBER]
    return bool(places) and all(
        _BRACKETED.fullmatch(lower[place]) and not _BRACKETED.fullmatch(cell_at(upper, place)) for place in places
    )


def _before_figures(cells: Cells) -> str:
    return text_of(cells[: next(place for place, cell in enumerate(cells) if _BRACKETED.fullmatch(cell))])
