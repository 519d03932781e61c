import io

import docx
import pytest

import samples
from conftest import UNLIMITED
from processor.readers.fixed_width import body

FDF = "ID C 4 0\nNAME C 6 0\nAMOUNT N 5 0\n"
MAP = ["ID,id,string,all", "NAME,name,string,all", "AMOUNT,amount,int,all"]
RECORDS = "0001OAK     120\n0002ELM       7\n"
TABLE = [["0001", "OAK", "120"], ["0002", "ELM", "7"]]


@pytest.fixture(params=["as a small file", "as a large one"], autouse=True)
def way_of_reading(request, monkeypatch):
    if request.param == "as a large one":
        monkeypatch.setattr(body, "WORTH_ARROW", 0)


def run(project, records, fdf=FDF, var_map=MAP, **settings):
    return project.run({"d.txt": records, "d_fdf.txt": fdf}, var_map, **settings)


@pytest.mark.parametrize(
    "records",
    [RECORDS.replace("\n", end) for end in ("\r\n", "\r", "", "\n\n")]
    + [RECORDS[:-1], RECORDS + "\x1a", RECORDS.encode("utf-16")],
)
def test_any_line_ends(project, records):
    assert run(project, records, parser="cherokee").rows == TABLE


def test_ebcdic(project):
    assert run(project, RECORDS.replace("\n", "").encode("cp037"), parser="{encoding: cp037}").rows == TABLE


@pytest.mark.parametrize("ending", ["\n", ""])
@pytest.mark.parametrize(("name", "encoding"), [("PEÑA  ", "utf-8"), ("PEÑA ", "utf-8"), ("PEÑA  ", "windows-1252")])
def test_accents_leave_later_fields_in_place(project, name, encoding, ending):
    records = f"0001{name}12345{ending}0002ELM       7{ending}".encode(encoding)
    assert run(project, records).rows == [["0001", "PEÑA", "12345"], TABLE[1]]


def test_trimmed_records_with_accents_are_not_guessed_at(project):
    fdf, var_map = "A C 4 0\nB C 2 0\nC C 9 0\n", ["A,a,,", "B,b,,", "C,c,,"]
    run(project, "ÑÑxyzw\n", fdf, var_map).failed(1, "line 1", "`widths: bytes`")
    assert run(project, "ÑÑxyzw\n", fdf, var_map, parser="{widths: bytes}").rows == [["ÑÑ", "xy", "zw"]]


def test_trimmed_ends_are_fine_but_lost_or_added_characters_are_not(project):
    records = RECORDS + "0003FIR\n0004ASH     12\n0005YEWW     120\n0006 \n" + RECORDS
    ran = run(project, records, var_map=MAP[:1], extra=UNLIMITED)
    assert ran.column("id") == ["0001", "0002", "0003", "0001", "0002"]
    assert ran.problem_lines == [4, 5, 6]


def test_the_wrong_layout_stops_the_run(project):
    run(project, RECORDS, "ID C 4 0\nAMOUNT N 5 0\n", extra=UNLIMITED).failed(
        1, "d.txt, line 1", "15 characters", "ends at 9"
    )
    run(project, RECORDS.replace("\n", "") + "0").failed(1, "not a whole number of records")


def test_declared_decimals_are_never_applied_unasked(project):
    fdf = FDF.replace("5 0", "5 2")
    run(project, RECORDS, fdf, ["AMOUNT,amount,float,"]).failed(1, "map.csv, line 2", "implied:2", "implied:0")
    assert run(project, RECORDS, fdf, ["AMOUNT,amount,float,,implied:2"], head=",format").rows == [["1.2"], ["0.07"]]
    assert run(project, RECORDS.replace("120", "1.2"), fdf, ["AMOUNT,amount,float,"]).rows == [["1.2"], ["7.0"]]


def test_titles_footers_and_totals(project):
    records = "County digest of 2020\n" + RECORDS + "    Total   127\nEND OF THE FILE, THANK YOU\n"
    parser = "{header: 1, skip: END OF, totals: Total, capture: 'of (?P<year>\\d+)'}"
    assert run(project, records, parser=parser).rows == [[*row, "2020"] for row in TABLE]
    assert run(project, RECORDS + "    Total   127\n").rows == TABLE
    run(project, RECORDS + "    Total   128\n").failed(1, "line 3", "`totals")


def word(*items):
    document = docx.Document()
    for item in items:
        if isinstance(item, str):
            document.add_paragraph(item, style="List Number")
            continue
        table = document.add_table(len(item), len(item[0]))
        for row, cells in zip(table.rows, item, strict=True):
            for cell, text in zip(row.cells, cells, strict=True):
                cell.text = str(text)
    document.save(data := io.BytesIO())
    return data.getvalue()


HEADINGS = ["Field Name", "Type", "Start", "End", "Length", "Description"]
FIELDS = [["ID", "char", 1, 4, 4, "The id"], ["NAME", "char", 5, 10, 6, "2 words"], ["AMOUNT", "num", 11, 15, 5, None]]
LAYOUTS = {
    "table.csv": "My layout\n\n" + samples.delimited(HEADINGS, FIELDS, ";"),
    "zero.csv": "column,start,length\nID,0,4\nNAME,4,6\nAMOUNT,10,5\n",
    "widths.csv": "No.,Description,Size\n1,ID,4\n2,NAME,6\n3,AMOUNT,5\n",
    "ranges.txt": "Positions  Field\n---------  -----\n1-4  ID\n5 - 10  NAME\n11 to 15  AMOUNT\n",
    "single_spaces.txt": "Field From To Notes\nID 1 4 the id\n  (never reused)\nNAME 5 10\nAMOUNT 11 15 in dollars\n",
    "pictures.txt": "Name\tPicture\nID\tX(4)\nNAME\tXXXXXX\nAMOUNT\tS9(5)\n",
    "numbered.txt": "Record layout\n1) ID (4)\n2) NAME (6)\n3) AMOUNT (5)\n",
    "copybook.cpy": "01 REC.\n  05 ID PIC X(4).\n  05 NAME PIC X(6).\n  05 AMOUNT PIC 9(5).\n",
    "stata.dct": (
        'infile dictionary {\n _column(1) str4 ID %4s "Id"\n _column(5) str6 NAME %6s\n _column(11) long AMOUNT %5f\n}'
    ),
    "book.xlsx": samples.xlsx(["File: other.txt"], [HEADINGS, FIELDS[0], [], ["File: d.txt"], HEADINGS, *FIELDS]),
    "table.docx": word([HEADINGS, *FIELDS]),
    "list.docx": word("ID (4)", "NAME (6)", "AMOUNT (5)"),
    "ruled.pdf": samples.pdf(HEADINGS, FIELDS, rows_a_page=2),
    "unruled.pdf": samples.pdf(HEADINGS, FIELDS, ruled=False, rows_a_page=2),
    "lengths.pdf": samples.pdf(["Field", "Width"], [[field[0], field[4]] for field in FIELDS], rows_a_page=2),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_layout_documents(project, name):
    assert project.run({"d.txt": RECORDS, name: LAYOUTS[name]}, MAP, parser=f"{{layout: {name}}}").rows == TABLE


@pytest.mark.parametrize(
    ("layout", "words"),
    [
        ("Field,Start,Length\nID,1,5\nNAME,5,6\nAMOUNT,11,5", ["l.csv, line 3", "overlaps"]),
        ("Field,Start,Length\nID,1,4\nNAME,6,5\nAMOUNT,11,5", ["d.txt, line 1", "a gap in the layout"]),
        ("Field,Start,End,Length\nID,1,4,4\nNAME,5,10,6\nAMOUNT,11,15,4", ["l.csv, line 4", "its length is 4"]),
        ("Field,Length\nID,4\nNAME,six\nAMOUNT,11", ["l.csv, line 3", "cannot be read"]),
        ("1) ID (4)\n3) AMOUNT (11)", ["l.csv, line 2", "one is missing"]),
        ("Nothing to see", ["no layout was found"]),
    ],
)
def test_a_faulty_layout_never_gives_shifted_values(project, layout, words):
    project.run({"d.txt": RECORDS, "l.csv": layout}, MAP, parser="{layout: l.csv}").failed(1, *words)


def test_section_chooses_a_table(project):
    files = {"x.txt": RECORDS, "l.xlsx": LAYOUTS["book.xlsx"]}
    project.run(files, MAP, parser="{layout: l.xlsx}").failed(2, "`section`", "File: other.txt")
    assert project.run(files, MAP, parser=r"{layout: l.xlsx, section: 'd\.txt'}").rows == TABLE


def test_the_nearest_layout_is_used(project):
    files = {
        "2020/d.txt": "AB\n",
        "2020/layout.txt": "1) ID (1)\n2) X (1)",
        "2021/d.txt": "AB\n",
        "2021/layout.txt": "1) X (1)\n2) ID (1)",
    }
    assert project.run(files, MAP[:1], parser="{layout: layout}").rows == [["A"], ["B"]]


def test_a_listed_layout(project):
    fields = "[{name: ID, start: 1, width: 4}, {name: NAME, start: 5, width: 6}, {name: AMOUNT, start: 11, width: 5}]"
    assert project.run({"d.txt": RECORDS}, MAP, parser=f"{{layout: {fields}}}").rows == TABLE


@pytest.mark.parametrize(
    ("records", "fdf"),
    [
        ("0001OAK   12345\n0002ELM    2345\n", "ID C 4 0\nNAME C 8 0\nAMOUNT N 5 0\n"),
        ("0001OAK   \n0002ELM   \n", "ID C 4 0\nNEW C 6 0\nNAME C 6 0\n"),
        ("0001OAK     120\n", "ID C 4 0\nNAME C 6 0\nAMOUNT N 6 0\n"),
    ],
)
def test_a_layout_that_is_too_long_is_not_mistaken_for_trimmed_records(project, records, fdf):
    run(project, records, fdf, MAP[:2], extra=UNLIMITED).failed(1, "d.txt, line 1", "this file's layout")


@pytest.mark.parametrize("footer", ["Page {}", "Page {} of 2", "Roll layout, page {}"])
def test_a_page_number_is_no_field_but_a_deeds_page_is(project, footer):
    layout = f"Field Width\nID 4\n{footer.format(1)}\nPAGE 6\nAMOUNT 5\n{footer.format(2)}\n"
    var_map = [MAP[0], "PAGE,name,string,all", MAP[2]]
    assert project.run({"d.txt": RECORDS, "l.txt": layout}, var_map, parser="{layout: l.txt}").rows == TABLE


def test_records_that_happen_to_be_trimmed_to_one_length(project):
    assert run(project, "0001OAK\n0002ELM\n").rows == [["0001", "OAK", ""], ["0002", "ELM", ""]]
