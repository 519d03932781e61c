"""Rows with a cell or two: notes, section labels, or records that lack their values."""

import re
from collections.abc import Sequence
from itertools import pairwise

from processor.table_finder.cells import (
    CellKind,
    Cells,
    cell_at,
    filled,
    first_place,
    has_figures,
    is_name,
    is_pair,
    is_prose,
    is_rule,
    kind_of,
    opens_a_note,
    text_of,
)
from processor.table_finder.labels import Label, strongest_label
from processor.table_finder.model import NOTE, SECTION, Draft
from processor.table_finder.pasting import setting_for, until_or_keep

SECTION_COLUMN = "_section"
_SIGN = re.compile(r"[^\w\s]{1,3}|\(?[a-z]\)?")
_WORD = re.compile(r"[^\W\d]{3}")
_MARK = re.compile(r"[(\[]?(?:\d{1,2}|[a-z])[)\]/.]?")


def find_notes(draft: Draft) -> list[int]:
    """Below the last record, and at the foot of each page. Gives the lone figures there, which may be totals."""
    is_record, doubtful = draft.is_record(), []
    feet = [index for index, verdict in draft.verdicts.items() if verdict.role in ("title", "header")]
    for foot in sorted({draft.stop, *(index for index in feet if index > draft.body.start)}):
        run = []
        for index in range(foot - 1, draft.body.start - 1, -1):
            if index in draft.kept or index in draft.verdicts or not _may_be_note(draft, index):
                break
            if is_record[index - draft.body.start]:
                run.append(index)
        doubtful += _judge_foot(draft, run[::-1])
    figures = [index for index in doubtful if has_figures(draft.grid.row(index))]
    refuse_as_doubtful_notes(draft, [index for index in doubtful if index not in figures])
    return figures


def refuse_as_doubtful_notes(draft: Draft, indexes: Sequence[int]) -> None:
    for index in indexes:
        remedy = until_or_keep(text_of(draft.grid.row(index)), "a note")
        draft.refuse(index, "note", "a row with one cell below the records may be a note", remedy)


def _may_be_note(draft: Draft, index: int) -> bool:
    cells = draft.grid.row(index)
    first, *rest = [cell for cell in cells if cell] or [""]
    if not rest:
        return len(draft.heading.header.names) > 1 or _opens_a_note(draft, first) and ":" in first
    if has_figures(rest) and index not in draft.grid.ragged:
        return False
    profile = draft.heading.profile
    alike, unlike = profile.weigh(cells)
    is_unlike = unlike > 0 or index in draft.grid.ragged or filled(cells) < min(map(filled, profile.sample), default=0)
    if _opens_a_note(draft, first):
        return is_unlike and not alike or first.endswith(":") or bool(draft.grid.spaced[index]) or is_rule(cells)
    if _is_legend(draft, index):
        return True
    is_text = is_prose(first) or unlike > 0 and any(map(opens_a_note, rest))
    return is_unlike and is_text and not _is_usual_prose(draft, index) and (not alike or len(rest) == 1)


def _opens_a_note(draft: Draft, text: str) -> bool:
    """Not where the first record begins so too, as in a table of links."""
    least = min(2, len(draft.heading.header.names))
    return opens_a_note(text) and not any(
        filled(cells) >= least and opens_a_note(text_of(cells))
        for cells in draft.heading.profile.sample[:1] or draft.grid.rows(draft.body[:1])
    )


def _is_legend(draft: Draft, index: int) -> bool:
    """Where the records have labels like a mark, only a blank row tells a legend from one of them."""
    grid = draft.grid
    if not _explains_a_mark(grid.row(index)):
        return False
    top = index
    while top > draft.body.start and not grid.spaced[top] and _explains_a_mark(grid.row(top - 1)):
        top -= 1
    place = first_place(grid.row(index))
    labels = [cell_at(cells, place) for cells in draft.heading.profile.sample if not _explains_a_mark(cells)]
    is_alike = any(len(label) == 1 or _SIGN.fullmatch(label) or _MARK.fullmatch(label) for label in labels) or (
        grid.row(index)[place].isdigit() and draft.heading.profile.kind(place) is CellKind.NUMBER
    )
    return top > draft.body.start and (not is_alike or bool(grid.spaced[top]) and _are_gaps_telling(draft))


def _explains_a_mark(cells: Cells) -> bool:
    """A sign, a letter or a footnote's number, beside what it means."""
    mark, meaning, *rest = [*filter(None, cells), "", ""]
    has_words = _WORD.search(meaning) is not None and not any(rest)
    return has_words and bool(_SIGN.fullmatch(mark) or _MARK.fullmatch(mark) and len(meaning.split()) > 2)


def _judge_foot(draft: Draft, run: Sequence[int]) -> list[int]:
    """From the first row that is a note, all are. Gives those above it that are in doubt."""
    first = next((number for number, index in enumerate(run) if _is_note(draft, index)), len(run))
    draft.verdicts |= dict.fromkeys(run[first:], NOTE)
    doubtful = []
    for index in run[:first]:
        is_apart = draft.grid.spaced[index] and _are_gaps_telling(draft) and index > draft.body.start
        if is_apart and draft.verdicts.get(index + 1) is NOTE and not draft.grid.spaced[index + 1]:
            draft.verdicts[index] = NOTE  # the notes' heading
        elif is_apart or _is_capitals_like_the_records(draft, index) and _reads_as_a_note(draft, index):
            doubtful.append(index)
    return doubtful


def _is_note(draft: Draft, index: int) -> bool:
    grid, profile = draft.grid, draft.heading.profile
    cells = grid.row(index)
    text, place = text_of(cells), first_place(cells)
    if _opens_a_note(draft, text) or filled(cells) > 1 or any(span.right > span.left for span in grid.spans(index)):
        return True
    if kind_of(text) > CellKind.WORDS:  # only the time of printing, below labels that have no digits
        return kind_of(text) is CellKind.PERIOD and not any(map(str.isdigit, "".join(profile.column(place)) or "0"))
    above = grid.row(index - 1) if index > draft.body.start else ()
    if filled(above) > 1 and strongest_label(above)[0] >= Label.BARE:
        return True
    is_misplaced = profile.kind(place) is not CellKind.WORDS and bool(profile.sample)
    is_apart = bool(grid.spaced[index]) and _are_gaps_telling(draft)
    if is_name(text) and not (is_apart or is_misplaced or index in grid.ragged):
        return False
    if is_apart:
        return is_prose(text) or is_misplaced or index in grid.ragged or len(text.split()) > _most_words(draft, place)
    if is_misplaced and len(text.split()) > 1 and profile.kind(place) is not CellKind.EMPTY:
        return True
    return _reads_as_a_note(draft, index) and not _is_capitals_like_the_records(draft, index)


def _reads_as_a_note(draft: Draft, index: int) -> bool:
    cells = draft.grid.row(index)
    text = text_of(cells)
    is_long = len(text.split()) > 2 * _most_words(draft, first_place(cells)) + 3
    return is_long or is_prose(text) and not _is_usual_prose(draft, index)


def _is_capitals_like_the_records(draft: Draft, index: int) -> bool:
    """Capitals hide whether a text is a sentence or a long name."""
    cells = draft.grid.row(index)
    text, values = text_of(cells), _values(draft, first_place(cells))
    is_plain = text.isupper() and text[0].isalnum() and not {*text} & {*":="} and index not in draft.grid.ragged
    return is_plain and any(" " in value for value in values) and all(map(str.isupper, values))


def _most_words(draft: Draft, place: int) -> int:
    return max((len(cell.split()) for cell in _values(draft, place)), default=0)


def _is_in_the_margin(draft: Draft, index: int) -> bool:
    """Right of the header's last name, where few records have anything."""
    heading, place = draft.heading, first_place(draft.grid.row(index))
    is_unnamed = bool(heading.rows) and not any(any(cells[place:]) for cells in draft.grid.rows(heading.rows))
    is_asked_for = place in heading.header.used
    return is_unnamed and not is_asked_for and len(heading.profile.column(place)) * 2 <= len(heading.profile.sample)


def _values(draft: Draft, place: int) -> list[str]:
    rows = draft.heading.profile.sample
    return [
        cells[place]
        for cells in rows
        if place < len(cells) and cells[place] and not _opens_a_note(draft, text_of(cells))
    ]


def _is_usual_prose(draft: Draft, index: int) -> bool:
    """Addresses and comments read like notes."""
    cells = draft.grid.row(index)
    place = first_place(cells)
    return any(is_prose(value) for value in _values(draft, place) if value != cells[place])


def _are_gaps_telling(draft: Draft) -> bool:
    """Blank rows between ordinary records set nothing apart."""
    if draft.are_gaps_telling is None:
        grid = draft.grid
        spaced = [index for index in draft.suspects if grid.spaced[index] and index > draft.body.start]
        pairs = [(grid.row(index - 1), grid.row(index)) for index in spaced]
        plain = sum(all(filled(cells) > 1 and not strongest_label(cells)[0] for cells in pair) for pair in pairs)
        draft.are_gaps_telling = plain * 4 <= len(spaced)
    return draft.are_gaps_telling


def find_sections(draft: Draft, asked: frozenset[str] | None) -> None:
    if len(draft.heading.header.names) < 2:
        return
    grid = draft.grid
    open_rows = [index for index in draft.suspects if index not in draft.verdicts and index not in draft.kept]
    lone = [index for index in open_rows if filled(grid.row(index)) == 1 or _is_key_and_value(draft, index)]
    draft.verdicts |= {index: NOTE for index in open_rows if is_rule(grid.row(index))}
    for index in lone:
        text = text_of(grid.row(index))
        if _opens_a_note(draft, text) and not text.startswith("http") or _is_in_the_margin(draft, index):
            draft.verdicts[index] = NOTE
    last = draft.body.start + int(draft.is_record().nonzero()[0].max(initial=0))
    lone = [index for index in lone if index not in draft.verdicts and index < last]
    is_wanted = SECTION_COLUMN in (asked or ())
    labels = _labels_among(draft, lone, is_wanted)
    levels: list[str] = []
    for index in labels:
        if index - 1 not in labels:  # labels in a row are levels, and replace as many of the innermost
            depth = next(depth for depth in range(1, len(labels) + 1) if index + depth not in labels)
            levels = levels[: max(0, len(levels) - depth)]
        levels = [*levels, text_of(grid.row(index))]
        draft.sections[index], draft.verdicts[index] = " / ".join(levels), SECTION
    if labels and asked is not None and not is_wanted:
        skip = setting_for("skip", [text_of(grid.row(index)) for index in labels], is_whole=True)
        remedy = (
            f"To keep it beside its records, add a var_map row with the old_name `{SECTION_COLUMN}`. "
            f"To leave it out, give the parser {skip}. If it is a record, `keep` it."
        )
        for index in labels:
            draft.refuse(index, "section", "a section's label, which no column holds", remedy)


def _is_key_and_value(draft: Draft, index: int) -> bool:
    """Such as "Fund:" beside "General", in a wider table whose labels have no colon."""
    cells = draft.grid.row(index)
    if not is_pair(cells) or strongest_label(cells)[0]:
        return False
    return any(filled(row) > 2 and not row[first_place(row)].endswith(":") for row in draft.heading.profile.sample)


def _labels_among(draft: Draft, lone: Sequence[int], is_wanted: bool) -> dict[int, None]:
    """In order. A lone cell is a record unless something sets it apart."""
    grid, start = draft.grid, draft.body.start
    labels = {index for index in lone if _is_set_apart(draft, index)}
    opening = [index for number, index in enumerate(lone) if index == start + number]
    if opening and len(lone) > 1 and _are_of_another_kind(draft, lone):
        labels.update(lone)
    if is_wanted and not labels - {start}:
        labels.update(index for index in lone if first_place(grid.row(index)) == first_place(grid.row(lone[0])))
    if labels and opening:
        labels.add(start)
    return dict.fromkeys(sorted(labels))


def _are_of_another_kind(draft: Draft, lone: Sequence[int]) -> bool:
    """Whether lone cells are like each other and unlike the records' labels, or head the same labels again."""
    grid, profile = draft.grid, draft.heading.profile
    rows = grid.rows(lone)
    texts, place = [*map(text_of, rows)], first_place(rows[0])
    kinds = [(kind_of(text_of(cells)), profile.kind(first_place(cells))) for cells in rows]
    if all(kind is not usual and CellKind.WORDS in (kind, usual) and kind > CellKind.MARKER for kind, usual in kinds):
        return True
    values = _values(draft, place)
    if not values or not {*lone}.isdisjoint(index + 1 for index in lone):
        return False
    are_capitals = all(map(str.isupper, texts)) and not any(map(str.isupper, values))
    shared = set.intersection(*({*text.split()} for text in texts)) - {*" ".join(values).split()}
    firsts = {cell_at(grid.row(index + 1), place) for index in lone}
    head_groups = len({*texts}) > 1 and all(below - above > 2 for above, below in pairwise([*lone, draft.stop]))
    return are_capitals or head_groups and (bool(shared) or len(firsts) == 1 and firsts.isdisjoint(texts))


def _is_set_apart(draft: Draft, index: int) -> bool:
    grid = draft.grid
    cells = grid.row(index)
    text = text_of(cells)
    if grid.is_bold(index) or grid.is_heading(index) or any(span.right > span.left for span in grid.spans(index)):
        return True
    if kind_of(text) in (CellKind.NUMBER, CellKind.MARKER):
        return False
    above = grid.row(index - 1)
    closes_group = index > draft.body.start and filled(above) > 1 and strongest_label(above)[0] >= Label.NAMED
    is_spaced = bool(grid.spaced[index]) and _are_gaps_telling(draft)
    opens_short = {index, draft.body.start} <= grid.ragged.keys() and len(draft.heading.header.names) > 2
    return is_spaced or closes_group or opens_short or cells[first_place(cells)].endswith(":")
