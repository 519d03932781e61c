"""A part of a formula, as SQL whose type is known, with the checks that say where and why it fails.

A term's SQL raises an error on a row that it cannot compute, and that is all that clean data ever runs. After an
error, its checks find every such row in one more query.
"""

import hashlib
import re
from collections.abc import Iterable, Sequence
from enum import IntEnum
from functools import lru_cache

from processor.core.structs import Struct, replace
from processor.values.formulas.database import SqlError, literal, type_of

TEXT, BOOLEAN, INTEGER, WIDE_INTEGER, FLOAT = "VARCHAR", "BOOLEAN", "BIGINT", "HUGEINT", "DOUBLE"
DATE, DATETIME, INTERVAL, NULL = "DATE", "TIMESTAMP", "INTERVAL", '"NULL"'
MOST_DIGITS = 38

# A longer term that a template uses twice is computed once, or nested templates would double it at every level.
_SHORT = 400
_LONGEST = 5_000_000
TOO_LONG = "it has too many parts. Split it over helper columns."


class MistakeError(Exception):
    """Why a formula can never be computed, and what to do."""

    def __init__(self, reason: str, operands: Iterable["Term"] = ()) -> None:
        super().__init__(reason)
        self.texts = {term.sql for term in operands if term.type == TEXT}  # a column's type is the usual cause


class Cause(IntEnum):
    ZERO = 1
    OVERFLOW = 2
    CAST = 3
    ARGUMENT = 4
    PART_OF_A_DAY = 5


class Term(Struct, frozen=True):
    sql: str
    type: str
    inputs: frozenset[str] = frozenset()  # the columns that its SQL reads
    checks: tuple[str, ...] = ()  # each gives a Cause or null, and may run only where those before it gave null
    needs_guard: bool = False  # it fails on ordinary values, such as a divisor of zero
    may_be_infinite: bool = False  # floats overflow without an error
    written: str | None = None  # the text or number that it is, if it is a literal

    @property
    def is_integer(self) -> bool:
        return self.type.endswith(("INT", "INTEGER"))

    @property
    def is_decimal(self) -> bool:
        return self.type.startswith("DECIMAL") and self.type.endswith(")")

    @property
    def is_number(self) -> bool:
        return self.is_integer or self.is_decimal or self.type in (FLOAT, "FLOAT")

    @property
    def is_moment(self) -> bool:
        return self.type == DATE or self.type.startswith(DATETIME) and not self.type.endswith("]")

    @property
    def written_text(self) -> str | None:
        return self.written if self.type == TEXT else None

    @property
    def digits(self) -> tuple[int, int]:
        """A decimal's digits in all, and after the point."""
        precision, scale = map(int, re.findall(r"\d+", self.type))
        return precision, scale

    @property
    def failure(self) -> str:
        """SQL for the Cause that it fails by, or null."""
        return f"COALESCE({', '.join(self.checks)})" if self.checks else "NULL"

    @property
    def column(self) -> str:
        """The name of a column that holds its values."""
        return self.sql if self.sql in self.inputs else column_name(self.sql)


def column_name(identity: str) -> str:
    """DuckDB ignores the case of names, and a user's may differ by nothing else."""
    return "c" + hashlib.blake2b(identity.encode(), digest_size=8).hexdigest()


def column(name: str, sql_type: str) -> Term:
    return Term(name, sql_type, frozenset([name]))


def decimal(precision: int, scale: int) -> str:
    return f"DECIMAL({min(precision, MOST_DIGITS)},{scale})"


def text(value: str) -> Term:
    return Term(literal(value), TEXT, written=value)


def build(template: str, *operands: Term, fails: Cause | None = None, when: str | None = None) -> Term:
    """Fill {0}, {1} and so on. It `fails` `when` a condition on the operands holds, or else wherever it raises."""
    sql = _filled(template, operands)
    checks = [check for operand in operands for check in operand.checks]
    if fails:
        checks.append(check(_filled(when, operands) if when else raises(sql), fails))
    if len(sql) + sum(map(len, checks)) > _LONGEST:
        raise MistakeError(TOO_LONG)
    return Term(
        sql=sql,
        type=_type(template, operands),
        inputs=frozenset().union(*(operand.inputs for operand in operands)),
        checks=tuple(dict.fromkeys(checks)),
        needs_guard=fails not in (None, Cause.OVERFLOW) or any(operand.needs_guard for operand in operands),
    )


def applied(template: str, operands: Sequence[Term], fails: Cause | None = Cause.ARGUMENT) -> Term:
    """DuckDB never narrows an integer by itself, though its functions take 64 bits or 32."""
    for narrower in (INTEGER, "INTEGER"):
        try:
            result = build(template, *operands, fails=fails)
            break
        except SqlError:
            operands = [converted(term, narrower, Cause.OVERFLOW) if term.is_integer else term for term in operands]
    else:
        result = build(template, *operands, fails=fails)
    if result.type == "FLOAT" or result.type.startswith("TIMESTAMP"):
        result = converted(result, FLOAT if result.is_number else DATETIME)
    return replace(result, may_be_infinite=result.type == FLOAT)


def slots(operands: Sequence[object], start: int = 0) -> str:
    return ", ".join(f"{{{place}}}" for place in range(start, len(operands)))


def check(condition: str, cause: Cause) -> str:
    return f"CASE WHEN {condition} THEN {cause.value} END"


def raises(sql: str) -> str:
    return f"TRY(struct_pack(value := {sql})) IS NULL"


def _filled(template: str, operands: Sequence[Term]) -> str:
    texts = [operand.sql for operand in operands]
    once = [place for place, sql in enumerate(texts) if len(sql) > _SHORT and template.count(f"{{{place}}}") > 1]
    sql = template.format(*(f"v{place}" if place in once else sql for place, sql in enumerate(texts)))
    for place in once:
        sql = f"list_transform([{texts[place]}], lambda v{place}: {sql})[1]"
    return f"({sql})"


def _type(template: str, operands: Sequence[Term]) -> str:
    """Constants stay in, since a function may insist on them or take its type from them."""
    sql = template.format(*(f"v{place}" if term.inputs else term.sql for place, term in enumerate(operands)))
    columns = [f"CAST(NULL AS {term.type}) AS v{place}" for place, term in enumerate(operands) if term.inputs]
    return _bound(f"SELECT {sql} FROM (SELECT {', '.join(columns) or 1})")


@lru_cache(maxsize=4096)
def _bound(sql: str) -> str:
    return type_of(sql)


def converted(term: Term, sql_type: str, fails: Cause | None = None) -> Term:
    if term.type == sql_type:
        return term
    return replace(build(f"CAST({{0}} AS {sql_type})", term, fails=fails), may_be_infinite=term.may_be_infinite)


def finite(term: Term) -> Term:
    """With an error in place of infinity, which a comparison or a divisor would swallow."""
    if not term.may_be_infinite:
        return term
    template = "CASE WHEN NOT isfinite({0}) THEN CAST('?' || {0} AS DOUBLE) ELSE {0} END"
    return build(template, term, fails=Cause.OVERFLOW, when="NOT isfinite({0})")


def kind(term: Term) -> str:
    """Its type, in a user's words."""
    names = {TEXT: "text", BOOLEAN: "true or false", DATE: "a date", INTERVAL: "an interval", NULL: "null"}
    other = "a number" if term.is_number else "a datetime" if term.is_moment else term.type.lower()
    return names.get(term.type, "a list" if term.type.endswith("]") else other)


def kinds(terms: Iterable[Term]) -> str:
    return " and ".join(map(kind, terms)) or "nothing"
