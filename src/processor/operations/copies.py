"""A join repeats rows. Their copies are marked, so that a sum cannot take one value twice unnoticed."""

import hashlib
from collections.abc import Iterable, Sequence

import polars as pl

from processor.config.formulas import Formula, Summed
from processor.core.errors import DataError, Where
from processor.core.origins import COPY, Tag, data_columns, origin_of, tags_of
from processor.core.parts import Part, schema_of, stacked
from processor.core.tables import FILE, HIDDEN, LINE, Schema, Table
from processor.operations.equal_rows import by_part
from processor.values.formulas import compute

_TAKEN = HIDDEN + "taken"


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
    sums = [(formula, summed) for formula in formulas for summed in formula.summed] if tags else []
    for formula, summed in sums:
        names = [name for name in schema if name in summed.words]
        within = {
            name: schema[name] for name in (key if summed.partition is None else summed.partition) if name in schema
        }
        for tag in (tag for tag in tags if names and set(names) <= set(tag.columns)):
            is_taken = pl.concat([_is_taken(part.table(), formula, summed, schema) for part in parts])
            if place := _first_copy(parts, tag, is_taken, within, names):
                function, _, rest = summed.text.partition("(")
                raise DataError(
                    f"{formula.where}: {summed.text} takes the value at {place} more than once, because the join "
                    f"{tag.join} repeats its row. Aggregate before the join; or keep one row of each with "
                    f"`distinct`; or, if it is meant, write {function}(ALL {rest}."
                )


def _is_taken(table: Table, formula: Formula, summed: Summed, schema: Schema) -> pl.Series:
    if summed.choice and not (choice := Formula.parse(summed.choice, formula.where)).across_rows:
        (computed,) = compute([choice], table, schema)
        return (computed.values.cast(pl.Float64) != 0).fill_null(False)  # ELSE 0 takes nothing either
    values = table.typed_frame({name: dtype for name, dtype in schema.items() if name in summed.words})
    return values.select(pl.any_horizontal(pl.all().is_not_null())).to_series()


def _first_copy(parts: Sequence[Part], tag: Tag, is_taken: pl.Series, within: Schema, names: list[str]) -> Where | None:
    rows = stacked(parts, {**within, tag.name: pl.Int64()}).collect().with_columns(is_taken.alias(_TAKEN))
    is_again = ~pl.struct(pl.all()).is_first_distinct()
    is_copy = rows.select(is_again & pl.col(_TAKEN) & pl.col(tag.name).is_not_null()).to_series()
    for part, of_part in by_part(parts, is_copy):
        if of_part.any():
            return Where(*origin_of(part.table().filter(of_part).head(1), names).select(FILE, LINE).row(0))
    return None
