"""Check a table's sums against its printed total."""

import math
from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from processor.config.parser_settings import Totals
from processor.config.var_map import Row
from processor.core import problems
from processor.core.errors import ConfigError, did_you_mean
from processor.core.tables import LINE
from processor.core.texts import as_text, float_text, loose
from processor.mapping.rows import Mapper
from processor.readers.model import TextTable
from processor.values.convert import convert_for_now


def check_total(text: TextTable, rows: Sequence[Row], totals: Totals, mapper: Mapper) -> None:
    assert text.total is not None
    numeric = [
        row
        for row in rows
        if row.type.is_number and row.old_name in text.header.positions and not row.codes and not row.function
    ]
    names = {loose(name): row for row in numeric for name in (row.old_name, row.new_name)}
    for name in totals.columns:
        if loose(name) not in names:
            advice = did_you_mean(name, [row.new_name for row in numeric])
            raise ConfigError(f'{name.where}: "{name}" is no mapped number column of {mapper.file}. {advice}')
    line, checked = text.total[LINE][0], 0
    for row in [names[loose(name)] for name in totals.columns] or numeric:
        place = str(text.header.positions[row.old_name])
        raw = as_text(text.total[place])[0]
        is_percentage = "percent" in row.formats or "%" in f"{row.old_name}{raw}" or "percent" in row.old_name.lower()
        if not totals.columns and (
            is_percentage or not any(map(str.isdigit, raw or "")) or totals.row.search(raw) and not raw[0].isdigit()
        ):
            continue
        # Typed with the records, so that it is read with their decimal mark.
        spelling = replace(
            mapper.spelling, missing=(*mapper.spelling.missing, *row.missing), flags=row.flags, extract=row.extract
        )
        wide = replace(row.type, precision=38) if row.type.kind == "decimal" else row.type
        values = convert_for_now(pl.concat([text.cells[place], text.total[place]]), wide, row.formats, spelling).values[
            0
        ]
        printed, records = values[-1], values[:-1].drop_nulls()
        total = (
            math.fsum(records)
            if row.type.kind == "float"
            else records.cast(pl.Int128 if row.type.kind == "int" else wide.dtype).sum()
        )
        slack = totals.tolerance + (4e-16 * float(records.abs().sum()) if row.type.kind == "float" else 0)
        checked += 1
        if printed is None or abs(total - printed) > slack:
            shown = float_text(pl.Series([total]))[0] if isinstance(total, float) else total
            detail = f"it prints {raw or 'nothing'}, but the {len(values) - 1:,} rows sum to {shown}"
            remedy = (
                "Compare the rows with the report. If its own total is wrong or rounded, "
                "give `totals` a `tolerance`, or list only the other `columns`."
            )
            mapper.findings.problems.append(
                problems.problems(
                    "the printed total differs from the sum",
                    remedy,
                    line=line,
                    column=row.old_name,
                    raw=raw,
                    detail=detail,
                )
            )
    if not checked:
        cause = "the total row has no number under any mapped number column, so it checks nothing"
        mapper.findings.problems.append(
            problems.problems(cause, "Map a summed column as a number, or use `skip`.", line=line)
        )
