"""A small summary of each column of a file, to notice drift. Counts are exact; the rest is from a sample."""

import math
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from itertools import accumulate, pairwise

import numpy as np
import polars as pl
from numpy.typing import NDArray

from processor.core.ledger import ColumnProfile
from processor.core.tables import Schema, Table, is_output

_SAMPLE = 1000
_SHAPES = str.maketrans(
    "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ", "9" * 10 + "a" * 26 + "A" * 26
)
_LIKE_A_KEY = re.compile(r"(^|_)(id|key|parid|pin|apn|fips)$", re.IGNORECASE)


def profiles(
    table: Table, files: Sequence[range], origins: Mapping[str, str], keys: Collection[str], columns: Schema
) -> list[dict[str, ColumnProfile]]:
    """For each file, given its rows in the table."""
    schema = {name: dtype for name, dtype in columns.items() if name in table.schema and is_output(name)}
    filled = table.filled(schema)
    found: list[dict[str, ColumnProfile]] = [{} for _ in files]
    for name in schema:
        for of_file, count in zip(found, _filled_by_file(table, name, filled[name], files), strict=True):
            of_file[name] = ColumnProfile(origins.get(name, ""), count)
    numbers = [name for name, dtype in schema.items() if dtype.is_numeric() and filled[name]]
    texts = [
        name
        for name, dtype in schema.items()
        if dtype == pl.String and filled[name] and (name in keys or _LIKE_A_KEY.search(name))
    ]
    sample = _sample(table.only([*numbers, *texts]), files)
    spans = list(pairwise(accumulate((min(_SAMPLE, len(rows)) for rows in files), initial=0)))
    for name in texts:
        values = sample[name].to_list()
        for of_file, (start, stop) in zip(found, spans, strict=True):
            of_file[name].shape = _usual_shape(values[start:stop])
    if numbers:
        sizes = np.abs(pl.DataFrame([sample[name].cast(pl.Float64) for name in numbers]).to_numpy().T)
        sizes[sizes == 0] = np.nan  # zeros say nothing about units
        for of_file, (start, stop) in zip(found, spans, strict=True):
            for name, median in zip(numbers, _medians(sizes[:, start:stop]), strict=True):
                of_file[name].median = None if math.isnan(median) else median
    return found


def _filled_by_file(table: Table, name: str, filled: int, files: Sequence[range]) -> list[int]:
    if len(files) == 1:
        return [filled]
    if filled == table.height:
        return list(map(len, files))
    is_filled = table.column(name).is_not_null().to_numpy()
    counts: list[int] = np.add.reduceat(is_filled, [rows.start for rows in files], dtype=np.intp).tolist()
    return counts


def _sample(table: Table, files: Sequence[range]) -> pl.DataFrame:
    if all(len(rows) <= _SAMPLE for rows in files):
        return table.frame()
    spread = [rows.start + np.linspace(0, len(rows) - 1, min(_SAMPLE, len(rows)), dtype=np.uint32) for rows in files]
    return table.gather(pl.Series(np.concatenate(spread))).frame()


def _usual_shape(texts: Sequence[str | None]) -> str | None:
    shapes = Counter("\0".join(filter(None, texts)).translate(_SHAPES).split("\0"))
    del shapes[""]
    return next((shape for shape, count in shapes.most_common(1) if count >= 0.8 * shapes.total()), None)


def _medians(sizes: NDArray[np.float64]) -> list[float]:
    """Of each row's numbers. NaN is sorted last, and is no number."""
    middles = (sizes == sizes).sum(axis=1) // 2
    medians: list[float] = np.sort(sizes)[np.arange(len(sizes)), middles].tolist()
    return medians
