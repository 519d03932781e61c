"""A workbook's stored numbers as the text that it shows, with no digit rounded away."""

import re
from functools import lru_cache

import polars as pl

from processor.core import problems
from processor.core.texts import as_text, float_text
from processor.readers.grids import stored_number
from processor.readers.model import Request

_DAY = 86_400_000
_BUILT_IN = {9: "0%", 10: "0%", 46: "[h]"} | dict.fromkeys([18, 19, 20, 21, 45, 47], "h:mm")
_BUILT_IN |= dict.fromkeys([*range(14, 18), 22, *range(27, 37), *range(50, 59)], "yyyy")

NO_VALUE = "(formula)"


def format_code(number: int, custom: dict[int, str]) -> str:
    return custom.get(number) or _BUILT_IN.get(number, "")


@lru_cache(maxsize=4096)
def style_of(code: str) -> str:
    """What a number format does to meaning: "date", "time", "percent", a mask such as 00000-0000, or nothing."""
    if re.match(r"\[<=9+\]0+;0+\\?-0+$", code):
        return "zip"
    first = code.split(";")[0]
    bare = re.sub(r'"[^"]*"|[\\_*].|\[(?![hms]+\])[^\]]*\]|general|[eE][-+]', "", first, flags=re.IGNORECASE).lower()
    if re.search(r"[dy]", bare) or "m" in bare and not re.search(r"[hs]", bare):
        return "date"
    if re.search(r"[hs]", bare):
        return "time"
    if "%" in bare:
        return "percent"
    mask = re.sub(r'["\\]|_.|\[[^\]]*\]', "", first).strip()
    return mask if re.fullmatch(r"0[0 /-]*0|\(0+\)[0 -]+", mask) else ""


def shown(numbers: pl.Series, style: str, from_1904: bool, request: Request) -> pl.Series:
    plain = float_text(numbers)
    if style == "date":
        # Excel counts a 29 February 1900, which never was.
        days = numbers + 1462 if from_1904 else numbers + (numbers < 60).cast(pl.Float64)
        moments = ((days - 25569) * _DAY).round().cast(pl.Int64, strict=False).clip(-(10**14), 2 * 10**14 + 53 * 10**12)
        real = (numbers >= (0 if from_1904 else 1)) & (days < 2_958_466)
        return as_text(moments.cast(pl.Datetime("ms"))).zip_with(real, plain)
    if style == "time":
        seconds = (numbers * 86_400).round().cast(pl.Int64, strict=False)
        hour, minute, second = (
            part.cast(pl.String).str.zfill(2) for part in (seconds // 3600, seconds // 60 % 60, seconds % 60)
        )
        clock = (hour + ":" + minute + ":" + second).zip_with(numbers >= 0, plain)
        return shown(numbers, "date", from_1904, request).zip_with(numbers > 10_000, clock)
    if style == "percent":
        return stored_number(float_text(numbers * 100), request) + "%"
    if style == "zip":
        return _masked(plain, "00000").zip_with(numbers <= 99_999, _masked(plain, "00000-0000"))
    return stored_number(_masked(plain, style) if style else plain, request)


def _masked(plain: pl.Series, mask: str) -> pl.Series:
    runs = re.findall(r"0+", mask)
    groups = iter(range(1, len(runs) + 1))
    pattern = r"^(\d+)" + "".join(rf"(\d{{{len(run)}}})" for run in runs[1:]) + "$"
    text = plain.str.zfill(mask.count("0")).str.replace(pattern, re.sub(r"0+", lambda _: f"${{{next(groups)}}}", mask))
    return text.zip_with(plain.str.contains(r"^\d+$"), plain)


def column_letters(place: int) -> str:
    return (column_letters(place // 26 - 1) if place >= 26 else "") + chr(65 + place % 26)


def error_cells(lines: pl.Series, places: pl.Series, texts: pl.Series, sheet: str) -> pl.DataFrame:
    if not len(lines):
        return problems.NONE
    letters = places.replace_strict({place: column_letters(place) for place in places.unique()}, return_dtype=pl.String)
    unsaved = texts == NO_VALUE
    cause = unsaved.replace_strict({True: "a formula with no stored value", False: "the cell holds an error"})
    remedy = unsaved.replace_strict(
        {True: "Open the workbook in Excel and save it again.", False: "Mend the cell, or list its text in `missing`."}
    )
    detail = "cell " + letters + lines.cast(pl.String) + f' of sheet "{sheet}"'
    return problems.problems(cause, remedy, line=lines, column=places, raw=texts, detail=detail)
