"""The functions that write a date as text, read one from text, and take one apart."""

import re

from processor.values.formulas import patterns
from processor.values.formulas.casts import as_moment, as_text, cast
from processor.values.formulas.database import value_of
from processor.values.formulas.terms import (
    DATE,
    DATETIME,
    FLOAT,
    Cause,
    MistakeError,
    Term,
    applied,
    build,
    converted,
    slots,
    text,
)


def _format(written: Term, *, reading: bool) -> Term:
    if written.written_text is None:
        raise MistakeError("a date's format goes in single quotes, as in '%Y-%m-%d'.")
    return text(patterns.date_format(written.written_text, reading=reading))


def formatted(name: str, moment: Term, written: Term) -> Term:
    """DuckDB has no codes for the quarter, and for numbers padded with a space."""
    extras = {"%q": "quarter({0})", "%e": "lpad(CAST(day({0}) AS VARCHAR), 2, ' ')", "%P": "lower(strftime({0}, '%p'))"}
    if moment.written_text is not None:
        moment = as_moment(moment)
    pieces = [""]
    for piece in re.findall(r"(?s)%.|.", str(_format(written, reading=False).written)):
        pieces += [piece, ""] if piece in extras else [pieces.pop() + piece]
    parts = [
        build(extras[piece], moment) if piece in extras else build("strftime({0}, {1})", moment, text(piece))
        for piece in pieces
        if piece or len(pieces) == 1
    ]
    return as_text(build(slots(parts).replace(",", " ||"), *parts))


def read_moment(name: str, value: Term, written: Term | None = None) -> Term:
    target = {"as_date": DATE, "as_time": "TIME"}.get(name, DATETIME)
    if written is None:
        return cast(value, target)
    operands = value, _format(written, reading=True)
    if name == "try_strptime":
        return converted(build("try_strptime({0}, {1})", *operands), target)
    when = "{0} IS NOT NULL AND try_strptime({0}, {1}) IS NULL"
    moment = build("strptime({0}, {1})", *operands, fails=Cause.CAST, when=when)
    return converted(converted(moment, DATETIME), target)


def by_part(name: str, part: Term, moment: Term) -> Term:
    word = (part.written_text or "").lower()
    if moment.written_text is not None:
        moment = as_moment(moment)
    if word == "time":
        return build("CAST(CAST({0} AS TIMESTAMP) AS TIME)", moment)
    if word == "isoweek":
        part = text("week")
    if not part.inputs:  # DuckDB looks at the part only when it meets a date
        value_of(f"{name}({part.sql}, TIMESTAMP '2020-03-04') IS NULL")
    result = applied(f"{name}({{0}}, {{1}})", [part, moment], None)
    return converted(result, FLOAT) if word.startswith(("millis", "micros")) else result
