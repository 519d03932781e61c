"""Write to the terminal."""

import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TextIO

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def say(text: str, stream: TextIO | None = None) -> None:
    """Control characters in a file's text must not reach the terminal, and no console may choke on an accent."""
    stream = stream or sys.stdout
    encoding = stream.encoding or "utf-8"
    visible = _CONTROL.sub(lambda found: f"\\x{ord(found[0]):02x}", text)
    print(visible.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)


def columns(rows: Sequence[Sequence[str]], widest: int = 40) -> str:
    """Rows of cells, lined up. All but the last column are cut at `widest`."""

    def cut(cell: str) -> str:
        return cell if len(cell) <= widest else f"{cell[: widest - 3]}..."

    on_one_line = ([" ".join(cell.split()) for cell in row] for row in rows)
    cells = [[*map(cut, row[:-1]), *row[-1:]] for row in on_one_line]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


@contextmanager
def progress_bars() -> Iterator[Callable[[str, int, int], None]]:
    if not sys.stderr.isatty():
        yield lambda label, done, total: None
        return
    from rich import progress
    from rich.console import Console

    parts = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
    )
    with progress.Progress(*parts, console=Console(stderr=True), transient=True) as bars:
        tasks: dict[str, progress.TaskID] = {}

        def update(label: str, done: int, total: int) -> None:
            if label not in tasks:
                tasks[label] = bars.add_task(label)
            bars.update(tasks[label], completed=done, total=total)

        yield update
