"""Get a file's sheets from its reader, with as few columns as will do."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from processor.core.errors import ProcessorError
from processor.core.pipelines import one_ahead
from processor.core.structs import replace
from processor.readers import custom
from processor.readers.failures import explained
from processor.readers.headers import columns_to_read, named_header, naming_row, usual_width
from processor.readers.held import held_in_memory
from processor.readers.model import Request, Row, Sheet, every_column
from processor.readers.registry import FORMATS, format_of
from processor.table_finder.side_by_side import cut_at, cuts_between_tables

_SMALL_FILE = 200_000  # bytes


def columns_needed(head: Sequence[Row], request: Request) -> list[int] | None:
    """As if the table were ordinary. If it is not, it is read again."""
    if request.parser.header == () and len(head) >= request.head_rows:
        return columns_to_read(named_header([""] * usual_width(head), request), request)
    row = naming_row(head, request) if len(head) >= request.head_rows else None
    if row is None or len(request.parser.header or ()) > 1:
        return None
    header = named_header(row.cells, request)
    positions = columns_to_read(header, request) if header.score else None
    spare = range(len(header.names), max(len(other.cells) for other in head if other.line >= row.line))
    return None if positions is None else [*positions, *spare]


def read_portions(request: Request, name: str) -> Iterator[list[Sheet]]:
    """All the file's sheets at once or, for a large text file, each portion of its one sheet."""
    portions = None if request.parser.function or request.parser.lines else FORMATS[name].portions
    if portions is None or not request.portion_bytes:
        yield read_sheets(request, name)
        return
    with explained(request.file, name):
        sheets = portions(request)
        for number, sheet in enumerate(one_ahead(sheets) if request.is_alone else sheets):
            if number == 0 and cuts_between_tables(sheet, request):
                yield read_sheets(request, name)
                return
            yield [sheet]


def read_together(requests: Sequence[Request]) -> Iterator[tuple[int, str, Sheet]]:
    """The small files that their format can read at once: the place of each, its format and its one sheet."""
    by_format: dict[str, dict[int, Request]] = defaultdict(dict)
    for number, request in enumerate(requests):
        if request.file.size <= _SMALL_FILE and not (request.parser.function or request.parser.lines):
            with suppress(ProcessorError, OSError):
                if held := held_in_memory(request.file, _SMALL_FILE, request.cache):
                    request = replace(request, file=held)
                    by_format[format_of(request)][number] = request
    for name, alike in by_format.items():
        numbers, sheets = list(alike), _together(name, list(alike.values()))
        for place, sheet in sheets.items():
            if not cuts_between_tables(sheet, alike[numbers[place]]):
                yield numbers[place], name, sheet


def _together(name: str, requests: Sequence[Request]) -> Mapping[int, Sheet]:
    """After any failure they are read alone, which shows the file that is at fault."""
    with suppress(ProcessorError), explained(requests[0].file, name):
        if together := FORMATS[name].together:
            return together(requests)
    return {}


def read_sheets(request: Request, name: str) -> list[Sheet]:
    """Tables that stand side by side come as a sheet each."""
    sheets = _read(request, name)
    cuts = [cuts_between_tables(sheet, request) for sheet in sheets]
    if any(places and not sheet.is_whole for sheet, places in zip(sheets, cuts, strict=True)):
        return read_sheets(replace(request, columns_needed=every_column), name)
    return [part for sheet, places in zip(sheets, cuts, strict=True) for part in cut_at(sheet, places)]


def _read(request: Request, name: str) -> list[Sheet]:
    with explained(request.file, name):
        if request.parser.function:
            return custom.read(request, request.parser.function)
        if request.parser.lines:
            from processor.readers import lines

            return lines.read(replace(request, columns_needed=every_column), name, FORMATS[name].read)
        if FORMATS[name].slow and not request.head_only:
            return _remembered(request, name)
        return FORMATS[name].read(request)


def _remembered(request: Request, name: str) -> list[Sheet]:
    def suffices(sheet: Sheet) -> bool:
        if sheet.names is None:
            positions = request.columns_needed(sheet.head)
        else:
            positions = columns_to_read(named_header(sheet.names, request), request)
        return positions is not None and {*map(str, positions)} <= {*sheet.cells.columns}

    parser = request.parser
    return request.cache.remembered(
        request.file,
        (name, parser.decimal, parser.encoding, parser.header, parser.format_settings),
        lambda: FORMATS[name].read(request),
        lambda sheets: all(sheet.is_whole or suffices(sheet) for sheet in sheets),
    )
