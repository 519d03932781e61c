"""What a run will do, worked out from the config and the files' names before any data is read."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from processor.config.data_types import type_name
from processor.config.model import Config, FilesInput, Operation, ResultInput
from processor.config.var_map import VarMap
from processor.core.errors import ConfigError, Mistakes, counted, listed, shown
from processor.core.ledger import Findings
from processor.core.tables import Schema, common_type, is_output
from processor.mapping.country import country_columns
from processor.mapping.derive import check_formulas
from processor.operations.model import Kind, require_columns
from processor.operations.registry import KINDS
from processor.operations.steps import columns_after
from processor.outputs.registry import FORMATS
from processor.plan.jobs import FileJob, Jobs, columns_of
from processor.plan.loading import open_config
from processor.plan.own_files import own_outputs, refuse_overwriting
from processor.sources.downloads import known_files
from processor.sources.matching import Folder, select

CONFIG_COLUMN = "config"


@dataclass
class Stage:
    operation: Operation
    groups: list[str]
    jobs: list[FileJob] = field(default_factory=list)
    file_columns: Schema = field(default_factory=dict)
    by_group: set[str] = field(default_factory=set)  # the results that it takes group by group
    unsettled: set[str] = field(default_factory=set)  # the results that wait for a join elsewhere
    feeds_join: bool = False

    @property
    def kind(self) -> Kind:
        return KINDS[self.operation.type]

    @property
    def join_key(self) -> tuple[str, ...]:
        return tuple(map(str, self.operation.key)) if self.kind.joins else ()

    @property
    def awaits_join(self) -> bool:
        """Whether its inputs may yet meet the columns that their formulas need."""
        return self.kind.joins or self.kind.run is None and self.feeds_join


@dataclass
class Plan:
    config: Config
    var_map: VarMap
    stages: dict[str, Stage]
    findings: Findings
    nested: dict[Path, Config] = field(default_factory=dict)
    schemas: dict[str, Schema | None] = field(default_factory=dict)  # of results, by name; None where the data decides

    def users_of(self, name: str) -> list[Stage]:
        return [
            stage
            for stage in self.stages.values()
            if any(isinstance(own, ResultInput) and own.name == name for own in stage.operation.inputs)
        ]

    def input_columns(self, stage: Stage) -> Schema | None:
        schemas = [self.columns(own.name) for own in stage.operation.inputs if not isinstance(own, FilesInput)]
        if None in schemas:
            return None
        return united([stage.file_columns, *filter(None, schemas)], self.var_map, stage.operation)

    def columns(self, name: str) -> Schema | None:
        if name not in self.schemas:
            self.schemas[name] = None
            stage = self.stages[name]
            given = self.input_columns(stage)
            if given is not None and (made := stage.kind.columns(stage.operation, given)) is not None:
                self.schemas[name] = columns_after(stage.operation, made)
        return self.schemas[name]

    def output_columns(self, schema: Schema) -> Schema:
        config = self.config
        added = {name: pl.Series([value]).dtype for name, value in country_columns(config.country, schema).items()}
        columns = {name: dtype for name, dtype in schema.items() if is_output(name)}
        columns |= {name: dtype for name, dtype in added.items() if name not in columns}
        if not columns:
            raise ConfigError(
                f"{config.last.where}: the output has no column: no var_map row applies to its files. "
                "Check `source_file`."
            )
        require_columns(config.output.partition_by, columns)
        for name in config.output.formats:
            FORMATS[name].check(columns, config.output.where)
        return columns


def united(schemas: Sequence[Schema], var_map: VarMap, operation: Operation) -> Schema:
    """Every column once. Plain var_map columns stand in var_map order, whichever table brings them."""
    types: dict[str, list[pl.DataType]] = {}
    for schema in schemas:
        for name, dtype in schema.items():
            types.setdefault(name, []).append(dtype)
    names = list(types)
    if sum(map(bool, schemas)) > 1:
        order = {name: place for place, name in enumerate(var_map.schema)}
        names.sort(key=lambda name: (name == CONFIG_COLUMN, order.get(name, len(order))))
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


def make_plan(config: Config, mistakes: Mistakes, above: tuple[Path, ...] = (), awaits_files: bool = False) -> Plan:
    """Goes on past mistakes, so that all of them can be listed. `awaits_files` excuses what is not yet fetched."""
    findings, fetched, unmatched = Findings(), known_files(config), Mistakes()
    dismissed = {config.root / name for name, (_, own) in fetched.items() if own.state == "dismissed" and config.root}
    is_empty = awaits_files and config.root and not config.root.is_dir()
    outputs = own_outputs(config)
    folder = Folder([], Path()) if is_empty else Folder.of(config, frozenset(dismissed | outputs))
    selections = {
        name: select(op, folder, KINDS[op.type].joins, findings, unmatched) for name, op in config.operations.items()
    }
    # Past a bad row or a pattern without files, columns would seem to be missing that are not.
    columns_are_known = not mistakes.messages and not unmatched.messages
    if awaits_files and unmatched.messages:
        findings.notes.append("Its sources are not fetched yet, so their files are not checked. Run `processor fetch`.")
    else:
        mistakes.messages += unmatched.messages
    refuse_overwriting(config, outputs, mistakes)

    jobs = Jobs(config.var_map, [match for selection in selections.values() for match in selection.matches], fetched)
    if skipped := jobs.assignment.skipped:
        rows, lines = counted(len(skipped), "var_map row"), listed((row.where.line for row in skipped), 8)
        findings.notes.append(f"{rows} skipped: for files that this run does not read (line {lines}).")
    plan = Plan(config, jobs.var_map, {}, findings)
    for name, selection in selections.items():
        stage = plan.stages[name] = Stage(config.operations[name], selection.groups)
        if any(isinstance(own, FilesInput) for own in stage.operation.inputs):
            stage.jobs = jobs.of(selection.matches, stage.join_key)
            stage.file_columns = columns_of(stage.jobs, plan.var_map)
    _connect(plan)
    _plan_nested(plan, mistakes, above)
    check_formulas(plan.var_map, mistakes)
    for name in plan.stages if columns_are_known else ():
        with mistakes.collecting():
            if (schema := plan.columns(name)) is not None and name == config.last.name:
                plan.output_columns(schema)
    return plan


def _connect(plan: Plan) -> None:
    """Work out which results are taken by group, and which are on their way to a join."""

    def spelled(stage: Stage) -> set[str]:
        return {pattern.text for pattern in stage.operation.groups.patterns} if stage.operation.groups else set()

    for _ in range(len(plan.stages) + 1):  # enough rounds for the longest chain
        for stage in plan.stages.values():
            for own in stage.operation.inputs:
                if isinstance(own, ResultInput):
                    earlier = plan.stages[own.name]
                    earlier.feeds_join |= stage.awaits_join
                    stage.unsettled |= {own.name} if earlier.feeds_join else set()
                    if spelled(stage) and (
                        spelled(stage) == spelled(earlier) or stage.groups and {*stage.groups} == {*earlier.groups}
                    ):
                        stage.by_group.add(own.name)
                        if {*earlier.groups} - {*stage.groups}:
                            stage.groups = sorted({*stage.groups, *earlier.groups})


def _plan_nested(plan: Plan, mistakes: Mistakes, above: tuple[Path, ...]) -> None:
    chain = (*above, plan.config.path.resolve())
    for own in plan.config.other_configs:
        plan.schemas[own.name] = None
        if own.path.resolve() in chain:
            cycle = " -> ".join(path.name for path in (*chain, own.path))
            mistakes.add(
                own.where, f"these configs run each other, in a cycle: {cycle}. Remove one from the other's files."
            )
        elif not own.path.is_file():
            mistakes.add(own.where, f"there is no config {shown(own.path)}. Correct the path.")
        else:
            with mistakes.collecting():
                config = plan.nested[own.path] = open_config(own.path)
                if not config.enabled:
                    plan.schemas[own.name] = {}
                elif not config.sources:  # else its files are not there yet
                    inner = make_plan(config, theirs := Mistakes(), chain)
                    theirs.raise_any()
                    if (schema := inner.columns(config.last.name)) is not None:
                        plan.schemas[own.name] = {**inner.output_columns(schema), CONFIG_COLUMN: pl.String()}
