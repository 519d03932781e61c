"""Walk down to a document's lists of records, so that each record has its line and can fail alone."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import msgspec
import numpy as np

from processor.core.structs import Struct, field
from processor.readers.json import loose

_DEEPEST_LIST = 3  # keys down from the top
_MEMBERS = msgspec.json.Decoder(dict[str, msgspec.Raw])
_ITEMS = msgspec.json.Decoder(list[msgspec.Raw])
_KEY = re.compile(rb'[\s,]*("(?:[^"\\]|\\.)*")\s*:\s*')
_BETWEEN_ITEMS = re.compile(rb"[\s,]*")
_GAP = re.compile(r"[\s,:]*")
_PIECE = 1 << 20

Text = Any  # the bytes of one value, or a view of them


class BadRecord(NamedTuple):
    line: int
    raw: str
    detail: str


class RecordList(Struct):
    name: str
    texts: list[Text] = field(default_factory=list)
    lines: Sequence[int] | np.ndarray = ()
    bad: list[BadRecord] = field(default_factory=list)

    @property
    def key(self) -> str:
        return self.name.rpartition(".")[2]


class Document(Struct):
    lists: list[RecordList] = field(default_factory=list)
    envelope: dict[tuple[str, ...], Text] = field(default_factory=dict)  # the values around the lists, by their keys


class _RepeatedKey(Exception):
    """The compiled parser kept only the last value of a key."""


def document_of(data: bytes) -> Document:
    try:
        document = Document()
        start = len(data[:_PIECE]) - len(data[:_PIECE].lstrip())
        _walk(data, start, memoryview(data)[start:], (), document)
        return document
    except (msgspec.DecodeError, _RepeatedKey):
        return _LooseWalk(data.decode()).whole()


def _walk(data: bytes, start: int, text: Text, keys: tuple[str, ...], document: Document) -> None:
    """`text` is the value that begins at `start`."""
    if data.startswith(b"[", start):
        texts = _ITEMS.decode(text)
        document.lists.append(RecordList(".".join(keys), texts, _lines_at(data, _starts(data, start + 1, texts))))
    elif data.startswith(b"{", start) and len(keys) < _DEEPEST_LIST:
        position = start + 1
        for key, value in _MEMBERS.decode(text).items():
            found = _KEY.match(data, position)
            if not found or msgspec.json.decode(found[1]) != key or not data.startswith(value, found.end()):
                raise _RepeatedKey
            _walk(data, found.end(), value, (*keys, key), document)
            position = found.end() + len(value)
        if _KEY.match(data, position):
            raise _RepeatedKey
    else:
        document.envelope[keys] = text if keys else msgspec.json.decode(text, type=msgspec.Raw)


def _starts(data: bytes, position: int, texts: list[Text]) -> np.ndarray:
    """Where each item of a list begins. The gaps between them are nearly always alike, and are then not searched."""

    def after_gap(end: int) -> int:
        gap = _BETWEEN_ITEMS.match(data, end)
        return gap.end() if gap else end

    if not texts:
        return np.empty(0, np.int64)
    first, lengths = after_gap(position), np.fromiter(map(len, texts), np.int64, len(texts))[:-1]
    gap = data[first + len(texts[0]) : after_gap(first + len(texts[0]))]
    starts = np.concatenate([[first], first + np.cumsum(lengths + len(gap))])
    if starts[-1] < len(data):
        codes, later = np.frombuffer(data, np.uint8), starts[1:]
        is_alike = all((codes[later - len(gap) + place] == code).all() for place, code in enumerate(gap))
        if is_alike and (codes[later] > ord(" ")).all() and (codes[later] != ord(",")).all():
            return starts
    return np.array(list(accumulate(lengths.tolist(), lambda at, length: after_gap(at + length), initial=first)))


def _lines_at(data: bytes, offsets: np.ndarray) -> np.ndarray:
    lines, line = np.empty(len(offsets), np.int64), 1
    codes = np.frombuffer(data, np.uint8)
    for start in range(0, offsets.max(initial=-1) + 1, _PIECE):
        line_ends = np.flatnonzero(codes[start : start + _PIECE] == ord("\n"))
        inside = slice(*offsets.searchsorted([start, start + _PIECE]))
        lines[inside] = line + line_ends.searchsorted(offsets[inside] - start)
        line += len(line_ends)
    return lines


class _LooseWalk:
    """For a document that is not strict JSON. Its sound records are kept."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._position = self._counted = 0
        self._line = 1
        self._document = Document()

    def whole(self) -> Document:
        if self._next():
            self._document.lists += self._lists(())
        if self._next():
            raise json.JSONDecodeError("there is more after the document's end", self._text, self._position)
        return self._document

    def _next(self) -> str:
        gap = _GAP.match(self._text, self._position)
        self._position = gap.end() if gap else self._position
        return self._text[self._position : self._position + 1]

    def _value(self) -> bytes:
        start = self._position
        _, self._position = loose.DECODER.raw_decode(self._text, start)
        return self._text[start : self._position].encode()

    def _lists(self, keys: tuple[str, ...]) -> Iterator[RecordList]:
        opening = self._next()
        if opening == "[":
            yield self._list(".".join(keys))
        elif opening == "{" and len(keys) < _DEEPEST_LIST:
            self._position += 1
            while self._next() != "}":
                yield from self._lists((*keys, loose.as_cell(loose.decoded(self._value()))))
            self._position += 1
        else:
            self._document.envelope[keys] = self._value()

    def _list(self, name: str) -> RecordList:
        lines: list[int] = []
        records = RecordList(name, lines=lines)
        self._position += 1
        while self._next() != "]":
            start = self._position
            self._line += self._text.count("\n", self._counted, start)
            self._counted = start
            try:
                records.texts.append(self._value())
                lines.append(self._line)
            except json.JSONDecodeError as error:
                if (end := self._end_of_damaged(start)) is None:
                    raise
                records.bad.append(BadRecord(self._line, self._text[start:end], error.msg))
                self._position = end
        self._position += 1
        return records

    def _end_of_damaged(self, start: int) -> int | None:
        """A record that begins its line ends where the next one is indented alike."""
        indent = self._text[self._text.rfind("\n", 0, start) + 1 : start]
        if indent.strip():
            return None
        following = re.compile(rf"\n{indent}\{{|\n[ \t]{{0,{len(indent)}}}\]").search(self._text, start)
        return following.start() if following else None
