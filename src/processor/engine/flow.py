"""Pull rows through the operations. A result is a stream of parts, so few are in memory at once."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import chain

import polars as pl

from processor.config.model import FilesInput
from processor.config.var_map import VarMap
from processor.core.ledger import Findings, OperationAccount
from processor.core.parts import Part, Store, Stream
from processor.core.tables import HIDDEN, Schema, Table
from processor.engine.books import Books, Progress
from processor.engine.combining import Combined, combine
from processor.engine.feed import Feed, reading_order
from processor.engine.reading import Outcome, Setting, is_swarm_of, read_jobs
from processor.engine.scheduling import Scheduler, appetite
from processor.mapping.rows import Mapper
from processor.operations.model import Side, Work
from processor.operations.steps import Steps, columns_after
from processor.plan.build import Plan, Stage, united
from processor.readers.model import Cache

_BATCH_CELLS = 500_000
_LARGE_FILE = 500 << 20
_SWARM_SHARE = 40  # files for each task


@dataclass
class Flow:
    plan: Plan
    scheduler: Scheduler
    store: Store
    cache: Cache
    books: Books
    progress: Progress
    keep: bool = False  # every result, for the library
    head_only: bool = False
    results: dict[str, Stream] = field(default_factory=dict)  # those that can be read again

    def result(self, name: str) -> Stream:
        if name in self.results:
            return self.results[name]
        stage, users = self.plan.stages[name], self.plan.users_of(name)
        stream = self._run(stage, any(name in user.by_group for user in users))
        self.plan.schemas[name] = stream.schema
        readers = len(users) + (name == self.plan.config.last.name)
        if readers == 1 and not any(name in user.by_group for user in users):
            return Stream(stream.schema, self._kept(name, stream)) if self.keep else stream
        parts = self.store.keep_all(part for part in stream.parts if readers or self.keep)
        return self.results.setdefault(name, Stream(stream.schema, parts))

    def finish(self) -> None:
        """Run the operations that the output does not need: their checks count all the same."""
        for name in self.plan.stages:
            if not self.plan.users_of(name) and name != self.plan.config.last.name:
                self.result(name)

    def _kept(self, name: str, stream: Stream) -> Iterator[Part]:
        kept: list[Part] = []
        for part in stream.parts:
            kept += self.store.keep(part)
            yield part
            del part
        self.results[name] = Stream(stream.schema, kept)

    def _run(self, stage: Stage, keep_groups: bool) -> Stream:
        operation, plan = stage.operation, self.plan
        inputs = {own.name: self.result(own.name) for own in operation.inputs if not isinstance(own, FilesInput)}
        given = united([stage.file_columns, *(stream.schema for stream in inputs.values())], plan.var_map, operation)
        account = OperationAccount(name=operation.name, type=operation.type, key=list(map(str, operation.key)))
        account.inputs = {own.name: 0 for own in operation.inputs}
        self.books.operations[operation.name] = account
        mapper = Mapper(plan.var_map, plan.config.codes, account, self.books.findings)
        feed = Feed(stage, inputs, self.outcomes(stage), account, mapper)
        made = stage.kind.columns(operation, given)
        if stage.kind.run is None:
            parts = _batched(chain.from_iterable(map(feed.parts, feed.groups)), keep_groups)
        else:
            parts = self._combined(feed, given, account)
        if made is None:  # the data decides the columns
            parts = iter(kept := self.store.keep_all(parts))
            made = united([{n: given[n] for n in operation.key}, *map(_visible, kept)], VarMap(), operation)
        after = columns_after(operation, made)
        steps = Steps(operation, made, after, mapper, self.store, keep_groups)
        return Stream(after, self._counted(steps.apply(parts), account))

    def _counted(self, parts: Iterable[Part], account: OperationAccount) -> Iterator[Part]:
        for part in parts:
            account.rows_out += part.height
            yield part
            del part  # each loop that parts pass through lets go of one before the next is made
        self.books.log(f"{account.name}: {account.rows_in:,} in, {account.rows_out:,} out {account.reasons or ''}")

    def outcomes(self, stage: Stage) -> Iterator[Outcome]:
        plan, scheduler = self.plan, self.scheduler
        keys = [
            name for own in plan.stages.values() for name in (*own.operation.key, *chain(*own.operation.checks.unique))
        ]
        is_swarm = scheduler.workers > 1 and not scheduler.is_cluster and is_swarm_of(stage.jobs)
        setting = Setting(
            stage.operation,
            plan.var_map,
            plan.config.codes,
            stage.file_columns,
            stage.awaits_join,
            stage.join_key,
            frozenset(map(str, keys)),
            self.cache,
            1 if scheduler.is_cluster or is_swarm else scheduler.workers,
            min(_LARGE_FILE, sum(job.match.file.size for job in stage.jobs) // scheduler.workers),
            self.store if scheduler.is_cluster else None,
            self.head_only,
        )
        jobs, step = reading_order(stage), _SWARM_SHARE if is_swarm else 1
        shares = (jobs[start : start + step] for start in range(0, len(jobs), step))
        tasks = ((partial(read_jobs, own, setting), sum(appetite(job.match.file) for job in own)) for own in shares)
        total = sum(len(own.jobs) for own in plan.stages.values())
        self.progress("Reading", len(self.books.files), total)
        for outcomes in (scheduler.in_processes if is_swarm else scheduler).ordered(tasks, 2 * scheduler.workers):
            while outcomes:
                self.books.enter(outcomes[0], plan)
                self.progress("Reading", len(self.books.files), total)
                yield outcomes.pop(0)

    def _combined(self, feed: Feed, schema: Schema, account: OperationAccount) -> Iterator[Part]:
        stage, scheduler = feed.stage, self.scheduler
        handover = self.store if scheduler.is_cluster else None
        ahead = scheduler.workers if handover else scheduler.workers // 4

        def tasks() -> Iterator[tuple[Callable[[], Combined], int]]:
            for group in feed.groups:
                if stage.kind.joins:
                    sides = [
                        Side(side.name, self.store.keep_all(side.parts)) if handover else side
                        for side in feed.sides(group)
                    ]
                else:
                    sides = [Side(stage.operation.name, self.store.keep_all(_batched(feed.parts(group), True)))]
                # After a file has failed the run only looks for more failures, which joins would obscure.
                if sides and not self.books.errors:
                    own = OperationAccount(name=account.name, type=account.type)
                    mapper = Mapper(self.plan.var_map, self.plan.config.codes, own, Findings())
                    work = Work(stage.operation, group, sides, schema, mapper, own, self.store)
                    yield partial(combine, work, stage.feeds_join, handover), 4 * _size(work.parts) if ahead else 0
                    del work
                del sides

        for combined in scheduler.ordered(tasks(), ahead):
            account.absorb(combined.account)
            account.joins += combined.account.joins
            self.books.findings.absorb(combined.findings)
            for files, columns in combined.supplied:
                for number in files:
                    self.books.supplied[number] |= columns
            while combined.parts:
                yield combined.parts.pop(0)


def _size(parts: Iterable[Part]) -> int:
    return sum(part.content.size for part in parts if isinstance(part.content, Table))


def _visible(part: Part) -> Schema:
    return {name: dtype for name, dtype in part.scan().collect_schema().items() if not name.startswith(HIDDEN)}


def _batched(parts: Iterable[Part], keep_groups: bool) -> Iterator[Part]:
    """Every step costs a little for each part, so runs of small ones go on as one."""
    batch: list[Part] = []
    cells = 0

    def flushed() -> Iterator[Part]:
        if len(batch) > 1:
            frame = pl.concat([part.table().frame() for part in batch], how="diagonal_relaxed", rechunk=True)
            batch[:] = [Part.of(Table.of(frame), batch[0].group, frozenset().union(*(part.files for part in batch)))]
        while batch:
            yield batch.pop()

    for part in parts:
        size = (part.height + 100) * len(part.content.schema) if isinstance(part.content, Table) else _BATCH_CELLS
        if batch and (cells + size > _BATCH_CELLS or keep_groups and part.group != batch[0].group):
            yield from flushed()
        cells = cells + size if batch else size
        batch.append(part)
        del part
        if cells >= _BATCH_CELLS:
            yield from flushed()
    yield from flushed()
