"""Apply one var_map row to the column that it takes: `missing`, its function, its code list and its type."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import polars as pl

from processor.config.code_lists import Code
from processor.config.functions import Function
from processor.config.var_map import RAW_TEXT, Row, VarMap
from processor.core import problems
from processor.core.errors import DataError, Where
from processor.core.ledger import Account, Findings
from processor.core.tables import FILE, HIDDEN, LINE, Table, where
from processor.core.texts import as_text
from processor.readers.custom import from_objects, from_pandas
from processor.values.coding import code_texts
from processor.values.convert import convert, explained, without_missing
from processor.values.spelling import Spelling, UnclearError

SENT = HIDDEN + "sent:"
Columns = dict[str, pl.Series]


@dataclass(frozen=True)
class Mapper:
    var_map: VarMap
    codes: tuple[Code, ...]
    account: Account
    findings: Findings
    spelling: Spelling = Spelling()
    file: str = ""

    def count(self, row: Row, counts: Mapping[str, int]) -> None:
        for reason, values in counts.items():
            self.account.count_values(row.new_name, reason, values)

    def apply(self, row: Row, source: pl.Series, table: Table, earlier: Columns, column: str) -> Columns:
        """The row's output columns. `table` says where each value is from; `earlier` has the rows before it."""
        spelling = replace(self.spelling, missing=(*self.spelling.missing, *row.missing))
        made: Columns = {}
        if row.codes or row.function:
            made[row.new_name + RAW_TEXT] = raw = as_text(source)
            source, counts = without_missing(raw, spelling.missing)
            self.count(row, counts)
            if row.function:
                source = _called(row.function, source.alias(column), self.file)
            if row.codes:
                source = self._coded(row, as_text(source), made)
            else:
                made.clear()
            spelling = replace(spelling, missing=(), may_hold_rounded_ids=False)
        try:
            converted = convert(source, row.type, row.formats, spelling)
        except UnclearError as unclear:
            first = as_text(source).str.starts_with(unclear.example).arg_true().head(1)
            origin = table.gather(first).frame([FILE, LINE])
            place = Where(*origin.row(0)) if origin.width == 2 else row.where
            raise DataError(f'{place}: "{unclear.example}" in the column "{column}" {unclear}') from None
        self.count(row, converted.counts)
        made |= dict(zip(row.columns, converted.values, strict=False))
        if converted.bad_rows is not None and converted.raw is not None:
            origin = (
                table.gather(converted.bad_rows).conformed({FILE: pl.String(), LINE: pl.UInt32()}).frame([FILE, LINE])
            )
            found = problems.problems(
                *explained(converted.raw, row.type, row.where),
                file=origin[FILE].fill_null(row.where.file),
                line=origin[LINE],
                column=column,
                raw=converted.raw,
                detail=f"for {row.new_name}" if row.new_name != column else None,
            )
            if (before := earlier.get(next(iter(row.columns)))) is not None:  # an earlier row's value is used there
                found = found.filter(before.gather(converted.bad_rows).is_null())
            self.findings.problems.append(found)
        return made

    def _coded(self, row: Row, texts: pl.Series, made: Columns) -> pl.Series:
        coded = code_texts(texts, row.codes, self.codes, self.file)
        self.findings.unmapped.update({(row.codes, text, self.file): rows for text, rows in coded.unmapped.items()})
        self.count(
            row, {"not in the code list": sum(coded.unmapped.values()), "ignored by the code list": coded.ignored}
        )
        for target, values in coded.sent.items():
            self.count(row, {f"sent to {target}": values.count()})
            if any(own.codes == target for own in self.var_map.rows):
                made[SENT + target] = values
            else:
                self.findings.warnings.append(
                    f"Some texts of {row.new_name} belong to {target}, which no column holds. "
                    f"To keep them, add a var_map row with a blank old_name and the codes {target}."
                )
        return coded.values


def first_values(earlier: Columns, later: Columns, row: Row) -> Columns:
    """Of several rows for one name, the first that has a value wins."""
    merged = dict(later)
    for name in later.keys() & earlier.keys():
        merged[name] = earlier[name].fill_null(later[name])
    raw = row.new_name + RAW_TEXT
    if row.codes and raw in earlier and raw in later:  # the text goes with the value that won
        is_later = earlier[row.new_name].is_null() & later[row.new_name].is_not_null()
        merged[raw] = where(is_later, later[raw]).fill_null(merged[raw])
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
