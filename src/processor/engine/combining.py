"""The task that runs one operation in one group."""

from typing import NamedTuple

from processor.core.ledger import Findings, OperationAccount
from processor.core.parts import Part, Store
from processor.mapping.derive import settle
from processor.operations.model import Work
from processor.operations.registry import KINDS


class Combined(NamedTuple):
    parts: list[Part]
    account: OperationAccount
    findings: Findings
    supplied: list[tuple[frozenset[int], frozenset[str]]]


def combine(work: Work, feeds_join: bool, handover: Store | None) -> Combined:
    kind = KINDS[work.operation.type]
    assert kind.run
    files = frozenset().union(*(part.files for part in work.parts))
    parts: list[Part] = []
    for table in kind.run(work):
        part = Part.of(
            settle(table, work.mapper, work.schema) if kind.joins and not feeds_join else table, work.group, files
        )
        # A join's result is only positions. Any other may be larger than memory.
        store = handover or (work.store if parts else None)
        parts += store.keep(part) if store else [part]
    return Combined(parts, work.account, work.findings, work.supplied)
