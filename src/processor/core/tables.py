"""The typed table that flows from the mapping, through the operations, to the outputs."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import polars as pl

# Bookkeeping columns begin with a character that no new_name may hold.
HIDDEN = "\x1f"
FILE = HIDDEN + "file"
LINE = HIDDEN + "line"
SHEET = HIDDEN + "sheet"  # only where a file has several tables
GROUP = HIDDEN + "group"

SLICE_CELLS = 3_000_000
_MANY_ROWS = 20_000

Schema = Mapping[str, pl.DataType]


def is_output(column: str) -> bool:
    return not column.startswith(("_", HIDDEN))


class Block(NamedTuple):
    """Some columns of a table: the rows of `frame` at the positions `rows`, or all of them."""

    frame: pl.DataFrame
    rows: pl.Series | None = None

    def only(self, names: Sequence[str]) -> pl.DataFrame:
        """Polars' own select is a query, which costs far more."""
        return self.frame if names == self.frame.columns else pl.DataFrame([*map(self.frame.get_column, names)])

    def take(self, names: Sequence[str]) -> pl.DataFrame:
        frame, rows = self.only(names), self.rows
        if rows is None:
            return frame
        if not rows.has_nulls() or len(rows) < _MANY_ROWS or not frame.height:
            return frame.gather(rows)
        # Polars tests each position for null. Taking any row there, and masking it, is over twice as fast.
        is_there = rows.is_not_null()
        return pl.DataFrame([where(is_there, column) for column in frame[rows.fill_null(0)]])


@dataclass(frozen=True)
class Table:
    """Columns side by side, in blocks.

    A join only works out positions. Its rows are copied a slice at a time, when they are written, so a
    result many times the size of its inputs never has to be in memory.
    """

    blocks: tuple[Block, ...]
    height: int

    @classmethod
    def of(cls, frame: pl.DataFrame) -> Self:
        return cls((Block(frame),), frame.height)

    @cached_property
    def schema(self) -> dict[str, pl.DataType]:
        return {name: dtype for block in self.blocks for name, dtype in block.frame.schema.items()}

    @property
    def size(self) -> int:
        """Roughly the bytes that it holds."""
        return sum(
            int(block.frame.estimated_size()) + 8 * block.frame.height * block.frame.width + 4 * self.height
            for block in self.blocks
        )

    def frame(self, names: Iterable[str] | None = None) -> pl.DataFrame:
        """The named columns that it has, or all."""
        order = list(dict.fromkeys(self.schema if names is None else names))
        found: dict[str, pl.Series] = {}
        for block in self.blocks:
            have = set(block.frame.columns)
            if wanted := [name for name in order if name in have]:
                found.update(block.take(wanted).to_dict())
        return pl.DataFrame([found[name] for name in order if name in found])

    def without(self, names: Iterable[str]) -> "Table":
        if not (gone := self.schema.keys() & names):
            return self
        blocks = [
            b
            if gone.isdisjoint(b.frame.columns)
            else Block(b.only([n for n in b.frame.columns if n not in gone]), b.rows)
            for b in self.blocks
        ]
        return Table(tuple(block for block in blocks if block.frame.width), self.height)

    def with_columns(self, columns: Sequence[pl.Series]) -> "Table":
        if not columns:
            return self
        rest = self.without(column.name for column in columns)
        return Table((*rest.blocks, Block(pl.DataFrame(columns))), self.height)

    def conformed(self, schema: Schema) -> "Table":
        """With every column of `schema`, in its type; those that it lacks are null."""
        have = self.schema
        return self.with_columns(
            [
                self.frame([name]).to_series().cast(dtype) if name in have else nulls(name, dtype, self.height)
                for name, dtype in schema.items()
                if have.get(name) != dtype
            ]
        )

    def gather(self, rows: pl.Series) -> "Table":
        blocks = [Block(b.frame, rows if b.rows is None else b.rows.gather(rows)) for b in self.blocks]
        return Table(tuple(blocks), len(rows))

    def in_one_chunk(self) -> "Table":
        """Gathering from a column in many chunks costs a search for every row."""
        return Table(tuple(Block(block.frame.rechunk(), block.rows) for block in self.blocks), self.height)

    def slices(self) -> Iterator["Table"]:
        step = max(1000, SLICE_CELLS // max(1, sum(block.frame.width for block in self.blocks)))
        for start in range(0, self.height, step):
            blocks = [
                Block(b.frame.slice(start, step)) if b.rows is None else Block(b.frame, b.rows.slice(start, step))
                for b in self.blocks
            ]
            yield Table(tuple(blocks), min(step, self.height - start))

    def filled(self, names: Collection[str]) -> dict[str, int]:
        """How many values of each named column are not null."""
        counts = dict.fromkeys(names, 0)
        for block in self.blocks:
            for column in (block.frame.get_column(name) for name in block.frame.columns if name in names):
                if block.rows is None:
                    counts[column.name] = self.height - column.null_count()
                elif column.null_count():
                    counts[column.name] = int(column.is_not_null().gather(block.rows).sum())
                else:
                    counts[column.name] = self.height - block.rows.null_count()
        return counts


def where(condition: pl.Series, values: pl.Series) -> pl.Series:
    """The values, and null where the condition does not hold."""
    return values.clone() if condition.all(ignore_nulls=False) else values.zip_with(condition, values.clear(1))


def nulls(name: str, dtype: pl.DataType, height: int) -> pl.Series:
    return pl.Series(name, [], dtype).clear(height)


def repeated(name: str, value: object, height: int) -> pl.Series:
    return pl.Series(name, [value], pl.String if value is None else None).new_from_index(0, height)


def rows_as_text(frame: pl.DataFrame) -> pl.Series:
    """Each row as `name=value, name=value`, for messages."""
    cells = [pl.lit(f"{name}=") + pl.col(name).cast(pl.String).fill_null("") for name in frame.columns]
    return frame.select(pl.concat_str(cells, separator=", ")).to_series()


def common_type(dtypes: Iterable[pl.DataType]) -> pl.DataType | None:
    """The type that holds values of all these, if there is one."""
    kinds = list(dict.fromkeys(dtypes))
    if len(kinds) == 1:
        return kinds[0]
    if all(dtype.is_numeric() for dtype in kinds):
        scales = [dtype.scale for dtype in kinds if isinstance(dtype, pl.Decimal)]
        return pl.Float64() if pl.Float64 in kinds else pl.Decimal(38, max(scales, default=0))
    return pl.Datetime("us") if all(dtype in (pl.Date, pl.Datetime) for dtype in kinds) else None
