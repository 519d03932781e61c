"""The tasks that run an operation and its steps."""

from collections.abc import Iterable, Iterator, Sequence

from processor.config.model import FilesInput
from processor.config.var_map import VarMap
from processor.core.errors import DataError, listed
from processor.core.ledger import Findings, OperationAccount
from processor.core.origins import data_columns
from processor.core.parts import Part, batched, schema_of
from processor.core.structs import replace
from processor.core.tables import Schema, Table
from processor.engine.model import Delivery, TaskReport, TaskResult, Tools
from processor.mapping.derive import is_unsettled, settle
from processor.mapping.rows import Mapper
from processor.operations.merge.settings import key_of
from processor.operations.model import InputTable, OperationRun
from processor.operations.steps import apply_steps, columns_after, has_steps
from processor.plan.columns import united, with_types
from processor.plan.model import TypedOperation
from processor.plan.tasks import ApplySteps, CombineGroup, Settle


def combine_group(
    work: CombineGroup, deliveries: Sequence[Delivery], coming: Iterable[Delivery], tools: Tools
) -> TaskResult:
    typed = _with_learnt_columns(work.typed, deliveries)
    assert typed.given is not None
    run = _run(typed, work.group, list(_input_tables(work, typed, deliveries)), typed.given, tools)
    _count_inputs(run.account, deliveries)
    run = replace(run, coming=_counted_parts(run.account, coming))
    parts = tools.store.gathered(typed.type.run(run) if run.inputs else ())
    schema = typed.before_steps
    if schema is None:
        made = schema_of(parts)
        names = data_columns(made)
        if typed.type.joins:
            names = [*(name for name in typed.given if name in made), *names]
        schema = {name: made[name] for name in names}
    return TaskResult(parts=parts, report=_report(run, schema))


def finish(work: ApplySteps, deliveries: Sequence[Delivery], tools: Tools) -> TaskResult:
    typed, operation = _with_learnt_columns(work.typed, deliveries), work.typed.operation
    before, after = typed.before_steps, typed.columns
    if before is None or after is None:
        of_groups = [delivery.schema or {} for delivery in deliveries if not delivery.name]
        before = united(of_groups, VarMap(), operation)
        after = columns_after(operation, before)
    parts = list(batched(part for delivery in deliveries for part in delivery.parts))
    run = _run(typed, None, [InputTable(name=operation.name, parts=parts)], before, tools)
    if typed.only_stacks:
        _count_inputs(run.account, deliveries)
    if has_steps(operation):
        parts = apply_steps(run, after)
    run.account.rows_out = sum(part.height for part in parts)
    return TaskResult(parts=parts, report=_report(run, after))


def settle_result(work: Settle, delivery: Delivery, tools: Tools) -> TaskResult:
    schema = delivery.schema or {}
    run = _run(work.typed, None, [], schema, tools)
    parts = list(delivery.parts)
    if any(is_unsettled(part.schema, run.mapper.var_map, schema) for part in parts):
        parts = tools.store.changed(parts, lambda table: settle(table, run.mapper, schema))
    return TaskResult(parts=parts, report=_report(run, schema))


def _with_learnt_columns(typed: TypedOperation, deliveries: Sequence[Delivery]) -> TypedOperation:
    late = {name for name, schema in typed.input_columns.items() if schema is None}
    return with_types(typed, {given.name: given.schema or {} for given in deliveries if given.name in late})


def _run(
    typed: TypedOperation, group: str | None, inputs: list[InputTable], schema: Schema, tools: Tools
) -> OperationRun:
    account = OperationAccount(name=typed.operation.name, type=typed.operation.type)
    mapper = Mapper(var_map=typed.var_map, codes=typed.codes, account=account, findings=Findings(), tracer=tools.tracer)
    return OperationRun(
        operation=typed.operation,
        group=group,
        inputs=inputs,
        schema=schema,
        mapper=mapper,
        account=account,
        store=tools.store,
        place_columns=typed.place_columns,
    )


def _report(run: OperationRun, schema: Schema) -> TaskReport:
    run.findings.problems = [found for found in run.findings.problems if found.height]
    return TaskReport(account=run.account, findings=run.findings, supplied=run.supplied, schema=schema)


def _count_inputs(account: OperationAccount, deliveries: Sequence[Delivery]) -> None:
    for delivery in deliveries:
        rows = sum(part.height for part in delivery.parts)
        account.rows_in += rows
        account.inputs[delivery.name] = account.inputs.get(delivery.name, 0) + rows


def _counted_parts(account: OperationAccount, coming: Iterable[Delivery]) -> Iterator[Part]:
    for delivery in coming:
        _count_inputs(account, [delivery])
        yield from delivery.parts


def _input_tables(work: CombineGroup, typed: TypedOperation, deliveries: Sequence[Delivery]) -> Iterator[InputTable]:
    for place, given in enumerate(typed.operation.inputs):
        parts = [part for delivery in deliveries if delivery.name == given.name for part in delivery.parts]
        if not typed.type.joins:
            tables = {given.name: parts}
        elif isinstance(given, FilesInput):
            tables = _tables_of_pattern(parts, given, key_of(typed.operation, place == 0))
        else:
            empty = Table((), 0).conformed(typed.input_columns[given.name] or {})
            tables = {given.name: parts or [Part.of(empty)]} if empty.schema else {}
        for name, of_table in tables.items():
            yield InputTable(
                name=name, parts=of_table, is_of_first_input=not place, is_lookup=given.name in work.lookups
            )


def _tables_of_pattern(parts: Sequence[Part], pattern: FilesInput, key: Sequence[str]) -> dict[str, list[Part]]:
    """Files with the same mapped columns are parts of one table; files that share none are separate tables."""
    tables: dict[frozenset[str], list[Part]] = {}
    for part in parts:
        held = part.held.difference(key)
        for other, alike in tables.items():
            if other != held and other & held:
                raise DataError(
                    f"{pattern.pattern.where}: {_file_names(alike)[0]} and {_file_names([part])[0]} match one pattern, "
                    f"and share the columns {listed(sorted(other & held), 5)} but not "
                    f"{listed(sorted(other ^ held), 5)}, so it is unclear whether to stack or to join them. "
                    "Add `groups`, or stack them with an `append` first."
                )
        tables.setdefault(held, []).append(part)
    return {listed(_file_names(alike), 1): alike for alike in tables.values()}


def _file_names(parts: Sequence[Part]) -> list[str]:
    return list(dict.fromkeys(key.file for part in parts for key in part.files))
