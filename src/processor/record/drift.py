"""Notice a file or group that is unlike its siblings."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import median_high, median_low

from processor.core.errors import listed
from processor.core.ledger import FileAccount

_FEWEST_VALUES = 3
_UNIT_JUMP = 50  # cents for dollars is 100, and real values move a little too


def drift_warnings(files: Sequence[FileAccount], joins: set[str]) -> list[str]:
    series: dict[tuple[object, ...], list[FileAccount]] = {}
    for file in files:
        if file.format:
            # In a merge, a pattern is one table; in any other operation, all the files are.
            series.setdefault((file.operation, file.pattern if file.operation in joins else None), []).append(file)
    warnings: list[str] = []
    for siblings in series.values():
        # Two counties differ in size and in ids as a matter of course. One county's years should not.
        alike: dict[str, list[FileAccount]] = {}
        for file in siblings:
            alike.setdefault(re.sub(r"\d+|\.\w+$", "", file.file.lower()), []).append(file)
        years = [own for own in alike.values() if len(own) > 1]
        for files_of_a_kind in years:
            warnings += _row_counts(files_of_a_kind)
        for column in dict.fromkeys(name for file in siblings for name in file.columns):
            warnings += _emptiness(column, _having(column, siblings))
            for files_of_a_kind in (*years, [own[0] for own in alike.values() if len(own) == 1]):
                warnings += _values(column, _having(column, files_of_a_kind))
    return list(dict.fromkeys(warnings))


def _having(column: str, files: Sequence[FileAccount]) -> list[FileAccount]:
    return [file for file in files if column in file.columns and file.rows_out]


def _usual(values: Sequence[float]) -> float:
    """Of two, the earlier is taken as usual."""
    return values[0] if len(values) == 2 else median_low(values)


def _names(files: Sequence[FileAccount]) -> str:
    return listed((file.file for file in files), 5)


def _row_counts(files: Sequence[FileAccount]) -> Iterator[str]:
    counts = [file.rows_out for file in files]
    usual = counts[0] if len(counts) == 2 else median_high(counts)
    # Against its neighbour too, since a table that grows from year to year has not halved.
    neighbours = [counts[1], *counts]
    small = [own for own, other in zip(files, neighbours, strict=False) if own.rows_out <= 0.55 * min(usual, other)]
    if small and usual >= 6:
        sizes = listed((f"{own.file} has {own.rows_out:,} rows" for own in small), 5)
        yield f"The row count halves: {sizes}, where {usual:,} is usual."


def _emptiness(name: str, files: Sequence[FileAccount]) -> Iterator[str]:
    shares = [file.columns[name].filled / file.rows_out for file in files]
    usual = median_high(shares) if len(files) > 3 else max(shares, default=0)
    # A blank old_name says that the lack is known.
    empty = [
        file
        for file, share in zip(files, shares, strict=True)
        if share <= usual / 100 and file.columns[name].origin and file.rows_out * usual >= _FEWEST_VALUES
    ]
    if empty and usual >= 0.2:
        yield f"{name} goes empty in {_names(empty)}; elsewhere it is {usual:.0%} full."


def _values(name: str, files: Sequence[FileAccount]) -> Iterator[str]:
    sized = [
        (file, size)
        for file in files
        if (size := file.columns[name].median) and file.columns[name].filled >= _FEWEST_VALUES
    ]
    if len(sized) > 1:
        typical = _usual([size for _, size in sized])
        if odd := [(file, size) for file, size in sized if not 1 / _UNIT_JUMP < size / typical < _UNIT_JUMP]:
            medians = listed((f"{size:,.10g} in {file.file}" for file, size in odd), 5)
            yield (
                f"The median of {name} jumps: {medians}, where {typical:,.10g} is usual. "
                "Check its unit (cents for dollars?)."
            )

    shaped = [
        (file, shape)
        for file in files
        if (shape := file.columns[name].shape) and file.columns[name].filled >= _FEWEST_VALUES
    ]
    if len(shaped) > 1:
        common = Counter(shape for _, shape in shaped).most_common(1)[0][0]
        if changed := [f"{shape} in {file.file}" for file, shape in shaped if shape != common]:
            yield (
                f"The key {name} changes shape: {listed(changed, 5)}, where {common} is usual (9 is a digit, A a "
                "letter)."
            )
