"""Columns that are computed from other columns, as soon as those are in one table.

A var_map row that must wait leaves a marker column, true in the rows that it applies to. Markers pass
through appends and merges like any column, so nothing else has to remember what is still to do.
"""

from collections.abc import Collection
from dataclasses import replace

import polars as pl

from processor.config.code_lists import PRESENT
from processor.config.var_map import RAW_TEXT, Row, VarMap
from processor.core.errors import Mistakes
from processor.core.tables import HIDDEN, Schema, Table, nulls, where
from processor.core.texts import as_text
from processor.mapping.rows import SENT, Columns, Mapper, first_values
from processor.values.spelling import Spelling, evaluate
from processor.values.sql import compute, result_type

PART = HIDDEN + "part:"
_WAITING = HIDDEN + "row:"


def marker(row: Row) -> str:
    return f"{_WAITING}{row.number}"


def held(row: Row, column: str) -> str:
    """Where a plain row's values wait while a formula before it does."""
    return f"{marker(row)}:{column}"


def is_bookkeeping(column: str) -> bool:
    return column.startswith((PART, _WAITING, SENT))


def glued(parts: list[pl.Series]) -> pl.Series:
    texts = pl.DataFrame([as_text(part).alias(str(place)) for place, part in enumerate(parts)])
    if not any(part.has_nulls() for part in parts):
        return evaluate(texts, pl.concat_str(pl.all(), separator=" "))
    return evaluate(texts, pl.concat_str(pl.all(), separator=" ", ignore_nulls=True).replace("", None))


def derive(table: Table, mapper: Mapper, forced: Collection[str] = ()) -> Table:
    """Compute what can be. The `forced` names are computed even where what they need is absent, and so null."""
    have = table.schema
    if not any(map(is_bookkeeping, have)):
        return table
    var_map = mapper.var_map
    waiting = [row for row in var_map.in_working_order if marker(row) in have]
    due = set(forced)
    for row in reversed(waiting):
        if due & set(row.columns):
            due.update(var_map.needs(row))
    table = _deliver(table, var_map, due)
    blocked: set[str] = set()
    for row in waiting:
        have = table.schema
        needs = [name for name in var_map.needs(row) if PART + name not in have]
        is_ready = all(name in have or name in row.columns for name in needs) and not blocked & {*needs, *row.columns}
        if not row.formula and len(row.parts) > 1 and not any(name.startswith(held(row, "")) for name in have):
            is_ready &= all(PART + part in have or part in have for part in row.parts)
        if is_ready or due & set(row.columns):
            table = _deliver(_computed(row, table, mapper), var_map, due)
        else:
            blocked.update(row.columns)
    return table


def settle(table: Table, mapper: Mapper, schema: Schema) -> Table:
    """Finish a table that will meet no other."""
    table = derive(table, mapper, schema.keys())
    table = table.without(filter(is_bookkeeping, table.schema))
    statuses = {row.new_name for row in mapper.var_map.rows if row.codes.rstrip("]").endswith("status")}
    for name in sorted(statuses):
        if schema.get(name) == pl.String and name + RAW_TEXT in schema:
            pair = {name: pl.String(), name + RAW_TEXT: pl.String()}
            value, raw = table.conformed(pair).frame(pair)
            table = table.with_columns([value.set(value.is_null() & raw.is_null(), PRESENT)])
    return table


def _deliver(table: Table, var_map: VarMap, due: Collection[str]) -> Table:
    """Values that a code list sent to another go to that list's column, where it is unset."""
    have = table.schema
    for column in [name for name in have if name.startswith(SENT)]:
        targets = [row for row in var_map.rows if SENT + row.codes == column and row.type.kind == "string"]
        if name := next((row.new_name for row in targets if row.new_name in have or row.new_name in due), None):
            own, sent = table.conformed({name: pl.String()}).frame([name, column])
            table = table.without([column]).with_columns([own.fill_null(sent)])
    return table


def _computed(row: Row, table: Table, mapper: Mapper) -> Table:
    have = table.schema
    applies = table.frame([marker(row)]).to_series().fill_null(False)
    kept = [name for name in have if name.startswith(held(row, ""))]
    earlier = table.frame([*row.columns, *(name for name in have if name.startswith(SENT))]).to_dict()
    made: Columns = {name.removeprefix(held(row, "")): values for name, values in table.frame(kept).to_dict().items()}
    if row.formula or len(row.parts) > 1:
        # Only where it is needed: a formula that infers a value must not fail on rows that have one.
        first = earlier.get(next(iter(row.columns)))
        needed = applies if first is None else applies & first.is_null()
        if kept:
            needed &= made[next(iter(row.columns))].is_null()
        rows = None if needed.all() else needed.arg_true()
        some = table if rows is None else table.gather(rows)
        if row.formula:
            source, own = (
                compute(row.formula, some, mapper.var_map.schema),
                replace(
                    mapper,
                    spelling=Spelling(
                        date_formats=mapper.spelling.date_formats,
                        two_digit_years_from=mapper.spelling.two_digit_years_from,
                    ),
                ),
            )
        else:
            source, own = glued([_part(part, some) for part in row.parts]), mapper
        computed = own.apply(row, source, some, {}, row.new_name)
        if rows is not None:
            back = where(needed, needed.cum_sum().cast(pl.Int64) - 1)
            computed = {name: values.gather(back) for name, values in computed.items()}
        made = first_values(made, computed, row)
    merged = first_values(earlier, made, row)
    return table.without([marker(row), *kept]).with_columns([values.alias(name) for name, values in merged.items()])


def _part(name: str, table: Table) -> pl.Series:
    part = nulls(name, pl.String(), table.height)
    for column in table.frame([PART + name, name]):
        part = part.fill_null(as_text(column))
    return part


def check_formulas(var_map: VarMap, mistakes: Mistakes) -> None:
    for row in var_map.rows:
        if row.formula:
            with mistakes.collecting():
                dtype = result_type(row.formula, var_map.schema)
                is_date = row.type.kind in ("date", "datetime")
                clashes = dtype.is_temporal() and not is_date or dtype == pl.Boolean and row.type.kind != "bool"
                if row.type.kind != "string" and not row.codes and (clashes or is_date and dtype.is_float()):
                    mistakes.add(
                        row.where,
                        f"the formula gives {dtype}, which is no {row.type}. Change data_type, or the formula.",
                    )
