"""SPSS syntax: DATA LIST, the labels of variables and codes, and missing values."""

import math
import re
from collections.abc import Iterator

from processor.core import limits
from processor.core.structs import replace
from processor.readers.codebooks import Code
from processor.readers.layouts.model import Entry, Listing, Setup
from processor.readers.layouts.setups.words import (
    Dictionary,
    Placement,
    Unreadable,
    Word,
    Words,
    listings_of,
    numbered,
    words_of,
)

_WORD = re.compile(r"""/\*.*?(?:\*/|$)|'(?:[^'\n]|'')*'|"(?:[^"\n]|"")*"|[\w@#$.]*[\w@#$]|\S""")
_NAME = re.compile(r"(?:[^\W\d]|[@#$])[\w@#$.]*")
# Older files end no command with a period: the next one begins in the first column.
_COMMAND = re.compile(
    r"(data\s+list|file\s+(handle|type)|record\s+type|(add\s+)?va[rl]\w*\s+lab\w*|missing\s+val\w*|recode|execute"
    r"|formats?|save|variable\s+level)\b",
    re.IGNORECASE,
)
_REMARK = re.compile(r"\s*(\*|comment\b)", re.IGNORECASE)
_FORMAT = re.compile(r"(\d*)([a-z]+)(\d*)(?:\.(\d+))?")
_BINARY = ("p", "pk", "ib", "pib", "pibhex", "rb", "rbhex", "ahex")
_ENDLESS = {"lo": -math.inf, "lowest": -math.inf, "hi": math.inf, "highest": math.inf}


def listings(text: str) -> list[Listing]:
    syntax = _Syntax()
    for command in _commands(text):
        syntax.take(command)
    return listings_of(syntax.placements, syntax.dictionary, syntax.setup, syntax.type_field)


def _commands(text: str) -> Iterator[Words]:
    words: list[Word] = []
    in_remark = False
    for line, written in enumerate(text.split("\n"), 1):
        if _COMMAND.match(written) and (words or in_remark):
            yield Words(words)
            words, in_remark = [], False
        if in_remark or written.startswith("*") or not words and _REMARK.match(written):
            in_remark = not words and bool(written.strip()) and not written.rstrip().endswith(".")
            continue
        words += [word for word in words_of(written, _WORD, line) if not word.text.startswith("/*")]
        if words and words[-1].text == ".":
            yield Words(words[:-1])
            words = []
    yield Words(words)


class _Syntax:
    def __init__(self) -> None:
        self.placements: list[Placement] = []
        self.dictionary, self.setup = Dictionary(), Setup()
        self.type_field: Entry | None = None
        self._code: str | None = None

    def take(self, words: Words) -> None:
        is_added = words.takes("add")
        if words.takes("recode"):
            self._recode(words)
            return
        # A command's words may be cut to three letters.
        match words.take().key[:3], words.take().key[:3]:
            case "fil", "han":
                self.setup = replace(self.setup, record_length=words.number_after("lrecl"))
            case "fil", "typ":
                self._file_type(words)
            case "rec", "typ":
                self._code = words.take().unquoted.strip()
            case "dat", "lis":
                self._data_list(words)
            case "var", "lab":
                self._variable_labels(words)
            case "val", "lab":
                self._value_labels(words, is_added)
            case "mis", "val":
                self._missing_values(words)

    def _file_type(self, words: Words) -> None:
        while words and not words.takes("record"):
            words.take()
        words.takes("=")
        name = words.take() if _NAME.fullmatch(words.peek().text) else Word("record type", words.line)
        _read_columns(words, [name.text], placement := Placement())
        self.type_field = placement.entries[0]

    def _data_list(self, words: Words) -> None:
        if self.placements and self._code is None:
            raise Unreadable(words.line, "this is a second DATA LIST; keep only the one for this file")
        placement = Placement(self._code, card=0, cards=words.number_after("records") or 1)
        self.setup = replace(self.setup, lines_above=words.number_after("skip") or 0)
        while words and words.peek().text != "/":
            if words.take().key in ("free", "list"):
                raise Unreadable(words.line, "its fields have no positions, so the file is not fixed-width")
        while words:
            if words.takes("/"):
                is_numbered = words.peek().text.isdecimal()
                placement.go_to_card(words.whole_number() if is_numbered else placement.card + 1)
            elif not (names := self._names(words, are_new=True)):
                raise words.unreadable(words.take())
            elif words.takes("("):
                _read_formats(words, names, placement)
            else:
                _read_columns(words, names, placement)
        self.placements.append(placement)

    def _names(self, words: Words, are_new: bool = False) -> list[str]:
        """V1 TO V9 makes numbered names, or takes in all the variables between two that exist."""
        names: list[str] = []
        while _NAME.fullmatch(words.peek().text):
            first = words.take()
            if words.takes("to"):
                names += numbered(first, words.take()) if are_new else self._between(first.key, words.take().key)
            else:
                names += [first.text] if are_new else self._known() if first.key == "all" else [first.key]
            words.takes(",")
        return names

    def _known(self) -> list[str]:
        return [entry.name.lower() for placement in self.placements for entry in placement.entries]

    def _between(self, first: str, last: str) -> list[str]:
        known = self._known()
        return known[known.index(first) : known.index(last) + 1] if first in known and last in known else []

    def _variable_labels(self, words: Words) -> None:
        while words:
            if names := self._names(words):
                self.dictionary.descriptions |= dict.fromkeys(names, _text(words))
            else:
                words.take()

    def _value_labels(self, words: Words, is_added: bool) -> None:
        while words:
            if not (names := self._names(words)):
                words.take()
            labels: dict[Code, str] = {}
            while names and (code := words.code()) is not None:
                labels[code] = _text(words)
            for name in names:
                self.dictionary.labels[name] = (self.dictionary.labels.get(name, {}) if is_added else {}) | labels

    def _missing_values(self, words: Words) -> None:
        while words:
            if (names := self._names(words)) and words.takes("("):
                self.dictionary.missing |= dict.fromkeys(names, _ranges(words))
            else:
                words.take()

    def _recode(self, words: Words) -> None:
        """ICPSR's older files turn missing codes into blanks with (9 = SYSMIS)."""
        while words:
            names, found = self._names(words), []
            while words.takes("("):
                ranges = _ranges(words)
                found += ranges if words.takes("sysmis") else []
                while words and not words.takes(")"):
                    words.take()
            for name in names if not words.takes("into") else ():
                self.dictionary.missing[name] = [*self.dictionary.missing.get(name, ()), *found]
            words.take()


def _text(words: Words) -> str:
    text = words.take().unquoted if words.peek().is_quoted else ""
    while words.takes("+"):
        text += words.take().unquoted
    return text.strip()


def _ranges(words: Words) -> list[tuple[Code, Code]]:
    """As in (8, 97 THRU HI), up to the bracket or an =."""

    def end() -> Code | None:
        code = words.code()
        return _ENDLESS.get(words.take().key) if code is None else code

    ranges = []
    while words and not words.takes(")", "="):
        low = end()
        high = end() if words.takes("thru") else low
        if low is not None and high is not None:
            ranges.append((low, high))
    return ranges


def _read_columns(words: Words, names: list[str], placement: Placement) -> None:
    """As in `A B 1-4 (2)`: several names share the columns equally."""
    line = words.line
    placement.column = words.whole_number()
    width = (words.whole_number() if words.takes("-") else placement.column) - placement.column + 1
    decimals = 0
    if words.takes("("):
        while words and not words.takes(")"):
            word = words.take()
            _refuse_binary(word.key, word)
            if found := re.fullmatch(r"(\d\d?)|[a-z]+\d*\.(\d\d?)", word.key):
                decimals = int(found[1] or found[2])
    if width % len(names):
        raise Unreadable(line, f"{width} positions cannot be shared equally by {len(names)} fields")
    for name in names:
        placement.add(name, line, width // len(names), decimals)


def _read_formats(words: Words, names: list[str], placement: Placement) -> None:
    """As in `A B C (F2.1, 3X, 2A4)`."""
    waiting = names[::-1]
    for word in _expanded(words):
        found = _FORMAT.fullmatch(word.key)
        if word.text == "/":
            placement.go_to_card(placement.card + 1)
        elif found and found[2] == "x":
            placement.column += int(found[1] or found[3] or 1)
        elif found and found[2] == "t" and found[3]:
            placement.column = int(found[3])
        elif found and found[3] and int(found[1] or 1) <= len(waiting):
            _refuse_binary(found[2], word)
            for _ in range(int(found[1] or 1)):
                placement.add(waiting.pop(), word.line, int(found[3]), int(found[4] or 0))
        else:
            raise words.unreadable(word)
    if waiting:
        raise Unreadable(words.line, f'"{waiting[-1]}" has no format')


def _expanded(words: Words, depth: int = 0) -> list[Word]:
    """The formats up to the closing bracket, with 2(F1, X) written out."""
    formats: list[Word] = []
    while words and not words.takes(")"):
        word = words.take()
        if word.text.isdecimal() and words.takes("(") and depth < limits.NESTING:
            formats += _expanded(words, depth + 1) * min(int(word.text), limits.COLUMNS)
        elif word.text != ",":
            formats.append(word)
        if len(formats) > 2 * limits.COLUMNS:
            raise words.unreadable(word)
    return formats


def _refuse_binary(format_name: str, word: Word) -> None:
    if format_name in _BINARY:
        raise Unreadable(word.line, f"this field is packed or binary ({word.text}), and only text is read")
