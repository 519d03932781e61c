import random

import duckdb
import polars as pl
import pytest

import processor
import samples

VOTES = {"a.csv": "precinct,Oak early,Oak day,Elm early,Elm day\nA,10,20,,40\nB,1,2,,4\nTotal,11,22,,44\n"}
LONG = ["precinct,precinct,,", "candidate,candidate,,", "mode,mode,,", "votes,votes,int,"]
BY_MODE = "{unpivot: {votes: '(?P<candidate>.+) (?P<mode>early|day)'}}"


def test_columns_become_rows_and_the_ledger_says_so(project):
    ran = project.run(VOTES, LONG, parser=BY_MODE)
    assert ran.rows[:3] == [["A", "Oak", "early", "10"], ["A", "Oak", "day", "20"], ["A", "Elm", "day", "40"]]
    assert ran.record["ledger"]["files"][0]["reasons"] == {
        "titles and header": 1,
        "printed total": 1,
        "made by `unpivot`": -6,
        "with no value after `unpivot`": 2,
    }


def test_totals_and_values_are_checked_at_their_lines(project):
    text = VOTES["a.csv"]
    project.run({"a.csv": text.replace("22", "23")}, LONG, parser=BY_MODE).failed(1, "line 4", "prints 23")
    project.run({"a.csv": text.replace(",1,2,,", ",1,2,x,")}, LONG, parser=BY_MODE).failed(1, "line 3", '"x"')


def test_a_column_that_the_var_map_names_stays(project):
    var_map = ["precinct,p,,", "what,what,,", "votes,votes,int,", "Elm day,elm,int,"]
    ran = project.run(VOTES, var_map, parser="{unpivot: {votes: '(?P<what>.+)'}}")
    assert ran.rows[:2] == [["A", "Oak early", "10", "40"], ["A", "Oak day", "20", "40"]]


def test_marks_stay_with_their_values(project):
    page = "<table><tr><th>id<th>v1<th>v2<tr><td>a<td>5<td>6<sup>b</sup></table>"
    ran = project.run(
        {"a.html": page}, ["n,n,int,,", "v,v,int,,*"], parser=r"{unpivot: {v: 'v(?P<n>\d)'}}", head=",flags"
    )
    assert ran.rows == [["1", "5", ""], ["2", "6", "b"]]


@pytest.mark.parametrize(
    ("setting", "status", "words"),
    [
        ("{votes: 'Oak'}", 2, "named capture"),
        ("{votes: '(?P<votes>.+)'}", 2, "both a key"),
        ("{votes: '(?P<candidate>.+) day', more: '(?P<mode>.+) early'}", 2, "same captures"),
        ("{votes: '(?P<candidate>.+) late'}", 1, "no column matches"),
        ("{votes: '(?P<candidate>.+) (early|day)'}", 1, '"Oak early" and "Oak day"'),
        ("{votes: '(?P<mode>.+) day', more: 'Oak (?P<mode>.+)'}", 1, "matches votes, more"),
        ("{votes: '(?P<Precinct>.+) day'}", 1, "already"),
    ],
)
def test_mistakes_cite_the_config(project, setting, status, words):
    project.run(VOTES, LONG, parser=f"{{unpivot: {setting}}}").failed(status, words, "config.yaml, line 8")


@pytest.mark.parametrize("seed", range(30))
def test_it_equals_duckdbs_unpivot(project, seed):
    rng = random.Random(seed)
    keys, slots = ["p", "q", "r"][: rng.randint(1, 3)], range(1, rng.randint(2, 5))
    names = [f"{key}{slot}" for key in keys for slot in slots]
    rng.shuffle(names)
    rows = [
        [f"k{rng.randrange(5)}", "x", *(rng.choice([None, None, "7", str(rng.randrange(99))]) for _ in names)]
        for _ in range(rng.choice([0, 1, 9, 90]))
    ]
    path = project.write("a.csv", samples.delimited(["id", "kind", *names], rows))
    [table] = processor.read(path, keep=".", unpivot={key: rf"^{key}(?P<slot>\d)" for key in keys})
    wide = pl.DataFrame(rows, dict.fromkeys(["id", "kind", *names], pl.String), orient="row")
    groups = ", ".join(f"({', '.join(f'{key}{slot}' for key in keys)}) AS '{slot}'" for slot in slots)
    listed = ", ".join(keys)
    with duckdb.connect() as database:
        database.register("wide", wide.to_arrow())
        expected = database.sql(
            f"SELECT id, kind, slot, {listed} FROM wide UNPIVOT INCLUDE NULLS (({listed}) FOR slot IN ({groups})) "
            f"WHERE coalesce({listed}) IS NOT NULL"
        ).fetchall()
    assert sorted(table.to_polars().rows(), key=repr) == sorted(expected, key=repr)
