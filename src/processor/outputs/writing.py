"""Write a table in each of its formats, a stretch at a time, in the hidden folder from which it is published."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from concurrent.futures import Executor, Future
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path

from processor.config.model import Config
from processor.core.parts import Part
from processor.core.structs import replace
from processor.core.tables import Schema
from processor.outputs.delimited import CsvWriter
from processor.outputs.model import Target, Writer
from processor.outputs.partitions import PartitionFile, renumbered, settle_partitions, stretch_number, write_stretch
from processor.outputs.publish import explained, file_name, target_at
from processor.outputs.registry import FORMATS
from processor.outputs.stretches import Bytes, EarlierOutput, Stretch, WrittenOutput, digests_in, link_or_copy


def is_partitioned(config: Config, format_name: str) -> bool:
    return format_name == "parquet" and bool(config.output.partition_by)


def formats_to_keep(config: Config, earlier: EarlierOutput) -> set[str]:
    """Where nothing has changed, the files that can stay as they are. A database may hold more than the table."""
    names = [name for name in config.output.formats if not FORMATS[name].transaction]
    return {name for name in names if not is_partitioned(config, name) and earlier.has_whole(name)}


def can_take_over(config: Config, earlier: EarlierOutput, stretch: Stretch, kept: Collection[str]) -> bool:
    return earlier.has_rows(stretch) or not _needing_rows(config, earlier, stretch, kept)


def _needing_rows(config: Config, earlier: EarlierOutput, stretch: Stretch, kept: Collection[str]) -> set[str]:
    def is_copied(name: str) -> bool:
        return (
            earlier.has_partitions(stretch)
            if is_partitioned(config, name)
            else name == "csv" and earlier.has_csv(stretch)
        )

    return {name for name in config.output.formats if name not in kept and not is_copied(name)}


class OutputWriter:
    """`descriptions` may grow until it is closed. `cluster` writes the partitions, if there is one."""

    def __init__(
        self,
        config: Config,
        schema: Schema,
        descriptions: Mapping[str, str],
        staging: Path,
        *,
        earlier: EarlierOutput,
        kept: Collection[str],
        cluster: Executor | None,
    ) -> None:
        self._config, self._schema, self._staging, self._earlier, self._kept = config, schema, staging, earlier, kept
        self._cluster = cluster
        self._writers: dict[str, Writer] = {}
        self._partitioned: Target | None = None
        self._stretches: list[Stretch] = []
        self._partitions: list[Future[list[PartitionFile]] | list[PartitionFile]] = []
        self._csv_ends: list[Future[int]] = []
        self._csv_copies: dict[int, Bytes] = {}  # by the stretch's number: where the earlier output has it
        self._digests: dict[Bytes, str | None] = {}  # of what was taken over
        self._rows = self._rows_ahead = 0
        with explained(config), ExitStack() as closers:
            for name in config.output.formats:
                target = target_at(staging / file_name(config, name), config, schema, descriptions)
                if name in kept:
                    link_or_copy(earlier.folder / target.path.name, target.path)
                elif is_partitioned(config, name):
                    self._partitioned = target
                else:
                    self._writers[name] = FORMATS[name].open(target)
                    closers.callback(self._writers[name].close)
            self._closers = closers.pop_all()
        self._header = Bytes(file_name(config, "csv"), 0, self._csv.header_bytes) if self._csv else None

    @property
    def _csv(self) -> CsvWriter | None:
        return writer if isinstance(writer := self._writers.get("csv"), CsvWriter) else None

    def write(self, parts: Sequence[Part], descriptions: Mapping[str, str]) -> None:
        """A new stretch. `descriptions` are those that its own files give."""
        self._add(parts, descriptions, self._config.output.formats, None)

    def write_ahead(self, part: Part) -> None:
        """Rows of the new stretch, before it is complete. Not for partitions."""
        with explained(self._config):
            self._write_part(part, self._writers.values())
        self._rows_ahead += part.height

    def take_over(self, stretch: Stretch, descriptions: Mapping[str, str], rows: Callable[[], Sequence[Part]]) -> None:
        """A stretch of the earlier output. `rows` is called if a format cannot copy it."""
        formats = _needing_rows(self._config, self._earlier, stretch, self._kept)
        self._add(rows() if formats else (), descriptions, formats, stretch)

    def _add(
        self, parts: Sequence[Part], descriptions: Mapping[str, str], formats: Collection[str], earlier: Stretch | None
    ) -> None:
        rows = earlier.rows if earlier else self._rows_ahead + sum(part.height for part in parts)
        with explained(self._config):
            if self._partitioned:
                target = self._partitioned._replace(descriptions=dict(descriptions))
                self._partitions.append(self._partition_files(parts, target, None if "parquet" in formats else earlier))
            if writers := [writer for name, writer in self._writers.items() if name in formats]:
                for part in parts:
                    self._write_part(part, writers)
            copied = earlier.csv if earlier and "csv" not in formats else None
            if copied:
                self._csv_copies[len(self._stretches)] = copied
            if self._csv:
                if copied:
                    self._csv.copy(self._earlier.folder / copied.path, copied.start, copied.length or 0)
                self._csv_ends.append(self._csv.offset())
        self._stretches.append(Stretch(first_row=self._rows, rows=rows, csv=copied if "csv" in self._kept else None))
        self._rows, self._rows_ahead = self._rows + rows, 0

    def _write_part(self, part: Part, writers: Iterable[Writer]) -> None:
        table = part.table(self._schema).conformed(self._schema)
        for writer in writers:
            writer.write(table)

    def _partition_files(
        self, parts: Sequence[Part], target: Target, earlier: Stretch | None
    ) -> "Future[list[PartitionFile]] | list[PartitionFile]":
        number = len(self._stretches)
        if earlier is None:
            work = parts, number, target
            return self._cluster.submit(write_stretch, *work) if self._cluster else write_stretch(*work)
        written, files = self._earlier.written, []
        for old in earlier.partitions or ():
            files.append(new := renumbered(old, number))
            link_or_copy(self._earlier.folder / written.partition_bytes(old).path, target.path / new.path)
            self._digests[Bytes(f"{target.path.name}/{new.path}")] = written.digests[written.partition_bytes(old)]
        return files

    def close(self) -> None:
        with explained(self._config):
            try:
                files = [
                    file for each in self._partitions for file in (each if isinstance(each, list) else each.result())
                ]
            finally:
                self._closers.close()
            self._place_csv_stretches()
            if self._partitioned:
                by_stretch: list[list[PartitionFile]] = [[] for _ in self._stretches]
                for file in settle_partitions(files, self._partitioned):
                    by_stretch[stretch_number(file)].append(file)
                pairs = zip(self._stretches, by_stretch, strict=True)
                self._stretches = [replace(stretch, partitions=files) for stretch, files in pairs]

    def _place_csv_stretches(self) -> None:
        if header := self._header:
            ends = [header.length or 0, *(end.result() for end in self._csv_ends)]
            self._stretches = [
                replace(stretch, csv=Bytes(header.path, start, end - start))
                for stretch, (start, end) in zip(self._stretches, pairwise(ends), strict=True)
            ]
        for number, copied in self._csv_copies.items():
            if place := self._stretches[number].csv:
                self._digests[place] = self._earlier.written.digests[copied]

    def written(self, threads: Executor) -> WrittenOutput:
        """Once it is closed."""
        config, earlier = self._config, self._earlier.written
        whole = {name: Bytes(file_name(config, name)) for name in self._writers if not FORMATS[name].transaction}
        whole |= {"csv": self._header} if self._header else {}
        kept = {name: earlier.whole_files[name] for name in self._kept}
        written = WrittenOutput(
            schema=self._schema,
            stretches=self._stretches,
            whole_files=whole | kept,
            partition_folder=file_name(config, "parquet"),
            partition_by=self._partitioned.partition_by if self._partitioned else (),
        )
        known = self._digests | {place: earlier.digests[place] for place in kept.values()}
        places = [*whole.values(), *(place for stretch in self._stretches for place in written.bytes_of(stretch))]
        new = digests_in(self._staging, [place for place in places if place not in known], threads)
        return replace(written, digests=known | new)
