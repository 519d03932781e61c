import os
import shutil
import subprocess
import sys

import nbclient
import nbformat
import pytest

import processor
from conftest import COMMAND, REPOSITORY
from processor.engine import scheduling

CHEROKEE = REPOSITORY / "configs/cherokee.yaml"


@pytest.mark.parametrize("budget", [0, 1 << 34])
def test_a_result_holds_every_operations_table(project, monkeypatch, budget):
    monkeypatch.setattr(scheduling, "free_memory", lambda: budget)
    result = processor.run(CHEROKEE, "march", output="out")
    assert isinstance(result, processor.Result) and result.to_polars().shape == (179, 15)
    assert result.table("merge-years").equals(result.to_polars())
    assert result.problems.columns == ["file", "line", "column", "raw", "reason"]
    with pytest.raises(processor.ConfigError, match='Did you mean "merge-years"'):
        result.table("merge")


def test_a_table_that_several_results_share_is_spilled_once(project, monkeypatch):
    monkeypatch.setattr(scheduling, "free_memory", lambda: 0)
    operations = "a: {type: append, files: {csv: }}\nb: {type: append, files: {a: }}"
    result = processor.run(project.set_up({"a.csv": "n\n" + "1\n" * 200_000}, ["n,n,int,"], operations))
    assert [result.table(name)["n"].sum() for name in "ab"] == [200_000] * 2
    assert len(os.listdir(result.scratch.name)) == 1


def test_pandas_keeps_integers_with_nulls_exact(project):
    result = processor.run(project.set_up({"a.csv": "n,s\n9007199254740993,<b>\n,x\n"}, ["n,n,int,", "s,s,,"]))
    column = result.to_pandas()["n"]
    assert column[0] == 9007199254740993 and column.isna().tolist() == [False, True]
    assert "&lt;b&gt;" in result._repr_html_() and "<b>t</b>" in result._repr_html_()


def test_a_failed_run_raises_with_its_problems(project):
    with pytest.raises(processor.DataError, match="not an int") as raised:
        processor.run(project.set_up({"a.csv": "n\nx\n"}, ["n,n,int,"]))
    assert raised.value.result.problems["raw"].to_list() == ["x"]
    with pytest.raises(processor.ConfigError, match="Run it first"):
        processor.load("config.yaml")


def test_a_plain_run_imports_nothing_heavy(project):
    said = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], CHEROKEE, "--output", "out"], capture_output=True, text=True
    )
    imported = {line.split("|")[-1].strip() for line in said.stderr.splitlines()}
    assert said.returncode == 0 and "polars" in imported
    assert not imported & {"pandas", "pyarrow", "pypdfium2", "duckdb", "httpx", "rich", "distributed", "bs4"}


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_progress_shows_on_a_terminal(project):
    terminal, end = os.openpty()
    subprocess.run([*COMMAND, CHEROKEE, "--output", "out"], stderr=end, env=os.environ | {"TERM": "xterm"}, check=True)
    assert b"Reading" in os.read(terminal, 1 << 16)


def test_control_characters_do_not_reach_the_terminal(project):
    ran = project.values(["\x1b[2Jx"], "int")
    assert "\x1b" not in ran.text and "\\x1b[2Jx" in ran.text


def test_the_notebook_runs(project, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(REPOSITORY / "src"))
    for folder in ("configs", "var_maps", "sample_data", "notebooks"):
        shutil.copytree(REPOSITORY / folder, folder)
    notebook = nbformat.read("notebooks/cherokee.ipynb", 4)
    nbclient.execute(notebook, cwd="notebooks")
    shown = [kind for cell in notebook.cells for output in cell.get("outputs", ()) for kind in output.get("data", ())]
    assert shown.count("image/png") == 3 and "text/html" in shown


@pytest.mark.parametrize(
    ("config", "column", "values"),
    [
        ("permits.yaml", "value", [8500, 14200, None]),
        ("cases.toml", "icuAdmission", [False, True, None, False, True]),
        ("jail_counts.yaml", "source", [*["state report"] * 2, *["rosters"] * 4, *["state report"] * 3]),
    ],
)
def test_the_examples(project, config, column, values):
    assert processor.run(REPOSITORY / "configs" / config, output="out").to_polars()[column].to_list() == values


def test_the_sales_and_their_assessments(project):
    result = processor.run(REPOSITORY / "configs/parcel_sales.yaml", output="out")
    table, (stacked, merged) = result.to_polars(), result.record["ledger"]["operations"]
    assert table.height == 36 and (table["sold"].dt.year() == table["effective"].dt.year()).all()
    assert stacked["rows_in"] > 36 and merged["doubts"]["a market price"]["rows"] == 1


def test_the_jail_rosters(project):
    table = processor.run(REPOSITORY / "configs/jail_rosters.yaml", output="out").to_polars()
    assert set(table.filter(race_raw_text="A").select("county", "race").rows()) == {
        ("north", "ASIAN"),
        ("south", "BLACK"),
    }
    removed = table.filter(custody_status="REMOVED_WITHOUT_INFO")["booking_id"]
    assert removed.to_list() == ["N-1002", "N-1003", "7002", "7001", "7003"]


def test_load_takes_every_row_of_a_workbook_for_a_record(project):
    files = {"a.csv": "place,n\nNorth,1\nSouth,2\nTotal,3\n"}
    config = project.set_up(files, ["place,place,,", "n,n,int,"], parser="{keep: Total}", output="formats: xlsx")
    assert processor.run(config).to_polars().rows() == processor.load(config).to_polars().rows()
    assert processor.read("data/a.csv", keep="Total")[0].to_polars().height == 3
