"""Notice files of an append that share many whole rows, as an annual and a rolling extract do."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import polars as pl

from processor.core.tables import Table, is_output
from processor.engine.model import FileReport
from processor.plan.model import TypedOperation

_SAMPLE = 64
_FIRST_COLUMNS = 3
_FEWEST = 3
_MANY = 0.1


def sample_of_rows(table: Table, typed: TypedOperation) -> list[int]:
    """The rows with the smallest hashes, which a file with the same rows picks too."""
    names = [name for name in typed.file_columns if name in table.schema and name not in typed.place_columns]
    if not (names := list(filter(is_output, names))) or table.height < _FEWEST:
        return []
    if table.height > 100 * _SAMPLE:  # a few columns choose the candidates, so that most cells are never hashed
        cheap = sorted(names, key=lambda name: not table.schema[name].is_numeric())[:_FIRST_COLUMNS]
        hashes = table.frame(cheap).hash_rows().to_numpy()
        chosen = np.flatnonzero(hashes < np.uint64(2**64 // table.height * 20 * _SAMPLE))[: 100 * _SAMPLE]
        table = table.gather(pl.Series(chosen.astype(np.uint32)))
    distinct = table.frame(names).hash_rows().unique().sort()
    # Rows that repeat within their own file are no sign of anything.
    return distinct[:_SAMPLE].to_list() if len(distinct) >= 0.9 * table.height else []


def sample_of_all(samples: Iterable[Sequence[int]]) -> list[int]:
    """From the samples of a file's portions."""
    return sorted(set().union(*samples))[:_SAMPLE]


def shared_row_warnings(operation: str, files: Sequence[FileReport]) -> Iterator[str]:
    first_holder: dict[int, str] = {}
    pairs = []
    for file in files:
        name = file.account.file
        holders = Counter(first_holder.setdefault(row, name) for row in file.row_hashes)
        holders.pop(name, None)
        for other, rows in holders.most_common(1):
            if rows >= max(_FEWEST, _MANY * len(file.row_hashes)):
                pairs.append(f"{other} and {name}")
    if pairs:
        others = f", as do {len(pairs) - 1:,} more pairs" if len(pairs) > 1 else ""
        yield (
            f"{pairs[0]} share many whole rows{others}. If they are the same records, give {operation} "
            "`overlap: {key: [...], keep: last}`."
        )
