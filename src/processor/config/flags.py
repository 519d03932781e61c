"""The var_map's `flags` cell: texts that may stand in place of a value, or beside one."""

import re
from dataclasses import dataclass
from typing import Self

from processor.config.rules import refusal
from processor.config.values import compiled
from processor.core.regexes import Regex

_ENTRY = re.compile(r"\s*(?:/(?P<regex>.+?)/\s*(?=;|$)|(?P<text>[^;]+))")
_NOTHING = r"[^\s\S]"


@dataclass(frozen=True)
class Flags:
    texts: tuple[str, ...]
    listed: Regex  # a whole cell that is one of `texts`
    alone: Regex  # a whole cell of nothing but flags
    beside: Regex  # its groups are `before`, `value` and `after`
    cell: str

    @classmethod
    def parse(cls, cell: str) -> Self:
        entries = list(_ENTRY.finditer(cell))
        texts = tuple(text for entry in entries if (text := (entry["text"] or "").strip()))
        regexes = [_grouped(entry["regex"]) for entry in entries if entry["regex"]]
        one = f"(?i:{'|'.join(map(re.escape, sorted(texts, key=len, reverse=True))) or _NOTHING})"
        flags = "|".join([rf"{one}(?:[\s,]*{one})*", *regexes])
        try:
            return cls(
                texts=texts,
                listed=compiled(f"^{one}$"),
                alone=compiled(f"^(?:{flags})$", re.DOTALL),
                beside=compiled(rf"^(?P<before>{flags})?(?P<value>.*?)(?P<after>{flags})?$", re.DOTALL),
                cell=cell,
            )
        except re.error as error:
            raise refusal(f"Its regex is not valid: {error.msg}. Mend it, or list texts: Suppressed;**;<5.") from None


def _grouped(regex: str) -> str:
    """The regex as a part of a longer one, where options such as (?i) must stand in a group."""
    options = re.match(r"\(\?([a-z]+)\)", regex)
    return f"(?{options[1]}:{regex[options.end() :]})" if options else f"(?:{regex})"
