"""Work out a plan from the config and the files' names. It goes on past mistakes, so that all can be listed."""

import graphlib
from collections.abc import Callable, Mapping
from pathlib import Path

import polars as pl

from processor.config.model import Config, ConfigInput, FilesInput, Operation
from processor.core.errors import Mistakes, counted, listed, shown
from processor.core.ledger import Findings
from processor.core.structs import Struct, field, replace
from processor.core.tables import Schema
from processor.mapping.columns import OF_EVERY_FILE, OF_FETCHED_FILES
from processor.mapping.derive import check_formulas
from processor.operations.registry import TYPES
from processor.plan.columns import output_columns, with_types
from processor.plan.files import FilePlanner, columns_of
from processor.plan.loading import open_config
from processor.plan.model import CONFIG_COLUMN, Plan, PlannedOperation, TypedOperation
from processor.plan.overwriting import refuse_overwriting
from processor.sources.downloads import known_files
from processor.sources.matching import Folder
from processor.sources.selection import Selection, Selector

_PLACES = {*OF_EVERY_FILE, *OF_FETCHED_FILES} - {"_group", "_granularity"}


class Circumstances(Struct, frozen=True, kw_only=True):
    outputs_of: Callable[[Config], set[Path]]  # the files that a config's earlier runs wrote
    above: tuple[Path, ...] = ()  # the configs that run this one
    awaits_files: bool = False  # its sources are not fetched yet, so patterns may match nothing
    nested_columns: Mapping[str, Schema] = field(default_factory=dict)  # of the configs that have already run


def make_plan(config: Config, circumstances: Circumstances, mistakes: Mistakes) -> Plan:
    findings, fetched, unmatched = Findings(), known_files(config), Mistakes()
    dismissed = {config.root / name for name, (_, link) in fetched.items() if link.state == "dismissed" and config.root}
    outputs = circumstances.outputs_of(config)
    is_empty = circumstances.awaits_files and config.root and not config.root.is_dir()
    folder = Folder([], Path()) if is_empty else Folder.of(config, frozenset(dismissed | outputs))
    selector = Selector(folder, findings, unmatched)
    selections = {name: selector.select(each, TYPES[each.type].joins) for name, each in config.operations.items()}
    matches = [match for selection in selections.values() for match in selection.matches]
    selector.mind_near_misses(config, {match.file.name for match in matches})
    # Past a bad row or a pattern without files, columns would seem to be missing that are not.
    columns_are_known = not mistakes.messages and not unmatched.messages
    if circumstances.awaits_files and unmatched.messages:
        findings.notes.append("Its sources are not fetched yet, so their files are not checked. Run `processor fetch`.")
    else:
        mistakes.messages += unmatched.messages
    refuse_overwriting(config, outputs, mistakes)
    files = FilePlanner(config.var_map, matches, fetched)
    _check_var_map(config, files, findings, mistakes)
    nested, nested_columns = _nested_configs(config, circumstances, mistakes)
    planner = _OperationPlanner(config, files, _place_columns(config, nested), nested_columns, mistakes)
    for name in in_working_order(config):
        planner.add(config.operations[name], selections[name], columns_are_known)
    if (columns := planner.columns[config.last.name]) is not None:
        with mistakes.collecting():
            output_columns(config, columns)
    return Plan(
        config=config,
        var_map=files.var_map,
        operations=planner.operations,
        nested=nested,
        notes=tuple(findings.notes),
        warnings=tuple(findings.warnings),
    )


def in_working_order(config: Config) -> list[str]:
    needs = {name: operation.results for name, operation in config.operations.items()}
    return list(graphlib.TopologicalSorter(needs).static_order())


def _check_var_map(config: Config, files: FilePlanner, findings: Findings, mistakes: Mistakes) -> None:
    files.assignment.check(mistakes)
    files.assignment.check_codes(config.codes, mistakes)
    check_formulas(files.var_map, mistakes)
    if skipped := files.assignment.skipped:
        rows, lines = counted(len(skipped), "var_map row"), listed((row.where.line for row in skipped), 8)
        findings.notes.append(f"{rows} skipped: for files that this run does not read (line {lines}).")


def _place_columns(config: Config, nested: Mapping[Path, Config]) -> frozenset[str]:
    names = {row.new_name for row in config.var_map.rows if row.old_name in _PLACES}
    is_data = any(CONFIG_COLUMN in each.var_map.schema for each in (config, *nested.values()))
    return frozenset(names | {CONFIG_COLUMN} if nested and not is_data else names)


class _OperationPlanner:
    """Takes each operation after those that it needs."""

    def __init__(
        self,
        config: Config,
        files: FilePlanner,
        place_columns: frozenset[str],
        nested_columns: Mapping[str, Schema | None],
        mistakes: Mistakes,
    ) -> None:
        self._config, self._files, self._place_columns, self._mistakes = config, files, place_columns, mistakes
        self.operations: dict[str, PlannedOperation] = {}
        self.columns: dict[str, Schema | None] = dict(nested_columns)

    def add(self, operation: Operation, selection: Selection, columns_are_known: bool) -> None:
        files, var_map = self._files.files_of(operation, selection.matches), self._files.var_map
        others = [given.name for given in operation.inputs if not isinstance(given, FilesInput)]
        typed = TypedOperation(
            operation=operation,
            var_map=var_map,
            codes=self._config.codes,
            place_columns=self._place_columns,
            file_columns=columns_of(files, var_map) if len(others) < len(operation.inputs) else {},
            input_columns={name: self.columns[name] for name in others},
        )
        if columns_are_known:
            with self._mistakes.collecting():
                typed = with_types(typed)
        self.columns[operation.name] = typed.columns
        groups, by_group = self._groups(operation, selection.groups)
        ungrouped = [name for name in others if name not in by_group or self.operations[name].has_ungrouped_rows]
        if typed.type.joins and groups:
            self._refuse_ungrouped_rows(operation, [name for name in ungrouped if name in by_group])
        self.operations[operation.name] = PlannedOperation(
            typed=typed,
            files=files,
            groups=groups,
            taken_by_group=by_group,
            has_ungrouped_rows=bool(ungrouped and not typed.type.joins or not groups and (files or others)),
        )

    def _groups(self, operation: Operation, of_its_files: list[str]) -> tuple[tuple[str, ...], frozenset[str]]:
        """Its groups, with any that only an earlier result has; and the results that it takes group by group."""
        groups, by_group = of_its_files, set()
        for earlier in (self.operations[name] for name in operation.results if operation.groups):
            if _spelled(operation) == _spelled(earlier.operation) or groups and {*groups} == {*earlier.groups}:
                by_group.add(earlier.operation.name)
                if {*earlier.groups} - {*groups}:
                    groups = sorted({*groups, *earlier.groups})
        return tuple(groups), frozenset(by_group)

    def _refuse_ungrouped_rows(self, merge: Operation, results: list[str]) -> None:
        for name in results:
            self._mistakes.add(
                merge.where,
                f"{merge.name} joins {name} group by group, but {name} also has rows that are in no group. "
                f"Give all the inputs of {name} the same `groups`, or remove `groups` from {merge.name}.",
            )


def _spelled(operation: Operation) -> set[str]:
    return {pattern.text for pattern in operation.groups.patterns} if operation.groups else set()


def _nested_configs(
    config: Config, circumstances: Circumstances, mistakes: Mistakes
) -> tuple[dict[Path, Config], dict[str, Schema | None]]:
    """The configs that it takes as inputs, and the columns of each."""
    chain = (*circumstances.above, config.path.resolve())
    nested: dict[Path, Config] = {}
    columns: dict[str, Schema | None] = {given.name: None for given in config.other_configs}
    for given in config.other_configs:
        if _can_be_run(given, chain, mistakes):
            with mistakes.collecting():
                inner = nested[given.path] = open_config(given.path)
                schema = circumstances.nested_columns.get(given.name)
                if schema is None:
                    schema = _columns_of_config(inner, replace(circumstances, above=chain))
                columns[given.name] = {**schema, CONFIG_COLUMN: pl.String(), **schema} if schema else schema
    return nested, columns


def _can_be_run(given: ConfigInput, chain: tuple[Path, ...], mistakes: Mistakes) -> bool:
    if given.path.resolve() in chain:
        cycle = " -> ".join(path.name for path in (*chain, given.path))
        message = f"these configs run each other, in a cycle: {cycle}. Remove one from the other's files."
    elif not given.path.is_file():
        message = f"there is no config {shown(given.path)}. Correct the path."
    else:
        return True
    mistakes.add(given.where, message)
    return False


def _columns_of_config(config: Config, circumstances: Circumstances) -> Schema | None:
    if not config.enabled:
        return {}
    if config.sources:  # its files may not be there yet
        return None
    mistakes = Mistakes()
    plan = make_plan(config, replace(circumstances, awaits_files=False, nested_columns={}), mistakes)
    mistakes.raise_any()
    return None if plan.last.typed.columns is None else output_columns(config, plan.last.typed.columns)
