import datetime
import signal
import subprocess
import time
from decimal import Decimal

import psycopg
import pytest

import postgres_server
import processor
import samples
from conftest import COMMAND
from postgres_server import PASSWORD

pytestmark = pytest.mark.skipif(not postgres_server.programs(), reason="PostgreSQL is not installed")


@pytest.fixture(scope="module")
def url():
    with postgres_server.running_server("fsync=off") as url:
        yield url


@pytest.fixture
def database(url, monkeypatch):
    monkeypatch.setenv("PGPASSWORD", PASSWORD)
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
        yield connection


@pytest.fixture
def run(project, url, database):
    def run(text, var_map=("a,a,int,", "b,b,,"), address=url, **settings):
        output = f"formats: [csv, postgres], database: '{address}'"
        return project.run({"a.csv": text}, var_map, output=output, **settings)

    return run


def rows(database, query="TABLE t"):
    return database.execute(query).fetchall()


def test_columns_have_true_types_and_descriptions(project, url, database):
    types = ["string", "int", "float", "decimal(20,2)", "date", "datetime", "bool"]
    row = ("007", 2**63 - 1, 0.1 + 0.2, Decimal("123456789012345678.90"), datetime.date(1850, 1, 2))
    row += (datetime.datetime(2020, 1, 2, 3, 4, 5, 123456), True)
    config = project.set_up(
        {"a.csv": samples.delimited(list("abcdefg"), [row, [*[None] * 6, False]])},
        [f'{name},{name},"{kind}",all,It\'s 100% {name}' for name, kind in zip("abcdefg", types, strict=True)],
        head=",description",
        output=f"formats: postgres, database: '{url}'",
    )
    made = processor.run(config).to_polars()
    assert rows(database) == [row, (*[None] * 6, False)]
    assert rows(database, "SELECT col_description('t'::regclass, 1)") == [("It's 100% a",)]
    loaded = processor.load(config).to_polars()
    assert (loaded.schema, loaded.rows()) == (made.schema, made.rows())
    assert [path.name for path in (project.folder / "out").iterdir()] == ["runs"]


def test_names_and_values_stay_text(run, database):
    texts = ["\\.", "a\n\\.\nb", "\\N", "NULL", "'); DROP TABLE t; --", 'é,\t"']
    name = 'X") %s {} --'
    text = samples.delimited(["n", "v"], list(enumerate(texts)))
    for _ in range(2):
        run(text, ['v,"X"") %s {} --",,']).failed(0)
    result = database.execute("TABLE t")
    assert (result.description[0].name, [value for (value,) in result]) == (name, texts)


def test_a_rerun_keeps_what_users_added(run, database):
    run("a,b\n1,x\n2,y\n").failed(0)
    database.execute(
        "CREATE UNIQUE INDEX by_a ON t (a); CREATE VIEW v AS SELECT a FROM t; GRANT SELECT ON t TO pg_monitor;"
        "CREATE TABLE notes (a bigint REFERENCES t (a) ON DELETE CASCADE); INSERT INTO notes VALUES (2);"
        "ALTER TABLE t ADD twice bigint GENERATED ALWAYS AS (a * 2) STORED"
    )
    run("a,c\n2,5\n3,6\n", ["a,a,int,", "c,c,int,"]).failed(0)
    assert rows(database, "SELECT * FROM t NATURAL JOIN v NATURAL JOIN notes") == [(2, 4, 5)]
    assert rows(database, "SELECT indexname FROM pg_indexes WHERE tablename = 't'") == [("by_a",)]
    assert rows(database, "SELECT has_table_privilege('pg_monitor', 't', 'SELECT')") == [(True,)]
    run("a,c\n3,6\n", ["a,a,int,", "c,c,int,"]).failed(1, "notes_a_fkey")


def test_a_reader_is_not_disturbed(run, url, database):
    run("a,b\n1,x\n").failed(0)
    with psycopg.connect(url) as reader:
        reader.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
        assert rows(reader) == [(1, "x")]
        run("a,b\n2,y\n").failed(0)
        assert (rows(reader), rows(database)) == ([(1, "x")], [(2, "y")])


def test_a_column_may_change_its_type(run, database):
    run("a,b\n1,x\n").failed(0)
    run("a,b\nz,2\n", ["a,a,,", "b,b,int,"]).failed(0)
    assert rows(database) == [("z", 2)]


@pytest.mark.parametrize(
    ("addition", "status"),
    [
        ("CREATE UNIQUE INDEX mine ON t (a)", 1),
        ("ALTER TABLE t ADD CONSTRAINT mine UNIQUE (a) DEFERRABLE INITIALLY DEFERRED", 1),
        ("CREATE INDEX mine ON t (b)", 2),
        ("CREATE VIEW mine AS SELECT b FROM t", 2),
    ],
)
def test_a_failed_run_leaves_the_old_rows_everywhere(project, run, database, addition, status):
    run("a,b\n1,x\n").failed(0)
    database.execute(addition)
    run("a,c\n2,y\n2,z\n", ["a,a,int,", "c,c,,"]).failed(status, "mine", "old rows stay")
    assert (rows(database), (project.folder / "out/t.csv").read_text()) == ([(1, "x")], "a,b\n1,x\n")


def test_a_run_killed_in_mid_copy_leaves_the_old_rows(project, run, database):
    run("a,b\n1,x\n").failed(0)
    database.execute(
        "CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS "
        "'BEGIN PERFORM pg_advisory_xact_lock(7); RETURN new; END';"
        "CREATE TRIGGER stall BEFORE INSERT ON t FOR EACH ROW WHEN (new.a = 3) EXECUTE FUNCTION stall();"
        "SELECT pg_advisory_lock(7)"
    )
    project.write("data/a.csv", "a,b\n2,y\n3,z\n")
    with subprocess.Popen([*COMMAND, "config.yaml"]) as process:
        deadline = time.monotonic() + 50
        while not rows(database, "SELECT 1 FROM pg_locks WHERE NOT granted"):
            assert time.monotonic() < deadline and process.poll() is None
            time.sleep(0.05)
        process.send_signal(signal.SIGKILL)
    database.execute("SELECT pg_advisory_unlock(7)")
    database.execute("DROP TRIGGER stall ON t")  # waits until the killed run's session has ended
    assert rows(database) == [(1, "x")]
    project.again().failed(0)
    assert rows(database) == [(2, "y"), (3, "z")]


@pytest.mark.parametrize(
    ("old", "new", "status"),
    [
        ("postgres@", f"postgres:{PASSWORD}@", 0),
        ("?", f"?password={PASSWORD}&", 0),
        ("postgres@", "postgres:s3cret-wrong@", 2),
        ("postgres@", "postgres:a@s3cret@", 2),
        ("postgres@", "postgres:a/s3cret@", 2),
        ("postgres@", "postgres:s3cret%zz@", 2),
        ("?", "?password=a#s3cret&", 2),
        ("?", "?password=s3cret&nonsense&", 2),
        ("postgresql://", "password=s3cret ", 2),
    ],
)
def test_no_password_reaches_a_message_or_a_record(project, run, url, monkeypatch, old, new, status):
    monkeypatch.delenv("PGPASSWORD")
    said = run("a,b\n1,x\n", address=url.replace(old, new)).failed(status).text
    said += project.command("check", "config.yaml").text
    written = [path for path in (project.folder / "out").rglob("*") if path.is_file()]
    assert "s3cret" not in said and not [path for path in written if b"s3cret" in path.read_bytes()]


def test_mistakes_in_the_config(project, run):
    run("a\n1\n", ["a,xmin,int,"]).failed(2, "cannot name a column xmin")
    run("a\n1\n", [f"a,{'é' * 32},int,"]).failed(2, "63 bytes")
    project.run({}, ["a,a,,"], output="formats: postgres").failed(2, 'postgres needs "database"')
