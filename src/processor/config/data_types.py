"""The var_map's `data_type` and `format` cells."""

import re
from dataclasses import dataclass
from typing import Self

import polars as pl

from processor.config.rules import refusal
from processor.config.values import date_format
from processor.core.errors import did_you_mean

_KINDS = {"string": "string", "str": "string", "text": "string", "int": "int", "integer": "int"}
_KINDS |= {"float": "float", "bool": "bool", "boolean": "bool", "date": "date", "datetime": "datetime"}
_KINDS |= {"age-range": "age-range"}
_DTYPES: dict[str, pl.DataType] = {
    "string": pl.String(),
    "int": pl.Int64(),
    "float": pl.Float64(),
    "bool": pl.Boolean(),
    "date": pl.Date(),
    "datetime": pl.Datetime("us"),
    "age-range": pl.Int64(),
}


@dataclass(frozen=True)
class DataType:
    kind: str
    precision: int = 0
    scale: int = 0

    @classmethod
    def parse(cls, text: str) -> Self:
        word = re.sub(r"[ _]range", "-range", text.lower())
        if size := re.fullmatch(r"decimal\s*\(\s*(\d{1,3})\s*[,;]\s*(\d{1,3})\s*\)", word):
            if not int(size[2]) <= int(size[1]) <= 38 or not int(size[1]):
                raise refusal("A decimal has 1 to 38 digits, and no more places than digits: decimal(12,2).")
            return cls("decimal", int(size[1]), int(size[2]))
        if word not in _KINDS:
            raise refusal(did_you_mean(word, [*dict.fromkeys(_KINDS.values()), "decimal(12,2)"]))
        return cls(_KINDS[word])

    def __str__(self) -> str:
        return f"decimal({self.precision},{self.scale})" if self.kind == "decimal" else self.kind

    @property
    def dtype(self) -> pl.DataType:
        return pl.Decimal(self.precision, self.scale) if self.kind == "decimal" else _DTYPES[self.kind]

    @property
    def is_number(self) -> bool:
        return self.kind in ("int", "float", "decimal")

    def formats(self, cell: str) -> tuple[str, ...]:
        """The alternatives of a `format` cell, checked against this type."""
        formats = [part.strip() for part in cell.split(";") if part.strip()]
        if self.kind in ("date", "datetime"):
            return tuple(date_format(part) for part in formats)
        formats = [part.lower().replace(" ", "") for part in formats]
        if self.is_number:
            if len(formats) > 1 or not all(
                re.fullmatch(r"percent|implied:\d\d?|overpunch(:\d\d?)?", f) for f in formats
            ):
                raise refusal("A number's format is one of percent, implied:2 and overpunch:2.")
        elif formats and (self.kind != "string" or formats != ["verbatim"]):
            raise refusal(f"A {self} takes no such format. Clear the cell, or change data_type.")
        return tuple(formats)


STRING = DataType("string")


def type_name(dtype: pl.DataType) -> str:
    """A Polars type, in the var_map's words."""
    if isinstance(dtype, pl.Decimal):
        return f"decimal({dtype.precision},{dtype.scale})"
    return next((kind for kind, own in _DTYPES.items() if own == dtype), str(dtype).lower())
