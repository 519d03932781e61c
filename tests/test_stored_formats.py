"""What users stored with a release must open whole in every later one. Add to these; never edit them."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import processor
from processor.record.model import typed
from processor.report.page import report_page

LEDGER_1 = """
CREATE TABLE downloads (key TEXT, url TEXT, file TEXT, state TEXT, sha256 TEXT, etag TEXT, published TEXT,
    fetched TEXT, processed TEXT, error TEXT, PRIMARY KEY (key));
INSERT INTO downloads VALUES
    ('k1', 'https://example.org/a.csv', 'a.csv', 'processed', 'h', NULL, '2020-03-04 05:06:07', NULL, NULL, NULL),
    ('k2', 'https://example.org/b.csv', 'b.csv', 'dismissed', 'h', NULL, NULL, NULL, NULL, NULL);
PRAGMA user_version = 1;
"""
RECORD_1 = """{"format": 1, "name": "t", "description": "", "run": "old", "status": "done", "error": null,
"started": "2026-01-02T03:04:05+00:00", "seconds": 0.1, "versions": {"processor": "0.1.0"},
"config": {"path": "config.yaml", "text": "", "var_map_and_codes": ""},
"inputs": [{"file": "a.csv", "size": 4, "modified": "2026-01-01T00:00:00+00:00"}],
"ledger": {"files": [], "operations": []}, "last_operation": "stack",
"output": {"files": ["t.csv"], "ever_written": ["t.csv"], "rows": 1,
  "columns": [{"name": "n", "type": "int", "description": "", "origin": ["n"], "filled": 1, "plot": {}}]},
"problems": {"count": 0, "allowed": "0", "causes": []}, "unmapped": {"count": 0, "texts": []},
"notes": [], "warnings": [], "drift": [], "repeats": [], "previous": null}"""


def test_download_ledger_1(project):
    source = "sources: {s: {page: 'https://example.org/', links: csv}}"
    project.set_up({"s/a.csv": "n\n1\n", "s/b.csv": "n\n2\n"}, ["n,n,int,", "_published,at,datetime,"], extra=source)
    with closing(sqlite3.connect("data/s/.downloads.sqlite")) as ledger:
        ledger.executescript(LEDGER_1)
    assert project.again("--offline").rows == [["1", "2020-03-04 05:06:07"]]


def test_run_record_1(project):
    config = project.set_up({"a.csv": "n\n1\n2\n"}, ["n,n,int,"])
    project.write("out/runs/t/published.json", RECORD_1)
    project.write("out/t.csv", "n\n7\n")
    loaded = processor.load(config)
    assert loaded.to_polars().rows() == [(7,)] and "run old" in loaded._repr_html_()
    assert "Rows went from 1 to 2 (+1)." in project.again().record["previous"]["changes"]


@pytest.fixture
def record_1(project):
    """A project as release 0.2.1 left it, after the runs `first` (deleted), `second` and `failed`."""
    shutil.copytree(Path(__file__).parent / "stored/record_1", project.folder, dirs_exist_ok=True)
    return project


def holds(whole, part):
    if isinstance(part, dict):
        return all(name in whole and holds(whole[name], value) for name, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


@pytest.mark.parametrize("run", ["second", "failed"])
def test_a_real_record_1_loses_nothing_by_being_typed(record_1, run):
    stored = json.loads(Path(f"out/runs/t/{run}/run.json").read_bytes())
    assert holds(json.loads(typed(stored).to_json()), stored)
    assert "not an int" in report_page(typed(stored))


def test_a_real_record_1_loads_with_the_true_text_of_its_problems(record_1):
    loaded = processor.load("config.yaml")
    assert loaded.record == json.loads(Path("out/runs/t/published.json").read_bytes())
    assert loaded.to_polars().shape == (11, 6) and loaded.to_polars()["id"][0] == "01"
    assert loaded.problems["raw"].to_list() == ["=1+1", "'=2", "'tis", "-x", "@a", "+b", "'-5"]


def test_the_problems_of_a_later_failed_run_of_the_same_name_are_not_loaded(record_1):
    shutil.copytree("out/runs/t/failed", "out/runs/t/second", dirs_exist_ok=True)
    assert processor.load("config.yaml").problems.is_empty()


def test_a_new_record_has_every_key_of_a_real_record_1(record_1):
    def paths(part, above=""):
        if isinstance(part, list):
            return {path for item in part for path in paths(item, above)}
        if isinstance(part, dict) and not above.endswith(("reasons", "values", "versions")):
            return {
                path for name, value in part.items() for path in (f"{above}.{name}", *paths(value, f"{above}.{name}"))
            }
        return set()

    stored = json.loads(Path("out/runs/t/published.json").read_bytes())
    record = record_1.again().record
    assert paths(stored) <= paths(record) and record["previous"]["run"] == "second"


def test_a_later_format_is_refused(record_1):
    record_1.write("out/runs/t/published.json", '{"format": 2}')
    record_1.again().failed(2, "a later release wrote this record")
