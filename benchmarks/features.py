"""Codes, case lists, PDFs and line pipelines, each beside the script or tool that it replaces."""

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
    pl.DataFrame({name: picks(rng, own, count) for name, own in LISTS.items()}).write_csv(folder / "data/a.csv")
    rows = [[name, raw, value] for name, own in LISTS.items() for raw, value in own.items()]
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
    table = pl.DataFrame({name: picks(rng, own, count) for name, own in LISTS.items()})
    rows = [code(Where("codes"), name, *pair) for name, own in LISTS.items() for pair in own.items()]

    def ours():
        return pl.DataFrame({name: code_texts(table[name], name, rows, "").values for name in LISTS})

    def peer():
        return (
            table.lazy().select(pl.col(name).replace_strict(own, default=None) for name, own in LISTS.items()).collect()
        )

    confirm_equal(ours(), peer(), "coding")
    times = [[timeit.timeit(step, number=1) for step in (ours, peer)] for _ in range(given.rounds + 2)]
    return f"coding five columns of {count:,} rows", "Polars `replace_strict`", *map(float, np.median(times, axis=0))


def case_list(folder, given):
    """adtl is timed on a fiftieth and a tenth of the rows, and its line through them is extended."""
    rng, count = np.random.default_rng(given.seed), int(1_000_000 * given.scale)
    maps = {"gender": {"Male": "male", "Female": "female"}, "outcome": {"Fatal": "death", "Resolved": "recovered"}}
    days = [f"{day}/{month}/2020" for day in range(10, 29) for month in range(1, 13)]
    cases = pl.DataFrame({"id": np.arange(count), "day": picks(rng, days, count), "age": rng.integers(0, 99, count)})
    cases = cases.with_columns(picks(rng, own, count).alias(name) for name, own in maps.items())
    cases.write_csv(folder / "data/a.csv")
    rows = [[f"my_{name}", raw, value] for name, own in maps.items() for raw, value in own.items()]
    (folder / "codes.csv").write_text(samples.delimited(["code_list", "raw", "value"], rows))
    var_map = ["id,id,int", "day,date,date", "age,age,int", *(f"{name},{name},,,my_{name}" for name in maps)]
    fields = {"id": {"field": "id"}, "date": {"field": "day", "source_date": "%d/%m/%Y"}, "age": {"field": "age"}}
    fields |= {name: {"field": name, "values": own} for name, own in maps.items()}
    fields |= {f"{name}_raw_text": {"field": name} for name in maps}
    about = {"name": "peer", "description": "Cases", "tables": {"cases": {"kind": "oneToOne"}}}
    (folder / "spec.json").write_text(json.dumps({"adtl": about, "cases": fields}))
    commands = {"ours": product(set_up(folder, var_map, extra="codes-path: codes.csv"))}
    for part in (count // 50, count // 10):
        cases.head(part).write_csv(folder / f"{part}.csv")
        commands[part] = python(
            "-c", f"import adtl; adtl.Parser('spec.json', quiet=True).parse('{part}.csv').save('peer')"
        )
    ours, few, more = (own.seconds for own in side_by_side(commands, folder, given.rounds).values())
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


CASES = {"coding": coding_step, "codes": codes, "case-list": case_list, "pdfs": pdfs, "lines": lines}

if __name__ == "__main__":
    given = options(__doc__, CASES)
    heading("job", "peer", "s", "peer, s", "against it")
    for name in given.cases:
        with scratch() as folder:
            job, peer, ours, theirs = CASES[name](folder, given)
        row(job, peer, ours, theirs, f"{theirs / ours:.2f}x")
