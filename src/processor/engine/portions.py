"""Add up the reports of a large file's portions."""

from collections import Counter
from collections.abc import Sequence

from processor.core.ledger import ColumnProfile
from processor.engine.model import FileReport
from processor.engine.shared_rows import sample_of_all
from processor.readers.model import LEFT_OUT_EXAMPLES
from processor.table_finder.portions import NeedsWholeError
from processor.values.dates import MONTH_ALONE


def add_portions(report: FileReport, portions: Sequence[FileReport]) -> None:
    account, first = report.account, portions[0]
    for portion in portions:
        account.rows_in += portion.account.rows_in
        account.rows_out += portion.account.rows_out
        account.absorb(portion.account)
        report.findings.absorb(portion.findings)
        for reason, examples in portion.account.left_out.items():
            account.left_out[reason] = [*account.left_out.get(reason, ()), *examples][:LEFT_OUT_EXAMPLES]
    report.findings.notes = list(dict.fromkeys(report.findings.notes))
    report.lacks, report.unmapped_headers, report.descriptions = first.lacks, first.unmapped_headers, first.descriptions
    report.row_hashes = sample_of_all(portion.row_hashes for portion in portions)
    account.format = first.account.format
    account.columns = {
        name: _profile([portion.account.columns[name] for portion in portions]) for name in first.account.columns
    }


def _profile(portions: Sequence[ColumnProfile]) -> ColumnProfile:
    medians = sorted(portion.median for portion in portions if portion.median is not None)
    shapes = Counter(portion.shape for portion in portions if portion.filled)
    return ColumnProfile(
        origin=portions[0].origin,
        filled=sum(portion.filled for portion in portions),
        median=medians[len(medians) // 2] if medians else None,
        shape=next((shape for shape, count in shapes.most_common(1) if count >= 0.8 * shapes.total()), None),
    )


def refuse_stray_months(portions: Sequence[FileReport]) -> None:
    """A month alone is read as its first day only in a column that has no other days."""
    with_months = Counter(
        name for portion in portions for name, counts in portion.account.values.items() if MONTH_ALONE in counts
    )
    for name, count in with_months.items():
        if count < len(portions):
            raise NeedsWholeError(1, f"months without a day in {name}")
