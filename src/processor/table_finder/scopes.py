"""Which rows a total sums."""

from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from processor.table_finder.figures import Comparison, Figures
from processor.table_finder.model import TOTAL, Draft

_REACH = 60  # how many groups up or down a total may reach, short of the table's end


class Scopes:
    """A table's figures, with the totals found so far. Rows are numbered from the body's start."""

    def __init__(self, draft: Draft, figures: Figures) -> None:
        self.draft, self.figures = draft, figures
        start, self.size = draft.body.start, len(draft.body)
        self.totals: list[int] = []
        self._sections = [index - start for index in draft.sections]
        headers = (index - start for index, verdict in draft.verdicts.items() if verdict.role == "header")
        gaps = np.flatnonzero(draft.grid.spaced[start : draft.stop]).tolist()
        self._breaks = sorted({0, self.size, *gaps, *self._sections, *(row for row in headers if row > 0)})
        self.recount()

    def take(self, row: int) -> None:
        insort(self.totals, row)
        self.draft.verdicts[self.draft.body.start + row] = TOTAL

    def recount(self) -> None:
        self.figures.count(self.draft.is_record())

    def ends_a_group(self, row: int) -> bool:
        return self._breaks[bisect_right(self._breaks, row)] == row + 1

    def best(self, row: int, others: Sequence[int] = ()) -> Comparison:
        """The rows whose sums agree most with a row or, if none do, come closest. `others` may be totals too."""
        printed, ranked = self.figures.values[row], []
        for scope in self._scopes(row, others):
            found = self.figures.compare(row, scope)
            if found.agrees.any() and not found.differs.any():
                return found
            gaps = np.abs(printed - found.sums) / (np.abs(printed) + np.abs(found.sums) + 1e-9)
            ranked.append(((int(found.agrees.sum()), found.size > 0, -float(gaps[found.differs].sum())), found))
        return max(ranked, key=lambda pair: pair[0])[1]

    def _scopes(self, row: int, others: Sequence[int]) -> Iterator[range]:
        """Up or down to a gap, a section, another total or the table's end; the nearest first."""
        starts, stops = {0}, {self.size}
        for edges, shift in ((self._breaks, 0), (self.totals, 1), (others, 1)):
            above, below = bisect_left(edges, row), bisect_right(edges, row)
            starts.update(edge + shift for edge in edges[max(0, above - _REACH) : above])
            stops.update(edges[below : below + _REACH])
        upward = [range(start, row) for start in sorted(starts, reverse=True)]
        downward = [range(row + 1, stop) for stop in sorted(stops)]
        yield from (*upward[:1], *downward[:1], *upward[1:], *downward[1:])
        # Sections such as Sex and Age each divide the same whole.
        if len(self.totals) <= 1 and len(self._sections) <= _REACH:
            yield from (range(*ends) for ends in pairwise([*self._sections, self.size]) if row not in range(*ends))
