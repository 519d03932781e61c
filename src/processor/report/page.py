"""report.html, and a Result in a notebook. Jinja escapes every text, and the page allows no script."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

from processor.api.result import Result
from processor.core.errors import Where, counted
from processor.record.model import Record
from processor.report.picture import WIDTH, picture
from processor.report.summary import reasons, value_counts

if TYPE_CHECKING:
    import jinja2

MOST_ROWS = 1000  # of a table in the page; run.json has the rest


@cache
def _templates() -> "jinja2.Environment":
    import jinja2

    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    with suppress(RuntimeError, OSError):  # compiling the template takes longer than a small run
        templates.bytecode_cache = jinja2.FileSystemBytecodeCache()
    templates.filters |= {"n": "{:,}".format, "counted": counted, "reasons": reasons, "share": _share, "cut": _cut}
    templates.globals |= {"where": Where, "most_rows": MOST_ROWS, "box_width": WIDTH}
    return templates


def _share(part: float, whole: float = 1) -> str:
    """Never 100% or 0% unless it is so."""
    share = part / whole if whole else 0
    return ">99%" if 0.99 < share < 1 else "<1%" if 0 < share < 0.01 else f"{share:.0%}"


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most // 3]}…{text[most // 3 + 1 - most :]}"


def _grid(record: Record) -> tuple[list[str], Iterator[tuple[str, list[tuple[int, int | None, str]]]]]:
    """The columns, and for each file its runs of equal cells as (count, shade, share)."""
    files = record["ledger"]["files"]
    found = dict.fromkeys(name for file in files for name in file["columns"])
    ordered = [column["name"] for column in record["output"]["columns"]] if record["output"] else []
    columns = list(dict.fromkeys([*(name for name in ordered if name in found), *found]))

    def runs(file: Record) -> list[tuple[int, int | None, str]]:
        own, rows = file["columns"], file["rows_out"]
        cells = groupby(own[name]["filled"] if name in own else None for name in columns)
        return [
            (len(list(run)), None, "")
            if filled is None
            else (len(list(run)), 5 if filled == rows else -(-4 * filled // rows), _share(filled, rows))
            for filled, run in cells
        ]

    # A pattern's files stand together, so that a gap in one year shows.
    patterns = list(dict.fromkeys((file["operation"], file["pattern"]) for file in files))
    by_pattern = sorted(files, key=lambda file: patterns.index((file["operation"], file["pattern"])))
    return columns, ((file["file"], runs(file)) for file in by_pattern[:MOST_ROWS])


def report_page() -> Callable[[Record], str]:
    """Loads the page, which takes longer than filling it, and gives the function that fills it."""
    return partial(_filled, _templates().get_template("report.html.jinja"))


def _filled(page: "jinja2.Template", record: Record) -> str:
    columns, grid = _grid(record)
    joins = [(operation["name"], join) for operation in record["ledger"]["operations"] for join in operation["joins"]]
    return page.render(
        record, picture=picture(record), grid_columns=columns, grid=grid, joins=joins, values=value_counts(record)
    )


def notebook_view(result: Result) -> str:
    return (
        _templates()
        .get_template("notebook.html.jinja")
        .render(record=result.record, head=result.head(), folder=result.folder)
    )
