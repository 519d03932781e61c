"""Stop for a file that was delivered twice, whose records would be counted twice."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence

from processor.core.digests import digest_of
from processor.core.errors import DataError, listed
from processor.engine.cache import content_digest
from processor.engine.fingerprints import described
from processor.plan.model import PlannedFile, PlannedOperation

_START_BYTES = 1 << 16


def delivered_twice(planned: PlannedOperation, with_records: Mapping[str, Hashable]) -> Iterator[DataError]:
    """`with_records` has a sign of each such file's rows, which spares reading most files again."""
    operation = planned.operation
    if operation.distinct is not None or "overlap" in operation.settings:  # these drop the second, and count it
        return
    sets = [[file for file in planned.files if file.name in with_records]]
    for likeness in (
        lambda file: (file.match.file.size, with_records[file.name]),
        _mapped_from_path,
        _start,
        _way_of_reading,
        _content,
    ):
        sets = [alike for files in sets for alike in _alike(files, likeness)]
    for first, *others in _doubled_in_merge(planned, sets) if planned.typed.type.joins else sets:
        yield DataError(
            f"{listed(file.name for file in others)}: the same bytes as {first.name}, so {operation.name} would count "
            f"its records twice. Remove the copy, or narrow the pattern ({first.match.input.pattern.where}). If they "
            "are different records, map `_file`, or capture the part of the path that tells them apart."
        )


def _alike(files: Sequence[PlannedFile], likeness: Callable[[PlannedFile], Hashable]) -> list[list[PlannedFile]]:
    sets: dict[Hashable, list[PlannedFile]] = defaultdict(list)
    for file in files:
        sets[likeness(file)].append(file)
    return [alike for alike in sets.values() if len(alike) > 1]


def _mapped_from_path(file: PlannedFile) -> Hashable:
    of_path = {**file.constants, "_file": file.name}
    return tuple(of_path[part] for row in file.rows for part in row.parts if part in of_path)


def _start(file: PlannedFile) -> str:
    return digest_of(file.match.file.read(_START_BYTES))


def _way_of_reading(file: PlannedFile) -> str:
    """Two copies from which different sheets or columns are taken do not hold the same records."""
    layout = file.match.layout and content_digest(file.match.layout)
    return described([file.match.input.parser, file.rows, layout], with_places=False)


def _content(file: PlannedFile) -> str:
    return content_digest(file.match.file)


def _doubled_in_merge(planned: PlannedOperation, sets: list[list[PlannedFile]]) -> list[list[PlannedFile]]:
    """A table that has not changed since last year meets other partners. Only a whole group can be a copy."""
    original = {file.name: alike[0].name for alike in sets for file in alike}
    contents: dict[str | None, set[str]] = defaultdict(set)
    for file in planned.files:
        contents[file.match.group].add(original.get(file.name, file.name))

    def table_of(file: PlannedFile) -> Hashable:
        group = file.match.group
        return file.match.input.name, group if planned.taken_by_group else frozenset(contents[group])

    return [doubled for alike in sets for doubled in _alike(alike, table_of)]
