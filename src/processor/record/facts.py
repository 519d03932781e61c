"""What a record is made from: plain data, whatever planned and ran the work."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from processor.core.ledger import FileAccount, Findings, OperationAccount, Reuse
from processor.core.structs import Struct, field
from processor.record.model import StoppedBy
from processor.sources.files import SourceFile


class ColumnSource(NamedTuple):
    origins: Sequence[str] = ()  # source columns and formulas, as a reader would write them
    description: str = ""


class RunFacts(Struct, frozen=True, kw_only=True):
    """As far as the run got."""

    files: Sequence[FileAccount]
    operations: Sequence[OperationAccount]  # each after those that it needs
    findings: Findings
    inputs: Sequence[SourceFile]  # layouts too
    columns: Mapping[str, ColumnSource]
    reuse: Reuse = field(default_factory=Reuse)


class Failure(NamedTuple):
    stopped_by: StoppedBy
    message: str
