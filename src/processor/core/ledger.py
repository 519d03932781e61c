"""The ledger: what became of every row, in each file and each operation."""

from typing import NamedTuple

import polars as pl

from processor.core.structs import Struct, field

MOST_EXAMPLES = 5


class Account(Struct, kw_only=True):
    """rows_in = rows_out + the sum of `reasons`. A reason that adds rows is negative."""

    rows_in: int = 0
    rows_out: int = 0
    reasons: dict[str, int] = field(default_factory=dict)
    values: dict[str, dict[str, int]] = field(default_factory=dict)  # column: what was done: how often

    def count_rows(self, reason: str, rows: int) -> None:
        if rows:
            self.reasons[reason] = self.reasons.get(reason, 0) + rows

    def count_values(self, column: str, reason: str, values: int) -> None:
        if values:
            counts = self.values.setdefault(column, {})
            counts[reason] = counts.get(reason, 0) + values

    def absorb(self, other: "Account") -> None:
        """Take over the reasons of a part of this account."""
        for reason, rows in other.reasons.items():
            self.count_rows(reason, rows)
        for column, counts in other.values.items():
            for reason, values in counts.items():
                self.count_values(column, reason, values)

    @property
    def balances(self) -> bool:
        return self.rows_in == self.rows_out + sum(self.reasons.values())


class ColumnProfile(Struct):
    """Enough about one column of one file to notice that it drifts from its siblings."""

    origin: str
    filled: int
    median: float | None = None
    shape: str | None = None


class FileAccount(Account, kw_only=True):
    file: str
    operation: str
    pattern: str
    group: str | None = None
    format: str = ""
    columns: dict[str, ColumnProfile] = field(default_factory=dict)
    left_out: dict[str, list[str]] = field(default_factory=dict)  # reason: the first such rows, each with its line


class JoinSide(Struct):
    name: str
    rows: int
    matched: int
    unmatched: int
    sample_keys: list[str]


class KeyCleaning(Struct):
    """Unmatched rows that would match, if their keys were written alike."""

    difference: str  # such as "leading zeros"
    rows: int
    formulas: dict[str, str]  # key column: the formula that cleans it, from a helper column `_<name>`


class JoinAccount(Struct):
    group: str | None
    left: JoinSide
    right: JoinSide
    relationship: str
    rows_out: int
    repeats: list[str] | None = None  # if it repeats rows unasked: the columns whose sums that inflates
    cleaning: KeyCleaning | None = None


class Doubt(Struct):
    """The rows that break one condition of `checks: warn`."""

    condition: str
    rows: int = 0
    examples: list[str] = field(default_factory=list)  # the first few, each with its file and line


class OperationAccount(Account, kw_only=True):
    name: str
    type: str
    key: list[str] = field(default_factory=list)
    inputs: dict[str, int] = field(default_factory=dict)  # pattern, operation or config: rows
    joins: list[JoinAccount] = field(default_factory=list)
    doubts: dict[str, Doubt] = field(default_factory=dict)

    def add(self, share: "OperationAccount") -> None:
        """Take in the account of one of the operation's tasks."""
        self.absorb(share)
        self.rows_in += share.rows_in
        self.rows_out += share.rows_out
        self.joins += share.joins
        for name, rows in share.inputs.items():
            self.inputs[name] = self.inputs.get(name, 0) + rows
        for name, doubt in share.doubts.items():
            total = self.doubts.setdefault(name, Doubt(doubt.condition))
            total.rows += doubt.rows
            total.examples = [*total.examples, *doubt.examples][:MOST_EXAMPLES]


class Reuse(Struct):
    """What a run took from the one before it, instead of making it again."""

    files: int = 0  # that it did not read
    rows: int = 0  # of the output


class Uncoded(NamedTuple):
    """A text that a code list lacks, in some rows of a file."""

    code_list: str
    text: str
    file: str
    rows: int


class Findings(Struct):
    """What a piece of work has to say, besides its table."""

    problems: list[pl.DataFrame] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    unmapped: list[Uncoded] = field(default_factory=list)
    fates: list[str] = field(default_factory=list)  # of the record that `explain --line` asks about

    def absorb(self, other: "Findings") -> None:
        self.problems += other.problems
        self.notes += other.notes
        self.warnings += other.warnings
        self.unmapped += other.unmapped
        self.fates += other.fates
