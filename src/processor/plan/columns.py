"""The columns and types of each result, and of the output."""

from collections.abc import Mapping, Sequence

import polars as pl

from processor.config.data_types import type_name
from processor.config.model import Config, Operation
from processor.config.var_map import VarMap
from processor.core.errors import ConfigError
from processor.core.structs import replace
from processor.core.tables import Schema, common_type, is_output
from processor.mapping.country import country_columns
from processor.operations.model import require_columns
from processor.operations.steps import columns_after
from processor.outputs.registry import FORMATS
from processor.plan.model import CONFIG_COLUMN, TypedOperation


def united(schemas: Sequence[Schema], var_map: VarMap, operation: Operation) -> Schema:
    """Every column once. Plain var_map columns stand in var_map order, whichever table brings them."""
    types: dict[str, list[pl.DataType]] = {}
    for schema in schemas:
        for name, dtype in schema.items():
            types.setdefault(name, []).append(dtype)
    names = list(types)
    if sum(map(bool, schemas)) > 1:
        order = {name: place for place, name in enumerate(var_map.schema)}
        names.sort(key=lambda name: order.get(name, len(order) + (name == CONFIG_COLUMN)))
    result = {}
    for name in names:
        if (common := common_type(types[name])) is None:
            kinds = " and ".join(dict.fromkeys(map(type_name, types[name])))
            raise ConfigError(
                f'{operation.where}: "{name}" is {kinds} in the tables of {operation.name}. '
                "Give it one type in all of them."
            )
        result[name] = common
    return result


def with_types(typed: TypedOperation, learnt: Mapping[str, Schema] = {}) -> TypedOperation:
    """With as many of its schemas as its inputs' decide. `learnt` has those that only their data could tell."""
    if typed.given is not None:
        return typed
    inputs = {**typed.input_columns, **learnt}
    if any(schema is None for schema in inputs.values()):
        return typed
    operation = typed.operation
    given = united([typed.file_columns, *filter(None, inputs.values())], typed.var_map, operation)
    before_steps = typed.type.columns(operation, given)
    columns = None if before_steps is None else columns_after(operation, before_steps)
    return replace(typed, input_columns=inputs, given=given, before_steps=before_steps, columns=columns)


def output_columns(config: Config, schema: Schema) -> Schema:
    """`schema` is the last operation's."""
    added = {name: pl.Series([value]).dtype for name, value in country_columns(config.country, schema).items()}
    columns = {name: dtype for name, dtype in schema.items() if is_output(name)}
    columns |= {name: dtype for name, dtype in added.items() if name not in columns}
    if not columns:
        raise ConfigError(
            f"{config.last.where}: the output has no column: no var_map row applies to its files. Check `source_file`."
        )
    require_columns(config.output.partition_by, columns)
    for name in config.output.formats:
        FORMATS[name].check(columns, config.output.where)
    return columns
