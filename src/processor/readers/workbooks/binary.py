"""Excel's binary .xls and .xlsb: values through fastexcel, with the number formats that it leaves out."""

import re
import zipfile
from dataclasses import replace

import polars as pl

from processor.readers.grids import no_cells, sheet_of_columns
from processor.readers.model import Request, Sheet
from processor.readers.workbooks.binary_styles import xls_styles, xlsb_styles
from processor.readers.workbooks.shown import error_cells, shown

_ERRORS = {
    "NA": "#N/A",
    "Div0": "#DIV/0!",
    "Name": "#NAME?",
    "Null": "#NULL!",
    "Num": "#NUM!",
    "Ref": "#REF!",
    "Value": "#VALUE!",
}


def read(request: Request, archive: zipfile.ZipFile | None) -> list[Sheet]:
    import fastexcel

    data = request.file.read()
    book = fastexcel.read_excel(data)
    regex, stacked = request.parser.format_settings.get("sheet"), len(request.parser.header or ()) > 1
    looks = xlsb_styles(archive, stacked) if archive else xls_styles(data, stacked)
    sheets = []
    for index, name in enumerate(book.sheet_names):
        if regex and not regex.search(name):
            sheets.append(Sheet(no_cells([]), 0, name))
            continue
        as_text, as_float, as_truth = (
            book.load_sheet(name, header_row=None, skip_rows=0, dtypes=kind) for kind in ("string", "float", "boolean")
        )
        batch, failed = as_text.to_arrow_with_errors()
        texts, numbers = pl.DataFrame(batch), as_float.to_polars()
        first = min((column.absolute_index for column in as_text.available_columns()), default=0)
        errors = [
            (error.offset_position[0], error.offset_position[1] + first, _ERRORS.get(found[1], "#ERROR"))
            for error in (failed.errors if failed else ())
            if (found := re.search(r"Error\((\w+)\)", error.detail))
        ]
        look = looks[index] if looks else None
        columns = [pl.Series(dtype=pl.String).clear(texts.height)] * first
        for place, (text, number, truth) in enumerate(zip(texts, numbers, as_truth.to_polars(), strict=True), first):
            # fastexcel prints a number to nine places, and parses text as one. Only stored values have a truth.
            is_truth = (truth.is_not_null() & text.is_in(["true", "false"])).fill_null(False)
            is_number = truth.is_not_null() & number.is_not_null() & ~is_truth
            text = text.str.to_uppercase().zip_with(is_truth, text.str.strip_suffix(" 00:00:00"))
            text = shown(number, "", False, request).zip_with(is_number, text)
            for style, rows in (look.styles.get(place, {}) if look else {}).items():
                text.scatter(rows, shown(number.gather(rows), style, False, request).fill_null(text.gather(rows)))
            columns.append(text)
        for row, place, text_of_error in errors:
            columns[place].scatter(row, text_of_error)
        sheet = replace(
            sheet_of_columns(columns, request), name=name, merged=look.merged if look else None, stored_values=True
        )
        if errors:
            rows_of_errors, places, raw = map(pl.Series, zip(*errors, strict=True))
            sheet.bad_cells = error_cells(rows_of_errors + 1, places, raw, name)
        sheets.append(sheet)
    return sheets
