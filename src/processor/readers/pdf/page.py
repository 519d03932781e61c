"""What is seen on a page, turned upright. Lengths are in points, and heights grow down the page."""

from collections.abc import Iterable
from typing import NamedTuple

Direction = tuple[int, int]  # the cosine and sine of a quarter turn
Colour = tuple[int, int, int, int]  # red, green, blue and opacity, to 255
UNREADABLE = "\ufffd"  # stands for a glyph whose font does not say which character it is


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    def holds(self, x: float, y: float) -> bool:
        return self.left <= x <= self.right and self.top <= y <= self.bottom


class Word(NamedTuple):
    left: float
    right: float
    baseline: float
    size: float
    text: str
    order: int  # its place among the page's words, as they were drawn
    run: int  # words of one run were drawn by one command
    follows_space: bool = False
    is_bold: bool = False
    is_typewritten: bool = False
    is_raised: bool = False
    leader: str = ""  # the dots that lead from it to the next column

    @property
    def centre(self) -> float:
        return (self.left + self.right) / 2

    @property
    def middle(self) -> float:
        return self.baseline - 0.3 * self.size


class Rule(NamedTuple):
    at: float
    start: float
    end: float

    def passes(self, position: float, slack: float = 1.0) -> bool:
        return self.start - slack <= position <= self.end + slack


class Page(NamedTuple):
    number: int
    words: list[Word]
    verticals: list[Rule]
    horizontals: list[Rule]
    shade_edges: list[Rule]  # the tops and bottoms of shaded areas
    hidden: list[Word]
    struck: list[Word]
    has_image: bool


def upright(x: float, y: float, direction: Direction) -> tuple[float, float]:
    """From a PDF's own coordinates. It is its own inverse."""
    cos, sin = direction
    return x * cos + y * sin, x * sin - y * cos


def box_around(points: Iterable[tuple[float, float]]) -> Box:
    xs, ys = zip(*points, strict=True)
    return Box(min(xs), min(ys), max(xs), max(ys))


def joined_rules(rules: Iterable[Rule], apart: float, gap: float) -> list[Rule]:
    """Rules that are less than `apart` out of line get one position, and one rule bridges a `gap` between them."""
    in_line: list[list[Rule]] = []
    for rule in sorted(rules):
        if in_line and rule.at - in_line[-1][0].at < apart:
            in_line[-1].append(rule)
        else:
            in_line.append([rule])
    joined: list[Rule] = []
    for group in in_line:
        at = (group[0].at + group[-1].at) / 2
        for start, end in sorted(rule[1:] for rule in group):
            if joined and joined[-1].at == at and start <= joined[-1].end + gap:
                joined[-1] = Rule(at, joined[-1].start, max(end, joined[-1].end))
            else:
                joined.append(Rule(at, start, end))
    return joined
