"""Ages and age bands, as the least and greatest age in whole years."""

import polars as pl

from processor.values.spelling import Typed, factorized

OLDEST = 120
_NUMBER = r"\d{1,5}(?:[.,]\d+)?"
_UNIT = r"(?:years?|yrs?|y|yo|months?|mos?|mths?|weeks?|wks?|days?|d)\b\.?"
_AGE = (
    r"^(?:aged?s? ?)?(?P<before><=?|>=?|≤|≥|under|below|less than|younger than|up to|over|above|older than|"
    r"more than)? ?"
    rf"(?P<low>{_NUMBER})(?P<decade>['’]?s\b)? ?(?P<low_unit>{_UNIT})? ?"
    rf"(?:(?:-|–|—|to|through) ?(?P<below><)?(?P<high>{_NUMBER}) ?(?P<high_unit>{_UNIT})?)? ?(?:old|of age)? ?"
    rf"(?P<after>\+|plus|(?:and|or|&) (?:over|above|older|up|more|under|below|younger|less))? ?(?:{_UNIT})?(?: old)?$"
)


def read_ages(texts: pl.Series) -> Typed:
    distinct, index = factorized(texts)
    parts = distinct.str.to_lowercase().str.replace_all(r"\s+", " ").str.extract_groups(_AGE).struct.unnest()

    def years(number: str, unit: pl.Expr) -> pl.Expr:
        a_year = unit.str.head(1).replace_strict(
            {"m": 12.0, "w": 52.18, "d": 365.25}, default=1.0, return_dtype=pl.Float64
        )
        return pl.col(number).str.replace(",", ".").cast(pl.Float64, strict=False) / a_year

    low, high = years("low", pl.coalesce("low_unit", "high_unit")), years("high", pl.col("high_unit"))
    before, after = pl.col("before").fill_null(""), pl.col("after").fill_null("")
    is_under = before.is_in(["<", "under", "below", "less than", "younger than"])
    is_at_most = before.is_in(["<=", "≤", "up to"]) | after.str.contains("under|below|younger|less")
    is_over = before.is_in([">", "over", "above", "older than", "more than"])
    is_open = ~is_under & ~is_at_most & ((before != "") | (after != ""))
    is_decade = pl.col("decade").is_not_null()
    least = (
        pl.when(is_under | is_at_most).then(0).when(is_over & (low == low.floor())).then(low + 1).otherwise(low.floor())
    )
    most = (
        pl.when(is_open).then(OLDEST)
        .when(is_under).then(low.ceil() - 1)
        .when(is_decade).then(pl.min_horizontal(low + 9, OLDEST))
        .when(pl.col("below").is_not_null()).then(high.ceil() - 1)
        .otherwise(pl.coalesce(high, low).floor())
    )  # fmt: skip
    is_sound = (least <= most) & (most <= OLDEST) & (~is_decade | (low % 10 == 0)) & low.is_not_null()
    is_sound &= high.is_null() | (before + after == "") & ~is_decade
    ends = parts.select(least=pl.when(is_sound).then(least), most=pl.when(is_sound).then(most)).cast(pl.Int64)
    return Typed(ends.gather(index).get_columns())
