import json

import jsonschema
import pytest
import yaml

import samples
from conftest import REPOSITORY
from processor.plan.loading import open_config

FILES = {"a.csv": "id,v\n1,x\n"}
MAP = ["id,id,int,all", "v,v,string,all"]


def edited(project, old, new):
    config = project.set_up(FILES, MAP)
    assert old in config.read_text()
    config.write_text(config.read_text().replace(old, new))
    return project.again()


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("type: append", "type: [append", ["config.yaml, line", "not valid YAML"]),
        ("type: append", "type: apend", ["line 6", 'Did you mean "append"']),
        ("root-path", "root_path", ["line 2", 'Did you mean "root-path"']),
        ("name: t", "name: t\nname: u", ["line 2", "repeated"]),
        ("name: t", "name: ../t", ["line 1", "names a file"]),
        ("'.': default", "'.': defualt", ["line 8", 'Did you mean "default"']),
        ("'.'", "b.csv", ["line 8", "matches no file", "a.csv"]),
        ("'.'", "'*.csv'", ["line 8", r"Write '.*\.csv'"]),
        ("'.'", '"\\d"', ["line 8", "single quotes"]),
        ("'.'", "*.csv", ["line 8", "single quotes"]),
        ("  stack:", "\tstack:", ["line 5", "spaces, not tabs"]),
        ("root-path: data", "root-path: nowhere", ["line 2", "no folder nowhere"]),
        ("map.csv", "none.csv", ["line 3", "no var_map"]),
        ("path: out,", "path: out, formats: [cvs]", ['Did you mean "csv"']),
        ("name: t", "name: t\nmax-problems: some", ["line 2", "0.1%"]),
        ("name: t", "name: t\ndate-format: '%q'", ["line 2", "%m/%d/%Y"]),
        ("name: t", "name: t\ncountry: Atlantis", ["line 2", "ISO 3166"]),
        ("default", "{encoding: klingon}", ["line 8", "utf-8"]),
        ("default", "{skip: '('}", ["line 8", "not a valid regex"]),
        ("type: append", "type: merge", ["line 5", 'no "key"']),
        ("type: append", "type: merge\n    key: [idd]", ["line 7", 'Did you mean "id"']),
    ],
)
def test_a_mistake_gets_its_line_and_remedy(project, old, new, words):
    edited(project, old, new).failed(2, *words)


def test_a_pattern_does_not_miss_a_file_by_letter_case_in_silence(project):
    files, var_map = {"2020.csv": "n\n1\n", "2021.CSV": "n\n2\n", "CSV notes.txt": "n"}, ["n,n,int,"]
    operation = "s: {{type: append, files: {{'{}': }}}}".format
    project.run(files, var_map, operation("csv$")).failed(2, "2021.CSV", "(?i)", "(?-i:csv$)")
    assert project.run(files, var_map, operation("(?i)csv$")).column("n") == ["1", "2"]
    assert project.run(files, var_map, operation("(?-i:csv$)")).column("n") == ["1"]


def test_all_mistakes_are_listed_at_once(project):
    ran = project.run(FILES, ["id,id,itn,all"], extra="colour: red\nenabled: maybe")
    ran.failed(2, 'unknown key "colour"', '"enabled" cannot be', "map.csv, line 2", 'Did you mean "int"')


def test_a_cycle_is_named(project):
    operations = "a: {type: append, files: {b: default}}\nb: {type: append, files: {a: default}}"
    project.run(FILES, MAP, operations).failed(2, "line 5", "a -> b -> a")


def test_scalars_are_kept_as_written(project):
    ran = project.run({"a.csv": "n,v\n1,010\n2,No\n3,10\n"}, ["v,v,string,all"], extra="missing: [010, No]")
    assert ran.column("v") == ["", "", "10"]


def test_a_disabled_config_does_nothing(project):
    project.set_up(FILES, MAP, extra="enabled: false")
    project.command("config.yaml").failed(0, "disabled")
    assert not (project.folder / "out").exists()


def test_paths_may_start_at_the_working_directory(project):
    project.write("configs/c.yaml", project.set_up(FILES, MAP).read_text())
    assert project.command("configs/c.yaml", "r").rows == [["1", "x"]]


@pytest.mark.parametrize("pattern", ["'residential2000\\LAND'", '"residential2000\\LAND"', "'residential2000\\\\LAND'"])
def test_a_backslash_separates_folders(project, pattern):
    files = {"residential2000/LAND.csv": "id\n7\n", "other.csv": "id\n8\n"}
    assert project.run(files, ["id,id,int,all"], f"s:\n  type: append\n  files:\n    {pattern}: default").rows == [
        ["7"]
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "windows-1252"])
def test_a_config_as_notepad_saves_it(project, encoding):
    config = project.set_up({"año.csv": "id\n1\n"}, ["id,id,int,all"], "s: {Type: APPEND, files: {año: }}")
    config.write_bytes(config.read_text(encoding="utf-8").replace("\n", "\t\r\n").encode(encoding))
    assert project.again().rows == [["1"]]


ROWS = [["id", "id", "Decimal(5,2)", "ALL", "mine"], ["", "", "", "", "a note"], ["v", "v", "", "", ""]]
HEADER = ["Old Name", "NEW_NAME", "data type", "Source-File", "notes"]


@pytest.mark.parametrize(
    "content",
    [
        samples.delimited(HEADER, ROWS, ";", "\r\n").encode("utf-8-sig"),
        ("My map\n\n" + samples.delimited(HEADER, ROWS, "\t", "\r")).encode("utf-16"),
        b"old_name, new_name, data_type, source_file\nid, id, decimal(5,2), all\n\nv, v\n",
        samples.xlsx(["My map"], [HEADER, *ROWS]),
    ],
    ids=["semicolons", "tabs under a title", "typed", "workbook"],
)
def test_a_var_map_as_people_save_it(project, content):
    project.set_up(FILES, [])
    path = project.write("other.xlsx" if content.startswith(b"PK") else "other.csv", content)
    assert project.again("--var-map-path", path).table == [["id", "v"], ["1.00", "x"]]


def test_a_misspelt_var_map_column_is_not_taken_for_a_note(project):
    project.set_up(FILES, [])
    project.write("map.csv", "old_name,new_name,data_typ\nid,id,int\n")
    project.again().failed(2, "map.csv, line 1", 'Did you mean "data_type"')


def test_one_name_has_one_type(project):
    project.run(FILES, ["id,id,int,all", "v,id,string,all"]).failed(2, "map.csv, line 3", "one type")


def test_the_published_json_schema_is_current_and_fits_every_config(project):
    schema = json.loads(project.command("schema").text)
    assert schema == json.loads((REPOSITORY / "docs/config.schema.json").read_text())
    for path in (REPOSITORY / "configs").rglob("*.yaml"):
        if not path.name.endswith(".lines.yaml"):
            jsonschema.validate(yaml.safe_load(path.read_text(encoding="utf-8")), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"name": "t", "operations": {"a": {"type": "append", "files": {}, "key": "x"}}}, schema)


def test_a_shown_config_hides_the_password_of_its_database(project):
    path = project.set_up({}, ["a,a,,"], output="formats: postgres, database: 'postgresql://ann:s3cret@host/db'")
    config = open_config(path)
    assert "s3cret" in config.output.database and "s3cret" not in repr(config)
