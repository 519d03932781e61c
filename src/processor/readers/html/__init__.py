"""Tables in HTML. Each is a sheet, and its rows are numbered as a spreadsheet would show them."""

import re

from processor.readers.model import Format, Request, Sheet


def _recognises(start: bytes, request: Request) -> bool:
    text = start.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n").lower()
    is_markup = text.startswith(b"<") and re.search(rb"<(!doctype html|html|table|head|body|meta|style|div|h1)\b", text)
    return bool(is_markup) or request.file.suffix in (".html", ".htm")


def read(request: Request) -> list[Sheet]:
    from processor.readers.html import page

    return page.read(request)


FORMAT = Format(read, _recognises)
