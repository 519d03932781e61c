"""An operation's formulas and conditions, over a typed table."""

from collections.abc import Mapping, Sequence

import polars as pl

from processor.config.data_types import DataType, type_name
from processor.config.document import Text
from processor.config.formulas import Formula
from processor.config.model import Case, Condition, Operation
from processor.config.var_map import RAW_TEXT
from processor.core.errors import ConfigError
from processor.core.ledger import Findings
from processor.core.tables import Schema, Table, is_output, nulls, repeated, where
from processor.operations.model import ORIGIN, require_columns, row_problems
from processor.values.convert import convert
from processor.values.spelling import Spelling, UnclearError
from processor.values.sql import compute, narrow, result_type


def checked_values(
    values: pl.Series, formula: Formula, table: Table, operation: Operation, findings: Findings
) -> pl.Series:
    """Infinity, and an integer past 64 bits, are problems and never values."""
    result = narrow(values)
    if result.dtype.is_float():
        result = where(result.is_finite(), result)
    if result.null_count() > values.null_count():
        bad = table.gather((result.is_null() & values.is_not_null()).arg_true())
        shown = [name for name in table.schema if name in formula.words] or [n for n in table.schema if is_output(n)]
        cause = f"the formula {formula.text} ({formula.where}) divides by zero or overflows"
        remedy = "Guard it with NULLIF(divisor, 0), or CASE WHEN."
        findings.problems.append(row_problems(bad.frame([*shown, *ORIGIN]), shown, cause, remedy, operation))
    return result


def typed(texts: Sequence[Text], name: str, dtype: pl.DataType) -> pl.Series:
    """Values from the config, in a column's type."""
    try:
        values = convert(
            pl.Series(list(map(str, texts)), dtype=pl.String), DataType.parse(type_name(dtype)), (), Spelling()
        )
    except UnclearError as unclear:
        raise ConfigError(f'{texts[0].where}: "{unclear.example}" is unclear. Write dates as 2020-03-04.') from None
    if values.bad_rows is not None:
        text = texts[values.bad_rows[0]]
        raise ConfigError(f'{text.where}: "{text}" is not {type_name(dtype)}, which {name} is. Correct it.')
    return values.values[0]


def names_in(condition: Condition) -> set[str]:
    return set(condition.words if isinstance(condition, Formula) else condition)


def check_condition(condition: Condition, schema: Schema) -> None:
    if not isinstance(condition, Formula):
        require_columns(condition, schema)
        for name, texts in condition.items():
            typed([text for text in texts if text], name, schema[name])
    elif result_type(condition, schema) != pl.Boolean:
        raise ConfigError(
            f"{condition.where}: {condition.text} is no condition. Compare it with something, as in price > 0."
        )


def holds(condition: Condition, table: Table, schema: Schema) -> pl.Series:
    """True, false, or null where a value that it needs is missing."""
    if isinstance(condition, Formula):
        return compute(condition, table, schema)
    result = repeated("", True, table.height)
    for name, texts in condition.items():
        result &= _is_one_of(str(name), texts, table, schema)
    return result


def _is_one_of(name: str, texts: Sequence[Text], table: Table, schema: Schema) -> pl.Series:
    column = table.conformed({name: schema[name]}).frame([name]).to_series()
    found = column.is_in(typed([text for text in texts if text], name, schema[name]).implode())
    if name + RAW_TEXT in table.schema:  # a coded column also goes by its source's words
        found |= table.frame([name + RAW_TEXT]).to_series().is_in(list(map(str, texts))).fill_null(False)
    return found | column.is_null() if not texts or "" in texts else found


def column_type(name: str, rule: Formula | tuple[Case, ...], schema: Schema) -> pl.DataType:
    if isinstance(rule, Formula):
        return result_type(rule, schema)
    for case in rule:
        if case.when is not None:
            check_condition(case.when, schema)
    if rule[0].value is None:
        return pl.Boolean()
    return typed([case.value for case in rule if case.value], name, schema.get(name, pl.String())).dtype


def by_cases(name: str, cases: tuple[Case, ...], table: Table, schema: Mapping[str, pl.DataType]) -> pl.Series:
    """The value of the first case that holds; where none does, what the column had."""
    if cases[0].value is None and cases[0].when is not None:
        return holds(cases[0].when, table, schema)
    dtype = schema.get(name, pl.String())
    result = table.conformed({name: dtype}).frame([name]).to_series()
    for case in reversed(cases):
        value = (
            typed([case.value], name, dtype).new_from_index(0, table.height)
            if case.value
            else nulls(name, dtype, table.height)
        )
        result = (
            value if case.when is None else value.zip_with(holds(case.when, table, schema).fill_null(False), result)
        )
    return result
