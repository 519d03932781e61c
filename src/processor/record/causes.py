"""Problems grouped by cause, each with a count, examples and the edit that would settle it."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from processor.core.errors import Where, counted

MOST_CAUSES = 200
_EXAMPLES = 5
Cause = dict[str, Any]


def causes_of(problems: pl.DataFrame) -> list[Cause]:
    if not problems.height:
        return []
    grouped = problems.with_row_index().group_by("cause", "column", "remedy", maintain_order=True)
    counts = grouped.agg(count=pl.len(), files=pl.col("file").n_unique(), examples=pl.col("index").head(2000))
    causes = counts.sort("count", descending=True, maintain_order=True).head(MOST_CAUSES).to_dicts()
    for cause in causes:
        varied = problems[cause["examples"]].unique(["raw", "detail", "file"], keep="first", maintain_order=True)
        shown = varied.head(_EXAMPLES).select(
            "file", "line", pl.col("raw").str.head(200), pl.col("detail").str.head(600)
        )
        cause["examples"] = shown.to_dicts()
    return causes


def explained(causes: Sequence[Cause], most: int = 12) -> str:
    lines = []
    for cause in causes[:most]:
        column = f' in "{cause["column"]}"' if cause["column"] and cause["column"] not in cause["cause"] else ""
        lines.append(f"{counted(cause['count'], 'problem')}{column}: {cause['cause']}")
        for example in cause["examples"][:3]:
            raw = f': "{" ".join(example["raw"].splitlines())[:120]}"' if example["raw"] is not None else ""
            detail = f" ({example['detail']})" if example["detail"] else ""
            lines.append(f"    {Where(example['file'], example['line'])}{raw}{detail}")
        lines += [f"  {line}" for line in cause["remedy"].split("\n")]
    if len(causes) > most:
        lines.append(f"... and {counted(len(causes) - most, 'more cause')}.")
    return "\n".join(lines)
