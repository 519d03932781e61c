"""What a join must stop for, and what the user should know about it."""

from typing import NamedTuple

import numpy as np
import polars as pl

from processor.core.errors import DataError, Where, counted, listed
from processor.core.ledger import JoinAccount, JoinSide
from processor.core.tables import FILE, LINE, Table, is_output, rows_as_text
from processor.operations.model import ORIGIN, Work
from processor.operations.pairing import Pairing, pair

RUNAWAY_ROWS = 1_000_000
RUNAWAY_FACTOR = 20
_MOST_ROWS = 2**32 - 2
_SAMPLE = 5


class Named(NamedTuple):
    name: str
    table: Table
    keys: pl.DataFrame


def check_expectation(work: Work, left: Named, right: Named) -> None:
    expect = work.operation.settings.get("expect", "many-to-many")
    for side, wanted in zip((left, right), expect.split("-to-"), strict=True):
        if wanted == "one" and side.keys.width and (repeated := side.keys.is_duplicated() & _complete(side.keys)).any():
            first = side.table.gather(repeated.arg_true().head(1)).conformed(ORIGIN).frame([FILE, LINE]).row(0)
            keys = (
                rows_as_text(side.keys.filter(repeated))
                .alias("key")
                .to_frame()
                .group_by("key", maintain_order=True)
                .len()
            )
            examples = listed((f"{key} ({rows} rows)" for key, rows in keys.head(_SAMPLE).iter_rows()))
            raise DataError(
                f"{expect.where}: {work.place} expects {expect}, but {side.name} repeats {counted(keys.height, 'key')}"
                f"{f', first at {Where(*first)}' if first[0] else ''}: {examples}. "
                "Add a column to `key`, or use `distinct` or `aggregate` on that table first, or change `expect`."
            )


def _complete(keys: pl.DataFrame) -> pl.Series:
    return keys.select(pl.all_horizontal(pl.all().is_not_null())).to_series()


def refuse_runaway(work: Work, left: Named, right: Named, pairing: Pairing) -> None:
    larger = max(left.table.height, right.table.height)
    is_meant = "expect" in work.operation.settings or not left.keys.width
    if pairing.pairs <= (_MOST_ROWS - 2 * larger if is_meant else max(RUNAWAY_ROWS, RUNAWAY_FACTOR * larger)):
        return
    worst = np.argsort(-(pairing.left_counts * pairing.right_counts), kind="stable")[:3]
    worst = worst[pairing.left_counts[worst] > 0]
    keys = rows_as_text(right.keys.gather(worst)) if right.keys.width else ["every row"]
    causes = listed(
        f"{key} ({pairing.left_counts[n]:,} x {pairing.right_counts[n]:,} rows)"
        for key, n in zip(keys, worst, strict=True)
    )
    remedy = (
        f"No join can give more than {_MOST_ROWS:,} rows; use `groups`."
        if is_meant
        else (
            "Add a column to `key`, or list placeholder keys in `missing`. If it is meant, add `expect: many-to-many`."
        )
    )
    raise DataError(
        f"{work.operation.where}: {work.place} would make {pairing.pairs:,} rows from {left.table.height:,} of "
        f"{left.name} and {right.table.height:,} of {right.name}, because keys repeat on both sides: {causes}. {remedy}"
    )


def account_for(
    work: Work, left: Named, right: Named, pairing: Pairing, kept: tuple[bool, bool], rows_out: int
) -> None:
    sides = []
    for side, matched, is_kept in zip((left, right), (pairing.left_matched, pairing.right_matched), kept, strict=True):
        unmatched = np.flatnonzero(~matched)
        sample = rows_as_text(side.keys.gather(unmatched[:50])).to_list() if len(unmatched) and side.keys.width else []
        sides.append(
            JoinSide(
                side.name,
                len(matched),
                len(matched) - len(unmatched),
                len(unmatched),
                list(dict.fromkeys(sample))[:_SAMPLE],
            )
        )
        work.account.count_rows("without a match, and dropped", 0 if is_kept else len(unmatched))
    work.account.count_rows("joined onto a matching row", sides[1].matched)
    work.account.count_rows("repeated to match several rows", sides[0].matched - pairing.pairs)
    left_repeats, right_repeats = pairing.pairs > sides[0].matched, pairing.pairs > sides[1].matched
    relationship = f"{'many' if right_repeats else 'one'}-to-{'many' if left_repeats else 'one'}"
    work.account.joins.append(JoinAccount(work.group, sides[0], sides[1], relationship, rows_out))

    if left.keys.width and "expect" not in work.operation.settings:
        inflated = [
            name
            for side, repeats in ((left, left_repeats), (right, right_repeats))
            for name, dtype in side.table.schema.items()
            if repeats and dtype.is_numeric() and is_output(name) and name not in side.keys.columns
        ]
        if left_repeats or right_repeats:
            work.account.joins[-1].repeats = list(dict.fromkeys(inflated))
    if left.keys.width and min(sides[0].rows, sides[1].rows) and max(own.matched / own.rows for own in sides) < 0.5:
        _suggest_cleaning(work, left, right, sides)


def _suggest_cleaning(work: Work, left: Named, right: Named, sides: list[JoinSide]) -> None:
    text = pl.all().cast(pl.String)
    plain = text.str.replace_all(r"[\W_]", "")
    cleanings = {
        "leading zeros": text.str.strip_chars_start("0"),
        "letter case": text.str.to_uppercase(),
        "punctuation": plain,
        "leading zeros, case and punctuation": plain.str.to_uppercase().str.strip_chars_start("0"),
    }
    start = f"{work.place}: only {sides[0].matched:,} of {sides[0].rows:,} rows of {left.name} match {right.name}"
    for name, cleaned in cleanings.items():
        better = pair(left.keys.select(cleaned), right.keys.select(cleaned))
        if max(better.left_matched.mean(), better.right_matched.mean()) > 0.5:
            work.findings.warnings.append(
                f"{start}, but {int(better.left_matched.sum()):,} would without {name}. "
                "Keys are compared as typed: clean them with a var_map formula, or make them int."
            )
            return
    if not sides[0].matched:
        work.findings.warnings.append(f"{start}. Compare {sides[0].sample_keys[0]} with {sides[1].sample_keys[0]}.")
