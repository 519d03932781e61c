"""A merge's settings, and their mistakes."""

from collections.abc import Mapping

from schema import Or

from processor.config import values
from processor.config.data_types import type_name
from processor.config.document import Text
from processor.config.model import Operation
from processor.config.rules import Settings, optional, required
from processor.core.errors import ConfigError
from processor.core.tables import Schema, common_type
from processor.operations.model import require_columns

SETTINGS: Settings = {
    optional("key", "The new names to join on, or {left name: right name}."): Or(
        [values.TEXT], {values.TEXT: values.TEXT}
    ),
    optional("join-type", "Which unmatched rows stay; by default all."): values.choice(
        "left", "right", "inner", "outer", "cross"
    ),
    optional("expect", "How keys may repeat; checked before the join."): values.choice(
        "one-to-one", "one-to-many", "many-to-one", "many-to-many"
    ),
    optional("on-conflict", "Which table wins where they disagree."): values.choice("first", "last"),
    optional("prefix", "Goes before the names of the right table's other columns."): values.COLUMN,
    optional("as-of", "Each left row takes the latest right row of its key that is not after it."): {
        required("left", "The left table's date or number."): values.TEXT,
        required("right", "The right table's."): values.TEXT,
    },
}


def key_pairs(operation: Operation) -> dict[Text, Text]:
    """The left table's name for each key column, and the other tables'."""
    key = operation.settings.get("key", [])
    return dict(key) if isinstance(key, Mapping) else {name: name for name in key}


def key_of(operation: Operation, is_first_input: bool) -> tuple[str, ...]:
    pairs = key_pairs(operation)
    return tuple(map(str, pairs if is_first_input else pairs.values()))


def join_type(operation: Operation) -> str:
    return str(operation.settings.get("join-type", "left" if "as-of" in operation.settings else "outer"))


def renames_columns(operation: Operation) -> bool:
    return "prefix" in operation.settings or any(left != right for left, right in key_pairs(operation).items())


def columns(operation: Operation, schema: Schema) -> Schema | None:
    """A var_map row may be for any file, so only the files can tell which columns get a prefix."""
    pairs, is_cross = key_pairs(operation), join_type(operation) == "cross"
    if not pairs and not is_cross and "as-of" not in operation.settings:
        raise ConfigError(
            f'{operation.where}: "{operation.name}" has no "key". Add the new names to join on, as [parcel_id].'
        )
    if pairs and is_cross:
        raise ConfigError(f"{operation.key[0].where}: a cross join pairs every row with every row. Remove `key`.")
    require_columns([*pairs, *pairs.values()], schema)
    if len(set(pairs.values())) < len(pairs):
        raise ConfigError(f"{operation.key[0].where}: `key` names a right column twice. Give each its own partner.")
    for left, right in pairs.items():
        if schema[left] != schema[right]:
            raise _unlike(left, right, schema)
    if "as-of" in operation.settings:
        _check_as_of(operation, schema)
    return None if renames_columns(operation) else schema


def _check_as_of(operation: Operation, schema: Schema) -> None:
    as_of = operation.settings["as-of"]
    left, right = as_of["left"], as_of["right"]
    require_columns([left, right], schema)
    if join_type(operation) not in ("left", "inner") or "expect" in operation.settings:
        raise ConfigError(
            f"{as_of.where}: with `as-of`, each left row takes one right row at most. "
            "Remove `expect`, and make `join-type` left or inner."
        )
    if left in key_pairs(operation) or right in key_pairs(operation).values():
        raise ConfigError(f"{as_of.where}: a column of `as-of` need not be equal. Take it out of `key`.")
    for name in (left, right):
        if not schema[name].is_numeric() and not schema[name].is_temporal():
            raise ConfigError(
                f'{name.where}: "{name}" is {type_name(schema[name])}, which has no order in time. '
                "Make it a date or a number."
            )
    if common_type([schema[left], schema[right]]) is None:
        raise _unlike(left, right, schema)


def _unlike(left: Text, right: Text, schema: Schema) -> ConfigError:
    return ConfigError(
        f'{left.where}: "{left}" is {type_name(schema[left])} but "{right}" is {type_name(schema[right])}. '
        "Give them one type."
    )
