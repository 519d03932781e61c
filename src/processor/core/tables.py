"""The typed table that flows from the mapping, through the operations, to the outputs."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple, Self

import polars as pl

from processor.core.structs import Struct

# Bookkeeping columns begin with a character that no new_name may hold.
HIDDEN = "\x1f"
FILE = HIDDEN + "file"
LINE = HIDDEN + "line"
SHEET = HIDDEN + "sheet"  # only where a file has several tables
GROUP = HIDDEN + "group"
FOLLOWED = HIDDEN + "followed"  # true in the rows that hold the record that `explain --line` asks about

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


class Table(Struct, frozen=True, dict=True, weakref=True):
    """Columns side by side, in blocks.

    A join only works out positions. Its rows are copied a slice at a time, when they are written, so a
    result many times the size of its inputs never has to be in memory.
    """

    blocks: tuple[Block, ...]
    height: int

    @classmethod
    def of(cls, frame: pl.DataFrame) -> Self:
        return cls((Block(frame),), frame.height)

    @classmethod
    def constant(cls, name: str, text: str | None, height: int) -> Self:
        """One column, which takes no memory for as long as it stays in a block of its own."""
        return cls.of(pl.DataFrame(height=height).with_columns(pl.lit(text, pl.String).alias(name)))

    @cached_property
    def schema(self) -> dict[str, pl.DataType]:
        return {name: dtype for block in self.blocks for name, dtype in block.frame.schema.items()}

    @cached_property
    def _homes(self) -> dict[str, Block]:
        return {name: block for block in self.blocks for name in block.frame.columns}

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
        is_named = set(order).__contains__
        found: dict[str, pl.Series] = {}
        for block in self.blocks:
            wanted = list(filter(is_named, block.frame.columns))
            if wanted == order and order:  # taken apart, a constant column would be written out in full
                return block.take(wanted).clone()
            if wanted:
                found.update(block.take(wanted).to_dict())
        return pl.DataFrame([found[name] for name in order if name in found])

    def column(self, name: str, dtype: pl.DataType | None = None) -> pl.Series:
        """In `dtype`, if that is given. A column that it lacks is null."""
        if name not in self.schema:
            return nulls(name, dtype or pl.String(), self.height)
        column = self._homes[name].take([name]).to_series()
        return column if dtype is None or dtype == column.dtype else column.cast(dtype)

    def only(self, names: Iterable[str]) -> "Table":
        return self.without(self.schema.keys() - set(names))

    def renamed(self, new_names: Mapping[str, str]) -> "Table":
        def renamed(block: Block) -> Block:
            if new_names.keys().isdisjoint(names := block.frame.columns):
                return block
            frame = block.frame.clone()
            frame.columns = [new_names.get(name, name) for name in names]
            return Block(frame, block.rows)

        return Table(tuple(map(renamed, self.blocks)), self.height) if new_names else self

    def beside(self, other: "Table") -> "Table":
        """With the other's columns, in place of any that have their names."""
        return Table((*self.without(other.schema).blocks, *other.blocks), self.height)

    def without(self, names: Iterable[str]) -> "Table":
        if not (gone := self.schema.keys() & names):
            return self
        blocks = []
        for block in self.blocks:
            if kept := [name for name in block.frame.columns if name not in gone]:
                blocks.append(Block(block.only(kept), block.rows))
        return Table(tuple(blocks), self.height)

    def with_columns(self, columns: Sequence[pl.Series]) -> "Table":
        return self.beside(Table.of(pl.DataFrame(columns))) if columns else self

    def conformed(self, schema: Schema) -> "Table":
        """With every column of `schema`, in its type; those that it lacks are null."""
        have = self.schema
        return self.with_columns(
            [self.column(name, dtype) for name, dtype in schema.items() if have.get(name) != dtype]
        )

    def typed_frame(self, schema: Schema) -> pl.DataFrame:
        """Exactly the columns of `schema`."""
        return self.conformed(schema).frame(schema) if schema else pl.DataFrame(height=self.height)

    def gather(self, rows: pl.Series) -> "Table":
        blocks = [Block(block.frame, rows if block.rows is None else block.rows.gather(rows)) for block in self.blocks]
        return Table(tuple(blocks), len(rows))

    def filter(self, condition: pl.Series) -> "Table":
        """Rows that no join has moved are copied at once, which is several times as fast as taking them by position."""
        blocks = [
            Block(frame.filter(condition)) if rows is None else Block(frame, rows.filter(condition))
            for frame, rows in self.blocks
        ]
        return Table(tuple(blocks), int(condition.sum()))

    def head(self, rows: int) -> "Table":
        return self.slice(0, rows)

    def slice(self, start: int, length: int) -> "Table":
        blocks = [
            Block(frame.slice(start, length)) if rows is None else Block(frame, rows.slice(start, length))
            for frame, rows in self.blocks
        ]
        return Table(tuple(blocks), max(0, min(length, self.height - start)))

    def in_one_chunk(self) -> "Table":
        """Gathering from a column in many chunks costs a search for every row."""
        return Table(tuple(Block(block.frame.rechunk(), block.rows) for block in self.blocks), self.height)

    def slices(self) -> Iterator["Table"]:
        step = max(1000, SLICE_CELLS // max(1, sum(block.frame.width for block in self.blocks)))
        return (self.slice(start, step) for start in range(0, self.height, step))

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


def stack(tables: Sequence[Table]) -> Table:
    """One below the other, by column name."""
    if len(tables) == 1:
        return tables[0]
    height, first = sum(table.height for table in tables), _shape(tables[0])
    if first is not None and all(_shape(table) == first for table in tables):  # a constant then stays one value
        by_block = zip(*([block.frame for block in table.blocks] for table in tables), strict=True)
        return Table(tuple(Block(pl.concat(frames, rechunk=False)) for frames in by_block), height)
    return Table.of(pl.concat([table.frame() for table in tables], how="diagonal_relaxed"))


def _shape(table: Table) -> list[object] | None:
    """None if a join has moved its rows."""
    if any(block.rows is not None for block in table.blocks):
        return None
    return [(block.frame.columns, block.frame.dtypes) for block in table.blocks]


def row_numbers(count: int, first: int = 0) -> pl.Series:
    return pl.int_range(first, first + count, dtype=pl.UInt32, eager=True)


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
