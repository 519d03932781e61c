"""Problems grouped by cause, each with a count, examples and the edit that would settle it."""

from collections.abc import Sequence

import polars as pl

from processor.core import problems
from processor.core.errors import Where, counted
from processor.record.model import Cause, Example

_MOST_CAUSES = 200
_EXAMPLES = 5
_CANDIDATES = 2000  # of a cause's first problems, among which examples that differ are sought


def in_order(found: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """One table, in the order of the files and their lines."""
    table = problems.gathered(found)
    if len(found) < 2 or not table.height or _is_in_order(table):
        return table
    file_order = table["file"].cast(pl.Enum(table["file"].drop_nulls().unique(maintain_order=True)))
    return table.sort(pl.lit(file_order), "line", maintain_order=True)


def _is_in_order(table: pl.DataFrame) -> bool:
    """Sorting would write out the texts that all rows share, which Polars otherwise holds once."""
    files = table.select(pl.col("file").rle().struct.unnest())
    if files["value"].has_nulls() or files["value"].n_unique() < files.height or table["line"].has_nulls():
        return False
    goes_back = (table["line"].diff() < 0).arg_true()
    return goes_back.is_in(files["len"].cum_sum().implode()).all()


def causes_of(found: pl.DataFrame) -> list[Cause]:
    if not found.height:
        return []
    runs = found.select(pl.struct("cause", "column", "remedy", "file").rle().struct.unnest()).unnest("value")
    start = pl.col("len").cum_sum() - pl.col("len")
    runs = runs.with_columns(rows=pl.int_ranges(start, start + pl.col("len").clip(0, _CANDIDATES), dtype=pl.UInt32))
    counts = runs.group_by("cause", "column", "remedy", maintain_order=True).agg(
        count=pl.sum("len"), files=pl.col("file").n_unique(), rows=pl.col("rows").explode().head(_CANDIDATES)
    )
    commonest = counts.sort("count", descending=True, maintain_order=True).head(_MOST_CAUSES).to_dicts()
    return [Cause(examples=_examples(found[cause.pop("rows")]), **cause) for cause in commonest]


def _examples(found: pl.DataFrame) -> list[Example]:
    varied = found.unique(["raw", "detail", "file"], keep="first", maintain_order=True).head(_EXAMPLES)
    cut = varied.select("file", "line", pl.col("raw").str.head(200), pl.col("detail").str.head(600))
    return [Example(**example) for example in cut.to_dicts()]


def explained(causes: Sequence[Cause], most: int = 12) -> str:
    lines = []
    for cause in causes[:most]:
        column = f' in "{cause.column}"' if cause.column and cause.column not in cause.cause else ""
        lines.append(f"{counted(cause.count, 'problem')}{column}: {cause.cause}")
        lines += [f"    {_example(example)}" for example in cause.examples[:3]]
        lines += [f"  {line}" for line in (cause.remedy or "").split("\n")]
    if len(causes) > most:
        lines.append(f"... and {counted(len(causes) - most, 'more cause')}.")
    return "\n".join(lines)


def _example(example: Example) -> str:
    raw = f': "{" ".join(example.raw.splitlines())[:120]}"' if example.raw is not None else ""
    detail = f" ({example.detail})" if example.detail else ""
    return f"{Where(example.file or 'a row', example.line)}{raw}{detail}"
