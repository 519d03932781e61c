"""The task that reads and maps a file, or several small ones."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from itertools import groupby

import polars as pl

from processor.core.errors import ProcessorError
from processor.core.parts import Part, batched
from processor.engine.batches import read_batch
from processor.engine.model import TaskReport, TaskResult, Tools
from processor.engine.one_file import Done, FileTask
from processor.mapping.batches import NotAlikeError, likeness
from processor.mapping.columns import wanted_names
from processor.plan.model import PlannedFile
from processor.plan.tasks import ReadFiles
from processor.table_finder.reading import Reading, read_small_files


def read_files(work: ReadFiles, tools: Tools) -> TaskResult:
    """A fetched report that cannot be read is a problem, and the others go on without it."""
    done = list(_done(_file_tasks(work, tools), tools))
    reports = [report for of_files, _ in done for report in of_files]
    has_failed = False
    for file, report in zip(work.files, reports, strict=True):
        has_failed |= report.error is not None and not is_tolerated(file, report.error)
        found = report.findings.problems
        report.findings.problems = [
            some.with_columns(pl.col("file").fill_null(file.name)) for some in found if some.height
        ]
    parts: list[Part] = [part for _, of_files in done for part in of_files]
    if not work.typed.type.joins:  # a merge tells its tables apart by their files
        parts = list(batched(parts))
    digests = [tools.cache.digests.get(file.match.file.path) for file in work.files]
    return TaskResult(parts=None if has_failed else parts, report=TaskReport(files=reports), digests=digests)


def is_tolerated(file: PlannedFile, error: ProcessorError) -> bool:
    return file.is_fetched and error.status == 1


def _file_tasks(work: ReadFiles, tools: Tools) -> list[FileTask]:
    tasks = []
    for (rows, captures), files in groupby(work.files, lambda file: (file.rows, file.match.capture_names)):
        wanted = wanted_names(rows, captures)
        tasks += [FileTask.of(file, work, tools, wanted) for file in files]
    return tasks


def _done(tasks: Sequence[FileTask], tools: Tools) -> Iterator[Done]:
    """In the files' order. Neighbours that are alike are mapped as one."""
    is_batch = len(tasks) > 1 and not (tools.head_only or tools.tracer or tools.followed)
    readings = read_small_files([task.request for task in tasks]) if is_batch else {}
    pairs = [(task, readings.get(number)) for number, task in enumerate(tasks)]
    for kind, group in groupby(pairs, lambda pair: _kind(*pair)):
        alike = list(group)
        if kind is not None and len(alike) > 1:
            with suppress(NotAlikeError, ProcessorError):
                yield from read_batch([(task, reading) for task, reading in alike if reading])
                continue
        yield from (task.attempt(reading) for task, reading in alike)


def _kind(task: FileTask, reading: Reading | None) -> Hashable | None:
    file = task.file
    if not reading or len(reading.tables) > 1 or file.settled or file.calls_python or task.work.typed.type.joins:
        return None
    of_table = likeness(reading.tables[0])
    return None if of_table is None else (of_table, file.rows, tuple(file.constants))
