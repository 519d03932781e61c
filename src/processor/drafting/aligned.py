"""A layout for text that comes with none, but whose columns are lined up with spaces."""

import numpy as np

from processor.core.limits import MB
from processor.core.texts import decoded, split_lines
from processor.drafting.model import DraftedSetting, Note, Value
from processor.sources.files import SourceFile

_MOST_BYTES = 4 * MB
_FEWEST_ROWS = 8
_LONGEST_LINE = 2000


def aligned_settings(file: SourceFile) -> dict[str, DraftedSetting]:
    """Nothing, unless every record has one word or number in each column, and most are numbers."""
    data = file.read(_MOST_BYTES)
    lines = split_lines(decoded(data[: data.rfind(b"\n")] if len(data) == _MOST_BYTES else data)[0].rstrip())
    count = len(lines[-1].split())
    first = len(lines)
    while first and _is_record(lines[first - 1], count):
        first -= 1
    records = lines[first:]
    if count < 2 or len(records) < max(_FEWEST_ROWS, first / 20) or len(ends := _field_ends(records)) != count:
        return {}
    above = lines[first - 1].lstrip("#% ").split() if first else []
    is_named = len(set(above)) == len(above) == count
    names = above if is_named else [f"column_{place}" for place in range(1, count + 1)]
    layout: list[Value] = [
        {"name": name, "start": str(start + 1), "width": str(end - start)}
        for name, start, end in zip(names, [0, *ends[:-1]], ends, strict=True)
    ]
    why = f"{file.name} has no layout, so this one is taken from the gaps that all its records share"
    settings = {
        "layout": DraftedSetting(layout, Note(why + ". Name its columns" * (not is_named), is_doubt=not is_named))
    }
    if first:
        settings["header"] = DraftedSetting(str(first), Note(f"its records begin on line {first + 1}"))
    return settings


def _is_record(line: str, count: int) -> bool:
    words = line.split()
    numbers = sum(word.lstrip("-+").replace(".", "", 1).isdigit() for word in words)
    return len(words) == count and numbers * 2 >= count and "\t" not in line and len(line) < _LONGEST_LINE


def _field_ends(records: list[str]) -> list[int]:
    width = max(map(len, records)) + 1
    letters = np.frombuffer("".join(line.ljust(width) for line in records).encode("ascii", "replace"), np.uint8)
    is_used = (letters.reshape(-1, width) != ord(" ")).any(axis=0)
    return [int(end) + 1 for end in np.flatnonzero(is_used[:-1] & ~is_used[1:])]
