"""What another config's own summary would say, for the summary of the config that takes it."""

from processor.api.result import Result
from processor.core.errors import counted
from processor.core.ledger import Findings


def findings_of(result: Result) -> Findings:
    record = result.run_record
    warnings = [*record.warnings, *record.drift, *record.repeats]
    if record.problems.count or record.unmapped.count:
        unmapped = counted(record.unmapped.count, "unmapped text")
        warnings.append(f"{counted(record.problems.count, 'problem')} and {unmapped}; see {result.folder}.")
    return Findings(
        notes=[f"{record.name}: {line}" for line in record.notes],
        warnings=[f"{record.name}: {line}" for line in warnings],
    )
