"""A data set's variables, and the values that are read of them."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from processor.readers.codebooks import Coding
from processor.readers.model import Request


@dataclass(frozen=True, kw_only=True)
class Variable:
    name: str
    storage: str  # string, int8, int16, int32, float or double
    width: int  # in bytes
    display: str  # its format, such as %td or DATE9
    coding: Coding


@dataclass(frozen=True, kw_only=True)
class DataSet:
    request: Request
    path: Path  # on disk and unpacked
    function: str  # of pyreadstat
    encoding: str | None  # to give it
    variables: list[Variable]
    rows: int | None  # as its header states


class Values(NamedTuple):
    column: pl.Series
    special: pl.Series | None = None  # for a special missing value, its kind, such as .a


def special_kinds(height: int, rows: np.ndarray, letters: np.ndarray) -> pl.Series | None:
    """`letters` are the character codes of the special missing values in `rows`."""
    if not len(rows):
        return None
    kinds = pl.Series([f".{chr(code)}" for code in range(128)]).gather(letters)
    return pl.repeat(None, height, dtype=pl.String, eager=True).scatter(rows, kinds)
