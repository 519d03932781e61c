"""A table's numbers, and how a row compares with the sums of others."""

import math
import re
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from processor.config.parser_settings import Totals
from processor.readers.model import Sheet
from processor.table_finder.cells import CellKind
from processor.table_finder.grid import Mask
from processor.table_finder.model import Draft

Floats = NDArray[np.float64]

_GAPS = " \xa0\u202f'’"
_RATE = re.compile(
    r"%|percent|pct|\brates?\b|ratio\b|\bper\b|share|average|\bavg|\bmean\b|median|index|densit|\bmin|\bmax|margin"
    r"|\bmoe\b|error|\bs\.?e\b|\bci\b|interval|rank|anteil|quote|taux|tasa",
    re.IGNORECASE,
)
_GROUPED = re.compile(rf"[0-9]+(?:[.,{_GAPS}][0-9]{{3}})*")
_ID = re.compile(r"(?:^|\W)(?:id|code|fips|nr|zip|year|index)\W*$|^(?:no\.?|#)$", re.IGNORECASE)


def rough_number(cell: str) -> float:
    try:
        return float(cell.replace(",", "").lstrip("$€£") or 0)
    except ValueError:
        grouped = _GROUPED.match(cell) if len(cell) > 3 else None
        return float(re.sub(r"\D", "", grouped[0])) if grouped else 0


def rough_number_with_comma(cell: str) -> float:
    """Where 1.234 may be a thousand, and 1,5 is one and a half."""
    if "," in cell and "." not in cell[-3:] or cell[-4:-3] == ".":
        cell = cell.replace(".", "").replace(",", ".")
    return rough_number(cell)


def significant_digits(value: float) -> int:
    return len(f"{abs(value):.0f}".rstrip("0"))


def _grammar(mark: str) -> str:
    other = "," if mark == "." else r"\."
    grouped = rf"[0-9]{{1,3}}(?:[{other}{_GAPS}][0-9]{{2,3}})*[{other}{_GAPS}][0-9]{{3}}"
    digits = rf"(?:(?:{grouped}|[0-9]+)(?:[{mark}][0-9]*)?|[{mark}][0-9]+)"
    return rf"^([-−–(+$€£¥₹ ]*)({digits})([eE][-+]?[0-9]+)?($|[^0-9.,].*$)"


class Comparison(NamedTuple):
    """Of one row with the sum of `rows`. The masks have an item for each column of figures."""

    rows: range
    size: int  # how many of them are records
    sums: Floats
    agrees: Mask
    differs: Mask  # and nothing explains it
    other_rates: Mask  # it differs where the column's name says that it is no sum
    surprise: float  # the digits that would have to agree by chance


class Figures:
    """The numbers in the columns at `places`. Rows are numbered from the body's start, and `counts` are summed."""

    def __init__(
        self,
        columns: Mapping[int, pl.Series],
        header: Sequence[str],
        mark: str,
        is_rounded: bool,
        totals: Totals | None,
    ) -> None:
        self.places, self.mark = list(columns), mark
        self._is_rounded, self._tolerance = is_rounded, totals.tolerance if totals else 0
        names = [header[place] for place in columns]
        texts = pl.concat([column.alias("") for column in columns.values()], rechunk=True)
        shape = (len(columns), len(texts) // len(columns))
        decimals = np.zeros(len(texts), np.int8)
        flags = np.zeros((3, len(texts)), bool)
        whole = texts.cast(pl.Int64, strict=False)  # most are plain, and need no grammar
        values = np.array(whole.to_numpy(), np.float64)
        if len(rest := (whole.is_null() & texts.is_not_null()).arg_true().to_numpy()):
            parsed = _parsed(texts.gather(rest), mark)
            values[rest], decimals[rest] = parsed["value"].to_numpy(), parsed["decimals"].to_numpy()
            flags[:, rest] = parsed.select("is_percent", "is_withheld", "is_marked").to_numpy().T
        self.values: Floats = values.reshape(shape).T
        self.decimals = decimals.reshape(shape).T
        self._is_percent, self._is_withheld, self._is_marked = (flag.reshape(shape).T for flag in flags)
        self._is_rate = np.array([bool(_RATE.search(name.replace("_", " "))) for name in names])
        self._is_id = np.array([bool(_ID.search(name.replace("_", " "))) for name in names])
        self._most_decimals = self.decimals.max(axis=0, initial=0)
        self._noise = 1e-14 * np.nansum(np.abs(self.values), axis=0)
        self.counts, self.total_size = np.zeros(shape[1], bool), 0
        self.running: Floats = np.zeros((shape[1] + 1, shape[0] + 1), order="F")  # the last column counts rows
        self._removed: list[int] = []
        self._removed_sums = [self.running[0].copy()]

    def count(self, counts: Mask) -> None:
        if not self._removed and np.array_equal(counts, self.counts):
            return
        self.counts, self.total_size = counts.copy(), int(counts.sum())
        self.running.fill(0)
        np.copyto(self.running[1:, :-1], self.values, where=counts[:, None] & ~np.isnan(self.values))
        self.running[1:, -1] = counts
        self.running.cumsum(axis=0, out=self.running)
        self._removed, self._removed_sums = [], self._removed_sums[:1]

    def remove(self, row: int) -> None:
        """Stop counting a row. It must lie below those removed since the last `count`."""
        self.counts[row] = False
        self._removed.append(row)
        self._removed_sums.append(self._removed_sums[-1] + self.running[row + 1] - self.running[row])

    def _before(self, row: int) -> Floats:
        sums: Floats = self.running[row] - self._removed_sums[bisect_left(self._removed, row)]
        return sums

    def compare(self, row: int, rows: range, carried: Floats | float = 0) -> Comparison:
        """`carried` is added to the rows' sums, and to their number, which comes last."""
        *sums_list, number = self._before(rows.stop) - self._before(rows.start) + carried
        sums, count, printed = np.array(sums_list), round(number), self.values[row]
        is_equal = np.abs(printed - sums) <= self._slack(row, count)
        agrees = is_equal & (printed != 0) & ~self._is_percent[row] & (count > 0)
        digits = {
            value * 10.0 ** int(places)
            for value, places in zip(np.abs(printed[agrees]), self._most_decimals[agrees], strict=True)
        }
        surprise = (
            sum(math.log10(max(1, value)) for value in digits)
            - math.log10(1 + count) * (self._most_decimals[agrees] > 0).sum() / 2
        )
        differs = ~is_equal & ~np.isnan(printed) & ~self._is_percent[row] & ~self._is_id
        return Comparison(
            rows=rows,
            size=count,
            sums=sums,
            agrees=agrees,
            differs=differs & ~self._is_rate,
            other_rates=differs & self._is_rate,
            surprise=float(surprise),
        )

    def _slack(self, row: int, count: int) -> Floats:
        """Each figure may be off by half of its last digit, and the errors mostly cancel.

        Whole numbers are exact, unless the table says that they are rounded, or they are estimates in the millions.
        """
        units = min((count + 1) / 2, 2 * math.sqrt(count + 1))
        places = np.where(
            self.decimals[row] > 0, np.minimum(self.decimals[row], self._most_decimals), self._most_decimals
        )
        is_rounded = (self._most_decimals > 0) | self._is_rounded
        rounding = np.where(
            is_rounded, units * 10.0 ** -places.astype(float), np.fmin(units, 1e-6 * np.abs(self.values[row]))
        )
        slack: Floats = rounding + self._tolerance + self._noise
        return slack

    def explained(self, row: int, found: Comparison) -> Comparison:
        """Without the differences that an average, or figures that are withheld, account for."""
        # "Average daily population" is summed all the same, where its total is near its sum.
        is_near = np.abs(self.values[row] - found.sums) < 0.1 * np.abs(found.sums)
        is_summed = found.other_rates & is_near & (found.size > 2) & ~np.isin(self.values[row], (1, 100))
        differs, rows = found.differs | is_summed, slice(found.rows.start, found.rows.stop)
        for column in np.flatnonzero(differs).tolist():
            counted, printed = self.counts[rows], self.values[row, column]
            values = self.values[rows, column][counted]
            marked = np.nansum(values[self._is_marked[rows, column][counted]])
            is_withheld = self._is_withheld[rows, column][counted].any() and printed > found.sums[column] - marked
            skips_marked = marked and math.isclose(printed, found.sums[column] - marked)  # as a spreadsheet's SUM does
            is_average = found.agrees.any() and self._is_average(printed, values[~np.isnan(values)], column)
            differs[column] = not (is_withheld or skips_marked or is_average or np.isnan(values).all() and len(values))
        return found._replace(differs=differs)

    def _is_average(self, printed: float, values: Floats, column: int) -> bool:
        """One misread figure puts a true sum within its rows' range too, but far from all the others."""
        if len(values) < 2 or not values.min() <= printed <= values.max():
            return False
        return bool(values.sum() - values.max() >= printed or values.min() * 2 > printed)

    def is_near(self, row: int, found: Comparison) -> bool:
        """Whether a row that is no exact sum is close to one in every column, and so above any of its rows."""
        columns = found.agrees | found.differs
        printed, sums = self.values[row, columns], found.sums[columns]
        if found.size < 2 or not columns.any() or (np.abs(printed - sums) > 0.15 * np.abs(sums)).any():
            return False
        rows = slice(found.rows.start, found.rows.stop)
        return bool((printed > np.nan_to_num(self.values[rows][self.counts[rows]][:, columns]).max(axis=0)).all())

    def shown(self, value: float, column: int) -> str:
        text = f"{value:.{min(9, self._most_decimals[column])}f}"
        return text.replace(".", self.mark)


def figure_columns(draft: Draft) -> dict[int, pl.Series]:
    """The body's columns that may hold numbers, by place."""
    grid, heading, kinds = draft.grid, draft.heading, (CellKind.NUMBER, CellKind.YEAR, CellKind.EMPTY)
    places = (
        place for place in grid.places if place < len(heading.header.names) and heading.profile.kind(place) in kinds
    )
    return {place: grid.column(place)[draft.body.start : draft.stop] for place in places}


def marks_that_fit(columns: Iterable[pl.Series], sheet: Sheet) -> list[str]:
    """The decimal marks that the figures may have, the likelier first."""
    texts = pl.concat([column.head(5000).alias("") for column in columns])
    texts = texts.filter(texts.str.contains("[.,]"))
    point, comma = (texts.str.contains(_grammar(mark)) for mark in ".,")
    points, commas = (point & ~comma).sum(), (comma & ~point).sum()
    if points or commas or not point.any() or sheet.stored_values:
        return ["," if commas > points else "."]
    return [",", "."] if sheet.mark_is_open else [".", ","]


def _parsed(texts: pl.Series, mark: str) -> pl.DataFrame:
    """A cell that begins with a number, as `216 - 17.73%` and `191**` do, counts as that number."""
    text = pl.col("text")
    parts = texts.to_frame("text").with_columns(text.str.extract_groups(_grammar(mark)).alias("parts")).unnest("parts")
    digits = pl.col("2").str.replace_all(f"[^0-9{mark}]", "").str.replace(",", ".", literal=True)
    size = (digits + pl.col("3").fill_null("")).cast(pl.Float64, strict=False)
    is_negative = pl.col("1").str.contains("[-−–(]") | (pl.col("4") == "-")
    value = pl.when(size.is_finite()).then(pl.when(is_negative).then(-size).otherwise(size))
    return parts.select(
        value=value,
        decimals=digits.str.extract(r"\.([0-9]*)").str.len_bytes().fill_null(0).cast(pl.Int32).clip(0, 15),
        is_percent=pl.col("4").str.contains(r"^ ?%").fill_null(False),
        is_withheld=text.is_not_null() & value.is_null() & ~text.str.contains(r"^[-–—]$").fill_null(False),
        is_marked=pl.col("4").str.contains(r"[^)€$ -]").fill_null(False),
    )
