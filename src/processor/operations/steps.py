"""What follows any operation, in order: `columns`, `include`, `sort`, `distinct` and `checks`."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import polars as pl

from processor.config.document import Text
from processor.config.formulas import Formula
from processor.config.model import Condition, Operation
from processor.core.errors import Mistakes
from processor.core.origins import computed_from
from processor.core.parts import Part, as_one, files_of, schema_of
from processor.core.structs import replace
from processor.core.tables import GROUP, Schema, Table, is_output
from processor.mapping.derive import computed_from_any, settle_columns
from processor.operations.checks import check_rows, check_unique
from processor.operations.copies import refuse_sums_of_copies
from processor.operations.equal_rows import by_part, first_of_equals, is_repeat
from processor.operations.formulas import (
    Rule,
    check_condition,
    column_type,
    holds,
    independent_runs,
    names_in,
    with_columns,
)
from processor.operations.model import OperationRun, inputs_in, require_columns
from processor.operations.sorting import in_sorted_order


class _SortKey(NamedTuple):
    name: Text
    descends: bool


def columns_after(operation: Operation, schema: Schema) -> Schema:
    """The result's columns. Mistakes in the steps are raised here, before any data is read."""
    mistakes, result, checks = Mistakes(), dict(schema), operation.checks
    for name, rule in operation.columns.items():
        with mistakes.collecting():
            result[str(name)] = column_type(name, rule, result)
        result.setdefault(str(name), pl.String())
    for condition in (*operation.include, *checks.assertions, *checks.doubts.values()):
        with mistakes.collecting():
            check_condition(condition, result)
    with mistakes.collecting():
        require_columns(_named_columns(operation, result), result)
    mistakes.raise_any()
    return result


def needs_every_row(operation: Operation) -> bool:
    """Whether the steps must have the whole result at once, and not a part at a time."""
    return bool(operation.distinct is not None or operation.sort or operation.checks.unique or _has_window(operation))


def has_steps(operation: Operation) -> bool:
    return bool(needs_every_row(operation) or operation.columns or _conditions(operation) or operation.checks.not_null)


def apply_steps(run: OperationRun, after: Schema) -> list[Part]:
    """`after` is the result's schema. Where rows of several groups are brought together, GROUP tells them apart."""
    operation, is_whole = run.operation, needs_every_row(run.operation)
    parts: Iterable[Part] = (_made_ready(run, part, after, is_whole) for part in run.parts)
    if _has_window(operation):
        parts = [_as_one(list(parts))]
    parts = (part.with_table(_row_by_row(run, part.table(), after)) for part in parts)
    parts = run.store.gathered(parts)
    if is_whole:
        parts = _ordered_and_distinct(run, parts, after)
    check_unique(run, parts, after)
    for part in parts:
        check_rows(run, part, after)
    return parts


def _conditions_of(rule: Rule) -> list[Condition]:
    return [rule] if isinstance(rule, Formula) else [case.when for case in rule if case.when is not None]


def _conditions(operation: Operation) -> list[Condition]:
    of_columns = [condition for rule in operation.columns.values() for condition in _conditions_of(rule)]
    return [*of_columns, *operation.include, *operation.checks.assertions, *operation.checks.doubts.values()]


def _formulas(conditions: Iterable[Condition]) -> list[Formula]:
    return [condition for condition in conditions if isinstance(condition, Formula)]


def _has_window(operation: Operation) -> bool:
    return any(formula.across_rows for formula in _formulas(_conditions(operation)))


def _sort_keys(operation: Operation, schema: Schema) -> list[_SortKey]:
    def parsed(text: Text) -> _SortKey:
        found = re.fullmatch(r"-(.+)|(.+?)\s+(?:(desc)|asc)(?:ending)?", text, re.IGNORECASE)
        if text in schema or not found:
            return _SortKey(text, descends=False)
        return _SortKey(Text.at(text.where, found[1] or found[2]), descends=bool(found[1] or found[3]))

    return list(map(parsed, operation.sort))


def _named_columns(operation: Operation, schema: Schema) -> list[Text]:
    unique = [name for key in operation.checks.unique for name in key]
    sort = [key.name for key in _sort_keys(operation, schema)]
    return [*(operation.distinct or ()), *sort, *operation.checks.not_null, *unique]


def _distinct_columns(operation: Operation, schema: Schema) -> Schema:
    if operation.distinct is None:
        return {}
    return {str(name): schema[name] for name in operation.distinct or filter(is_output, schema)}


def _made_ready(run: OperationRun, part: Part, after: Schema, is_whole: bool) -> Part:
    """With final values in the columns that the steps use. Others may go on waiting for a merge."""
    operation = run.operation
    used = {name for condition in _conditions(operation) for name in names_in(condition)}
    used |= {*_named_columns(operation, after), *_distinct_columns(operation, after), *operation.columns}
    used |= computed_from_any(operation.columns, run.mapper.var_map) if operation.columns else set()
    table = settle_columns(part.table(), run.mapper, used, run.schema)
    if is_whole and operation.groups:
        table = table.beside(Table.constant(GROUP, part.group, table.height))
    return replace(part.with_table(table), group=None if is_whole else part.group)


def _as_one(parts: list[Part]) -> Part:
    if len(parts) == 1:
        return parts[0]
    return Part.of(as_one(parts), None, files_of(parts))


def _row_by_row(run: OperationRun, table: Table, after: Schema) -> Table:
    schema = dict(run.schema)
    for rules in independent_runs(run.operation.columns):
        table = _with_rules(run, rules, table, schema)
        schema |= {str(name): table.schema[name] for name in rules}
    for condition in run.operation.include:
        refuse_sums_of_copies([Part.of(table)], _formulas([condition]), after)
        is_kept = holds(condition, table, after, run.report_failure).fill_null(False)
        table = run.without_rows(table, ~is_kept, "left out by `include`")
    return table


def _with_rules(run: OperationRun, rules: dict[Text, Rule], before: Table, schema: Schema) -> Table:
    conditions = [condition for rule in rules.values() for condition in _conditions_of(rule)]
    refuse_sums_of_copies([Part.of(before)], _formulas(conditions), schema)
    table = with_columns(rules, before, schema, run.report_failure)
    for name, rule in rules.items():
        inputs = list(_inputs(name, rule, schema))
        table = computed_from(table, str(name), inputs)
        if run.tracer:
            how = f"the formula {rule.text}" if isinstance(rule, Formula) else "the cases"
            change = f"{how} in the `columns` of {run.operation.name} ({name.where})"
            table = table.with_columns([run.tracer.computed(table.column(name), change, before, inputs)])
    return table


def _inputs(name: str, rule: Rule, schema: Schema) -> Iterator[str]:
    if isinstance(rule, Formula):
        yield from inputs_in(rule, schema)
    else:  # where no case holds, the column keeps what it had
        used = {name, *(column for condition in _conditions_of(rule) for column in names_in(condition))}
        yield from (column for column in schema if column in used)


def _ordered_and_distinct(run: OperationRun, parts: list[Part], after: Schema) -> list[Part]:
    keys, distinct = _sort_keys(run.operation, after), _distinct_columns(run.operation, after)
    if distinct.keys() >= {key.name for key in keys}:  # repeats then tie in the sort, so there is less to sort
        return _sorted(run, _without_repeats(run, parts, distinct), keys)
    return _without_repeats(run, _sorted(run, parts, keys), distinct)


def _sorted(run: OperationRun, parts: list[Part], keys: list[_SortKey]) -> list[Part]:
    schema, descends = schema_of(parts), dict[str, bool]()
    for key in (key for key in keys if key.name in schema):
        descends.setdefault(str(key.name), key.descends)
    return in_sorted_order(parts, descends, run.store) if descends else parts


def _without_repeats(run: OperationRun, parts: list[Part], key: Schema) -> list[Part]:
    if not key:
        return parts
    return run.store.gathered(
        part.with_table(run.without_rows(part.table(), repeats, "repeats dropped by `distinct`"))
        if repeats.any()
        else part
        for part, repeats in by_part(parts, is_repeat(first_of_equals(parts, key, run.store)))
    )
