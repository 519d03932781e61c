"""Run a config's tasks again with a tracer, publish nothing, and say where values came from and records went."""

import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from processor.api.execution import Execution, Watcher
from processor.api.options import Progress, no_progress
from processor.api.verdict import together
from processor.config.document import Text
from processor.config.model import Config
from processor.core import problems
from processor.core.errors import ConfigError, DataError, Mistakes, Where, did_you_mean, listed, shown
from processor.core.parts import Stream
from processor.core.structs import Struct, field
from processor.core.tables import FOLLOWED, Table, repeated
from processor.core.tracing import Tracer
from processor.engine.cache import DiskCache
from processor.engine.model import RecordPlace, Tools
from processor.engine.scheduling import Scheduler, open_scheduler, open_store
from processor.operations.formulas import check_condition, holds
from processor.plan.tasks import Task
from processor.record.model import RunRecord
from processor.record.recorder import input_file
from processor.report.explanation import Explanation, explained_rows
from processor.sources.files import SourceFile

MOST_ROWS = 10


def explain(
    config: Config,
    where: Mapping[str, str],
    record: str | None,
    run: RunRecord | None = None,
    progress: Progress = no_progress,
) -> Explanation:
    """`run` is the run that is asked about, whose files must not have changed since."""
    if not where and not record:
        raise ConfigError(
            "Say what to explain: output rows, as --where parcel_id=007, or a record, as --line a.csv:14."
        )
    if not config.enabled:
        raise ConfigError(f"{shown(config.path)} is not enabled, so it has nothing to explain.")
    with tempfile.TemporaryDirectory() as scratch, open_scheduler(None, None) as scheduler:
        planned = _planned(config, scheduler, Watcher(progress=progress), ())
        if run:
            _refuse_changed_files(planned.execution, run)
        store = open_store(Path(scratch), scheduler)
        tracer = Tracer(store)
        followed = _place_of(record, planned) if record else None
        tools = Tools(store=store, cache=DiskCache(), workers=scheduler.workers, tracer=tracer, followed=followed)
        found = _executed(planned, tools, where)
        fates = [fate for each in planned.with_nested() for fate in each.execution.accounts.findings.fates]
        return Explanation(
            asked=" and ".join(filter(None, [record, *(f"{name}={value}" for name, value in where.items())])),
            matching_rows=found.count,
            values=explained_rows(found.rows, planned.execution.output_columns, tracer),
            fates=list(dict.fromkeys(fates)),
        )


class _Planned(Struct, frozen=True):
    execution: Execution
    nested: Mapping[str, "_Planned"]

    def with_nested(self) -> Iterator["_Planned"]:
        for inner in self.nested.values():
            yield from inner.with_nested()
        yield self


def _planned(config: Config, scheduler: Scheduler, watcher: Watcher, above: tuple[Path, ...]) -> _Planned:
    execution, mistakes = Execution(config, scheduler, watcher), Mistakes()
    execution.make_plan(mistakes, above)
    mistakes.raise_any()
    inner, chain = execution.nested_configs(), (*above, config.path.resolve())
    return _Planned(
        execution, {name: _planned(inner[name], scheduler, watcher, chain) for name in inner if inner[name].enabled}
    )


class _Found(Struct):
    """The output rows that are asked about."""

    where: Mapping[str, str]
    follows: bool
    count: int = 0
    seen: int = 0
    rows: list[tuple[int, Table]] = field(default_factory=list)  # the first few, each with its number from 1

    def look_in(self, task: Task, stream: Stream) -> None:
        place = Where("--where")
        condition = {Text.at(place, name): [Text.at(place, value)] for name, value in self.where.items()}
        check_condition(condition, stream.schema)
        for table in (part.table() for part in stream.parts):
            is_asked = holds(condition, table, stream.schema, lambda table, failure: None)
            is_asked &= table.column(FOLLOWED).is_not_null() if self.follows else repeated("", True, table.height)
            positions = is_asked.arg_true()
            for position in positions.head(MOST_ROWS - len(self.rows)):
                self.rows.append((self.seen + position + 1, Table.of(table.slice(position, 1).frame())))
            self.count, self.seen = self.count + len(positions), self.seen + table.height


def _executed(planned: _Planned, tools: Tools, where: Mapping[str, str] | None) -> _Found:
    """`where` is None for a config that another takes."""
    execution = planned.execution
    for name, inner in planned.nested.items():
        _executed(inner, tools, None)
        execution.take_config(name, inner.execution)
    execution.start(tools, "output" if where is None else "nothing")
    while True:
        found = _Found(where or {}, follows=tools.followed is not None)
        execution.attempt(found.look_in if where is not None else lambda task, rows: None, execution.graph.every_task)
        if not execution.settle_by_siblings():
            break
    if execution.accounts.errors:
        raise together(execution.accounts.errors, problems.NONE)
    return found


def _place_of(record: str, planned: _Planned) -> RecordPlace:
    """From FILE:LINE or FILE:SHEET:LINE, where FILE is the end of a file's path."""
    rest, _, line = record.rpartition(":")
    if not rest or not line.strip().isdecimal():
        raise ConfigError(f'--line cannot be "{record}". Write a file and a line number, as sales.csv:14.')
    files: dict[str, SourceFile] = {}
    for execution in (each.execution for each in planned.with_nested()):
        root = execution.config.root or Path()
        files |= {shown(root / file.name): file.match.file for file in execution.files}
    name, _, sheet = rest.rpartition(":")
    for text, of_sheet in ((rest, None), (name, sheet)):
        end = "/" + text.replace("\\", "/").removeprefix("./").lstrip("/")
        found = [path for path in files if f"/{path}".endswith(end) or Path(path).absolute().as_posix() == text]
        found = [path for path in found if files[path].name == end[1:]] or found
        if len(found) > 1:
            raise ConfigError(f'--line: "{text}" could be {listed(found, 5)}. Give more of its path.')
        if found:
            return RecordPlace(files[found[0]], int(line), of_sheet)
    raise ConfigError(f'--line: the config reads no file "{rest}". {did_you_mean(rest, files)}')


def _refuse_changed_files(execution: Execution, run: RunRecord) -> None:
    sources = (source for file in execution.files for source in (file.match.file, file.match.layout) if source)
    if changed := sorted({file.file for file in set(map(input_file, sources)).symmetric_difference(run.inputs)}):
        raise DataError(f"{listed(changed, 5)} changed since the run {run.run}. Run the config again, then explain.")
