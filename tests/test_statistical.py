import datetime
import gzip
import io
import math
import random
import struct

import pandas as pd
import pytest

import samples
from conftest import UNLIMITED
from processor.readers.statistical import readstat, records

WRITERS = {"dta": samples.dta, "sav": samples.sav, "xpt": samples.xpt, "sas7bdat": samples.sas7bdat}
HEADER = ["id", "v"]
MAP = ["id,id,,", "v,v,int,"]
LABELS = {"v": {1: "Yes", 2: "Né"}}


def stata(frame, **options):
    frame.to_stata(data := io.BytesIO(), write_index=False, **options)
    return data.getvalue()


@pytest.mark.parametrize("kind", WRITERS)
def test_random_numbers_are_read_back_exactly(project, kind):
    rng = random.Random(1)
    numbers = [0.0, None, 0.1, *(rng.uniform(-9, 9) * 10 ** rng.randint(-20, 20) for _ in range(200))]
    content = WRITERS[kind](HEADER, [[f"{n:03}", number] for n, number in enumerate(numbers)])
    ran = project.run({"a.gz": gzip.compress(content)}, ["id,id,,", "v,v,float,"])
    assert [float(text) if text else None for text in ran.column("v")] == numbers
    assert ran.column("id")[7] == "007"


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("version", [114, 117, 118, 119])
def test_every_stata_release_and_type(project, version, order):
    columns = {kind: pd.array([-5, None], kind.title()) for kind in ("int8", "int16", "int32")}
    frame = pd.DataFrame({**columns, "f": pd.array([0.1, math.nan], "float32"), "s": ["PEÑA", "x"]})
    content = stata(frame, version=version, byteorder=order)
    var_map = [*(f"{name},{name},int," for name in columns), "f,f,float,", "s,s,,"]
    assert project.run({"a.dta": content}, var_map).rows == [["-5", "-5", "-5", "0.1", "PEÑA"], ["", "", "", "", "x"]]


@pytest.mark.parametrize("kind", ["dta", "xpt", "sas7bdat"])
def test_texts_of_a_large_file(project, monkeypatch, kind):
    monkeypatch.setattr(records, "WORTH_ARROW", 0)
    rows = [[["", "a b", "007"][n % 3], n] for n in range(3000)]
    assert project.run({f"a.{kind}": WRITERS[kind](HEADER, rows)}, MAP).rows == [[text, str(n)] for text, n in rows]


def test_statas_long_texts(project):
    content = stata(pd.DataFrame({"id": ["é" * 3000, ""], "v": [1, 2]}), version=118)
    assert project.run({"a.dta": content}, MAP).rows == [["é" * 3000, "1"], ["", "2"]]


@pytest.mark.parametrize("kind", ["dta", "sav"])
def test_codes_stay_codes_unless_labels_are_asked_for(project, kind):
    files = {f"a.{kind}": WRITERS[kind](HEADER, [["a", 1], ["b", 2], ["c", 3]], variable_value_labels=LABELS)}
    assert project.run(files, MAP).column("v") == ["1", "2", "3"]
    assert project.run(files, ["v,v,,"], parser="{labels: true}").column("v") == ["Yes", "Né", "3"]


def test_labels_that_a_file_lacks_stop_the_run(project):
    project.run({"a.xpt": samples.xpt(HEADER, [["a", 1]])}, MAP, parser="{labels: true}").failed(
        1, "no code has a label"
    )


def special_files():
    rows = [["a", 1.0], ["b", 77.0], ["c", None]]
    lettered = [["a", 1.0], ["b", "r"], ["c", None]]
    yield "a.dta", samples.dta(HEADER, lettered, missing_user_values={"v": ["r"]}), ".r"
    yield "a.sav", samples.sav(HEADER, rows, missing_ranges={"v": [{"lo": 70, "hi": 99}]}), "77"
    yield "a.xpt", samples.xpt(HEADER, rows).replace(bytes.fromhex("424d000000000000"), b"R" + bytes(7)), ".R"
    rows[1][1] = struct.pack("<5xBH", ~ord("R") & 255, 0xFFFF)
    yield "a.sas7bdat", samples.sas7bdat(HEADER, rows), ".R"


@pytest.mark.parametrize("index", range(4))
def test_special_missing_values_are_null_counted_by_kind_and_kept_by_flags(project, index):
    name, content, kind = list(special_files())[index]
    ran = project.run({name: content}, MAP)
    assert ran.column("v") == ["1", "", ""]
    assert [count for reason, count in ran.record["ledger"]["files"][0]["values"]["v"].items() if kind in reason] == [1]
    ran = project.run({name: content}, ["id,id,,,", "v,v,int,,/.+/"], head=",flags")
    assert (ran.column("v"), ran.column("v_flag")) == (["1", "", ""], ["", kind, ""])


@pytest.mark.parametrize("kind", ["dta", "sav", "xpt"])
def test_variable_labels_are_descriptions(project, kind):
    content = WRITERS[kind](HEADER, [["a", 1]], column_labels=["The id", "Âge in years"])
    assert "Âge in years" in str(project.run({f"a.{kind}": content}, MAP).record)


@pytest.mark.parametrize("kind", ["dta", "sav", "xpt"])
def test_dates_and_times(project, kind):
    row = [datetime.date(1959, 12, 31), datetime.datetime(2020, 3, 4, 5, 6, 7), "a"]
    content = WRITERS[kind](["d", "t", "id"], [row, [None, None, "b"]])
    ran = project.run({f"a.{kind}": content}, ["d,d,date,", "t,t,,"])
    assert ran.rows == [["1959-12-31", "2020-03-04 05:06:07"], ["", ""]]


@pytest.mark.parametrize(
    ("kind", "display", "number", "shown"),
    [
        ("dta", "%tm", 722, "2020-03-01"),
        ("dta", "%tq", -1, "1959-10-01"),
        ("dta", "%tw", 53, "1961-01-08"),
        ("dta", "%ty", 2020, "2020"),
        ("dta", "%tC", (20_820 * 86_400 + 27) * 1000, "2017-01-01"),
        ("dta", "%td", 99_999_999, "99999999"),
        ("sav", "TIME8", 129_600.5, "36:00:00.5"),
        ("sav", "ADATE10", 86_400, "1582-10-15"),
        ("xpt", "YYMMDD10.", 366, "1961-01-01"),
    ],
)
def test_display_formats_say_what_a_number_is(project, kind, display, number, shown):
    content = WRITERS[kind](["v"], [[float(number)]], variable_format={"v": display})
    assert project.run({f"a.{kind}": content}, ["v,v,,"]).rows == [[shown]]


@pytest.mark.parametrize("count", [1, 3, 10, 11])
def test_the_blanks_that_fill_a_transport_files_last_line_are_no_records(project, count):
    assert project.run({"a.xpt": samples.xpt(["v"], [[7]] * count, 8)}, MAP[1:]).rows == [["7"]] * count


def test_a_transport_file_of_several_data_sets_is_refused(project):
    content = samples.xpt(HEADER, [["a", 1]])
    project.run({"a.xpt": content + content[240:]}, MAP).failed(1, "a.xpt", "several data sets")


@pytest.mark.parametrize("kind", WRITERS)
def test_a_cut_file_is_refused(project, kind):
    content = WRITERS[kind](HEADER, [[f"r{n}", n] for n in range(3000)])
    project.run({f"a.{kind}": content[: len(content) * 2 // 3]}, MAP, extra=UNLIMITED).failed(1, f"a.{kind}")


def test_a_reader_that_dies_stops_the_run_with_a_message(project, monkeypatch):
    start = readstat._worker

    def killed():
        (worker := start()).kill()
        return worker

    files = {"a.sav": samples.sav(HEADER, [["a", 1]])}
    with monkeypatch.context() as patch:
        patch.setattr(readstat, "_worker", killed)
        project.run(files, MAP).failed(1, "a.sav", "crashed")
    assert project.again().rows == [["a", "1"]]


@pytest.mark.parametrize("kind", WRITERS)
def test_peek_and_check(project, kind):
    config = project.set_up({"a.bin": WRITERS[kind](HEADER, [["007", 1]])}, MAP)
    assert "007" in project.command("peek", "data/a.bin").text
    assert project.command("check", config).status == 0
