"""The Government Budget Explorer's canonical CSV: an account a row, with an amount for each period."""

import json

import polars as pl

from processor.core.errors import ConfigError, Where, listed
from processor.core.tables import HIDDEN, Schema, Table
from processor.core.texts import as_text
from processor.outputs.delimited import STYLE
from processor.outputs.model import Format, Target
from processor.readers.gbe import MARK

_NEEDED = ("account", "period", "amount")
_AGAIN = HIDDEN + "again"


class _Writer:
    def __init__(self, target: Target) -> None:
        self._target = target
        self._frames = [pl.DataFrame(schema=target.schema)]

    def write(self, table: Table) -> None:
        self._frames.append(table.frame(self._target.schema))

    def close(self) -> None:
        rows = pl.concat(self._frames)
        rows = rows.with_columns(period=as_text(rows["period"]).fill_null("Amount"))
        periods = rows["period"].unique(maintain_order=True).to_list() or ["Amount"]
        categories = [name for name in rows.columns if name not in _NEEDED]
        with self._target.path.open("wb", buffering=0) as file:
            pl.DataFrame([["account", *periods, *categories]], orient="row").write_csv(file, include_header=False)
            if len(periods) > 1:
                file.write(f"{MARK},{json.dumps({'nPeriods': len(periods)})}\n".encode())
            _by_account(rows, periods, categories).write_csv(file, include_header=False, **STYLE)


def _by_account(rows: pl.DataFrame, periods: list[str], categories: list[str]) -> pl.DataFrame:
    """An account that comes twice in one period gets two rows: nothing is summed."""
    key = ["account", *categories]
    numbered = rows.with_columns(pl.int_range(pl.len()).over(*key, "period").alias(_AGAIN))
    amounts = {
        f"{HIDDEN}{place}": pl.col("amount").filter(pl.col("period") == period).first()
        for place, period in enumerate(periods)
    }
    return numbered.group_by(*key, _AGAIN, maintain_order=True).agg(**amounts).select("account", *amounts, *categories)


def _check(schema: Schema, where: Where) -> None:
    if lacking := [name for name in _NEEDED if name not in schema]:
        raise ConfigError(
            f"{where}: the gbe format needs the columns account, period and amount. Map {listed(lacking)}."
        )


FORMAT = Format(".gbe", _Writer, check=_check)
