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
        categories = [name for name in rows.columns if name not in _NEEDED]
        line = ["account", *categories]
        # An account that comes twice in one period gets two rows: nothing is summed.
        rows = rows.with_columns(period=as_text(rows["period"]).fill_null("Amount"))
        rows = rows.with_columns(pl.int_range(pl.len()).over(*line, "period").alias(_AGAIN))
        periods = rows["period"].unique(maintain_order=True).to_list() or ["Amount"]
        amounts = [
            pl.col("amount").filter(pl.col("period") == period).first().alias(HIDDEN + str(n))
            for n, period in enumerate(periods)
        ]
        wide = rows.group_by(*line, _AGAIN, maintain_order=True).agg(amounts)
        with self._target.path.open("wb", buffering=0) as file:
            pl.DataFrame([["account", *periods, *categories]], orient="row").write_csv(file, include_header=False)
            file.write(f"{MARK},{json.dumps({'nPeriods': len(periods)})}\n".encode() if len(periods) > 1 else b"")
            ordered = wide.select("account", *(HIDDEN + str(n) for n in range(len(periods))), *categories)
            ordered.write_csv(file, include_header=False, **STYLE)


def _check(schema: Schema, where: Where) -> None:
    if lacking := [name for name in _NEEDED if name not in schema]:
        raise ConfigError(
            f"{where}: the gbe format needs the columns account, period and amount. Map {listed(lacking)}."
        )


FORMAT = Format(".gbe", _Writer, _check)
