"""The tables of a page, and the text around them."""

import re
from typing import Any, NamedTuple

from lxml import etree

from processor.core.errors import DataError
from processor.core.structs import replace
from processor.readers.blocks import whole_text
from processor.readers.html.appearance import BREAK, as_shown, plain_text
from processor.readers.html.tables import sheet_of_table
from processor.readers.model import Request, Sheet
from processor.sources.files import BROKEN_DOWNLOAD

_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_NEAREST_TEXTS = 200
_TABLE_START = "\f"


class _Context(NamedTuple):
    heading: str  # the nearest one, if no other table lies between
    text_above: str  # that is in no table, nearest first


def read(request: Request) -> list[Sheet]:
    text = whole_text(request)
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    root: Any = etree.fromstring(text or b"<html/>", parser)
    # libxml2 gives up on very deep nesting, and would hand back the rows so far as if they were all.
    if fatal := [error.message for error in parser.error_log if error.level_name == "FATAL"]:
        raise ValueError(fatal[0])
    if root is None:
        return []
    looks = as_shown(root)
    contexts = _contexts(root)
    sheets = []
    for number, table in reversed(list(enumerate(root.iter("table"), 1))):  # inner tables first, then emptied
        caption = plain_text(table.xpath("string(caption)"))
        sheet = replace(
            sheet_of_table(table, looks, caption or table.get("id") or f"table {number}", request),
            caption=caption or contexts[table].heading,
            title=f"{contexts[table].text_above}\n{caption}".strip(),
            is_hidden=table in looks.hidden_tables,
        )
        sheets.append(sheet)
        table.clear(keep_tail=True)
    if sheets:
        _refuse_cut(text, request)
    return sheets[::-1]


def _refuse_cut(text: bytes, request: Request) -> None:
    """A parser closes what is left open, so a page that stops within its table would pass for a shorter table."""
    if re.search(rb"(?i)</(table|body|html)\s*>", text[-200:]):
        return
    lower = text.lower()
    table = lower[lower.rfind(b"<table") :]
    if re.search(rb"</(table|body|html)\s*>", table):
        return
    if request.file.read().endswith(b"\0\0"):
        raise DataError(f"{request.file.name}: {BROKEN_DOWNLOAD}")
    is_terse = b"<html" not in lower and (b"</t" not in table or table.rstrip().endswith(b"</tr>"))
    if not is_terse:
        raise DataError(
            f"{request.file.name}: it is cut short, as its last table never ends. "
            "Get it again. If all its rows are there, add </table> at its end."
        )


def _contexts(root: Any) -> dict[Any, _Context]:
    contexts: dict[Any, _Context] = {}
    texts, heading = list[str](), ""
    walk: Any = etree.iterwalk(root, events=("start", "end"))
    for event, element in walk:
        if event == "end":
            texts.append(element.tail or "")
        elif element.tag == "table":
            context = _Context(heading, _nearest_first(texts[-_NEAREST_TEXTS:]))
            contexts |= dict.fromkeys(element.iter("table"), context)
            texts.append(_TABLE_START)
            heading = ""
            walk.skip_subtree()
        else:
            texts.append(element.text or "")
            if element.tag in _HEADINGS:
                heading = plain_text("".join(element.itertext()))
        if not texts[-1]:
            texts.pop()
    return contexts


def _nearest_first(texts: list[str]) -> str:
    parts = reversed("".join(texts).split(_TABLE_START))
    lines = (plain_text(line) for part in parts for line in re.split(f"[\n{BREAK}]", part))
    return "\n".join(filter(None, lines))
