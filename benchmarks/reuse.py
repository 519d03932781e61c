"""The usual run, after a small change, beside the fastest script, which must do everything again."""

import shutil

import polars as pl

from main_job import make
from timing import HERE, heading, options, product, python, row, scratch, side_by_side


def change_a_byte(folder):
    """The last digit of the first owner's last number, to and fro."""
    with open(folder / "data/digest2021/d_owner.txt", "r+b") as file:
        place = file.readline().index(b"2021") + len("2021") + 22 + 9
        file.seek(place)
        digit = b"1" if file.read(1) != b"1" else b"2"
        file.seek(place)
        file.write(digit)


def rows_in(path):
    if path.suffix == ".csv":
        return pl.scan_csv(path, infer_schema=False).select(pl.len()).collect().item()
    return pl.scan_parquet(path).select(pl.len()).collect().item()


def compare(name, config, output, change, rounds):
    folder = config.parent
    commands = {peer: python(HERE / "peers.py", peer, "digest", folder) for peer in ("polars", "duckdb")}
    times = side_by_side(
        commands | {"ours": product(config)}, folder, rounds, lambda name: name == "ours" and change(), is_cold=False
    )
    if rows_in(folder / "out" / output) != rows_in(folder / "peer-polars.csv"):
        raise SystemExit(f"{name}: the row counts differ")
    ours, best = times["ours"].seconds, min(times[peer].seconds for peer in commands)
    row(name, ours, best, f"{best / ours:.1f}x")


def run_once(config):
    side_by_side({"first": product(config)}, config.parent, 1, is_cold=False)


def three_years(given):
    with scratch() as folder:
        config = make("digest", folder, 3 * given.scale, given.seed)
        run_once(config)
        compare("digest at scale 3, nothing changed", config, "digest.csv", lambda: None, given.rounds)
        compare(
            "the same, one of three years changed", config, "digest.csv", lambda: change_a_byte(folder), given.rounds
        )


def twenty_years(given):
    with scratch() as folder:
        config = make("digest", folder, given.scale, given.seed)
        model = (folder / "data/digest2020").rename(folder / "model")
        shutil.rmtree(folder / "data")
        for year in range(2002, 2023):
            shutil.copytree(model, folder / f"data/digest{year}")
            for path in (folder / f"data/digest{year}").glob("*[!f].txt"):
                path.write_bytes(path.read_bytes().replace(b"  2020", f"  {year}".encode()))
        text = config.read_text().replace('["2020", "2021", "2022"]', "'20\\d\\d'")

        def add_the_last_year():
            (folder / "data/digest2022").rename(folder / "later")
            run_once(config)
            (folder / "later").rename(folder / "data/digest2022")

        for name, formats, output in (
            ("CSV", "[csv]", "digest.csv"),
            ("partitioned Parquet", "[parquet]\n  partition-by: [tax_year]", "digest.parquet"),
        ):
            config.write_text(text.replace("[csv]", formats))
            compare(f"20 years and one more added, to {name}", config, output, add_the_last_year, given.rounds)


CASES = {"three-years": three_years, "twenty-years": twenty_years}

if __name__ == "__main__":
    given = options(__doc__, CASES)
    heading("run", "command, s", "the fastest script, s", "against it")
    for case in given.cases:
        CASES[case](given)
