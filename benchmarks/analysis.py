"""`as-of`, `overlap` and the parser's `unpivot` on 5 million rows, beside a plain Polars script."""

import numpy as np
import polars as pl

from shapes import compare, table
from timing import options, set_up

ROWS = 5_000_000


def as_of(folder, rng, scale):
    count = int(ROWS * scale)
    parcels = count // 5
    days = pl.Series(rng.integers(17_500, 19_700, count)).cast(pl.Date)
    pl.DataFrame({"k": rng.integers(0, parcels, count), "sold": days}).write_csv(folder / "data/sales.csv")
    years = pl.Series(np.repeat(np.arange(5) * 365 + 17_532, parcels)).cast(pl.Date)
    roll = {"k": np.tile(rng.permutation(parcels), 5), "since": years, "n": rng.integers(0, 10**6, 5 * parcels)}
    pl.DataFrame(roll).write_csv(folder / "data/roll.csv")
    operation = "{type: merge, key: k, as-of: {left: sold, right: since}, files: {sales: , roll: }}"
    peer = (
        "pl.scan_csv('data/sales.csv', try_parse_dates=True).with_row_index().sort('sold')"
        ".join_asof(pl.scan_csv('data/roll.csv', try_parse_dates=True).sort('since'), left_on='sold',"
        " right_on='since', by='k', check_sortedness=False).sort('index').drop('index')"
    )
    return set_up(folder, ["k,k,int", "sold,sold,date", "since,since,date", "n,n,int"], operation=operation), peer


def overlap(folder, rng, scale):
    count = int(ROWS * scale) // 5
    for number in range(5):
        table(rng, count, rng.permutation(count) + number * count * 3 // 4).write_csv(folder / f"data/{number}.csv")
    operation = "{type: append, files: {csv: }, overlap: {key: k, keep: last}}"
    peer = (
        "pl.concat(pl.scan_csv(f'data/{n}.csv').with_columns(file=n) for n in range(5))"
        ".filter(pl.col('file') == pl.col('file').max().over('k')).drop('file')"
    )
    return set_up(folder, ["k,k,int", "s,s,string", "n,n,int"], operation=operation), peer


def unpivot(folder, rng, scale):
    count = int(ROWS * scale)
    years = {f"n{year}": rng.integers(0, 10**6, count) for year in range(2010, 2020)}
    table(rng, count).drop("n").hstack(pl.DataFrame(years)).write_csv(folder / "data/a.csv")
    peer = (
        "pl.scan_csv('data/a.csv').unpivot(index=['k', 's'], variable_name='year', value_name='n')"
        ".with_columns(pl.col('year').str.slice(1).cast(int))"
    )
    parser = "{unpivot: {n: 'n(?P<year>\\d+)'}}"
    return set_up(folder, ["k,k,int", "s,s,string", "year,year,int", "n,n,int"], parser), peer


def small_unpivot(folder, rng, scale):
    """It makes 5 million rows, from a tenth as many."""
    return unpivot(folder, rng, scale / 10)


CASES = {"as-of": as_of, "overlap": overlap, "unpivot": unpivot, "small-unpivot": small_unpivot}

if __name__ == "__main__":
    compare("setting", CASES, options(__doc__, CASES))
