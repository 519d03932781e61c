"""Each reader beside the usual pandas call for its format.

Timed twice: as whole processes that read a file and write it as Parquet, and the reading and typing alone.
"""

import gzip
import io
import random
import subprocess

import polars as pl

import samples
from timing import HERE, confirm_equal, heading, options, product, python, row, scratch, set_up, side_by_side

HEADER = [f"{kind}{number}" for number in range(5) for kind in "sn"]
VAR_MAP = [f"{name},{name},{'int' if name[0] == 'n' else 'string'}" for name in HEADER]
READ_START = f"""import sys; sys.path[:1] = [{str(HERE.parent / "src")!r}, {str(HERE)!r}]
from reading_alone import prepared
read = prepared()"""
READ = "read()"


def records(count, seed):
    rng = random.Random(seed)
    words = [f"{rng.choice(['OAK', 'MILL CREEK', 'RIDGE VIEW'])} {number}" for number in range(3000)]
    columns = [rng.choices(words if name[0] == "s" else range(1, 900_000), k=count) for name in HEADER]
    return list(zip(*columns, strict=True))


def parquet(header, rows):
    pl.DataFrame(rows, header, orient="row").write_parquet(data := io.BytesIO())
    return data.getvalue()


def fixed_width(header, rows):
    return "\n".join([*samples.fixed_width(header, rows)[0], ""])


# format: the usual number of rows, the file's name, its writer, and the pandas call
CASES = {
    "csv": (200_000, "a.csv", samples.delimited, "pd.read_csv(path)"),
    "gzip": (
        200_000,
        "a.csv.gz",
        lambda *table: gzip.compress(samples.delimited(*table).encode(), 1),
        "pd.read_csv(path)",
    ),
    "zip": (200_000, "a.zip", lambda *table: samples.zipped({"a.csv": samples.delimited(*table)}), "pd.read_csv(path)"),
    "fixed-width": (400_000, "a.txt", fixed_width, "pd.read_fwf(path, widths={widths}, names={header})"),
    "parquet": (200_000, "a.parquet", parquet, "pd.read_parquet(path)"),
    "xlsx": (20_000, "a.xlsx", samples.xlsx, "pd.read_excel(path)"),
    "xls": (6000, "a.xls", samples.xls, "pd.read_excel(path)"),
    "xlsb": (10_000, "a.xlsb", samples.xlsb, "pd.read_excel(path)"),
    "ods": (3000, "a.ods", samples.ods, "pd.read_excel(path)"),
    "dbf": (
        30_000,
        "a.dbf",
        lambda *table: samples.dbf(*table, "CN" * 5),
        "pd.DataFrame(__import__('dbfread').DBF(path))",
    ),
    "json": (50_000, "a.json", samples.json_list, "pd.read_json(path)"),
    "jsonl": (50_000, "a.jsonl", samples.json_lines, "pd.read_json(path, lines=True)"),
    "xml": (20_000, "a.xml", samples.xml, "pd.read_xml(path)"),
    "dta": (100_000, "a.dta", samples.dta, "pd.read_stata(path)"),
    "sav": (100_000, "a.sav", samples.sav, "pd.read_spss(path)"),
    "xpt": (100_000, "a.xpt", samples.xpt, "pd.read_sas(path, encoding='utf-8')"),
    "sas7bdat": (100_000, "a.sas7bdat", samples.sas7bdat, "pd.read_sas(path, encoding='utf-8')"),
    "html": (5000, "a.html", samples.html_table, "pd.read_html(path, header=0)[0]"),
}


def compare(name, count, given):
    _, file, write, call = CASES[name]
    rows = records(count, given.seed)
    with scratch() as folder:
        content = write(HEADER, rows)
        (folder / "data" / file).write_bytes(content.encode() if isinstance(content, str) else content)
        if name == "fixed-width":
            (folder / "data/a_fdf.txt").write_text(samples.fixed_width(HEADER, rows)[1])
            call = call.format(widths=samples.widths_of(HEADER, rows), header=HEADER)
        del rows, content
        start = f"import pandas as pd; path = 'data/{file}'"
        peer = f"{start}; table = {call}; table.attrs = {{}}; table.to_parquet('peer.parquet')"
        commands = {
            "ours": product(set_up(folder, VAR_MAP, formats="parquet"), "--no-cache"),
            "pandas": python("-c", peer),
        }
        times = side_by_side(commands, folder, given.rounds)
        confirm_equal(pl.read_parquet(folder / "out/table.parquet"), pl.read_parquet(folder / "peer.parquet"), name)
        ours, pandas = (alone(folder, *pair) for pair in ((READ_START, READ), (start, call)))
    return (
        times["ours"].seconds,
        f"{times['pandas'].seconds / times['ours'].seconds:.1f}x",
        ours,
        f"{pandas / ours:.1f}x",
    )


def alone(folder, start, statement):
    """The second of two calls, which leaves imports out; or the first, if it is so slow that they do not count."""
    timed = f"timeit.timeit({statement!r}, {start!r}, number=1)"
    code = f"import timeit; first = {timed}; print(first if first > 10 else {timed})"
    return float(subprocess.run(python("-c", code), cwd=folder, capture_output=True, check=True).stdout)


def spoilt_csv(given):
    """100 MB: clean, with ten broken lines, and in Windows-1252."""
    lines = (
        samples.delimited(HEADER, records(int(1_000_000 * given.scale), given.seed))
        .replace("OAK 7", "PEÑA 7")
        .split("\n")
    )
    broken = [f'"{line}' if number % (len(lines) // 10) == 500 else line for number, line in enumerate(lines)]
    with scratch() as folder:
        commands = {}
        for name, written, encoding in (
            ("clean", lines, "utf-8"),
            ("broken", broken, "utf-8"),
            ("1252", lines, "cp1252"),
        ):
            (folder / name).mkdir()
            (folder / name / "a.csv").write_bytes("\n".join(written).encode(encoding))
            commands[name] = product(
                set_up(folder, VAR_MAP, extra="max-problems: 10", formats="parquet"), "--root-path", name
            )
        size = (folder / "clean/a.csv").stat().st_size / 1e6
        clean, *others = (timed.seconds for timed in side_by_side(commands, folder, given.rounds).values())
    print(
        f"\nA {size:.0f} MB CSV: {clean:.2f} s. With ten broken lines: {others[0] / clean:.2f}x that. "
        f"In Windows-1252: {others[1] / clean:.2f}x."
    )


if __name__ == "__main__":
    given = options(__doc__, [*CASES, "spoilt-csv"])
    heading("format", "rows", "process, s", "against pandas", "reading alone, s", "against pandas")
    for name in (name for name in given.cases if name in CASES):
        count = int(CASES[name][0] * given.scale)
        for rows in (count, count * 10):
            row(name, f"{rows:,}", *compare(name, rows, given))
    if "spoilt-csv" in given.cases:
        spoilt_csv(given)
