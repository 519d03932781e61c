"""A CSV file into PostgreSQL: the whole command, beside pandas' read_csv and DataFrame.to_sql."""

import os

import numpy as np
import polars as pl
import psycopg

import timing
from postgres_server import PASSWORD, running_server

ROWS = {"small": 100_000, "large": 1_000_000}
TYPES = {"id": "int", "zip": "string", "owner": "string", "sold": "date", "price": "int", "acres": "float"}
PANDAS = """
import sys, pandas, sqlalchemy
rows = pandas.read_csv("data/sales.csv", dtype={"zip": str}, parse_dates=["sold"])
engine = sqlalchemy.create_engine(sys.argv[1].replace("postgresql:", "postgresql+psycopg:"))
rows.to_sql("by_pandas", engine, if_exists="replace", index=False, dtype={"sold": sqlalchemy.Date})
"""


def sales(count, seed):
    random = np.random.default_rng(seed)
    return pl.DataFrame(
        {
            "id": np.arange(count),
            "zip": pl.Series(random.integers(1000, 99_999, count)).cast(pl.String).str.zfill(5),
            "owner": "Owner " + pl.Series(random.integers(0, count, count)).cast(pl.String),
            "sold": pl.Series(random.integers(10_000, 20_000, count)).cast(pl.Date),
            "price": random.integers(10_000, 900_000, count),
            "acres": random.integers(1, 10_000, count) / 100,
        }
    )


def confirm_same_rows(url, count):
    with psycopg.connect(url) as database:
        query = 'SELECT count(*) FROM (TABLE "table" INTERSECT ALL TABLE by_pandas) AS shared'
        if database.execute(query).fetchone() != (count,):
            raise SystemExit("The tables differ.")


def main():
    given = timing.options(__doc__, ROWS)
    os.environ["PGPASSWORD"] = PASSWORD
    timing.heading("rows", "Data Processor, s", "to_sql, s", "times as fast", "our MB", "its MB")
    for case in given.cases:
        count = int(ROWS[case] * given.scale)
        with running_server() as url, timing.scratch() as folder:
            sales(count, given.seed).write_csv(folder / "data" / "sales.csv")
            config = timing.set_up(
                folder, [f"{name},{name},{kind},," for name, kind in TYPES.items()], formats="postgres"
            )
            config.write_text(config.read_text().replace("[postgres]", f"[postgres], database: '{url}'"))
            commands = {"ours": timing.product(config, "--no-cache"), "pandas": timing.python("-c", PANDAS, url)}
            ours, theirs = timing.side_by_side(commands, folder, given.rounds).values()
            confirm_same_rows(url, count)
        ratio = theirs.seconds / ours.seconds
        timing.row(f"{count:,}", ours.seconds, theirs.seconds, ratio, round(ours.megabytes), round(theirs.megabytes))


if __name__ == "__main__":
    main()
