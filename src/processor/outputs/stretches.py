"""The output is a row of stretches, each from one task. An earlier output is the store of those that are reused."""

import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from pathlib import Path
from typing import NamedTuple

import polars as pl

from processor.core.digests import blocks_of, digest_of, file_digest, spans_of
from processor.core.structs import Struct, field, replace
from processor.core.tables import Schema
from processor.outputs.delimited import read_records
from processor.outputs.partitions import PartitionFile, read_partition

_CELLS_AT_ONCE = 20_000_000
_HASHED_AT_ONCE = 32 << 20


class Bytes(NamedTuple):
    """Some bytes of a published file, or all of them."""

    path: str  # below the output folder
    start: int = 0
    length: int | None = None


class Stretch(Struct, frozen=True, kw_only=True):
    first_row: int
    rows: int
    csv: Bytes | None = None
    partitions: Sequence[PartitionFile] | None = None


class WrittenOutput(Struct, frozen=True, kw_only=True):
    """Where a run put each stretch, and what the bytes were."""

    schema: Schema = field(default_factory=dict)
    stretches: Sequence[Stretch] = ()
    whole_files: Mapping[str, Bytes] = field(default_factory=dict)  # by format; a CSV's are its header
    partition_folder: str = ""
    partition_by: Sequence[str] = ()
    digests: Mapping[Bytes, str | None] = field(default_factory=dict)

    def bytes_of(self, stretch: Stretch) -> list[Bytes]:
        partitions = [self.partition_bytes(file) for file in stretch.partitions or ()]
        return [*([stretch.csv] if stretch.csv else []), *partitions]

    def partition_bytes(self, file: PartitionFile) -> Bytes:
        return Bytes(f"{self.partition_folder}/{file.path}")


def digests_in(folder: Path, places: Sequence[Bytes], threads: Executor) -> dict[Bytes, str | None]:
    """A long stretch is hashed in pieces, so that every core has some."""
    pieces = {
        place: [threads.submit(file_digest, folder / place.path, *span) for span in _spans(place)] for place in places
    }
    found = {place: [piece.result() for piece in of_place] for place, of_place in pieces.items()}
    return {place: None if None in digests else digest_of(repr(digests)) for place, digests in found.items()}


def _spans(place: Bytes) -> Sequence[tuple[int, int | None]]:
    return spans_of(place.start, place.length, _HASHED_AT_ONCE) if place.length else [(place.start, place.length)]


def link_or_copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        os.link(source, target)
    except OSError:  # not every file system has links
        shutil.copyfile(source, target)


class EarlierOutput(Struct, frozen=True):
    """The parts of the published output that still hold the bytes that its run wrote."""

    folder: Path  # which holds links to its files, so that another run cannot replace them meanwhile
    written: WrittenOutput = WrittenOutput()
    intact: frozenset[Bytes] = frozenset()

    def verified(self, published: Path, stretches: Sequence[Stretch], threads: Executor) -> "EarlierOutput":
        written = self.written
        wanted = [*written.whole_files.values(), *(place for each in stretches for place in written.bytes_of(each))]
        unknown = [place for place in wanted if place not in self.intact]
        for path in {place.path for place in unknown}:
            if (published / path).is_file() and not (self.folder / path).exists():
                link_or_copy(published / path, self.folder / path)
        found = digests_in(self.folder, unknown, threads)
        intact = {place for place in unknown if found[place] and found[place] == written.digests.get(place)}
        return replace(self, intact=self.intact | intact)

    def has_csv(self, stretch: Stretch) -> bool:
        return stretch.csv in self.intact

    def has_partitions(self, stretch: Stretch) -> bool:
        files = stretch.partitions
        return files is not None and self.intact.issuperset(map(self.written.partition_bytes, files))

    def has_whole(self, format_name: str) -> bool:
        if (place := self.written.whole_files.get(format_name)) not in self.intact or place is None:
            return False
        if format_name != "csv":
            return True
        stretches = [stretch.csv for stretch in self.written.stretches if stretch.csv in self.intact]
        size = sum(piece.length or 0 for piece in (place, *stretches) if piece)
        return len(stretches) == len(self.written.stretches) and size == (self.folder / place.path).stat().st_size

    def has_rows(self, stretch: Stretch) -> bool:
        """Rows that were dealt out to several partitions have lost their order."""
        in_one_partition = self.has_partitions(stretch) and len({file.values for file in stretch.partitions or ()}) < 2
        return self.has_whole("parquet") or self.has_csv(stretch) or in_one_partition

    def rows(self, stretch: Stretch) -> Iterator[pl.DataFrame]:
        schema = self.written.schema
        if self.has_whole("parquet"):
            rows = pl.scan_parquet(
                self.folder / self.written.whole_files["parquet"].path, glob=False, hive_partitioning=False
            )
            step = max(1000, _CELLS_AT_ONCE // len(schema))
            for start in range(0, stretch.rows, step):
                yield rows.slice(stretch.first_row + start, min(step, stretch.rows - start)).collect()
        elif stretch.csv and self.has_csv(stretch):
            yield from read_records(self.blocks(stretch.csv), schema)
        else:
            for file in stretch.partitions or ():
                yield read_partition(
                    self.folder / self.written.partition_folder, file, schema, self.written.partition_by
                )

    def blocks(self, place: Bytes) -> Iterator[memoryview]:
        return blocks_of(self.folder / place.path, place.start, place.length)
