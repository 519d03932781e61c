"""Numbers as people and mainframes write them. Nothing is rounded, wrapped or cut."""

import math
from functools import cache

import polars as pl

from processor.config.data_types import DataType
from processor.core.structs import Struct
from processor.core.tables import where
from processor.core.texts import float_text
from processor.values.clues import POINT, Choice
from processor.values.decimal_marks import CURRENCIES, GROUPING, MINUS, SPACES, choose_mark, grammar, support_for_point
from processor.values.spelling import Spelling, Typed, by_distinct, cast, contains, evaluate, hold_any

_OVERPUNCH = dict(zip("{ABCDEFGHI}JKLMNOPQRpqrstuvwxy", "0123456789" * 3, strict=True))
EXACT_FLOATS = 2.0**53


def read_numbers(texts: pl.Series, kind: DataType, formats: tuple[str, ...], spelling: Spelling) -> Typed:
    style, _, places = (formats or ("",))[0].partition(":")
    if style == "overpunch":
        texts = evaluate(texts, _unpunched(pl.first()))
    shift = 2 if style == "percent" else int(places or 0)
    reader = _NumberReader(texts=texts, kind=kind, style=style, shift=shift, spelling=spelling)
    values = reader.read()
    typed = Typed([values], choice=reader.choice)
    if spelling.stored_values and kind.kind != "float" and not shift and values.null_count() > texts.null_count():
        _read_past_noise(typed, texts, kind, reader.mark)
    return typed


class _NumberReader(Struct, kw_only=True):
    """Reads one column, and remembers which decimal mark it chose."""

    texts: pl.Series
    kind: DataType
    style: str
    shift: int  # the places by which the format moves the decimal mark
    spelling: Spelling
    choice: Choice | None = None
    has_parsed: bool = False  # a text that the plain cast left

    @property
    def known_mark(self) -> str | None:
        return self.spelling.decimal or self.spelling.settled or (self.choice.reading if self.choice else None)

    @property
    def mark(self) -> str:
        return self.known_mark or POINT

    @property
    def takes_percent(self) -> bool:
        return self.style == "percent" or self.spelling.stored_values

    def read(self) -> pl.Series:
        """The plain cast reads most files whole. Only what it leaves is parsed."""
        texts, spelling = self.texts, self.spelling
        takes_points = self.known_mark == POINT or not (self.known_mark or spelling.mark_is_open)
        values = None if self.shift else _plainly(texts, self.kind, takes_points)
        floats = values
        if values is None or values.null_count() > texts.null_count():
            values, floats = self._with_the_rest(values), None
        elif spelling.stored_values:
            return values
        if self.kind.kind == "int" and not self.has_parsed:  # then none has a mark
            return values
        if not (self.known_mark or spelling.mark_is_open):
            self.choice = support_for_point(texts, floats, self.takes_percent, spelling)
        return values

    def _with_the_rest(self, plain: pl.Series | None) -> pl.Series:
        if plain is not None and plain.count():
            is_left = plain.is_null() & self.texts.is_not_null()
            parsed = by_distinct(self.texts.filter(is_left), self._parse)
            if self.mark == POINT or self.kind.kind == "int":  # else the plain cast took points for decimal marks
                return plain.scatter(is_left.arg_true(), parsed) if self.has_parsed else plain
        return by_distinct(self.texts, self._parse)

    def _parse(self, some: pl.Series) -> pl.Series:
        is_decided = self.known_mark or not self.spelling.mark_is_open
        if is_decided and some.count() and not self.shift and _are_usual(some, self.kind, self.mark):
            self.has_parsed = True
            return _usually(some, self.kind, self.mark)
        fits = contains(some, grammar(self.mark, self.takes_percent))
        if not self.known_mark and (self.spelling.mark_is_open or _may_have_comma(some.filter(~fits))):
            distinct = self.texts.drop_nulls().unique(maintain_order=True)
            self.choice = choose_mark(distinct, self.takes_percent, self.kind.kind == "int", self.spelling)
            fits = contains(some, grammar(self.mark, self.takes_percent))
        if not fits.any():
            return pl.Series(dtype=self.kind.dtype).clear(len(some))
        self.has_parsed = True
        return _parsed(where(fits, some), self.kind, self.mark, self.style, self.shift)


def _may_have_comma(misfits: pl.Series) -> bool:
    """As their decimal mark."""
    return hold_any(misfits, ",.") and contains(misfits, r",|\..*\.").any()


def _plainly(texts: pl.Series, kind: DataType, takes_points: bool) -> pl.Series | None:
    """What a plain cast can be trusted with; null elsewhere."""
    if kind.kind == "int":
        return cast(texts, pl.Int64())
    if kind.kind != "float" or not takes_points:
        return None
    values = cast(texts, pl.Float64())
    least, most = values.min(), values.max()
    if not isinstance(least, float) or not isinstance(most, float):
        return values
    if not (least > -EXACT_FLOATS and most < EXACT_FLOATS) or math.isnan(values.sum()):
        values = where(values.abs() < EXACT_FLOATS, values)
    if least <= 0 <= most and (is_zero := values == 0.0).any():  # 1e-400 is not 0
        values = where(~is_zero | (texts.str.len_bytes() < 6), values)
    return values


def _read_past_noise(typed: Typed, texts: pl.Series, kind: DataType, mark: str) -> None:
    """A workbook's arithmetic is binary, and leaves 34.460000000000036 for 34.46."""
    rows = (typed.values[0].is_null() & texts.is_not_null()).arg_true()
    unread = texts.gather(rows).str.replace(mark, POINT, literal=True)
    is_noisy = contains(unread, rf"^-?[0-9]+\.[0-9]{{{kind.scale}}}(?:0000|9999)[0-9]*$") & (
        unread.str.len_bytes() > 14
    )
    if is_noisy.any():
        rounded = unread.filter(is_noisy).cast(pl.Float64).round(kind.scale)
        clean = _parsed(float_text(rounded), kind, POINT, "", 0)
        typed.values[0] = typed.values[0].zip_with(
            typed.values[0].is_not_null(), _spread(clean, rows.filter(is_noisy), len(texts))
        )
        typed.counts["binary noise left out"] = clean.count()


def _spread(values: pl.Series, rows: pl.Series, height: int) -> pl.Series:
    """The values at these rows, and null elsewhere. Polars cannot scatter decimals."""
    places = (
        pl.Series(dtype=pl.UInt32).clear(height).scatter(rows, pl.int_range(len(rows), dtype=pl.UInt32, eager=True))
    )
    return values.gather(places)


def _unpunched(text: pl.Expr) -> pl.Expr:
    """The sign rides on the last digit: 0012L is -00123."""
    last = text.str.tail(1)
    sign = pl.when(last.is_in(list(_OVERPUNCH)[10:])).then(pl.lit("-")).otherwise(pl.lit(""))
    return (
        pl.when(text.str.contains(r"^[0-9]*[{}A-Rp-y]$"))
        .then(sign + text.str.head(-1) + last.replace(_OVERPUNCH))
        .otherwise(text)
    )


def _parsed(texts: pl.Series, kind: DataType, mark: str, style: str, shift: int) -> pl.Series:
    """From texts that fit the grammar."""
    if shift or not _are_usual(texts, kind, mark):
        return _in_any_spelling(texts, kind, mark, style, shift)
    return _usually(texts, kind, mark)


def _are_usual(texts: pl.Series, kind: DataType, mark: str) -> bool:
    usual = _usual(mark, None if kind.kind == "float" else kind.scale)
    return all(contains(some, usual).all() for some in (texts.head(10), texts))


def _usually(texts: pl.Series, kind: DataType, mark: str) -> pl.Series:
    digits = pl.first().str.strip_chars_start("-$€£").str.replace_all(GROUPING[mark], "", literal=True)
    bare = digits if mark == POINT else digits.str.replace(mark, POINT, literal=True)
    values = evaluate(texts, bare.cast(kind.dtype, strict=False))
    if (is_negative := texts.str.starts_with("-")).any():
        values = (-values).zip_with(is_negative, values)
    return values + 0.0 if kind.kind == "float" else values  # -0.0 + 0.0 is 0.0


@cache
def _usual(mark: str, places: int | None) -> str:
    """Amounts such as -$1,234.50, which fit the grammar, and which a cast reads exactly once they are bare."""
    fraction = "" if places == 0 else rf"(?:[{mark}][0-9]{{1,{places or 15}}})?"
    grouped = rf"[1-9][0-9]{{0,2}}(?:[{GROUPING[mark]}][0-9]{{3}}){{1,3}}"
    return rf"^-?[$€£]?(?:[0-9]{{1,15}}|{grouped}){fraction}$"


def _in_any_spelling(texts: pl.Series, kind: DataType, mark: str, style: str, shift: int) -> pl.Series:
    text = pl.first()
    junk = [*SPACES, *MINUS, *CURRENCIES, *"+()%'’", GROUPING[mark]]
    has_power = text.str.contains_any(["e", "E"])
    is_negative = text.str.contains(f"^[^eE]*[{MINUS}(]")
    digits = text.str.replace_many([*junk, mark], [*[""] * len(junk), "."])
    powers = pl.lit(0)
    if evaluate(texts, has_power.any()).item():
        digits = pl.when(has_power).then(text.str.extract(r"^[-+]?([^eE]+)").str.replace(",", ".")).otherwise(digits)
        powers = text.str.extract(r"[eE](.+)").cast(pl.Int32).fill_null(0)
    # A written point outranks implied decimals.
    moved = (
        pl.lit(shift) if style == "percent" else pl.when(text.str.contains(mark, literal=True)).then(0).otherwise(shift)
    )
    moved = pl.when(text.str.contains("%", literal=True)).then(2).otherwise(moved)
    parts = texts.to_frame().select(digits=digits, negative=is_negative, power=powers - moved, written=powers)
    digits, power = pl.col("digits"), pl.col("power")
    exact = digits if (parts["power"] == 0).all() else digits + "e" + power.cast(pl.String)
    if kind.kind == "float":
        value = exact.cast(pl.Float64, strict=False)
        is_kept = value.is_finite() & ((value != 0) | ~digits.str.contains("[1-9]"))
        if parts["digits"].str.len_bytes().max() not in range(16):
            whole = digits.cast(pl.Int128, strict=False)
            is_kept &= (power != 0) | whole.is_null() | (value.cast(pl.Int128, strict=False) == whole)
    else:
        halves = digits.str.split_exact(".", 1)
        fraction = halves.struct[1].fill_null("")
        significant = (halves.struct[0] + fraction).str.strip_chars_end("0").str.len_bytes().cast(pl.Int32)
        is_kept = (significant - halves.struct[0].str.len_bytes() - power <= kind.scale) | (significant == 0)
        # 1.23E+11 has lost its last digits.
        is_kept &= pl.col("written") <= fraction.str.len_bytes()
        value = exact.cast(kind.dtype if kind.kind == "decimal" else pl.Decimal(38, 0), strict=False)
    signed = pl.when(pl.col("negative") & (value != 0)).then(-value).otherwise(value)
    return parts.select(pl.when(is_kept).then(signed).cast(kind.dtype, strict=False)).to_series()
