import datetime
import json
import os
import random
import signal
import sqlite3
import subprocess
import time
from contextlib import closing
from decimal import Decimal

import openpyxl
import polars as pl
import pytest

import processor
import samples
from conftest import COMMAND, UNLIMITED
from processor.outputs import xlsx

HEADER = ["s", "i", "f", "m", "d", "t", "b"]
ROWS = [
    ["=1+1", 9007199254740993, 0.1 + 0.2, "12.50", "2020-01-02", "2020-01-02 03:04:05", "y"],
    ["007", None, None, None, "1850-01-02", None, "n"],
    ["<r>x</r>", 1, 2, 3, None, None, None],
]
FILES = {"a.csv": samples.delimited(HEADER, ROWS)}
TYPES = ["string", "int", "float", "decimal(5,2)", "date", "datetime", "bool"]
MAP = [f'{name},{name},"{kind}",all,About {name}' for name, kind in zip(HEADER, TYPES, strict=True)]


def set_up(project, formats, more=""):
    return project.set_up(FILES, MAP, head=",description", output=f"formats: [{formats}], {more}")


@pytest.mark.parametrize("kind", ["csv", "parquet", "sqlite"])
def test_load_gives_back_exactly_what_a_run_made(project, kind):
    config = set_up(project, kind)
    made = processor.run(config).to_polars()
    assert made.row(0)[:5] == ("=1+1", 9007199254740993, 0.1 + 0.2, Decimal("12.50"), datetime.date(2020, 1, 2))
    (project.folder / "data/a.csv").unlink()
    loaded = processor.load(config).to_polars()
    assert (loaded.schema, loaded.rows()) == (made.schema, made.rows())


def test_a_second_run_gives_the_same_bytes(project):
    rows = [[n % 5000, f"text {n % 977}", n / 7] for n in range(150_000)]
    files = {
        "a.csv": samples.delimited(["k", "s", "x"], rows),
        "b.csv": samples.delimited(["k", "y"], [[n, n] for n in range(9000)]),
    }
    var_map, operation = (
        ["k,k,int,", "s,s,,", "x,x,float,", "y,y,int,"],
        "m: {type: merge, key: k, files: {a.csv: , b.csv: }}",
    )
    project.set_up(files, var_map, operation, output="formats: [csv, parquet]")
    outputs = []
    for workers in ("1", "3"):
        assert project.again("--workers", workers, "--no-cache").status == 0
        outputs.append([(project.folder / "out" / name).read_bytes() for name in ("t.csv", "t.parquet")])
    assert outputs[0] == outputs[1]


def test_parquet_holds_the_descriptions(project):
    processor.run(set_up(project, "parquet"))
    assert json.loads(pl.read_parquet_metadata("out/t.parquet")["descriptions"])["m"] == "About m"


def test_partitions_replace_the_earlier_ones(project):
    config = set_up(project, "parquet", "partition-by: s")
    processor.run(config)
    project.write("data/a.csv", samples.delimited(HEADER, [["../x", 1, *[None] * 5], [None, 2, *[None] * 5]]))
    processor.run(config)
    assert len(os.listdir("out/t.parquet")) == 2
    assert processor.load(config).to_polars().sort("i")["s"].to_list() == ["../x", None]


def test_xlsx_keeps_text_as_text_and_goes_on_to_more_sheets(project, monkeypatch):
    monkeypatch.setattr(xlsx, "SHEET_ROWS", 3)
    config = set_up(project, "xlsx")
    processor.run(config)
    first, second = openpyxl.load_workbook("out/t.xlsx")
    assert (first["A2"].value, first["A2"].data_type, first["A3"].value) == ("=1+1", "s", "007")
    assert [cell.value for cell in first[2]][1:5] == [
        "9007199254740993",
        0.1 + 0.2,
        12.5,
        datetime.datetime(2020, 1, 2),
    ]
    assert [row[0] for row in second.values] == ["s", "<r>x</r>"]
    assert processor.load(config).to_polars()["d"][1] == datetime.date(1850, 1, 2)


def test_sqlite_replaces_its_table_and_keeps_the_others(project):
    project.set_up({"a.csv": "a\n1\n"}, ['a,"x"") --",int,'], output="formats: sqlite")
    project.again()
    with closing(sqlite3.connect("out/t.sqlite")) as database:
        database.executescript("CREATE TABLE mine (a); INSERT INTO mine VALUES (5)")
        project.write("data/a.csv", "a\n2\n")
        project.again()
        assert database.execute("SELECT * FROM t, mine").fetchall() == [(2, 5)]


def test_problems_csv_is_inert_and_the_data_is_exact(project):
    ran = project.run({"a.csv": "s,n\n=cmd(),@SUM(1)\nx,-1.5\n"}, ["s,s,,", "n,n,int,"], extra=UNLIMITED)
    assert (ran.column("s"), [problem["raw"] for problem in ran.problems]) == (["=cmd()", "x"], ["'@SUM(1)", "-1.5"])


@pytest.mark.parametrize("start", "=+-@")
def test_each_sign_of_a_formula_is_made_inert_alone(project, start):
    ran = project.run({"a.csv": f"s,n\nx,1\ny,{start}A1\nz,2\n"}, ["s,s,,", "n,n,int,"], extra=UNLIMITED)
    assert [problem["raw"] for problem in ran.problems] == [f"'{start}A1"]


@pytest.mark.parametrize("first_year", [1001, 1969, 9990])
@pytest.mark.parametrize("fraction", [0, 250_000])
def test_many_dates_and_times_are_written_as_a_few_are(project, first_year, fraction):
    rng, start = random.Random(first_year), datetime.datetime(first_year, 1, 1)
    moments = [start + datetime.timedelta(seconds=rng.randrange(10**8)) for _ in range(1000)]
    moments[1:3] = None, start.replace(microsecond=fraction)
    few = pl.DataFrame({"t": moments}).with_columns(d=pl.col("t").dt.date(), n=1)
    project.set_up({"a.parquet": b""}, ["t,t,datetime", "d,d,date", "n,n,int"])
    tables = []
    for rows in (few, pl.concat([few] * 101)):
        rows.write_parquet("data/a.parquet")
        tables.append(project.again().rows)
    assert tables[1] == tables[0] * 101


def test_an_unwritable_folder(project):
    project.write("file", "")
    project.set_up(FILES, MAP, head=",description")
    project.again("--output", "file/out").failed(2, "cannot write to file/out", "choose another")


def test_if_one_format_cannot_be_published_none_is(project):
    set_up(project, "csv, sqlite")
    before = project.again().table
    project.write("out/t.sqlite", "no database" * 100)
    project.write("data/a.csv", samples.delimited(HEADER, ROWS[:1]))
    project.again().failed(2, "cannot write")
    assert len((project.folder / "out/t.csv").read_text().splitlines()) == len(before)


def test_a_run_killed_while_writing_leaves_the_earlier_output_whole(project):
    stall = (
        "import time, pandas\ndef slow(path):\n    if 'z' in path[-5:]:\n        time.sleep(60)\n    return "
        "pandas.read_csv(path)"
    )
    project.write("parsers/slow.py", stall)
    before = project.run({"a.csv": "n\n1\n"}, ["n,n,int,"], parser="slow").table
    project.write("data/b.csv", "n\n" + "7\n" * 600_000)
    last = project.write("data/z.csv", "n\n2\n")
    with subprocess.Popen([*COMMAND, "config.yaml"]) as process:
        deadline = time.monotonic() + 50
        while not any(path.stat().st_size > 1000 for path in project.folder.glob("out/.staging-*/t.csv")):
            assert time.monotonic() < deadline and process.poll() is None
            time.sleep(0.05)
        process.send_signal(getattr(signal, "SIGKILL", signal.SIGTERM))
    assert (project.folder / "out/t.csv").read_text().split() == [row[0] for row in before]
    last.unlink()
    assert len(project.again().rows) == 600_001
    assert not list(project.folder.glob("out/.staging-*"))


def test_two_runs_at_once_both_publish_whole(project):
    project.set_up(
        {"a.xlsx": samples.xlsx(["n"], [[n] for n in range(5000)])}, ["n,n,int,"], output="formats: [csv, parquet]"
    )
    runs = [subprocess.Popen([*COMMAND, "config.yaml", "r"]) for _ in range(3)]
    assert [run.wait() for run in runs] == [0, 0, 0]
    assert pl.read_csv("out/t.csv").equals(pl.read_parquet("out/t.parquet"))
    assert len(project.again().rows) == 5000


def test_the_record_of_a_failed_run(project):
    ran = project.values(["x"], "int")
    assert (ran.record["status"], ran.record["format"], ran.record["inputs"][0]["size"]) == ("failed", 1, 10)
    assert "polars" in ran.record["versions"]
    assert sorted(os.listdir("out/runs/t/r")) == ["problems.csv", "report.html", "run.json", "run.log"]
    project.command("config.yaml", "../r").failed(2, "run name")


@pytest.fixture
def s3(monkeypatch):
    import s3fs
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    settings = {
        "AWS_ENDPOINT_URL": "http://{}:{}".format(*server.get_host_and_port()),
        "AWS_DEFAULT_REGION": "us-east-1",
    }
    settings |= {"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test", "AWS_EC2_METADATA_DISABLED": "true"}
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    files = s3fs.S3FileSystem(use_listings_cache=False)
    files.mkdir("bucket")
    yield files
    server.stop()


def test_s3(project, s3):
    config = set_up(project, "csv, parquet, sqlite", "partition-by: b")
    for name in ("first", "second"):
        project.command(config, name, "--output", "s3://bucket/tables").failed(0, "s3://bucket/tables/t.csv")
        project.write("data/a.csv", samples.delimited(HEADER, ROWS[:1]))
    assert s3.cat("bucket/tables/t.csv").count(b"\n") == 2
    assert b"Rows went from 3 to 1" in s3.cat("bucket/tables/runs/t/second/report.html")
    assert not [path for path in s3.find("bucket") if ".staging" in path]
    assert processor.load(config, output="s3://bucket/tables").to_polars().height == 1
    project.command(config, "--output", "s3://no-such-bucket/x").failed(2, "cannot use s3://no-such-bucket/x")
