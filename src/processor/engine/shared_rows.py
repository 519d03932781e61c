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


def samples_of_rows(table: Table, files: Sequence[range], typed: TypedOperation) -> list[list[int]]:
    """Of each file, the rows with the smallest hashes, which a file with the same rows picks too."""
    names = [name for name in typed.file_columns if name in table.schema and name not in typed.place_columns]
    names = list(filter(is_output, names))
    if not (names and typed.only_stacks and typed.operation.distinct is None):
        return [[] for _ in files]
    if any(len(rows) > 100 * _SAMPLE for rows in files):
        return [_sample_of_many(table.slice(rows.start, len(rows)), names) for rows in files]
    hashes = table.frame(names).hash_rows().to_list()
    return [_smallest(hashes[rows.start : rows.stop]) if len(rows) >= _FEWEST else [] for rows in files]


def _sample_of_many(table: Table, names: Sequence[str]) -> list[int]:
    if table.height > 100 * _SAMPLE:  # a few columns choose the candidates, so that most cells are never hashed
        cheap = sorted(names, key=lambda name: not table.schema[name].is_numeric())[:_FIRST_COLUMNS]
        hashes = table.frame(cheap).hash_rows().to_numpy()
        chosen = np.flatnonzero(hashes < np.uint64(2**64 // table.height * 20 * _SAMPLE))[: 100 * _SAMPLE]
        table = table.gather(pl.Series(chosen.astype(np.uint32)))
    elif table.height < _FEWEST:
        return []
    return _smallest(table.frame(names).hash_rows().to_list())


def _smallest(hashes: Sequence[int]) -> list[int]:
    """Rows that repeat within their own file are no sign of anything."""
    distinct = set(hashes)
    return sorted(distinct)[:_SAMPLE] if len(distinct) >= 0.9 * len(hashes) else []


def sample_of_all(samples: Iterable[Sequence[int]]) -> list[int]:
    """From the samples of a file's portions."""
    return sorted(set().union(*samples))[:_SAMPLE]


def shared_row_warnings(operation: str, files: Sequence[FileReport]) -> Iterator[str]:
    first_holder: dict[int, str] = {}
    pairs = []
    for file in files:
        name = file.account.file
        holders = [holder for row in file.row_hashes if (holder := first_holder.setdefault(row, name)) is not name]
        for other, rows in Counter(holders).most_common(1) if holders else ():
            if rows >= max(_FEWEST, _MANY * len(file.row_hashes)):
                pairs.append(f"{other} and {name}")
    if pairs:
        others = f", as do {len(pairs) - 1:,} more pairs" if len(pairs) > 1 else ""
        yield (
            f"{pairs[0]} share many whole rows{others}. If they are the same records, give {operation} "
            "`overlap: {key: [...], keep: last}`."
        )
