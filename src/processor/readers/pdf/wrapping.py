"""Whether a line of a table goes on with the line above it, where no rule says. The evidence is weighed here."""

from collections.abc import Iterator
from itertools import pairwise
from statistics import fmean

from processor.core.structs import Struct, replace
from processor.readers.pdf.cells import Strip
from processor.readers.pdf.columns import Column
from processor.readers.pdf.lines import is_bold
from processor.readers.pdf.wording import breaks_off, starts_midway

Groups = list[list[Strip]]  # the lines of each row
SURE = 2.0  # this much joins two lines
UNLIKELY = 0.5  # this much or less parts them; in between is doubt
NO_ROOM = 1.0  # for a long line that could not have taken the next word
SPACING_SLACK = 0.08  # steps from line to line that differ by less are equal, as a share of the letters' size


class Typesetting(Struct, frozen=True):
    """How a table is set."""

    extents: list[Column]  # how far each column's texts reach
    value_places: list[int]
    row_pitch: float
    capitalised: frozenset[int]  # the columns whose texts mostly start with a capital


def overlap_in_height(upper: Strip, lower: Strip) -> bool:
    """As where a cell is centred beside one of two lines."""
    return lower.line.baseline - upper.line.baseline < 0.8 * lower.line.size


def spacing_evidence(upper: Strip, lower: Strip, setting: Typesetting) -> float:
    step, size = lower.line.baseline - upper.line.baseline, lower.line.size
    if overlap_in_height(upper, lower):
        return 6
    if step > 1.25 * setting.row_pitch or step > 1.8 * size:
        return -4
    if step < 0.88 * setting.row_pitch:
        return 3
    return -1 if step > 1.45 * size else 0


def text_evidence(upper: Strip, lower: Strip, place: int, setting: Typesetting) -> float:
    """From the two texts in one column."""
    first, second = upper.texts[place], lower.texts[place]
    above, below = upper.words(place), lower.words(place)
    size = below[0].size
    score = 0.0
    if breaks_off(first) or starts_midway(second) and place in setting.capitalised:
        score += 4
    elif second.startswith("("):
        score += 3
    if first.endswith(":"):
        score -= 5
    if is_bold(above) != is_bold(below) or abs(max(w.size for w in above) - max(w.size for w in below)) > 0.1 * size:
        score -= 3
    if first.isupper() and len(first) > 5 and not second.isupper() and any(map(str.isalpha, second)):
        score -= 1
    is_centred = abs(above[0].left + above[-1].right - below[0].left - below[-1].right) < size
    if below[0].left < above[0].left - 0.3 * size and not is_centred and abs(above[-1].right - below[-1].right) > 1:
        score -= 3
    extent = setting.extents[place]
    is_flush_left = (
        abs(above[0].left - below[0].left) < 1 or not is_centred and abs(above[-1].right - below[-1].right) > 1
    )
    room = extent.right - above[-1].right + (0 if is_flush_left else above[0].left - extent.left)
    has_room = below[0].right - below[0].left + (0.6 if below[0].is_typewritten else 0.3) * size < room
    return score + (-2 if has_room else NO_ROOM if len(first) > 12 else 0)


def parted_by_spacing(band: list[Strip], setting: Typesetting) -> Groups | None:
    """Rows of words, if they stand further apart than a cell's lines. Then it is no matter how cells are aligned."""
    steps = [lower.line.baseline - upper.line.baseline for upper, lower, _ in _stacked_texts(band)]
    leading = min(steps, default=0) + SPACING_SLACK * band[0].line.size
    groups = [band[:1]]
    for upper, lower in pairwise(band):
        if lower.line.baseline - upper.line.baseline > leading:
            groups.append([])
        groups[-1].append(lower)
    are_rows = all(
        any(strip.cells[0] for strip in group) and any(strip.filled != [0] for strip in group) for group in groups
    )
    scores = evidence_within(groups, setting)
    do_wrap = any(scores) and all(fmean(group) >= SURE for group in scores if group)
    do_wrap = do_wrap or wrap_for_lack_of_room(groups, [score for group in scores for score in group])
    return groups if len(groups) > 1 and are_rows and do_wrap else None


def wrap_for_lack_of_room(groups: Groups, scores: list[float]) -> bool:
    """Capitals hide where a text goes on. Then every line but a cell's last is full, and some have no label."""
    lack_labels = any(not strip.cells[0] for group in groups if len(group) > 1 for strip in group)
    return lack_labels and bool(scores) and min(scores) >= 0 and fmean(scores) >= NO_ROOM / 2


def evidence_within(groups: Groups, setting: Typesetting) -> list[list[float]]:
    """Were each group a row: for each two lines of one of its cells, the evidence that they are one text."""
    # A column's capitals show on each cell's first line, which need not be level with its label.
    firsts = [
        [next(filter(None, texts), "") for texts in zip(*(strip.texts for strip in group), strict=True)]
        for group in groups
    ]
    capitalised = (place for place, texts in enumerate(zip(*firsts, strict=True)) if not any(map(starts_midway, texts)))
    setting = replace(setting, capitalised=frozenset(capitalised))
    return [[text_evidence(*pair, setting) for pair in _stacked_texts(group)] for group in groups]


def _stacked_texts(strips: list[Strip]) -> Iterator[tuple[Strip, Strip, int]]:
    """Each two lines that follow each other in a column, and its place."""
    for place in range(len(strips[0].cells)):
        for upper, lower in pairwise(strip for strip in strips if strip.cells[place]):
            yield upper, lower, place


def link_evidence(band: list[Strip], index: int, starts: set[Strip], setting: Typesetting) -> float:
    """The evidence that a line and the one above it are of one row."""
    upper, lower = band[index - 1], band[index]
    if upper in starts and lower in starts:
        return 0
    lone = lower if lower not in starts else upper
    score = spacing_evidence(upper, lower, setting)
    if any(last in setting.value_places for last in lone.reaches.values()) and (upper in starts or lower in starts):
        return score - 5
    place = lone.filled[0]
    if not lower.cells[place]:  # a label above its values
        return score + (3 if place == 0 and not lone.texts[0].endswith(":") and _is_label_usual(band, starts) else -1)
    if not upper.cells[place]:
        earlier = next((strip for strip in reversed(band[max(0, index - 3) : index - 1]) if strip.cells[place]), None)
        is_near = earlier and lower.line.baseline - earlier.line.baseline < 1.5 * lower.line.size
        return score + (text_evidence(earlier, lower, place, setting) if earlier and is_near else -1)
    score += text_evidence(upper, lower, place, setting)
    if place > 0 and place not in setting.value_places:
        return score + (3 if lone is lower else -1)
    return score + _indent_evidence(band, index, starts, place)


def _is_label_usual(band: list[Strip], starts: set[Strip]) -> bool:
    """Whether no two rows in a row lack a label, as they would under a section."""
    return not any(all(strip in starts and not strip.texts[0] for strip in pair) for pair in pairwise(band))


def _indent_evidence(band: list[Strip], index: int, starts: set[Strip], place: int) -> float:
    """A label's second line hangs in from the labels around it. The rows of a section all do."""
    upper, lower = (band[n].cells[place][0].left for n in (index - 1, index))
    after = next((strip for strip in band[index + 1 : index + 2] if strip.cells[place]), None)
    slack = 0.3 * band[index].line.size
    if lower < upper + slack:
        return 0
    if after is None or after.cells[place][0].left < lower - slack:
        return 1.5
    return -1.5 if band[index] in starts and abs(after.cells[place][0].left - lower) < slack else 0
