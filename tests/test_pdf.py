import io

import pytest
from PIL import Image
from reportlab.lib import colors
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Paragraph, SimpleDocTemplate, Table

import samples
from conftest import UNLIMITED

HEADER = ["County name", "Note", "Held", "Beds"]
ROWS = [[f"St. Place {n}", "late" if n == 50 else None, n * 37, None if n % 9 == 0 else n] for n in range(1, 100)]
TOTAL = ["Total", None, sum(row[2] for row in ROWS), sum(row[3] or 0 for row in ROWS)]
MAP = ["County name,county,,", "Note,note,,", "Held,held,int,", "Beds,beds,int,"]
EXPECTED = [[str(cell or "") for cell in row] for row in ROWS]


@pytest.mark.parametrize("rotated", [False, True])
@pytest.mark.parametrize("ruled", [False, True])
@pytest.mark.parametrize("rows_a_page", [11, 40])
def test_a_table_that_crosses_pages(project, ruled, rotated, rows_a_page):
    content = samples.pdf(HEADER, [*ROWS, TOTAL], "Report for March 4, 2020", ruled, rows_a_page, rotated)
    ran = project.run(
        {"a.pdf": content}, [*MAP, "day,day,date,"], parser="{totals: ^Total, capture: 'for (?P<day>.+)'}"
    )
    assert ran.rows == [[*row, "2020-03-04"] for row in EXPECTED]


def test_pages_and_columns(project):
    files, var_map = {"a.pdf": samples.pdf(HEADER, ROWS)}, ["a,a,,", "c,c,int,"]
    assert project.run(files, var_map, parser="{pages: 3, columns: [a, b, c, d]}").rows == [
        [row[0], row[2]] for row in EXPECTED[80:]
    ]
    project.run(files, var_map, parser="{pages: 2-4}").failed(1, "page 4, but it has 3")


@pytest.mark.parametrize("style", ["GRID", "INNERGRID", "LINEBELOW", "LINEAFTER", "BOX"])
@pytest.mark.parametrize("repeats", [0, 1])
def test_tables_as_a_report_writer_lays_them_out(project, style, repeats):
    cells = [
        ["County\nname", *HEADER[1:]],
        *([cell if cell is not None else "" for cell in row] for row in [*ROWS, TOTAL]),
    ]
    table = Table(
        cells,
        repeatRows=repeats,
        style=[(style, (0, 0), (-1, -1), 0.5, colors.black), ("ALIGN", (2, 0), (-1, -1), "RIGHT")],
    )
    text = getSampleStyleSheet()
    story = [
        Paragraph("Jail report", text["Title"]),
        table,
        Paragraph("Counts are as of the 1st of the month, and may be revised.", text["BodyText"]),
    ]
    SimpleDocTemplate(data := io.BytesIO()).build(story)
    var_map = ["County name,county,,", "name,county,,", *MAP[1:]]
    assert project.run({"a.pdf": data.getvalue()}, var_map, parser="{totals: ^Total}").rows == EXPECTED


def drawn(lines, grid=None, font="Helvetica"):
    page = Canvas(data := io.BytesIO())
    page.setFont(font, 10)
    for number, line in enumerate(lines):
        for place, text in enumerate(line):
            page.drawString(55 + 120 * place, 700 - 15 * number, text)
    if grid:
        page.grid(
            [50 + 120 * place for place in range(len(lines[0]) + 1)], [711 - 15 * number for number in range(grid + 1)]
        )
    page.save()
    return data.getvalue()


SMALL = [["County", "Held", "Beds"], ["North", "3 5,972", "1"], ["South", "7", "2"], ["West", "8", "3"]]
SMALL_MAP = ["County,county,,", "Held,held,int,"]


def test_split_digits_and_a_last_row_with_no_rule(project):
    assert project.run({"a.pdf": drawn(SMALL, grid=3)}, SMALL_MAP).rows == [
        ["North", "35972"],
        ["South", "7"],
        ["West", "8"],
    ]


def test_a_line_that_may_be_a_row_or_wrapped_text_is_a_problem(project):
    ran = project.run({"a.pdf": drawn([*SMALL[:3], ["(closed in May)"], SMALL[3]])}, SMALL_MAP, extra=UNLIMITED)
    assert [(problem["raw"], "page 1" in problem["reason"]) for problem in ran.problems] == [("(closed in May)", True)]


@pytest.mark.parametrize(
    ("parser", "second"), [("{lone-lines: above}", "South (closed in May)"), ("{skip: closed}", "South")]
)
def test_a_setting_settles_a_lone_line(project, parser, second):
    files = {"a.pdf": drawn([*SMALL[:3], ["(closed in May)"], SMALL[3]])}
    assert project.run(files, SMALL_MAP, parser=parser).column("county") == ["North", second, "West"]


def test_skip_takes_a_wrapped_line_and_leaves_its_row(project):
    files = {"a.pdf": drawn([*SMALL[:3], ["annex"], SMALL[3]])}
    assert project.run(files, SMALL_MAP).column("county") == ["North", "South annex", "West"]
    assert project.run(files, SMALL_MAP, parser="{skip: annex}").column("county") == ["North", "South", "West"]


def test_a_typewritten_table(project):
    lines = [["County        Held   Beds"], ["-" * 25], ["North End    1,200     10"], ["South            7      2"]]
    assert project.run({"a.pdf": drawn(lines, font="Courier")}, SMALL_MAP).rows == [
        ["North End", "1200"],
        ["South", "7"],
    ]


@pytest.mark.parametrize("grid", [None, 3])
def test_a_table_of_words_alone(project, grid):
    content = drawn([["County", "Sheriff"], ["North", "vacant"], ["South", "acting"]], grid)
    assert project.run({"a.pdf": content}, ["Sheriff,s,,"]).rows == [["vacant"], ["acting"]]


def test_wrapped_text_in_a_ruled_cell(project):
    table = Table(
        [["County", "Held"], ["North\nEnd", 1], ["South", 2]], style=[("GRID", (0, 0), (-1, -1), 0.5, colors.black)]
    )
    SimpleDocTemplate(data := io.BytesIO()).build([table])
    assert project.run({"a.pdf": data.getvalue()}, SMALL_MAP).rows == [["North End", "1"], ["South", "2"]]


def test_a_scan_says_so(project):
    page = Canvas(data := io.BytesIO())
    page.drawImage(ImageReader(Image.new("L", (20, 20))), 0, 0)
    page.save()
    project.run({"a.pdf": data.getvalue()}, MAP).failed(1, "a.pdf", "a scan", "OCR")


def test_a_pipeline_takes_a_pdfs_text(project):
    parser = (
        r"{columns: [County, Held], lines: [{select: ^\w+ \d \d$}, {transform: {pattern: ' (\d)"
        r".*', replacement: ',$1'}}]}"
    )
    assert project.run({"a.pdf": drawn(SMALL)}, SMALL_MAP, parser=parser).rows == [["South", "7"], ["West", "8"]]
