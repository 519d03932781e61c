"""Compute the var_map's waiting rows, as soon as their columns are in one table."""

from collections.abc import Collection, Sequence

import polars as pl

from processor.config.code_lists import PRESENT
from processor.config.var_map import RAW_TEXT, Row, VarMap
from processor.core.errors import Mistakes
from processor.core.origins import cited_at, computed_from
from processor.core.problems import of_rows
from processor.core.structs import replace
from processor.core.tables import Schema, Table, nulls, row_numbers, where
from processor.core.texts import as_text
from processor.core.tracing import trace_name
from processor.mapping.rows import SENT, Columns, Mapper, first_values
from processor.mapping.tracing import traced_computation
from processor.mapping.waiting import (
    PART,
    held,
    inputs_of,
    is_bookkeeping,
    mappers_by_file,
    marker,
    with_file_settings,
)
from processor.values.formulas import Computed, compute, result_type
from processor.values.spelling import Spelling, evaluate


def glued(parts: list[pl.Series]) -> pl.Series:
    texts = pl.DataFrame([as_text(part).alias(str(place)) for place, part in enumerate(parts)])
    if not any(part.has_nulls() for part in parts):
        return evaluate(texts, pl.format(" ".join(["{}"] * len(parts)), *texts.columns))
    return evaluate(texts, pl.concat_str(pl.all(), separator=" ", ignore_nulls=True).replace("", None))


def derive(table: Table, mapper: Mapper, forced: Collection[str] = ()) -> Table:
    """Compute what can be. The `forced` names are computed even where what they need is absent, and so null."""
    if not any(map(is_bookkeeping, table.schema)):
        return table
    var_map = mapper.var_map
    waiting = [row for row in var_map.in_working_order if marker(row) in table.schema]
    due = set(forced)
    for row in reversed(waiting):
        if due & set(row.columns):
            due.update(var_map.needs(row))
    table = _deliver(table, mapper, due)
    blocked: list[Row] = []
    results: dict[int, Computed] = {}
    for place, row in enumerate(waiting):
        if not due & set(row.columns) and not _is_ready(row, table, var_map, blocked):
            blocked.append(row)
            continue
        if row.formula and row.number not in results:
            results = _computed_together(row, [*blocked, *waiting[place:]], table, var_map)
        table = _deliver(_with_row(row, table, mapper, results.get(row.number)), mapper, due)
    return with_file_settings(table, blocked, mapper)


def settle_columns(table: Table, mapper: Mapper, names: Collection[str], schema: Schema) -> Table:
    """Give the named columns their final values, since something is about to use them."""
    table = derive(table, mapper, names)
    for name in (name for name in _statuses(mapper.var_map, schema) if name in names):
        value = table.column(name)
        is_unsaid = value.is_null() & table.column(name + RAW_TEXT).is_null()
        table = table.with_columns([value.set(is_unsaid, PRESENT)])
        if mapper.tracer:
            table = mapper.tracer.changed(table, name, is_unsaid, "the record is there, and has no status")
    return table


def _statuses(var_map: VarMap, schema: Schema) -> list[str]:
    names = {row.new_name for row in var_map.rows if row.codes and row.codes.rstrip("]").endswith("status")}
    return sorted(name for name in names if schema.get(name) == pl.String and name + RAW_TEXT in schema)


def is_unsettled(columns: Collection[str], var_map: VarMap, schema: Schema) -> bool:
    """Whether `settle` could change a table with these columns."""
    return any(map(is_bookkeeping, columns)) or bool(_statuses(var_map, schema))


def settle(table: Table, mapper: Mapper, schema: Schema) -> Table:
    """Finish a table that will meet no other."""
    table = settle_columns(table, mapper, schema.keys(), schema)
    return table.without(filter(is_bookkeeping, table.schema))


def computed_from_any(names: Collection[str], var_map: VarMap) -> set[str]:
    """The columns of the rows that need one of these, and so must be computed before it is changed."""
    return {column for row in var_map.rows if not set(names).isdisjoint(var_map.needs(row)) for column in row.columns}


def _is_ready(row: Row, table: Table, var_map: VarMap, blocked: Sequence[Row]) -> bool:
    have = table.schema
    needs = [name for name in var_map.needs(row) if PART + name not in have]
    if any(not {*needs, *row.columns}.isdisjoint(other.columns) for other in blocked):
        return False
    if not row.formula and len(row.parts) > 1 and not any(name.startswith(held(row, "")) for name in have):
        if not all(PART + part in have or part in have for part in row.parts):
            return False
    return all(name in have or name in row.columns for name in needs)


def _computed_together(first: Row, unfinished: Sequence[Row], table: Table, var_map: VarMap) -> dict[int, Computed]:
    """A call costs more than a formula, so it takes along every other whose columns are final."""
    changing = {column for row in unfinished for column in row.columns} | {
        row.new_name for row in var_map.rows if row.codes
    }
    final = table.schema.keys() - changing
    formulas = {
        row.number: row.formula
        for row in unfinished
        if row.formula and (row is first or final.issuperset(var_map.needs(row)))
    }
    return dict(zip(formulas, compute(list(formulas.values()), table, var_map.schema), strict=True))


def _deliver(table: Table, mapper: Mapper, due: Collection[str]) -> Table:
    """Values that a code list sent to another go to that list's column, where it is unset."""
    have = table.schema
    for column in [name for name in have if name.startswith(SENT)]:
        targets = [row for row in mapper.var_map.rows if SENT + row.codes == column and row.type.kind == "string"]
        if name := next((row.new_name for row in targets if row.new_name in have or row.new_name in due), None):
            before, sent = table.column(name), table.column(column)
            table = table.without([column]).with_columns([before.fill_null(sent)])
            if mapper.tracer:
                is_sent = before.is_null() & sent.is_not_null()
                table = mapper.tracer.changed(table, name, is_sent, "sent here by another column's code list")
    return table


def _with_row(row: Row, table: Table, mapper: Mapper, result: Computed | None) -> Table:
    have, first_column = table.schema, row.value_column
    kept = [name for name in have if name.startswith(held(row, ""))]
    names = [*row.columns, *map(trace_name, row.columns), *(name for name in have if name.startswith(SENT))]
    earlier = table.frame(names).to_dict()
    made: Columns = {name.removeprefix(held(row, "")): values for name, values in table.frame(kept).to_dict().items()}
    if row.formula or len(row.parts) > 1:
        marks = table.column(marker(row))
        for columns in (earlier, made):  # a formula that infers a value must not fail on rows that have one
            marks = where(columns[first_column].is_null(), marks) if first_column in columns else marks
        made = first_values(made, _values(row, table, mapper, result, marks), row)
        for name in row.columns.keys() - earlier.keys():
            table = computed_from(table, name, inputs_of(row, mapper.var_map))
    merged = first_values(earlier, made, row)
    return table.without([marker(row), *kept]).with_columns([values.alias(name) for name, values in merged.items()])


def _values(row: Row, table: Table, mapper: Mapper, result: Computed | None, marks: pl.Series) -> Columns:
    """The row's columns, in the rows that `marks` is set in."""
    inputs = inputs_of(row, mapper.var_map)
    for failure in result.failures if result else ():
        failed = table.gather(failure.rows.filter(marks.gather(failure.rows).is_not_null()))
        mapper.findings.problems.append(
            of_rows(failed, failure.cause, failure.remedy, shown=inputs, about=inputs, fallback=row.where)
        )
    source = result.values if result else glued([_part(part, table) for part in row.parts])
    made = _typed(row, source, table, mapper, marks)
    if mapper.tracer:
        made |= traced_computation(mapper.tracer, row, made, table, inputs, marks.is_not_null())
    return made


def _typed(row: Row, source: pl.Series, table: Table, mapper: Mapper, marks: pl.Series) -> Columns:
    def applied(mapper: Mapper, source: pl.Series, table: Table) -> Columns:
        if row.formula:  # its text is not the file's, so only dates are still written the file's way
            dates = mapper.spelling
            spelling = Spelling(date_formats=dates.date_formats, two_digit_years_from=dates.two_digit_years_from)
            mapper = replace(mapper, spelling=spelling)
        return mapper.apply(row, source, cited_at(table, inputs_of(row, mapper.var_map)), {}, row.new_name)

    depends_on_file = row.codes or not row.formula or row.type.kind in ("date", "datetime")
    files = list(mappers_by_file(marks, mapper)) if depends_on_file else []
    if len(files) < 2:
        return applied(files[0][0] if files else mapper, where(marks.is_not_null(), source), table)
    frames = [pl.DataFrame(applied(of_file, source.gather(rows), table.gather(rows))) for of_file, rows in files]
    positions = pl.concat([rows for _, rows in files])
    back = nulls("", pl.UInt32(), table.height).scatter(positions, row_numbers(len(positions)))
    return pl.concat(frames, how="diagonal").gather(back).to_dict()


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
