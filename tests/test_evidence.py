"""Numbers and dates are settled from a whole file and its siblings."""

import datetime
import random
import re

import pytest
import xlsxwriter

from conftest import UNLIMITED

US = "d\n01/05/2020\n01/25/2020\n01/26/2020\n01/27/2020\n"
UK = "d\n03/04/2020\n25/04/2020\n26/04/2020\n27/04/2020\n"
DATE = ["d,d,date,"]
YEAR = datetime.date.today().year


def workbook(project, name, *sheets):
    """A cell may be a pair of a value and its number format."""
    (project.folder / "data").mkdir(exist_ok=True)
    with xlsxwriter.Workbook(project.folder / "data" / name, {"default_date_format": "m/d/yyyy"}) as book:
        for cells in sheets:
            sheet = book.add_worksheet()
            for line, cell in enumerate(cells):
                value, *code = cell if isinstance(cell, tuple) else [cell]
                sheet.write(line, 0, value, *(book.add_format({"num_format": code[0]}) for _ in code))


def test_one_column_settles_the_decimal_mark_of_another(project):
    ran = project.run(
        {"a.tsv": "x\ty\tz\n1.234,50\t2.000\t1,250\n3,5\t12.000\t7\n"}, ["x,x,float,", "y,y,float,", "z,z,float,"]
    )
    assert ran.rows == [["1234.5", "2000.0", "1.25"], ["3.5", "12000.0", "7.0"]]
    assert project.run({"a.tsv": "x;y\n1.5;2.125\n"}, ["x,x,float,", "y,y,float,"]).rows == [["1.5", "2.125"]]


def test_points_that_may_be_thousands_are_not_presumed_to_be_decimal(project):
    project.values(["950", "1.250", "12.375"], "float", delimiter="\t").failed(1, 'line 3: "1.250"', "`decimal")
    assert project.values(["0", "1.250", "12.375"], "float").column("v") == ["0.0", "1.25", "12.375"]


def test_months_of_which_a_spreadsheet_made_some_dates(project):
    workbook(project, "a.xlsx", ["d", datetime.date(2010, 5, 1), "Sept., 2010"])
    assert project.run({}, DATE).column("d") == ["2010-05-01", "2010-09-01"]


def test_a_total_is_read_with_the_mark_that_its_file_settles(project):
    var_map, parser = ["k,k,,", "x,x,float,", "y,y,float,"], "{totals: Sum}"
    ran = project.run({"a.csv": "k;x;y\na;1,5;1.100\nb;2,5;2.200\nSum;4,0;3.300\n"}, var_map, parser=parser)
    assert ran.column("y") == ["1100.0", "2200.0"]
    project.run({"a.csv": "k;x;y\na;1;1.100\nb;2;2.200\nSum;3;3.300\n"}, var_map, parser=parser).failed(1, "`decimal")


def test_a_rare_value_far_down_is_turned_with_its_file(project):
    text = "x\ty\n" + "".join(f"{n},5\t{n}\n" for n in range(300)) + "0,5\t2.125\n"
    assert project.run({"a.tsv": text}, ["x,x,float,", "y,y,float,"]).column("y")[-2:] == ["299.0", "2125.0"]


def test_a_column_that_proves_its_own_mark_keeps_it(project):
    text = "lat;amount\n48.13743;1,5\n48.5;2,25\n47.125;3,75\n47.25;1.000\n"
    ran = project.run({"a.csv": text}, ["lat,lat,float,", "amount,amount,float,"])
    assert ran.rows[2:] == [["47.125", "3.75"], ["47.25", "1000.0"]]


def test_one_typo_does_not_turn_the_other_columns_of_its_file(project):
    text = 'x,y\n"12,34","1,200"\n5,"3,400"\n6,"5,600"\n'
    project.run({"a.csv": text}, ["x,x,float,", "y,y,int,"]).failed(1, "a.csv, line 2", "`decimal")


def test_one_column_or_sheet_settles_the_day_order_of_another(project):
    ran = project.run({"a.csv": "a,b\n03/04/2020,25/04/2020\n"}, ["a,a,date,", "b,b,date,"])
    assert ran.rows == [["2020-04-03", "2020-04-25"]]
    (project.folder / "data/a.csv").unlink()
    workbook(project, "a.xlsx", ["d", "03/04/2020"], ["d", "25/05/2020"])
    assert project.run({}, DATE, parser="{sheet: .}").column("d") == ["2020-04-03", "2020-05-25"]


def test_siblings_settle_an_ambiguous_file_and_it_is_counted(project):
    ran = project.run({"a.csv": "d\n01/02/2020\n", "b.csv": UK}, DATE)
    assert ran.column("d")[0] == "2020-02-01"
    assert "read with the day first, as other columns or files are" in str(ran.record)


@pytest.mark.parametrize(
    ("gap", "first", "value"), [(";", "1.250", "1250.0"), ("\t", "1.250", "1250.0"), ("\t", "1,250", "1.25")]
)
def test_siblings_settle_a_decimal_mark(project, gap, first, value):
    files = {"a.csv": f"n|v\n1|{first}\n", "b.csv": "n|v\n1|1,5\n2|2,5\n3|3,5\n"}
    ran = project.run({name: text.replace("|", gap) for name, text in files.items()}, ["v,v,float,"])
    assert ran.column("v") == [value, "1.5", "2.5", "3.5"]


@pytest.mark.parametrize(
    "siblings",
    [
        {"b.csv": UK, "c.csv": US},
        {"b.csv": "d\n25/04/2020\n"},
        {"b.csv": UK.replace("/", ".")},
        {"b.csv": UK.replace("d", "day")},
    ],
    ids=["they differ", "too few", "another style", "another header"],
)
def test_siblings_that_prove_nothing(project, siblings):
    ran = project.run({"a.csv": "d\n01/02/2020\n", **siblings}, [*DATE, "day,d,date,"], extra=UNLIMITED)
    ran.failed(1, 'a.csv, line 2: "01/02/2020"', "date-format: '%d/%m/%Y'")


def test_one_typo_cannot_turn_a_file_however_many_problems_are_allowed(project):
    files = {"feb.csv": "d\n02/03/2020\n02/04/2020\n22/06/2020 10:00\n22/06/2020 11:00\n", "jan.csv": US}
    ran = project.run(files, DATE, extra=UNLIMITED).failed(1, 'feb.csv, line 4: "22/06/2020', "date-format: '%d/%m/%Y'")
    assert "jan.csv, line" not in ran.text


def test_one_typo_cannot_turn_a_column_against_its_file(project):
    text = "a,b\n01/25/2020,02/03/2020\n01/26/2020,22/06/2020\n01/27/2020,02/04/2020\n"
    project.run({"a.csv": text}, ["a,a,date,", "b,b,date,"]).failed(1, 'line 3: "22/06/2020"', "other columns")


def test_one_typo_cannot_turn_a_files_decimal_mark(project):
    files = {"a.csv": "n;v\n1;1.250\n2;3.5\n", "b.csv": "n;v\n1;1,5\n2;2,5\n3;3,5\n"}
    project.run(files, ["v,v,float,"]).failed(1, 'a.csv, line 3: "3.5"', 'decimal: ","')


@pytest.mark.parametrize("other", [UK, "d\n" + "25/04/2020\n" * 3, "d\n03.04.2020\n25.04.2020\n"])
def test_files_that_prove_different_orders_are_each_read_their_way(project, other):
    days = project.run({"a.csv": US, "b.csv": other}, DATE).column("d")
    assert [day[:7] for day in days] == ["2020-01"] * 4 + ["2020-04"] * (len(days) - 4)


def test_listed_formats_are_chosen_for_a_column(project):
    both = "%m/%d/%Y;%d/%m/%Y;%Y-%m-%d"
    texts = ["03/04/2020", "25/04/2020", "2020-01-02"]
    assert project.values(texts, "date", both).column("v") == ["2020-04-03", "2020-04-25", "2020-01-02"]
    assert project.values([*texts, "26/04/2020", "04/27/2020"], "date", both).failed(1).problem_lines == [6]
    project.values(texts[:1], "date", both).failed(1, "the month or the day first")
    files = {"a.csv": "d\n03/04/2020\n25/04/2020\n", "b.csv": "d\n03/04/2020\n03/25/2020\n"}
    (project.folder / "data/a.csv").unlink()
    assert project.run(files, DATE, extra="date-format: ['%m/%d/%Y', '%d/%m/%Y']").column("d")[::2] == [
        "2020-04-03",
        "2020-03-04",
    ]


@pytest.mark.parametrize("seed", range(12))
def test_files_in_one_order_are_read_rightly_or_not_at_all(project, seed):
    rng = random.Random(seed)
    pattern = rng.choice(["%m/%d/%Y", "%d/%m/%Y", "%d.%m.%y", "%m-%d-%Y 08:30"])
    days = [
        [datetime.date(2020, rng.randint(1, 12), rng.randint(1, 18)) for _ in range(rng.randint(1, 4))]
        for _ in range(4)
    ]
    files = {f"{n}.csv": "d\n" + "".join(f"{day:{pattern}}\n" for day in some) for n, some in enumerate(days)}
    is_open = any(all(day.day <= 12 for day in some) and any(day.day != day.month for day in some) for some in days)
    ran = project.run(files, DATE)
    if is_open and sum(len({day for day in some if day.day > 12}) for some in days) < 3:
        ran.failed(1, "the month or the day first")
    else:
        assert ran.column("d") == [str(day) for some in days for day in some]


@pytest.mark.parametrize("format", ["", "%m/%d/%y"])
def test_two_digit_years_that_the_window_would_split(project, format):
    def file(*ahead):
        return "d\n" + "".join(f"12/31/{(YEAR + years) % 100:02}\n" for years in ahead)

    files, var_map = {"a.csv": file(-3), "b.csv": file(18, 12)}, [f"d,d,date,,{format}"]
    ran = project.run(files, var_map, head=",format").failed(1, "b.csv, line 3")
    closer, as_read = re.findall(r"`(two-digit-years-from: \d+)`", ran.text)
    for setting, century in ((closer, 0), (as_read, 100)):
        years = [int(day[:4]) for day in project.run(files, var_map, head=",format", extra=setting).column("d")]
        assert years == [YEAR - 3, YEAR + 18 - century, YEAR + 12 - century]
    assert project.run(files | {"c.csv": file(*range(-80, 0, 10))}, var_map, head=",format").status == 0


def test_four_digit_years_are_not_weighed_as_short_ones(project):
    assert project.values(["12/31/1935", "12/31/20"], "date").column("v") == ["1935-12-31", "2020-12-31"]


def test_dates_that_a_spreadsheet_half_swapped(project):
    workbook(project, "a.xlsx", ["d", datetime.date(2020, 3, 4), "25/04/2020", datetime.date(2020, 4, 4)])
    assert project.run({}, DATE).failed(1, "day and month", "%d/%m/%Y;%Y-%d-%m").problem_lines == [2]
    for iso, first in (("%Y-%d-%m", "2020-04-03"), ("%Y-%m-%d", "2020-03-04")):
        ran = project.run({}, [f"d,d,date,,%d/%m/%Y;{iso}"], head=",format")
        assert ran.column("d") == [first, "2020-04-25", "2020-04-04"]
    workbook(project, "a.xlsx", ["d", datetime.date(2020, 3, 4), "25/04/2020", datetime.date(2020, 4, 14)])
    assert project.run({}, DATE).column("d") == ["2020-03-04", "2020-04-25", "2020-04-14"]


def test_a_percentage_in_one_file_only(project):
    workbook(project, "b.xlsx", ["r", (0.125, "0.0%")])
    files = {"a.csv": "r\n3\n12.5\n"}
    project.run(files, ["r,r,float,"]).failed(1, 'a.csv, line 3: "12.5"', "b.xlsx, line 2", "percent", "implied:0")
    for format, values in (("percent", ["0.03", "0.125", "0.125"]), ("implied:0", ["3.0", "12.5", "0.125"])):
        assert project.run(files, [f"r,r,float,,{format}"], head=",format").column("r") == values
    assert project.run({"a.csv": "r\n0.3\n"}, ["r,r,float,"]).column("r") == ["0.3", "0.125"]


def test_a_percentage_in_some_cells_only(project):
    workbook(project, "a.xlsx", ["r", (0.125, "0.0%"), 14.5])
    project.run({}, ["r,r,float,"]).failed(1, "line 3", "percent")
    workbook(project, "a.xlsx", ["r", (0.125, "0.0%"), 52_000])
    assert project.run({}, ["r,r,float,"]).column("r") == ["0.125", "52000.0"]


def test_binary_noise_is_no_precision(project):
    workbook(project, "a.xlsx", ["n", 1034.46 - 1000, 100000.01 - 100000, 0.3 - 0.1 - 0.2, 5 - 1007.1 + 1000, 2.5])
    assert project.run({}, ['n,n,"decimal(12,2)",']).column("n") == ["34.46", "0.01", "0.00", "-2.10", "2.50"]
    workbook(project, "a.xlsx", ["n", 1003.1 - 1000.1 + 1e-13, 1 / 3, 1.00001])
    ran = project.run({}, ["n,n,int,"], extra=UNLIMITED)
    assert (ran.column("n"), ran.problem_lines) == (["3", "", ""], [3, 4])
