"""Tell a chart's labels, which line up as cells do, from a table."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from processor.readers.pdf.lines import Line, Phrase
from processor.readers.pdf.pieces import Piece
from processor.readers.pdf.wording import YEAR, is_wording

_TICK = re.compile(r"[$€£]?(-?\d[\d, ]*(?:\.\d+)?) ?%?")
_FEWEST_TICKS = 4

Tick = tuple[float, float]  # where it stands along its axis, and its figure


def is_chart(piece: Piece, page: Sequence[Line]) -> bool:
    """It has no names over its figures, and a scale runs up beside them or along below them."""
    if sum(is_wording(name) for name in piece.column_names[1:]) * 2 >= len(piece.columns) - 1:
        return False
    area = piece.area
    top, last = area.lines[0].middle, area.lines[-1]
    near = [line for line in page if top - 4 * last.size < line.middle < last.middle + 6 * last.size]
    if any(_is_scale([(phrase.centre, figure) for phrase, figure in _figures(line)]) for line in near[-4:]):
        return True
    upright: dict[tuple[bool, int], list[Tick]] = defaultdict(list)
    for line in reversed(near):
        for phrase, figure in _figures(line):
            upright[False, round(phrase.left)].append((-line.middle, figure))
            upright[True, round(phrase.right)].append((-line.middle, figure))
    is_labelled = sum(any(map(is_wording, row.texts)) for row in piece.rows) * 2 > len(piece.rows)
    return not is_labelled and any(map(_is_scale, upright.values()))


def _figures(line: Line) -> list[tuple[Phrase, float]]:
    ticks = ((phrase, _TICK.fullmatch(phrase.text.replace("−", "-"))) for phrase in line.phrases)
    return [
        (phrase, float(re.sub("[, ]", "", tick[1]))) for phrase, tick in ticks if tick and not YEAR.fullmatch(tick[1])
    ]


def _is_scale(ticks: Sequence[Tick]) -> bool:
    """Round figures that rise by equal steps at equal distances. Steps of 1 more often number rows or columns."""
    if len(ticks) < _FEWEST_TICKS:
        return False
    gaps = [two[0] - one[0] for one, two in pairwise(ticks)]
    step, *others = {round(two[1] - one[1], 6) for one, two in pairwise(ticks)}
    is_round = step > 0 and step != 1 and round(ticks[0][1] / step, 6).is_integer()
    return is_round and not others and max(gaps) < 1.1 * min(gaps)
