"""An operation's formulas and conditions, over a typed table."""

from collections.abc import Mapping, Sequence

import polars as pl

from processor.config.data_types import DataType, type_name
from processor.config.document import Text
from processor.config.formulas import Formula
from processor.config.model import Case, Condition
from processor.config.var_map import RAW_TEXT
from processor.core.errors import ConfigError
from processor.core.structs import replace
from processor.core.tables import Schema, Table, nulls, repeated, where
from processor.operations.model import require_columns
from processor.values.convert import convert
from processor.values.formulas import Failure, Report, compute, result_type
from processor.values.spelling import Spelling, UnclearError

Rule = Formula | tuple[Case, ...]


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


def _values(formulas: Sequence[Formula], table: Table, schema: Schema, report: Report) -> list[pl.Series]:
    results = compute(formulas, table, schema)
    for result in results:
        for failure in result.failures:
            report(table, failure)
    return [result.values for result in results]


def with_columns(rules: Mapping[Text, Rule], table: Table, schema: Schema, report: Report) -> Table:
    """An operation's `columns`, each of which sees those before it. `schema` is the table's before them."""
    schema = dict(schema)
    for run in independent_runs(rules):
        formulas = [rule for rule in run.values() if isinstance(rule, Formula)]
        computed = iter(_values(formulas, table, schema, report))
        columns = [
            (next(computed) if isinstance(rule, Formula) else by_cases(name, rule, table, schema, report)).alias(name)
            for name, rule in run.items()
        ]
        table = table.with_columns(columns)
        schema.update({column.name: column.dtype for column in columns})
    return table


def independent_runs(rules: Mapping[Text, Rule]) -> list[dict[Text, Rule]]:
    """Runs of rules that do not need each other, and so can be computed in one call."""
    runs: list[dict[Text, Rule]] = []
    for name, rule in rules.items():
        conditions = [rule] if isinstance(rule, Formula) else [case.when for case in rule if case.when is not None]
        if not runs or any(names_in(condition) & runs[-1].keys() for condition in conditions):
            runs.append({})
        runs[-1][name] = rule
    return runs


def holds(condition: Condition, table: Table, schema: Schema, report: Report) -> pl.Series:
    """True, false, or null where a value that it needs is missing or its formula fails."""
    if isinstance(condition, Formula):
        return _values([condition], table, schema, report)[0]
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


def column_type(name: str, rule: Rule, schema: Schema) -> pl.DataType:
    if isinstance(rule, Formula):
        return result_type(rule, schema)
    for case in rule:
        if case.when is not None:
            check_condition(case.when, schema)
    if rule[0].value is None:
        return pl.Boolean()
    return typed([case.value for case in rule if case.value], name, schema.get(name, pl.String())).dtype


def by_cases(name: str, cases: tuple[Case, ...], table: Table, schema: Schema, report: Report) -> pl.Series:
    """The value of the first case that holds; where none does, what the column had."""
    if cases[0].value is None and cases[0].when is not None:
        return holds(cases[0].when, table, schema, report)
    dtype = schema.get(name, pl.String())
    result = table.conformed({name: dtype}).frame([name]).to_series()
    undecided = repeated("", True, table.height)
    for case in cases:
        value = typed([case.value], name, dtype) if case.value else nulls(name, dtype, 1)
        chosen, failed = undecided, repeated("", False, table.height)
        if case.when is not None:
            met, failed = _tested(case.when, undecided, table, schema, report)
            chosen = undecided & met
        result = where(~failed, value.new_from_index(0, table.height).zip_with(chosen, result))
        undecided = undecided & ~chosen & ~failed
    return result


def _tested(
    condition: Condition, undecided: pl.Series, table: Table, schema: Schema, report: Report
) -> tuple[pl.Series, pl.Series]:
    """Where a case holds, and where it fails. As in CASE WHEN, it cannot fail on rows that an earlier one took."""
    failed = repeated("", False, table.height)

    def report_undecided(table: Table, failure: Failure) -> None:
        rows = failure.rows.filter(undecided.gather(failure.rows))
        if len(rows):
            failed.scatter(rows, True)
            report(table, replace(failure, rows=rows))

    return holds(condition, table, schema, report_undecided).fill_null(False), failed
