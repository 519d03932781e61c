"""Give a column its type. A value that cannot be read is never passed off as null."""

from collections import Counter

import polars as pl

from processor.config.data_types import DataType
from processor.core.structs import Struct, field, replace
from processor.core.tables import where
from processor.core.texts import as_text
from processor.values.ages import read_ages
from processor.values.clues import Basis, Choice, Largest, Scale, ShortYears, UnclearError, doubt
from processor.values.dates import read_dates
from processor.values.flags import extracted, flags_apart, listed_flags_apart
from processor.values.missing import null_counts, null_words, without_missing, without_missing_numbers
from processor.values.numbers import EXACT_FLOATS, read_numbers
from processor.values.spelling import Spelling, Typed, by_distinct, contains

ROUNDED_ID = r"^\d(?:[.,]\d+)?[eE]\+\d\d$"
_FIRST_ROWS = 20_000  # which most often have the example, and are searched first
_TRUTHS = dict.fromkeys(["yes", "y", "true", "t", "1", "1.0"], True)
_TRUTHS |= dict.fromkeys(["no", "n", "false", "f", "0", "0.0"], False)


class Converted(Struct, kw_only=True):
    values: list[pl.Series]
    texts: pl.Series | None = None  # what was typed, where the column did not have its type already
    flags: pl.Series | None = None
    counts: Counter[str] = field(default_factory=Counter)
    bad_rows: pl.Series | None = None
    raw: pl.Series | None = None  # of the bad rows
    swapped: pl.Series | None = None  # of the bad rows: true where a spreadsheet may have turned the date round
    choice: Choice | None = None
    short_years: ShortYears | None = None

    def row_of(self, example: str) -> int:
        """Where a text that is given as evidence first stands. A date's may lack its time of day."""
        assert self.texts is not None
        for texts in (self.texts.head(_FIRST_ROWS), self.texts):
            if (row := texts.index_of(example)) is not None:
                return row
            if self.values[0].dtype.is_temporal() and len(rows := texts.str.starts_with(example).arg_true()):
                return int(rows[0])
        return 0

    def scale(self, may_hold_percentages: bool) -> Scale:
        values = self.values[0]
        if self.texts is None or not may_hold_percentages or not (is_percentage := contains(self.texts, "%")).any():
            return Scale(None, _largest(values))
        return Scale(_largest(where(is_percentage, values)), _largest(where(~is_percentage, values)))


def _largest(values: pl.Series) -> Largest | None:
    row = values.arg_max() if values.count() else None
    return None if row is None else Largest(float(values[row]), row)


def convert(column: pl.Series, kind: DataType, formats: tuple[str, ...], spelling: Spelling) -> Converted:
    """Raises UnclearError where two readings fit the column."""
    converted = convert_for_now(column, kind, formats, spelling)
    if (choice := converted.choice) and choice.basis is Basis.UNCLEAR and choice.turnable:
        raise UnclearError(choice.turnable.example, doubt(choice.question, choice.turnable.example))
    return converted


def convert_for_now(
    column: pl.Series, kind: DataType, formats: tuple[str, ...], spelling: Spelling, are_codes: bool = False
) -> Converted:
    """Where the result's `choice` is unclear, its values are a guess: settle it, and convert the column again."""
    if column.dtype != pl.String:
        needs_text = formats or spelling.missing or spelling.flags or spelling.extract
        if not needs_text and (values := _without_text(column, kind)) is not None:
            return Converted(values=[values])
        date_formats = () if column.dtype.is_temporal() else spelling.date_formats
        spelling = replace(spelling, decimal=".", stored_values=True, date_formats=date_formats)
    raw, counts = without_missing(as_text(column), spelling.missing, as_numbers=are_codes or kind.kind != "string")
    if spelling.flags:
        converted = _with_flags(raw, kind, formats, spelling)
    else:
        converted = _converted(raw, kind, formats, spelling)
    converted.counts.update(counts)
    if converted.bad_rows is not None and (spelling.flags or spelling.extract):  # which have cut the texts
        converted.raw = raw.gather(converted.bad_rows)
    return converted


def _without_text(column: pl.Series, kind: DataType) -> pl.Series | None:
    """Stored values that fit the type exactly. SAS and SPSS store even whole numbers as floats."""
    if column.dtype.is_float() and not column.is_finite().all() or kind.kind == "age-range":
        return None
    if column.dtype == kind.dtype:
        return column
    if {column.dtype, kind.dtype} == {pl.Int64(), pl.Float64()}:
        values = column.cast(kind.dtype, strict=False)
        is_small = (column.cast(pl.Float64).abs() < EXACT_FLOATS).all()
        return values if is_small and (values.cast(column.dtype) == column).all() else None
    return None


def _with_flags(raw: pl.Series, kind: DataType, formats: tuple[str, ...], spelling: Spelling) -> Converted:
    """Typed twice if need be, since the values beside flags are evidence of how the column is to be read."""
    assert spelling.flags
    texts, flags = listed_flags_apart(raw, spelling.flags)
    if kind.kind == "string" and not spelling.extract:
        texts, beside = flags_apart(texts, spelling.flags, of_words=True)
        converted = _converted(texts, kind, formats, spelling)
        flags = flags.fill_null(beside)
    else:
        converted = _converted(texts, kind, formats, spelling)
        misfits = converted.values[0].is_null() & texts.is_not_null()
        if misfits.any():
            values, beside = flags_apart(where(misfits, texts), spelling.flags)
            converted = _converted(values.zip_with(misfits, texts), kind, formats, spelling)
            flags = flags.fill_null(beside)
    converted.flags = flags if converted.bad_rows is None else flags.scatter(converted.bad_rows, None)
    converted.counts["flagged"] = converted.flags.count()
    return converted


def _converted(texts: pl.Series, kind: DataType, formats: tuple[str, ...], spelling: Spelling) -> Converted:
    counts: Counter[str] = Counter()
    wanted = texts
    if spelling.extract:
        groups = extracted(texts, spelling.extract)
        counts["null: nothing to extract"] = int((groups == "").sum())
        wanted, missing = without_missing(where(groups != "", groups), spelling.missing, kind.kind != "string")
        counts.update(missing)
        texts = wanted.zip_with(groups.is_not_null(), texts)
    typed = _typed(wanted, kind, formats, spelling)
    converted = Converted(
        values=typed.values, texts=wanted, counts=counts, choice=typed.choice, short_years=typed.short_years
    )
    counts.update(typed.counts)
    if typed.values[0].null_count() > texts.null_count():
        is_unread = typed.values[0].is_null() & texts.is_not_null()
        rows, unread = is_unread.arg_true(), texts.filter(is_unread)
        is_null_word = null_words(unread, kind)
        counts.update(null_counts(unread.filter(is_null_word)))
        if not is_null_word.all():
            converted.bad_rows, converted.raw = rows.filter(~is_null_word), unread.filter(~is_null_word)
            converted.swapped = None if typed.swapped is None else typed.swapped.gather(converted.bad_rows)
    if kind.is_number and spelling.missing and not formats:
        converted.values[0], missing = without_missing_numbers(converted.values[0], wanted, spelling.missing)
        counts.update(missing)
    return converted


def _typed(texts: pl.Series, kind: DataType, formats: tuple[str, ...], spelling: Spelling) -> Typed:
    if kind.is_number:
        return read_numbers(texts, kind, formats, spelling)
    if kind.kind in ("date", "datetime"):
        return read_dates(texts, kind.kind == "datetime", formats, spelling)
    if kind.kind == "age-range":
        return read_ages(texts)
    if kind.kind == "bool":
        return Typed([by_distinct(texts, lambda some: some.str.to_lowercase().replace_strict(_TRUTHS, default=None))])
    if spelling.may_hold_rounded_ids and not formats and (rounded := contains(texts, ROUNDED_ID)).any():
        return Typed([where(~rounded, texts)])
    return Typed([texts])
