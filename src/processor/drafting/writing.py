"""The drafted config, as commented YAML."""

import json
import re
import textwrap
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import groupby

from processor.config.var_map import FLAG
from processor.core.errors import counted, listed
from processor.core.texts import loose
from processor.drafting.families import Family
from processor.drafting.keys import Join, Merge
from processor.drafting.model import Note, Omission, Value
from processor.drafting.parsers import Input
from processor.table_finder import pasting

Line = str | tuple[int, Note]  # a note is written as a comment, so far indented

_WIDTH = 116
_LONGEST_KEY = 1000  # that YAML allows without a question mark


def quoted(text: str) -> str:
    if re.fullmatch(r"[A-Za-z_][\w-]*(\.\w+)?|\d+", text):
        return text
    return pasting.quoted(text) if text.isprintable() else json.dumps(text)


def _written(value: Value) -> str:
    if isinstance(value, Mapping):
        return f"{{ {', '.join(f'{quoted(key)}: {_written(text)}' for key, text in value.items())} }}"
    return quoted(value) if isinstance(value, str) else f"[{', '.join(map(_written, value))}]"


def omission_notes(omissions: Sequence[Omission]) -> list[Note]:
    """Those with one reason go together, as do the same tables of several files."""
    alike: dict[tuple[str, Note], list[str]] = {}
    for omission in omissions:
        alike.setdefault((omission.tables, Note(omission.why, omission.is_doubt)), []).append(omission.path)
    return [
        why._replace(text=f"left out: {f'{tables} of ' * bool(tables)}{listed(paths, 2 if tables else 12)}: {why.text}")
        for (tables, why), paths in alike.items()
    ]


def operations(merge: Merge, inputs: Mapping[Family, Sequence[Input]], flagged: Collection[str]) -> Iterator[Line]:
    tables: dict[Family, list[Line]] = {}
    for family in merge.families:
        files = [line for found in inputs[family] for line in _input(found)]
        shares_file = any(other is not family and family.paths[0] in other.paths for other in merge.families)
        if merge.joins and len(family.paths) == 1 and not shares_file:
            tables[family] = files
            continue
        yield from (f"  {_operation_name(family)}:", "    type: append # one under another", "    files:", *files)
        if copies := list(_copies(family, flagged)):
            yield 4, Note("another sheet of the file has these headers too, so they are read as helpers")
            yield from ("    columns:", *copies)
        tables[family] = [f"      {_operation_name(family)}: default"]
    left = tables[merge.main]
    steps = groupby(merge.joins, lambda join: (join.is_one_to_one, [column.new_name for column, _ in join.key]))
    for (is_one_to_one, key), group in steps:
        joins = list(group)
        name = f"with-{joins[0].family.name}"
        yield from (f"  {name}:", "    type: merge # side by side", "    files:", *left)
        yield from (line for join in joins for line in tables[join.family])
        yield from ((4, _evidence(join, merge.main)) for join in joins)
        yield f"    key: {_written(key)}"
        yield f"    expect: {'one' if is_one_to_one else 'many'}-to-one"
        is_outer = is_one_to_one and all(join.used > 0.5 for join in joins)
        yield f"    join-type: {'outer # drops nothing' if is_outer else f'left # the rows of {merge.main.name}'}"
        left = [f"      {name}: default"]


def _copies(family: Family, flagged: Collection[str]) -> Iterator[str]:
    for column in (column for column in family.columns if column.copied_to):
        for ending in ("", FLAG) if column.new_name in flagged else ("",):
            formula = quoted(f'"{column.new_name}{ending}"')
            yield f"      {quoted(column.copied_to + ending)}: {formula}"


def _operation_name(family: Family) -> str:
    return f"all-{family.name}"


def _evidence(join: Join, main: Family) -> Note:
    name = join.family.name
    key = " and ".join(
        f'"{right.header}"' + (f' (as "{left.header}")' if loose(left.header) != loose(right.header) else "")
        for left, right in join.key
    )
    text = f"{name} has one row for each {key}, and {join.found:.0%} of those in {main.name}"
    if join.is_one_to_one and join.is_by_row_number and len(join.key) == 1 and min(join.found, join.used) < 1:
        return Note(f"{text}. But it counts from the start in both, so it may only number their rows", is_doubt=True)
    if join.is_one_to_one and max(join.found, join.used) < 1:
        advice = "If they are spelled differently, correct them with `replace`, or one thing will have two rows"
        return Note(f"{text}. Each table has keys that the other lacks. {advice}", is_doubt=True)
    if join.is_one_to_one:
        return Note(text)
    if join.family.size > main.size and join.used < 0.95:
        return Note(f"{text}. Its other rows, {1 - join.used:.0%}, are dropped; `outer` would keep them", is_doubt=True)
    return Note(f"{text}. Its values are repeated on each row that they match", is_doubt=join.found < 0.9)


def _input(found: Input) -> Iterator[Line]:
    if len(found.paths) > 1:
        yield 6, Note(f"{counted(len(found.paths), 'file')}: {listed(found.paths, 3)}")
    yield from ((6, note) for note in found.notes[:3])
    key = quoted(found.pattern)
    start = f"      {key}:" if len(key) < _LONGEST_KEY else f"      ? {key}\n      :"
    yield start if found.settings else f"{start} default"
    for name, setting in found.settings.items():
        yield 8, setting.why
        if name == "layout" and not isinstance(setting.value, str):
            yield from ("        layout:", *(f"          - {_written(field)}" for field in setting.value))
        else:
            yield f"        {name}: {_written(setting.value)}"


def config_text(head: Mapping[str, str], notes: Sequence[Note], body: Sequence[Line]) -> str:
    lines: list[Line] = [
        "# Drafted by `processor init`. Each comment gives the evidence for a choice.",
        *((0, note) for note in notes),
        *(f"{key}: {quoted(value)}" for key, value in head.items()),
        "operations:",
        *body,
        "output:",
        "  path: output",
        "  formats: [csv, parquet]",
    ]
    return "".join(f"{line if isinstance(line, str) else _comment(*line)}\n" for line in lines)


def _comment(indent: int, note: Note) -> str:
    text = "".join(letter if letter.isprintable() else " " for letter in str(note))
    start = " " * indent + "# "
    return textwrap.fill(text, _WIDTH, initial_indent=start, subsequent_indent=f"{start}  ", break_on_hyphens=False)
