"""Run a line pipeline. Each step takes and gives a table of lines with their source line numbers."""

import io
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import polars as pl

from processor.config.line_steps import Filter, Merge, Pipeline, Pluck, Step, Transform
from processor.core import problems
from processor.core.regexes import for_ascii, for_polars, matches
from processor.core.tables import LINE
from processor.readers.model import BLANK

TEXT = "text"


@dataclass
class Outcome:
    lines: pl.DataFrame
    dropped: Counter[str] = field(default_factory=Counter)
    bad: list[pl.DataFrame] = field(default_factory=list)

    def set_aside(self, rows: pl.Series, cause: str, remedy: str) -> int:
        bad = self.lines.filter(rows)
        if bad.height:
            self.bad.append(problems.problems(cause, remedy, line=bad[LINE], raw=bad[TEXT]))
        return bad.height


def run_pipeline(
    pipeline: Pipeline, texts: pl.Series, watch: Callable[[str, pl.DataFrame], None] = lambda name, lines: None
) -> Outcome:
    lines = texts.alias(TEXT).to_frame().with_row_index(LINE, 1).filter(pl.col(TEXT) != "")
    outcome = Outcome(lines, Counter({BLANK: len(texts) - lines.height}))
    watch("input", lines)
    for number, step in enumerate(pipeline.steps, 1):
        before, bad = outcome.lines.height, sum(map(len, outcome.bad))
        outcome.lines = _apply(step, outcome)
        name = f"step {number} ({step.name})"
        outcome.dropped[f"dropped by {name}"] = before - outcome.lines.height - (sum(map(len, outcome.bad)) - bad)
        watch(name, outcome.lines)
    return outcome


def _apply(step: Step, outcome: Outcome) -> pl.DataFrame:
    lines, action = outcome.lines, step.action
    match action:
        case Filter():
            return lines.filter(matches(lines[TEXT], action.regex) == action.keep)
        case Transform():
            return lines.with_columns(_rewritten(lines[TEXT], action))
        case Merge():
            return _merged(step, action, outcome)
        case Pluck():
            return _plucked(step, action.columns, outcome)


def _rewritten(texts: pl.Series, transform: Transform | None) -> pl.Series:
    if transform is None:
        return texts
    pattern = for_polars(transform.regex)
    # The two engines place empty matches differently, and Polars limits a regex to one match or all.
    if pattern is not None and transform.limit <= 1 and (transform.limit or not _may_be_empty(transform)):
        new = "".join(
            f"${{{own}}}" if isinstance(own, int) else own.replace("$", "$$") for own in transform.replacement
        )
        if (texts.str.len_bytes() == texts.str.len_chars()).all():
            pattern = for_ascii(pattern)
        # The empty group keeps Polars from taking both as literals, which would leave $$ as it is.
        replace = (
            pl.col(TEXT).str.replace if transform.limit or _is_anchored(transform) else pl.col(TEXT).str.replace_all
        )
        return texts.to_frame(TEXT).lazy().select(replace(f"{pattern}(?:)", new)).collect().to_series()
    new = "".join(rf"\g<{own}>" if isinstance(own, int) else own.replace("\\", r"\\") for own in transform.replacement)
    return pl.Series(TEXT, [transform.regex.sub(new, text, transform.limit) for text in texts.to_list()], pl.String)


def _is_anchored(transform: Transform) -> bool:
    """Whether it can match only once."""
    return transform.regex.pattern.startswith("^") and "|" not in transform.regex.pattern


def _may_be_empty(transform: Transform) -> bool:
    pattern = transform.regex.pattern
    if _is_anchored(transform):
        return False
    unanchored = re.sub(
        r"\\[bBAZ]|(\\.|\[\^?(?:\\.|.)(?:\\.|[^\]])*\])|[$^]", lambda found: found[1] or "(?:)", pattern
    )
    return re.fullmatch(unanchored, "", transform.regex.flags) is not None


def _merged(step: Step, merge: Merge, outcome: Outcome) -> pl.DataFrame:
    lines = outcome.lines
    triggers = matches(lines[TEXT], merge.trigger)
    index = pl.int_range(lines.height, eager=True)
    fits = (index + min(merge.select) >= merge.before) & (index + max(merge.select) - merge.before < lines.height)
    cause = f"the window of `{step.name}` ({step.where}) runs past the start or end of the file"
    outcome.set_aside(triggers & ~fits, cause, "The record is cut short. Mend the file, or `discard` the line first.")
    at = index.filter(triggers & fits)
    window = [
        _rewritten(lines[TEXT].gather(at + (place - merge.before)), merge.transforms[place]).alias(str(number))
        for number, place in enumerate(merge.select)
    ]
    glued = pl.DataFrame(window).select(pl.concat_str(pl.all(), separator=merge.separator).alias(TEXT))
    return glued.insert_column(0, lines[LINE].gather(at))


def _plucked(step: Step, columns: Sequence[int], outcome: Outcome) -> pl.DataFrame:
    """Fields keep their quotes, so the result is CSV again."""
    lines, last = outcome.lines, max(columns)
    fields = pl.col(TEXT).str.split_exact(",", last - 1).alias("fields")
    picked = pl.concat_str([pl.col("fields").struct[n - 1] for n in columns], separator=",")
    text = lines.lazy().select(fields).select(picked.alias(TEXT)).collect().to_series()
    if len(quoted := lines[TEXT].str.contains('"', literal=True).arg_true()):
        cells = (lines[TEXT].gather(quoted) + ",").str.extract_all(r' *"(?:[^"]|"")*" *,|[^,]*,')
        with_commas = [pl.first().list.get(n - 1, null_on_oob=True) for n in columns]
        text.scatter(quoted, cells.to_frame().select(pl.concat_str(with_commas).str.strip_suffix(",")).to_series())
    cause = f"the line has no column {last} for `{step.name}` ({step.where})"
    outcome.set_aside(text.is_null(), cause, "Add a `select` or `discard` step before it, or correct its numbers.")
    return lines.with_columns(text).drop_nulls(TEXT)


def as_csv(pipeline: Pipeline, lines: pl.DataFrame) -> bytes:
    text = io.BytesIO()
    text.write(f"{pipeline.header}\n".encode() if pipeline.header else b"")
    lines.select(TEXT).write_csv(text, include_header=False, quote_style="never")
    return text.getvalue()
