"""From records to columns of text.

msgspec checks each record and cuts it into its values, which stay as they were written. The values of one key
are joined, a batch at a time, and Polars takes them apart again, so that no Python code runs for each of them.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, groupby, repeat
from operator import attrgetter
from typing import Any

import msgspec
import polars as pl

from processor.core import limits
from processor.core.structs import Struct, field
from processor.readers.json import loose
from processor.readers.json.documents import Text
from processor.readers.json.flat import flat_columns

# Neither can stand in JSON unescaped.
_BEFORE = b"\0"  # each of the joined values
_ABSENT = b"\1"
_AS_DICT = msgspec.json.Decoder(dict[str, msgspec.Raw])


class TooManyCells(Exception):
    """The records have more keys, or more cells, than the limits allow."""


class Column(Struct):
    """The values of one key."""

    batches: list[bytes | pl.Series] = field(default_factory=list)  # joined as written, or as text already
    rows: int = 0
    has_plain_values: bool = False  # any but objects and nulls
    repeats: dict[int, str] = field(default_factory=dict)  # row: the different values that it gives the key
    nested: "Objects | None" = None

    def add(self, batch: bytes | pl.Series, first_row: int, count: int) -> None:
        self.batches += [*_absent(first_row - self.rows), batch]
        self.rows = first_row + count

    def texts(self, height: int, decimal: str | None) -> pl.Series:
        parts = [pl.Series(dtype=pl.String)]
        for is_written, run in groupby(
            [*self.batches, *_absent(height - self.rows)], lambda batch: type(batch) is bytes
        ):
            batches: list[Any] = list(run)
            parts += [_unquoted(b"".join(batches), decimal)] if is_written else batches
        texts = pl.concat(parts)
        return texts.scatter(list(self.repeats), list(self.repeats.values())) if self.repeats else texts


def _absent(count: int) -> list[bytes]:
    return [(_BEFORE + _ABSENT) * count] if count else []


def _unquoted(joined: bytes, decimal: str | None) -> pl.Series:
    written = pl.Series([joined]).cast(pl.String).str.split(_BEFORE.decode()).explode()[1:]
    value = pl.first()
    is_null = value.is_in(["null", _ABSENT.decode()]) | value.str.starts_with("{")
    unquoted = value.str.strip_prefix('"').str.strip_suffix('"')
    if decimal == ",":  # stored numbers must agree with typed ones
        unquoted = pl.when(value.str.starts_with('"')).then(unquoted).otherwise(value.str.replace(r"\.", ","))
    texts = written.to_frame().select(pl.when(~is_null).then(unquoted)).to_series()
    if b"\\" in joined:
        rows = (written.str.starts_with('"') & written.str.contains("\\", literal=True)).arg_true()
        decoded = msgspec.json.decode(f"[{written.gather(rows).str.join(',').item()}]")
        texts.scatter(rows, pl.Series(decoded, dtype=pl.String))
    if b"[" in joined:
        rows = written.str.starts_with("[").arg_true()
        texts.scatter(rows, pl.Series(list(map(_on_one_line, written.gather(rows))), dtype=pl.String))
    return texts


def _on_one_line(text: str) -> str:
    return loose.as_json(loose.DECODER.decode(text)) if "\\" in text else msgspec.json.format(text, indent=0)


class Objects:
    """The records of a table, or the objects that they hold under one key."""

    def __init__(self, depth: int = 0) -> None:
        if depth > limits.NESTING:
            raise RecursionError
        self._depth = depth
        self._columns: dict[str, Column] = {}
        self._of_known_keys: msgspec.json.Decoder[Any] | None = None

    @property
    def width(self) -> int:
        return len(self._columns)

    def columns(self, prefix: str = "") -> Iterator[tuple[str, Column]]:
        for key, column in self._columns.items():
            if column.nested:
                yield from column.nested.columns(f"{prefix}{key}.")
            if column.has_plain_values or column.repeats or not column.nested:
                yield prefix + key, column

    def add_flat(self, texts: Sequence[Text], first_row: int, threads: int) -> bool:
        """The faster way, which adds nothing unless all the records allow it."""
        if any(column.nested for column in self._columns.values()):
            return False
        self._check_size(first_row + len(texts))
        if (columns := flat_columns(texts, list(self._columns), threads)) is None:
            return False
        for values in columns:
            self._columns[values.name].has_plain_values = True
            self._columns[values.name].add(values, first_row, len(texts))
        return True

    def add(self, texts: Sequence[Text], first_row: int) -> None:
        """Raises msgspec's error, with nothing added, if any is not an object in strict JSON."""
        values = self._values(texts, first_row)
        joined = _joined(values)
        if _colons(joined, len(texts)) != b"".join(texts).count(b":"):
            values = self._values_with_repeats(texts, first_row)
            joined = _joined(values)
        for key, batch in joined.items():
            column = self._columns[key]
            objects = batch.count(_BEFORE + b"{") if b"{" in batch else 0
            if not column.has_plain_values:
                empty = batch.count(_ABSENT) + batch.count(_BEFORE + b"null")
                column.has_plain_values = objects + empty < len(texts)
            if objects:
                column.nested = column.nested or Objects(self._depth + 1)
                nested = values[key] if objects == len(texts) else _only_objects(batch)
                column.nested.add(nested, first_row)
            if column.has_plain_values:
                column.add(batch, first_row, len(texts))

    def _values(self, texts: Sequence[Text], first_row: int) -> dict[str, list[Text]]:
        if self._of_known_keys:
            with suppress(msgspec.ValidationError):
                records = list(map(self._of_known_keys.decode, texts))
                self._check_size(first_row + len(texts))
                return {key: list(map(attrgetter(f"_{n}"), records)) for n, key in enumerate(self._columns)}
        members = list(map(_AS_DICT.decode, texts))
        keys = dict.fromkeys(chain.from_iterable(members))
        if new := {key: Column() for key in keys if key not in self._columns}:
            self._columns |= new
            self._check_size(first_row + len(texts))
            self._of_known_keys = _decoder_of(list(self._columns))
        return {key: list(map(dict.get, members, repeat(key), repeat(_ABSENT))) for key in keys}

    def _check_size(self, rows: int) -> None:
        if len(self._columns) > limits.COLUMNS or len(self._columns) * rows > limits.GRID_CELLS:
            raise TooManyCells

    def _values_with_repeats(self, texts: Sequence[Text], first_row: int) -> dict[str, list[Text]]:
        """Objects under one key are merged. Other values that differ are kept aside, to be reported."""
        values: dict[str, list[Text]] = {key: [_ABSENT] * len(texts) for key in self._columns}
        for row, members in enumerate(map(loose.decoded, texts)):
            given: dict[str, dict[str, Any]] = {}
            for key, value in members:
                given.setdefault(key, {})[loose.as_json(value)] = value
            for key, different in given.items():
                if len(different) == 1:
                    values[key][row] = next(iter(different)).encode()
                    continue
                self._columns[key].repeats[first_row + row] = f"[{', '.join(different)}]"
                if objects := [value for value in different.values() if type(value) is loose.Members]:
                    values[key][row] = loose.as_json(loose.Members(chain.from_iterable(objects))).encode()
        return values


def _decoder_of(keys: list[str]) -> "msgspec.json.Decoder[Any] | None":
    """Twice as fast as decoding to dicts. msgspec takes no key that needs an escape."""
    fields = [(f"_{n}", msgspec.Raw, msgspec.field(default=_ABSENT, name=key)) for n, key in enumerate(keys)]
    with suppress(ValueError):
        return msgspec.json.Decoder(msgspec.defstruct("Record", fields, forbid_unknown_fields=True, gc=False))
    return None


def _joined(values: dict[str, list[Text]]) -> dict[str, bytes]:
    return {key: _BEFORE + _BEFORE.join(texts) for key, texts in values.items()}


def _colons(joined: dict[str, bytes], count: int) -> int:
    """How many the records hold, if no key is repeated. The parser keeps only the last value of one that is."""
    absent = Counter({key: batch.count(_ABSENT) for key, batch in joined.items() if _ABSENT in batch})
    in_values = sum(batch.count(b":") for batch in joined.values() if b":" in batch)
    return in_values + sum((count - absent[key]) * (1 + key.count(":")) for key in joined)


def _only_objects(batch: bytes) -> list[bytes]:
    return [text if text.startswith(b"{") else b"{}" for text in batch.split(_BEFORE)[1:]]
