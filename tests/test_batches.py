"""Small files are read and mapped in batches, and give what they would give one by one."""

import gzip
import random

import pytest

from conftest import UNLIMITED
from outcomes import outcome
from processor.engine import reading
from processor.plan import graph

HEADER = ["id", "town", "day", "amount", "count"]
VAR_MAP = [
    f"{name},{name},{kind},all" for name, kind in zip(HEADER, ["string", "string", "date", "float", "int"], strict=True)
]
EXTRA_ROWS = [
    "_file,file,string,all",
    "_line,line,int,all",
    ",failing,int,all,CAST(town AS INT) + count",
    ",twice,int,all,count * 2",
    "town;id,both,string,all",
    "spare,count,int,all",
]
CELLS = ["", "NA", "x1", " 7 ", '"1,250"', '"2,5"', '"two\nlines"', '"open', '5" pipe', '="007"', "1.2E+11", "Peña"]
LINES = ["", "Total,,,,999", "Source: the county", "too,few", ",".join(HEADER), 'P0,Ames,2020-01-01,1,"open']
PARSERS = ["default", "default", "{fill-down: town}", "{skip: Boone}", "{missing: ['7']}"]


def made_up_file(rng, number):
    day = rng.choice(["2020-01-{:02}", "2020-01-{:02}", "1/{}/2020"])
    rows = [
        [f"P{number}-{n}", rng.choice(["Ames", "Boone", "12"]), day.format(rng.randint(1, 28))]
        + [rng.choice(["1.5", "20", "3.25"]), str(rng.randint(0, 90))]
        for n in range(rng.choice([0, 1, 5, 20, 30, 90]))
    ]
    for row, proof in zip(rows, (20, 21, 22), strict=False):
        row[2] = day.format(proof)
    if rows and rng.random() < 0.3:
        rng.choice(rows)[rng.randrange(5)] = rng.choice(CELLS)
    header = HEADER if rng.random() < 0.9 else [*HEADER[:4], "spare"]
    lines = [",".join(row) for row in [header, *rows]]
    if rng.random() < 0.15:
        lines.insert(rng.choice([len(lines), rng.randint(1, len(lines))]), rng.choice(LINES))
    text = rng.choice(["\n", "\r\n"]).join(lines) + rng.choice(["\n", ""])
    data = text.encode(rng.choice(["utf-8", "utf-8-sig", "windows-1252"]))
    return (f"{number:02}.csv.gz", gzip.compress(data)) if rng.random() < 0.1 else (f"{number:02}.csv", data)


@pytest.fixture
def both_ways(project, monkeypatch):
    """Runs a config file by file and in batches. Gives the second run, and how many files were mapped with others."""
    sizes, read_batch = [], reading.read_batch

    def counted(files):
        done = read_batch(files)
        sizes.append(len(files))
        return done

    def run(*arguments, **settings):
        monkeypatch.setattr(reading, "read_batch", counted)
        project.set_up(*arguments, **settings)
        alone = outcome(project.again("--no-cache"))
        assert not sizes
        monkeypatch.setattr(graph, "_FEW_FILES", 1)
        ran = project.again("--no-cache")
        assert outcome(ran) == alone
        return ran, sum(sizes)

    return run


@pytest.mark.parametrize("seed", range(12))
def test_a_batch_gives_what_its_files_give_alone(both_ways, seed):
    rng = random.Random(seed)
    files = dict(made_up_file(rng, number) for number in range(20))
    var_map = [*VAR_MAP[rng.randrange(2) :], *rng.sample(EXTRA_ROWS, 3)]
    ran, together = both_ways(files, var_map, parser=rng.choice(PARSERS), extra=UNLIMITED, head=",formula")
    assert together and ran.rows


def test_each_file_of_a_batch_has_its_own_order_of_day_and_month(both_ways):
    days = {"a.csv": "{}/4/2020", "b.csv": "4/{}/2020"}
    files = {
        name: "id,day\n" + "".join(f"P{n},{day.format(n)}\n" for n in (3, 20, 21, 22)) for name, day in days.items()
    }
    ran, together = both_ways(files, ["id,id,string,all", "day,day,date,all"])
    assert (ran.column("day")[::4], together) == (["2020-04-03", "2020-04-03"], 2)


def test_each_file_of_a_batch_has_its_own_captures(both_ways):
    files = {f"{year}.csv": f"id,count\nP{year},1\nQ,2\n" for year in (2020, 2021)}
    operations = "stack: {type: append, files: {'(?P<year>\\d+)': default}}"
    ran, together = both_ways(files, ["id,id,string,all", "year,year,int,all"], operations)
    assert (ran.column("year"), together) == (["2020", "2020", "2021", "2021"], 2)
