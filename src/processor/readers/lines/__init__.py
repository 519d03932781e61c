"""The parser setting `lines`: a file's lines go through a pipeline, whose output is read as CSV."""

from collections.abc import Callable
from dataclasses import replace

import polars as pl

from processor.core import problems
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
    outcome = run_pipeline(pipeline, texts)
    lines = outcome.lines
    if lines[TEXT].str.contains("\n", literal=True).any():  # a replacement may split a line
        split = lines.with_columns(pl.col(TEXT).str.split("\n")).explode(TEXT)
        outcome.dropped["split into several lines"], lines = lines.height - split.height, split
    header = [pipeline.header] if pipeline.header else []
    data = as_csv(pipeline, lines)
    sheet = gbe.parse(data, request) if kind == "gbe" else delimited.named_sheet(data, request)

    # From the output's lines back to the file's.
    source = pl.concat([pl.Series([0] * (1 + len(header)), dtype=pl.UInt32), lines[LINE].alias("")])
    sheet.cells = sheet.cells.with_columns(source.gather(sheet.cells[LINE]).alias(LINE))
    sheet.tail = [Row(source[row.line], row.cells) for row in sheet.tail]
    own = sheet.bad_records.with_columns(line=source.gather(sheet.bad_records["line"]).cast(pl.Int64))
    sheet.bad_records = problems.gathered([*outcome.bad, own])
    sheet.dropped[ABOVE] -= len(header)
    sheet.dropped.update(outcome.dropped)
    sheet.dropped["part of a quoted field"] = lines.height + len(header) - sheet.records
    sheet.records = len(texts)
    sheet.title = "\n".join(texts.head(_TITLE_LINES))
    return [sheet]
