"""Which of a file's tables are read."""

import re
from collections.abc import Sequence
from itertools import groupby

from processor.core.errors import DataError, Where, counted, listed
from processor.core.ledger import Findings
from processor.core.structs import replace
from processor.core.texts import loose
from processor.readers.headers import name_hits
from processor.readers.model import Request, Sheet
from processor.readers.titles import is_same_title
from processor.table_finder.cells import CellKind, Cells, cell_at, names_a_fact
from processor.table_finder.model import Draft
from processor.table_finder.overlaps import copy_of_others, extract_of_another, sum_of_the_others, sums_up
from processor.table_finder.pasting import setting_for

TABLE_COLUMN = "_table"
_YEAR = re.compile(r"(?:19|20)\d\d")
_EXAMPLE = re.compile(r"(?:example|sample|template|instruction)s?(?: (?:data|sheet|entry|entries))?", re.IGNORECASE)
_FULL_SHEET = 65_000  # rows, at which an old workbook must go on to another sheet


def sheets_to_search(sheets: Sequence[Sheet], request: Request, findings: Findings) -> list[Sheet]:
    file = request.file.name
    if regex := request.parser.format_settings.get("sheet"):
        names = [sheet.name for sheet in sheets]
        if not (chosen := [sheet for sheet in sheets if regex.search(sheet.name) or names == [""]]):
            raise DataError(f"{file}: no sheet matches `sheet: {regex.pattern}`. It has {listed(names)}. Correct it.")
        return chosen
    if all(sheet.is_hidden for sheet in sheets):  # such as tabs that a page's script opens
        return list(sheets)
    if hidden := listed(f'"{sheet.name}"' for sheet in sheets if sheet.is_hidden):
        findings.notes.append(f"{file}: the hidden sheet {hidden} is not read. To read it, name it in `sheet`.")
    return [sheet for sheet in sheets if not sheet.is_hidden]


def choose(drafts: Sequence[Draft], request: Request, asked: frozenset[str], is_one_page: bool) -> list[Draft]:
    """`asked` has the var_map's names, with those that no header holds. The sheets of `is_one_page` count as one."""
    if request.parser.table is not None:
        drafts = _titled(drafts, request)
    if request.wanted is None or len(drafts) == 1 and drafts[0].heading.header.score:
        return list(drafts)
    main = max(drafts, key=lambda draft: (not _is_glossary(draft, request), draft.heading.header.score))
    if not main.heading.header.score:
        if request.wanted and not main.heading.rows and main.grid.sheet.names is None and request.parser.header is None:
            raise DataError(
                f"{_where(main, request)}: the file has none of the var_map's columns "
                f"({listed(sorted(request.wanted), 6)}), and seems to have no header. "
                "Give the parser its names from the left in `columns`, or its `header` row."
            )
        return [main]
    chosen: list[Draft] = []
    for draft in drafts:
        if chosen and _goes_on(draft, chosen[-1], request):
            draft.heading = replace(draft.heading, header=chosen[-1].heading.header._replace(lines=()))
            chosen.append(draft)
        elif draft is main or _is_wanted(draft, main, drafts, request):
            chosen.append(draft)
    is_web_page = is_one_page and not main.grid.sheet.pages
    doubtful = _mark_copies(chosen, request) if is_web_page and len(chosen) > 1 else None
    if request.parser.table is None and not asked & {TABLE_COLUMN, "_section"}:
        stacked = [draft for draft in chosen if not draft.is_copy]
        for _, group in groupby(stacked, lambda draft: is_one_page or draft.grid.sheet.name):
            _refuse_other_titles(list(group), drafts, request)
        if len(stacked) > 1 and not request.parser.format_settings.get("sheet"):
            _refuse_overlap(stacked, drafts, request, doubtful)
            _refuse_example(stacked, drafts, request)
    return chosen


def _mark_copies(chosen: Sequence[Draft], request: Request) -> Draft | None:
    """Gives a table that has another's rows, but may still be a table of its own."""
    from processor.table_finder.copies import copies_in, is_told_apart  # most pages have one table

    doubtful = None
    stacks_all = getattr(request.parser.table, "pattern", None) == "^"
    for copy, original in () if stacks_all else copies_in(chosen):
        copy.is_copy = not is_told_apart(copy, original)
        if copy.is_copy:  # the columns that it leaves out are not missing
            copy.heading = replace(copy.heading, header=original.heading.header)
        elif not request.maps_sheet:
            doubtful = doubtful or copy
    return doubtful


def described(draft: Draft) -> str:
    sheet, lines = draft.grid.sheet, draft.heading.header.lines
    title = " ".join(draft.title.split())[:80]
    is_first = draft.start == 0
    place = f'"{sheet.name}"' if sheet.name else ""
    line = f"line {lines[0]}" if lines and not (is_first and sheet.name) else ""
    return ", ".join(filter(None, [place, line])) + (f" ({title})" if title and not is_first else "") or "line 1"


def _listing(drafts: Sequence[Draft], shown: Sequence[Draft]) -> str:
    rows = [
        f"    {number}. {' '.join(draft.title.split())[:100] or draft.grid.sheet.name or '(no title)'}: "
        f"{counted(len(draft.body), 'row')} of {listed(draft.heading.header.names, 5)}"
        for number, draft in enumerate(drafts, 1)
        if draft in shown
    ]
    return "\n".join(rows[:20])


def _titled(drafts: Sequence[Draft], request: Request) -> Sequence[Draft]:
    asked = request.parser.table
    assert asked is not None
    found = (
        drafts[asked - 1 : asked]
        if isinstance(asked, int)
        else [draft for draft in drafts if asked.search(draft.title)]
    )
    if not found:
        text = asked if isinstance(asked, int) else asked.pattern
        raise DataError(
            f"{request.file.name}: no table matches `table: {text}` ({request.parser.where}). Correct it. "
            f"The file has:\n{_listing(drafts, drafts)}"
        )
    return found


def _refuse_other_titles(group: Sequence[Draft], drafts: Sequence[Draft], request: Request) -> None:
    if other := next((draft for draft in group if not is_same_title(group[0].title, draft.title)), None):
        example = setting_for("table", other.title.split("\n")[:1])
        raise DataError(
            f"{_where(other, request)}: the var_map fits several tables, with different titles:\n"
            f"{_listing(drafts, group)}\nChoose with the parser's `table`: a number, or a regex "
            f"such as {example}. "
            f"To stack them all, give `table: .` and map the column {TABLE_COLUMN}, which holds each title."
        )


def _refuse_overlap(chosen: Sequence[Draft], drafts: Sequence[Draft], request: Request, copy: Draft | None) -> None:
    copy = copy or copy_of_others(chosen) or (None if request.maps_sheet else extract_of_another(chosen))
    if whole := copy or sum_of_the_others(chosen):
        likeness = "repeats the rows of other tables" if copy else "has the same sums as the other tables together"
        raise DataError(
            f"{_where(whole, request)}: {described(whole)} {likeness}, so "
            f"stacking them would count those twice:\n{_listing(drafts, chosen)}\n"
            f"Choose what to read with the parser's `{choosing_setting(whole)}`. To stack them all, give `table: ^`."
        )


def _refuse_example(chosen: Sequence[Draft], drafts: Sequence[Draft], request: Request) -> None:
    """A form may show how to fill it in, with made-up records."""
    examples = [draft for draft in chosen if draft.body and _EXAMPLE.fullmatch(draft.grid.sheet.name)]
    if 0 < len(examples) < len(chosen):
        raise DataError(
            f"{_where(examples[0], request)}: {described(examples[0])} fits the var_map, but by its name it may hold "
            f"made-up records:\n{_listing(drafts, chosen)}\n"
            "Choose what to read with the parser's `sheet`. To stack them all, give `sheet: .`."
        )


def _where(draft: Draft, request: Request) -> Where:
    return Where(
        request.file.name,
        draft.grid.line(min(draft.heading.rows.start, draft.grid.height - 1)) if draft.grid.height else 1,
    )


def _top_rows(draft: Draft) -> list[Cells]:
    """From its header on."""
    return draft.grid.rows(range(draft.heading.rows.start, min(draft.stop, draft.heading.rows.start + 30)))


def _is_glossary(draft: Draft, request: Request) -> bool:
    """A sheet that lists the var_map's names down a column describes the table."""
    rows = _top_rows(draft)
    down = max(name_hits([cell_at(cells, place) for cells in rows], request) for place in (0, 1))
    return down > 1 >= draft.heading.header.score


def _lists_facts(draft: Draft, main: Draft) -> bool:
    """Above the table: pairs such as Year and 2024, of which the first is no header."""
    header = draft.heading.header
    if header.score or len(header.names) != 2 or draft.grid is not main.grid or draft.start > main.start:
        return False
    rows = _top_rows(draft)
    return sum(names_a_fact(cell_at(cells, 0)) for cells in rows) * 2 >= len(rows)


def _has_same_shape(draft: Draft, main: Draft) -> bool:
    widths = (len(table.heading.header.names) for table in (draft, main))
    profile = draft.heading.profile
    return len(set(widths)) == 1 and bool(profile.sample) and profile.has_kinds_of(main.heading.profile)


def _is_widened(draft: Draft, main: Draft) -> bool:
    """It begins with columns of the main table's kinds, and has more."""
    kinds, first = draft.heading.profile.kinds, main.heading.profile.kinds
    return bool(main.heading.profile.typed) and len(kinds) > len(first) and kinds[: len(first)] == first


def _goes_on(draft: Draft, earlier: Draft, request: Request) -> bool:
    """Whether a sheet holds more records of the table before it, with no header."""
    header = draft.heading.header
    if header.score or draft.start or not _has_same_shape(draft, earlier):
        return False
    if draft.heading.rows and not _begins_with_a_record(draft, earlier):
        return False
    is_typed = bool(earlier.heading.profile.typed)
    if not draft.heading.rows.stop and is_typed and (len(header.names) > 2 or earlier.grid.height > _FULL_SHEET):
        return True
    raise DataError(
        f"{_where(draft, request)}: {described(draft)} has no header, but looks like more rows of "
        f"{described(earlier)}. "
        f"If it is, give the parser `columns: [{', '.join(earlier.heading.header.names)}]`. "
        f"If not, choose what to read with `{choosing_setting(draft)}`."
    )


def _begins_with_a_record(draft: Draft, earlier: Draft) -> bool:
    """Among words alone, a first row passes for a header unless the table before it has such values."""
    cells, profile = draft.grid.row(draft.heading.rows.start), earlier.heading.profile
    if profile.typed:
        return profile.fits(cells)
    values = earlier.grid.rows(earlier.body[:200])
    rows = [cells, *draft.heading.profile.sample]
    shared = any(
        {cell_at(row, place) for row in rows} & {cell_at(row, place) for row in values} - {""}
        for place in range(len(cells))
    )
    return shared or earlier.grid.height > _FULL_SHEET


def choosing_setting(draft: Draft) -> str:
    return "table" if draft.start or not draft.grid.sheet.name else "pages" if draft.grid.sheet.pages else "sheet"


def _is_wanted(draft: Draft, main: Draft, drafts: Sequence[Draft], request: Request) -> bool:
    """A table is judged as a file would be: it may have fewer columns, but not the same under other names."""
    header, best = draft.heading.header, main.heading.header
    is_first_of_sheet = draft.start == 0 and draft.grid is not main.grid
    if request.parser.table is not None and header.score:
        return True
    if request.parser.format_settings.get("sheet") and is_first_of_sheet:
        return header.score > 0 or not any(other.grid is draft.grid and other.heading.header.score for other in drafts)
    if _is_glossary(draft, request) or sums_up(draft, main) or _lists_facts(draft, main):
        return False
    shared = len({*map(loose, header.names)} & {*map(loose, best.names)})
    is_same_kind = header.score * 2 > best.score or header.score > 0 and shared * 2 > len(header.names) > 1
    is_typed = any(kind > CellKind.WORDS for kind in main.heading.profile.kinds)
    are_years = all(_YEAR.search(table.grid.sheet.name) for table in (draft, main))
    is_related = shared > 0 or is_typed and (draft.grid is main.grid or len(best.names) > 3 or are_years)
    is_twin = _has_same_shape(draft, main) and is_related or header.score * 2 >= best.score and _is_widened(draft, main)
    if is_same_kind or is_twin:
        _refuse_renamed(draft, main, drafts, request)
    elif is_first_of_sheet and header.score == len(header.names) == 1:
        _refuse_lone_column(draft, main, drafts, request)
    return is_same_kind or is_twin and header.score > 0


def _refuse_lone_column(draft: Draft, main: Draft, drafts: Sequence[Draft], request: Request) -> None:
    """It is a list to pick from if it has values of the main table's column. If not, it may hold records."""
    name, place = next(iter(draft.heading.header.positions.items()))
    if (main_place := main.heading.header.positions.get(name)) is None or not draft.body:
        return
    offered = draft.grid.column(place)[draft.body.start : draft.body.stop].drop_nulls()
    if not main.grid.column(main_place)[main.body.start : main.body.stop].is_in(offered.implode()).any():
        raise DataError(
            f"{_where(draft, request)}: {described(draft)} has only the column {name}, with other values than "
            f"{described(main)}. Choose what to read with the parser's `{choosing_setting(draft)}`:\n"
            f"{_listing(drafts, [draft, main])}"
        )


def _refuse_renamed(draft: Draft, main: Draft, drafts: Sequence[Draft], request: Request) -> None:
    header, best = draft.heading.header, main.heading.header
    if len(header.names) != len(best.names) and not _is_widened(draft, main):
        return
    known = {*map(loose, best.names)}
    pairs = [
        f'"{header.names[place]}" for "{best.names[place]}"'
        for name, place in best.positions.items()
        if name not in header.positions and place not in header.used and loose(header.names[place]) not in known
    ]
    if pairs:
        setting = "table" if draft.grid is main.grid else choosing_setting(draft)
        raise DataError(
            f"{_where(draft, request)}: {described(draft)} is laid out like {described(main)}, "
            f"but has {listed(pairs, 6)}. "
            f"If they are the same thing, add a var_map row for each new name. If not, choose what to read with "
            f"`{setting}`:\n{_listing(drafts, [draft, main])}"
        )
