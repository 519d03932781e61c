"""One table that is too large to hold, a portion of its rows at a time.

The finder sees each portion below the file's head, and so judges it as it would the whole. Where rows need a look,
one more record stands in for all the portions before, with their sums, and a total at the end is checked as ever.
"""

import polars as pl

from processor.core import problems
from processor.core.regexes import matches
from processor.core.structs import replace
from processor.core.tables import LINE
from processor.readers.model import Request, Row, Sheet, TextTable
from processor.table_finder.cells import filled
from processor.table_finder.figures import Figures, figure_columns, marks_that_fit
from processor.table_finder.model import ENDED, Draft
from processor.table_finder.records import account_for_sheet, tabulate
from processor.table_finder.roles import give_roles


class NeedsWholeError(Exception):
    """What a portion holds cannot be judged without the others."""

    def __init__(self, line: int, sign: str) -> None:
        super().__init__(line, sign)
        self.line, self.sign = line, sign


class Continuation:
    """What the portions so far hand to the next."""

    def __init__(self, first: Sheet, request: Request, asked: frozenset[str] | None) -> None:
        self._request, self._asked = request, asked
        last_line = first.head[-1].line if first.head else 0
        self._head_cells = first.cells.head(last_line).filter(pl.col(LINE) <= last_line)
        self._head_ragged: list[Row] = [row for row in first.ragged if row.line <= last_line]
        self._stand_in: list[pl.DataFrame] = []  # one record, once there are sums to carry
        self._filled_down: dict[str, str | None] = {}
        self.rows = 0

    def below_head(self, sheet: Sheet) -> Sheet:
        if not self.rows:
            return sheet
        if self._head_cells.dtypes != sheet.cells.dtypes:  # a column of integers has turned out to hold other things
            self._head_cells = self._head_cells.cast(sheet.cells.schema)
        cells = pl.concat([self._head_cells, *self._stand_in, sheet.cells], rechunk=False)
        return replace(sheet, cells=cells, ragged=[*self._head_ragged, *sheet.ragged], rows_above=self.rows)

    def give_roles(self, draft: Draft) -> None:
        request, totals = self._request, self._request.parser.totals
        if self.rows:
            _start_at(draft, self._head_cells.height + len(self._head_ragged))
        if totals and draft.grid.sheet.goes_on:
            request = replace(request, parser=replace(request.parser, totals=None))
            if (declared := matches(draft.grid.texts[draft.body.start :], totals.row)).any():
                raise _needs_whole(draft, draft.body.start + declared.arg_true()[0], "a total inside the table")
        give_roles(draft, request, self._asked)

    def table(self, draft: Draft, keeps_sums: bool) -> TextTable:
        """Of a portion whose rows have their roles."""
        sheet, stand_ins = draft.grid.sheet, len(self._stand_in)
        _refuse_open_edges(draft, stand_ins)
        _refuse_groups(draft)
        if keeps_sums and sheet.goes_on:
            self._stand_in = [_stand_in(draft, self._request).select(sheet.cells.columns)]
        if stand_ins:
            _start_at(draft, draft.body.start + stand_ins)
            draft.uncorrected = {name: texts[stand_ins:] for name, texts in draft.uncorrected.items()}
        draft.filled_down = self._filled_down
        table = tabulate(draft, self._request, self._asked)
        account_for_sheet([table], [draft], [], self._request)
        if sheet.goes_on and ENDED.reason in table.account.reasons:
            raise _needs_whole(draft, draft.stop - 1, "more rows long after `until`")
        self.rows += draft.stop - draft.start
        return table


def _needs_whole(draft: Draft, index: int, sign: str) -> NeedsWholeError:
    return NeedsWholeError(draft.grid.line(index) if 0 <= index < draft.grid.height else 1, sign)


def _start_at(draft: Draft, start: int) -> None:
    """The rows above are another portion's."""
    draft.start, draft.heading = start, replace(draft.heading, rows=range(start, start), doubt=None)
    draft.verdicts = {index: verdict for index, verdict in draft.verdicts.items() if index >= start}
    draft.suspects = [index for index in draft.suspects if index >= start]


def _refuse_open_edges(draft: Draft, stand_ins: int) -> None:
    """A note or a section's label is known by its neighbours, which may be in another portion."""
    grid, body = draft.grid, draft.body
    if len(body) <= stand_ins or stand_ins and not draft.is_record()[0]:
        raise _needs_whole(draft, body.start, "a long stretch without records")
    if draft.is_plain or grid.sheet.names is not None:
        return
    for index in (body[stand_ins], *([body[-1]] if grid.sheet.goes_on else [])):
        is_lone = filled(grid.row(index)) == 1 < len(draft.heading.header.names)
        if is_lone or grid.sheet.rows_above + index > body.start and index in draft.verdicts:
            raise _needs_whole(draft, index, "a row that may be no record")


def _refuse_groups(draft: Draft) -> None:
    """The table may end in one total, if that is right."""
    totals = sorted(index for index, verdict in draft.verdicts.items() if verdict.role == "total")
    if draft.sections:
        raise _needs_whole(draft, min(draft.sections), "a section's label")
    if totals and (draft.grid.sheet.goes_on or draft.totals > 1):
        raise _needs_whole(draft, totals[0], "a total inside the table")
    faulty = problems.gathered(draft.findings.problems)["line"]
    if wrong := [index for index in totals if draft.grid.line(index) in faulty]:
        raise _needs_whole(draft, wrong[0], "a total that differs from the sum, or has no label")


def _stand_in(draft: Draft, request: Request) -> pl.DataFrame:
    """The portion's last record, with the sums of all so far in place of its figures."""
    grid, body, names = draft.grid, draft.body, draft.heading.header.names
    is_record = draft.is_record()
    if not is_record.any():
        raise _needs_whole(draft, body.start, "a long stretch without records")
    last = grid.frame[[body.start + int(is_record.nonzero()[0][-1])]]
    columns = figure_columns(draft)
    mark = request.parser.decimal or marks_that_fit(columns.values(), grid.sheet)[0]
    figures = Figures(columns, names, mark, is_rounded=False, totals=None)
    figures.count(is_record)
    sums = enumerate(zip(columns, figures.running[-1], strict=False))
    return last.with_columns(
        pl.lit(figures.shown(total, column) if total else None, pl.String).alias(str(place))
        for column, (place, total) in sums
        if str(place) in last and (total or not grid.sheet.names)
    )
