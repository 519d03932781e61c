"""Every output, read back by another library's default call."""

import datetime
import random
import sqlite3
from contextlib import closing
from decimal import Decimal
from pathlib import Path

import duckdb
import pandas as pd
import polars as pl
import pyarrow.parquet as pq
import pyreadstat
import pytest

import processor
import samples
from processor.core.errors import DataError, Where
from processor.core.parts import Part
from processor.core.tables import Table
from processor.outputs import partitions
from processor.outputs.delimited import CsvWriter
from processor.outputs.model import Target
from processor.outputs.registry import FORMATS

DAY, MOMENT = datetime.date(2020, 1, 2), datetime.datetime(2020, 1, 2, 3, 4, 5)
TYPES = {"s": "string", "i": "int", "f": "float", "m": "decimal(5,2)", "d": "date", "t": "datetime", "b": "bool"}
ROWS = [['é, "x"', 2**40, 0.1, Decimal("12.50"), DAY, MOMENT, True], ["y", *[None] * 5, False]]


def set_up(project, types, rows, output, description="About"):
    var_map = [f'{name},{name},"{kind}",all,{description} {name}' for name, kind in types.items()]
    return project.set_up({"a.csv": samples.delimited(list(types), rows)}, var_map, head=",description", output=output)


def read_sqlite(path):
    with closing(sqlite3.connect(path)) as database:
        return pd.read_sql("SELECT * FROM t", database)


READERS = {
    "csv": pd.read_csv,
    "parquet": pd.read_parquet,
    "xlsx": pd.read_excel,
    "sqlite": read_sqlite,
    "dta": pd.read_stata,
    "sav": pd.read_spss,
}


@pytest.mark.parametrize("kind", READERS)
def test_pandas_and_load_read_the_same_values(project, kind):
    config = set_up(project, TYPES, ROWS, f"formats: {kind}")
    made = processor.run(config).to_polars()
    first, second = READERS[kind](f"out/t.{kind}").itertuples(index=False)
    assert (first.s, first.i, first.f, float(first.m), first.b) == ('é, "x"', 2**40, 0.1, 12.5, True)
    assert (pd.Timestamp(first.d).date(), pd.Timestamp(first.t)) == (DAY, MOMENT)
    assert all(map(pd.isna, second[1:6])) and not second.b
    loaded = processor.load(config).to_polars()
    assert (loaded.schema, loaded.rows()) == (made.schema, made.rows())


def test_pandas_reads_a_budget(project):
    project.run(
        {"a.csv": "account,period,amount\nParks,2020,5\n"},
        ["account,account,,", "period,period,,", "amount,amount,int,"],
        output="formats: gbe",
    )
    assert pd.read_csv("out/t.gbe").to_dict("records") == [{"account": "Parks", "2020": 5}]


def test_the_csv_writer_tells_where_its_rows_end(tmp_path):
    table = Table.of(pl.DataFrame({"a": ["é"], "b": [1]}))
    with closing(CsvWriter(Target(tmp_path / "t.csv", "t", table.schema, Where("c"), "", {}, []))) as writer:
        assert writer.offset().result() == len(b"a,b\n")
        writer.write(table)
        assert writer.offset().result() == len("a,b\né,1\n".encode())


# Partitions


def assert_every_reader_gets(folder, expected):
    """`expected` has the column k of the rows n = 0, 1, ..."""
    by_pandas = pd.read_parquet(folder).sort_values("n")["k"]
    assert [None if pd.isna(value) else value for value in by_pandas] == expected
    assert pq.read_table(folder).sort_by("n")["k"].to_pylist() == expected
    assert pl.read_parquet(folder).sort("n")["k"].to_list() == expected
    assert [k for (k,) in duckdb.sql(f"SELECT k FROM '{folder}' ORDER BY n").fetchall()] == expected
    names = [path.relative_to(folder).as_posix() for path in Path(folder).rglob("*")]
    assert len({name.casefold() for name in names}) == len(names)
    for part in {part for name in names for part in name.split("/")}:
        assert len(part) <= 120 and part.isascii() and not set(part) & set('<>:"\\|?*') and part[-1] not in ". "


@pytest.mark.parametrize(
    ("kind", "values", "folder"),
    [
        ("int", [2020, -1, 2020], "k=2020"),
        ("string", ["Cobb", "De Kalb", "2020-Q1", "a/b\\c:*?", "St.", "CON", "é%41", "../x"], "k=De%20Kalb"),
        ("string", ["02134", "30115"], "k-02134"),
        ("string", ["oak", "Oak", "OAK"], "k-oak"),
        ("string", ["a", None, "null", "(null)"], "k-(null)"),
        ("string", ["a", "x" * 300, "x" * 301, "語" * 90], "k-a"),
        ("int", [1, 2**40, None], "k-1"),
        ("bool", [True, False], "k-true"),
        ("date", [DAY], "k-2020-01-02"),
        ("datetime", [MOMENT], None),
        ("float", [0.5, 2.0], None),
        ("decimal(5,2)", [Decimal("1.50")], None),
    ],
)
def test_partitions_open_with_their_values(project, kind, values, folder):
    config = set_up(
        project, {"k": kind, "n": "int"}, [[k, n] for n, k in enumerate(values)], "formats: parquet, partition-by: k"
    )
    made = processor.run(config).to_polars()
    assert_every_reader_gets("out/t.parquet", values)
    assert folder is None or Path("out/t.parquet", folder).is_dir()
    loaded = processor.load(config).to_polars().sort("n")
    assert (loaded.schema, loaded.rows()) == (made.schema, made.rows())


def target_in(folder, *partition_by):
    return Target(folder, "t", {"k": pl.String(), "n": pl.Int64()}, Where("c"), "", {}, partition_by)


def test_any_text_comes_back_from_a_partition(tmp_path):
    pieces = [
        "0",
        "1",
        "12",
        "2020",
        "01",
        "-",
        "-",
        ".",
        ":",
        "/",
        " ",
        "e",
        "T",
        "x",
        "_",
        "+",
        "inf",
        "NaN",
        "%",
        "=",
    ]
    chance = random.Random(0)
    for number in range(120):
        value = "".join(chance.choices(pieces, k=chance.randint(1, 5)))
        target = target_in(tmp_path / f"{number}.parquet", "k")
        partitions.write_stretch([Part.of(Table.of(pl.DataFrame({"k": [value], "n": [0]})))], 0, target)
        assert_every_reader_gets(target.path, [value])


def test_pieces_that_were_written_apart_settle_on_one_style(tmp_path):
    target = target_in(tmp_path / "t.parquet", "k")
    files = [
        file
        for n, k in enumerate(["Oak", "oak", "007"])
        for file in partitions.write_stretch([Part.of(Table.of(pl.DataFrame({"k": [k], "n": [n]})))], n, target)
    ]
    first, *others = partitions.settle_partitions(files, target)
    assert_every_reader_gets(target.path, ["Oak", "oak", "007"])
    for file in others:
        (target.path / file.path).unlink()
    assert partitions.settle_partitions([first], target) == files[:1]
    assert partitions.read_partitions(target.path, target.schema).rows() == [("Oak", 0)]


@pytest.mark.parametrize("partition_by", ["[k, j]", "[k, j, n]"])
def test_partitions_by_several_columns_in_several_pieces(project, partition_by):
    config = set_up(
        project,
        {"k": "string", "j": "int", "n": "int"},
        [["a", 1, 0]],
        f"formats: parquet, partition-by: {partition_by}",
    )
    project.write("data/b.csv", "k,j,n\na,1,1\nA,2,2\n")
    processor.run(config)
    assert_every_reader_gets("out/t.parquet", ["a", "a", "A"])


def test_an_empty_table_has_a_partition_folder_that_opens(tmp_path):
    target = target_in(tmp_path / "t.parquet", "k")
    partitions.settle_partitions([], target)
    assert_every_reader_gets(target.path, [])


def test_the_text_that_means_a_null_partition_stops_the_run(project):
    set_up(
        project, {"k": "string", "n": "int"}, [["__HIVE_DEFAULT_PARTITION__", 1]], "formats: parquet, partition-by: k"
    )
    project.again().failed(1, "__HIVE_DEFAULT_PARTITION__", "`missing`")


# SQLite


def test_a_sqlite_rerun_keeps_indexes_views_and_triggers(project):
    set_up(project, {"a": "int", "b": "int"}, [[1, 1]], "formats: sqlite")
    project.again()
    with closing(sqlite3.connect("out/t.sqlite")) as database:
        database.executescript(
            "CREATE UNIQUE INDEX by_a ON T (a); CREATE VIEW big AS SELECT a FROM t WHERE a > 1; CREATE TABLE log (a);"
            "CREATE TRIGGER noted AFTER INSERT ON t BEGIN INSERT INTO log VALUES (new.a); END"
        )
        set_up(project, {"c": "string", "a": "int"}, [["x", 2]], "formats: sqlite")
        project.again().failed(0)
        database.executescript("INSERT INTO t (a) VALUES (3)")
        assert database.execute("SELECT * FROM big").fetchall() == [(2,), (3,)]
        assert database.execute("SELECT * FROM log").fetchall() == [(3,)]
        assert database.execute("SELECT name FROM pragma_index_list('t')").fetchall() == [("by_a",)]


@pytest.mark.parametrize(
    "addition",
    ["UNIQUE INDEX mine ON t (a)", 'INDEX mine ON t ("b")', "INDEX mine ON t (b + 1)", "VIEW mine AS SELECT b FROM t"],
)
def test_what_no_longer_fits_a_sqlite_table_stops_the_run(project, addition):
    set_up(project, {"a": "int", "b": "int"}, [[1, 1]], "formats: [csv, sqlite]")
    project.again()
    with closing(sqlite3.connect("out/t.sqlite")) as database:
        database.execute(f"CREATE {addition}")
    set_up(project, {"a": "int", "c": "int"}, [[2, 2], [2, 3]], "formats: [csv, sqlite]")
    project.again().failed(1, "mine does not fit", "DROP")
    assert read_sqlite("out/t.sqlite").values.tolist() == pd.read_csv("out/t.csv").values.tolist() == [[1, 1]]


# Stata and SPSS


@pytest.mark.parametrize("kind", ["dta", "sav"])
def test_what_a_double_would_change_is_text(project, kind):
    types = {"i": "int", "m": "decimal(20,2)", "f": "float", "t": "datetime", "edge": "int", "s": "string"}
    row = [str(2**53 + 1), "123456789012345678.91", "1e+308", "2020-01-02 03:04:05.123456", 2**31 - 1, "é" * 3000]
    config = set_up(project, types, [row, [None, 1, 1, None, 1, None]], f"formats: {kind}", "Long " * 60)
    made = processor.run(config).to_polars()
    assert READERS[kind](f"out/t.{kind}").values.tolist()[0] == row
    assert processor.load(config).to_polars().rows() == made.rows()


@pytest.mark.parametrize(("kind", "read"), [("dta", pyreadstat.read_dta), ("sav", pyreadstat.read_sav)])
def test_descriptions_are_labels_and_the_header_has_no_time(project, kind, read):
    processor.run(set_up(project, TYPES, ROWS, f"formats: {kind}"))
    _, about = read(f"out/t.{kind}")
    assert (about.column_names_to_labels["m"], about.creation_time.year) == ("About m", 2000)


@pytest.mark.parametrize(
    ("kind", "name"), [("dta", "a" * 33), ("dta", "long"), ("dta", "a b"), ("sav", "to"), ("sav", "N"), ("sav", "1st")]
)
def test_a_name_that_the_package_refuses(project, kind, name):
    ran = project.run({"a.csv": "n,x\n1,2\n"}, ["n,n,int,", f"x,{name},int,"], output=f"formats: {kind}")
    ran.failed(2, f"cannot name a column '{name}'", "new_name")


def test_text_that_is_too_long_for_spss_stops_the_run(project):
    project.values(["x" * 40_000], "string", output="formats: sav").failed(1, "longer than 32,767")
    assert not Path("out/t.sav").exists()


@pytest.mark.parametrize(("text", "words"), [("x\0y", "NUL"), ("x ", "ends in a space")])
def test_text_that_pyreadstat_would_trim_is_refused(tmp_path, text, words):
    writer = FORMATS["dta"].open(target_in(tmp_path / "t.dta"))
    with pytest.raises(DataError, match=words):
        writer.write(Table.of(pl.DataFrame({"k": [text], "n": [1]})))


def random_table(chance):
    def number():
        return chance.randint(-(10 ** (digits := chance.choice([1, 9, 10, 15, 18]))), 10**digits)

    def moment():
        step = datetime.timedelta(microseconds=chance.choice([1, 1000, 1000, 10**6]))
        return datetime.datetime(chance.choice([1, 1850, 2020, 2020, 9998]), 1, 1) + step * chance.randrange(10**7)

    makers = {
        pl.Int64(): number,
        pl.Float64(): lambda: number() * 10.0 ** chance.randint(-300, 289),
        pl.Decimal(38, 20): lambda: Decimal(number()).scaleb(-chance.choice([0, 2, 20])),
        pl.Datetime("us"): moment,
        pl.Date(): lambda: moment().date(),
        pl.Boolean(): lambda: chance.random() < 0.5,
        pl.String(): lambda: chance.choice(["x", "é", " \n語"]) * chance.choice([1, 8, 252, 255, 256, 510, 2045, 2046]),
    }
    height, dtypes = chance.choice([0, 1, 1, 3]), chance.choices(list(makers), k=14)
    return pl.DataFrame(
        pl.Series(
            f"a_long_name_{place}",
            [chance.choice([makers[dtype](), makers[dtype](), None]) for _ in range(height)],
            dtype,
        )
        for place, dtype in enumerate(dtypes)
    )


@pytest.mark.parametrize("kind", ["csv", "parquet", "sqlite", "dta", "sav"])
def test_any_table_comes_back_as_it_was(tmp_path, kind):
    for seed in range(60):
        frame = random_table(random.Random(seed))
        target = Target(tmp_path / f"{seed}.{kind}", "t", frame.schema, Where("c"), "", {}, [])
        with closing(FORMATS[kind].open(target)) as writer:
            writer.write(Table.of(frame))
        back = FORMATS[kind].read(target)
        assert back.schema == frame.schema
        for name in frame.columns:
            assert back[name].to_list() == frame[name].to_list(), (seed, name)
