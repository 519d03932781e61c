"""Check a table's sums against its printed total."""

import math
from collections.abc import Sequence
from typing import Any

import polars as pl

from processor.config.parser_settings import Totals
from processor.config.var_map import Row
from processor.core import problems
from processor.core.errors import ConfigError, did_you_mean
from processor.core.structs import replace
from processor.core.tables import LINE
from processor.core.texts import as_text, float_text, loose
from processor.mapping.evidence import ColumnKey
from processor.mapping.rows import Mapper, Sum
from processor.readers.model import TextTable
from processor.values.convert import convert_for_now

_DIFFERS = (
    "the printed total differs from the sum",
    "Compare the rows with the report. If its own total is wrong or rounded, "
    "give `totals` a `tolerance`, or list only the other `columns`.",
)
_CHECKS_NOTHING = (
    "the total row has no number under any mapped number column, so it checks nothing",
    "Map a summed column as a number, or use `skip`.",
)


def carry_sums(text: TextTable, rows: Sequence[Row], totals: Totals, mapper: Mapper) -> None:
    """Of a portion, for the total in the file's last."""
    for row in _summed_rows(text, rows, totals, mapper.file):
        mapper.sums_above[row.number] = _sum(_typed(_cells(text.cells, text, row), row, mapper), row, mapper)


def check_total(text: TextTable, rows: Sequence[Row], totals: Totals, mapper: Mapper) -> None:
    assert text.total is not None
    line, checked = text.total[LINE][0], 0
    for row in _summed_rows(text, rows, totals, mapper.file):
        cell = _cells(text.total, text, row)
        raw = as_text(cell)[0]
        if not totals.columns and not _is_sum(raw, row, totals):
            continue
        checked += 1
        # Typed with the records, so that it is read with their decimal mark.
        values = _typed(pl.concat([_cells(text.cells, text, row), cell]), row, mapper)
        printed, found = values[-1], _sum(values[:-1], row, mapper)
        if printed is None or abs(found.total - printed) > totals.tolerance + found.noise:
            shown = float_text(pl.Series([found.total]))[0] if isinstance(found.total, float) else found.total
            detail = f"it prints {raw or 'nothing'}, but the {found.rows:,} rows sum to {shown}"
            problem = problems.problems(*_DIFFERS, line=line, column=row.old_name, raw=raw, detail=detail)
            mapper.findings.problems.append(problem)
    if not checked:
        mapper.findings.problems.append(problems.problems(*_CHECKS_NOTHING, line=line))


def _summed_rows(text: TextTable, rows: Sequence[Row], totals: Totals, file: str) -> list[Row]:
    numeric = [
        row
        for row in rows
        if row.type.is_number and row.old_name in text.header.positions and not row.codes and not row.function
    ]
    names = {loose(name): row for row in numeric for name in (row.old_name, row.new_name)}
    for name in totals.columns:
        if loose(name) not in names:
            advice = did_you_mean(name, [row.new_name for row in numeric])
            raise ConfigError(f'{name.where}: "{name}" is no mapped number column of {file}. {advice}')
    return list({names[loose(name)].number: names[loose(name)] for name in totals.columns}.values()) or numeric


def _cells(cells: pl.DataFrame, text: TextTable, row: Row) -> pl.Series:
    return cells[str(text.header.positions[row.old_name])]


def _is_sum(raw: str | None, row: Row, totals: Totals) -> bool:
    if raw is None or not any(map(str.isdigit, raw)):
        return False
    is_percentage = "percent" in row.formats or "%" in row.old_name + raw or "percent" in row.old_name.lower()
    is_label = totals.row.search(raw) and not raw[0].isdigit()
    return not (is_percentage or is_label)


def _typed(texts: pl.Series, row: Row, mapper: Mapper) -> pl.Series:
    spelling = replace(
        mapper.spelling,
        missing=(*mapper.spelling.missing, *row.missing),
        flags=row.flags,
        extract=row.extract,
        settled=mapper.proven.get(ColumnKey(0, row.number), mapper.spelling.settled),
    )
    wide = replace(row.type, precision=38) if row.type.kind == "decimal" else row.type
    return convert_for_now(texts, wide, row.formats, spelling).values[0]


def _sum(values: pl.Series, row: Row, mapper: Mapper) -> Sum:
    above, numbers = mapper.sums_above.get(row.number, Sum()), values.drop_nulls()
    if row.type.kind == "float":
        noise = above.noise + 4e-16 * float(numbers.abs().sum())
        return Sum(math.fsum([above.total, math.fsum(numbers)]), above.rows + len(values), noise)
    total: Any = (numbers.cast(pl.Int128) if row.type.kind == "int" else numbers).sum()
    return Sum(above.total + total, above.rows + len(values))
