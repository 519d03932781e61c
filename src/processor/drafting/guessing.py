"""Propose a type that loses nothing, by trying the run's own conversions."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from processor.config.data_types import STRING, DataType
from processor.core.errors import listed
from processor.core.structs import Struct, replace
from processor.core.texts import as_text
from processor.drafting.looking import spelling_of
from processor.drafting.markers import Markers, markers_among, sentinels_in
from processor.drafting.model import Column, Note
from processor.drafting.words import names_a_code, snake_case
from processor.readers.model import TextTable
from processor.values.clues import COMMA
from processor.values.convert import ROUNDED_ID, Converted, convert_for_now
from processor.values.missing import null_words
from processor.values.spelling import Spelling, contains

_Texts = Sequence[tuple[pl.Series, Spelling]]  # distinct ones, for each way of writing them

_INT, _FLOAT, _DATE = DataType("int"), DataType("float"), DataType("date")
_SMALL_WHOLE = r"^(?:0|[1-9][0-9]{0,6})$"
_DATE_LIKE = r"^\d{8}$|\d[-/. ]\w+[-/., ]+\d|^\D{3,}\d.*\d"
# A plus sign, a letter E or 16 digits make a code, which a number would change.
_CODE_LIKE = r"^\+\d{7}|^\d+[eE]\d|^\d{16}|^\d+ \d\d?(?: |$)|^\d+ \d{4}|^\d{4,} \d"
_COUNTED = re.compile(r"(^|_)(year|month|day|hour|minute|week|age|count|total|amount|population)s?(_|$)")
_PLACES = re.compile(r"(^|_)(state|county|city|region|ward|agency|type|group|sex|race|status|flag)$|code|identif")
_COMPOUNDS = (
    (r"^[\d.,]+ ?(?:- |\()[\d.,]+ ?%\)?$", True),
    (r"^-?[\d.,]+ ?(?:[(\[][-\d.,]+ ?(?:[-–,;]|to) ?[-\d.,]+[)\]]|(?:±|\+/-) ?[\d.,]+| \([\d.,]+\))$", False),
)
_FIRST_NUMBER = r"extract:^(-?[\d.,]+)"
_TRUTHS = ({"yes", "no"}, {"y", "n"}, {"true", "false"})


class Guess(Struct, frozen=True, kw_only=True):
    type: DataType = STRING
    format: str = ""
    missing: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    notes: tuple[Note, ...] = ()
    needs_text: bool = False  # the cell says more than its value, so it is kept beside that too


class Compound(NamedTuple):
    example: str
    is_share: bool  # what follows the number can be worked out again


class Survey(NamedTuple):
    column: Column
    filled: int
    examples: list[str]


def survey_column(table: TextTable, place: int) -> Survey:
    texts, sheet = as_text(table.cells[str(place)]), table.sheet
    column = Column(
        headers=[table.header.names[place]],
        texts=[(texts, spelling_of(sheet))],
        implied=sheet.implied.get(place, 0),
    )
    return Survey(column, texts.count(), examples_of(column))


def guess_type(name: str, surveys: Sequence[Survey]) -> Guess:
    return guess([survey.column for survey in surveys], name)


def examples_of(column: Column) -> list[str]:
    found = (text for texts, _ in column.texts[:5] for text in texts.drop_nulls().head(50).to_list())
    return list(dict.fromkeys(found))[:3]


def guess(columns: Sequence[Column], name: str, preferred: DataType | None = None) -> Guess:
    """One type for all of the columns, which have one new name."""
    if fixed := columns[0].fixed_type:
        return Guess(type=DataType(fixed[0]), format=fixed[1])
    errors = tuple(dict.fromkeys(text for column in columns for text in column.errors))
    groups = _distinct(columns)
    texts = pl.concat([texts for texts, _ in groups]) if groups else pl.Series(dtype=pl.String)
    found = Guess() if preferred == STRING or texts.is_empty() else _by_values(texts, groups, columns, name)
    if preferred and (preferred.kind, found.type.kind) in (("float", "int"), ("datetime", "date")):
        found = replace(found, type=preferred)
    if found.type != STRING:
        return replace(found, flags=tuple(dict.fromkeys([*found.flags, *errors])))
    if any(spelling.may_hold_rounded_ids and contains(some, ROUNDED_ID).any() for some, spelling in groups):
        doubt = Note("a spreadsheet may have rounded some of these, as in 1.23E+11", is_doubt=True)
        found = replace(found, format="verbatim", notes=(doubt,))
    return replace(found, missing=(*errors, *_null_words(columns, has_values=len(texts) > 0)))


def _null_words(columns: Sequence[Column], has_values: bool) -> list[str]:
    """Beside other text NA may be a code, but not NaN or NULL."""
    words = ["NaN", "NULL", *([] if has_values else ["NA", "N/A", "n/a", "nan", "null"])]
    texts = pl.concat([pl.Series(dtype=pl.String), *(some for column in columns for some, _ in column.texts)])
    return texts.filter(texts.is_in(words)).unique(maintain_order=True).to_list()


def _distinct(columns: Sequence[Column]) -> _Texts:
    by_spelling: dict[Spelling, list[pl.Series]] = {}
    for texts, spelling in (pair for column in columns for pair in column.texts):
        by_spelling.setdefault(spelling, []).append(texts)
    groups = [(pl.concat(some).drop_nulls().unique(maintain_order=True), way) for way, some in by_spelling.items()]
    groups = [(texts.filter(~null_words(texts, _INT)), spelling) for texts, spelling in groups if len(texts)]
    return [(texts, spelling) for texts, spelling in groups if len(texts)]


def _by_values(texts: pl.Series, groups: _Texts, columns: Sequence[Column], name: str) -> Guess:
    if contains(texts, _SMALL_WHOLE).all() and not any(
        column.implied for column in columns
    ):  # as most of a survey's are
        return Guess() if names_a_code(name) else Guess(type=_INT)
    if not contains(texts, r"\d").any():
        words = {text.lower() for text in texts.head(10)}
        is_truth = len(texts) <= 10 and (words in _TRUTHS or words <= {"true", "false"})
        return Guess(type=DataType("bool")) if is_truth else Guess()
    if found := _as_date(texts, groups, snake_case(name)):
        return found
    if _is_code(texts, columns, name):
        return Guess()
    if compound := compound_in(texts):
        first = [(some.str.extract(r"^(-?[\d.,]+)"), spelling) for some, spelling in groups]
        if kind := _number_type([(some.drop_nulls(), spelling) for some, spelling in first]):
            why = Note(f'the first number of cells such as "{compound.example}"')
            marks = tuple(texts.filter(~contains(texts, r"^-?[\d.,]*\d")))
            return Guess(type=kind, format=_FIRST_NUMBER, flags=marks, notes=(why,), needs_text=not compound.is_share)
    return _as_number(texts, groups, columns, name)


def compound_in(texts: pl.Series) -> Compound | None:
    """Whether most cells hold a count with its share, or an estimate with its interval."""
    figures = texts.filter(contains(texts, r"^-?[\d.,]*\d"))
    for pattern, is_share in _COMPOUNDS if len(figures) >= len(texts) - 5 else ():
        fits = contains(figures, pattern)
        if fits.sum() * 2 > len(figures) and (fits | contains(figures, r"^-?[\d.,]+$")).all():
            return Compound(figures.filter(fits)[0], is_share)
    return None


def _is_code(texts: pl.Series, columns: Sequence[Column], name: str) -> bool:
    if any(column.implied for column in columns):
        return False
    if (
        names_a_code(name)
        and not contains(texts, r"^\$?\d{1,3}(?:,\d{3})+$").any()
        or contains(texts, _CODE_LIKE).any()
    ):
        return True
    if not contains(texts, r"^-?0\d+$").any():
        return False
    words = [snake_case(text) for text in (name, columns[0].label) if text]
    if any(names_a_code(text) or _PLACES.search(text) for text in words):
        return True
    is_counted = any(_COUNTED.search(text) for text in words)
    return not (is_counted or all(column.is_zero_padded for column in columns) or contains(texts, r"\.").any())


def _as_date(texts: pl.Series, groups: _Texts, name: str) -> Guess | None:
    """Whether the order of day and month is clear shows only in a run, where other columns and files may settle it."""
    is_named = bool(re.search(r"date|datum|dt(_|$)|dob|day|month|time", name))
    fits = contains(texts, _DATE_LIKE)
    is_month = "month" in name and not names_a_code(name) and contains(texts, r"^\d{4}[-/]\d\d$").all()
    # Eight digits are a date only under a name that says so.
    if not is_month and (fits.sum() * 2 < len(texts) or not is_named and contains(texts, r"^[\d,]+(\.\d+)?$").any()):
        return None
    words = texts.filter(~contains(texts, r"\d"))
    if len(words) > 8 or not any(_tried(some.head(20), _DATE, spelling).values[0].count() for some, spelling in groups):
        return None
    dated = [(some.filter(contains(some, r"\d")), spelling) for some, spelling in groups]
    converted = [_tried(some, _DATE, spelling) for some, spelling in dated if len(some)]
    misfits = [text for each in converted if each.raw is not None for text in each.raw]
    # Those that are dates in the other order may be another file's.
    if misfits and _tried(pl.Series(misfits), _DATE, Spelling()).bad_rows is not None:
        if len(misfits) * 2 > len(texts) or not is_named and len(misfits) * 10 > len(texts):
            return None
        return Guess(notes=(Note(f"kept as text, since not every value is a date: {_quoted(misfits)}", True),))
    has_times = any(each.counts.get("time of day left out") for each in converted)
    notes = (Note(f"dates, with {_quoted(words.to_list())} kept in the flag column"),) if len(words) else ()
    return Guess(type=DataType("datetime") if has_times else _DATE, flags=tuple(words), notes=notes)


def _as_number(texts: pl.Series, groups: _Texts, columns: Sequence[Column], name: str) -> Guess:
    if contains(texts.head(300), r"^\W{0,2}\d").sum() * 10 < min(300, len(texts)):
        return Guess()
    is_share = contains(texts, r"\d ?%$")
    formats = ("percent",) if is_share.any() and (is_share | ~contains(texts, r"\d")).all() else ()
    converted = [_tried(some, _FLOAT, spelling, formats) for some, spelling in groups]
    misfits = list(dict.fromkeys(text for each in converted if each.raw is not None for text in each.raw))
    markers = markers_among(misfits, len(texts) - len(misfits), snake_case(name)) if misfits else Markers()
    if markers is None:
        doubt = Note(f"kept as text, since not every value is a number: {_quoted(misfits)}", is_doubt=True)
        return Guess(notes=(doubt,) if len(misfits) * 10 <= len(texts) and not _PLACES.search(name) else ())
    numbers = [(markers.taken_from(some), spelling) for some, spelling in groups]
    kind = _FLOAT if formats else _number_type(numbers)
    if kind is None:
        return Guess()
    markers = markers.plus(sentinels_in(pl.concat([some for some, _ in numbers])))
    found = Guess(type=kind, format="".join(formats), missing=markers.blanks, flags=markers.flags, notes=markers.notes)
    if (implied := max(column.implied for column in columns)) and not contains(texts, "[.,]").any():
        doubt = Note(f"the layout declares {implied} decimals that the values do not show", is_doubt=True)
        return replace(found, type=_FLOAT, format=f"implied:{implied}", notes=(*found.notes, doubt))
    return found


def _number_type(groups: _Texts) -> DataType | None:
    """A point or a comma that marks decimals makes a float, even in 94.0."""
    groups = [(texts, spelling) for texts, spelling in groups if len(texts)]
    has_decimals = any(
        contains(texts, r",\d" if spelling.settled == COMMA else r"\.\d").any() for texts, spelling in groups
    )
    for kind in (_FLOAT,) if has_decimals else (_INT, _FLOAT):
        if all(_tried(texts, kind, spelling).bad_rows is None for texts, spelling in groups):
            return kind
    return None


def _tried(texts: pl.Series, kind: DataType, spelling: Spelling, formats: tuple[str, ...] = ()) -> Converted:
    return convert_for_now(texts, kind, formats, spelling if kind.is_number else replace(spelling, settled=None))


def _quoted(texts: Sequence[str]) -> str:
    return listed((f'"{text[:40]}"' for text in texts), 3)
