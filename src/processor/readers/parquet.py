"""Parquet. Columns keep their stored types, so those that already fit the var_map are not parsed again."""

import polars as pl

from processor.readers.model import Format, Request, Sheet
from processor.readers.named_columns import HEAD_RECORDS, sheet_of_named_columns
from processor.readers.zero_tails import refuse_zero_tail


def _recognises(start: bytes, request: Request) -> bool:
    return start.startswith(b"PAR1") and not start.isascii() or start.startswith(b"PAR1\x15")


def read(request: Request) -> list[Sheet]:
    refuse_zero_tail(request.file, allowed=0)
    is_plain = not request.file.members and request.file.plain_name.name == request.file.path.name
    table = pl.scan_parquet(request.file.path if is_plain else request.file.read(), glob=False, hive_partitioning=False)
    table = table.head(HEAD_RECORDS) if request.head_only else table
    while structs := [name for name, dtype in table.collect_schema().items() if isinstance(dtype, pl.Struct)]:
        table = table.unnest(structs, separator=".")
    names = table.collect_schema().names()
    table = table.rename({name: str(place) for place, name in enumerate(names)}).with_columns(
        pl.selectors.float().fill_nan(None), (pl.selectors.categorical() | pl.selectors.enum()).cast(pl.String)
    )
    return [sheet_of_named_columns(names, lambda positions: table.select(map(str, positions)).collect(), request)]


FORMAT = Format(read, _recognises)
