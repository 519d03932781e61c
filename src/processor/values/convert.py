"""Give a column its type. A value that cannot be read is never passed off as null."""

from dataclasses import dataclass, field, replace

import polars as pl

from processor.config.data_types import DataType
from processor.core.errors import Where
from processor.core.tables import where
from processor.core.texts import as_text
from processor.values.ages import read_ages
from processor.values.dates import read_dates
from processor.values.numbers import read_numbers
from processor.values.spelling import Spelling, Typed, by_distinct, evaluate

_NULL_WORDS = ["na", "n/a", "none", "null"]
_TRUTHS = dict.fromkeys(["yes", "y", "true", "t", "1", "1.0"], True) | dict.fromkeys(
    ["no", "n", "false", "f", "0", "0.0"], False
)
_ROUNDED_ID = r"^\d(?:[.,]\d+)?E\+\d\d$"
_REMEDIES = {
    "number": "If the text means no value, list it in `missing`; correct a typo with `replace`; or change data_type.",
    "date": (
        "Give the var_map row a `format` such as %m/%d/%Y, or excel for day numbers; if the text means no value, "
        "list it in `missing`."
    ),
    "other": "If the text means no value, list it in `missing`; or correct it with `replace`.",
    "rounded": (
        "Get the file again with that column saved as text. If it is a real code, set the row's format to verbatim."
    ),
    "percent": "Set the var_map row's format to percent, and its type to float.",
}


@dataclass
class Converted:
    values: list[pl.Series]
    counts: dict[str, int] = field(default_factory=dict)
    bad_rows: pl.Series | None = None
    raw: pl.Series | None = None


def without_missing(texts: pl.Series, missing: tuple[str, ...]) -> tuple[pl.Series, dict[str, int]]:
    if not missing or not (is_missing := texts.is_in(list(missing))).any():
        return texts, {}
    counts = texts.filter(is_missing).alias("text").value_counts().sort("text")
    return where(~is_missing, texts), {f'null: "{text}"': count for text, count in counts.iter_rows()}


def convert(column: pl.Series, kind: DataType, formats: tuple[str, ...], spelling: Spelling) -> Converted:
    if column.dtype != pl.String:
        fits = column.dtype == kind.dtype and kind.kind != "age-range" and not formats and not spelling.missing
        if fits and not (column.dtype.is_float() and not column.is_finite().all()):
            return Converted([column])
        is_date = column.dtype.is_temporal()
        spelling = replace(
            spelling, decimal=".", stored_values=True, date_formats=() if is_date else spelling.date_formats
        )
    texts, counts = without_missing(as_text(column), spelling.missing)
    typed = _typed(texts, kind, formats, spelling)
    result = Converted(typed.values, counts | typed.counts)
    if typed.values[0].null_count() == texts.null_count():
        return result
    rows = (typed.values[0].is_null() & texts.is_not_null()).arg_true()
    raw = texts.gather(rows)
    is_null_word = raw.str.to_lowercase().is_in(
        [*_NULL_WORDS, *["unknown", "unk", "not known"] * (kind.kind == "age-range")]
    )
    for text, count in raw.filter(is_null_word).alias("text").value_counts().sort("text").iter_rows():
        result.counts[f'null: "{text}"'] = count
    if not is_null_word.all():
        result.bad_rows, result.raw = rows.filter(~is_null_word), raw.filter(~is_null_word)
    return result


def _typed(texts: pl.Series, kind: DataType, formats: tuple[str, ...], spelling: Spelling) -> Typed:
    if kind.is_number:
        return read_numbers(texts, kind, formats, spelling)
    if kind.kind in ("date", "datetime"):
        return read_dates(texts, kind.kind == "datetime", formats, spelling)
    if kind.kind == "age-range":
        return read_ages(texts)
    if kind.kind == "bool":
        return Typed([by_distinct(texts, lambda some: some.str.to_lowercase().replace_strict(_TRUTHS, default=None))])
    if spelling.may_hold_rounded_ids and not formats and (rounded := texts.str.contains(_ROUNDED_ID)).any():
        return Typed([where(~rounded, texts)])
    return Typed([texts])


def explained(raw: pl.Series, kind: DataType, place: Where) -> tuple[pl.Series, pl.Series]:
    """The cause and the remedy for each text that could not be read."""
    article = "an" if kind.kind[0] in "ai" else "a"
    usual = "number" if kind.is_number else "date" if kind.kind.startswith("date") else "other"
    text = pl.first()
    why = (
        pl.when(text.str.contains(_ROUNDED_ID) & (kind.kind in ("string", "int", "decimal")))
        .then(1)
        .when(text.str.contains(r"\d ?%$") & kind.is_number)
        .then(2)
        .otherwise(0)
    )
    causes = [f"not {article} {kind}", "a long number that a spreadsheet has rounded", f"not {article} {kind}"]
    remedies = [f"{_REMEDIES[reason]} ({place})" for reason in (usual, "rounded", "percent")]
    reasons = evaluate(raw, why)
    return pl.Series(causes).gather(reasons), pl.Series(remedies).gather(reasons)
