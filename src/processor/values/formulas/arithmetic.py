"""+, -, *, /, // and %, on numbers and on dates."""

from processor.core.structs import replace
from processor.values.formulas.casts import MICROSECONDS_A_DAY, as_moment, has_time_of_day, in_days
from processor.values.formulas.terms import (
    BOOLEAN,
    DATE,
    DATETIME,
    FLOAT,
    INTEGER,
    INTERVAL,
    MOST_DIGITS,
    NULL,
    TEXT,
    WIDE_INTEGER,
    Cause,
    MistakeError,
    Term,
    build,
    converted,
    decimal,
    finite,
    kinds,
)

SIGNS = ("+", "-", "*", "/", "//", "%")
_QUICK_DIGITS = 18  # DuckDB holds decimals to this many in 64 bits, and overflows rather than take more
_BY_ZERO = "{1} = 0 AND {0} IS NOT NULL"


def signed(sign: str, term: Term) -> Term:
    number = term if term.type == INTERVAL else as_number(term)
    if not number.is_number and number.type != INTERVAL:
        raise _misfit(sign, term)
    result = build(f"{sign} {{0}}", number, fails=Cause.OVERFLOW if number.is_integer else None)
    written = f"-{term.written}" if sign == "-" and term.written else None
    return replace(result, may_be_infinite=number.may_be_infinite, written=written)


def arithmetic(sign: str, left: Term, right: Term) -> Term:
    if (left.is_moment or right.is_moment) and sign in ("+", "-"):
        return _on_dates(sign, finite(left), finite(right))
    if INTERVAL in (left.type, right.type) and (left.type == right.type) == (sign in ("+", "-")):
        return _on_intervals(sign, finite(left), finite(right))
    first, second = as_number(in_days(left)), as_number(in_days(right))
    if not (first.is_number and second.is_number):
        raise _misfit(sign, left, right)
    if sign == "/":
        result = build("{0} / {1}", first, finite(second), fails=Cause.ZERO, when=_BY_ZERO)
        return replace(result, may_be_infinite=FLOAT in (first.type, second.type))
    if sign == "//":
        return _quotient(finite(first), finite(second))
    if sign == "%":
        return build("{0} % {1}", finite(first), finite(second), fails=Cause.ZERO, when=_BY_ZERO)
    if FLOAT in (first.type, second.type):
        return replace(build(f"{{0}} {sign} {{1}}", first, second), may_be_infinite=True)
    return _exact(sign, first, second)


def as_number(term: Term) -> Term:
    """True counts as 1, and no integer has fewer than 64 bits."""
    if term.is_integer and term.type != WIDE_INTEGER:
        return replace(converted(term, INTEGER), written=term.written)
    return converted(term, INTEGER) if term.type in (BOOLEAN, NULL) else term


def _exact(sign: str, left: Term, right: Term) -> Term:
    template, operands = f"{{0}} {sign} {{1}}", [left, right]
    if left.is_integer and right.is_integer:
        if sign == "*":  # a product may pass 64 bits on the way to a result that fits, as in part * total / whole
            operands = [converted(term, WIDE_INTEGER) for term in operands]
        return build(template, *operands, fails=Cause.OVERFLOW)
    operands = [_as_decimal(term) for term in operands]
    result = build(template, *operands)
    if result.digits[0] < _QUICK_DIGITS:
        return result
    operands = [converted(term, decimal(MOST_DIGITS, term.digits[1])) if term.is_decimal else term for term in operands]
    return build(template, *operands, fails=Cause.OVERFLOW)


def _as_decimal(term: Term) -> Term:
    """A written integer needs only the digits that it has."""
    return converted(term, decimal(len(term.written), 0)) if term.is_integer and term.written else term


def _quotient(left: Term, right: Term) -> Term:
    if left.is_integer and right.is_integer:
        return build("{0} // {1}", left, right, fails=Cause.ZERO, when=_BY_ZERO)
    template = "trunc({0} / {1})" if FLOAT in (left.type, right.type) else "round(({0} - {0} % {1}) / {1})"
    return converted(build(template, left, right, fails=Cause.ZERO, when=_BY_ZERO), INTEGER, Cause.OVERFLOW)


def _on_dates(sign: str, left: Term, right: Term) -> Term:
    if sign == "+" and not left.is_moment:
        left, right = right, left
    if sign == "-":
        left, right = (as_moment(term) if term.written_text is not None else term for term in (left, right))
    if sign == "-" and all(term.is_moment or term.type == NULL for term in (left, right)):
        return _days_between(left, right)
    if left.is_moment and right.type == INTERVAL:
        result = build(f"{{0}} {sign} {{1}}", left, right, fails=Cause.OVERFLOW)
        return converted(result, DATE) if left.type == DATE and not has_time_of_day(right) else result
    days = as_number(right)
    if not (left.is_moment and days.is_number):
        raise _misfit(sign, left, right)
    if left.type != DATE:
        step = f"to_microseconds(CAST(CAST({{1}} AS DOUBLE) * {MICROSECONDS_A_DAY} AS BIGINT))"
        return build(f"{{0}} {sign} {step}", left, days, fails=Cause.OVERFLOW)
    if not days.is_integer:
        whole = "CASE WHEN {0} <> trunc({0}) THEN CAST('?' || {0} AS DOUBLE) ELSE {0} END"
        days = build(whole, days, fails=Cause.PART_OF_A_DAY, when="{0} <> trunc({0})")
    return build(f"{{0}} {sign} CAST({{1}} AS INTEGER)", left, days, fails=Cause.OVERFLOW)


def _days_between(later: Term, earlier: Term) -> Term:
    if later.type == earlier.type == DATE:
        return build("CAST({0} - {1} AS DOUBLE)", later, earlier)
    template = f"(epoch_us({{0}}) - epoch_us({{1}})) / {MICROSECONDS_A_DAY}"
    return build(template, converted(later, DATETIME), converted(earlier, DATETIME))


def _on_intervals(sign: str, left: Term, right: Term) -> Term:
    """Intervals add up, and take a whole factor; any other use makes them a number of days."""
    factor = right if left.type == INTERVAL else left
    if sign in ("+", "-") or sign == "*" and factor.is_integer:
        first, second = (
            converted(term, INTEGER, Cause.OVERFLOW) if term.is_integer else term for term in (left, right)
        )
        return build(f"{{0}} {sign} {{1}}", first, second, fails=Cause.OVERFLOW)
    return arithmetic(sign, in_days(left), in_days(right))


def _misfit(sign: str, *operands: Term) -> MistakeError:
    remedy = "A date takes + or - with a number of days or an INTERVAL, and - with another date."
    if any(term.type == TEXT for term in operands):
        remedy = (
            "If the text holds numbers, give its column a data_type such as int or float, or write CAST(x AS FLOAT). "
            "To join texts, write a || b."
        )
    return MistakeError(f"{sign} cannot take {kinds(operands)}. {remedy}", operands)
