"""report.html, and a run in a notebook. MiniJinja escapes every text, and the page allows no script."""

from functools import cache
from pathlib import Path

import minijinja
import polars as pl

from processor.core.errors import Where, counted
from processor.core.structs import asdict
from processor.record.joins import near_matches
from processor.record.model import RunRecord
from processor.report.grid import grid, share
from processor.report.picture import WIDTH, picture
from processor.report.summary import doubts, left_out, reasons, reuse, value_counts

MOST_ROWS = 1000  # of a table in the page; run.json has the rest


@cache
def _templates() -> minijinja.Environment:
    return minijinja.Environment(
        loader=lambda name: Path(__file__).with_name(name).read_text(encoding="utf-8"),
        auto_escape_callback=lambda name: "html",
        debug=False,  # an error would list the whole record
        trim_blocks=True,
        lstrip_blocks=True,
        undefined_behavior="strict",
        filters={"n": "{:,}".format, "counted": counted, "reasons": reasons, "share": share, "cut": _cut},
        globals={"where": _where, "most_rows": MOST_ROWS, "box_width": WIDTH},
    )


def _where(file: str, line: int | None) -> str:
    return str(Where(file, line))


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most // 3]}…{text[most // 3 + 1 - most :]}"


def _alerts(record: RunRecord) -> dict[str, list[str]]:
    """The lines that deserve a look, by their label."""
    alerts = {
        "Drift": record.drift,
        "Check": doubts(record),
        "Keys": list(near_matches(record.ledger.operations)),
        "Warning": record.warnings,
        "Repeats": record.repeats,
    }
    return {label: lines for label, lines in alerts.items() if lines}


def report_page(record: RunRecord) -> str:
    files, operations = record.ledger.files, record.ledger.operations
    return _templates().render_template(
        "report.html.jinja",
        **asdict(record)
        | {
            "alerts": _alerts(record),
            "picture": picture(record),
            "grid": grid(record, MOST_ROWS),
            "left_out": list(left_out(files)),
            "joins": [(operation.name, join) for operation in operations for join in operation.joins],
            "doubts": [(operation.name, *doubt) for operation in operations for doubt in operation.doubts.items()],
            "notes": [*reuse(record), *record.notes],
            "values": value_counts(record),
        },
    )


def notebook_view(record: RunRecord, head: pl.DataFrame, folder: str | None) -> str:
    alerts = [line for lines in _alerts(record).values() for line in lines]
    rows = [["" if value is None else str(value) for value in row] for row in head.rows()]
    return _templates().render_template("notebook.html.jinja", record=record, alerts=alerts, rows=rows, folder=folder)
