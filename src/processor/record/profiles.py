"""A small summary of the output, for the report. Counts are exact; the rest is from a sample."""

import datetime
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from processor.core.parts import Stream
from processor.core.structs import Struct
from processor.core.tables import Schema
from processor.core.texts import as_text
from processor.record.model import Plot

_SAMPLE = 1000
_SAMPLE_CELLS = 100_000
_BINS = 16
_MOST_PLOTS = 300  # those of 2,000 columns would take a tenth of the run


class RowsSummary(Struct, frozen=True, kw_only=True):
    """Of one stretch of the output."""

    rows: int
    filled: Mapping[str, int]
    sample: pl.DataFrame


def summary_of(stream: Stream, stretches: int) -> RowsSummary:
    """`stretches` is how many the output has, which share the sample between them."""
    schema, rows = stream.schema, sum(part.height for part in stream.parts)
    size = max(20, min(_SAMPLE, _SAMPLE_CELLS // len(schema)) // max(1, stretches // 4))
    chosen, start = _spread(rows, size), 0
    filled: Counter[str] = Counter()
    samples, plotted = [], _plotted(schema)
    for table in (part.table(schema) for part in stream.parts):
        filled.update(table.filled(schema))
        within = chosen[(chosen >= start) & (chosen < start + table.height)] - start
        samples.append(table.only(plotted).gather(pl.Series(within, dtype=pl.UInt32)).typed_frame(plotted))
        start += table.height
    # Through a copy: a sample of text would otherwise keep every table's text in memory.
    sample = _stacked(samples, plotted).with_columns(pl.col(pl.String).str.head(80) + "")
    return RowsSummary(rows=start, filled=filled, sample=sample)


def summary_of_all(schema: Schema, summaries: Sequence[RowsSummary]) -> RowsSummary:
    """Each has a share of the sample, by its rows."""
    rows, samples = sum(summary.rows for summary in summaries), []
    filled: Counter[str] = Counter()
    for summary in summaries:
        filled.update(summary.filled)
        share = -(-summary.rows * _SAMPLE // max(1, rows))
        samples.append(summary.sample.gather(_spread(summary.sample.height, share)))
    return RowsSummary(rows=rows, filled=filled, sample=_stacked(samples, _plotted(schema)))


def _plotted(schema: Schema) -> Schema:
    return dict(islice(schema.items(), _MOST_PLOTS))


def _stacked(samples: list[pl.DataFrame], schema: Schema) -> pl.DataFrame:
    return pl.concat(samples or [pl.DataFrame(schema=schema)], rechunk=True)


def _spread(count: int, most: int) -> NDArray[np.int64]:
    """Not exactly every nth, which would keep hitting the same month of a monthly table."""
    if count <= most:
        return np.arange(count)
    edges = np.arange(most + 1) * count // most
    return edges[:-1] + np.arange(most) * 7919 % np.diff(edges)


class OutputProfile:
    def __init__(self, schema: Schema, summaries: Sequence[RowsSummary]) -> None:
        whole = summary_of_all(schema, summaries)
        self.schema, self.rows, self.filled, self._sample = schema, whole.rows, Counter(whole.filled), whole.sample

    def plot(self, name: str) -> Plot:
        if (column := self._sample.get_column(name, default=None)) is None:
            return {}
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
