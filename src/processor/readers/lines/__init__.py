"""The parser setting `lines`: a file's lines go through a pipeline, whose output is read as CSV."""

from collections.abc import Callable

import polars as pl

from processor.core import problems
from processor.core.structs import replace
from processor.core.tables import LINE
from processor.readers import delimited, gbe, pdf
from processor.readers.blocks import Blocks, lines_of
from processor.readers.lines.pipeline import TEXT, as_csv, run_pipeline
from processor.readers.model import ABOVE, Request, Row, Sheet

_TITLE_LINES = 1000


def source_lines(request: Request, kind: str, read: Callable[[Request], list[Sheet]]) -> pl.Series:
    if kind == "pdf":
        return pl.Series(pdf.text_lines(request), dtype=pl.String)
    if kind in ("excel", "html"):  # as if it were saved as CSV
        sheets = read(replace(request, wanted=None))
        regex = request.parser.format_settings.get("sheet")
        frames = [sheet.cells.drop(LINE) for sheet in sheets if not regex or regex.search(sheet.name)]
        return lines_of("".join(frame.write_csv(include_header=False) for frame in frames if frame.width).encode())
    return lines_of(*Blocks(request))


def read(request: Request, kind: str, read_format: Callable[[Request], list[Sheet]]) -> list[Sheet]:
    pipeline = request.parser.lines
    assert pipeline
    texts = source_lines(request, kind, read_format)
    result = run_pipeline(pipeline, texts)
    lines, added = _split_at_breaks(result.lines)
    header_lines = int(bool(pipeline.header))
    data = as_csv(pipeline, lines)
    sheet = gbe.parse(data, request) if kind == "gbe" else delimited.named_sheet(data, request)
    _cite_source_lines(sheet, pl.concat([pl.Series([0] * (1 + header_lines), dtype=pl.UInt32), lines[LINE].alias("")]))
    sheet.bad_records = problems.gathered([result.set_aside, sheet.bad_records])
    sheet.dropped.update(result.dropped)
    sheet.dropped[ABOVE] -= header_lines
    sheet.dropped["split into several lines"] = -added
    if b'"' in data:  # only a quoted field makes one record of several lines
        sheet.dropped["part of a quoted field"] = lines.height + header_lines - sheet.records
    return [replace(sheet, records=len(texts), title="\n".join(texts.head(_TITLE_LINES)))]


def _split_at_breaks(lines: pl.DataFrame) -> tuple[pl.DataFrame, int]:
    """A replacement may split a line. The count is of the lines that this adds."""
    if not lines[TEXT].str.contains("\n", literal=True).any():
        return lines, 0
    breaks = int(lines[TEXT].str.count_matches("\n", literal=True).sum())
    return lines.with_columns(pl.col(TEXT).str.split("\n")).explode(TEXT), breaks


def _cite_source_lines(sheet: Sheet, source_line: pl.Series) -> None:
    """`source_line` gives the file's line for each line of the pipeline's output."""
    sheet.cells = sheet.cells.with_columns(source_line.gather(sheet.cells[LINE]).alias(LINE))
    sheet.tail = [Row(source_line[row.line], row.cells) for row in sheet.tail]
    cited = source_line.gather(sheet.bad_records["line"]).cast(pl.Int64)
    sheet.bad_records = sheet.bad_records.with_columns(line=cited)
