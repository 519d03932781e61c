"""One run, from a config's path to published files and a Result."""

import tempfile
import time
import traceback
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import polars as pl
from schema import SchemaError

from processor.api import verdict
from processor.api.execution import Execution, Keeping, Watcher
from processor.api.facts import facts_of
from processor.api.nested import findings_of
from processor.api.options import Options
from processor.api.production import Production
from processor.api.result import Result
from processor.api.staging import StagedOutput
from processor.config.model import Config
from processor.config.values import file_name
from processor.core import problems
from processor.core.errors import ConfigError, DataError, Mistakes, ProcessorError, shown
from processor.core.parts import Store
from processor.core.structs import Struct, field, replace
from processor.engine.cache import DiskCache
from processor.engine.model import Tools
from processor.engine.scheduling import Scheduler, open_scheduler, open_store
from processor.outputs.destination import Destination, Publication, open_destination, what_stands
from processor.outputs.publish import explained
from processor.outputs.whole_files import write_whole
from processor.plan.loading import open_config
from processor.readers.model import NoCache
from processor.record import files
from processor.record.causes import in_order
from processor.record.facts import Failure, RunFacts
from processor.record.model import PUBLISHED, RunRecord, previous_run, runs_folder
from processor.record.profiles import OutputProfile
from processor.record.recorder import Recorder
from processor.report.page import report_page


class _Call(Struct, frozen=True, kw_only=True):
    """What a config's run has from whoever asked for it: the user, or the run of another config."""

    run_name: str
    options: Options
    scheduler: Scheduler
    destinations: list[Destination]  # of all these runs, as they are opened
    above: tuple[Path, ...] = ()  # the configs that run this one
    store: Store | None = None  # theirs, which holds this one's output for them
    mistakes: Mistakes = field(default_factory=Mistakes)


def run_config(path: str | Path, name: str | None, options: Options) -> Result:
    """Whatever it raises has a note that says what became of the outputs."""
    destinations: list[Destination] = []
    try:
        name, mistakes = _run_name(name), Mistakes()
        config = open_config(path, options.overrides, mistakes)
        if not config.enabled:
            record = RunRecord(name=config.name, run=name, status="disabled")
            return Result(run_record=record, record_json=record.to_json(), problems=problems.for_users(problems.NONE))
        with open_scheduler(options.workers, options.scheduler) as scheduler:
            call = _Call(
                run_name=name, options=options, scheduler=scheduler, destinations=destinations, mistakes=mistakes
            )
            return _run(config, call)[0]
    except BaseException as error:
        if destinations or not isinstance(error, ProcessorError):
            error.add_note(what_stands(destinations))
        raise


def _run_name(name: str | None) -> str:
    try:
        name = file_name(time.strftime("%Y-%m-%d_%H%M%S") if name is None else str(name))
    except SchemaError as error:
        raise ConfigError(f'The run name cannot be "{name}". {error.errors[0]}') from None
    if files.is_reserved(name):
        raise ConfigError(f'The run name cannot be "{name}", which the record needs for itself. Choose another.')
    return name


def _run(config: Config, call: _Call) -> tuple[Result, Execution]:
    with ExitStack() as stack:
        with explained(config):
            destination = stack.enter_context(open_destination(config))
            call.destinations.append(destination)
            staging = stack.enter_context(destination.folder.staging())
            with destination.folder.locked():
                destination.finish_earlier()
                files.clear_reserved_names(destination.folder.path, config.name)
            log = files.RunLog(destination.folder.path / files.run_folder(config.name, call.run_name))
            stack.callback(log.close)
            run = _Run(call, destination, staging, log)
        with run.recording_failure():
            run.fetch()
            run.plan()
            output = run.execute()
            run.judge()
            if output is None:  # a task of another config, which had done well, has failed when it was done again
                raise DataError("A file changed while it was being read. Run the config again.")
            return run.publish(output), run.execution


class _Run:
    """The steps of one config's run."""

    def __init__(self, call: _Call, destination: Destination, staging: Path, log: files.RunLog) -> None:
        self._call, self._destination, self._staging, self._log = call, destination, staging, log
        self._config = config = destination.config
        self._folder = folder = destination.folder
        self._record_folder = files.run_folder(config.name, call.run_name)
        self._listed_in = folder.shown(f"{self._record_folder}/{files.PROBLEMS}")
        folder.bring([f"{runs_folder(config.name)}/{PUBLISHED}"])
        self._recorder = Recorder(config, call.run_name, previous_run(folder.path, config.name))
        self.execution = Execution(config, call.scheduler, Watcher(log.write, call.options.progress))
        self._production = Production(self.execution, staging, call.scheduler)
        self._scratch = self._scratch_folder()
        self._store = call.store or open_store(Path(self._scratch.name), call.scheduler)
        log.write(f"Run {call.run_name} of {shown(config.path)}")
        if destination.finished_run:
            self.execution.findings.notes.append(
                f"The run {destination.finished_run} had been stopped as it published. Its work was finished first."
            )

    def _scratch_folder(self) -> "tempfile.TemporaryDirectory[str]":
        """Beside the output, which a cluster shares; or in the system's folder, if a local Result is to keep it."""
        parent: Path | None = self._staging
        if self._call.options.keeps_tables:
            parent = self._folder.path if self._call.scheduler.is_cluster else None
        return tempfile.TemporaryDirectory(prefix=".scratch-", dir=parent, ignore_cleanup_errors=True)

    def fetch(self) -> None:
        options, findings = self._call.options, self.execution.findings
        if self._config.sources and not options.offline and not self._call.mistakes.messages:
            from processor.sources.fetch import fetch

            fetched = fetch(self._config, options.progress)
            findings.problems += fetched.problems
            findings.notes.append(fetched.tally)

    def plan(self) -> None:
        mistakes = self._call.mistakes
        self.execution.make_plan(mistakes, self._call.above)
        if mistakes.messages and self._problems().height:  # then the downloads that failed are the cause
            raise verdict.too_many(self._config, self._problems(), self._listed_in)
        mistakes.raise_any()

    def execute(self) -> StagedOutput | None:
        call, execution = self._call, self.execution
        for name, config in execution.nested_configs().items():
            execution.take_config(name, self._run_nested(config))
        cache = DiskCache() if call.options.use_cache else NoCache()
        execution.start(Tools(store=self._store, cache=cache, workers=call.scheduler.workers), self._keeping)
        return self._production.stage(cache)

    @property
    def _keeping(self) -> Keeping:
        return "output" if self._call.above else "every result" if self._call.options.keeps_tables else "nothing"

    def _run_nested(self, config: Config) -> Execution | None:
        call, findings = self._call, self.execution.findings
        if not config.enabled:
            findings.notes.append(f"{shown(config.path)} is not enabled, and adds no rows.")
            return None
        if call.options.overrides.output and config.name != self._config.name:
            config = replace(config, output=replace(config.output, path=self._config.output.path))
        above = (*call.above, self._config.path.resolve())
        try:
            result, execution = _run(config, replace(call, above=above, store=self._store, mistakes=Mistakes()))
        except ProcessorError as error:
            raise verdict.of_same_status(error, f"{shown(config.path)} failed:\n{error}") from None
        findings.absorb(findings_of(result))
        return execution

    def judge(self) -> None:
        execution = self.execution
        verdict.judge(self._config, self._facts(), execution.accounts.errors, self._problems(), self._listed_in)

    def publish(self, output: StagedOutput) -> Result:
        """The record is staged with the table, so that neither is published without the other."""
        self._note_outdated_files()
        with ThreadPoolExecutor(1) as thread:  # hashing the output takes the core that the report leaves idle
            remembering = thread.submit(self._production.remember, output)
            result, contents = self._recorded(output.profile)
            with explained(self._config):
                _write_files(self._staging, contents)
            remembering.result()
        self._destination.publish(
            Publication(
                run=self._call.run_name,
                staging=self._staging,
                schema=output.profile.schema,
                descriptions=output.descriptions,
                record_files=[name for name, content in contents.items() if content is not None],
                obsolete=[name for name, content in contents.items() if content is None],
            )
        )
        self._close_log(result.run_record, "Published.")
        self._mark_downloads(self.execution.accounts.read_errors)
        if table := result.run_record.output:
            result.output_paths = self._destination.places(table.files, table.database)
        if self._keeping == "every result":
            result.output, result.tables = self.execution.output(), self._production.results()
            result.scratch = self._scratch
        return result

    def _note_outdated_files(self) -> None:
        outdated = [name for name in self._recorder.no_longer_written() if self._folder.holds(name)]
        self.execution.accounts.findings.notes += [
            f"{self._folder.shown(name)} is from an earlier run, since `formats` no longer lists it."
            for name in outdated
        ]

    @contextmanager
    def recording_failure(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            if not isinstance(error, ProcessorError):
                self._log.write("".join(traceback.format_exception(error)))
            if not (self._destination.is_published or self._destination.is_half_done):  # else it has its record
                with suppress(OSError, ProcessorError):  # the first error is the one to report
                    self._record_failure(error)
            raise
        finally:
            if self._keeping != "every result":
                self._scratch.cleanup()

    def _record_failure(self, error: BaseException) -> None:
        failure = verdict.failure_of(error)
        result, contents = self._recorded(failure)
        _write_files(self._folder.path, contents)
        self._folder.send(list(contents))
        if isinstance(error, ProcessorError):
            error.result = result
        self._close_log(result.run_record, failure.message)
        self._mark_downloads({file: fault for file, fault in self.execution.accounts.read_errors.items() if fault})

    def _recorded(self, ending: OutputProfile | Failure) -> tuple[Result, files.Contents]:
        """A Result without its tables, and the files of its record."""
        facts, found = self._facts(), self._problems()
        record = self._recorder.record(facts, found, ending)
        result = Result(
            run_record=record,
            record_json=record.to_json(),
            problems=problems.for_users(found),
            folder=self._folder.shown(self._record_folder),
            config=self._config,
        )
        return result, files.record_files(
            record,
            encoded=result.record_json,
            report=report_page(record),
            listing=result.problems,
            findings=facts.findings,
        )

    def _facts(self) -> RunFacts:
        return facts_of(self.execution, self._production.descriptions, self._production.reuse)

    def _problems(self) -> pl.DataFrame:
        findings = self.execution.accounts.findings
        findings.problems = [in_order(findings.problems)]  # so that they are sorted once
        return findings.problems[0]

    def _close_log(self, record: RunRecord, last_line: str) -> None:
        for line in (*record.notes, *record.warnings, *record.drift, last_line):
            self._log.write(line)
        with suppress(ConfigError):
            self._folder.send([f"{self._record_folder}/{files.LOG}"])

    def _mark_downloads(self, read_errors: dict[str, str | None]) -> None:
        if self._config.sources:
            from processor.sources.downloads import record_reading

            record_reading(self._config, read_errors)


def _write_files(folder: Path, contents: files.Contents) -> None:
    """Side by side, since millions of problems are written twice."""

    def write(name: str) -> None:
        path = folder / name
        if (content := contents[name]) is None:
            path.unlink(missing_ok=True)
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            write_whole(path, content)

    with ThreadPoolExecutor(2) as threads:
        list(threads.map(write, contents))
