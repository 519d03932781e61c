"""A small summary of each column of a file, to notice drift. Counts are exact; the rest is from a sample."""

import re
from collections import Counter
from collections.abc import Collection, Mapping

import numpy as np
import polars as pl

from processor.core.ledger import ColumnProfile
from processor.core.tables import Schema, Table, is_output

_SAMPLE = 1000
_SHAPES = str.maketrans(
    "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ", "9" * 10 + "a" * 26 + "A" * 26
)
_LIKE_A_KEY = re.compile(r"(^|_)(id|key|parid|pin|apn|fips)$", re.IGNORECASE)


def profile(
    table: Table, origins: Mapping[str, str], keys: Collection[str], columns: Schema
) -> dict[str, ColumnProfile]:
    schema = {name: dtype for name, dtype in columns.items() if name in table.schema and is_output(name)}
    filled = table.filled(schema)
    profiles = {name: ColumnProfile(origins.get(name, ""), filled[name]) for name in schema}
    numbers = [name for name, dtype in schema.items() if dtype.is_numeric() and filled[name]]
    texts = [
        name
        for name, dtype in schema.items()
        if dtype == pl.String and filled[name] and (name in keys or _LIKE_A_KEY.search(name))
    ]
    if table.height > _SAMPLE:
        table = table.gather(pl.Series(np.linspace(0, table.height - 1, _SAMPLE, dtype=np.uint32)))
    for column in table.frame([*numbers, *texts]):
        if column.dtype == pl.String:
            shapes = Counter(text.translate(_SHAPES) for text in column.to_list() if text)
            for shape, count in shapes.most_common(1):
                profiles[column.name].shape = shape if count >= 0.8 * shapes.total() else None
        else:
            sizes = np.abs(column.cast(pl.Float64).to_numpy())
            if len(sizes := np.sort(sizes[sizes > 0])):  # zeros say nothing about units
                profiles[column.name].median = float(sizes[len(sizes) // 2])
    return profiles
