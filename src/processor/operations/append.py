"""Stack tables by column name. Without `overlap` the parts are never brought together: they flow on in order."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from processor.config import values
from processor.config.model import FilesInput, Operation
from processor.config.rules import optional, required
from processor.core.equals import Rows, stretches
from processor.core.errors import ConfigError, DataError
from processor.core.parts import Part
from processor.core.tables import FILE, Schema
from processor.mapping.derive import derive
from processor.operations.equal_rows import by_part, key_numbers
from processor.operations.model import OperationRun, OperationType, require_columns
from processor.operations.time_order import differ_only_in_time, is_surely_before

_Numbers = NDArray[np.unsignedinteger]  # of files, in as few bytes as will do


class _File(NamedTuple):
    input: str
    name: str


def columns(operation: Operation, schema: Schema) -> Schema:
    if overlap := operation.settings.get("overlap"):
        if not overlap["key"]:
            raise ConfigError(f"{overlap.where}: the `key` of `overlap` is empty. List the columns of a record's id.")
        require_columns(overlap["key"], schema)
    return schema


def run(run: OperationRun) -> Iterator[Part]:
    overlap = run.operation.settings["overlap"]
    key = run.types_of(overlap["key"])
    parts = run.store.keep_all(part.with_table(derive(part.table(), run.mapper, key)) for part in run.parts)
    keys = key_numbers(parts, key, run.store)
    files, named = _file_numbers(run)
    keepers = _of_last_rows(files, keys) if overlap["keep"] == "last" else _of_last_rows(files[::-1], keys[::-1])
    is_lost, pairs = np.empty(len(files), bool), set[tuple[int, int]]()
    for rows in stretches(len(files)):
        staying = keepers.take(keys[rows])
        is_lost[rows] = lost = files[rows] != staying
        pairs |= _distinct_pairs(files[rows].compress(lost), staying.compress(lost))
    _refuse_doubtful_order(run, [sorted(pair) for pair in sorted(pairs)], named)
    for part, is_overlap in by_part(parts, pl.Series(is_lost)):
        yield part.with_table(run.without_rows(part.table(), is_overlap, "also in another file, by `overlap`"))


def _of_last_rows(files: _Numbers, keys: Rows) -> _Numbers:
    """At each key's number, the file of its last row. Of several values put in one place, the last stays."""
    of_last = np.empty(int(keys.max(initial=0)) + 1, files.dtype)
    for rows in stretches(len(files)):
        of_last.put(keys[rows], files[rows])
    return of_last


def _distinct_pairs(losing: _Numbers, staying: _Numbers) -> set[tuple[int, int]]:
    """Most rows have the pair of the row before."""
    is_new = np.ones(len(losing), bool)
    is_new[1:] = (losing[1:] != losing[:-1]) | (staying[1:] != staying[:-1])
    pairs = np.unique(losing[is_new].astype(np.int64) << 32 | staying[is_new].astype(np.int64))
    return {divmod(pair, 1 << 32) for pair in pairs.tolist()}


def _refuse_doubtful_order(run: OperationRun, sharing: list[list[int]], named: list[_File]) -> None:
    """A pattern's files come in alphabetical order, where part10 is before part9, and Feb before Jan."""
    patterns = {given.name for given in run.operation.inputs if isinstance(given, FilesInput)}
    for places in sharing:
        first, second = (named[place] for place in places)
        is_series = first.input == second.input in patterns and differ_only_in_time(first.name, second.name)
        if is_series and not is_surely_before(first.name, second.name):
            raise DataError(
                f"{run.operation.settings['overlap'].where}: {first.name} and {second.name} share keys, and come in "
                "alphabetical order, which may not be that of time. Give each a pattern of its own under `files`, "
                "the earliest first, or name them by year, month and day."
            )


def _file_numbers(run: OperationRun) -> tuple[_Numbers, list[_File]]:
    """For each row, the place of its file in the list."""
    known: dict[_File, int] = {}
    numbers: list[_Numbers] = [np.zeros(0, np.uint8)]
    for table in run.inputs:
        for piece in (piece for part in table.parts for piece in part.table([FILE]).slices()):
            lengths, files = piece.typed_frame({FILE: pl.String()}).select(pl.col(FILE).rle()).unnest(FILE)
            files = files.fill_null("")
            numbering = {
                file: known.setdefault(_File(table.name, file), len(known))
                for file in files.unique(maintain_order=True)
            }
            of_runs = files.replace_strict(numbering, return_dtype=pl.UInt32).to_numpy()
            numbers.append(of_runs.astype(np.min_scalar_type(len(known))).repeat(lengths))
    return np.concatenate(numbers), list(known)


TYPE = OperationType(
    settings={
        optional("overlap", "Where files share a key, only one file's rows stay."): {
            required("key", "The columns that identify a record."): [values.TEXT],
            required("keep", "Which file's rows stay."): values.choice("first", "last"),
        }
    },
    columns=columns,
    run=run,
    only_stacks=lambda operation: "overlap" not in operation.settings,
    lets_formulas_wait=True,
)
