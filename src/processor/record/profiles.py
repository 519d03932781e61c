"""A small summary of the output, for the report. Counts are exact; the rest is from a sample."""

import datetime
from collections import Counter
from typing import Any

import numpy as np
import polars as pl

from processor.core.tables import Schema, Table
from processor.core.texts import as_text
from processor.record.model import Plot

_SAMPLE = 1000
_BINS = 16


class OutputProfile:
    """Takes every nth row of the output, with n doubling as the output grows."""

    def __init__(self, schema: Schema) -> None:
        self.schema, self.rows = schema, 0
        self.filled: Counter[str] = Counter()
        self._sample = pl.DataFrame(schema=schema)
        self._step, self._most = 1, max(200, min(2 * _SAMPLE, 100_000 // len(schema)))

    def add(self, table: Table) -> None:
        self.filled.update(table.filled(self.schema))
        while (self.rows + table.height) // self._step > self._most:
            self._step *= 2
            if self._sample.height:
                self._sample = self._sample.gather_every(2)
        rows = np.arange(-self.rows % self._step, table.height, self._step)
        # Not exactly every nth, which would keep hitting the same month of a monthly table.
        rows = np.minimum(rows + (rows + self.rows) // self._step * 7919 % self._step, table.height - 1).astype(
            np.uint32
        )
        picked = table.gather(pl.Series(rows)).frame(self.schema)
        # Through a copy: a sample of text would otherwise keep every table's text in memory.
        picked = picked.with_columns(pl.col(pl.String).str.head(80) + "")
        self._sample = pl.concat([self._sample, picked], rechunk=True)
        self.rows += table.height

    def plot(self, name: str) -> Plot:
        column = self._sample.get_column(name)
        column = column.drop_nulls() if column.has_nulls() else column
        if not len(column):
            return {}
        if (column.dtype.is_numeric() or column.dtype.is_temporal()) and column.n_unique() > 6:
            return _histogram(column.sort())
        common = Counter(as_text(column).to_list()).most_common(4)
        return {
            "common": [(text, count / len(column)) for text, count in common],
            "is_varied": common[0][1] / len(column) < 0.02,
        }


def _histogram(ordered: pl.Series) -> Plot:
    numbers = (ordered.to_physical() if ordered.dtype.is_temporal() else ordered).cast(pl.Float64).to_numpy()
    low, high = len(numbers) // 100, len(numbers) - 1 - len(numbers) // 100  # outliers would flatten the rest
    halves = numbers / 2  # whose differences cannot overflow
    places = np.clip((halves - halves[low]) / (halves[high] - halves[low] or 1) * _BINS, 0, _BINS - 1).astype(int)
    bins = np.bincount(places, minlength=_BINS).tolist()
    return {"bins": bins, "low": _short(ordered[low]), "high": _short(ordered[high])}


def _short(value: Any) -> str:
    if isinstance(value, datetime.date):
        return value.isoformat()[:10]
    return f"{value:,.0f}" if abs(value) >= 10_000 else f"{float(value):.4g}"
