"""Workbooks of every kind, told apart by their content."""

from processor.config import values
from processor.config.rules import optional
from processor.readers import unreadable
from processor.readers.model import Format, Request, Sheet
from processor.sources.archives import ZIP_START, Archive
from processor.sources.files import checked_zip

_COMPOUND = b"\xd0\xcf\x11\xe0"
_BARE_RECORDS = (b"\x09\x08\x08\0", b"\x09\x08\x10\0")  # an .xls without its container, as web scripts write
_XML_2003 = b"urn:schemas-microsoft-com:office:spreadsheet"


def _recognises(start: bytes, request: Request) -> bool:
    text = start.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    is_2003 = text.startswith(b"<") and _XML_2003 in text and b"<html" not in text.lower()
    return start.startswith((ZIP_START, _COMPOUND, *_BARE_RECORDS)) or is_2003 or _is_flat_ods(request)


def _is_flat_ods(request: Request) -> bool:
    return request.file.suffix == ".fods"


def read(request: Request) -> list[Sheet]:
    from processor.readers.excel import compound, ods, xls, xml_2003

    start = request.file.read(4)
    if start == _COMPOUND:
        return xls.read(request, compound.workbook_stream(request.file))
    if start in _BARE_RECORDS:
        return xls.read(request, request.file.read())
    with request.file.open_seekable() as stream:
        if start == ZIP_START:
            return _read_zipped(request, checked_zip(stream, request.file))
        return ods.read_flat(request, stream) if _is_flat_ods(request) else xml_2003.read(request, stream)


def _read_zipped(request: Request, archive: Archive) -> list[Sheet]:
    from processor.readers.excel import ods, xlsb, xlsx
    from processor.readers.excel.package import Package

    names = archive.directory.namelist()
    if "content.xml" in names or "encrypted-package" in names:
        return ods.read(request, archive)
    package = Package(archive)
    main = package.main_part()
    if main is None:
        is_numbers = any(name.endswith(".iwa") for name in names)
        raise (unreadable.NUMBERS if is_numbers else unreadable.RENAMED_ZIP).error(request.file)
    if main.startswith(("word", "ppt")):
        raise unreadable.DOCUMENT.error(request.file)
    return xlsb.read(request, package, main) if main.endswith(".bin") else xlsx.read(request, package, main)


FORMAT = Format(
    read, _recognises, {optional("sheet", "A regex over the names of the sheets to read."): values.REGEX}, slow=True
)
