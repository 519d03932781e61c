"""The tasks that hand a finished result on: by group, to the output, or to another config."""

import polars as pl

from processor.core.origins import data_columns, with_only
from processor.core.parts import Part
from processor.core.structs import replace
from processor.core.tables import FOLLOWED, GROUP, Table, is_output, repeated
from processor.engine.model import Delivery, TaskReport, TaskResult, Tools
from processor.mapping.country import country_columns
from processor.plan.model import CONFIG_COLUMN
from processor.plan.tasks import MakeOutput, SplitByGroup, TakeConfig


def split_by_group(work: SplitByGroup, delivery: Delivery, tools: Tools) -> TaskResult:
    def pieces(part: Part) -> list[Part]:
        if not work.is_mixed:
            return [part]
        by_group = part.table().frame().partition_by(GROUP, as_dict=True, include_key=False)
        return [Part.of(Table.of(rows), group, part.files) for (group,), rows in by_group.items()]

    parts = tools.store.keep_all(piece for part in delivery.parts for piece in pieces(part))
    return TaskResult(parts=parts, report=TaskReport(schema=delivery.schema))


def make_output(work: MakeOutput, delivery: Delivery, tools: Tools) -> TaskResult:
    constants = country_columns(work.country, delivery.schema or {})

    def with_constants(table: Table) -> Table:
        for name, value in constants.items():
            before = table.column(name, table.schema.get(name, pl.Series([value]).dtype))
            table = table.with_columns([before.fill_null(value)])
            if tools.tracer:
                table = tools.tracer.changed(table, name, before.is_null(), "from the config's `country`")
        return table

    parts = tools.store.changed(delivery.parts, with_constants) if constants else delivery.parts
    return TaskResult(parts=parts, report=TaskReport(schema=delivery.schema))


def take_config(work: TakeConfig, delivery: Delivery, tools: Tools) -> TaskResult:
    def named(table: Table) -> Table:
        visible = list(filter(is_output, data_columns(table.schema)))
        table = with_only(table, visible).beside(table.only([FOLLOWED]))
        if CONFIG_COLUMN in (delivery.schema or {}):  # it already names a config further in
            return table
        names = repeated(CONFIG_COLUMN, work.name, table.height)
        traces = [tools.tracer.computed(names, "the name of its config", table, [])] if tools.tracer else []
        return table.with_columns([names, *traces])

    parts = [replace(part, files=frozenset()) for part in tools.store.changed(delivery.parts, named)]
    return TaskResult(parts=parts, report=TaskReport())
