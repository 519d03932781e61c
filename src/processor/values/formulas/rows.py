"""Compute formulas for each row of a table."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

import polars as pl

from processor.config.formulas import Formula
from processor.core.errors import DataError
from processor.core.structs import Struct, field
from processor.core.tables import Schema, Table, where
from processor.core.texts import as_text
from processor.values.formulas.across_rows import ROW, Call
from processor.values.formulas.database import SqlError, query, select
from processor.values.formulas.programs import Program, program
from processor.values.formulas.results import Computed, Failure
from processor.values.formulas.terms import Cause, Term, check, column_name, finite, raises

_SLICE_ROWS = 250_000
_SAMPLE_ROWS = 20_000
_EXPLANATIONS = {
    Cause.ZERO: ("divides by zero", "Guard it with NULLIF(divisor, 0), or CASE WHEN."),
    Cause.OVERFLOW: (
        "overflows, or gives no finite number",
        "Guard it with CASE WHEN. For whole numbers of over 18 digits, use CAST(x AS FLOAT).",
    ),
    Cause.CAST: (
        "converts a value that does not fit the new type",
        "Guard it with CASE WHEN, or use TRY_CAST or TRY_STRPTIME, which give null.",
    ),
    Cause.ARGUMENT: (
        "gives a function a value that it cannot take",
        "Guard it with CASE WHEN, or wrap the call in TRY(...), which gives null.",
    ),
    Cause.PART_OF_A_DAY: (
        "adds a part of a day to a date",
        "ROUND the days, or make the date a datetime with CAST(d AS TIMESTAMP).",
    ),
}


def compute(formulas: Sequence[Formula], table: Table, schema: Schema) -> list[Computed]:
    """Each formula's values, and the rows that it fails on. Columns of `schema` that the table lacks are null."""
    programs = [program(formula, schema) for formula in formulas]
    needed = {name: dtype for each in programs for name, dtype in each.columns.items()}
    return Sheet.of(table, needed).finish(programs, [each.calls for each in programs])


class Sheet(Struct):
    """The columns that programs read, and those that their steps add."""

    height: int
    columns: dict[str, pl.Series]
    causes: dict[str, pl.Series] = field(default_factory=dict)  # for each column that fails: a Cause, or null

    @classmethod
    def of(cls, table: Table, needed: Schema) -> "Sheet":
        frame = table.conformed(needed).frame(needed)
        return cls(table.height, {column_name(values.name): values for values in frame})

    def frame(self, names: Iterable[str], first_row: int = 0) -> pl.DataFrame:
        wanted = sorted(set(names)) or [ROW]  # a frame without columns has no height
        if ROW in wanted and ROW not in self.columns:
            self.columns[ROW] = pl.int_range(first_row, first_row + self.height, eager=True)
        return pl.DataFrame({name: self.columns[name] for name in wanted})

    def add(self, terms: Iterable[Term]) -> None:
        """Compute terms, all in one query."""
        new = {term.column: term for term in terms if term.column not in self.columns and term.column != ROW}
        if not new:
            return
        frame = self.frame(name for term in new.values() for name in term.inputs)
        slices = [frame.slice(start, _SLICE_ROWS) for start in range(0, max(self.height, 1), _SLICE_ROWS)]
        if len(slices) == 1:
            results = [_slice(new, frame)]
        else:
            with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
                results = list(pool.map(partial(_slice, new), slices))
        result = pl.concat(results, how="diagonal")
        for name in new:
            self.columns[name] = result[name]
            if _cause_of(name) in result.columns:
                self.causes[name] = result[_cause_of(name)]

    def finish(self, programs: Sequence[Program], calls: Sequence[Sequence[Call]]) -> list[Computed]:
        """`calls` are those of each program's that are still to be computed."""
        for each, waiting in zip(programs, calls, strict=True):
            with stopping([each.formula]):
                for call in waiting:
                    self._add_call(call)
        with stopping([each.formula for each in programs]):
            self.add(each.result for each in programs)
        return [self._computed(each, waiting) for each, waiting in zip(programs, calls, strict=True)]

    def _add_call(self, call: Call) -> None:
        if call.result.column in self.columns:
            return
        self.add(call.operands)
        frame = self.frame([ROW, *(term.column for term in call.operands)])
        self.columns[call.result.column] = _for_each_row(call, frame)

    def _computed(self, done: Program, calls: Sequence[Call]) -> Computed:
        values = self.columns[done.result.column].alias("value")
        if done.dtype == pl.String:
            values = as_text(values)
            values = where((values.str.len_bytes() > 0).fill_null(True), values)
        causes = self.first_causes([*(term for call in calls for term in call.operands), done.result])
        if causes is None:
            return Computed(values.cast(done.dtype))
        return Computed(where(causes.is_null(), values.cast(done.dtype)), failures(done.formula, causes))

    def first_causes(self, terms: Iterable[Term]) -> pl.Series | None:
        found = [self.causes[term.column] for term in terms if term.column in self.causes]
        return pl.select(pl.coalesce(found)).to_series() if found else None


def failures(formula: Formula, causes: pl.Series) -> tuple[Failure, ...]:
    return tuple(
        Failure(
            formula=formula,
            rows=(causes == cause.value).arg_true(),
            cause=f"the formula {formula.text[:200]} ({formula.where}) {what}",
            remedy=remedy,
        )
        for cause, (what, remedy) in _EXPLANATIONS.items()
        if (causes == cause.value).any()
    )


@contextmanager
def stopping(formulas: Sequence[Formula]) -> Iterator[None]:
    """For a failure that is no one row's, such as an aggregate's."""
    try:
        yield
    except SqlError as error:
        named = "; ".join(f"{formula.where}: the formula {formula.text[:200]}" for formula in formulas)
        raise DataError(
            f"{named} fails on the data: {error}. Check its arguments; for huge sums, use CAST(x AS FLOAT)."
        ) from None


def _cause_of(name: str) -> str:
    return f"{name}_cause"


def _slice(terms: Mapping[str, Term], rows: pl.DataFrame) -> pl.DataFrame:
    """A regex costs 6 to 40 times as much as finding a text's repeats, so it is run once for each text."""
    rest, columns = dict(terms), list[pl.Series]()
    for texts in rows:
        slow = {name: term for name, term in terms.items() if term.inputs == {texts.name} and "regexp_" in term.sql}
        if slow and _repeats_often(texts):
            distinct = texts.drop_nulls().unique()
            places = texts.cast(pl.Enum(distinct)).to_physical().cast(pl.UInt32).fill_null(len(distinct))
            columns.extend(_evaluated(slow, distinct.extend_constant(None, 1).to_frame())[places])
            rest = {name: term for name, term in rest.items() if name not in slow}
    return pl.DataFrame([*columns, *(_evaluated(rest, rows) if rest else ())])


def _repeats_often(texts: pl.Series) -> bool:
    is_worth_a_look = texts.dtype == pl.String and len(texts) >= _SAMPLE_ROWS
    return is_worth_a_look and texts.head(_SAMPLE_ROWS).n_unique() < _SAMPLE_ROWS * 0.8


def _evaluated(terms: Mapping[str, Term], rows: pl.DataFrame) -> pl.DataFrame:
    """A column for each term, and one of causes for each that fails."""
    try:
        result = select(", ".join(f"{term.sql} AS {name}" for name, term in terms.items()), rows)
        if all(result[name].is_finite().all() for name, term in terms.items() if term.may_be_infinite):
            return result
    except SqlError:
        pass
    if len(terms) > 1:
        return pl.DataFrame([values for name, term in terms.items() for values in _evaluated({name: term}, rows)])
    ((name, term),) = terms.items()
    return _checked(name, finite(term), rows)


def _checked(name: str, term: Term, rows: pl.DataFrame) -> pl.DataFrame:
    """Find every row that fails, and compute the others."""

    def checked(failure: str) -> pl.DataFrame:
        value = f"CASE WHEN {_cause_of(name)} IS NULL THEN {term.sql} END"
        causes = f"SELECT *, CAST({failure} AS TINYINT) AS {_cause_of(name)} FROM input"
        return query(f"SELECT {value} AS {name}, {_cause_of(name)} FROM ({causes})", rows)

    try:
        return checked(term.failure)
    except SqlError:  # no check foresaw it, as when DuckDB brings two huge numbers to one type
        overflows = check(raises(term.sql), Cause.OVERFLOW)
        return checked(f"COALESCE(TRY({term.failure}), {overflows})")


def _for_each_row(call: Call, rows: pl.DataFrame) -> pl.Series:
    if call.groups is None:
        return query(f"SELECT {ROW}, {call.sql} AS value FROM input", rows).sort(ROW)["value"]
    if not call.groups:
        return query(f"SELECT {call.sql} AS value FROM input", rows)["value"].new_from_index(0, rows.height)
    keys = ", ".join(call.groups)
    by_group = query(f"SELECT {keys}, {call.sql} AS value FROM input GROUP BY {keys}", rows)
    return rows.select(call.groups).join(by_group, call.groups, "left", nulls_equal=True, maintain_order="left")[
        "value"
    ]
