"""Random nested formulas, against a plain Python evaluation with exact fractions."""

import datetime
import math
import operator
import random
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction

import polars as pl
import pytest

from processor.config.formulas import Formula
from processor.core.errors import Where
from processor.core.tables import Table
from processor.values.formulas import compute, result_type

DAY = datetime.date(2020, 2, 27)
CHOICES = {
    "int": [None, 0, 0, 1, -1, 2, 5, -7, 40, 800_000, 2**31, 2**62, -(2**62)],
    "float": [None, 0.0, 0.5, -2.5, 0.125, 1.005, 3.0, -0.1, 1234.56, 1e200],
    "decimal": [None, *map(Decimal, ["0", "0.05", "-1.25", "2.50", "7000000", "9999999999.99"])],
    "date": [None, *(DAY + datetime.timedelta(days) for days in (0, 2, 3, 367, -9000))],
}
COLUMNS = {"i": "int", "j": "int", "x": "float", "y": "float", "m": "decimal", "n": "decimal", "d": "date", "e": "date"}
DTYPES = {"int": pl.Int64(), "float": pl.Float64(), "decimal": pl.Decimal(12, 2), "date": pl.Date()}
SCHEMA = {name: DTYPES[kind] for name, kind in COLUMNS.items()}
NUMBERS = ["int", "decimal", "float"]
NOISE = Fraction(1, 10**15)


class ProblemError(Exception):
    """Its text is in the problem's cause."""


class UndecidedError(Exception):
    """The result rests on a float's last bits, or on how many digits a step has room for."""


@dataclass
class Value:
    exact: Fraction  # a date is its ordinal
    noise: Fraction = Fraction(0)  # how far floats may have strayed


@dataclass
class Part:
    sql: str
    kind: str
    evaluate: Callable


def stored(exact, kind, noise=0):
    if kind == "float":
        if abs(exact) > 10**309:
            raise ProblemError("overflows")
        if exact and not Fraction(1, 10**300) < abs(exact) < 10**300:
            raise UndecidedError
        is_exact = not noise and Fraction(float(exact)) == exact and abs(exact) < 10**9
        return Value(exact, 0 if is_exact else noise + abs(exact) * NOISE)
    if kind == "int" and abs(exact) >= 2**127 or kind == "decimal" and abs(exact) >= 10**38:
        raise ProblemError("overflows")
    if kind == "int" and abs(exact) >= 2**63 or kind == "decimal" and abs(exact) >= 10**22:
        raise UndecidedError
    return Value(exact)


def as_kind(value, kind):
    return value and stored(value.exact, kind, value.noise)


def difference(left, right):
    if (left.noise or right.noise) and abs(left.exact - right.exact) <= 4 * (left.noise + right.noise):
        raise UndecidedError
    return left.exact - right.exact


def widest(*parts):
    return max((part.kind for part in parts), key=lambda kind: [*NUMBERS, "date"].index(kind))


def strict(sql, kind, function, *parts):
    """Null if any operand is."""

    def evaluate(row):
        values = [part.evaluate(row) for part in parts]
        return None if None in values else function(*values)

    return Part(sql, kind, evaluate)


def leaf(rng, kind):
    if rng.random() < 0.75:
        name = rng.choice([name for name in COLUMNS if COLUMNS[name] == kind])
        exact = datetime.date.toordinal if kind == "date" else lambda value: Fraction(str(value))
        return Part(name, kind, lambda row: None if row[name] is None else stored(Fraction(exact(row[name])), kind))
    if kind == "date":
        return Part(f"DATE '{DAY}'", kind, lambda row: Value(Fraction(DAY.toordinal())))
    sql = rng.choice({"int": ["0", "3", "100000"], "decimal": ["1.0", "0.5", "0.0"], "float": ["1e2", "25e-2"]}[kind])
    return Part(sql, kind, lambda row: Value(Fraction(sql)))


def arithmetic(rng, depth):
    sign, left, right = rng.choice("+-*/"), number(rng, depth), number(rng, depth)
    kind = "float" if sign == "/" else widest(left, right)

    def apply(first, second):
        a, b = as_kind(first, kind), as_kind(second, kind)
        if sign in "+-":
            return stored(a.exact + b.exact if sign == "+" else a.exact - b.exact, kind, a.noise + b.noise)
        if sign == "*":
            return stored(a.exact * b.exact, kind, a.noise * (abs(b.exact) + b.noise) + b.noise * abs(a.exact))
        if not difference(b, Value(0)):
            raise ProblemError("divides by zero")
        return stored(a.exact / b.exact, kind, 2 * (a.noise + b.noise * abs(a.exact / b.exact)) / abs(b.exact))

    return strict(f"({left.sql} {sign} {right.sql})", kind, apply, left, right)


def rounding(rng, depth):
    inner, digits = number(rng, depth), rng.choice([0, 1, 2])

    def apply(value):
        scaled = abs(value.exact) * 10**digits
        whole = math.floor(scaled + Fraction(1, 2))
        # A half that only its being stored has blurred must still go away from zero.
        is_plain_half = scaled % 1 == Fraction(1, 2) and inner.sql in COLUMNS
        if value.noise and not is_plain_half and abs(scaled % 1 - Fraction(1, 2)) <= 4 * value.noise * 10**digits:
            raise UndecidedError
        return stored(Fraction(whole if value.exact > 0 else -whole, 10**digits), inner.kind)

    return strict(f"ROUND({inner.sql}, {digits})", inner.kind, apply, inner)


def truncation(rng, depth):
    inner = number(rng, depth)

    def apply(value):
        difference(value, Value(round(value.exact)))
        return stored(Fraction(math.trunc(value.exact)), "int")

    return strict(f"CAST({inner.sql} AS INT)", "int", apply, inner)


def days_between(rng, depth):
    later, earlier = date(rng, depth), date(rng, depth)
    return strict(f"({later.sql} - {earlier.sql})", "float", lambda a, b: Value(a.exact - b.exact), later, earlier)


def days_later(rng, depth):
    start, days = date(rng, depth), rng.choice([1, 2, 365])
    step = rng.choice([str(days), f"INTERVAL '{days} days'"])
    return strict(f"({start.sql} + {step})", "date", lambda value: Value(value.exact + days), start)


def comparison(rng, depth):
    make = rng.choice([number, number, date])
    left, right = make(rng, depth), make(rng, depth)
    if rng.random() < 0.2:
        return Part(f"{left.sql} IS NULL", "bool", lambda row: left.evaluate(row) is None)
    sign, test = rng.choice([("<", operator.lt), (">=", operator.ge), ("=", operator.eq), ("<>", operator.ne)])
    kind = widest(left, right)

    def apply(a, b):
        return test(difference(as_kind(a, kind), as_kind(b, kind)), 0)

    return strict(f"{left.sql} {sign} {right.sql}", "bool", apply, left, right)


def choice(rng, depth, make):
    first, second = make(rng, depth), make(rng, depth)
    kind = widest(first, second)
    if rng.random() < 0.4:
        sql = f"COALESCE({first.sql}, {second.sql})"
        return Part(sql, kind, lambda row: as_kind(first.evaluate(row) or second.evaluate(row), kind))
    test = comparison(rng, depth)
    sql = f"CASE WHEN {test.sql} THEN {first.sql} ELSE {second.sql} END"
    return Part(sql, kind, lambda row: as_kind((first if test.evaluate(row) else second).evaluate(row), kind))


def number(rng, depth):
    if not depth or rng.random() < 0.15:
        return leaf(rng, rng.choice(NUMBERS))
    make = rng.choice([arithmetic] * 5 + [rounding, rounding, truncation, days_between, choice, choice])
    return choice(rng, depth - 1, number) if make is choice else make(rng, depth - 1)


def date(rng, depth):
    if not depth or rng.random() < 0.5:
        return leaf(rng, "date")
    return choice(rng, depth - 1, date) if rng.random() < 0.5 else days_later(rng, depth - 1)


def outcome(part, row, value, cause):
    """What kind of row it was, once its result is found right."""
    try:
        expected = part.evaluate(row)
    except UndecidedError:
        return "undecided"
    except ProblemError as problem:
        # A float's overflow is noticed where it is used, which may be after a division by zero, or never beside null.
        is_late = str(problem) == "overflows" and 1e200 in row.values()
        assert value is None
        assert is_late or str(problem) in cause
        return "problem"
    assert not cause
    if expected is None:
        assert value is None
        return "null"
    found = Fraction(value.toordinal() if part.kind == "date" else value)
    assert abs(found - expected.exact) <= 4 * expected.noise
    return "value"


@pytest.mark.parametrize("seed", range(6))
def test_nested_formulas_equal_exact_fractions(seed):
    rng, outcomes = random.Random(seed), []
    rows = [{name: rng.choice(CHOICES[kind]) for name, kind in COLUMNS.items()} for _ in range(40)]
    table = Table.of(pl.DataFrame(rows, schema=SCHEMA))
    parts = [rng.choice([number] * 5 + [date])(rng, rng.randint(1, 4)) for _ in range(40)]
    formulas = [Formula.parse(part.sql, Where("config.yaml")) for part in parts]
    for part, formula, result in zip(parts, formulas, compute(formulas, table, SCHEMA), strict=True):
        assert result.values.dtype == result_type(formula, SCHEMA)
        assert result.values.dtype.base_type() == DTYPES[part.kind].base_type(), part.sql
        causes = {row: failure.cause for failure in result.failures for row in failure.rows}
        for place, (row, value) in enumerate(zip(rows, result.values, strict=True)):
            try:
                outcomes.append(outcome(part, row, value, causes.get(place, "")))
            except AssertionError as error:
                raise AssertionError(f"{part.sql} on {row} gives {value} {causes.get(place, '')}") from error
    assert set(outcomes) >= {"value", "null", "problem"}
    assert outcomes.count("undecided") < len(outcomes) / 5
