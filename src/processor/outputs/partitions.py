"""Partitioned Parquet. Pieces of the table are written independently, and their files are then settled as a whole."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import polars as pl

from processor.core.errors import DataError
from processor.core.tables import Schema, Table, repeated
from processor.outputs import partition_names
from processor.outputs.model import Target
from processor.outputs.parquet_files import file_options
from processor.outputs.partition_names import HIVE_NULL, Values
from processor.outputs.stored_types import exact_text, retyped

_OPEN_FILES = 64
# Rows wait until their files would be of a fair size, or until they are too many to hold.
_PIECE_CELLS = 12_000_000
_FILE_CELLS = 100_000
_MOST_CELLS = 48_000_000


class PartitionFile(NamedTuple):
    path: str  # below the target's folder
    values: Values
    stem: str


def write_partitions(table: Table, stem: str, target: Target) -> list[PartitionFile]:
    """A file for each partition that the table has rows of. Calls with different stems may run at once."""
    frame = table.frame(target.schema)
    if not frame.height:
        return []
    keys = frame.select(target.partition_by).unique(maintain_order=True)
    every_values = pl.DataFrame([exact_text(column) for column in keys]).rows()
    _refuse_null_marker(every_values, target)
    is_hive = partition_names.suit_hive(every_values, target)
    files = [_placed(values, stem, is_hive, target) for values in every_values]
    partitions = frame.partition_by(target.partition_by, include_key=not is_hive)
    for start in range(0, len(files), _OPEN_FILES):
        _write(partitions[start : start + _OPEN_FILES], files[start : start + _OPEN_FILES], target)
    return files


def settle_partitions(files: Sequence[PartitionFile], target: Target) -> list[PartitionFile]:
    """Given all of the folder's files, rewrite those that are not in the style that suits the whole table."""
    if not files:
        target.path.mkdir(exist_ok=True)
        pl.DataFrame(schema=target.schema).write_parquet(target.path / "00000000.parquet", **file_options(target))
    is_hive = partition_names.suit_hive({file.values for file in files}, target)
    settled = [_placed(file.values, file.stem, is_hive, target) for file in files]
    for old, new in zip(files, settled, strict=True):
        if old != new:
            values = dict(zip(target.partition_by, old.values, strict=True))
            rows = _read_file(target.path / old.path, values, target.schema)
            _write([rows.drop(target.partition_by if is_hive else ())], [new], target)
            _remove(old, target.path)
    return settled


def read_partitions(folder: Path, schema: Schema) -> pl.DataFrame:
    paths = sorted(path for path in folder.rglob("*.parquet") if path.is_file())
    if not paths:
        raise FileNotFoundError("the folder holds no Parquet files")
    return pl.concat(
        _read_file(path, partition_names.hive_values(path.relative_to(folder).parent.parts), schema) for path in paths
    )


def _refuse_null_marker(every_values: Sequence[Values], target: Target) -> None:
    for values in every_values:
        if HIVE_NULL in values:
            raise DataError(
                f"{target.where}: the `partition-by` column {target.partition_by[values.index(HIVE_NULL)]} holds the "
                f"text {HIVE_NULL}, which is how Parquet tools write a null partition. If it means null, add it to "
                "that column's `missing` in the var_map. If not, partition by another column."
            )


def _placed(values: Values, stem: str, is_hive: bool, target: Target) -> PartitionFile:
    folder = (partition_names.hive_folder if is_hive else partition_names.labelled_folder)(values, target)
    # The fingerprint keeps files apart even where a file system takes their folders for one.
    return PartitionFile(f"{folder}/{stem}-{partition_names.fingerprint(values)}.parquet", values, stem)


def _write(partitions: Sequence[pl.DataFrame], files: Sequence[PartitionFile], target: Target) -> None:
    """In one query, which costs less than half as much for a small file as a query of its own."""
    options = file_options(target)
    with ExitStack() as open_files:
        sinks = []
        for rows, file in zip(partitions, files, strict=True):
            (path := target.path / file.path).parent.mkdir(parents=True, exist_ok=True)
            sink = open_files.enter_context(path.open("wb", buffering=0))
            sinks.append(rows.rechunk().lazy().sink_parquet(sink, lazy=True, **options))
        pl.collect_all(sinks)


def _read_file(path: Path, values: Mapping[str, str | None], schema: Schema) -> pl.DataFrame:
    rows = pl.read_parquet(path, glob=False, hive_partitioning=False)
    lacking = [repeated(name, value, rows.height) for name, value in values.items() if name not in rows.columns]
    return retyped(rows.hstack(lacking), schema)


def _remove(file: PartitionFile, folder: Path) -> None:
    (folder / file.path).unlink()
    with suppress(OSError):  # a folder that holds other files stays
        for parent in PurePosixPath(file.path).parents[:-1]:
            (folder / parent).rmdir()


class PartitionWriter:
    def __init__(self, target: Target) -> None:
        self._target = target
        self._waiting: list[pl.DataFrame] = []
        self._waiting_cells = 0
        self._pieces = 0
        self._partitions: set[tuple[object, ...]] = set()
        self._files: list[PartitionFile] = []

    def write(self, table: Table) -> None:
        for piece in table.slices():
            frame = piece.frame(self._target.schema)
            self._waiting.append(frame)
            self._partitions.update(frame.select(self._target.partition_by).unique().rows())
            self._waiting_cells += piece.height * len(self._target.schema)
            if self._waiting_cells >= min(max(_PIECE_CELLS, _FILE_CELLS * len(self._partitions)), _MOST_CELLS):
                self._write_waiting()

    def _write_waiting(self) -> None:
        waiting, self._waiting, self._waiting_cells = self._waiting, [], 0
        self._partitions.clear()
        if waiting:
            self._files += write_partitions(Table.of(pl.concat(waiting)), f"{self._pieces:08}", self._target)
            self._pieces += 1

    def close(self) -> None:
        self._write_waiting()
        settle_partitions(self._files, self._target)
