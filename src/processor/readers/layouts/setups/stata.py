"""A Stata dictionary, for `infile` or for `infix`."""

import re

from processor.core.structs import replace
from processor.readers.layouts.model import Listing, Setup
from processor.readers.layouts.setups.words import Dictionary, Placement, Unreadable, listings_of

_STORAGE = r"(?:(?:str(?:\d*|L)|byte|int|long|float|double)\s+)?"
_ITEM = re.compile(
    r"\s*(?:_(?P<order>column|col|skip|lines?|newline|lrecl|first(?:lineoffile)?)\b(?:\(\s*(?P<number>\d{1,8})\s*\))?"
    r"|(?P<infix_number>\d{1,8})\s*(?P<infix_order>:|lines\b|first\w*)"
    r"|(?P<slash>/)"
    rf"|{_STORAGE}(?P<name>[^\W\d]\w*)(?:\s*:\s*[^\W\d]\w*)?\s+"
    r"(?:%(?P<width>\d{1,8})(?:\.(?P<decimals>\d\d?))?[a-zA-Z]"
    r"|(?:(?P<card>\d{1,4})\s*:\s*)?(?P<start>\d{1,8})(?:\s*-\s*(?P<end>\d{1,8}))?)"
    r"""(?:\s*`?"(?P<label>.*)"'?|\s*".*)?)"""
)
_REMARK = re.compile(r'("[^"\n]*")|/\*.*?\*/|^[ \t]*\*[^\n]*|//[^\n]*', re.DOTALL | re.MULTILINE)


def listings(text: str) -> list[Listing]:
    text = _REMARK.sub(lambda found: found[1] or "\n" * found[0].count("\n"), text)
    head, _, body = text.partition("{")
    placement, dictionary = Placement(), Dictionary()
    # Unlike those of other setup files, its decimals are often only for display.
    setup = Setup(applies_decimals=False)
    for line, written in enumerate(body.split("\n"), head.count("\n") + 1):
        position = 0
        while item := _ITEM.match(written, position):
            position = item.end()
            if item["name"]:
                _place(item, line, placement)
                dictionary.descriptions[item["name"].lower()] = (item["label"] or "").strip()
            else:
                setup = _follow(item, placement, setup)
        if (rest := written[position:].strip()).startswith("}"):
            break
        if rest:
            raise Unreadable(line, f'"{rest[:40]}" is no field with a width or positions')
    return listings_of([placement], dictionary, setup, None)


def _place(item: re.Match[str], line: int, placement: Placement) -> None:
    if item["card"]:
        placement.go_to_card(int(item["card"]))
    if item["start"]:
        placement.column = int(item["start"])
    width = int(item["width"]) if item["width"] else int(item["end"] or item["start"]) - placement.column + 1
    placement.add(item["name"], line, width, int(item["decimals"] or 0))


def _follow(item: re.Match[str], placement: Placement, setup: Setup) -> Setup:
    order = item["order"] or item["infix_order"] or "newline"
    number = int(item["number"] or item["infix_number"] or 1)
    if order in ("column", "col"):
        placement.column = number
    elif order == "skip":
        placement.column += number
    elif order in ("line", ":", "newline"):
        placement.go_to_card(placement.card + number if order == "newline" else number)
    elif order == "lines":
        placement.cards = max(placement.cards, number)
    else:
        return replace(setup, record_length=number) if order == "lrecl" else replace(setup, lines_above=number - 1)
    return setup
