"""XML. The repeated element is the record, and its attributes and nested elements are the columns."""

import re

from processor.readers.model import Format, Request, Sheet

_FIRST_TAG = re.compile(
    rb"(?:\s|<\?.*?\?>|<!--.*?-->|<!doctype[^>\[]*(?:\[.*?\])?\s*>)*+<([a-z_\x80-\xff][^\s/>]*)", re.S
)
_HTML = re.compile(rb"<(!doctype html|html|body)[\s>]|<table[\s>].*<t[dh][\s>]", re.S)


def _recognises(start: bytes, request: Request) -> bool:
    text = start.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n").lower()
    suffix = request.file.suffix
    if not text.startswith(b"<") or _HTML.search(text):
        return False
    if suffix == ".xml" or text.startswith(b"<?xml") and suffix not in (".html", ".htm"):
        return True
    # With nothing to declare it, markup is XML if it does not begin as a page or a part of one would.
    tag = _FIRST_TAG.match(text)
    is_page = not tag or re.search(rb"<(table|head|meta|style|script|link|div|span|font|center|h\d|p|br)[\s/>]", text)
    return not is_page and suffix not in (".html", ".htm", ".xls") and bool(re.search(rb"</|/>", text))


def _read(request: Request) -> list[Sheet]:
    from processor.readers.xml.sheets import read

    return read(request)


FORMAT = Format(_read, _recognises)
