"""An operation's result depends on its inputs alone, and no row is lost on the way."""

import os

import pytest
import yaml
from distributed import LocalCluster

import processor
import samples
from conftest import REPOSITORY
from engine_model import VAR_MAP, Graph
from processor.core.structs import replace
from processor.engine import one_file, performing
from processor.operations import aggregate, sorting
from processor.operations.merge import tables as merge_tables
from processor.operations.model import OperationRun
from processor.values.formulas import groups

SEEDS = int(os.environ.get("ENGINE_SEEDS", 40))


def agrees_with_the_model(project, seed, **options):
    graph = Graph(seed)
    files = {
        name: samples.delimited(list(rows[0]), [row.values() for row in rows]) for name, rows in graph.files.items()
    }
    config = project.set_up(files, VAR_MAP, yaml.safe_dump(graph.operations, sort_keys=False), head=",formula")
    result = processor.run(config, "r", cache=False, **options)
    tables = {name: result.table(name) for name in graph.operations}
    for name, table in [*tables.items(), (list(tables)[-1], result.to_polars())]:
        assert sorted(table.columns) == sorted(graph.results[name].columns), (seed, name)
        assert table.select(sorted(table.columns)).rows() == graph.table(name), (seed, name)


@pytest.mark.parametrize("seed", range(SEEDS))
def test_random_graphs_agree_with_a_plain_model(project, seed):
    agrees_with_the_model(project, seed, workers=[1, 2, 8][seed % 3])


def test_random_graphs_agree_with_the_model_on_a_cluster(project, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(REPOSITORY / "src"))
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        for seed in range(SEEDS // 10):
            agrees_with_the_model(project, seed, scheduler=cluster.scheduler_address)


SALES = {"s2020.csv": "id\n1\n", "s2021.csv": "id\n2\n", "old.csv": "id\n8\n9\n"}
YEARLY = """
    legacy: {type: append, files: {old: }}
    stack: {type: append, groups: [2020, 2021], files: {s20: , legacy: }}
"""


def test_rows_outside_every_group_pass_through(project):
    operations = YEARLY + "    last: {type: append, groups: [2020, 2021], files: {stack: }}"
    assert project.run(SALES, ["id,id,int,"], operations).column("id") == ["1", "2", "8", "9"]


def test_a_merge_refuses_rows_that_it_cannot_place_in_a_group(project):
    operations = YEARLY + "    last: {type: merge, key: id, groups: [2020, 2021], files: {stack: , s20: }}"
    project.run(SALES, ["id,id,int,"], operations).failed(2, "stack also has rows that are in no group")


def without_last_row(table):
    return table.head(table.height - 1)


def lose_a_row_in_a_reader(monkeypatch):
    real = one_file.map_file
    monkeypatch.setattr(
        one_file, "map_file", lambda *given: replace(made := real(*given), table=without_last_row(made.table))
    )


def lose_a_row_in_a_join(monkeypatch):
    real = merge_tables.join
    monkeypatch.setattr(merge_tables, "join", lambda *given: without_last_row(real(*given)))


def lose_a_row_in_a_filter(monkeypatch):
    real = OperationRun.without_rows
    monkeypatch.setattr(OperationRun, "without_rows", lambda *given: without_last_row(real(*given)))


def lose_a_row_in_a_sort(monkeypatch):
    real = sorting.stable_order
    monkeypatch.setattr(sorting, "stable_order", lambda numbers: real(numbers)[1:])


def lose_a_row_in_an_aggregate(monkeypatch):
    real = aggregate.aggregate
    monkeypatch.setattr(aggregate, "aggregate", lambda *given, **named: map(without_last_row, real(*given, **named)))


def lose_a_row_between_operations(monkeypatch):
    real = performing.split_by_group
    monkeypatch.setattr(
        performing, "split_by_group", lambda *given: replace(made := real(*given), parts=made.parts[1:])
    )


def lose_a_row_before_the_output(monkeypatch):
    real = performing.make_output
    monkeypatch.setattr(performing, "make_output", lambda *given: replace(real(*given), parts=[]))


@pytest.mark.parametrize(
    "plant",
    [
        lose_a_row_in_a_reader,
        lose_a_row_in_a_join,
        lose_a_row_in_a_filter,
        lose_a_row_in_a_sort,
        lose_a_row_in_an_aggregate,
        lose_a_row_between_operations,
        lose_a_row_before_the_output,
    ],
)
def test_a_lost_row_stops_the_run(project, monkeypatch, plant):
    files = {
        f"{year}/{name}.csv": f"id,{name}\n" + "".join(f"{n},{year}\n" for n in range(6))
        for year in (1, 2)
        for name in "xy"
    }
    operations = """
        m: {type: merge, groups: [1, 2], key: id, files: {/x: , /y: }, include: id > 0, sort: id}
        g: {type: aggregate, groups: [1, 2], key: id, values: {x: MAX(x)}, files: {m: }}
    """
    assert len(project.run(files, ["id,id,int,", "x,x,int,", "y,y,int,"], operations).rows) == 10
    plant(monkeypatch)
    project.again("--no-cache").failed(1, "The ledger does not balance")


def test_long_chains_and_shared_inputs_cost_no_more_than_their_length(project):
    chain = "\n".join(f"o{n + 1}: {{type: append, files: {{o{n}: }}, include: {{id: [1, 2]}}}}" for n in range(400))
    assert project.run(SALES, ["id,id,int,"], "o0: {type: append, files: {csv: }}\n" + chain).column("id") == ["1", "2"]
    ladder = [f"o{n}: {{type: append, files: {{o{n - 1}: , o{n - 2}: }}}}" for n in range(2, 24)]
    ladder += [f"o{n}: {{type: append, files: {{o{n - 1}: , o{n - 2}: }}, distinct: true}}" for n in range(24, 60)]
    start = "o0: {type: append, files: {s20: }}\no1: {type: append, files: {old: }}\n"
    assert sorted(project.run(SALES, ["id,id,int,"], start + "\n".join(ladder)).column("id")) == ["1", "2", "8", "9"]


TWICE = {"sales.csv": "id\na\nb\n", "sales (1).csv": "id\na\nb\n"}


@pytest.mark.parametrize("files", ["{csv: }", "{'s.csv': , '1.\\.csv': }"])
def test_a_file_delivered_twice_stops_the_run(project, files):
    project.run(TWICE, ["id,id,,"], f"s: {{type: append, files: {files}}}").failed(
        1, "sales (1).csv", "sales.csv", "same bytes"
    )


@pytest.mark.parametrize(
    ("rows", "settings", "count"),
    [
        (["_file,file,,"], "files: {csv: }", 4),
        ([], "files: {'(?P<name>.*).csv': }", 4),
        ([], "files: {csv: }, distinct: true", 2),
        ([], "files: {csv: }, overlap: {key: id, keep: last}", 2),
        (["id,other,,1"], "files: {csv: }", 4),
    ],
)
def test_equal_files_are_fine_where_their_rows_are_told_apart_or_dropped(project, rows, settings, count):
    assert len(project.run(TWICE, ["id,id,,", *rows], f"s: {{type: append, {settings}}}").rows) == count


def test_equal_files_without_records_are_no_copies(project):
    assert project.run({"a.csv": "id\n", "b.csv": "id\n", "c.csv": "id\n1\n"}, ["id,id,,"]).rows == [["1"]]


def test_in_a_merge_only_a_whole_group_is_a_copy(project):
    files = {
        "2020/a.csv": "id,x\n1,1\n",
        "2021/a.csv": "id,x\n1,2\n",
        "2020/b.csv": "id,y\n1,1\n",
        "2021/b.csv": "id,y\n1,1\n",
    }
    arguments = ["id,id,,", "x,x,,", "y,y,,"], "m: {type: merge, key: id, groups: [2020, 2021], files: {/a: , /b: }}"
    assert project.run(files, *arguments).column("x") == ["1", "2"]
    project.run({"2021/a.csv": files["2020/a.csv"]}, *arguments).failed(1, "2021/a.csv", "same bytes")


def test_the_summary_says_when_files_share_many_rows(project):
    def extract(first, last):
        return "id,price\n" + "".join(f"{n},{n * 7}\n" for n in range(first, last))

    var_map = ["id,id,int,", "price,price,int,"]
    for size in (20, 20_000):
        shared = project.run({"a.csv": extract(0, size), "b.csv": extract(size // 2, 2 * size)}, var_map)
        assert "a.csv and b.csv share many whole rows" in shared.text
        assert "share many" not in project.run({"b.csv": extract(size, 2 * size)}, var_map).text


SUM_OF_FILES = "sums: {type: aggregate, files: {csv: }, key: k, values: {n: SUM(n), last: LAST(n)}}"


def test_an_aggregate_takes_each_file_before_the_last_is_read(project, monkeypatch):
    events = []
    read_files, arguments = performing.read_files, groups._arguments

    def noting(tables):
        for table in tables:
            events.append("summed")
            yield table

    monkeypatch.setattr(performing, "read_files", lambda *given: events.append("read") or read_files(*given))
    monkeypatch.setattr(
        groups, "_arguments", lambda keys, programs, tables, report: arguments(keys, programs, noting(tables), report)
    )
    files = {f"{n:02}.csv": f"k,n\na,{n}\nb,1\n" for n in range(12)}
    project.set_up(files, ["k,k,string,all", "n,n,int,all"], SUM_OF_FILES)
    assert project.again("--workers", "1").rows == [["a", "66", "11"], ["b", "12", "1"]]
    assert events[: events.index("summed")].count("read") <= 3


def test_an_aggregate_that_has_begun_publishes_nothing_if_later_files_fail(project):
    files = {"a.csv": "k,n\na,1\n", "b.csv": "x,y\n1,2\n", "c.csv": "k,n\na,2\n", "d.csv": "p,q\n1,2\n"}
    project.run(files, ["k,k,string,all", "n,n,int,all"], SUM_OF_FILES).failed(1, "b.csv", "d.csv")
    assert not (project.folder / "out/t.csv").exists()
