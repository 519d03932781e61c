"""A run's use of the plan and the engine. The runner sees them only through this."""

from collections.abc import Callable, Sequence
from pathlib import Path

from processor.api.nested import as_input
from processor.api.options import Options
from processor.api.result import Result
from processor.config.formulas import Formula
from processor.config.model import Config
from processor.core.errors import Mistakes, ProcessorError
from processor.core.ledger import Findings
from processor.core.parts import Part, Store, Stream
from processor.engine.books import Books
from processor.engine.cache import DiskCache
from processor.engine.flow import Flow
from processor.engine.scheduling import Scheduler
from processor.mapping.country import country_columns
from processor.plan.build import Plan, make_plan
from processor.plan.jobs import FileJob, distinct_rows
from processor.readers.model import NoCache
from processor.record.facts import ColumnSource, RunFacts


class Execution:
    """Its methods are called in the order in which they stand. `facts` may be called at any time."""

    def __init__(self, config: Config, options: Options, scheduler: Scheduler, log: Callable[[str], None]) -> None:
        self._config, self._options, self._scheduler = config, options, scheduler
        self._books = Books(log)
        self._jobs: list[FileJob] = []
        self._plan: Plan
        self._flow: Flow

    @property
    def findings(self) -> Findings:
        return self._books.findings

    @property
    def errors(self) -> Sequence[ProcessorError]:
        """Those that did not stop the other files from being read."""
        return self._books.errors

    @property
    def read_errors(self) -> dict[str, str | None]:
        """For each fetched file that was read: what was wrong with it, or None."""
        return self._books.read_errors

    def plan(self, mistakes: Mistakes, above: tuple[Path, ...]) -> None:
        self._plan = make_plan(self._config, mistakes, above)
        self._jobs = [job for stage in self._plan.stages.values() for job in stage.jobs]

    def start(self, scratch: Path, memory: int, keeps_every_result: bool) -> None:
        options = self._options
        self.findings.absorb(self._plan.findings)
        store = Store(scratch, 0 if self._scheduler.is_cluster else memory)
        cache = DiskCache() if options.use_cache else NoCache()
        self._flow = Flow(self._plan, self._scheduler, store, cache, self._books, options.progress, keeps_every_result)

    def nested_configs(self) -> dict[str, Config]:
        return {other.name: self._plan.nested[other.path] for other in self._config.other_configs}

    def take_input(self, name: str, result: Result | None) -> None:
        """A nested config's result, or None if it is not enabled."""
        self._flow.results[name] = as_input(result, self._flow.store, self.findings) if result else Stream({}, [])

    def output(self) -> Stream:
        """The work is done as its parts are taken."""
        stream = self._flow.result(self._config.last.name)
        schema = self._plan.output_columns(stream.schema)
        constants = country_columns(self._config.country, stream.schema)

        def finished(part: Part) -> Part:
            table = part.table().conformed(schema)
            filled = [table.frame([name]).to_series().fill_null(value) for name, value in constants.items()]
            return part.with_table(table.with_columns(filled))

        return Stream(schema, map(finished, stream.parts))

    def keep(self, part: Part) -> list[Part]:
        """A part of the output, in memory or in the scratch folder."""
        return self._flow.store.keep(part)

    def finish(self) -> None:
        self._flow.finish()
        if not self.errors:  # else the joins were not made, and every file would seem to lack columns
            self._books.close(self._plan)

    def tables(self) -> dict[str, Stream]:
        return {name: self._flow.results[name] for name in self._config.operations if name in self._flow.results}

    def facts(self) -> RunFacts:
        return RunFacts(
            files=self._books.files,
            operations=list(self._books.operations.values()),
            findings=self.findings,
            inputs=[file for job in self._jobs for file in (job.match.file, job.match.layout) if file],
            columns=self._column_sources(),
        )

    def _column_sources(self) -> dict[str, ColumnSource]:
        origins: dict[str, dict[str, None]] = {}
        descriptions: dict[str, str] = {}
        for row in distinct_rows(job.rows for job in self._jobs):
            for name in row.columns:
                codes = f" (codes: {row.codes})" if row.codes and name == row.new_name else ""
                origins.setdefault(name, {})[(row.origin or "none") + codes] = None
                descriptions[name] = descriptions.get(name) or row.description
        for operation in self._config.operations.values():
            for name, rule in {**operation.settings.get("values", {}), **operation.columns}.items():
                origin = f"= {rule.text}" if isinstance(rule, Formula) else f"by cases, in {operation.name}"
                origins[name] = {origin: None}
        return {name: ColumnSource(list(found), descriptions.get(name, "")) for name, found in origins.items()}
