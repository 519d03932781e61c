"""These packages store a date as a number, and only its display format says so."""

import re
from datetime import datetime

import polars as pl

from processor.core.texts import as_text

_SAS_AND_STATA_ZERO = datetime(1960, 1, 1)
_SPSS_ZERO = datetime(1582, 10, 14)
_SAS_DAYS = re.compile(
    r"DATE|DAY|DOWNAME|JULDAY|JULIAN|MONNAME|MONTH|MONYY|QTRR?|YEAR|YYMON|WEEK(DAT[EX]|DAY|[UVW])|WORDDAT[EX]"
    r"|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|([BE]|IS)8601DA|NLDATE\w*|EURDF(DD|DE|MY|WDX|WKX)"
)
_SAS_MOMENTS = re.compile(r"DATETIME|DATEAMPM|MDYAMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC)|([BE]|IS)8601D[NTXZ]|NLDATM\w*")
_SAS_TIMES = re.compile(r"TIME|TIMEAMPM|TOD|HHMM|HOUR|MMSS|([BE]|IS)8601T[MXZ]|NLTIME")
_SPSS_DAYS = re.compile(r"[AEJS]?DATE|MOYR|QYR|WKYR")
_STATA_MONTHS = {"m": 1, "q": 3, "h": 6}
# The months that began after a leap second, which Stata's %tC counts.
_LEAPS = (
    "1972-07 1973-01 1974-01 1975-01 1976-01 1977-01 1978-01 1979-01 1980-01 1981-07 1982-07 1983-07 1985-07 1988-01 "
    "1990-01 1991-01 1992-07 1993-07 1994-07 1996-01 1997-07 1999-01 2006-01 2009-01 2012-07 2015-07 2017-01"
)
_DAY = 86_400


def as_shown(numbers: pl.Series, package: str, display: str) -> pl.Series:
    """Dates, datetimes and times as such; any other numbers as they are."""
    if package == "stata":
        unit = re.match(r"%-?(?:t([cCdwmqh])|(d))", display)
        return _stata(numbers, unit[1] or unit[2]) if unit else numbers
    name = re.sub(r"[\d.]*$", "", display.upper())
    if package == "spss":
        if _SPSS_DAYS.fullmatch(name) or name in ("DATETIME", "YMDHMS"):
            return _moments(numbers, 1, _SPSS_ZERO, is_date=name not in ("DATETIME", "YMDHMS"))
        return _times(numbers) if name in ("TIME", "DTIME", "MTIME") else numbers
    if _SAS_DAYS.fullmatch(name):
        return _moments(numbers, _DAY, _SAS_AND_STATA_ZERO, is_date=True)
    if _SAS_MOMENTS.fullmatch(name):
        return _moments(numbers, 1, _SAS_AND_STATA_ZERO, is_date=False)
    return _times(numbers) if _SAS_TIMES.fullmatch(name) else numbers


def _stata(numbers: pl.Series, unit: str) -> pl.Series:
    """A week, month, quarter or half year is its first day."""
    numbers = numbers.cast(pl.Float64)
    if unit == "C":
        months = pl.Series(_LEAPS.split()).str.to_datetime("%Y-%m")
        leaps = (months - _SAS_AND_STATA_ZERO).dt.total_milliseconds() + 1000 * pl.int_range(len(months), eager=True)
        numbers -= 1000 * leaps.cast(pl.Float64).search_sorted(numbers.fill_null(0), "right")
    if unit in "cC":
        return _moments(numbers, 0.001, _SAS_AND_STATA_ZERO, is_date=False)
    if unit == "d":
        return _moments(numbers, _DAY, _SAS_AND_STATA_ZERO, is_date=True)
    if not numbers.is_between(-7000, 50_000).all():
        return numbers
    count = pl.lit(numbers.floor().cast(pl.Int64))
    if unit == "w":
        return pl.select(pl.date(1960 + count // 52, 1, 1) + pl.duration(weeks=count % 52)).to_series()
    month = count * _STATA_MONTHS[unit]
    return pl.select(pl.date(1960 + month // 12, month % 12 + 1, 1)).to_series()


def _moments(numbers: pl.Series, seconds_each: float, zero: datetime, is_date: bool) -> pl.Series:
    """A column with a number that no calendar holds is text, so that the var_map reports that number."""
    seconds = numbers.cast(pl.Float64) * seconds_each
    is_possible = seconds.is_between((datetime.min - zero).total_seconds(), (datetime.max - zero).total_seconds() - 1)
    possible = pl.when(is_possible).then(seconds)
    # A float holds SPSS's seconds to a few microseconds only.
    moments = pl.lit(zero) + pl.duration(microseconds=(possible * 10_000).round().cast(pl.Int64) * 100)
    shown = pl.select(moments.dt.date() if is_date else moments).to_series()
    return shown if is_possible.all() else shown.cast(pl.String).fill_null(as_text(numbers))


def _times(seconds: pl.Series) -> pl.Series:
    """As text, since a duration may be negative or pass 24 hours."""
    milliseconds = (pl.lit(seconds).abs() * 1000).round().cast(pl.Int64, strict=False)
    parts = (milliseconds // 3_600_000, milliseconds // 60_000 % 60, milliseconds // 1000 % 60)
    clock = pl.concat_str((part.cast(pl.String).str.zfill(2) for part in parts), separator=":")
    fraction = ("." + (milliseconds % 1000).cast(pl.String).str.zfill(3)).str.replace(r"\.?0*$", "")
    sign = pl.when(pl.lit(seconds) < 0).then(pl.lit("-")).otherwise(pl.lit(""))
    return pl.select(sign + clock + fraction).to_series()
