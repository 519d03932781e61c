"""The habits of statistical offices and accounting systems, and the ordinary rows that resemble them."""

import re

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
    # Parts of a row
    "county,n\nOak,12\nElm,25\nof which: women,9\nchildren,4\nAsh,47": "hrrnnr!",
    "county,n\nOak,12\ndavon Frauen,5\nElm,25\n  incl. urban,9\nAsh,47\nThereof urban,3": "hrnrnrn!",
    "code,county,n\nA,Oak,12\nB,Elm,25\nB.1,Of which urban,9\nC,Ash,47": "hrrnr!",
    "county,n\nOak,12\nElm,25\nof which:,\nWomen,9\nChildren,3\nAsh,47\nTotal,84": "hrrnnnrT",
    "county,n\nInsgesamt,84\ndavon,\nOak,12\nElm,25\nAsh,47": "hTnrrr",
    "county,n\nTotal,84\nof which men,40\nof which women,44": "hTrr",
    'county,n\nOak,12\n"Elm, of which:",25\nUrban,9\nRural,7\nAsh,47': "hrrnnr!",
    "county,n\nOak,1200\nof which urban,..\nElm,2500\nof which urban,2010": "hrnrn!",
    "county,n\nOak,12\nElm,25\nof which urban and,\nsuburban,9\nAsh,47": "hrrnnr!",
    "owner,n\nOak,25\nOf Which Ltd,9\nDavon Smith,3\nIncluding Kids Inc,1\nDont know,1": "hrrrrr",
    "first,last,age\nAnn,Lee,50\nDavon,Kim,34\nDAVON,,": "hrrr",
    "user,n\nann lee,50\ndavon kim,34": "hrr",
    "price,n\nNet,100\nincluding VAT,120": "hrr",
    "item,remark,n\nDesk,new,120\nLamp,including bulb,5\nRug,used,9": "hrrr",
    "county,group,n\nOak,people,12\nOak,of which women,5\nElm,people,25\nElm,of which women,9": "hrrrr",
    # Wholes that only arithmetic shows
    "county,n,rate\nTexas,1432,5.2\nOak,412,4.0\nElm,325,6.1\nAsh,547,5.5\nFir,148,4.7": "hTrrrr!",
    "geoid,county,n\n48,Texas,1432\n48001,Oak,412\n48003,Elm,325\n48005,Ash,547\n48007,Fir,148": "hTrrrr!",
    "county,n\nTexas,14 321\nOak,4 120\nElm,3 250\nAsh,5 470\nFir,1 480": "hTrrrr!",
    "county;n\nOak;412\nElm;325\nAsh;547\nFir;148\nTexas;1.432": "hrrrrT!",
    "county,n\nTexas,84\nOak County,12\nElm County,25\nAsh County,47": "hTrrr!",
    "county,n\nTexas,843\nAsh,121\nElm,251\nOak,471": "hTrrr!",
    "state,n\nOhio,12\nTexas,25\nUnited States,84\nUtah,47": "hrrTr!",
    "area,n\nWestland,2133\nTexas,1432\nOak,412\nElm,1020\nOhio,701\nAsh,270\nFir,431": "hTTrrTrr!",
    "area,n\nOak,412\nElm,1020\nTexas,1432\nAsh,2700\nFir,431\nOhio,3131": "hrrTrrT!",
    "area,n\nEngland,560371\nEast,26512\nWest,73404\nLondon,89633\nSouth,370822\nWales,31540": "hTrrrrr!",
    "month,n\nJan,110\nFeb,112\nMar,115\nYear to date,337": "hrrrT",
    "year,n\n2019,120\n2020,125\n2021,147\n% change 2020-21,17.6": "hrrrT!",
    THREE + "NULL,84": "hrrrT!",
    "county,n\nOak,30\nElm,10\nAsh,20\nFir,7\nYew,3\nBox,4": "hrrrrrr",
    "country,n\nUnited States,877\nChina,292\nRussia,86\nIndia,81": "hrrrr",
    # Rows that say that they are empty
    THREE + "(blank),\nGrand Total,84": "hrrrnT",
    THREE + "NULL,NULL\nN/A,N/A": "hrrrnn",
    THREE + "(blank),3\nNA,NA": "hrrrrr",
    "county,n\nOak,12\nNULL,NULL\nElm,25": "hrrr",
    "height,weight\n170,65\n182,80\nN/A,N/A": "hrrr",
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
    "county,n\nOak,12\nSee footnotes at end of table.,\nContinued on next page,\nElm,25": "hrnnr",
    "case,status\nA1,Open\nA2,Continued\n,Continued": "hrrr",
    # A table printed twice
    THREE + THREE: "hrrrhrrr!",
    THREE + THREE.replace("47", "48"): "hrrrhrrr",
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


def pasted(ran, *settings):
    """The parser that a failed run's message advises."""
    return "{" + ", ".join(re.search(rf"`({name}: .*?)`", ran.failed(1).text)[1] for name in settings) + "}"


PARTS = "county,n\nOak,12\nElm,25\nof which: women,9\nAsh,47\n"


def test_a_part_of_a_row_needs_a_setting(project):
    ran = project.run({"a.csv": PARTS}, COUNTS).failed(1, "line 4", "count it twice")
    assert project.run({"a.csv": PARTS}, COUNTS, parser=pasted(ran, "skip")).rows == RECORDS
    assert len(project.run({"a.csv": PARTS}, COUNTS, parser="{keep: ^of which}").rows) == 4


def test_a_total_settles_which_rows_are_parts(project):
    files = {"a.csv": PARTS + "Total,84"}
    ran = project.run(files, COUNTS)
    assert ran.rows == RECORDS and ran.record["ledger"]["files"][0]["reasons"]["parts of the row above"] == 1
    assert len(project.run(files, COUNTS, parser="{keep: ^of which}").rows) == 4
    assert len(project.run({"a.csv": PARTS + "Total,93"}, COUNTS).rows) == 4


def districts(count):
    return [f"District {n},{100 + n * 37 % 900},{30 + n % 9}.5" for n in range(count)]


def test_a_part_and_a_wrapped_label_are_seen_inside_a_long_table(project):
    lines = ["county,n,age", *districts(300)]
    with_part = "\n".join([*lines[:150], "of which urban,3,40.5", *lines[150:]])
    project.run({"a.csv": with_part}, COUNTS).failed(1, "line 151")
    wrapped = "\n".join([*lines[:150], "Hills and,,", "Islands,3,40.5", *lines[150:]])
    assert project.run({"a.csv": wrapped}, COUNTS).rows[149] == ["Hills and Islands", "3"]


@pytest.mark.parametrize("count", [5, 254])
@pytest.mark.parametrize("is_first", [True, False])
def test_a_state_is_seen_by_one_column_among_rates(project, count, is_first):
    lines = districts(count)
    state = f"Texas,{sum(int(line.split(',')[1]) for line in lines)},35.1"
    files = {"a.csv": "\n".join(["county,n,median age", *([state, *lines] if is_first else [*lines, state])])}
    assert len(project.run(files, COUNTS, parser=pasted(project.run(files, COUNTS), "totals")).rows) == len(lines)


def industries(middle):
    return f"county,n\nMining,12\n{middle}\nRetail trade,47"


@pytest.mark.parametrize(
    ("rows", "label"),
    [
        ("Farming and,\nForestry,25", "Farming and Forestry"),
        ("Public order,25\nand defence,", "Public order and defence"),
        ("Professional and technical,\nservices,25", "Professional and technical services"),
        ("Department of,25\nHealth,", "Department of Health"),
        ("Water and,\nwaste and,\nrepair,25", "Water and waste and repair"),
        ("Services (except,\nPublic),25", "Services (except Public)"),
    ],
)
@pytest.mark.parametrize("is_workbook", [False, True])
def test_a_wrapped_label_is_joined(project, rows, label, is_workbook):
    cells = [[cell or None for cell in line.split(",")] for line in industries(rows).split("\n")]
    ran = project.run(book(one=cells) if is_workbook else {"a.csv": industries(rows)}, COUNTS)
    assert ran.rows == [["Mining", "12"], [label, "25"], ["Retail trade", "47"]]


def test_a_wrapped_label_keeps_its_code_and_may_be_a_totals(project):
    text = "id,county,n\n11,Oak,12\n12,Elm and,\n,Fir,25\n13,Ash,47\n,Total of Oak and,\n,the rest,84"
    ran = project.run({"a.csv": text}, ["id,id,,", *COUNTS])
    assert ran.rows == [["11", "Oak", "12"], ["12", "Elm and Fir", "25"], ["13", "Ash", "47"]]


@pytest.mark.parametrize(
    ("rows", "label"), [("Ministry of,\nFarming,25", "Ministry of Farming"), ("Manufac-,\nturing,25", "Manufacturing")]
)
def test_a_label_that_may_be_wrapped_needs_a_setting(project, rows, label):
    files = {"a.csv": industries(rows)}
    ran = project.run(files, COUNTS).failed(1, "line 3")
    assert project.run(files, COUNTS, parser=pasted(ran, "skip", "replace")).rows[1] == [label, "25"]
    assert len(project.run(files, COUNTS, parser=pasted(ran, "keep")).rows) == 4


@pytest.mark.parametrize(
    "rows",
    [
        "Department of Parks and Recreation,\nLibrary,25",
        "Ann Marie Smith,\nvan der Berg,25",
        "Walk in,\nPhone,25",
        '"Gambia, The",25\nGeorgia,',
        '"BAHAMAS, THE",\nBAHRAIN,25',
        "Disposed of,25\nPending,",
        "Portland OR,\neBay,25",
        "Hotels and restaurants,25\nunknown,",
    ],
)
def test_a_record_without_values_is_no_wrapped_label(project, rows):
    assert len(project.run({"a.csv": industries(rows)}, COUNTS).rows) == 4


@pytest.mark.parametrize(
    "rows", ["FIRST BANK THE,25\nJONES MARY,", "ADAMS AL &,3\nBELL BO,4\nSMITH JOHN &,25\nJONES MARY,"]
)
def test_a_label_that_may_really_end_in_a_joining_word_is_not_joined(project, rows):
    files = {"a.csv": industries(rows)}
    ran = project.run(files, COUNTS).failed(1, "may be a line of its neighbour's label")
    assert project.run(files, COUNTS, parser=pasted(ran, "keep")).rows[-2] == ["JONES MARY", ""]


def html_table(text, attributes=""):
    header, *rows = text.strip().replace(",", "<td>").split("\n")
    return f"<table {attributes}><tr><th>{header.replace('<td>', '<th>')}<tr><td>{'<tr><td>'.join(rows)}</table>"


WITH_SEATS = "county,n,seat\nOak,12,Aton\nElm,25,Bton\nAsh,47,Cton"


@pytest.mark.parametrize(
    "page",
    [
        html_table(THREE, "class=wide") + html_table(THREE, "class=narrow"),
        html_table(THREE + "Total,84") + "<p>Source: clerks<h1>Deaths</h1>" + html_table(THREE + "Total,84"),
        html_table(THREE) + html_table(WITH_SEATS),
        html_table(THREE) + html_table(THREE + "Total,84"),
        "<table><thead><tr><th>county<th>n</thead>"
        + "<tbody><tr><td>Oak<td>12<tr><td>Elm<td>25<tr><td>Ash<td>47</tbody>" * 2
        + "</table>",
        html_table(THREE) + html_table("n,county\n47,Ash\n25,Elm\n12,Oak"),
    ],
)
def test_a_table_that_a_page_shows_twice_is_read_once(project, page):
    ran = project.run({"a.html": "<h1>Deaths</h1>" + page}, COUNTS)
    assert ran.rows == RECORDS
    assert any("a second copy of the table" in file["reasons"] for file in ran.record["ledger"]["files"])


@pytest.mark.parametrize(
    "page",
    [
        f"<p>2019{html_table(THREE)}<p>2020{html_table(THREE)}",
        html_table(THREE, "id=y2019") + html_table(THREE, "id=y2020"),
    ],
)
def test_equal_tables_that_a_page_tells_apart_need_a_choice(project, page):
    project.run({"a.html": page}, COUNTS).failed(1, "repeats the rows", "`table: ^`")
    assert len(project.run({"a.html": page}, COUNTS, parser="{table: ^}").rows) == 6


def test_tables_that_differ_in_any_column_are_stacked(project):
    page = html_table(WITH_SEATS) + html_table(WITH_SEATS.replace("ton", "ville"))
    assert project.run({"a.html": page}, COUNTS).rows == RECORDS * 2


def test_rows_that_come_twice_need_a_setting(project):
    ran = project.run({"a.csv": THREE + THREE}, COUNTS).failed(1, "a.csv, line 6", "only repeat those above")
    assert project.run({"a.csv": THREE + THREE}, COUNTS, parser=pasted(ran, "keep")).rows == RECORDS * 2
