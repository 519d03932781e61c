"""Families: the tables that are one table in different years, places or sheets."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import polars as pl

from processor.core.structs import Struct, field
from processor.core.texts import loose
from processor.drafting.figures import figures_of, stacked
from processor.drafting.model import Column, Piece
from processor.drafting.paths import Template, stem_of, template_for
from processor.drafting.reshaping import Unpivot, parts_of_total, period_in, periods_as_columns
from processor.drafting.words import YEAR, is_respelling, names_a_code, series_of, snake_case

_COMPARED_ROWS = 20_000
_MOST_RENAMED = 60
_TIME = re.compile("(?i)year|yr|jahr|month|week|quarter|day")


class Batch(Struct, eq=False, dict=True):
    """Pieces with the same headers and the same way of writing values, which are looked at together."""

    pieces: list[Piece]

    @property
    def first(self) -> Piece:
        return self.pieces[0]

    @cached_property
    def cells(self) -> pl.DataFrame:
        return stacked(self.pieces)

    @cached_property
    def figures(self) -> list[str]:
        """The headers of what looks like counts and amounts."""
        head = self.cells.head(200)
        numbers = figures_of(head).count().row(0) if head.width else ()
        return [
            column.name
            for column, count in zip(head.get_columns(), numbers, strict=True)
            if count * 2 > column.count() and not names_a_code(column.name) and not _TIME.fullmatch(column.name)
        ]

    @cached_property
    def labels(self) -> list[str]:
        return [loose(header) for header in self.cells.columns if header not in self.figures]

    @cached_property
    def periods(self) -> Unpivot | None:
        return periods_as_columns(self.first.cells.columns)

    @cached_property
    def parts(self) -> Unpivot | None:
        return None if self.periods else parts_of_total(self.cells, self.first.title)

    @cached_property
    def essence(self) -> dict[str, str]:
        """Its headers by their loose names, without what differs from one delivery to the next."""
        parts = self.parts.captured if self.parts else {}
        return {
            found[2] if (found := period_in(header)) else loose(header): header
            for header in self.first.cells.columns
            if header not in parts and header != "_section"
        }

    @cached_property
    def years(self) -> set[str]:
        return {year for piece in self.pieces for year in re.findall(YEAR, f"{piece.path} {piece.sheet}")}

    @cached_property
    def series(self) -> set[tuple[str, str]]:
        return {
            (series_of(stem_of(piece.path)), series_of(piece.sheet) if len(piece.source.pieces) > 1 else "")
            for piece in self.pieces
        }


class Family(Struct, eq=False, dict=True):
    pieces: list[Piece]
    name: str = ""
    columns: list[Column] = field(default_factory=list)
    unpivots: dict[Piece, Unpivot] = field(default_factory=dict)
    sheet_name: str = "sheet"  # for the column that holds each row's sheet

    @cached_property
    def paths(self) -> list[str]:
        return list(dict.fromkeys(piece.path for piece in self.pieces))

    @cached_property
    def template(self) -> Template:
        return template_for(self.paths)

    @cached_property
    def batches(self) -> list[Batch]:
        return batches_of(self.pieces)

    @property
    def rows(self) -> int:
        return sum(piece.rows for piece in self.pieces)

    @property
    def size(self) -> int:
        return sum(piece.rows * piece.cells.width for piece in self.pieces)


def batches_of(pieces: Sequence[Piece]) -> list[Batch]:
    alike: dict[object, list[Piece]] = {}
    for piece in pieces:
        series = "" if piece.has_header else series_of(stem_of(piece.path))
        alike.setdefault((tuple(piece.cells.columns), piece.spelling, series), []).append(piece)
    return [Batch(group) for group in alike.values()]


def kindred(pieces: Sequence[Piece]) -> list[list[Piece]]:
    """Each family's pieces, in the order given."""
    groups: list[list[Batch]] = []
    for batch in sorted(batches_of(pieces), key=lambda batch: not batch.first.has_header):
        scores = [max(_kinship(batch, other) for other in dict.fromkeys([group[0], *group[-3:]])) for group in groups]
        if any(scores):
            groups[scores.index(max(scores))].append(batch)
        else:
            groups.append([batch])
    place = {piece: number for number, piece in enumerate(pieces)}
    return [sorted((piece for batch in group for piece in batch.pieces), key=place.__getitem__) for group in groups]


def _kinship(one: Batch, other: Batch) -> float:
    """0 if they are different tables."""
    is_one_series = bool(one.series & other.series)
    is_as_wide = one.first.cells.width == other.first.cells.width
    if not (one.first.has_header and other.first.has_header):
        return float(is_as_wide and (is_one_series or one.first.source is other.first.source))
    shared = one.essence.keys() & other.essence.keys()
    if not shared and not is_one_series:
        return 0
    if len(shared) == len(one.essence) == len(other.essence):
        return 2
    if one.parts and other.parts and one.parts.captured.keys() == other.parts.captured.keys() and is_as_wide:
        return 1
    fewer, more = sorted((len(one.essence), len(other.essence)))
    alike = len(shared) + _respelled(one, other)
    if not is_one_series and alike < 0.8 * more and len(one.years & other.years) > 1:  # two series, year by year
        return 0
    is_dated = is_one_series and one.years != other.years
    if is_dated and (alike * 3 >= fewer or is_as_wide and one.series != {("", "")}):
        return 1 + alike / more
    if alike * 2 <= (fewer if is_one_series else more) and not differ_only_in_figures(one, other):
        return 0
    return 0 if alike < 0.8 * more and _describe_same_things(one, other) else alike / more


def differ_only_in_figures(one: Batch, other: Batch) -> bool:
    """As the returns of two counties do, where each has its own candidates."""
    if not one.essence.keys() & other.essence.keys() or one.periods or other.periods:
        return False
    fewer, more = sorted((len(one.figures), len(other.figures)))
    shared = len({*map(loose, one.figures)} & {*map(loose, other.figures)}) + _respelled(one, other)
    return fewer > 1 and shared * 2 < more and one.labels == other.labels != []


def _respelled(one: Batch, other: Batch) -> int:
    gone, come = (
        [header for name, header in some.essence.items() if name not in rest.essence][:_MOST_RENAMED]
        for some, rest in ((one, other), (other, one))
    )
    return sum(any(is_respelling(header, new) for new in come) for header in gone)


def _describe_same_things(one: Batch, other: Batch) -> bool:
    """Whether their shared columns name the same rows, so that they belong side by side."""
    shared = [name for name in one.essence if name in other.essence]
    if not shared:
        return False
    if _match(_rows_of(one, shared), _rows_of(other, shared)):
        return True
    # A lookup may call its label by a name that the other table uses for something else.
    narrow, wide = sorted((one, other), key=lambda batch: len(batch.essence))
    codes, used = _rows_of(narrow, shared[:1]), _rows_of(wide, shared[:1])
    return not one.series & other.series and used.n_unique() < len(used) and _match(codes, used)


def _rows_of(batch: Batch, names: Sequence[str]) -> pl.Series:
    return batch.first.cells.head(_COMPARED_ROWS)[[batch.essence[name] for name in names]].hash_rows()


def _match(left: pl.Series, right: pl.Series) -> bool:
    if left.n_unique() < len(left) and right.n_unique() < len(right):
        return False
    found = left.unique().is_in(right.implode()).sum()
    return found > 0 and found * 2 >= min(left.n_unique(), right.n_unique())


def name_families(families: Sequence[Family]) -> None:
    taken: Counter[str] = Counter()
    for family in families:
        shares_files = any(other is not family and family.paths[0] in other.paths for other in families)
        is_sheet = shares_files and family.pieces[0].source.format not in ("pdf", "html")
        names = [series_of(piece.sheet if is_sheet and piece.sheet else stem_of(piece.path)) for piece in family.pieces]
        name, times = Counter(names).most_common(1)[0]
        name = snake_case(name)[:40].strip("_") if name and times * 2 > len(names) else "records"
        taken[name] += 1
        family.name = name if taken[name] == 1 else f"{name}_{taken[name]}"
