"""What a run will do, worked out from the config and the files' names before any data is read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from processor.config.data_types import type_name
from processor.config.model import Config, ConfigInput, FilesInput, Operation, ResultInput
from processor.config.var_map import Row, VarMap, capture_row
from processor.errors import ConfigError, Mistakes, counted, listed, shown
from processor.ledger import Findings
from processor.mapping.assignment import Assignment, with_keys
from processor.mapping.country import country_columns
from processor.mapping.derive import check_formulas
from processor.operations.model import Kind, require_columns
from processor.operations.registry import KINDS
from processor.operations.steps import columns_after
from processor.outputs.publish import file_names
from processor.outputs.registry import FORMATS
from processor.run.loading import open_config
from processor.run.record import last_published
from processor.sources.downloads import known_files
from processor.sources.matching import Folder, Match, select
from processor.tables import Schema, common_type, is_output
from processor.texts import loose

CONFIG_COLUMN = "config"


@dataclass(frozen=True)
class FileJob:
    number: int
    match: Match
    rows: tuple[Row, ...]
    constants: Mapping[str, str | None]  # its source columns that are the same in every row
    is_fetched: bool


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
            if (given := self.input_columns(stage)) is not None and (
                made := stage.kind.columns(stage.operation, given)
            ) is not None:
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
        names = [name for name in var_map.schema if name in types] + [
            name for name in types if name not in var_map.schema
        ]
        names.sort(key=lambda name: name == CONFIG_COLUMN)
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
    is_sound = not mistakes.messages
    findings, fetched = Findings(), known_files(config)
    unread = {config.root / name for name, (_, own) in fetched.items() if own.state == "dismissed" and config.root}
    is_empty = awaits_files and config.root and not config.root.is_dir()
    folder = Folder([], config.path.parent) if is_empty else Folder.of(config, frozenset(unread | _own_outputs(config)))
    unmatched = Mistakes()
    selections = {
        name: select(op, folder, KINDS[op.type].joins, findings, unmatched) for name, op in config.operations.items()
    }
    if awaits_files and unmatched.messages:
        findings.notes.append(
            "Its sources are not fetched yet, so their files are not checked. Run `processor fetch` first."
        )
    else:
        mistakes.messages += unmatched.messages
    is_sound &= not unmatched.messages
    _refuse_overwriting(config, mistakes)
    matches = [match for selection in selections.values() for match in selection.matches]
    assignment = Assignment(config.var_map, {match.file.name for match in matches})
    if skipped := assignment.skipped:
        lines = listed((row.where.line for row in skipped), 8)
        findings.notes.append(
            f"{counted(len(skipped), 'var_map row')} skipped: for files that this run does not read (line {lines})."
        )

    def captures(match: Match) -> list[str]:
        return [*match.captures, *(name for regex in match.input.parser.capture for name in regex.groupindex)]

    def kept(match: Match) -> list[str]:
        mapped = {part for row in assignment.rows_for(match.file.name) for part in row.parts} if captures(match) else ()
        return [name for name in captures(match) if name not in mapped]

    places = {name: match.input.pattern.where for match in matches for name in kept(match)}
    var_map = config.var_map.extended(capture_row(name, config.var_map, where) for name, where in places.items())
    capture_rows = {row.new_name: row for row in var_map.rows[len(config.var_map.rows) :]}
    plan = Plan(config, var_map, {}, findings)
    number = 0
    for name, selection in selections.items():
        stage = plan.stages[name] = Stage(config.operations[name], selection.groups)
        own_rows = [
            (*assignment.rows_for(own.file.name), *map(capture_rows.__getitem__, dict.fromkeys(kept(own))))
            for own in selection.matches
        ]
        every_row = list({row.number: row for rows in own_rows for row in rows}.values())
        for match, rows in zip(selection.matches, own_rows, strict=True):
            constants = {**match.captures, "_group": match.group}
            if found := fetched.get(match.file.name) or next(
                (own for path, own in fetched.items() if match.file.members and match.file.name.startswith(path + "/")),
                None,
            ):
                source, download = found
                constants |= {
                    "_url": download.url,
                    "_published": download.published,
                    "_fetched": download.fetched,
                    "_granularity": source.granularity,
                }
            borrowed = with_keys(rows, stage.operation.key, every_row, var_map) if stage.kind.joins else rows
            stage.jobs.append(FileJob(number := number + 1, match, borrowed, constants, found is not None))
        rows_used = {row.number: row for job in stage.jobs for row in job.rows}.values()
        if not stage.jobs and any(isinstance(own, FilesInput) for own in stage.operation.inputs):
            rows_used = {row.number: row for row in var_map.rows if not row.source_file}.values()
        filled = {column for row in rows_used for column in row.columns}
        stage.file_columns = {column: dtype for column, dtype in var_map.schema.items() if column in filled}
    _connect(plan)
    _plan_nested(plan, mistakes, above)
    check_formulas(var_map, mistakes)
    for name in plan.stages if is_sound else ():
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
    for own in (
        own for stage in plan.stages.values() for own in stage.operation.inputs if isinstance(own, ConfigInput)
    ):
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


def _own_outputs(config: Config) -> set[Path]:
    if not isinstance(folder := config.output.path, Path):
        return set()
    return {folder / "runs" / config.name, *(folder / name for name in _published(config))}


def _published(config: Config) -> list[str]:
    record = last_published(config.output.path, config.name) if isinstance(config.output.path, Path) else None
    return list(record["output"]["ever_written"]) if record else []


def _refuse_overwriting(config: Config, mistakes: Mistakes) -> None:
    """A file that the config reads, and that no run of it wrote, is an input."""
    if not isinstance(folder := config.output.path, Path):
        return
    patterns = [own.pattern for op in config.operations.values() for own in op.inputs if isinstance(own, FilesInput)]
    for name in file_names(config):
        path = folder / name
        is_below = config.root and path.exists() and path.resolve().is_relative_to(config.root.resolve())
        inside = [path.resolve().relative_to(config.root.resolve()).as_posix()] if is_below and config.root else []
        is_read = any(pattern.search(inside) for pattern in patterns) and name not in _published(config)
        if is_read or path.exists() and any(own.exists() and path.samefile(own) for own in config.own_files):
            mistakes.add(
                config.output.where,
                f"the output would overwrite the input {shown(path)}. Change `name` or the output's `path`.",
            )


def mapped_elsewhere(plan: Plan, job: FileJob) -> dict[str, Row]:
    """Rows for other files whose new name this file does not get, by their old name's loose spelling."""
    own = {row.new_name for row in job.rows}
    return {loose(row.old_name): row for row in plan.var_map.rows if row.new_name not in own and row.old_name}
