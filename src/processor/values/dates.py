"""Dates and times. The order of day and month is settled for a whole column, never value by value."""

import datetime
import re

import polars as pl

from processor.core.tables import where
from processor.values.spelling import Spelling, Typed, UnclearError, by_distinct, evaluate

_MONTHS = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
]
_MONTH_NUMBERS = {name[:size]: str(n) for n, name in enumerate(_MONTHS, 1) for size in (3, 9)} | {"sept": "9"}
_CLOCK = r"(?i)(?:T|,?\s+(?:at\s+)?|:)\d{1,2}:\d\d.*$"
_TIME = (
    r"(?i)^\D+(?P<h>\d{1,2}):(?P<m>[0-5]\d)(?::(?P<s>[0-5]\d)(?:[.,:](?P<f>\d{1,6})0*)?)?\s*(?:(?P<half>[ap])\.?m\.?)?"
    r"\s*(?:z|utc|gmt|(?P<sign>[-+])(?P<zh>[01]\d):?(?P<zm>[0-5]\d)?)?$"
)
_NUMERIC = "^[0-9]{1,2}[/][0-9]{1,2}[/][12][0-9]{3}$"
_MICROSECONDS = pl.Datetime("us")
_DAY = 86_400_000_000
_FOUR_DIGIT_YEARS = range(-354_285 * _DAY, 2_932_897 * _DAY)


def read_dates(texts: pl.Series, with_time: bool, formats: tuple[str, ...], spelling: Spelling) -> Typed:
    formats = formats or spelling.date_formats
    first_year = spelling.two_digit_years_from or datetime.date.today().year + 1 - 99
    if formats:
        moments = by_distinct(texts, lambda some: _by_formats(some, formats, first_year, spelling, with_time))
    else:
        moments = by_distinct(texts, lambda some: _with_times(some, None, first_year, with_time))
    if with_time:
        zoned = evaluate(texts, pl.first().str.contains(r":\d\d(?:\.\d+)? ?[-+]\d\d:?\d*$")) & moments.is_not_null()
        return Typed([moments], {"converted to UTC": int(zoned.sum())})
    return Typed([moments.dt.date()], {"time of day left out": int((moments.to_physical() % _DAY != 0).sum())})


def _by_formats(
    texts: pl.Series, formats: tuple[str, ...], first_year: int, spelling: Spelling, zones: bool
) -> pl.Series:
    # A workbook's real dates arrive in ISO form, whatever its typed ones look like.
    found = pl.Series(dtype=_MICROSECONDS).clear(len(texts))
    for own in (*formats, *["%Y-%m-%d"] * spelling.stored_values):
        if found.null_count() > texts.null_count():
            has_clock = re.search(r"%-?[HIklTRc]|excel", own)
            read = _strictly(texts, own, first_year) if has_clock else _with_times(texts, own, first_year, zones)
            found = found.zip_with(found.is_not_null(), read)
    return found


def _strictly(texts: pl.Series, own: str, first_year: int) -> pl.Series:
    if own == "excel":
        days = texts.cast(pl.Float64, strict=False)
        milliseconds = where(days.is_between(61, 2_958_465), (days - 25569) * 86_400_000).round().cast(pl.Int64)
        return (milliseconds * 1000).cast(_MICROSECONDS)
    if re.fullmatch(r"(%[YymdHMS])+", own):  # without separators, a missing digit would shift the rest
        texts = where(texts.str.len_bytes() == len(own) + 2 * own.count("%Y"), texts)
    own = own.replace("%b", "%B").replace("%D", "%m/%d/%y").replace(".%f", "%.f")
    moments = texts.str.to_datetime(own, time_unit="us", strict=False)
    if moments.dtype != _MICROSECONDS:
        moments = moments.dt.replace_time_zone(None)
    if "%y" in own:
        year = _full_year(moments.dt.year() % 100, first_year).cast(pl.String)
        rest = "-%m-%d %H:%M:%S%.f"
        return (year + moments.dt.to_string(rest)).str.to_datetime(f"%Y{rest}", time_unit="us", strict=False)
    # Polars takes the 24 of 01/02/24 for the year 24.
    ticks = moments.to_physical()
    if all(edge is None or edge in _FOUR_DIGIT_YEARS for edge in (ticks.min(), ticks.max())):
        return moments
    year = moments.dt.year()
    return where(year.is_between(1000, 9999) | (year == 1) & texts.str.contains("0001"), moments)


def _full_year(short: pl.Series, first_year: int) -> pl.Series:
    return first_year + (short.cast(pl.Int32) - first_year) % 100


def _with_times(texts: pl.Series, own: str | None, first_year: int, zones: bool) -> pl.Series:
    """The day and the time are read apart, since each alone repeats."""

    def days(some: pl.Series) -> pl.Series:
        return _strictly(some, own, first_year) if own else _common_days(some, first_year)

    if not texts.str.contains(":", literal=True).any():
        return by_distinct(texts, days)
    day_texts = evaluate(texts, pl.first().str.replace(_CLOCK, ""))
    clock = evaluate(texts, pl.first().str.strip_prefix(pl.lit(day_texts)))
    times = by_distinct(clock, lambda some: _times(some, zones))
    return (by_distinct(day_texts, days).to_physical() + times).cast(_MICROSECONDS)


def _times(texts: pl.Series, zones: bool) -> pl.Series:
    """Microseconds since midnight."""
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


def _common_days(texts: pl.Series, first_year: int) -> pl.Series:
    # Most columns are in one plain spelling, which their first value shows.
    start = next(iter(texts.drop_nulls().head(1)), "")
    if re.fullmatch(r"\d{4}-\d\d-\d\d", start) and (texts.str.len_bytes() == 10).all():
        iso = _strictly(texts, "%Y-%m-%d", first_year)
        if iso.null_count() == texts.null_count():
            return iso
    if (found := re.match(r"\d\d?([-/.])", start)) and texts.str.contains(_NUMERIC.replace("/", found[1])).all():
        orders = ("%m/%d/%Y".replace("/", found[1]), "%d/%m/%Y".replace("/", found[1]))
        return _in_one_order(texts, *(_strictly(texts, order, first_year) for order in orders))
    plain = (
        texts.str.to_lowercase()
        .str.replace(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\W+", "")
        .str.replace(r"(\d)(?:st|nd|rd|th)(?: of)?\b", "${1}")
        .str.replace(r"^(\d{1,2})([a-z]{3})(\d+)$", "${1} ${2} ${3}")
        .str.replace(r"^((?:1[6-9]|2[01])\d\d)(0[1-9]|1[0-2])(\d\d)$", "${1} ${2} ${3}")
        .str.replace(r"^(\d\d)(\d\d)((?:1[6-9]|2[01])\d\d)$", "${1} ${2} ${3}")
    )
    first, second, third = plain.str.extract_groups(r"^(\w+)[-/., ]+(\w+)[-/., ]+(\d+)\.?$").struct.unnest()

    def date(year: pl.Series, month: pl.Series, day: pl.Series) -> pl.Series:
        short = _full_year(where(year.str.len_bytes() == 2, year).cast(pl.Int32, strict=False), first_year)
        year = short.cast(pl.String).fill_null(where(year.str.len_bytes() == 4, year))
        return _strictly(year + "-" + month.replace(_MONTH_NUMBERS) + "-" + day, "%Y-%m-%d", first_year)

    year_first = where(first.str.len_bytes() == 4, date(first, second, third))
    month_first, day_first = date(third, first, second), date(third, second, first)
    is_named = plain.str.contains("[a-z]")
    sure = year_first.fill_null(where(is_named, month_first.fill_null(day_first)))
    return sure.fill_null(_in_one_order(texts, where(~is_named, month_first), where(~is_named, day_first)))


def _in_one_order(texts: pl.Series, month_first: pl.Series, day_first: pl.Series) -> pl.Series:
    if month_first.null_count() == day_first.null_count() and (differs := month_first.ne_missing(day_first)).any():
        example = texts.filter(differs)[0]
        gap, year = next(iter(re.findall(r"\D", example)), ""), "%Y" if re.search(r"\d{4}", example) else "%y"
        raise UnclearError(
            example,
            "could have the month or the day first, and the column does not settle which. Add "
            f"`date-format: '%m{gap}%d{gap}{year}'` or `date-format: '%d{gap}%m{gap}{year}'` to the config or the "
            "parser, or put it in the var_map's `format`.",
        )
    return month_first if month_first.null_count() <= day_first.null_count() else day_first
