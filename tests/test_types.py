import datetime
import random
from decimal import Decimal

import pytest

from conftest import UNLIMITED


@pytest.mark.parametrize(
    ("kind", "format", "pairs"),
    [
        ("int", "", {"1,234": "1234", "(75)": "-75", "75-": "-75", "12.0": "12", "$ 5": "5", "007": "7", "N/A": ""}),
        ("int", "", {"9223372036854775807": "9223372036854775807", "1 234": "1234", "−3": "-3", "1.14e+002": "114"}),
        (
            "float",
            "",
            {
                "$1,234.50": "1234.5",
                "($2.5)": "-2.5",
                "-$3": "-3.0",
                ".5": "0.5",
                "1e3": "1000.0",
                "null": "",
                "NaN": "",
            },
        ),
        ("float", "", {"1.234,5": "1234.5", "2,5": "2.5", "7": "7.0"}),
        ("float", "percent", {"12.5%": "0.125", "7": "0.07"}),
        ("float", "implied:2", {"12345": "123.45", "-5": "-0.05", "1.5": "1.5"}),
        ("decimal(10,2)", "overpunch:2", {"0012L": "-1.23", "0012{": "1.20", "00123": "1.23", "}": "0.00"}),
        ("decimal(10,2)", "", {"1.2": "1.20", "1.2300": "1.23", "0": "0.00", "99999999.99": "99999999.99"}),
        ("bool", "", {"Yes": "true", "n": "false", "T": "true", "0": "false", "NA": ""}),
        ("date", "", {"13/01/2020": "2020-01-13", "3/4/2020": "2020-04-03", "2020-05-06": "2020-05-06"}),
        ("date", "", {"4-Mar-20": "2020-03-04", "Sept. 4th, 2020": "2020-09-04", "20200304": "2020-03-04"}),
        (
            "date",
            "",
            {"04MAR2020": "2020-03-04", "Wednesday, March 4, 2020": "2020-03-04", "1/13/2020 9:05": "2020-01-13"},
        ),
        ("date", "%d.%m.%Y;%B %Y", {"03.04.2020": "2020-04-03", "Jun 2018": "2018-06-01"}),
        ("date", "MMDDYYYY", {"03042020": "2020-03-04"}),
        ("date", "excel", {"43832": "2020-01-02"}),
        (
            "datetime",
            "",
            {"1/13/2020 12:05 AM": "2020-01-13 00:05:00", "2020-01-02T03:04:05.5+01:00": "2020-01-02 02:04:05.500"},
        ),
        ("datetime", "%Y%m%d %H%M", {"20200102 0304": "2020-01-02 03:04:00"}),
    ],
)
def test_spellings(project, kind, format, pairs):
    assert project.values(pairs, kind, format).column("v") == list(pairs.values())


@pytest.mark.parametrize(
    ("kind", "format", "texts"),
    [
        ("int", "", ["abc", "1.9", "9223372036854775808", "12,34,5", "1-2", "--1", "(1", "12E3", "5%", "0x10", "-"]),
        ("float", "", ["1e400", "inf", "1e-400", "9007199254740993", "1.2.3", "5%"]),
        ("decimal(4,2)", "", ["1.239", "100"]),
        ("bool", "", ["maybe", "2"]),
        ("date", "%m/%d/%Y", ["01/02/24", "02/30/2020", "13/01/2020"]),
        ("date", "%Y%m%d", ["2020111"]),
        ("date", "", ["2020-02-30", "soon", "2020", "1/2/202", "2020-01-02 25:00"]),
        ("age-range", "", ["121", "50-40", "old", "-3", "45s"]),
    ],
)
def test_nothing_is_rounded_wrapped_or_guessed(project, kind, format, texts):
    ran = project.values(texts, kind, format, extra=UNLIMITED)
    assert ran.problem_lines == list(range(2, len(texts) + 2))
    assert not any(cell for row in ran.rows for cell in row)


def test_a_bad_value_stops_the_run_with_its_line_and_remedy(project):
    ran = project.values(["1", "abc"], "int").failed(1, 'a.csv, line 3: "abc"', "not an int", "`missing`")
    assert ran.problems == [{"file": "a.csv", "line": "3", "column": "v", "raw": "abc", "reason": "not an int"}]
    assert not (project.folder / "out/t.csv").exists()


@pytest.mark.parametrize(("allowed", "status"), [("1", 1), ("2", 0), ("19%", 1), ("20%", 0)])
def test_max_problems(project, allowed, status):
    assert project.values([*"12345678xy"], "int", extra=f"max-problems: {allowed}").status == status


def test_an_unclear_day_order_names_the_setting(project):
    project.values(["01/01/2020", "03/04/2020"], "date").failed(1, "line 3", "date-format: '%m/%d/%Y'")
    assert project.values(["03/04/2020"], "date", extra="date-format: '%d/%m/%Y'").rows == [["2020-04-03"]]


def test_the_day_order_is_settled_by_the_whole_column(project):
    texts = ["03/04/2020 10:00"] * 30_000 + ["13/04/2020 10:00"]
    assert project.values(texts, "date").column("v")[0] == "2020-04-03"


def test_an_unclear_decimal_mark_names_the_setting(project):
    project.values(["1.234"], "float", delimiter=";").failed(1, "line 2", "`decimal")
    project.values(["1,234", "5,678", "12,34"], "float").failed(1, "`decimal")
    assert project.values(["1.234"], "float", delimiter=";", parser="{decimal: ','}").rows == [["1234.0"]]
    assert project.values(["1.234", "2,5"], "float", delimiter=";").column("v") == ["1234.0", "2.5"]
    assert project.values(["1.234", "2,5", "3,25"], "float", delimiter="\t").column("v") == ["1234.0", "2.5", "3.25"]


@pytest.mark.parametrize("format", ["", "%m/%d/%y"])
def test_two_digit_years(project, format):
    year = datetime.date.today().year
    for ahead, full in ((1, year + 1), (2, year - 98)):
        assert project.values([f"1/13/{(year + ahead) % 100:02}"], "date", format).rows == [[f"{full}-01-13"]]
    assert project.values(["1/13/20"], "date", format, extra="two-digit-years-from: 1900").rows == [["1920-01-13"]]


def test_ages(project):
    ages = {"40": "40-40", "40-49 Years": "40-49", "40s": "40-49", "<20": "0-19", "80+": "80-120", "6 months": "0-0"}
    ages |= {"Unknown": "-", "18 months": "1-1", "65 and over": "65-120", "Under 1 year": "0-0", "5 to 9": "5-9"}
    ran = project.values(ages, "age-range")
    assert ran.table[0] == ["v_min", "v_max"]
    assert ["-".join(row) for row in ran.rows] == list(ages.values())


@pytest.mark.parametrize("seed", range(4))
def test_any_amount_is_read_exactly_in_any_spelling(project, seed):
    rng = random.Random(seed)
    amounts = [Decimal(rng.randint(-(10 ** rng.randint(1, 17)), 10**12)) / 100 for _ in range(3000)]
    marks = str.maketrans(",.", rng.choice([",.", ".,", " ,"]))

    def spelt(amount):
        digits = format(abs(amount), rng.choice([",.2f", ".2f"])).translate(marks)
        return rng.choice(["-{}", "({})", "{}-", "-${}", "$({})"] if amount < 0 else ["{}", "${}", "{} €"]).format(
            digits
        )

    texts = list(map(spelt, amounts))
    assert list(map(Decimal, project.values(texts, "decimal(20,2)").column("v"))) == amounts
    assert list(map(float, project.values(texts, "float").column("v"))) == list(map(float, amounts))


def test_rare_texts_among_repeated_ones_are_each_read(project):
    rng = random.Random(0)
    amounts = [rng.randrange(1000, 9000 if rng.random() < 0.1 else 1020) for _ in range(60_000)]
    ran = project.values([f"${amount:,}" if amount % 13 else "" for amount in amounts], "int")
    assert ran.column("v") == [str(amount) if amount % 13 else "" for amount in amounts]


@pytest.mark.parametrize("gap", "/-.")
@pytest.mark.parametrize("other", ["3/4/2021", "3 Apr 2021"])
def test_plainly_spelled_dates_are_read_as_they_are_among_others(project, gap, other):
    texts = [text.replace("/", gap) for text in ("1/2/2020", "13/02/2020", "31/2/2020", other)]
    ran = project.values(texts, "date", extra="max-problems: 1")
    assert (ran.column("v"), ran.problem_lines) == (["2020-02-01", "2020-02-13", "", "2021-04-03"], [4])


def test_a_column_of_months_is_read_as_their_first_days(project):
    texts = ["Jan., 2010", "Sept., 2010", "MAY-2011", "2012 June", "7/2013"]
    days = ["2010-01-01", "2010-09-01", "2011-05-01", "2012-06-01", "2013-07-01"]
    assert project.values(texts, "date").column("v") == days
    assert project.values(["May 2010", "May 4, 2010"], "date").failed(1).problem_lines == [2]
    assert project.values(["Jan-10", "2010-11"], "date").failed(1).problem_lines == [2, 3]


@pytest.mark.parametrize(
    ("kind", "missing", "cells"),
    [
        ("int", "-999", {"-999": "", "-999.0": "", "-999.0000": "", "(999)": "", "999": "999", "nan": ""}),
        ("decimal(9,2)", "-99.0;9.5", {"-99": "", "9.50": "", "-99,000": "-99000.00"}),
        ("int", "00", {"00": "", "0": "0"}),
        ("date", "0", {"0.0": "", "2020-01-02": "2020-01-02"}),
        ("string", "-999", {"-999": "", "-999.0": "-999.0", "NaN": "NaN"}),
    ],
)
def test_a_missing_number_is_missing_however_it_is_written(project, kind, missing, cells):
    files = {"a.csv": "n,v\n" + "".join(f'1,"{text}"\n' for text in cells)}
    assert project.run(files, [f'v,v,"{kind}",,{missing}'], head=",missing").column("v") == list(cells.values())


@pytest.mark.parametrize("spelling", ["%Y-%m-%dT%H:%M:%S", "%m/%d/%Y %H:%M:%S", "%d.%m.%Y %H:%M:%S"])
def test_random_times_on_the_24_hour_clock(project, spelling):
    rng, start = random.Random(0), datetime.datetime(2019, 1, 1)
    moments = [start + datetime.timedelta(seconds=rng.randrange(10**8)) for _ in range(300)]
    rows = "".join(f"{n},{moment.strftime(spelling)}\n" for n, moment in enumerate(moments))
    ran = project.run({"a.csv": f"id,at\n{rows}300,\n"}, ["id,id,int", "at,at,datetime"])
    assert [text and datetime.datetime.fromisoformat(text) for text in ran.column("at")] == [*moments, ""]


@pytest.mark.parametrize(
    ("odd", "read"),
    [
        *(
            (f"2020-01-02 {clock}", "")
            for clock in ("24:00:00", "30:00:00", "10:60:00", "10:00:60", "1é:00:0", "10;00:00")
        ),
        ("2020-01-0210:00:00", ""),
        ("10:00:00", ""),
        ("2020-01-02", "2020-01-02 00:00:00"),
        ("2020-01-02, 10:00:00", "2020-01-02 10:00:00"),
        ("2020-01-02 1:02:03", "2020-01-02 01:02:03"),
        ("Jan 2 2020 23:59:59", "2020-01-02 23:59:59"),
    ],
)
def test_an_odd_time_among_plain_ones(project, odd, read):
    plain = [f"2020-01-02 19:{minute:02}:09" for minute in range(30)]
    ran = project.values([*plain, odd, *plain], "datetime", extra=UNLIMITED)
    assert (ran.column("v"), ran.problem_lines) == ([*plain, read, *plain], [] if read else [32])


@pytest.mark.parametrize("marks", [",.", ".,"])
@pytest.mark.parametrize(("kind", "read"), [("decimal(20,2)", Decimal), ("float", float)])
def test_many_amounts_that_are_all_spelled_as_usual(project, marks, kind, read):
    rng = random.Random(0)
    amounts = rng.choices([Decimal(rng.randint(-(10**9), 10**9)) / 100 for _ in range(4000)], k=20_000)
    texts = [f"{'-' * (amount < 0)}${abs(amount):,.2f}".translate(str.maketrans(",.", marks)) for amount in amounts]
    assert list(map(read, project.values(texts, kind).column("v"))) == list(map(read, amounts))
    texts[7000] = f"$12{marks[0]}34{marks[1]}50"
    assert project.values(texts, kind, extra=UNLIMITED).problem_lines == [7002]
