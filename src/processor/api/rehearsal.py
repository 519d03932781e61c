"""A run on no rows: it reads only headers and layouts, writes nothing, and meets the mistakes that a run would."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from processor.api.execution import Execution, Watcher
from processor.config.load import Overrides
from processor.core import problems
from processor.core.errors import ConfigError, DataError, Mistakes, ProcessorError
from processor.engine.accounts import note_lacks
from processor.engine.cache import DiskCache
from processor.engine.model import Tools
from processor.engine.scheduling import open_scheduler, open_store
from processor.plan.loading import open_config
from processor.plan.tasks import ReadFiles, Task
from processor.record.causes import causes_of, explained
from processor.report.outline import Rehearsal


def rehearse(path: str | Path, overrides: Overrides) -> Rehearsal:
    mistakes = Mistakes()
    config = open_config(path, overrides, mistakes)
    unfetched = [source for source in config.sources if config.root and not (config.root / source.into).is_dir()]
    with tempfile.TemporaryDirectory() as scratch, open_scheduler(None, None) as scheduler:
        execution = Execution(config, scheduler, Watcher())
        execution.make_plan(mistakes, awaits_files=bool(unfetched))
        store = open_store(Path(scratch), scheduler)
        execution.start(Tools(store=store, cache=DiskCache(), workers=scheduler.workers, head_only=True), "nothing")
        execution.attempt(lambda task, rows: None, _tasks(execution, only_reads=bool(mistakes.messages)))
    errors = [*map(ConfigError, dict.fromkeys(mistakes.messages)), *execution.accounts.errors]
    errors += _renamed_columns(execution)
    nested = [] if mistakes.messages else [inner for inner in execution.plan.nested.values() if inner.enabled]
    return Rehearsal(
        execution.plan, execution.accounts, errors, [rehearse(inner.path, Overrides()) for inner in nested]
    )


def _tasks(execution: Execution, only_reads: bool) -> Iterator[Task]:
    """Where it takes rows to tell an operation's columns, its files can still be tried."""
    known: set[str] = set()
    for name, planned in execution.plan.operations.items():
        unknown = {given for given, schema in planned.typed.input_columns.items() if schema is None}
        if not only_reads and unknown <= known and (planned.typed.columns is not None or planned.typed.type.joins):
            known.add(name)
        yield from (task for task in execution.graph.tasks[name] if name in known or isinstance(task.work, ReadFiles))


def _renamed_columns(execution: Execution) -> list[ProcessorError]:
    accounts, plan = execution.accounts, execution.plan
    if any(planned.typed.type.joins for planned in plan.operations.values()):
        everything = {name for file in accounts.files for name in file.columns}
        for name, planned in plan.operations.items():  # where no join was made, take it that files supply each other
            if accounts.errors or not accounts.operations[name].joins and planned.typed.type.joins:
                for file in planned.files:
                    accounts.supplied[file.key] |= everything
    accounts.findings.problems = []  # of the first records, which are the run's to judge
    note_lacks(plan, accounts)
    renamed = problems.gathered(accounts.findings.problems)
    return [DataError(explained(causes_of(renamed), 50))] if renamed.height else []
