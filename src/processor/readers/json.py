"""JSON and JSON Lines. Numbers keep the digits that were written, and nested keys become `a.b`."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import accumulate, chain, repeat
from typing import Any, NamedTuple

import polars as pl

from processor.core import limits, problems
from processor.core.errors import DataError, Where
from processor.core.texts import split_lines
from processor.readers.blocks import whole_text
from processor.readers.grids import sheet_of_columns, sheet_of_rows
from processor.readers.headers import too_wide
from processor.readers.model import BLANK, Format, Request, Row, Sheet

_GAP = re.compile(r"[\s,:]*")
_BETWEEN_RECORDS = re.compile(r"\s*,\s*")
_BATCH_LINES = 1000
_BATCH_CHARACTERS = 1 << 18
_SUFFIXES = (".json", ".jsonl", ".ndjson", ".geojson")


@dataclass
class _Records:
    name: str = ""
    values: list[Any] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    bad: list[tuple[int, str, str]] = field(default_factory=list)
    blank: int = 0


def _recognises(start: bytes, request: Request) -> bool:
    opening = re.match(rb'(?:\xef\xbb\xbf)?\s*(?:\{\s*"[^"]*"\s*:|\[\s*(?:\{\s*"|\[\s*"))', start)
    return bool(opening) or request.file.plain_name.suffix.lower() in _SUFFIXES


def read(request: Request) -> list[Sheet]:
    text = whole_text(request).decode()
    text = "\n".join(split_lines(text)) if "\r" in text else text
    # Numbers stay as their digits, in bytes, which tells them from text at no cost.
    number = (lambda digits: digits.replace(".", ",").encode()) if request.parser.decimal == "," else str.encode
    decoder = json.JSONDecoder(
        parse_float=number,
        parse_int=str.encode,
        parse_constant=lambda word: None if word == "NaN" else word,
        object_pairs_hook=_object,
    )
    try:
        is_named_lines = request.file.plain_name.suffix.lower() in (".jsonl", ".ndjson")
        is_lines = is_named_lines and not re.match(r"\s*\[\s*\{", text) or _looks_like_lines(text)
        found = [_by_line(text, decoder)] if is_lines else _Document(text, decoder).tables()
        return [_sheet(records, request) for records in found]
    except json.JSONDecodeError as error:
        where = Where(request.file.name, error.lineno)
        raise DataError(f"{where}: this is not valid JSON: {error.msg}. Mend it, or get the file again.") from None
    except RecursionError:
        raise DataError(f"{request.file.name}: nested past the limit of {limits.NESTING} levels. Flatten it.") from None


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A key that is repeated with different values holds them all, in a tuple."""
    if len(members := dict(pairs)) == len(pairs):
        return members
    given: dict[str, dict[str, Any]] = {}
    for key, value in pairs:
        given.setdefault(key, {})[_as_json(value)] = value
    for key, values in given.items():
        members[key] = tuple(values.values()) if len(values) > 1 else next(iter(values.values()))
    return members


def _looks_like_lines(text: str) -> bool:
    lines = [line for line in text[: 1 << 20].split("\n", 20)[:20] if line.strip()]
    whole = [line for line in lines if line.startswith("{") and line.rstrip().endswith("}")]
    return (
        len(lines) > 1
        and len(whole) * 2 >= len(lines)
        and not lines[0].lstrip().startswith("[")
        and lines[0].strip() != "{"
    )


def _batch(text: str, count: int, decoder: json.JSONDecoder) -> list[Any] | None:
    """Many records in one call, which is faster because they share their keys.

    Where there is no list, a comma, a line end and a brace can only be the start of the next record. So if
    there are as many records as such starts, each is where it seems to be.
    """
    if "[" not in text:
        with suppress(json.JSONDecodeError):
            values: list[Any] = decoder.decode(f"[{text}]")
            return values if len(values) == count else None
    return None


def _by_line(text: str, decoder: json.JSONDecoder) -> _Records:
    records = _Records()
    texts = text.removesuffix("\n").split("\n")
    for first in range(0, len(texts), _BATCH_LINES):
        some = texts[first : first + _BATCH_LINES]
        if all(map(str.startswith, some, repeat("{"))) and (values := _batch(",\n".join(some), len(some), decoder)):
            records.values += values
            records.lines += range(first + 1, first + 1 + len(some))
            continue
        for line, record in enumerate(some, first + 1):
            try:
                value, end = decoder.raw_decode(record) if record[:1] == "{" else (None, -1)
                records.values.append(value if end == len(record) else decoder.decode(record))
                records.lines.append(line)
            except json.JSONDecodeError as error:
                if record.strip():
                    records.bad.append((line, record, error.msg))
                else:
                    records.blank += 1
    return records


class _Document:
    """Walks down to the lists of records, so that each record has its line and can fail alone."""

    def __init__(self, text: str, decoder: json.JSONDecoder) -> None:
        self.text, self.decoder = text, decoder
        self.position = self._counted = self._tried = 0
        self._line = 1

    def tables(self) -> list[_Records]:
        if not self._next():
            return []
        start, line = self.position, self.line
        found = list(self._walk("", 0))
        if self._next():
            raise json.JSONDecodeError("there is more after the document's end", self.text, self.position)
        if self.text[start] == "{" and len(self.text) < 1 << 20:  # the document may itself be the one record
            found.append(
                _Records(
                    "(the whole document)" if found else "", [self.decoder.raw_decode(self.text, start)[0]], [line]
                )
            )
        return found

    @property
    def line(self) -> int:
        self._line += self.text.count("\n", self._counted, self.position)
        self._counted = self.position
        return self._line

    def _next(self) -> str:
        gap = _GAP.match(self.text, self.position)
        self.position = gap.end() if gap else self.position
        return self.text[self.position : self.position + 1]

    def _value(self) -> Any:
        value, self.position = self.decoder.raw_decode(self.text, self.position)
        return value

    def _walk(self, name: str, depth: int) -> Iterator[_Records]:
        opening = self._next()
        if opening == "[":
            records = self._list(name)
            if not name or any(isinstance(value, dict | list) for value in records.values):
                yield records
        elif opening == "{" and depth < 3:
            self.position += 1
            while self._next() != "}":
                yield from self._walk(f"{name}.{self._value()}".removeprefix("."), depth + 1)
            self.position += 1
        else:
            self._value()

    def _take_run(self, records: _Records) -> bool:
        """Take the well-formed records that come next, in a loop with nothing else in it."""
        text, decode, position, line = self.text, self.decoder.raw_decode, self.position, self.line
        with suppress(json.JSONDecodeError):
            while True:
                value, end = decode(text, position)
                if not (gap := _BETWEEN_RECORDS.match(text, end)):
                    break
                records.values.append(value)
                records.lines.append(line)
                line += text.count("\n", position, position := gap.end())
                if position > self._tried:
                    position, line = self._take_batch(records, position, line, gap[0])
        moved, self.position = position > self.position, position
        return moved

    def _take_batch(self, records: _Records, position: int, line: int, gap: str) -> tuple[int, int]:
        """Take the records that come next with this same gap between them, if all are sound."""
        self._tried = position + _BATCH_CHARACTERS
        end = self.text.rfind(gap + "{", position, self._tried)
        text = self.text[position : max(position, end)]
        pieces = text.split(gap + "{")
        if ("\n" in gap or "\n" not in text) and (values := _batch(text, len(pieces), self.decoder)):
            between = gap.count("\n")
            *lines, line = accumulate((piece.count("\n") + between for piece in pieces), initial=line)
            records.values += values
            records.lines += lines
            position = self._tried = end + len(gap)
        return position, line

    def _list(self, name: str) -> _Records:
        records = _Records(name)
        self.position += 1
        while self._next() != "]":
            start, line = self.position, self.line
            if self._take_run(records):
                continue
            try:
                records.values.append(self._value())
                records.lines.append(line)
            except json.JSONDecodeError as error:
                # A record that begins its line ends where the next one is indented alike.
                indent = self.text[self.text.rfind("\n", 0, start) + 1 : start]
                resume = re.compile(rf"\n{indent}\{{|\n[ \t]{{0,{len(indent)}}}\]" if not indent.strip() else r"(?!)")
                if not (following := resume.search(self.text, start)):
                    raise
                records.bad.append((line, self.text[start : following.start()], error.msg))
                self.position = following.start()
        self.position += 1
        return records


def _sheet(records: _Records, request: Request) -> Sheet:
    values, lines, bad = records.values, records.lines, records.bad
    kind = list if values and type(values[0]) is list else dict
    if set(map(type, values)) - {kind} or kind is list:
        fits = [type(value) is kind and (kind is dict or len(value) == len(values[0])) for value in values]
        bad += [
            (n, _text(v) or "null", "unlike the other records")
            for n, v, ok in zip(lines, values, fits, strict=True)
            if not ok
        ]
        values, lines = ([item for item, ok in zip(items, fits, strict=True) if ok] for items in (values, lines))
    if kind is list:  # a list of rows, the first of which is the header
        sheet = sheet_of_rows([Row(n, [_text(cell) or "" for cell in row]) for n, row in enumerate(values, 1)], request)
    else:
        columns = list(_columns(values, "", request))
        numbers = pl.Series(lines, dtype=pl.UInt32)
        sheet = sheet_of_columns([own.texts for own in columns], request, numbers, [own.name for own in columns])
        sheet.bad_cells = problems.gathered(
            problems.problems(
                "the record gives one key different values",
                "Mend the record, so that it has the key once.",
                line=numbers.gather(own.repeats),
                column=str(place),
                raw=own.texts.gather(own.repeats),
            )
            for place, own in enumerate(columns)
            if own.repeats
        )
    sheet.dropped[BLANK] += records.blank
    if bad:
        line, raw, detail = map(pl.Series, zip(*bad, strict=True))
        sheet.bad_records = problems.problems(
            "not a valid JSON record", "Mend the line.", line=line, raw=raw, detail=detail
        )
    return replace(
        sheet, name=records.name, records=sheet.records + len(bad) + records.blank, stored_values=True, tail=()
    )


class _Column(NamedTuple):
    name: str
    texts: pl.Series
    repeats: list[int]  # the records that give it several values


def _columns(records: list[dict[str, Any]], prefix: str, request: Request, depth: int = 0) -> Iterator[_Column]:
    keys = dict.fromkeys(chain.from_iterable(records))
    if depth > limits.NESTING:
        raise RecursionError
    if len(keys) > limits.COLUMNS or len(keys) * len(records) > limits.GRID_CELLS:
        raise too_wide(request)
    for key in keys:
        values: list[Any] = list(map(dict.get, records, repeat(key)))
        kinds = set(map(type, values)) - {type(None)}
        repeats = [row for row, value in enumerate(values) if type(value) is tuple] if tuple in kinds else []
        objects = {row: [own for own in values[row] if type(own) is dict] for row in repeats}
        if dict in kinds or any(objects.values()):
            nested = [value if type(value) is dict else {} for value in values]
            for row, own in objects.items():
                nested[row] = _object([pair for one in own for pair in one.items()])
            yield from _columns(nested, f"{prefix}{key}.", request, depth + 1)
            values = [None if type(value) is dict else value for value in values]
        if len(kinds) < 2 and kinds <= {str, bytes, bool}:
            yield _Column(prefix + key, pl.Series(values).cast(pl.String), [])
        elif kinds != {dict}:
            yield _Column(prefix + key, pl.Series(list(map(_text, values)), dtype=pl.String), repeats)


def _text(value: Any) -> str | None:
    return value if value is None or type(value) is str else _as_json(value)


def _as_json(value: Any) -> str:
    if type(value) in (list, tuple):
        return f"[{', '.join(map(_as_json, value))}]"
    if type(value) is dict:
        return f"{{{', '.join(f'{_as_json(key)}: {_as_json(item)}' for key, item in value.items())}}}"
    return value.decode() if type(value) is bytes else json.dumps(value, ensure_ascii=False)


FORMAT = Format(read, _recognises)
