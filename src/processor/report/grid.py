"""How full each column is in each file."""

from collections import defaultdict
from itertools import chain, groupby, islice
from typing import NamedTuple

from processor.core.ledger import FileAccount
from processor.core.structs import Struct
from processor.record.model import RunRecord

_FULL = 5


class Stretch(NamedTuple):
    """Neighbouring cells that are alike."""

    cells: int
    shade: int | None  # 0 is empty, 1 to 4 are quarters; None: not from this file
    share: str


class Grid(Struct, frozen=True):
    columns: list[str]
    all_columns: int
    rows: list[tuple[str, list[Stretch]]]


def share(part: float, whole: float = 1) -> str:
    """Never 100% or 0% unless it is so."""
    fraction = part / whole if whole else 0
    return ">99%" if 0.99 < fraction < 1 else "<1%" if 0 < fraction < 0.01 else f"{fraction:.0%}"


def grid(record: RunRecord, most: int) -> Grid:
    """Of the first `most` files and columns."""
    found = dict.fromkeys(name for file in record.ledger.files for name in file.columns)
    published = [column.name for column in record.output.columns if column.name in found] if record.output else []
    columns = list(dict.fromkeys([*published, *found]))[:most]
    # A pattern's files stand together, so that a gap in one year shows.
    by_pattern: dict[tuple[str, str], list[FileAccount]] = defaultdict(list)
    for file in record.ledger.files:
        by_pattern[file.operation, file.pattern].append(file)
    files = islice(chain.from_iterable(by_pattern.values()), most)
    return Grid(columns, len(found), [(file.file, _stretches(file, columns)) for file in files])


def _stretches(file: FileAccount, columns: list[str]) -> list[Stretch]:
    counts = (file.columns[name].filled if name in file.columns else None for name in columns)
    return [_stretch(len(list(cells)), filled, file.rows_out) for filled, cells in groupby(counts)]


def _stretch(cells: int, filled: int | None, rows: int) -> Stretch:
    if filled is None:
        return Stretch(cells, None, "")
    return Stretch(cells, _FULL if filled >= rows else -(-4 * filled // rows), share(filled, rows))
