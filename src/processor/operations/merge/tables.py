"""Make each of a merge's tables ready, and join them in turn."""

from collections.abc import Iterator, Sequence

from processor.config.model import Operation
from processor.core.errors import DataError
from processor.core.origins import data_columns, with_names
from processor.core.parts import Part, as_one, files_of, lacks_values, schema_of
from processor.core.structs import replace
from processor.core.tables import Table, is_output
from processor.mapping.derive import derive
from processor.mapping.waiting import is_bookkeeping
from processor.operations.copies import with_copies
from processor.operations.merge.diagnosis import warn_of_no_match
from processor.operations.merge.joining import join
from processor.operations.merge.pairing import JoinInput
from processor.operations.merge.settings import SETTINGS, columns, key_of, renames_columns
from processor.operations.merge.shares import joined_in_shares, share_count
from processor.operations.model import InputTable, OperationRun, OperationType


def run(run: OperationRun) -> Iterator[Part]:
    inputs = [_with_key(run, given) for given in run.inputs]
    _note_supplied(run, inputs)
    shares = share_count(inputs) if run.operation.key else 1
    parts = joined_in_shares(run, inputs, shares, _joined) if shares > 1 else [Part.of(_joined(run, inputs, ""))]
    warn_of_no_match(run)
    files = files_of(run.parts)
    return (replace(part, group=run.group, files=files) for part in parts)


def _with_key(run: OperationRun, given: InputTable) -> InputTable:
    """With the formulas of its key and of `as-of` computed."""
    key, as_of = key_of(run.operation, given.is_of_first_input), run.operation.settings.get("as-of")
    moment = [as_of["left" if given.is_of_first_input else "right"]] if as_of else []
    parts = given.parts
    if not all({*key, *moment} <= part.schema.keys() and not any(map(is_bookkeeping, part.schema)) for part in parts):
        parts = run.store.changed(parts, lambda table: derive(table, run.mapper, [*key, *moment]))
    columns = schema_of(parts)
    for name in key:
        if lacks_values(parts, name):
            advice = f"Give it that column; or, if it has another name there, write `key: {{{name}: OTHER_NAME}}`."
            raise missing_key(run.operation, given.name, name, name in columns, advice)
    if moment and moment[0] not in columns:
        raise DataError(f'{moment[0].where}: {given.name} has no column "{moment[0]}". Map it, or change `as-of`.')
    return replace(given, parts=parts)


def _joined(run: OperationRun, inputs: Sequence[InputTable], share: str) -> Table:
    """`share` tells the rows of this call from those of the others, if the tables are joined a share at a time."""
    tables = [_whole(run, given.parts) for given in inputs]
    unsupplied = {name: dtype for name, dtype in run.schema.items() if all(name not in t.schema for t in tables)}
    result, *others = (_ready(run, given, table, share) for given, table in zip(inputs, tables, strict=True))
    for right in others:
        result = result._replace(name=f"{result.name} + {right.name}", table=join(run, result, right))
    table = derive(result.table, run.mapper)
    # Where a merge renames columns, its result's are those that the table has.
    return table.conformed(unsupplied) if renames_columns(run.operation) else table


def _whole(run: OperationRun, parts: Sequence[Part]) -> Table:
    table = derive(as_one(parts), run.mapper)
    return table.conformed(run.types_of(name for name in table.schema if name in run.schema))


def _note_supplied(run: OperationRun, inputs: Sequence[InputTable]) -> None:
    for given in inputs:
        of_others = frozenset(name for other in inputs if other is not given for name in schema_of(other.parts))
        for file in files_of(given.parts):
            run.supplied[file] = run.supplied.get(file, frozenset()) | of_others


def _ready(run: OperationRun, given: InputTable, table: Table, share: str) -> JoinInput:
    """With the left table's names for the key, and its other columns under the names that they will have."""
    settings, key = run.operation.settings, key_of(run.operation, True)
    moment = str(settings["as-of"]["left" if given.is_of_first_input else "right"]) if "as-of" in settings else None
    if not given.is_of_first_input:
        new_names = dict(zip(key_of(run.operation, False), key, strict=True))
        if prefix := settings.get("prefix"):
            table = table.without(filter(is_bookkeeping, table.schema))  # what waits, waits under its old name
            others = [name for name in data_columns(table.schema) if name not in new_names]
            new_names |= {name: prefix + name if is_output(name) else f"_{prefix}{name[1:]}" for name in others}
        if clash := next((name for name in key if name in table.schema and name not in new_names), None):
            raise DataError(
                f'{run.operation.key[0].where}: {given.name} has a column "{clash}" besides its key. '
                f"Give {run.operation.name} a `prefix`."
            )
        table = with_names(table, {old: new for old, new in new_names.items() if old != new})
        moment = moment and new_names.get(moment, moment)
    if given.is_lookup:
        table = with_copies(table, run.operation.name, key, identity=f"{share} {given.name}")
    return JoinInput(given.name, table, key, moment, share)


def missing_key(operation: Operation, table: str, name: str, is_empty: bool, advice: str) -> DataError:
    state = (
        f'the key "{name}" is empty in every row of {table}'
        if is_empty
        else f'{table} has no column for the key "{name}"'
    )
    return DataError(f"{operation.key[0].where}: {state}, so {operation.name} cannot join it. {advice}")


TYPE = OperationType(settings=SETTINGS, columns=columns, run=run, joins=True, lets_formulas_wait=True)
