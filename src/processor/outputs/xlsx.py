"""An Excel workbook. Text stays text, and so does any value that Excel's own types would change."""

import datetime
import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any

import polars as pl

from processor.core.errors import ConfigError, DataError, Where
from processor.core.tables import Schema, Table
from processor.outputs.model import Format, Target

SHEET_ROWS = 1_048_576
_COLUMNS = 16_384
_CHARACTERS = 32_767
_DIGITS = 15  # all that Excel keeps
_CREATED = datetime.datetime(2000, 1, 1)  # fixed, so that a second run gives the same bytes


class _Writer:
    def __init__(self, target: Target) -> None:
        import xlsxwriter

        self._target = target
        options = {"constant_memory": True, "tmpdir": target.path.parent, "use_zip64": True}
        self._book = xlsxwriter.Workbook(target.path, options)
        self._book.set_properties({"created": _CREATED})
        self._styles = {
            "header": self._book.add_format({"bold": True}),
            "date": self._book.add_format({"num_format": "yyyy-mm-dd"}),
            "datetime": self._book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"}),
        }
        self._new_sheet()

    def _new_sheet(self) -> None:
        number = len(self._book.worksheets()) + 1
        name = re.sub(r"[\[\]']", "_", self._target.name)[:26]
        self._sheet, self._row = self._book.add_worksheet(name if number == 1 else f"{name} {number}"), 1
        self._sheet.freeze_panes(1, 0)
        for place, (column, dtype) in enumerate(self._target.schema.items()):
            value_width = 19 if dtype == pl.Datetime else 11
            self._sheet.set_column(place, place, min(40, max(value_width, len(column) + 2)))
            self._sheet.write_string(0, place, column, self._styles["header"])

    def _text(self, place: int, value: object) -> None:
        text = str(value)
        if len(text) > _CHARACTERS:
            raise DataError(
                f"{self._target.where}: a value of {list(self._target.schema)[place]} has {len(text):,} characters, "
                f"and an Excel cell holds {_CHARACTERS:,}. Take xlsx out of `formats`, or shorten the column."
            )
        if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would write this out as markup
            self._sheet.write_rich_string(self._row, place, text[0], text[1], text[2:])
        else:
            self._sheet.write_string(self._row, place, text)

    def _number(self, place: int, value: float | Decimal) -> None:
        if isinstance(value, float) or len(str(value).replace(".", "").lstrip("-0")) <= _DIGITS:
            self._sheet.write_number(self._row, place, _Exact(value))
        else:
            self._text(place, value)

    def _date(self, place: int, value: datetime.date) -> None:
        if value.isoformat() < "1900-03" or isinstance(value, datetime.datetime) and value.microsecond % 1000:
            self._text(place, value)
        else:
            self._sheet.write_datetime(self._row, place, value, self._styles[type(value).__name__])

    def _truth(self, place: int, value: bool) -> None:
        self._sheet.write_boolean(self._row, place, value)

    def _cell_writer(self, dtype: pl.DataType) -> Callable[[int, Any], None]:
        if dtype.is_numeric():
            return self._number
        if dtype.is_temporal():
            return self._date
        return self._truth if dtype == pl.Boolean else self._text

    def write(self, table: Table) -> None:
        writers = [self._cell_writer(dtype) for dtype in self._target.schema.values()]
        for piece in table.slices():
            for row in piece.frame(self._target.schema).iter_rows():
                if self._row == SHEET_ROWS:
                    self._new_sheet()
                for place, value in enumerate(row):
                    if value is not None:
                        writers[place](place, value)
                self._row += 1

    def close(self) -> None:
        from xlsxwriter.exceptions import FileCreateError

        try:
            self._book.close()
        except FileCreateError as error:
            raise OSError(str(error)) from error


class _Exact(float):
    """XlsxWriter formats numbers to 16 digits, and a float can need 17."""

    def __format__(self, _: str) -> str:
        return float.__repr__(self).removesuffix(".0")


def _check(schema: Schema, where: Where) -> None:
    if len(schema) > _COLUMNS:
        raise ConfigError(
            f"{where}: the table has {len(schema):,} columns, and Excel holds {_COLUMNS:,}. Take xlsx out of `formats`."
        )


FORMAT = Format(".xlsx", _Writer, check=_check)
