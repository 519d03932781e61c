"""Join tables, left to right, on a key."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from processor.config import values
from processor.config.model import Operation
from processor.config.rules import optional
from processor.config.var_map import RAW_TEXT
from processor.core import problems
from processor.core.errors import ConfigError, DataError
from processor.core.parts import stacked
from processor.core.tables import FILE, HIDDEN, LINE, Block, Schema, Table, rows_as_text
from processor.core.texts import as_text
from processor.mapping.derive import derive
from processor.operations.diagnosis import Named, account_for, check_expectation, refuse_runaway
from processor.operations.model import ORIGIN, Kind, Side, Work, require_columns
from processor.operations.pairing import as_rows, pair

_PLACES = ("_file", "_sheet", "_line", "_url", "_published", "_fetched")


def columns(operation: Operation, schema: Schema) -> Schema:
    is_cross = operation.settings.get("join-type") == "cross"
    if not operation.key and not is_cross:
        raise ConfigError(
            f'{operation.where}: "{operation.name}" has no "key". Add the new names to join on, as [parcel_id].'
        )
    if operation.key and is_cross:
        raise ConfigError(f"{operation.key[0].where}: a cross join pairs every row with every row. Remove `key`.")
    require_columns(operation.key, schema)
    return schema


def run(work: Work) -> Iterator[Table]:
    key = list(dict.fromkeys(map(str, work.operation.key)))
    tables = [_whole(side, work, key) for side in work.sides]
    for side, own in zip(work.sides, tables, strict=True):
        others = frozenset(name for table in tables if table is not own for name in table.schema)
        work.supplied.append((frozenset().union(*(part.files for part in side.parts)), others))
    result, name = tables[0], work.sides[0].name
    for side, table in zip(work.sides[1:], tables[1:], strict=True):
        left, right = (
            Named(label, own, own.frame(key) if key else pl.DataFrame(height=own.height))
            for label, own in ((name, result), (side.name, table))
        )
        result, name = _join(work, left, right), f"{name} + {side.name}"
    yield derive(result, work.mapper)


def _whole(side: Side, work: Work, key: list[str]) -> Table:
    table = side.parts[0].table() if len(side.parts) == 1 else Table.of(stacked(side.parts, {}).collect())
    table = derive(table, work.mapper, key)
    for name, filled in table.filled(key).items():
        if table.height and not filled or name not in table.schema and side.parts:
            raise missing_key(
                work.operation, side.name, name, name in table.schema, "Give it that column, or change `key`."
            )
    return table.conformed({name: work.schema[name] for name in (*key, *table.schema) if name in work.schema})


def missing_key(operation: Operation, table: str, name: str, is_empty: bool, advice: str) -> DataError:
    state = (
        f'the key "{name}" is empty in every row of {table}'
        if is_empty
        else f'{table} has no column for the key "{name}"'
    )
    return DataError(f"{operation.key[0].where}: {state}, so {operation.name} cannot join it. {advice}")


def _join(work: Work, left: Named, right: Named) -> Table:
    how = work.operation.settings.get("join-type", "outer")
    keep_left, keep_right = how in ("left", "outer"), how in ("right", "outer")
    check_expectation(work, left, right)
    pairing = pair(left.keys, right.keys)
    refuse_runaway(work, left, right, pairing)
    left_rows, right_rows = pairing.rows(keep_left)
    table = left.table
    extra = np.flatnonzero(~pairing.right_matched).astype(np.uint32) if keep_right else right_rows[:0]
    if left_rows is not None:
        table = table.in_one_chunk().gather(pl.Series(left_rows))
    if len(extra):
        table = _extended(table, right.table.gather(pl.Series(extra)).frame([*right.keys.columns, *ORIGIN]))
        right_rows = np.concatenate([right_rows, extra])
    added = right.table.without(right.keys.columns).in_one_chunk().gather(as_rows(right_rows))
    account_for(work, left, right, pairing, (keep_left, keep_right), table.height)
    shared = [name for name in added.schema if name in table.schema and name not in ORIGIN]
    merged = [_one_column(work, name, table, added, left.name) for name in shared]
    rest = added.without([*shared, *(name for name in ORIGIN if name in table.schema)])
    return Table((*table.blocks, *rest.blocks), table.height).with_columns(merged)


def _extended(table: Table, rows: pl.DataFrame) -> Table:
    """With a row for each unmatched right row, which holds only its key and origin."""
    blocks, count = [], rows.height
    for block in table.blocks:
        positions = pl.int_range(block.frame.height, dtype=pl.UInt32, eager=True) if block.rows is None else block.rows
        if own := [name for name in rows.columns if name in block.frame.columns]:
            more = pl.int_range(block.frame.height, block.frame.height + count, dtype=pl.UInt32, eager=True)
            blocks.append(
                Block(
                    pl.concat([block.frame, rows[own]], how="diagonal", rechunk=True),
                    pl.concat([positions, more], rechunk=True),
                )
            )
        else:
            blocks.append(Block(block.frame, positions.extend_constant(None, count).rechunk()))
    return Table(tuple(blocks), table.height + count)


def _one_column(work: Work, name: str, left: Table, right: Table, left_name: str) -> pl.Series:
    first, second = left.frame([name]).to_series(), right.frame([name]).to_series()
    rule = work.operation.settings.get("on-conflict")
    rows = work.mapper.var_map.rows
    is_place = name == "config" or any(row.new_name == name and row.old_name in _PLACES for row in rows)
    is_raw_text = any(row.codes and row.new_name + RAW_TEXT == name for row in rows)
    differing = (first != second).arg_true()
    if len(differing) and not (name.startswith(HIDDEN) or is_place or is_raw_text):
        if rule:
            work.account.count_values(name, f"conflicts settled by `on-conflict: {rule}`", len(differing))
        else:
            origin = right.gather(differing).conformed(ORIGIN).frame(ORIGIN)
            detail = f'{left_name} has "' + as_text(first.gather(differing)) + '"'
            if key := list(dict.fromkeys(work.operation.key)):
                detail = detail + " for " + rows_as_text(left.gather(differing).frame(key))
            work.findings.problems.append(
                problems.problems(
                    f"the tables of {work.operation.name} disagree",
                    "Give the columns different new names, or add `on-conflict: first` or `last` to the operation.",
                    file=origin[FILE].fill_null(work.operation.where.file),
                    line=origin[LINE],
                    column=name,
                    raw=as_text(second.gather(differing)),
                    detail=detail,
                )
            )
    return second.fill_null(first) if rule == "last" else first.fill_null(second)


KIND = Kind(
    {
        optional("key", "The new names to join on."): [values.TEXT],
        optional("join-type", "Which unmatched rows stay; by default all."): values.choice(
            "left", "right", "inner", "outer", "cross"
        ),
        optional("expect", "How keys may repeat; checked before the join."): values.choice(
            "one-to-one", "one-to-many", "many-to-one", "many-to-many"
        ),
        optional("on-conflict", "Which table wins where they disagree."): values.choice("first", "last"),
    },
    columns,
    run,
    joins=True,
)
