"""A page's rules and shading, from PDFium."""

import ctypes
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import pypdfium2.raw as pdfium
from pypdfium2 import PdfMatrix

from processor.core.structs import Struct, field
from processor.readers.pdf.page import Box, Colour, Direction, Rule, box_around, joined_rules, upright

_THIN = 3.2  # a filled shape this narrow is a rule
_DEEPEST_FORM = 15

Point = tuple[float, float]


class Fill(NamedTuple):
    box: Box
    colour: Colour
    order: int


class Drawing(Struct):
    verticals: list[Rule] = field(default_factory=list)
    horizontals: list[Rule] = field(default_factory=list)
    fills: list[Fill] = field(default_factory=list)
    order_of_run: dict[int, int] = field(default_factory=dict)  # what is drawn later covers it
    has_image: bool = False

    def add_rule(self, box: Box) -> None:
        width, height = box.right - box.left, box.bottom - box.top
        if width <= _THIN and height > width:
            self.verticals.append(Rule((box.left + box.right) / 2, box.top, box.bottom))
        if height <= _THIN and width >= height:
            self.horizontals.append(Rule((box.top + box.bottom) / 2, box.left, box.right))


def address_of(handle: Any) -> int:
    return ctypes.addressof(handle.contents) if handle else 0


def fill_colour(item: Any) -> Colour:
    red, green, blue, opacity = (ctypes.c_uint(start) for start in (0, 0, 0, 255))
    pdfium.FPDFPageObj_GetFillColor(item, red, green, blue, opacity)
    return red.value, green.value, blue.value, opacity.value


def read_drawing(page: Any, direction: Direction) -> Drawing:
    drawing = Drawing()
    items = (pdfium.FPDFPage_GetObject(page, index) for index in range(pdfium.FPDFPage_CountObjects(page)))
    to_upright = PdfMatrix(*upright(1, 0, direction), *upright(0, 1, direction), 0, 0)
    for order, (item, kind, outer) in enumerate(_leaves(items, to_upright)):
        if kind == pdfium.FPDF_PAGEOBJ_TEXT:
            drawing.order_of_run[address_of(item)] = order
        elif kind == pdfium.FPDF_PAGEOBJ_PATH:
            _add_path(drawing, item, _matrix(item).multiply(outer), order)
        elif kind == pdfium.FPDF_PAGEOBJ_IMAGE:  # TeX draws its rules as images
            matrix = _matrix(item).multiply(outer)
            box = box_around([matrix.on_point(0, 0), matrix.on_point(1, 1)])
            drawing.add_rule(box)
            drawing.has_image |= not _is_thin(box)
    return drawing


def _leaves(items: Iterator[Any], outer: Any, depth: int = 0) -> Iterator[tuple[Any, int, Any]]:
    for item in items:
        kind = pdfium.FPDFPageObj_GetType(item)
        if kind != pdfium.FPDF_PAGEOBJ_FORM:
            yield item, kind, outer
        elif depth < _DEEPEST_FORM:
            parts = (pdfium.FPDFFormObj_GetObject(item, n) for n in range(pdfium.FPDFFormObj_CountObjects(item)))
            yield from _leaves(parts, _matrix(item).multiply(outer), depth + 1)


def _matrix(item: Any) -> Any:
    pdfium.FPDFPageObj_GetMatrix(item, matrix := pdfium.FS_MATRIX())
    return PdfMatrix.from_raw(matrix)


def _is_thin(box: Box) -> bool:
    return min(box.right - box.left, box.bottom - box.top) <= _THIN


def _add_path(drawing: Drawing, path: Any, matrix: Any, order: int) -> None:
    is_filled, is_stroked = ctypes.c_int(), ctypes.c_int()
    pdfium.FPDFPath_GetDrawMode(path, is_filled, is_stroked)
    for points, is_curved in _outlines(path, matrix):
        box = box_around(points)
        if is_stroked.value and not is_curved:
            for ends in pairwise(points):
                drawing.add_rule(box_around(ends))
        if is_filled.value and _is_thin(box):
            drawing.add_rule(box)
        elif is_filled.value and not is_curved and len(points) <= 6:
            drawing.fills.append(Fill(box, fill_colour(path), order))


def _outlines(path: Any, matrix: Any) -> Iterator[tuple[list[Point], bool]]:
    """Each unbroken part of a path, and whether it has a curve."""
    x, y = ctypes.c_float(), ctypes.c_float()
    points: list[Point] = []
    is_curved = False
    for index in range(pdfium.FPDFPath_CountSegments(path)):
        segment = pdfium.FPDFPath_GetPathSegment(path, index)
        kind = pdfium.FPDFPathSegment_GetType(segment)
        if kind == pdfium.FPDF_SEGMENT_MOVETO and points:
            yield points, is_curved
            points, is_curved = [], False
        is_curved |= kind == pdfium.FPDF_SEGMENT_BEZIERTO
        pdfium.FPDFPathSegment_GetPoint(segment, x, y)
        points.append(matrix.on_point(x.value, y.value))
    if points:
        yield points, is_curved


def shade_edges(fills: list[Fill]) -> list[Rule]:
    """Where shading begins and ends. Writers lay a cell's shade in strips, whose seams do not show."""
    by_colour = defaultdict(list)
    for fill in fills:
        if min(fill.colour[:3]) < 250 and fill.colour[3]:
            by_colour[fill.colour].append(fill.box)
    edges = []
    for boxes in by_colour.values():
        by_height = defaultdict(list)
        for box in boxes:
            for step in range(int(box.top // 20), int(min(box.bottom, box.top + 5000) // 20) + 1):
                by_height[step].append(box)
        for box in boxes:
            centre = (box.left + box.right) / 2
            for at, beyond in ((box.top, box.top - 0.35), (box.bottom, box.bottom + 0.35)):
                if not any(other.holds(centre, beyond) for other in by_height.get(int(beyond // 20), ())):
                    edges.append(Rule(at, box.left, box.right))
    return joined_rules(edges, apart=3.5, gap=4)
