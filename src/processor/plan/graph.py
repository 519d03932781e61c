"""From a plan to its graph of tasks."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, groupby

from processor.config.model import ConfigInput, FilesInput, Input
from processor.core.limits import MB
from processor.operations.steps import needs_every_row
from processor.plan.model import Plan, PlannedFile, PlannedOperation
from processor.plan.tasks import (
    ApplySteps,
    CombineGroup,
    Edge,
    Graph,
    MakeOutput,
    ReadFiles,
    Settle,
    SplitByGroup,
    TakeConfig,
    Task,
    TaskWork,
)

SWARM_FILES = 400
_SWARM_FILE_BYTES = 100_000
_FEW_FILES = 64  # which are read one by one, so that every core has some
_BATCH_FILES = 40
_SWARM_BATCH_FILES = 250
_BATCH_BYTES = 1 * MB

ByGroup = dict[str | None, list[Task]]


def make_graph(plan: Plan, nested: Mapping[str, Graph]) -> Graph:
    """`nested` has the graph of each config that it takes, and that is enabled."""
    builder = _Builder(plan, nested)
    for planned in plan.operations.values():
        builder.add(planned)
    name = plan.config.last.name
    output = [
        builder.task(name, MakeOutput(country=plan.config.country), [Edge(builder.settled(name, task))])
        for task in builder.results[name]
    ]
    return Graph(tasks=builder.tasks, results=builder.results, output=output)


class _Builder:
    def __init__(self, plan: Plan, nested: Mapping[str, Graph]) -> None:
        self._plan, self._nested = plan, nested
        self._key_columns = frozenset(
            str(name)
            for operation in plan.config.operations.values()
            for name in (*operation.key, *chain(*operation.checks.unique))
        )
        self.tasks: dict[str, list[Task]] = {name: [] for name in plan.operations}
        self.results: dict[str, list[Task]] = {}
        self._results_by_group: dict[str, ByGroup] = {}  # of the results whose steps leave their groups apart
        self._leaves = len(plan.files) + sum(len(graph.output) for graph in nested.values())
        self._following: dict[tuple[type, Task], Task] = {}

    def task(self, operation: str, work: TaskWork, inputs: Sequence[Edge] = ()) -> Task:
        self.tasks[operation].append(task := Task(work, tuple(inputs)))
        return task

    def settled(self, operation: str, result: Task) -> Task:
        return self._after(result, operation, Settle(typed=self._plan.operations[operation].typed))

    def _after(self, task: Task, operation: str, work: TaskWork) -> Task:
        """One task, however many take it, so that its problems are found once."""
        if (key := (type(work), task)) not in self._following:
            self._following[key] = self.task(operation, work, [Edge(task)])
        return self._following[key]

    def add(self, planned: PlannedOperation) -> None:
        typed, name = planned.typed, planned.operation.name
        reads, late = self._reads(planned), self._late_columns(planned)
        edges: list[Edge] = []
        for group in (*planned.groups, *([None] if planned.has_ungrouped_rows or not planned.groups else [])):
            inputs = [edge for given in planned.operation.inputs for edge in self._edges(planned, given, group, reads)]
            if typed.only_stacks:
                edges += inputs
            else:
                work = CombineGroup(typed=typed, group=group, lookups=planned.lookups)
                edges.append(Edge(self.task(name, work, [*inputs, *late]), group=group))
        if needs_every_row(planned.operation) or typed.columns is None:
            self.results[name] = [self.task(name, ApplySteps(typed=typed), [*edges, *late])]
            return
        self.results[name], self._results_by_group[name] = [], defaultdict(list)
        # Results that take one another over several paths would double their tasks at each step.
        is_tangled = len(edges) > _FEW_FILES + self._leaves
        for group, of_group in groupby(edges, lambda edge: edge.group):
            for inputs in [list(of_group)] if is_tangled else ([edge] for edge in of_group):
                self.results[name].append(task := self.task(name, ApplySteps(typed=typed), inputs))
                self._results_by_group[name][group].append(task)

    def _late_columns(self, planned: PlannedOperation) -> list[Edge]:
        """A result whose data decides its columns is one task, which tells them to every task that needs them."""
        unknown = [name for name in planned.operation.results if planned.typed.input_columns[name] is None]
        return [Edge(self.results[name][0], name, takes="only the columns") for name in unknown]

    def _edges(
        self, planned: PlannedOperation, given: Input, group: str | None, reads: Mapping[str, ByGroup]
    ) -> list[Edge]:
        takes_ungrouped = group is None or planned.typed.type.joins
        if isinstance(given, FilesInput):
            tasks = reads[given.name][group] or (reads[given.name][None] if takes_ungrouped else [])
        elif given.name in planned.taken_by_group and given.name not in self._results_by_group:
            (whole,) = self._as_needed(planned, given.name, self.results[given.name])
            split = SplitByGroup(is_mixed=needs_every_row(self._plan.operations[given.name].operation))
            return [Edge(self._after(whole, given.name, split), given.name, group, "its group")]
        elif given.name in planned.taken_by_group:
            tasks = self._as_needed(planned, given.name, self._results_by_group[given.name][group])
        elif not takes_ungrouped:
            tasks = []
        elif isinstance(given, ConfigInput):
            output = self._nested[given.name].output if given.name in self._nested else []
            work = TakeConfig(name=self._plan.nested[given.path].name)
            tasks = [self._after(task, planned.operation.name, work) for task in output]
        else:
            tasks = self._as_needed(planned, given.name, self.results[given.name])
        return [Edge(task, given.name, group) for task in tasks]

    def _as_needed(self, consumer: PlannedOperation, name: str, tasks: list[Task]) -> list[Task]:
        return tasks if consumer.typed.type.lets_formulas_wait else [self.settled(name, task) for task in tasks]

    def _reads(self, planned: PlannedOperation) -> dict[str, ByGroup]:
        """By pattern and group. Lookup tables, which are in no group, come first in the ledger."""
        files: dict[str | None, dict[str, list[PlannedFile]]] = {group: {} for group in (None, *planned.groups)}
        for file in planned.files:
            files[file.match.group].setdefault(file.match.input.name, []).append(file)
        size, is_swarm = sum(file.match.file.size for file in planned.files), _is_swarm(planned.files)
        most = _SWARM_BATCH_FILES if is_swarm else _BATCH_FILES if len(planned.files) > _FEW_FILES else 1
        reads: dict[str, ByGroup] = defaultdict(lambda: defaultdict(list))
        for group, by_pattern in files.items():
            for pattern, alike in by_pattern.items():
                for batch in _batches(alike, most):
                    work = ReadFiles(
                        typed=planned.typed,
                        files=batch,
                        key_columns=self._key_columns,
                        operation_bytes=size,
                        is_in_swarm=is_swarm,
                    )
                    reads[pattern][group].append(self.task(planned.operation.name, work))
        return reads


def _batches(files: Sequence[PlannedFile], most: int) -> Iterator[tuple[PlannedFile, ...]]:
    batch: list[PlannedFile] = []
    size = 0
    for file in files:
        if batch and (len(batch) == most or size + file.match.file.size > _BATCH_BYTES):
            yield tuple(batch)
            batch, size = [], 0
        batch.append(file)
        size += file.match.file.size
    if batch:
        yield tuple(batch)


def _is_swarm(files: Sequence[PlannedFile]) -> bool:
    """The user's functions stay in the run's own process, with their state."""
    sizes = [file.match.file.size for file in files]
    if len(files) < SWARM_FILES or sum(sizes) > len(files) * _SWARM_FILE_BYTES or max(sizes) > 50 * _SWARM_FILE_BYTES:
        return False
    return not any(file.calls_python for file in files)
