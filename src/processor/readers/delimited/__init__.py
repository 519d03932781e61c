"""Delimited text: CSV, TSV and the like."""

from collections.abc import Iterable, Iterator
from contextlib import closing

import polars as pl

from processor.config.document import Text
from processor.config.rules import Value, optional
from processor.core import problems
from processor.core.pipelines import one_ahead
from processor.core.structs import replace
from processor.core.tables import LINE
from processor.readers.blocks import Blocks, has_several_blocks, in_portions
from processor.readers.delimited.batches import read_together
from processor.readers.delimited.body import Body, scanned
from processor.readers.delimited.dialect import STAND_IN
from processor.readers.delimited.quoting import plain_blocks
from processor.readers.delimited.whole_numbers import whole_numbers_of, with_head_apart
from processor.readers.headers import named_header, naming_row
from processor.readers.model import ABOVE, Format, Request, Sheet, every_column

_NAMED = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "space": " "}


def _delimiter(text: Text) -> str:
    if not text or set(text) & set('"\r\n'):
        raise ValueError(text)
    return _NAMED.get(text.lower(), str(text))


def read(request: Request) -> list[Sheet]:
    return list(_portions(replace(request, portion_bytes=None)))


def _portions(request: Request) -> Iterator[Sheet]:
    blocks = Blocks(request)
    with closing(iter(blocks)) as texts:
        for sheet in _parse(texts, request):
            sheet.details["encoding"] = blocks.encoding
            yield sheet


def _parse(texts: Iterable[bytes], request: Request) -> Iterator[Sheet]:
    declared: str = request.parser.format_settings.get("delimiter", "")
    is_long = len(declared.encode()) > 1
    if is_long:
        texts = (text.replace(declared.encode(), STAND_IN) for text in texts)
    dialect, blocks, has_formulas = plain_blocks(texts, STAND_IN if is_long else declared.encode(), request)
    positions = dialect.positions(request)
    numbers = whole_numbers_of(dialect, positions, request)
    body = Body(dialect.delimiter, dialect.width, positions, has_formulas, numbers)
    proved = scanned(with_head_apart(blocks) if numbers.columns else blocks, dialect.delimiter, dialect.width)
    # Proving a block takes one core and parsing it a little more, so the two go best side by side.
    has_spare_core = request.workers > 1 and has_several_blocks(request.file)
    for goes_on in in_portions(
        one_ahead(proved) if has_spare_core else proved, body.take, len(body.positions), request
    ):
        if not goes_on:
            body.finish()
        sheet = body.sheet(dialect.head, goes_on)
        body.start_portion()
        if is_long:
            as_written = pl.col(pl.String).str.replace_all(STAND_IN.decode(), declared, literal=True)
            sheet.cells, sheet.details["delimiter"] = sheet.cells.with_columns(as_written), declared
        yield sheet


def named_sheet(data: bytes, request: Request) -> Sheet:
    """Text that a program made, whose rows below the header are all records."""
    (sheet,) = _parse([data], replace(request, columns_needed=every_column, portion_bytes=None))
    header = naming_row(sheet.head, request) or (
        sheet.head[0] if sheet.head and request.parser.header is None else None
    )
    line = max(request.parser.header or (header.line if header else 0,))
    names = named_header(header.cells if header else [""] * sheet.counts_cells, request).names
    ragged = [row for row in sheet.ragged if row.line > line]
    wrong = problems.problems(
        "wrong number of fields",
        "Mend the line: quote text that holds the delimiter. If it is no record, `skip` it.",
        line=pl.Series([row.line for row in ragged], dtype=pl.Int64),
        raw=pl.Series([sheet.details["delimiter"].join(row.cells) for row in ragged], dtype=pl.String),
        column=pl.Series([" ".join(filter(None, row.cells)) for row in ragged], dtype=pl.String),
        detail=pl.Series([f"{len(row.cells)}, where the header has {len(names)}" for row in ragged], dtype=pl.String),
    )
    is_above = sheet.cells[LINE] <= line
    sheet.dropped[ABOVE] += int(is_above.sum()) + sum(row.line <= line for row in sheet.ragged)
    return replace(
        sheet,
        cells=sheet.cells.filter(~is_above),
        names=names,
        head=(),
        tail=[row for row in sheet.tail if row.line > line],
        ragged=(),
        counts_cells=0,
        spaced=frozenset(),
        bad_records=problems.gathered([sheet.bad_records, wrong]),
    )


FORMAT = Format(
    read,
    lambda start, request: True,
    {optional("delimiter", "What separates a CSV's fields."): Value(_delimiter, "a character such as ';', or tab")},
    portions=_portions,
    together=read_together,
)
