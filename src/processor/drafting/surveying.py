"""Read each file as a run would, and keep enough of its tables to draft from."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import suppress
from functools import cache, partial
from pathlib import PurePosixPath

import polars as pl

from processor.api.options import Progress
from processor.api.reading import parser_from
from processor.core.errors import ProcessorError, first_line
from processor.core.limits import MB
from processor.core.structs import replace
from processor.core.texts import as_text
from processor.drafting.doubtful_rows import settings_for
from processor.drafting.inventory import Candidate, is_documentation
from processor.drafting.looking import PLAIN_PARSER, spelling_of
from processor.drafting.model import DraftedSetting, Note, Omission, Piece, Source, Value
from processor.drafting.sampling import key_hashes, sample
from processor.drafting.second_readings import is_plausible, likely_settings
from processor.engine.cache import DiskCache
from processor.engine.scheduling import Scheduler, appetite
from processor.readers.model import Request, TextTable
from processor.table_finder.reading import read_file
from processor.table_finder.shown import printed_places

_ROWS_OF_A_FILE = 100_000
_ROWS_OF_A_FOLDER = 400_000
_FEWEST_ROWS = 200
_SLOW_SUFFIXES = (".xls", ".xlsx", ".xlsm", ".ods", ".pdf", ".html", ".htm")
_WORTH_PROCESSES = 8 * MB  # of files that are mostly Python to read


def survey_all(
    candidates: Sequence[Candidate], scheduler: Scheduler, progress: Progress
) -> tuple[list[Source], list[Omission]]:
    most_rows = min(_ROWS_OF_A_FILE, max(_FEWEST_ROWS, _ROWS_OF_A_FOLDER // max(1, len(candidates))))
    executor = _executor_for(candidates, scheduler)
    progress("Looking", 0, len(candidates))
    work = partial(survey, most_rows=most_rows, may_have_keys=len(candidates) > 1)
    futures = {
        found: executor.submit(work, found, workers=1)
        for found in candidates
        if scheduler.has_room_for(appetite(found.file) * scheduler.workers)
    }
    results = {}
    try:
        # Those that need much memory come last and take turns, each with every core.
        for found in sorted(candidates, key=lambda found: found not in futures):
            results[found] = futures[found].result() if found in futures else work(found, workers=scheduler.workers)
            progress("Looking", len(results), len(candidates))
    finally:
        for future in futures.values():
            future.cancel()
    in_order = [results[found] for found in candidates]
    sources = [result for result in in_order if isinstance(result, Source)]
    return sources, [result for result in in_order if isinstance(result, Omission)]


def _executor_for(candidates: Sequence[Candidate], scheduler: Scheduler) -> Executor:
    slow = [found.file for found in candidates if found.file.suffix in _SLOW_SUFFIXES]
    is_worth_it = len(slow) > 1 and sum(map(appetite, slow)) > _WORTH_PROCESSES
    return scheduler.processes if is_worth_it and scheduler.workers > 1 else scheduler.executor


def survey(candidate: Candidate, *, most_rows: int, workers: int, may_have_keys: bool) -> Source | Omission:
    file = candidate.file
    request = Request(
        file=file,
        parser=PLAIN_PARSER,
        layout=candidate.layout,
        code_page=candidate.code_page,
        cache=DiskCache(),
        workers=workers,
        is_alone=workers > 1,
    )
    is_document = is_documentation(file.name)
    try:
        reading = read_file(request)
    except ProcessorError as error:
        why = first_line(error).removeprefix(file.name).lstrip(":, ")
        return Omission(file.name, "documentation" if is_document else why, not is_document and file.size > 0)
    source = Source(file=file, format=reading.format)
    if candidate.layout and candidate.is_layout_named:
        why = f"{PurePosixPath(candidate.layout.name).name} describes these records, and they fit it"
        source.settings["layout"] = DraftedSetting(candidate.layout.name, Note(why))
    tables = _read_rightly(reading.tables, request, source)
    again = cache(partial(_read_with, request))  # a workbook's sheets often need the same settings
    for place, table in enumerate(tables):
        piece = _piece(table, place + 1, source, most_rows, may_have_keys or len(tables) > 1)
        piece.settings = settings_for(table, partial(_table_with, again, piece))
        source.pieces.append(piece)
    if _is_prose(tables, source):
        why = "no table was found in it; if it is fixed-width, it needs a layout"
        is_long = source.pieces[0].rows >= 20 and not is_document
        return Omission(file.name, why if is_long else "text, not a table", is_long)
    return source


def _read_rightly(tables: list[TextTable], request: Request, source: Source) -> list[TextTable]:
    """Where the first reading cannot be right, the source is given the setting that reads it better."""
    if len(tables) == 1:
        for settings in likely_settings(tables[0], source.file):
            other = _read_with(request, json.dumps({name: setting.value for name, setting in settings.items()}))
            if other and is_plausible(other[0]):
                source.settings |= settings
                return other
    return tables


def _read_with(request: Request, settings: str) -> list[TextTable]:
    with suppress(ProcessorError):
        return read_file(replace(request, parser=parser_from(json.loads(settings), request.parser.where))).tables
    return []


def _table_with(again: Callable[[str], list[TextTable]], piece: Piece, more: Mapping[str, Value]) -> TextTable | None:
    settled = {name: setting.value for name, setting in piece.source.settings.items() if name == "header"}
    return next(iter(again(json.dumps({**settled, **more}))[piece.number - 1 :]), None)


def _is_prose(tables: Sequence[TextTable], source: Source) -> bool:
    if source.format != "csv" or source.file.suffix in (".csv", ".tsv"):
        return False
    records = sum(table.cells.height for table in tables)
    faulty = sum(found.height for table in tables for found in table.findings.problems)
    return records <= faulty or all(piece.cells.width < 2 for piece in source.pieces)


def _piece(table: TextTable, number: int, source: Source, most_rows: int, may_have_keys: bool) -> Piece:
    header, sheet = table.header, table.sheet
    places = [*printed_places(table), *range(len(header.names) - header.added, len(header.names))]
    places = places if header.lines or sheet.names is not None else list(range(len(header.names)))
    columns = table.cells.to_dict()
    names = {str(place): header.names[place] for place in places if str(place) in columns}
    whole = pl.DataFrame({name: columns[place] for place, name in names.items()})
    is_long = whole.height > most_rows
    kept = sample(whole, most_rows) if is_long else whole
    errors: dict[str, list[str]] = {}
    if table.bad_cells.height:
        for place, raw in table.bad_cells.select("column", "raw").unique(maintain_order=True).head(1000).iter_rows():
            errors.setdefault(names.get(place, ""), []).append(raw)
    return Piece(
        source=source,
        number=number,
        sheet=sheet.name,
        title=table.title,
        cells=kept if {*kept.dtypes} <= {pl.String()} else pl.DataFrame([as_text(column) for column in kept]),
        rows=whole.height,
        leading_rows=min(whole.height, most_rows),
        has_header=bool(header.lines) or sheet.names is not None or not _are_unnamed(header.names),
        is_stacked=len(header.lines) > 1,
        spelling=spelling_of(sheet),
        labels={header.names[place]: label for place, label in (sheet.descriptions or _label_row(table)).items()},
        implied={header.names[place]: decimals for place, decimals in sheet.implied.items()},
        errors=errors,
        hashes=key_hashes(whole) if may_have_keys and whole.height > _ROWS_OF_A_FILE else {},
    )


def _label_row(table: TextTable) -> dict[int, str]:
    """A row of labels under the header, as census downloads have."""
    names, lines = table.header.names, table.header.lines
    rows = [row.cells for row in table.sheet.head if row.line in lines]
    has_labels = len(rows) > 1 and tuple(rows[0]) == names[: len(rows[0])]
    return {place: cell for place, cell in enumerate(rows[1][: len(names)]) if cell} if has_labels else {}


def _are_unnamed(names: Sequence[str]) -> bool:
    return all(re.fullmatch(r"column_\d+|_section", name) for name in names)
