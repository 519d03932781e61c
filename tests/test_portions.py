"""A large text file goes through in portions, and gives what it would give whole."""

import gzip
import io
import random
import zipfile

import pytest

from conftest import UNLIMITED
from outcomes import outcome
from processor.engine import one_file
from processor.readers import blocks

HEADER = "id,town,day,amount"
VAR_MAP = ["id,id,string,all", "town,town,string,all", "day,day,date,all", "amount,amount,float,all"]
TOWNS = ["Ames", "Boone", "Clive", '"Dows, East"']


@pytest.fixture
def both_ways(project, monkeypatch):
    """Runs a config whole and in tiny portions. Gives the second run, and how many portions it took."""
    portions, add_portions = [], one_file.add_portions

    def counted(report, reports):
        portions.append(len(reports))
        add_portions(report, reports)

    def run(*arguments, **settings):
        monkeypatch.setattr(blocks, "BLOCK_BYTES", 600)
        monkeypatch.setattr("processor.readers.delimited.quoting.HEAD_BYTES", 5000)
        monkeypatch.setattr(one_file, "add_portions", counted)
        project.set_up(*arguments, **settings)
        whole = outcome(project.again("--no-cache"), with_samples=False)
        assert not portions
        monkeypatch.setattr(blocks, "PORTION_ROWS", 70)
        monkeypatch.setattr(one_file, "MB", 1)  # so that its portions are typed side by side
        ran = project.again("--no-cache", "--workers", 2)
        assert outcome(ran, with_samples=False) == whole
        return ran, sum(portions)

    return run


def records(rng, count=400):
    """No day tells its order, and no amount its decimal mark."""
    return [
        [f"P{n}", rng.choice(TOWNS), f"{rng.randint(1, 12)}/{rng.randint(1, 12)}/2020", str(rng.randint(1, 900))]
        for n in range(count)
    ]


def text_of(rows, delimiter=","):
    return "".join(delimiter.join(row) + "\n" for row in [HEADER.split(","), *rows])


def total_of(rows):
    return ["Total", "", "", str(sum(int(row[3]) for row in rows))]


def with_days(rows, *days):
    for row, day in zip(rows[::-1], days, strict=False):
        row[2] = day
    return rows


def packed(text, kind):
    if kind != "zip":
        return {"a.csv": text} if kind == "csv" else {"a.csv.gz": gzip.compress(text.encode())}
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", text)
    return {"a.zip": content.getvalue()}


CHANGES = [
    lambda row: [row[0], "", *row[2:]],
    lambda row: [row[0], '"two\nlines"', *row[2:]],
    lambda row: [row[0], '"open', *row[2:]],
    lambda row: [row[0], "Total Wine", *row[2:]],
    lambda row: [*row[:2], "soon", row[3]],
    lambda row: [*row[:2], "5/27/2020", row[3]],
    lambda row: [*row[:3], "NA"],
    lambda row: [*row[:3], '"1,250"'],
    lambda row: [*row[:3], "2.5"],
    lambda row: [*row, "spare"],
    lambda row: row[:2],
    lambda row: [""],
    lambda row: HEADER.split(","),
    lambda row: ["Source: the county", "", "", ""],
    lambda row: ["Subtotal", "", "", "7"],
]
PARSERS = [
    "default",
    "{fill-down: town}",
    "{skip: Boone}",
    "{replace: {town: {Ames: Adel}}}",
    "{until: '^P390 '}",
    "{totals: ^Total\\s+\\d+$}",
]


@pytest.mark.parametrize("seed", range(30))
def test_portions_give_what_the_whole_gives(both_ways, monkeypatch, seed):
    rng = random.Random(seed)
    monkeypatch.setattr("processor.table_finder.grid.LARGE", rng.choice([10, 50_000]))
    rows = with_days(records(rng), *map(rng.choice(["{}/1/2020", "1/{}/2020"]).format, range(20, 28)))
    ending = rng.choice([[], [], [total_of(rows)], [total_of(rows), [""], ["Note: made up"]], [total_of(rows[1:])]])
    for change in rng.sample(CHANGES, rng.randint(0, 3)):
        for index in rng.sample(range(len(rows) - 2), rng.randint(1, 3)):
            rows[index] = change(rows[index]) if len(rows[index]) == 4 else rows[index]
    text = rng.choice(["", "Sales of 2020\n\n"]) + text_of(rows + ending)
    var_map = rng.choice([VAR_MAP, VAR_MAP[1:]])
    both_ways(packed(text, rng.choice(["csv", "gz", "zip"])), var_map, parser=rng.choice(PARSERS), extra=UNLIMITED)


def test_the_last_row_settles_the_order_of_every_date(both_ways):
    rows = with_days(records(random.Random(0)), "25/1/2020")
    rows[0][2] = "3/4/2020"
    ran, portions = both_ways({"a.csv": text_of(rows)}, VAR_MAP)
    assert (ran.column("day")[0], portions > 3) == ("2020-04-03", True)


def test_dates_that_no_portion_settles_stop_the_run(both_ways):
    both_ways({"a.csv": text_of(records(random.Random(0)))}, VAR_MAP)[0].failed(1, "could have the month or the day")


def test_a_key_need_not_be_in_every_portion(both_ways):
    rows = with_days(records(random.Random(0)), "1/20/2020")
    for row in rows[:100] + rows[150:]:
        row[0] = ""
    operations = "m: {type: merge, key: id, join-type: left, files: {a.csv: , b.csv: }}"
    ran, portions = both_ways({"a.csv": text_of(rows), "b.csv": "id,x\nP120,y\n"}, [*VAR_MAP, "x,x"], operations)
    assert portions > 3 and ran.column("x").index("y") == 120


def test_the_last_rows_settle_the_decimal_mark(both_ways):
    rows = records(random.Random(0))
    rows[0][3], rows[-2][3], rows[-1][3] = "1.250", "2,5", "3,5"
    ran, portions = both_ways({"a.csv": text_of(rows, ";")}, VAR_MAP[::3])
    assert (float(ran.column("amount")[0]), portions > 3) == (1250, True)


@pytest.mark.parametrize(("label", "parser"), [("Total", "default"), ("", "default"), ("Sum", "{totals: ^Sum}")])
def test_a_total_is_checked_against_every_portion(both_ways, label, parser):
    rows = records(random.Random(0))
    ran, portions = both_ways({"a.csv": text_of([*rows, [label, *total_of(rows)[1:]]])}, VAR_MAP[::3], parser=parser)
    assert (len(ran.rows), portions > 3) == (400, True)


def test_a_declared_total_that_is_wrong_is_a_problem(both_ways):
    rows = records(random.Random(0))
    files = {"a.csv": text_of([*rows, total_of(rows[1:])])}
    ran, portions = both_ways(files, VAR_MAP[::3], parser="{totals: ^Total}", extra=UNLIMITED)
    assert f"the 400 rows sum to {total_of(rows)[3]}" in ran.problems[0]["reason"] and portions > 3


def test_values_are_filled_down_over_several_portions(both_ways):
    rows = [[row[0], "" if number else "Ames", *row[2:]] for number, row in enumerate(records(random.Random(0)))]
    ran, portions = both_ways({"a.csv": text_of(rows)}, VAR_MAP[:2], parser="{fill-down: town}")
    assert (set(ran.column("town")), portions > 3) == ({"Ames"}, True)


def test_fixed_width_records(both_ways):
    lines = [f"{n:04}{'OAK' if n % 50 == 0 else '':6}{n:5}" for n in range(600)]
    lines[100], lines[300] = "", lines[300] + "too long"
    files = {"d.txt": "\n".join(lines), "d_fdf.txt": "ID C 4 0\nNAME C 6 0\nAMOUNT N 5 0\n"}
    var_map = ["ID,id,string,all", "NAME,name,string,all", "AMOUNT,amount,int,all"]
    ran, portions = both_ways(files, var_map, parser="{fill-down: NAME}", extra=UNLIMITED)
    assert (len(ran.rows), ran.problem_lines, portions > 3) == (598, [301], True)


def test_a_file_that_must_be_read_whole_and_does_not_fit_is_refused(project, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 600)
    monkeypatch.setattr(blocks, "PORTION_ROWS", 70)
    monkeypatch.setattr("processor.readers.delimited.quoting.HEAD_BYTES", 5000)
    monkeypatch.setattr(one_file, "free_memory", lambda: 1000)
    rows = records(random.Random(0))
    text = text_of([*rows[:200], total_of(rows[:200]), *rows[200:]])
    project.run({"a.csv": text}, VAR_MAP[::3]).failed(1, "a.csv, line 202", "must be read whole", "`skip`")
