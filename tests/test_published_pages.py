"""The habits of statistical offices and accounting systems, and the ordinary rows that resemble them."""

import pytest

from test_table_finder import COUNTS, RECORDS, THREE, book, roles

WIDE = "county,n,m\nOak,12,1\nElm,25,2\n"
BELOW = "\nOak,12,100\nElm,25,210\nAsh,47,333"

PAGES = {
    THREE + "T O T A L,84": "hrrrT",
    THREE + "Gesamtergebnis,84": "hrrrT",
    THREE + "Sum of counties,84": "hrrrT",
    THREE + "Total 2020,84\nTotal 2019,71": "hrrrTT!",
    THREE + "Total,\n,84": "hrrrTT",
    THREE + "State Average,31": "hrrrT!",
    THREE + "Mean,28\nStd Dev,18": "hrrrTT!",
    "name,n\nOak,1201\nElm,1804\nCarried forward,3005\nBrought forward,3005\nAsh,33\nTotal,3038": "hrrTTrT",
    "name,n\nBalance brought forward,500\nOak,120\nElm,33": "hrrr",
    "item,n\nSales,120\nFees,25\nTotal revenue,145\nRent,47\nPay,14\nTotal expenses,61\nNet income,84": "hrrTrrTT",
    "id,owner,city\nA1,Lee,Aton\nA2,Kim,Bton\nRecord Count:,2,": "hrrT",
    "state,n\nWestland,7083371\nOak,1200311\nElm,300412\nAsh,4711093\nFir,871555": "hTrrrr!",
    "grant,n\nOak,100000\nElm,200000\nAsh,200000\nFir,500000": "hrrrr",
    "id,notes\n1,Called twice\n2,\n3,See the file for the total.": "hrrr",
    # Under the header
    "county,n,m\n1,2,3" + BELOW: "hhrrr",
    "county,n,m\n,-1,-2" + BELOW: "hhrrr",
    "county,n,m\n(a),(b),(c)" + BELOW: "hhrrr",
    "county,n,m\n,$000,$000" + BELOW: "hhrrr",
    "county,n,m\n------,---,---" + BELOW: "hhrrr",
    "county,n\n#adm2,#affected\nOak,12\nElm,25": "hhrr",
    "GEO_ID,NAME\nGeography,Geographic Area Name\n05US01,Oak\n05US03,Elm\n05US05,Ash": "hhrrr",
    "name,a,b,c\n,1,2,3\nElm,2,1,3\nAsh,3,2,1": "hrrr",
    # Titles with commas
    "Made on Saturday, February 11, 2017\n" + THREE: "thrrr",
    "Jail counts, as reported\n\ncounty,n,m" + BELOW: "thrrr",
    "geo\t2019\t2018\nOak\t5123 p\t3456\nElm\t712 e\t650": "hrr",
    # Notes
    WIDE + "*Preliminary,,": "hrrn",
    WIDE + "(a) Revised,,\n(b) Estimated,,": "hrrnn",
    WIDE + "1Includes tribal lands.,,": "hrrn",
    WIDE + "1/2/2024 10:11:12 AM,,": "hrrn",
    WIDE + "Printed 01/02/2024,,Page 1 of 1": "hrrn",
    WIDE + ",,\nSpecial value,,\n:,not available,": "hrrnn",
    WIDE + "Source One Staffing Services of Ohio LLC,,": "hrrr",
    WIDE + "Run of the Mill,,": "hrrr",
    "code,meaning\na,Active in the year\nb,Barred by the court": "hrr",
    "link,name\nhttps://a.example,Oak\nhttps://b.example,Elm": "hrr",
    "day;n\nMonday, January 1, 2024;1\nTuesday, January 2, 2024;2\nWednesday, January 3, 2024;": "hrrr",
    "county,n\nNo records found,": "hn",
    # A second table with no blank row above it
    "county,2019,2020\nOak,1,2\nElm,5,6\ncounty,2021,2022\nOak,3,4\nElm,7,8": "hrr hrr",
    "Deaths,\n" + THREE + "Births,\n" + THREE: "thrrr thrrr",
    # Sections
    "county,n,m\nNorth region,,\nOak,12,1\nElm,25,2\nSouth region,,\nAsh,47,3\nFir,4,3": "hsrrsrr",
    "county,n,m\nMen,,\nOak,12,1\nElm,25,2\nWomen,,\nOak,47,3\nElm,4,3": "hsrrsrr",
    "agency,n,m\nOak County,,\nElm City,25,2\nAsh Town,47,3\nFir County,,\nYew City,4,3": "hrrrrr",
    "id,name,n\nFund:,General,\n41,Taxes,120\n42,Fees,250\nFund:,Water,\n41,Sales,470": "hsrrsr",
}


@pytest.mark.parametrize("text", PAGES)
def test_each_row_has_its_role(project, text):
    assert roles(project, text) == PAGES[text]


def test_a_pivot_table_is_not_stacked_on_its_records(project):
    data = [["name", "dept", "n"], ["Oak", "A", 12], ["Elm", "B", 25], ["Ash", "A", 47]]
    files = book(pivot=[["dept", "n"], ["A", 59], ["B", 25], ["Grand Total", 84]], data=data)
    ran = project.run(files, ["name,name,,", "dept,dept,,", "n,n,int,"])
    assert ran.column("n") == ["12", "25", "47"]
    assert '"pivot"' in ran.text


@pytest.mark.parametrize(
    "text",
    [
        "county,n,,county,n\nOak,12,,Ash,47\nElm,25,,,",
        "county,n,,office,desks\nOak,12,,Aton,3\nElm,25,,Bton,4\nAsh,47,,Cton,7\nTotal,84,,Dton,9\n,,,Eton,1",
        "county,n,,code,meaning\nOak,12,,A,Active\nElm,25,,B,Barred\nAsh,47,,C,Closed\n,,,D,Dead",
    ],
)
@pytest.mark.parametrize("is_workbook", [False, True])
def test_tables_side_by_side_are_read_apart(project, text, is_workbook):
    rows = [[cell or None for cell in line.split(",")] for line in text.split("\n")]
    assert project.run(book(one=rows) if is_workbook else {"a.csv": text}, COUNTS).rows == RECORDS


def test_tables_side_by_side_under_different_titles_need_a_choice(project):
    files = {"a.csv": "Deaths,,,Births,\ncounty,n,,county,n\nOak,12,,Oak,300\nElm,25,,Elm,410"}
    project.run(files, COUNTS).failed(1, "Births", "`table`")
    assert project.run(files, COUNTS, parser="{table: Births}").column("n") == ["300", "410"]


def test_a_blank_column_does_not_part_a_table_that_the_var_map_reads_across(project):
    files = {"a.csv": "county,n,,buyer,price\nOak,12,,Lee,300\nElm,25,,Kim,410\nAsh,47,,,"}
    assert project.run(files, [*COUNTS, "price,price,int,"]).column("price") == ["300", "410", ""]


def test_a_foot_that_sums_an_html_table_is_no_record(project):
    page = "<table><tr><th>county<th>n<tr><td>Oak<td>12<tr><td>Elm<td>25<tfoot><tr><td>Westland<td>37</table>"
    project.run({"a.html": page}, COUNTS).failed(1, "Westland", "`totals")


def test_a_list_box_shows_only_its_chosen_option(project):
    box = "<select><option>Oak<option selected>Elm</select>"
    page = f"<table><tr><th>county<th>n<tr><td>{box}<td>25</table>"
    assert project.run({"a.html": page}, COUNTS).rows == [["Elm", "25"]]


NORTH, SOUTH = [["Oak", 110], ["Elm", 221]], [["Ash", 335], ["Fir", 47]]


@pytest.mark.parametrize(
    "sheets",
    [
        {"North": NORTH, "South": SOUTH, "All": NORTH + SOUTH},
        {"North": NORTH, "South": SOUTH, "Summary": [["North", 331], ["South", 382], ["Total", 713]]},
        {"North": NORTH, "North (2)": NORTH},
    ],
)
def test_a_sheet_that_sums_the_others_is_not_stacked_on_them(project, sheets):
    files = book(**{name: [["county", "n"], *rows] for name, rows in sheets.items()})
    project.run(files, COUNTS).failed(1, [*sheets][-1], "`sheet`")
    assert project.run(files, COUNTS, parser="{sheet: ^North$}").column("n") == ["110", "221"]
    assert len(project.run(files, COUNTS, parser="{table: ^}").rows) > 2


def test_two_years_may_have_the_same_figures(project):
    files = book(**{year: [["county", "n"], *NORTH] for year in ("2020", "2021")})
    assert len(project.run(files, COUNTS).rows) == 4


@pytest.mark.parametrize("later", [[["place", "count"], ["Ash", 3]], [["county", "count", "seat"], ["Ash", 3, "Aton"]]])
def test_a_later_years_sheet_with_other_names_is_not_passed_over(project, later):
    project.run(book(**{"2020": [["county", "n"], *NORTH], "2021": later}), COUNTS).failed(1, '"count" for "n"')
