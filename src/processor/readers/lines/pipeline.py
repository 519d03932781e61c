"""Run a line pipeline. Each step takes and gives a table of lines with their source line numbers."""

import io
from collections import Counter
from collections.abc import Callable, Sequence

import polars as pl

from processor.config.line_steps import Filter, Merge, Pipeline, Pluck, Step, Transform
from processor.core import problems
from processor.core.regexes import matches
from processor.core.structs import Struct, field
from processor.core.tables import LINE
from processor.readers.lines.rewriting import rewritten
from processor.readers.model import BLANK

TEXT = "text"


class StepResult(Struct, frozen=True):
    lines: pl.DataFrame
    dropped: int = 0
    set_aside: pl.DataFrame = field(default_factory=lambda: problems.NONE)


class PipelineResult(Struct, frozen=True):
    lines: pl.DataFrame
    dropped: Counter[str]
    set_aside: pl.DataFrame  # problems


def run_pipeline(
    pipeline: Pipeline, texts: pl.Series, watch: Callable[[str, pl.DataFrame], None] = lambda name, lines: None
) -> PipelineResult:
    is_blank = texts == ""
    lines = texts.alias(TEXT).to_frame().with_row_index(LINE, 1).filter(~is_blank)
    dropped, set_aside = Counter({BLANK: int(is_blank.sum())}), []
    watch("input", lines)
    for number, step in enumerate(pipeline.steps, 1):
        name, result = f"step {number} ({step.name})", _apply(step, lines)
        lines = result.lines
        dropped[f"dropped by {name}"] = result.dropped
        set_aside.append(result.set_aside)
        watch(name, lines)
    return PipelineResult(lines, dropped, problems.gathered(set_aside))


def _apply(step: Step, lines: pl.DataFrame) -> StepResult:
    match action := step.action:
        case Filter():
            is_kept = matches(lines[TEXT], action.regex) == action.keep
            return StepResult(lines.filter(is_kept), dropped=int((~is_kept).sum()))
        case Transform():
            return StepResult(lines.with_columns(rewritten(lines[TEXT], action)))
        case Merge():
            return _merged(step, action, lines)
        case Pluck():
            return _plucked(step, action.columns, lines)


def _as_problems(lines: pl.DataFrame, cause: str, remedy: str) -> pl.DataFrame:
    return problems.problems(cause, remedy, line=lines[LINE], raw=lines[TEXT]) if lines.height else problems.NONE


def _merged(step: Step, merge: Merge, lines: pl.DataFrame) -> StepResult:
    triggers = matches(lines[TEXT], merge.trigger)
    index = pl.int_range(lines.height, eager=True)
    fits = (index + min(merge.select) >= merge.before) & (index + max(merge.select) - merge.before < lines.height)
    cause = f"the window of `{step.name}` ({step.where}) runs past the start or end of the file"
    remedy = "The record is cut short. Mend the file, or `discard` the line first."
    at = index.filter(triggers & fits)
    window = [
        rewritten(lines[TEXT].gather(at + (place - merge.before)), merge.transforms[place]).alias(str(number))
        for number, place in enumerate(merge.select)
    ]
    glued = pl.DataFrame(window).select(pl.concat_str(pl.all(), separator=merge.separator).alias(TEXT))
    return StepResult(
        lines=glued.insert_column(0, lines[LINE].gather(at)),
        dropped=int((~triggers).sum()),
        set_aside=_as_problems(lines.filter(triggers & ~fits), cause, remedy),
    )


def _plucked(step: Step, columns: Sequence[int], lines: pl.DataFrame) -> StepResult:
    """Fields keep their quotes, so the result is CSV again."""
    last = max(columns)
    fields = pl.col(TEXT).str.split_exact(",", last - 1).alias("fields")
    picked = pl.concat_str([pl.col("fields").struct[n - 1] for n in columns], separator=",")
    text = lines.lazy().select(fields).select(picked.alias(TEXT)).collect().to_series()
    if len(quoted := lines[TEXT].str.contains('"', literal=True).arg_true()):
        cells = (lines[TEXT].gather(quoted) + ",").str.extract_all(r' *"(?:[^"]|"")*" *,|[^,]*,')
        with_commas = [pl.first().list.get(n - 1, null_on_oob=True) for n in columns]
        text.scatter(quoted, cells.to_frame().select(pl.concat_str(with_commas).str.strip_suffix(",")).to_series())
    cause = f"the line has no column {last} for `{step.name}` ({step.where})"
    remedy = "Add a `select` or `discard` step before it, or correct its numbers."
    too_short = _as_problems(lines.filter(text.is_null()), cause, remedy)
    return StepResult(lines.with_columns(text).drop_nulls(TEXT), set_aside=too_short)


def as_csv(pipeline: Pipeline, lines: pl.DataFrame) -> bytes:
    text = io.BytesIO()
    text.write(f"{pipeline.header}\n".encode() if pipeline.header else b"")
    lines.select(TEXT).write_csv(text, include_header=False, quote_style="never")
    return text.getvalue()
