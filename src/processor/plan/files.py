"""For each matched file: the var_map rows that apply to it, and its constant source columns."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePosixPath

from processor.config.model import Operation
from processor.config.source_settings import Source
from processor.config.var_map import Row, VarMap, capture_row
from processor.core.tables import Schema
from processor.mapping.assignment import Assignment, with_keys
from processor.operations.merge.settings import key_of
from processor.operations.registry import TYPES
from processor.plan.model import PlannedFile
from processor.sources.downloads import Download
from processor.sources.matching import Match


class FilePlanner:
    def __init__(
        self, var_map: VarMap, matches: Sequence[Match], fetched: Mapping[str, tuple[Source, Download]]
    ) -> None:
        self.assignment = Assignment(var_map, {match.file.name for match in matches})
        self._fetched = fetched
        places = {name: match.input.pattern.where for match in matches for name in self._unmapped_captures(match)}
        # A capture that the var_map does not rename is kept, by a row of its own.
        self.var_map = var_map.extended(capture_row(name, var_map, where) for name, where in places.items())
        self._capture_rows = {row.new_name: row for row in self.var_map.rows[len(var_map.rows) :]}

    def files_of(self, operation: Operation, matches: Sequence[Match]) -> tuple[PlannedFile, ...]:
        rows_by_match = list(map(self._rows, matches))
        every_row = distinct_rows(rows_by_match)
        files = []
        for match, rows in zip(matches, rows_by_match, strict=True):
            key = key_of(operation, match.input is operation.inputs[0]) if TYPES[operation.type].joins else ()
            of_download = self._download_columns(match)
            files.append(
                PlannedFile(
                    operation=operation.name,
                    match=match,
                    rows=with_keys(rows, key, every_row, self.var_map) if key else rows,
                    constants={**match.captures, "_group": match.group, **of_download},
                    join_key=key,
                    is_fetched=bool(of_download),
                    charset=self._fetched[match.file.name][1].charset if match.file.name in self._fetched else None,
                )
            )
        return tuple(files)

    def _unmapped_captures(self, match: Match) -> list[str]:
        rows = self.assignment.rows_for(match.file.name)
        return [name for name in match.capture_names if not any(name in row.parts for row in rows)]

    def _rows(self, match: Match) -> tuple[Row, ...]:
        rows, captures = self.assignment.rows_for(match.file.name), self._unmapped_captures(match)
        return (*rows, *map(self._capture_rows.__getitem__, captures)) if captures else rows

    def _download_columns(self, match: Match) -> dict[str, str | None]:
        """A file in a fetched archive is fetched too."""
        paths = (match.file.name, *map(str, PurePosixPath(match.file.name).parents)) if self._fetched else ()
        for source, download in (self._fetched[path] for path in paths if path in self._fetched):
            return {
                "_url": download.url,
                "_published": download.published,
                "_fetched": download.fetched,
                "_granularity": source.granularity,
            }
        return {}


def distinct_rows(of_files: Iterable[Sequence[Row]]) -> list[Row]:
    """Most files share one sequence of rows, which is then gone through once."""
    sequences = {id(rows): rows for rows in of_files}.values()
    return list({row.number: row for rows in sequences for row in rows}.values())


def columns_of(files: Sequence[PlannedFile], var_map: VarMap) -> Schema:
    """What the files fill. If every pattern was optional and matched nothing, what any file would."""
    rows = distinct_rows(file.rows for file in files) if files else [r for r in var_map.rows if not r.source_file]
    filled = {column for row in rows for column in row.columns}
    return {column: dtype for column, dtype in var_map.schema.items() if column in filled}
