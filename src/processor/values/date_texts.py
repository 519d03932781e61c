"""The texts of dates and times, each read by itself: by a format, or in every way that a common spelling allows."""

import re
from typing import NamedTuple, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from processor.core.tables import where
from processor.values.clues import DAY_FIRST, MONTH_FIRST
from processor.values.spelling import contains, evaluate

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {name[:size]: str(n) for n, name in enumerate(_MONTHS.split(), 1) for size in (3, 9)} | {"sept": "9"}
_CLOCK = r"(?i)(?:T|,?\s+(?:at\s+)?|:)\d{1,2}:\d\d.*$"
_PLAIN_CLOCK = r"[0-9][ T](?:[01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9]$"
_DIGIT_AND_GAP = [int.from_bytes(f"{digit}{gap}".encode()) for digit in range(10) for gap in " T"]
_MIDNIGHT, _LARGEST_DIGITS, _TOP_BITS = np.frombuffer(b"00:00:00" + b"29:59:59" + b"\x80" * 8, "<u8")
_TIME = (
    r"(?i)^\D+(?P<h>\d{1,2}):(?P<m>[0-5]\d)(?::(?P<s>[0-5]\d)(?:[.,:](?P<f>\d{1,6})0*)?)?\s*(?:(?P<half>[ap])\.?m\.?)?"
    r"\s*(?:z|utc|gmt|(?P<sign>[-+])(?P<zh>[01]\d):?(?P<zm>[0-5]\d)?)?$"
)
MICROSECONDS = pl.Datetime("us")
DAY = 86_400_000_000
_FOUR_DIGIT_YEARS = range(-354_285 * DAY, 2_932_897 * DAY)
_MONTH_AND_YEAR = r"^(?:([a-z]+)[-/., ]+(\d{4})|(\d{4})[-/., ]+([a-z]+)\.?|(\d\d?)/(\d{4}))$"


_Column = TypeVar("_Column", pl.Series, pl.Expr)


class Readings(NamedTuple):
    sure: pl.Series | None  # of the texts that can be read in only one way
    by_order: dict[str, pl.Series]  # of the others
    has_short_years: bool = False


def strictly(texts: pl.Series, pattern: str, first_year: int) -> pl.Series:
    if pattern == "excel":
        days = texts.cast(pl.Float64, strict=False)
        milliseconds = where(days.is_between(61, 2_958_465), (days - 25569) * 86_400_000).round().cast(pl.Int64)
        return (milliseconds * 1000).cast(MICROSECONDS)
    if re.fullmatch(r"(%[YymdHMS])+", pattern):  # without separators, a missing digit would shift the rest
        texts = where(texts.str.len_bytes() == len(pattern) + 2 * pattern.count("%Y"), texts)
    pattern = pattern.replace("%b", "%B").replace("%D", "%m/%d/%y").replace(".%f", "%.f")
    moments = _parsed(texts, pattern)
    if moments.dtype != MICROSECONDS:
        moments = moments.dt.replace_time_zone(None)
    if "%y" in pattern:
        year = _full_year(moments.dt.year() % 100, first_year).cast(pl.String)
        rest = "-%m-%d %H:%M:%S%.f"
        return _parsed(year + moments.dt.to_string(rest), f"%Y{rest}")
    # Polars takes the 24 of 01/02/24 for the year 24.
    ticks = moments.to_physical()
    if all(edge is None or edge in _FOUR_DIGIT_YEARS for edge in (ticks.min(), ticks.max())):
        return moments
    year = moments.dt.year()
    return where(year.is_between(1000, 9999) | (year == 1) & texts.str.contains("0001"), moments)


def _parsed(texts: pl.Series, pattern: str) -> pl.Series:
    return texts.str.to_datetime(pattern, time_unit="us", strict=False)


def _full_year(short: _Column, first_year: int) -> _Column:
    return first_year + (short.cast(pl.Int32) - first_year) % 100


def split_plain_clock(texts: pl.Series) -> tuple[pl.Series, pl.Series] | None:
    """The days and the microseconds, if every text ends as 23:59:59 does. Cutting by place is the quickest."""
    if not contains(texts.head(10), _PLAIN_CLOCK).all():
        return None
    text = pl.first().cast(pl.Binary).bin
    gaps = evaluate(texts, text.slice(-10, 2).bin.reinterpret(dtype=pl.UInt16, endianness="big"))
    clocks = evaluate(texts, text.tail(8).bin.reinterpret(dtype=pl.UInt64))
    if gaps.null_count() > texts.null_count() or not gaps.is_in(_DIGIT_AND_GAP).all():
        return None
    seconds = _seconds(clocks.fill_null(int(_MIDNIGHT)).to_numpy())
    return None if seconds is None else (evaluate(texts, pl.first().str.head(-9)), pl.Series(seconds * 1_000_000))


def _seconds(clocks: NDArray[np.uint64]) -> NDArray[np.int64] | None:
    """A clock's eight bytes are one number, so a step takes all its digits. None if any is no time of day."""
    digits = clocks ^ _MIDNIGHT
    # A digit that is too large for its place carries into its byte's top bit.
    if ((digits | digits + (~_TOP_BITS - (_LARGEST_DIGITS ^ _MIDNIGHT))) & _TOP_BITS).any():
        return None
    pairs = (digits * 10 + (digits >> 8)).astype("<u8", copy=False).view(np.uint8).reshape(-1, 8)
    hours, minutes, seconds = (pairs[:, place].astype(np.int64) for place in (0, 3, 6))
    return None if hours.max(initial=0) > 23 else (hours * 60 + minutes) * 60 + seconds


def split_clock(texts: pl.Series) -> tuple[pl.Series, pl.Series]:
    days = evaluate(texts, pl.first().str.replace(_CLOCK, ""))
    return days, evaluate(texts, pl.first().str.strip_prefix(pl.lit(days)))


def microseconds_of_day(texts: pl.Series, zones: bool) -> pl.Series:
    parts = texts.str.extract_groups(_TIME).struct.unnest().with_columns(blank=texts == "")

    def number(name: str) -> pl.Expr:
        return pl.col(name).cast(pl.Int64, strict=False).fill_null(0)

    hour, half = pl.col("h").cast(pl.Int64, strict=False), pl.col("half").str.to_lowercase()
    on_twelve = pl.when(hour <= 12).then(hour % 12 + (half == "p").cast(pl.Int64) * 12)
    minutes = pl.when(half.is_not_null()).then(on_twelve).when(hour < 24).then(hour) * 60 + number("m")
    if zones:
        minutes -= (number("zh") * 60 + number("zm")) * pl.when(pl.col("sign") == "-").then(-1).otherwise(1)
    fraction = pl.col("f").str.pad_end(6, "0").cast(pl.Int64, strict=False).fill_null(0)
    return parts.select(
        pl.when("blank").then(0).otherwise((minutes * 60 + number("s")) * 1_000_000 + fraction)
    ).to_series()


def common_readings(texts: pl.Series, first_year: int) -> Readings:
    # Most columns are in one plain spelling, which their first value shows.
    start = next(iter(texts.drop_nulls().head(1)), "")
    if re.fullmatch(r"\d{4}-\d\d-\d\d", start) and (texts.str.len_bytes() == 10).all():
        iso = strictly(texts, "%Y-%m-%d", first_year)
        if iso.null_count() == texts.null_count():
            return Readings(iso, {})
    if found := re.fullmatch(r"\d\d?([-/.])\d\d?\1(?:(\d\d)|\d{4})", start):
        gap, is_short = found[1], found[2] is not None
        year = "[0-9]{2}" if is_short else "[12][0-9]{3}"
        if contains(texts, f"^[0-9]{{1,2}}[{gap}][0-9]{{1,2}}[{gap}]{year}$").all():
            full = evaluate(texts, _with_century(pl.first(), first_year)) if is_short else texts
            patterns = {MONTH_FIRST: f"%m{gap}%d{gap}%Y", DAY_FIRST: f"%d{gap}%m{gap}%Y"}
            by_order = {order: _parsed(full, pattern) for order, pattern in patterns.items()}
            return Readings(None, by_order, is_short)
    return _any_spelling(texts, first_year)


def _with_century(text: pl.Expr, first_year: int) -> pl.Expr:
    return text.str.head(-2) + _full_year(text.str.tail(2), first_year).cast(pl.String)


def _any_spelling(texts: pl.Series, first_year: int) -> Readings:
    plain = (
        texts.str.to_lowercase()
        .str.replace(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\W+", "")
        .str.replace(r"(\d)(?:st|nd|rd|th)(?: of)?\b", "${1}")
        .str.replace(r"^(\d{1,2})([a-z]{3})(\d+)$", "${1} ${2} ${3}")
        .str.replace(r"^((?:1[6-9]|2[01])\d\d)(0[1-9]|1[0-2])(\d\d)$", "${1} ${2} ${3}")
        .str.replace(r"^(\d\d)(\d\d)((?:1[6-9]|2[01])\d\d)$", "${1} ${2} ${3}")
    )
    first, second, third = plain.str.extract_groups(r"^(\w+)[-/., ]+(\w+)[-/., ]+(\d+)\.?$").struct.unnest()
    year_first = where(first.str.len_bytes() == 4, _date(first, second, third, first_year))
    month_first, day_first = _date(third, first, second, first_year), _date(third, second, first, first_year)
    is_named = plain.str.contains("[a-z]")
    return Readings(
        sure=year_first.fill_null(where(is_named, month_first.fill_null(day_first))),
        by_order={MONTH_FIRST: where(~is_named, month_first), DAY_FIRST: where(~is_named, day_first)},
        has_short_years=((third.str.len_bytes() == 2) & year_first.is_null()).any(),
    )


def first_days(texts: pl.Series) -> pl.Series:
    """Of months, such as `Sept., 2010`. `2010-11` may be a fiscal year, and `Jan-10` a day."""
    groups = texts.str.to_lowercase().str.extract_groups(_MONTH_AND_YEAR).struct.unnest()
    month, year = groups.select(month=pl.coalesce("1", "4", "5"), year=pl.coalesce("2", "3", "6"))
    return strictly(year + "-" + month.replace(_MONTH_NUMBERS) + "-1", "%Y-%m-%d", 0)


def _date(year: pl.Series, month: pl.Series, day: pl.Series, first_year: int) -> pl.Series:
    short = _full_year(where(year.str.len_bytes() == 2, year).cast(pl.Int32, strict=False), first_year)
    year = short.cast(pl.String).fill_null(where(year.str.len_bytes() == 4, year))
    return strictly(year + "-" + month.replace(_MONTH_NUMBERS) + "-" + day, "%Y-%m-%d", first_year)
