"""A page as a browser shows it: what is hidden is taken out, and breaks and fonts are written into its text."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from lxml import etree

from processor.readers.marks import PLAIN, RAISED, STRUCK, Marked, read_marked

BREAK = "\u2029"  # a line end in the source is only a space
_BLOCKS = ("br", "hr", "p", "div", "li", "dt", "dd", "h1", "h2", "h3", "h4", "h5", "h6", "table", "blockquote", "pre")
_NEVER_SHOWN = ("script", "style", "template", "rt", "rp")
_BY_TAG = {"sup": "raised", "del": "struck", "s": "struck", "strike": "struck", "b": "bold", "strong": "bold"}
# A property's value, and the look that it gives. A later value of the same property replaces it.
_BY_PROPERTY = {
    "display": (r"none", "hidden"),
    "visibility": (r"hidden|collapse", "hidden"),
    "vertical-align": (r"super", "raised"),
    "text-decoration": (r".*line-through", "struck"),
    "text-decoration-line": (r".*line-through", "struck"),
    "font-weight": (r"bold|[6-9]00", "bold"),
}
# Classes that the common style sheets hide, which a saved page links to but does not hold.
_HIDDEN_CLASSES = ("sr-only", "visually-hidden", "visuallyhidden", "screen-reader-text", "sortkey")
_SELECTOR = re.compile(r"(\w*)([.#][\w-]+)")

Properties = dict[str, str]


@dataclass
class Looks:
    """Elements by how they look. lxml keeps an element's identity for as long as it is held."""

    bold: set[Any] = field(default_factory=set)
    hidden_rows: set[Any] = field(default_factory=set)
    hidden_tables: set[Any] = field(default_factory=set)


def as_shown(root: Any) -> Looks:
    rules = _rules("".join(style.text or "" for style in root.iter("style") if style.get("media") != "print"))
    etree.strip_elements(root, *_NEVER_SHOWN, with_tail=False)
    found: defaultdict[Any, set[str]] = defaultdict(set)
    for element in root.iter(*_BY_TAG):
        found[element].add(_BY_TAG[element.tag])
    known: dict[tuple[str, ...], set[str]] = {}
    for element in root.xpath("//*[@*]"):
        key = (element.tag, element.get("class", ""), element.get("id", ""), element.get("style", ""))
        if key not in known:
            known[key] = _looks_of(rules, *key)
        if looks := known[key] | ({"hidden"} if element.get("hidden") is not None else set()):
            found[element] |= looks
    result = Looks(bold={element for element, looks in found.items() if "bold" in looks})
    for element, looks in found.items():
        if "hidden" in looks:
            _hide(element, result)
    for code, look in ((RAISED, "raised"), (STRUCK, "struck")):
        for element in (element for element, looks in found.items() if look in looks):
            _set_font(element, code)
    for element in root.iter(*_BLOCKS):
        element.tail = BREAK + (element.tail or "")
        if element.tag not in ("br", "hr"):
            element.text = BREAK + (element.text or "")
    return result


def shown_text(coded: str) -> Marked:
    """Spacing is closed up, but two numbers on lines of their own stay apart: `20 144` could be one."""
    if PLAIN not in coded and BREAK not in coded:
        return Marked(" ".join(coded.split()), "", False)
    marked = read_marked(re.sub(rf"[^\S{BREAK}]+", " ", coded).replace(BREAK, "\n"))
    lines = re.split(r"(?<=\d) *\n\s*(?=\d)", marked.text)
    return marked._replace(text="\n".join(" ".join(line.split()) for line in lines))


def plain_text(coded: str) -> str:
    return " ".join(shown_text(coded).text.split())


def _rules(css: str) -> dict[tuple[str, str], Properties]:
    """Those of the page's own style sheets that choose by one class or id, and hold on every screen."""
    rules = {("", f".{name}"): {"display": "none"} for name in _HIDDEN_CLASSES}
    depth, selectors = 0, ""
    for text, brace in re.findall(r"([^{}]*)([{}]|$)", re.sub(r"(?s)/\*.*?(\*/|$)|<!--|-->", "", css)):
        if brace == "{":
            depth, selectors = depth + 1, text.rpartition(";")[2]
            continue
        for selector in selectors.split(",") if depth == 1 else ():
            if simple := _SELECTOR.fullmatch(selector.strip()):
                rules.setdefault((simple[1].lower(), simple[2]), {}).update(_properties(text))
        depth, selectors = max(0, depth - 1), ""
    return rules


def _properties(declarations: str) -> Properties:
    pairs = (declaration.partition(":") for declaration in declarations.lower().split(";"))
    return {name.strip(): value.strip() for name, _, value in pairs if name.strip() in _BY_PROPERTY}


def _looks_of(rules: dict[tuple[str, str], Properties], tag: str, classes: str, identity: str, style: str) -> set[str]:
    properties: Properties = {}
    for name in (*(f".{name}" for name in classes.split()), f"#{identity}"):
        properties |= rules.get(("", name), {}) | rules.get((tag, name), {})
    properties |= _properties(style)
    if tag in ("td", "th", "tr"):
        properties.pop("vertical-align", None)  # which only aligns these
    return {_BY_PROPERTY[name][1] for name, value in properties.items() if re.match(_BY_PROPERTY[name][0], value)}


def _hide(element: Any, looks: Looks) -> None:
    """Whole tables and rows are kept, to be counted. So are cells: a hidden column is still a column."""
    if tables := list(element.iter("table")):
        looks.hidden_tables.update(tables if element.tag not in ("html", "body") else ())
    if element.tag in ("tr", "thead", "tbody", "tfoot"):
        looks.hidden_rows.update(element.iter("tr"))
    elif not tables and element.tag not in ("td", "th"):
        element.clear(keep_tail=True)
        element.tag = "span"


def _set_font(element: Any, code: str) -> None:
    """Each piece of text within is coded on its own, so that fonts may nest."""

    def coded(text: str | None) -> str | None:
        return code + text.replace(RAISED, code) + PLAIN if text and text.strip() else text

    element.text = coded(element.text)
    for inner in element.iterdescendants():
        inner.text, inner.tail = coded(inner.text), coded(inner.tail)
