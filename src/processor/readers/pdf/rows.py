"""Group the lines below a header into rows."""

from bisect import bisect
from itertools import groupby, pairwise
from statistics import median

from processor.core.structs import Struct, field
from processor.readers.pdf.alignment import parted_by_alignment
from processor.readers.pdf.area import Area
from processor.readers.pdf.cells import Strip, value_columns
from processor.readers.pdf.columns import Column
from processor.readers.pdf.lines import is_bold
from processor.readers.pdf.wording import is_figure, is_placeholder, is_value, is_wording, starts_midway
from processor.readers.pdf.wrapping import (
    SURE,
    UNLIKELY,
    Groups,
    Typesetting,
    link_evidence,
    overlap_in_height,
    parted_by_spacing,
    spacing_evidence,
    text_evidence,
)

_TIED = SURE - 0.5  # a line that joins the rows above and below it equally well


class Rows(Struct):
    groups: list[list[Strip]]
    setting: Typesetting
    is_each_ruled: bool
    doubtful: list[Strip] = field(default_factory=list)  # lines that may be a row, or part of the next or last


def column_cuts(area: Area, columns: list[Column]) -> list[list[float]]:
    """For each column, the heights at which a rule crosses it. An underlining is too short."""
    top, bottom = area.lines[0].middle - 60, area.lines[-1].middle + 60
    rules = area.ruling.between(top, bottom)
    return [
        [rule.at for rule in rules if rule.start < column.left + 4 and rule.end > column.right - 4]
        for column in columns
    ]


def rows_of(area: Area, strips: list[Strip], columns: list[Column], lone_lines: str | None) -> Rows:
    places = value_columns([strip for strip in strips if len(strip.filled) > 1])
    capitalised = frozenset(place for place in range(len(columns)) if _is_capitalised(strips, place))
    setting = Typesetting(_extents(strips, columns), places, _row_pitch(strips, places), capitalised)
    starts = _starts(strips, setting)
    bands = _bands(area, strips, columns)
    counts = [count for band in bands if (count := len(_records_in(band, starts, setting)))]
    is_one_row = area.is_framed and (len(starts) < 2 or bool(places))
    is_each_ruled = (len(bands) > 1 or is_one_row) and sum(count == 1 for count in counts) >= 0.6 * len(counts)
    rows = Rows([], setting, is_each_ruled)
    for band in bands:
        if is_each_ruled and len(_records_in(band, starts, setting)) < 2:
            rows.groups += [band[:1], band[1:]] if not area.is_framed and _opens_with_section(band, starts) else [band]
        elif groups := _parted_as_a_whole(band, setting):
            rows.groups += groups
        else:
            _add_rows(rows, band, starts, lone_lines)
    return rows


def _parted_as_a_whole(band: list[Strip], setting: Typesetting) -> Groups | None:
    places = setting.value_places
    by_spacing = None if places else parted_by_spacing(band, setting)
    return by_spacing or parted_by_alignment(band, [strip for strip in band if _values(strip, places)], setting)


def _opens_with_section(band: list[Strip], starts: set[Strip]) -> bool:
    """Where rules or shading mark only the records, a section's label lies in the band of its first."""
    label = band[0]
    if len(band) < 2 or label in starts or label.filled != [0] or not band[1].cells[0]:
        return False
    return label.texts[0].endswith(":") or label.line.is_bold and not is_bold(band[1].words(0))


def _is_capitalised(strips: list[Strip], place: int) -> bool:
    texts = [strip.texts[place] for strip in strips if strip.texts[0] and strip.texts[place]]
    return sum(map(starts_midway, texts)) * 3 < 2 * len(texts)


def _extents(strips: list[Strip], columns: list[Column]) -> list[Column]:
    extents = []
    for place, column in enumerate(columns):
        cells = [strip.cells[place] for strip in strips if strip.cells[place] and place not in strip.reaches]
        left, right = (min(cell[0].left for cell in cells), max(cell[-1].right for cell in cells)) if cells else column
        extents.append(Column(left, right))
    return extents


def _bands(area: Area, strips: list[Strip], columns: list[Column]) -> list[list[Strip]]:
    """The lines between one rule, or edge of shading, and the next."""
    cuts = column_cuts(area, columns)
    bands = [strips[:1]]
    for above, strip in pairwise(strips):
        top, bottom = above.line.middle, strip.line.middle
        crossed = sum(bisect(heights, top) != bisect(heights, bottom) for heights in cuts)
        is_ruled = crossed > 0 if area.is_framed else crossed * 2 >= len(cuts)
        if is_ruled or area.ruling.crosses(top, bottom, area.left, area.right, shades=True):
            bands.append([])
        bands[-1].append(strip)
    return bands


def _values(strip: Strip, places: list[int]) -> set[int]:
    texts = strip.texts
    return {place for place in places if texts[place] and (is_value(texts[place]) or is_placeholder(texts[place]))}


def _row_pitch(strips: list[Strip], places: list[int]) -> float:
    steps = {lower: lower.line.baseline - upper.line.baseline for upper, lower in pairwise(strips)}
    plain = [
        steps[lower]
        for upper, lower in pairwise(strips)
        if all(strip.texts[0] and _values(strip, places) for strip in (upper, lower))
    ]
    if len(plain) >= 2:
        return median(plain)
    wider = sorted(step for strip, step in steps.items() if strip.texts[0]) or [1.2 * strips[0].line.size]
    return min([*plain, wider[len(wider) * 3 // 4]])


def _starts(strips: list[Strip], setting: Typesetting) -> set[Strip]:
    """The lines of which no row has two: those with values, and those that begin afresh in several columns."""
    starts = set()
    for above, strip in zip([None, *strips], strips, strict=False):
        values = _values(strip, setting.value_places)
        if len(strip.filled) == 1:
            if values - {0}:
                starts.add(strip)
        elif values or above is None or _begins_afresh(above, strip, setting):
            starts.add(strip)
    return starts


def _begins_afresh(above: Strip, strip: Strip, setting: Typesetting) -> bool:
    shared = [place for place in strip.filled if above.cells[place]]
    if len(shared) < len(strip.filled):
        return bool(strip.texts[0]) and not overlap_in_height(above, strip)
    scores = [text_evidence(above, strip, place, setting) for place in shared]
    lacks_values = setting.value_places and not any(strip.texts[place] for place in setting.value_places)
    doubt = (0 if strip.texts[0] else 1) + (1 if lacks_values else 0)
    return spacing_evidence(above, strip, setting) + sum(scores) / len(scores) + doubt < SURE - 0.4


def _records_in(band: list[Strip], starts: set[Strip], setting: Typesetting) -> list[Strip]:
    """The lines between two rules that are surely records each. One row may have several lines in any of its cells."""
    lines = [strip for strip in band if strip in starts]
    if len(lines) < 2:
        return lines or [strip for strip in band if len(strip.filled) > 1][:1]
    places = setting.value_places
    valued = [strip for strip in lines if _values(strip, places) and not _is_bracketed(strip, places)]
    most = max((len(_values(strip, places)) for strip in valued), default=0)
    full = [
        strip
        for strip in valued
        if len(values := _values(strip, places)) * 2 > most and (len(values) > 1 or len(strip.filled) > 1)
    ]
    if len(full) > 1 and _values(full[0], places) & _values(full[1], places):
        return full if len(full) > 2 or _is_second_record(full[0], full[1], places) else full[:1]
    is_listed = len(lines) >= 3 and _is_list(lines, band)
    return lines if is_listed and not full else lines[:1]


def _is_second_record(first: Strip, second: Strip, places: list[int]) -> bool:
    """A cell may have a share under its count, or two telephone numbers. A record has figures and a label."""
    has_label = bool(second.texts[0]) or any(map(is_wording, second.texts))
    return has_label and any(is_figure(strip.texts[place]) for strip in (first, second) for place in places)


def _is_list(lines: list[Strip], band: list[Strip]) -> bool:
    """Whether these are rows of words that no rules divide, and not the lines of one row's cells."""
    full = sum(len(strip.filled) >= 0.7 * len(strip.cells) for strip in lines)
    is_brief = sum(len(strip.texts[-1]) < 30 for strip in lines) >= 0.8 * len(lines)
    return full >= 0.7 * len(band) or len(lines) >= 6 and is_brief and len(lines) >= 0.3 * len(band)


def _is_bracketed(strip: Strip, places: list[int]) -> bool:
    """As standard errors are, under their estimates."""
    return not strip.texts[0] and all(strip.texts[place][0] in "([" for place in _values(strip, places))


def _add_rows(rows: Rows, band: list[Strip], starts: set[Strip], lone_lines: str | None) -> None:
    links = [link_evidence(band, index, starts, rows.setting) for index in range(1, len(band))]
    for first, second in pairwise(index for index, strip in enumerate(band) if strip in starts):
        between = range(first, second)
        if _are_one_row(band[first], band[second]) or _has_late_values(band, first, second, rows.setting):
            links[first:second] = [SURE] * len(between)
        else:  # the weakest link gives way
            weakest = min(between, key=lambda index: (links[index], -index))
            is_tied = sum(links[index] == links[weakest] >= SURE for index in between) > 1
            links[weakest] = _TIED if is_tied and links[weakest] < 2 * SURE else min(links[weakest], UNLIKELY)
    groups, doubtful = [band[:1]], []
    for index, link in enumerate(links, 1):
        lone = index if band[index] not in starts else index - 1
        is_settled = any(other >= SURE for other in links[max(0, lone - 1) : lone + 1]) and link < _TIED
        is_doubt = UNLIKELY < link < SURE and not is_settled
        if link >= SURE or is_doubt and lone_lines == ("above" if lone == index else "below"):
            groups[-1].append(band[index])
        else:
            groups.append([band[index]])
            doubtful += [band[lone]] if is_doubt and not lone_lines else []
    rows.groups += groups
    rows.doubtful += [strip for strip, _ in groupby(doubtful)]


def _are_one_row(upper: Strip, lower: Strip) -> bool:
    """Cells that are set at different heights."""
    return overlap_in_height(upper, lower) and set(upper.filled).isdisjoint(lower.filled)


def _has_late_values(band: list[Strip], first: int, second: int, setting: Typesetting) -> bool:
    """A row's code and name may begin on one line, and its values stand beside the name's last."""
    upper, lower = band[first], band[second]
    places = [place for place in setting.value_places if place]
    if _values(upper, places) or not _values(lower, places) or lower.texts[0] or not upper.texts[0]:
        return False
    shared = [place for place in lower.filled if upper.cells[place]]
    if second == first + 1 and shared and all(text_evidence(upper, lower, place, setting) > SURE for place in shared):
        return True
    is_group = any(not strip.texts[0] and _values(strip, places) for strip in band[second + 1 : second + 2])
    goes_on = all(upper.cells[place] for place in lower.filled if place not in places)
    is_close = spacing_evidence(band[second - 1], lower, setting) >= 0 and upper.line.is_bold == lower.line.is_bold
    return (
        goes_on and is_close and not is_group and "total" not in lower.line.text.lower() and _is_mostly_labelled(band)
    )


def _is_mostly_labelled(band: list[Strip]) -> bool:
    return sum(bool(strip.texts[0]) for strip in band) * 3 >= len(band) * 2
