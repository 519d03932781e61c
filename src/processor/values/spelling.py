"""What typing a column needs to know, and what it gives back."""

import re
from collections.abc import Callable

import numpy as np
import polars as pl

from processor.config.flags import Flags
from processor.core.equals import first_equals
from processor.core.regexes import Regex
from processor.core.structs import Struct, field
from processor.values.clues import Choice, ShortYears
from processor.values.clues import UnclearError as UnclearError

_LONG = 100_000
_SHORT = 200
_FEW_DISTINCT = 2000  # past which an Enum is the slower way


class Spelling(Struct, frozen=True, kw_only=True):
    """How one column of one file writes its values."""

    missing: tuple[str, ...] = ()
    flags: Flags | None = None
    extract: Regex | None = None
    decimal: str | None = None
    mark_is_open: bool = False  # 1.234 may be a thousand
    stored_values: bool = False  # its numbers and dates were stored as such, not typed as text
    may_hold_rounded_ids: bool = False
    date_formats: tuple[str, ...] = ()
    two_digit_years_from: int | None = None
    settled: str | None = None  # the decimal mark or the order of a date's parts, as other columns or files prove it


class Typed(Struct):
    values: list[pl.Series]  # null where the text could not be read
    counts: dict[str, int] = field(default_factory=dict)  # what else was done to values
    choice: Choice | None = None
    short_years: ShortYears | None = None
    swapped: pl.Series | None = None  # true where a date was refused, as its day and month may have changed places


def factorized(texts: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The distinct texts, and each row's position among them."""
    # Codes repeat, so a sample usually holds them all and saves a pass.
    distinct = texts.gather_every(1 + len(texts) // 20_000).drop_nulls().unique(maintain_order=True)
    if len(distinct) > _FEW_DISTINCT and not texts.has_nulls():
        return _numbered(texts)
    index = evaluate(texts, pl.first().cast(pl.Enum(distinct), strict=False).to_physical().cast(pl.UInt32))
    if index.null_count() > texts.null_count():
        is_new = index.is_null() & texts.is_not_null()
        others, numbers = _numbered(texts.filter(is_new))
        index.scatter(is_new.arg_true(), numbers + len(distinct))
        distinct = pl.concat([distinct, others])
    return distinct, index


def _numbered(texts: pl.Series) -> tuple[pl.Series, pl.Series]:
    """As `factorized`, for texts without nulls."""
    firsts = first_equals([texts], len(texts))
    places = np.flatnonzero(firsts == np.arange(len(texts), dtype=np.uint32))
    numbers = np.empty(len(texts), np.uint32)
    numbers[places] = np.arange(len(places), dtype=np.uint32)
    return texts.gather(places), pl.Series(numbers.take(firsts))


def by_distinct(texts: pl.Series, read: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """Read each text once, if texts repeat enough for that to pay."""
    if len(texts) < 2000:
        return read(texts)
    sample = texts.sample(min(len(texts), 5000), seed=0).drop_nulls()
    # n draws from d texts repeat about n * n / 2d times.
    if len(sample) ** 2 > (len(sample) - sample.n_unique()) * len(texts):
        return read(texts)
    distinct, index = factorized(texts)
    return read(distinct).gather(index)


def evaluate(texts: pl.Series | pl.DataFrame, expression: pl.Expr) -> pl.Series:
    """An expression over columns, or over one, which is `pl.first()`."""
    frame = texts.to_frame("text") if isinstance(texts, pl.Series) else texts
    # The streaming engine uses every core, but takes longer to start.
    return (frame.lazy().select(expression).collect() if len(texts) > _LONG else frame.select(expression)).to_series()


def contains(texts: pl.Series, pattern: str) -> pl.Series:
    """Polars takes as long to start a query as `re` takes to search some hundreds of texts."""
    if len(texts) > _SHORT:
        return evaluate(texts, pl.first().str.contains(pattern))
    search = re.compile(pattern).search
    return pl.Series([None if text is None else search(text) is not None for text in texts.to_list()], dtype=pl.Boolean)


def hold_any(texts: pl.Series, characters: str) -> bool:
    """Whether any text has one of them. They are searched as one, which is quicker than a regex over each."""
    joined = texts.str.join().item() if len(texts) > _SHORT else "".join(filter(None, texts.to_list()))
    return any(character in joined for character in characters)


def cast(texts: pl.Series, dtype: pl.DataType) -> pl.Series:
    """Null where it fails. A short column is not worth a query."""
    if len(texts) > _LONG:
        return evaluate(texts, pl.first().cast(dtype, strict=False))
    return texts.cast(dtype, strict=False)
