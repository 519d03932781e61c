"""Users' regexes over a column. They are Python regexes; Polars runs those that mean the same to it."""

import re
from functools import lru_cache

import polars as pl

Regex = re.Pattern[str]

# Both engines accept these, with different meanings: \< \>, nested and combined classes, {,n}, possessives.
_DIFFERS = re.compile(r"\\[<>]|\[(?:\\.|[^\]\\])*?(?:\[|&&|--|~~)|\{,|[*+?}]\+")
_FLAGS = {re.IGNORECASE: "i", re.MULTILINE: "m", re.DOTALL: "s"}


@lru_cache(maxsize=1024)
def for_polars(regex: Regex) -> str | None:
    """The pattern for Polars, or None where only `re` can run it (lookaround, backreferences)."""
    if _DIFFERS.search(regex.pattern) or regex.flags & (re.VERBOSE | re.ASCII):
        return None
    flags = "".join(letter for flag, letter in _FLAGS.items() if regex.flags & flag)
    pattern = f"(?{flags}){regex.pattern}" if flags else regex.pattern
    try:
        pl.Series([""]).str.contains(pattern)
    except pl.exceptions.PolarsError:
        return None
    return pattern


def for_ascii(pattern: str) -> str:
    """The same pattern, for text that is all ASCII. Without Unicode's classes, groups are found twice as fast."""
    classes = {r"\d": "[0-9]", r"\w": "[0-9A-Za-z_]"}  # Polars lets one class stand inside another
    return re.sub(r"\\.", lambda escape: classes.get(escape[0], escape[0]), pattern)


def matches(texts: pl.Series, regex: Regex) -> pl.Series:
    texts = texts.fill_null("")
    if (pattern := for_polars(regex)) is not None:
        return texts.str.contains(pattern)
    return pl.Series(texts.name, [regex.search(text) is not None for text in texts.to_list()], pl.Boolean)
