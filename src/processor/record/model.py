"""The run record, run.json. docs/runs.md describes its format, which later releases must go on reading.

A field that is added has a default, which is what earlier records mean by its absence.
"""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, TypedDict

import msgspec
import numpy as np

from processor.core.errors import ConfigError, shown
from processor.core.ledger import FileAccount, OperationAccount, Reuse
from processor.core.structs import Struct, field

FORMAT_VERSION = 1
PUBLISHED = "published.json"

RecordJson = dict[str, Any]
_Parse = Callable[[bytes], RecordJson]
StoppedBy = Literal["problems", "interrupt", "error"]


class ConfigUsed(Struct, frozen=True, kw_only=True):
    path: str = ""
    text: str = ""
    var_map_and_codes: str = ""  # a hash


class InputFile(Struct, frozen=True, kw_only=True):
    file: str
    size: int
    modified: str


class Ledger(Struct, frozen=True, kw_only=True):
    files: list[FileAccount] = []
    operations: list[OperationAccount] = []  # each after those that it needs


class Plot(TypedDict, total=False):
    """A histogram, or the commonest texts, or nothing for an empty column."""

    bins: list[int]
    low: str
    high: str
    common: list[tuple[str, float]]  # each with its share
    is_varied: bool


class OutputColumn(Struct, frozen=True, kw_only=True):
    name: str
    type: str
    description: str
    origin: list[str]
    filled: int
    plot: Plot


class OutputTable(Struct, frozen=True, kw_only=True):
    files: list[str]
    database: str | None = None  # in words, and without a password
    ever_written: list[str]
    rows: int
    columns: list[OutputColumn]

    @property
    def places(self) -> list[str]:
        return [*self.files, self.database] if self.database else self.files


class Example(Struct, frozen=True, kw_only=True):
    file: str | None
    line: int | None
    raw: str | None
    detail: str | None


class Cause(Struct, frozen=True, kw_only=True):
    cause: str
    column: str | None
    remedy: str | None
    count: int
    files: int
    examples: list[Example]


class Problems(Struct, frozen=True, kw_only=True):
    count: int = 0
    allowed: str = "0"
    causes: list[Cause] = []
    kept_in: str | None = None  # the file beside published.json that has them all, with their exact text


class UnmappedText(Struct, frozen=True, kw_only=True):
    code_list: str
    raw: str
    rows: int
    seen_in: str


class Unmapped(Struct, frozen=True, kw_only=True):
    count: int = 0
    texts: list[UnmappedText] = []


class PreviousRun(Struct, frozen=True, kw_only=True):
    run: str
    started: str
    changes: list[str]


class RunRecord(Struct, frozen=True, kw_only=True):
    format: int = FORMAT_VERSION
    name: str
    description: str = ""
    run: str
    status: Literal["done", "failed", "disabled"]
    error: str | None = None
    stopped_by: StoppedBy | None = None
    started: str = ""
    seconds: float = 0
    config: ConfigUsed = ConfigUsed()
    versions: dict[str, str] = {}
    inputs: list[InputFile] = []
    ledger: Ledger = field(default_factory=Ledger)
    reuse: Reuse = field(default_factory=Reuse)
    last_operation: str = ""
    output: OutputTable | None = None
    problems: Problems = field(default_factory=Problems)
    unmapped: Unmapped = field(default_factory=Unmapped)
    notes: list[str] = []
    warnings: list[str] = []
    drift: list[str] = []
    repeats: list[str] = []
    previous: PreviousRun | None = None

    def to_json(self) -> bytes:
        try:
            return msgspec.json.format(msgspec.json.encode(self, enc_hook=_plain), indent=1)
        except UnicodeEncodeError:  # a file's name that is not UTF-8, which only an escape can hold
            return json.dumps(msgspec.to_builtins(self, enc_hook=_plain), indent=1).encode()


def _plain(value: object) -> object:
    """A config's texts know their lines, and a count may be NumPy's."""
    return value.item() if isinstance(value, np.generic) else str(value)


def typed(stored: RecordJson | None) -> RunRecord | None:
    """None for a damaged record too, which the next run replaces."""
    try:
        return msgspec.convert(stored, RunRecord) if stored else None
    except msgspec.ValidationError:
        return None


def runs_folder(table: str) -> str:
    """Below the output folder."""
    return f"runs/{table}"


def stored_record(path: Path, parse: _Parse = json.loads) -> RecordJson | None:
    try:
        stored = parse(path.read_bytes())
        is_later = stored["format"] > FORMAT_VERSION
    except (OSError, ValueError, KeyError, TypeError):
        return None
    if is_later:
        raise ConfigError(
            f"{shown(path)}: a later release wrote this record (format {stored['format']}). Upgrade Data Processor."
        )
    return stored


def previous_run(output: Path, table: str) -> RunRecord | None:
    """To compare a run with. Its ledger, which is most of a large record, is left out."""
    return typed(last_published(output, table, _without_ledger))


def _without_ledger(text: bytes) -> RecordJson:
    try:
        parts = msgspec.json.decode(text, type=dict[str, msgspec.Raw])
    except msgspec.DecodeError:  # it refuses the escapes of a file's name that is not UTF-8
        return {**json.loads(text), "ledger": {}}
    return {name: json.loads(bytes(part)) for name, part in parts.items() if name != "ledger"}


def last_published(output: Path, table: str, parse: _Parse = json.loads) -> RecordJson | None:
    """The record of the run that wrote the present output."""
    stored = stored_record(output / runs_folder(table) / PUBLISHED, parse)
    return stored if stored and stored.get("output") else None
