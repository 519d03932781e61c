"""A page as a browser shows it: what is hidden is taken out, and breaks and fonts are written into its text."""

import re
from collections import defaultdict
from typing import Any

from lxml import etree

from processor.core.structs import Struct, field
from processor.readers.html.style_sheet import StyleSheet
from processor.readers.marks import PLAIN, RAISED, STRUCK, Marked, read_marked

BREAK = "\u2029"  # a line end in the source is only a space
_BLOCKS = ("br", "hr", "p", "div", "li", "dt", "dd", "h1", "h2", "h3", "h4", "h5", "h6", "table", "blockquote", "pre")
_NEVER_SHOWN = ("script", "style", "template", "rt", "rp")
_BY_TAG = {"sup": "raised", "del": "struck", "s": "struck", "strike": "struck", "b": "bold", "strong": "bold"}
_REMOVED = "not-shown"


class Looks(Struct):
    """Elements by how they look. lxml keeps an element's identity for as long as it is held."""

    bold: set[Any] = field(default_factory=set)
    hidden_rows: set[Any] = field(default_factory=set)
    hidden_tables: set[Any] = field(default_factory=set)


def as_shown(root: Any) -> Looks:
    found = _styled_elements(root)
    etree.strip_elements(root, *_NEVER_SHOWN, with_tail=False)
    looks = Looks(bold=set(found["bold"]))
    for look in ("invisible", "hidden"):
        for element in found[look]:
            _hide(element, looks, keeps_place=look == "invisible")
    if found["hidden"]:
        etree.strip_elements(root, _REMOVED, with_tail=False)
    for code, look in ((RAISED, "raised"), (STRUCK, "struck")):
        for element in dict.fromkeys(found[look]):
            _set_font(element, code)
    for element in root.iter(*_BLOCKS):
        element.tail = BREAK + (element.tail or "")
    for element in root.iter(*_BLOCKS[2:]):
        parent = element.getparent()
        if parent.tag != "td" or parent.text or element.getprevious() is not None:
            element.text = BREAK + (element.text or "")
    return looks


def _styled_elements(root: Any) -> dict[str, list[Any]]:
    """By their look."""
    found: defaultdict[str, list[Any]] = defaultdict(list, hidden=_with_attribute(root, "hidden"))
    found["hidden"] += [option for option in root.iter("option") if option.get("selected") is None]
    for element in root.iter(*_BY_TAG):
        found[_BY_TAG[element.tag]].append(element)
    sheet = StyleSheet("".join(style.text or "" for style in root.iter("style") if style.get("media") != "print"))
    styled = (element for name in ("class", "style", "id") for element in _with_attribute(root, name))
    for element in dict.fromkeys(styled):
        for look in sheet.looks(element.tag, element.get("class", ""), element.get("id", ""), element.get("style", "")):
            found[look].append(element)
    return found


def _with_attribute(root: Any, name: str) -> list[Any]:
    return [value.getparent() for value in root.xpath(f"descendant::*/@{name}")]


def is_plain(coded: str) -> bool:
    """Most text has no font of its own, and no break within it."""
    return PLAIN not in coded and BREAK not in coded.strip()


def shown_text(coded: str) -> Marked:
    """Spacing is closed up, but two numbers on lines of their own stay apart: `20 144` could be one."""
    if is_plain(coded):
        return Marked(" ".join(coded.split()), "", False)
    marked = read_marked(re.sub(rf"[^\S{BREAK}]+", " ", coded).replace(BREAK, "\n"))
    lines = re.split(r"(?<=\d) *\n\s*(?=\d)", marked.text)
    return marked._replace(text="\n".join(" ".join(line.split()) for line in lines))


def plain_text(coded: str) -> str:
    return " ".join(shown_text(coded).text.split())


def _hide(element: Any, looks: Looks, keeps_place: bool) -> None:
    """Whole tables and rows are kept, to be counted. A page that hides all of itself is waiting for a script."""
    if element.tag == "body":
        return
    tables = list(element.iter("table"))
    looks.hidden_tables.update(tables)
    if element.tag in ("tr", "thead", "tbody", "tfoot"):
        looks.hidden_rows.update(element.iter("tr"))
    elif not tables:
        element.text, element[:] = None, []
        if not keeps_place:
            element.tag = _REMOVED


def _set_font(element: Any, code: str) -> None:
    """Each piece of text within is coded on its own, so that fonts may nest."""

    def coded(text: str | None) -> str | None:
        return code + text.replace(RAISED, code) + PLAIN if text and text.strip() else text

    element.text = coded(element.text)
    for inner in element.iterdescendants():
        inner.text, inner.tail = coded(inner.text), coded(inner.tail)
