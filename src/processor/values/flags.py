"""Set flags apart from values, take a value out of a longer text, and propose the `flags` cell."""

import re
from typing import NamedTuple

import polars as pl

from processor.config.flags import Flags
from processor.core.regexes import Regex, for_polars, matches
from processor.core.tables import where
from processor.core.texts import trimmed
from processor.values.spelling import by_distinct, evaluate, factorized

_MOST_PROPOSED = 8
_NUMBER = r"[-+$€£(]*\d(?:[\d,.]*\d)?"
_MARKED = re.compile(rf"(?P<before>[*†‡~]*)\s*{_NUMBER}\s*(?P<after>[*†‡§#^]+|\(\D+\)|\[\D+\]|[a-jln-su-z])?", re.I)


class Flagged(NamedTuple):
    texts: pl.Series  # without their flags
    flags: pl.Series


def listed_flags_apart(texts: pl.Series, flags: Flags) -> Flagged:
    """A listed text is a flag even where it would fit the type, as -9 does."""
    is_flag = by_distinct(texts, lambda some: matches(some, flags.listed)).fill_null(False)
    return Flagged(where(~is_flag, texts), where(is_flag, texts))


def flags_apart(texts: pl.Series, flags: Flags, of_words: bool = False) -> Flagged:
    """Among words, a flag is never cut from a word, and a regex never takes a whole text: any text fits a string."""
    distinct, index = factorized(texts)
    parts = (
        _groups(distinct, flags.beside_words if of_words else flags.beside)
        .select("before", "value", "after")
        .fill_null("")
    )
    parts = parts.with_columns(text=distinct, is_alone=matches(distinct, flags.alone))
    before, value, after, text, is_alone = map(pl.col, parts.columns)
    # A regex takes no digit, sign or point from a number.
    one_token = r"^\w\w$" if of_words else r"^(?:\d[-\u2212\d.,]|[-\u2212\u2013\d.,]\d)$"
    edges = (before.str.tail(1) + value.str.head(1), value.str.tail(1) + after.str.head(1))
    is_beside = ~is_alone & (before + after != "") & ~pl.any_horizontal(edge.str.contains(one_token) for edge in edges)
    is_flag = is_alone & (not of_words)
    apart = parts.select(
        texts=pl.when(is_beside).then(trimmed(value)).when(~is_flag).then(text),
        flags=pl.when(is_beside).then((before + " " + after).str.strip_chars()).when(is_flag).then(text),
    )
    return Flagged(apart["texts"].gather(index), apart["flags"].gather(index))


def extracted(texts: pl.Series, regex: Regex) -> pl.Series:
    """Each text's first group: null where the regex does not match, and empty where the group is."""

    def first_group(some: pl.Series) -> pl.Series:
        group = evaluate(_groups(some, regex), pl.first().str.strip_chars().fill_null(""))
        return where(matches(some, regex) & some.is_not_null(), group)

    return by_distinct(texts, first_group)


def _groups(texts: pl.Series, regex: Regex) -> pl.DataFrame:
    if (pattern := for_polars(regex)) is not None:
        return evaluate(texts, pl.first().str.extract_groups(pattern)).struct.unnest()
    names = {number: name for name, number in regex.groupindex.items()}
    schema = {names.get(number, str(number)): pl.String() for number in range(1, regex.groups + 1)}
    found = (regex.search(text) if text else None for text in texts.to_list())
    return pl.DataFrame([match.groups() if match else (None,) * regex.groups for match in found], schema, orient="row")


def proposed_flags(unread: pl.Series, flags: Flags | None) -> str | None:
    """The `flags` cell that would take these texts of a number column, if any of them looks like a flag."""
    proposed = [flag for text in dict.fromkeys(unread.head(2000).to_list()) for flag in _flags_in(text)]
    if not proposed:
        return None
    if len(set(proposed)) > _MOST_PROPOSED or any(";" in flag or len(flag) > 40 for flag in proposed):
        return "/.+/"
    return ";".join(dict.fromkeys([*([flags.cell] if flags else []), *proposed]))


def _flags_in(text: str) -> list[str]:
    if marked := _MARKED.fullmatch(text):  # but 3k and 3m are no 3
        return [flag for flag in marked.groups() if flag]
    return [text] if not re.search(r"\d", text) or re.match(r"[<>≤≥]|[^\W\d]{2}", text) else []
