"""From an execution, as far as it got, to what its record is made of."""

from collections.abc import Mapping

from processor.api.execution import Execution
from processor.config.formulas import Formula
from processor.core.ledger import Reuse
from processor.plan.files import distinct_rows
from processor.record.facts import ColumnSource, RunFacts


def facts_of(execution: Execution, descriptions: Mapping[str, str], reuse: Reuse) -> RunFacts:
    accounts, files = execution.accounts, execution.files
    return RunFacts(
        files=accounts.files,
        operations=list(accounts.operations.values()),
        findings=accounts.findings,
        inputs=[source for file in files for source in (file.match.file, file.match.layout) if source],
        columns=_column_sources(execution, descriptions),
        reuse=reuse,
    )


def _column_sources(execution: Execution, descriptions: Mapping[str, str]) -> dict[str, ColumnSource]:
    origins: dict[str, dict[str, None]] = {}
    for row in distinct_rows(file.rows for file in execution.files):
        for name in row.columns:
            codes = f" (codes: {row.codes})" if row.codes and name == row.new_name else ""
            origins.setdefault(name, {})[(row.origin or "none") + codes] = None
    for operation in execution.config.operations.values():
        for name, rule in {**operation.settings.get("values", {}), **operation.columns}.items():
            origins[name] = {f"= {rule.text}" if isinstance(rule, Formula) else f"by cases, in {operation.name}": None}
    return {name: ColumnSource(list(found), descriptions.get(name, "")) for name, found in origins.items()}
