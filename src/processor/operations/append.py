"""Stack tables by column name. Without `overlap` the parts are never brought together: they flow on in order."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from processor.config import values
from processor.config.model import Operation
from processor.config.rules import optional, required
from processor.core.equals import Rows
from processor.core.errors import ConfigError
from processor.core.parts import Part
from processor.core.tables import FILE, Schema
from processor.mapping.derive import derive
from processor.operations.equal_rows import by_part, first_of_equals
from processor.operations.model import OperationRun, OperationType, require_columns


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
    deciding = first_of_equals(parts, key)
    if overlap["keep"] == "last":
        lasts = np.zeros_like(deciding)
        np.maximum.at(lasts, deciding, np.arange(len(deciding), dtype=np.uint32))
        deciding = lasts[deciding]
    files = _file_numbers(run)
    for part, is_overlap in by_part(parts, pl.Series(files != files[deciding])):
        yield part.with_table(run.without_rows(part.table(), is_overlap, "also in another file, by `overlap`"))


def _file_numbers(run: OperationRun) -> Rows:
    """For each row, a number that stands for its input and its file."""
    known: dict[tuple[str, str], int] = {}
    numbers: list[Rows] = [np.zeros(0, np.uint32)]
    for table in run.inputs:
        for piece in (piece for part in table.parts for piece in part.table([FILE]).slices()):
            lengths, files = piece.typed_frame({FILE: pl.String()}).select(pl.col(FILE).rle()).unnest(FILE)
            files = files.fill_null("")
            numbering = {file: known.setdefault((table.name, file), len(known)) for file in files.unique()}
            numbers.append(files.replace_strict(numbering, return_dtype=pl.UInt32).to_numpy().repeat(lengths))
    return np.concatenate(numbers)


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
