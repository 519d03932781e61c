"""The run record, run.json. docs/runs.md describes its format, which later releases must go on reading."""

import hashlib
import json
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from processor import __version__
from processor.core.errors import ConfigError, shown
from processor.core.ledger import FileAccount

FORMAT_VERSION = 1
PUBLISHED = "published.json"
Record = dict[str, Any]

_LIBRARIES = (
    "polars",
    "numpy",
    "yaml",
    "schema",
    "pyarrow",
    "pandas",
    "fastexcel",
    "pdfplumber",
    "lxml.etree",
    "httpx",
    "distributed",
)


def versions() -> dict[str, str]:
    """Of the libraries that this run has used."""
    used = {name: getattr(sys.modules.get(name), "__version__", None) for name in _LIBRARIES}
    return {"processor": __version__, "python": sys.version.split()[0]} | {
        name: str(own) for name, own in used.items() if own
    }


def file_entry(account: FileAccount) -> dict[str, Any]:
    """As asdict, which is slow for thousands of files."""
    return vars(account) | {"columns": {name: vars(profile) for name, profile in account.columns.items()}}


def fingerprint(paths: tuple[Path, ...]) -> str:
    digest = hashlib.sha256()
    for path in paths:
        for file in sorted(path.iterdir()) if path.is_dir() else [path]:
            with suppress(OSError):
                digest.update(file.read_bytes())
    return digest.hexdigest()


def last_published(output: Path, name: str) -> Record | None:
    """The record of the run that wrote the present output."""
    path = output / "runs" / name / PUBLISHED
    try:
        record: Record = json.loads(path.read_bytes())
        is_later = record["format"] > FORMAT_VERSION
    except (OSError, ValueError, KeyError, TypeError):
        return None
    if is_later:
        raise ConfigError(
            f"{shown(path)}: a later release wrote this record (format {record['format']}). Upgrade Data Processor."
        )
    return record
