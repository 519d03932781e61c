"""The output, as it is put together in the staging folder from new stretches and reused ones."""

import shutil
from collections import deque
from concurrent.futures import Executor, Future, wait
from contextlib import suppress
from functools import cache
from pathlib import Path

from processor.api.execution import Execution
from processor.api.reuse import Reusable
from processor.core.errors import ProcessorError
from processor.core.parts import Part, Stream
from processor.core.tables import Table
from processor.engine.scheduling import Scheduler
from processor.outputs.publish import file_name
from processor.outputs.writing import OutputWriter
from processor.plan.tasks import Task
from processor.record.profiles import OutputProfile, RowsSummary, summary_of, summary_of_all


class StagedOutput:
    """It is opened by its first rows, since the data may decide its columns."""

    def __init__(self, execution: Execution, reusable: Reusable, staging: Path, scheduler: Scheduler) -> None:
        self._execution, self._reusable, self._staging = execution, reusable, staging
        self._cluster = scheduler.executor if scheduler.is_cluster else None
        self._unwritten = deque(execution.graph.output)
        self._summaries: list[RowsSummary | Future[RowsSummary]] = []
        self._writer: OutputWriter | None = None
        self._ahead: list[Future[RowsSummary]] = []  # of the first stretch's parts, if they were written as they came
        self.descriptions: dict[str, str] = {}

    @property
    def writer(self) -> OutputWriter:
        if self._writer is None:
            self._writer = OutputWriter(
                self._execution.config,
                self._execution.output_columns,
                self.descriptions,
                self._staging,
                earlier=self._reusable.earlier,
                kept=self._reusable.kept_formats,
                cluster=self._cluster,
            )
        return self._writer

    def write(self, task: Task, stream: Stream) -> None:
        if task in self._reusable.stretches:  # it was run again only for a report that was not kept
            return
        while (due := self._unwritten.popleft()) is not task:
            self._take_over(due)
        work = stream, len(self._execution.graph.output)
        if self._ahead:
            self._summaries.append(summary_of_all(stream.schema, [part.result() for part in self._ahead]))
        else:
            self._summaries.append(self._cluster.submit(summary_of, *work) if self._cluster else summary_of(*work))
        self.writer.write(() if self._ahead else stream.parts, self._execution.descriptions([task]))

    def write_ahead(self, part: Part, thread: Executor) -> None:
        """For an output of one stretch, all of whose parts come this way. A failure is raised by `write`."""

        def write() -> RowsSummary:
            self.writer.write_ahead(part)
            return summary_of(Stream(self._execution.output_columns, [part]), stretches=1)

        wait(self._ahead[-1:])
        self._ahead.append(thread.submit(write))

    def start_over(self) -> None:
        wait(self._ahead[-1:])
        self.abandon()
        self._writer, self._ahead = None, []

    def _take_over(self, task: Task) -> None:
        execution, (stretch, summary) = self._execution, self._reusable.stretches[task]

        @cache
        def rows() -> list[Part]:
            return execution.store.keep_all(Part.of(Table.of(frame)) for frame in self._reusable.earlier.rows(stretch))

        if execution.keeping == "every result":
            execution.keep_output(task, rows())
        self.writer.take_over(stretch, execution.descriptions([task]), rows)
        self._summaries.append(summary)

    def finish(self) -> None:
        """For a run whose tasks have all been done."""
        while self._unwritten:
            self._take_over(self._unwritten.popleft())
        self.descriptions.update(self._execution.descriptions(self._execution.graph.output))
        self.summaries = [each if isinstance(each, RowsSummary) else each.result() for each in self._summaries]
        self.profile = OutputProfile(self._execution.output_columns, self.summaries)
        self.writer.close()

    def abandon(self) -> None:
        if self._writer:
            with suppress(ProcessorError):
                self._writer.close()
        config = self._execution.config
        for path in (self._staging / file_name(config, name) for name in config.output.formats):
            if path.is_dir():
                shutil.rmtree(path)
            path.unlink(missing_ok=True)
