"""The var_map's `data_type` and `format` cells."""

import re
from typing import NamedTuple, Self

import polars as pl
from schema import SchemaError

from processor.config.rules import refusal
from processor.config.values import compiled, date_format
from processor.core.errors import did_you_mean
from processor.core.regexes import Regex
from processor.core.structs import Struct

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


class FormatCell(NamedTuple):
    formats: tuple[str, ...]
    extract: Regex | None


class DataType(Struct, frozen=True):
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

    def format_cell(self, cell: str) -> FormatCell:
        """`extract:` takes the rest of the cell, since a regex may hold `;`, but for formats at its end."""
        before, *regex = re.split(r"(?i)(?:^|;)\s*extract\s*:", cell, maxsplit=1)
        if not regex:
            return FormatCell(self.formats(cell), None)
        pieces = regex[0].strip().split(";")
        end = len(pieces)
        while end > 1 and self._is_format(pieces[end - 1]):
            end -= 1
        return FormatCell(self.formats(";".join([before, *pieces[end:]])), _extract(";".join(pieces[:end])))

    def _is_format(self, text: str) -> bool:
        try:
            return bool(self.formats(text)) and not re.search(r"[()\\]", text)
        except SchemaError:
            return False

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
                raise refusal("A number's format is one of percent, implied:2 and overpunch:2, or extract:REGEX.")
        elif formats and (self.kind != "string" or formats != ["verbatim"]):
            raise refusal(f"A {self} takes no such format. Clear the cell, or change data_type.")
        return tuple(formats)


STRING = DataType("string")


def _extract(pattern: str) -> Regex:
    try:
        regex = compiled(pattern)
    except re.error as error:
        raise refusal(f"Its regex is not valid: {error}. Mend it.") from None
    if not regex.groups:
        raise refusal(r"Put brackets round the part to read, as in extract:^(\d+) votes.")
    return regex


def type_name(dtype: pl.DataType) -> str:
    """A Polars type, in the var_map's words."""
    if isinstance(dtype, pl.Decimal):
        return f"decimal({dtype.precision},{dtype.scale})"
    return next((kind for kind, known in _DTYPES.items() if known == dtype), str(dtype).lower())
