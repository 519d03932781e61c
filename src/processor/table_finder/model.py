"""A table as it stands in its grid, while its rows are given their roles."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from processor.config.document import Text
from processor.core import problems
from processor.core.ledger import Findings
from processor.core.structs import Struct, asdict, field, replace
from processor.readers.model import ABOVE, COPIED, SET_ASIDE, Request, Role
from processor.table_finder.cells import Cells, text_of
from processor.table_finder.grid import Grid, Indexes, Mask
from processor.table_finder.header import Heading


class Verdict(NamedTuple):
    """What a row is, and the ledger's reason for leaving it out."""

    role: Role
    reason: str


TITLE = Verdict("title", ABOVE)
HEADER = Verdict("header", ABOVE)
REPEAT = Verdict("header", "repeats of the header")
SECTION = Verdict("section", "section labels")
TOTAL = Verdict("total", "printed total")
NOTE = Verdict("note", "notes")
SKIPPED = Verdict("skipped", "matched `skip`")
ENDED = Verdict("skipped", "from `until` on")
COPY = Verdict("skipped", COPIED)
ELSEWHERE = Verdict("skipped", "in a table that is not read")


def is_kept(cells: Cells, request: Request) -> bool:
    return bool(request.parser.keep and request.parser.keep.search(text_of(cells)))


class Draft(Struct, eq=False):
    grid: Grid
    heading: Heading
    start: int  # of its titles
    stop: int
    title: str = ""
    suspects: list[int] = field(default_factory=list)  # the rows below its header that need a look
    is_plain: bool = False  # nothing in its grid needs one
    categories: Collection[tuple[int, str]] = ()  # each Total that recurs as one, with its place
    verdicts: dict[int, Verdict] = field(default_factory=dict)
    in_bulk: dict[Verdict, Indexes] = field(default_factory=dict)  # what a setting leaves out
    kept: frozenset[int] = frozenset()  # of the suspects, those that `keep` matches
    are_gaps_telling: bool | None = None
    sections: dict[int, str] = field(default_factory=dict)
    findings: Findings = field(default_factory=Findings)
    earlier: Sequence["Draft"] = ()  # the file's tables that are read before it
    is_section: bool = False  # it is one of several on its sheet that are read together
    uncorrected: dict[Text, pl.Series] = field(default_factory=dict)  # the body's columns, before `replace`
    filled_down: dict[str, str | None] = field(default_factory=dict)  # each such column's last value so far
    rewritten: dict[int, Cells] = field(default_factory=dict)  # records, with their wrapped labels joined
    is_copy: bool = False  # of another table on its page
    typed_total: int | None = None
    summed: Sequence[range] = ()  # the rows of each total that adds up, from the body's start
    totals: int = 0  # found
    has_other_mark: bool = False  # its totals hold only with the less likely decimal mark
    checked: int = 0  # columns in which they are right
    advice: dict[str, str] = field(default_factory=dict)

    @property
    def body(self) -> range:
        return range(self.heading.rows.stop, self.stop)

    def is_record(self) -> Mask:
        """For each row of the body, so far."""
        mask = np.ones(len(self.body), bool)
        for indexes in (np.fromiter(self.verdicts, np.intp), *self.in_bulk.values()):
            mask[indexes[indexes >= self.body.start] - self.body.start] = False
        return mask

    def trial(self) -> "Draft":
        """A copy on which totals can be sought under one assumption, to `adopt` if it holds."""
        return replace(self, verdicts=dict(self.verdicts), findings=Findings(), advice=dict(self.advice))

    def adopt(self, trial: "Draft") -> None:
        self.findings.absorb(trial.findings)
        for name, value in asdict(replace(trial, findings=self.findings)).items():
            setattr(self, name, value)

    def rewrite(self, place: int, texts: Mapping[int, str]) -> None:
        """Give some cells of a column other texts."""
        if not texts or place not in self.grid.places:
            return
        column = self.grid.column(place).clone().scatter(list(texts), list(texts.values()))
        self.grid.frame = self.grid.frame.with_columns(column)
        for index, text in texts.items():
            cells = self.rewritten.get(index) or self.grid.row(index)
            self.rewritten[index] = [*cells[:place], text, *cells[place + 1 :]]

    def refuse(
        self, index: int, role: Role, cause: str, remedy: str, detail: str | None = None, raw: str | None = None
    ) -> None:
        """Set a row aside as a problem."""
        self.verdicts[index] = Verdict(role, SET_ASIDE)
        raw = raw or text_of(self.grid.row(index))
        self.findings.problems.append(
            problems.problems(cause, remedy, line=self.grid.line(index), raw=raw, detail=detail)
        )
