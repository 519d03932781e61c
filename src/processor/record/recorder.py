"""Make a run's record from its facts."""

import datetime
import hashlib
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import polars as pl

from processor import __version__
from processor.config.data_types import type_name
from processor.config.model import Config
from processor.core.errors import shown
from processor.core.structs import replace
from processor.operations.registry import TYPES
from processor.outputs.publish import database_shown, file_names
from processor.record import joins, model
from processor.record.causes import causes_of
from processor.record.changes import changes
from processor.record.drift import drift_warnings
from processor.record.facts import ColumnSource, Failure, RunFacts
from processor.record.files import PUBLISHED_PROBLEMS
from processor.record.profiles import OutputProfile
from processor.record.unmapped import unmapped_texts
from processor.sources.files import SourceFile

_MOST_UNMAPPED = 500  # in run.json and the report; the CSV has them all
_LIBRARIES = (
    *("polars", "numpy", "yaml", "schema", "pyarrow", "pandas", "duckdb", "fastexcel", "olefile", "pypdfium2"),
    *("lxml.etree", "pyreadstat", "xlsxwriter", "psycopg", "httpx", "distributed"),
)


class Recorder:
    """Made as the run starts."""

    def __init__(self, config: Config, run: str, previous: model.RunRecord | None) -> None:
        self._config, self._run, self._previous = config, run, previous
        self._started, self._clock = datetime.datetime.now().astimezone(), time.perf_counter()

    def record(self, facts: RunFacts, problems: pl.DataFrame, ending: OutputProfile | Failure) -> model.RunRecord:
        config = self._config
        failure = ending if isinstance(ending, Failure) else None
        merges = {name for name, operation in config.operations.items() if TYPES[operation.type].joins}
        unmapped = unmapped_texts(facts.findings)
        record = model.RunRecord(
            name=config.name,
            description=config.description,
            run=self._run,
            status="failed" if failure else "done",
            error=failure.message if failure else None,
            stopped_by=failure.stopped_by if failure else None,
            started=self._started.isoformat(timespec="seconds"),
            seconds=round(time.perf_counter() - self._clock, 3),
            config=model.ConfigUsed(
                path=shown(config.path), text=config.text, var_map_and_codes=_fingerprint(config.own_files[1:])
            ),
            versions=_versions(),
            inputs=[input_file(file) for file in {file.name: file for file in facts.inputs}.values()],
            ledger=model.Ledger(files=list(facts.files), operations=list(facts.operations)),
            reuse=facts.reuse,
            last_operation=config.last.name,
            output=None if isinstance(ending, Failure) else self._output(facts, ending),
            problems=model.Problems(
                count=problems.height,
                allowed=config.max_problems.text,
                causes=causes_of(problems),
                kept_in=PUBLISHED_PROBLEMS if problems.height and not failure else None,
            ),
            unmapped=model.Unmapped(count=len(unmapped), texts=unmapped[:_MOST_UNMAPPED]),
            notes=list(dict.fromkeys(facts.findings.notes)),
            warnings=list(dict.fromkeys(facts.findings.warnings)),
            drift=drift_warnings(facts.files, merges),
            repeats=list(joins.repeats(facts.operations)),
        )
        if not (previous := self._previous):
            return record
        compared = model.PreviousRun(run=previous.run, started=previous.started, changes=[*changes(previous, record)])
        return replace(record, previous=compared)

    def no_longer_written(self) -> list[str]:
        earlier = self._previous.output.ever_written if self._previous and self._previous.output else []
        return [name for name in earlier if name not in file_names(self._config)]

    def _output(self, facts: RunFacts, profile: OutputProfile) -> model.OutputTable:
        files = file_names(self._config)
        columns: list[model.OutputColumn] = []
        for name, dtype in profile.schema.items():
            source = facts.columns.get(name, ColumnSource())
            columns.append(
                model.OutputColumn(
                    name=name,
                    type=type_name(dtype),
                    description=source.description,
                    origin=list(source.origins),
                    filled=profile.filled[name],
                    plot=profile.plot(name),
                )
            )
        return model.OutputTable(
            files=files,
            database=database_shown(self._config),
            ever_written=sorted({*files, *self.no_longer_written()}),
            rows=profile.rows,
            columns=columns,
        )


def _versions() -> dict[str, str]:
    """Of the libraries that this run has used."""
    used = {name: getattr(sys.modules.get(name), "__version__", None) for name in _LIBRARIES}
    libraries = {name: str(version) for name, version in used.items() if version}
    return {"processor": __version__, "python": sys.version.split()[0], **libraries}


def _fingerprint(paths: Sequence[Path]) -> str:
    digest = hashlib.sha256()
    for path in paths:
        for file in sorted(path.iterdir()) if path.is_dir() else [path]:
            with suppress(OSError):
                digest.update(file.read_bytes())
    return digest.hexdigest()


def input_file(file: SourceFile) -> model.InputFile:
    return model.InputFile(file=file.name, size=file.size, modified=_moment(file.modified))


def _moment(seconds: float) -> str:
    return datetime.datetime.fromtimestamp(max(0, seconds), datetime.UTC).isoformat()
