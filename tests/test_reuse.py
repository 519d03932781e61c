"""A run that reuses earlier work gives the output, the ledger and the problems of one that does not."""

import os
import random
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import processor
import samples
from conftest import UNLIMITED
from processor.outputs.destination import Destination

MAP = ["id,id,int,", "x,x,float,", "y,y,,", "_group,year,int,a.csv", "sex,sex,,,gender", "name,name,,"]
CODES = "code_list,raw,value\ngender,W,FEMALE\n"
PARSER = "import pandas\ndef table(path):\n    return pandas.read_csv(path, dtype=str).assign(y='{}')\n"
LAYOUT = "id C 2 0\nname C {} 0\nrest C {} 0\n"
JOBS = {
    "append": "s: {type: append, groups: '20\\d\\d', files: {/a: , /b: }}",
    "merge": """
        m: {type: merge, groups: '20\\d\\d', key: id, join-type: left, files: {/a: , /b: , names: }, include: id <> 3}
        s: {type: append, files: {m: }, checks: {assert: x < 9, warn: {small: x < 5}}}""",
    "sorted": "s: {type: append, groups: '20\\d\\d', files: {/a: , /b: table}, sort: x}",
    "custom": "s: {type: append, groups: '20\\d\\d', files: {/a: , /b: table}}",
    "pivot": "s: {type: pivot, groups: '20\\d\\d', files: {/a: }, key: [id, year], names-from: sex, values-from: x}",
}
OUTPUTS = [
    "csv",
    "parquet",
    "csv, parquet",
    "csv, xlsx",
    "csv, sqlite",
    "parquet], partition-by: [year",
    "csv, parquet], partition-by: [id",
]


def write_year(project, rng, year):
    rows = [[n, rng.choice([1.5, 0.1 + 0.2, 9.25, "bad", None]), rng.choice("MWQ")] for n in range(rng.randint(1, 6))]
    project.write(f"data/{year}/a.csv", samples.delimited(["id", "x", "sex"], rows))
    texts = [[n, rng.choice(['a "b", c', "two\nlines", "007", None])] for n in range(rng.randint(1, 4))]
    project.write(f"data/{year}/b.csv", samples.delimited(["id", "y"], [*texts, [7, year]]))


def change_a_byte(path, old, new):
    """With the size and the time kept."""
    status = path.stat()
    path.write_bytes(path.read_bytes().replace(old, new, 1))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def killed(project, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Destination, "publish", interrupt)
        assert project.command("config.yaml", "r").status == 130


def edit(project, rng, monkeypatch):
    years = sorted(Path("data").glob("20*"))
    outputs = [
        path
        for path in sorted(Path("out").glob("t.*/**/*.parquet")) + sorted(Path("out").glob("t.[cpx]*"))
        if path.is_file()
    ]
    rng.choice(
        [
            lambda: None,
            lambda: change_a_byte(rng.choice(years) / "a.csv", b"\n0,", b"\n8,"),
            lambda: write_year(project, rng, rng.randint(2010, 2030)),
            lambda: len(years) > 1 and shutil.rmtree(rng.choice(years)),
            lambda: change_a_byte(Path("map.csv"), b"y,y,", b"y,z,"),
            lambda: change_a_byte(Path("codes.csv"), b",W,", b",Q,"),
            lambda: project.write("data/names_fdf.txt", LAYOUT.format(2, 2)),
            lambda: project.write("parsers/p.py", PARSER.format(rng.randrange(99))),
            lambda: change_a_byte(path := rng.choice(outputs), path.read_bytes()[-30:][:1], b"7"),
            lambda: (path := rng.choice(outputs)).write_bytes(path.read_bytes() + b"1,2\n"),
            lambda: rng.choice(outputs).unlink(),
            lambda: (write_year(project, rng, 2021), killed(project, monkeypatch)),
        ]
    )()


def published(ran, folder):
    files = {str(path.relative_to(folder)): path for path in folder.rglob("*") if path.is_file()}
    contents = {
        name: path.read_bytes() for name, path in files.items() if name.startswith("t.") and "sqlite" not in name
    }
    if "t.sqlite" in files:
        with closing(sqlite3.connect(files["t.sqlite"])) as database:
            contents["rows"] = database.execute("SELECT * FROM t").fetchall()
    record = ran.record
    filled = [(column["name"], column["filled"]) for column in record["output"]["columns"]]
    said = [record[key] for key in ("ledger", "problems", "unmapped", "warnings", "drift", "repeats")]
    return contents, filled, said, files["runs/t/r/problems.csv"].read_bytes()


def set_up(project, rng, job, output):
    project.write("codes.csv", CODES)
    project.write("parsers/p.py", PARSER.format("p"))
    for year in (2020, 2021, 2022):
        write_year(project, rng, year)
    files = {"names.txt": " 0oak1\n 1elm2\n", "names_fdf.txt": LAYOUT.format(3, 1)}
    extra = f"{UNLIMITED}\ncodes-path: codes.csv"
    return project.set_up(files, MAP, JOBS[job], head=",codes", extra=extra, output=f"formats: [{output}]")


@pytest.mark.parametrize("seed", range(int(os.environ.get("REUSE_SEEDS", 14))))
def test_no_edit_leaves_anything_stale(project, monkeypatch, seed):
    rng = random.Random(seed)
    monkeypatch.setattr("processor.outputs.stretches._HASHED_AT_ONCE", rng.choice([16, 1 << 20]))
    config = set_up(project, rng, list(JOBS)[seed % len(JOBS)], OUTPUTS[seed % len(OUTPUTS)])
    processor.run(config, "r")
    for _ in range(5):
        edit(project, rng, monkeypatch)
        if rng.random() < 0.5:
            project.again().failed(0)
            reused = processor.load(config)
        else:
            reused = processor.run(config, "r")
        fresh = processor.run(config, "r", output="fresh", cache=False)
        assert published(reused, Path("out")) == published(fresh, Path("fresh"))
        if reused.tables:
            assert reused.to_polars().equals(fresh.to_polars()) and reused.table("s").equals(fresh.table("s"))


@pytest.mark.parametrize("output", OUTPUTS)
@pytest.mark.parametrize(("job", "reused"), [("append", [6, 5, 6]), ("merge", [7, 4, 6])])
def test_only_what_has_changed_is_read(project, job, reused, output):
    rng = random.Random(0)
    set_up(project, rng, job, output)
    assert "eused" not in project.again().text
    assert project.again().failed(0, "eused").record["reuse"]["files"] == reused[0]
    change_a_byte(Path("data/2021/a.csv"), b"\n0,", b"\n8,")
    assert project.again().record["reuse"]["files"] == reused[1]
    write_year(project, rng, 2019)
    assert project.again().record["reuse"]["files"] == reused[2]
    assert project.again("--no-cache").record["reuse"] == {"files": 0, "rows": 0}


def test_unchanged_partitions_stay(project):
    set_up(project, random.Random(0), "merge", "parquet], partition-by: [year")
    project.again()
    before = {path.parent.name: path.stat().st_ino for path in Path("out/t.parquet").rglob("*.parquet")}
    change_a_byte(Path("data/2021/a.csv"), b"\n0,", b"\n8,")
    project.again()
    after = {path.parent.name: path.stat().st_ino for path in Path("out/t.parquet").rglob("*.parquet")}
    assert [name for name in sorted(before) if before[name] != after[name]] == ["year=2021"]


def test_one_county_of_a_state(project):
    for county in ("oak", "elm"):
        project.write(f"{county}/a.csv", f"n\n{len(county)}\n-1\n")
        operation = "s: {type: append, files: {csv: }}"
        project.write(
            f"{county}.yaml", f"name: {county}\nroot-path: {county}\nvar-map-path: map.csv\noperations: {{{operation}}}"
        )
    project.write("map.csv", "old_name,new_name,data_type\nn,n,int\n")
    operation = "s: {type: append, files: {oak.yaml: config, elm.yaml: config}, checks: {assert: n > %d}}"
    project.write("state.yaml", f"name: state\n{UNLIMITED}\noperations: {{{operation % 0}}}")
    processor.run("state.yaml")
    project.write("elm/a.csv", "n\n5\n")
    result = processor.run("state.yaml")
    assert result.to_polars().rows() == [(3, "oak"), (-1, "oak"), (5, "elm")] and result.record["reuse"]["rows"] == 2
    assert processor.load("oak.yaml").record["reuse"] == {"files": 1, "rows": 2}
    project.write("state.yaml", f"name: state\n{UNLIMITED}\noperations: {{{operation % 4}}}")
    assert processor.run("state.yaml").problems.select("file", "line").rows() == [("a.csv", 2), ("a.csv", 3)]


def test_a_result_does_not_make_a_reused_table_from_files_that_have_changed(project):
    config = project.set_up({"a.csv": "n\n1\n"}, ["n,n,int,"])
    processor.run(config)
    result = processor.run(config)
    project.write("data/a.csv", "n\n2\n")
    assert result.to_polars().rows() == [(1,)]
    with pytest.raises(processor.DataError, match="changed since the run"):
        result.table("stack")
