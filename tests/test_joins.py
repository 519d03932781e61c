import datetime
import random
import sqlite3
from collections import Counter

import polars as pl
import pytest

import samples
from processor.core import equals
from processor.operations.merge import tables

MAP = ["id,id,string,all", "x,x,int,all", "y,y,int,all"]


def merge(project, a, b, settings="", var_map=MAP):
    operation = f"m: {{type: merge, key: [id], files: {{a.csv: , b.csv: }}, {settings}}}"
    return project.run({"a.csv": a, "b.csv": b}, var_map, operation)


@pytest.mark.parametrize("how", ["left", "right", "inner", "outer", "cross"])
@pytest.mark.parametrize("seed", range(6))
def test_joins_and_appends_agree_with_sqlite(project, how, seed):
    rng = random.Random(seed)
    database, files = sqlite3.connect(":memory:"), {}
    key = [] if how == "cross" else ["k", "j"][: rng.randint(1, 2)]
    for name in "abc":
        database.execute(f"CREATE TABLE {name} ({', '.join([*key, f'v{name}'])})")
        for part in range(rng.randint(1, 2)):  # files of one pattern are appended
            rows = [
                [*(rng.choice(["1", "01", "a", "A", None][: 5 if n else 4]) for _ in key), f"{name}{part}.{n}"]
                for n in range(rng.randint(0, 7))
            ]
            files[f"{name}{part}.csv"] = samples.delimited([*key, f"v{name}"], rows)
            database.executemany(f"INSERT INTO {name} VALUES ({', '.join('?' * (len(key) + 1))})", rows)
    var_map = [f"{name},{name},string,all" for name in [*key, "va", "vb", "vc"]]
    settings = f"key: [{', '.join(key)}], " * bool(key) + f"join-type: {how}"
    ran = project.run(files, var_map, f"m: {{type: join, files: {{^a: , ^b: , ^c: }}, {settings}}}")
    join, using = {"outer": "full"}.get(how, how) + " JOIN", f"USING ({', '.join(key)})" * bool(key)
    expected = database.execute(f"SELECT {', '.join([*key, 'va, vb, vc'])} FROM a {join} b {using} {join} c {using}")
    assert Counter(map(tuple, ran.rows)) == Counter(tuple(cell or "" for cell in row) for row in expected)
    lefts = [value for value in ran.column("va") if value]
    assert lefts == sorted(lefts)


@pytest.mark.parametrize("how", ["left", "right", "inner", "outer", "left, as-of: {left: x, right: y}"])
def test_a_merge_in_shares_of_its_keys_gives_the_same_as_one_in_memory(project, monkeypatch, how):
    rng = random.Random(how)
    files = {
        f"{name}{part}.csv": samples.delimited(
            ["id", name], [[rng.choice([*range(30), None]), n * 2 + part] for n in range(20)]
        )
        for name in ("xy" if "as-of" in how else "xyz")
        for part in range(2)
    }
    patterns = ", ".join(f"^{name}: " for name in dict.fromkeys(name[0] for name in files))
    operation = f"m: {{type: merge, key: id, files: {{{patterns}}}, join-type: {how}, checks: {{assert: y > 5}}}}"
    project.set_up(files, [*MAP, "z,z,int,"], operation, extra="max-problems: unlimited")

    def outcome():
        ran = project.again("--no-cache")
        account = ran.record["ledger"]["operations"][0]
        for join in account["joins"]:
            join["left"]["sample_keys"] = join["right"]["sample_keys"] = None
        return ran.table, ran.problems, account

    in_memory = outcome()
    monkeypatch.setattr(tables, "share_count", lambda inputs: 3)
    assert outcome() == in_memory


def test_a_large_join_that_repeats_rows_is_written_as_a_small_one_is(project):
    texts = ['a "b", c', "two\nlines", None, "x"]
    a = samples.delimited(["id", "s", "x"], [[n, texts[n % 4], n] for n in range(40)])
    b = samples.delimited(["id", "y"], [[n % 50, n] for n in range(30_000)])
    rows = merge(project, a, b, var_map=["id,id,int,", "s,s,,", "y,y,int,", "x,x,float,"]).rows
    matched = [[str(n), texts[n % 4] or "", str(y), f"{n}.0"] for n in range(40) for y in range(n, 30_000, 50)]
    assert rows == matched + [[str(y % 50), "", str(y), ""] for y in range(30_000) if y % 50 >= 40]


def test_null_keys_match_nothing_and_the_ledger_says_who_is_unmatched(project):
    ran = merge(project, "id,x\n,1\n0110,2\n5,3\n", "id,y\n,4\n,5\n110,6\n5,7\n", "join-type: left")
    assert ran.rows == [["", "1", ""], ["0110", "2", ""], ["5", "3", "7"]]
    (join,) = ran.record["ledger"]["operations"][0]["joins"]
    assert (join["left"]["unmatched"], join["right"]["unmatched"], join["relationship"]) == (2, 3, "one-to-one")
    assert join["left"]["sample_keys"] == ["id=", "id=0110"]


@pytest.mark.parametrize(
    ("key", "words"),
    [("01a", "leading zeros"), ("1A", "letter case"), ("1-a", "punctuation"), ("0-1 A", "zeros, case and punctuation")],
)
@pytest.mark.parametrize("others", ["", "1a,3\n1a,4\n"])
def test_keys_that_nearly_match_are_pointed_out_with_a_formula_that_matches_them(project, key, words, others):
    a, b = f"id,x\n{key},1\n2,2\n{others}", "id,y\n1a,1\n2,2\n"
    ran = merge(project, a, b, "join-type: left")
    formula = ran.record["ledger"]["operations"][0]["joins"][0]["cleaning"]["formulas"]["id"]
    assert words in ran.text and formula in ran.text and ran.column("y")[0] == ""
    operation = "m: {type: merge, key: id, files: {a.csv: , b.csv: }, join-type: left}"
    mended = project.run({}, ["id,_id,,", f',id,,,"{formula}"', *MAP[1:]], operation, head=",formula")
    assert mended.column("y")[0] == "1" and words not in mended.text


def test_a_missing_key_stops_the_run_whatever_max_problems_says(project):
    files = {"2020/a.csv": "id,year,x\n1,2020,1\n", "2020/b.csv": "id,y\n1,2\n"}
    var_map, operation = (
        [*MAP, "year,year,int,all"],
        "m: {type: merge, groups: [2020], key: [id, year], files: {a.csv: , b.csv: }}",
    )
    project.run(files, var_map, operation, extra="max-problems: unlimited").failed(
        1, "2020/b.csv", "_group,year,int,all"
    )
    assert project.run(files, [*var_map, "_group,year,int,all"], operation).rows == [["1", "1", "2", "2020"]]
    merge(project, "id,x\n1,1\n", "id,y\n,1\n").failed(1, "empty in every row of")


def test_a_key_row_serves_every_file_of_the_merge(project):
    assert merge(project, "id,x\n1,1\n", "id,y\n1,2\n", var_map=["id,id,,a.csv", *MAP[1:]]).rows == [["1", "1", "2"]]


def test_expect_is_checked_and_otherwise_repeats_are_told(project):
    a, b = "id,x\n1,1\n", "id,y\n1,2\n1,3\n"
    merge(project, a, b, "expect: one-to-one").failed(1, "b.csv, line 2", "id=1 (2 rows)")
    assert "inflated" not in merge(project, a, b, "expect: one-to-many").text
    assert merge(project, a, b).text.strip().endswith("1 rows before, 2 after. Sums of x are inflated.")


def test_a_runaway_join_stops_before_it_starts(project):
    merge(project, "id,x\n" + "0,1\n" * 60_000, "id,y\n" + "0,1\n" * 60_000).failed(1, "3,600,000,000 rows", "id=0")


def test_a_shared_column_becomes_one(project):
    a, b = "id,x\n1,\n2,5\n3,7\n", "id,x\n1,4\n2,6\n3,7\n"
    var_map = [*MAP[:2], "_file,file,,"]
    ran = merge(project, a, b, var_map=var_map).failed(1, "b.csv, line 3", 'a.csv has "5" for id=2', "on-conflict")
    assert len(ran.problems) == 1
    assert merge(project, a, b, "on-conflict: first", var_map).column("x") == ["4", "5", "7"]
    assert merge(project, a, b, "on-conflict: last", var_map).column("x") == ["4", "6", "7"]


def test_files_of_one_pattern_are_parts_or_tables_but_nothing_between(project):
    files, operation = (
        {"a.csv": "id,x\n1,1\n", "b.csv": "id,x\n2,2\n", "c.csv": "id,y\n2,3\n"},
        "m: {type: merge, key: id, files: {csv: }}",
    )
    assert project.run(files, MAP, operation).rows == [["1", "1", ""], ["2", "2", "3"]]
    project.run({"d.csv": "id,x,y\n3,3,3\n"}, MAP, operation).failed(1, "`groups`", "`append` first")


def test_results_join_by_group_and_lookup_tables_whole(project):
    files = {f"{year}/{name}.csv": f"id,{name}\n1,{year}\n" for year in (2020, 2021) for name in "xy"}
    operations = """
        xs: {type: append, groups: [2021, 2020], files: {/x: }, sort: x}
        m: {type: merge, groups: [2020, 2021], key: id, files: {/y: , xs: , names: }}
    """
    ran = project.run(files | {"names.csv": "id,name\n1,one\n"}, [*MAP, "name,name,,"], operations)
    assert ran.rows == [["1", "2020", "2020", "one"], ["1", "2021", "2021", "one"]]


def test_keys_with_one_hash_are_still_told_apart(project, monkeypatch):
    real = pl.Series.hash
    monkeypatch.setattr(pl.Series, "hash", lambda keys, seed: real(keys, seed) // 2**61 * 2**61)
    a, b = (
        samples.delimited(["id", name], [[n, n] for n in range(start, start + 40)])
        for name, start in (("x", 0), ("y", 20))
    )
    assert merge(project, a, b, "join-type: inner").rows == [[str(n)] * 3 for n in range(20, 40)]


@pytest.mark.parametrize(
    ("data_type", "spelled"),
    [
        ("string", "a long parcel number {}".format),
        ("int", lambda n: str(n << 40)),
        ("float", lambda n: f"{n}.5"),
        ('"decimal(30,2)"', lambda n: f"{n << 64}.25"),
        ("date", lambda n: str(datetime.date.fromordinal(700_000 + n))),
    ],
)
def test_thousands_of_keys_of_any_type_find_their_rows(project, data_type, spelled):
    rng = random.Random(data_type)
    left, right = ([rng.randrange(9000) for _ in range(5000)] for _ in "ab")
    a, b = (
        samples.delimited(["id", name], [[spelled(key), row] for row, key in enumerate(keys)])
        for name, keys in (("x", left), ("y", right))
    )
    places = {}
    for row, key in enumerate(right):
        places.setdefault(key, []).append(str(row))
    ran = merge(project, a, b, "join-type: left", [f"id,id,{data_type},", *MAP[1:]])
    assert ran.rows == [[spelled(key), str(x), y] for x, key in enumerate(left) for y in places.get(key, [""])]


@pytest.mark.parametrize("low", [-(2**63), -5, 2**63 - 40_000])
@pytest.mark.parametrize("step", [1, 10**9])
def test_many_whole_numbers_are_paired_and_sorted_whatever_their_range(low, step):
    rng = random.Random(low)
    values = [None, *(low + rng.randrange(30_000) * (step if low < 0 else 1) for _ in range(150_000))]
    rng.shuffle(values)
    firsts = {}
    for row, value in enumerate(values[:100_000]):
        firsts.setdefault(value, row)
    column = pl.Series(values, dtype=pl.Int64)
    assert equals.first_equals([column], 100_000).tolist() == [firsts.get(value, equals.NONE) for value in values]
    if (numbers := equals.small_numbers([column])) is not None:
        assert column.gather(equals.stable_order(numbers[0])).equals(column.sort(nulls_last=True))
    assert (numbers is None) == (low < 0 and step > 1)


def test_unmatched_rows_of_a_large_join_are_null_in_every_type(project):
    values = {"string": "some longer text", "int": "7", "float": "0.5", '"decimal(9,2)"': "1.25", "bool": "true"}
    values |= {"date": "2020-01-31", "datetime": "2020-01-31 10:00:00"}
    names = [f"v{place}" for place in range(len(values))]
    files = {
        "a.csv": samples.delimited(["id", "x"], [[n, n] for n in range(30_000)]),
        "b.csv": samples.delimited(["id", *names], [[n, *values.values()] for n in range(0, 30_000, 2)]),
    }
    var_map = ["id,id,int,", "x,x,int,", *(f"{name},{name},{kind}," for name, kind in zip(names, values, strict=True))]
    ran = project.run(files, var_map, "m: {type: merge, key: id, files: {a.csv: , b.csv: }}")
    assert ran.rows == [[str(n), str(n), *([""] * len(values) if n % 2 else values.values())] for n in range(30_000)]
