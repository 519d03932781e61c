"""A large file's integers are parsed as such, and its rows are written as they come. Neither changes the result."""

import random

import polars as pl
import pytest

from conftest import UNLIMITED, read_csv
from outcomes import outcome
from processor.api import direct_writing
from processor.engine import one_file
from processor.readers import blocks
from processor.readers.delimited.whole_numbers import WholeNumbers

HEADER = ["id", "town", "zip", "n2020", "n2021"]
VAR_MAP = ["id,id,int", "town,town,string", "zip,zip,string", "n2020,a,int", "n2021,b,int"]
UNPIVOTED = [*VAR_MAP[:3], "year,year,int", "n,n,int"]
ODD_CELLS = ["", "NA", "007", "+5", " 5", "5 ", '"5"', '""', '"1,250"', "2.0", "2.5", "(3)", "1e3", "9" * 20, '="01"']
ODD_ROWS = [HEADER, [""], [""] * 5, ["Total", "", "", "7", "7"], ["1", "short"], ["Source: the county", "", "", "", ""]]
TOPS = [[], [["Counts by town"], [""]], [["Counts", "", "", "", ""]], [["", "", "", "Men", "Women"]]]
SECOND_TABLE = [[""], ["n2020", "n2021", "town", "zip", "id"], *([["1", "2", "Ames", "00501", "9"]] * 3)]


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 600)
    monkeypatch.setattr(blocks, "PORTION_ROWS", 90)
    monkeypatch.setattr("processor.readers.delimited.quoting.HEAD_BYTES", 4000)
    monkeypatch.setattr("processor.readers.delimited.whole_numbers.HEAD_BYTES", 300)


def records(rng, count=400):
    towns = ["Ames", "Boone", '"Dows, East"']
    return [
        [str(n), rng.choice(towns), f"{rng.randrange(9999):05}", str(rng.randrange(900)), str(rng.randrange(-9, 900))]
        for n in range(count)
    ]


def text_of(rows, end="\n"):
    return "".join(",".join(row) + end for row in rows)


def as_text_and_held(project, monkeypatch):
    monkeypatch.setattr(one_file, "whole_number_names", lambda rows, parser: frozenset())
    monkeypatch.setattr("processor.api.production.goes_straight_out", lambda execution: False)
    return project.again("--no-cache")


@pytest.mark.parametrize("seed", range(60))
def test_the_result_is_that_of_text_that_is_held(project, monkeypatch, seed):
    rng = random.Random(seed)
    monkeypatch.setattr("processor.table_finder.grid.LARGE", rng.choice([10, 50_000]))
    monkeypatch.setattr(blocks, "PORTION_ROWS", rng.choice([90, 90, 1000]))
    rows = records(rng)
    total = ["Total", "", "", *(str(sum(int(row[place]) for row in rows)) for place in (3, 4))]
    for _ in range(rng.randint(0, 3)):
        rng.choice(rows)[rng.choice([0, 3, 4])] = rng.choice(ODD_CELLS)
    if rng.random() < 0.3:
        rows.insert(rng.randrange(len(rows)), rng.choice(ODD_ROWS))
    rows = [*rng.choice(TOPS), HEADER, *rows, *rng.choice([[], [], [], [total], SECOND_TABLE])]
    var_map, parser = rng.choice(
        [(VAR_MAP, "default"), (VAR_MAP[2:], "{fill-down: n2020}"), (UNPIVOTED, "{unpivot: {n: 'n(?P<year>\\d+)'}}")]
    )
    project.set_up({"a.csv": text_of(rows, rng.choice(["\n", "\r\n"]))}, var_map, parser=parser, extra=UNLIMITED)
    assert outcome(project.again("--no-cache")) == outcome(as_text_and_held(project, monkeypatch))


def test_a_plain_file_takes_both_short_ways(project, monkeypatch):
    written, parsed = [], []
    take, alike = direct_writing.DirectWriting.take, WholeNumbers.alike
    monkeypatch.setattr(direct_writing.DirectWriting, "take", lambda self, part: written.append(1) or take(self, part))
    monkeypatch.setattr(WholeNumbers, "alike", lambda self, frames: parsed.append(self.columns) or alike(self, frames))
    rows = records(random.Random(0))
    ran = project.run({"a.csv": text_of([HEADER, *rows])}, VAR_MAP, output="formats: [csv, parquet]")
    assert ran.rows == [[cell.strip('"') for cell in row] for row in rows]
    assert pl.read_parquet(next(project.folder.glob("out/*.parquet")))["b"].to_list() == [int(row[4]) for row in rows]
    assert len(written) > 3 and parsed[-1] == {"0", "3", "4"}
    assert project.again().rows == ran.rows


def test_rows_that_are_read_again_are_written_once(project):
    rows = [[row[0], "1.250"] for row in records(random.Random(0))]
    rows[-2][1], rows[-1][1] = "2,5", "3,5"
    text = "".join(";".join(row) + "\n" for row in [["id", "n"], *rows])
    ran = project.run({"a.csv": text}, ["id,id,int", "n,n,float"], output="formats: [csv, parquet]")
    expected = [1250] * 398 + [2.5, 3.5]
    assert [*map(float, ran.column("n"))] == pl.read_parquet("out/t.parquet")["n"].to_list() == expected


def test_a_column_that_is_mapped_as_text_too_keeps_its_zeros(project):
    rows = records(random.Random(0))
    ran = project.run({"a.csv": text_of([HEADER, *rows])}, ["zip,number,int", "zip,code,string"])
    assert ran.rows == [[str(int(row[2])), row[2]] for row in rows]


def test_a_late_fault_leaves_the_earlier_output(project):
    rows = [HEADER, *records(random.Random(0))]
    before = project.run({"a.csv": text_of(rows)}, VAR_MAP).rows
    rows[1][1], rows[-1][3] = "Adel", "many"
    failed = project.run({"a.csv": text_of(rows)}, VAR_MAP)
    failed.failed(1, "a.csv, line 401", '"many"')
    assert read_csv(project.folder / "out/t.csv")[1:] == before


@pytest.mark.parametrize("first", [200, 240, 280])
def test_stray_quotes_far_apart_do_not_make_a_file_too_large(project, monkeypatch, first):
    monkeypatch.setattr(one_file, "free_memory", lambda: 1000)
    rows = [[str(n), "Ames", "00501", str(n * 7 % 900), str(n * 3 % 800)] for n in range(900)]
    for number in (first, first + 200, first + 400):
        rows[number][1] = '"Ames'
    ran = project.run({"a.csv": text_of([HEADER, *rows])}, VAR_MAP, extra=UNLIMITED)
    assert (len(ran.rows), ran.problem_lines) == (897, [first + 2, first + 202, first + 402])
