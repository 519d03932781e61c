"""A join repeats rows. Their copies are marked, so that a sum cannot take one value twice unnoticed."""

import hashlib
from collections.abc import Iterable, Sequence

import polars as pl

from processor.config.formulas import Formula
from processor.core.errors import DataError, Where
from processor.core.origins import COPY, Tag, data_columns, origin_of, tags_of
from processor.core.parts import Part, schema_of, stacked
from processor.core.tables import FILE, LINE, Schema, Table
from processor.operations.equal_rows import by_part


def with_copies(table: Table, join: str, key: Sequence[str], identity: str) -> Table:
    """Number the rows of a table that a join is about to repeat. Tables of one `identity` get the same numbers."""
    tag = Tag(COPY, tuple(name for name in data_columns(table.schema) if name not in key), join=join)
    if not tag.columns or tag.name in table.schema:
        return table
    first = int.from_bytes(hashlib.blake2b(identity.encode(), digest_size=8).digest()) >> 2
    return table.with_columns([pl.int_range(first, first + table.height, eager=True).alias(tag.name)])


def refuse_sums_of_copies(
    parts: Sequence[Part], formulas: Iterable[Formula], schema: Schema, key: Sequence[str] = ()
) -> None:
    """`rate * value` is no copy where only the rate is, so all the columns in a sum must be."""
    tags = [tag for tag in tags_of(schema_of(parts)) if tag.subject == COPY]
    for formula in formulas if tags else ():
        for summed in formula.summed:
            names = [name for name in schema if name in summed.words]
            within = [name for name in schema if name in (key if summed.partition is None else summed.partition)]
            for tag in (tag for tag in tags if names and set(names) <= set(tag.columns)):
                if place := _first_copy(parts, tag, {name: schema[name] for name in (*within, *names)}, within):
                    name, _, argument = summed.text.partition("(")
                    raise DataError(
                        f"{formula.where}: {summed.text} takes the value at {place} more than once, because the join "
                        f"{tag.join} repeats its row. Aggregate before the join; or keep one row of each with "
                        f"`distinct`; or, if it is meant, write {name}(ALL {argument}."
                    )


def _first_copy(parts: Sequence[Part], tag: Tag, schema: Schema, within: list[str]) -> Where | None:
    names = [name for name in schema if name in tag.columns and name not in within] or list(schema)
    has_value = pl.any_horizontal(pl.col(name).is_not_null() for name in names) & pl.col(tag.name).is_not_null()
    rows = stacked(parts, {**schema, tag.name: pl.Int64()})
    is_copy = rows.select(has_value & ~pl.struct(*within, tag.name).is_first_distinct()).collect().to_series()
    for part, of_part in by_part(parts, is_copy):
        if of_part.any():
            return Where(*origin_of(part.table().filter(of_part).head(1), names).select(FILE, LINE).row(0))
    return None
