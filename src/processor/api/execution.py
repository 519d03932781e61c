"""One config's plan, its tasks, and what they have reported. A run, `check` and `explain` all go through this."""

from collections import ChainMap
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Literal, NamedTuple

from processor.api.options import Progress, no_progress
from processor.config.model import Config
from processor.core.errors import DataError, Mistakes
from processor.core.ledger import Findings
from processor.core.parts import Part, Stream
from processor.core.structs import replace
from processor.core.tables import Schema
from processor.engine.accounts import Accounts, add_up, close, settled_by_siblings
from processor.engine.executing import execute
from processor.engine.model import Delivery, Outlet, TaskReport, TaskResult, Tools
from processor.engine.operating import settle_result
from processor.engine.scheduling import Scheduler, open_scheduler
from processor.plan.build import Circumstances, make_plan
from processor.plan.columns import output_columns
from processor.plan.graph import make_graph
from processor.plan.model import Plan, PlannedFile
from processor.plan.tasks import Graph, ReadFiles, Settle, Task, in_order
from processor.record.model import previous_run, runs_folder

Keeping = Literal["nothing", "output", "every result"]
Write = Callable[[Task, Stream], None]


class Watcher(NamedTuple):
    log: Callable[[str], None] = lambda line: None
    progress: Progress = no_progress


def earlier_outputs(config: Config) -> set[Path]:
    if not isinstance(folder := config.output.path, Path):
        return set()
    record = previous_run(folder, config.name)
    names = record.output.ever_written if record and record.output else []
    return {folder / runs_folder(config.name), *(folder / name for name in names)}


class Execution:
    """Its methods are called in the order in which they stand."""

    def __init__(self, config: Config, scheduler: Scheduler, watcher: Watcher) -> None:
        self.config, self._scheduler, self._watcher = config, scheduler, watcher
        self.findings = Findings()  # from before its tasks: of downloads, and of the configs that it takes
        self.accounts = Accounts(findings=self.findings)
        self.files: list[PlannedFile] = []
        self._nested: dict[str, Execution] = {}
        self.reports: dict[Task, TaskReport] = {}
        self._kept: dict[Task, TaskResult] = {}
        self._rows_written = self.files_read = 0
        self._has_failed = False
        self.fingerprints: Mapping[Task, str | None] = {}
        self.plan: Plan
        self.graph: Graph

    def make_plan(self, mistakes: Mistakes, above: tuple[Path, ...] = (), awaits_files: bool = False) -> None:
        self._circumstances = Circumstances(outputs_of=earlier_outputs, above=above, awaits_files=awaits_files)
        self._take_plan(make_plan(self.config, self._circumstances, mistakes))

    def _take_plan(self, plan: Plan) -> None:
        self.plan, self.files = plan, plan.files

    def nested_configs(self) -> dict[str, Config]:
        inputs = self.config.other_configs
        return {given.name: self.plan.nested[given.path] for given in inputs if given.path in self.plan.nested}

    def take_config(self, name: str, execution: "Execution | None") -> None:
        """One that it takes as an input, and that has run; or None, if that is not enabled."""
        if execution:
            self._nested[name] = execution

    def start(self, tools: Tools, keeping: Keeping) -> None:
        self._tools, self.store, self.keeping = tools, tools.store, keeping
        planned = self.plan.operations.values()
        if any(each.typed.input_columns.get(name, {}) is None for name in self._nested for each in planned):
            known = {name: nested.output_columns for name, nested in self._nested.items()}
            mistakes = Mistakes()
            self._take_plan(make_plan(self.config, replace(self._circumstances, nested_columns=known), mistakes))
            mistakes.raise_any()
        self._make_graph()

    def _make_graph(self) -> None:
        self.graph = make_graph(self.plan, {name: nested.graph for name, nested in self._nested.items()})
        self.reports, self._kept, self._has_failed, self.files_read = {}, {}, False, 0
        self._own_tasks = {task for tasks in self.graph.tasks.values() for task in tasks}
        self._outputs = set(self.graph.output)
        self._to_keep = set() if self.keeping == "nothing" else set(self._outputs)
        if self.keeping == "every result":
            self._to_keep.update(*self.graph.results.values())

    @property
    def nested_fingerprints(self) -> dict[Task, str | None]:
        """A task of a config that has no memory is never taken for an earlier one."""
        graphs = ((nested, in_order(nested.graph.output)) for nested in self._nested.values())
        return {task: nested.fingerprints.get(task) for nested, tasks in graphs for task in tasks}

    def attempt(
        self,
        write: Write,
        targets: Iterable[Task],
        reused: Mapping[Task, TaskReport] = {},
        outlet: Outlet | None = None,
    ) -> None:
        """Do these tasks, and those that they need. After an error it goes on to find more, and writes no further."""
        self.reports.update(reused)
        known = {task: result for nested in self._nested.values() for task, result in nested._kept.items()}
        self._watcher.progress("Reading", 0, len(self.files))
        try:
            execute(
                targets, self._scheduler, replace(self._tools, outlet=outlet), partial(self._take_result, write), known
            )
        finally:
            self.accounts = add_up(self.plan, self.graph, self.reports, self.findings)
        settlements = settled_by_siblings(self.accounts)
        is_new = any(not settlements.get(file.key, {}).items() <= file.settled.items() for file in self.files)
        self._settlements = settlements if is_new else {}

    def _take_result(self, write: Write, task: Task, result: TaskResult) -> None:
        if task not in self._own_tasks:
            return
        self._take_report(task, result.report)
        if isinstance(task.work, ReadFiles):
            for file, digest in zip(task.work.files, result.digests, strict=False):
                if digest:
                    self._tools.cache.digests.setdefault(file.match.file.path, digest)
        self._has_failed |= result.parts is None
        if result.parts is None or self._has_failed:
            return
        if task in self._outputs:
            write(task, Stream(self.output_columns, result.parts))
        self._keep(task, result)

    def _keep(self, task: Task, result: TaskResult) -> None:
        if task in self._to_keep and result.parts is not None:
            self._kept[task] = replace(result, parts=self.store.keep_all(result.parts))

    def _take_report(self, task: Task, report: TaskReport) -> None:
        self.reports[task] = report
        for file in report.files:
            account = file.account
            self._watcher.log(
                f"{account.file}: {account.rows_in:,} in, {account.rows_out:,} out {account.reasons or ''}"
            )
        if isinstance(task.work, ReadFiles):
            self.files_read += len(report.files)
            self._watcher.progress("Reading", self.files_read, len(self.files))

    @property
    def is_done(self) -> bool:
        return not self._has_failed and not self._settlements

    @cached_property
    def output_columns(self) -> Schema:
        return output_columns(self.config, self._result_columns(self.config.last.name))

    def _result_columns(self, name: str) -> Schema:
        planned = self.plan.operations[name].typed.columns
        return (self.reports[self.graph.results[name][0]].schema or {}) if planned is None else planned

    def descriptions(self, tasks: Iterable[Task]) -> dict[str, str]:
        """Of the output's columns: the var_map's, or else the first that a file behind these tasks gives."""
        reports = (self.reports[task] for task in in_order(tasks) if task in self.reports)
        labels = [file.descriptions for report in reports for file in report.files if file.descriptions]
        found = ChainMap(self._written_descriptions, *map(dict, labels))
        return {name: text for name, text in found.items() if name in self.output_columns}

    @cached_property
    def _written_descriptions(self) -> dict[str, str]:
        return {row.new_name: row.description for row in reversed(self.config.var_map.rows) if row.description}

    def keep_output(self, task: Task, parts: Sequence[Part]) -> None:
        self._kept[task] = TaskResult(parts=parts, report=TaskReport())

    def settle_by_siblings(self) -> bool:
        """Whether some files are now settled by their siblings, so that another attempt is due."""
        if not self._settlements:
            return False
        self._take_plan(self.plan.with_settlements(self._settlements))
        self._make_graph()
        return True

    def close(self, rows_written: int) -> None:
        self._rows_written = rows_written
        rows = {name: nested._rows_written for name, nested in self._nested.items()}
        close(self.plan, self.accounts, dict.fromkeys(self.nested_configs(), 0) | rows, rows_written)
        for name, account in self.accounts.operations.items():
            self._watcher.log(f"{name}: {account.rows_in:,} in, {account.rows_out:,} out {account.reasons or ''}")

    def output(self) -> Stream:
        return Stream(self.output_columns, self._parts(self.graph.output))

    def result(self, name: str, inputs_have_changed: Callable[[], bool]) -> Stream:
        """An operation's. What the run reused, and so never made, is made now."""
        if lacking := {task for task in self.graph.results[name] if task not in self._kept}:
            if inputs_have_changed():
                raise DataError(f"The files have changed since the run, which reused {name}. Run the config again.")
            with open_scheduler(None, None) as scheduler:
                execute(lacking, scheduler, self._tools, self._keep, {})
        schema = self._result_columns(name)
        delivery = Delivery(name, self._parts(self.graph.results[name]), schema)
        settled = settle_result(Settle(typed=self.plan.operations[name].typed), delivery, self._tools)
        return Stream(schema, settled.parts or ())

    def _parts(self, tasks: Sequence[Task]) -> list[Part]:
        return [part for task in tasks for part in self._kept[task].parts or ()]
