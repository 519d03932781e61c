"""New names and types for the families' columns: the drafted var_map."""

from collections.abc import Mapping, Sequence

import polars as pl

from processor.config.var_map import Row, VarMap
from processor.core.texts import loose
from processor.drafting.families import Column, Family
from processor.drafting.guessing import guess_type, snake_case
from processor.drafting.keys import Merge
from processor.mapping.columns import likeness

_HEADER = ("old_name", "new_name", "data_type", "source_file", "format", "missing", "description", "review", "examples")


def _like(column: Column, like: VarMap, taken: set[str]) -> Row | None:
    rows = [row for row in like.rows if row.new_name not in taken and not row.old_name.startswith("_")]
    scored = [
        (
            max(
                likeness(header, name) for header in {*column.headers.values()} for name in (row.old_name, row.new_name)
            ),
            row,
        )
        for row in rows
    ]
    score, row = max(scored, key=lambda pair: pair[0], default=(0, None))
    if row and 0.75 <= score < 1:
        column.review = "; ".join(
            filter(None, [column.review, f'"{column.name}" is taken to be {row.new_name}, by a like name'])
        )
    return row if score >= 0.75 else None


def name_columns(families: Sequence[Family], merge: Merge | None, like: VarMap) -> dict[str, Row]:
    """Returns the rows of `like` whose names were taken over."""
    borrowed: dict[str, Row] = {}
    merged_names: set[str] = set()
    exact = {loose(name) for row in like.rows for name in (row.old_name, row.new_name)}
    for family in sorted(families, key=lambda family: not merge or family is not merge.families[0]):
        is_merged = merge is not None and family in merge.families
        keys = {twins[family]: twins[merge.families[0]] for twins in merge.key} if merge and is_merged else {}
        own: set[str] = set()
        for column in sorted(family.columns, key=lambda column: (column not in keys, loose(column.name) not in exact)):
            if column in keys and keys[column].new_name:
                column.new_name = keys[column].new_name
                if loose(column.name) != loose(keys[column].name):
                    column.review = f'"{column.name}" is taken to be the key "{keys[column].name}", by its values'
            else:
                row = _like(column, like, own | (merged_names if is_merged else set()))
                name = row.new_name if row else snake_case(column.name)
                if is_merged and name in merged_names:  # merged tables would have to agree on it
                    name = f"{family.name}_{name}"
                column.new_name = next(
                    n
                    for n in (name, *(f"{name}_{k}" for k in range(2, len(own) + len(merged_names) + 3)))
                    if n not in own and not (is_merged and n in merged_names)
                )
                borrowed |= {column.new_name: row} if row else {}
            own.add(column.new_name)
        merged_names |= own if is_merged else set()
    return borrowed


def var_map_rows(
    families: Sequence[Family], patterns: Mapping[Family, str], borrowed: Mapping[str, Row]
) -> list[dict[str, str]]:
    by_name: dict[str, list[Column]] = {}
    for column in (column for family in families for column in family.columns):
        by_name.setdefault(column.new_name, []).append(column)
    rows = []
    for family in families:
        for column in family.columns:
            like = borrowed.get(column.new_name)
            surveys = [survey for own in by_name[column.new_name] for survey in own.surveys]
            guess = guess_type(by_name[column.new_name][0].name, surveys, like.type if like else None)
            clash = f"it is {like.type} in the other var_map" if like and like.type != guess.type else ""
            spellings = {loose(header): header for header in column.headers.values()}
            for header in spellings.values():
                examples = next(member.columns[own].examples for member, own in column.headers.items() if own == header)
                review = "; ".join(filter(None, [column.review, guess.review, clash]))
                cells = (
                    header,
                    column.new_name,
                    str(guess.type),
                    patterns[family] if len(families) > 1 else "all",
                    guess.format,
                )
                notes = (
                    ";".join(guess.missing),
                    like.description if like else "",
                    review and f"REVIEW: {review}",
                    " | ".join(text[:40] for text in examples),
                )
                rows.append(dict(zip(_HEADER, (*cells, *notes), strict=True)))
    return rows


def source_row(old_name: str, new_name: str, kind: str, description: str) -> dict[str, str]:
    return dict.fromkeys(_HEADER, "") | {
        "old_name": old_name,
        "new_name": new_name,
        "data_type": kind,
        "source_file": "all",
        "description": description,
    }


def as_frame(rows: Sequence[Mapping[str, str]]) -> pl.DataFrame:
    return pl.DataFrame(
        [[row[name] or None for name in _HEADER] for row in rows], dict.fromkeys(_HEADER, pl.String), orient="row"
    )
