"""What a run can take from the last one that published: tasks' reports from the cache, and rows from the output."""

import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

from processor.config.model import Config
from processor.core.digests import file_digest
from processor.core.structs import Struct, field
from processor.engine.cache import DiskCache
from processor.engine.fingerprints import Fingerprints, input_paths
from processor.engine.model import TaskReport
from processor.engine.scheduling import Scheduler
from processor.outputs.stretches import EarlierOutput, Stretch, WrittenOutput
from processor.outputs.writing import can_take_over, formats_to_keep
from processor.plan.model import PlannedFile
from processor.plan.tasks import Graph, Task
from processor.record.profiles import RowsSummary

Prints = Mapping[Task, str | None]
_MOST_PROBLEMS = 200_000  # past which keeping them costs more than it is likely to save
_SMALL_FILE = 1 << 20


class _Remembered(Struct, frozen=True, kw_only=True):
    reports: Mapping[str, TaskReport] = field(default_factory=dict)  # by their tasks' fingerprints
    fingerprints: Sequence[str | None] = ()  # of the output's stretches
    summaries: Sequence[RowsSummary] = ()
    written: WrittenOutput = WrittenOutput()


class Reusable(Struct, frozen=True, kw_only=True):
    earlier: EarlierOutput
    reports: Mapping[Task, TaskReport] = field(default_factory=dict)
    stretches: Mapping[Task, tuple[Stretch, RowsSummary]] = field(default_factory=dict)
    kept_formats: frozenset[str] = frozenset()


class Memory:
    """Of one config's output. Nothing in it is believed until a hash of the bytes has confirmed it."""

    def __init__(
        self, config: Config, files: Sequence[PlannedFile], cache: DiskCache, scheduler: Scheduler, links: Path
    ) -> None:
        self._config, self._folder = config, Path(config.output.path)
        self._cache, self._scheduler = cache, scheduler
        self._states = {path: _state(path) for path in input_paths(files)}
        output = config.output
        self._key = repr(["output", self._folder.resolve(), config.name, config.description, *output.partition_by])
        self._last: _Remembered = cache.fetch(self._key) or _Remembered()
        self._earlier = EarlierOutput(links, self._last.written)

    @cached_property
    def _contents(self) -> dict[Path, str | None]:
        """Large files that no reader has hashed are left to the workers, the largest first."""
        states, known = self._states, self._cache.digests
        large = [path for path in states if path not in known and states[path][0] > _SMALL_FILE]
        large.sort(key=states.__getitem__, reverse=True)
        known.update(zip(large, self._scheduler.executor.map(file_digest, large), strict=True))
        return {path: self._cache.digest(path) for path in states}

    def fingerprints(self, graph: Graph, of_nested: Prints) -> Prints:
        prints = Fingerprints(self._contents, of_nested)
        prints.add(graph.every_task)
        return prints.of_tasks

    @property
    def is_empty(self) -> bool:
        """Then the run need not wait for its files' hashes."""
        return not self._last.reports

    def reusable(self, graph: Graph, prints: Prints, needs_rows: bool) -> Reusable:
        last, wanted = self._last, [prints[task] for task in graph.output]
        by_print = dict(zip(last.fingerprints, zip(last.written.stretches, last.summaries, strict=True), strict=True))
        found = {
            task: by_print[mark] for task, mark in zip(graph.output, wanted, strict=True) if mark and mark in by_print
        }
        if found:
            self._earlier = self._earlier.verified(
                self._folder, [stretch for stretch, _ in found.values()], self._scheduler.threads
            )
        earlier, config = self._earlier, self._config
        is_same = bool(found) and None not in wanted and wanted == list(last.fingerprints)
        kept = formats_to_keep(config, earlier) if is_same else set()
        stretches = {
            task: (stretch, summary)
            for task, (stretch, summary) in found.items()
            if can_take_over(config, earlier, stretch, kept) and (not needs_rows or earlier.has_rows(stretch))
        }
        marks = ((task, prints[task]) for task in graph.every_task)
        return Reusable(
            earlier=earlier,
            reports={task: last.reports[mark] for task, mark in marks if mark and mark in last.reports},
            stretches=stretches,
            kept_formats=frozenset(kept),
        )

    def remember(
        self,
        graph: Graph,
        prints: Prints,
        reports: Mapping[Task, TaskReport],
        summaries: Sequence[RowsSummary],
        written: WrittenOutput,
    ) -> None:
        """Unless a file could not be read, or changed while the run went on."""
        files = [file for report in reports.values() for file in report.files]
        findings = [*(file.findings for file in files), *(report.findings for report in reports.values())]
        if sum(found.height for each in findings for found in each.problems) > _MOST_PROBLEMS:
            return
        if self.inputs_have_changed() or any(file.error for file in files):
            return
        remembered = _Remembered(
            reports={mark: report for task, report in reports.items() if (mark := prints[task])},
            fingerprints=[prints[task] for task in graph.output],
            summaries=summaries,
            written=written,
        )
        self._cache.keep(self._key, remembered)

    def inputs_have_changed(self) -> bool:
        return any(_state(path) != state for path, state in self._states.items())


def _state(path: Path) -> tuple[int, ...]:
    """Only to notice a change during the run. The time of the last change cannot be set back, as the other can."""
    try:
        status = os.stat(path)
    except OSError:
        return (0,)
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino
