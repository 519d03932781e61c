"""The part of a page that one table takes up."""

from bisect import bisect
from functools import cached_property

from processor.core.structs import Struct
from processor.readers.pdf.lines import Line
from processor.readers.pdf.page import Rule


class Ruling(Struct, frozen=True):
    """Rules and the edges of shading, each sorted by position."""

    verticals: list[Rule]
    horizontals: list[Rule]
    shade_edges: list[Rule]

    def between(self, top: float, bottom: float, shades: bool = False) -> list[Rule]:
        rules = self.shade_edges if shades else self.horizontals
        return rules[bisect(rules, (top,)) : bisect(rules, (bottom,))]

    def crosses(self, top: float, bottom: float, left: float, right: float, shades: bool = False) -> bool:
        """Whether a rule between two heights runs from left to right, perhaps with breaks between columns."""
        by_height: dict[float, list[Rule]] = {}
        for rule in self.between(top, bottom, shades):
            if rule.end > left and rule.start < right:
                by_height.setdefault(rule.at, []).append(rule)
        slack = 0.06 * (right - left)
        return any(
            rules[0].start < left + slack
            and rules[-1].end > right - 2 * slack
            and sum(min(rule.end, right) - max(rule.start, left) for rule in rules) > 0.6 * (right - left)
            for rules in by_height.values()
        )


class Area(Struct, frozen=True, dict=True):
    page: int
    lines: list[Line]
    ruling: Ruling  # it has verticals only if they divide the table's columns

    @cached_property
    def left(self) -> float:
        return min(line.words[0].left for line in self.lines)

    @cached_property
    def right(self) -> float:
        return max(phrase.right for line in self.lines for phrase in line.phrases)

    @property
    def is_framed(self) -> bool:
        return bool(self.ruling.verticals)

    def walls(self, line: Line) -> list[float]:
        """Where vertical rules pass a line."""
        middle = line.middle
        return [at for at, start, end in self.ruling.verticals if start - 1 <= middle <= end + 1]

    def is_ruled_above(self, index: int, shades: bool = False) -> bool:
        """Whether a rule crosses the whole table between a line and the one before it."""
        above, below = self.lines[index - 1 : index + 1]
        return self.ruling.crosses(above.middle, below.middle, self.left, self.right, shades)
