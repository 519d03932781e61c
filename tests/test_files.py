import gzip

import samples

ID = ["id,id,int,all"]


def ids(*numbers):
    return "id\n" + "".join(f"{number}\n" for number in numbers)


def test_files_come_sorted_without_lock_hidden_and_layout_files(project):
    files = {"b.csv": ids(2), "a/z.csv": ids(1), "~$b.csv": "x", ".DS_Store": "x", ".git/c.csv": "x", "q_fdf.txt": "x"}
    assert project.run(files, ID).column("id") == ["1", "2"]


def test_a_name_with_brackets_is_no_glob(project):
    files = {"t[1].csv": ids(1), "t1.csv": ids(2)}
    assert project.run(files, ID, r"s: {type: append, files: {'t\[1\]': }}").column("id") == ["1"]


def test_a_file_that_two_patterns_match_is_read_once(project):
    files = {"a.csv": ids(1), "b.csv": ids(2)}
    assert project.run(files, ID, "s: {type: append, files: {b.csv: , csv: }}").column("id") == ["2", "1"]


def test_archives_are_searched_like_folders(project):
    inner = samples.zipped({"c.csv.gz": gzip.compress(ids(3).encode()), "d.xlsx": samples.xlsx(["id"], [[4]])})
    files = {"a.csv.gz": gzip.compress(ids(1).encode()), "z.zip": samples.zipped({"b.csv": ids(2), "in.zip": inner})}
    assert project.run(files, [*ID, "_file,file,,all"]).rows == [
        ["1", "a.csv.gz"],
        ["2", "z.zip/b.csv"],
        ["3", "z.zip/in.zip/c.csv.gz"],
        ["4", "z.zip/in.zip/d.xlsx"],
    ]


def test_a_broken_archive_is_never_passed_over(project):
    files = {"a.csv": ids(1), "more.zip": samples.zipped({"b.csv": ids(2)})[:30]}
    project.run(files, ID, "s: {type: append, files: {csv: }}").failed(1, "more.zip", "not a whole zip")


def test_a_cut_gzip_file_is_an_error(project):
    project.run({"a.csv.gz": gzip.compress(ids(*range(5000)).encode())[:-40]}, ID).failed(1, "a.csv.gz", "whole")


def test_a_group_of_digits_is_not_found_inside_a_longer_number(project):
    files = {"2020/a.csv": ids(1), "2021/a_120205.csv": ids(2), "old/a.csv": ids(3)}
    ran = project.run(files, [*ID, "_group,year,int,all"], "s: {type: append, groups: [2021, 2020], files: {a: }}")
    assert ran.rows == [["2", "2021"], ["1", "2020"]]
    assert "old/a.csv: outside every group" in ran.text


def test_a_file_in_two_groups_is_an_error(project):
    ran = project.run({"2020/a_2021.csv": ids(1)}, ID, "s: {type: append, groups: [2020, 2021], files: {a: }}")
    ran.failed(2, "two groups")


def test_a_group_without_a_file_is_an_error_unless_optional(project):
    files, operation = {"2020/a.csv": ids(1)}, "s: {type: append, groups: [2020, 2021], files: {a: %s}}"
    project.run(files, ID, operation % "default").failed(2, "group 2021", "optional")
    assert project.run(files, ID, operation % "{optional: true}").rows == [["1"]]


def test_named_captures_are_columns(project):
    files = {"digest2020/cobb.csv": ids(1), "digest2021/cobb.csv": ids(2)}
    operation = r"s: {type: append, groups: 'digest(?P<y>\d{4})', files: {'/(?P<county>\w+)\.csv': }}"
    ran = project.run(files, ["y,year,int,all", *ID], operation)
    assert ran.table == [["year", "id", "county"], ["2020", "1", "cobb"], ["2021", "2", "cobb"]]


def test_own_outputs_below_the_root_are_not_data(project):
    project.set_up({"a.csv": ids(1)}, ID)
    for _ in range(2):
        project.command("config.yaml", "r", "--output", "data/out").failed(0, "1 row ")


def test_an_input_is_never_overwritten(project):
    project.set_up({"t.csv": ids(1), "u.csv": ids(2)}, ID)
    for _ in range(2):
        project.command("config.yaml", "--output", "data").failed(2, "overwrite the input")
    assert (project.folder / "data/t.csv").read_text() == ids(1)


def test_other_configs_are_tables(project):
    project.write("cobb.yaml", project.set_up({"a.csv": ids(1)}, ID).read_text().replace("name: t", "name: cobb"))
    project.write("fulton.yaml", (project.folder / "cobb.yaml").read_text().replace("cobb", "fulton"))
    both = "all: {type: append, files: {cobb.yaml: config, fulton.yaml: config}}"
    project.write("config.yaml", f"name: t\noperations:\n  {both}\noutput: {{path: out}}")
    assert project.again().table == [["id", "config"], ["1", "cobb"], ["1", "fulton"]]
    project.write("cobb.yaml", "name: cobb\noperations:\n  all: {type: append, files: {config.yaml: config}}")
    project.again().failed(2, "in a cycle")


def test_a_custom_parser_keeps_whole_numbers_whole(project):
    source = "import pandas as pd\ndef mine(path):\n    return pd.DataFrame({'zip': [60614, None], 'o': ['a', 1.5]})"
    project.write("parsers/mine.py", source)
    project.write("parsers/unused.py", "raise SystemExit('never loaded')")
    assert project.run({"a.bin": "?"}, ["zip,zip,,", "o,o,,"], parser="mine").rows == [["60614", "a"], ["", "1.5"]]


def test_a_custom_parser_fails_at_its_own_line(project):
    project.write("parsers/mine.py", "def mine(path):\n    x = {}\n    return x['k']")
    project.run({"a.bin": "?"}, ID, parser="mine").failed(1, '"mine"', "a.bin", "parsers/mine.py, line 3", "KeyError")


def test_the_packaged_parser(project):
    assert project.run({"a.xml": '<r><p id="4"/></r>'}, ID, parser="xml_records").rows == [["4"]]
