"""Codes, formulas, case lists, PDFs and line pipelines, each beside the script or tool that it replaces."""

import json
import random
import re
import sys
import timeit

import numpy as np
import polars as pl

import samples
from timing import HERE, confirm_equal, heading, options, product, python, row, scratch, set_up, side_by_side

LISTS = {f"c{n}": {f"Text {k} of {n}": f"VALUE_{k % 6}" for k in range(20)} for n in range(5)}


def picks(rng, texts, count):
    return pl.Series(list(texts)).gather(rng.integers(0, len(texts), count))


def texts_of(path):
    return pl.read_csv(path, infer_schema=False).with_columns(pl.all().replace("", None))


def codes(folder, given):
    rng, count = np.random.default_rng(given.seed), int(5_000_000 * given.scale)
    pl.DataFrame({name: picks(rng, pairs, count) for name, pairs in LISTS.items()}).write_csv(folder / "data/a.csv")
    rows = [[name, raw, value] for name, pairs in LISTS.items() for raw, value in pairs.items()]
    (folder / "codes.csv").write_text(samples.delimited(["code_list", "raw", "value"], rows))
    config = set_up(
        folder, [f"{name},{name},,,{name}" for name in LISTS], extra="codes-path: codes.csv", formats="parquet"
    )
    peer = f"""import polars as pl
pairs = [(pl.col(n).replace_strict(m, default=None), pl.col(n).alias(n + '_raw_text')) for n, m in {LISTS}.items()]
columns = [column for pair in pairs for column in pair]
pl.scan_csv('data/a.csv', infer_schema=False).select(columns).sink_parquet('peer.parquet')"""
    times = side_by_side({"ours": product(config), "peer": python("-c", peer)}, folder, given.rounds)
    confirm_equal(pl.read_parquet(folder / "out/table.parquet"), pl.read_parquet(folder / "peer.parquet"), "codes")
    return (
        "the same, as a whole run from CSV to Parquet",
        "Polars `replace_strict`",
        times["ours"].seconds,
        times["peer"].seconds,
    )


def coding_step(folder, given):
    """The coding alone, in this process, on columns that are already in memory."""
    sys.path.insert(0, str(HERE.parent / "src"))
    from processor.config.code_lists import code
    from processor.core.errors import Where
    from processor.values.coding import code_texts

    rng, count = np.random.default_rng(given.seed), int(5_000_000 * given.scale)
    table = pl.DataFrame({name: picks(rng, pairs, count) for name, pairs in LISTS.items()})
    rows = [code(Where("codes"), name, *pair) for name, pairs in LISTS.items() for pair in pairs.items()]

    def ours():
        return pl.DataFrame({name: code_texts(table[name], name, rows, "").values for name in LISTS})

    def peer():
        return (
            table.lazy()
            .select(pl.col(name).replace_strict(pairs, default=None) for name, pairs in LISTS.items())
            .collect()
        )

    confirm_equal(ours(), peer(), "coding")
    times = [[timeit.timeit(step, number=1) for step in (ours, peer)] for _ in range(given.rounds + 2)]
    return f"coding five columns of {count:,} rows", "Polars `replace_strict`", *map(float, np.median(times, axis=0))


# Each beside the Polars expression that gives the same values.
FORMULAS = {
    "total": ("land + building", "c.land + c.building"),
    "share": ("land / (land + building)", "c.land / (c.land + c.building)"),
    "per_acre": ("FLOOR(land / acres)", "(c.land / c.acres).floor()"),
    "due": ("tax * 2 + 15", "c.tax * 2 + 15"),
    "days": ("sold - listed", "(c.sold - c.listed).dt.total_days()"),
    "year": ("EXTRACT(YEAR FROM sold)", "c.sold.dt.year()"),
    "size": (
        "CASE WHEN acres > 50 THEN 'large' ELSE 'small' END",
        "pl.when(c.acres > 50).then(pl.lit('large')).otherwise(pl.lit('small'))",
    ),
    "district": ("SUBSTR(ref, 1, 2)", "c.ref.str.slice(0, 2)"),
    "town": ("UPPER(city)", "c.city.str.to_uppercase()"),
    "built": ("COALESCE(building, 0) > 1000", "c.building.fill_null(0) > 1000"),
}


def parcels(folder, given):
    """A CSV of parcels, and a config with ten formulas over it."""
    rng, count = np.random.default_rng(given.seed), int(5_000_000 * given.scale)
    table = pl.DataFrame({name: rng.integers(1, 10**6, count) for name in ("ref", "land", "building", "tax", "acres")})
    table.with_columns(
        ref=picks(rng, ["NW-", "SE-", "SW-"], count) + pl.col("ref").cast(pl.String),
        tax=(pl.col("tax") / 100).cast(pl.Decimal(12, 2)),
        acres=pl.col("acres") / 10_000,
        city=picks(rng, [f"Place {number}" for number in range(500)], count),
        **{name: pl.Series(rng.integers(10_000, 20_000, count)).cast(pl.Date) for name in ("listed", "sold")},
    ).write_csv(folder / "data/a.csv")
    types = {"ref": "string", "land": "int", "building": "int", "tax": '"decimal(12,2)"', "acres": "float"}
    types |= {"city": "string", "listed": "date", "sold": "date"}
    columns = json.dumps({name: formula for name, (formula, _) in FORMULAS.items()})
    operation = f"{{type: append, files: {{csv: }}, columns: {columns}}}"
    return set_up(folder, [f"{name},{name},{kind}" for name, kind in types.items()], operation=operation)


def formulas(folder, given):
    config = parcels(folder, given)
    peer = f"""import polars as pl
c, types = pl.col, {{'tax': pl.Decimal(12, 2), 'listed': pl.Date, 'sold': pl.Date}}
columns = dict({", ".join(f"{name}={expression}" for name, (_, expression) in FORMULAS.items())})
pl.scan_csv('data/a.csv', schema_overrides=types).with_columns(**columns).sink_csv('peer.csv')"""
    times = side_by_side({"ours": product(config, "--no-cache"), "peer": python("-c", peer)}, folder, given.rounds)
    ours = pl.read_csv(folder / "out/table.csv")
    confirm_equal(ours, pl.read_csv(folder / "peer.csv"), "formulas")
    return f"ten formulas, {ours.height:,} rows", "Polars expressions", times["ours"].seconds, times["peer"].seconds


def case_list(folder, given):
    """adtl is timed on a fiftieth and a tenth of the rows, and its line through them is extended."""
    rng, count = np.random.default_rng(given.seed), int(1_000_000 * given.scale)
    maps = {"gender": {"Male": "male", "Female": "female"}, "outcome": {"Fatal": "death", "Resolved": "recovered"}}
    days = [f"{day}/{month}/2020" for day in range(10, 29) for month in range(1, 13)]
    cases = pl.DataFrame({"id": np.arange(count), "day": picks(rng, days, count), "age": rng.integers(0, 99, count)})
    cases = cases.with_columns(picks(rng, pairs, count).alias(name) for name, pairs in maps.items())
    cases.write_csv(folder / "data/a.csv")
    rows = [[f"my_{name}", raw, value] for name, pairs in maps.items() for raw, value in pairs.items()]
    (folder / "codes.csv").write_text(samples.delimited(["code_list", "raw", "value"], rows))
    var_map = ["id,id,int", "day,date,date", "age,age,int", *(f"{name},{name},,,my_{name}" for name in maps)]
    fields = {"id": {"field": "id"}, "date": {"field": "day", "source_date": "%d/%m/%Y"}, "age": {"field": "age"}}
    fields |= {name: {"field": name, "values": pairs} for name, pairs in maps.items()}
    fields |= {f"{name}_raw_text": {"field": name} for name in maps}
    about = {"name": "peer", "description": "Cases", "tables": {"cases": {"kind": "oneToOne"}}}
    (folder / "spec.json").write_text(json.dumps({"adtl": about, "cases": fields}))
    commands = {"ours": product(set_up(folder, var_map, extra="codes-path: codes.csv"))}
    for part in (count // 50, count // 10):
        cases.head(part).write_csv(folder / f"{part}.csv")
        commands[part] = python(
            "-c", f"import adtl; adtl.Parser('spec.json', quiet=True).parse('{part}.csv').save('peer')"
        )
    ours, few, more = (measure.seconds for measure in side_by_side(commands, folder, given.rounds).values())
    confirm_equal(
        texts_of(folder / "out/table.csv").head(count // 10), texts_of(folder / "peer-cases.csv"), "case list"
    )
    return f"a case list, {count:,} rows", "adtl (extended from a part)", ours, few + (more - few) * 49 / 4


def pdfs(folder, given):
    rng, header = random.Random(given.seed), ["County", *(f"Count {letter}" for letter in "ABCDEFGHIJ")]
    for number in range(int(40 * given.scale)):
        rows = [[f"Place {n}", *(rng.randrange(900) for _ in header[1:])] for n in range(160)]
        (folder / f"data/{number:03}.pdf").write_bytes(samples.pdf(header, rows))
    config = set_up(folder, [f"{name},{name},{'string' if name == 'County' else 'int'}" for name in header])
    peer = f"""import csv, glob, pdfplumber
with open('peer.csv', 'w', newline='') as file:
    out = csv.writer(file)
    out.writerow({header})
    for path in sorted(glob.glob('data/*.pdf')):
        with pdfplumber.open(path) as pdf:
            for page in pdf.pages:
                out.writerows(page.extract_table()[1:])"""
    times = side_by_side({"ours": product(config, "--no-cache"), "peer": python("-c", peer)}, folder, given.rounds)
    confirm_equal(texts_of(folder / "out/table.csv"), texts_of(folder / "peer.csv"), "PDFs")
    return f"{number + 1} PDFs of four pages", "a pdfplumber loop", times["ours"].seconds, times["peer"].seconds


def lines(folder, given):
    """A printed ledger, through the steps that Asheville's needs."""
    rng, count = random.Random(given.seed), int(1_000_000 * given.scale)

    def line():
        code = f"6260-90-{rng.randrange(10, 99)}-900-0000-00000-00000-000-{rng.randrange(400_000, 600_000)}"
        return (
            f"{code}- Rents - Equipment Rental          ,{','.join(str(rng.randrange(10**6)) for _ in range(6))},75.50%"
        )

    (folder / "ledger.csv").write_text(
        "".join(rng.choice([line(), line(), line(), "900,Administration,,,,,,"]) + "\n" for _ in range(count))
    )
    steps = HERE.parent / "configs/public/asheville_actuals.lines.yaml"
    select, pattern = re.findall(r"'(\^.*)'", steps.read_text())
    peer = rf"""import re
select, transform = re.compile({select!r}), re.compile({pattern!r})
with open('ledger.csv') as lines, open('peer.csv', 'w') as out:
    for line in lines:
        if select.search(line):
            cells = transform.sub(r'\6,\1,\3,\4,\2,\5', line.rstrip('\n')).split(',')
            out.write(','.join([cells[n] for n in (0, 9, 1, 2, 3, 4, 5)]) + '\n')"""
    ours = python(HERE.parent / "src/processor", "lines", "ledger.csv", "ours.csv", "--instructions", steps)
    times = side_by_side({"ours": ours, "peer": python("-c", peer)}, folder, given.rounds)
    if (folder / "ours.csv").read_text() != (folder / "peer.csv").read_text():
        raise SystemExit("lines: the outputs differ")
    return f"a pipeline, {count:,} lines", "a Python `re` loop", times["ours"].seconds, times["peer"].seconds


CASES = {
    "coding": coding_step,
    "codes": codes,
    "formulas": formulas,
    "case-list": case_list,
    "pdfs": pdfs,
    "lines": lines,
}

if __name__ == "__main__":
    given = options(__doc__, CASES)
    heading("job", "peer", "s", "peer, s", "against it")
    for name in given.cases:
        with scratch() as folder:
            job, peer, ours, theirs = CASES[name](folder, given)
        row(job, peer, ours, theirs, f"{theirs / ours:.2f}x")
