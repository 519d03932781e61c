"""One table that a page shows twice, as for wide and narrow screens or for print."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

from processor.core.texts import loose
from processor.readers.titles import is_same_title
from processor.table_finder.cells import opens_a_note
from processor.table_finder.model import Draft
from processor.table_finder.overlaps import above_total

_NUMBERED = re.compile(r"table \d+")  # the name of a table that has no caption and no id
_FORMATTING = r"[\s,$€£]"


def copies_in(drafts: Sequence[Draft]) -> Iterator[tuple[Draft, Draft]]:
    """Each copy, with its original. A copy may have fewer columns, no total, and its rows in another order."""
    originals: dict[tuple[int, frozenset[str]], list[Draft]] = defaultdict(list)

    @cache
    def rows_of(draft: Draft, names: tuple[str, ...]) -> list[tuple[str, ...]]:
        return sorted(zip(*(_texts(draft, name) for name in names), strict=True))

    for draft in sorted(drafts, key=lambda draft: (-len(_places(draft)), -len(draft.body))):
        names, size = tuple(sorted(_places(draft))), len(above_total(draft))
        if len(names) < 2 or not size:
            continue
        alike = (
            other
            for (height, their_names), others in originals.items()
            if height == size and their_names.issuperset(names)
            for other in others
        )
        if original := next((other for other in alike if rows_of(other, names) == rows_of(draft, names)), None):
            yield draft, original
        else:
            originals[size, frozenset(names)].append(draft)


def is_told_apart(copy: Draft, original: Draft) -> bool:
    """By a title, the text between them or a number in their ids, as two years with the same figures would be."""
    first, second = sorted((copy, original), key=lambda draft: len(draft.grid.sheet.title))
    between = {*second.grid.sheet.title.split("\n")} - {*first.grid.sheet.title.split("\n")}
    if any(line and not opens_a_note(line) for line in between):
        return True
    is_titled_alike = is_same_title(first.title, second.title) or is_same_title(second.title, first.title)
    return not is_titled_alike or _digits_in_name(first) != _digits_in_name(second)


def _digits_in_name(draft: Draft) -> list[str]:
    name = draft.grid.sheet.name
    return [] if _NUMBERED.fullmatch(name) or name == draft.grid.sheet.caption else re.findall(r"\d+", name)


def _places(draft: Draft) -> dict[str, int]:
    return {loose(name): place for place, name in enumerate(draft.heading.header.names)}


def _texts(draft: Draft, name: str) -> list[str]:
    column = draft.grid.column(_places(draft)[name])[draft.body.start : above_total(draft).stop]
    return column.fill_null("").str.replace_all(_FORMATTING, "").to_list()
