"""Each hostile input is tried in a process of its own, which fails the test if it passes a cap on memory or time."""

import gzip
import io
import subprocess
import time
import zipfile

import psutil
import pytest
import xlwt

import samples
from conftest import COMMAND

MEMORY_CAP, TIME_CAP = 1 << 30, 30
MB = 1 << 20


def capped(project):
    deadline = time.monotonic() + TIME_CAP
    with (
        open("said.txt", "w") as said,
        psutil.Popen([*COMMAND, "config.yaml"], stderr=said, stdout=subprocess.DEVNULL) as run,
    ):
        while run.poll() is None:
            if run.memory_info().rss > MEMORY_CAP or time.monotonic() > deadline:
                run.kill()
                pytest.fail("it passed the cap")
            time.sleep(0.01)
    return run.returncode, (project.folder / "said.txt").read_text()


def nested(depth):
    return samples.zipped({"a.zip": nested(depth - 1)} if depth else {"a.csv": "a\n1\n"})


def workbook_with(sheet):
    with zipfile.ZipFile(io.BytesIO(samples.xlsx(["a"], []))) as book:
        return samples.zipped({name: book.read(name) for name in book.namelist()} | {"xl/worksheets/sheet1.xml": sheet})


def repeated_ods():
    with zipfile.ZipFile(io.BytesIO(samples.ods(["a"], [["x"]]))) as book:
        content = book.read("content.xml").decode()
    content = content.replace("<table:table-row>", '<table:table-row table:number-rows-repeated="999999999">')
    return samples.zipped({"content.xml": content})


HOSTILE = {
    "bomb.zip": lambda: samples.zipped({"a.csv": b"a\n" + b"1\n" * 60 * MB}),
    "bomb.csv.gz": lambda: gzip.compress(b"a,b\n") + gzip.compress((b"1," + b"x" * 1000 + b"\n") * 10_000) * 500,
    "bomb.xlsx": lambda: workbook_with(b" " * 120 * MB),
    "deep.zip": lambda: nested(8),
    "line.csv": lambda: b"a,b\n1," + b"x" * 40 * MB + b"\n",
    "wide.csv": lambda: b"a," * 2_000_000 + b"\n",
    "wide.html": lambda: b"<table><tr><td>a" + b"<td colspan=9999>" * 10_000,
    "wide.jsonl": lambda: "".join(f'{{"a{n}": 1}}\n' for n in range(100_000)),
    "deep.json": lambda: '[{"a":' * 100_000,
    "rows.ods": repeated_ods,
}


@pytest.mark.parametrize("name", HOSTILE)
def test_hostile_files_are_refused(project, name):
    project.set_up({name: HOSTILE[name]()}, ["a,a,,"])
    status, said = capped(project)
    assert status == 1 and name in said and "limit" in said and "Traceback" not in said, said


@pytest.mark.parametrize(
    "text",
    [
        "x0: &a0 [x, x]\n" + "".join(f"x{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(30)),
        "x: &a [*a]",
        "x: " + "[" * 100_000,
    ],
    ids=["aliases", "itself", "brackets"],
)
def test_hostile_configs_are_refused(project, text):
    project.write("config.yaml", text)
    status, said = capped(project)
    assert status == 2 and "levels" in said and "Traceback" not in said, said


def test_a_far_cell_costs_nothing(project):
    cells = '<row r="1"><c r="A1" t="str"><v>a</v></c></row><row r="1048576"><c r="XFD1048576"><v>1</v></c></row>'
    project.set_up({"a.xlsx": workbook_with(f"<worksheet><sheetData>{cells}</sheetData></worksheet>")}, ["a,a,,"])
    assert capped(project) == (0, "")


def test_the_far_corner_of_an_xls_costs_nothing(project):
    book = xlwt.Workbook()
    sheet = book.add_sheet("s")
    for row, place, value in ((0, 0, "a"), (1, 0, 1), (65_535, 255, "stray")):
        sheet.write(row, place, value)
    book.save(data := io.BytesIO())
    project.set_up({"a.xls": data.getvalue()}, ["a,a,,"])
    assert capped(project) == (0, "")
