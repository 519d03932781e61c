"""What a reply holds: its text's encoding, and whether it is the report at all."""

import codecs
import io
import json
import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from email.message import Message
from pathlib import PurePosixPath
from typing import IO, Any

import httpx

from processor.core import limits
from processor.core.errors import hide_credentials
from processor.core.texts import decoded
from processor.sources.web import FetchError, inflated

_SIGNATURES = {".pdf": b"%PDF-", ".xlsx": b"PK", ".xlsm": b"PK", ".ods": b"PK", ".zip": b"PK", ".parquet": b"PAR1"}
_NEVER_JSON = (".csv", ".tsv", ".xls", ".xlsb", ".xml", ".dbf", ".dta", ".sav", ".gz", *_SIGNATURES)
_WEB_PAGE = re.compile(
    rb"(\xef\xbb\xbf)?\s*(<\?xml[^>]*>\s*|<!--.*?-->\s*)*"
    rb"<(!doctype html|html|head|body|title|h1|errors?|(\w+:)?(service)?exceptionreport)\b",
    re.IGNORECASE | re.DOTALL,
)
_ERROR_KEYS = {"error", "errors", "errormessage", "error_message", "fault"}
_MESSAGE_KEYS = {"message", "msg", "detail", "details", "code", "status", "statuscode", "title", "type", *_ERROR_KEYS}
_DENIALS = (401, 403, 498, 499)  # the last two are ArcGIS's, for tokens
# Servers declare these out of habit, and the readers' default covers them.
_DEFAULT_CHARSETS = ("utf-8", "ascii", "iso8859-1", "cp1252")


def needed_charset(body: IO[bytes], headers: httpx.Headers) -> str | None:
    """The declared charset, unless the bytes show that it is wrong or does not matter."""
    message = Message()
    message["content-type"] = headers.get("content-type", "")
    try:
        "a".encode(declared := message.get_content_charset("utf-8"))
    except (LookupError, ValueError):
        return None
    charset = codecs.lookup(declared).name
    body.seek(0)
    start = body.read(limits.MB)
    if charset in _DEFAULT_CHARSETS or start.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return None
    if (b"\0" in start) != charset.startswith(("utf-16", "utf-32")):  # in any other, a NUL marks a binary file
        return None
    is_utf8 = not all(map(bytes.isascii, _blocks(body))) and _decodes(body, "utf-8")
    return charset if not is_utf8 and _decodes(body, charset) else None


def text_of(body: bytes, headers: httpx.Headers) -> str:
    charset = needed_charset(io.BytesIO(body), headers)
    return body.decode(charset) if charset else decoded(body)[0]


def _blocks(body: IO[bytes]) -> Iterator[bytes]:
    body.seek(0)
    while block := body.read(limits.MB):
        yield block


def _decodes(body: IO[bytes], charset: str) -> bool:
    with suppress(UnicodeError):
        for _ in codecs.iterdecode(_blocks(body), charset):
            pass
        return True
    return False


def refuse_substitute(body: IO[bytes], name: str, url: httpx.URL) -> None:
    """Many servers answer "200 OK" with a page or a message that says the report is not there."""
    body.seek(0)
    start, suffix = body.read(limits.MB), PurePosixPath(name).suffix.lower()
    with suppress(ValueError, RecursionError):
        document = json.loads(start)
        _refuse_error_message(document, url)
        if isinstance(document, dict) and suffix in _NEVER_JSON and not _holds_records(document):
            raise _error_message(document, url)
    is_page = _WEB_PAGE.match(start[:4000])
    may_be_page = suffix in ("", ".html", ".htm", ".xls") and re.search(rb"(?i)<table", start)
    if not start.strip() or is_page and not may_be_page or _SIGNATURES.get(suffix, b"") not in start[:1024]:
        sent = "a web page" if is_page else "something else" if start else "nothing"
        raise FetchError(f"the server sent {sent} in place of the report")


def _refuse_error_message(document: Any, url: httpx.URL) -> None:
    is_listed = isinstance(document, list) and len(document) == 1
    message = document[0] if is_listed else document
    if not isinstance(message, dict) or not message:
        return
    said = {key.lower(): value for key, value in message.items()}
    only_talks = said.keys() <= _MESSAGE_KEYS and bool(said.keys() & {"message", "msg", "detail", *_ERROR_KEYS})
    reports_failure = (
        any(said.get(key) and isinstance(said[key], str | dict | list | bool) for key in _ERROR_KEYS)
        or said.get("success") is False
        or str(said.get("status")).lower() in ("error", "fail", "failed", "failure")
    )
    rest = {key: value for key, value in said.items() if key not in _MESSAGE_KEYS}
    # A table of one record may well have a column called error or status.
    if only_talks or reports_failure and not is_listed and not _holds_records(rest):
        raise _error_message(message, url)


def _holds_records(value: Any) -> bool:
    if isinstance(value, dict):
        return any(map(_holds_records, value.values()))
    return isinstance(value, list) and any(isinstance(item, dict | list) for item in value)


def _error_message(message: dict[str, Any], url: httpx.URL) -> FetchError:
    text = json.dumps(message, ensure_ascii=False)
    for name, value in url.params.multi_items():
        if value and hide_credentials(f"?{name}=x") != f"?{name}=x":  # a server may quote the key that it refuses
            text = text.replace(value, "hidden")
    error = message.get("error")
    is_denied = isinstance(error, dict) and error.get("code") in _DENIALS
    return FetchError(f"the server sent a message in place of the report: {text[:300]}", None if is_denied else 0)


def refuse_cut_file(body: IO[bytes], name: str) -> None:
    """A server that states no length ends a broken reply as it ends a whole one, but these formats mark their end."""
    size = body.seek(0, io.SEEK_END)
    body.seek(max(0, size - 4096))
    end = body.read()
    body.seek(0)
    start = body.read(4096)
    if start.startswith(b"\x1f\x8b"):
        expanded = 0
        for block in inflated(_blocks(body)):
            expanded += len(block)
            if expanded > limits.EXPANSION_FREE_BYTES + size * limits.EXPANSION_RATIO:
                return  # reading it will be refused, by name
    is_json = name.lower().endswith("json") and start.lstrip().startswith((b"{", b"[")) and b"\0" not in start
    if (
        (start.startswith(b"PK\x03\x04") and not zipfile.is_zipfile(body))
        or (start.startswith(b"PAR1") and name.lower().endswith(".parquet") and not end.endswith(b"PAR1"))
        or (is_json and not end.rstrip().endswith((b"}", b"]")))
    ):
        raise FetchError("it is cut short", 0)
