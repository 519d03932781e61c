"""Run a drafted config on all its rows, and publish nothing."""

import tempfile
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

import polars as pl

from processor.api.execution import Execution, Watcher
from processor.api.options import Progress
from processor.core import problems
from processor.core.errors import Mistakes, ProcessorError
from processor.core.parts import Stream
from processor.core.structs import Struct
from processor.engine.cache import DiskCache
from processor.engine.model import Tools
from processor.engine.scheduling import Scheduler, open_store
from processor.mapping.evidence import FileEvidence
from processor.plan.loading import open_config
from processor.plan.tasks import Task

_FIRST_ROWS = 5


class Trial(Struct, frozen=True, kw_only=True):
    """A run that published nothing."""

    rows: int
    first_rows: pl.DataFrame
    problems: pl.DataFrame
    errors: Sequence[ProcessorError]
    warnings: Sequence[str] = ()
    evidence: Sequence[FileEvidence] = ()
    left_out: Mapping[str, int]  # rows, by the ledger's reason
    has_read_every_file: bool = True

    @property
    def has_stopped(self) -> bool:
        return bool(self.errors or self.problems.height)


class _Glimpse:
    """The output's size and first rows."""

    def __init__(self) -> None:
        self.rows = 0
        self.first_rows = pl.DataFrame()

    def take(self, task: Task, stream: Stream) -> None:
        for part in stream.parts:
            if self.first_rows.height < _FIRST_ROWS:
                head = part.table(stream.schema).head(_FIRST_ROWS).typed_frame(stream.schema)
                self.first_rows = pl.concat([self.first_rows, head], how="diagonal").head(_FIRST_ROWS)
            self.rows += part.height


def try_out(path: Path, scheduler: Scheduler, progress: Progress) -> Trial:
    try:
        with tempfile.TemporaryDirectory(prefix=".scratch-", dir=path.parent) as scratch:
            watcher = Watcher(progress=lambda label, done, total: progress("Trying the draft", done, total))
            execution = Execution(open_config(path), scheduler, watcher)
            glimpse = _execute(execution, scheduler, Path(scratch))
    except ProcessorError as error:
        return Trial(rows=0, first_rows=pl.DataFrame(), problems=problems.NONE, errors=[error], left_out={})
    accounts = execution.accounts
    reports = [report for of_operation in accounts.reports.values() for _, report in of_operation]
    left_out: Counter[str] = Counter()
    for account in accounts.files:
        left_out.update({reason: rows for reason, rows in account.reasons.items() if rows > 0})
    return Trial(
        rows=glimpse.rows,
        first_rows=glimpse.first_rows,
        problems=problems.gathered(accounts.findings.problems),
        errors=accounts.errors,
        warnings=accounts.findings.warnings,
        evidence=[report.evidence for report in reports if report.evidence],
        left_out=left_out,
        has_read_every_file=not any(report.error or report.findings.problems for report in reports),
    )


def _execute(execution: Execution, scheduler: Scheduler, scratch: Path) -> _Glimpse:
    mistakes = Mistakes()
    execution.make_plan(mistakes)
    mistakes.raise_any()
    execution.start(
        Tools(store=open_store(scratch, scheduler), cache=DiskCache(), workers=scheduler.workers), "nothing"
    )
    while True:
        glimpse = _Glimpse()
        execution.attempt(glimpse.take, execution.graph.every_task)
        if not execution.settle_by_siblings():
            execution.close(glimpse.rows)
            return glimpse
