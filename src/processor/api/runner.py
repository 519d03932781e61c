"""One run, from a config's path to published files and a Result."""

import json
import tempfile
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path

from schema import SchemaError

from processor.api.nested import as_input
from processor.api.result import Result
from processor.config.load import Overrides
from processor.config.model import Config
from processor.config.values import file_name
from processor.core import problems
from processor.core.errors import ConfigError, DataError, Mistakes, ProcessorError, counted, first_line, shown
from processor.core.limits import MB
from processor.core.parts import Part, Store, Stream
from processor.core.tables import Schema
from processor.engine.books import Progress
from processor.engine.cache import DiskCache
from processor.engine.flow import Flow
from processor.engine.scheduling import Scheduler, open_scheduler
from processor.mapping.country import country_columns
from processor.outputs import publish
from processor.outputs.destination import open_destination
from processor.outputs.whole_files import write_whole
from processor.plan.build import Plan, make_plan
from processor.plan.loading import open_config
from processor.readers.model import NoCache
from processor.record.causes import causes_of, explained
from processor.record.model import FORMAT_VERSION, PUBLISHED, Record
from processor.record.profiles import OutputProfile
from processor.record.recorder import UNMAPPED, Recorder
from processor.sources.downloads import record_reading

_IN_MEMORY = 96 * MB
_IN_MEMORY_FOR_LIBRARY = 512 * MB


@dataclass(frozen=True)
class Options:
    overrides: Overrides
    # These two are handed in, since showing a run comes after running it.
    load_report: Callable[[], Callable[[Record], str]]
    show: Callable[[Result], str]
    use_cache: bool = True
    offline: bool = False
    workers: int | None = None
    scheduler: str | None = None
    progress: Progress = lambda label, done, total: None
    keep: bool = True  # the tables, for the Result


def run_config(path: str | Path, name: str | None, options: Options) -> Result:
    try:
        name = file_name(time.strftime("%Y-%m-%d_%H%M%S") if name is None else str(name))
    except SchemaError as error:
        raise ConfigError(f'The run name cannot be "{name}". {error.errors[0]}') from None
    mistakes = Mistakes()
    config = open_config(path, options.overrides, mistakes)
    if not config.enabled:
        record = {"format": FORMAT_VERSION, "name": config.name, "run": name, "status": "disabled"}
        return Result(record, problems.for_users(problems.NONE), None, options.show)
    with open_scheduler(options.workers, options.scheduler) as scheduler:
        return _Run(config, name, options, scheduler, (), mistakes).execute()


@dataclass
class _Run:
    config: Config
    name: str
    options: Options
    scheduler: Scheduler
    above: tuple[Path, ...]  # the configs that run this one
    mistakes: Mistakes
    plan: Plan | None = None
    profile: OutputProfile | None = None

    def execute(self) -> Result:
        config = self.config
        with ExitStack() as stack:
            with publish.explained(config):
                self.destination = stack.enter_context(open_destination(config))
                self.staging = stack.enter_context(publish.staging_folder(self.destination.folder))
                self.recorder = stack.enter_context(closing(Recorder(config, self.name, self.destination.folder)))
            scratch = self._scratch(stack)
            result = Result(
                {}, problems.NONE, self.destination.shown(self.recorder.folder), self.options.show, scratch=scratch
            )
            try:
                self._produce(result, Path(scratch.name))
                return self._conclude(result, None)
            except BaseException as error:
                if not isinstance(error, ProcessorError):
                    self.recorder.log("".join(traceback.format_exception(error)))
                self._conclude(
                    result,
                    str(error) if isinstance(error, ProcessorError) else f"{type(error).__name__}: {first_line(error)}",
                )
                if isinstance(error, ProcessorError):
                    error.result = result
                raise

    def _scratch(self, stack: ExitStack) -> "tempfile.TemporaryDirectory[str]":
        """Beside the output, which a cluster shares; or in the system's folder, if a local Result is to keep it."""
        outlives = self.options.keep and not self.scheduler.is_cluster
        parent = None if outlives else self.destination.folder if self.options.keep else self.staging
        scratch = tempfile.TemporaryDirectory(prefix=".scratch-", dir=parent, ignore_cleanup_errors=True)
        if not self.options.keep:
            stack.callback(scratch.cleanup)
        return scratch

    def _produce(self, result: Result, scratch: Path) -> None:
        config, options, books = self.config, self.options, self.recorder.books
        if config.sources and not options.offline and not self.mistakes.messages:
            from processor.sources.fetch import fetch

            fetched = fetch(config, options.progress)
            books.findings.problems += fetched.problems
            books.findings.notes.append(fetched.tally)
        self.plan = plan = make_plan(config, self.mistakes, self.above)
        if self.mistakes.messages and books.findings.problems:  # then the downloads that failed are the cause
            raise DataError(self._stopped_by_problems())
        self.mistakes.raise_any()
        books.findings.absorb(plan.findings)
        keeps_all = options.keep and not self.above
        budget = _IN_MEMORY_FOR_LIBRARY if keeps_all else _IN_MEMORY
        store = Store(scratch, 0 if self.scheduler.is_cluster else budget)
        cache = DiskCache() if options.use_cache else NoCache()
        flow = Flow(plan, self.scheduler, store, cache, books, options.progress, keeps_all)
        for own in config.other_configs:
            flow.results[own.name] = self._nested(plan.nested[own.path], store)

        stream = flow.result(config.last.name)
        schema = plan.output_columns(stream.schema)
        self.profile, kept = OutputProfile(schema), []
        with closing(publish.Writers(config, schema, self.staging, self.destination.folder)) as writers:
            for part in self._finished(stream, schema):
                if not books.errors:
                    writers.write(table := part.table())
                    self.profile.add(table)
                    kept += flow.store.keep(part) if options.keep else []
                    del table
                del part  # not to be held while the next is made
            options.load_report()  # while the writers' threads finish
        flow.finish()
        if not books.errors:  # else the joins were not made, and every file would seem to lack columns
            books.close(plan)
        self._judge()
        result.output = Stream(schema, kept)
        result.tables = {name: flow.results[name] for name in config.operations if name in flow.results}

    def _finished(self, stream: Stream, schema: Schema) -> Iterator[Part]:
        constants = country_columns(self.config.country, stream.schema)

        def finish(part: Part) -> Part:
            table = part.table().conformed(schema)
            filled = [table.frame([name]).to_series().fill_null(value) for name, value in constants.items()]
            return part.with_table(table.with_columns(filled))

        return map(finish, stream.parts)

    def _nested(self, config: Config, store: Store) -> Stream:
        findings = self.recorder.books.findings
        if not config.enabled:
            findings.notes.append(f"{shown(config.path)} is not enabled, and adds no rows.")
            return Stream({}, [])
        if self.options.overrides.output and config.name != self.config.name:
            config = replace(config, output=replace(config.output, path=self.config.output.path))
        chain = (*self.above, self.config.path.resolve())
        try:
            inner = _Run(
                config, self.name, replace(self.options, keep=True), self.scheduler, chain, Mistakes()
            ).execute()
        except ProcessorError as error:
            raise type(error)(f"{shown(config.path)} failed:\n{error}") from None
        return as_input(inner, store, findings)

    def _judge(self) -> None:
        books = self.recorder.books
        if books.errors:
            messages = list(dict.fromkeys(map(str, books.errors)))
            more = [f"... and {len(messages) - 10:,} more like these."] if len(messages) > 10 else []
            found = explained(causes_of(self.recorder.problems()), 5)
            raise type(max(books.errors, key=lambda error: error.status))(
                "\n".join(filter(None, [*messages[:10], *more, found]))
            )
        for account in (*books.files, *books.operations.values()):
            if not account.balances:
                raise DataError(
                    f"The ledger does not balance, so nothing was published. Please report this fault: {account}"
                )
        records = sum(account.rows_out + account.reasons.get("set aside as problems", 0) for account in books.files)
        if not self.config.max_problems.allows(
            self.recorder.problems().height, records or books.operations[self.config.last.name].rows_in
        ):
            raise DataError(self._stopped_by_problems())

    def _stopped_by_problems(self) -> str:
        found = self.recorder.problems()
        return (
            f"Stopped by {counted(found.height, 'problem')}, where max-problems is {self.config.max_problems.text}. "
            f"All are in {self.destination.shown(self.recorder.folder)}/problems.csv\n\n{explained(causes_of(found))}"
        )

    def _conclude(self, result: Result, error: str | None) -> Result:
        config, recorder, destination = self.config, self.recorder, self.destination
        result.record = recorder.describe(self.plan, self.profile, publish.file_names(config), error)
        result.problems = problems.for_users(recorder.problems())
        is_small = sum(len(file.columns) + 5 for file in recorder.books.files) < 1000  # indenting is slow
        text = json.dumps(result.record, indent=1 if is_small else None, ensure_ascii=False)
        files: dict[str, str | bytes] = {
            **recorder.tables(result.problems),
            "report.html": self.options.load_report()(result.record),
            "run.json": text,
        }
        with publish.explained(config):
            if not error:
                with publish.folder_lock(destination.folder):
                    destination.publish(self.staging)
                    write_whole(recorder.folder.parent / PUBLISHED, text)
                result.output_paths = [
                    destination.shown(destination.folder / name) for name in publish.file_names(config)
                ]
            (recorder.folder / UNMAPPED).unlink(missing_ok=True)
            for name, content in files.items():
                write_whole(recorder.folder / name, content)
            for line in (
                *result.record["notes"],
                *result.record["warnings"],
                *result.record["drift"],
                error or "Published.",
            ):
                recorder.log(line)
            destination.keep_record([recorder.folder, *([] if error else [recorder.folder.parent / PUBLISHED])])
        if config.sources:
            record_reading(config, {file: own for file, own in recorder.books.read_errors.items() if own or not error})
        return result
