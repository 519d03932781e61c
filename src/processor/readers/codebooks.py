"""What statistical packages say about a variable: its label, its codes' labels, and its missing values."""

from collections.abc import Mapping, Sequence

import polars as pl

from processor.config import values
from processor.config.rules import optional
from processor.core.errors import DataError
from processor.core.structs import Struct, field, replace
from processor.core.tables import LINE
from processor.core.texts import as_text
from processor.readers.model import MARKS, Request, Sheet

LABELS_SETTING = {optional("labels", "true reads the labels of codes, in place of the codes."): values.FLAG}

Code = float | str


class Coding(Struct, frozen=True, kw_only=True):
    description: str = ""
    labels: Mapping[Code, str] = field(default_factory=dict)
    missing: Sequence[tuple[Code, Code]] = ()  # the lowest and highest code of each range


def with_codings(
    sheet: Sheet, codings: Sequence[Coding], request: Request, special: Mapping[int, pl.Series] | None = None
) -> Sheet:
    """Missing values become null, with their kind as the cell's mark. `special` has those that are null already."""
    wants_labels = request.parser.format_settings.get("labels", False)
    if wants_labels and not any(coding.labels for coding in codings):
        raise DataError(
            f"{request.file.name}: the parser has `labels: true`, but no code has a label here. Remove the setting, "
            "or for a SAS data set, name its catalog with `layout: formats.sas7bcat`."
        )
    cells, marks = sheet.cells, []
    for place in map(int, cells.columns[1:]):
        column, coding = cells[str(place)], codings[place]
        kinds = (special or {}).get(place)
        if coding.missing:
            column, kinds = _without_missing(column, coding)
        if kinds is not None and kinds.null_count() < len(kinds):
            kinds = _labelled(kinds, coding) if wants_labels else kinds
            marks.append(pl.select(line=cells[LINE], place=place, mark=kinds).drop_nulls().cast(MARKS))
        if wants_labels and coding.labels:
            column = _labelled(column, coding)
        if coding.missing or wants_labels:
            cells = cells.with_columns(column.alias(str(place)))
    descriptions = {place: coding.description for place, coding in enumerate(codings) if coding.description}
    return replace(sheet, cells=cells, marks=pl.concat([sheet.marks, *marks]), descriptions=descriptions)


def _as_numbers(column: pl.Series) -> pl.Series:
    """In a text file, 01 is the code 1."""
    return column.cast(pl.Float64, strict=False)


def _without_missing(column: pl.Series, coding: Coding) -> tuple[pl.Series, pl.Series]:
    is_missing = pl.repeat(False, len(column), eager=True)
    for low, high in coding.missing:
        found = as_text(column) == low if isinstance(low, str) else _as_numbers(column).is_between(low, high)
        is_missing |= found.fill_null(False)
    rows = is_missing.arg_true()
    kinds = pl.repeat(None, len(column), dtype=pl.String, eager=True).scatter(rows, as_text(column.gather(rows)))
    return pl.select(pl.when(~is_missing).then(column)).to_series(), kinds


def _labelled(column: pl.Series, coding: Coding) -> pl.Series:
    """A code with no label stays as it is: an age may have a label for its top value alone."""
    by_text = {code: label for code, label in coding.labels.items() if isinstance(code, str)}
    by_number = {float(code): label for code, label in coding.labels.items() if not isinstance(code, str)}
    texts = as_text(column)
    labels = _as_numbers(column).replace_strict(by_number, default=None, return_dtype=pl.String)
    return labels.cast(pl.String).fill_null(texts.replace(by_text))
