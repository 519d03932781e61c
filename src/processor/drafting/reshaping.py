"""Tables laid out for the eye: headers that are values, and labels that are written once."""

import re
from collections.abc import Sequence
from functools import lru_cache

import polars as pl

from processor.core.errors import listed
from processor.core.structs import Struct, field
from processor.core.texts import loose
from processor.drafting.figures import figures_of
from processor.drafting.model import DraftedSetting, Note, Piece
from processor.drafting.paths import escaped
from processor.drafting.words import MONTH, YEAR, names_a_code, snake_case
from processor.table_finder.labels import Label, label_of

# Each with the name of its column. The first that a header holds is its period.
_PERIODS = (
    ("date", rf"{YEAR}-\d\d-\d\d|\d\d?[/.]\d\d?[/.](?:\d\d)?\d\d"),
    ("period", rf"{YEAR}[-/–](?:\d\d)?\d\d|{YEAR}[- _]?[QM]\d\d?|Q[1-4][- _]?{YEAR}|{MONTH}\.?[- _](?:\d\d)?\d\d"),
    ("year", r"(?:1[89]|20)\d\d"),
    ("month", rf"(?<![A-Za-z]){MONTH}(?![A-Za-z])"),
)
_ELECTION = re.compile(r"(?i)election|ballot|precinct|\bvotes?\b|\bwahl")
_MOST_MEASURES = 40


class Unpivot(Struct, frozen=True, kw_only=True):
    capture: str
    regexes: dict[str, str]  # by the name of the values
    why: Note
    total: str | None = None  # the header of the columns' sum, which would be repeated on each of their rows
    captured: dict[str, tuple[str, str]] = field(default_factory=dict)  # header: its values' name, and its capture


@lru_cache(maxsize=1 << 16)
def period_in(header: str) -> tuple[str, str, str] | None:
    """Its column's name, the period, and a regex for the headers that differ from this one only in the period."""
    for name, pattern in _PERIODS:
        if found := re.search(rf"(?<!\d)(?:{pattern})(?!\d)", header):
            before, *after = map(escaped, header.split(found[0]))
            return name, found[0], f"^{before}(?P<{name}>{pattern}){f'(?P={name})'.join(after)}$"
    return None


def periods_as_columns(headers: Sequence[str]) -> Unpivot | None:
    if any(re.search(r"#\d+$", header) for header in headers):  # columns that belong to a period, and do not name it
        return None
    series: dict[tuple[str, str], dict[str, str]] = {}
    for header in headers:
        if found := period_in(header):
            series.setdefault((found[0], found[2]), {})[header] = found[1]
    series = {key: periods for key, periods in series.items() if len(periods) >= _fewest(periods)}
    if not series or len(series) > _MOST_MEASURES or len({name for name, _ in series}) > 1:
        return None
    is_bare = any(header == period for periods in series.values() for header, period in periods.items())
    if not is_bare and sum(map(len, series.values())) * 2 < len(headers):
        return None
    taken = {loose(header) for header in headers}
    kind = next(iter(series))[0]
    capture = kind if kind not in taken else f"column_{kind}"
    regexes: dict[str, str] = {}
    captured: dict[str, tuple[str, str]] = {}
    for (_, regex), periods in series.items():
        name = _measure(*next(iter(periods.items())))
        while loose(name) in taken or name in regexes:
            name += "_value"
        regexes[name] = regex.replace(f"(?P<{kind}>", f"(?P<{capture}>").replace(f"(?P={kind})", f"(?P={capture})")
        captured |= {header: (name, period) for header, period in periods.items()}
    totals = [header for header in headers if header not in captured and label_of(header) >= Label.BARE]
    return Unpivot(
        capture=capture,
        regexes=regexes,
        why=Note(f"the headers {listed(captured, 3)} name a {kind} each, so these columns become rows"),
        total=totals[0] if len(totals) == 1 and len(regexes) == 1 else None,
        captured=captured,
    )


def _fewest(periods: dict[str, str]) -> int:
    return 2 if all(header == period for header, period in periods.items()) else 3


def _measure(header: str, period: str) -> str:
    words = [word for word in snake_case(header.replace(period, " ")).split("_") if word != "column"]
    return "_".join(word for word in words if word not in ("yr", "fy", "year", "x", "y", "cy", "in")) or "value"


def parts_of_total(cells: pl.DataFrame, title: str) -> Unpivot | None:
    """Columns side by side that add up to a column called Total, in nearly every row."""
    headers = cells.columns
    totals = [place for place, header in enumerate(headers) if _is_total(header)]
    if len(totals) != 1 or not cells.height:
        return None
    (place,) = totals
    figures = figures_of(cells.head(500))
    for side in (range(place - 1, 0, -1), range(place + 1, len(headers))):
        rest = figures.to_series(place)
        for count, other in enumerate(side, 1):
            rest = rest - figures.to_series(other).fill_null(0)
            following = side[count] if count < len(side) else None
            is_last = (
                following is None or figures.to_series(following).sum() or not figures.to_series(following).count()
            )
            if count > 1 and is_last and (rest == 0).sum() > 0.95 * cells.head(500).height:
                return as_values([headers[part] for part in sorted(side[:count])], headers, headers[place], title)
    return None


def _is_total(header: str) -> bool:
    return label_of(header) >= Label.BARE or bool(re.fullmatch(r"(?i)total (votes|ballots)( cast)?", header))


def as_values(parts: Sequence[str], headers: Sequence[str], total: str | None, title: str) -> Unpivot | None:
    is_election = _ELECTION.search(" ".join([title, *headers]))
    capture, name = ("candidate", "votes") if is_election else ("category", "value")
    if {capture, name} & {*map(loose, headers)}:
        return None
    evidence = f'they add up to "{total}"' if total else "they differ from file to file"
    return Unpivot(
        capture=capture,
        regexes={name: f"(?P<{capture}>.+)"},
        why=Note(f"each column that the var_map does not name is one {capture}, since {evidence}", total is None),
        total=total,
        captured={header: (name, header) for header in parts},
    )


def labels_written_once(pieces: Sequence[Piece]) -> DraftedSetting | None:
    """Of pieces with one header: the first columns, where a blank stands for the label above it."""
    gapped = [piece for piece in pieces if piece.cells.width > 1 and piece.cells.to_series().null_count()][:10]
    found = [_outline(piece.cells.head(min(piece.leading_rows, 5000))) for piece in gapped]
    if not found or not all(found):
        return None
    headers = min(found, key=len)
    column = gapped[0].cells[headers[0]].head(gapped[0].leading_rows)
    example = f'"{column[0]}" stands once, above {column.slice(1).is_not_null().arg_max() or 0:,} blank cells'
    is_sure = all(_has_recurring_rows(piece.cells.head(piece.leading_rows), len(headers)) for piece in gapped)
    why = f"{listed(headers)}: {example}, so blanks are taken to repeat the label above"
    return DraftedSetting(headers, Note(why, is_doubt=not is_sure))


def _outline(cells: pl.DataFrame) -> list[str]:
    headers: list[str] = []
    for column in cells.get_columns()[:-1][:4]:
        is_filled = column.is_not_null()
        heads_blanks = (is_filled & ~is_filled.shift(-1, fill_value=True)).sum()
        labels = cells.select(*(pl.nth(place).forward_fill() for place in range(len(headers) + 1))).filter(is_filled)
        is_once = labels.n_unique() == labels.height > 1
        if not (is_once and is_filled[0] and heads_blanks >= 0.5 * labels.height):
            break
        if headers and (cells[headers[-1]].is_not_null() & ~is_filled).any() and not names_a_code(column.name):
            break
        headers.append(column.name)
    beside = cells.to_series(len(headers))
    return headers if beside.count() >= 0.95 * len(beside) else []


def _has_recurring_rows(cells: pl.DataFrame, labels: int) -> bool:
    """Without the labels the next column repeats, and with them it tells the rows apart."""
    keys = cells.select(*(pl.nth(place).forward_fill() for place in range(labels)), pl.nth(labels))
    return keys.n_unique() >= 0.98 * keys.height and keys.to_series(labels).n_unique() < keys.height
