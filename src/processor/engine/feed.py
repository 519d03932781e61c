"""An operation's inputs, dealt out group by group."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice

from processor.config.model import FilesInput, Input
from processor.core.errors import DataError, Where, listed
from processor.core.ledger import OperationAccount
from processor.core.parts import Part, Stream
from processor.core.tables import Table
from processor.engine.reading import Outcome
from processor.mapping.derive import settle
from processor.mapping.rows import Mapper
from processor.operations.model import Side
from processor.plan.build import Stage
from processor.plan.jobs import FileJob


def reading_order(stage: Stage) -> list[FileJob]:
    """Lookup tables, which are in no group, and then group by group."""
    order = {group: place for place, group in enumerate([None, *stage.groups])}
    return sorted(stage.jobs, key=lambda job: order[job.match.group])


class Feed:
    def __init__(
        self,
        stage: Stage,
        results: Mapping[str, Stream],
        outcomes: Iterator[Outcome],
        account: OperationAccount,
        mapper: Mapper,
    ) -> None:
        self.stage, self._results, self._outcomes, self._account, self._mapper = (
            stage,
            results,
            outcomes,
            account,
            mapper,
        )
        self._files = Counter((job.match.group, job.match.input.name) for job in stage.jobs)
        self._whole: dict[str, list[Side]] | None = None
        self.groups: list[str | None] = list(stage.groups)
        # Outside a merge, a result without these groups comes once, after them.
        if not stage.groups or not stage.kind.joins and results.keys() - stage.by_group:
            self.groups.append(None)

    def _counted(self, name: str, part: Part) -> Part:
        self._account.rows_in += part.height
        self._account.inputs[name] += part.height
        return part

    def _read(self, group: str | None, own: Input) -> Iterator[Outcome]:
        return islice(self._outcomes, self._files[group, own.name])

    def _result_parts(self, group: str | None, name: str) -> Iterator[Part]:
        is_by_group = name in self.stage.by_group
        if is_by_group or group is None:
            for part in self._results[name].parts:
                if not is_by_group or part.group == group:
                    yield replace(part, group=group)
                del part

    def parts(self, group: str | None) -> Iterator[Part]:
        """For an operation that stacks its inputs."""
        for own in self.stage.operation.inputs:
            if isinstance(own, FilesInput):
                for outcome in self._read(group, own):
                    while outcome.parts:
                        yield self._counted(own.name, outcome.parts.pop(0))
                continue
            for part in self._result_parts(group, own.name):
                if not self.stage.awaits_join and own.name in self.stage.unsettled:
                    part = part.with_table(settle(part.table(), self._mapper, self._results[own.name].schema))
                yield self._counted(own.name, part)
                del part  # not to be held while the next is made

    def sides(self, group: str | None) -> list[Side]:
        """For a join: its tables, from the left."""
        inputs = self.stage.operation.inputs
        if self._whole is None:
            self._whole = {own.name: self._sides(None, own) for own in inputs if own.name not in self.stage.by_group}
        sides = []
        for own in inputs:
            grouped = group is not None and (isinstance(own, FilesInput) or own.name in self.stage.by_group)
            for side in (self._sides(group, own) if grouped else None) or self._whole.get(own.name, []):
                sides.append(Side(side.name, [self._counted(own.name, part) for part in side.parts]))
        if group is None:
            self._whole = {}
        return sides

    def _sides(self, group: str | None, own: Input) -> list[Side]:
        if isinstance(own, FilesInput):
            outcomes = [outcome for outcome in self._read(group, own) if not outcome.error]
            return _tables_of_pattern(outcomes, self.stage.operation.key, own.pattern.where)
        empty = Table((), 0).conformed(self._results[own.name].schema)
        return [Side(own.name, list(self._result_parts(group, own.name)) or [Part.of(empty)])] if empty.schema else []


def _tables_of_pattern(outcomes: Sequence[Outcome], key: Sequence[str], where: Where) -> list[Side]:
    """Files with the same mapped columns are parts of one table; files that share none are separate tables."""
    tables: dict[frozenset[str], list[Outcome]] = {}
    for outcome in outcomes:
        held = frozenset(outcome.held) - set(key)
        for other, files in tables.items():
            if other != held and other & held:
                raise DataError(
                    f"{where}: {files[0].account.file} and {outcome.account.file} match one pattern, and share the "
                    "columns "
                    f"{listed(sorted(other & held), 5)} but not {listed(sorted(other ^ held), 5)}, so it is unclear "
                    "whether "
                    "to stack or to join them. Add `groups`, or stack them with an `append` first."
                )
        tables.setdefault(held, []).append(outcome)
    return [
        Side(
            files[0].account.file + (f" and {len(files) - 1:,} more" if len(files) > 1 else ""),
            [part for outcome in files for part in outcome.parts],
        )
        for files in tables.values()
    ]
