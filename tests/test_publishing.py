import io
import itertools
import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import polars as pl
import pytest

import postgres_server
import processor
from conftest import UNLIMITED

OLD, NEW = [1, 2], [3, 4, 5]
JOURNAL = Path("out/t.unfinished.json")


def set_up(project, numbers, formats="csv, parquet, sqlite", more=""):
    rows = "".join(f"{number},{number % 2}\n" for number in numbers)
    return project.set_up({"a.csv": f"n,k\n{rows}"}, ["n,n,int,", "k,k,int,"], output=f"formats: [{formats}], {more}")


def published():
    """The numbers in each output, and the rows that the record speaks of."""
    with closing(sqlite3.connect("out/t.sqlite")) as database:
        in_database = [number for (number,) in database.execute("SELECT n FROM t")]
    tables = [pl.read_csv("out/t.csv"), pl.read_parquet("out/t.parquet")]
    records = [json.loads(Path("out/runs/t", name).read_text()) for name in ("published.json", "r/run.json")]
    rows = {record["output"]["rows"] for record in records if record["output"]}
    return [*(sorted(table["n"]) for table in tables), in_database, rows]


def all_of(numbers):
    return [numbers, numbers, numbers, {len(numbers)}]


@pytest.fixture
def stop(project):
    """Gives the exit status and the message of a run that gets a signal before its nth step."""
    if sys.platform != "linux":
        pytest.skip("needs fork")
    command, started = [sys.executable, Path(__file__).with_name("stopping.py")], []

    def run(name, step, *options):
        if not started:
            started.append(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True))
        print(name, step, "config.yaml", "r", *options, file=started[0].stdin, flush=True)
        return int(started[0].stdout.readline()), Path("said.txt").read_text()

    yield run
    for process in started:
        process.communicate()


@pytest.fixture
def reset(project):
    """Puts back the outputs of a first run. The second has other rows, and turns the Parquet file into a folder."""
    set_up(project, OLD)
    assert project.again().status == 0
    shutil.copytree("out", "first")
    set_up(project, NEW, more="partition-by: k")

    def put_back():
        shutil.rmtree("out")
        shutil.copytree("first", "out")

    return put_back


def killed_halfway(stop):
    assert stop("SIGKILL", 7)[0] == -signal.SIGKILL and JOURNAL.exists()


def test_after_a_kill_at_any_step_the_outputs_are_of_one_run(project, stop, reset):
    endings = []
    for step in itertools.count():
        reset()
        if stop("SIGKILL", step)[0] == 0:
            break
        expected = NEW if JOURNAL.exists() else OLD
        assert JOURNAL.exists() or published() == all_of(OLD)
        assert sorted(processor.load("config.yaml").to_polars()["n"]) == expected
        assert published() == all_of(expected) and not JOURNAL.exists()
        endings.append(expected)
    assert endings.count(OLD) >= 2 and endings.count(NEW) >= 12


def test_a_signal_at_any_step_gives_a_true_message(project, stop, reset):
    messages = set()
    for step, name in enumerate(itertools.cycle(["SIGINT", "SIGTERM"])):
        reset()
        status, said = stop(name, step)
        if status == 0:
            break
        assert status == 130 and published() == all_of(OLD if "as they were" in said else NEW)
        assert not JOURNAL.exists() and not list(Path("out").glob(".staging*"))
        messages.add(said)
    assert messages == {"Interrupted. Earlier outputs are as they were.\n", "Interrupted. t was published in full.\n"}


def test_a_run_that_fails_still_finishes_the_one_before_and_says_so(project, stop, reset):
    killed_halfway(stop)
    project.write("data/a.csv", "n,k\nx,1\n")
    project.again().failed(1, "t is now that of the run r, which had stopped halfway")
    assert published() == all_of(NEW) and not list(Path("out").glob(".staging*"))


def test_a_kill_while_finishing_is_finished_too(project, stop, reset):
    killed_halfway(stop)
    assert stop("SIGKILL", 1)[0] == -signal.SIGKILL
    processor.load("config.yaml")
    assert published() == all_of(NEW)


def test_another_table_in_the_folder_leaves_a_half_done_one_alone(project, stop, reset):
    killed_halfway(stop)
    project.write("other.yaml", Path("config.yaml").read_text().replace("name: t", "name: other"))
    project.command("other.yaml").failed(0)
    processor.load("config.yaml")
    assert published() == all_of(NEW)


@pytest.mark.parametrize("damage", ["staging", "journal", "path"])
def test_work_that_cannot_be_finished_is_never_loaded(project, stop, reset, damage):
    killed_halfway(stop)
    if damage == "staging":
        shutil.rmtree(next(Path("out").glob(".staging*")))
    else:
        JOURNAL.write_text("{" if damage == "journal" else JOURNAL.read_text().replace('"t.csv"', '"../t.csv"'))
    with pytest.raises(processor.ConfigError, match="delete this file and run the config again"):
        processor.load("config.yaml")
    project.again().failed(2, "only partly published", "t.unfinished.json")
    JOURNAL.unlink()
    assert project.again().status == 0 and published() == all_of(NEW)


@pytest.mark.parametrize("name", ["report.html", "run.json", "problems.csv"])
def test_if_the_record_cannot_be_written_nothing_is_published(project, reset, name):
    os.remove(f"out/runs/t/r/{name}")
    project.write(f"out/runs/t/r/{name}/mine.txt", "")
    project.again().failed(2, "cannot write to out", "Earlier outputs are as they were")
    assert pl.read_csv("out/t.csv")["n"].to_list() == processor.load("config.yaml").to_polars()["n"].to_list() == OLD


@pytest.mark.parametrize("name", ["t.csv", "t.parquet", "run.json", "published.json"])
def test_a_file_that_cannot_take_its_place_undoes_those_before_it(project, reset, monkeypatch, name):
    real = os.replace

    def replace(source, target):
        if Path(source).name == name and ".staging" in str(source):
            raise OSError("held by another program")
        real(source, target)

    monkeypatch.setattr(os, "replace", replace)
    project.again().failed(2, "held by another program", "Earlier outputs are as they were")
    assert published() == all_of(OLD) and not JOURNAL.exists()


def test_a_config_that_fails_says_which_inner_one_was_published(project):
    set_up(project, OLD, "csv")
    operation = "all: {type: append, files: {config.yaml: config}, checks: {unique: config}}"
    outer = f"name: outer\nroot-path: data\nvar-map-path: map.csv\noperations:\n  {operation}\n"
    project.command(project.write("outer.yaml", outer)).failed(1, "t was published in full. Other outputs are as")


@pytest.mark.parametrize("name", ["published.json", "Published.JSON", "published.json.", "published-problems.arrow"])
def test_a_run_cannot_take_the_name_of_the_records_own_files(project, name):
    project.command(set_up(project, OLD), name).failed(2, "The run name cannot be")
    assert project.again().status == 0


def test_a_run_that_an_earlier_release_let_take_that_name_is_moved_aside(project):
    set_up(project, OLD)
    project.write("out/runs/t/published.json/run.log", "kept")
    assert project.again().status == 0 and published() == all_of(OLD)
    assert Path("out/runs/t/published.json-run/run.log").read_text() == "kept"


def test_an_output_that_is_no_longer_written_is_named(project):
    processor.run(set_up(project, OLD, "csv, parquet"))
    set_up(project, NEW, "csv")
    project.again().failed(0, "out/t.parquet is from an earlier run")


def test_load_gives_the_true_text_of_the_published_runs_problems(project):
    texts = ["=1+1", "'=1+1", "'tis", "-x", "@a"]
    project.values(texts, "int", extra=UNLIMITED)
    project.values(["other"], "int").failed(1)
    assert processor.load("config.yaml").problems["raw"].to_list() == texts
    project.values(["1"], "int").failed(0)
    assert processor.load("config.yaml").problems.is_empty() and sorted(os.listdir("out/runs/t")) == [
        "published.json",
        "r",
    ]


@pytest.mark.skipif(not postgres_server.programs(), reason="PostgreSQL is not installed")
def test_a_kill_before_postgres_commits_is_finished_but_only_in_that_database(project, stop, monkeypatch):
    import psycopg

    monkeypatch.setenv("PGPASSWORD", postgres_server.PASSWORD)
    with postgres_server.running_server("fsync=off") as url, psycopg.connect(url, autocommit=True) as database:
        processor.run(set_up(project, OLD, "csv, postgres", f"database: '{url}'"), "r")
        set_up(project, NEW, "csv, postgres", f"database: '{url}'")
        killed_halfway(stop)
        assert pl.read_csv("out/t.csv")["n"].to_list() == NEW
        assert database.execute("SELECT array_agg(n) FROM t").fetchone() == (OLD,)
        with pytest.raises(processor.ConfigError, match="which the config no longer names"):
            processor.load(set_up(project, NEW, "csv"))
        processor.load(set_up(project, NEW, "csv, postgres", f"database: '{url}'"))
        assert database.execute("SELECT array_agg(n) FROM t").fetchone() == (NEW,)


@pytest.fixture
def s3(monkeypatch):
    import s3fs
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    monkeypatch.setenv("AWS_ENDPOINT_URL", "http://{}:{}".format(*server.get_host_and_port()))
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_DEFAULT_REGION", "us-east-1")
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.setenv(name, "test")
    s3fs.S3FileSystem.clear_instance_cache()
    files = s3fs.S3FileSystem(use_listings_cache=False)
    files.makedirs("tables", exist_ok=True)
    yield files
    s3fs.S3FileSystem.clear_instance_cache()
    server.stop()


@pytest.mark.parametrize("kind", ["s3", "file"])
def test_at_a_url_a_change_of_partitions_leaves_no_old_file(project, request, kind):
    import fsspec

    if kind == "s3":
        request.getfixturevalue("s3")
    url = "s3://tables/parts" if kind == "s3" else (project.folder / "far").as_uri()
    files, root = fsspec.core.url_to_fs(url, use_listings_cache=False)
    for numbers, setting, count in [
        (OLD, "", 1),
        (NEW, "partition-by: n", 3),
        (OLD, "partition-by: k", 2),
        (NEW, "", 1),
    ]:
        project.command(set_up(project, numbers, more=setting), "--output", url).failed(0)
        assert len([path for path in files.find(root) if path.endswith(".parquet")]) == count
        assert sorted(processor.load("config.yaml", output=url).to_polars()["n"]) == numbers


def test_on_s3_a_kill_is_finished_or_changes_nothing(project, s3, stop):
    endings = []
    for step in itertools.count(0, 3):
        url = f"s3://tables/{step}"
        processor.run(set_up(project, OLD, "csv, parquet"), "r", output=url)
        set_up(project, NEW, "csv, parquet", "partition-by: k")
        status, _ = stop("SIGKILL", step, "--output", url)
        if not s3.exists(f"{url}/t.unfinished.json") and endings[-1:] == [NEW]:
            break
        loaded = processor.load("config.yaml", output=url)
        numbers = sorted(loaded.to_polars()["n"])
        assert status == -signal.SIGKILL and loaded.record["output"]["rows"] == len(numbers)
        assert pl.read_csv(io.BytesIO(s3.cat_file(f"{url}/t.csv")))["n"].to_list() == numbers
        assert numbers == OLD or not [path for path in s3.find(url) if ".staging" in path or "unfinished" in path]
        endings.append(numbers)
    assert endings[0] == OLD and endings.count(NEW) >= 3
