"""Lay out the flow of rows from files, through operations, to the output."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from processor.core.errors import counted
from processor.core.ledger import FileAccount
from processor.core.structs import Struct
from processor.record.model import RunRecord
from processor.report.summary import total

WIDTH = 236
_GAP_ACROSS, _GAP_DOWN, _LINE, _THICKEST = 84, 14, 16, 26


class Box:
    def __init__(
        self,
        *,
        kind: str,
        title: str,
        subtitle: str,
        rows: int,
        reasons: dict[str, int] | None = None,
        inputs: Sequence[tuple["Box", int]] = (),
    ) -> None:
        self.kind, self.title, self.subtitle, self.rows = kind, title, subtitle, rows
        self.reasons, self.inputs = reasons or {}, inputs
        self.height = 62 + _LINE * len(self.reasons)
        self.x: int = max((source.x + WIDTH + _GAP_ACROSS for source, _ in inputs), default=0)
        self.y = 0.0  # set once all are known

    @property
    def middle(self) -> float:
        return self.y + self.height / 2


class Band(NamedTuple):
    path: str
    thickness: float
    title: str


class Picture(Struct, frozen=True):
    boxes: list[Box]
    bands: list[Band]
    width: float
    height: float


def picture(record: RunRecord) -> Picture | None:
    boxes = list(_boxes(record))
    if not boxes:
        return None
    filled_to: dict[int, float] = defaultdict(float)
    for box in boxes:
        level = sum(source.middle for source, _ in box.inputs) / len(box.inputs) if box.inputs else 0
        box.y = max(filled_to[box.x], level - box.height / 2)
        filled_to[box.x] = box.y + box.height + _GAP_DOWN
    most_rows = max((rows for box in boxes for _, rows in box.inputs), default=0) or 1
    bands = [band for box in boxes for band in _bands_into(box, most_rows)]
    return Picture(boxes, bands, width=max(filled_to) + WIDTH, height=max(filled_to.values()) - _GAP_DOWN)


def _boxes(record: RunRecord) -> Iterator[Box]:
    """Each after those that feed it."""
    files: dict[tuple[str, str], list[FileAccount]] = defaultdict(list)
    for file in record.ledger.files:
        files[file.operation, file.pattern].append(file)
    results: dict[str, Box] = {}
    for operation in record.ledger.operations:
        inputs = []
        for name, rows in operation.inputs.items():
            matched = files[operation.name, name]
            source = None if matched else results.get(name)
            if source is None:
                source = _files_box(matched) if matched else Box(kind="files", title=name, subtitle="input", rows=rows)
                yield source
            inputs.append((source, rows))
        results[operation.name] = Box(
            kind="operation",
            title=operation.name,
            subtitle=operation.type,
            rows=operation.rows_out,
            reasons=operation.reasons,
            inputs=inputs,
        )
        yield results[operation.name]
    if last := results.get(record.last_operation):
        yield _output_box(record, last)


def _files_box(files: Sequence[FileAccount]) -> Box:
    """Its title is what their names have in common, which says more to most readers than their pattern."""
    stems = {re.sub(r"\d[\d-]*", "…", file.file.rsplit("/", 1)[-1]) for file in files}
    together = total(files)
    return Box(
        kind="files",
        title=files[0].file if len(files) == 1 else ", ".join(sorted(stems)[:3]),
        subtitle=f"{counted(len(files), 'file')}, {together.rows_in:,} in",
        rows=together.rows_out,
        reasons=together.reasons,
    )


def _output_box(record: RunRecord, last: Box) -> Box:
    output, inputs = record.output, [(last, last.rows)]
    if not output:
        return Box(kind="stopped", title=record.name, subtitle="not published", rows=0, inputs=inputs)
    formats = [name.rsplit(".", 1)[1] for name in output.files] + (["postgres"] if output.database else [])
    return Box(kind="output", title=record.name, subtitle=", ".join(formats), rows=last.rows, inputs=inputs)


def _bands_into(box: Box, most_rows: int) -> Iterator[Band]:
    thicknesses = [max(1.5, _THICKEST * rows / most_rows) for _, rows in box.inputs]
    squeeze = min(1, (box.height - 12) / (sum(thicknesses) or 1))
    top = box.middle - squeeze * sum(thicknesses) / 2
    for (source, rows), thickness in zip(box.inputs, thicknesses, strict=True):
        start, end, bend = f"{source.middle:.0f}", f"{top + squeeze * thickness / 2:.1f}", box.x - _GAP_ACROSS / 2
        yield Band(
            path=f"M{source.x + WIDTH},{start}H{box.x - _GAP_ACROSS}C{bend},{start} {bend},{end} {box.x},{end}",
            thickness=round(squeeze * thickness, 1),
            title=f"{source.title} to {box.title}: {counted(rows, 'row')}",
        )
        top += squeeze * thickness
