"""Another config's result, as an input."""

import polars as pl

from processor.api.result import Result
from processor.core.errors import counted
from processor.core.ledger import Findings
from processor.core.parts import Part, Store, Stream
from processor.core.tables import repeated
from processor.plan.build import CONFIG_COLUMN


def as_input(result: Result, store: Store, findings: Findings) -> Stream:
    """Its rows with its name beside them. What its own summary would say goes into `findings`."""
    assert result.output
    record, name = result.record, result.record["name"]
    said = [*record["warnings"], *record["drift"], *record["repeats"]]
    if result.problems.height or record["unmapped"]["count"]:
        unmapped = counted(record["unmapped"]["count"], "unmapped text")
        said.append(f"{counted(result.problems.height, 'problem')} and {unmapped}; see {result.folder}.")
    findings.warnings += [f"{name}: {line}" for line in said]
    findings.notes += [f"{name}: {line}" for line in record["notes"]]

    def named(part: Part) -> Part:
        table = part.table()
        if CONFIG_COLUMN not in table.schema:  # else it already names a config further in
            table = table.with_columns([repeated(CONFIG_COLUMN, name, table.height)])
        return Part.of(table.without(column for column in table.schema if column.startswith("_")))

    return Stream({**result.output.schema, CONFIG_COLUMN: pl.String()}, store.keep_all(map(named, result.output.parts)))
