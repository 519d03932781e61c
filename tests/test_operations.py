import random

import pytest

from conftest import UNLIMITED
from processor.core import piles
from processor.engine import scheduling
from processor.operations import equal_rows

FILES = {"a.csv": "k,day,n\nb,2020-01-02,1\na,2020-01-01,2\n", "b.csv": "k,day,n\nb,2020-01-01,\nb,2020-01-02,1\n"}
MAP = ["k,k,string,all", "day,day,date,all", "n,n,int,all"]


@pytest.fixture(params=["in memory", "on disk"], autouse=True)
def where_tables_are_kept(request, monkeypatch):
    if request.param == "on disk":
        monkeypatch.setattr(scheduling, "free_memory", lambda: 0)
        monkeypatch.setattr(equal_rows, "_cells_at_once", lambda: 3)
        monkeypatch.setattr(piles, "_pile_bytes", lambda: 500)


def run(project, settings, kind="append", files=FILES, **options):
    return project.run(files, MAP, f"s: {{type: {kind}, files: {{csv: }}, {settings}}}", **options)


def test_steps_run_in_order_and_every_dropped_row_is_counted(project):
    ran = run(project, "sort: [double desc], distinct: true, include: double > 0, columns: {double: n * 2}")
    assert ran.rows == [["a", "2020-01-01", "2", "4"], ["b", "2020-01-02", "1", "2"]]
    assert ran.record["ledger"]["operations"][0]["reasons"] == {
        "left out by `include`": 1,
        "repeats dropped by `distinct`": 1,
    }


def test_include_by_values_compares_typed(project):
    assert run(project, "include: {n: ['01', 2], day: 2020-01-02}").column("n") == ["1", "1"]


def test_distinct_keeps_the_first_row(project):
    assert run(project, "distinct: [k]").column("day") == ["2020-01-02", "2020-01-01"]


@pytest.mark.parametrize("seed", range(12))
def test_a_sort_keeps_ties_in_order_and_nulls_last(project, seed):
    rng = random.Random(seed)
    choices = {"k": ["", "a", "b", "a text of over twelve bytes"], "day": ["", "2020-01-01"], "n": ["", *"1234"]}
    rows = [{"id": str(n), **{name: rng.choice(texts) for name, texts in choices.items()}} for n in range(90)]
    files = {
        f"{start:02}.csv": "\n".join(["id,k,day,n", *(",".join(row.values()) for row in rows[start : start + 15])])
        for start in range(0, 90, 15)
    }
    keys = {name: rng.random() < 0.5 for name in rng.sample(list(choices), rng.randint(1, 3))}
    for name, descends in reversed(keys.items()):
        filled = sorted((row for row in rows if row[name]), key=lambda row: row[name], reverse=descends)
        rows = filled + [row for row in rows if not row[name]]
    order = ", ".join(f"{name} {'desc' if descends else 'asc'}" for name, descends in keys.items())
    ran = project.run(files, ["id,id,int,all", *MAP], f"s: {{type: append, files: {{csv: }}, sort: [{order}]}}")
    assert ran.column("id") == [row["id"] for row in rows]


def test_sort_comes_before_distinct_so_that_the_two_give_the_latest_of_each(project):
    files = {"a.csv": "k,day,n\na,2020-01-01,1\na,,2\nb,2020-01-01,3\n", "b.csv": "k,day,n\na,2021-01-01,4\n"}
    assert run(project, "distinct: k, sort: day desc", files=files).column("n") == ["4", "3"]


def test_rows_whose_distinct_columns_are_all_null_are_no_repeats(project):
    files = {"a.csv": "k,day,n\n,,1\n,,2\na,,3\na,,4\n"}
    assert run(project, "distinct: [k, day]", files=files).column("n") == ["1", "2", "3"]


def test_columns_by_cases(project):
    ran = run(project, "columns: {size: [{value: big, when: n > 1}, {value: '01', when: {k: b}}], one: {when: {n: 1}}}")
    assert [row[3:] for row in ran.rows] == [["01", "true"], ["big", "false"], ["01", ""], ["01", "true"]]


def test_windows_and_aggregates_see_every_file(project):
    ran = run(project, "columns: {total: SUM(n) OVER (PARTITION BY k), share: n / SUM(n)}")
    assert [row[3:] for row in ran.rows] == [["2", "0.25"], ["2", "0.5"], ["2", ""], ["2", "0.25"]]


def test_dividing_by_zero_is_a_problem(project):
    run(project, "columns: {r: 1.0 * n / (n - 2), s: n / (n - 2)}").failed(1, "a.csv, line 3")


@pytest.mark.parametrize(
    ("check", "places", "words"),
    [
        ("unique: [k, day]", [("a.csv", "2"), ("b.csv", "3")], "k=b, day=2020-01-02"),
        ("not-null: n", [("b.csv", "2")], "n=, k=b"),
        ("assert: [n < 2]", [("a.csv", "3")], "n=2"),
        ("rows: {min: 5}", [("config.yaml", "5")], "it has 4 rows"),
        ("rows: {max: 3}", [("config.yaml", "5")], "it has 4 rows"),
    ],
)
def test_a_failed_check_shows_the_offending_rows(project, check, places, words):
    ran = run(project, f"checks: {{{check}}}").failed(1, words)
    assert [(problem["file"], problem["line"]) for problem in ran.problems] == places


def test_checks_that_hold(project):
    checks = "{unique: [[day, n], [k, day]], not-null: k, rows: {min: 3, max: 3}, assert: n > 0}"
    assert len(run(project, f"distinct: true, checks: {checks}").rows) == 3


@pytest.mark.parametrize(
    "settings", ["sort: nn", "include: {n: x}", "include: n + 1", "checks: {assert: nn > 0}", "checks: {unique: nn}"]
)
def test_mistakes_in_steps_are_found_before_any_data_is_read(project, settings):
    run(project, settings, files={"a.csv": b"PK\x03\x04 damaged"}).failed(2, "config.yaml, line 5")


def test_aggregate(project):
    ran = run(project, "key: k, values: {rows: COUNT(*), n: SUM(n), last: MAX(day)}", "aggregate")
    assert ran.table == [["k", "rows", "n", "last"], ["b", "3", "2", "2020-01-02"], ["a", "1", "2", "2020-01-01"]]
    assert run(project, "values: {mean: AVG(n), days: COUNT(DISTINCT day)}", "aggregate").rows == [[str(4 / 3), "2"]]
    assert run(project, "key: [k, day], values: {n: SUM(n)}", "aggregate").column("n") == ["2", "2", ""]
    run(project, "key: k, values: {n: n}", "aggregate").failed(2, "no aggregate")


def test_float_aggregates_are_the_same_on_every_run(project):
    files = {f"{n}.csv": "k,x\n" + "".join(f"{row % 3},{row / (n + 7)}\n" for row in range(100_000)) for n in range(3)}
    operation = "s: {type: aggregate, files: {csv: }, key: k, values: {sum: SUM(x), spread: STDDEV(x)}}"
    first = project.run(files, ["k,k,,", "x,x,float,"], operation).rows
    assert [row[0] for row in first] == ["0", "1", "2"]
    assert [project.again("--no-cache").rows for _ in range(3)] == [first] * 3


def test_pivot_and_back(project):
    wide = "w: {type: pivot, files: {csv: }, key: k, names-from: day, values-from: n}"
    project.run(FILES, MAP, wide).failed(1, "b.csv, line 3", "a repeated cell")
    assert project.run(FILES, MAP, wide, extra=UNLIMITED).table == [
        ["k", "2020-01-02", "2020-01-01"],
        ["b", "1", ""],
        ["a", "", "2"],
    ]
    long = wide + "\nl: {type: unpivot, files: {w: }, key: k, names-to: day, values-to: n, include: n > 0}"
    assert project.run(FILES, MAP, long, extra=UNLIMITED).rows == [["b", "2020-01-02", "1"], ["a", "2020-01-01", "2"]]


def test_unpivot_refuses_to_mix_types(project):
    run(project, "key: k", "unpivot").failed(2, "day (date), n (int)")


def test_a_key_gets_one_row_each_time_that_it_vanishes(project):
    files = {"a.csv": "k,day,n\nx,,4\nx,,3\ny,,1\nx,,1\nx,,2\nx,,10\ny,,4\n"}
    ran = run(project, "key: k, order: n", "snapshots", files)
    assert [(k, n) for k, _, n, status in ran.rows if status == "REMOVED_WITHOUT_INFO"] == [("y", "2"), ("y", "10")]
    assert ran.column("n") == ["1", "1", "2", "2", "3", "4", "4", "10", "10"]


@pytest.mark.parametrize(
    ("snapshots", "is_in_order"),
    [
        (["2020-12-01", "2021-01-01"], True),
        (["20201201", "20210101"], True),
        (["01-01-2020", "02-01-2020"], True),
        (["wave 1", "wave 2"], True),
        (["a", "b"], True),
        (["12-01-2020", "01-01-2021"], False),
        (["12012020", "01012021"], False),
        (["wave 9", "wave 10"], False),
        (["Jan 2020", "Feb 2020"], False),
        (["Q4 2020", "Q1 2021"], False),
        (["2020-9", "2020-10"], False),
    ],
)
def test_snapshots_refuse_texts_that_would_sort_wrongly(project, snapshots, is_in_order):
    files = {"a.csv": "k,n\n{0},1\n{0},2\n{1},1\n".format(*snapshots)}
    ran = run(project, "key: n, order: k", "snapshots", files)
    if is_in_order:
        assert ran.rows[-1] == [snapshots[1], "", "2", "REMOVED_WITHOUT_INFO"]
    else:
        ran.failed(1, "alphabetical order", "a date or an int")


def test_snapshots_leave_an_unrelated_status_alone(project):
    operation = "s: {type: snapshots, files: {csv: }, key: k, order: n}"
    ran = project.run({"a.csv": "k,n,m\na,1,M\nb,2,S\n"}, ["k,k,,", "n,n,int,", "m,marital_status,,"], operation)
    assert ran.column("marital_status") == ["M", "S", ""] and ran.column("status")[-1] == "REMOVED_WITHOUT_INFO"


def test_an_operation_that_the_output_does_not_need_is_still_checked(project):
    operations = "side: {type: append, files: {a.csv: }, checks: {rows: {max: 1}}}\ns: {type: append, files: {b.csv: }}"
    project.run(FILES, MAP, operations).failed(1, "of side fails")
