"""Compute formulas for each key of a stream of tables, which may be larger than memory."""

import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path

import polars as pl

from processor.config.formulas import Formula
from processor.core.errors import ConfigError
from processor.core.tables import Schema, Table
from processor.values.formulas.across_rows import ROW, Call
from processor.values.formulas.programs import Program, mistake, program
from processor.values.formulas.results import Report
from processor.values.formulas.rows import Sheet, failures, stopping
from processor.values.formulas.streams import Room, in_shares, streamed
from processor.values.formulas.terms import column_name

_FIRST = "first_row"


def aggregate_type(formula: Formula, key: Sequence[str], schema: Schema) -> pl.DataType:
    """Raises ConfigError for a formula that does not give one value for each key."""
    checked = program(formula, schema)
    if not _aggregates(checked):
        raise ConfigError(
            f"{formula.where}: {formula.text} is no aggregate. Write it as SUM(...), COUNT(*), MAX(...) or the like."
        )
    results = {call.result.column for call in checked.calls}
    if any(term.inputs & results for call in _aggregates(checked) for term in call.operands):
        raise mistake(
            formula,
            "one aggregate is inside another. Compute the inner one in the `columns` of an earlier operation, "
            "as in AVG(x) OVER (PARTITION BY the key).",
        )
    outside = checked.result.inputs.union(*(term.inputs for call in _windows(checked) for term in call.operands))
    for name in checked.columns:
        if name not in key and column_name(name) in outside:
            raise mistake(formula, f"{name} has many values for each key. Add it to `key`, or write MAX({name}).")
    return checked.dtype


def _aggregates(checked: Program) -> list[Call]:
    return [call for call in checked.calls if not call.is_window]


def _windows(checked: Program) -> list[Call]:
    """These look across the result's rows, as in SUM(tax) / SUM(SUM(tax)) OVER ()."""
    return [call for call in checked.calls if call.is_window]


def aggregate(
    key: Sequence[str],
    formulas: Mapping[str, Formula],
    tables: Iterable[Table],
    schema: Schema,
    report: Report,
    *,
    spill_folder: Path,
    memory_bytes: int,
) -> Iterator[Table]:
    """One row for each key, in order of first appearance.

    `report` gets one of `tables` where an aggregate's argument fails, and one of the results where the rest does.
    """
    programs = [program(formula, schema) for formula in formulas.values()]
    keys = {str(name): schema[name] for name in key}
    calls = [call for each in programs for call in _aggregates(each)]
    spill_folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=spill_folder) as folder, stopping(list(formulas.values())):
        rows = _arguments(keys, programs, tables, report)
        batches = _grouped(list(map(column_name, keys)), calls, rows, Room(Path(folder), memory_bytes))
        for batch in [pl.concat(batches)] if any(map(_windows, programs)) else batches:
            yield _finished(batch, keys, dict(zip(formulas, programs, strict=True)), report)


def _finished(batch: pl.DataFrame, keys: Schema, programs: Mapping[str, Program], report: Report) -> Table:
    """What the formulas make of their aggregates."""
    results = Sheet(batch.height, batch.to_dict()).finish([*programs.values()], [*map(_windows, programs.values())])
    columns = [batch[column_name(name)].cast(dtype).alias(name) for name, dtype in keys.items()]
    columns += [result.values.alias(str(name)) for name, result in zip(programs, results, strict=True)]
    table = Table.of(pl.DataFrame(columns))
    for result in results:
        for failure in result.failures:
            report(table, failure)
    return table


def _arguments(
    keys: Schema, programs: Sequence[Program], tables: Iterable[Table], report: Report
) -> Iterator[pl.DataFrame]:
    """The keys, the aggregates' arguments and the rows' numbers. The first frame is empty, and shows their types."""
    needed = {name: dtype for each in programs for name, dtype in each.columns.items()}
    operands = [[term for call in _aggregates(each) for term in call.operands] for each in programs]
    names = [*map(column_name, keys), *(term.column for terms in operands for term in terms)]
    rows = 0
    for table in chain([Table((), 0)], tables):
        sheet = Sheet.of(table, {**needed, **keys})
        sheet.add(term for terms in operands for term in terms)
        for each, terms in zip(programs, operands, strict=True):
            if (causes := sheet.first_causes(terms)) is not None:
                for failure in failures(each.formula, causes):
                    report(table, failure)
        yield sheet.frame(names).with_columns(pl.int_range(rows, rows + table.height, eager=True).alias(ROW))
        rows += table.height


def _grouped(
    keys: Sequence[str], calls: Sequence[Call], rows: Iterator[pl.DataFrame], room: Room
) -> Iterator[pl.DataFrame]:
    results = ", ".join({f"{call.sql} AS {call.result.column}": None for call in calls})
    if not keys:
        return streamed(f"SELECT {results} FROM input", rows, room)
    listed = ", ".join(keys)
    grouping = f"SELECT {listed}, min({ROW}) AS {_FIRST}, {results} FROM input GROUP BY {listed} ORDER BY {_FIRST}"
    if all(call.is_order_free for call in calls):
        return streamed(grouping, rows, room)
    # Once DuckDB spills, it takes a key's rows out of order, which would change a float's sum and what FIRST gives.
    shares = in_shares(rows, keys, room)
    if len(shares) == 1:
        return streamed(grouping, shares[0], room)
    by_share = (batch for share in shares for batch in streamed(grouping, share, room))
    return streamed(f"SELECT * FROM input ORDER BY {_FIRST}", by_share, room)
