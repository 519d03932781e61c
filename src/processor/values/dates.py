"""Dates and times. The order of day and month is settled for a whole column, never value by value."""

import datetime
import re
from collections.abc import Mapping
from functools import cache, reduce

import polars as pl

from processor.core.structs import Struct
from processor.core.tables import where
from processor.values.clues import Basis, Choice, Question, ShortYears, tally
from processor.values.date_texts import (
    DAY,
    MICROSECONDS,
    common_readings,
    first_days,
    microseconds_of_day,
    split_clock,
    split_plain_clock,
    strictly,
)
from processor.values.spelling import Spelling, Typed, by_distinct, contains, evaluate

MONTH_ALONE = "a month, read as its first day"
_ISO = "%Y-%m-%d"


def read_dates(texts: pl.Series, with_time: bool, formats: tuple[str, ...], spelling: Spelling) -> Typed:
    formats = formats or spelling.date_formats
    reader = _DateReader(
        # A workbook's real dates arrive in ISO form, whatever its typed ones look like.
        formats=(*formats, _ISO) if formats and spelling.stored_values else formats,
        listed=len(formats),
        first_year=spelling.two_digit_years_from or datetime.date.today().year + 1 - 99,
        keeps_zones=with_time,
        order=spelling.settled,
    )
    moments = by_distinct(texts, reader.read)
    typed = Typed([], choice=reader.choice, short_years=None if spelling.two_digit_years_from else reader.short_years)
    if not formats and moments.null_count() > texts.null_count() and (moments.dt.day() == 1).all():
        # Among other days a month alone is a problem. A spreadsheet makes dates of the months that it knows.
        months = by_distinct(where(moments.is_null(), texts), first_days)
        typed.counts[MONTH_ALONE] = months.count()
        moments = moments.fill_null(months)
    if spelling.stored_values and not any(pattern.startswith("%Y-") for pattern in formats):
        typed.swapped = _half_swapped(texts, moments)
        moments = moments if typed.swapped is None else where(~typed.swapped, moments)
    if reader.has_clocks and with_time and reader.may_have_zones:
        is_zoned = contains(texts, r":\d\d(?:\.\d+)? ?[-+]\d\d:?\d*$") & moments.is_not_null()
        typed.counts["converted to UTC"] = int(is_zoned.sum())
    elif reader.has_clocks and not with_time:
        typed.counts["time of day left out"] = int((moments.to_physical() % DAY != 0).sum())
    typed.values = [moments if with_time else moments.cast(pl.Date)]
    return typed


class _DateReader(Struct, kw_only=True):
    """Reads one column, and remembers what it had to choose."""

    formats: tuple[str, ...]
    listed: int  # how many of them the user gave
    first_year: int
    keeps_zones: bool
    order: str | None
    choice: Choice | None = None
    short_years: ShortYears | None = None
    has_clocks: bool = False
    may_have_zones: bool = False

    def read(self, texts: pl.Series) -> pl.Series:
        return self._by_formats(texts) if self.formats else self._with_times(texts, None)

    def _by_formats(self, texts: pl.Series) -> pl.Series:
        found = pl.Series(dtype=MICROSECONDS).clear(len(texts))
        for rivals in (*_rivals(self.formats[: self.listed]), *_rivals(self.formats[self.listed :])):
            if found.null_count() == texts.null_count():
                break
            readings = {
                order: reduce(pl.Series.fill_null, (self._by_format(texts, pattern) for pattern in patterns))
                for order, patterns in rivals.items()
            }
            found = found.zip_with(found.is_not_null(), self._in_one_order(texts, readings))
        if any("%y" in pattern or "%D" in pattern for pattern in self.formats):
            self._note_short_years(texts, found)
        return found

    def _by_format(self, texts: pl.Series, pattern: str) -> pl.Series:
        if re.search(r"%-?[HIklTRc]|excel", pattern):
            self.has_clocks = self.may_have_zones = True
            return strictly(texts, pattern, self.first_year)
        return self._with_times(texts, pattern)

    def _with_times(self, texts: pl.Series, pattern: str | None) -> pl.Series:
        """The day and the time are read apart, since each alone repeats."""

        def read_days(some: pl.Series) -> pl.Series:
            return strictly(some, pattern, self.first_year) if pattern else self._common_days(some)

        def read_times(some: pl.Series) -> pl.Series:
            self.may_have_zones |= contains(some, "[-+]").any()
            return microseconds_of_day(some, self.keeps_zones)

        if not any(contains(some, ":").any() for some in (texts.head(10), texts)):
            return by_distinct(texts, read_days)
        self.has_clocks = True
        if plain := split_plain_clock(texts):
            days, times = plain
        else:
            days, clocks = split_clock(texts)
            times = by_distinct(clocks, read_times)
        return (by_distinct(days, read_days).to_physical() + times).cast(MICROSECONDS)

    def _common_days(self, texts: pl.Series) -> pl.Series:
        sure, by_order, has_short_years = common_readings(texts, self.first_year)
        days = self._in_one_order(texts, by_order) if by_order else None
        days = reduce(pl.Series.fill_null, [some for some in (sure, days) if some is not None])
        if has_short_years:
            self._note_short_years(texts, days)
        return days

    def _in_one_order(self, texts: pl.Series, readings: Mapping[str, pl.Series]) -> pl.Series:
        """The reading that fits the most texts. The texts that only another fits are left unread."""
        if self.order and self.order in readings:
            return readings[self.order]
        order, *others = sorted(readings, key=lambda order: readings[order].null_count())
        if not others:
            return readings[order]
        best, second = readings[order], readings[others[0]]
        proofs = tally(texts, best.is_not_null() & second.is_null())
        turnable = tally(texts, best.to_physical() != second.to_physical())
        if (shown := turnable or proofs) and not (self.choice and self.choice.basis is Basis.UNCLEAR):
            is_proven = best.null_count() < second.null_count()
            against = tally(texts, best.is_null() & second.is_not_null()) if best.has_nulls() else None
            self.order = order if is_proven else None
            self.choice = Choice(
                question=Question.DATE_ORDER,
                style=re.sub(r"\d", "", shown.example)[:1],
                reading=order,
                basis=Basis.PROVEN if is_proven else Basis.UNCLEAR,
                proofs=proofs,
                rivals={others[0]: against} if against else {},
                turnable=turnable or (None if is_proven else proofs),
                is_listed=bool(self.formats),
            )
        return best

    def _note_short_years(self, texts: pl.Series, moments: pl.Series) -> None:
        year = pl.col("moment").dt.year()
        is_short = ~pl.col("text").str.contains(year.cast(pl.String), literal=True)
        short = pl.DataFrame({"text": texts, "moment": moments}).filter(is_short).select("text", year=year)
        if short.height:
            years = short["year"]
            self.short_years = ShortYears(
                frozenset(years.unique()), short["text"][years.arg_min() or 0], self.first_year
            )


@cache
def _rivals(formats: tuple[str, ...]) -> list[dict[str, list[str]]]:
    """Formats that could read the same text, such as %m/%d/%Y and %d/%m/%Y, by the order of their parts."""
    groups: dict[str, dict[str, list[str]]] = {}
    for pattern in formats:
        day = re.split(r"\W*T?%-?[HIklTR]", pattern.replace("%D", "%m/%d/%y").replace("%e", "%d"))[0]
        shape = re.sub(r"%[-_0]?[mdy]", "99", day).replace("%Y", "9999")
        order = "".join(re.findall(r"%[-_0]?([mdy])", day.lower()))
        groups.setdefault(shape, {}).setdefault(order, []).append(pattern)
    return list(groups.values())


def _half_swapped(texts: pl.Series, moments: pl.Series) -> pl.Series | None:
    """The dates at risk, if a spreadsheet seems to have turned 03/04 round and left 25/04 as text."""
    is_typed = contains(texts, r"^\d\d?[-/.]\d\d?[-/.]\d\d") & moments.is_not_null()
    if not is_typed.any():
        return None
    is_real = contains(texts, r"^\d{4}-\d\d-\d\d") & moments.is_not_null()
    day = moments.dt.day()
    if (is_real & (day > 12) | is_typed & (day <= 12)).any():
        return None
    return evaluate(is_real & (day != moments.dt.month()), pl.first().fill_null(False))
