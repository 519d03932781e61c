"""Workbooks of every kind, told apart by their content."""

from processor.config import values
from processor.config.rules import optional
from processor.readers.model import Format, Request, Sheet
from processor.sources.files import checked_zip

_ZIP, _OLE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_XML_2003 = b"urn:schemas-microsoft-com:office:spreadsheet"


def _recognises(start: bytes, request: Request) -> bool:
    return start.startswith((_ZIP, _OLE)) or _XML_2003 in start and b"<html" not in start.lower()


def read(request: Request) -> list[Sheet]:
    from processor.readers.workbooks import binary, open_document, xlsx

    start = request.file.read(4)
    if start == _OLE:
        return binary.read(request, None)
    if start != _ZIP:
        return open_document.read_2003(request)
    with request.file.open_seekable() as stream, checked_zip(stream, request.file) as archive:
        names = archive.namelist()
        if "content.xml" in names:
            return open_document.read(request, archive)
        return binary.read(request, archive) if "xl/workbook.bin" in names else xlsx.read(request, archive)


FORMAT = Format(
    read, _recognises, {optional("sheet", "A regex over the names of the sheets to read."): values.REGEX}, slow=True
)
