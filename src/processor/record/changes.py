"""What differs from a config's previous published run."""

from collections.abc import Iterator

from processor.core.errors import counted, listed
from processor.record.model import Record


def changes(before: Record, now: Record) -> Iterator[str]:
    if before["config"]["text"] != now["config"]["text"]:
        yield "The config was edited."
    if before["config"]["var_map_and_codes"] != now["config"]["var_map_and_codes"]:
        yield "The var_map or a code list was edited."
    old, new = ({own["file"]: own for own in record["inputs"]} for record in (before, now))
    for verb, names in (
        ("new", [name for name in new if name not in old]),
        ("no longer read", [name for name in old if name not in new]),
        ("changed", [name for name in new if name in old and new[name] != old[name]]),
    ):
        if names:
            yield f"{counted(len(names), 'file')} {verb}: {listed(names, 8)}."
    if before["problems"]["count"] != now["problems"]["count"]:
        yield f"Problems went from {before['problems']['count']:,} to {now['problems']['count']:,}."
    if not now["output"]:
        return
    rows = [record["output"]["rows"] for record in (before, now)]
    if rows[0] != rows[1]:
        yield f"Rows went from {rows[0]:,} to {rows[1]:,} ({rows[1] - rows[0]:+,})."
    old, new = ({own["name"]: own for own in record["output"]["columns"]} for record in (before, now))
    for verb, names in (
        ("New", [name for name in new if name not in old]),
        ("Removed", [name for name in old if name not in new]),
    ):
        if names:
            yield f"{verb} columns: {listed(names)}."
    for name in (name for name in new if name in old):
        if old[name]["type"] != new[name]["type"]:
            yield f"{name} was {old[name]['type']}, and is {new[name]['type']}."
        shares = [own[name]["filled"] / max(1, count) for own, count in zip((old, new), rows, strict=True)]
        if abs(shares[0] - shares[1]) >= 0.05:
            yield f"{name} was {shares[0]:.0%} full, and is {shares[1]:.0%} full."
