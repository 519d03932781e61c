"""Regular expressions and date formats, respelled so that DuckDB reads them as the var_map does."""

import re

_WORD = r"\pL\pM\pN_"
_NO_WORD = r"\pZ\pS\pC\p{Pd}\p{Ps}\p{Pe}\p{Pi}\p{Pf}\p{Po}"  # a class cannot hold the opposite of another
_DIGITS = {r"\d": r"\p{Nd}", r"\D": r"\P{Nd}"}
_SPACE = r"\s\pZ\x0b"
_DATE_CODES = {
    "%F": "%Y-%m-%d",
    "%T": "%H:%M:%S",
    "%R": "%H:%M",
    "%D": "%m/%d/%y",
    "%h": "%b",
    "%f": "%n",
    "%.3f": ".%g",
    "%.6f": ".%f",
    "%.9f": ".%n",
    "%3f": "%g",
    "%6f": "%f",
    "%9f": "%n",
}
_READING_CODES = {**_DATE_CODES, "%e": "%d", "%k": "%H", "%l": "%I", "%P": "%p", "%.f": ".%f"}


def regex(pattern: str) -> str:
    r"""In DuckDB, \w, \d and \s know only ASCII, so that \w+ would cut Peña short."""
    pieces, in_class = [], False
    for piece in re.findall(r"(?s)\\.|\[:\^?\w+:\]|\[\^?\]?|\(\?<(?=\w)|.", pattern):
        members = {r"\w": _WORD, r"\s": _SPACE}.get(piece.lower())
        if piece in _DIGITS:
            pieces.append(_DIGITS[piece])
        elif members and not in_class:
            pieces.append(f"[{'^' if piece.isupper() else ''}{members}]")
        elif members:
            pieces.append(members if piece.islower() else _NO_WORD if piece == r"\W" else piece)
        else:
            pieces.append("(?P<" if piece == "(?<" else piece)
        in_class = piece != "]" if in_class else piece.startswith("[")
    return "".join(pieces)


def date_format(written: str, *, reading: bool) -> str:
    codes = _READING_CODES if reading else _DATE_CODES
    return re.sub(r"%\.?\d?.", lambda code: codes.get(code[0], code[0]), written)
