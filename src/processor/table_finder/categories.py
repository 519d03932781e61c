"""Tell a Total that is one value of a category, beside Male and Female, from one that closes a group."""

from collections import Counter
from collections.abc import Sequence

from processor.table_finder.cells import CellKind, Cells, cell_at, kind_of
from processor.table_finder.labels import SUMMARY_WORD, Label, label_of, part_of

CATEGORY_ROWS = 20_000  # of a table, among which its categories are sought


def categories_in(rows: Sequence[Cells]) -> set[tuple[int, str]]:
    """The place and text of each label that recurs as a category."""
    texts = Counter(pair for cells in rows for pair in enumerate(cells) if pair[1])
    return {
        (place, text)
        for (place, text), times in texts.items()
        if times > 1
        and SUMMARY_WORD.search(text.lower())
        and (Label.NONE < label_of(text) < Label.SURE or part_of(text))
        and is_category(rows, place, text)
    }


def counted_twice(file: str, text: str, column: str) -> str:
    return (
        f'{file}: "{text}" recurs as a category of {column}, so its rows are records, and sums will count them twice. '
        "To leave them out, use `include` or `skip`."
    )


def is_category(rows: Sequence[Cells], place: int, text: str) -> bool:
    """The column's other values recur too, and another column tells the label's rows apart."""
    labelled = [cells for cells in rows if cell_at(cells, place) == text]
    others = [cells for cells in rows if cell_at(cells, place) not in (text, "")]
    siblings = Counter(cells[place] for cells in others)
    if len(labelled) < 2 or sum(times for times in siblings.values() if times > 1) < 0.7 * max(1, len(others)):
        return False
    for key in range(max(map(len, labelled))):
        keys = [cell_at(cells, key) for cells in labelled]
        is_key = key < place or key > place and all(kind_of(cell) is not CellKind.NUMBER for cell in keys)
        if is_key and all(keys) and len(set(keys)) > 1:
            values = {cell_at(cells, key) for cells in others}
            is_own = values <= {""} or all(kind_of(cell) in (CellKind.NUMBER, CellKind.CODE) for cell in keys)
            if is_own and key < place or len(values.intersection(keys)) * 2 >= len(set(keys)):
                return True
    return False
