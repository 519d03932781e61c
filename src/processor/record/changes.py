"""What differs from a config's previous published run."""

from collections.abc import Iterator

from processor.core.errors import counted, listed
from processor.record.model import OutputTable, RunRecord

_NOTABLE_SHARE = 0.05


def changes(before: RunRecord, now: RunRecord) -> Iterator[str]:
    if before.config.text != now.config.text:
        yield "The config was edited."
    if before.config.var_map_and_codes != now.config.var_map_and_codes:
        yield "The var_map or a code list was edited."
    yield from _input_changes(before, now)
    if before.problems.count != now.problems.count:
        yield f"Problems went from {before.problems.count:,} to {now.problems.count:,}."
    if before.output and now.output:
        yield from _output_changes(before.output, now.output)


def _input_changes(before: RunRecord, now: RunRecord) -> Iterator[str]:
    old, new = ({file.file: file for file in record.inputs} for record in (before, now))
    for verb, names in (
        ("new", [name for name in new if name not in old]),
        ("no longer read", [name for name in old if name not in new]),
        ("changed", [name for name in new if name in old and new[name] != old[name]]),
    ):
        if names:
            yield f"{counted(len(names), 'file')} {verb}: {listed(names, 8)}."


def _output_changes(before: OutputTable, now: OutputTable) -> Iterator[str]:
    if before.rows != now.rows:
        yield f"Rows went from {before.rows:,} to {now.rows:,} ({now.rows - before.rows:+,})."
    old, new = ({column.name: column for column in output.columns} for output in (before, now))
    for verb, names in (
        ("New", [name for name in new if name not in old]),
        ("Removed", [name for name in old if name not in new]),
    ):
        if names:
            yield f"{verb} columns: {listed(names)}."
    for name in (name for name in new if name in old):
        if old[name].type != new[name].type:
            yield f"{name} was {old[name].type}, and is {new[name].type}."
        old_share, new_share = old[name].filled / max(1, before.rows), new[name].filled / max(1, now.rows)
        if abs(old_share - new_share) >= _NOTABLE_SHARE:
            yield f"{name} was {old_share:.0%} full, and is {new_share:.0%} full."
