"""The tasks that a plan comes to. A task's result depends on its work and its inputs alone."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from processor.config.document import Text
from processor.core.limits import MB
from processor.core.structs import Struct
from processor.plan.model import PlannedFile, TypedOperation


class ReadFiles(Struct, frozen=True, kw_only=True):
    """Read and map one file, or several small ones of one pattern and group."""

    typed: TypedOperation
    files: tuple[PlannedFile, ...]
    key_columns: frozenset[str]  # of any operation, whose shapes are watched for drift
    operation_bytes: int  # of all the operation's files
    is_in_swarm: bool  # the operation has enough small files to repay starting processes

    @property
    def is_large_and_alone(self) -> bool:
        """The operation has no other file to compare it with."""
        return len(self.files) == 1 and self.files[0].match.file.size == self.operation_bytes > 10 * MB


class CombineGroup(Struct, frozen=True, kw_only=True):
    """Run an operation on the tables of one group."""

    typed: TypedOperation
    group: str | None
    lookups: frozenset[str]


class ApplySteps(Struct, frozen=True, kw_only=True):
    """Finish an operation: a part of it or, if its steps need every row, all of it."""

    typed: TypedOperation


class Settle(Struct, frozen=True, kw_only=True):
    """Compute what still waits in a result, for those who take it as it is."""

    typed: TypedOperation


class SplitByGroup(Struct, frozen=True):
    """Deal out a result that is one task, for those who take it group by group."""

    is_mixed: bool  # its steps have brought rows of several groups into one part


class MakeOutput(Struct, frozen=True, kw_only=True):
    country: Text | None


class TakeConfig(Struct, frozen=True, kw_only=True):
    """Make another config's output an input."""

    name: str


TaskWork = ReadFiles | CombineGroup | ApplySteps | Settle | SplitByGroup | MakeOutput | TakeConfig


class Edge(NamedTuple):
    task: "Task"
    name: str = ""  # the input, as the operation calls it
    group: str | None = None  # that the rows are in, for the task that takes them
    takes: Literal["every row", "its group", "only the columns"] = "every row"


class Task(Struct, frozen=True, eq=False):
    work: TaskWork
    inputs: tuple[Edge, ...] = ()

    def __repr__(self) -> str:
        """Without its inputs, which many paths may lead to."""
        return f"Task({type(self.work).__name__})"


class Graph(Struct, frozen=True, kw_only=True):
    tasks: Mapping[str, Sequence[Task]]  # by the operation whose account they keep
    results: Mapping[str, Sequence[Task]]  # the tasks whose rows, in turn, are each operation's result
    output: Sequence[Task]

    @property
    def every_task(self) -> list[Task]:
        """The output's first. Operations that it does not need are run too: their checks count all the same."""
        return [*self.output, *(task for tasks in self.tasks.values() for task in tasks)]


def in_order(targets: Iterable[Task], done: Iterable[Task] = ()) -> Iterator[Task]:
    """The targets and all that they need, each just before it is first needed."""
    seen = set(done)
    waiting: list[tuple[Task | None, Iterator[Task]]] = [(None, iter(targets))]
    while waiting:
        task, needs = waiting[-1]
        if (needed := next((other for other in needs if other not in seen), None)) is not None:
            seen.add(needed)
            waiting.append((needed, (edge.task for edge in needed.inputs)))
            continue
        waiting.pop()
        if task is not None:
            yield task
