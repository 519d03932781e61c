"""A data set's variables, and the values that are read of them."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from processor.core.structs import Struct
from processor.core.texts import trimmed
from processor.readers.codebooks import Coding
from processor.readers.model import Request


class Variable(Struct, frozen=True, kw_only=True):
    name: str
    storage: str  # string, int8, int16, int32, float or double
    width: int  # in bytes
    display: str  # its format, such as %td or DATE9
    coding: Coding


class DataSet(Struct, frozen=True, kw_only=True):
    request: Request
    path: Path  # on disk and unpacked
    function: str  # of pyreadstat
    encoding: str | None  # to give it
    text_encoding: str | None  # the parser's, else the one that the file names
    variables: list[Variable]
    rows: int | None  # as its header states


class Values(NamedTuple):
    column: pl.Series
    special: pl.Series | None = None  # for a special missing value, its kind, such as .a

    def followed_by(self, later: "Values", count: int) -> "Values":
        """The first `count` of these, and then all of `later`."""
        column = pl.concat([self.column[:count], later.column])
        if self.special is None and later.special is None:
            return Values(column)
        return Values(column, pl.concat([self._kinds()[:count], later._kinds()]).alias(""))

    def _kinds(self) -> pl.Series:
        return pl.repeat(None, len(self.column), dtype=pl.String, eager=True) if self.special is None else self.special


def special_kinds(height: int, rows: np.ndarray, letters: np.ndarray) -> pl.Series | None:
    """`letters` are the character codes of the special missing values in `rows`."""
    if not len(rows):
        return None
    kinds = pl.Series([f".{chr(code)}" for code in range(128)]).gather(letters)
    return pl.repeat(None, height, dtype=pl.String, eager=True).scatter(rows, kinds)


def split_texts(joined: str, count: int) -> pl.Series:
    """Texts with a NUL between them, each without its padding."""
    texts = pl.Series([joined]).str.split("\0").explode().head(count)
    return pl.select(trimmed(pl.lit(texts))).to_series()
