"""The Government Budget Explorer's canonical CSV: one row for each account row and period."""

import json
import re
from collections import Counter
from typing import Any

import polars as pl

from processor.core import problems
from processor.core.errors import DataError, Where
from processor.readers.blocks import whole_text, with_line_feeds
from processor.readers.csv_records import first_rows, read_record
from processor.readers.grids import sheet_of_rows
from processor.readers.model import ABOVE, BLANK, Format, Request, Row, Sheet

MARK = "#GBE#"


def read(request: Request) -> list[Sheet]:
    return [parse(whole_text(request), request)]


def parse(data: bytes, request: Request) -> Sheet:
    data = with_line_feeds(data)
    header: list[str] = []
    places: dict[str, int] = {"account": 0, "period": 1, "amount": 2}
    parameters: dict[str, Any] = {"nPeriods": 1}
    rows, bad, dropped = [], [], Counter[str]()
    records = start = 0
    for (line, cells), end in first_rows(data, b","):
        raw, start, records = data[start:end].decode().strip(), end, records + 1
        if raw.lstrip('"').upper().startswith(MARK):
            parameters |= _parameters(raw, Where(request.file.name, line))
            dropped["parameter rows"] += 1
        elif not any(cells):
            dropped[BLANK] += 1
        elif not header:
            header = list(cells)
            dropped[ABOVE] += 1
        elif len(cells) != len(header) or 1 + parameters["nPeriods"] + parameters.get("nCategories", 0) > len(header):
            detail = f"{len(cells)}, where the header has {len(header)} and nPeriods is {parameters['nPeriods']}"
            remedy = f"Mend the line, or the {MARK} row above it."
            bad.append(problems.problems("wrong number of fields", remedy, line=line, raw=raw, detail=detail))
        else:
            first = 1 + parameters["nPeriods"]
            rest = {places.setdefault(_name(header, n), len(places)): cells[n] for n in range(first, len(header))}
            for place in range(1, first):
                rows.append(
                    Row(
                        line, [cells[0], header[place], cells[place], *(rest.get(n, "") for n in range(3, len(places)))]
                    )
                )
            dropped["repeated for each further period"] -= first - 2
    sheet = sheet_of_rows(rows, request)
    cells_read = sheet.cells.with_columns(
        pl.lit(None, pl.String).alias(str(n)) for n in places.values() if str(n) not in sheet.cells
    )
    return Sheet(cells_read, records, names=list(places), dropped=dropped, bad_records=problems.gathered(bad))


def _name(header: list[str], place: int) -> str:
    name = header[place]
    return f"{name}#{place + 1}" if header.count(name) > 1 or name in ("account", "period", "amount") else name


def _parameters(raw: str, where: Where) -> dict[str, Any]:
    """The object is written as it is, or quoted as a CSV field."""
    text = raw.partition(",")[2].strip().rstrip(",")
    if text.startswith('"'):
        text = (read_record(f"{text}\n".encode(), 0, b",").cells or [""])[0]
    try:
        given = dict(json.loads(text))
        counts = {name: int(str(given[name])) for name in ("nPeriods", "nCategories") if name in given}
    except (ValueError, TypeError, RecursionError):
        counts = {"nPeriods": 0}
    if counts.get("nPeriods", 1) < 1 or counts.get("nCategories", 0) < 0:
        raise DataError(f'{where}: this parameter row cannot be read. Write it as {MARK},{{"nPeriods": 2}}')
    return counts


FORMAT = Format(read, lambda start, request: b"#GBE#" in start and bool(re.search(rb'(?:^|[\r\n])"?#GBE#"?,', start)))
