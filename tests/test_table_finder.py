"""Pages as agencies publish them, and ordinary tables that only look like such pages."""

import gzip
import io
import re

import openpyxl
import pytest

import processor
from conftest import UNLIMITED

THREE = "county,n\nOak,12\nElm,25\nAsh,47\n"
RECORDS = [["Oak", "12"], ["Elm", "25"], ["Ash", "47"]]
COUNTS = ["county,county,,", "n,n,int,"]


def book(edit=None, **sheets):
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    if edit:
        edit(workbook)
    workbook.save(data := io.BytesIO())
    return {"a.xlsx": data.getvalue()}


def roles(project, text, **settings):
    """The first letter of each row's role, but S for skipped and T for a total; ! follows a table with problems."""
    tables = processor.read(project.write("a.csv", text), **settings)
    letters = {"total": "T", "skipped": "S"}
    return " ".join(
        "".join(letters.get(row.role, row.role[0]) for row in table.rows) + "!" * bool(len(table.problems))
        for table in tables
    )


PAGES = {
    # Totals
    THREE + "Total,84": "hrrrT",
    THREE + "\nAll counties,84": "hrrrT",
    THREE + "Statewide,84": "hrrrT",
    THREE + "Insgesamt,84": "hrrrT",
    THREE + "Total (1),84": "hrrrT",
    THREE + ",84": "hrrrT",
    THREE + "Total,85": "hrrrT!",
    THREE + "Total,20": "hrrrT!",
    THREE + "North total,90": "hrrrT!",
    THREE + "Total,84\nAverage,28\nMedian,25": "hrrrTTT",
    THREE + "Total,84\nAverage,30": "hrrrTT!",
    THREE + "Total,84\nof which urban,30": "hrrrTr!",
    "county,n\nTotal,84\nOak,12\nElm,25\nAsh,47": "hTrrr",
    "county,n\nNorth total,37\nOak,12\nElm,25\nSouth total,50\nAsh,47\nFir,3": "hTrrTrr",
    "county,n\nOak,12\nElm,25\nTotal,37\nAsh,47\nFir,3\nTotal,50": "hrrTrrT",
    "county,n\nOak,12\nElm,25\nTotal,38\nAsh,47\nFir,3\nTotal,50": "hrrTrrT!",
    "county,n\nOak,12\nElm,25\nSubtotal,37\nAsh,47": "hrrTr",
    "r,county,n\nN,Oak,12\nN,Elm,25\nN,Total,37\nS,Ash,47\nS,Fir,3\nS,Total,50\nTotal,,87": "hrrTrrTT",
    "r,county,n\nN,Oak,12\nN,Elm,25\nN Total,,37\nS,Ash,47\nS Total,,47\nGrand Total,,84": "hrrTrTT",
    "r,county,n,m\nN,Oak,12,100\nN,Elm,25,210\n,,37,310\nS,Ash,47,5\nS,Fir,3,70\n,,50,75": "hrrTrrT",
    "r,county,n,m\nN,Oak,12,100\nN,Elm,25,210\nN,,37,310\nS,Ash,47,5\nS,Fir,3,70\nS,,50,75": "hrrTrrT",
    "year,n\n2019,12\n2020,25\n2021,47\nTotal,84": "hrrrT",
    "fips,county,n\n1,Oak,12\n3,Elm,25\n5,Ash,47\n99,Total,84": "hrrrT",
    'county,n\nOak,"$1,200.50"\nElm,(200.25)\nAsh,47\nTotal,"$1,047.25"': "hrrrT",
    "county;n\nOak;1.200,5\nElm;2,5\nAsh;47\nSumme;1.250,0": "hrrrT",
    "county,n\nOak,1.2\nElm,2.5\nAsh,4.7\nTotal,8.5": "hrrrT",
    "county,n\nOak,1.2\nElm,2.5\nAsh,4.7\nTotal,8.9": "hrrrT!",
    THREE + "Total,85\nNote: figures may not add because of rounding.": "hrrrTn",
    "county,n\nOak,12\nElm,Suppressed\nAsh,47\nTotal,62": "hrrrT",
    "county,n,age,share\nOak,12,30,14%\nElm,25,40,30%\nAsh,47,50,57%\nTotal,84,44,100%": "hrrrT",
    "county,n,m\nOak,12,12\nElm,25,1253\nAsh,47,47\nTotal,84,184": "hrrrT!",
    "county,rate\nOak,5.1\nElm,6.2\nAsh,4.0\nTotal,5.2": "hrrrT",
    "county,n,m\nOak,12,100\nElm,25,210\nAsh,47,333\nFir,11,300\nWestland,95,943": "hrrrrT!",
    "county,n,m\nOak,1,5\nElm,2,6\nAsh,3,7\nFir,4,8\nWestland,10,26": "hrrrrT!",
    "county,n,m\nWest,95,943\nOak,12,100\nElm,25,210\nAsh,47,333\nFir,11,300\n"
    "East,104,1026\nYew,20,57\nBox,31,400\nBay,40,269\nGum,13,300": "hTrrrrTrrrr!",
    # Notes and sections
    THREE + "Source: clerks": "hrrrn",
    THREE + "Source: clerks, and their deputies": "hrrrn",
    THREE + "Source:,county clerks": "hrrrn",
    THREE + "* Provisional figure,\nAsk us,": "hrrrnn",
    THREE + "1,Figures for Ash are estimates.": "hrrrn",
    THREE + "\n(3 rows affected)": "hrrrn",
    THREE + "\nData are for the fiscal year,": "hrrrn",
    THREE + "\nConfidential,": "hrrrn!",
    THREE + "Fir": "hrrrr!",
    "year,n\n2019,12\n2020,25\nAll figures provisional,": "hrrn",
    "county,n\nNorth:,\nOak,12\nSouth:,\nAsh,47": "hsrsr",
    "county,n\nNORTH,\nOak,12\nElm,25\nSOUTH,\nAsh,47": "hsrrsr",
    "county,n\nNorth,\nOak,12\nElm,25\n\nSouth,\nAsh,47": "hsrrsr",
    "county,n\nNorth,\nOak,12\nElm,25\nSubtotal,37\nSouth,\nAsh,47\nSubtotal,47": "hsrrTsrT",
    "year,n\nMen,\n2019,12\n2020,25\nWomen,\n2019,47": "hsrrsr",
    "r,county,n\nNorth,,\n,Oak,12\n,Elm,25\nSouth,,\n,Ash,47": "hsrrsr",
    "county,n,m\nNorth\nOak,12,1\nElm,25,2\nSouth\nAsh,47,3": "hsrrsr",
    # Titles and headers
    "Deaths, by county, by year, by sex\n" + THREE: "thrrr",
    "Year:,2020\nAgency:,Health\n\n" + THREE: "tthrrr",
    "Oak,12\nElm,25\nAsh,47": "rrr",
    "Deaths\nOak,12\nElm,25\nAsh,47": "trrr",
    "county,2019,2020\nOak,12,13\nElm,25,26": "hrr",
    ",2019,2020\nOak,1200,1300\nElm,2500,2600": "hrr",
    "county,2020\nOak,12\nElm,25": "hrr",
    "county,Men,,Women,\n,2019,2020,2019,2020\nOak,1,2,3,4\nElm,5,7,9,9": "hhrr",
    "county,rain,heat\n,(mm),(C)\nOak,12,13\nElm,25,26": "hhrr",
    "county,rain,heat\n(1),(2),(3)\nOak,12,13\nElm,25,26": "hhrr",
    "county,n,paid\n,-,$\nOak,12,13\nElm,25,26": "hhrr",
    "a,b,c,d\n,b,c,\nOak,1,2,3": "hhr",
    # Several tables
    THREE + "\nSource: clerks\nPage 2 of 2\ncounty,n\nFir,6\nTotal,90": "hrrrnthrT",
    "Deaths\n" + THREE + "\nDeaths (continued)\ncounty,n\nFir,6": "thrrrthr",
    "Deaths\n" + THREE + "\nBirths\ncounty,n\nFir,6": "thrrr thr",
    THREE + "\noffice,opened,desks\nMain,2001-05-17,4": "hrrr hr",
    THREE + "\noffice,manager\nMain,Lee\nEast,Kim": "hrrr hrr",
}
CLEAN = [
    "owner,n\nBP,10\nTotal,20\nShell,45\nEni,7",
    "owner,city,n\nBP,London,10\nShell,Hague,20\nTotal,Paris,45",
    "owner,city,n\nTotal,Paris,45\nBP,London,10\nShell,Hague,20",
    "owner,city,n\nOak,Aton,10\nElm,Bton,25\nTotal Wine,Cton,35",
    "owner,n\nOak,10\nElm,25\nTotal Care Inc,35",
    "owner,n\nOak,10\nElm,25\nAll Saints,12",
    "measure,n\nTotal population,1000\nHouseholds,400\nMedian age,38\nTotal area,52",
    "item,n\nTotal revenue,1000\nTotal expenses,400\nTotal assets,3800",
    "id,result,n\n1,Partial,5\n2,Total,7\n3,Partial,9\n4,Total,2",
    "id,damage,n\nA1,Partial,5\nA2,None,7\nA3,Total,9",
    "name,kind\nOak,Partial\nElm,Total",
    "year,sex,n\n2019,Male,1\n2019,Female,2\n2019,Total,3\n2020,Male,4\n2020,Female,5\n2020,Total,9",
    "county,sex,n\nOak,Male,1\nOak,Female,2\nOak,Total,3\nTotal,Male,1\nTotal,Female,2\nTotal,Total,3",
    "rating,n\nGood,10\nPoor,30\nAverage,25",
    "county,n\nOak,\nElm,25\nAsh,\nFir,3\nYew,",
    "county,n\nOak,12\n\nElm,25\n\nAsh,\n\nFir,3",
    "county,n\nOak,12\nElm,25\n\nAsh,47\nFir,3",
    "county,n,m\nOak,Suppressed,Suppressed\nElm,25,3\nAsh,47,4",
    "county,n,m\nOak,,\nElm,25,3\nAsh,47,4",
    "county,n,m\n,12,1\nElm,25,3\n,47,4",
    "county,n\nOak,closed\nElm,25\nAsh,47",
    "address,n\n12 Main Street,1\n4 Oak Road,2\n7 Elm Way,",
    "comment,score\nThe staff were kind to us.,5\nWe had to wait for hours.,",
    "name\nOak\nTotal Wine\nname\nElm",
    "a,b\n0,0\n1,1\n0,0\n1,1\n0,0\n2,2",
    "day,cases,deaths\n1,1,1\n2,2,2\n3,4,4\n4,8,8\n5,16,16\n6,31,31\n7,64,64",
    "name,born,died\nOak,1901,1950\nElm,1910,1999",
    "source,n\nSource,1\nNote,2\nKey,3",
    "id,kind,n\n1,Note,4\n2,Source,5\n3,,",
    "first,last\nAnn,Lee\n\nBob,Kim\nCy,",
    "a,b,c,d\n1,2,3,4\n5,6,7,8",
    "a,,c\nx,y,z\np,q,r",
    "name,,n\nOak,x,1\nElm,y,2",
    "name,,n\nOak,x,closed\nElm,y,2\nAsh,z,3",
]


@pytest.mark.parametrize("text", PAGES)
def test_each_row_gets_its_role(project, text):
    assert roles(project, text) == PAGES[text]


@pytest.mark.parametrize("text", CLEAN)
def test_a_clean_table_that_looks_odd_is_untouched(project, text):
    assert roles(project, text) == "h" + "r" * (len(text.split("\n")) - text.count("\n\n") - 1)


def test_what_is_left_out_is_counted_and_said(project):
    ran = project.run({"a.csv": "Deaths\n" + THREE + "\nState Total,84\nSource: clerks\n"}, COUNTS)
    assert ran.rows == RECORDS and "were checked" in ran.text
    reasons = {"titles and header": 2, "printed total": 1, "notes": 1, "blank rows": 1}
    assert ran.record["ledger"]["files"][0]["reasons"] == reasons


def test_a_total_is_judged_in_the_mapped_columns(project):
    files = {"a.csv": "county,n,m\nOak,12,1\nElm,25,2\nAsh,47,3\nTotal,84,7\n"}
    assert project.run(files, COUNTS).rows == RECORDS
    project.run(files, [*COUNTS, "m,m,int,"]).failed(1, "line 5", "prints 7", "sum to 6")


def test_a_category_named_total_is_kept_and_said(project):
    ran = project.run({"a.csv": "county,sex,n\nOak,Total,3\nOak,Male,3\nElm,Total,7\nElm,Male,7\n"}, COUNTS)
    assert ran.column("n") == ["3", "3", "7", "7"] and "count them twice" in ran.text


@pytest.mark.parametrize(
    ("text", "setting"),
    [
        ("county,n,m\nWest's (all),84,643\nOak,12,100\nElm,25,210\nAsh,47,300\nFir,,33\n", "totals"),
        ("county,n\nOak,12\n\nSouth (new),\nElm,25\nAsh,47\n", "skip"),
        (THREE + "Total,84\nof which urban,30\nof which rural,54\n", "until"),
        (THREE + "Total,90\n", "skip"),
    ],
)
def test_the_setting_in_a_message_can_be_pasted(project, text, setting):
    advice = re.search(rf"`({setting}: .*?)`", project.run({"a.csv": text}, COUNTS).failed(1).text)[1]
    assert project.run({"a.csv": text}, COUNTS, parser=f"{{{advice}}}").rows[:3] == RECORDS


def test_keep_until_and_skip(project):
    assert roles(project, THREE + "Total,84\nSource: clerks,", keep="^Total|^Source") == "hrrrrr"
    assert roles(project, THREE + "Memo items\nurban,30\nTotal,30", until="^Memo") == "hrrrSSS"
    assert roles(project, THREE + "Total,84", skip="^Oak") == "hSrrT"


def test_sections_fill_a_column_or_stop_the_run(project):
    files = {"a.csv": "county,n\n\nNorth,\nOak,12\nElm,25\n\nSouth,\nAsh,47\n"}
    assert project.run(files, [*COUNTS, "_section,region,,"]).column("region") == ["North", "North", "South"]
    project.run(files, COUNTS).failed(1, "line 3", "`_section`", "`skip")


def test_bold_sections_may_have_levels(project):
    def embolden(workbook):
        for line in (2, 3, 5, 7, 8):
            workbook["s"].cell(line, 1).font = openpyxl.styles.Font(bold=True)

    rows = [
        ["county", "n"],
        ["North"],
        ["Hills"],
        ["Oak", 12],
        ["Coast"],
        ["Elm", 25],
        ["South"],
        ["Hills"],
        ["Ash", 47],
    ]
    ran = project.run(book(embolden, s=rows), [*COUNTS, "_section,region,,"])
    assert ran.column("region") == ["North / Hills", "North / Coast", "South / Hills"]


def test_several_tables_stop_the_run_until_one_is_chosen(project):
    files = {"a.csv": "Table 1. Deaths\n" + THREE + "Total,84\n\nTable 2. Births\ncounty,n\nOak,300\n"}
    project.run(files, COUNTS).failed(1, "1. Table 1. Deaths", "2. Table 2. Births", "`table`")
    assert project.run(files, COUNTS, parser="{table: 1}").rows == RECORDS
    assert project.run(files, COUNTS, parser="{table: Births}").rows == [["Oak", "300"]]
    stacked = project.run(files, [*COUNTS, "_table,what,,"], parser="{table: Table}")
    assert stacked.column("what") == ["Table 1. Deaths"] * 3 + ["Table 2. Births"]
    project.run(files, COUNTS, parser="{table: Moves}").failed(1, "no table matches", "Births")


def test_the_table_that_fits_is_read_wherever_it_stands(project):
    other = "office,opened,desks\n" + "".join(f"Office {n},2001-05-17,{n}\n" for n in range(80))
    for text in (other + "\n" + THREE, THREE + "\n" + other):
        ran = project.run({"a.csv": text}, COUNTS)
        assert ran.rows == RECORDS and "not read" in ran.text


def test_records_above_a_header_are_no_titles(project):
    project.run({"a.csv": "Fir,3\nYew,4\n" + THREE}, COUNTS).failed(1, "line 1", "looks like a record", "`header: 3`")
    assert project.run({"a.csv": "Year,2020\n" + THREE}, COUNTS).rows == RECORDS
    project.run({"a.csv": "Oak,12\nElm,25\n"}, COUNTS).failed(1, "no header", "`columns`")


def test_a_stacked_header_is_named_whole_or_by_one_level(project):
    files = {"a.csv": "county,Men,,Women,\n,young,old,young,all\nOak,1,2,3,4\n"}
    assert project.run(files, ["county,c,,", "Men old,a,,", "all,b,,", "young#2,d,,"]).rows == [["Oak", "2", "4", "3"]]
    project.run(files, ["young,y,,"]).failed(1, "Men young or Women young")


def test_labels_under_the_header_are_no_record(project):
    text = "GEO_ID,county,n\nGeography,Area name,Estimate\n05US01,Oak,12\n05US03,Elm,25\n05US05,Ash,47\n"
    assert project.run({"a.csv": text}, COUNTS).rows == RECORDS


def test_names_keep_their_meaning(project):
    files = {"a.csv": "# Poor,% Poor,Age 1-4,Age 14\n1,2,3,4\n"}
    assert project.run(files, ["poor %,a,,", "#poor,b,,", "age_14,c,,", "AGE 1 - 4,d,,"]).rows == [["2", "1", "4", "3"]]


HEAD = [["id", "amt"], ["a", 10], ["b", 20]]
AMOUNTS = ["id,id,,", "amt,amt,int,"]


def test_a_sheet_is_judged_as_a_file_would_be(project):
    wider = [["id", "amt", "x", "y", "z"], ["c", 30, 1, 2, 3]]
    var_map = [*AMOUNTS, "x,x,,", "y,y,,", "z,z,,"]
    assert project.run(book(one=HEAD, two=wider), var_map).column("amt") == ["10", "20", "30"]
    renamed = book(one=HEAD, two=[["id", "amount"], ["c", 30]])
    project.run(renamed, AMOUNTS).failed(1, '"amount" for "amt"')
    assert project.run(renamed, [*AMOUNTS, "amount,amt,int,"]).column("amt") == ["10", "20", "30"]


@pytest.mark.parametrize(
    "other",
    [
        [["field", "meaning"], ["id", "the parcel"], ["amt", "dollars"]],
        [["id", "description"], ["a", "the first"]],
        [["Read me"], ["Ask us about the data."]],
        [["Measure", "Value"], ["Rows", 2]],
    ],
)
def test_a_sheet_that_holds_no_such_table_is_passed_over(project, other):
    assert project.run(book(other=other, data=HEAD), AMOUNTS).column("amt") == ["10", "20"]
    assert project.run(book(data=HEAD, other=other), AMOUNTS).column("amt") == ["10", "20"]


@pytest.mark.parametrize("last", ["7,Oak Hill Farm,", "b,Elm,", "x,not yet reported,", "12,,late filing fee"])
def test_a_last_record_with_a_short_label_is_no_legend(project, last):
    text = f"id,name,kind\n1,Ash,farm\nA,Fir,shop\n3,Yew,farm\n{last}\n"
    assert len(project.run({"a.csv": text}, ["id,id,,", "name,name,,", "kind,kind,,"]).rows) == 4


@pytest.mark.parametrize(
    "text", ["a\nhttps://x.example/1\nhttps://x.example/2\n", "a,b,c\nok,Oak,Elm\nNote: see the file,Ash,Fir\n"]
)
def test_records_that_begin_as_notes_do_stay(project, text):
    assert len(project.run({"a.csv": text}, ["a,a,,"]).rows) == 2


OWNERS = "owner,city,n\nOAK LLC,Aton,10\nELM LLC,Aton,25\n"


@pytest.mark.parametrize("name", ["1 Main Street Partners", "3 Rivers Land Co."])
def test_a_last_name_that_begins_with_a_number_is_no_footnote(project, name):
    assert project.run({"a.csv": f"{OWNERS}{name},,\n"}, ["owner,owner,,"]).column("owner")[-1] == name


def test_a_long_text_in_capitals_may_be_a_name_or_a_note(project):
    files = {"a.csv": OWNERS + "ESTATE OF JOHN A SMITH AND MARY B SMITH AS TRUSTEES,,\n"}
    project.run(files, ["owner,owner,,"]).failed(1, "line 4", "`until:", "`keep:")
    assert len(project.run(files, ["owner,owner,,"], parser="{keep: ^ESTATE}").rows) == 3


@pytest.mark.parametrize(
    "text",
    [
        THREE + "p Preliminary.,\n",
        THREE + "TRAILER,3\n",
        THREE + "State,84\n",
        THREE + ",\n,84\n",
        "Year,2024\nState,GA\nRows,3\n\n" + THREE,
        '"county,n"\n"Oak,""12"""\n"Elm,25"\n"Ash,47"\n',
        "county,n,,\nOak,12,,\n,,,ask the clerk\nElm,25,,\nAsh,47,,\n,,,checked\n",
    ],
)
def test_what_surrounds_three_records(project, text):
    assert project.run({"a.csv": text}, COUNTS).rows == RECORDS


def test_a_lone_figure_below_the_records_that_is_not_their_sum_stops_the_run(project):
    project.run({"a.csv": THREE + ",\n,85\n"}, COUNTS).failed(1, "line 6", "85")


@pytest.mark.parametrize("copy", ["All", "Feb (2)"])
def test_a_sheet_that_repeats_the_rows_of_others_stops_the_run(project, copy):
    header, jan, feb = [["county", "kind"]], [["Oak", "a"]], [["Elm", "b"], ["Ash", "c"]]
    files = book(Jan=header + jan, Feb=header + feb, **{copy: header + feb + (jan if copy == "All" else [])})
    var_map = ["county,county,,", "kind,kind,,"]
    project.run(files, var_map).failed(1, f'"{copy}" repeats the rows', "`sheet`")
    assert len(project.run(files, var_map, parser="{sheet: '^(Jan|Feb)$'}").rows) == 3


def test_a_short_name_with_a_bracket_after_it_was_probably_renamed(project):
    project.run({"a.csv": "county,n (1)\nOak,12\n"}, COUNTS).failed(1, 'no column "n", but there is "n (1)"')


def test_a_sheet_of_one_column_is_a_list_to_pick_from_or_stops_the_run(project):
    assert project.run(book(lists=[["id"], ["a"], ["z"]], data=HEAD), AMOUNTS).column("id") == ["a", "b"]
    files = book(old=[["id"], ["z"]], new=HEAD)
    project.run(files, AMOUNTS).failed(1, '"old" has only the column id', "`sheet`")
    assert project.run(files, AMOUNTS, parser="{sheet: old|new}").column("id") == ["z", "a", "b"]


def test_a_sheet_that_goes_on_without_a_header(project):
    files = book(one=HEAD, two=[["c", 30], ["d", 40]])
    project.run(files, AMOUNTS).failed(1, '"two"', "`columns: [id, amt]`")
    assert project.run(files, AMOUNTS, parser="{columns: [id, amt]}").column("id") == ["a", "b", "c", "d"]
    files = book(one=[["id", "amt", "day"], ["a", 10, "2020-01-02"]], two=[["c", 30, "2020-01-03"]])
    assert project.run(files, AMOUNTS).column("id") == ["a", "c"]


def test_a_hidden_sheet_is_read_only_when_asked_for(project):
    files = book(lambda workbook: setattr(workbook["old"], "sheet_state", "hidden"), now=HEAD, old=HEAD[:2])
    ran = project.run(files, AMOUNTS)
    assert ran.column("id") == ["a", "b"] and 'hidden sheet "old"' in ran.text
    assert project.run(files, AMOUNTS, parser="{sheet: old}").column("id") == ["a"]


def long_table(rows=400):
    return ["region,county,n,m,x", *(f"R{n // 50},County {n},{n * 7 % 31},{n * 11 % 97},y" for n in range(rows))]


def sum_of(lines, place=2):
    return sum(int(line.split(",")[place]) for line in lines)


@pytest.mark.parametrize("is_large", [False, True])
@pytest.mark.parametrize("oddity", ["total", "subtotal", "header", "reordered", "note", "blank", "unnamed"])
def test_one_odd_row_is_seen_in_a_long_file_of_which_few_columns_are_read(project, monkeypatch, oddity, is_large):
    if is_large:
        monkeypatch.setattr("processor.table_finder.grid.LARGE", 100)
    header, *lines = long_table()
    first, second = lines[:200], lines[200:]
    swapped = [",".join(line.split(",")[place] for place in (2, 3, 0, 1, 4)) for line in (header, *second)]
    body = {
        "total": [*lines, f"Total,,{sum_of(lines)},,"],
        "subtotal": [*first, f",Subtotal,{sum_of(first)},,", *second],
        "header": [*first, header.upper(), *second],
        "reordered": [*first, *swapped],
        "note": [*lines, "Source: clerks,,,,"],
        "blank": [*first, "", *second],
        "unnamed": [*lines, f",,{sum_of(lines)},{sum_of(lines, 3)},"],
    }[oddity]
    ran = project.run({"a.csv": "\n".join([header, *body])}, COUNTS)
    assert ran.rows == [line.split(",")[1:3] for line in lines]


def test_the_library_shows_every_row(project):
    page = "<table><tr><td colspan=2>Deaths<tr><th>county<th>n<tr><td>Oak<td>12<sup>a</sup><tr><td>Total<td>12</table>"
    [table] = processor.read(project.write("a.html", page))
    assert (table.title, table.columns, len(table.problems)) == ("Deaths", ["county", "n"], 0)
    assert [row.role for row in table.rows] == ["title", "header", "record", "total"]
    assert list(table.rows)[2] == (3, "record", ("Oak", "12"), (None, "a"))
    assert table.to_polars().rows() == [("Oak", "12")] and table.to_pandas().shape == (1, 2)


def test_the_library_takes_a_parsers_settings(project):
    path = project.write("a.txt.gz", gzip.compress("Žižek|1\n|2\n".encode("cp1250")))
    [table] = processor.read(path, encoding="cp1250", columns=["name", "n"], fill_down="name")
    assert table.to_polars().rows() == [("Žižek", "1"), ("Žižek", "2")]
    with pytest.raises(processor.ConfigError, match='Did you mean "until"'):
        processor.read(path, untill="x")


def test_peek_shows_roles_and_takes_settings(project):
    project.write("a.csv", "Отчёт\nгород,n\nМосква,1\nКазань,2\nИтого,3\n".encode("cp1251"))
    project.command("peek", "a.csv").failed(1, "`encoding`")
    text = project.command("peek", "a.csv", "--encoding", "cp1251").failed(0).text
    assert re.search(r"1 +title +Отчёт.*2 +header.*3 +record +Москва.*5 +total +Итого", text, re.DOTALL)


def test_rows_that_are_set_aside_balance(project):
    ran = project.run(
        {"a.csv": 'Deaths "2020\ncounty,n\n\nNorth,\nOak,12\nElm\n"Ash,4\nFir,3,4\n'}, COUNTS, extra=UNLIMITED
    )
    assert (ran.rows, sorted(ran.problem_lines)) == ([["Oak", "12"]], [4, 6, 7, 8])


def test_a_total_may_close_a_table_that_began_on_another_sheet(project):
    files = book(one=HEAD, two=[["amt", "id"], [30, "c"], [60, "Total"]])
    assert project.run(files, AMOUNTS).column("id") == ["a", "b", "c"]


def test_a_total_that_holds_only_with_points_for_thousands_keeps_them_from_being_read_as_fractions(project):
    files = {"a.csv": "county,n\nOak,1.200\nElm,250\nAsh,3.000\nTotal,4.450\n"}
    project.run(files, ["n,n,float,"]).failed(1, "`decimal")
    assert project.run(files, COUNTS, parser="{decimal: ','}").column("n") == ["1200", "250", "3000"]


def cities(count):
    return "county,city,deaths,rate\n" + "".join(f"Oak {n},Aton,{n + 10},{n % 7}.5\n" for n in range(count))


CITIES = ["county,county,,", "city,city,,"]
any_length = pytest.mark.parametrize("count", [5, 500, 60_000])


@any_length
@pytest.mark.parametrize(
    "remarks",
    [
        "Prepared by,J. Smith,,\n",
        "\nReviewed by,K. Jones,,\nFinance,Room B,,\n",
        "\nData pulled,2021-03-04,,\n",
        "\n,looked at by JM,ask the state,\n",
        "\nKey,,,\nS,Suppressed,,\nP,Provisional,,\n",
        "CONFIDENTIAL,,,\n",
        "EOF\n",
        ",,0,0.0\n" * 3,
        ",,0,$ -\n" * 100,
    ],
)
def test_remarks_of_several_cells_are_no_records(project, count, remarks):
    assert len(project.run({"a.csv": cities(count) + remarks}, CITIES).rows) == count


@any_length
@pytest.mark.parametrize("remarks", ["Red,revised,,\nBlue,provisional,,", "Red flags,3,,\nReport ID,12345,,"])
def test_a_short_row_that_stands_apart_needs_a_setting(project, count, remarks):
    files = {"a.csv": f"{cities(count)}\n{remarks}\n"}
    project.run(files, CITIES).failed(1, f"line {count + 3}", "until", "keep")
    assert len(project.run(files, CITIES, parser="{until: ^Red}").rows) == count
    assert len(project.run(files, CITIES, parser="{keep: ^Red}").rows) == count + 2


@pytest.mark.parametrize(
    "last", ["Pine,Fton,,", "Contact Lens Co,Fton,,", "\nPine,Fton,NA,", "\nPine,Fton,3,", "Pine,,0,0", ",,0,0"]
)
def test_a_last_record_may_be_short(project, last):
    assert len(project.run({"a.csv": f"{cities(5)}{last}\n"}, CITIES).rows) == 6


FIVE = [["Oak", 12], ["Elm", 25], ["Ash", 47], ["Fir", 16], ["Yew", 31]]


@pytest.mark.parametrize("total", ["", "0"])
def test_a_forms_numbered_spare_rows_are_left_out_unless_their_numbers_are_mapped(project, total):
    rows = [*FIVE, *[["", total]] * 4]
    files = {"a.csv": "no,county,n\n" + "".join(f"{n},{county},{value}\n" for n, (county, value) in enumerate(rows, 1))}
    assert project.run(files, COUNTS).rows == [[county, str(value)] for county, value in FIVE]
    assert len(project.run(files, ["no,no,int,", *COUNTS]).rows) == len(rows)


@pytest.mark.parametrize("extract", [sorted(FIVE), FIVE[1:4], FIVE[::-2]])
def test_a_sheet_of_another_sheets_rows_is_not_stacked(project, extract):
    files = book(Data=[["county", "n"], *FIVE], Ranking=[["county", "n"], *extract])
    project.run(files, COUNTS).failed(1, "Ranking", "repeats the rows", "`sheet`")
    assert len(project.run(files, COUNTS, parser="{sheet: Data}").rows) == 5
    assert len(project.run(files, [*COUNTS, "_sheet,sheet,,"]).rows) == 5 + len(extract)


def test_sheets_that_share_only_some_rows_are_stacked(project):
    assert len(project.run(book(A=[["county", "n"], *FIVE[:4]], B=[["county", "n"], *FIVE[1:]]), COUNTS).rows) == 8


def test_a_forms_example_sheet_is_not_stacked(project):
    files = book(Data=[["county", "n"], *FIVE], Example=[["county", "n"], ["Anywhere", 1]])
    project.run(files, COUNTS).failed(1, "Example", "made-up", "`sheet`")


@pytest.mark.parametrize(("label", "pattern"), [("", r"^\("), ("SE", r"^SE \(")])
def test_standard_errors_under_their_estimates_are_not_read_as_negative(project, label, pattern):
    files = {"a.csv": "county,n\n" + "".join(f"{county},{n}\n{label},({n % 4 + 1})\n" for county, n in FIVE)}
    project.run(files, COUNTS).failed(1, "line 3", "negative", f"skip: '{pattern}'")
    assert len(project.run(files, COUNTS, parser=f"{{skip: '{pattern}'}}").rows) == 5
    assert len(project.run(files, COUNTS, parser=f"{{keep: '{pattern}'}}").rows) == 10


def test_payments_and_refunds_in_turn_are_records(project):
    text = "county,n\n" + "".join(f"{county},{n}\n{county},({n % 4 + 1})\n" for county, n in FIVE)
    assert len(project.run({"a.csv": text}, COUNTS).rows) == 10
