"""Map all the tables of one file, and stack them."""

from collections.abc import Mapping, Sequence

import polars as pl

from processor.config.var_map import Row
from processor.core.tables import Table
from processor.mapping.columns import Mapped, map_table
from processor.mapping.derive import derive
from processor.mapping.rows import Mapper
from processor.readers.model import Request, TextTable
from processor.table_finder.reading import Reading


def map_file(
    reading: Reading,
    request: Request,
    rows: Sequence[Row],
    constants: Mapping[str, str | None],
    mapper: Mapper,
    key: Sequence[str],
) -> Mapped:
    """Formulas whose columns the file lacks are left waiting, but for those of `key`."""
    account, findings = mapper.account, mapper.findings
    whole, tables = Mapped(Table((), 0), mapper), []
    for text in reading.tables:
        account.rows_in += text.account.rows_in
        account.rows_out += text.account.rows_out
        account.absorb(text.account)
        before = len(findings.problems)
        findings.absorb(text.findings)
        if request.head_only:
            text.cells = text.cells.clear()
        mapped = map_table(text, rows, constants, mapper, request)
        tables.append(derive(mapped.table, mapped.mapper, key))
        findings.problems[before:] = [
            _placed(found, text, len(reading.tables) > 1) for found in findings.problems[before:] if found.height
        ]
        whole.held |= mapped.held
        whole.lacks += mapped.lacks
        whole.unmapped_headers += mapped.unmapped_headers
        whole.origins |= mapped.origins
    frames = (table.frame() for table in tables)
    whole.table = tables[0] if len(tables) == 1 else Table.of(pl.concat(frames, how="diagonal_relaxed"))
    return whole


def _placed(found: pl.DataFrame, text: TextTable, is_one_of_several: bool) -> pl.DataFrame:
    """A line number alone is no help in a PDF, or among several sheets."""
    if pages := text.sheet.pages:
        index = pl.Series(list(pages.values())).search_sorted(found["line"].fill_null(1), "right").cast(pl.Int64) - 1
        place = pl.lit("page " + pl.Series(list(pages)).gather(index.clip(0)).cast(pl.String))
    elif is_one_of_several:
        place = pl.when(~pl.col("detail").fill_null("").str.contains("of sheet")).then(
            pl.lit(f'sheet "{text.sheet.name}"')
        )
    else:
        return found
    return found.with_columns(
        detail=pl.concat_str("detail", place, separator="; ", ignore_nulls=True).replace("", None)
    )
