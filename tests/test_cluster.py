import os
import socket
from pathlib import Path

import pytest
from distributed import LocalCluster

import processor
import samples
from conftest import REPOSITORY, UNLIMITED

PARSER = """import os, pandas
def fragile(path):
    if "2022" in path[-12:] and os.path.exists({flag!r}):
        os.remove({flag!r})
        os._exit(1)
    return pandas.read_csv(path, dtype=str)
"""
OPERATIONS = r"""
    m: {type: merge, groups: '20\d\d', key: id, files: {/a: , /b: fragile, names: }}
    g: {type: aggregate, key: [year, name], values: {x: SUM(ALL x), y: MAX(y)}, files: {m: }, sort: [name, year]}
"""


@pytest.mark.parametrize("kill", [False, True])
def test_a_cluster_gives_the_output_and_ledger_of_a_local_run(project, monkeypatch, kill):
    monkeypatch.setenv("PYTHONPATH", str(REPOSITORY / "src"))
    flag = project.folder / "kill-a-worker"
    project.write("parsers/p.py", PARSER.format(flag=str(flag)))
    files = {"names.csv": samples.delimited(["id", "name"], [[n, f"n{n % 7}"] for n in range(90)])}
    for year in range(2020, 2025):
        files[f"{year}/a.xlsx"] = samples.xlsx(["id", "x"], [[n, n * year if n % 40 else "bad"] for n in range(100)])
        files[f"{year}/b.csv"] = samples.delimited(["id", "y"], [[n % 120, n] for n in range(200)])
    local = project.run(
        files,
        ["id,id,int,", "x,x,int,", "y,y,int,", "name,name,,", "_group,year,int,a.xlsx"],
        OPERATIONS,
        extra=UNLIMITED,
    )
    expected = local.table, local.problems, local.record["ledger"]
    if kill:
        flag.touch()
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        remote = project.again("--no-cache", "--scheduler", cluster.scheduler_address)
        assert any("perform_on_cluster" in name for name in cluster.scheduler.task_prefixes)
    assert (remote.table, remote.problems, remote.record["ledger"]) == expected
    assert not flag.exists()
    assert sorted(os.listdir("out")) == ["runs", "t.csv"]


def test_as_of_overlap_and_warn_are_the_same_on_a_cluster(project, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(REPOSITORY / "src"))
    config = REPOSITORY / "configs/parcel_sales.yaml"
    local = processor.run(config, output="out")
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        remote = processor.run(config, output="out", cache=False, scheduler=cluster.scheduler_address)
    assert remote.to_polars().equals(local.to_polars()) and remote.record["ledger"] == local.record["ledger"]


def test_workers_write_their_own_partitions(project, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(REPOSITORY / "src"))
    files = {f"{year}.csv": f"k,n\na,{year}\nb,{year}\n" for year in range(2020, 2024)}
    project.run(files, ["k,k,,", "n,n,int,"], output="formats: [csv, parquet], partition-by: k")

    def partitions():
        return {str(path): path.read_bytes() for path in Path("out/t.parquet").rglob("*.parquet")}

    local = partitions()
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        project.again("--no-cache", "--scheduler", cluster.scheduler_address).failed(0)
        assert any("write_stretch" in name for name in cluster.scheduler.task_prefixes)
    assert len(local) == 8 and partitions() == local


def test_an_address_that_is_no_scheduler(project):
    project.set_up({"a.csv": "a\n1\n"}, ["a,a,,"])
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        project.again("--scheduler", f"nothing://127.0.0.1:{unused.getsockname()[1]}").failed(2, "cannot reach")
