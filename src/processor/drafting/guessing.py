"""Propose a type that loses nothing, by trying the run's own conversions."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from processor.config.data_types import STRING, DataType
from processor.core.texts import as_text
from processor.readers.model import TextTable
from processor.values.convert import convert
from processor.values.spelling import Spelling, UnclearError

SKETCH = 2000
_ORDERS = [f"%{a}{gap}%{b}{gap}%{year}" for gap in "/-." for a, b in ("md", "dm") for year in "Yy"]
_CODES = re.compile(
    r"(^|_)(id|ids|no|num|nbr|number|code|cd|key|zip|zipcode|zip\d|postal|postcode|fips|geoid|ssn|ein|phone|fax|pin|"
    r"apn|acct|"
    r"account|parcel|tract|block|lot|bbl|class|district)(_\d+)?$|^(zip|fips|phone)|(par|case|acct|own|owner|prop|"
    r"geo|object)(id|no|num)$"
)
_PLACEHOLDER = r"(?i)^(?:[-–—.*?$ ]+|n/r|#.+[!?A]|\(formula\))$"


@dataclass
class Survey:
    """What is remembered of one column of one file."""

    rows: int
    filled: int
    distinct: int
    examples: list[str]
    sketch: frozenset[int]  # its smallest hashes, by which the overlap of two columns is estimated
    fits: set[tuple[str, str]] = field(default_factory=set)  # type and format
    is_unclear: bool = False
    placeholders: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    implied: int = 0
    is_rounded: bool = False


@dataclass(frozen=True)
class Guess:
    type: DataType
    format: str = ""
    missing: tuple[str, ...] = ()
    review: str = ""


def snake_case(name: str) -> str:
    plain = "".join(letter for letter in unicodedata.normalize("NFKD", name) if not unicodedata.combining(letter))
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", plain.replace("%", " pct "))
    return re.sub(r"[\W_]+", "_", spaced).strip("_").lower() or "column"


def survey_column(table: TextTable, place: int) -> Survey:
    sheet = table.sheet
    column = as_text(table.cells[str(place)]) if str(place) in table.cells else pl.Series(dtype=pl.String)
    texts = column.drop_nulls().unique(maintain_order=True)
    survey = Survey(
        table.cells.height,
        column.count(),
        len(texts),
        texts.head(3).to_list(),
        frozenset(texts.hash().bottom_k(SKETCH)),
    )
    survey.errors = table.bad_cells.filter(pl.col("column") == str(place))["raw"].unique(maintain_order=True).to_list()
    is_placeholder = texts.str.contains(_PLACEHOLDER)
    survey.placeholders, texts = texts.filter(is_placeholder).to_list(), texts.filter(~is_placeholder)
    spelling = Spelling(mark_is_open=sheet.mark_is_open, stored_values=sheet.stored_values)
    survey.is_rounded = (
        sheet.may_hold_rounded_ids
        and convert(texts, STRING, (), replace(spelling, may_hold_rounded_ids=True)).bad_rows is not None
    )
    if not texts.str.contains("[.,]").any():
        survey.implied = sheet.implied.get(place, 0)

    def fits(kind: str, own: str = "") -> bool:
        for some in (texts.head(20), texts):  # most fail at once
            try:
                converted = convert(some, DataType(kind), (own,) if own else (), spelling)
            except UnclearError:
                if len(some) < len(texts):
                    continue
                survey.is_unclear = True
                return False
            if converted.bad_rows is not None or converted.counts.get("time of day left out"):
                return False
        return converted.values[0].count() > 0

    # Leading zeros, a plus sign, a letter E or 16 digits make a code, which a number would change.
    if texts.str.contains(r"\d").any():
        is_code = texts.str.contains(r"^-?0\d|^\+|^\d+[eE]\d|^\d{16}|^\d+ \d").any() or survey.is_rounded
        tried = [] if is_code and not survey.implied else [("int", ""), ("float", "")]
        tried += [("float", "percent")] if texts.str.ends_with("%").all() else []
        if texts.str.contains(r"^\d{8}$|\d[-/. ]\w+[-/., ]+\d|^\D{3,}\d.*\d").any():
            tried += [("date", ""), ("datetime", "")]
        survey.fits = {pair for pair in tried if fits(*pair)}
        if survey.is_unclear or {("date", ""), ("datetime", "")} & survey.fits:
            survey.fits |= {("date", own) for own in _ORDERS if own[2] in texts[0] and fits("date", own)}
    elif texts.str.contains("(?i)^(yes|no|y|n|true|false)$").all() and len(texts):
        survey.fits = {("bool", "")}
    return survey


def guess_type(name: str, surveys: Sequence[Survey], preferred: DataType | None = None) -> Guess:
    errors = tuple(dict.fromkeys(text for survey in surveys for text in survey.errors))
    missing = tuple(dict.fromkeys([*errors, *(text for survey in surveys for text in survey.placeholders)]))
    filled = [survey for survey in surveys if survey.distinct > len(survey.placeholders)]
    fits = set.intersection(*(survey.fits for survey in filled)) if filled else set()
    word = snake_case(name)
    if preferred == STRING or preferred is None and _CODES.search(word):
        fits = set()
    # Eight digits are a date only under a name that says so.
    if not re.search(r"date|dt\b|dob|day", word) and all(
        text.isdigit() for survey in filled for text in survey.examples
    ):
        fits = {pair for pair in fits if not pair[0].startswith("date")}
    null_note = f"{' and '.join(missing)} taken to mean null" if missing else ""
    if implied := max((survey.implied for survey in filled), default=0):
        if ("float", "") in fits:
            return Guess(
                DataType("float"),
                f"implied:{implied}",
                missing,
                f"the layout declares {implied} decimals that the values do not show",
            )
    orders = sorted(pair for pair in fits if pair[0] == "date" and pair[1])
    choices = [
        ("date", ""),
        ("datetime", ""),
        *orders[: len(orders) == 1],
        ("int", ""),
        ("float", "percent"),
        ("float", ""),
        ("bool", ""),
    ]
    if preferred and preferred.kind in ("float", "datetime"):
        choices.insert(0, (preferred.kind, ""))
    if chosen := next((pair for pair in choices if pair in fits), None):
        return Guess(DataType(chosen[0]), chosen[1], missing, null_note)
    if any(survey.is_rounded for survey in surveys):
        return Guess(STRING, "verbatim", errors, "a spreadsheet may have rounded some of these, as in 1.23E+11")
    unclear = (
        "its day and month order, or its decimal mark, is unclear: give it a type and a format"
        if any(survey.is_unclear for survey in surveys)
        else ""
    )
    return Guess(STRING, "", errors, unclear or (f"{' and '.join(errors)} taken to mean null" if errors else ""))


def overlap(one: frozenset[int], other: frozenset[int]) -> float:
    """The share of the smaller column's values that the other has too."""
    if not one or not other:
        return 0
    bound = min((max(own) for own in (one, other) if len(own) >= SKETCH), default=1 << 64)
    one, other = (frozenset(value for value in own if value <= bound) for own in (one, other))
    return len(one & other) / max(1, min(len(one), len(other)))
