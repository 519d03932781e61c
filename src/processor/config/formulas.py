"""The text of a formula: one SQL expression, which can reach nothing but the row's columns.

What is known here comes from the text alone, so that reading a config does not load the SQL engine.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Self

from processor.config.rules import refusal
from processor.core import limits
from processor.core.errors import Where
from processor.core.structs import Struct

# Anything else (comments, semicolons, $$strings$$, E'strings') is refused, so that this reading of where
# quotes end cannot differ from the SQL parser's.
_TOKEN = re.compile(
    r"""\s*(?:(?P<text>(?<![\w&])'(?:[^']|'')*')|"(?P<quoted>(?:[^"]|"")*)"|(?P<word>[^\W\d]\w*)"""
    r"""|(?P<sign>\d+\.?\d*(?:[eE][-+]?\d+)?|(?!--|/\*)[-+*/%<>=!~|&^(),.:\[\]]))"""
)
_QUERIES = {"select", "from", "with", "table", "values"}
_SUMS = {"sum", "total", "avg", "mean"}
_KEYWORDS = {
    spelled for word in ("case", "then", "else", "end", "null") for spelled in (word, word.upper(), word.title())
}
_FRAME_STARTS = {"order", "rows", "range", "groups"}


def names(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


# The aggregates and the window functions.
ACROSS_ROWS = names("""
    count count_star count_if countif approx_count_distinct sum total avg mean product geomean weighted_avg min max
    median mode mad quantile quantile_cont quantile_disc approx_quantile percentile_cont percentile_disc stddev stdev
    stddev_samp stdev_samp stddev_pop var variance var_samp var_pop sem skewness kurtosis entropy corr covar covar_samp
    covar_pop regr_slope regr_intercept regr_r2 regr_count every bool_and bool_or first last any_value min_by max_by
    arg_min arg_max argmin argmax string_agg listagg group_concat array_agg list row_number ntile lag lead rank
    dense_rank percent_rank cume_dist first_value last_value nth_value
""")


def quoted(name: str) -> str:
    """A name as SQL writes it."""
    return '"' + name.replace('"', '""') + '"'


class Token(Struct, frozen=True):
    kind: str  # text, quoted, word or sign
    value: str  # a name without its quotes; anything else as it is written
    start: int
    end: int

    @property
    def plain(self) -> str:
        """What to compare with a keyword or a sign."""
        return self.value.lower() if self.kind in ("word", "sign") else ""


class Summed(Struct, frozen=True):
    """A call of SUM or AVG, which a repeated row would distort."""

    text: str
    words: frozenset[str]  # every word that may name a column whose values it takes
    choice: str | None  # if CASE or FILTER chooses among the rows: what it takes of each, as a formula
    partition: frozenset[str] | None  # likewise of its window's PARTITION BY; None if it has no OVER


class Formula(Struct, frozen=True):
    text: str
    where: Where
    words: frozenset[str]  # every word that may name a column
    across_rows: bool  # it has an aggregate or a window
    summed: tuple[Summed, ...]  # but for SUM(ALL x) and SUM(DISTINCT x), which say what they mean

    @classmethod
    def parse(cls, text: str, where: Where) -> Self:
        text = str(text).strip()
        found = tokens(text)
        _refuse_queries(found)
        _refuse_bare_dates(text, found)
        return cls(
            text=text,
            where=where,
            words=_words(found),
            across_rows=any(found[place].plain in ACROSS_ROWS for place in _calls(found)),
            summed=tuple(_sums(text, found)),
        )


def tokens(text: str) -> list[Token]:
    found, position, depth = [], 0, 0
    while position < len(text) and depth >= 0:
        if not (match := _TOKEN.match(text, position)):
            raise refusal(
                f"A formula cannot be read from here on: {text[position:].strip()[:30]}. "
                "It is one SQL expression, with text in 'single quotes'."
            )
        depth += {"(": 1, "[": 1, ")": -1, "]": -1}.get(match["sign"], 0)
        if depth > limits.NESTING or position > limits.FORMULA_CHARACTERS:
            raise refusal(
                f"The limit is {limits.FORMULA_CHARACTERS:,} characters and {limits.NESTING} nested brackets. "
                "Split it over helper columns."
            )
        kind, position = str(match.lastgroup), match.end()
        value = match[kind].replace('""', '"') if kind == "quoted" else match[kind]
        found.append(Token(kind, value, position - len(match[0].lstrip()), position))
    if depth:
        raise refusal("Its brackets do not pair up.")
    return found


def plain_at(found: Sequence[Token], place: int) -> str:
    return found[place].plain if 0 <= place < len(found) else ""


def _calls(found: Sequence[Token]) -> list[int]:
    """The places of the words that a bracket follows."""
    return [place for place, token in enumerate(found) if token.kind == "word" and plain_at(found, place + 1) == "("]


def _closing(found: Sequence[Token], opening: int) -> int:
    depth = 0
    for place in range(opening, len(found)):
        depth += {"(": 1, ")": -1}.get(found[place].plain, 0)
        if not depth:
            return place
    raise refusal("Its brackets do not pair up.")


def _words(found: Sequence[Token]) -> frozenset[str]:
    def is_name(place: int) -> bool:
        is_date_part = plain_at(found, place - 2) == "extract" and plain_at(found, place + 1) == "from"
        return found[place].kind in ("word", "quoted") and plain_at(found, place + 1) != "(" and not is_date_part

    return frozenset(token.value for place, token in enumerate(found) if is_name(place))


def _refuse_queries(found: Sequence[Token]) -> None:
    for place, token in enumerate(found):
        word, opens = token.plain, place == 0 or plain_at(found, place - 1) == "("
        reads = word.startswith("read_") and plain_at(found, place + 1) == "("
        if word == "select" or reads or opens and word in _QUERIES:
            raise refusal(
                "A formula is one expression over the row's columns: it cannot hold a query or read a file. "
                f'If {word} is a column, write "{word}" in double quotes.'
            )


_BARE_DATE = re.compile(
    r"(1[89]|20)\d\d([-/])[01]?\d\2[0-3]?\d(?![\d.])|[0-3]?\d([-/])[0-3]?\d\3(1[89]|20)\d\d(?![\d.])"
)


def _refuse_bare_dates(text: str, found: Sequence[Token]) -> None:
    """SQL would work 2020-01-01 out as 2018."""
    for token in found:
        if token.kind == "sign" and (date := _BARE_DATE.match(text, token.start)):
            raise refusal(
                f"{date[0]} would be worked out as arithmetic. Put a date in single quotes, as in '2020-03-04'; "
                "if arithmetic is meant, put spaces around its signs."
            )


def _sums(text: str, found: Sequence[Token]) -> Iterator[Summed]:
    for place in _calls(found):
        if found[place].plain not in _SUMS or plain_at(found, place + 2) in ("all", "distinct"):
            continue
        end = last = _closing(found, place + 1)
        argument, taken = found[place + 2 : end], text[found[place + 1].start : found[end].end]
        outside = _outside_conditions(argument)
        choice = taken if len(outside) < len(argument) else None
        if [plain_at(found, last + step) for step in (1, 2, 3)] == ["filter", "(", "where"]:
            last = _closing(found, last + 2)
            choice = f"CASE WHEN {text[found[end + 3].end : found[last].start]} THEN {taken} END"
        partition = None
        if (plain_at(found, last + 1), plain_at(found, last + 2)) == ("over", "("):
            partition = _partition(found[last + 3 : _closing(found, last + 2)])
        words = _words(outside) - _KEYWORDS or _words(argument)  # SUM(CASE WHEN x THEN 1 END) counts x's rows
        yield Summed(text=text[found[place].start : found[end].end], words=words, choice=choice, partition=partition)


def _outside_conditions(found: Sequence[Token]) -> list[Token]:
    """Without those between WHEN and THEN."""
    depths = accumulate({"when": 1, "then": -1}.get(token.plain, 0) for token in found)
    return [token for token, depth in zip(found, depths, strict=True) if not depth]


def _partition(window: Sequence[Token]) -> frozenset[str]:
    if plain_at(window, 0) != "partition":
        return frozenset()
    ends = [place for place, token in enumerate(window) if token.plain in _FRAME_STARTS and place > 2]
    return _words(window[2 : min(ends, default=len(window))])
