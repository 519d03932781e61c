"""Short new names for the columns of the merged families."""

import os
import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import chain, count

from processor.config.var_map import FLAG, Row, VarMap
from processor.core.texts import loose
from processor.drafting.families import Family
from processor.drafting.keys import Merge
from processor.drafting.model import Column, Note
from processor.drafting.reshaping import period_in
from processor.drafting.words import YEAR, snake_case
from processor.mapping.near_names import likeness

_LONG = 32
_LONGEST = 63  # that PostgreSQL keeps
_REPEAT = re.compile(r"#\d+$")


def name_columns(merge: Merge, like: VarMap) -> dict[str, Row]:
    """Gives each column its `new_name`. Returns the rows of `like` whose names were taken over."""
    borrowed: dict[str, Row] = {}
    taken: set[str] = set()
    partners = {column: partner for join in merge.joins for partner, column in (*join.key, *join.agreeing)}
    for family in merge.families:
        columns = [column for column in family.columns if column not in partners]
        models = _models(columns, like, taken)
        of_others = set(taken)
        for column, short in _short_names(columns, family).items():
            name = models[column].new_name if column in models else short
            column.new_name = _unused(f"{family.name}_{name}" if name in of_others else name, taken)
            taken |= {column.new_name, column.new_name + FLAG}
            if column in models:
                borrowed[column.new_name] = models[column]
            elif not column.label and not _says_it_all(column):
                column.label = _REPEAT.sub("", column.header)
    for column, partner in partners.items():
        column.new_name = partner.new_name
    _tell_sheets_apart(merge, {*partners, *partners.values()})
    return borrowed


def _tell_sheets_apart(merge: Merge, keys: Collection[Column]) -> None:
    """A var_map row is for every sheet of a file, so a header that two of them have needs a helper."""
    namesakes: dict[tuple[str, str], list[Column]] = {}
    for family in merge.families:
        for name, column in {loose(column.header): column for column in family.columns}.items():
            namesakes.setdefault((family.paths[0], name), []).append(column)
    for columns in namesakes.values():
        if len(columns) > 1 and not any(column in keys or not column.texts for column in columns):
            helper = f"_{columns[0].new_name}"
            for column in columns:
                column.copied_to, column.new_name = column.new_name, helper


def _says_it_all(column: Column) -> bool:
    return column.header.startswith("_") or column.new_name.lstrip("_") == snake_case(column.header)


def _unused(name: str, taken: set[str]) -> str:
    names = chain([name], (f"{name}_{number}" for number in count(2)))
    return next(each for each in names if each not in taken and each + FLAG not in taken)


def _short_names(columns: Sequence[Column], family: Family) -> dict[Column, str]:
    """Each takes the shortest of its forms that no other column has."""
    texts = _with_periods([_undated(column) for column in columns])
    if any(piece.is_stacked for piece in family.pieces):
        texts = _without_shared_words(texts)
    forms = [
        [column.new_name] if column.new_name else _forms(text) for column, text in zip(columns, texts, strict=True)
    ]
    times = Counter(form for each in forms for form in set(each))
    return {
        column: next((form for form in each if times[form] == 1), each[-1])[:_LONGEST].rstrip("_")
        for column, each in zip(columns, forms, strict=True)
    }


def _undated(column: Column) -> str:
    """A header that changes with each file's year is named without it."""
    period = rf"{YEAR}(?:[-/]\d\d(?:\d\d)?)?|\d\d/\d\d"
    if len({tuple(re.findall(period, header)) for header in column.headers}) > 1:
        return re.sub(period, " ", column.header).strip() or "value"
    return min(reversed(column.headers), key=len)


def _with_periods(headers: Sequence[str]) -> list[str]:
    """`Notes#2` after `Rate 2020` is that year's."""
    named, period = [], ""
    for header in headers:
        if not _REPEAT.search(header):
            period = found[1] if (found := period_in(header)) else ""
        named.append(f"{_REPEAT.sub('', header)} {period}" if period and _REPEAT.search(header) else header)
    return named


def _without_shared_words(headers: Sequence[str]) -> list[str]:
    """The words that all long stacked headers share tell none from another."""
    long = [header.split() for header in headers if len(header) > _LONG]
    if len(long) < 4 or len(long) * 2 < len(headers):
        return list(headers)
    shared = set(long[0]).intersection(*long) if os.path.commonprefix(long) or len(long) > 20 else set()
    return [
        " ".join(word for word in header.split() if word not in shared) or header if len(header) > _LONG else header
        for header in headers
    ]


def _forms(header: str) -> list[str]:
    """From the shortest to the whole."""
    whole = snake_case(header)
    forms = []
    if keyed := re.fullmatch(r".*\w\[(.+)\](?:\.\w+)?", header):  # of XML: Dim[YEAR].Code
        forms.append(snake_case(keyed[1]))
    if wrapped := re.fullmatch(r"(?:properties|attributes|fields)\.(.+)", header):
        forms.append(snake_case(wrapped[1]))
    if len(whole) > _LONG:
        forms.append(snake_case(re.sub(r"\([^)%]*\)", " ", header)))
    return [*forms, whole]


def _models(columns: Sequence[Column], like: VarMap, taken: set[str]) -> dict[Column, Row]:
    """The row of another var_map that each column is most like."""
    rows = [row for row in like.rows if row.new_name not in taken and not row.old_name.startswith("_")]
    scored = [
        (max(likeness(header, name) for header in column.headers for name in (row.old_name, row.new_name)), column, row)
        for column in columns
        if not column.new_name
        for row in rows
    ]
    models: dict[Column, Row] = {}
    for score, column, row in sorted(scored, key=lambda match: -match[0]):
        if score >= 0.75 and column not in models and all(row.new_name != other.new_name for other in models.values()):
            models[column] = row
            if score < 1:
                column.notes.append(Note(f'"{column.header}" is taken to be {row.new_name}, by a like name', True))
    return models
