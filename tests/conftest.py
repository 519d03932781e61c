import contextlib
import csv
import io
import json
import os
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

import openpyxl
import pytest

from processor.cli.main import main

REPOSITORY = Path(__file__).parent.parent
COMMAND = [sys.executable, str(REPOSITORY / "src" / "processor")]
UNLIMITED = "max-problems: unlimited"


def read_csv(path):
    with open(path, newline="", encoding="utf-8-sig") as file:
        return list(csv.reader(file))


def workbook(sheets):
    """An .xlsx file, from each sheet's rows."""
    book = openpyxl.Workbook(write_only=True)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(content := io.BytesIO())
    return content.getvalue()


@dataclass
class Ran:
    status: int
    text: str
    folder: Path

    @property
    def table(self):
        assert self.status == 0, self.text
        return read_csv(self.folder / "out" / "t.csv")

    @property
    def rows(self):
        return self.table[1:]

    def column(self, name):
        header, *rows = self.table
        return [row[header.index(name)] for row in rows]

    @property
    def problems(self):
        header, *rows = read_csv(self.folder / "out/runs/t/r/problems.csv")
        return [dict(zip(header, row, strict=True)) for row in rows]

    @property
    def problem_lines(self):
        return [int(problem["line"]) for problem in self.problems]

    @property
    def record(self):
        return json.loads((self.folder / "out/runs/t/r/run.json").read_text(encoding="utf-8"))

    def failed(self, status, *words):
        assert self.status == status, self.text
        for word in words:
            assert word in self.text, self.text
        return self


class Project:
    """A folder with data/, config.yaml and map.csv, run through the command line."""

    def __init__(self, folder):
        self.folder = folder

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def set_up(self, files, var_map, operations=None, parser="default", extra="", output="", head=""):
        """`var_map` is a list of rows under `head`'s columns; by default all files are appended."""
        for name, content in files.items():
            self.write(f"data/{name}", content)
        self.write("map.csv", "\n".join(["old_name,new_name,data_type,source_file" + head, *var_map]) + "\n")
        operations = textwrap.dedent(operations or f"stack:\n  type: append\n  files:\n    '.': {parser}").strip()
        config = f"name: t\nroot-path: data\nvar-map-path: map.csv\noperations:\n{textwrap.indent(operations, '  ')}\n"
        return self.write("config.yaml", f"{config}{extra}\noutput: {{path: out, {output}}}\n")

    def command(self, *arguments):
        stream = io.StringIO()
        with contextlib.redirect_stdout(stream), contextlib.redirect_stderr(stream):
            status = main([str(argument) for argument in arguments])
        assert "has a fault" not in stream.getvalue(), stream.getvalue() + self._logs()
        return Ran(status, stream.getvalue(), self.folder)

    def _logs(self):
        return "".join(path.read_text(encoding="utf-8") for path in self.folder.rglob("run.log"))

    def again(self, *options):
        ran = self.command("config.yaml", "r", *options)
        for account in sum(ran.record["ledger"].values(), []) if ran.status == 0 else []:
            assert account["rows_in"] == account["rows_out"] + sum(account["reasons"].values())
        return ran

    def run(self, *arguments, **settings):
        self.set_up(*arguments, **settings)
        return self.again()

    def values(self, texts, data_type, format="", delimiter=",", **settings):
        """Type one column, beside one of row numbers."""
        text = io.StringIO()
        csv.writer(text, delimiter=delimiter).writerows([["n", "v"], *enumerate(texts)])
        return self.run({"a.csv": text.getvalue()}, [f'v,v,"{data_type}",all,"{format}"'], head=",format", **settings)

    def process(self, *arguments, **options):
        return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=120, **options)


@pytest.fixture(autouse=True)
def private_cache(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder))
    monkeypatch.setenv("WIN_PD_OVERRIDE_LOCAL_APPDATA", str(folder))
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    return folder / "processor"


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Project(tmp_path)


@pytest.fixture
def public():
    """Real public files, which are not part of the repository."""
    folder = REPOSITORY.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("../shared/data is absent")
    return folder
