"""Parquet. Columns keep their stored types, so those that already fit the var_map are not parsed again."""

from dataclasses import replace

import polars as pl

from processor.core.texts import trimmed
from processor.readers.grids import line_numbers, sheet_of_columns
from processor.readers.headers import columns_to_read, named_header
from processor.readers.model import Format, Request, Sheet


def read(request: Request) -> list[Sheet]:
    is_plain = not request.file.members and request.file.plain_name.name == request.file.path.name
    table = pl.scan_parquet(request.file.path if is_plain else request.file.read(), glob=False, hive_partitioning=False)
    table = table.head(1000) if request.head_only else table
    while structs := [name for name, dtype in table.collect_schema().items() if isinstance(dtype, pl.Struct)]:
        table = table.unnest(structs, separator=".")
    names = table.collect_schema().names()
    positions = columns_to_read(named_header(names, request), request)
    table = table.rename({name: str(place) for place, name in enumerate(names)}).with_columns(
        pl.selectors.float().fill_nan(None), (pl.selectors.categorical() | pl.selectors.enum()).cast(pl.String)
    )
    if positions:
        cells = table.select(map(str, positions)).with_columns(trimmed(pl.col(pl.String))).collect()
        if not all(cells.null_count().row(0)):  # else blank rows can be told only from all the columns
            cells.insert_column(0, line_numbers(1, cells.height))
            return [Sheet(cells, cells.height, names=names, stored_values=True)]
    return [replace(sheet_of_columns(table.collect().get_columns(), request, names=names), stored_values=True, tail=())]


FORMAT = Format(
    read, lambda start, request: start.startswith(b"PAR1") and not start.isascii() or start.startswith(b"PAR1\x15")
)
