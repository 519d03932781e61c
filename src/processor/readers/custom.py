"""Custom parsers: Python functions from a file's path to a pandas DataFrame."""

import tempfile
from pathlib import Path
from typing import Any

import polars as pl

from processor.config.functions import Function
from processor.core.errors import DataError
from processor.core.structs import replace
from processor.core.texts import as_text, float_text
from processor.readers.grids import sheet_of_columns
from processor.readers.model import Request, Sheet


def read(request: Request, function: Function) -> list[Sheet]:
    import pandas as pd

    file = request.file
    if file.members:
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, file.plain_name.name)).write_bytes(file.read())
            frame = function.call(str(path), file.name)
    else:
        frame = function.call(str(file.path), file.name)
    if not isinstance(frame, pd.DataFrame):
        raise DataError(
            f'{file.name}: the parser "{function.name}" returned {type(frame).__name__}. '
            "Make it return a pandas DataFrame."
        )
    if any(name is not None for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    names = [" ".join(map(str, name)) if isinstance(name, tuple) else str(name) for name in frame.columns]
    columns = [from_pandas(frame.iloc[:, place]) for place in range(len(names))]
    return [replace(sheet_of_columns(columns, request, names=names), stored_values=True)]


def from_pandas(column: Any) -> pl.Series:
    if column.dtype != object:
        series = pl.from_pandas(column.rename(""))
        return as_text(series) if isinstance(series.dtype, pl.Categorical | pl.Enum) else series
    return from_objects(column.where(column.notna(), None).tolist())


def from_objects(values: list[Any]) -> pl.Series:
    """Mixed Python values, as text."""
    floats = [value for value in values if isinstance(value, float)]
    shown = iter(float_text(pl.Series(floats, dtype=pl.Float64).fill_nan(None)))
    texts = [next(shown) if isinstance(value, float) else None if value is None else str(value) for value in values]
    return pl.Series(texts, dtype=pl.String)
