"""CAST and TRY_CAST, and what text and intervals become beside other types."""

import re

from processor.core.structs import replace
from processor.values.formulas.database import SqlError, value_of
from processor.values.formulas.terms import (
    BOOLEAN,
    DATE,
    DATETIME,
    FLOAT,
    INTEGER,
    INTERVAL,
    TEXT,
    Cause,
    MistakeError,
    Term,
    build,
    converted,
    kind,
    text,
)

MICROSECONDS_A_DAY = 86_400_000_000

# DuckDB alone would read '3.7' and '0x1F' as integers, 'inf' as a number, and '03/04/20' as a day of the year 3.
_WHOLE = r"[-+]?[0-9]+"
_NUMBER = r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?"
_MOMENT = r"[0-9]{4}[-/][0-9][0-9]?[-/][0-9][0-9]?([ T][0-9].*)?"
_TYPES = {
    **dict.fromkeys(["TINYINT", "SMALLINT", "INTEGER", "BIGINT", "HUGEINT"], INTEGER),
    **dict.fromkeys(["UTINYINT", "USMALLINT", "UINTEGER", "UBIGINT"], INTEGER),
    "FLOAT": FLOAT,
    "DECIMAL(18,3)": "DECIMAL(38,9)",
}


def target_type(name: str, sizes: list[str]) -> str:
    """Integers and floats have 64 bits whatever they are called, as in the var_map."""
    if not re.fullmatch(r"[\w ]+", name):
        raise MistakeError(f"there is no type {name}.")
    written = f"{name}({', '.join(sizes)})" if sizes else name
    try:
        found = build(f"CAST(NULL AS {written})").type
    except SqlError:
        types = "INT, FLOAT, DECIMAL(12,2), VARCHAR, BOOLEAN, DATE or TIMESTAMP"
        raise MistakeError(f"there is no type {written}. Use {types}.") from None
    return found if sizes and found.startswith("DECIMAL") else _TYPES.get(found, found)


def cast(term: Term, sql_type: str, *, or_null: bool = False) -> Term:
    if term.type == sql_type:
        return term
    if sql_type == TEXT:
        return as_text(term)
    source = _prepared(term, Term("NULL", sql_type))
    attempt = f"TRY_CAST({{0}} AS {sql_type})"
    if or_null:
        result = build(attempt, source)
    else:
        when = f"{{0}} IS NOT NULL AND {attempt} IS NULL"
        result = build(f"CAST({{0}} AS {sql_type})", source, fails=Cause.CAST, when=when)
        if term.written_text is not None and value_of(result.failure):
            example = "Write a date as '2020-03-04'." if result.is_moment else "Correct it."
            raise MistakeError(f"{term.sql} is not {kind(result)}. {example}")
    if term.written_text is not None:
        return replace(result, checks=(), needs_guard=False)
    return replace(result, may_be_infinite=term.type == TEXT and sql_type == FLOAT)


def _prepared(term: Term, target: Term) -> Term:
    """The value from which DuckDB's CAST gives the right result."""
    if term.type == TEXT and (target.is_number or target.is_moment):
        pattern = _WHOLE if target.is_integer else _NUMBER if target.is_number else _MOMENT
        return build("CASE WHEN regexp_full_match({0}, {1}) THEN {0} ELSE '?' || {0} END", term, text(pattern))
    if term.type == INTERVAL and target.is_number:
        return _prepared(in_days(term), target)
    if target.is_integer and term.is_number and not term.is_integer:
        return build("trunc({0})", term)
    if target.is_decimal and term.type == FLOAT:
        return rounded(term, Term(str(target.digits[1]), "INTEGER"))
    if term.is_moment and (target.is_number or target.type == BOOLEAN) or term.is_number and target.is_moment:
        raise MistakeError(
            f"{kind(term)} cannot be cast to {kind(target)}. Use YEAR(d), d - DATE '1970-01-01', "
            "MAKE_DATE(year, month, day) or DATE(text, '%Y%m%d')."
        )
    return term


def rounded(number: Term, digits: Term) -> Term:
    """A float's halves go away from zero as it is written: 1.005 is stored a hair lower, and still gives 1.01."""
    nudged = "CASE WHEN abs({0}) < pow(10, 14 - {1}) THEN {0} * 1.0000000000000004e0 ELSE {0} END"
    return build(f"round({nudged}, CAST({{1}} AS INTEGER)) + 0", number, digits)


def as_text(term: Term) -> Term:
    if term.type == DATETIME:
        return build("strftime({0}, '%Y-%m-%d %H:%M:%S.%f')", term)
    return converted(term, TEXT)


def as_moment(term: Term) -> Term:
    """A date or datetime that is written in quotes."""
    return cast(term, DATETIME if ":" in str(term.written) else DATE)


def in_days(term: Term) -> Term:
    if term.type != INTERVAL:
        return term
    if re.search(r"(?i)mon|year|quarter|decade|centur|millenni|\bage\(", term.sql):
        raise MistakeError(
            "months and years have no fixed number of days. Add the interval to a date, as in "
            "later > earlier + INTERVAL '1 year', or count them with DATE_SUB('year', earlier, later)."
        )
    return build(f"epoch_us({{0}}) / {MICROSECONDS_A_DAY}", term)


def has_time_of_day(interval: Term) -> bool:
    return bool(re.search(r"(?i)hour|min|sec|\d\s*[hms]\b|\d:\d", interval.sql))
