"""For `explain`: what a var_map row did to each value."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import polars as pl

from processor.config.code_lists import Code
from processor.config.var_map import FLAG, RAW_TEXT, Row
from processor.core.origins import origin_of
from processor.core.structs import Struct
from processor.core.tables import FILE, LINE, Table, where
from processor.core.texts import as_text
from processor.core.tracing import Fact, Tracer, trace_name, trace_of
from processor.readers.model import Correction
from processor.values.coding import code_for


class SourceColumn(Struct, frozen=True, kw_only=True):
    """A column of a file, as a var_map row takes it."""

    row: Row
    header: str
    file: str
    sheet: str
    missing: Sequence[str]
    codes: Sequence[Code]


def traced_reading(
    tracer: Tracer,
    source: SourceColumn,
    texts: pl.Series,
    made: Mapping[str, pl.Series],
    table: Table,
    corrections: Sequence[Correction],
) -> dict[str, pl.Series]:
    origin = origin_of(table)
    notes = {"raw": as_text(texts), "file": origin[FILE], "line": origin[LINE]}
    notes |= {f"before {each.setting}": as_text(each.before) for each in corrections}
    return {
        trace_name(name): tracer.note(name, {**notes, "value": as_text(made[name])}, partial(_read, source, name))
        for name in source.row.columns
        if name in made
    }


def _read(source: SourceColumn, name: str, notes: Mapping[str, Any]) -> Fact:
    is_companion = name in (source.row.new_name + RAW_TEXT, source.row.new_name + FLAG)
    raw, changes = notes["raw"], [] if is_companion else list(_changes(source, notes["raw"], notes["value"]))
    for setting in ("fill-down", "replace"):  # the last to be applied first
        if (before := notes.get(f"before {setting}", raw)) != raw:
            raw, changes = before, [f"made {'empty' if raw is None else repr(raw)} by `{setting}`", *changes]
    return Fact(
        value=notes["value"],
        changes=tuple(changes),
        file=notes["file"],
        sheet=source.sheet or None,
        line=notes["line"],
        source_column=source.header,
        raw=raw,
    )


def _changes(source: SourceColumn, raw: str | None, value: str | None) -> Iterator[str]:
    row = source.row
    if raw is None:
        return
    if raw in source.missing:
        yield "null by `missing`"
        return
    if row.extract:
        yield f"cut out by `extract` ({row.where})"
    if row.function:
        yield f"the function {row.function.name} ({row.where})"
    if row.codes:
        yield from _coding(source, raw, value)
    elif value is None and not row.function:
        yield f"null, since it is no {row.type}: it means no value, is in `flags`, or is a problem ({row.where})"
    elif row.formats:
        yield f"read as {row.type} with the format {' or '.join(row.formats)} ({row.where})"
    elif value != raw and not row.function and not row.extract:
        yield f"read as {row.type} ({row.where})"


def _coding(source: SourceColumn, raw: str, value: str | None) -> Iterator[str]:
    name = source.row.codes
    if source.row.function or source.row.extract:
        yield f"coded by the list {name}"
    elif (code := code_for(raw, name, source.codes, source.file)) is None:
        yield f"null, since the code list {name} does not have it"
    else:
        fate = f"sent to {code.target}" if code.target else "coded" if value is not None else "ignored"
        yield f"{fate} by the code list {name} ({code.where})"


def traced_computation(
    tracer: Tracer, row: Row, made: Mapping[str, pl.Series], table: Table, inputs: Sequence[str], applies: pl.Series
) -> dict[str, pl.Series]:
    """In place of the traces in `made`, which take the computed text for a file's."""
    how = f"the formula {row.formula.text}" if row.formula else f"the parts {row.old_name}, joined"

    def describe(notes: Mapping[str, Any]) -> Fact:
        typing = tracer.fact(notes["typed"]) if notes["typed"] is not None else Fact(value=None)
        traces = [(name, notes[str(place)]) for place, name in enumerate(inputs)]
        return Fact(value=typing.value, changes=(f"{how} ({row.where})", *typing.changes), inputs=traces)

    notes = {str(place): trace_of(table, name) for place, name in enumerate(inputs)}
    return {
        trace_name(name): where(applies, tracer.note(name, {**notes, "typed": made[trace_name(name)]}, describe))
        for name in row.columns
        if trace_name(name) in made
    }
