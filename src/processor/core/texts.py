"""Text that every stage treats alike: bytes, column names, numbers and spreadsheet cells."""

import re
import unicodedata
from functools import lru_cache
from typing import IO

import polars as pl


def decoded(data: bytes) -> tuple[str, str]:
    """The text and its encoding: the one that a byte-order mark names, else UTF-8, else Windows-1252."""
    if data.isascii():
        return data.decode(), "utf-8"
    from bs4 import UnicodeDammit

    found = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252", "latin-1"])
    return found.unicode_markup or "", found.original_encoding or "utf-8"


def split_lines(text: str) -> list[str]:
    """Lines as an editor counts them; str.splitlines also breaks at form feeds."""
    return text.replace("\r\n", "\n").replace("\r", "\n").split("\n")


_SIGNS = str.maketrans({"≤": "<=", "≥": ">=", "≠": "<>", "\u2212": "-", "\u2013": "-"})
_UNITS = "#%‰$€£¥₹"
_MINUS = r"^\s*-(?=\s*[$€£]?\.?\d)|(?<![^\W_])(?<!\d\s)(?<![-%+])-(?=[$€£]?\.?\d)|(?<=[^\W_])-(?=\s*$)"
_KEPT_OR_NOT = re.compile(rf"(?P<kept>[{_UNITS}<>+=±]|{_MINUS}|(?<![\w.])\.(?=\d))|[\W_]")
_ACCENTS = re.compile("[\u0300-\u036f]")


def plain_words(text: str) -> str:
    """Text with one space for its punctuation, but for what changes the meaning: units, comparisons and signs."""

    def kept(found: re.Match[str]) -> str:
        is_vowel_sign = unicodedata.category(found[0][0]).startswith("M")
        return found[0] if found["kept"] or is_vowel_sign else " "

    return " ".join(_KEPT_OR_NOT.sub(kept, text.translate(_SIGNS)).split())


@lru_cache(maxsize=1 << 16)
def loose(name: str) -> str:
    """What two spellings of one name or code share: no case, accents, spacing or idle punctuation.

    `# Poor` is not `% Poor`, `Age 1-4` is not `Age 14`, and `-1` is not `1`. A unit may stand at either end.
    """
    if name.isascii() and name.isalnum():
        return name.lower()
    words = plain_words(_ACCENTS.sub("", unicodedata.normalize("NFKD", name.translate(_SIGNS)).casefold()))
    units = "".join(re.findall(f"[{_UNITS}]", words))
    apart = re.sub(rf"(?<=\d)[ {_UNITS}]+(?=\d)", "_", words)
    return re.sub(f"[ {_UNITS}]", "", apart) + units or name.strip()


def trimmed(text: pl.Expr) -> pl.Expr:
    return text.str.strip_chars().replace("", None)


def float_text(numbers: pl.Series) -> pl.Series:
    """Floats as a spreadsheet shows them: 60614 and 0.3, never 60614.0, 1e-7 or 0.30000000000000004."""
    if numbers.dtype == pl.Float64:
        short = numbers.round_sig_figs(12)
        noise = ((numbers - short).abs() <= numbers.abs() * 4e-16) & (numbers.abs() < 1e12)
        numbers = short.zip_with(noise.fill_null(False), numbers)
    text = numbers.cast(pl.String).str.strip_suffix(".0")
    if exponents := text.filter(text.str.contains("e", literal=True)).unique().to_list():
        from decimal import Decimal

        text = text.replace(exponents, [format(Decimal(number), "f") for number in exponents])
    return text


# What a spreadsheet would run as a formula. A plain negative number is harmless.
_ACTIVE = r"^[=+\-@\t\r]"
_NUMBER = r"^[-+]?[0-9.,]+$"


def inert(text: pl.Expr) -> pl.Expr:
    """Text for a CSV that is meant to be opened in a spreadsheet."""
    return pl.when(text.str.contains(_ACTIVE) & ~text.str.contains(_NUMBER)).then("'" + text).otherwise(text)


def write_inert_csv(table: pl.DataFrame, file: IO[bytes]) -> None:
    text = pl.col(pl.String)
    # Searching every text is a tenth of a run with millions of problems. The other signs sort before the point.
    may_be_active = table.select(((text < ".") | (text >= "=") & (text < "A")).any())
    texts = [column.name for column in may_be_active if column.item()]
    table.lazy().with_columns(inert(pl.col(name)).alias(name) for name in texts).sink_csv(file)


def from_inert(cell: str) -> str:
    """Undo `inert`, for drafted rows that come back as a var_map or a code list."""
    return cell[1:] if cell.startswith("'") and re.match(_ACTIVE, cell[1:]) else cell


def as_text(column: pl.Series) -> pl.Series:
    """Stored values as the text that shows them."""
    if column.dtype == pl.String:
        return column
    if column.dtype.is_float():
        return float_text(column)
    if isinstance(column.dtype, pl.Datetime):
        zone = "%:z" if column.dtype.time_zone else ""
        return column.dt.to_string(f"%Y-%m-%d %H:%M:%S%.f{zone}").str.strip_suffix(" 00:00:00")
    if isinstance(column.dtype, pl.Duration | pl.Time):
        return column.dt.to_string()
    if column.dtype.is_nested():
        encoded = column.to_frame("v").select(
            pl.when(pl.col("v").is_not_null()).then(pl.struct("v").struct.json_encode())
        )
        return encoded.to_series().str.strip_prefix('{"v":').str.strip_suffix("}").alias(column.name)
    return column.cast(pl.String)
