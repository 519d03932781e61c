"""What a task is given, and what it hands back."""

import pickle
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from processor.core.errors import ProcessorError
from processor.core.ledger import FileAccount, Findings, OperationAccount
from processor.core.parts import FileKey, Part, Store
from processor.core.structs import Struct, asdict, field
from processor.core.tables import Schema
from processor.core.tracing import Tracer
from processor.mapping.evidence import FileEvidence
from processor.mapping.lacks import Lack
from processor.readers.model import Cache
from processor.sources.files import SourceFile


class RecordPlace(NamedTuple):
    file: SourceFile
    line: int
    sheet: str | None = None


class Outlet(Protocol):
    """Writes a file's portions as they are read, where they make the output as they are."""

    def take(self, part: Part) -> Sequence[Part]:
        """Gives what is to be held in its place."""

    def start_over(self) -> None:
        """The portions so far are not to be part of it."""


class Tools(Struct, frozen=True, kw_only=True):
    """What tasks work with. None of it changes the rows that they give, but `head_only`."""

    store: Store
    cache: Cache
    workers: int
    head_only: bool = False  # read headers and layouts, and no record
    tracer: Tracer | None = None
    followed: RecordPlace | None = None
    outlet: Outlet | None = None


class Delivery(NamedTuple):
    """What comes over one edge."""

    name: str
    parts: Sequence[Part]
    schema: Schema | None


class FileReport(Struct, kw_only=True):
    account: FileAccount
    findings: Findings = field(default_factory=Findings)
    lacks: list[Lack] = field(default_factory=list)
    unmapped_headers: list[str] = field(default_factory=list)
    descriptions: Mapping[str, str] = field(default_factory=dict)
    evidence: FileEvidence | None = None
    row_hashes: Sequence[int] = ()  # of a sample that other files would draw too, if they had the same rows
    error: ProcessorError | None = None


class TaskReport(Struct, frozen=True, kw_only=True):
    """All that a task has to say, besides its rows."""

    files: list[FileReport] = field(default_factory=list)
    account: OperationAccount | None = None  # its share of its operation's
    findings: Findings = field(default_factory=Findings)
    supplied: Mapping[FileKey, frozenset[str]] = field(default_factory=dict)
    schema: Schema | None = None  # of the result that its rows are part of
    error: ProcessorError | None = None
    pickled: bytes = b""  # as it came from another process, or from the cache

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickling them all again, for the next run, took a twentieth of a run of many small files."""
        return _unpickled, (self.pickled or pickle.dumps(asdict(self), pickle.HIGHEST_PROTOCOL),)


def _unpickled(data: bytes) -> TaskReport:
    return TaskReport(**pickle.loads(data) | {"pickled": data})


class TaskResult(Struct, frozen=True, kw_only=True):
    parts: Sequence[Part] | None  # None if it failed, or a task that it needs did
    report: TaskReport
    digests: Sequence[str | None] = ()  # of its files, where reading them has hashed them, perhaps in another process
