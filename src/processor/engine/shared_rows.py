"""Notice files of an append that share many whole rows, as an annual and a rolling extract do."""

from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import polars as pl

from processor.core.tables import Table, is_output
from processor.engine.model import FileReport
from processor.plan.model import TypedOperation

_SAMPLE = 64
_FIRST_COLUMNS = 3
_MOST_COLUMNS = 100  # to hash more would take a tenth of the time for a table of thousands
_FEWEST = 3
_MANY = 0.1


def samples_of_rows(table: Table, files: Sequence[range], typed: TypedOperation) -> list[Sequence[int]]:
    """Of each file, the rows with the smallest hashes, which a file with the same rows picks too."""
    names = [name for name in typed.file_columns if name in table.schema and name not in typed.place_columns]
    names = list(filter(is_output, names))[:_MOST_COLUMNS]
    if not (names and typed.only_stacks and typed.operation.distinct is None):
        return [[] for _ in files]
    if any(len(rows) > 100 * _SAMPLE for rows in files):
        return [_sample_of_many(table.slice(rows.start, len(rows)), names) for rows in files]
    hashes = table.frame(names).hash_rows().to_list()
    return [_smallest(hashes[rows.start : rows.stop]) if len(rows) >= _FEWEST else [] for rows in files]


def _sample_of_many(table: Table, names: Sequence[str]) -> Sequence[int]:
    if table.height > 100 * _SAMPLE:  # a few columns choose the candidates, so that most cells are never hashed
        cheap = sorted(names, key=lambda name: not table.schema[name].is_numeric())[:_FIRST_COLUMNS]
        hashes = table.frame(cheap).hash_rows().to_numpy()
        chosen = np.flatnonzero(hashes < np.uint64(2**64 // table.height * 20 * _SAMPLE))[: 100 * _SAMPLE]
        table = table.gather(pl.Series(chosen.astype(np.uint32)))
    elif table.height < _FEWEST:
        return []
    return _smallest(table.frame(names).hash_rows().to_list())


def _smallest(hashes: Sequence[int]) -> Sequence[int]:
    """Rows that repeat within their own file are no sign of anything."""
    distinct = set(hashes)
    return array("Q", sorted(distinct)[:_SAMPLE]) if len(distinct) >= 0.9 * len(hashes) else []


def sample_of_all(samples: Iterable[Sequence[int]]) -> list[int]:
    """From the samples of a file's portions."""
    return sorted(set().union(*samples))[:_SAMPLE]


def _alike_pairs(files: Sequence[FileReport]) -> Iterator[str]:
    """Each file, with the earlier one that first held most of its sample."""
    hashes = np.concatenate([np.asarray(file.row_hashes, np.uint64) for file in files])
    in_order = np.sort(hashes)
    if not len(repeats := in_order[1:][in_order[1:] == in_order[:-1]]):
        return
    holders = np.repeat(np.arange(len(files)), [len(file.row_hashes) for file in files])
    rows = pl.DataFrame({"hash": hashes, "file": holders}).filter(pl.col("hash").is_in(pl.Series(repeats).implode()))
    rows = rows.with_columns(first=pl.first("file").over("hash"))
    shared = rows.filter(pl.col("file") != pl.col("first")).group_by("file", maintain_order=True).agg("first")
    for number, earlier in shared.iter_rows():
        ((other, count),) = Counter(earlier).most_common(1)
        if count >= max(_FEWEST, _MANY * len(files[number].row_hashes)):
            yield f"{files[other].account.file} and {files[number].account.file}"


def shared_row_warnings(operation: str, files: Sequence[FileReport]) -> Iterator[str]:
    pairs = list(_alike_pairs(files)) if len(files) > 1 else []
    if pairs:
        others = f", as do {len(pairs) - 1:,} more pairs" if len(pairs) > 1 else ""
        yield (
            f"{pairs[0]} share many whole rows{others}. If they are the same records, give {operation} "
            "`overlap: {key: [...], keep: last}`."
        )
