"""Notice a file or group that is unlike its siblings."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from statistics import median_high, median_low

from processor.core.errors import listed
from processor.core.ledger import FileAccount

_FEWEST_VALUES = 3
_UNIT_JUMP = 50  # cents for dollars is 100, and real values move a little too


def drift_warnings(files: Sequence[FileAccount], joins: set[str]) -> list[str]:
    # In a merge, a pattern is one table; in any other operation, all the files are.
    tables = _grouped(
        (file for file in files if file.format),
        lambda file: (file.operation, file.pattern if file.operation in joins else None),
    )
    return list(dict.fromkeys(warning for siblings in tables if len(siblings) > 1 for warning in _among(siblings)))


def _among(siblings: Sequence[FileAccount]) -> Iterator[str]:
    """Two counties differ in size and in ids as a matter of course. One county's years should not."""
    alike = _grouped(siblings, lambda file: re.sub(r"\d+|\.\w+$", "", file.file.lower()))
    series = [years for years in alike if len(years) > 1]
    for years in series:
        yield from _row_counts(years)
    series_of = {file.file: number for number, years in enumerate(series) for file in years}
    suppliers: dict[str, list[FileAccount]] = defaultdict(list)
    for file in siblings:
        for column in file.columns if file.rows_out else ():
            suppliers[column].append(file)
    for column, files in suppliers.items():
        yield from _emptiness(column, files)
        for comparable in _grouped(files, lambda file: series_of.get(file.file)):
            filled = [file for file in comparable if file.columns[column].filled >= _FEWEST_VALUES]
            if len(filled) > 1:
                yield from _medians(column, filled)
                yield from _shapes(column, filled)


def _grouped(files: Iterable[FileAccount], key: Callable[[FileAccount], object]) -> list[list[FileAccount]]:
    groups: dict[object, list[FileAccount]] = defaultdict(list)
    for file in files:
        groups[key(file)].append(file)
    return list(groups.values())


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
    small = [file for file, other in zip(files, neighbours, strict=False) if file.rows_out <= 0.55 * min(usual, other)]
    if small and usual >= 6:
        sizes = listed((f"{file.file} has {file.rows_out:,} rows" for file in small), 5)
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


def _medians(name: str, files: Sequence[FileAccount]) -> Iterator[str]:
    sized = [(file, size) for file in files if (size := file.columns[name].median)]
    if len(sized) < 2:
        return
    usual = _usual([size for _, size in sized])
    if odd := [(file, size) for file, size in sized if not 1 / _UNIT_JUMP < size / usual < _UNIT_JUMP]:
        medians = listed((f"{size:,.10g} in {file.file}" for file, size in odd), 5)
        yield (
            f"The median of {name} jumps: {medians}, where {usual:,.10g} is usual. Check its unit (cents for dollars?)."
        )


def _shapes(name: str, files: Sequence[FileAccount]) -> Iterator[str]:
    shaped = [(file, shape) for file in files if (shape := file.columns[name].shape)]
    if len(shaped) < 2:
        return
    usual = Counter(shape for _, shape in shaped).most_common(1)[0][0]
    if odd := [f"{shape} in {file.file}" for file, shape in shaped if shape != usual]:
        yield f"The key {name} changes shape: {listed(odd, 5)}, where {usual} is usual (9 is a digit, A a letter)."
