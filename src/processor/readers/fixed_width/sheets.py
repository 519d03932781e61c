"""A fixed-width file as a sheet."""

from collections.abc import Iterator
from itertools import islice

import polars as pl

from processor.core import problems
from processor.core.errors import DataError
from processor.core.pipelines import one_ahead
from processor.core.structs import replace
from processor.readers.blocks import BLOCK_BYTES, HEAD_BYTES, Blocks, in_portions
from processor.readers.codebooks import with_codings
from processor.readers.fixed_width.body import Body
from processor.readers.grids import no_cells
from processor.readers.headers import columns_to_read, named_header
from processor.readers.layouts.choose import layout_for
from processor.readers.layouts.model import Layout
from processor.readers.model import Request, Sheet


def portions(request: Request) -> Iterator[Sheet]:
    layout = _with_unread_end(layout_for(request), request)
    names = [placed.name for placed in layout.fields]
    positions = columns_to_read(named_header(names, request), request)
    body = Body(request, layout, list(range(len(names))) if positions is None else positions)
    blocks = Blocks(request)
    texts = islice(_with_line_ends(blocks, request, layout), 1 if request.head_only else None)

    def take(block: bytes) -> tuple[int, int]:
        if blocks.encoding != "utf-8":
            body.evidence.widths = "characters"
        return len(block), body.take(block)

    for goes_on in in_portions(one_ahead(texts) if request.is_alone else texts, take, len(body.positions), request):
        if not goes_on:
            body.finish()
        body.refuse_wrong_layout()
        sheet = _sheet(body, blocks.encoding, goes_on)
        body.start_portion()
        yield sheet


def _sheet(body: Body, encoding: str, goes_on: bool) -> Sheet:
    request, layout = body.request, body.layout
    cells = pl.concat([no_cells(body.positions), *body.frames], rechunk=False)
    decimals = {place: placed.decimals for place, placed in enumerate(layout.fields) if placed.decimals}
    if layout.setup and layout.setup.applies_decimals:
        cells, decimals = _with_decimals(cells, decimals, request.parser.decimal or "."), {}
    sheet = Sheet(
        cells=cells,
        records=body.records,
        names=[placed.name for placed in layout.fields],
        tail=() if goes_on else body.tail(),
        goes_on=goes_on,
        title="\n".join(body.title),
        dropped=body.dropped,
        bad_records=problems.gathered(body.bad),
        implied=decimals,
        stored_values=bool(layout.setup and layout.setup.applies_decimals),
        details={"layout": str(layout.where), "encoding": encoding},
    )
    sheet.findings.warnings += layout.warnings
    if body.line == 1:  # a table may have no rows, but a failed export looks the same
        sheet.findings.warnings.append(f"{request.file.name} is empty.")
    return with_codings(sheet, [placed.coding for placed in layout.fields], request)


def _with_unread_end(layout: Layout, request: Request) -> Layout:
    """A setup file need not read a record to its end. The length that it states counts, if the records have it."""
    stated = layout.setup and layout.setup.record_length
    if not layout.setup or not stated or stated <= layout.length or layout.card_widths:
        return layout
    lines = request.file.read(max(HEAD_BYTES, 2 * stated)).splitlines()
    if kind := layout.setup.record_type:
        lines = [line for line in lines if line[kind.offset : kind.offset + kind.width].strip() == kind.code.encode()]
    is_one_run = len(lines) == 1 and len(lines[0]) > stated
    return replace(layout, length=stated) if is_one_run or stated in map(len, lines) else layout


def _with_decimals(cells: pl.DataFrame, decimals: dict[int, int], mark: str) -> pl.DataFrame:
    """As SAS and SPSS read them: a written point outranks the implied one."""

    def pointed(name: str, places: int) -> pl.Expr:
        text = pl.col(name)
        digits = text.str.strip_chars_start("+-").str.strip_chars_start("0").str.zfill(places + 1)
        sign = pl.when(text.str.starts_with("-")).then(pl.lit("-")).otherwise(pl.lit(""))
        number = sign + digits.str.head(-places) + mark + digits.str.tail(places)
        return pl.when(text.str.contains(r"^[-+]?[0-9]+$")).then(number).otherwise(text).alias(name)

    return cells.with_columns(pointed(str(place), places) for place, places in decimals.items() if str(place) in cells)


def _with_line_ends(blocks: Blocks, request: Request, layout: Layout) -> Iterator[bytes]:
    """Mainframe files often have none: one record simply follows another."""
    start = request.file.read(max(HEAD_BYTES, 8 * layout.length)).rstrip(b"\r\n\x1a\0")
    if layout.card_widths or len(start) < 2 * layout.length or b"\n" in start or b"\r" in start:
        yield from blocks
        return
    blocks.longest_line = 1 << 62
    data = b"".join(blocks).rstrip(b"\r\n")
    if b"\n" in data or b"\r" in data:
        yield data
        return
    length, widths = layout.length, request.parser.format_settings.get("widths")
    by_bytes = data.isascii() or blocks.encoding == "utf-8" and widths != "characters" and len(data) % length == 0
    text = data.decode("latin-1" if by_bytes else "utf-8")
    if by_bytes and not data.isascii() and not widths and len(data.decode()) % length == 0:
        raise DataError(f"{request.file.name}: its widths could count bytes or characters. Give the parser `widths`.")
    if len(text) % length and len(text) > length:
        raise DataError(
            f"{request.file.name}, record {len(text) // length + 1}: the file has no line ends, and its "
            f"{len(text):,} characters are not a whole number of records of {length} ({layout.where}). "
            "Check that it is whole, and that this is its layout."
        )
    step = max(1, BLOCK_BYTES // length) * length
    for first in range(0, len(text), step):
        records = [text[at : at + length] for at in range(first, min(first + step, len(text)), length)]
        block = "\n".join([*records, ""]).encode("latin-1" if by_bytes else "utf-8")
        block.decode()  # raises if a record ends inside a character
        yield block
