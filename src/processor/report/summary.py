"""The closing summary of a run, as plain text."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from processor.core.errors import counted, listed
from processor.core.ledger import Account, FileAccount
from processor.readers.model import ABOVE
from processor.record import joins
from processor.record.causes import explained
from processor.record.files import PROBLEMS, REPORT, UNMAPPED
from processor.record.model import OutputTable, RunRecord

_MOST_FILES = 12
_MOST_LINES = 25
_MOST_LEFT_OUT = 8
_MOST_JOINS = 200


def reasons(counts: dict[str, int]) -> str:
    return ", ".join(f"{-rows:+,} {reason}" for reason, rows in counts.items() if rows)


def total(files: Iterable[FileAccount]) -> Account:
    together = Account()
    for file in files:
        together.rows_in += file.rows_in
        together.rows_out += file.rows_out
        for reason, rows in file.reasons.items():
            together.count_rows(reason, rows)
    return together


def value_counts(record: RunRecord) -> dict[str, Counter[str]]:
    """What was done to values, by column, over all files and operations."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for account in (*record.ledger.files, *record.ledger.operations):
        for column, changes in account.values.items():
            counts[column].update(changes)
    return dict(counts)


def doubts(record: RunRecord) -> list[str]:
    """The conditions of `checks: warn` that some rows break."""
    return [
        f'{operation.name}: "{name}" fails in {counted(doubt.rows, "row")} ({doubt.condition})'
        + (f", such as {'; '.join(doubt.examples[:3])}" if doubt.examples else "")
        for operation in record.ledger.operations
        for name, doubt in operation.doubts.items()
        if doubt.rows
    ]


def left_out(files: Iterable[FileAccount]) -> Iterator[tuple[FileAccount, str, list[str]]]:
    """Each reason of each file, with its examples. A header of one row, with no title above it, is no news."""
    for file in files:
        for reason, examples in file.left_out.items():
            if len(examples) > (1 if reason == ABOVE else 0):
                yield file, reason, examples


def reuse(record: RunRecord) -> list[str]:
    files, rows = record.reuse.files, record.reuse.rows
    if not files:
        return []
    kept = f", and {counted(rows, 'row')} of the output" if rows else ""
    return [f"Reused from the previous run: {counted(files, 'unchanged file')}{kept}. --no-cache redoes everything."]


def summary(record: RunRecord, folder: str | None, output_paths: Sequence[str]) -> str:
    if record.status == "disabled":
        return f"{record.name} is disabled (enabled: false), so nothing was run."
    if not record.output:
        return f"{record.name} stopped: {record.error}"
    places = [f"  {path}" for path in (*output_paths, f"{folder}/{REPORT}")]
    return "\n".join([_headline(record, record.output), *places, "\nRows", *_rows(record), *_findings(record, folder)])


def _headline(record: RunRecord, output: OutputTable) -> str:
    return (
        f"{record.name}: {counted(output.rows, 'row')} and {counted(len(output.columns), 'column')} "
        f"from {counted(len(record.ledger.files), 'file')}, with {counted(record.problems.count, 'problem')}, in "
        f"{record.seconds:.1f} s."
    )


def _rows(record: RunRecord) -> Iterator[str]:
    files = record.ledger.files
    if len(files) > _MOST_FILES:
        yield _account(counted(len(files), "file"), total(files))
    else:
        yield from (_account(file.file, file) for file in files)
    yield from (_account(operation.name, operation) for operation in record.ledger.operations)


def _account(name: str, account: Account) -> str:
    difference = f" ({reasons(account.reasons)})" if any(account.reasons.values()) else ""
    return f"  {name}: {account.rows_in:,} in, {account.rows_out:,} out{difference}"


def _findings(record: RunRecord, folder: str | None) -> Iterator[str]:
    operations = record.ledger.operations
    values = [
        f"{column}: {listed(f'{count:,} {change}' for change, count in counts.items())}"
        for column, counts in value_counts(record).items()
    ]
    unmapped = [f'{text.code_list}: "{text.raw}" in {counted(text.rows, "row")}' for text in record.unmapped.texts]
    yield from _section("Left out", _left_out_lines(record.ledger.files), _MOST_LEFT_OUT)
    yield from _section("Joins", list(joins.matches(operations)), _MOST_JOINS)
    yield from _section("Values", values)
    yield from _section("Notes", [*reuse(record), *record.notes])
    if record.problems.count:
        yield f"\nProblems that max-problems allows (all are in {folder}/{PROBLEMS})"
        yield explained(record.problems.causes)
    yield from _section(f"Unmapped codes (ready to fill in: {folder}/{UNMAPPED})", unmapped)
    yield from _section("Drift", record.drift)
    yield from _section("Checks that warn", doubts(record))
    yield from _section("Warnings", [*joins.near_matches(operations), *record.warnings, *record.repeats])


def _left_out_lines(files: Sequence[FileAccount]) -> list[str]:
    """One line for each reason, with its first example."""
    firsts: dict[str, str] = {}
    for file, reason, examples in left_out(files):
        if reason not in firsts:
            firsts[reason] = f"{file.file}, {' '.join(examples[0].split())[:120]}"
    counts = total(files).reasons
    return [
        f"{reason} ({counts[reason]:,}), first in {example}" if counts.get(reason, 0) > 1 else f"{reason}: {example}"
        for reason, example in firsts.items()
    ]


def _section(title: str, lines: Sequence[str], most: int = _MOST_LINES) -> Iterator[str]:
    if lines:
        yield f"\n{title}"
        yield from (f"  {line}" for line in lines[:most])
        if len(lines) > most:
            yield f"  ... and {len(lines) - most:,} more, in the report."
