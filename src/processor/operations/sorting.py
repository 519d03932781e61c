"""Put a result's rows in order, also where it is larger than memory. Ties keep their order, and nulls come last."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import polars as pl

from processor.core.equals import small_numbers, stable_order
from processor.core.parts import Part, Store, as_one, files_of, schema_of, stacked
from processor.core.piles import Piles, pile_count
from processor.core.structs import replace
from processor.core.tables import HIDDEN, SLICE_CELLS, Schema, Table

Keys = Mapping[str, bool]  # each column, and whether it descends

_PIECE = HIDDEN + "piece"
_SAMPLE = 100  # rows for each pile


def in_sorted_order(parts: Sequence[Part], keys: Keys, store: Store) -> list[Part]:
    if (count := min(pile_count(parts), sum(part.height for part in parts))) <= 1:
        ordered = [Part.of(_sorted(as_one(parts), keys))]
    else:
        ordered = store.keep_all(_pile_by_pile(parts, keys, Piles(store.folder, count)))
    files = files_of(parts)
    return [replace(part, files=files) for part in ordered]


def _sorted(table: Table, keys: Keys) -> Table:
    table = table.in_one_chunk()
    return table.gather(_order(table.frame(keys), keys))


def _order(rows: pl.DataFrame, keys: Keys) -> pl.Series:
    names, descends = list(keys), list(keys.values())
    if descends == [False] and (numbers := small_numbers([rows[names[0]]])) is not None:
        return pl.Series(stable_order(numbers[0]))
    return rows.select(pl.arg_sort_by(names, descending=descends, nulls_last=True, maintain_order=True)).to_series()


def _pile_by_pile(parts: Sequence[Part], keys: Keys, piles: Piles) -> Iterator[Part]:
    """Each pile takes the rows between two bounds, and is then small enough to sort."""
    schema = stacked(parts, schema_of(parts)).collect_schema()
    bounds = _bounds(parts, keys, {name: schema[name] for name in keys}, piles.count)
    for number, piece in enumerate(_pieces(parts, schema)):
        piles.deal(piece, _piles_of(piece[list(keys)], number, bounds, keys))
    for pile in range(piles.count):
        if (rows := pl.concat(piles.pile(pile))).height:
            yield Part.of(_sorted(Table.of(rows), keys))
    piles.discard()


def _pieces(parts: Sequence[Part], schema: Schema) -> Iterator[pl.DataFrame]:
    """The same stretches of rows, whichever columns are asked for."""
    for part in parts:
        table, step = part.table(schema), max(1000, SLICE_CELLS // max(1, len(part.schema)))
        yield from (table.slice(start, step).typed_frame(schema) for start in range(0, part.height, step))


def _bounds(parts: Sequence[Part], keys: Keys, types: Schema, count: int) -> pl.DataFrame:
    """The first row of each pile but the first, with its piece's number, so that even one key can fill several."""
    step = 1 + sum(part.height for part in parts) // (count * _SAMPLE)
    sample = pl.concat(  # through a copy, since a sample of text would keep all of it in memory
        piece.gather_every(step).with_columns(pl.col(pl.String) + "", pl.lit(number, pl.Int64).alias(_PIECE))
        for number, piece in enumerate(_pieces(parts, types))
    )
    return sample[_order(sample, keys).gather(np.arange(1, count) * sample.height // count)]


def _piles_of(rows: pl.DataFrame, piece: int, bounds: pl.DataFrame, keys: Keys) -> pl.Series:
    """How many bounds each row comes after, when it is sorted in among them."""
    is_earlier = bounds[_PIECE] <= piece
    earlier, later = (bounds.drop(_PIECE).filter(side) for side in (is_earlier, ~is_earlier))
    order = _order(pl.concat([earlier, rows, later], rechunk=True), keys).to_numpy()
    passed = np.empty(len(order), np.uint32)
    passed[order] = np.cumsum((order < earlier.height) | (order >= earlier.height + rows.height))
    return pl.Series(passed[earlier.height : earlier.height + rows.height])
