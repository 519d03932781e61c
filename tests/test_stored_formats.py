"""What users stored with a release must open whole in every later one. Add to these; never edit them."""

import sqlite3
from contextlib import closing

import processor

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
