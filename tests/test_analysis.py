"""`as-of`, keys with other names, `prefix`, `overlap` and `checks: warn`."""

import datetime
import random

import duckdb
import pytest

import samples
from conftest import UNLIMITED


def as_texts(rows):
    return [["" if cell is None else str(cell) for cell in row] for row in rows]


def table_in(database, name, columns, rows):
    database.execute(f"CREATE TABLE {name} ({columns})")
    for row in rows:
        database.execute(f"INSERT INTO {name} VALUES ({', '.join('?' * len(row))})", row)


@pytest.mark.parametrize("seed", range(25))
def test_as_of_agrees_with_duckdb(project, seed):
    rng, how = random.Random(seed), ["left", "inner"][seed % 2]

    def rows(count):
        days = [datetime.date(2020, 1, day) for day in range(1, 7)]
        return [[rng.choice(["a", "b", None][: 3 if n else 2]), rng.choice([*days, None]), n] for n in range(count)]

    sales, roll = rows(rng.choice([0, 3, 12])), rows(rng.choice([0, 4, 10]))
    files = {
        "sales.csv": samples.delimited(["k", "sold", "n"], sales),
        "roll.csv": samples.delimited(["k", "since", "v"], roll),
    }
    var_map = ["k,k,,", "sold,sold,date,", "n,n,int,", "since,since,date,", "v,v,int,"]
    operation = (
        f"m: {{type: merge, key: k, join-type: {how}, as-of: {{left: sold, right: since}}, files: {{sales: , roll: }}}}"
    )
    ran = project.run(files, var_map, operation, extra=UNLIMITED)
    database = duckdb.connect()
    table_in(database, "sales", "k TEXT, sold DATE, n INT", sales)
    table_in(database, "roll", "k TEXT, since DATE, v INT", roll)
    expected = database.execute(f"""
        SELECT s.k, sold, n, since, v, size FROM sales s
        ASOF {how} JOIN (SELECT k, since, MIN(v) v, COUNT(*) size FROM roll GROUP BY ALL) r
        ON s.k = r.k AND sold >= since
        ORDER BY n""").fetchall()
    assert ran.rows == as_texts(row[:5] for row in expected)
    ties = {(k, since) for k, _, _, since, _, size in expected if size and size > 1}
    assert sorted(ran.problem_lines) == [v + 2 for k, since, v in roll if (k, since) in ties]


@pytest.mark.parametrize("seed", range(25))
def test_overlap_agrees_with_a_window_query(project, seed):
    rng, keep = random.Random(seed), ["first", "last"][seed % 2]
    rows = [
        [file, rng.choice([1, 2, 3, None]), rng.choice(["a", None]), 10 * file + n]
        for file in range(4)
        for n in range(rng.choice([0, 2, 6]))
    ]
    files = {f"{n}.csv": samples.delimited(["k", "j", "v"], [row[1:] for row in rows if row[0] == n]) for n in range(4)}
    operation = f"s: {{type: append, files: {{csv: }}, overlap: {{key: [k, j], keep: {keep}}}}}"
    ran = project.run(files, ["k,k,int,", "j,j,,", "v,v,int,"], operation)
    table_in(database := duckdb.connect(), "t", "file INT, k INT, j TEXT, v INT", rows)
    winner = f"{'MIN' if keep == 'first' else 'MAX'}(file) OVER (PARTITION BY k, j)"
    expected = database.execute(f"SELECT k, j, v FROM t QUALIFY file = {winner} OR k IS NULL AND j IS NULL ORDER BY v")
    assert ran.rows == as_texts(expected.fetchall())
    assert sum(ran.record["ledger"]["operations"][0]["reasons"].values()) == len(rows) - len(ran.rows)


@pytest.mark.parametrize(
    ("kind", "moments"),
    [("float", ["0.5", "1.5", "1e12"]), ("datetime", ["2020-01-01 10:00", "2020-01-01 10:01", "2024-01-01"])],
)
def test_as_of_needs_no_key_and_takes_any_moments(project, kind, moments):
    files = {
        "a.csv": "t,n\n{2},1\n{0},2\n,3\n{1},4\n".format(*moments),
        "b.csv": "u,v\n{2},7\n{1},6\n".format(*moments),
    }
    operation = "m: {type: merge, files: {a.csv: , b.csv: }, as-of: {left: t, right: u}}"
    assert project.run(files, [f"t,t,{kind},", f"u,u,{kind},", "n,n,,", "v,v,,"], operation).column("v") == [
        "7",
        "",
        "",
        "6",
    ]


@pytest.mark.parametrize(
    ("early", "late", "is_in_order"),
    [
        ("part9", "part10", False),
        ("Jan", "Feb", False),
        ("12-15-2020", "01-15-2021", False),
        ("12312020", "01312021", False),
        ("spring", "fall", False),
        ("part1", "part2", True),
        ("Apr", "May", True),
        ("dec2020", "jan2021", True),
        ("2020-01-31", "2020-02-01", True),
        ("20201231", "20210101", True),
        ("annual 2016", "rolling", True),
    ],
)
def test_overlap_takes_no_alphabetical_order_for_that_of_time(project, early, late, is_in_order):
    files, overlap = {f"{early}.csv": "k,v\n1,old\n", f"{late}.csv": "k,v\n1,new\n"}, "overlap: {key: k, keep: last}"
    ran = project.run(files, ["k,k,int,", "v,v,,"], f"s: {{type: append, files: {{csv: }}, {overlap}}}")
    if not is_in_order:
        ran.failed(1, f"{late}.csv and {early}.csv share keys", "a pattern of its own")
        ran = project.run(
            files, ["k,k,int,", "v,v,,"], f"s: {{type: append, files: {{'{early}': , '{late}': }}, {overlap}}}"
        )
    assert ran.column("v") == ["new"]


def test_an_unpivoted_column_of_totals_is_named(project):
    operation = "s: {type: append, files: {csv: {unpivot: {n: '(?P<sex>.+)'}}}}"
    ran = project.run({"a.csv": "k,Male,Female,Total\nOak,1,2,3\n"}, ["k,k,,", "sex,sex,,", "n,n,int,"], operation)
    assert '"Total" recurs as a category of sex' in ran.text


def test_overlap_and_as_of_work_group_by_group(project):
    files = {
        f"{place}/{n}.csv": f"k,t\n1,{n + shift}\n" for place, shift in (("north", 0), ("south", 5)) for n in (1, 2)
    }
    files["rates.csv"] = "k,t,rate\n1,0,10\n1,4,20\n"
    operations = """
        s: {type: append, groups: [north, south], files: {/: }, overlap: {key: k, keep: last}}
        m: {type: merge, groups: [north, south], files: {s: , rates: }, key: k, as-of: {left: t, right: t}}
    """
    assert project.run(files, ["k,k,int,", "t,t,int,", "rate,rate,int,"], operations).rows == [
        ["1", "2", "10"],
        ["1", "7", "20"],
    ]


ROLL = {"roll.csv": "pid,site_zip,owner_zip\n1,30030,75201\n", "zips.csv": "zip,county\n30030,OAK\n75201,ELM\n9,ASH\n"}
ZIPS = ["pid,pid,int,", "site_zip,site_zip,,", "owner_zip,owner_zip,,", "zip,zip,,", "county,county,,"]


def test_one_lookup_twice(project):
    operations = """
        site: {type: merge, join-type: left, files: {roll: , zips: }, key: {site_zip: zip}, prefix: site_}
        owner: {type: merge, join-type: left, files: {site: , zips: }, key: {owner_zip: zip}, prefix: owner_,
          sort: site_county}
    """
    ran = project.run(ROLL, ZIPS, operations)
    assert ran.table == [
        ["pid", "site_zip", "owner_zip", "site_county", "owner_county"],
        ["1", "30030", "75201", "OAK", "ELM"],
    ]
    assert "is null" not in ran.text
    project.command("check", "config.yaml").failed(0, "joins these on owner_zip = zip", "with owner_ before")
    project.set_up(ROLL, ZIPS, operations.replace("sort: site_county", "sort: site_count"))
    project.command("check", "config.yaml").failed(2, 'Did you mean "site_county"?')


def test_an_unmatched_right_row_gives_its_key_to_the_left_name(project):
    ran = project.run(ROLL, ZIPS, "m: {type: merge, files: {roll: , zips: }, key: {site_zip: zip}}")
    assert ran.table == [
        ["pid", "site_zip", "owner_zip", "county"],
        ["1", "30030", "75201", "OAK"],
        ["", "75201", "", "ELM"],
        ["", "9", "", "ASH"],
    ]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ("key: {pid: zip}", "Give them one type"),
        ("key: {site_zip: zap}", 'Did you mean "zip"?'),
        ("key: pid, as-of: {left: site_zip, right: zip}", "no order in time"),
        ("key: pid, as-of: {left: pid, right: pid}", "Take it out of `key`"),
        ("as-of: {left: pid, right: pid}, join-type: outer", "left or inner"),
        ("as-of: {left: pid}", 'has no "right"'),
    ],
)
def test_mistakes_show_before_data_is_read(project, settings, words):
    files = dict.fromkeys(ROLL, b"PK\x03\x04 damaged")
    project.run(files, ZIPS, f"m: {{type: merge, files: {{roll: , zips: }}, {settings}}}").failed(
        2, "config.yaml, line 5", words
    )


@pytest.mark.parametrize(
    ("settings", "line"),
    [
        ("type: merge, key: k, expect: many-to-one", "as-of: {left: sold, right: since}"),
        ("type: merge, key: k", "prefix: other_"),
        ("type: append, checks: {unique: k}", "overlap: {key: [k], keep: last}"),
        ("type: append, checks: {assert: n > 1}", 'warn: {a name: "n > 1"}'),
    ],
)
def test_a_stop_gives_the_line_that_would_settle_it(project, settings, line):
    files = {"a.csv": "k,sold,n\n1,2020-06-01,1\n", "b.csv": "k,since,n\n1,2020-01-01,2\n1,2021-01-01,3\n"}
    var_map = ["k,k,,", "sold,sold,date,a", "since,since,date,b", "n,n,int,"]
    project.run(files, var_map, f"s: {{files: {{a.csv: , b.csv: }}, {settings}}}").failed(1, line)


def test_a_merge_with_a_prefix_keeps_its_groups_apart(project):
    files = {"2020.csv": "k,n\n1,1\n", "2021.csv": "k,n\n1,2\n", "x2020.txt": "k,v\n1,5\n", "x2021.txt": "k,v\n2,6\n"}
    operations = """
        by-year: {type: append, groups: [2020, 2021], files: {txt: }, sort: v}
        lookup: {type: append, files: {by-year: }}
        m: {type: merge, groups: [2020, 2021], key: k, prefix: p_, files: {csv: , lookup: }}
        s: {type: aggregate, groups: [2020, 2021], files: {m: }, values: {n: MAX(n), rows: COUNT(*)}}
    """
    assert project.run(files, ["k,k,,", "n,n,int,", "v,v,int,"], operations).rows == [["1", "2"], ["2", "2"]]


def test_helpers_of_different_tables_do_not_conflict(project):
    files = {"a.csv": "id,x\n14-0029,1\n", "b.csv": "id,y\n14 0029,2\n"}
    var_map = ["id,_raw,,", ",id,,,\"REGEXP_REPLACE(_raw, '\\D', '', 'g')\"", "x,x,int,", "y,y,int,"]
    ran = project.run(files, var_map, "m: {type: merge, key: id, files: {a.csv: , b.csv: }}", head=",formula")
    assert ran.rows == [["140029", "1", "2"]]


def test_warn_counts_and_shows_and_stops_nothing(project):
    files = {f"{n}.csv": f"pid,built\n{n},1990\n{n}1,0\n{n}2,\n{n}3,1\n" for n in range(1, 5)}
    checks = "{warn: {built after 1600: built >= 1600, has an id: pid > 0}}"
    ran = project.run(
        files, ["pid,pid,int,", "built,built,int,"], f"s: {{type: append, files: {{csv: }}, checks: {checks}}}"
    )
    doubts = ran.record["ledger"]["operations"][0]["doubts"]
    assert len(ran.rows) == 16 and not ran.problems and "built after 1600" in ran.text
    assert (doubts["built after 1600"]["rows"], doubts["has an id"]["rows"]) == (8, 0)
    assert doubts["built after 1600"]["examples"][::4] == [
        "1.csv, line 3: built=0, pid=11",
        "3.csv, line 3: built=0, pid=31",
    ]
    assert "built after 1600" in (project.folder / "out/runs/t/r/report.html").read_text()
