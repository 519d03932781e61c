"""An operation's `checks`."""

import json
from collections.abc import Sequence

import numpy as np
import polars as pl

from processor.config.formulas import Formula
from processor.config.model import Operation
from processor.core import problems
from processor.core.errors import Where
from processor.core.ledger import MOST_EXAMPLES, Doubt
from processor.core.origins import origin_of
from processor.core.parts import Part
from processor.core.tables import FILE, LINE, Schema, Table, is_output, rows_as_text
from processor.operations.copies import refuse_sums_of_copies
from processor.operations.equal_rows import by_part, first_of_equals
from processor.operations.formulas import holds
from processor.operations.model import OperationRun, inputs_in

_MEND_OR_LEAVE_OUT = "Mend those records, or leave them out with `include`."


def check_unique(run: OperationRun, parts: Sequence[Part], schema: Schema) -> None:
    for names in run.operation.checks.unique:
        key = {str(name): schema[name] for name in names}
        firsts = first_of_equals(parts, key, run.store, nulls_are_equal=True)
        remedy = "Add a column to `unique`, or use `distinct`."
        if run.operation.type == "append":
            remedy += f" If the files overlap, add `overlap: {{key: [{', '.join(key)}], keep: last}}`."
        for part, is_shared in by_part(parts, pl.Series(np.bincount(firsts).take(firsts) > 1)):
            if is_shared.any():
                _fail(run, part.table().filter(is_shared), f"unique: {', '.join(key)}", remedy, list(key), [])


def check_rows(run: OperationRun, part: Part, schema: Schema) -> None:
    checks = run.operation.checks
    if not (checks.not_null or checks.assertions or checks.doubts):
        return
    table, first_columns = part.table(), [name for name in schema if is_output(name)][:4]
    refuse_sums_of_copies([part], [*checks.assertions, *checks.doubts.values()], schema)
    for name in checks.not_null:
        empty = table.filter(table.column(name).is_null())
        _fail(run, empty, f"not-null: {name}", _MEND_OR_LEAVE_OUT, [str(name)], first_columns)
    for formula in checks.assertions:
        broken = _breaking(run, formula, table, schema)
        remedy = f"{_MEND_OR_LEAVE_OUT} To count them and go on, use `warn: {{a name: {json.dumps(formula.text)}}}`."
        _fail(run, broken, f"assert: {formula.text}", remedy, inputs_in(formula, schema), first_columns[:2])
    for name, formula in checks.doubts.items():
        broken, doubt = _breaking(run, formula, table, schema), run.account.doubts.setdefault(name, Doubt(formula.text))
        doubt.rows += broken.height
        examples = broken.head(MOST_EXAMPLES - len(doubt.examples))
        doubt.examples += _as_examples(examples, inputs_in(formula, schema), first_columns[:2], run.operation.where)


def check_row_count(operation: Operation, rows: int) -> pl.DataFrame:
    checks = operation.checks
    if rows < (checks.least_rows or 0):
        bound = f"min: {checks.least_rows}"
    elif checks.most_rows is not None and rows > checks.most_rows:
        bound = f"max: {checks.most_rows}"
    else:
        return problems.NONE
    return problems.problems(
        f"the check `rows: {{{bound}}}` of {operation.name} fails",
        "Look for a missing or repeated file, or change the check.",
        file=checks.where.file,
        line=checks.where.line,
        raw=str(rows),
        detail=f"it has {rows:,} rows",
    )


def _breaking(run: OperationRun, formula: Formula, table: Table, schema: Schema) -> Table:
    return table.filter(~holds(formula, table, schema, run.report_failure))


def _fail(run: OperationRun, rows: Table, check: str, remedy: str, about: list[str], beside: list[str]) -> None:
    cause, shown = f"the check `{check}` of {run.operation.name} fails", list(dict.fromkeys([*about, *beside]))
    run.report(rows, shown, cause, f"{remedy} ({run.operation.checks.where})", about)


def _as_examples(rows: Table, about: list[str], beside: list[str], fallback: Where) -> list[str]:
    if not rows.height:
        return []
    places = origin_of(rows, about).select(FILE, LINE).iter_rows()
    texts = rows_as_text(pl.DataFrame(map(rows.column, dict.fromkeys([*about, *beside]))))
    return [
        f"{Where(file, line) if file else fallback}: {text}" for (file, line), text in zip(places, texts, strict=True)
    ]
