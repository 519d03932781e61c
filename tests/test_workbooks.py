import datetime
import io
import random
import re
import struct
import zipfile

import openpyxl
import pytest
import xlsxwriter
import xlwt
from openpyxl.utils.datetime import MAC_EPOCH

import processor
import samples
import workbook_writers as writers
from conftest import UNLIMITED
from processor.readers.excel import block_rows

V = ["n,n,int,all", "v,v,string,all"]


def book(*sheets, edit=lambda workbook: None):
    workbook = openpyxl.Workbook()
    for number, rows in enumerate(sheets):
        sheet = workbook.create_sheet(f"S{number}") if number else workbook.active
        for row in rows:
            sheet.append(row)
    edit(workbook)
    workbook.save(data := io.BytesIO())
    return data.getvalue()


def formatted(value, code):
    return book([["n", "v"], [1, value]], edit=lambda workbook: setattr(workbook.active["B2"], "number_format", code))


@pytest.mark.parametrize("kind", ["xlsx", "xls", "xlsb", "ods"])
def test_cells_are_the_text_that_they_show(project, kind):
    cells = {60614: "60614", None: "", 98765432.1: "98765432.1", -122.41638281234: "-122.41638281234", 0.1 + 0.2: "0.3"}
    cells |= {1e-7: "0.0000001", 1.5e-12: "0.0000000000015", 999_999_999_999_999: "9" * 15, "1.50": "1.50"}
    cells |= {n + 0.5: f"{n}.5" for n in range(1001)} | {"12A": "12A", "007": "007"}
    content = getattr(samples, kind)(["n", "v"], list(enumerate(cells)))
    assert project.run({f"a.{kind}": content}, V).column("v") == list(cells.values())


@pytest.mark.parametrize(
    "write",
    [
        formatted,
        lambda value, code: samples.xls(["v", "n"], [[value, "1"]], [code]),
        lambda value, code: samples.xlsb(["n", "v"], [["1", value]], code),
    ],
    ids=["xlsx", "xls", "xlsb"],
)
@pytest.mark.parametrize(
    ("value", "code", "text"),
    [
        (501, "00000", "00501"),
        (5011234, "00000\\-0000", "00501-1234"),
        (0.075, "0.0%", "7.5%"),
        (1234.567, "$#,##0.00", "1234.567"),
        (43832, "m/d/yy", "2020-01-02"),
    ],
)
def test_number_formats(project, write, value, code, text):
    assert project.run({"a.xls": write(value, code)}, V).column("v") == [text]


def test_a_percentage_is_its_number(project):
    assert project.run({"a.xlsx": formatted(0.075, "0%")}, ["v,v,float,"]).rows == [["0.075"]]


def test_error_cells_and_unsaved_formulas_are_problems(project):
    files = {"a.xlsx": book([["n", "v", "unmapped"], [1, "#N/A"], [2, "=1+1"], [3, "x", "#REF!"], [4, "#DIV/0!"]])}
    ran = project.run(files, V, extra=UNLIMITED)
    assert ran.column("v") == ["", "", "x", ""]
    assert [re.search(r"cell (\w\d)", problem["reason"])[1] for problem in ran.problems] == ["B2", "B3", "B5"]
    assert project.run(files, V, extra="missing: ['#N/A', '#DIV/0!']").problem_lines == [3]


def test_error_cells_in_xls(project):
    workbook = xlwt.Workbook()
    sheet = workbook.add_sheet("s")
    sheet.write(2, 1, "v")
    sheet.row(3).set_cell_error(1, 7)
    workbook.save(data := io.BytesIO())
    project.run({"a.xls": data.getvalue()}, V[1:]).failed(1, "line 4", "#DIV/0!", "cell B4")


@pytest.mark.parametrize("edit", [lambda workbook: None, lambda workbook: setattr(workbook, "epoch", MAC_EPOCH)])
def test_dates_are_those_that_excel_shows_whatever_the_format_for_typed_ones(project, edit):
    rows = [["v"], [datetime.datetime(2020, 3, 4, 5, 6, 7)], [datetime.date(1950, 1, 2)], ["05/06/2020"]]
    ran = project.run({"a.xlsx": book(rows, edit=edit)}, ["v,v,datetime,"], extra="date-format: '%d/%m/%Y'")
    assert ran.column("v") == ["2020-03-04 05:06:07", "1950-01-02 00:00:00", "2020-06-05 00:00:00"]


def test_a_merged_header(project):
    rows = [["id", 2024, None, None], [None, "land", "bldg", "note"], [1, 2, 3, "x"]]
    content = book(rows, edit=lambda workbook: [workbook.active.merge_cells(span) for span in ("A1:A2", "B1:C1")])
    var_map = ["id,id,,", "2024 land,land,,", "2024 bldg,bldg,,", "note,note,,"]
    assert project.run({"a.xlsx": content}, var_map, parser="{header: [1, 2]}").rows == [["1", "2", "3", "x"]]


def test_sheets_with_the_header_are_stacked_and_others_named(project):
    files = {
        "a.xlsx": book(
            [["Title"], [], ["n", "v"], [1, "a"]],
            [["Notes"], ["n", "is a number"]],
            [["v", "n"], ["b", 2]],
            [["Read me"]],
            [],
        )
    }
    var_map = [*V, "_sheet,sheet,,", "_line,line,,"]
    ran = project.run(files, var_map)
    assert ran.rows == [["1", "a", "Sheet", "4"], ["2", "b", "S2", "2"]]
    assert '"S1"' in ran.text
    assert project.run(files, var_map, parser="{sheet: S2}").column("n") == ["2"]
    project.run(files, var_map, parser="{sheet: S9}").failed(1, "It has Sheet, S1, S2")


def test_a_total_in_an_unmapped_column_is_seen(project):
    assert project.run({"a.xlsx": book([["x", "n"], ["a", 1], ["Total", 1]])}, V[:1]).rows == [["1"]]


def test_other_spellings_of_the_xml(project):
    rows = """<row><c t="inlineStr"><is><t>n</t></is></c>
      <c t='inlineStr'><is><r><t>v</t></r><rPh><t>x</t></rPh></is></c></row>
      <row r="3">
        <c s="0" r="A3">
          <v>1</v>
        </c><c t="str"><f>A1</f><v>a &amp; b_x000D_
c</v></c></row>
      <row><c><f>1+1</f><v>2.0</v></c><c t="b"><v>1</v></c></row>
      <row><c t="n"><v>3</v></c><c t="inlineStr"><is><t xml:space="preserve"><![CDATA[<c>]]></t></is></c></row>
      <row><c><v>4</v></c><c t="str"><f>""</f><v></v></c></row>"""
    sheet = re.sub(
        r"<(/?)(?!c>\]\])(?=\w)", r"<\1x:", f'<worksheet xmlns:x="urn:x"><sheetData>{rows}</sheetData></worksheet>'
    )
    with zipfile.ZipFile(io.BytesIO(book([]))) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()} | {"xl/worksheets/sheet1.xml": sheet}
    ran = project.run({"a.xlsx": samples.zipped(parts)}, [*V, "_line,line,,"])
    assert ran.rows == [["1", "a & b\nc", "3"], ["2", "TRUE", "4"], ["3", "<c>", "5"], ["4", "", "6"]]


XML_2003 = """<?xml version="1.0"?><Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet"
 xmlns:ss="urn:schemas-microsoft-com:office:spreadsheet"><Worksheet ss:Name="s"><Table>
<Row><Cell><Data ss:Type="String">n</Data></Cell><Cell ss:Index="3"><Data ss:Type="String">v</Data></Cell></Row>
<Row><Cell ss:MergeAcross="1"><Data ss:Type="Number">1</Data></Cell><Cell><Data ss:Type="String">007</Data></Cell></Row>
</Table></Worksheet></Workbook>"""


@pytest.mark.parametrize(
    "content", ["n\tv\n1\t007\n", samples.html_table(["n", "v"], [[1, "007"]]), XML_2003], ids=["tabs", "html", "xml"]
)
@pytest.mark.parametrize("parser", ["default", "excel"])
def test_other_things_named_xls_are_read_as_what_they_are(project, content, parser):
    assert project.run({"a.xls": content}, V, parser=parser).rows == [["1", "007"]]


@pytest.mark.parametrize("kind", ["xlsx", "xls"])
def test_a_damaged_workbook(project, kind):
    project.run({f"a.{kind}": getattr(samples, kind)(["n"], [[1]])[:700]}, V).failed(1, f"a.{kind}", "cannot be read")


@pytest.mark.parametrize("kind", ["xlsx", "xls", "xlsb", "ods"])
def test_stored_numbers_and_typed_ones_with_a_decimal_comma(project, kind):
    files = {f"a.{kind}": getattr(samples, kind)(["v"], [[1.234], ["1.234"], ["2,5"]])}
    project.run(files, ["v,v,float,"]).failed(1, "`decimal")
    assert project.run(files, ["v,v,float,"], parser="{decimal: ','}").column("v") == ["1.234", "1234.0", "2.5"]


def test_a_1904_xls(project):
    workbook = xlwt.Workbook()
    workbook.dates_1904 = True
    sheet = workbook.add_sheet("s")
    sheet.write(0, 0, "v")
    sheet.write(1, 0, 1, xlwt.easyxf(num_format_str="m/d/yy"))
    workbook.save(data := io.BytesIO())
    assert project.run({"a.xls": data.getvalue()}, ["v,v,date,"]).rows == [["1904-01-02"]]


def with_parts(content, edit):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return samples.zipped(dict(edit(name, archive.read(name)) for name in archive.namelist()))


def with_sheet(content, edit):
    return with_parts(content, lambda name, xml: (name, edit(xml) if name == "xl/worksheets/sheet1.xml" else xml))


RESPELLINGS = [
    (rb"^", b""),
    (rb'"', b"'"),
    (rb"</(c|row)>", rb"</\1>\r\n "),
    (rb'( s="\d+")( t="\w+")', rb"\2\1"),
    (rb"<row ", b'<row spans="1:2" '),
    (rb"<v>", b"<v> "),
    (rb'<c r="\w+"', rb'\g<0> cm="1" vm="123456" ph="0"'),
]


@pytest.mark.parametrize(("old", "new"), RESPELLINGS)
def test_cells_of_any_length_style_and_row_are_read_in_any_spelling(project, old, new):
    rng, expected = random.Random(new), []

    def fill(workbook):
        for line in [*range(2, 150), 9_999, 10_000, 1_048_576]:
            digits, text = rng.randint(2, 40), "é" * rng.randint(0, 40) + str(line)
            workbook.active.cell(line, 1, line).number_format = "0" * digits
            workbook.active.cell(line, 800, text)
            expected.append([str(line).zfill(digits), text, str(line)])

    content = with_sheet(book([["n", *[None] * 798, "v"]], edit=fill), lambda xml: re.sub(old, new, xml))
    assert project.run({"a.xlsx": content}, ["n,n,,", "v,v,,", "_line,line,,"]).rows == expected


def test_a_sheet_that_is_not_utf_8_or_fails_its_checksum_is_refused(project):
    content = book([["n", "v"], [1, "=A1"]])
    latin = with_sheet(content, lambda xml: xml.replace(b"A1</f>", b"\xe9</f>"))
    project.run({"a.xlsx": latin}, V).failed(1, "a.xlsx", "cannot be read", "utf-8")
    checksum = zipfile.ZipFile(io.BytesIO(content)).getinfo("xl/worksheets/sheet1.xml").CRC.to_bytes(4, "little")
    project.run({"a.xlsx": content.replace(checksum, bytes(4))}, V).failed(1, "a.xlsx", "CRC")


@pytest.mark.parametrize(
    "edit",
    [
        lambda name, xml: (name.replace("/", "\\"), xml),
        lambda name, xml: (name, xml.replace(b'Target="worksheets/', b'Target="\\xl\\worksheets\\')),
        lambda name, xml: (name, xml.replace(b"<si>", b'<si xmlns="http://example.org/main">', 2)),
        lambda name, xml: (name, xml.replace(b"</sheets>", b'<sheet name="Module1" r:id=""/></sheets>')),
        lambda name, xml: (name, xml.replace(b"<t>a</t>", b"<t>a_x0000_</t>")),
    ],
    ids=["names", "links", "namespaces", "macros", "nuls"],
)
def test_other_ways_to_write_the_parts(project, edit):
    assert project.run({"a.xlsx": with_parts(samples.xlsx(["n", "v"], [[1, "a"]]), edit)}, V).rows == [["1", "a"]]


def test_a_sheet_whose_part_is_missing_is_never_passed_over(project):
    content = with_parts(book([["n"], [1]], [["n"], [2]]), lambda name, xml: (name.replace("sheet2", "lost"), xml))
    project.run({"a.xlsx": content}, V[:1]).failed(1, '"S1" are missing')


def test_formulas_that_a_library_stored_as_zero_are_problems(project):
    def written(*results):
        with xlsxwriter.Workbook(data := io.BytesIO()) as workbook:
            sheet = workbook.add_worksheet()
            sheet.write(0, 0, "n")
            for row, result in enumerate(results, 1):
                sheet.write_formula(row, 0, "=B1*2", None, result)
        return {"a.xlsx": data.getvalue()}

    project.run(written(0, 0), V[:1]).failed(1, "a formula with no stored value", "cell A2")
    assert project.run(written(0, 42), V[:1]).column("n") == ["0", "42"]
    content = samples.xls(["n", "v"], [[xlwt.Formula("1+1"), "a"]])
    project.run({"a.xls": content}, V).failed(1, "a formula with no stored value", "cell A2")


def test_the_records_of_excel_95_without_a_container(project):
    def record(kind, layout, *values):
        return struct.pack(f"<HH{layout}", kind, struct.calcsize(f"<{layout}"), *values)

    def label(row, place, text):
        return record(0x204, f"4H{len(text)}s", row, place, 0, len(text), text)

    def formula(row, place, result):
        return record(0x06, "3H8s8x", row, place, 0, result)

    start, end = record(0x809, "4H", 0x500, 0x10, 0, 0), record(0x0A, "")
    records = [start, record(0x42, "H", 1251), label(0, 0, b"n"), label(0, 1, b"v")]
    records += [formula(1, 0, struct.pack("<d", 1)), label(1, 1, "Київ\0\0".encode("cp1251"))]
    records += [
        formula(2, 0, struct.pack("<d", 2)),
        formula(2, 1, bytes(6) + b"\xff\xff"),
        record(0x207, "H2s", 2, b"ab"),
    ]
    records += [formula(3, 0, struct.pack("<d", 3)), formula(3, 1, b"\1\0\1\0\0\0\xff\xff")]
    chart = [record(0x809, "4H", 0x500, 0x20, 0, 0), record(0x203, "3Hd", 1, 0, 0, 99), end]
    ran = project.run({"a.xls": b"".join([*records, *chart, end])}, V)
    assert ran.rows == [["1", "Київ"], ["2", "ab"], ["3", "TRUE"]]


@pytest.mark.parametrize("kind", ["xlsx", "xls", "xlsb", "ods"])
def test_a_row_that_the_reader_loses_stops_the_run(project, monkeypatch, kind):
    whole = block_rows._frame
    monkeypatch.setattr(block_rows, "_frame", lambda *arguments: whole(*arguments)[:-1])
    content = getattr(samples, kind)(["n", "v"], [[1, "a"], [None, None], [2, "b"]])
    project.run({f"a.{kind}": content}, V).failed(1, "does not balance")


@pytest.mark.parametrize("height", [3, 2600])
@pytest.mark.parametrize("write", [writers.xlsx, writers.xls, writers.xlsb, writers.ods, writers.xml_2003])
def test_a_stray_cell_is_counted_and_adds_no_columns(project, write, height):
    rows = [["n", "v", *"abcdef"], *([number, "x", *range(6)] for number in range(height))]
    ran = project.run({"a.xls": write(writers.Page([*rows, *[[]] * 999, [*[None] * 255, "stray"]]))}, V)
    assert ran.column("n") == [str(number) for number in range(height)]
    reasons = ran.record["ledger"]["files"][0]["reasons"]
    assert (reasons["blank rows"], reasons["stray cells far from the table"]) == (999, 1)


@pytest.mark.parametrize("lines", [[0], [5, 2000]])
def test_stray_cells_beside_the_rows_of_a_large_sheet_add_no_columns(project, lines):
    rows = [["n", "v", *"abcdef"], *([number, "x", *range(6)] for number in range(2600))]
    for line in lines:
        rows[line] += [*[None] * 16_375, "stray"]
    path = project.write("a.xlsx", writers.xlsx(writers.Page(rows)))
    assert [len(table.columns) for table in processor.read(path)] == [8]
    assert len(project.run({"a.xlsx": path.read_bytes()}, V).rows) == 2600
