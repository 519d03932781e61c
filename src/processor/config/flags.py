"""The var_map's `flags` cell: texts that may stand in place of a value, or beside one."""

import re
from collections.abc import Sequence
from typing import Self

from processor.config.rules import refusal
from processor.config.values import compiled
from processor.core.regexes import Regex
from processor.core.structs import Struct

_ENTRY = re.compile(r"\s*(?:/(?P<regex>.+?)/\s*(?=;|$)|(?P<text>[^;]+))")
_PART_OF_A_NUMBER = re.compile(r"\d.*|.*\d|[-\u2212\u2013.,]+")  # so it is a flag only where it stands alone
_NOTHING = r"[^\s\S]"


class Flags(Struct, frozen=True):
    listed: Regex  # a whole cell that is one of the listed texts
    alone: Regex  # a whole cell of nothing but flags
    beside: Regex  # its groups are `before`, `value` and `after`
    beside_words: Regex  # likewise, but it cuts no word
    cell: str

    @classmethod
    def parse(cls, cell: str) -> Self:
        entries = list(_ENTRY.finditer(cell))
        texts = tuple(text for entry in entries if (text := (entry["text"] or "").strip()))
        regexes = [_grouped(entry["regex"]) for entry in entries if entry["regex"]]
        marks = [text for text in texts if not _PART_OF_A_NUMBER.fullmatch(text)]
        try:
            return cls(
                listed=compiled(f"^{_one_of(texts)}$"),
                alone=compiled(f"^(?:{_some(_one_of(texts), regexes)})$", re.DOTALL),
                beside=_beside(_some(_one_of(marks), regexes)),
                beside_words=_beside(_some(_one_of(marks, as_words=True), regexes)),
                cell=cell,
            )
        except re.error as error:
            raise refusal(f"Its regex is not valid: {error.msg}. Mend it, or list texts: Suppressed;**;<5.") from None


def _one_of(texts: Sequence[str], as_words: bool = False) -> str:
    def edge(letter: str) -> str:
        return r"\b" if as_words and letter.isalnum() else ""

    patterns = (edge(text[0]) + re.escape(text) + edge(text[-1]) for text in sorted(texts, key=len, reverse=True))
    return f"(?i:{'|'.join(patterns) or _NOTHING})"


def _some(text: str, regexes: Sequence[str]) -> str:
    """Several listed texts in a row, or what one of the regexes matches."""
    return "|".join([rf"{text}(?:[\s,]*{text})*", *regexes])


def _beside(flags: str) -> Regex:
    return compiled(rf"^(?P<before>{flags})?(?P<value>.*?)(?P<after>{flags})?$", re.DOTALL)


def _grouped(regex: str) -> str:
    """The regex as a part of a longer one, where options such as (?i) must stand in a group."""
    options = re.match(r"\(\?([a-z]+)\)", regex)
    return f"(?{options[1]}:{regex[options.end() :]})" if options else f"(?:{regex})"
