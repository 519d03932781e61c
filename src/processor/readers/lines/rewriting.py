"""Rewrite lines by a regex: in Polars where its engine gives Python's result, and otherwise in Python."""

import re

import polars as pl

from processor.config.line_steps import Transform
from processor.core.regexes import for_ascii, for_polars


def rewritten(texts: pl.Series, transform: Transform | None) -> pl.Series:
    if transform is None:
        return texts
    pattern = for_polars(transform.regex)
    # The two engines place empty matches differently, and Polars limits a regex to one match or all.
    if pattern is not None and transform.limit <= 1 and (transform.limit or not _may_be_empty(transform)):
        new = "".join(
            f"${{{part}}}" if isinstance(part, int) else part.replace("$", "$$") for part in transform.replacement
        )
        if (texts.str.len_bytes() == texts.str.len_chars()).all():
            pattern = for_ascii(pattern)
        # The empty group keeps Polars from taking both as literals, which would leave $$ as it is.
        replace = (
            pl.col(texts.name).str.replace
            if transform.limit or _is_anchored(transform)
            else pl.col(texts.name).str.replace_all
        )
        return texts.to_frame(texts.name).lazy().select(replace(f"{pattern}(?:)", new)).collect().to_series()
    new = "".join(
        rf"\g<{part}>" if isinstance(part, int) else part.replace("\\", r"\\") for part in transform.replacement
    )
    return pl.Series(
        texts.name, [transform.regex.sub(new, text, transform.limit) for text in texts.to_list()], pl.String
    )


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
