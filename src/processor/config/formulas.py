"""The text of a formula: one SQL expression, which can reach nothing but the row's columns."""

import re
from dataclasses import dataclass
from typing import Self

from processor.config.rules import refusal
from processor.core import limits
from processor.core.errors import Where

# Anything else (comments, semicolons, $$strings$$, E'strings') is refused, so that this reading of where
# quotes end cannot differ from the SQL parser's.
_TOKEN = re.compile(
    r"""\s*(?:(?P<text>(?<![\w&])'(?:[^']|'')*')|"(?P<quoted>(?:[^"]|"")*)"|(?P<word>[^\W\d]\w*)"""
    r"""|(?P<sign>\d+\.?\d*(?:[eE][-+]?\d+)?|(?!--|/\*)[-+*/%<>=!~|&^(),.:\[\]]))"""
)
_QUERIES = {"select", "from", "with", "table", "values"}
_ACROSS_ROWS = re.compile(
    r"count|sum|total|min|max|avg|mean|median|mode|first|last|any_value|arg_?m(in|ax)|m(in|ax)_by|product|corr|"
    r"(std|var|covar|quantile|percentile|approx|regr|skew|kurt)\w*|\w+_agg|listagg|group_concat|list|every|"
    r"(bool|bit)_(and|or)|lag|lead|ntile|row_number|\w*rank|cume_dist|(first|last|nth)_value|unnest|explode"
)


@dataclass(frozen=True)
class Formula:
    text: str
    where: Where
    sql: str
    words: frozenset[str]  # every word that may name a column
    across_rows: bool  # it has an aggregate or a window

    @classmethod
    def parse(cls, text: str, where: Where) -> Self:
        tokens = _tokens(text.strip())
        plain = [token[0].strip().lower() for token in tokens]
        words, sql, across_rows = set(), [], False
        for token, word, before, after in zip(tokens, plain, ["(", *plain], [*plain[1:], ""], strict=False):
            if word == "select" or word.startswith("read_") and after == "(" or before == "(" and word in _QUERIES:
                raise refusal(
                    "A formula is one expression over the row's columns: it cannot hold a query or read a file. "
                    f'If {word} is a column, write "{word}" in double quotes.'
                )
            if token["word"] and after == "(":
                across_rows |= word == "over" or bool(_ACROSS_ROWS.fullmatch(word))
            elif token["quoted"] is not None:
                words.add(token["quoted"].replace('""', '"'))
            elif token["word"] and not (before == "(" and after == "from" and word in _DATE_PARTS):
                words.add(token["word"])
            # SQL's INT has 32 bits, and would wrap.
            sql.append(" BIGINT" if before in ("as", ":") and word in ("int", "integer") else token[0])
        return cls(str(text).strip(), where, "".join(sql), frozenset(words), across_rows)


_DATE_PARTS = {"year", "quarter", "month", "week", "day", "hour", "minute", "second"}


def _tokens(text: str) -> list[re.Match[str]]:
    tokens, position, depth = [], 0, 0
    while position < len(text) and depth >= 0:
        if not (token := _TOKEN.match(text, position)):
            raise refusal(
                f"A formula cannot be read from here on: {text[position:].strip()[:30]}. "
                "It is one SQL expression, with text in 'single quotes'."
            )
        depth += {"(": 1, ")": -1}.get(token["sign"], 0)
        if depth > limits.NESTING or position > limits.FORMULA_CHARACTERS:
            raise refusal(
                f"The limit is {limits.FORMULA_CHARACTERS:,} characters and {limits.NESTING} nested brackets. "
                "Split it over helper columns."
            )
        tokens.append(token)
        position = token.end()
    if depth:
        raise refusal("Its brackets do not pair up.")
    return tokens
