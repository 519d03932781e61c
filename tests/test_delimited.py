import gzip
import random

import pytest

import samples
from conftest import UNLIMITED
from processor.readers import bitmaps, blocks

AB = ["a,a,string,all", "b,b,string,all"]
CLEAN = "a,b\n1,PEÑA\n2,x y\n"


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace("\n", "\r"),
        "a,b\r\n1,PEÑA\r2,x y\n\x1a",
        "a,b\r\n1,PEÑA\r\n2,x y\r\n\x1a\r\n",
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("windows-1252"),
        CLEAN.replace(",", ";"),
        "sep=|\n" + CLEAN.replace(",", "|"),
        "A report, with a title\n\n" + CLEAN.replace("a,b", " A ,B"),
        "a,b\n\n1,PEÑA\n,\n  \n2,x y\n,,,\n",
        'a, b\n1, "PEÑA" \n"2","x y"',
        "a,b,\n1,PEÑA\n2,x y\n",
        "a,b\n1,PEÑA,\n2,x y,\n",
        "a,b\n1,PEÑA\na,b\n2,x y\n",
    ],
)
def test_a_file_as_people_save_it(project, content):
    assert project.run({"a.csv": content}, AB).rows == [["1", "PEÑA"], ["2", "x y"]]


def test_text_stays_as_it_is(project):
    ran = project.run({"a.csv": 'a,b\n01001,NA\n12E3,"two\r\nlines, ""quoted"""\n'}, AB)
    assert ran.rows == [["01001", "NA"], ["12E3", 'two\nlines, "quoted"']]


def test_inches_are_no_quotes(project):
    assert project.run({"a.csv": 'a,b\n1,5" PIPE\n2,y\n3,6" PIPE\n'}, AB).column("b") == ['5" PIPE', "y", '6" PIPE']


@pytest.mark.parametrize("line", ['2,"JOE "BUD" LEE"', '2,"never closed', "2", "2,x,y"])
def test_a_broken_line_costs_only_that_line(project, line):
    ran = project.run({"a.csv": f'a,b\n1,"x\nx"\n{line}\n3,y\n4,"z"\n'}, AB, extra=UNLIMITED)
    assert ran.column("a") == ["1", "3", "4"]
    assert [(problem["line"], problem["raw"]) for problem in ran.problems] == [("4", line)]


def test_two_stray_quotes_do_not_swallow_the_records_between(project):
    ran = project.run({"a.csv": 'a,b,c\n1,"x,1\n2,y,2\n3,6",3\n'}, AB, extra=UNLIMITED)
    assert (ran.column("a"), ran.problem_lines) == (["2", "3"], [2])


def test_ragged_rows_are_found_in_unmapped_columns(project):
    ran = project.run({"a.csv": "a,b\n1,2\n3,4,5\n6\n"}, AB[:1])
    assert ran.failed(1, "a.csv, line 3", "wrong number of fields", "`skip`").problem_lines == [3, 4]


def test_a_row_with_only_unmapped_values_is_a_record(project):
    assert project.run({"a.csv": "a,b,c\n1,2,3\n,,4\n"}, AB).rows == [["1", "2"], ["", ""]]


def test_repeated_headers(project):
    files = {"a.csv": "a,b,b,c\n1,2,3,4\n"}
    assert project.run(files, ["c,c,,", "b#2,b,,"]).rows == [["4", "3"]]
    assert project.run(files, ["b,first,,", "b_duplicated_0,second,,"]).rows == [["2", "3"]]
    project.run(files, ["b,b,,"]).failed(1, "map.csv, line 2", "b#1 or b#2")


def test_an_id_that_a_spreadsheet_rounded_is_flagged(project):
    for kind in ("string", "int"):
        project.values(["123456789012", "1.23E+11"], kind).failed(1, "line 3", "a spreadsheet has rounded")
    assert project.values(["1.23E+11"], "string", "verbatim").rows == [["1.23E+11"]]


def test_mixed_encodings_are_refused(project):
    project.run({"a.csv": CLEAN.encode() + b"3,caf\xe9\n"}, AB).failed(1, "line 4", "mixes UTF-8")


def test_settings_override_what_is_found(project):
    content = "1||Žižek\n2||a,b\n".encode("cp1250")
    ran = project.run({"a.csv": content}, AB, parser="{delimiter: '||', encoding: cp1250, columns: [a, b]}")
    assert ran.rows == [["1", "Žižek"], ["2", "a,b"]]


def test_an_empty_file_is_an_error_and_a_bare_header_is_not(project):
    project.run({"a.csv": ""}, AB).failed(1, "a.csv", "empty")
    assert project.run({"a.csv": "a,b\n"}, AB).table == [["a", "b"]]


@pytest.mark.parametrize("seed", range(12))
def test_records_and_their_lines_survive_any_block_boundary(project, monkeypatch, seed):
    rng = random.Random(seed)
    monkeypatch.setattr(blocks, "BLOCK_BYTES", rng.randint(20, 300))
    monkeypatch.setattr("processor.readers.delimited.quoting.HEAD_BYTES", 100)
    if seed % 2:  # as if the blocks were large
        monkeypatch.setattr(bitmaps, "_FEW_BYTES", 0)
    text, expected, broken = "a,b,c\n", [], []
    for number in range(200):
        line = text.count("\n") + 1
        cell, value = rng.choice([("x", "x"), ('"p\nq"', "p\nq"), ('"p, ""q"""', 'p, "q"'), ('5" x', '5" x'), ("", "")])
        if number > 10 and rng.random() < 0.05:
            text += rng.choice([f"{number},x\n", f'{number},"a"b,c\n', f"{number},x,y,z\n"])
            broken.append(line)
        else:
            text += f"{number},{cell},é\n" + rng.choice(["", "", "", "\n", ",,\n"])
            expected.append([str(number), value, str(line)])
    ending = rng.choice(["\n", "\r\n", "\r"])
    ran = project.run({"a.csv": text.replace("\n", ending)}, [*AB, "_line,line,int,all"], extra=UNLIMITED)
    assert (ran.rows, ran.problem_lines) == (expected, broken)


def test_a_large_file_is_read_the_same_on_several_threads(project, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 100_000)  # past which it uses a second thread
    rows = [[str(n), "two\nlines" if n % 3 else "plain text"] for n in range(80_000)]
    text = samples.delimited(["a", "b"], rows).replace("\n60000,plain", '\n60000,"plain')
    project.set_up({"a.csv": text}, AB, extra=UNLIMITED)
    ran = project.again("--workers", "2")
    assert (ran.rows, ran.problem_lines) == (rows[:60_000] + rows[60_001:], [100_002])


def test_a_short_row_and_a_long_one_do_not_make_up_for_each_other(project):
    """Each file is one byte longer before them, to move them through a word of the bitmaps."""
    files = {f"{size:02}.csv": f"a,b\n{'z' * size},1\nx,2\nx,3\nx,4,5\n6\nx,7\nx,8\nx,9\n" for size in range(30, 64)}
    ran = project.run(files, AB, parser="{keep: '.'}", extra=UNLIMITED)
    assert ran.problem_lines == [5, 6] * len(files)


@pytest.mark.parametrize("blank_rows", [0, 30, 3000])
def test_a_closing_total_is_found_wherever_the_last_block_begins(project, monkeypatch, blank_rows):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 2000)
    monkeypatch.setattr(blocks, "HEAD_BYTES", 2000)
    monkeypatch.setattr("processor.readers.delimited.quoting.HEAD_BYTES", 2000)
    for count in range(560, 760, 25):
        text = "a,b\n" + "".join(f"town{n},2\n" for n in range(count)) + f"All towns,{2 * count}\n" + ",\n" * blank_rows
        assert len(project.run({"a.csv": text}, [AB[0], "b,b,int,all"]).rows) == count


@pytest.mark.parametrize("cell", [" x", "x ", '" x"', '"x\t"', '"\nx"', '"x\n"', "\xa0x", '"x"'])
@pytest.mark.parametrize("place", [0, 1])
def test_one_padded_cell_is_trimmed_wherever_it_falls(project, cell, place):
    """Each file is one byte longer before the cell, to move it through a word of the bitmaps."""
    record = ",".join([cell, "y"] if place == 0 else ["y", cell])
    files = {f"{size:02}.csv": f"a,b\n{'z' * size},z\n{record}\n" for size in range(52, 66)}
    assert {row[place] for row in project.run(files, AB).rows[1::2]} == {"x"}


@pytest.mark.parametrize("text", [' "x"', '"x" ', '" x "', 'a "x" b', '" ', ' "', '"x"\n'])
def test_only_the_blanks_outside_a_text_s_own_quotes_are_trimmed(project, text):
    assert project.values(["y", text, "y"], "string").column("v") == ["y", text.strip(), "y"]


@pytest.mark.parametrize(
    ("content", "second"),
    [
        ('a,b\n1,"say \\"hi\\", go"\n2,"C:\\\\x"\n', ['say "hi", go', "C:\\x"]),
        ('a,b\n1,"C:\\data\\"\n2,"y"\n', ["C:\\data\\", "y"]),
        ("a,b\n1,x\\, y\n2,z\n", ["x, y", "z"]),
        ("'a','b'\n'1','x, y'\n'2','O''Neil'\n", ["x, y", "O'Neil"]),
        ("a,b\n1,'x, y'\n2,z\n", ["x, y", "z"]),
        ("a,b\n1,'s-Hertogenbosch\n2,'t Zand\n", ["'s-Hertogenbosch", "'t Zand"]),
        ('a b\n1 "x y"\n2 z\n', ["x y", "z"]),
        ("  a    b\n  1    x\n  2   zz \n", ["x", "zz"]),
        ("a\x01b\n1\x01x, y\n2\x01z\n", ["x, y", "z"]),
        ("a,b\n1,x,\n2,z,,\n", ["x", "z"]),
        ('"a","b"\n"r1",1,"x"\n"r2",2,"z"\n', ["x", "z"]),
        ('a,b\n1,="00123"\n2,"=""007"""\n', ["00123", "007"]),
        ("a,b\n1\0,x\0\0\0\n2,z\n\0\0\0\0", ["x", "z"]),
        ("One, two, three, and four commas\na;b\n1;x\n2;z\n", ["x", "z"]),
        ('a,b,c,d,e\n1,"p,q,r",x,"May 31, 2012\nJune 15, 2012",2\n2,z,3,4,5\n', ["p,q,r", "z"]),
    ],
)
def test_other_ways_to_write_fields(project, content, second):
    assert project.run({"a.csv": content}, AB).rows == [["1", second[0]], ["2", second[1]]]


def test_a_spare_field_that_a_stray_delimiter_may_have_made_is_a_problem(project):
    project.run({"a.csv": "a,b,c\nx,y,\nLee, Ann,z,\nv,w,\n"}, AB).failed(1, "line 3", "wrong number of fields")


def test_a_header_that_lacks_a_name_asks_for_columns(project):
    files = {"a.csv": "a,b\nr1,1,x\nr2,2,y\n"}
    project.run(files, AB).failed(1, "line 2", "`columns`")
    assert project.run(files, AB, parser="{header: 1, columns: [row, a, b]}").rows == [["1", "x"], ["2", "y"]]


@pytest.mark.parametrize(
    "content", [b"a,b\n1,2\n3,4" + bytes(9), b"a,b\n1,2\n" + bytes(5000), b"a,b\n" + bytes(5000) + b"1,2\n"]
)
@pytest.mark.parametrize("name", ["a.csv", "a.csv.gz"])
def test_a_file_that_runs_into_zeros_is_refused(project, name, content):
    project.run({name: gzip.compress(content) if name.endswith("gz") else content}, AB).failed(1, name, "broke off")


def test_blank_lines_are_counted_up_to_a_limit(project):
    ran = project.run({"a.csv": "a,b\r\n\r\n" + "1,x\r\n\r\n" * 30_000 + ",\r\n" * 20_000}, AB[:1])
    assert ran.record["ledger"]["files"][0]["reasons"] == {"titles and header": 1, "blank rows": 50_001}
    project.run({"a.csv": gzip.compress(b"a,b\n" + b"\n" * 3_000_000)}, AB).failed(1, "a.csv", "blank lines")


def test_windows_1252_is_said_and_other_code_pages_are_not_taken_for_it(project):
    ran = project.run({"a.csv": "a,b\n1,Conceição “Ærø” ———\n".encode("cp1252")}, AB)
    assert ran.column("b") == ["Conceição “Ærø” ———"] and "Windows-1252" in ran.text
    for text, encoding in [("Москва", "cp1251"), ("Αθήνα", "cp1253"), ("北京市", "gbk")]:
        files = {"a.csv": f"a,b\n1,x\n2,{text}\n".encode(encoding)}
        project.run(files, AB).failed(1, "line 3", "`encoding`")
        assert project.run(files, AB, parser=f"{{encoding: {encoding}}}").column("b") == ["x", text]
