"""What a run hands back."""

import json
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

import polars as pl

from processor.config.model import Config
from processor.core.errors import ConfigError, did_you_mean
from processor.core.parts import Stream
from processor.core.structs import Struct, field
from processor.core.tables import is_output
from processor.record.model import RecordJson, RunRecord
from processor.report.page import notebook_view
from processor.report.summary import summary

if TYPE_CHECKING:
    import pandas as pd


class Result(Struct, eq=False, kw_only=True, dict=True):
    run_record: RunRecord
    record_json: bytes  # what run.json holds
    problems: pl.DataFrame  # what problems.csv holds, with the true text
    folder: str | None = None  # of the run's record
    output_paths: list[str] = field(default_factory=list)
    output: Stream | None = None
    tables: Mapping[str, Callable[[], Stream]] = field(default_factory=dict)
    config: Config | None = None
    scratch: object = None  # keeps the folder of its larger tables for as long as it lives

    @cached_property
    def record(self) -> RecordJson:
        """run.json, as a dict."""
        record: RecordJson = json.loads(self.record_json)
        return record

    def summary(self) -> str:
        """What the command line prints."""
        return summary(self.run_record, self.folder, self.output_paths)

    def to_polars(self) -> pl.DataFrame:
        """The output."""
        return _collected(self.output) if self.output else pl.DataFrame()

    def to_pandas(self) -> "pd.DataFrame":
        """The output, with Arrow-backed columns, so that integers with nulls stay exact."""
        return self.to_polars().to_pandas(use_pyarrow_extension_array=True)

    def table(self, name: str) -> pl.DataFrame:
        """The result of any operation."""
        if name not in self.tables:
            advice = (
                did_you_mean(name, self.tables)
                if self.tables
                else "Only processor.run() keeps the operations' results."
            )
            raise ConfigError(f'There is no result "{name}". {advice}')
        return _collected(self.tables[name]())

    def head(self, rows: int = 5) -> pl.DataFrame:
        """The output's first rows."""
        return _collected(self.output, rows) if self.output else pl.DataFrame()

    def explain(self, record: str | None = None, /, **where: object) -> pl.DataFrame:
        """Where the values of the output rows with these values came from; or, given "sales.csv:14", where that
        record went. It reads the files again, and publishes nothing."""
        from processor.api.explaining import explain

        if self.config is None or not self.config.enabled:
            raise ConfigError(f"{self.run_record.name} is not enabled, so it has nothing to explain.")
        values = {name: "" if value is None else str(value) for name, value in where.items()}
        return explain(self.config, values, record, self.run_record).to_polars()

    def __repr__(self) -> str:
        record = self.run_record
        rows = record.output.rows if record.output else 0
        return f"<Result {record.name}: {record.status}, {rows:,} rows, {self.problems.height:,} problems>"

    def _repr_html_(self) -> str:
        return notebook_view(self.run_record, self.head(), self.folder)


def _collected(stream: Stream, most: int | None = None) -> pl.DataFrame:
    schema = {name: dtype for name, dtype in stream.schema.items() if is_output(name)}
    frames = [pl.DataFrame(schema=schema)]
    for part in stream.parts:
        if most is not None and most <= 0:
            break
        table = part.table(schema)
        frames.append((table if most is None else table.head(most)).typed_frame(schema))
        most = None if most is None else most - table.height
    return pl.concat(frames)
