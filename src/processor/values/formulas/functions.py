"""A call of a function of one row."""

import difflib
from collections.abc import Callable, Sequence

from processor.values.formulas import patterns
from processor.values.formulas.arithmetic import SIGNS, arithmetic, as_number, signed
from processor.values.formulas.casts import as_text, in_days, rounded
from processor.values.formulas.catalog import CHANGING, MAY_FAIL, NEVER_FAIL, OPERATORS, PATTERNS, SPELLINGS, TEMPLATES
from processor.values.formulas.conditions import alternatives, case, coalesce, comparable, equatable
from processor.values.formulas.database import SqlError, value_of
from processor.values.formulas.date_functions import by_part, formatted, read_moment
from processor.values.formulas.terms import (
    FLOAT,
    NULL,
    TEXT,
    Cause,
    MistakeError,
    Term,
    applied,
    build,
    converted,
    decimal,
    finite,
    kinds,
    slots,
    text,
)


def call(written_name: str, operands: Sequence[Term]) -> Term:
    name = SPELLINGS.get(written_name, written_name)
    if name in SIGNS and len(operands) == 2:
        return arithmetic(name, *operands)
    if name in ("+", "-"):
        return signed(name, *operands)
    try:
        return _call(name, [finite(term) for term in operands])
    except SqlError as error:
        raise misfit(written_name, operands, error) from None


def misfit(name: str, operands: Sequence[Term], error: SqlError | None = None) -> MistakeError:
    shown = "LIKE" if "~~" in name else name.upper().removeprefix("AS_")
    if error is None or str(error).startswith("Binder Error: No function matches"):
        remedy = "CAST(x AS VARCHAR), CAST(x AS FLOAT) and CAST(x AS DATE) change a type."
        remedy = "To join texts, write a || b." if name == "&" else remedy
        return MistakeError(f"{shown} cannot take {kinds(operands)}. {remedy}", operands)
    return MistakeError(f"in {shown}: {str(error).partition(': ')[2]}. Correct its arguments.")


def _call(name: str, operands: list[Term]) -> Term:
    if name in _SPECIAL:
        counts, function = _SPECIAL[name]
        if len(operands) not in counts:
            raise misfit(name, operands)
        return function(name, *operands)
    if template := TEMPLATES.get((name, len(operands))):
        return applied(template, operands)
    if name in OPERATORS and len(operands) == 2:
        return applied(f"{{0}} {name} {{1}}", operands)
    if name in NEVER_FAIL or name in MAY_FAIL:
        return applied(f'"{name}"({slots(operands)})', operands, Cause.ARGUMENT if name in MAY_FAIL else None)
    if name in CHANGING or name == "age":
        raise changing(name)
    known = {*NEVER_FAIL, *MAY_FAIL, *_SPECIAL, *SPELLINGS, *(name for name, _ in TEMPLATES)}
    if name in known:
        raise misfit(name, operands)
    near = difflib.get_close_matches(name, sorted(known), n=1, cutoff=0.75)
    hint = f'Did you mean "{near[0].upper()}"?' if near else "docs/formulas.md lists the usual ones."
    raise MistakeError(f"{name.upper()} is an unsupported function. {hint}")


def changing(name: str) -> MistakeError:
    return MistakeError(
        f"{name.upper()} would give another table on every run. Write the value itself, as in DATE '2020-03-04'; "
        "to draw a sample, compare MD5(id) with a text, as in MD5(id) < '1'."
    )


def _to_digits(name: str, operand: Term, digits: Term | None = None) -> Term:
    """ROUND, TRUNC, FLOOR, CEIL and SIGN, which keep their number's type."""
    number = as_number(in_days(operand))
    if not number.is_number or digits and not (digits.is_integer or digits.type == NULL):
        raise misfit(name, [operand, *([digits] if digits else [])])
    if number.type == FLOAT and name == "round":
        return rounded(number, digits or Term("0", "INTEGER"))
    if number.is_integer and digits is None and name != "sign":
        return number
    if number.is_decimal:
        if digits and digits.inputs:
            return _to_digits(name, converted(number, FLOAT), digits)
        number = converted(number, decimal(number.digits[0] + 1, number.digits[1]))  # 9.9 rounds to 10.0
    if digits is None:
        return converted(build(f"{name}({{0}})", number), number.type)
    return converted(build(f"{name}({{0}}, CAST({{1}} AS INTEGER))", number, digits, fails=Cause.OVERFLOW), number.type)


def _substring(name: str, whole: Term, start: Term, length: Term | None = None) -> Term:
    """A start before the first character counts towards the length, and does not count from the end."""
    operands = [whole, start, *([length] if length else [])]
    if all((term.written or "").isdigit() for term in operands[1:]):
        return applied(f"substr({slots(operands)})", operands, None)
    first = "CASE WHEN {1} < 1 THEN 1 ELSE {1} END"
    if length is None:
        return applied(f"substr({{0}}, {first})", operands)
    count = f"{{1}} + {{2}} - {first}"
    return applied(f"substr({{0}}, {first}, CASE WHEN {count} < 0 THEN 0 ELSE {count} END)", operands)


def _with_pattern(name: str, whole: Term, pattern: Term, *rest: Term) -> Term:
    written = pattern.written_text
    operands = [whole, pattern if written is None else text(patterns.regex(written)), *rest]
    template = f"{name}({slots(operands)})"
    if any(term.inputs for term in operands[1:]):
        return applied(template, operands)
    value_of(f"{applied(template, [text(''), *operands[1:]]).sql} IS NULL")  # a pattern is read only when it is used
    return applied(template, operands, None)


def _joined_texts(name: str, *operands: Term) -> Term:
    texts = [term if term.type.endswith("]") else as_text(term) for term in operands]
    return build("{0} || {1}" if name == "||" else f"{name}({slots(texts)})", *texts)


def _extreme(name: str, *operands: Term) -> Term:
    values = alternatives(operands) if all(term.type != TEXT for term in operands) else comparable(operands)
    return build(f"{name}({slots(values)})", *values)


def _null_if(name: str, value: Term, unwanted: Term) -> Term:
    return build("CASE WHEN {0} = {1} THEN NULL ELSE {0} END", *comparable([value, unwanted]))


def _same(name: str, left: Term, right: Term) -> Term:
    return build("{0} IS NOT DISTINCT FROM {1}", *equatable([left, right]))


_ANY = range(1, 10_000)
_SPECIAL: dict[str, tuple[Sequence[int], Callable[..., Term]]] = {
    **dict.fromkeys(["round", "trunc"], ((1, 2), _to_digits)),
    **dict.fromkeys(["floor", "ceil", "sign"], ((1,), _to_digits)),
    **dict.fromkeys(PATTERNS, ((2, 3, 4), _with_pattern)),
    **dict.fromkeys(["||", "concat", "concat_ws"], (_ANY, _joined_texts)),
    **dict.fromkeys(["as_date", "as_time", "as_timestamp"], ((1, 2), read_moment)),
    **dict.fromkeys(["strptime", "try_strptime"], ((2,), read_moment)),
    **dict.fromkeys(["date_part", "date_trunc"], ((2,), by_part)),
    **dict.fromkeys(["greatest", "least"], (_ANY, _extreme)),
    "substr": ((2, 3), _substring),
    "strftime": ((2,), formatted),
    "nullif": ((2,), _null_if),
    "<=>": ((2,), _same),
    "if": ((3,), lambda name, test, *values: case([test], values)),
    "coalesce": (_ANY, lambda name, *values: coalesce(values)),
}
