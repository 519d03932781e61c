"""Open a config's last output, with its types, without a run."""

import re
import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import polars as pl

from processor.api.result import Result
from processor.config.data_types import DataType
from processor.config.model import Config
from processor.config.parser_settings import Parser
from processor.core import problems
from processor.core.errors import ConfigError, first_line, shown
from processor.core.parts import Part, Stream
from processor.core.tables import Table
from processor.outputs.destination import open_destination
from processor.readers.model import Request
from processor.record.model import last_published
from processor.sources.files import SourceFile
from processor.table_finder.reading import read_file
from processor.values.convert import convert
from processor.values.spelling import Spelling
from processor.values.sql import quoted

_BEST_FIRST = (".parquet", ".csv", ".sqlite", ".xlsx", ".gbe")


def reopen(config: Config, show: Callable[[Result], str]) -> Result:
    with open_destination(config) as destination:
        record = last_published(destination.folder, config.name)
        if record is None:
            raise ConfigError(
                f"{shown(config.path)}: no run has published to {destination.shown(destination.folder)} yet. "
                "Run it first."
            )
        name = min(record["output"]["files"], key=lambda name: _BEST_FIRST.index(Path(name).suffix))
        folder = f"runs/{config.name}/{record['run']}"
        destination.bring([name, f"{folder}/problems.csv"])
        types = {column["name"]: DataType.parse(column["type"]) for column in record["output"]["columns"]}
        try:
            frame = _read(destination.folder / name, types, config)
        except (OSError, sqlite3.Error, pl.exceptions.PolarsError) as error:
            raise ConfigError(
                f"{destination.shown(destination.folder / name)}: cannot be opened ({first_line(error)}). "
                "Run the config again."
            ) from None
        found = problems.for_users(problems.NONE)
        if record["problems"]["count"] and (listing := destination.folder / folder / "problems.csv").exists():
            found = pl.read_csv(listing.read_bytes(), schema=found.schema)
        paths = [destination.shown(destination.folder / own) for own in record["output"]["files"]]
        return Result(
            record,
            found,
            destination.shown(destination.folder / folder),
            show,
            paths,
            Stream(frame.schema, [Part.of(Table.of(frame))]),
        )


def _read(path: Path, types: dict[str, DataType], config: Config) -> pl.DataFrame:
    schema = {name: kind.dtype for name, kind in types.items()}
    if path.suffix == ".parquet":
        files = sorted(path.rglob("*.parquet")) if path.is_dir() else [path]
        return pl.scan_parquet(files, glob=False, hive_partitioning=False).select(*schema).collect()
    if path.suffix == ".csv":
        return pl.read_csv(path, schema=schema, glob=False).with_columns(pl.col(pl.String).replace("", None))
    if path.suffix == ".sqlite":
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as database:
            rows = database.execute(f"SELECT * FROM {quoted(config.name)}").fetchall()
        columns = pl.DataFrame(rows, list(schema), orient="row", infer_schema_length=None).get_columns()
    else:
        parser = Parser(config.output.where, format="gbe" if path.suffix == ".gbe" else None, skip=re.compile("(?!)"))
        tables = read_file(Request(SourceFile.at(path), parser, frozenset(schema))).tables
        columns = [pl.concat([table.cells[str(table.header.positions[name])] for table in tables]) for name in schema]
    typed = (
        convert(column, kind, (), Spelling(decimal=".")).values[0]
        for column, kind in zip(columns, types.values(), strict=True)
    )
    return pl.DataFrame(dict(zip(schema, typed, strict=True)))
