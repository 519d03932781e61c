"""A formula's text as DuckDB's syntax tree."""

import json
from collections.abc import Collection, Sequence
from functools import cache
from typing import Any

from processor.config.formulas import Token, plain_at, quoted, tokens
from processor.values.formulas.database import literal, value_of
from processor.values.formulas.terms import TOO_LONG, MistakeError

Node = dict[str, Any]

_BEFORE_A_VALUE = {*"+-*/%<>=~|&^(,[", "case", "when", "then", "else", "and", "or", "not", "by", "between", "where"}
_BEFORE_A_VALUE |= {"like", "ilike", "distinct", "all", "from", "for", "in"}
_NEVER_COLUMNS = {"case", "not", "null", "true", "false", "distinct"}
_NAMED_AS_TYPES = {"date", "time", "timestamp"}


def tree(text: str, columns: Collection[str]) -> Node:
    found = tokens(text)
    pieces, position = [], 0
    for place, token in enumerate(found):
        respelled = _respelled(found, place, columns)
        if respelled is not None:
            pieces += [text[position : token.start], respelled]
            position = token.end
    query = f"SELECT ({''.join(pieces)}{text[position:]})"
    parsed = json.loads(value_of(f"json_serialize_sql({literal(query)})"))
    if parsed["error"]:
        if "max_expression_depth" in parsed["error_message"]:
            raise MistakeError(TOO_LONG)
        is_cut_short = int(parsed.get("position", 0)) >= len(query) - 1
        reason = "it ends too soon" if is_cut_short else parsed["error_message"].splitlines()[0]
        raise MistakeError(f"{reason}. It is one SQL expression, with text in 'single quotes'.")
    node: Node = parsed["statements"][0]["node"]["select_list"][0]
    return node


@cache
def _keywords() -> frozenset[str]:
    reserved = "keyword_category IN ('reserved', 'type_function')"
    return frozenset(value_of(f"list(keyword_name) FROM duckdb_keywords() WHERE {reserved}")) - _NEVER_COLUMNS


def _respelled(found: Sequence[Token], place: int, columns: Collection[str]) -> str | None:
    """What DuckDB's parser needs in place of a word, if it would not take the word."""
    token, before, after = found[place], plain_at(found, place - 1), plain_at(found, place + 1)
    if token.kind != "word":
        return None
    starts_a_value = place == 0 or before in _BEFORE_A_VALUE
    if token.value in columns and starts_a_value and after not in ("(", "by"):
        return quoted(token.value) if token.plain in _keywords() else None  # such as `end`, `group` and `order`
    if token.plain in _NAMED_AS_TYPES and starts_a_value and after == "(":
        return f"as_{token.plain}"
    if token.plain in ("regexp", "rlike"):
        return "!~" if before == "not" else "~"
    return "" if token.plain == "not" and after in ("regexp", "rlike") else None


def arguments(node: Node) -> list[Node]:
    if any(argument["name"] for argument in node["arguments"]):
        raise MistakeError("a function's arguments go by their order, not by name.")
    return [argument["expression"] for argument in node["arguments"]]
