"""A workbook's stored numbers as the text that it shows, with no digit rounded away."""

import operator
from decimal import Decimal

import polars as pl

from processor.core.texts import as_text, float_text
from processor.readers.excel.number_formats import NumberFormat, Section
from processor.readers.grids import stored_number
from processor.readers.model import Request

KEPT_DIGITS = 15  # a spreadsheet turns any further digits of a typed number into zeros
_DAY_MS = 86_400_000
_UNIX_DAY, _LAST_DAY, _DAYS_TO_1904 = 25_569, 2_958_465, 1462
_LONGEST_TIME = 10_000  # days; a time of day on a larger number belongs to a date
_COMPARE = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "<>": operator.ne,
}


def shown(numbers: pl.Series, number_format: NumberFormat, from_1904: bool, request: Request) -> pl.Series:
    if len(number_format) == 1 and not number_format[0].condition:
        texts = _in_section(numbers, number_format[0], from_1904, request)
    else:
        texts = _in_section(numbers, Section(), from_1904, request)
        for section in reversed(number_format):
            alternative = _in_section(numbers, section, from_1904, request)
            if section.condition:
                comparison, limit = section.condition
                alternative = alternative.zip_with(_COMPARE[comparison](numbers, limit), texts)
            texts = alternative
    return _with_rounded_ids(numbers, texts, request)


def _in_section(numbers: pl.Series, section: Section, from_1904: bool, request: Request) -> pl.Series:
    if section.kind == "percent":
        return stored_number(float_text(numbers * 100), request) + "%"
    plain = float_text(numbers * 10.0**section.power if section.power else numbers)
    if section.kind == "mask":
        return _masked(plain, section).fill_null(stored_number(plain, request))
    text = stored_number(_padded(plain, section) if section.kind == "padded" else plain, request)
    if section.kind == "date":
        dates = _dates(numbers, from_1904)
        if (is_time := dates.is_null() & (numbers > 0) & (numbers < 1)).any():
            text = _clock(numbers, 0).zip_with(is_time, text)
        return dates.fill_null(text)
    if section.kind == "time":
        return (
            _dates(numbers, from_1904)
            .zip_with(numbers > _LONGEST_TIME, _clock(numbers, section.decimals))
            .fill_null(text)
        )
    return _clock(numbers, section.decimals).fill_null(text) if section.kind == "duration" else text


def _dates(numbers: pl.Series, from_1904: bool) -> pl.Series:
    """Null where a number is no date."""
    # Excel counts a 29 February 1900, which never was.
    days = numbers + _DAYS_TO_1904 if from_1904 else numbers + (numbers < 60).cast(pl.Float64)
    is_real = (numbers >= (0 if from_1904 else 1)) & (days < _LAST_DAY + 1)
    moments = ((days.set(~is_real, None) - _UNIX_DAY) * _DAY_MS).round().cast(pl.Int64, strict=False)
    return as_text(moments.cast(pl.Datetime("ms")))


def _clock(days: pl.Series, decimals: int) -> pl.Series:
    """Hours, minutes and seconds. Where the format shows parts of a second, all to the thousandth are kept."""
    unit = 1 if decimals else 1000
    milliseconds = (days.abs() * (_DAY_MS // unit)).round().cast(pl.Int64, strict=False) * unit
    seconds = milliseconds // 1000
    hour, minute, second = (
        part.cast(pl.String).str.zfill(2) for part in (seconds // 3600, seconds // 60 % 60, seconds % 60)
    )
    clock = hour + ":" + minute + ":" + second
    if decimals:
        fraction = (milliseconds % 1000).cast(pl.String).str.zfill(3)
        clock = clock + "." + fraction.str.strip_chars_end("0").str.pad_end(decimals, "0")
    return ("-" + clock).zip_with(days < 0, clock)


def _masked(plain: pl.Series, section: Section) -> pl.Series:
    """Null where a number is negative or has a fraction."""
    pattern = r"^(\d+)" + "".join(rf"(\d{{{width}}})" for width in section.widths[1:]) + "$"
    first, *later = (literal.replace("$", "$$") for literal in section.literals)
    template = first + "".join(f"${{{group}}}{literal}" for group, literal in enumerate(later, 1))
    return plain.str.extract(r"^(\d+)$").str.zfill(sum(section.widths)).str.replace(pattern, template)


def _padded(plain: pl.Series, section: Section) -> pl.Series:
    whole, fraction = plain.str.splitn(".", 2).struct.unnest()
    padded = whole.str.zfill(section.widths[0]) + "." + fraction.fill_null("").str.pad_end(section.decimals, "0")
    return padded.str.strip_suffix(".")


def _with_rounded_ids(numbers: pl.Series, texts: pl.Series, request: Request) -> pl.Series:
    """A number whose last digits may be lost is handed on with an exponent, as Excel shows it, so it is no id."""
    is_long = (numbers.abs() >= 10.0**KEPT_DIGITS) & numbers.is_finite()
    if not is_long.any():
        return texts
    is_exact = numbers.abs() < 2.0**53
    if (numbers.filter(is_long & is_exact) % 10 != 0).any():  # a 16th digit: no spreadsheet has rounded these
        is_long &= ~is_exact
    long = numbers.filter(is_long)
    spelled = {number: f"{Decimal(repr(number)).normalize():E}" for number in long.unique()}
    exponents = stored_number(long.replace_strict(spelled, return_dtype=pl.String).cast(pl.String), request)
    return texts.clone().scatter(is_long.arg_true(), exponents)
