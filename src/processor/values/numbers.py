"""Numbers as people and mainframes write them. Nothing is rounded, wrapped or cut."""

import re
from functools import cache

import polars as pl

from processor.config.data_types import DataType
from processor.core.tables import where
from processor.values.spelling import Spelling, Typed, UnclearError, by_distinct, cast, evaluate

_SPACES = " \xa0\u202f\u2009"
_MINUS = "-\u2212\u2013"
_CURRENCIES = "$€£¥₹"
_OVERPUNCH = dict(zip("{ABCDEFGHI}JKLMNOPQRpqrstuvwxy", "0123456789" * 3, strict=True))
_EXACT_FLOATS = 2.0**53


@cache
def _grammar(mark: str, percent: bool) -> str:
    other, point = re.escape("," if mark == "." else "."), re.escape(mark)
    groups = "|".join(rf"[1-9][0-9]{{0,2}}(?:{gap}[0-9]{{3}})+" for gap in (other, f"[{_SPACES}]", "['’]"))
    lakhs = r"|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}" if mark == "." else ""
    digits = rf"(?:(?:[0-9]+|{groups}{lakhs})(?:{point}[0-9]*)?|{point}[0-9]+)"
    gap, money, sign = f"[{_SPACES}]*", f"[{_CURRENCIES}]", f"[{_MINUS}+]".replace("[-", r"[\-")
    unit = f"[{_CURRENCIES}{'%' * percent}]"
    amount = rf"(?:{money}{gap}{digits}|{digits}(?:{gap}{unit})?)"
    signed = rf"{sign}?{gap}{amount}|{money}{gap}{sign}{gap}{digits}|{amount}{gap}{sign}"
    bracketed = rf"\({gap}{amount}{gap}\)|{money}{gap}\({gap}{digits}{gap}\)"
    return rf"^(?:{signed}|{bracketed}|[-+]?[0-9]+(?:{point}[0-9]+)?[eE][-+]?[0-9]{{1,3}})$"


def read_numbers(texts: pl.Series, kind: DataType, formats: tuple[str, ...], spelling: Spelling) -> Typed:
    style, _, places = (formats or ("",))[0].partition(":")
    shift = 2 if style == "percent" else int(places or 0)
    percent = style == "percent" or spelling.stored_values
    if style == "overpunch":
        texts = evaluate(texts, _unpunched(pl.first()))

    # The plain cast reads most files whole. Only what it leaves is parsed.
    if not shift and kind.kind == "int":
        values = cast(texts, pl.Int64())
    elif not shift and kind.kind == "float" and spelling.decimal != "," and not spelling.mark_is_open:
        values = cast(texts, pl.Float64())
        if values.count():
            values = where((values.abs() < _EXACT_FLOATS) & ((values != 0) | (texts.str.len_bytes() < 6)), values)
    else:
        values = pl.Series(dtype=kind.dtype).clear(len(texts))
    if values.null_count() == texts.null_count():
        return Typed([values])
    rest = None if values.null_count() == len(values) else (values.is_null() & texts.is_not_null()).arg_true()
    mark = spelling.decimal or "."

    def parse(some: pl.Series) -> pl.Series:
        nonlocal mark
        fits = some.str.contains(_grammar(mark, percent))
        if not spelling.decimal and (spelling.mark_is_open or some.filter(~fits).str.contains(",|\\..*\\.").any()):
            mark = _mark(texts.drop_nulls().unique(maintain_order=True), percent, spelling)
            fits = some.str.contains(_grammar(mark, percent))
        if not fits.any():
            return pl.Series(dtype=kind.dtype).clear(len(some))
        return _parsed(where(fits, some), kind, mark, style, shift)

    if rest is None:
        return Typed([by_distinct(texts, parse)])
    parsed = by_distinct(texts.gather(rest), parse)
    if mark == "," and kind.kind == "float":  # the plain cast took points for decimal marks
        return Typed([by_distinct(texts, parse)])
    return Typed([values.scatter(rest, parsed)])


def _unpunched(text: pl.Expr) -> pl.Expr:
    """The sign rides on the last digit: 0012L is -00123."""
    last = text.str.tail(1)
    sign = pl.when(last.is_in(list(_OVERPUNCH)[10:])).then(pl.lit("-")).otherwise(pl.lit(""))
    return (
        pl.when(text.str.contains(r"^[0-9]*[{}A-Rp-y]$"))
        .then(sign + text.str.head(-1) + last.replace(_OVERPUNCH))
        .otherwise(text)
    )


def _mark(texts: pl.Series, percent: bool, spelling: Spelling) -> str:
    point, comma = (texts.str.contains(_grammar(mark, percent)) for mark in ".,")
    either = texts.filter(point & comma & texts.str.contains("[.,]"))
    points, commas = (point & ~comma).sum(), (comma & ~point).sum()
    # Outside semicolon files a comma is rarely a decimal mark, so one typo must not settle it.
    is_weak = commas > points and not spelling.mark_is_open and (spelling.stored_values or commas < len(either))
    if len(either) and (is_weak or spelling.mark_is_open and points == commas):
        raise UnclearError(
            either[0],
            "could have a decimal point or a decimal comma, and the column does not settle which. "
            'Give the parser `decimal: "."` or `decimal: ","`.',
        )
    return "," if commas > points else "."


def _parsed(texts: pl.Series, kind: DataType, mark: str, style: str, shift: int) -> pl.Series:
    """From texts that fit the grammar."""
    text = pl.first()
    junk = [*_SPACES, *_MINUS, *_CURRENCIES, *"+()%'’", "," if mark == "." else "."]
    has_power = text.str.contains_any(["e", "E"])
    is_negative = text.str.contains(f"^[^eE]*[{_MINUS}(]")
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
