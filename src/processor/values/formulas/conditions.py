"""Comparisons, AND and OR, and the choices among values: CASE and COALESCE."""

import re
from collections.abc import Sequence
from functools import reduce

from processor.core.structs import replace
from processor.values.formulas.arithmetic import as_number
from processor.values.formulas.casts import as_moment, as_text, cast, in_days
from processor.values.formulas.terms import (
    BOOLEAN,
    INTERVAL,
    MOST_DIGITS,
    NULL,
    TEXT,
    MistakeError,
    Term,
    build,
    converted,
    decimal,
    kind,
    kinds,
    slots,
    text,
)


def comparable(terms: Sequence[Term]) -> list[Term]:
    """Values of one kind. DuckDB would guess at text beside a number, a row at a time."""
    terms = _alike(terms)
    present = [term for term in terms if term.type != NULL]
    if any(term.type == BOOLEAN for term in present):
        terms = [cast(term, BOOLEAN) if term.written_text is not None else term for term in terms]
    elif any(term.is_moment for term in present):
        terms = [as_moment(term) if term.written_text is not None else term for term in terms]
    elif any(term.type == "TIME" for term in present):
        terms = [cast(term, "TIME") if term.written_text is not None else term for term in terms]
    families = {"a date" if term.is_moment else kind(term): term for term in terms if term.type != NULL}
    if len(families) > 1:
        raise MistakeError(
            f"it compares {kinds(families.values())}. Text and dates go in single quotes, as in '007' and "
            "'2020-03-04', and numbers do not; a column's type is its data_type, or what CAST(x AS INT) makes it.",
            terms,
        )
    return terms


def equatable(terms: Sequence[Term]) -> list[Term]:
    """For = and IN, where a number that is written beside a text is that text: year = 2020 needs no data_type."""
    if any(term.type == TEXT and term.written is None for term in terms):
        terms = [text(term.written) if term.is_number and term.written else term for term in terms]
    return comparable(terms)


def _alike(terms: Sequence[Term]) -> list[Term]:
    """Beside a number, an interval is days and true is 1."""
    if not any(term.is_number for term in terms):
        return list(terms)
    return [as_number(in_days(term)) if term.type in (INTERVAL, BOOLEAN) else term for term in terms]


def alternatives(terms: Sequence[Term]) -> list[Term]:
    """Values of one type, of which one is chosen. If any is text, all are."""
    terms = _alike(terms)
    texts = [term for term in terms if term.type == TEXT]
    are_dates = all(re.fullmatch(r"\d{4}-\d\d-\d\d([ T][\d:.]+)?", term.written or "") for term in texts)
    if texts and not (are_dates and any(term.is_moment for term in terms)):
        return [as_text(term) for term in terms]
    terms = comparable(terms)
    if any(term.is_decimal for term in terms):  # or DuckDB may round one to make room for another's digits
        scale = max(term.digits[1] for term in terms if term.is_decimal)
        if all(term.is_decimal or term.is_integer or term.type == NULL for term in terms):
            return [converted(term, decimal(MOST_DIGITS, scale)) for term in terms]
    return terms


def condition(term: Term) -> Term:
    if term.type not in (BOOLEAN, NULL):
        raise MistakeError(f"{kind(term)} stands where a condition must. Compare it with something, as in price > 0.")
    return converted(term, BOOLEAN)


def joined(word: str, operands: Sequence[Term]) -> Term:
    """AND or OR. One side guards the other, whichever comes first: b <> 0 AND a / b > 1 cannot fail."""
    decides = "NOT {0}" if word == "AND" else "{0}"

    def join(left: Term, right: Term) -> Term:
        if not right.needs_guard:
            return build(f"{{0}} {word} {{1}}", left, right)
        result = build(f"CASE WHEN {decides} THEN {word == 'OR'} ELSE {{0}} {word} {{1}} END", left, right)
        guarded = f"CASE WHEN {decides.format(left.sql)} THEN NULL ELSE {right.failure} END"
        return replace(result, checks=(*left.checks, guarded))

    terms = sorted(map(condition, operands), key=lambda term: term.needs_guard)
    safe = [term for term in terms if not term.needs_guard]
    if len(safe) > 2:  # in one step, so that a long list does not nest
        terms = [build(slots(safe).replace(",", f" {word}"), *safe), *terms[len(safe) :]]
    return reduce(join, terms)


def case(conditions: Sequence[Term], results: Sequence[Term]) -> Term:
    """`results` has one more than `conditions`, for ELSE."""
    tests, (*values, otherwise) = [condition(term) for term in conditions], alternatives(results)
    branches = " ".join(f"WHEN {{{place}}} THEN {{{place + len(tests)}}}" for place in range(len(tests)))
    result = build(f"CASE {branches} ELSE {{{2 * len(tests)}}} END", *tests, *values, otherwise)
    if not result.checks:
        return result
    failures = []
    for test, value in zip(tests, values, strict=True):
        if test.checks and test is not tests[0]:
            failures.append(f"WHEN {test.failure} IS NOT NULL THEN {test.failure}")
        failures.append(f"WHEN {test.sql} THEN {value.failure}")
    return replace(result, checks=(*tests[0].checks, f"CASE {' '.join(failures)} ELSE {otherwise.failure} END"))


def coalesce(operands: Sequence[Term]) -> Term:
    values = alternatives(operands)
    checks = list(values[0].checks)
    for place, value in enumerate(values[1:], 1):
        if value.checks:
            earlier = ", ".join(term.sql for term in values[:place])
            checks.append(f"CASE WHEN COALESCE({earlier}) IS NULL THEN {value.failure} END")
    return replace(build(f"COALESCE({slots(values)})", *values), checks=tuple(checks))
