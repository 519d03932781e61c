"""One config's plan, its tasks, and what they have reported. A run, `check` and `explain` all go through this."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from processor.api.options import Progress, no_progress
from processor.config.model import Config
from processor.core.errors import Mistakes
from processor.core.ledger import Findings
from processor.core.parts import Part, Stream
from processor.core.tables import Schema
from processor.engine.accounts import Accounts, add_up, close, settled_by_siblings
from processor.engine.executing import execute
from processor.engine.model import Delivery, TaskReport, TaskResult, Tools
from processor.engine.operating import settle_result
from processor.engine.scheduling import Scheduler
from processor.plan.build import Circumstances, make_plan
from processor.plan.columns import output_columns
from processor.plan.graph import make_graph
from processor.plan.model import Plan, PlannedFile
from processor.plan.tasks import Graph, ReadFiles, Settle, Task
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
        rows = reversed(config.var_map.rows)
        self.descriptions = {row.new_name: row.description for row in rows if row.description}
        self._nested: dict[str, Execution] = {}
        self._reports: dict[Task, TaskReport] = {}
        self._kept: dict[Task, TaskResult] = {}
        self._rows_written = self._files_read = 0
        self._has_failed = False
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
        self._tools, self._keeping = tools, keeping
        planned = self.plan.operations.values()
        if any(each.typed.input_columns.get(name, {}) is None for name in self._nested for each in planned):
            known = {name: nested.output_columns for name, nested in self._nested.items()}
            mistakes = Mistakes()
            self._take_plan(make_plan(self.config, replace(self._circumstances, nested_columns=known), mistakes))
            mistakes.raise_any()
        self._make_graph()

    def _make_graph(self) -> None:
        self.graph = make_graph(self.plan, {name: nested.graph for name, nested in self._nested.items()})
        self._reports, self._kept, self._has_failed, self._files_read = {}, {}, False, 0
        self._own_tasks = {task for tasks in self.graph.tasks.values() for task in tasks}
        self._outputs = set(self.graph.output)
        self._to_keep = set() if self._keeping == "nothing" else set(self._outputs)
        if self._keeping == "every result":
            self._to_keep.update(*self.graph.results.values())

    def attempt(self, write: Write, targets: Iterable[Task] | None = None) -> None:
        """Do the tasks, all by default. After an error it goes on to find more, and writes no further."""
        known = {task: result for nested in self._nested.values() for task, result in nested._kept.items()}
        self._watcher.progress("Reading", 0, len(self.files))
        try:
            tasks = self.graph.every_task if targets is None else targets
            execute(tasks, self._scheduler, self._tools, partial(self._take_result, write), known)
        finally:
            self.accounts = add_up(self.plan, self.graph, self._reports, self.findings)

    def _take_result(self, write: Write, task: Task, result: TaskResult) -> None:
        if task not in self._own_tasks:
            return
        self._take_report(task, result.report)
        self._has_failed |= result.parts is None
        if result.parts is None or self._has_failed:
            return
        if task in self._outputs:
            write(task, Stream(self.output_columns, result.parts))
        if task in self._to_keep:
            self._kept[task] = replace(result, parts=self._tools.store.keep_all(result.parts))

    def _take_report(self, task: Task, report: TaskReport) -> None:
        self._reports[task] = report
        for file in report.files:
            account = file.account
            self._watcher.log(
                f"{account.file}: {account.rows_in:,} in, {account.rows_out:,} out {account.reasons or ''}"
            )
            for name, label in file.descriptions.items():
                self.descriptions.setdefault(name, label)
        if isinstance(task.work, ReadFiles):
            self._files_read += len(report.files)
            self._watcher.progress("Reading", self._files_read, len(self.files))

    @property
    def is_done(self) -> bool:
        return not self._has_failed

    @property
    def output_columns(self) -> Schema:
        if not hasattr(self, "_output_columns"):
            self._output_columns = output_columns(self.config, self._result_columns(self.config.last.name))
        return self._output_columns

    def _result_columns(self, name: str) -> Schema:
        planned = self.plan.operations[name].typed.columns
        return (self._reports[self.graph.results[name][0]].schema or {}) if planned is None else planned

    def settle_by_siblings(self) -> bool:
        """Whether some files that were ambiguous alone are now settled, so that another attempt is due."""
        settlements = settled_by_siblings(self.accounts)
        if all(settlements.get(file.key, {}).items() <= file.settled.items() for file in self.files):
            return False
        self._take_plan(self.plan.with_settlements(settlements))
        self._make_graph()
        return True

    def close(self, rows_written: int) -> None:
        self._rows_written = rows_written
        if self.is_done:
            rows = {name: nested._rows_written for name, nested in self._nested.items()}
            close(self.plan, self.accounts, dict.fromkeys(self.nested_configs(), 0) | rows, rows_written)
        for name, account in self.accounts.operations.items():
            self._watcher.log(f"{name}: {account.rows_in:,} in, {account.rows_out:,} out {account.reasons or ''}")

    def output(self) -> Stream:
        return Stream(self.output_columns, self._parts(self.graph.output))

    def tables(self) -> dict[str, Callable[[], Stream]]:
        return {name: partial(self._result, name) for name in self.config.operations}

    def _result(self, name: str) -> Stream:
        schema = self._result_columns(name)
        delivery = Delivery(name, self._parts(self.graph.results[name]), schema)
        settled = settle_result(Settle(typed=self.plan.operations[name].typed), delivery, self._tools)
        return Stream(schema, settled.parts or ())

    def _parts(self, tasks: Sequence[Task]) -> list[Part]:
        return [part for task in tasks for part in self._kept[task].parts or ()]
