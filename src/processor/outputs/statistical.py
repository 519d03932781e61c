"""Stata and SPSS files, with descriptions as labels.

Both keep every number as a double. A column that a double would change is written as text, as in a workbook.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import polars as pl

from processor.core.errors import ConfigError, DataError, Where, first_line, listed
from processor.core.structs import Struct
from processor.core.tables import Schema, Table
from processor.outputs.model import Format, Target
from processor.outputs.stored_types import exact_text, retyped

_EXACT_INTEGERS = 1 << 53
_EXACT_DIGITS = 15
_LARGEST_FLOAT = 8.98e307  # above it lie Stata's missing values
_LARGEST_LONG = 2_147_483_620  # likewise
_FILE_LABEL_BYTES = 64


class _Package(Struct, frozen=True):
    title: str
    format: str
    is_name: Callable[[str], bool]
    naming_rule: str
    fold_case: Callable[[str], str]
    columns: int
    label_bytes: int
    text_bytes: int
    first_year: int


def _is_stata_name(name: str) -> bool:
    reserved = "byte|double|float|if|in|int|long|strL|str[0-9]+|using|with"
    return bool(re.fullmatch(r"[^\W\d]\w{0,31}", name)) and not re.fullmatch(reserved, name)


def _is_spss_name(name: str) -> bool:
    is_reserved = re.fullmatch("all|and|by|eq|ge|gt|le|lt|ne|not|or|to|with", name, re.IGNORECASE)
    return bool(re.fullmatch(r"[^\W\d_][\w.@#$]*(?<!\.)", name)) and len(name.encode()) <= 64 and not is_reserved


_STATA = _Package(
    title="Stata",
    format="dta",
    is_name=_is_stata_name,
    naming_rule="up to 32 letters, digits and _, start with a letter, and are not words of its own such as in or long",
    fold_case=str,
    columns=32_767,
    label_bytes=80,
    text_bytes=2_000_000_000,
    first_year=100,
)
_SPSS = _Package(
    title="SPSS",
    format="sav",
    is_name=_is_spss_name,
    naming_rule="up to 64 bytes of letters, digits and _, start with a letter, differ in more than case, and are not "
    "words of its own such as by or to",
    fold_case=str.casefold,
    columns=1 << 31,
    label_bytes=255,
    text_bytes=32_767,
    first_year=1583,
)


def _check(package: _Package, schema: Schema, where: Where) -> None:
    way_out = f"take {package.format} out of `formats`"
    first_named = {package.fold_case(name): name for name in reversed(list(schema))}
    if unfit := [name for name in schema if not package.is_name(name) or first_named[package.fold_case(name)] != name]:
        raise ConfigError(
            f"{where}: {package.title} cannot name a column {listed(repr(name) for name in unfit)}. Its names have "
            f"{package.naming_rule}. Change new_name in the var_map, or {way_out}."
        )
    if len(schema) > package.columns:
        raise ConfigError(f"{where}: {package.title} holds {package.columns:,} columns. Map fewer, or {way_out}.")


class _Writer:
    """pyreadstat takes a table whole."""

    def __init__(self, package: _Package, target: Target) -> None:
        self._package, self._target = package, target
        self._frames = [pl.DataFrame(schema=target.schema)]

    def write(self, table: Table) -> None:
        frame = table.frame(self._target.schema)
        for column in frame.select(pl.selectors.string()):
            self._refuse_changed_text(column)
        self._frames.append(frame)

    def _refuse_changed_text(self, column: pl.Series) -> None:
        package = self._package
        faults = {
            f"is longer than {package.text_bytes:,} bytes": column.str.len_bytes() > package.text_bytes,
            "holds a NUL character": column.str.contains("\0", literal=True),
            "ends in a space": column.str.ends_with(" "),
        }
        for fault, is_faulty in faults.items():
            if is_faulty.any():
                raise DataError(
                    f"{self._target.where}: the value {column.filter(is_faulty)[0][:40]!r} of {column.name} {fault}, "
                    f"and would come back changed from a file for {package.title}. Clean the column with a formula, "
                    f"or take {package.format} out of `formats`."
                )

    def close(self) -> None:
        import pyreadstat

        package, target = self._package, self._target
        frame = pl.DataFrame([_stored(column, package) for column in pl.concat(self._frames)])
        write_dta = partial(pyreadstat.write_dta, version=14)  # the default is a format that Stata/SE cannot open
        write = write_dta if package is _STATA else partial(pyreadstat.write_sav, row_compress=True)
        with _as_os_error():
            write(
                frame,
                target.path,
                file_label=_label(target.description, _FILE_LABEL_BYTES),
                column_labels={name: _label(text, package.label_bytes) for name, text in target.descriptions.items()},
                variable_format=_display_formats(frame, target.schema, package),
            )
        _clear_time(target, package)


def _stored(column: pl.Series, package: _Package) -> pl.Series:
    dtype = column.dtype
    if not _is_held_exactly(column, package):
        return exact_text(column).fill_null("")  # both packages' missing text
    if dtype.is_integer() and column.is_between(-_LARGEST_LONG, _LARGEST_LONG).all():
        return column.cast(pl.Int32)
    if dtype.is_decimal():  # through text, which gives the nearest double
        return column.cast(pl.String).cast(pl.Float64)
    return column.cast(pl.Float64) if dtype.is_numeric() else column


def _is_held_exactly(column: pl.Series, package: _Package) -> bool:
    dtype = column.dtype
    if dtype.is_integer():
        return column.is_between(-_EXACT_INTEGERS, _EXACT_INTEGERS).all()
    if dtype.is_float():
        return (column.abs() <= _LARGEST_FLOAT).all()
    if dtype.is_decimal():
        digits = column.cast(pl.String).str.replace(".", "", literal=True).str.strip_chars("-0")
        return (digits.str.len_bytes() <= _EXACT_DIGITS).all()
    if dtype.is_temporal() and (column.dt.year() < package.first_year).any():
        return False
    if dtype == pl.Datetime:  # pyreadstat passes fractions of a second through floats
        return (column.dt.microsecond() == 0).all()
    return dtype != pl.String


def _display_formats(stored: pl.DataFrame, schema: Schema, package: _Package) -> dict[str, str]:
    """By default a long id would be shown as 1.23e+11, and a decimal with other places than it has."""
    formats = {}
    for name, dtype in schema.items():
        if stored[name].dtype.is_numeric() and (dtype.is_integer() or dtype.is_decimal()):
            places = min(dtype.scale, _EXACT_DIGITS) if isinstance(dtype, pl.Decimal) else 0
            formats[name] = f"%18.{places}f" if package is _STATA else f"F18.{places}"
    return formats


def _label(text: str, most_bytes: int) -> str:
    line = " ".join(text.split()).encode()
    return line.decode() if len(line) <= most_bytes else line[: most_bytes - 3].decode(errors="ignore") + "..."


def _clear_time(target: Target, package: _Package) -> None:
    """The header says when it was written, and a second run is to give the same bytes."""
    with target.path.open("r+b") as file:
        if package is _STATA:
            file.seek(file.read(1000).index(b"</label><timestamp>\x11") + 20)
            file.write(b"01 Jan 2000 00:00")
        else:
            file.seek(92)
            file.write(b"01 Jan 0000:00:00")


@contextmanager
def _as_os_error() -> Iterator[None]:
    import pyreadstat

    try:
        yield
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise OSError(first_line(error)) from error


def _read(package: _Package, target: Target) -> pl.DataFrame:
    import pyreadstat

    read = pyreadstat.read_dta if package is _STATA else pyreadstat.read_sav
    with _as_os_error():
        stored, _ = read(target.path, output_format="polars")
    return retyped(stored.with_columns(pl.selectors.string().replace("", None)), target.schema)


def _format(package: _Package) -> Format:
    return Format(
        f".{package.format}", partial(_Writer, package), check=partial(_check, package), read=partial(_read, package)
    )


DTA, SAV = _format(_STATA), _format(_SPSS)
