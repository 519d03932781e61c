"""What stands on a PDF's page, and what is read of it."""

import contextlib
import io
import random
import subprocess
import sys
import time

import psutil
import pytest
from reportlab.lib import colors
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Paragraph, SimpleDocTemplate, Spacer, Table

import processor
import samples
from conftest import REPOSITORY

HEADER = ["County", "City", "Held"]
ROWS = [["Oak", "Aton", "125"], ["Elm", "Bton", "13"], ["Ash", "Cton", "14"]]
MAP = ["County,county,,", "City,city,,", "Held,held,int,"]
PROSE = "the counts are those that each agency gave on the first day of the month, and they may be revised later"


class Pages:
    def __init__(self):
        self.data = io.BytesIO()
        self.canvas = Canvas(self.data)

    def text(self, x, y, text, font="Helvetica", size=10):
        self.canvas.setFont(font, size)
        self.canvas.drawString(x, y, text)
        return x + self.canvas.stringWidth(text)

    def table(self, rows, x=50, y=700, ruled=True, width=110):
        for number, row in enumerate(rows):
            for place, cell in enumerate(row):
                self.text(x + 5 + width * place, y - 15 * number, cell)
        if ruled:
            edges = [x + width * place for place in range(len(rows[0]) + 1)]
            self.canvas.grid(edges, [y + 11 - 15 * number for number in range(len(rows) + 1)])
        return self

    def turn(self):
        self.canvas.showPage()
        return self

    def saved(self):
        self.canvas.save()
        return self.data.getvalue()


@pytest.fixture
def read(project):
    def tables(content):
        found = processor.read(project.write("a.pdf", content))
        assert not any(len(table.problems) for table in found)
        return [[list(table.columns), *(texts(row) for row in table.rows if row.role == "record")] for table in found]

    return tables


def texts(row):
    return [cell or "" for cell in row.cells]


either_way = pytest.mark.parametrize("ruled", [False, True])


@either_way
def test_a_raised_mark_is_kept_apart(project, ruled):
    pages = Pages().table([HEADER, *ROWS], ruled=ruled)
    pages.text(275 + pages.canvas.stringWidth("125"), 689, "3", size=6)
    path = project.write("a.pdf", content := pages.saved())
    first = next(row for row in processor.read(path)[0].rows if row.role == "record")
    assert (first.cells[2], first.marks[2]) == ("125", "3")
    parser = "{lines: [{transform: {pattern: ' ', replacement: ','}}]}"
    assert project.run({"a.pdf": content}, MAP, parser=parser).rows == ROWS


def test_an_ordinal_is_text(read):
    pages = Pages().table([HEADER, ["Ward 1", "Aton", "5"], *ROWS])
    pages.text(55 + pages.canvas.stringWidth("Ward 1"), 689, "st", size=6)
    assert read(pages.saved())[0][1] == ["Ward 1st", "Aton", "5"]


@either_way
@pytest.mark.parametrize("how", ["white", "unpainted", "covered", "struck"])
def test_text_that_is_hidden_or_struck_is_left_out(project, ruled, how):
    pages = Pages().table([HEADER, *ROWS], ruled=ruled)
    canvas = pages.canvas
    canvas.setFillColor(colors.white if how == "white" else colors.black)
    canvas.drawString(320, 670, "80", mode=3 if how == "unpainted" else None)
    if how == "covered":
        canvas.setFillColor(colors.white)
        canvas.rect(318, 668, 20, 11, stroke=0, fill=1)
    if how == "struck":
        canvas.line(320, 673, 331, 673)
    assert project.run({"a.pdf": pages.saved()}, MAP).rows == ROWS


def test_white_text_on_a_dark_ground_is_read(read):
    pages = Pages()
    pages.canvas.roundRect(50, 696, 330, 15, 4, fill=1)
    pages.canvas.setFillColor(colors.white)
    pages.table([HEADER], ruled=False).canvas.setFillColor(colors.black)
    assert read(pages.table(ROWS, y=685, ruled=False).saved()) == [[HEADER, *ROWS]]


@either_way
def test_text_that_runs_over_its_cell(read, ruled):
    rows = [HEADER, *ROWS, ["Fir", "Old Mill Industrial Estate, Unit 120", "47"], *ROWS]
    assert read(Pages().table(rows, ruled=ruled).saved()) == [rows]


@either_way
def test_prose_beside_a_table(read, ruled):
    pages = Pages().table([HEADER, *ROWS], x=330, ruled=ruled, width=70)
    for number in range(12):
        pages.text(40, 740 - 12 * number, " ".join(PROSE.split()[number % 5 :][:10]))
    assert read(pages.saved()) == [[HEADER, *ROWS]]


def test_ruled_tables_side_by_side(read):
    other = [["Ward", "Beds"], ["North", "1"], ["South", "2"]]
    pages = Pages().table([HEADER, *ROWS], width=70).table(other, x=330, width=70)
    assert read(pages.saved()) == [[HEADER, *ROWS], other]


@either_way
def test_tables_with_other_titles_are_chosen_by_title(project, ruled):
    pages = Pages().table([HEADER, *ROWS], ruled=ruled).table([HEADER, *ROWS[:2]], y=580, ruled=ruled)
    pages.text(50, 722, "Adults", "Helvetica-Bold")
    pages.text(50, 602, "Juveniles", "Helvetica-Bold")
    files = {"a.pdf": pages.saved()}
    project.run(files, MAP).failed(1, "Adults", "Juveniles", "`table`")
    assert project.run(files, MAP, parser="{table: Juv}").rows == ROWS[:2]


@either_way
def test_a_row_that_a_page_splits(read, ruled):
    pages = Pages().table([HEADER, *ROWS, ["Oak Freight and", "Aton", "47"]], ruled=ruled).turn()
    pages.table([["Storage Co", "", ""], *ROWS], ruled=ruled)
    assert read(pages.saved()) == [[HEADER, *ROWS, ["Oak Freight and Storage Co", "Aton", "47"], *ROWS]]


@either_way
def test_another_order_on_the_next_page(project, ruled):
    swapped = [[city, county, held] for county, city, held in [HEADER, *ROWS]]
    pages = Pages().table([HEADER, *ROWS], ruled=ruled).turn().table(swapped, ruled=ruled)
    assert project.run({"a.pdf": pages.saved()}, MAP).rows == ROWS * 2


@either_way
@pytest.mark.parametrize("rest", [[["Fir", "", "9"]], [["Fir", "Dton", "closed"], *ROWS]])
def test_a_page_that_goes_on_without_a_header(read, ruled, rest):
    pages = Pages().table([HEADER, *ROWS], ruled=ruled).turn().table(rest, ruled=ruled)
    assert read(pages.saved()) == [[HEADER, *ROWS, *rest]]


@either_way
def test_a_first_record_of_words_stays_out_of_the_header(read, ruled):
    rows = [["County", "Held", "Beds"], ["Oak", "closed", "closed"], ["Elm", "1", "2"], ["Ash", "5", "9"]]
    assert read(Pages().table(rows, ruled=ruled).saved()) == [rows]


@either_way
@pytest.mark.parametrize("place", [0, 2, 7])
@pytest.mark.parametrize("odd", [["Fir", "closed", "vacant"], ["Page", "12", "3"], ["Schedule 1", "4", "61"]])
def test_an_odd_record_stays_wherever_it_stands(read, ruled, place, odd):
    rows = [["Oak", str(number * number + 20), str(90 - number)] for number in range(8)]
    rows = [["County", "Held", "Beds"], *rows[: place + 1], odd, *rows[place + 1 :]]
    assert read(Pages().table(rows, ruled=ruled).saved()) == [rows]


def test_a_typewritten_report(read):
    pages = Pages()
    lines = [
        "ACCOUNT   DESCRIPTION            BUDGET   PCT",
        "-------   -----------            ------   ---",
        "4100-01   SALARIES FULL TIME  12,000.00    92",
        "4200-02   HOSES AND NOZZLES",
        "          REPLACEMENT            500.00    20",
        "4300-01   FUEL                    75.00",
    ]
    for number, line in enumerate(lines):
        pages.text(50, 700 - 12 * number, line, "Courier")
    assert read(pages.saved())[0][2:] == [
        ["4200-02", "HOSES AND NOZZLES REPLACEMENT", "500.00", "20"],
        ["4300-01", "FUEL", "75.00", ""],
    ]


@pytest.mark.parametrize("seed", range(30))
def test_scattered_text_and_rules_give_tables_or_a_message(project, seed):
    rng, pages = random.Random(seed), Pages()
    for _ in range(2):
        for _ in range(rng.choice([5, 60])):
            text = rng.choice(["12", "Oak", "3.4", "of the", "2019", "(1)", "....", "$", "Table 1", "•", "----"])
            pages.text(rng.randrange(0, 200, rng.choice([1, 40])), rng.randrange(8, 100, 8), text, size=6)
        for _ in range(rng.choice([0, 5, 30])):
            pages.canvas.rect(rng.randrange(-2, 200, 40), rng.randrange(6, 100, 8), rng.choice([40, 200]), 16)
        pages.turn()
    try:
        tables = processor.read(project.write("a.pdf", pages.saved()))
    except processor.DataError as error:
        assert "cannot be read" not in str(error)
    else:
        assert all(len(row.cells) == len(table.columns) for table in tables for row in table.rows)


def test_rows_that_fit_no_column_stop_the_run(project):
    rows = [["County", "Held", "Beds", "Staff"], *([name, "10", "25", "7"] for name in ("Oak", "Elm"))]
    later = [[name, "1", "5", "9", "4"] for name in ("Ash", "Fir")]
    pages = Pages().table(rows, ruled=False).turn().table(later, ruled=False, width=85)
    project.run({"a.pdf": pages.saved()}, ["County,county,,", "Held,held,int,"]).failed(1, "fits none", "page 2")


def test_figures_in_a_header_are_settled_by_the_var_map(project):
    pages = Pages().table([["", "5", "6", "7"], ["Oak", "10", "31", "12"], ["Elm", "70", "21", "19"]])
    files = {"a.pdf": pages.saved()}
    assert project.run(files, ["6,sixth,int,"]).rows == [["31"], ["21"]]
    project.run(files, ["column_1,county,,"]).failed(1, "a line of figures")


def test_leaders_are_no_part_of_a_label(read):
    rows = [["County", "Held"], ["Oak . . . . . . . . .", "5"], ["Elm..................", "7"]]
    assert read(Pages().table(rows, ruled=False).saved()) == [[rows[0], ["Oak", "5"], ["Elm", "7"]]]


def test_a_leader_of_one_dot_among_longer_ones(read):
    rows = [["County", "Held"], ["Oak . . . . .", "125"], ["Elm . . . . .", "13"], ["Ash .", "14"]]
    assert [row[0] for row in read(Pages().table(rows, ruled=False).saved())[0]] == ["County", "Oak", "Elm", "Ash"]


def test_a_ligature_that_its_font_misnames(public):
    first = processor.read(public / "pdf_tables/us-025.pdf", pages="2")[0]
    assert any("Pacific Islander" in (row.cells[0] or "") for row in first.rows)


def built(story):
    SimpleDocTemplate(data := io.BytesIO()).build(story)
    return data.getvalue()


GRID = ("GRID", (0, 0), (-1, -1), 0.5, colors.black)


def test_cells_that_span_rows_and_columns(read):
    cells = [
        ["County", "Ward", "Held", ""],
        ["", "", "Men", "Women"],
        ["Oak", "A", 1, 2],
        ["", "B", 7, 4],
        ["Elm", "C", 5, 9],
    ]
    spans = [((0, 0), (0, 1)), ((1, 0), (1, 1)), ((2, 0), (3, 0)), ((0, 2), (0, 3))]
    content = built([Table(cells, style=[GRID, *(("SPAN", *span) for span in spans)])])
    header = ["County", "Ward", "Held Men", "Held Women"]
    assert read(content) == [[header, ["Oak", "A", "1", "2"], ["Oak", "B", "7", "4"], ["Elm", "C", "5", "9"]]]


def test_two_numbers_in_a_cell_are_never_one(project):
    content = built([Table([HEADER, ["Fir", "Dton", "20\n144"], *ROWS], style=[GRID])])
    project.run({"a.pdf": content}, MAP).failed(1, "144")


STYLES = [
    [],
    [GRID],
    [("INNERGRID", *GRID[1:])],
    [("BOX", *GRID[1:])],
    [("LINEBELOW", *GRID[1:])],
    [("BOX", *GRID[1:]), ("LINEAFTER", *GRID[1:])],
    [("LINEABOVE", (0, 0), (-1, 1), 0.5, colors.black), ("LINEBELOW", (0, -1), (-1, -1), 0.5, colors.black)],
    [("ROWBACKGROUNDS", (0, 0), (-1, -1), [colors.lightgrey, colors.white])],
]


@pytest.mark.parametrize("seed", range(48))
def test_any_layout_gives_the_same_records(read, seed):
    rng = random.Random(seed)
    font, size = rng.choice(["Helvetica", "Times-Roman", "Courier"]), rng.choice([7, 9])
    names = ["County", *rng.sample(["Held", "Total staff", "Annual cost", "Mean age"], rng.randint(1, 4))]
    forms = [rng.choice(["{:,}", "{}%", "${:,}", "{:.1f}"]) for _ in names[1:]]
    endings = ["", "", " Hill", " regional freight and storage services"]
    rows = [
        [
            rng.choice(["Oak", "Elm", "Birch"]) + rng.choice(endings),
            *(form.format(rng.randint(1, 99999)) for form in forms),
        ]
        for _ in range(rng.choice([3, 12, 60]))
    ]
    text = ParagraphStyle("text", fontName=font, fontSize=size, leading=1.2 * size)
    style = [
        *STYLES[seed % len(STYLES)],
        ("FONT", (0, 0), (-1, -1), font, size, 1.2 * size),
        ("VALIGN", (0, 1), (-1, -1), rng.choice(["TOP", "MIDDLE", "BOTTOM"])),
        ("ALIGN", (1, 0), (-1, 0), rng.choice(["LEFT", "CENTER", "RIGHT"])),
        ("ALIGN", (1, 1), (-1, -1), rng.choice(["CENTER", "RIGHT"])),
    ]
    header = [name.replace(" ", rng.choice(" \n")) for name in names]
    cells = [header, *([Paragraph(label, text), *values] for label, *values in rows)]
    table = Table(cells, colWidths=[14 * size, *[None] * len(forms)], style=style, repeatRows=rng.randint(0, 1))
    prose = Paragraph(f"In this report {PROSE}, as {PROSE}.", text)
    assert read(built([prose, Spacer(1, 12), table, Spacer(1, 12), prose])) == [[names, *rows]]


@pytest.mark.parametrize(("filler", "words"), [(b"\0", "zero bytes"), (b"", "cut short")])
@pytest.mark.parametrize("share", [0.5, 0.95])
def test_a_broken_download_is_refused_by_name(project, filler, words, share):
    whole = samples.pdf(HEADER, ROWS * 40)
    kept = int(len(whole) * share)
    project.run({"a.pdf": whole[:kept] + filler * (len(whole) - kept)}, MAP).failed(1, "a.pdf", words)


def test_a_whole_file_may_be_padded(project):
    assert project.run({"a.pdf": samples.pdf(HEADER, ROWS) + bytes(700)}, MAP).rows == ROWS


READ_AND_WAIT = """
import sys
from pathlib import Path
from processor.config.parser_settings import Parser
from processor.core.errors import Where
from processor.readers import pdf
from processor.readers.model import Request
from processor.sources.files import SourceFile
print(len(pdf.text_lines(Request(SourceFile.at(Path(sys.argv[1])), Parser(Where("test")), workers=2))), flush=True)
sys.stdin.read()
"""


def test_workers_end_with_a_killed_run(project):
    path = project.write("a.pdf", samples.pdf(HEADER, ROWS * 20, rows_a_page=1))
    command = [sys.executable, "-c", READ_AND_WAIT, str(path)]
    with subprocess.Popen(command, cwd=REPOSITORY / "src", stdin=subprocess.PIPE, stdout=subprocess.PIPE) as run:
        assert int(run.stdout.readline()) == 4 * 60
        workers = psutil.Process(run.pid).children(recursive=True)
        run.kill()
    assert len(workers) >= 2
    deadline = time.monotonic() + 30
    while any(map(is_alive, workers)) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not any(map(is_alive, workers))


def is_alive(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


GROUPED = [["County", *["Men", "Women"] * 3], ["Oak", *"123456"], ["Elm", *"918273"], ["Ash", *"564738"]]


def test_a_header_with_a_frame_of_its_own_heads_the_open_rows_below_it(read):
    pages = Pages().table([HEADER]).table([["North:"], *ROWS], y=685, ruled=False)
    assert read(pages.saved()) == [[HEADER, *ROWS]]


@pytest.mark.parametrize("rise", [15, 32])
def test_short_names_of_groups_cover_their_columns_under_a_name_for_them_all(read, rise):
    pages = Pages().table(
        [[*row[:1], *(f"{cell}0" if cell.isdigit() else cell for cell in row[1:])] for row in GROUPED],
        ruled=False,
        width=70,
    )
    for x, name in ((150, "All"), (290, "Town"), (430, "Farm")):
        pages.text(x, 700 + rise, name)
    pages.text(290, 715 + rise, "Residents")
    names = [f"Residents {group} {sex}" for group in ("All", "Town", "Farm") for sex in ("Men", "Women")]
    assert read(pages.saved())[0][0] == ["County", *names]


def test_a_column_of_long_texts_between_short_words_is_no_prose_beside_the_table(read):
    texts = ["Counts that each agency gave", "on the first day of the month", "and that may be revised later on"]
    pages = Pages().table([["County", "Remark", "Seat"]], ruled=False, width=180)
    for number, (county, seat, _) in enumerate(ROWS):
        pages.table([[county, texts[0], seat]], y=682 - 42 * number, ruled=False, width=180)
        for line, text in enumerate(texts[1:], 1):
            pages.text(235, 682 - 42 * number - 12 * line, text)
    assert read(pages.saved())[0][1:] == [[county, " ".join(texts), seat] for county, seat, _ in ROWS]


def test_a_charts_scales_are_no_table(read):
    scales = [[str(tick), str(tick * 5)] for tick in range(80, -1, -20)]
    pages = Pages().table(scales, y=780, ruled=False, width=400).table([HEADER, *ROWS], y=500)
    assert read(pages.saved()) == [[HEADER, *ROWS]]


@pytest.mark.parametrize("align", ["TOP", "MIDDLE", "BOTTOM"])
def test_rows_of_words_are_parted_by_their_spacing_however_their_cells_are_set(read, align):
    rows = [
        HEADER,
        *([county, city, PROSE.capitalize()[: 60 + 9 * n].strip()] for n, (county, city, _) in enumerate(ROWS)),
    ]
    cells = [[Paragraph(text, ParagraphStyle("cell")) for text in row] for row in rows]
    table = Table(
        cells,
        [80, 80, 140],
        style=[("VALIGN", (0, 0), (-1, -1), align), ("LINEBELOW", (0, 0), (-1, 0), 1, colors.black)],
    )
    SimpleDocTemplate(data := io.BytesIO()).build([table])
    assert read(data.getvalue()) == [rows]


def test_a_section_between_blank_lines_is_not_joined_to_its_first_row(read):
    rows = [HEADER, [], ["NORTH"], *ROWS[:2], [], ["SOUTH"], ROWS[2]]
    assert read(Pages().table(rows, ruled=False).saved()) == [[HEADER, *ROWS]]


def word_by_word(pages, x, y, text):
    """As a browser prints: with no space characters, and each word a run of its own."""
    for word in text.split():
        x = pages.text(x, y, word) + 2.8


def test_a_standard_error_stays_beside_its_estimate(read):
    rows = [["County", "Rate", "Share"], ["Oak", "12.5 (0.3)", "8.7 (0.6)"], ["Elm", "39.7 (2.9)", "4.6 (1.4)"]]
    pages = Pages()
    for number, row in enumerate(rows):
        for place, cell in enumerate(row):
            word_by_word(pages, 50 + 110 * place, 700 - 15 * number, cell)
    assert read(pages.saved()) == [rows]


def test_short_names_of_groups_above_a_first_name_that_is_set_halfway_up(read):
    years = [str(year) for year in range(2001, 2009)]
    records = [[name, *(f"{number}{place}.50" for place in range(8))] for number, name in enumerate(["Oak", "Elm"], 1)]
    pages = Pages().table([["", *years], *records], ruled=False, width=55)
    pages.text(55, 708, "County")
    word_by_word(pages, 175, 716, "Local income")
    word_by_word(pages, 395, 716, "State income")
    names = [f"{'Local' if year < '2005' else 'State'} income {year}" for year in years]
    assert read(pages.saved()) == [[["County", *names], *records]]


WRAPPING = [
    ["Oak", "Repair of the old river bridge and its two approach roads", "125"],
    ["Elm", "School lunch fund", "13"],
    ["Ash", "Regional transit study with public hearings across every township and village", "14"],
    ["Fir", "Emergency shelter maintenance during winter", "7"],
]


@pytest.mark.parametrize("case", [str, str.upper, str.title])
@pytest.mark.parametrize("padding", [0, 3])
@pytest.mark.parametrize("alignment", ["TOP", "MIDDLE", "BOTTOM"])
def test_wrapped_cells_without_rules_at_any_height_in_their_row(read, alignment, padding, case):
    rows = [["County", "Purpose", "Held"], *([county, case(text), held] for county, text, held in WRAPPING)]
    plain, bold = (ParagraphStyle(font, fontName=font) for font in ("Helvetica", "Helvetica-Bold"))
    cells = [[Paragraph(cell, plain if number else bold) for cell in row] for number, row in enumerate(rows)]
    style = [("VALIGN", alignment), ("TOPPADDING", padding), ("BOTTOMPADDING", padding)]
    table = Table(cells, [70, 170, 60], style=[(name, (0, 0), (-1, -1), value) for name, value in style])
    SimpleDocTemplate(data := io.BytesIO()).build([table])
    assert read(data.getvalue()) == [rows]


def test_a_row_without_values_is_no_first_line_of_the_next(read):
    rows = [HEADER, ["Oak", "Upper Woodbridge", ""], ["Elm", "Lower Woodbridge", "13"], *ROWS]
    assert read(Pages().table(rows, ruled=False).saved()) == [rows]


YEARS = [["Year", "Cases"], *([str(year), str(year % 7 + 10)] for year in range(2015, 2021))]


@pytest.mark.parametrize("sign", ["lengths", "captions", "rules"])
def test_tables_without_rules_side_by_side(project, read, sign):
    years = YEARS if sign == "lengths" else YEARS[:4]
    pages = Pages().table([HEADER, *ROWS], ruled=False, width=60).table(years, x=330, ruled=False, width=60)
    if sign == "captions":
        pages.text(55, 722, "Table 1. Jails")
        pages.text(335, 722, "Table 2. Courts")
    if sign == "rules":
        pages.canvas.lines([(50, 696, 210, 696), (330, 696, 430, 696)])
    assert read(content := pages.saved()) == [[HEADER, *ROWS], years]
    assert project.run({"a.pdf": content}, MAP).rows == ROWS


def test_a_wide_gap_alone_does_not_part_a_table(read):
    pages = Pages().table([HEADER, *ROWS], ruled=False, width=60).table(YEARS[:4], x=330, ruled=False, width=60)
    assert read(pages.saved()) == [[left + right for left, right in zip([HEADER, *ROWS], YEARS, strict=False)]]


def test_one_header_twice_across_a_page_is_not_read_by_half(project):
    pages = Pages().table([HEADER, *ROWS], ruled=False, width=60)
    pages.table([HEADER, *ROWS[::-1]], x=330, ruled=False, width=60)
    project.run({"a.pdf": pages.saved()}, MAP).failed(1, "County#2")


def test_a_label_centred_over_the_values_is_a_section(project):
    pages = Pages().table([["Crop", "North", "South"]], ruled=False)
    pages.canvas.line(50, 695, 380, 695)
    for y, label, rows in (
        (682, "Area that was planted in the spring", [["Oats", "12", "25"], ["Rye", "47", "31"], ["Corn", "4", "3"]]),
        (612, "Area that was harvested in the autumn", [["Oats", "11", "24"]]),
    ):
        pages.text(150, y, label)
        pages.table(rows, y=y - 15, ruled=False)
    (table,) = processor.read(project.write("a.pdf", pages.saved()))
    assert [row.role for row in table.rows] == ["header", "section", *["record"] * 3, "section", "record"]
