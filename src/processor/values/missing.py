"""Texts and numbers that mean null. Each is counted by its text."""

import re
from functools import cache

import polars as pl

from processor.config.data_types import DataType
from processor.core.tables import where
from processor.values.spelling import contains

_NULL_WORDS = "na|n/a|nan|none|null"
# Not 007, which is a code, nor 9.999, which may be thousands.
_PLAIN_NUMBER = re.compile(r"(?![-0-9]{1,4}\.[0-9]{3}$)-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?")


def null_counts(texts: pl.Series) -> dict[str, int]:
    if not len(texts):
        return {}
    return {f'null: "{text}"': count for text, count in sorted(texts.alias("text").value_counts().iter_rows())}


def null_words(texts: pl.Series, kind: DataType) -> pl.Series:
    """Which of the texts that do not fit the type are null all the same."""
    if kind.kind == "string":
        return texts.is_null()
    return contains(texts, f"(?i)^(?:{_NULL_WORDS}{'|unknown|unk|not known' * (kind.kind == 'age-range')})$")


def without_missing(
    texts: pl.Series, missing: tuple[str, ...], as_numbers: bool = False
) -> tuple[pl.Series, dict[str, int]]:
    """`as_numbers` lets -999 take -999.0 too."""
    if not missing or not (is_missing := texts.is_in(_spellings(missing) if as_numbers else list(missing))).any():
        return texts, {}
    return where(~is_missing, texts), null_counts(texts.filter(is_missing))


@cache
def _spellings(missing: tuple[str, ...]) -> list[str]:
    whole = [re.sub(r"\.0+$", "", text) for text in missing if re.fullmatch(r"-?[0-9]+(\.0|\.00|\.0{4,})?", text)]
    return [*missing, *(number + end for number in whole for end in ("", ".0", ".00", ",0", ",00"))]


def without_missing_numbers(
    values: pl.Series, texts: pl.Series, missing: tuple[str, ...]
) -> tuple[pl.Series, dict[str, int]]:
    """A listed number is missing however it is written: -999.000, (999) and -0999."""
    numbers = [float(text) for text in missing if _PLAIN_NUMBER.fullmatch(text)]
    if not numbers or not (is_missing := values.cast(pl.Float64).is_in(numbers)).any():
        return values, {}
    return where(~is_missing, values), null_counts(texts.filter(is_missing))
