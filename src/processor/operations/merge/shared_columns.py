"""A column that both tables of a join have becomes one."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import polars as pl

from processor.config.var_map import FLAG, RAW_TEXT, VarMap
from processor.core import problems
from processor.core.origins import (
    COPY,
    TRACE,
    Tag,
    data_columns,
    only_where,
    origin_of,
    origin_tags,
    retagged,
    tags_of,
)
from processor.core.tables import FILE, HIDDEN, LINE, Table, is_output, rows_as_text, where
from processor.core.texts import as_text
from processor.core.tracing import Fact, Tracer, trace_of
from processor.mapping.waiting import waits_for_right_table
from processor.operations.merge.pairing import JoinInput
from processor.operations.model import OperationRun


class _Choice(NamedTuple):
    """Which table's value each row takes."""

    name: str
    first: pl.Series
    second: pl.Series
    takes_second: pl.Series
    can_conflict: bool

    @property
    def values(self) -> pl.Series:
        return self.second.zip_with(self.takes_second, self.first)


def side_by_side(run: OperationRun, left: JoinInput, right: Table) -> Table:
    """The tables have a row for each row of the result."""
    shared = [name for name in data_columns(right.schema) if name in left.table.schema]
    choices = _choices(run, shared, left.table, right)
    first, second = (_without_tags(table, shared, table is right) for table in (left.table, right))
    hidden = [name for name in second.schema if name.startswith(HIDDEN) and name in first.schema]
    columns = [_one_hidden_column(run, name, first, second) for name in hidden]
    for choice in choices:
        _mind_conflicts(run, choice, left, right)
        columns += [choice.values, *_copy_tags(choice, left.table, right)]
        if choice.takes_second.any():
            columns += origin_tags(first, choice.name, only_where(choice.takes_second, origin_of(right, [choice.name])))
        if run.tracer:
            columns.append(_trace(run, run.tracer, choice, left.table, right))
    return first.beside(second).with_columns(columns)


def _choices(run: OperationRun, shared: list[str], left: Table, right: Table) -> list[_Choice]:
    def preferred(name: str) -> _Choice:
        first, second = left.column(name), right.column(name)
        is_last = run.operation.settings.get("on-conflict") == "last"
        takes_second = second.is_not_null() if is_last else first.is_null() & second.is_not_null()
        return _Choice(name, first, second, takes_second, is_output(name) and name not in run.place_columns)

    choices = {name: preferred(name) for name in shared}
    for name, owner in (
        _companions(run.mapper.var_map) if shared else ()
    ):  # a raw text or a flag goes with the value that won
        if name in choices and owner in choices:
            has_value = choices[owner].values.is_not_null()
            takes_second = choices[owner].takes_second.zip_with(has_value, choices[name].takes_second)
            choices[name] = choices[name]._replace(takes_second=takes_second, can_conflict=False)
    return list(choices.values())


def _without_tags(table: Table, shared: list[str], is_right: bool) -> Table:
    """The left table's origins stand, for the rows in which its value wins."""
    gone = set(shared)

    def columns_of(tag: Tag) -> list[str]:
        stands = not is_right and tag.subject not in (COPY, TRACE)
        return [name for name in tag.columns if stands or name not in gone]

    return retagged(table, columns_of) if shared else table


def _one_hidden_column(run: OperationRun, name: str, left: Table, right: Table) -> pl.Series:
    first, second = left.column(name), right.column(name)
    if waits_for_right_table(name, run.mapper.var_map, left.schema, right.schema):
        return second.fill_null(first)
    return first.fill_null(second)


def _copy_tags(choice: _Choice, left: Table, right: Table) -> list[pl.Series]:
    """A value is a copy where the other table does not hold it too."""
    tags: dict[str, pl.Series] = {}
    for table, other in ((left, choice.second), (right, choice.first)):
        for tag in tags_of(table.schema):
            if tag.subject == COPY and choice.name in tag.columns:
                name = tag._replace(columns=(choice.name,)).name
                copies = where(other.is_null(), table.column(tag.name)).alias(name)
                tags[name] = tags[name].fill_null(copies) if name in tags else copies
    return list(tags.values())


def _companions(var_map: VarMap) -> list[tuple[str, str]]:
    """Each column of raw texts or flags, with the column of its values."""
    pairs = ((row.new_name + end, row) for row in var_map.rows for end in (RAW_TEXT, FLAG))
    return [(name, row.value_column) for name, row in pairs if name in row.columns]


def _mind_conflicts(run: OperationRun, choice: _Choice, left: JoinInput, right: Table) -> None:
    if not choice.can_conflict or not len(differing := (choice.first != choice.second).arg_true()):
        return
    if rule := run.operation.settings.get("on-conflict"):
        run.account.count_values(choice.name, f"conflicts settled by `on-conflict: {rule}`", len(differing))
        return
    origin = origin_of(right.gather(differing), [choice.name])
    detail = f'{left.name} has "' + as_text(choice.first.gather(differing)) + '"'
    if left.key:
        detail = detail + " for " + rows_as_text(left.table.gather(differing).frame(left.key))
    run.findings.problems.append(
        problems.problems(
            f"the tables of {run.operation.name} disagree",
            "Add `on-conflict: first` or `last` to the operation. To keep both, give the columns different new names, "
            "or add `prefix: other_`.",
            file=origin[FILE].fill_null(run.operation.where.file),
            line=origin[LINE],
            column=choice.name,
            raw=as_text(choice.second.gather(differing)),
            detail=detail,
        )
    )


def _trace(run: OperationRun, tracer: Tracer, choice: _Choice, left: Table, right: Table) -> pl.Series:
    first, second = trace_of(left, choice.name), trace_of(right, choice.name)
    winner = second.zip_with(choice.takes_second | first.is_null(), first).alias(first.name)
    if not choice.can_conflict:
        return winner
    rule = run.operation.settings.get("on-conflict")
    change = f"won a conflict in {run.operation.name}, " + (f"by `on-conflict: {rule}`" if rule else "as the first")

    def describe(row: Mapping[str, Any]) -> Fact:
        return Fact(value=row["value"], changes=(change,), basis=row["winner"], inputs=[("over", row["loser"])])

    notes = {"value": as_text(choice.values), "winner": winner, "loser": first.zip_with(choice.takes_second, second)}
    return tracer.note(choice.name, notes, describe).zip_with((choice.first != choice.second).fill_null(False), winner)
