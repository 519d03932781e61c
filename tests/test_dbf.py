import struct

import pytest

import samples

ONLY_DBF = "s: {type: append, files: {dbf: }}"


def table(fields, records, version=3, driver=0, declared=None, end=b"\x1a"):
    """A field is its name, kind, width and flags."""
    if version == 4:
        listed = bytes(36) + b"".join(struct.pack("<32scH13x", name, kind, width) for name, kind, width, _ in fields)
    else:
        listed = b"".join(struct.pack("<11sc4xHB13x", *field) for field in fields)
    count, stride = len(records) if declared is None else declared, 1 + sum(field[2] for field in fields)
    start = struct.pack("<4BIHH17xB2x", version, 124, 1, 1, count, 33 + len(listed), stride, driver)
    return start + listed + b"\r" + b"".join(b" " + record for record in records) + end


def test_foxpro_nulls_and_short_texts(project):
    fields = [
        (b"v", b"V", 4, 2),
        (b"i", b"I", 4, 6),
        (b"y", b"Y", 8, 6),
        (b"t", b"T", 8, 4),
        (b"_NullFlags", b"0", 1, 5),
    ]
    records = [
        b"ab \2" + struct.pack("<iqii", -5, 12_500, 2_458_913, 3_599_999) + bytes([0b0001]),
        b"abcd" + bytes(20) + bytes([0b1100]),
        b"zzzz" + bytes(20) + bytes([0b0010]),
    ]
    ran = project.run({"a.dbf": table(fields, records, 0x32)}, ["v,v,,", "i,i,int,", "y,y,float,", "t,t,,"])
    assert ran.rows == [["ab", "-5", "1.25", "2020-03-04 01:00:00"], ["abcd", "", "", ""], ["", "0", "0.0", ""]]


def test_level_7_numbers(project):
    records = [bytes.fromhex("80000005 c004000000000000"), bytes.fromhex("7ffffffb 3ffbffffffffffff")]
    content = table([(b"id", b"+", 4, 0), (b"v", b"O", 8, 0)], records, version=4)
    assert project.run({"a.dbf": content}, ["id,id,,", "v,v,,"]).rows == [["5", "2.5"], ["-5", "-2.5"]]


@pytest.mark.parametrize(
    ("driver", "encoding", "text"), [(0x1B, "cp437", "PEÑA"), (0x1F, "cp852", "Łódź"), (0x7D, "cp1255", "חיפה")]
)
def test_the_language_driver_decodes_names_and_values(project, driver, encoding, text):
    content = table([(text.encode(encoding), b"C", 4, 0)], [text.encode(encoding)], driver=driver)
    assert project.run({"a.dbf": content}, [f"{text},v,,"]).rows == [[text]]


@pytest.mark.parametrize(("name", "encoding"), [("65001", "utf-8"), ("ISO 88592", "iso8859-2"), ("OEM 852", "cp852")])
def test_names_in_a_code_page_file(project, name, encoding):
    files = {"a.dbf": samples.dbf(["v"], [["Łódź"]], encoding=encoding), "a.cpg": name}
    assert project.run(files, ["v,v,,"], ONLY_DBF).rows == [["Łódź"]]


def test_a_wrong_or_unknown_code_page_stops_the_run(project):
    files = {"a.dbf": samples.dbf(["v"], [["a"], ["Peña"]], encoding="cp1252"), "a.cpg": "UTF-8"}
    project.run(files, ["v,v,,"], ONLY_DBF).failed(1, "a.dbf, line 2", "`encoding`")
    project.run({"a.cpg": "Klingon"}, ["v,v,,"], ONLY_DBF).failed(1, "a.cpg", "`encoding`")


def test_long_text_and_text_that_a_nul_ends(project):
    content = table([(b"v", b"C", 300, 0), (b"n", b"N", 1, 0)], [b"x" * 300 + b"1", b"Oak\0junk".ljust(300) + b"2"])
    assert project.run({"a.dbf": content}, ["v,v,,", "n,n,,"]).rows == [["x" * 300, "1"], ["Oak", "2"]]


def test_a_whole_number_has_no_decimals_as_text(project):
    content = samples.dbf(["v"], [["30110.00000"], ["1.50"], ["0.00"], [".000"], ["-20.0"], ["100"]], "N")
    assert project.run({"a.dbf": content}, ["v,v,,"]).column("v") == ["30110", "1.50", "0", "0", "-20", "100"]


def test_a_wrong_count(project):
    def run(declared, end=b"\x1a"):
        return project.run(
            {"a.dbf": table([(b"v", b"C", 2, 0)], [b"a ", b"b "], declared=declared, end=end)}, ["v,v,,"]
        )

    assert run(0).rows == run(1).rows == [["a"], ["b"]]
    assert "declares 1" in run(1).text
    assert run(2, b"\x1aremoved").rows == [["a"], ["b"]]
    run(3).failed(1, "cut short")
    run(1, b"??").failed(1, "does not declare")


def test_a_memo_is_refused_only_if_it_is_mapped(project):
    files = {"a.dbf": table([(b"v", b"C", 1, 0), (b"m", b"B", 10, 0)], [b"a         1"])}
    assert project.run(files, ["v,v,,"]).rows == [["a"]]
    project.run(files, ["m,m,,"]).failed(1, '"m" is a memo')
