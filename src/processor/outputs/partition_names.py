"""The folders of partitioned Parquet, named so that every system can hold them and every reader gets the values.

Readers take a value from a `column=value` (Hive) folder and guess its type, so that 007 becomes 7. pandas and
pyarrow refuse such a folder if its files hold the column too, or if the value is null. Where a guess could go
wrong, the folder is a mere label, `column-value`, and the files hold the column.
"""

import hashlib
import json
import re
from collections.abc import Collection, Sequence
from urllib.parse import quote, unquote

import polars as pl

from processor.outputs.model import Target

Values = tuple[str | None, ...]  # of the `partition-by` columns, as text

HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"
_LONGEST_NAME = 120  # Windows allows 260 characters for the whole path
_LONGEST_LABEL = 40
_HIVE_COLUMN = re.compile(r"[A-Za-z0-9][A-Za-z0-9_ -]*")
_NOT_TAKEN_FOR_TEXT = re.compile(
    r"""[\s+-]*(
        [\d_.,]*(?:(?<=[\d.])e[+-]?\d+)? | 0[xb]\w+
        | \d+[-/.\\ ]\d+[-/.\\ ]\d.* | \d+:\d.* | \d{8}.*
        | true | false | null | nan | inf | infinity | epoch
    )\s*""",
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)


def hive_folder(values: Values, target: Target) -> str | None:
    """None unless every reader would get these very values from it."""
    if len(target.partition_by) == len(target.schema):  # a file without columns has no rows
        return None
    names = []
    for column, value in zip(target.partition_by, values, strict=True):
        if value is None or not _HIVE_COLUMN.fullmatch(column) or not _is_guessed(value, target.schema[column]):
            return None
        escaped = re.sub(r"\.$", "%2E", quote(value, safe="!$&'()+,;@"))  # Windows drops a final dot
        names.append(f"{column}={escaped}")
    return "/".join(names) if max(map(len, names)) <= _LONGEST_NAME else None


def _is_guessed(value: str, dtype: pl.DataType) -> bool:
    if dtype.is_integer():
        return abs(int(value)) < 1 << 31  # pyarrow takes larger numbers for text
    return dtype == pl.String and not _NOT_TAKEN_FOR_TEXT.fullmatch(value)


def suit_hive(partitions: Collection[Values], target: Target) -> bool:
    """Readers want one style throughout, and Windows and macOS take names that differ in case for one."""
    folders = {hive_folder(values, target) for values in partitions}
    if None in folders:
        return False
    paths = [folder.split("/") for folder in folders if folder]
    levels = {"/".join(path[: depth + 1]) for path in paths for depth in range(len(path))}
    return len({level.lower() for level in levels}) == len(levels)


def hive_values(folders: Sequence[str]) -> dict[str, str]:
    pairs = (folder.split("=", 1) for folder in folders if "=" in folder)
    return {column: unquote(value) for column, value in pairs}


def labelled_folder(values: Values, target: Target) -> str:
    return "/".join(
        f"{_legible(column) or 'column'}-{_label(value)}"
        for column, value in zip(target.partition_by, values, strict=True)
    )


def _label(value: str | None) -> str:
    if value is None:
        return "(null)"
    return value if value == _legible(value).lower() else f"{_legible(value)}~{fingerprint((value,))}"


def _legible(text: str) -> str:
    """Readers pass over names that begin with _ or a dot."""
    return re.sub(r"[^A-Za-z0-9-]+", "_", text)[:_LONGEST_LABEL].strip("_")


def fingerprint(values: Values) -> str:
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:10]
