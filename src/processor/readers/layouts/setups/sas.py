"""A SAS program's INPUT, LABEL, FORMAT and PROC FORMAT, and the IF statements that set values to missing."""

import math
import re
from collections.abc import Iterator

from processor.readers.codebooks import Code
from processor.readers.layouts.model import Entry, Listing, Setup
from processor.readers.layouts.setups.words import (
    QUOTED,
    Dictionary,
    Placement,
    Unreadable,
    Word,
    Words,
    listings_of,
    numbered,
)

_WORD = re.compile(rf"/\*.*?(?:\*/|\Z)|{QUOTED}|\$?[\w.]+|[<>]=|\S", re.DOTALL)
_REMARK = re.compile(r"\s*%?\*[^;]*;")
_NAME = re.compile(r"[^\W\d]\w*")
_INFORMAT = re.compile(r"(\$?(?:[a-z_]\w*?)??)(\d{1,8})\.(\d{0,2})")
_BINARY = re.compile(r"\$?(s370f\w*|p?ibr?|pd|pk|rb|float|hex|binary|octal|varying|cb|row|punch)")
_COMPARISONS = {"=": "=", "eq": "=", ">=": "from", "ge": "from", "<=": "to", "le": "to"}
_COMPARISONS |= {">": "above", "gt": "above", "<": "below", "lt": "below"}


def listings(text: str) -> list[Listing]:
    program = _Program()
    for statement, is_active in _statements(text):
        program.take(statement, is_active)
    return program.listings()


def _statements(text: str, line: int = 1, is_active: bool = True) -> Iterator[tuple[Words, bool]]:
    """Those in comments too, where ICPSR ships the labels of codes."""
    words: list[Word] = []
    position = counted = 0
    while True:
        # A remark may hold a lone quote.
        while not words and (remark := _REMARK.match(text, position)):
            position = remark.end()
        if not (found := _WORD.search(text, position)):
            return
        line += text.count("\n", counted, counted := found.start())
        position = found.end()
        if found[0].startswith("/*"):
            yield from _statements(found[0][2:-2], line, is_active=False) if is_active else ()
        elif found[0] == ";":
            yield Words(words), is_active
            words = []
        else:
            words.append(Word(found[0], line))


class _Program:
    def __init__(self) -> None:
        self._placements: list[Placement] = []
        self._dictionary, self._setup = Dictionary(), Setup()
        self._label_sets: dict[str, dict[Code, str]] = {}
        self._formats: dict[str, str] = {}  # variable: its label set
        self._shared = Placement()  # what is read before the kind of record is known
        self._type_field: Entry | None = None
        self._code: str | None = None
        self._holds_line = True

    def listings(self) -> list[Listing]:
        for variable, name in self._formats.items():
            self._dictionary.labels[variable] = self._label_sets.get(name, {})
        for placement in self._placements:
            names = {entry.name.lower() for entry in placement.entries}
            placement.entries[:0] = [entry for entry in self._shared.entries if entry.name.lower() not in names]
        return listings_of(self._placements or [self._shared], self._dictionary, self._setup, self._type_field)

    def take(self, words: Words, is_active: bool) -> None:
        words.takes("else")
        keyword = words.take().key
        steps = {"infile": self._infile, "input": self._input, "label": self._label, "if": self._if}
        if keyword == "value":
            self._value(words)
        elif keyword == "format":
            self._format(words)
        elif is_active and keyword == "end":
            self._code = None
        elif is_active and keyword in steps:
            steps[keyword](words)

    def _infile(self, words: Words) -> None:
        if self._shared.entries:
            raise Unreadable(words.line, "it reads a second file here; keep only the part for this file")
        lines_above = (words.number_after("firstobs") or 1) - 1
        self._setup = Setup(record_length=words.number_after("lrecl"), lines_above=lines_above)

    def _input(self, words: Words) -> None:
        placement = self._shared
        if self._code is not None:
            if not self._placements or self._placements[-1].code != self._code:
                self._placements.append(Placement(self._code, column=self._shared.column))
            placement = self._placements[-1]
        if not self._holds_line and (placement.entries or placement.card > 1):
            placement.go_to_card(placement.cards + 1)
        self._holds_line = words.remaining()[-1:] == ["@"]
        while words and (words.peek().text != "@" or words.peek(1).text):
            if not _moves_pointer(words, placement):
                _read_fields(words, placement)

    def _if(self, words: Words) -> None:
        keys = [key for key in words.remaining() if key not in "()"]
        if "then" not in keys:
            return
        action = keys[keys.index("then") + 1 :]
        if len(action) == 3 and action[1] == "=" and re.fullmatch(r"""\.[a-z_]?|' *'|" *\"""", action[2]):
            self._dictionary.missing.setdefault(action[0], []).extend(_ranges(words, action[0]))
        elif action[:1] in (["do"], ["input"]) and len(keys) == len(action) + 4 and keys[1] in ("=", "eq"):
            self._begin_record_type(words, keys[0], is_block=action[0] == "do")
        elif "input" in action:
            raise Unreadable(words.line, "this condition on an INPUT is not understood")

    def _begin_record_type(self, words: Words, variable: str, is_block: bool) -> None:
        self._type_field = next(
            (entry for entry in self._shared.entries if entry.name.lower() == variable), self._type_field
        )
        while not words.takes("=", "eq"):
            words.take()
        self._code = words.take().unquoted.strip()
        while not words.takes("do", "input"):
            words.take()
        if not is_block:
            self._input(words)
            self._code = None

    def _label(self, words: Words) -> None:
        while words:
            name = words.take().key
            if words.takes("="):
                self._dictionary.descriptions[name] = _text(words)

    def _format(self, words: Words) -> None:
        names: list[str] = []
        while words:
            if "." in (word := words.take()).text:
                self._formats |= dict.fromkeys(names, word.key.lstrip("$").partition(".")[0])
                names = []
            elif word.text == "-" and names and names[-1][-1].isdigit() and words.peek().text[-1:].isdigit():
                names += numbered(Word(names.pop(), word.line), Word(words.take().key, word.line))
            elif word.text != "$":
                names.append(word.key)

    def _value(self, words: Words) -> None:
        words.takes("$")
        labels = self._label_sets[words.take().key.lstrip("$")] = {}
        while words:
            codes = _codes(words)
            labels |= dict.fromkeys(codes, _text(words))


def _codes(words: Words) -> list[Code]:
    """Up to the next =. A range or `other` names no one code."""
    codes: list[Code] = []
    is_range = False
    while words and not words.takes("="):
        is_range |= bool(codes) and words.peek().text in ("-", "<")
        if (code := words.code()) is not None:
            codes.append(code)
        elif words.takes("("):  # options, such as (default=32)
            while words and not words.takes(")"):
                words.take()
        else:
            is_range |= words.take().key in ("low", "high")
    return [] if is_range else codes


def _text(words: Words) -> str:
    """IPUMS breaks a long text into several."""
    text = words.take().unquoted
    while words.peek().is_quoted and words.peek(1).text not in ("=", ",", "-"):
        text += words.take().unquoted
    return text.strip()


def _moves_pointer(words: Words, placement: Placement) -> bool:
    if words.takes("@"):
        placement.column = words.whole_number()
    elif words.takes("+"):
        placement.column += words.whole_number()
    elif words.takes("#"):
        placement.go_to_card(words.whole_number())
    elif words.takes("/"):
        placement.go_to_card(placement.card + 1)
    else:
        return False
    return True


def _read_fields(words: Words, placement: Placement) -> None:
    if words.takes("("):
        _read_group(words, placement)
        return
    if not _NAME.fullmatch((name := words.take()).text):
        raise words.unreadable(name)
    while words.takes("$", "?"):
        continue
    if not words.peek().text.lstrip("$").isdecimal():
        placement.add(name.text, name.line, *_informat(words.take(), name.text))
        return
    start = end = int(words.take().text.lstrip("$")[:9])
    decimals = ""
    if words.takes("-"):
        last, _, decimals = (word := words.take()).text.partition(".")
        if not (last + decimals).isdecimal():
            raise words.unreadable(word)
        end = int(last or 0)
    if re.fullmatch(r"\.\d+", words.peek().text):
        decimals = words.take().text[1:]
    placement.column = start
    placement.add(name.text, name.line, end - start + 1, int(decimals[:2] or 0))


def _read_group(words: Words, placement: Placement) -> None:
    """As in (score1-score5) (2. +1): the informats are used over again."""
    names: list[str] = []
    while words and not words.takes(")"):
        word = words.take()
        names += numbered(word, words.take()) if words.takes("-") else [word.text]
    steps: list[Word] = []
    words.takes("(")
    while words and not words.takes(")"):
        if words.peek(1).text == "*":
            times, _ = words.whole_number(), words.take()
            steps += [words.take()] * min(times, len(names))
        elif not words.takes(",", "$"):
            steps.append(words.take())
    pending = Words(())
    for name in names:
        while _moves_pointer(pending := pending or Words(steps), placement):
            if not any("." in step.text for step in steps):
                break
        placement.add(name, words.line, *_informat(pending.take(), name))


def _informat(word: Word, name: str) -> tuple[int, int]:
    """Its width and decimals."""
    if not (found := _INFORMAT.fullmatch(word.key)):
        raise Unreadable(word.line, f'"{name}" has no positions or width, so the file is not fixed-width')
    if _BINARY.fullmatch(found[1]):
        raise Unreadable(word.line, f'"{name}" is packed or binary ({word.text}), and only text is read')
    return int(found[2]), int(found[3] or 0)


def _ranges(words: Words, variable: str) -> list[tuple[Code, Code]]:
    """The codes of a condition such as `V = 8 OR V >= 98 AND V <= 99`, or `V IN (8, 9)`."""
    ranges: list[tuple[Code, Code]] = []
    bounds: dict[str, float] = {}
    comparison = ""
    while words:
        if (ends := words.peek().key) in ("or", "|", "then"):
            words.take()
            ranges += [(bounds.pop("low", -math.inf), bounds.pop("high", math.inf))] if bounds else []
            if ends == "then":
                break
        elif (code := words.code()) is not None:
            if comparison == "=" or isinstance(code, str):
                ranges.append((code, code))
            elif comparison in ("from", "above"):
                bounds["low"] = code if comparison == "from" else math.nextafter(code, math.inf)
            elif comparison:
                bounds["high"] = code if comparison == "to" else math.nextafter(code, -math.inf)
            else:
                return []
        elif (key := words.take().key) in (*_COMPARISONS, "in"):
            comparison = _COMPARISONS.get(key, "=")
        elif key not in (variable, "(", ")", ",", "and", "&"):
            return []  # it depends on more than the value itself, so it is a step of analysis
    return ranges
