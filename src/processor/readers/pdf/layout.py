"""Number a document's lines, and find the areas of its tables."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from processor.core.structs import Struct
from processor.readers.pdf.area import Area, Ruling
from processor.readers.pdf.frames import framed_areas
from processor.readers.pdf.lines import Line, by_baseline, lines_of, with_raised_marks, words_outside
from processor.readers.pdf.page import Page, Word
from processor.readers.pdf.typewriting import Untyped, without_typed_drawing
from processor.readers.pdf.unruled import unruled_areas
from processor.readers.pdf.zones import zones_of


class PageLayout(Struct, eq=False, dict=True):
    page: Page
    lines: list[Line]  # each across the whole page

    @cached_property
    def _numbers(self) -> dict[int, int]:
        return {word.order: line.number for line in self.lines for word in line.words}

    @cached_property
    def _untyped(self) -> Untyped:
        return without_typed_drawing([line.words for line in self.lines])

    @cached_property
    def _ruling(self) -> Ruling:
        horizontals = sorted(self.page.horizontals + self._untyped.horizontals)
        return Ruling(self.page.verticals, horizontals, self.page.shade_edges)

    @cached_property
    def framed(self) -> list[Area]:
        return framed_areas(self.page.number, self._untyped.words, self._ruling, self._numbers)

    def areas(self) -> list[Area]:
        """In reading order."""
        free = words_outside(self._untyped.words, [line for area in self.framed for line in area.lines])
        areas = list(self.framed)
        for lines in zones_of(free, self._ruling, self._numbers):
            barriers = [area.lines[0].middle for area in areas if _is_in_the_way(area, lines)]
            areas += unruled_areas(self.page.number, lines, self._ruling, barriers)
        return sorted(areas, key=lambda area: (area.lines[0].number, area.left))

    def lines_outside(self, lines: Sequence[Line]) -> list[Line]:
        return lines_of(words_outside(self._untyped.words, lines), self._numbers)

    def line_near(self, word: Word) -> int:
        return min(self.lines, key=lambda line: abs(line.baseline - word.baseline)).number


def _is_in_the_way(area: Area, lines: list[Line]) -> bool:
    """Whether the lines pass above and below it, and not beside it."""
    top, bottom = area.lines[0].middle, area.lines[-1].middle
    return not any(top <= line.middle <= bottom for line in lines)


def layouts_of(pages: Sequence[Page]) -> Iterator[PageLayout]:
    first = 1
    for page in pages:
        groups = by_baseline(with_raised_marks(page.words))
        yield PageLayout(page, [Line(number, words) for number, words in enumerate(groups, first)])
        first += len(groups)
