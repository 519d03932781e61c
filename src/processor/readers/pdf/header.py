"""How many of a table's lines are its header."""

from collections.abc import Sequence

from processor.readers.pdf.area import Area
from processor.readers.pdf.cells import Strip, value_columns
from processor.readers.pdf.wording import (
    YEAR,
    is_figure,
    is_placeholder,
    is_series,
    is_value,
    is_wording,
    starts_midway,
)

_MOST_LINES = 16


def header_depth(area: Area, strips: list[Strip]) -> int:
    """0 where nothing shows a header. A doubtful line is left to the records, where words do not pass for values."""
    filled = [strip for strip in strips if len(strip.filled) > 1]
    valued = [strip for strip in filled if any(map(is_value, strip.texts[1:]))]
    body = filled[filled.index(valued[0]) :] if valued else []
    places = [place for place in value_columns(body[len(body) > 1 :]) if place]
    if places and len(valued) * 4 >= len(body) and strips.index(valued[0]) < _MOST_LINES:
        return _HeaderOverValues(area, strips, places).depth()
    return _depth_over_words(area, strips)


def _is_divided_above(area: Area, index: int) -> bool:
    return 0 < index < len(area.lines) and (area.is_ruled_above(index) or area.is_ruled_above(index, shades=True))


def _names_all(strips: Sequence[Strip], places: Sequence[int]) -> bool:
    """Whether each of these columns has a name that is not just that of its group."""
    named: set[int] = set()
    for strip in strips:
        named.update(strip.filled)
        for first, last in strip.reaches.items():
            named.difference_update(range(first, last + 1))
    return sum(place in named for place in places) >= 0.8 * len(places)


class _HeaderOverValues:
    def __init__(self, area: Area, strips: list[Strip], places: list[int]) -> None:
        self.area, self.strips, self.places = area, strips, places
        self.is_body_bold = sum(strip.line.is_bold for strip in strips[1:]) * 2 > len(strips)

    def depth(self) -> int:
        depth = 0
        for index, strip in enumerate(self.strips[:-1][:_MOST_LINES]):
            if depth and index == depth and self._is_boxed_with_header(index):
                depth += 1
            elif strip.filled == [0] and (depth or len(strip.phrases) == 1):
                is_rest = index == depth and not _is_divided_above(self.area, index) and self._ends_first_name(index)
                depth += bool(depth) and is_rest
            elif self._is_record(index) or not self._is_heading(index, depth):
                break
            else:
                depth = index + 1
        # The rest of a row that a page break has cut stands over few of the columns.
        covered = {
            p
            for strip in self.strips[:depth]
            for first in strip.filled
            for p in range(first, strip.reaches.get(first, first) + 1)
        }
        return depth if len(covered.intersection(self.places)) * 3 >= len(self.places) else 0

    def _texts(self, index: int) -> list[str]:
        return [text for place in self.places if (text := self.strips[index].texts[place])]

    def _is_record(self, index: int) -> bool:
        """Whether it has values like those below it. Years, ranges and column numbers are names."""
        texts = self._texts(index)
        values = [place for place in self.places if is_value(self.strips[index].texts[place])]
        if not values:
            return bool(texts) and not any(map(is_wording, texts)) and bool(self.strips[index].texts[0])
        unlike = sum(self._is_unlike_below(index, place) for place in values)
        words = sum(map(is_wording, texts))
        is_named = _names_all(self.strips[:index], self.places)
        has_label = bool(self.strips[index].texts[0])
        if is_named and has_label and any(strip.texts[0] for strip in self.strips[:index]):
            return True
        if self._numbers_the_columns(index, values):
            return False
        if unlike == len(values) and (unlike + words > 1 or self._stands_out(index) or not has_label):
            return False
        if self._stands_out(index) and (unlike + words) * 2 > len(texts):
            return False
        is_counting = is_series([self.strips[index].texts[place] for place in values])
        is_off = _is_divided_above(self.area, index + 1) or self._stands_out(index)
        return not (is_counting and is_off and (self._stands_out(index) or not has_label or index > 0 and not is_named))

    def _numbers_the_columns(self, index: int, places: list[int]) -> bool:
        """As (1), (2) and (3) do, or figures beside a name, where the rows' labels are figures too."""
        strip = self.strips[index]
        texts = [strip.texts[place] for place in places]
        labels = [below.texts[0] for below in self.strips[index + 1 : index + 12] if below.texts[0]]
        names_labels = is_wording(strip.texts[0]) and len(labels) > 1 and all(map(is_value, labels))
        is_bracketed = all(text.startswith("(") for text in texts) and is_series(texts)
        return is_bracketed or names_labels and "total" not in strip.texts[0].lower() and self._stands_out(index)

    def _is_unlike_below(self, index: int, place: int) -> bool:
        text = self.strips[index].texts[place]
        below = [other for strip in self.strips[index + 1 : index + 30] if is_value(other := strip.texts[place])]
        if YEAR.fullmatch(
            text
        ):  # a count may look like a year, but then its neighbours are of its size, with no commas
            return not any(other.isdigit() and len(other) in (3, 4) for other in below) or self._has_years(index, below)
        if is_figure(text):
            return len(below) > 1 and "%" in text and not any("%" in other for other in below)
        return sum(map(is_figure, below)) * 2 > len(below)

    def _has_years(self, index: int, below: list[str]) -> bool:
        values = [text for text in self._texts(index) if is_value(text)]
        is_alike = sum(bool(YEAR.fullmatch(text)) for text in below) * 2 > len(below)
        return (is_series(values) or self._stands_out(index)) and not is_alike

    def _stands_out(self, index: int) -> bool:
        """By its weight, or by a rule or shading that the rows after it lack."""
        if self.strips[index].line.is_bold and not self.is_body_bold:
            return True
        later = range(index + 2, min(index + 5, len(self.strips)))
        return any(
            self.area.is_ruled_above(index + 1, shades) and not any(self.area.is_ruled_above(n, shades) for n in later)
            for shades in (False, True)
            if later
        )

    def _is_boxed_with_header(self, index: int) -> bool:
        """Whether it lies above the rule that closes the header, with no record."""
        for below in range(index, min(len(self.strips), index + 12)):
            if _is_divided_above(self.area, below):
                return below > index
            values = sum(map(is_figure, self._texts(below)))
            if values * 2 >= len(self.places) and self.strips[below].texts[0] and self._is_record(below):
                return False
        return False

    def _ends_first_name(self, index: int) -> bool:
        line, above = self.strips[index].line, self.strips[index - 1].line
        return (
            line.baseline - above.baseline < 0.8 * line.size
            or starts_midway(line.text)
            and bool(self.strips[index - 1].texts[0])
        )

    def _is_heading(self, index: int, depth: int) -> bool:
        strip, texts = self.strips[index], self._texts(index)
        recurs = any(
            strip.texts[place] == below.texts[place] and any(is_value(below.texts[other]) for other in self.places)
            for place in self.places
            if is_wording(strip.texts[place])
            for below in self.strips[index + 2 :]
        )
        if not _names_all(self.strips[:depth], self.places):
            return not (recurs and strip.texts[0] and not self._stands_out(index) and index == 0)
        is_divided = _is_divided_above(self.area, index)
        if not texts or recurs or index > depth and is_divided:
            return False
        if len(strip.phrases) == 1 and (strip.reaches or is_divided and len(self.places) > 1):
            return False  # a section, centred over the values
        has_first_name = any(above.texts[0] for above in self.strips[:depth])
        if not strip.texts[0] or any(map(is_value, texts)):
            return True
        if strip.line.is_bold and not self.is_body_bold and self.strips[depth - 1].line.is_bold:
            return True
        is_full = len(texts) == len(self.places) and not any(
            is_placeholder(text) and not is_wording(text) for text in texts
        )
        is_varied = len(set(texts)) > 1
        return is_full and not is_divided and (is_varied or not has_first_name or starts_midway(strip.texts[0]))


def _depth_over_words(area: Area, strips: list[Strip]) -> int:
    """Among words alone, only weight, shading or a lone rule shows the header."""
    last = min(len(strips) - 1, 8)
    places = range(1, len(strips[0].cells))
    divisions = [index for index in range(1, len(strips)) if _is_divided_above(area, index)]
    bold = next((index for index, strip in enumerate(strips) if not strip.line.is_bold), 0)
    named = next((index for index in divisions if index <= last and _names_all(strips[:index], places)), None)
    if 0 < bold <= last:
        while bold > 1 and strips[bold - 1].filled == [0] and bold not in divisions:
            bold -= 1
        if named and all(len(strip.filled) == 1 or strip.line.is_bold for strip in strips[bold:named]):
            later = [index for index in divisions if named < index <= bold and len(strips[index - 1].filled) > 1]
            return max([named, *later])
        if _names_all(strips[:bold], places):
            return bold
    if not named:
        return 0
    shaded = [index for index in divisions if area.is_ruled_above(index, shades=True)]
    is_only_rule = divisions[-1] == named and len(strips) - named >= max(2, named)
    is_grouped = any(strip.reaches for strip in strips[:named]) and divisions[0] < named
    return named if is_only_rule or is_grouped or shaded[-1:] == [named] else 0
