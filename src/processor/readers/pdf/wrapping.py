"""Whether a line of a table goes on with the line above it, where no rule says. The evidence is weighed here."""

from dataclasses import dataclass

from processor.readers.pdf.cells import Strip
from processor.readers.pdf.columns import Column
from processor.readers.pdf.lines import is_bold
from processor.readers.pdf.wording import breaks_off, starts_midway

SURE = 2.0  # this much joins two lines
UNLIKELY = 0.5  # this much or less parts them; in between is doubt


@dataclass(frozen=True)
class Setting:
    """How a table is set."""

    extents: list[Column]  # how far each column's texts reach
    value_places: list[int]
    row_pitch: float
    capitalised: frozenset[int]  # the columns whose texts mostly start with a capital


def spacing_evidence(upper: Strip, lower: Strip, setting: Setting) -> float:
    step, size = lower.line.baseline - upper.line.baseline, lower.line.size
    if step < 0.8 * size:  # a cell centred beside one of two lines
        return 6
    if step > 1.25 * setting.row_pitch or step > 1.8 * size:
        return -4
    if step < 0.88 * setting.row_pitch:
        return 3
    return -1 if step > 1.45 * size else 0


def text_evidence(upper: Strip, lower: Strip, place: int, setting: Setting) -> float:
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
    return score + (-2 if has_room else 1 if len(first) > 12 else 0)
