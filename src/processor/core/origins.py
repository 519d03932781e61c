"""Where each value of a table came from.

A row of a file has one origin, in the hidden columns FILE, SHEET and LINE. A joined row has several, so a join
turns the origin of each further table into tags: hidden columns whose names say which columns they speak for.
Since tags are columns, they pass through a filter, a sort or a file on disk like any other.
"""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import polars as pl

from processor.core.errors import Where
from processor.core.tables import FILE, HIDDEN, LINE, SHEET, Schema, Table, repeated, where

ORIGIN: Schema = {FILE: pl.String(), SHEET: pl.String(), LINE: pl.UInt32()}
COPY = "copy"  # equal in the rows that a join made of one row
TRACE = "trace"  # only while explaining: what made the value
_TAG = HIDDEN + "tag:"


class Tag(NamedTuple):
    subject: str  # one of ORIGIN, COPY or TRACE
    columns: tuple[str, ...]
    rank: int = 0  # of several origins of a column, the lowest that a row has is the value's
    join: str = ""  # for COPY, the operation that repeated the rows

    @property
    def name(self) -> str:
        return _TAG + json.dumps(self)


@lru_cache(maxsize=1 << 14)
def _tag(name: str) -> Tag:
    subject, columns, rank, join = json.loads(name.removeprefix(_TAG))
    return Tag(subject, tuple(columns), rank, join)


def tags_of(names: Iterable[str]) -> list[Tag]:
    return [_tag(name) for name in names if name.startswith(_TAG)]


def data_columns(names: Iterable[str]) -> list[str]:
    return [name for name in names if not name.startswith(HIDDEN)]


def retagged(table: Table, columns_of: Callable[[Tag], Iterable[str]]) -> Table:
    """With each tag speaking for other columns. One that is left with none goes."""
    old_names: dict[str, list[str]] = {}
    unused = []
    for tag in tags_of(table.schema):
        if columns := tuple(dict.fromkeys(columns_of(tag))):
            old_names.setdefault(tag._replace(columns=columns).name, []).append(tag.name)
        else:
            unused.append(tag.name)
    for first, *others in old_names.values():  # tags that become one are from stacked tables, and share no row
        for other in others:
            table = table.with_columns([table.column(first).fill_null(table.column(other))])
        unused += others
    return table.without(unused).renamed({old[0]: new for new, old in old_names.items() if old[0] != new})


def with_names(table: Table, new_names: Mapping[str, str]) -> Table:
    """Rename columns, and keep their tags."""
    if not new_names:
        return table
    return retagged(table.renamed(new_names), lambda tag: (new_names.get(name, name) for name in tag.columns))


def with_only(table: Table, names: Sequence[str]) -> Table:
    """These columns with their tags, and the rows' origin."""
    wanted = set(names)
    tags = [tag.name for tag in tags_of(table.schema) if not wanted.isdisjoint(tag.columns)]
    return retagged(table.only([*names, *tags, *ORIGIN]), lambda tag: filter(wanted.__contains__, tag.columns))


def with_origin_as_tags(table: Table) -> Table:
    """For a table that is about to stand beside another, whose origin the rows will have."""
    if not (columns := tuple(data_columns(table.schema))):
        return table.without(ORIGIN)
    rank = 1 + max((tag.rank for tag in tags_of(table.schema)), default=0)
    return table.renamed({subject: Tag(subject, columns, rank).name for subject in ORIGIN})


def origin_tags(table: Table, name: str, origin: pl.DataFrame) -> list[pl.Series]:
    """Columns for the table which say that its column `name` is from `origin`, in the rows where that has a file."""
    rank = min((tag.rank for tag in tags_of(table.schema)), default=0) - 1
    return [column.alias(Tag(column.name, (name,), rank).name) for column in origin if column.count()]


def made_at(table: Table, place: Where) -> Table:
    """Rows that come from no one record have the config's line as their origin."""
    line = repeated(LINE, place.line or 1, table.height).cast(pl.UInt32)
    return table.with_columns([repeated(FILE, place.file, table.height), line])


def origin_of(table: Table, names: Sequence[str] = ()) -> pl.DataFrame:
    """For each row, the origin of the first of these columns that has a value there, or else of the first."""
    if not names or not any(tag.subject == FILE for tag in tags_of(table.schema)):
        return table.typed_frame(ORIGIN)
    origin = _origin_of_column(table, names[0])
    for name in reversed(names if len(names) > 1 else ()):
        origin = _chosen(table.column(name).is_not_null(), _origin_of_column(table, name), origin)
    return origin


def _origins_of(table: Table, name: str) -> list[Tag]:
    """The least telling first."""
    tags = [tag for tag in tags_of(table.schema) if tag.subject == FILE and name in tag.columns]
    return sorted(tags, key=lambda tag: -tag.rank)


def _origin_of_column(table: Table, name: str) -> pl.DataFrame:
    origin = table.typed_frame(ORIGIN)
    for tag in _origins_of(table, name):
        tagged = pl.DataFrame(
            table.column(tag._replace(subject=subject).name, dtype).alias(subject) for subject, dtype in ORIGIN.items()
        )
        origin = _chosen(tagged[FILE].is_not_null(), tagged, origin)
    return origin


def _chosen(condition: pl.Series, first: pl.DataFrame, second: pl.DataFrame) -> pl.DataFrame:
    return pl.DataFrame(first[name].zip_with(condition, second[name]) for name in ORIGIN)


def only_where(condition: pl.Series, origin: pl.DataFrame) -> pl.DataFrame:
    return pl.DataFrame(where(condition, column) for column in origin)


def cited_at(table: Table, names: Sequence[str]) -> Table:
    """With the origin of these columns as the rows' own, which is where a problem is cited."""
    return table.with_columns(origin_of(table, names).get_columns()) if tags_of(table.schema) else table


def computed_from(table: Table, name: str, inputs: Sequence[str]) -> Table:
    """Tag the column `name`, whose values were computed from `inputs`.

    It has their origin, and is a copy in the rows where all of them are.
    """
    if not tags_of(table.schema):
        return table
    inputs = [column for column in inputs if column in table.schema]
    has_one_origin = len({tuple(_origins_of(table, column)) for column in inputs}) <= 1
    origin = None if has_one_origin else origin_of(table, inputs)

    def columns_of(tag: Tag) -> Iterable[str]:
        if tag.subject == TRACE:
            return tag.columns
        inherits = inputs and set(inputs) <= set(tag.columns) and (tag.subject == COPY or has_one_origin)
        return [*(column for column in tag.columns if column != name), *([name] if inherits else [])]

    table = retagged(table, columns_of)
    return table if origin is None else table.with_columns(origin_tags(table, name, origin))
