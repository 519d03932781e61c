"""The one way in to reading a file's tables."""

from dataclasses import replace
from typing import NamedTuple

from processor.core.errors import DataError, listed
from processor.core.ledger import Findings
from processor.readers import custom, lines
from processor.readers.failures import explained
from processor.readers.headers import columns_to_read, find_header, header_of
from processor.readers.model import Header, Request, Sheet, TextTable
from processor.readers.registry import FORMATS, format_of
from processor.table_finder.records import tabulate


class Reading(NamedTuple):
    format: str
    tables: list[TextTable]
    findings: Findings


def read_file(request: Request) -> Reading:
    name = format_of(request)
    request = replace(request, columns_needed=lambda head: columns_to_read(find_header(head, request), request))
    with explained(request.file, name):
        if request.parser.function:
            sheets = custom.read(request, request.parser.function)
        elif request.parser.lines:
            sheets = lines.read(request, name, FORMATS[name].read)
        elif FORMATS[name].slow and not request.head_only:
            sheets = _remembered(request, name)
        else:
            sheets = FORMATS[name].read(request)
    findings = Findings()
    chosen = _choose([(sheet, header_of(sheet, request)) for sheet in sheets], request, findings)
    return Reading(name, [tabulate(sheet, header, request) for sheet, header in chosen], findings)


def _remembered(request: Request, name: str) -> list[Sheet]:
    def suffices(sheets: list[Sheet]) -> bool:
        for sheet in sheets:
            header = header_of(sheet, request)
            positions = columns_to_read(header, request)
            if not sheet.is_whole and (positions is None or not {*map(str, positions)} <= {*sheet.cells.columns}):
                return False
        return True

    settings = (
        name,
        request.parser.decimal,
        request.parser.encoding,
        request.parser.header,
        request.parser.format_settings,
    )
    return request.cache.remembered(request.file, settings, lambda: FORMATS[name].read(request), suffices)


def _choose(sheets: list[tuple[Sheet, Header]], request: Request, findings: Findings) -> list[tuple[Sheet, Header]]:
    file = request.file.name
    if regex := request.parser.format_settings.get("sheet"):
        names = [sheet.name for sheet, _ in sheets]
        sheets = [(sheet, header) for sheet, header in sheets if regex.search(sheet.name) or names == [""]]
        if not sheets:
            raise DataError(f"{file}: no sheet matches `sheet: {regex.pattern}`. It has {listed(names)}. Correct it.")
    filled = [(sheet, header) for sheet, header in sheets if sheet.records and header.names]
    filled = filled or [(sheet, header) for sheet, header in sheets if header.names]
    if not filled:
        raise DataError(f"{file}, line 1: the file is empty, or holds no table. Replace it, or move it away.")
    if regex or request.wanted is None:
        return filled
    best = max(header.score for _, header in filled)
    chosen = [(sheet, header) for sheet, header in filled if header.score * 2 > best] or filled[:1]
    if others := [sheet for sheet, header in filled if not any(sheet is own for own, _ in chosen)]:
        unread, setting = listed(f'"{sheet.name}"' for sheet in others), "pages" if others[0].pages else "sheet"
        findings.notes.append(
            f"{file}: not read, for lack of the var_map's names: {unread}. To choose, add `{setting}`."
        )
    if hidden := listed(f'"{sheet.name}"' for sheet, _ in chosen if sheet.is_hidden):
        findings.warnings.append(f"{file}: the hidden sheet {hidden} is read too. To choose sheets, add `sheet`.")
    return chosen
