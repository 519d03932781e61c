"""The little of CSS that changes what a table says: what is hidden, raised, struck out or bold."""

import re
from collections.abc import Iterator
from typing import NamedTuple

# A property's value, and the look that it gives.
_LOOKS = {
    "display": (r"none", "hidden"),
    "visibility": (r"hidden|collapse", "invisible"),
    "vertical-align": (r"super", "raised"),
    "text-decoration": (r".*line-through", "struck"),
    "text-decoration-line": (r".*line-through", "struck"),
    "font-weight": (r"bold|[6-9]00", "bold"),
}
# The common style sheets hide these classes. A saved page links to those sheets, but does not hold them.
_USUAL = """.sr-only, .visually-hidden, .visuallyhidden, .screen-reader-text, .sortkey,
    .tablesaw-cell-label, .ui-table-cell-label {display: none}"""
# A page is read as a wide screen shows it. On paper or a phone, it may show the same things again.
_NOT_WIDE = re.compile(
    r"\s*@media\b\s*(?:(?:only )?print\b"
    r"|(?!\s*not\b)[^,]*max-width:\s*(?:\d{1,3}(?:\.\d+)?px|[1-5]?\d(?:\.\d+)?r?em))[^,]*"
)
_SIMPLE_SELECTOR = re.compile(r"(?:(?:table|tbody|tr|td|body)[\s>]+)*(\w*)([.#][\w-]+)")


class _Rule(NamedTuple):
    rank: tuple[bool, bool, int]  # an id beats a class, a tag's class a bare one, and a later rule an earlier
    properties: dict[str, str]


class StyleSheet:
    """Only rules that choose by one class or id are followed, and only if no other rule could undo them."""

    def __init__(self, css: str) -> None:
        self._rules: dict[tuple[str, str], list[_Rule]] = {}
        self._known: dict[tuple[str, ...], list[str]] = {}
        self._contested: set[tuple[str, str]] = set()  # (class or id, property)
        for order, (selector, properties, is_conditional) in enumerate(_rules(_USUAL + css)):
            if not is_conditional and (simple := _SIMPLE_SELECTOR.fullmatch(selector)):
                rank = (simple[2].startswith("#"), bool(simple[1]), order)
                self._rules.setdefault((simple[1].lower(), simple[2]), []).append(_Rule(rank, properties))
            else:
                names = re.findall(r"[.#][\w-]+", re.split(r"[\s>+~]", selector)[-1])
                undone = [key for key, value in properties.items() if not re.match(_LOOKS[key][0], value)]
                self._contested |= {(name, key) for name in names for key in undone}

    def looks(self, tag: str, classes: str, identity: str, style: str) -> list[str]:
        if (key := (tag, classes, identity, style)) not in self._known:
            names = [*(f".{name}" for name in classes.split()), f"#{identity}"]
            rules = [rule for name in names for prefix in ("", tag) for rule in self._rules.get((prefix, name), ())]
            properties = {
                name: value
                for rule in sorted(rules, key=lambda rule: rule.rank)
                for name, value in rule.properties.items()
                if not any((selector, name) in self._contested for selector in names)
            } | _properties(style)
            if tag in ("td", "th", "tr"):
                properties.pop("vertical-align", None)  # which only aligns these
            self._known[key] = [
                _LOOKS[name][1] for name, value in properties.items() if re.match(_LOOKS[name][0], value)
            ]
        return self._known[key]


def _rules(css: str) -> Iterator[tuple[str, dict[str, str], bool]]:
    """Each selector with its properties, and whether it holds only on some screens."""
    blocks, selectors = list[str](), ""
    for text, brace in re.findall(r"([^{}]*)([{}]|$)", re.sub(r"(?s)/\*.*?(\*/|$)|<!--|-->", "", css)):
        if brace == "{":
            blocks.append(selectors := text.rpartition(";")[2])
            continue
        if selectors and (properties := _properties(text)) and not _NOT_WIDE.fullmatch(blocks[0]):
            yield from ((selector.strip(), properties, len(blocks) > 1) for selector in selectors.split(","))
        del blocks[-1:]
        selectors = ""


def _properties(declarations: str) -> dict[str, str]:
    pairs = (declaration.partition(":") for declaration in declarations.lower().split(";"))
    return {name.strip(): value.strip() for name, _, value in pairs if name.strip() in _LOOKS}
