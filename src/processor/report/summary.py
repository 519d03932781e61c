"""The closing summary of a run, as plain text."""

from collections import Counter
from collections.abc import Iterator

from processor.api.result import Result
from processor.core.errors import counted, listed
from processor.record.causes import explained
from processor.record.model import Record
from processor.record.recorder import UNMAPPED

_MOST_FILES = 12
_MOST_LINES = 25


def reasons(counts: dict[str, int]) -> str:
    return ", ".join(f"{-rows:+,} {reason}" for reason, rows in counts.items() if rows)


def _account(name: str, rows_in: int, rows_out: int, counts: dict[str, int]) -> str:
    return f"  {name}: {rows_in:,} in, {rows_out:,} out" + (f" ({reasons(counts)})" if any(counts.values()) else "")


def value_counts(record: Record) -> dict[str, Counter[str]]:
    """What was done to values, by column, over all files and operations."""
    counts: dict[str, Counter[str]] = {}
    for account in (*record["ledger"]["files"], *record["ledger"]["operations"]):
        for column, own in account["values"].items():
            counts.setdefault(column, Counter()).update(own)
    return counts


def total_reasons(files: list[Record]) -> dict[str, int]:
    total: Counter[str] = Counter()
    for file in files:
        total.update(file["reasons"])
    return dict(total)


def summary(result: Result) -> str:
    record = result.record
    if record["status"] == "disabled":
        return f"{record['name']} is disabled (enabled: false), so nothing was run."
    return "\n".join(_lines(result))


def _section(title: str, lines: list[str]) -> Iterator[str]:
    if lines:
        yield f"\n{title}"
        yield from (f"  {line}" for line in lines[:_MOST_LINES])
        if len(lines) > _MOST_LINES:
            yield f"  ... and {len(lines) - _MOST_LINES:,} more, in the report."


def _lines(result: Result) -> Iterator[str]:
    record, output = result.record, result.record["output"]
    files = record["ledger"]["files"]
    yield (
        f"{record['name']}: {counted(output['rows'], 'row')} and {counted(len(output['columns']), 'column')} "
        f"from {counted(len(files), 'file')}, with {counted(record['problems']['count'], 'problem')}, in "
        f"{record['seconds']:.1f} s."
    )
    yield from (f"  {path}" for path in result.output_paths)
    yield f"  {result.folder}/report.html\n\nRows"
    if len(files) > _MOST_FILES:
        rows_in, rows_out = (sum(file[end] for file in files) for end in ("rows_in", "rows_out"))
        yield _account(counted(len(files), "file"), rows_in, rows_out, total_reasons(files))
    for own in (*(files if len(files) <= _MOST_FILES else ()), *record["ledger"]["operations"]):
        yield _account(own.get("file") or own["name"], own["rows_in"], own["rows_out"], own["reasons"])
    yield from _section(
        "Values",
        [
            f"{column}: {listed(f'{n:,} {what}' for what, n in counts.items())}"
            for column, counts in value_counts(record).items()
        ],
    )
    yield from _section("Notes", record["notes"])
    if record["problems"]["count"]:
        yield f"\nProblems that max-problems allows (all are in {result.folder}/problems.csv)"
        yield explained(record["problems"]["causes"])
    texts = [
        f'{own["code_list"]}: "{own["raw"]}" in {counted(own["rows"], "row")}' for own in record["unmapped"]["texts"]
    ]
    yield from _section(f"Unmapped codes (ready to fill in: {result.folder}/{UNMAPPED})", texts)
    yield from _section("Drift", record["drift"])
    yield from _section("Warnings", [*record["warnings"], *record["repeats"]])
