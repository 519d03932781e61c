"""A label that is wrapped over several rows, of which only one has the record's values."""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from itertools import pairwise

from processor.readers.model import Request
from processor.table_finder.cells import CellKind, Cells, cell_at, filled, is_prose, kind_of, opens_a_note, text_of
from processor.table_finder.labels import Label, label_of, part_of
from processor.table_finder.model import Draft, Verdict, is_kept
from processor.table_finder.pasting import quoted, setting_for

_JOINED = Verdict("note", "lines of a wrapped label, joined to their record")
_JOINING = frozenset(["and", "or", "&", "the", "und", "oder", "et"])  # no label or heading ends in one
_LEADING = frozenset(["of", "for", "in", "on", "to", "with", "by", "from", "except", "für", "de", "des", "du"])
_SURE_IN_CAPITALS = frozenset(["and", "the", "of", "for"])  # OR, IN and DE are states
_OPENING = frozenset(["and", "or", "&", "of", "und", "oder", "et"])  # no label begins with one
_LEAST_SORTED = 5


class Link(IntEnum):
    """How likely it is that one row's label goes on in the next."""

    NONE = 0
    DOUBTFUL = 1
    SURE = 2


def join_wrapped_labels(draft: Draft, request: Request) -> None:
    for place in draft.heading.profile.places(CellKind.WORDS):
        if place not in draft.grid.places:
            continue
        labels: dict[int, str] = {}
        doubtful: list[tuple[int, range]] = []
        for rows, link in _runs(draft, place, request):
            records = [index for index in rows if not _is_bare(draft, draft.grid.row(index), place)]
            if len(records) == 1 and link is Link.SURE:
                labels[records[0]] = _whole_label(draft, rows, place)
                draft.verdicts |= {index: _JOINED for index in rows if index != records[0]}
                _take_code(draft, records[0], rows, place)
            elif records:
                doubtful.append((records[0], rows))
        draft.rewrite(place, labels)
        _refuse(draft, doubtful, place)


def _runs(draft: Draft, place: int, request: Request) -> Iterator[tuple[range, Link]]:
    """The rows that may share a label, with the weakest link among them."""
    grid, is_record = draft.grid, draft.is_record()

    def is_open(index: int) -> bool:
        return index in draft.body and is_record[index - draft.body.start] and not is_kept(grid.row(index), request)

    bare = [index for index in draft.suspects if _is_bare(draft, grid.row(index), place)]
    uppers = sorted({index - step for index in bare for step in (0, 1)})
    grid.fetch(index + step for index in uppers for step in (0, 1) if index + step in draft.body)
    rows, weakest = range(0), Link.NONE
    whole_endings = _last_words(draft, place, uppers) if uppers else set()
    for upper in uppers:
        if not (is_open(upper) and is_open(upper + 1) and (link := _link(draft, upper, place))):
            continue
        if grid.row(upper)[place].split()[-1].lower() in whole_endings:
            link = Link.DOUBTFUL
        if upper in rows:
            rows, weakest = range(rows.start, upper + 2), min(weakest, link)
            continue
        if rows:
            yield rows, weakest
        rows, weakest = range(upper, upper + 2), link
    if rows:
        yield rows, weakest


def _last_words(draft: Draft, place: int, uppers: Sequence[int]) -> set[str]:
    """The joining words that end labels which cannot go on, as in a list of owners: "SMITH JOHN &"."""
    body = draft.body
    labels = draft.grid.column(place)[body.start : draft.stop]
    labels.scatter([index - body.start for index in uppers if index in body], None)
    last_words = labels.str.extract(r"(\S+)$").str.to_lowercase()
    return set(last_words.filter(last_words.is_in(_JOINING)))


def _is_bare(draft: Draft, cells: Cells, place: int) -> bool:
    """It has a label and no values, but perhaps a code or its group's name before it."""
    if kind_of(cell_at(cells, place)) < CellKind.WORDS or any(cells[place + 1 :]):
        return False
    return filled(cells) == 1 or place == 1 and len(draft.heading.header.names) > 2


def _link(draft: Draft, upper: int, place: int) -> Link:
    grid = draft.grid
    above, below = grid.row(upper), grid.row(upper + 1)
    start, rest = cell_at(above, place), cell_at(below, place)
    if not (start and rest) or grid.spaced[upper + 1] or grid.is_bold(upper) != grid.is_bold(upper + 1):
        return Link.NONE
    has_own_start = any(cell and cell_at(above, before) for before, cell in enumerate(below[:place]))
    if has_own_start or start.endswith(":") or opens_a_note(start) or opens_a_note(rest) or part_of(rest):
        return Link.NONE
    if part_of(start) and _is_bare(draft, above, place) or label_of(rest) >= Label.BARE:
        return Link.NONE
    return _by_grammar(draft, upper, start, rest, place) or _by_length(draft, upper, start, rest, place)


def _by_grammar(draft: Draft, upper: int, start: str, rest: str, place: int) -> Link:
    """A line that cannot end so, or one that cannot begin so."""
    above, below = draft.grid.rows([upper, upper + 1])
    *others, last = start.split()
    word = last.lower() if last.islower() or last.lower() in _SURE_IN_CAPITALS or last == "&" else ""
    if word == "the" and others and others[-1].lower() not in _JOINING | _LEADING:  # a name may be turned round
        if others[-1].endswith(","):
            return Link.DOUBTFUL if last.islower() or rest[0].islower() else Link.NONE
        if not last.islower():
            return Link.DOUBTFUL
    is_bracket_open = start.count("(") > start.count(")") and rest.count(")") > rest.count("(")
    is_lower = _begins_in_lower_case(draft, rest, place)
    if is_bracket_open or others and word in _JOINING or rest.split()[0] in _OPENING and (is_lower or rest[0] == "&"):
        return Link.SURE
    if others and word in _LEADING or last.endswith(","):
        if is_lower and not _is_one_of_a_list(draft, upper + 1, place) and not _is_bare(draft, below, place):
            return Link.SURE
        # "Walk in" and "Disposed of" are whole, and "Number of" may lead into each of the rows below it.
        needs_more = word == "of" and not others[-1].lower().endswith("ed")
        if needs_more and not _is_bare(draft, above, place):
            return Link.SURE
        is_open = needs_more or is_lower or len(others) > 1 and bool(draft.heading.profile.typed)
        return Link.DOUBTFUL if is_open else Link.NONE
    is_hyphenated = len(last) > 3 and last.endswith("-") and last[-3:-1].isalpha()
    return Link.DOUBTFUL if is_hyphenated else Link.NONE


def _by_length(draft: Draft, upper: int, start: str, rest: str, place: int) -> Link:
    """A label wraps only where it fills its line."""
    labels = [label for label in draft.heading.profile.column(place) if label not in (start, rest)]
    longest = max((len(label) for label in labels if not is_prose(label)), default=0)
    if len(start.split()) < 2 or len(start) + 1 + len(rest.split()[0]) <= longest or label_of(start) >= Label.BARE:
        return Link.NONE
    is_rest_bare = _is_bare(draft, draft.grid.row(upper + 1), place)
    if is_rest_bare and (is_prose(rest) or _is_bare(draft, draft.grid.row(upper), place) and upper + 2 == draft.stop):
        return Link.NONE
    is_long = len(start.split()) > 2
    if rest.islower() and _begins_in_lower_case(draft, rest, place) and start[0].isupper():
        if _is_one_of_a_list(draft, upper + 1, place):
            return Link.NONE
        is_sure = is_long and not is_rest_bare or _lacks_its_code(draft, upper, place)
        return Link.SURE if is_sure else Link.DOUBTFUL
    is_astray = _lacks_its_code(draft, upper, place) or _breaks_the_order(draft, upper, place)
    return Link.DOUBTFUL if is_long and is_astray else Link.NONE


def _begins_in_lower_case(draft: Draft, text: str, place: int) -> bool:
    """Where the labels of whole records do not."""
    rows = draft.heading.profile.sample
    labels = [label for cells in rows if (label := cell_at(cells, place)) and label != text]
    is_usual = sum(label[0].islower() for label in labels) * 2 > len(labels)
    return text[0].islower() and text.split()[0].islower() and not is_usual


def _is_one_of_a_list(draft: Draft, index: int, place: int) -> bool:
    """As "under 18" is, above "over 65"."""
    following = draft.grid.row(index + 1) if index + 1 in draft.body else ()
    is_record = not _is_bare(draft, draft.grid.row(index), place) and filled(following) > 1
    return is_record and not cell_at(following, place)[:1].isupper()


def _lacks_its_code(draft: Draft, upper: int, place: int) -> bool:
    """The lower row lacks the first cell, which every other record has."""
    above, below = draft.grid.row(upper), draft.grid.row(upper + 1)
    firsts = [cells[0] for cells in draft.heading.profile.sample if cells is not below]
    return (
        place > 0 and bool(above[0]) and not below[0] and len(firsts) > 2 and sum(map(bool, firsts)) > 0.7 * len(firsts)
    )


def _breaks_the_order(draft: Draft, upper: int, place: int) -> bool:
    """The labels are in alphabetical order only without the lower one."""
    near = [index for index in range(upper - 10, upper + 12) if index in draft.body and index not in draft.verdicts]
    labels = {index: cell_at(draft.grid.row(index), place).lower() for index in near}
    others = [label for index, label in labels.items() if index != upper + 1 and not label_of(label)]
    following = labels.get(upper + 2, "")
    is_in_order = labels[upper] <= labels[upper + 1] and (following not in others or labels[upper + 1] <= following)
    return len(others) >= _LEAST_SORTED and all(one <= two for one, two in pairwise(others)) and not is_in_order


def _whole_label(draft: Draft, rows: range, place: int) -> str:
    first, *rest = (cell_at(cells, place) for cells in draft.grid.rows(rows))
    for piece in rest:
        first = first.removesuffix("-" * piece[0].islower()) + piece if first.endswith("-") else f"{first} {piece}"
    return first


def _take_code(draft: Draft, record: int, rows: range, place: int) -> None:
    """It may stand beside the label's first line, and the values beside its last."""
    if place and not draft.grid.row(record)[0] and (code := text_of([cells[0] for cells in draft.grid.rows(rows)])):
        draft.rewrite(0, {record: code})


def _refuse(draft: Draft, doubtful: Sequence[tuple[int, range]], place: int) -> None:
    if not doubtful:
        return
    grid = draft.grid
    bare = [index for _, rows in doubtful for index in rows if _is_bare(draft, grid.row(index), place)]
    texts = [text_of(cells) for cells in grid.rows(bare)]
    remedy = "If so, join the lines in the file"
    if replace := _replace_setting(draft, doubtful, place):
        remedy = f"If so, give the parser {setting_for('skip', texts, is_whole=True)} and {replace}"
    remedy += f". If it is a record, give the parser {setting_for('keep', texts, is_whole=True)}."
    for index in bare:
        draft.refuse(index, "note", "a row with no values may be a line of its neighbour's label", remedy)


def _replace_setting(draft: Draft, doubtful: Sequence[tuple[int, range]], place: int) -> str | None:
    """None where it would change another record too, or lose a code."""
    grid = draft.grid
    labels = {cell_at(grid.row(record), place): _whole_label(draft, rows, place) for record, rows in doubtful}
    column = grid.column(place)[draft.body.start : draft.stop]
    pieces = [grid.row(index) for record, rows in doubtful for index in rows if index != record]
    if column.is_in(list(labels)).sum() > len(labels) or any(filled(cells) > 1 for cells in pieces):
        return None
    pairs = ", ".join(f"{quoted(piece)}: {quoted(whole)}" for piece, whole in labels.items())
    return f"`replace: {{{quoted(draft.heading.header.names[place])}: {{{pairs}}}}}`"
