import csv
import io
import random
import re

import pytest
import xlsxwriter

from conftest import UNLIMITED


def read(project, texts, kind="int", flags="", format="", missing="", **settings):
    data, row = io.StringIO(), io.StringIO()
    csv.writer(data).writerows([["n", "v"], *enumerate(texts)])
    csv.writer(row, lineterminator="").writerow(["v", "v", kind, "", flags, format, missing])
    return project.run({"a.csv": data.getvalue()}, [row.getvalue()], head=",flags,format,missing", **settings)


@pytest.mark.parametrize(
    ("kind", "flags", "cells"),
    [
        ("int", "Suppressed;*;<5", {"12": "12|", "SUPPRESSED": "|SUPPRESSED", "7**": "7|**", "* 1,200": "1200|*"}),
        ("int", "<5;-9;-", {"<5": "|<5", "-9": "|-9", "-": "|-", "-7": "-7|", "": "|", "N/A": "|"}),
        ("float", "(p);†;<", {"1.5 (p)": "1.5|(p)", "<0.1†": "0.1|< †", "2†, (p)": "2.0|†, (p)"}),
        ("float", "*", {"1.234*": "1234.0|*", "2,5*": "2.5|*"}),
        ("int", "/.+/", {"5": "5|", "to be decided": "|to be decided", "12 to 15": "|12 to 15", "n/a": "|n/a"}),
        ("int", "x;/(?i)[a-c;]+/", {"5AB": "5|AB", "x": "|x", "6;": "6|;"}),
        ("int", r"/(?<=\d)[a-z]/", {"5r": "5|r", "6": "6|"}),
        ("date", "TBD;est.", {"TBD": "|TBD", "est. 1/25/2020": "2020-01-25|est.", "1/2/2020": "2020-01-02|"}),
        ("bool", "?", {"yes?": "true|?", "?": "|?"}),
        ("age-range", "*", {"40s*": "40|49|*"}),
        ("string", "*;k;withheld", {"Oak*": "Oak|*", "Oak": "Oak|", "Withheld": "|Withheld"}),
        ("string", "/.+/", {"Oak County": "Oak County|"}),
    ],
)
def test_flags_alone_and_beside_values(project, kind, flags, cells):
    assert ["|".join(row) for row in read(project, cells, kind, flags).rows] == list(cells.values())


def test_other_text_is_still_a_problem_and_is_cited_whole(project):
    texts = ["<50", "<5.5", "Unreliable", "x*", "1.5*", "3<5"]
    ran = read(project, texts, "int", "<5;*", extra=UNLIMITED)
    assert [problem["raw"] for problem in ran.problems] == texts
    assert ran.rows == [["", ""]] * len(texts)


def test_a_flag_never_takes_a_numbers_sign(project):
    assert read(project, ["-9*", "9-*"], flags="-;*").rows == [["-9", "*"]] * 2
    assert read(project, ["-9*"], flags="/[-*]/").failed(1).problem_lines == [2]


def test_missing_comes_before_flags(project):
    assert read(project, ["-", "x", "-999*"], "int", "-;x;*", missing="-;-999").rows == [
        ["", ""],
        ["", "x"],
        ["", "*"],
    ]


@pytest.mark.parametrize(
    ("texts", "cell"),
    [(["1", "Suppressed", "7**", "<5"], "Suppressed;**;<5"), ([f"see note {c}" for c in "abcdefghij"], "/.+/")],
)
def test_a_problem_proposes_a_flags_cell_that_works(project, texts, cell):
    proposed = re.search(r"put `(.+)` in the var_map row's `flags`", read(project, texts).failed(1).text)[1]
    assert proposed == cell
    assert read(project, texts, flags=proposed).status == 0


def test_a_magnitude_is_not_proposed_as_a_flag(project):
    assert "`flags`" not in read(project, ["3k", "1.2M", "1.9"]).failed(1).text


def test_a_flag_is_not_taken_from_a_row_that_lost(project):
    ran = project.run({"a.csv": "x,y\n1,2*\n,3*\n"}, ["x,v,int,,", "y,v,int,,*"], head=",flags")
    assert ran.table == [["v", "v_flag"], ["1", ""], ["3", "*"]]


def test_flags_come_off_before_a_code_list(project):
    ran = project.run({"a.csv": "v\nM*\nF\n"}, ["v,v,,,gender,*"], head=",codes,flags")
    assert ran.table == [["v", "v_raw_text", "v_flag"], ["MALE", "M*", "*"], ["FEMALE", "F", ""]]


def test_footnote_marks_are_kept_by_flags_and_else_counted(project):
    files = {"a.html": "<table><tr><th>k<th>v<tr><td>Oak<sup>a</sup><td>12<sup>3</sup><tr><td>Elm<td>7*</table>"}
    ran = project.run(files, ["k,k,,,", "v,v,int,,*"], head=",flags")
    assert ran.rows == [["Oak", "12", "3"], ["Elm", "7", "*"]]
    assert "footnote mark left out" in str(ran.record)


def test_a_workbooks_error_can_be_a_flag(project):
    (project.folder / "data").mkdir()
    with xlsxwriter.Workbook(project.folder / "data/a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["v", 1])
        sheet.write_formula(2, 0, "=1/0", None, "#DIV/0!")
    assert project.run({}, ["v,v,int,,#DIV/0!"], head=",flags").rows == [["1", ""], ["", "#DIV/0!"]]


def test_any_flagged_amounts_come_apart(project):
    rng = random.Random(0)
    rows = [
        [rng.choice(["", str(rng.randint(-999, 10**6))]), rng.choice(["", "", "*", "**", "(r)"])] for _ in range(5000)
    ]
    texts = [f"{int(value):,}{rng.choice(['', ' '])}{flag}" if value else flag for value, flag in rows]
    assert read(project, texts, flags="*;(r)").rows == rows


@pytest.mark.parametrize(
    ("kind", "format", "cells"),
    [
        ("int", r"extract:^([\d,]+) -", {"1,002 - 82.27%": "1002", "": "", "N/A": ""}),
        ("float", r"percent;extract:- (.+)", {"216 - 17.5%": "0.175"}),
        ("date", r"extract:on (\S+);%d/%m/%Y", {"sold on 03/04/2020 to A": "2020-04-03"}),
        ("string", r"extract:^\w+;(\w*)", {"a;007": "007", "a;": ""}),
        ("int", r"extract:(\d+)(?= votes)", {"1st: 25 votes": "25"}),
    ],
)
def test_extract(project, kind, format, cells):
    assert read(project, cells, kind, format=format).column("v") == list(cells.values())


@pytest.mark.parametrize("kind", ["int", "string"])
def test_a_value_that_extract_does_not_match_is_a_problem_unless_it_is_a_flag(project, kind):
    texts, format = ["5 - a", "7", "withheld"], r"extract:^(\d+) -"
    ran = read(project, texts, kind, format=format).failed(1, "does not match the `extract` regex")
    assert ran.problem_lines == [3, 4]
    assert read(project, texts, kind, "/.+/", format).rows == [["5", ""], ["", "7"], ["", "withheld"]]


@pytest.mark.parametrize(
    ("cells", "words"),
    [({"flags": "/(/"}, "not valid"), ({"format": "extract:("}, "not valid"), ({"format": r"extract:\d"}, "brackets")],
)
def test_mistakes(project, cells, words):
    read(project, ["1"], **cells).failed(2, "map.csv, line 2", words)


def test_special_missing_values_are_counted_by_kind_and_kept_by_flags(project):
    import pandas as pd
    import pyreadstat

    (project.folder / "data").mkdir()
    table = pd.DataFrame({"id": [1, 2, 3], "v": [5, "a", "b"]})
    pyreadstat.write_dta(table, str(project.folder / "data/a.dta"), missing_user_values={"v": ["a", "b"]})
    ran = project.run({}, ["id,id,int,", "v,v,int,"])
    assert ran.column("v") == ["5", "", ""]
    assert ran.record["ledger"]["files"][0]["values"]["v"] == {'null: ".a"': 1, 'null: ".b"': 1}
    assert project.run({}, ["id,id,int,,", "v,v,int,,/.+/"], head=",flags").column("v_flag") == ["", ".a", ".b"]
