"""Publish a run's files whole or not at all.

They are written in a hidden folder beside their destination, and renamed into place at the end.
"""

import os
import shutil
import sqlite3
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path

import polars as pl

from processor.config.model import Config
from processor.core.errors import ConfigError, first_line, hide_credentials, shown
from processor.core.locks import locked
from processor.core.tables import Schema, Table
from processor.outputs.model import Target
from processor.outputs.registry import FORMATS
from processor.outputs.whole_files import put_in_place, send_to_disk

_STAGING = ".staging-"


def file_names(config: Config) -> list[str]:
    return [config.name + FORMATS[name].suffix for name in config.output.formats]


@contextmanager
def explained(config: Config) -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.Error, pl.exceptions.PolarsError) as error:
        path = config.output.path
        place = shown(path) if isinstance(path, Path) else hide_credentials(path)
        raise ConfigError(
            f"{config.output.where}: cannot write to {place}: {hide_credentials(first_line(error))}. "
            "Close its files in "
            "other programs, check that you may write there and that there is room, or choose another output folder."
        ) from error


def folder_lock(folder: Path) -> AbstractContextManager[None]:
    return locked(folder / "runs" / ".lock")


@contextmanager
def staging_folder(folder: Path) -> Iterator[Path]:
    """Also clears away those of runs that were killed."""
    (folder / "runs").mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        with folder_lock(folder):
            for old in folder.glob(f"{_STAGING}*"):
                with suppress(OSError):
                    with locked(old / ".lock", 0):
                        pass
                    shutil.rmtree(old)
            staging = Path(tempfile.mkdtemp(prefix=_STAGING, dir=folder))
            stack.callback(shutil.rmtree, staging, ignore_errors=True)
            stack.enter_context(locked(staging / ".lock"))
        yield staging


class Writers:
    """One table, going to every format at once."""

    def __init__(self, config: Config, schema: Schema, staging: Path, folder: Path) -> None:
        self._config, self._stack = config, ExitStack()
        self._sent = {staging / file: 0 for file in file_names(config) if (folder / file).is_file()}
        descriptions = {
            row.new_name: row.description
            for row in reversed(config.var_map.rows)
            if row.description and row.new_name in schema
        }
        partition_by = list(dict.fromkeys(map(str, config.output.partition_by)))
        self._writers = []
        with explained(config), ExitStack() as stack:
            for name, file in zip(config.output.formats, file_names(config), strict=True):
                target = Target(
                    staging / file,
                    config.name,
                    schema,
                    config.output.where,
                    config.description,
                    descriptions,
                    partition_by,
                )
                self._writers.append(FORMATS[name].open(target))
                stack.callback(self._writers[-1].close)
            self._stack = stack.pop_all()

    def write(self, table: Table) -> None:
        with explained(self._config):
            for writer in self._writers:
                writer.write(table)
        self._sent = {path: send_to_disk(path, start) for path, start in self._sent.items()}

    def close(self) -> None:
        with explained(self._config):
            self._stack.close()


def publish(config: Config, staging: Path, folder: Path) -> None:
    """If one file cannot take its place, those before it are put back."""
    files = list(zip(config.output.formats, file_names(config), strict=True))
    updates = [(update, file) for name, file in files if (update := FORMATS[name].update) and (folder / file).is_file()]
    with ExitStack() as undo:
        for _, file in files:
            if file not in (own for _, own in updates):
                undo.callback(_swap(staging / file, folder / file))
        for update, file in updates:  # last, since a transaction undoes itself
            update(staging / file, folder / file, config.name)
        undo.pop_all()


def _swap(new: Path, target: Path) -> Callable[[], None]:
    earlier = new.with_name(f".earlier-{new.name}")
    if target.is_dir() and not _is_partitioned(target):
        raise OSError(f"{target.name} is a folder that holds other files")
    if target.is_dir() or new.is_dir() and target.exists():
        os.replace(target, earlier)
    elif target.exists():
        try:
            os.link(target, earlier)
        except OSError:  # not every file system has links
            shutil.copy2(target, earlier)

    def undo() -> None:
        if not new.exists():
            os.replace(target, new)
        if earlier.exists():
            os.replace(earlier, target)

    try:
        put_in_place(new, target)
    except OSError:
        if not target.exists():
            undo()
        raise
    return undo


def _is_partitioned(folder: Path) -> bool:
    files: Sequence[Path] = [path for path in folder.rglob("[!.]*") if path.is_file()]
    return folder.suffix == ".parquet" and all(path.suffix == ".parquet" for path in files)
