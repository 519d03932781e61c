"""Make a config's output in the staging folder, from the tasks that must be done and the ones that can be reused."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack, nullcontext
from functools import partial
from pathlib import Path

from processor.api.direct_writing import DirectWriting, goes_straight_out
from processor.api.execution import Execution
from processor.api.reuse import Memory, Reusable
from processor.api.staging import StagedOutput
from processor.core.ledger import Reuse
from processor.core.parts import Stream
from processor.engine.cache import DiskCache
from processor.engine.scheduling import Scheduler
from processor.outputs import page_cache
from processor.outputs.publish import file_names
from processor.outputs.stretches import Bytes, EarlierOutput
from processor.readers.model import Cache

_LINKS = ".reused"  # in the staging folder: the earlier output's files


class Production:
    def __init__(self, execution: Execution, staging: Path, scheduler: Scheduler) -> None:
        self._execution, self._staging, self._scheduler = execution, staging, scheduler
        self._memory: Memory | None = None
        self.reuse = Reuse()
        self.descriptions: Mapping[str, str] = {}

    def stage(self, cache: Cache) -> StagedOutput | None:
        """None if that fails, for reasons that are in the execution's accounts."""
        execution = self._execution
        if isinstance(cache, DiskCache) and isinstance(execution.config.output.path, Path):
            self._memory = Memory(execution.config, execution.files, cache, self._scheduler, self._staging / _LINKS)
        output = self._attempt()
        while output is None and execution.settle_by_siblings():
            output = self._attempt()
        return output

    def _attempt(self) -> StagedOutput | None:
        execution, graph, reusable = self._execution, self._execution.graph, self._reusable()
        new_output = [task for task in graph.output if task not in reusable.stretches]
        unreported = [task for task in graph.every_task if task not in reusable.reports]
        self._make_room(reusable)
        with ExitStack() as on_failure:
            output = StagedOutput(execution, reusable, self._staging, self._scheduler)
            on_failure.callback(output.abandon)
            is_direct = new_output and not self._scheduler.is_cluster and goes_straight_out(execution)
            with DirectWriting(execution, output) if is_direct else nullcontext() as direct:
                execution.attempt(output.write, [*new_output, *unreported], reusable.reports, direct)
            if not execution.is_done:
                return None
            output.finish()
            on_failure.pop_all()
        execution.close(output.profile.rows)
        reused_rows = sum(stretch.rows for stretch, _ in reusable.stretches.values())
        self.reuse = Reuse(files=len(execution.files) - execution.files_read, rows=reused_rows)
        self.descriptions = output.descriptions
        return output

    def _make_room(self, reusable: Reusable) -> None:
        """In the system's cache, from the published bytes that no stretch will be taken from."""
        config, taken = self._execution.config, {stretch.csv for stretch, _ in reusable.stretches.values()}
        unused = [each.csv for each in reusable.earlier.written.stretches if each.csv and each.csv not in taken]
        if isinstance(folder := config.output.path, Path):
            for path, start, length in unused if taken else map(Bytes, file_names(config)):
                self._scheduler.threads.submit(page_cache.give_up, folder / path, start, length)

    def _reusable(self) -> Reusable:
        execution = self._execution
        if self._memory is None or self._memory.is_empty:
            return Reusable(earlier=EarlierOutput(self._staging / _LINKS))
        execution.fingerprints = self._memory.fingerprints(execution.graph, execution.nested_fingerprints)
        return self._memory.reusable(execution.graph, execution.fingerprints, execution.keeping == "every result")

    def remember(self, output: StagedOutput) -> None:
        """For the next run."""
        execution = self._execution
        if self._memory is None:
            return
        if self._memory.is_empty:
            execution.fingerprints = self._memory.fingerprints(execution.graph, execution.nested_fingerprints)
        written = output.writer.written(self._scheduler.threads)
        self._memory.remember(execution.graph, execution.fingerprints, execution.reports, output.summaries, written)

    def results(self) -> dict[str, Callable[[], Stream]]:
        """Each operation's, for a `Result` to ask for later."""
        has_changed = self._memory.inputs_have_changed if self._memory else lambda: False
        return {name: partial(self._execution.result, name, has_changed) for name in self._execution.config.operations}
