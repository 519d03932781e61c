"""The formats, and which of them a file is in."""

from processor.readers import dbf, delimited, excel, fixed_width, gbe, html, json, parquet, pdf, statistical, xml
from processor.readers.failures import explained
from processor.readers.model import Format, Request
from processor.readers.unreadable import refuse_unreadable

# A file is read by the first format that recognises it.
FORMATS: dict[str, Format] = {
    "stata": statistical.STATA,
    "spss": statistical.SPSS,
    "sas": statistical.SAS,
    "parquet": parquet.FORMAT,
    "pdf": pdf.FORMAT,
    "excel": excel.FORMAT,
    "dbf": dbf.FORMAT,
    "fixed-width": fixed_width.FORMAT,
    "xml": xml.FORMAT,
    "html": html.FORMAT,
    "json": json.FORMAT,
    "gbe": gbe.FORMAT,
    "csv": delimited.FORMAT,
}


def format_of(request: Request) -> str:
    if request.parser.function:
        return request.parser.function.name
    declared = request.parser.format
    with explained(request.file, "a file"):
        start = request.file.read(2048)
    refuse_unreadable(request.file, start)
    # Agencies call many things "Excel".
    if declared and declared != "excel":
        return declared
    return next(name for name, kind in FORMATS.items() if kind.recognises(start, request))
