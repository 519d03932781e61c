"""Shapes unlike the three workloads, through the command line and the library, beside a plain Polars script."""

import numpy as np
import polars as pl

from timing import heading, library, options, product, python, row, scratch, set_up, side_by_side

SCAN = "pl.scan_csv('data/*.csv')"
KSN = ["k,k,int", "s,s,string", "n,n,int"]


def table(rng, count, keys=None):
    words = pl.Series([f"some words {n}" for n in range(5000)]).gather(rng.integers(0, 5000, count))
    return pl.DataFrame(
        {"k": rng.permutation(count) if keys is None else keys, "s": words, "n": rng.integers(0, 10**6, count)}
    )


def wide(folder, rng, scale):
    pl.DataFrame(rng.integers(0, 999, (int(10_000 * scale), 2000))).write_csv(folder / "data/a.csv")
    return set_up(folder, [f"column_{n},c{n},{'int' if n % 2 else 'string'}" for n in range(2000)]), SCAN


def small_files(folder, rng, scale):
    for number in range(int(5000 * scale)):
        table(rng, 50).write_csv(folder / f"data/{number:05}.csv")
    return set_up(folder, KSN), SCAN


def long_text(folder, rng, scale):
    rows = table(rng, int(40_000 * scale))
    rows.with_columns(pl.col("s") + ', a "quoted" word\nand more' * 200).write_csv(folder / "data/a.csv")
    return set_up(folder, KSN), SCAN


def skewed_keys(folder, rng, scale):
    count = int(3_000_000 * scale)
    table(rng, count, rng.zipf(1.3, count) % 200_000).write_csv(folder / "data/a.csv")
    table(rng, 200_000).rename({"s": "t", "n": "m"}).write_csv(folder / "data/b.csv")
    operation = "{type: merge, key: k, join-type: left, files: {a.csv: , b.csv: }}"
    peer = "pl.scan_csv('data/a.csv').join(pl.scan_csv('data/b.csv'), on='k', how='left')"
    return set_up(folder, [*KSN, "t,t,string", "m,m,int"], operation=operation), peer


def many_problems(folder, rng, scale):
    rows = table(rng, int(2_000_000 * scale))
    rows.with_columns(n=pl.when(pl.col("k") % 2 == 0).then(pl.format("x{}", "n")).otherwise("n")).write_csv(
        folder / "data/a.csv"
    )
    peer = "pl.scan_csv('data/a.csv', infer_schema=False).with_columns(pl.col('n').cast(int, strict=False))"
    return set_up(folder, KSN, extra="max-problems: unlimited"), peer


def money_and_times(folder, rng, scale):
    rows = table(rng, int(2_000_000 * scale))
    moment = (pl.col("k") * 61_000).cast(pl.Datetime("ms")).dt.strftime("%m/%d/%Y %H:%M:%S")
    rows.with_columns(s=moment, n=pl.format("${},{}.50", pl.col("n") % 999 + 1, pl.col("n") % 900 + 100)).write_csv(
        folder / "data/a.csv"
    )
    peer = (
        f"{SCAN}.with_columns(pl.col('s').str.to_datetime('%m/%d/%Y %H:%M:%S'), pl.col('n').str.replace_all('[$,]', "
        "'').cast(float))"
    )
    return set_up(folder, ["k,k,int", "s,s,datetime", "n,n,float"]), peer


def sort_and_distinct(folder, rng, scale):
    for number in range(10):
        table(rng, int(500_000 * scale)).write_csv(folder / f"data/{number}.csv")
    operation = "{type: append, files: {csv: }, distinct: [k, s], sort: n}"
    return set_up(folder, KSN, operation=operation), f"{SCAN}.unique(['k', 's'], keep='first').sort('n')"


def aggregate(folder, rng, scale):
    for number in range(10):
        table(rng, int(500_000 * scale)).write_csv(folder / f"data/{number}.csv")
    operation = "{type: aggregate, files: {csv: }, key: s, values: {n: SUM(n), rows: COUNT(*)}}"
    return set_up(folder, KSN, operation=operation), f"{SCAN}.group_by('s').agg(pl.sum('n'), pl.len())"


CASES = {
    case.__name__.replace("_", "-"): case
    for case in (
        wide,
        small_files,
        long_text,
        skewed_keys,
        many_problems,
        money_and_times,
        sort_and_distinct,
        aggregate,
    )
}


def rows_in(path):
    return pl.scan_csv(path, infer_schema=False).select(pl.len()).collect().item()


def compare(title, cases, given):
    """Each case writes its files, and gives a config and the query of a script that does the same."""
    heading(title, "command, s", "library, s", "Polars, s", "against it", "peak MB")
    for name in given.cases:
        with scratch() as folder:
            config, query = cases[name](folder, np.random.default_rng(given.seed), given.scale)
            script = python("-c", f"import polars as pl; {query}.sink_csv('peer.csv')")
            commands = {"command": product(config), "library": library(config), "script": script}
            ours, by_library, theirs = side_by_side(commands, folder, given.rounds).values()
            if rows_in(folder / "out/table.csv") != rows_in(folder / "peer.csv"):
                raise SystemExit(f"{name}: the row counts differ")
        ratio = f"{theirs.seconds / ours.seconds:.2f}x"
        row(name, ours.seconds, by_library.seconds, theirs.seconds, ratio, round(ours.megabytes))


if __name__ == "__main__":
    compare("shape", CASES, options(__doc__, CASES))
