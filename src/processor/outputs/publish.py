"""The names and places of a config's outputs, and what to say where they cannot be written."""

import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from processor.config.model import Config
from processor.core.errors import ConfigError, first_line, hide_credentials, shown
from processor.core.tables import Schema
from processor.outputs import postgres
from processor.outputs.model import Target
from processor.outputs.registry import FORMATS

WRITE_ERRORS = (OSError, sqlite3.Error, pl.exceptions.PolarsError)


def file_name(config: Config, format_name: str) -> str:
    return config.name + FORMATS[format_name].suffix


def file_names(config: Config) -> list[str]:
    return [file_name(config, name) for name in config.output.formats if FORMATS[name].is_file]


def database_shown(config: Config) -> str | None:
    if all(FORMATS[name].is_file for name in config.output.formats):
        return None
    return postgres.shown(target_at(Path(), config, {}, {}))


def target_at(path: Path, config: Config, schema: Schema, descriptions: Mapping[str, str]) -> Target:
    return Target(
        path=path,
        name=config.name,
        schema=schema,
        where=config.output.where,
        description=config.description,
        descriptions=descriptions,
        partition_by=list(dict.fromkeys(map(str, config.output.partition_by))),
        database=config.output.database,
    )


@contextmanager
def explained(config: Config) -> Iterator[None]:
    try:
        yield
    except WRITE_ERRORS as error:
        path = config.output.path
        place = shown(path) if isinstance(path, Path) else hide_credentials(path)
        raise ConfigError(
            f"{config.output.where}: cannot write to {place}: {hide_credentials(first_line(error))}. Close its files "
            "in other programs, check that you may write there and that there is room, or choose another output folder."
        ) from error
