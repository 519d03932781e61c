"""Lay out the flow of rows from files, through operations, to the output."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from processor.core.errors import counted
from processor.record.model import Record
from processor.report.summary import total_reasons

WIDTH, GAP_ACROSS, GAP_DOWN, _LINE, _THICKEST = 236, 84, 14, 16, 26


@dataclass(eq=False)
class Box:
    kind: str
    title: str
    subtitle: str
    rows: int
    reasons: dict[str, int] = field(default_factory=dict)
    inputs: list[tuple["Box", int]] = field(default_factory=list)
    x: float = 0
    y: float = 0

    @property
    def height(self) -> int:
        return 62 + _LINE * len(self.reasons)

    @property
    def depth(self) -> int:
        return max((box.depth + 1 for box, _ in self.inputs), default=0)


class Picture(NamedTuple):
    boxes: list[Box]
    bands: list[tuple[str, float, str]]  # path, thickness, title
    width: float
    height: float


def picture(record: Record) -> Picture | None:
    files: dict[tuple[str, str], list[Record]] = {}
    for file in record["ledger"]["files"]:
        files.setdefault((file["operation"], file["pattern"]), []).append(file)
    boxes: list[Box] = []
    results: dict[str, Box] = {}
    for operation in record["ledger"]["operations"]:  # each stands after those that it needs
        box = Box("operation", operation["name"], operation["type"], operation["rows_out"], operation["reasons"])
        for name, rows in operation["inputs"].items():
            own = files.get((operation["name"], name), [])
            source = None if own else results.get(name)
            if source is None:
                title = _title(name, own)
                subtitle = (
                    f"{counted(len(own), 'file')}, {sum(file['rows_in'] for file in own):,} in" if own else "input"
                )
                boxes.append(
                    source := Box(
                        "files",
                        title,
                        subtitle,
                        sum(file["rows_out"] for file in own) if own else rows,
                        total_reasons(own),
                    )
                )
            box.inputs.append((source, rows))
        boxes.append(results.setdefault(operation["name"], box))
    if not boxes:
        return None
    if last := results.get(record["last_operation"]):
        output = record["output"]
        subtitle = ", ".join(name.rsplit(".", 1)[1] for name in output["files"]) if output else "not published"
        boxes.append(
            Box(
                "output" if output else "stopped",
                record["name"],
                subtitle,
                last.rows if output else 0,
                inputs=[(last, last.rows)],
            )
        )
    return _laid_out(boxes)


def _title(name: str, files: list[Record]) -> str:
    """What the files' names have in common, which says more to most readers than their pattern."""
    if not files:
        return name
    stems = {re.sub(r"\d[\d-]*", "…", file["file"].rsplit("/", 1)[-1]) for file in files}
    return str(files[0]["file"]) if len(files) == 1 else ", ".join(sorted(stems)[:3])


def _laid_out(boxes: list[Box]) -> Picture:
    reached: dict[int, float] = {}
    for box in boxes:
        depth = box.depth
        middle = sum(own.y + own.height / 2 for own, _ in box.inputs) / len(box.inputs) if box.inputs else 0
        box.x, box.y = depth * (WIDTH + GAP_ACROSS), max(reached.get(depth, 0), middle - box.height / 2)
        reached[depth] = box.y + box.height + GAP_DOWN
    most = max((rows for box in boxes for _, rows in box.inputs), default=0) or 1
    bands = []
    for box in boxes:
        thicknesses = [max(1.5, _THICKEST * rows / most) for _, rows in box.inputs]
        squeeze = min(1, (box.height - 12) / (sum(thicknesses) or 1))
        y = box.y + box.height / 2 - squeeze * sum(thicknesses) / 2
        for (source, rows), thickness in zip(box.inputs, thicknesses, strict=True):
            start, end, bend = source.y + source.height / 2, y + squeeze * thickness / 2, box.x - GAP_ACROSS / 2
            path = (
                f"M{source.x + WIDTH},{start:.0f}H{box.x - GAP_ACROSS}C{bend},{start:.0f} {bend},{end:.1f} "
                f"{box.x},{end:.1f}"
            )
            bands.append(
                (path, round(squeeze * thickness, 1), f"{source.title} to {box.title}: {counted(rows, 'row')}")
            )
            y += squeeze * thickness
    return Picture(boxes, bands, max(box.x for box in boxes) + WIDTH, max(reached.values()) - GAP_DOWN)
