"""The three workloads beside hand-written pandas, Polars and DuckDB scripts, with all checks and the report on."""

import json
import shutil
import subprocess

import polars as pl

from timing import HERE, confirm_equal, heading, library, once, options, product, python, row, scratch, side_by_side

WORKLOADS = ("digest", "workbooks", "exports")


def make(workload, folder, scale, seed):
    shutil.rmtree(folder / "data")
    subprocess.run(python(HERE / "workloads.py", workload, folder, "--scale", scale, "--seed", seed), check=True)
    return folder / "config.yaml"


def has_excel_extension():
    probe = "import duckdb; duckdb.sql('LOAD excel')"
    return subprocess.run(python("-c", probe), capture_output=True).returncode == 0


def table(path, like=None):
    if path.suffix == ".parquet":
        return pl.read_parquet(path)
    texts = pl.read_csv(path, infer_schema=False)
    return texts if like is None else texts.with_columns(pl.all().replace("", None))


def report_seconds(folder, workload):
    """What the report adds: importing its code and rendering this run's record, in a fresh process."""
    record = folder / "out" / "runs" / workload / "benchmark" / "run.json"
    code = (
        f"import sys, json, time; sys.path[0] = {str(HERE.parent / 'src')!r}; import processor.api.execution;"
        f"record = json.load(open({str(record)!r})); start = time.perf_counter();"
        "from processor.record.model import typed; from processor.report.page import report_page;"
        "report_page(typed(record)); print(time.perf_counter() - start)"
    )
    return json.loads(subprocess.run(python("-c", code), capture_output=True, check=True).stdout)


def compare(workload, given):
    with scratch() as folder:
        config = make(workload, folder, given.scale, given.seed)
        peers = ["pandas", "polars", *(["duckdb"] if workload != "workbooks" or has_excel_extension() else [])]
        commands = {peer: python(HERE / "peers.py", peer, workload, folder) for peer in peers}
        times = side_by_side({"pandas": commands.pop("pandas")}, folder, 1)
        commands |= {"ours": product(config), "library": library(config)}
        times |= side_by_side(commands, folder, given.rounds)
        suffix = ".parquet" if workload == "exports" else ".csv"
        ours = table(folder / "out" / f"{workload}{suffix}")
        for peer in peers:
            confirm_equal(ours, table(folder / f"peer-{peer}{suffix}", ours), f"{workload} and {peer}")
        best = min(peers[1:], key=lambda peer: times[peer].seconds)
        command = times["ours"]
        row(
            workload,
            command.seconds,
            times["library"].seconds,
            *(times[peer].seconds if peer in times else "no extension" for peer in ("pandas", "polars", "duckdb")),
            f"{times['pandas'].seconds / command.seconds:.1f}x",
            f"{times[best].seconds / command.seconds:.2f}x",
            f"{command.megabytes:.0f} ({times[best].megabytes:.0f})",
            f"{report_seconds(folder, workload) / command.seconds:.1%}",
        )
        if workload == "workbooks":
            once(product(config), folder)

            def edit_var_map(name):
                text = (folder / "var_map.csv").read_text()
                (folder / "var_map.csv").write_text(text.replace("field_", "new_field_").replace("year,int", "year,"))

            again = side_by_side({"again": product(config)}, folder, given.rounds, edit_var_map, is_cold=False)["again"]
            ratios = (f"{times[peer].seconds / again.seconds:.1f}x" for peer in ("pandas", best))
            row("workbooks, after a var_map edit", again.seconds, "", "", "", "", *ratios, f"{again.megabytes:.0f}", "")


def small_run(given):
    with scratch() as folder:
        commands = {
            "ours": product(HERE.parent / "configs/cherokee.yaml", "--output", "out"),
            "polars": python("-c", "import polars"),
        }
        once(commands["ours"], folder)
        times = side_by_side(commands, folder, given.rounds * 4)
    ours, polars = times["ours"].seconds, times["polars"].seconds
    print(
        f"\nCherokee example: {ours:.2f} s. `import polars`: "
        f"{polars:.2f} s, so the limit is {1.5 * polars + 0.3:.2f} s."
    )


if __name__ == "__main__":
    given = options(__doc__, [*WORKLOADS, "cherokee"])
    heading(
        "workload",
        "command, s",
        "library, s",
        "pandas, s",
        "Polars, s",
        "DuckDB, s",
        "against pandas",
        "against the fastest",
        "peak MB (its)",
        "report",
    )
    for name in given.cases:
        small_run(given) if name == "cherokee" else compare(name, given)
