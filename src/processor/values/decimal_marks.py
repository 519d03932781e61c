"""Which texts are numbers with a decimal point or a decimal comma, and which of the two a column has."""

import re
from collections.abc import Mapping
from functools import cache

import polars as pl

from processor.core.structs import replace
from processor.values.clues import COMMA, POINT, SEMICOLONS, STORED, Basis, Choice, Question, Tally, outweighs, tally
from processor.values.spelling import Spelling, contains

SPACES = " \xa0\u202f\u2009"
MINUS = "-\u2212\u2013"
CURRENCIES = "$€£¥₹"
GROUPING = {POINT: COMMA, COMMA: POINT}  # by the decimal mark
_SAMPLE = 16


@cache
def grammar(mark: str, percent: bool) -> str:
    other, point = re.escape(GROUPING[mark]), re.escape(mark)
    groups = "|".join(rf"[1-9][0-9]{{0,2}}(?:{gap}[0-9]{{3}})+" for gap in (other, f"[{SPACES}]", "['’]"))
    lakhs = r"|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}" if mark == POINT else ""
    digits = rf"(?:(?:[0-9]+|{groups}{lakhs})(?:{point}[0-9]*)?|{point}[0-9]+)"
    gap, money, sign = f"[{SPACES}]*", f"[{CURRENCIES}]", f"[{MINUS}+]".replace("[-", r"[\-")
    unit = f"[{CURRENCIES}{'%' * percent}]"
    amount = rf"(?:{money}{gap}{digits}|{digits}(?:{gap}{unit})?)"
    signed = rf"{sign}?{gap}{amount}|{money}{gap}{sign}{gap}{digits}|{amount}{gap}{sign}"
    bracketed = rf"\({gap}{amount}{gap}\)|{money}{gap}\({gap}{digits}{gap}\)"
    return rf"^(?:{signed}|{bracketed}|[-+]?[0-9]+(?:{point}[0-9]+)?[eE][-+]?[0-9]{{1,3}})$"


def choose_mark(texts: pl.Series, percent: bool, is_whole: bool, spelling: Spelling) -> Choice | None:
    """By all the texts given. `is_whole` says that the column takes no fractions."""
    point, comma = (contains(texts, grammar(mark, percent)) for mark in (POINT, COMMA))
    only_point, only_comma = point & ~comma, comma & ~point
    if is_whole and only_comma.any():  # 1,2 is no int, so it proves nothing
        only_comma &= ~contains(texts, ",[0-9]*[1-9]")
    proofs = {POINT: tally(texts, only_point), COMMA: tally(texts, only_comma)}
    turnable = tally(texts, point & comma & contains(texts, "[.,]"))
    return weigh_marks(proofs, turnable, spelling)


def weigh_marks(proofs: Mapping[str, Tally | None], turnable: Tally | None, spelling: Spelling) -> Choice | None:
    points, commas = (found.distinct if found else 0 for found in map(proofs.get, (POINT, COMMA)))
    if not (points or commas or turnable):
        return None
    # Outside semicolon files a comma is rarely a decimal mark, so one typo must not settle it.
    if not turnable or points > commas:
        basis = Basis.PROVEN
    elif spelling.mark_is_open:
        basis = Basis.PROVEN if commas > points else Basis.UNCLEAR
    elif commas == points:
        basis = Basis.PRESUMED
    else:
        is_proven = outweighs(commas, turnable.distinct) and not spelling.stored_values
        basis = Basis.PROVEN if is_proven else Basis.UNCLEAR
    reading = COMMA if commas > points else POINT
    return Choice(
        question=Question.DECIMAL_MARK,
        style=STORED if spelling.stored_values else SEMICOLONS if spelling.mark_is_open else "",
        reading=reading,
        basis=basis,
        proofs=proofs.get(reading),
        rivals={mark: found for mark, found in proofs.items() if found and mark != reading},
        turnable=turnable,
    )


def support_for_point(texts: pl.Series, floats: pl.Series | None, percent: bool, spelling: Spelling) -> Choice | None:
    """Of a column that a decimal point reads whole. A few values tell whether they prove it or only allow it.

    `floats` are its values, if all are bare numbers.
    """
    if spelling.stored_values:  # only a number that was typed as text has a comma
        texts = texts.filter(contains(texts, ","))
    choice = choose_mark(texts.head(_SAMPLE).drop_nulls(), percent, False, spelling)
    if len(texts) > _SAMPLE and not (choice and choice.proofs) and _may_be_turnable(texts, floats):
        marked = texts.filter(contains(texts, "[.,]"))
        choice = choose_mark(marked.gather_every(1 + len(marked) // 1000), percent, False, spelling)
    if choice and choice.basis is Basis.PRESUMED and choice.turnable and POINT in choice.turnable.example:
        return replace(choice, basis=Basis.UNCLEAR) if _look_like_thousands(texts) else choice
    return choice


def _may_be_turnable(texts: pl.Series, floats: pl.Series | None) -> bool:
    """A bare 1.250 is small for its length. Testing that takes a tenth of the time of a search for points."""
    return floats is None or ((texts.str.len_bytes() > 4) & (floats < 1000.0) & (floats > -1000.0)).any()


def _look_like_thousands(texts: pl.Series) -> bool:
    """What writes 1.250 for one and a quarter writes 950.000, not 950."""
    return all(
        contains(texts, pattern).any() for pattern in (r"\.[0-9]{2}0[^0-9]*$", r"^[^0-9.]*[1-9][0-9]{2}[^0-9]*$")
    )
