"""Open a config's last output, with its types, without a run."""

import json
import re
from contextlib import ExitStack, suppress
from pathlib import Path

import polars as pl

from processor.api.result import Result
from processor.config.data_types import DataType
from processor.config.model import Config
from processor.config.parser_settings import Parser
from processor.core.errors import ConfigError, first_line
from processor.core.parts import Part, Stream
from processor.core.tables import Table
from processor.outputs.destination import Destination, open_destination
from processor.outputs.publish import WRITE_ERRORS, file_name, target_at
from processor.outputs.registry import FORMATS
from processor.readers.model import Request
from processor.record.files import problem_files, published_problems, run_folder
from processor.record.model import PUBLISHED, OutputTable, last_published, runs_folder, typed
from processor.sources.files import SourceFile
from processor.table_finder.reading import read_file
from processor.values.convert import convert
from processor.values.spelling import Spelling

_BEST_FIRST = ("parquet", "csv", "sqlite", "postgres", "xlsx", "dta", "sav", "gbe")


def reopen(config: Config) -> Result:
    with open_destination(config) as destination, ExitStack() as stack:
        folder = destination.folder
        if (folder.path / runs_folder(config.name)).is_dir():
            with suppress(OSError):  # one who may only read the folder cannot lock it
                stack.enter_context(folder.locked())
        destination.finish_earlier()
        folder.bring([f"{runs_folder(config.name)}/{PUBLISHED}"])
        stored = last_published(folder.path, config.name)
        record = typed(stored)
        if record is None or record.output is None:
            raise ConfigError(
                f"{config.output.where}: no run of {config.name} has published to {folder.shown('')} yet. Run it first."
            )
        frame = _published_table(destination, record.output)
        folder.bring(problem_files(record))
        return Result(
            run_record=record,
            config=config,
            record_json=json.dumps(stored).encode(),
            problems=published_problems(folder.path, record),
            folder=folder.shown(run_folder(config.name, record.run)),
            output_paths=destination.places(record.output.files, record.output.database),
            output=Stream(frame.schema, [Part.of(Table.of(frame))]),
        )


def _published_table(destination: Destination, output: OutputTable) -> pl.DataFrame:
    config, folder = destination.config, destination.folder
    format_name = _best_format(config, output)
    file = file_name(config, format_name)
    folder.bring([file])
    types = {column.name: DataType.parse(column.type) for column in output.columns}
    try:
        if read := FORMATS[format_name].read:
            return read(target_at(folder.path / file, config, {name: kind.dtype for name, kind in types.items()}, {}))
        return _read_as_source(folder.path / file, types, config)
    except WRITE_ERRORS as error:
        raise ConfigError(
            f"{folder.shown(file)}: cannot be opened ({first_line(error)}). Run the config again."
        ) from None


def _best_format(config: Config, output: OutputTable) -> str:
    for name in (name for name in _BEST_FIRST if name in FORMATS):
        is_in_database = not FORMATS[name].is_file and output.database and config.output.database
        if is_in_database or file_name(config, name) in output.files:
            return name
    raise ConfigError(f"{config.output.where}: this config cannot open {output.places[0]}. Run it again.")


def _read_as_source(path: Path, types: dict[str, DataType], config: Config) -> pl.DataFrame:
    where, every_row = config.output.where, re.compile("")
    is_budget = path.suffix == ".gbe"
    parser = Parser(where, format="gbe", keep=every_row) if is_budget else Parser(where, header=(1,), keep=every_row)
    tables = read_file(Request(SourceFile.at(path), parser, wanted=frozenset(types))).tables
    columns = {}
    for name, kind in types.items():
        texts = pl.concat([table.cells[str(table.header.positions[name])] for table in tables])
        columns[name] = convert(texts, kind, (), Spelling(decimal=".")).values[0]
    return pl.DataFrame(columns)
