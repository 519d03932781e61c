import csv
import datetime
import gzip
import io
import random

import polars as pl
import pytest

import samples
from conftest import UNLIMITED
from test_workbooks import book

HEADER = ["id", "one", "two", "three"]
MAP = [f"{name},{name},string,all" for name in HEADER]
PIECES = [
    "007",
    "NA",
    "1.50",
    "PEÑA",
    "é",
    "€5",
    'say "x"',
    "a,b",
    "a;b",
    "<b>",
    "&amp;",
    "=1+1",
    "x|y",
    "'",
    "\\",
    "Z",
]


def table(rng):
    def text():
        return " ".join(rng.choices(PIECES, k=rng.randint(0, 2))) or None

    return [[f"r{number}", text(), text(), text()] for number in range(rng.randint(5, 70))]


def parquet(frame):
    frame.write_parquet(data := io.BytesIO())
    return data.getvalue()


def delimited(rng, rows):
    ending, quoting = rng.choice(["\n", "\r\n", "\r"]), rng.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])
    text = samples.delimited(HEADER, rows, rng.choice(",;\t|"), ending, quoting)
    return text.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "windows-1252"]))


def fixed_width(rng, rows):
    records, fdf = samples.fixed_width(HEADER, rows, rng.choice([len, lambda text: len(text.encode())]))
    return {"a.txt": rng.choice(["\n", "\r\n"]).join([*records, ""]), "a_fdf.txt": fdf}


WRITERS = {
    "csv": lambda rng, rows: {"a.csv": delimited(rng, rows)},
    "gzip": lambda rng, rows: {"a.csv.gz": gzip.compress(delimited(rng, rows))},
    "zip": lambda rng, rows: {"a.zip": samples.zipped(fixed_width(rng, rows))},
    "fixed-width": fixed_width,
    "parquet": lambda rng, rows: {"a.parquet": parquet(pl.DataFrame(rows, HEADER, orient="row"))},
    "pdf": lambda rng, rows: {"a.pdf": samples.pdf(HEADER, rows, rotated=rng.random() < 0.5)},
    "json": lambda rng, rows: {"a.json": samples.json_list(HEADER, rows)},
    "jsonl": lambda rng, rows: {"a.jsonl": samples.json_lines(HEADER, rows)},
    "xml": lambda rng, rows: {"a.xml": samples.xml(HEADER, rows)},
    "html": lambda rng, rows: {"a.html": samples.html_table(HEADER, rows)},
} | {
    kind: lambda rng, rows, kind=kind: {f"a.{kind}": getattr(samples, kind)(HEADER, rows)}
    for kind in ("dbf", "xlsx", "xls", "xlsb", "ods", "dta", "sav", "xpt", "sas7bdat")
}


def as_output(rows):
    return [[cell or "" for cell in row] for row in rows]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("kind", WRITERS)
def test_random_tables_are_read_back_as_written(project, kind, seed):
    rng = random.Random(seed)
    rows = table(rng)
    assert project.run(WRITERS[kind](rng, rows), MAP).rows == as_output(rows)


def spoilt(text, line, spoil):
    lines = text.split("\n")
    lines[line - 1] = spoil(lines[line - 1])
    return "\n".join(lines)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("kind", ["csv", "txt", "json", "jsonl", "html", "dbf", "xlsx"])
def test_one_damaged_record_is_reported_at_its_line_and_all_others_arrive(project, kind, seed):
    rng = random.Random(seed)
    rows = table(rng)
    index, files = rng.randrange(len(rows)), {}
    line = index + (1 if kind in ("txt", "jsonl", "dbf") else 2)
    expected = rows[:index] + rows[index + 1 :]
    if kind == "csv":
        spoil = rng.choice([lambda text: text + ",extra", lambda text: text.split(",")[0], lambda text: '"' + text])
        content = spoilt(samples.delimited(HEADER, rows), line, spoil)
    elif kind == "txt":
        records, files["a_fdf.txt"] = samples.fixed_width(HEADER, rows)
        content = spoilt("\n".join(records), line, rng.choice([lambda text: "x" + text, lambda text: text[1:]]))
    elif kind in ("json", "jsonl"):
        text = (samples.json_list if kind == "json" else samples.json_lines)(HEADER, rows)
        content = spoilt(text, line, lambda text: text[: rng.randint(2, len(text) - 3)])
    elif kind == "html":
        content = spoilt(samples.html_table(HEADER, rows), line + 1, lambda text: text.replace("</td><td>", "", 1))
    elif kind == "dbf":
        content = samples.dbf(HEADER, rows).replace(f" r{index} ".encode(), f"?r{index} ".encode())
    else:
        rows[index][0] = "#REF!"
        content = book([HEADER, *([cell and cell.lstrip("=") for cell in row] for row in rows)])
        expected = [[cell and cell.lstrip("=").replace("#REF!", "") for cell in row] for row in rows]
    ran = project.run({f"a.{kind}": content, **files}, MAP, extra=UNLIMITED)
    assert (ran.rows, ran.problem_lines) == (as_output(expected), [line])


def test_json_keeps_digits_and_flattens_keys(project):
    text = (
        '{"count": 2, "data": [\n{"a": {"b": 1.10, "c": [1, "x"]}, "n": 12345678901234567890},\n{"a": null, "n": '
        "true}]}"
    )
    ran = project.run({"a.json": text}, ["a.b,b,,", "a.c,c,,", "n,n,,", "_line,line,,"])
    assert ran.rows == [["1.10", '[1, "x"]', "12345678901234567890", "2"], ["", "", "true", "3"]]


@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
def test_a_repeated_json_key_loses_no_value(project, name):
    records = [
        '{"n": 1, "n": 1, "unmapped": 1, "unmapped": 2}',
        '{"n": 2, "n": "3"}',
        '{"n": 4, "a": {"b": 5}, "a": {"c": 6}}',
        '{"n": 7, "a": {"b": 8}, "a": {"b": null}}',
    ]
    text = "\n".join(records) if name == "a.jsonl" else "[" + ",\n".join(records) + "]"
    files, var_map = {name: text}, ["n,n,int,", "a.b,b,,", "a.c,c,,"]
    ran = project.run(files, var_map, extra="max-problems: 2")
    assert ran.rows == [["1", "", ""], ["", "", ""], ["4", "5", "6"], ["7", "", ""]]
    assert [(found["line"], found["column"], found["raw"]) for found in ran.problems] == [
        ("2", "n", '[2, "3"]'),
        ("4", "a.b", "[8, null]"),
    ]
    assert project.run(files, var_map[:1], parser="""{replace: {n: {'[2, "3"]': 3}}}""").column("n")[1] == "3"


def test_json_as_a_list_of_rows(project):
    assert project.run({"a.json": '[["id","one"],["01",null]]'}, MAP[:2]).rows == [["01", ""]]


def test_cut_json_is_an_error(project):
    project.run({"a.json": '[{"id": 1}, {"id": 2'}, MAP).failed(1, "a.json, line 1", "not valid JSON")


def test_html_spans_and_the_table_that_has_the_names(project):
    page = """<h1>Report of 2020</h1><table><tr><td>menu<td><table><thead>
        <tr><th rowspan=2>id<th colspan=2>2024<tr><th>land<th>bldg</thead>
        <tr><td rowspan=2>A<br>B<td>1<td>2&nbsp;<tr><td>3<td>4</table></table>"""
    parser = "{header: [1, 2], capture: 'of (?P<year>\\d+)'}"
    ran = project.run({"a.html": page}, ["id,id,,", "2024 bldg,bldg,int,"], parser=parser)
    assert ran.rows == [["A B", "2", "2020"], ["A B", "4", "2020"]]


def test_dbf_types_stars_and_deleted_records(project):
    rows = [["a", "1.14e+002", "20200304", "T"], ["b", "****", None, "?"], ["gone", "1", None, "F"]]
    content = samples.dbf(HEADER, rows, "CNDL").replace(b" gone", b"*gone")
    ran = project.run(
        {"a.dbf": content}, ["id,id,,", "one,one,int,", "two,two,date,", "three,three,bool,"], extra=UNLIMITED
    )
    assert ran.rows == [["a", "114", "2020-03-04", "true"], ["b", "", "", ""]]
    assert [(problem["line"], problem["raw"]) for problem in ran.problems] == [("2", "****")]
    assert ran.record["ledger"]["files"][0]["reasons"] == {"marked as deleted": 1}
    project.run({"a.dbf": content[:-5]}, MAP).failed(1, "cut short")


def test_a_dbf_follows_its_code_page_file(project):
    files = {"a.dbf": samples.dbf(["id"], [["Київ"]], encoding="cp1251"), "a.cpg": "ANSI 1251"}
    assert project.run(files, MAP[:1], "s: {type: append, files: {dbf: }}").rows == [["Київ"]]


def test_parquet_values_are_checked_like_any_others(project):
    frame = pl.DataFrame({"f": [60614.0, 1.5], "d": [datetime.date(2020, 1, 2), None], "s": [{"a": " x"}, {"a": ""}]})
    ran = project.run(
        {"a.parquet": parquet(frame)}, ["f,text,,", "f,whole,int,", "d,d,date,", "s.a,a,,"], extra=UNLIMITED
    )
    assert (ran.rows, ran.problem_lines) == ([["60614", "60614", "2020-01-02", "x"], ["1.5", "", "", ""]], [2])


MANY = [[f"r{number}", f"a{number}", "b", "c"] for number in range(3000)]


@pytest.mark.parametrize("kept", [0.5, 0.9])
@pytest.mark.parametrize(
    "kind", ["fixed-width", "json", "jsonl", "xml", "parquet", "dta", "old dta", "sav", "xpt", "sas7bdat"]
)
def test_a_download_whose_tail_is_zeros_is_refused_by_name(project, kind, kept):
    files = (
        {"a.dta": samples.dta(HEADER, MANY, version=10)} if kind == "old dta" else WRITERS[kind](random.Random(0), MANY)
    )
    name, content = next(iter(files.items()))
    content = content.encode() if isinstance(content, str) else content
    files[name] = content[: int(len(content.rstrip(b"\0")) * kept)].ljust(len(content), b"\0")
    project.run(files, MAP, extra=UNLIMITED).failed(1, name, "zero bytes")


@pytest.mark.parametrize("kind", ["fixed-width", "json", "jsonl"])
def test_a_few_nuls_after_the_last_record_are_padding(project, kind):
    files = WRITERS[kind](random.Random(0), MANY[:9])
    files[next(iter(files))] += "\0" * 100
    assert project.run(files, MAP).rows == MANY[:9]
