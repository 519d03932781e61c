"""Find the key that joins one family to another: unique in the second, with values that the first has too."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain

import polars as pl

from processor.core.structs import Struct, replace
from processor.core.texts import loose
from processor.drafting.families import Family
from processor.drafting.model import Column, Piece
from processor.drafting.sampling import HASHES
from processor.drafting.words import is_respelling, names_a_code, snake_case

Key = tuple[tuple[Column, Column], ...]  # the main table's column, and the other's

_MOST_FAMILIES = 30
_MOST_CANDIDATES = 6
_FEWEST_ROWS = 30
_PLAIN_IDS = ("id", "code", "key", "no", "nr")


class Join(Struct, frozen=True, kw_only=True):
    family: Family
    key: Key
    is_one_to_one: bool
    found: float  # the share of the main table's keys that it has
    used: float  # the share of its keys that the main table has
    agreeing: Key = ()  # other columns that both have, and that agree wherever the key does

    @property
    def is_by_row_number(self) -> bool:
        """Any two tables that number their rows match."""
        return all(
            column.texts and column.texts[0][0].head(3).to_list() in (["1", "2", "3"], ["0", "1", "2"])
            for column in self.key[0]
        )


class Merge(Struct, frozen=True):
    main: Family
    joins: Sequence[Join]
    children: Sequence[Family]  # that have several rows for each of the main table's

    @property
    def families(self) -> list[Family]:
        return [self.main, *(join.family for join in self.joins)]


def find_merge(families: Sequence[Family]) -> Merge:
    """The largest table, or the one table that has several rows for each of its, with all that repeats no row of it."""
    families = sorted(families, key=lambda family: -family.size)[:_MOST_FAMILIES]
    finder = _Finder()
    largest = families[0]
    children = [family for family in families[1:] if not finder.join(largest, family) and finder.join(family, largest)]
    main, children = (children[0], []) if len(children) == 1 and not children[0].unpivots else (largest, children)
    joins = [join for family in families if family is not main and (join := finder.join(main, family))]
    return Merge(main, sorted(joins, key=lambda join: not join.is_one_to_one), children)


class _Finder:
    """It remembers each family's values."""

    def __init__(self) -> None:
        self.join = cache(self._join)
        self._hashes = cache(_hashes)

    def _join(self, main: Family, other: Family) -> Join | None:
        if other.unpivots:
            return None
        for key in _candidate_keys(main, other):
            left = self._hashes(main, tuple(column for column, _ in key))
            right = self._hashes(other, tuple(column for _, column in key))
            if left is None or right is None or len(right) < 2 or right.n_unique() < len(right):
                continue
            found, used = _shares(left, right, _is_sampled(main), _is_sampled(other))
            is_one_to_one = left.n_unique() == len(left) and not main.unpivots
            if max(found, used) >= 0.5 and (is_one_to_one or not _is_plain_id(key)):
                join = Join(family=other, key=key, is_one_to_one=is_one_to_one, found=found, used=used)
                others = [pair for pair in _namesakes(main, other) if not {*pair} & {*chain(*key)}]
                return replace(join, agreeing=tuple(pair for pair in others if self._agrees(main, other, key, pair)))
        return None

    def _agrees(self, main: Family, other: Family, key: Key, pair: tuple[Column, Column]) -> bool:
        if not all(piece.is_whole for piece in (*main.pieces, *other.pieces)):
            return False
        counts = []
        for some in (key, (*key, pair)):
            left = self._hashes(main, tuple(column for column, _ in some))
            right = self._hashes(other, tuple(column for _, column in some))
            if left is None or right is None:
                return False
            counts.append((len(left), len(right), left.is_in(right.implode()).sum()))
        return counts[0] == counts[1]


def _candidate_keys(main: Family, other: Family) -> Iterator[Key]:
    """What both paths hold, such as the year, is part of every key."""
    captures = {capture.name for capture in other.template.captures}
    namesakes = _namesakes(main, other)
    of_paths = tuple(pair for pair in namesakes if pair[1].header in captures)
    pairs = [pair for pair in namesakes if pair not in of_paths]
    likely = [pair for pair in pairs if _may_be_key(pair[1], other)][:_MOST_CANDIDATES]
    singles = [*likely, *_strangers(main, other)]
    keys: list[Key] = [(pair,) for pair in singles]
    if any(pair in likely for pair in pairs[:_MOST_CANDIDATES]):
        keys += [tuple(pairs[:count]) for count in range(2, min(len(pairs), _MOST_CANDIDATES) + 1)]
    for key in keys:
        yield from dict.fromkeys([(*key, *of_paths), key])


def _namesakes(main: Family, other: Family) -> list[tuple[Column, Column]]:
    by_name = {loose(header): column for column in main.columns for header in column.headers}
    return [(by_name[loose(column.header)], column) for column in other.columns if loose(column.header) in by_name]


def _may_be_key(column: Column, family: Family) -> bool:
    """In a short table, any column may be unique by chance."""
    return column in family.columns[: 3 if family.rows >= _FEWEST_ROWS else 1] or names_a_code(column.header)


def _strangers(main: Family, other: Family) -> Iterator[tuple[Column, Column]]:
    """Columns of different names. Two runs of numbers overlap too, so these need a name that ties them."""
    for column in [column for column in other.columns if column.texts and _may_be_key(column, other)][:3]:
        some = column.texts[0][0].drop_nulls().head(2000)
        is_telling = len(some) > 2 and not some.str.contains(r"^[1-9]\d{0,3}$").any()
        for partner in main.columns:
            if not partner.texts or loose(partner.header) == loose(column.header):
                continue
            words = set(snake_case(partner.header).split("_"))
            is_called_after = bool({word.rstrip("s") for word in other.name.split("_")} & words - {*_PLAIN_IDS})
            is_named = is_respelling(partner.header, column.header) or is_called_after and column is other.columns[0]
            if is_named or is_telling and partner.texts[0][0].head(2000).is_in(some.implode()).any():
                yield partner, column


def _is_plain_id(key: Key) -> bool:
    """Two tables that both call a column `id` each mean their own."""
    return len(key) == 1 and all(snake_case(column.header) in ("id", "objectid", "fid") for column in key[0])


def _is_sampled(family: Family) -> bool:
    return any(piece.hashes for piece in family.pieces)


def _hashes(family: Family, columns: tuple[Column, ...]) -> pl.Series | None:
    """One for each row that has the key; None if some file lacks it. Of long files, only the smallest."""
    captures = {capture.name: capture.values for capture in family.template.captures}
    of_cells = [column for column in columns if column.header not in captures and column.header != "_sheet"]
    found = []
    for piece in family.pieces:
        parts = [_column_hashes(piece, column, may_sample=len(of_cells) == 1) for column in of_cells]
        if not parts or any(part is None for part in parts):
            return None
        constants = [
            piece.sheet if column.header == "_sheet" else captures[column.header][piece.path]
            for column in columns
            if column not in of_cells
        ]
        frame = pl.DataFrame({str(place): part for place, part in enumerate(parts)}).drop_nulls()
        hashes = frame.to_series() if len(parts) == 1 else frame.hash_rows()
        # Only the low bits change, so that a long file's smallest hashes stay the smallest.
        found.append(hashes ^ (hash(tuple(constants)) & 0xFFFFFF))
    return pl.concat(found)


def _column_hashes(piece: Piece, column: Column, may_sample: bool) -> pl.Series | None:
    header = next((header for header in column.headers if header in piece.cells), None)
    if header is None:
        return None
    if may_sample and header in piece.hashes:
        return piece.hashes[header]
    texts = piece.cells[header].head(piece.leading_rows)
    return texts.hash().set(texts.is_null(), None) if texts.null_count() else texts.hash()


def _shares(left: pl.Series, right: pl.Series, *are_sampled: bool) -> tuple[float, float]:
    ends = [
        side.sort()[min(HASHES, len(side)) - 1]
        for side, is_cut in zip((left, right), are_sampled, strict=True)
        if is_cut
    ]
    left, right = (side.filter(side <= min(ends)).unique() if ends else side.unique() for side in (left, right))
    shared = int(left.is_in(right.implode()).sum())
    return shared / max(1, len(left)), shared / max(1, len(right))
