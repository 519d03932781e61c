"""Give each row of one table its role."""

from collections.abc import Callable
from functools import partial

import numpy as np

from processor.core import problems
from processor.core.errors import counted
from processor.core.regexes import Regex, matches
from processor.readers.model import Request
from processor.table_finder.brackets import refuse_bracketed_rows
from processor.table_finder.categories import counted_twice
from processor.table_finder.cells import filled, names_a_fact, text_of
from processor.table_finder.corrections import replace_typos
from processor.table_finder.grid import Indexes
from processor.table_finder.labels import Label, Part, label_of, part_of, speaks_of_parts
from processor.table_finder.model import COPY, ENDED, SKIPPED, TOTAL, Draft, is_kept
from processor.table_finder.pasting import setting_for
from processor.table_finder.remarks import find_empty_rows, find_remarks, find_spare_rows
from processor.table_finder.sparse_rows import find_notes, find_sections, refuse_as_doubtful_notes
from processor.table_finder.widths import check_widths

_TotalsFinder = Callable[[Draft, Request], None]
_LABEL_COLUMNS = 4


def give_roles(draft: Draft, request: Request, asked: frozenset[str] | None) -> None:
    """`asked` has all the var_map's names."""
    if draft.is_copy:
        draft.in_bulk[COPY] = np.flatnonzero(draft.is_record()) + draft.body.start
        return
    _apply_settings(draft, request)
    _refuse_records_above(draft, request)
    lone_figures = []
    find_totals: _TotalsFinder = _totals
    if draft.suspects and draft.grid.sheet.names is None:
        find_empty_rows(draft, request)
        _join_wrapped_labels(draft, request)
        find_totals = _with_parts(draft, request) or _totals
        lone_figures = find_notes(draft)
        find_spare_rows(draft)
        find_remarks(draft)
        find_sections(draft, asked)
    if draft.grid.ragged or draft.grid.sheet.counts_cells != len(draft.heading.header.names):
        check_widths(draft, request)
    if (doubt := draft.heading.doubt) is not None and doubt not in draft.verdicts:
        text = text_of(draft.grid.row(doubt))
        remedy = (
            f"If it describes the columns, give the parser {setting_for('skip', [text], is_whole=True)}; "
            "if it is a record, give `keep` the same."
        )
        draft.refuse(doubt, "header", "the row under the header has words where the records have figures", remedy)
    refuse_bracketed_rows(draft, request)
    replace_typos(draft, request)
    if not request.head_only and (request.parser.totals or not draft.is_plain):
        find_totals(draft, request)
    refuse_as_doubtful_notes(draft, [index for index in lone_figures if index not in draft.verdicts])
    names = draft.heading.header.names
    for place, text in sorted(draft.categories):
        if (label_of(text) >= Label.BARE or part_of(text) is Part.SURE) and place < len(names):
            draft.findings.notes.append(counted_twice(request.file.name, text, names[place]))


def _matching(draft: Draft, regex: Regex) -> Indexes:
    """Of the rows that are still records."""
    found = matches(draft.grid.texts[draft.body.start : draft.stop], regex).to_numpy()
    return np.flatnonzero(found & draft.is_record()) + draft.body.start


def _apply_settings(draft: Draft, request: Request) -> None:
    parser = request.parser
    if parser.until and len(ends := _matching(draft, parser.until)):
        draft.in_bulk[ENDED] = ends[0] + np.flatnonzero(draft.is_record()[ends[0] - draft.body.start :])
    if parser.skip:
        draft.in_bulk[SKIPPED] = _matching(draft, parser.skip)
    if draft.in_bulk and draft.suspects:
        is_record = draft.is_record()
        draft.suspects = [index for index in draft.suspects if is_record[index - draft.body.start]]
    if parser.keep:
        draft.kept = frozenset(index for index in draft.suspects if is_kept(draft.grid.row(index), request))


def _refuse_records_above(draft: Draft, request: Request) -> None:
    """A row that looks like a record is never a title."""
    grid, heading, skip = draft.grid, draft.heading, request.parser.skip
    if request.parser.header is not None:
        return
    above = [index for index in range(draft.start, heading.rows.start) if heading.profile.fits(grid.row(index))]
    above = [index for index in above if not (skip and skip.search(text_of(grid.row(index))))]
    is_pair = len(heading.header.names) < 3 and (len(above) == 1 or grid.spaced[heading.rows.start - 1 :][1:2].any())
    for index in above:
        first = next(filter(None, grid.row(index)))
        if not (first.endswith(":") or is_pair and names_a_fact(first)):
            remedy = (
                f"If it is a title, give the parser `header: {heading.header.last_line}`. "
                "If it is a record, move the header above it, or give the names in `columns`."
            )
            draft.refuse(index, "record", "a row above the header looks like a record", remedy)


def _join_wrapped_labels(draft: Draft, request: Request) -> None:
    """On a printed page, the reader has done so."""
    grid, width = draft.grid, len(draft.heading.header.names)
    if not grid.sheet.pages and any(filled(cells) < min(3, width) for cells in grid.rows(draft.suspects)):
        from processor.table_finder.wrapping import join_wrapped_labels

        join_wrapped_labels(draft, request)


def _with_parts(draft: Draft, request: Request) -> _TotalsFinder | None:
    """How to find the totals of a table that has rows such as "of which"."""
    if not any(speaks_of_parts(cell) for cells in draft.grid.rows(draft.suspects) for cell in cells[:_LABEL_COLUMNS]):
        return None
    from processor.table_finder.parts import find_parts, settle_parts

    return partial(settle_parts, parts=find_parts(draft, request), find_totals=_totals)


def _totals(draft: Draft, request: Request) -> None:
    totals = request.parser.totals
    declared = _matching(draft, totals.row).tolist() if totals else []
    if totals and not declared:
        _refuse_unchecked(draft)
    # One total of the whole table is checked with the var_map's types, which know signs and implied decimals.
    if len(declared) == 1 and request.wanted is not None and not request.parser.unpivot:
        draft.typed_total = declared.pop()
        draft.verdicts[draft.typed_total] = TOTAL
    if not draft.is_record().any() or draft.is_plain and not declared:
        return
    from processor.table_finder.totals import find_totals  # most tables have no row that could be one

    find_totals(draft, declared, request)
    if draft.totals and not draft.checked and not draft.findings.problems:
        draft.findings.notes.append(
            f"{request.file.name}: {counted(draft.totals, 'total row')} had no sum to check, and is left out."
        )


def _refuse_unchecked(draft: Draft) -> None:
    last = draft.body[-1] if draft.body else None
    draft.findings.problems.append(
        problems.problems(
            "`totals` matches no row, so the table is unchecked",
            "Make `totals` match the printed total row; or the file is cut short.",
            line=1 if last is None else draft.grid.line(last),
            raw=None if last is None else text_of(draft.grid.row(last)),
        )
    )
