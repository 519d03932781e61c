"""Find the rows that sum others, and check them."""

import re
from bisect import bisect_left, bisect_right, insort
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np

from processor.core import problems
from processor.core.errors import counted
from processor.core.texts import loose
from processor.readers.model import Request
from processor.table_finder.categories import categories_in
from processor.table_finder.cells import Kind, cell_at, filled, first_place, has_figures, kind_of, text_of
from processor.table_finder.figures import Comparison, Figures
from processor.table_finder.labels import Label, strongest_label
from processor.table_finder.model import TOTAL, Draft
from processor.table_finder.pasting import setting_for
from processor.table_finder.summaries import find_statistics, find_wholes, label_text
from processor.table_finder.suspects import labelled_rows

_ROUNDED = re.compile(r"round(?:ing|ed)|thousands|millions|billions|\b000'?s\b", re.IGNORECASE)
_REACH = 60  # how many groups up or down a total may reach, short of the table's end
_CATEGORY_ROWS = 20_000


@dataclass(frozen=True)
class _Candidate:
    row: int  # from the body's start
    label: Label
    is_apart: bool = False  # by a blank, bold, a rule, or cells that records have and it lacks
    is_named_in_full: bool = False  # it has words of its own in other columns, as a record does


def find_totals(draft: Draft, figures: Figures, places: list[int], declared: Collection[int], request: Request) -> None:
    """`places` are the figures' columns, and `declared` the rows that the setting `totals` matches."""
    texts = [
        draft.title,
        *(text_of(draft.grid.row(i)) for i, verdict in draft.verdicts.items() if verdict.role == "note"),
    ]
    figures.is_rounded = bool(_ROUNDED.search(" ".join([*texts, *draft.heading.header.names, draft.grid.sheet.title])))
    figures.tolerance = request.parser.totals.tolerance if request.parser.totals else 0
    search = _Search(draft, figures, places, request)
    search.settle(declared)
    if not declared and not request.parser.totals and draft.grid.sheet.is_whole:
        find_wholes(draft, figures, request)
    draft.totals, draft.checked = len(search.totals), len(search.checked)


class _Search:
    def __init__(self, draft: Draft, figures: Figures, places: list[int], request: Request) -> None:
        self.draft, self.figures, self.places, self.request = draft, figures, places, request
        self.grid, self.start, self.size = draft.grid, draft.body.start, len(draft.body)
        self.is_record = draft.is_record()
        self.records = np.flatnonzero(self.is_record)
        marks = [*draft.sections, *(index for index, verdict in draft.verdicts.items() if verdict.role == "header")]
        gaps = np.flatnonzero(self.grid.spaced[self.start : draft.stop]).tolist()
        self.breaks = sorted({0, self.size, *gaps, *(index - self.start for index in marks if index >= self.start)})
        self.totals: list[int] = []
        self.checked: set[int] = set()  # the places in which a total was found right

    def settle(self, declared: Collection[int]) -> None:
        found = {candidate.row: candidate for candidate in self._candidates()}
        found |= {index - self.start: _Candidate(index - self.start, Label.SURE) for index in declared}
        candidates = [found[row] for row in sorted(found)]
        for candidate in candidates:
            if self._is_sure(candidate):
                self._take(candidate.row)
        self._recount()
        for index in find_statistics(self.draft, self.figures, self.places, {self.start + row for row in self.totals}):
            self.is_record[index - self.start] = False
        self._recount()
        doubtful = [candidate for candidate in candidates if self.is_record[candidate.row]]
        self._weigh(doubtful)
        self._recount()
        if doubtful and self.is_record[doubtful[0].row]:  # a first row may sum records only now that subtotals are out
            self._weigh(doubtful[:1])
            self._recount()
        proven = {found[row].label for row in self.totals if self._best(row).agrees.any()}
        for candidate in doubtful:
            if self.is_record[candidate.row] and self._is_failed_total(candidate, proven):
                self._take(candidate.row)
        self._recount()
        for row in self.totals:
            self._check(row)
        self._refuse_records_below(found)

    def _take(self, row: int) -> None:
        self.is_record[row] = False
        insort(self.totals, row)
        self.draft.verdicts[self.start + row] = TOTAL

    def _recount(self) -> None:
        self.figures.count(self.is_record)

    def _candidates(self) -> Iterator[_Candidate]:
        draft, grid, profile = self.draft, self.grid, self.draft.heading.profile
        is_searched = grid.sheet.is_whole and grid.sheet.names is None
        labelled = labelled_rows(grid, draft.body, profile) if is_searched else draft.suspects
        labelled = [index for index in labelled if self._is_open(index)]
        categories = (
            categories_in(grid.rows(self.records[:_CATEGORY_ROWS] + self.start)) if len(labelled) > 1 else set()
        )
        draft.categories = categories
        for index, cells in zip(labelled, grid.rows(labelled), strict=True):
            label, place = strongest_label(["" if pair in categories else pair[1] for pair in enumerate(cells)])
            if label and (filled(cells) > 1 or label >= Label.BARE and index == self.start + self.records[-1]):
                yield _Candidate(index - self.start, label, self._is_apart(index), self._is_named_in_full(index, place))
        stub = next((place for place, share in enumerate(profile.shares) if share > 0.6), None)
        if is_searched and stub is not None:
            unlabelled = np.flatnonzero(
                grid.column(stub)[self.start : draft.stop].is_null().to_numpy() & self.is_record
            )
            indexes = (unlabelled + self.start).tolist() if len(unlabelled) <= 0.4 * len(self.records) else []
            for index, cells in zip(indexes, grid.rows(indexes), strict=True):
                if self._is_open(index) and Kind.WORDS not in map(kind_of, cells) and has_figures(cells):
                    is_styled = grid.spaced[index] or grid.is_bold(index) or grid.is_ruled(index)
                    yield _Candidate(index - self.start, Label.NONE, bool(is_styled))

    def _is_open(self, index: int) -> bool:
        keep = self.request.parser.keep
        return bool(self.is_record[index - self.start]) and not (keep and keep.search(text_of(self.grid.row(index))))

    def _label_places(self) -> list[int]:
        profile = self.draft.heading.profile
        return [place for place in profile.places(Kind.WORDS, Kind.CODE, Kind.PERIOD) if profile.shares[place] > 0.6]

    def _is_apart(self, index: int) -> bool:
        grid, cells = self.grid, self.grid.row(index)
        lacks_labels = any(not cell_at(cells, place) for place in self._label_places())
        return bool(lacks_labels or grid.is_bold(index) or grid.is_ruled(index) or grid.spaced[index])

    def _is_named_in_full(self, index: int, label_place: int) -> bool:
        """A subtotal may repeat its group's name, and a total may have a code. Other words make a record."""
        cells, profile = self.grid.row(index), self.draft.heading.profile
        near = self.grid.rows(other for other in (index - 1, index + 1) if other in self.draft.body)
        places = [
            place for place in self._label_places() if place != label_place and profile.kinds[place] is not Kind.CODE
        ]
        return all(cell_at(cells, place) for place in places) and any(
            kind_of(cells[place]) > Kind.MARKER
            and not strongest_label([cells[place]])[0]
            and (place > label_place or all(cell_at(other, place) != cells[place] for other in near))
            and len(set(profile.column(place))) > 1
            for place in places
        )

    def _is_at_edge(self, row: int) -> bool:
        return row in (self.records[0], self.records[-1])

    def _is_sure(self, candidate: _Candidate) -> bool:
        """A total whatever its figures say."""
        if candidate.label is not Label.BARE:
            return candidate.label is Label.SURE
        is_placed = self._is_at_edge(candidate.row) or candidate.is_apart
        return is_placed and not candidate.is_named_in_full

    def _weigh(self, doubtful: list[_Candidate]) -> None:
        """The weaker the label, the more digits must agree."""
        others = [candidate.row for candidate in doubtful if candidate.label >= Label.NAMED or candidate.is_apart]
        for candidate in doubtful:
            best = self._best(candidate.row, others)
            if not best.agrees.any():
                continue
            best = self.figures.explained(candidate.row, best)
            needed = {Label.BARE: 0.0, Label.NAMED: 0.0, Label.LOOSE: 1.0, Label.NONE: 1.2}[candidate.label]
            if candidate.label <= Label.LOOSE and not candidate.is_apart:
                needed += 0 if self._is_at_edge(candidate.row) else 2 + np.log10(len(doubtful))
                needed += 3 * (best.size < 2)
            needed += 4 * candidate.is_named_in_full
            if best.surprise >= needed and best.agrees.sum() > best.differs.sum():
                self._take(candidate.row)
                self.figures.remove(candidate.row)

    def _is_failed_total(self, candidate: _Candidate, proven: set[Label]) -> bool:
        """Whether a row that is no exact sum is still meant as one."""
        row, label = candidate.row, candidate.label
        if candidate.is_named_in_full:
            return False
        best = self._best(row)
        is_last = row == self.records[-1]
        if label >= Label.NAMED and (label in proven or candidate.is_apart or is_last):
            return True
        if label >= Label.NAMED:
            return self.figures.is_near(row, best)
        is_placed = self._is_at_edge(row) or candidate.is_apart or label in proven
        is_telling = candidate.is_apart or (best.agrees | best.differs).sum() > 1 or best.size > 5
        agrees_in_part = best.size > 1 and best.surprise >= 3
        return is_placed and (agrees_in_part or is_telling and best.size > 2 and self.figures.is_near(row, best))

    def _scopes(self, row: int, others: list[int]) -> Iterator[range]:
        """The rows that a total could sum: up or down to a gap, a section, another total or the table's end."""
        starts, stops = {0}, {self.size}
        for edges, shift in ((self.breaks, 0), (self.totals, 1), (others, 1)):
            below = bisect_right(edges, row)
            above = bisect_left(edges, row)
            starts.update(edge + shift for edge in edges[max(0, above - _REACH) : above])
            stops.update(edges[below : below + _REACH])
        yield from (range(start, row) for start in sorted(starts, reverse=True)[:1])
        yield from (range(row + 1, stop) for stop in sorted(stops)[:1])
        yield from (range(start, row) for start in sorted(starts, reverse=True)[1:])
        yield from (range(row + 1, stop) for stop in sorted(stops)[1:])

    def _best(self, row: int, others: list[int] | None = None) -> Comparison:
        """The scope that agrees most or, if none does, that comes closest."""
        printed, best, rank = self.figures.values[row], None, (-1, 0.0)
        for scope in self._scopes(row, others or []):
            found = self.figures.compare(row, scope)
            if found.agrees.any() and not found.differs.any():
                return found
            gaps = np.abs(printed - found.sums) / (np.abs(printed) + np.abs(found.sums) + 1e-9)
            merit = (int(found.agrees.sum()), -float(gaps[found.differs].sum()) - 1e9 * (not found.size))
            if best is None or merit > rank:
                best, rank = found, merit
        assert best is not None
        return best

    def _check(self, row: int) -> None:
        figures, index = self.figures, self.start + row
        best = figures.explained(row, self._best(row))
        if best.differs.any() and self._sums_skipped_rows(row):
            return
        self.checked.update(self.places[column] for column in np.flatnonzero(best.agrees))
        cells, names = self.grid.row(index), self.draft.heading.header.names
        label = label_text(cells, self.places)
        is_judged = self._judged_places(best)
        for column in np.flatnonzero(best.differs).tolist():
            place = self.places[column]
            if place in is_judged and (place > first_place(cells) or not label):
                total = figures.shown(best.sums[column], column)
                self.draft.findings.problems.append(
                    problems.problems(
                        "the printed total differs from the sum",
                        _remedy(label or text_of(cells)),
                        line=self.grid.line(index),
                        column=names[place],
                        raw=cells[place],
                        detail=f"{label or 'it'} prints {cells[place]}, but its {counted(best.size, 'row')} "
                        f"{'sums' if best.size == 1 else 'sum'} to {total}",
                    )
                )

    def _judged_places(self, best: Comparison) -> Collection[int]:
        """The columns that the run reads. If none of them proves the row a total, any may refute it."""
        header, totals = self.draft.heading.header, self.request.parser.totals
        if totals and totals.columns:
            listed = {loose(name) for name in totals.columns}
            if places := [place for place, name in enumerate(header.names) if loose(name) in listed]:
                return places
        return self.places if self.request.wanted is None or not best.agrees.any() else header.used

    def _sums_skipped_rows(self, row: int) -> bool:
        """A total may count the records that `skip` leaves out."""
        if not self.draft.in_bulk or len(self.totals) > _REACH:
            return False
        counts = self.is_record.copy()
        for indexes in self.draft.in_bulk.values():
            counts[indexes - self.start] = True
        self.figures.count(counts)
        best = self.figures.explained(row, self._best(row))
        self._recount()
        return bool(best.agrees.any() and not best.differs.any())

    def _refuse_records_below(self, candidates: dict[int, _Candidate]) -> None:
        """What follows the total of a whole table, and is in no total, is seldom its records."""
        last = self.totals[-1] if self.totals else None
        if last is None or not self.is_record[last:].any() or self.request.parser.totals:
            return
        best = self._best(last)
        text = label_text(self.grid.row(self.start + last), self.places).lower()
        is_whole = best.rows.stop == last and best.size == self.is_record[:last].sum()
        if is_whole and candidates[last].label >= Label.BARE and "sub" not in text:
            below = [
                index
                for row in np.flatnonzero(self.is_record[last:])
                if self._is_open(index := self.start + last + int(row))
            ]
            texts = [label_text(cells, self.places) or text_of(cells) for cells in self.grid.rows(below[:60])]
            for index in below[:60]:
                remedy = (
                    f"To end the table above it, give the parser {setting_for('until', texts[:1])}. "
                    f"If it is a record, give it {setting_for('keep', texts)}."
                )
                self.draft.refuse(index, "record", "a row stands below the table's total, and is not in it", remedy)


def _remedy(label: str) -> str:
    pattern = setting_for("row", [label]).strip("`")
    return (
        "Compare the rows with the source. If its own total is wrong or rounded, give the parser "
        f"`totals: {{{pattern}, tolerance: N}}` or {setting_for('skip', [label])}. "
        f"If the row is a record, give it {setting_for('keep', [label])}."
    )
