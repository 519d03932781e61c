"""Find a table's header, and the var_map's names in it."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from processor.core import limits
from processor.core.errors import DataError
from processor.core.texts import loose
from processor.readers.model import HEAD_ROWS, Header, Request, Row, Sheet, Span

_NUMBER = re.compile(r"[-+($]*\d[\d,./: -]*[%)]?")


def header_of(sheet: Sheet, request: Request) -> Header:
    if sheet.names is not None:
        return named_header(sheet.names, request)
    if sheet.header_is_found:
        readings = [named_header(row.cells, request, (row.line,)) for row in sheet.head]
        return max(readings, key=lambda header: header.score)
    return sheet.header or find_header(sheet.head, request, sheet.merged)


def named_header(cells: Sequence[str], request: Request, lines: tuple[int, ...] = ()) -> Header:
    if len(cells) > limits.COLUMNS:
        raise too_wide(request)
    given = request.parser.columns
    plain = [" ".join(cell.split()) for cell in (*given, *cells[len(given) :])]
    names = [name or f"column_{place}" for place, name in enumerate(plain, 1)]
    times, seen = Counter(names), Counter[str]()
    numbered = []
    for name in names:
        seen[name] += 1
        numbered.append(f"{name}#{seen[name]}" if times[name] > 1 else name)
    parser = request.parser
    positions, unclear = _locate({*(request.wanted or ()), *parser.replace, *parser.fill_down}, names, numbered)
    return Header(tuple(numbered), lines, positions, unclear)


def too_wide(request: Request) -> DataError:
    return DataError(
        f"{request.file.name}: it has more than the limit of {limits.COLUMNS:,} columns. "
        "Check that it is a table, and its `format` and `delimiter`."
    )


def _locate(
    wanted: Collection[str], names: Sequence[str], numbered: Sequence[str]
) -> tuple[dict[str, int], dict[str, tuple[str, ...]]]:
    exact: dict[str, list[int]] = {}
    rough: dict[str, list[int]] = {}
    for place, name in enumerate(names):
        exact.setdefault(name, []).append(place)
        rough.setdefault(loose(name), []).append(place)
    spaced = {name: " ".join(name.split()) for name in wanted}
    claimed = {place for name in spaced.values() for place in exact.get(name, ())}
    positions, unclear = {}, {}
    for name, text in spaced.items():
        # "Tax %" is not "Tax" where the var_map names both.
        places = exact.get(text) or [place for place in rough.get(loose(text), ()) if place not in claimed]
        if not places and text not in exact and sum(loose(own) == loose(text) for own in spaced.values()) > 1:
            places = [place for place in rough.get(loose(text), ()) if _signs(names[place]) == _signs(text)]
        if not places and (repeat := re.fullmatch(r"(.+?) ?(?:#(\d+)|_duplicated_(\d+))", text)):
            number = int(repeat[2]) if repeat[2] else int(repeat[3]) + 2
            places = (exact.get(repeat[1]) or rough.get(loose(repeat[1]), []))[max(0, number - 1) : number]
        elif len(places) > 1 and any(own.startswith(f"{name}_duplicated_") for own in wanted):
            places = places[:1]
        if len(places) > 1 and len(same := [p for p in places if _signs(names[p]) == _signs(text)]) == 1:
            places = same
        if len(places) == 1:
            positions[name] = places[0]
        elif places:
            unclear[name] = tuple(numbered[place] for place in places)
    return positions, unclear


def _signs(name: str) -> set[str]:
    return set(name) & set("%#$+<>")


def find_header(head: Sequence[Row], request: Request, merged: Sequence[Span] | None = None) -> Header:
    lines = request.parser.header
    if lines == ():
        return named_header([""] * usual_width(head), request)
    if lines:
        rows = {row.line: row.cells for row in head}
        return named_header(_stacked([Row(line, rows.get(line, ())) for line in lines], merged), request, lines)
    candidates = [row for row in head[:HEAD_ROWS] if any(row.cells)]
    if not candidates:
        return named_header([], request)
    wanted = {loose(re.sub(r"#\d+$|_duplicated_\d+$", "", name)) for name in request.wanted or ()}
    wanted |= {loose(name) for name in request.wanted or ()}
    best, most = None, (0, False)
    for row in candidates:
        # A title can be one of the names; a header has company.
        score = (len(wanted.intersection(map(loose, filter(None, row.cells)))), _filled(row) > 1)
        if score[0] and score > most:
            best, most = row, score
            if score >= (len(wanted), True):
                break
    best = best or _likeliest(candidates)
    return named_header(best.cells, request, (best.line,))


def _filled(row: Row) -> int:
    return sum(map(bool, row.cells))


def _likeliest(rows: Sequence[Row]) -> Row:
    """With no names to look for: the first row that is about as full as the table's, and is mostly words."""
    usual = sorted(map(_filled, rows))[len(rows) * 3 // 4]
    full = [row for row in rows if _filled(row) >= max(min(2, usual), usual * 0.7)]
    wordy = (row for row in full[:3] if sum(bool(_NUMBER.fullmatch(cell)) for cell in row.cells) * 4 <= _filled(row))
    first = next(wordy, full[0])
    return first if first is full[0] or _filled(first) > _filled(full[0]) else full[0]


def usual_width(rows: Sequence[Row]) -> int:
    widths = Counter(len(row.cells) for row in rows if any(row.cells))
    return widths.most_common(1)[0][0] if widths else 0


def _stacked(rows: Sequence[Row], merged: Sequence[Span] | None) -> list[str]:
    width = max(len(row.cells) for row in rows)
    grid = {row.line: [*row.cells, *[""] * (width - len(row.cells))] for row in rows}
    for span in merged or ():
        if span.top in grid and span.left < width and len(rows) > 1:
            for place in range(span.left + 1, min(width, span.right + 1)):
                grid[span.top][place] = grid[span.top][span.left]
    levels = list(grid.values())
    if merged is None:  # saved as text, a merged cell leaves blanks to its right
        for upper in levels[:-1]:
            for place in range(1, width):
                if not upper[place] and levels[-1][place] and levels[-1][place - 1]:
                    upper[place] = upper[place - 1]
    return [" ".join(dict.fromkeys(filter(None, parts))) for parts in zip(*levels, strict=True)]


def columns_to_read(header: Header, request: Request) -> list[int] | None:
    """The positions that the run needs; None is all of them, which `skip` and `totals` must see."""
    if request.wanted is None or request.parser.skip or request.parser.totals:
        return None
    return sorted(set(header.positions.values()))
