"""Rows without rules whose cells are set at the foot, as a spreadsheet sets them, or in the middle.

A row's first line then has no label and no value, so the rows are found around those lines, all in one way.
"""

from itertools import pairwise
from typing import NamedTuple

from processor.readers.pdf.cells import Strip
from processor.readers.pdf.wording import starts_midway
from processor.readers.pdf.wrapping import (
    NO_ROOM,
    SPACING_SLACK,
    SURE,
    Groups,
    Typesetting,
    evidence_within,
    text_evidence,
    wrap_for_lack_of_room,
)


class _Anchor(NamedTuple):
    """The lines of a cell that every row has, by their places in the band."""

    first: int
    last: int


def parted_by_alignment(band: list[Strip], valued: list[Strip], setting: Typesetting) -> Groups | None:
    """None unless that explains the lines better than cells set at the top do. `valued` are those with values."""
    places = {strip: index for index, strip in enumerate(band)}
    anchors = [_Anchor(places[strip], places[strip]) for strip in valued] or _cells_of_shortest_column(band, setting)
    if not anchors or all(strip.filled == [0] for strip in places.keys() - valued):
        return None
    at_top = _cut(band, [anchor.first for anchor in anchors[1:]]) if anchors[0].first == 0 else None
    at_foot = _cut(band, [anchor.last + 1 for anchor in anchors[:-1]]) if anchors[-1].last == len(band) - 1 else None
    readings = [at_top, at_foot, _centred(band, anchors)]
    readings = [groups and _with_sections_apart(groups, setting) for groups in readings]
    best = max(readings, key=lambda groups: _support(groups, setting))
    return None if best is readings[0] else best


def _cells_of_shortest_column(band: list[Strip], setting: Typesetting) -> list[_Anchor]:
    columns = [
        [index for index, strip in enumerate(band) if strip.cells[place]] for place in range(len(setting.extents))
    ]
    place = min(range(len(columns)), key=lambda place: len(columns[place]) or len(band) + 1)
    anchors: list[_Anchor] = []
    for index in columns[place]:
        goes_on = anchors and (
            starts_midway(band[index].texts[place]) > starts_midway(band[anchors[0].first].texts[place])
            or text_evidence(band[anchors[-1].last], band[index], place, setting) >= SURE
        )
        anchors.append(_Anchor(anchors.pop().first if goes_on else index, index))
    return anchors


def _cut(band: list[Strip], cuts: list[int]) -> Groups:
    return [band[start:stop] for start, stop in pairwise([0, *cuts, len(band)])]


def _centred(band: list[Strip], anchors: list[_Anchor]) -> Groups | None:
    """Each row reaches as far below its anchor as above it."""
    heights = [strip.line.baseline for strip in band]
    slack, stops = 0.2 * band[0].line.size, [0]
    for first, last in anchors:
        if stops[-1] > first:
            return None
        foot = heights[last] + heights[first] - heights[stops[-1]]
        while last + 1 < len(band) and heights[last + 1] < foot + slack:
            last += 1
        if heights[last] < foot - slack:
            return None
        stops.append(last + 1)
    return _cut(band, stops[1:-1]) if stops[-1] == len(band) else None


def _with_sections_apart(groups: Groups, setting: Typesetting) -> Groups:
    """A label that has a line to itself: over the values, or not running on into the next label."""
    parted: Groups = []
    for group in groups:
        if len(group) > 1 and _stands_over_values(group[0], setting):
            parted.append(group[:1])
            group = group[1:]
        for upper, lower in pairwise(strip for strip in group if strip.cells[0]):
            if upper.filled == [0] and text_evidence(upper, lower, 0, setting) < NO_ROOM and upper is group[0]:
                parted.append([upper])
                group = group[1:]
        parted.append(group)
    return parted


def _stands_over_values(strip: Strip, setting: Typesetting) -> bool:
    places = {*strip.filled, *strip.reaches.values()}
    return len(strip.filled) == 1 and 0 not in places and not places.isdisjoint(setting.value_places)


def _support(groups: Groups | None, setting: Typesetting) -> float:
    """0 if any line has no reason to go on in the next, or if rows stand closer together than their own lines."""
    if not groups:
        return 0
    scores = [score for group in evidence_within(groups, setting) for score in group]
    within = [lower.line.baseline - upper.line.baseline for group in groups for upper, lower in pairwise(group)]
    between = [lower[0].line.baseline - upper[-1].line.baseline for upper, lower in pairwise(groups)]
    if not scores or between and max(within) > min(between) + SPACING_SLACK * groups[0][0].line.size:
        return 0
    return sum(scores) if min(scores) >= SURE or wrap_for_lack_of_room(groups, scores) else 0
