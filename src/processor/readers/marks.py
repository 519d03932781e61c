"""Text whose parts are raised or struck out: what a person reads in it, and its footnote marks.

A reader puts one of three codes before each part. They are Unicode noncharacters, which no file's text holds.
Text before the first code is plain, so a cell's own font is applied by putting its code in front.
"""

import re
from typing import NamedTuple

from processor.core.errors import counted
from processor.sources.files import SourceFile

PLAIN, RAISED, STRUCK = "\ufdd0", "\ufdd1", "\ufdd2"
CODES = (PLAIN, RAISED, STRUCK)
STRUCK_OUT = "struck out"  # the ledger's reason for a row that has no other text

_PART = re.compile(f"([{PLAIN}-{STRUCK}])([^{PLAIN}-{STRUCK}]*)")
# Raised text that belongs to its word, with | where it starts: 1st, km2, No, Mme, a trade mark, cents.
_OF_THE_WORD = re.compile(
    r"(\d ?\|(st|nd|rd|th|ST|ND|RD|TH|er|re|ère|ème|[ºª°])|(?<![^\W\d])([kcdmhµ]?m|K[mM]|ft|mi|yd|in)\.?\|-?[23]"
    r"|\b[Rrχ]\|2|\b[Nn]\.?\|[oº°]|\bM\|(me|lle|r|rs|c)|\|(TM|SM|[®™©°])|(^|[$€£] ?)[\d,.]*\d[.,]\|\d\d)$"
)
_POWER_OF_TEN = re.compile(r"[x×*·] ?10\|[-−+]?\d+$")
_MARK = r"(\(?(\d{1,2}|[^\W\d]|[*†‡§¶#]+)[)/]?|\[[^\]]*\])"
_ONLY_MARKS = re.compile(rf"{_MARK}(([, ]+|(?<=[)\]])){_MARK})*")


class Marked(NamedTuple):
    text: str
    marks: str  # joined by commas
    has_struck: bool


def read_marked(coded: str) -> Marked:
    parts = _parts(coded)
    kept = [(code, part) for code, part in parts if code != STRUCK]
    has_struck = any(code == STRUCK and part.strip() for code, part in parts)
    if not any(code == PLAIN and part.strip() for code, part in kept):
        whole = "".join(part for _, part in kept).strip()
        is_mark = _ONLY_MARKS.fullmatch(whole)
        return Marked("", _joined([whole]), has_struck) if is_mark else Marked(whole, "", has_struck)
    text, marks, follows_gap = "", [], False
    for index, (code, part) in enumerate(parts):
        if code == RAISED and part.strip():
            following = parts[index + 1][1] if index + 1 < len(parts) else ""
            joint = f"{text[-20:]}|{part.strip()}"
            if _POWER_OF_TEN.search(joint):
                part = f"^{part}"
            elif not _OF_THE_WORD.search(joint) and not _is_inside_word(text, part, following):
                marks.append(part)
                part, follows_gap = " " * part[-1].isspace(), True
        elif code == STRUCK:
            part, follows_gap = "", True
        if follows_gap and part.strip():
            # What stood between two numbers is gone, and they must not close up into one.
            if text.rstrip()[-1:].isdigit() and part.lstrip()[0].isdigit():
                text, part = text.rstrip(), f"\n{part.lstrip()}"
            elif text.endswith(" "):
                part = part.lstrip(" ")
            follows_gap = False
        text += part
    return Marked(text.strip(), _joined(marks), has_struck)


def _parts(coded: str) -> list[tuple[str, str]]:
    """Neighbours of one kind are one part."""
    parts: list[tuple[str, str]] = []
    for code, part in _PART.findall(PLAIN + coded):
        if parts and parts[-1][0] == code:
            parts[-1] = (code, parts[-1][1] + part)
        elif part:
            parts.append((code, part))
    return parts


def _is_inside_word(before: str, raised: str, after: str) -> bool:
    return before[-1:].isalpha() and raised.isalpha() and after[:1].isalpha()


def _joined(marks: list[str]) -> str:
    return ",".join(filter(None, (mark.strip() for part in marks for mark in part.split(","))))


def struck_notes(lines: list[int], sheet_name: str, file: SourceFile) -> list[str]:
    """Given the line of each cell that has text struck out."""
    if not lines:
        return []
    where = f'{counted(len(lines), "cell")} of "{sheet_name}", from line {lines[0]}'
    return [f"{file.name}: struck-out text was left out of {where}."]
