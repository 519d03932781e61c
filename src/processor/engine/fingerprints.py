"""Hashes that stand for all that a task's result depends on."""

import datetime
import re
from collections.abc import Callable, Iterable, Mapping, Set
from functools import partial
from pathlib import Path, PurePath

import polars as pl

from processor.config.document import Text
from processor.config.var_map import VarMap
from processor.core.digests import digest_of
from processor.core.errors import Where
from processor.core.structs import Struct, astuple, replace
from processor.plan.model import PlannedFile, TypedOperation
from processor.plan.tasks import ApplySteps, CombineGroup, ReadFiles, Settle, Task, TaskWork, in_order
from processor.sources.files import SourceFile

_PLAIN = {str, int, float, bool, type(None)}


def described(settings: object, with_places: bool = True) -> str:
    """A text that is the same for equal settings, in any process. Places matter where messages cite them."""

    def text(part: object) -> str:
        if type(part) in _PLAIN:
            return repr(part)
        match part:
            case Where():
                return repr(part) if with_places else ""
            case Text():
                return repr(str(part)) + text(part.where)
            case str() | PurePath() | pl.DataType():
                return repr(part)
            case re.Pattern():
                return repr((part.pattern, part.flags))
            case list() | tuple():
                return "[" + ",".join(map(text, part)) + "]"
            case Mapping():
                return text([getattr(part, "where", None), *part.items()])
            case Set():
                return "{" + ",".join(sorted(map(text, part))) + "}"
            case Struct():
                return type(part).__name__ + text(astuple(part))
            case _:
                return repr(part)

    return text(settings)


def input_paths(files: Iterable[PlannedFile]) -> list[Path]:
    sources = (source for file in files for source in _sources_of(file) if source)
    return list(dict.fromkeys(source.path for source in sources))


def _sources_of(file: PlannedFile) -> tuple[SourceFile | None, ...]:
    return file.match.file, file.match.layout, file.match.code_page


class Fingerprints:
    """A task that calls the user's Python has none, since that may depend on anything. Nor has one that needs it."""

    def __init__(self, contents: Mapping[Path, str | None], known: Mapping[Task, str | None]) -> None:
        self._contents = contents
        self._shared: dict[int, tuple[object, str]] = {}
        self.of_tasks = dict(known)

    def add(self, tasks: Iterable[Task]) -> None:
        for task in in_order(tasks, self.of_tasks):
            inputs = [self.of_tasks[edge.task] for edge in task.inputs]
            if None in inputs or (work := self._of_work(task.work)) is None:
                self.of_tasks[task] = None
            else:
                self.of_tasks[task] = digest_of(repr([work, inputs, [edge[1:] for edge in task.inputs]]))

    def _of_work(self, work: TaskWork) -> str | None:
        match work:
            case ReadFiles():
                files = list(map(self._of_file, work.files))
                details: object = None if None in files else [files, sorted(work.key_columns), work.is_large_and_alone]
            case CombineGroup():
                details = [work.group, sorted(work.lookups)]
            case ApplySteps() | Settle():
                details = []
            case _:
                return described(work)
        return None if details is None else repr([type(work).__name__, self._of_shared(work.typed), details])

    def _of_file(self, file: PlannedFile) -> str | None:
        sources = [
            source and (source.name, source.members, self._contents[source.path]) for source in _sources_of(file)
        ]
        if file.calls_python or any(source and source[2] is None for source in sources):
            return None
        rows = [row.number for row in file.rows]  # the var_map itself is part of the operation
        of_path = file.match.input.name, file.match.group, file.match.captures, file.constants
        return repr(
            [sources, rows, of_path, file.join_key, file.is_fetched, file.charset, sorted(file.settled.items())]
        )

    def _of_shared(self, typed: TypedOperation) -> str:
        """Without its list of groups, so that a new year leaves the others as they were."""

        def once(part: object, describe: Callable[[], str]) -> str:
            if id(part) not in self._shared:
                self._shared[id(part)] = part, digest_of(describe())
            return self._shared[id(part)][1]

        def describe() -> str:
            operation = replace(typed.operation, groups=None)
            rest = described(replace(typed, operation=operation, var_map=VarMap(), codes=()))
            large = [once(part, partial(described, part)) for part in (typed.var_map, typed.codes)]
            year = datetime.date.today().year  # which decides the century of a two-digit year
            return repr([rest, large, typed.operation.groups is None, year])

        return once(typed, describe)
