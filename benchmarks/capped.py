"""A file, and a merge, that are larger than the memory that the run may use. It needs Linux's prlimit."""

import numpy as np
import polars as pl

from shapes import table
from timing import heading, options, product, row, scratch, set_up, side_by_side

CAP = 2 * 10**9
BLOCK_ROWS = 1_000_000
TEXT = "a description of some length, as a deed or a charge has one"


def write(path, rng, size, names):
    """Keys are unique, and in another order in each file."""
    with path.open("wb") as file:
        for block in rng.permutation(max(1, int(size / (BLOCK_ROWS * (len(TEXT) + 33))))):
            rows = table(rng, BLOCK_ROWS, rng.permutation(BLOCK_ROWS) + block * BLOCK_ROWS)
            rows.with_columns(pl.col("s") + " " + TEXT).rename(names).write_csv(file, include_header=not file.tell())


def one_file(folder, rng, scale):
    write(folder / "data/a.csv", rng, 6e9 * scale, {})
    return set_up(folder, ["k,k,int", "s,s,string", "n,n,int"], formats="parquet")


def merge(folder, rng, scale):
    write(folder / "data/a.csv", rng, 3e9 * scale, {})
    write(folder / "data/b.csv", rng, 3e9 * scale, {"s": "t", "n": "m"})
    var_map = ["k,k,int", "s,s,string", "n,n,int", "t,t,string", "m,m,int"]
    return set_up(folder, var_map, operation="{type: merge, key: k, files: {a.csv: , b.csv: }}", formats="parquet")


def checksum(folder):
    """It depends on the order of the rows."""
    rows = pl.scan_parquet(folder / "out/table.parquet").with_row_index()
    return rows.select(pl.len(), (pl.struct(pl.all()).hash() % 1_000_003).sum()).collect(engine="streaming").row(0)


CASES = {"one-file": one_file, "merge": merge}

if __name__ == "__main__":
    given = options(__doc__, CASES)
    heading("job", "input, GB", "uncapped, s", "MB", "under a 2 GB cap, s", "MB", "time")
    for name in given.cases:
        with scratch() as folder:
            command = product(CASES[name](folder, np.random.default_rng(given.seed), given.scale), "--no-cache")
            size = sum(path.stat().st_size for path in (folder / "data").iterdir())
            free = side_by_side({name: command}, folder, given.rounds)[name]
            expected = checksum(folder)
            capped = side_by_side({name: ["prlimit", f"--data={CAP}", *command]}, folder, given.rounds)[name]
            if checksum(folder) != expected:
                raise SystemExit(f"{name}: the tables differ")
        measures = (cell for run in (free, capped) for cell in (run.seconds, round(run.megabytes)))
        row(name, size / 1e9, *measures, f"{capped.seconds / free.seconds:.2f}x")
