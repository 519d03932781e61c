"""Decide which rows are totals. The weaker a row's label, the more its figures must prove."""

import math
import re
from collections.abc import Collection, Sequence

import polars as pl

from processor.readers.model import Request
from processor.table_finder.candidates import Candidate, find_candidates
from processor.table_finder.cells import text_of
from processor.table_finder.checking import check_totals, refuse_records_below
from processor.table_finder.figures import Figures, figure_columns, marks_that_fit
from processor.table_finder.labels import Label
from processor.table_finder.model import Draft
from processor.table_finder.scopes import Scopes
from processor.table_finder.summaries import find_balance, find_statistics
from processor.table_finder.wholes import find_wholes

_ROUNDED = re.compile(r"\b(?:round(?:ing|ed)|thousands|millions|billions|000'?s)\b", re.IGNORECASE)
_DIGITS_NEEDED = {Label.BARE: 0.0, Label.NAMED: 0.0, Label.LOOSE: 1.0, Label.NONE: 1.2}
_PATIENCE = 200  # rows of a kind in a run that are no totals, after which only the last is tried


def find_totals(draft: Draft, declared: Collection[int], request: Request) -> None:
    """`declared` are the rows that the setting `totals` matches."""
    grid, body, names = draft.grid, draft.body, draft.heading.header.names
    candidates = {candidate.row: candidate for candidate in find_candidates(draft, request)}
    candidates |= {index - body.start: Candidate(row=index - body.start, label=Label.SURE) for index in declared}
    columns = figure_columns(draft) or {0: pl.Series(dtype=pl.String).clear(len(body))}
    marks = [request.parser.decimal] if request.parser.decimal else marks_that_fit(columns.values(), grid.sheet)
    trials = []
    for mark in marks:  # where 1.234 may be a thousand, the totals tell
        trial = draft.trial()
        figures = Figures(columns, names, mark, _is_rounded(draft), request.parser.totals)
        _settle(trial, figures, [candidates[row] for row in sorted(candidates)], request)
        trials.append(trial)
        if not trial.findings.problems:
            break
    best = min(
        (trials[0], *(trial for trial in trials if trial.checked)), key=lambda trial: len(trial.findings.problems)
    )
    draft.adopt(best)
    draft.has_other_mark = best is not trials[0]


def _is_rounded(draft: Draft) -> bool:
    notes = (text_of(draft.grid.row(index)) for index, verdict in draft.verdicts.items() if verdict.role == "note")
    texts = (draft.title, draft.grid.sheet.title, *draft.heading.header.names, *notes)
    return any(map(_ROUNDED.search, texts))


def _settle(draft: Draft, figures: Figures, candidates: Sequence[Candidate], request: Request) -> None:
    scopes = Scopes(draft, figures)
    for candidate in candidates:
        if candidate.is_sure:
            scopes.take(candidate.row)
    for _ in range(3):  # each total that is found makes its siblings likelier, and lets a wider one add up
        scopes.recount()
        if not _take_proven(scopes, [candidate for candidate in candidates if figures.counts[candidate.row]]):
            break
    scopes.recount()
    find_balance(draft, figures, scopes.totals)
    scopes.recount()
    find_statistics(draft, figures, [draft.body.start + row for row in scopes.totals])
    scopes.recount()
    labels = {candidate.row: candidate.label for candidate in candidates}
    proven = {labels[row] for row in scopes.totals[:_PATIENCE] if scopes.best(row).agrees.any()}
    for candidate in candidates:
        if figures.counts[candidate.row] and _is_failed_total(scopes, candidate, proven):
            scopes.take(candidate.row)
    scopes.recount()
    sums_all = check_totals(scopes, request)
    if scopes.totals and labels[scopes.totals[-1]] >= Label.BARE and not request.parser.totals:
        refuse_records_below(scopes, request)
    if not sums_all and draft.typed_total is None and draft.grid.sheet.names is None:
        find_wholes(draft, figures, request)


def _take_proven(scopes: Scopes, doubtful: Sequence[Candidate]) -> bool:
    """Whether any of them is a total."""
    others = [candidate.row for candidate in doubtful if candidate.label or candidate.is_apart]
    known, failures = len(scopes.totals), dict.fromkeys(Label, 0)
    labelled = [scopes.best(candidate.row, others) for candidate in doubtful[:6] if candidate.label]
    has_peers = known > 0 or sum(best.size > 1 and best.agrees.any() for best in labelled) > 1
    for candidate in doubtful:
        if failures[candidate.label] > _PATIENCE and not candidate.is_last:
            continue
        best = scopes.best(candidate.row, others)
        needed = _DIGITS_NEEDED[candidate.label]
        if candidate.is_named_in_full:
            needed += 1.3 + 3 * (best.size < 2) if candidate.label >= Label.NAMED else 4
        if candidate.label <= Label.LOOSE and not candidate.is_apart:
            is_placed = candidate.is_at_edge or scopes.ends_a_group(candidate.row) or has_peers and candidate.label
            needed += 3 * (best.size < 2) + (0 if is_placed else 1.5 + math.log10(len(doubtful)))
        is_total = best.agrees.any() and best.surprise >= needed
        if is_total and best.agrees.sum() > scopes.figures.explained(candidate.row, best).differs.sum():
            scopes.take(candidate.row)
            scopes.figures.remove(candidate.row)
            failures[candidate.label] = 0
        else:
            failures[candidate.label] += 1
    return len(scopes.totals) > known


def _is_failed_total(scopes: Scopes, candidate: Candidate, proven: set[Label]) -> bool:
    """Whether a row that is no exact sum is still meant as one."""
    row, label = candidate.row, candidate.label
    is_placed = candidate.is_at_edge or candidate.is_apart or label in proven
    if label >= Label.NAMED and not candidate.is_named_in_full:
        return is_placed and not candidate.is_first or scopes.figures.is_near(row, scopes.best(row))
    if not is_placed or candidate.is_named_in_full and (label < Label.NAMED or not candidate.is_at_edge):
        return False
    best = scopes.best(row)
    is_telling = candidate.is_apart or (best.agrees | best.differs).sum() > 1 or best.size > 5
    agrees_in_part = best.size > 1 and best.surprise >= 3
    return agrees_in_part or is_telling and best.size > 2 and scopes.figures.is_near(row, best)
