"""Join tables that are larger than memory: deal their rows out by key, join each share, and restore the order."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
import polars as pl

from processor.core.parts import Part, batched
from processor.core.piles import Piles, pile_count
from processor.core.structs import replace
from processor.core.tables import HIDDEN, Table, stack
from processor.operations.merge.diagnosis import added_up
from processor.operations.merge.settings import key_of
from processor.operations.model import InputTable, OperationRun

# A row's number among all the tables' rows. A joined row has its first table's, which is its place in the result.
_ORDER = HIDDEN + "order"

Join = Callable[[OperationRun, Sequence[InputTable], str], Table]


def share_count(inputs: Sequence[InputTable]) -> int:
    return pile_count([part for given in inputs for part in given.parts])


def joined_in_shares(run: OperationRun, inputs: Sequence[InputTable], count: int, join: Join) -> list[Part]:
    firsts = np.cumsum([0, *(sum(part.height for part in given.parts) for given in inputs)]).tolist()
    dealt = [_dealt_out(run, given, first, count) for given, first in zip(inputs, firsts, strict=False)]
    # The results are dealt out again by stretches of the rows' numbers, each of which is then small enough to sort.
    stretches = Piles(run.store.folder, 2 * count * len(inputs))
    stretch_rows = firsts[-1] // stretches.count + 1
    for share in range(count):
        tables = [replace(given, parts=_parts(piles, share)) for given, piles in zip(inputs, dealt, strict=True)]
        joined = join(run, tables, f"{share} of {count}")
        for piece in _pieces(joined):
            stretches.deal(piece.frame(), piece.column(_ORDER) // stretch_rows)
    for piles in dealt:
        piles.discard()
    steps = len(inputs) - 1
    run.account.joins = [added_up(run.account.joins[step::steps]) for step in range(steps)]
    return run.store.keep_all(_in_order(stretches))


def _dealt_out(run: OperationRun, given: InputTable, first: int, count: int) -> Piles:
    key = run.types_of(key_of(run.operation, given.is_of_first_input))
    shares = Piles(run.store.folder, count)
    for table in (piece for part in batched(given.parts) for piece in _pieces(part.table())):
        numbers, keys = pl.int_range(first, first + table.height, eager=True), table.typed_frame(key)
        # A key with a null matches nothing, so its rows may go anywhere.
        is_whole = keys.select(pl.all_horizontal(pl.all().is_not_null())).to_series()
        hashes = keys.hash_rows().zip_with(is_whole, numbers.cast(pl.UInt64))
        shares.deal(table.frame().with_columns(numbers.alias(_ORDER)), hashes % count)
        first += table.height
    return shares


def _pieces(table: Table) -> Iterable[Table]:
    """A table without rows still has columns to hand on."""
    return table.slices() if table.height else [table]


def _parts(piles: Piles, number: int) -> list[Part]:
    return [Part.of(Table.of(frame)) for frame in piles.pile(number)]


def _in_order(stretches: Piles) -> Iterator[Part]:
    for number in range(stretches.count):
        rows = stack([part.table() for part in _parts(stretches, number)]).frame()
        if rows.height or not number:
            yield Part.of(Table.of(rows.sort(_ORDER, maintain_order=True).drop(_ORDER)))
    stretches.discard()
