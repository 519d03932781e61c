"""Every kind of workbook, and HTML, hands on its cells as a person sees them."""

import random

import pytest

import workbook_writers as writers
from processor.config.parser_settings import Parser
from processor.core.errors import Where
from processor.readers.model import Request, Span
from processor.readers.registry import FORMATS, format_of
from processor.sources.files import SourceFile
from workbook_writers import Cell, Page

WITH_FORMATS = [writers.xlsx, writers.xls, writers.xlsb, writers.xml_2003]
WORKBOOKS = [*WITH_FORMATS, writers.ods]
ALL = [*WORKBOOKS, writers.html]
V = ["n,n,int,all", "v,v,string,all"]


def sheets(project, content, name="a.xls"):
    request = Request(SourceFile.at(project.write(name, content)), Parser(Where("config.yaml")))
    return FORMATS[format_of(request)].read(request)


def column(sheet, place):
    return sheet.cells[str(place)].to_list()


MARKED = [
    ([("plain", "125"), ("raised", "3")], "125", "3"),
    ([("raised", "2"), ("plain", " 130")], "130", "2"),
    ([("plain", "Oak"), ("raised", "a, b")], "Oak", "a,b"),
    ([("plain", "Rate"), ("raised", "1"), ("plain", " (2015)")], "Rate (2015)", "1"),
    ([("plain", "21"), ("raised", "st"), ("plain", " Street")], "21st Street", None),
    ([("plain", "12."), ("raised", "99")], "12.99", None),
    ([("plain", "Area, km"), ("raised", "2")], "Area, km2", None),
    ([("plain", "Salem"), ("raised", "2")], "Salem", "2"),
    ([("plain", "1.2×10"), ("raised", "5")], "1.2×10^5", None),
    ([("plain", "12"), ("raised", "3"), ("plain", "4")], "12\n4", "3"),
    ([("struck", "80"), ("plain", " 130")], "130", None),
    ([("plain", "20"), ("struck", "x"), ("plain", "144")], "20\n144", None),
    ([("bold", "12"), ("plain", "5")], "125", None),
    (Cell("b", "raised"), None, "b"),
    (Cell(1250, "raised"), "1250", None),
    (Cell(7, "struck"), None, None),
]


@pytest.mark.parametrize("write", ALL)
def test_marks_are_apart_and_struck_text_is_out(project, write):
    [sheet] = sheets(project, write(Page([["x", value] for value, _, _ in MARKED])))
    assert column(sheet, 1) == [text for _, text, _ in MARKED]
    assert sheet.marks.rows() == [(line, 1, mark) for line, (_, _, mark) in enumerate(MARKED, 1) if mark]
    assert "struck-out text was left out of 3 cells" in sheet.findings.notes[0]


@pytest.mark.parametrize("write", [writers.xlsx, writers.xls, writers.xlsb])
def test_a_run_has_its_own_font_whatever_the_cell_has(project, write):
    [sheet] = sheets(project, write(Page([[Cell([("raised", "1"), ("bold", "Note")], "raised")]])))
    assert (column(sheet, 0), sheet.marks.rows()) == (["Note"], [(1, 0, "1")])


@pytest.mark.parametrize("write", ALL)
def test_bold_merges_and_hidden_sheets_are_evidence(project, write):
    rows = [[Cell("a", "bold"), Cell("b", "bold")], [Cell("c", "bold"), 1], [None, 2], [Cell(3, "bold"), None]]
    shown, hidden = sheets(project, write(Page(rows, [(1, 0, 2, 0)]), Page([["x"]], is_hidden=True)))
    assert (shown.bold, shown.merged) == ({1, 4}, [Span(2, 0, 3, 0)])
    assert (shown.is_hidden, hidden.is_hidden) == (False, True)


@pytest.mark.parametrize("write", ALL)
def test_a_run_sees_merges_struck_rows_and_no_hidden_sheet(project, write):
    rows = [["v", "n"], ["Oak", 1], ["stale", 2], [Cell("Elm", "struck"), Cell(3, "struck")], ["Ash", 4]]
    content = write(Page(rows, [(1, 0, 2, 0)]), Page([["v", "n"], ["old", 9]], is_hidden=True))
    ran = project.run({"a.xls": content}, V)
    assert ran.rows == [["1", "Oak"], ["2", "Oak"], ["4", "Ash"]]
    assert ran.record["ledger"]["files"][0]["reasons"]["struck out"] == 1


@pytest.mark.parametrize("write", ALL)
def test_two_numbers_in_a_cell_are_never_one(project, write):
    content = write(Page([["n", "v"], ["20\n144", "a"], [13, "b"]]))
    project.run({"a.xls": content.replace(b"\n", b"<br>") if write is writers.html else content}, V).failed(1, "line 2")


FORMATTED = [
    (12, '0"000"', "12000"),
    (12.5, '#,##0",000"', "12500"),
    (12_345, '0,"000"', "12345"),
    (12_345, "#,##0,", "12345"),
    (501, "#00000", "00501"),
    (-501, "00000", "-501"),
    (501.5, "00000", "501.5"),
    (7, '"00"0', "007"),
    (501, '"GA-"00000', "GA-00501"),
    (5, '00" kg"', "05"),
    (5, '"$"#,##0', "5"),
    (1_234_567, "000\\.000\\.00", "012.345.67"),
    (101, "0000.00", "0101.00"),
    (38.925, "000.0", "038.925"),
    (12.5, "0.00 USD", "12.5"),
    (1.5, "# ?/?", "1.5"),
    (1234, "0.00E+00", "1234"),
    (501, "[<=99999]00000;00000\\-0000", "00501"),
    (5_011_234, "[<=99999]00000;00000\\-0000", "00501-1234"),
    (0.5, "[<1]0.0%;0", "50%"),
    (12, "[<1]0.0%;0", "12"),
    (43_832, '[=0]"";m/d/yy', "2020-01-02"),
    (-0.075, '[Red]0.0%;(0.0%);"a;b"', "-7.5%"),
    (0.5, "h:mm AM/PM", "12:00:00"),
    (0.5, "m/d/yy h:mm", "12:00:00"),
    (1.5, "[h]:mm:ss", "36:00:00"),
    (20_000, "[h]:mm", "480000:00:00"),
    (-0.0625, "[h]:mm", "-01:30:00"),
    (0.0625, "[m]", "01:30:00"),
    (83.4 / 86_400, "mm:ss.0", "00:01:23.4"),
    (83.456 / 86_400, "mm:ss.00", "00:01:23.456"),
    (43_832.5, "h:mm", "2020-01-02 12:00:00"),
    (43_832, "[$-409]mmm\\-yy;@", "2020-01-02"),
    (2.32812345678901e17, "0", "2.32812345678901E+17"),
    (1_234_567_890_123_450, "General", "1.23456789012345E+15"),
]


@pytest.mark.parametrize("write", WITH_FORMATS)
def test_number_formats(project, write):
    [sheet] = sheets(project, write(Page([[Cell(value, code=code)] for value, code, _ in FORMATTED])))
    assert list(zip(FORMATTED, column(sheet, 0), strict=True)) == [(case, case[2]) for case in FORMATTED]


@pytest.mark.parametrize("write", WORKBOOKS)
def test_an_id_is_a_problem_only_if_it_may_be_rounded(project, write):
    project.run({"a.xls": write(Page([["n", "v"], [1, 1_234_567_890_123_450]]))}, V).failed(1, "line 2", "rounded")
    whole = [1_234_567_890_123_450, 1_234_567_890_123_456]
    if write is not writers.xml_2003:  # where each number is judged alone
        ran = project.run({"a.xls": write(Page([["n", "v"], *enumerate(whole)]))}, V)
        assert ran.column("v") == [str(number) for number in whole]


def test_times_and_masks_in_ods(project):
    cases = [
        ('"time" office:time-value="PT13H05M00S"', "01:05 PM", "13:05:00"),
        ('"time" office:time-value="PT36H00M00S"', "12:00", "36:00:00"),
        ('"time" office:time-value="PT00H01M23.4S"', "01:23.4", "00:01:23.4"),
        ('"time" office:time-value="-PT01H30M00S"', "-1:30", "-01:30:00"),
        ('"float" office:value="501"', "00501", "00501"),
        ('"float" office:value="12.6"', "013", "12.6"),
        ('"float" office:value="12"', "12000", "12000"),
        ('"float" office:value="1234"', "1.234", "1234"),
        ('"percentage" office:value="0.075"', "8%", "7.5%"),
        ('"date" office:date-value="2020-03-04T00:00:00"', "4.3.20", "2020-03-04"),
    ]
    cell = "<table:table-cell office:value-type={}><text:p>{}</text:p></table:table-cell>"
    rows = "".join(f"<table:table-row>{cell.format(*case)}</table:table-row>" for case in cases)
    [sheet] = sheets(project, writers.ods_of(f"<table:table>{rows}</table:table>"))
    assert column(sheet, 0) == [text for *_, text in cases]


def test_times_in_xml_2003(project):
    cases = [
        ("Medium Time", "DateTime", "1899-12-31T13:05:00.000", "13:05:00"),
        ("[h]:mm:ss", "DateTime", "1900-01-01T12:00:00.000", "36:00:00"),
        ("[h]:mm:ss", "DateTime", "1900-03-01T00:00:00.000", "1464:00:00"),
        ("Short Date", "DateTime", "2020-03-04T00:00:00.000", "2020-03-04"),
        ("Short Date", "Number", "43832", "2020-01-02"),
        ("Percent", "Number", "0.075", "7.5%"),
        ("Standard", "Number", "5", "5"),
        ("General", "Boolean", "1", "TRUE"),
    ]
    styles = "".join(f'<Style ss:ID="{code}"><NumberFormat ss:Format="{code}"/></Style>' for code, *_ in cases)
    rows = "".join(
        '<Row><Cell ss:StyleID="{}"><Data ss:Type="{}">{}</Data></Cell></Row>'.format(*case) for case in cases
    )
    [sheet] = sheets(
        project, writers.xml_2003_of(f"<Styles>{styles}</Styles><Worksheet><Table>{rows}</Table></Worksheet>")
    )
    assert column(sheet, 0) == [text for *_, text in cases]


@pytest.mark.parametrize("write", WORKBOOKS)
def test_random_sparse_sheets_are_read_back(project, write):
    """Long texts of both widths cross the records of an .xls, and runs of numbers share one."""
    rng = random.Random(1)

    def value():
        text = "".join(rng.choices(rng.choice(["ab", "aé", "aж😀"]), k=rng.choice([1, 5, 70, 3000])))
        return rng.choice([None, None, text, rng.randint(-(10**9), 10**9), rng.randint(1, 9999) / 100 + 0.001, -2.25])

    rows = [[value() for _ in range(6)] if rng.random() < 0.8 else [] for _ in range(80)] + [[1] * 6]
    rows = [[round(cell, 3) if isinstance(cell, float) else cell for cell in row] for row in rows]
    [sheet] = sheets(project, write(Page(rows)))
    texts = [(line, *(None if cell is None else str(cell) for cell in row)) for line, row in enumerate(rows, 1)]
    assert sheet.cells.rows() == [row for row in texts if any(row[1:])]
    assert sheet.records == sheet.cells.height + sheet.dropped["blank rows"] == len(rows)


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        ("<span style='DISPLAY: none'>0125</span>125", "125"),
        ("<span class='gone'>0125</span><span class='sortkey'>9</span>125", "125"),
        ("<span class='gone back'>1</span>25", "125"),
        ("<span class='narrow'>125</span>", "125"),
        ("<span class='tab open'>125</span>", "125"),
        ("<span style='visibility:hidden'>00</span>125", "125"),
        ("125<span class='note'>3</span>", "125"),
        ("125<a href='#'><sup>[<b>3</b>]</sup></a>", "125"),
        ("<s>80<sup>1</sup></s>125", "125"),
        ("<span style='text-decoration: line-through'>80</span> 125", "125"),
        ("20<div>144</div>", "20\n144"),
        ("<p>20</p><p>144</p>", "20\n144"),
        ("Oak<br>\n Street 1\n2", "Oak Street 1 2"),
    ],
)
def test_html_is_read_as_a_browser_shows_it(project, cell, text):
    css = """.gone, .tab {display: none} .back {display: inline} span.note {vertical-align: super}
        @media (max-width: 9px) { .narrow {display: none} } .tab.open {display: block}"""
    page = f"<style>{css}</style><table><tr><td hidden>key<td>{cell}</table>"
    assert sheets(project, page)[0].cells.rows() == [(1, text)]


def test_html_rows_spans_and_captions(project):
    page = """<h2>Deaths<sup>1</sup></h2><table><thead><tr><td rowspan=9>a<td>b</thead>
        <tbody><tr><td rowspan=2>x<td>1<tr style="display:none"><td>y<td>0<tr><td>2</tbody></table>"""
    [sheet] = sheets(project, page)
    assert sheet.cells.rows() == [(1, "a", "b"), (2, "x", "1"), (4, "x", "2")]
    assert (sheet.caption, sheet.heading, sheet.dropped["hidden rows"]) == ("Deaths", {1}, 1)


def test_the_footnote_marks_of_a_real_workbook(project, public):
    [path] = (public / "deliveries/offenses_by_city").iterdir()
    [sheet] = sheets(project, path.read_bytes())
    assert "Mobile" in column(sheet, 1) and (121, 1, "4") in sheet.marks.rows()
    assert not [city for city in column(sheet, 1) if city and city[-1].isdigit()]


@pytest.mark.parametrize(
    ("screen", "text"), [("(max-width: 600px)", "12"), ("print", "12"), ("screen and (min-width: 600px)", "Deaths 12")]
)
def test_html_is_read_as_a_wide_screen_shows_it(project, screen, text):
    css = f".label {{display: none}} @media {screen} {{ .label {{display: inline}} }}"
    page = f"<style>{css}</style><table><tr><td><span class=label>Deaths</span> 12</table>"
    assert sheets(project, page)[0].cells.rows() == [(1, text)]
