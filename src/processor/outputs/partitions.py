"""Partitioned Parquet. Pieces of the table are written independently, and their files are then settled as a whole."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import polars as pl

from processor.core.errors import DataError
from processor.core.parts import Part
from processor.core.tables import Schema, repeated
from processor.outputs import partition_names
from processor.outputs.model import Target
from processor.outputs.parquet_files import file_options
from processor.outputs.partition_names import HIVE_NULL, Values
from processor.outputs.stored_types import exact_text, retyped

_OPEN_FILES = 64
_PIECE_CELLS = 24_000_000  # enough for files of a fair size, and not too many to hold


class PartitionFile(NamedTuple):
    path: str  # below the target's folder
    values: Values
    stem: str


def write_stretch(parts: Sequence[Part], number: int, target: Target) -> list[PartitionFile]:
    """The files of one stretch of the output. They are the same however its rows were cut into parts."""
    pieces = _pieces(parts, target.schema, max(1000, _PIECE_CELLS // len(target.schema)))
    return [file for place, rows in enumerate(pieces) for file in _write_piece(rows, f"{number:08}.{place:04}", target)]


def stretch_number(file: PartitionFile) -> int:
    return int(file.stem.partition(".")[0])


def renumbered(file: PartitionFile, number: int) -> PartitionFile:
    path, stem = PurePosixPath(file.path), f"{number:08}.{file.stem.partition('.')[2]}"
    return PartitionFile(str(path.with_name(stem + path.name.removeprefix(file.stem))), file.values, stem)


def _pieces(parts: Sequence[Part], schema: Schema, size: int) -> Iterator[pl.DataFrame]:
    waiting = pl.DataFrame(schema=schema)
    for table in (table for part in parts for table in part.table(schema).slices()):
        waiting = pl.concat([waiting, table.typed_frame(schema)])
        while waiting.height >= size:
            yield waiting.head(size)
            waiting = waiting.slice(size)
    if waiting.height:
        yield waiting


def _write_piece(frame: pl.DataFrame, stem: str, target: Target) -> list[PartitionFile]:
    """A file for each partition that it has rows of."""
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
            rows = read_partition(target.path, old, target.schema, target.partition_by)
            _write([rows.drop(target.partition_by if is_hive else ())], [new], target)
            _remove(old, target.path)
    return settled


def read_partition(folder: Path, file: PartitionFile, schema: Schema, partition_by: Sequence[str]) -> pl.DataFrame:
    return _read_file(folder / file.path, dict(zip(partition_by, file.values, strict=True)), schema)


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
