"""Why a text could not be read, and what to do about it."""

import polars as pl

from processor.config.var_map import Row
from processor.core.regexes import matches
from processor.values.convert import ROUNDED_ID, Converted
from processor.values.flags import proposed_flags
from processor.values.spelling import evaluate, hold_any

_ROUNDED = (
    "a long number that a spreadsheet has rounded",
    "Get the file again with that column saved as text. If it is a real code, set the row's format to verbatim.",
)
_SWAPPED = (
    "a date whose day and month a spreadsheet may have swapped",
    "The column's real dates all have a day up to 12, and its later days were left as text, as when a spreadsheet "
    "opens dates in the other order. Get the original file. Or give the var_map row a `format` for both kinds: "
    "%d/%m/%Y;%Y-%d-%m turns the real dates back, and %d/%m/%Y;%Y-%m-%d takes them as they are.",
)
_NO_MATCH = (
    "it does not match the `extract` regex",
    "Widen the regex; or, if the text means no value, list it in `missing` or `flags`.",
)
_PERCENT_REMEDY = "Set the var_map row's format to percent, and its type to float."


def explained(converted: Converted, row: Row) -> tuple[pl.Series | str, pl.Series | str]:
    """The cause and the remedy of each bad row, or of all. Each text is held once, however many rows share it."""
    raw, kind = converted.raw, row.type
    assert raw is not None
    misfit = f"not {'an' if kind.kind[0] in 'ai' else 'a'} {kind}"
    usual = misfit, _usual_remedy(raw, row)
    if not row.extract and converted.swapped is None and not hold_any(raw, "+%"):
        return misfit, f"{usual[1]} ({row.where})"
    text = pl.first()
    cases = [
        (pl.lit(~matches(raw, row.extract) if row.extract else False), _NO_MATCH),
        (pl.lit(False if converted.swapped is None else converted.swapped), _SWAPPED),
        (text.str.contains(ROUNDED_ID) & (kind.kind in ("string", "int", "decimal")), _ROUNDED),
        (text.str.contains(r"\d ?%$") & kind.is_number, (misfit, _PERCENT_REMEDY)),
        (text.is_not_null(), usual),
    ]
    numbers = evaluate(raw, pl.coalesce(pl.when(holds).then(number) for number, (holds, _) in enumerate(cases)))
    causes = pl.Series([cause for _, (cause, _) in cases])
    remedies = pl.Series([f"{remedy} ({row.where})" for _, (_, remedy) in cases])
    return causes.gather(numbers), remedies.gather(numbers)


def _usual_remedy(raw: pl.Series, row: Row) -> str:
    if row.type.kind in ("date", "datetime"):
        return (
            "Give the var_map row a `format` such as %m/%d/%Y, or excel for day numbers; if the text means no value, "
            "list it in `missing`."
        )
    if not row.type.is_number:
        return "If the text means no value, list it in `missing`; or correct it with `replace`."
    remedy = "If the text means no value, list it in `missing`; correct a typo with `replace`; or change data_type."
    if cell := proposed_flags(raw, row.flags):
        return f"To keep such text in {row.new_name}_flag, put `{cell}` in the var_map row's `flags`. {remedy}"
    return remedy
