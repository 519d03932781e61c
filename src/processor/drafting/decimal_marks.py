"""Whether a family's numbers have a decimal comma, so that 1.234 is a whole number."""

import polars as pl

from processor.core.structs import replace
from processor.drafting.families import Family
from processor.drafting.model import DraftedSetting, Note
from processor.values.clues import COMMA, ENOUGH
from processor.values.spelling import Spelling

_PROVES_COMMA = r"^-?(?:\d+,(?:\d\d?|\d{4,})|\d{1,3}(?:\.\d{3})+,\d+|\d{1,3}(?:\.\d{3}){2,})$"
_GROUPED = r"^-?[1-9]\d{0,2}\.\d{3}$"
_ROWS = 2000


def settle_decimal_marks(family: Family) -> dict[Spelling, DraftedSetting]:
    """Tells its columns what is found. Gives a setting for the files that a run could not settle by itself."""
    by_spelling: dict[Spelling, list[pl.Series]] = {}
    for texts, spelling in (pair for column in family.columns for pair in column.texts):
        by_spelling.setdefault(spelling, []).append(texts.head(_ROWS))
    with_comma, settings = set(), {}
    for spelling, columns in by_spelling.items():
        texts = pl.concat(columns).drop_nulls()
        pointed = texts.filter(texts.str.contains(r"^-?[\d,]*\.\d+$"))
        grouped = pointed.filter(pointed.str.contains(_GROUPED))
        if spelling.stored_values or len(pointed) > len(grouped):
            continue
        if texts.str.contains(_PROVES_COMMA).any():
            with_comma.add(spelling)
        elif spelling.mark_is_open and grouped.n_unique() >= ENOUGH and not texts.str.contains(r"^\d+,\d+$").any():
            with_comma.add(spelling)
            why = (
                f"{grouped[0]} is read as thousands, since the file has semicolons, and three digits follow each point"
            )
            settings[spelling] = DraftedSetting(COMMA, Note(f'{why}. If they are decimals, give "." and floats', True))
    for column in family.columns:
        column.texts = [
            (texts, replace(way, settled=COMMA) if way in with_comma else way) for texts, way in column.texts
        ]
    return settings
