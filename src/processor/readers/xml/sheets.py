"""Choose the element that is the record, and line its values up as columns."""

import json
from collections import Counter
from collections.abc import Sequence

import numpy as np
import polars as pl

from processor.core.errors import DataError, listed
from processor.core.structs import Struct
from processor.core.tables import LINE
from processor.core.texts import trimmed
from processor.readers.grids import no_cells
from processor.readers.headers import named_header
from processor.readers.model import BLANK, Request, Sheet
from processor.readers.named_columns import positions_to_read
from processor.readers.xml.outline import Column, Element, columns_of, inherited_columns
from processor.readers.xml.scan import path_of, scan


class _Candidate(Struct, frozen=True):
    """An element that may be the record."""

    element: Element
    columns: list[Column]
    score: int  # how many of the var_map's names it has, once each

    @property
    def rank(self) -> tuple[int, bool]:
        return self.score, self.element.repeats

    def is_related(self, other: "_Candidate") -> bool:
        return other.element in self.element.ancestors() or self.element in other.element.ancestors()


def read(request: Request) -> list[Sheet]:
    candidates = _candidates(scan(request), request)
    chosen = _chosen(candidates, request)
    if not chosen:  # the table finder lists these, as it does a workbook's sheets
        return [Sheet(cells=no_cells([]), records=0, name=tag, names=[]) for tag in _tags(_repeated(candidates))]
    columns = [column for record in chosen for column in _columns_read(record, request).values()]
    holders = {column.holder for column in columns} | {record.element for record in chosen}
    lacks_values = not all(column.values.is_kept for column in columns)
    if lacks_values or any(len(holder.ordinals) < holder.count for holder in holders):
        # Its first records held nothing that the var_map names, or a setting chose columns that it does not name.
        document = scan(request, frozenset(map(path_of, holders)), keeps_all=lacks_values and chosen[0].score > 0)
        chosen = _chosen(_candidates(document, request), request)
    return [_sheet(record, request) for record in chosen]


def _candidates(document: Element, request: Request) -> list[_Candidate]:
    candidates = []
    for element in document.descendants():
        if element.children or element.attributes or element.repeats:
            inside, around = columns_of(element), list(inherited_columns(element))
            named = _named([*inside, *around], request)
            # Keys of elements that never repeat, and what is the same for the whole file, are listed only on demand.
            inside = [column for column in inside if not column.is_keyed or column in named]
            around = [column for column in around if column in named or column.holder.repeats and not column.is_keyed]
            single = [column for column in named if not column.is_list]
            score = len(single) if any(column.holder is element for column in single) else 0
            candidates.append(_Candidate(element, [*inside, *around], score))
    return candidates


def _named(columns: Sequence[Column], request: Request) -> set[Column]:
    if not request.wanted:
        return set()
    header = named_header([column.name for column in columns], request)
    unclear = (header.names.index(names[0]) for names in header.unclear.values())
    return {columns[place] for place in (*header.positions.values(), *unclear)}


def _chosen(candidates: list[_Candidate], request: Request) -> list[_Candidate]:
    if regex := request.parser.format_settings.get("sheet"):
        exact = [found for found in candidates if regex.fullmatch(found.element.tag)]
        matching = exact or [found for found in _repeated(candidates) if regex.search(found.element.tag)]
        return [found for found in matching if found.score] or matching
    if not any(found.score for found in candidates):
        return _likeliest(candidates)[: None if request.wanted is None else 1]
    best = max(candidates, key=lambda found: found.rank)
    rivals = [
        found
        for found in candidates
        if not found.is_related(best)
        and (found.score == best.score or found.element.repeats and found.score * 2 > best.score)
        or found is best
    ]
    if len(tags := _tags(rivals)) > 1:
        raise DataError(
            f"{request.file.name}: the var_map's names fit several kinds of element: {listed(tags)}. Give the parser "
            f"`sheet: {best.element.tag}` for one kind, or `sheet: {'|'.join(tags)}` to stack them."
        )
    return [found for found in candidates if found.element.tag == best.element.tag and found.score]


def _repeated(candidates: list[_Candidate]) -> list[_Candidate]:
    return [found for found in candidates if found.element.repeats] or candidates


def _likeliest(candidates: list[_Candidate]) -> list[_Candidate]:
    """With no names to look for: the repeated elements, the outer ones and those that hold most first."""

    def likelihood(found: _Candidate) -> tuple[bool, int]:
        element = found.element
        is_outermost = not any(outer.repeats for outer in element.ancestors())
        return is_outermost, element.count + sum(inner.count for inner in element.descendants())

    repeated = sorted(_repeated(candidates), key=likelihood, reverse=True)
    return repeated if any(found.element.repeats for found in repeated) else repeated[:1]


def _tags(candidates: list[_Candidate]) -> list[str]:
    return list(dict.fromkeys(found.element.tag for found in candidates))


def _columns_read(record: _Candidate, request: Request) -> dict[int, Column]:
    positions = positions_to_read([column.name for column in record.columns], request)
    return {place: record.columns[place] for place in positions}


def _sheet(record: _Candidate, request: Request) -> Sheet:
    element = record.element
    columns = [_cells(column, element).alias(str(place)) for place, column in _columns_read(record, request).items()]
    cells = pl.DataFrame([pl.Series(LINE, np.array(element.lines), pl.UInt32), *columns])
    if element.blank:
        cells = cells.filter(~pl.int_range(pl.len()).is_in(element.blank.tolist()))
    return Sheet(
        cells=cells.with_columns(trimmed(pl.col(pl.String))),
        dropped=Counter({BLANK: len(element.blank)}),
        records=element.count,
        name=element.tag,
        names=[column.name for column in record.columns],
    )


def _cells(column: Column, record: Element) -> pl.Series:
    """Each value belongs to the last holder that began before it. Several in one holder are a JSON list."""
    starts, values = np.array(column.holder.ordinals), column.values.frame()
    rows = pl.Series("row", starts.searchsorted(values["ordinal"].to_numpy(), "right") - 1)
    texts = values["text"]
    if len(rows) and (rows.diff() == 0).any():
        lists = (
            values.with_columns(rows, pl.col("text").str.strip_chars()).group_by("row", maintain_order=True).agg("text")
        )
        rows, texts = lists["row"], pl.Series(list(map(_one_or_list, lists["text"].to_list())))
    cells = texts
    if len(rows) < len(starts):
        cells = pl.repeat(None, len(starts), dtype=pl.String, eager=True).scatter(rows, texts)
    if column.holder is record:
        return cells
    return cells.gather(starts.searchsorted(np.array(record.ordinals), "right") - 1)


def _one_or_list(texts: list[str]) -> str:
    return texts[0] if len(texts) == 1 else json.dumps(texts, ensure_ascii=False)
