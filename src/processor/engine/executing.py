"""Run tasks in a fixed order, starting some ahead of their turn, and hold each result until its last use."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait

from processor.core.parts import Part
from processor.core.structs import replace
from processor.core.tables import Table
from processor.engine.model import Delivery, TaskReport, TaskResult, Tools
from processor.engine.performing import perform, perform_on_cluster
from processor.engine.scheduling import Scheduler, appetite
from processor.operations.steps import has_steps
from processor.plan.tasks import ApplySteps, CombineGroup, Edge, MakeOutput, ReadFiles, Task, in_order

OnResult = Callable[[Task, TaskResult], None]
_HEED_SECONDS = 0.1  # Ctrl-C does not always end a wait, since Polars has a handler of its own
_HORIZON = 2000  # how many tasks ahead one may start
_WORKERS_FOR_JOINS = 4  # with fewer, Polars' own threads and the reading already keep the cores busy


def execute(
    targets: Iterable[Task], scheduler: Scheduler, tools: Tools, on_result: OnResult, known: Mapping[Task, TaskResult]
) -> None:
    """`on_result` is called for the targets and all that they need, in one order whatever the workers do."""
    _Execution(list(in_order(targets, known)), scheduler, tools, known).run(on_result)


class _Execution:
    def __init__(self, order: list[Task], scheduler: Scheduler, tools: Tools, known: Mapping[Task, TaskResult]) -> None:
        self._order, self._scheduler, self._tools = order, scheduler, tools
        self._results = {task: _finished(result) for task, result in known.items()}
        self._started, self._handed_in = set(known), set(known)
        self._ahead: dict[Task, int] = {}  # sent to a worker and not yet handed in: the memory that each needs
        self._by_group: dict[Task, dict[str | None, list[Part]]] = {}
        self._takers: dict[Task, set[Task]] = defaultdict(set)  # that have not started
        for task in order:
            for edge in task.inputs:
                self._takers[edge.task].add(task)

    def run(self, on_result: OnResult) -> None:
        try:
            for place, task in enumerate(self._order):
                if task in self._handed_in:
                    continue
                if taker := self._streaming_taker(place):
                    self._stream(taker, place, on_result)
                    continue
                self._wait_for(place)
                on_result(task, self._results[task].result())
                self._hand_in(task, self._order[place + 1 : place + 2])
        finally:
            for task in self._ahead:
                self._results[task].cancel()

    def _streaming_taker(self, place: int) -> Task | None:
        """An operation that streams, if its inputs are the files from this place on."""
        if self._scheduler.is_cluster or self._tools.tracer or len(takers := self._takers[self._order[place]]) != 1:
            return None
        (taker,) = takers
        if not (isinstance(taker.work, CombineGroup) and taker.work.typed.type.streams):
            return None
        are_its_files = (
            edge.task is self._order[at]
            and isinstance(edge.task.work, ReadFiles)
            and self._takers[edge.task] == {taker}
            for at, edge in enumerate(taker.inputs, place)
        )
        return taker if all(are_its_files) else None

    def _stream(self, taker: Task, first: int, on_result: OnResult) -> None:
        """It takes each input as soon as that is read, and none is held for longer."""
        failed: list[Task] = []

        def coming() -> Iterator[Delivery]:
            for place, edge in enumerate(taker.inputs, first):
                self._wait_for(place)
                on_result(edge.task, self._results[edge.task].result())
                deliveries = self._deliveries([edge])
                self._takers[edge.task].clear()
                self._hand_in(edge.task, [])
                if deliveries is None:
                    failed.append(edge.task)
                elif not failed:
                    yield from deliveries

        self._started.add(taker)
        self._results[taker] = Future()
        result = perform(taker.work, [], self._tools, rest := coming())
        for _ in rest:  # after an error of its own, theirs are still to be found
            pass
        self._results[taker].set_result(_not_done() if failed else result)

    def _wait_for(self, place: int) -> None:
        task = self._order[place]
        self._start_ahead(place)
        if task not in self._started:
            self._start(task)
        while not self._results[task].done():
            running = [self._results[other] for other in self._ahead if not self._results[other].done()]
            wait(running, _HEED_SECONDS, FIRST_COMPLETED)
            self._start_ahead(place)

    def _start_ahead(self, place: int) -> None:
        for task in map(self._order.__getitem__, range(place, min(place + _HORIZON, len(self._order)))):
            if task in self._started or not self._is_ready(task):
                continue
            if self._goes_to_worker(task):
                if self._ahead and not self._has_room_for(task):
                    return
                self._start(task)
            elif _only_counts(task):
                self._start(task)

    def _is_ready(self, task: Task) -> bool:
        return all(edge.task in self._started and self._results[edge.task].done() for edge in reversed(task.inputs))

    def _goes_to_worker(self, task: Task) -> bool:
        if self._scheduler.is_cluster:
            return not _only_counts(task) and not isinstance(task.work, MakeOutput)
        has_cores = self._scheduler.workers >= _WORKERS_FOR_JOINS
        return isinstance(task.work, ReadFiles) or isinstance(task.work, CombineGroup) and has_cores

    def _has_room_for(self, task: Task) -> bool:
        most = self._scheduler.workers * (8 if self._scheduler.is_cluster else 2) + 1
        if isinstance(task.work, ReadFiles) and len(self._ahead) >= most:
            return False
        return self._scheduler.has_room_for(sum(self._ahead.values()) + self._weight(task))

    def _weight(self, task: Task) -> int:
        if isinstance(task.work, ReadFiles):
            return sum(appetite(file.match.file) for file in task.work.files)
        parts = (part for edge in task.inputs for part in self._parts(edge) or ())
        return 4 * sum(part.content.size for part in parts if isinstance(part.content, Table))

    def _start(self, task: Task) -> None:
        deliveries = self._deliveries(task.inputs)
        if deliveries is None:
            self._results[task] = _finished(_not_done())
        elif self._goes_to_worker(task):
            self._ahead[task] = self._weight(task)
            self._results[task] = self._submitted(task, deliveries)
        else:
            self._results[task] = _finished(perform(task.work, deliveries, self._tools))
        self._started.add(task)
        for edge in task.inputs:
            self._takers[edge.task].discard(task)
            self._release(edge.task)

    def _submitted(self, task: Task, deliveries: list[Delivery]) -> "Future[TaskResult]":
        scheduler, work, tools = self._scheduler, task.work, self._tools
        if scheduler.is_cluster:
            on_disk = [delivery._replace(parts=tools.store.keep_all(delivery.parts)) for delivery in deliveries]
            return scheduler.executor.submit(perform_on_cluster, work, on_disk, replace(tools, workers=1))
        if isinstance(work, ReadFiles) and work.is_in_swarm and scheduler.workers > 1 and not tools.tracer:
            return scheduler.processes.submit(perform, work, deliveries, replace(tools, workers=1))
        return scheduler.executor.submit(perform, work, deliveries, tools)

    def _deliveries(self, edges: Iterable[Edge]) -> list[Delivery] | None:
        deliveries = []
        for edge in edges:
            if (parts := self._parts(edge)) is None:
                return None
            in_group = [replace(part, group=edge.group) for part in parts] if edge.name else parts
            deliveries.append(Delivery(edge.name, in_group, self._results[edge.task].result().report.schema))
        return deliveries

    def _parts(self, edge: Edge) -> Sequence[Part] | None:
        parts = self._results[edge.task].result().parts
        if parts is None or edge.takes == "every row":
            return parts
        if edge.takes == "only the columns":
            return []
        if edge.task not in self._by_group:
            self._by_group[edge.task] = defaultdict(list)
            for part in parts:
                self._by_group[edge.task][part.group].append(part)
        return self._by_group[edge.task][edge.group]

    def _hand_in(self, task: Task, following: list[Task]) -> None:
        """A result that has to wait goes to the store, unless a join is about to need it whole."""
        self._ahead.pop(task, None)
        self._handed_in.add(task)
        result, takers = self._results[task].result(), self._takers[task]
        is_for_join = isinstance(task.work, ReadFiles) and task.work.typed.type.joins and len(takers) == 1
        if result.parts and takers.difference(following) and not is_for_join:
            self._results[task] = _finished(replace(result, parts=self._tools.store.keep_all(result.parts)))
            self._by_group.pop(task, None)
        self._release(task)

    def _release(self, task: Task) -> None:
        if task in self._handed_in and not self._takers[task]:
            self._results.pop(task, None)
            self._by_group.pop(task, None)


def _only_counts(task: Task) -> bool:
    return isinstance(task.work, ApplySteps) and not has_steps(task.work.typed.operation)


def _not_done() -> TaskResult:
    """Of a task that lacks an input."""
    return TaskResult(parts=None, report=TaskReport())


def _finished(result: TaskResult) -> "Future[TaskResult]":
    future: Future[TaskResult] = Future()
    future.set_result(result)
    return future
