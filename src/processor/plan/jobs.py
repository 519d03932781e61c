"""A job for each matched file: the var_map rows that apply to it, and its constant source columns."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import count
from pathlib import PurePosixPath
from typing import NamedTuple

from processor.config.source_settings import Source
from processor.config.var_map import Row, VarMap, capture_row
from processor.core.tables import Schema
from processor.core.texts import loose
from processor.mapping.assignment import Assignment, with_keys
from processor.sources.downloads import Download
from processor.sources.matching import Match


class FileJob(NamedTuple):
    number: int
    match: Match
    rows: tuple[Row, ...]
    constants: Mapping[str, str | None]  # its source columns that are the same in every row
    is_fetched: bool


class Jobs:
    def __init__(
        self, var_map: VarMap, matches: Sequence[Match], fetched: Mapping[str, tuple[Source, Download]]
    ) -> None:
        self.assignment = Assignment(var_map, {match.file.name for match in matches})
        self._fetched, self._numbers = fetched, count(1)
        places = {name: match.input.pattern.where for match in matches for name in self._unmapped_captures(match)}
        # A capture that the var_map does not rename is kept, by a row of its own.
        self.var_map = var_map.extended(capture_row(name, var_map, where) for name, where in places.items())
        self._capture_rows = {row.new_name: row for row in self.var_map.rows[len(var_map.rows) :]}

    def _unmapped_captures(self, match: Match) -> list[str]:
        rows = self.assignment.rows_for(match.file.name)
        return [name for name in match.capture_names if not any(name in row.parts for row in rows)]

    def of(self, matches: Sequence[Match], join_key: Sequence[str]) -> list[FileJob]:
        """For the files of one operation."""
        own_rows = [
            (*self.assignment.rows_for(own.file.name), *(self._capture_rows[n] for n in self._unmapped_captures(own)))
            for own in matches
        ]
        every_row = distinct_rows(own_rows)
        return [
            self._job(match, with_keys(rows, join_key, every_row, self.var_map))
            for match, rows in zip(matches, own_rows, strict=True)
        ]

    def _job(self, match: Match, rows: tuple[Row, ...]) -> FileJob:
        constants = {**match.captures, "_group": match.group}
        # A file in a fetched archive is fetched too.
        paths = (match.file.name, *map(str, PurePosixPath(match.file.name).parents))
        if found := next((self._fetched[path] for path in paths if path in self._fetched), None):
            source, download = found
            constants |= {"_url": download.url, "_published": download.published, "_fetched": download.fetched}
            constants["_granularity"] = source.granularity
        return FileJob(next(self._numbers), match, rows, constants, found is not None)


def distinct_rows(of_files: Iterable[Iterable[Row]]) -> list[Row]:
    return list({row.number: row for rows in of_files for row in rows}.values())


def columns_of(jobs: Sequence[FileJob], var_map: VarMap) -> Schema:
    """What the files fill. If every pattern was optional and matched nothing, what any file would."""
    rows = distinct_rows(job.rows for job in jobs) if jobs else [row for row in var_map.rows if not row.source_file]
    filled = {column for row in rows for column in row.columns}
    return {column: dtype for column, dtype in var_map.schema.items() if column in filled}


def mapped_elsewhere(job: FileJob, var_map: VarMap) -> set[str]:
    """The loose old names of rows for other files, whose new names this file does not get."""
    own = {row.new_name for row in job.rows}
    return {loose(row.old_name) for row in var_map.rows if row.new_name not in own and row.old_name}
