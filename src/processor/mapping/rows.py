"""Apply one var_map row to the column that it takes: `missing`, `flags`, its function, its code list and its type."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import polars as pl

from processor.config.code_lists import Code
from processor.config.data_types import STRING
from processor.config.functions import Function
from processor.config.var_map import FLAG, RAW_TEXT, Row, VarMap
from processor.core import problems
from processor.core.errors import DataError, Where
from processor.core.ledger import Account, Findings, Uncoded
from processor.core.structs import Struct, field, replace
from processor.core.tables import FILE, HIDDEN, LINE, Table, nulls, where
from processor.core.texts import as_text
from processor.core.tracing import Tracer, trace_name
from processor.mapping.evidence import Settlement
from processor.mapping.tracing import SourceColumn, traced_reading
from processor.mapping.witness import Witness
from processor.readers.custom import from_objects, from_pandas
from processor.readers.model import Correction
from processor.values.clues import Basis, doubt, in_words
from processor.values.coding import code_texts
from processor.values.convert import Converted, convert_for_now
from processor.values.missing import null_counts
from processor.values.remedies import explained
from processor.values.spelling import Spelling, evaluate

SENT = HIDDEN + "sent:"
Columns = dict[str, pl.Series]


class Sum(NamedTuple):
    total: Any = 0  # in its column's type
    rows: int = 0
    noise: float = 0  # how far off a sum of floats may be


class Mapper(Struct, frozen=True):
    """Applies the var_map's rows to the columns of one file or operation, and counts what it does to their values."""

    var_map: VarMap
    codes: tuple[Code, ...]
    account: Account
    findings: Findings
    spelling: Spelling = Spelling()
    file: str = ""
    sheet: str = ""
    settled: Settlement = field(default_factory=dict)  # what the file's siblings prove for it
    proven: Settlement = field(default_factory=dict)  # what a column's other portions prove for it
    sums_above: dict[int, Sum] = field(default_factory=dict)  # by var_map row, in the portions so far
    witness: Witness | None = None  # if there is one, an unclear column is left for the whole file to settle
    tracer: Tracer | None = None
    corrections: Sequence[Correction] = ()  # that the parser's settings made in this table, for the tracer
    is_settled_by_others: bool = True  # false where the spelling's reading is the column's own

    def file_column(self, height: int) -> Table:
        return Table.constant(FILE, self.file, height)

    def count(self, row: Row, counts: Mapping[str, int]) -> None:
        for reason, values in counts.items():
            self.account.count_values(row.new_name, reason, values)

    def apply(
        self, row: Row, source: pl.Series, table: Table, earlier: Columns, column: str, marks: pl.Series | None = None
    ) -> Columns:
        """The row's output columns.

        `table` says where each value is from, `earlier` has the columns of the rows before it, `column` is the source's
        name in messages, and `marks` are its footnote marks or kinds of missing value.
        """
        spelling = self.spelling
        if row.missing or row.flags or row.extract:
            spelling = replace(spelling, missing=spelling.missing + row.missing, flags=row.flags, extract=row.extract)
        made: Columns = {}
        if row.codes or row.function:
            raw = as_text(source)
            as_words = convert_for_now(raw, STRING, (), replace(spelling, may_hold_rounded_ids=False), are_codes=True)
            self._report(row, as_words, table, earlier, column)
            made = self._translated(row, raw, as_words.values[0].alias(column))
            spelling = replace(self.spelling, missing=(), may_hold_rounded_ids=False)
            converted = convert_for_now(made.pop(row.new_name), row.type, row.formats, spelling)
            converted.flags = as_words.flags
        else:
            converted = convert_for_now(source, row.type, row.formats, spelling)
        self._weigh(row, converted, table, column)
        self._report(row, converted, table, earlier, column)
        made |= dict(zip(row.columns, converted.values, strict=False))
        if marks is not None:
            self._count_marks(row, marks, source)
        if row.flags:
            made[row.new_name + FLAG] = _with_marks(converted.flags, marks, len(source))
        return made | self._traces(self.tracer, row, source, made, table, column) if self.tracer else made

    def _traces(self, tracer: Tracer, row: Row, source: pl.Series, made: Columns, table: Table, column: str) -> Columns:
        taken = SourceColumn(
            row=row,
            header=column,
            file=self.file,
            sheet=self.sheet,
            missing=self.spelling.missing + row.missing,
            codes=self.codes,
        )
        corrections = [each for each in self.corrections if each.column == column and row.old_name]
        return traced_reading(tracer, taken, source, made, table, corrections)

    def _translated(self, row: Row, raw: pl.Series, texts: pl.Series) -> Columns:
        """By the row's function, and then by its code list."""
        values = _called(row.function, texts, self.file) if row.function else texts
        if not row.codes:
            return {row.new_name: values}
        coded = code_texts(as_text(values), row.codes, self.codes, self.file)
        made = {row.new_name: coded.values, row.new_name + RAW_TEXT: raw}
        self.findings.unmapped += (Uncoded(row.codes, text, self.file, rows) for text, rows in coded.unmapped.items())
        self.count(
            row, {"not in the code list": sum(coded.unmapped.values()), "ignored by the code list": coded.ignored}
        )
        for target, sent in coded.sent.items():
            self.count(row, {f"sent to {target}": sent.count()})
            if any(other.codes == target for other in self.var_map.rows):
                made[SENT + target] = sent
            else:
                self.findings.warnings.append(
                    f"Some texts of {row.new_name} belong to {target}, which no column holds. "
                    f"To keep them, add a var_map row with a blank old_name and the codes {target}."
                )
        return made

    def _weigh(self, row: Row, converted: Converted, table: Table, column: str) -> None:
        if (reading := self.spelling.settled) and self.is_settled_by_others:
            reason = f"read with {in_words(reading)}, as other columns or files are"
            self.count(row, {reason: converted.values[0].count()})
        choice = converted.choice
        if self.witness:
            self.witness.note(row, column, converted)
        elif choice and choice.basis is Basis.UNCLEAR and choice.turnable:
            example = choice.turnable.example
            origin = table.gather(pl.Series([converted.row_of(example)], dtype=pl.UInt32)).frame([FILE, LINE])
            place = Where(*origin.row(0)) if origin.width == 2 else row.where
            raise DataError(f'{place}: "{example}" in the column "{column}" {doubt(choice.question, example)}')

    def _report(self, row: Row, converted: Converted, table: Table, earlier: Columns, column: str) -> None:
        self.count(row, converted.counts)
        if converted.bad_rows is None:
            return
        origin = table.gather(converted.bad_rows)
        found = problems.problems(
            *explained(converted, row),
            file=self.file if self.witness else origin.column(FILE).fill_null(row.where.file),
            line=origin.column(LINE, pl.UInt32()),
            column=column,
            raw=converted.raw,
            detail=f"for {row.new_name}" if row.new_name != column else None,
        )
        if (before := earlier.get(row.value_column)) is not None:  # an earlier row's value is used there
            found = found.filter(before.gather(converted.bad_rows).is_null())
        self.findings.problems.append(found)

    def _count_marks(self, row: Row, marks: pl.Series, source: pl.Series) -> None:
        """A mark on an empty cell says why it is empty, as Stata's .a does."""
        self.count(row, null_counts(marks.filter(source.is_null()).drop_nulls()))
        fate = "flagged" if row.flags else "footnote mark left out"
        self.count(row, {fate: marks.filter(source.is_not_null()).count()})


def _with_marks(flags: pl.Series | None, marks: pl.Series | None, height: int) -> pl.Series:
    flags = nulls("", pl.String(), height) if flags is None else flags
    if marks is None:
        return flags
    both = pl.DataFrame({"flags": flags, "marks": marks})
    return evaluate(both, pl.concat_str(pl.all(), separator=" ", ignore_nulls=True).replace("", None))


def first_values(earlier: Columns, later: Columns, row: Row) -> Columns:
    """Of several rows for one name, the first that has a value wins. Its raw text and its flag go with it."""
    merged = dict(later)
    if earlier.keys().isdisjoint(later):
        return merged
    raw, flag = row.new_name + RAW_TEXT, row.new_name + FLAG
    if row.flags and flag in later and row.value_column in earlier:
        merged[flag] = where(earlier[row.value_column].is_null(), later[flag])
    for name in later:
        if name in earlier:
            merged[name] = earlier[name].fill_null(merged[name])
    if row.codes and raw in earlier and raw in later:
        is_later = earlier[row.new_name].is_null() & later[row.new_name].is_not_null()
        merged[raw] = where(is_later, later[raw]).fill_null(merged[raw])
    for trace in (trace for trace in map(trace_name, row.columns) if trace in earlier and trace in later):
        is_later = earlier[row.value_column].is_null() & later[row.value_column].is_not_null()
        merged[trace] = later[trace].zip_with(is_later, merged[trace])
    return merged


def _called(function: Function, texts: pl.Series, file: str) -> pl.Series:
    import pandas as pd

    given = texts.to_pandas()
    result = function.call(given, file)
    if not pd.api.types.is_list_like(result) or isinstance(result, pd.DataFrame) or len(result) != len(texts):
        raise DataError(
            f'{file}: the function "{function.name}" must return one value for each of its {len(texts):,} rows.'
        )
    if isinstance(result, pd.Series):
        return from_pandas(result.reindex(given.index) if given.index.equals(result.index.sort_values()) else result)
    return from_objects([None if pd.isna(value) is True else value for value in result])
