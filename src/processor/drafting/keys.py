"""Find the key that families can be merged on: unique in one of them, with values that the others share."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from processor.core.texts import loose
from processor.drafting.families import YEAR, Column, Family, Member
from processor.drafting.guessing import overlap
from processor.mapping.columns import likeness


@dataclass
class Merge:
    families: list[Family]  # the one in which the key is unique comes first
    key: list[dict[Family, Column]]
    by_year: bool

    def repeats(self, family: Family) -> bool:
        return not _is_unique(self.key[0][family])


def _is_unique(column: Column) -> bool:
    return all(survey.distinct == survey.filled >= 0.95 * survey.rows for survey in column.surveys)


def _is_everywhere(column: Column, family: Family) -> bool:
    return len(column.headers) == len(family.members) and all(
        survey.filled or not survey.rows for survey in column.surveys
    )


def _pairs(one: Column, other: Column) -> list[tuple[Member, Member]]:
    same_year = [(a, b) for a in one.headers for b in other.headers if a.year == b.year]
    return same_year[:20] or [(next(iter(one.headers)), next(iter(other.headers)))]


def _shared(one: Column, other: Column) -> float:
    shares = [
        overlap(a.columns[one.headers[a]].sketch, b.columns[other.headers[b]].sketch) for a, b in _pairs(one, other)
    ]
    return max(shares)


def _partner(column: Column, family: Family) -> Column | None:
    # Two runs of row numbers overlap too, so whole numbers need a like name as well.
    is_number = all(("int", "") in survey.fits for survey in column.surveys)
    scored = []
    for other in (other for other in family.columns if _is_everywhere(other, family)):
        by_name, by_values = likeness(column.name, other.name), _shared(column, other)
        if by_values >= 0.5 and (by_name >= 0.8 or not is_number and min(len(column.sketch), len(other.sketch)) > 2):
            scored.append((by_name + by_values, other))
    return max(scored, key=lambda pair: pair[0], default=(0, None))[1]


def find_merge(families: Sequence[Family]) -> Merge | None:
    best: tuple[tuple[int, int, int], dict[Family, Column]] | None = None
    for family in families:
        for place, column in enumerate(family.columns):
            if _is_unique(column) and _is_everywhere(column, family):
                partners = {
                    other: own for other in families if other is not family and (own := _partner(column, other))
                }
                rank = (
                    len(partners),
                    sum(survey.filled for survey in column.surveys) * 1000 + len(family.columns),
                    -place,
                )
                if partners and (best is None or rank > best[0]):
                    best = (
                        rank,
                        {family: column, **dict(sorted(partners.items(), key=lambda pair: not _is_unique(pair[1])))},
                    )
    if best is None:
        return None
    merged = list(best[1])
    dated = [family for family in merged if all(member.year for member in family.members)]
    is_lookup = all(
        len(family.members) == 1 and not re.search(YEAR, family.members[0].path)
        for family in merged
        if family not in dated
    )
    by_year = merged[0] in dated and is_lookup and len({member.year for member in merged[0].members}) > 1
    key = [best[1]]
    for column in merged[0].columns if by_year else ():  # such as the tax year, which is one value in each file
        twins = {
            own: twin
            for own in merged
            for twin in own.columns
            if loose(twin.name) == loose(column.name) and _is_everywhere(twin, own)
        }
        is_constant = all(
            survey.distinct == 1 and survey.filled == survey.rows for twin in twins.values() for survey in twin.surveys
        )
        if len(twins) == len(merged) and is_constant and column is not best[1][merged[0]]:
            if all(
                a.columns[column.headers[a]].sketch == b.columns[twin.headers[b]].sketch
                for twin in twins.values()
                for a, b in _pairs(column, twin)
            ):
                key.append(twins)
    return Merge(merged, key, by_year)
