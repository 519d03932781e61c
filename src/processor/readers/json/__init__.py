"""JSON and JSON Lines. Numbers keep the digits that were written, and nested keys become `a.b`."""

import re

from processor.config import values
from processor.config.rules import optional
from processor.readers.model import Format, Request, Sheet

_SUFFIXES = (".json", ".jsonl", ".ndjson", ".geojson")
_OPENING = re.compile(rb'(?:\xef\xbb\xbf)?\s*(?:\{\s*"[^"]*"\s*:|\[\s*(?:\{\s*"|\[\s*"))')


def _recognises(start: bytes, request: Request) -> bool:
    return bool(_OPENING.match(start)) or request.file.suffix in _SUFFIXES


def _read(request: Request) -> list[Sheet]:
    from processor.readers.json.sheets import read

    return read(request)


FORMAT = Format(
    _read,
    _recognises,
    {optional("partial", "true reads a JSON reply that says it is one page of several."): values.FLAG},
)
