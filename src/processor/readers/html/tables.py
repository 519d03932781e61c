"""The grid of one HTML table."""

import re
from bisect import bisect_left
from collections import Counter
from typing import Any

from lxml import etree

from processor.core import limits
from processor.core.structs import replace
from processor.readers.grids import marks_table, sheet_of_counted_rows
from processor.readers.headers import too_wide
from processor.readers.html.appearance import Looks, is_plain, shown_text
from processor.readers.marks import STRUCK_OUT, struck_notes
from processor.readers.model import COPIED, Aside, Request, Row, Sheet, Span

HIDDEN = "hidden rows"


def sheet_of_table(table: Any, looks: Looks, name: str, request: Request) -> Sheet:
    foot = table.xpath("tfoot/tr")
    elements = [
        *table.xpath("thead/tr"),
        *table.xpath("tr | *[not(self::thead or self::tfoot)]/tr | form/tbody/tr | tbody/form/tr"),
        *foot,
    ]
    grid = _Grid(table, elements, looks, request)
    copied = _copied_body(table, looks)
    for line, element in enumerate(elements, 1):
        if element in copied:
            grid.aside.append(Aside(line, COPIED, _row_text(element)))
            continue
        grid.add_row(line, element)
    sheet = sheet_of_counted_rows(grid.rows, request)
    sheet.findings.notes += struck_notes(grid.struck, name, request.file) + _hidden_notes(grid.aside, name, request)
    return replace(
        sheet,
        name=name,
        records=len(elements),
        merged=grid.merged,
        marks=marks_table(grid.marks),
        heading=frozenset(grid.heading),
        bold=frozenset(grid.bold),
        ruled=frozenset([len(elements) - len(foot) + 1] if foot else ()),
        aside=grid.aside,
        dropped=sheet.dropped + Counter(row.reason for row in grid.aside),
    )


def _copied_body(table: Any, looks: Looks) -> set[Any]:
    """The rows of a second body that only shows the first again, for another size of screen."""
    bodies = table.findall("tbody")
    if len(bodies) != 2 or not 1 < len(bodies[0]) == len(bodies[1]) or looks.hidden_rows.intersection(bodies[0]):
        return set()
    is_copy = all(_row_text(first) == _row_text(second) for first, second in zip(*bodies, strict=True))
    return set(bodies[1]) if is_copy else set()


def _row_text(element: Any) -> str:
    return " ".join(shown_text(_text(cell)).text for cell in element)


def _hidden_notes(aside: list[Aside], name: str, request: Request) -> list[str]:
    lines = [row.line for row in aside if row.reason == HIDDEN]
    return [f'{request.file.name}: "{name}" hides {len(lines):,} of its rows, from line {lines[0]}.'] if lines else []


class _Grid:
    def __init__(self, table: Any, elements: list[Any], looks: Looks, request: Request) -> None:
        spans = (span for name in ("colspan", "rowspan") for span in table.xpath(f"descendant::*/@{name}"))
        self._rows_with_spans = {span.getparent().getparent() for span in spans}
        self._looks, self._request, self._height = looks, request, len(elements)
        self._group_ends = {element.getparent(): line for line, element in enumerate(elements, 1)}
        self._shown_lines = [line for line, element in enumerate(elements, 1) if element not in looks.hidden_rows]
        self._hanging: dict[int, tuple[int, str]] = {}  # column: the last line that a rowspan reaches, and its text
        self.rows: list[Row] = []
        self.aside: list[Aside] = []
        self.merged: list[Span] = []
        self.marks: list[tuple[int, int, str]] = []
        self.struck: list[int] = []
        self.heading: list[int] = []
        self.bold: list[int] = []

    def add_row(self, line: int, element: Any) -> None:
        if element in self._looks.hidden_rows:
            self.aside.append(Aside(line, HIDDEN, _row_text(element)))
            return
        cells = list(element.iterchildren("td", "th"))
        texts = self._texts(line, cells, element in self._rows_with_spans)
        if not any(texts) and self.struck[-1:] == [line]:
            self.aside.append(Aside(line, STRUCK_OUT, ""))
            return
        self.rows.append(Row(line, texts))
        if cells and any(texts):
            if cells[-1].tag == "th" and _is_heading(cells) or element.getparent().tag == "thead":
                self.heading.append(line)
            if (self._looks.bold or cells[0].tag == "th") and all(map(self._is_bold_or_empty, cells)):
                self.bold.append(line)

    def _texts(self, line: int, cells: list[Any], has_spans: bool) -> list[str]:
        coded_cells = [_text(cell) for cell in cells]
        if not has_spans and not self._hanging and is_plain("|".join(map(str.strip, coded_cells))):
            return [" ".join(coded.split()) for coded in coded_cells]
        texts: list[str] = []
        for cell, coded in zip(cells, coded_cells, strict=True):
            if self._hanging:
                self._repeat_hanging(line, texts)
            texts.append(" ".join(coded.split()) if is_plain(coded) else self._noting_fonts(coded, line, len(texts)))
            if has_spans and (cell.get("colspan") or cell.get("rowspan")):
                self._span(line, cell, texts)
        self._repeat_hanging(line, texts)
        return texts

    def _noting_fonts(self, coded: str, line: int, place: int) -> str:
        text, marks, has_struck = shown_text(coded)
        if marks:
            self.marks.append((line, place, marks))
        if has_struck:
            self.struck.append(line)
        return text

    def _repeat_hanging(self, line: int, texts: list[str]) -> None:
        while self._hanging.get(len(texts), (0, ""))[0] >= line:
            texts.append(self._hanging[len(texts)][1])

    def _span(self, line: int, cell: Any, texts: list[str]) -> None:
        left, across, down = len(texts) - 1, _count(cell.get("colspan")) or 1, _count(cell.get("rowspan"))
        # A rowspan stops with its thead or tbody, and one of 0 goes as far as that.
        group_end = self._group_ends[cell.getparent().getparent()]
        reached = bisect_left(self._shown_lines, line) + down - 1
        bottom = min(self._shown_lines[reached], group_end) if down and reached < len(self._shown_lines) else group_end
        if across > 1 or bottom > line:
            self.merged.append(Span(line, left, bottom, left + across - 1))
        texts += [""] * (across - 1)
        if len(texts) > limits.COLUMNS or len(texts) * self._height > limits.GRID_CELLS:
            raise too_wide(self._request)
        if bottom > line:
            self._hanging |= {place: (bottom, texts[place]) for place in range(left, len(texts))}

    def _is_bold_or_empty(self, cell: Any) -> bool:
        bold, words = self._looks.bold, _text(cell).split()
        if not words or cell.tag == "th" or cell in bold or cell.getparent() in bold:
            return True
        return any(inner in bold and _text(inner).split() == words for inner in cell.iterdescendants())


def _is_heading(cells: list[Any]) -> bool:
    """One th across the table is the label of a section."""
    is_label = len(cells) == 1 and cells[0].get("colspan")
    return not is_label and all(cell.tag == "th" or not _text(cell).strip() for cell in cells)


def _text(element: Any) -> str:
    return etree.tostring(element, method="text", encoding=str, with_tail=False) if len(element) else element.text or ""


def _count(text: str | None) -> int:
    digits = re.match(r"\s*(\d{1,5})", text or "")
    return int(digits[1]) if digits else 1
