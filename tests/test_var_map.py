import pytest
import xlsxwriter

from conftest import UNLIMITED

MERGE = "m: {type: merge, key: id, files: {a.csv: , b.csv: }}"


def test_only_mapped_columns_in_var_map_order(project):
    var_map = ["sale_price,price,int,", "ID,id,,", "note,,,", "_line,_helper,int,", ",lacking,int,"]
    assert project.run({"a.csv": "id,Sale Price,note\n1,5,x\n"}, var_map).table == [
        ["price", "id", "lacking"],
        ["5", "1", ""],
    ]


def test_rows_for_a_file_replace_those_for_all_and_the_first_value_wins(project):
    files = {"a.csv": "x,y,z\n,2,3\n1,2,3\n", "b.csv": "x,y,z\n1,2,3\n"}
    ran = project.run(files, ["x,v,int,all", "y,v,int,all", "z,v,int,b.csv", "z,w,int,nowhere"])
    assert ran.table == [["v"], ["2"], ["1"], ["3"]]
    assert "1 var_map row skipped" in ran.text


def test_an_absent_column_is_null_and_said(project):
    ran = project.run({"a.csv": "id,price\n1,2\n", "b.csv": "id\n3\n"}, ["id,id,int,", "price,price,int,"])
    assert ran.rows == [["1", "2"], ["3", ""]]
    assert "price is null in b.csv" in ran.text


def test_a_renamed_column_is_a_problem_whose_remedy_works(project):
    files = {"2020/A.csv": "id,SALEPRICE\n1,2\n", "2021/A.csv": "id,SALE_PRICE_AMT\n3,4\n"}
    var_map, mend = ["id,id,int,", "SALEPRICE,price,int,"], "SALE_PRICE_AMT,price,int,2021/A.csv"
    project.run(files, var_map).failed(1, "2021/A.csv", "map.csv, line 3", mend)
    assert project.run(files, [*var_map, mend]).column("price") == ["2", "4"]
    assert project.run(files, [*var_map, ",price,int,2021/A.csv"]).column("price") == ["2", ""]


def test_a_column_mapped_only_for_other_files_is_named(project):
    ran = project.run({"a.csv": "id,v\n1,2\n", "b.csv": "id,v\n3,4\n"}, ["id,id,,", "v,v,,a.csv"])
    assert '"v" is mapped only for other files, and is not read from 1 file: b.csv' in ran.text


def test_a_file_with_no_mapped_column_is_an_error(project):
    project.run({"a.csv": "x,y\n1,2\n"}, ["id,id,,", "_file,file,,"]).failed(
        1, "a.csv", "none of the var_map's columns", "x, y"
    )


@pytest.mark.parametrize("row", ["no;street;type,address,,", "address,no;street;type,,"])
def test_parts_are_joined_by_one_space(project, row):
    assert project.run({"a.csv": "no,street,type\n1,OAK,RD\n,ELM,\n"}, [row]).column("address") == ["1 OAK RD", "ELM"]


@pytest.mark.parametrize("var_map", [["no,_no,int,a", "st,_st,,b", "_no;_st,address,,all"], ["no;st,address,,all"]])
def test_parts_wait_for_a_merge(project, var_map):
    ran = project.run({"a.csv": "id,no\n1,7\n2,8\n", "b.csv": "id,st\n1,OAK\n"}, ["id,id,,", *var_map], MERGE)
    assert ran.table == [["id", "address"], ["1", "7 OAK"], ["2", "8"]]
    assert "Notes" not in ran.text


def formulas(project, *rows, files=None, **settings):
    files = files or {"a.csv": "id,s,d\n7,ab-12,2020-03-04\n"}
    return project.run(files, ["id,id,int,", "s,s,,", "d,d,date,", *rows], head=",formula", **settings)


@pytest.mark.parametrize(
    ("formula", "kind", "value"),
    [
        ("'GA'", "string", "GA"),
        ("id * 2 + 1", "int", "15"),
        ("id / 2", "decimal(4,2)", "3.50"),
        ("CASE WHEN d > '2020-01-01' THEN 'late' END", "string", "late"),
        ("SUBSTR(s, 1, 2)", "string", "ab"),
        (r"REGEXP_EXTRACT(s, '(\d+)', 1)", "int", "12"),
        ("LPAD(CAST(id AS VARCHAR), 4, '0')", "string", "0007"),
        ("EXTRACT(YEAR FROM d)", "int", "2020"),
        ("d - DATE '2020-03-01'", "int", "3"),
        ("CAST(id AS INT) * 1000000000", "int", "7000000000"),
        ("id > 1", "bool", "true"),
    ],
)
def test_formulas(project, formula, kind, value):
    assert formulas(project, f',v,"{kind}",,"{formula}"').column("v") == [value]


@pytest.mark.parametrize("formula", ["id / 2", "id * 9223372036854775807", "id / 0"])
def test_a_result_that_does_not_fit_its_type_is_a_problem(project, formula):
    ran = formulas(project, f",v,int,,{formula}", extra=UNLIMITED)
    assert (ran.column("v"), ran.problem_lines) == ([""], [2])


def test_a_formula_that_fails_on_a_value_names_its_line(project):
    files = {"a.csv": "id,s,d\n1,5,\n2,x,\n3,6,\n"}
    formulas(project, ",v,int,,CAST(s AS INT)", files=files).failed(1, "a.csv, line 3", "s=x", "TRY_CAST")


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("idd + 1", 'Did you mean "id"'),
        ("id +", "cannot be computed"),
        ("id + s", "cannot be computed"),
        ("d", "no int"),
        ("nosuch(id)", "unsupported function"),
        ("SUM(id)", "aggregate"),
        ("id IN (SELECT id FROM read_csv('map.csv'))", "cannot hold a query or read a file"),
        ("(FROM 'map.csv')", "cannot hold a query"),
        ("1) FROM read_csv('map.csv') WHERE (1", "brackets"),
        ("1 /* ' */", "cannot be read"),
        ("__import__('os').getcwd()", "cannot be computed"),
    ],
)
def test_a_mistake_in_a_formula_is_found_before_any_data_is_read(project, formula, words):
    ran = formulas(project, f',v,int,,"{formula}"', files={"a.xlsx": b"PK\x03\x04 damaged"})
    ran.failed(2, "map.csv, line 5", words)


def test_a_cycle_of_formulas(project):
    formulas(project, ",a,int,,b + 1", ",b,int,,a + 1").failed(2, "map.csv, line 5", "cycle")


def test_a_later_row_infers_what_is_unset(project):
    files = {"a.csv": "land,bldg,total\n1,2,\n1,2,9\n"}
    var_map = [",double,int,,total * 2", "total,total,int,", ",total,int,,land + _b", "land,land,int,", "bldg,_b,int,"]
    assert project.run(files, var_map, head=",formula").rows == [["6", "3", "1"], ["18", "9", "1"]]


def test_a_formula_waits_for_a_merge_and_applies_only_to_its_files(project):
    files = {"a1.csv": "id,x\n1,1\n", "a2.csv": "id,x\n2,1\n", "b.csv": "id,y\n1,10\n2,10\n"}
    var_map = ["id,id,,", "x,x,int,a", "y,y,int,b", ",v,int,a1,x + y", ",v,int,a2,x - y"]
    operations = "s: {type: append, files: {^a: }}\nm: {type: merge, key: id, files: {s: , b.csv: }}"
    assert project.run(files, var_map, operations, head=",formula").column("v") == ["11", "-9"]


def test_a_python_function_takes_the_source_column(project):
    project.write("parsers/f.py", "def shout(column):\n    return column.str.upper()")
    assert formulas(project, "s,v,,,python:shout").column("v") == ["AB-12"]
    formulas(project, "s,v,,,python:shoot").failed(2, "map.csv, line 5", 'Did you mean "shout"')


def test_country(project):
    files = {"a.csv": "id,city\n1,x\n"}
    assert project.run(files, ["id,id,,"], extra="country: Canada").rows == [["1", "CA", "60.0", "-95.0"]]
    assert project.run(files, ["city,city,,"], extra="country: NO").table == [["city", "country"], ["x", "NO"]]


@pytest.mark.parametrize(
    ("name", "header"),
    [
        ("# Poor", "% Poor"),
        ("Turnout", "Turnout %"),
        ("Age <65", "Age >65"),
        ("Age 1-4", "Age 14"),
        ("Lag -1", "Lag 1"),
    ],
)
def test_a_header_that_differs_in_meaning_is_a_near_miss(project, name, header):
    files = {"a.csv": f"id,{name}\nx,1\n", "b.csv": f"id,{header}\ny,2\n"}
    project.run(files, ["id,id,,", f"{name},v,int,"]).failed(1, "b.csv", f'there is "{header}"')


@pytest.mark.parametrize(
    ("name", "header"), [("% Poor", "poor (%)"), ("Age 1-4", "AGE_1_4"), ("año", "ANO:"), ("≥65", ">= 65")]
)
def test_a_header_that_is_only_spelled_otherwise_matches(project, name, header):
    assert project.run({"a.csv": f"id,{header}\nx,1\n"}, ["id,id,,", f"{name},v,int,"]).column("v") == ["1"]


def test_a_renamed_column_is_found_among_many(project):
    headers = ["id", *(f"other {n}" for n in range(400)), "SALE_PRICE_AMT"]
    var_map = ["id,id,,", *(f"absent {n},v{n},int," for n in range(400)), "SalePrice,price,int,"]
    ran = project.run({"a.csv": ",".join(headers) + "\n" + ",".join("1" * len(headers))}, var_map).failed(1)
    assert [problem["raw"] for problem in ran.problems] == ["SALE_PRICE_AMT"]


@pytest.mark.parametrize(("old", "formula"), [("BLDG + LAND", "bldg + land"), ("=LAND*1000", "land * 1000")])
def test_a_sum_in_old_name_is_a_mistake_unless_it_is_a_header(project, old, formula):
    var_map = ["LAND,land,int,", "BLDG,bldg,int,", f"{old},total,int,"]
    project.run({"a.csv": "LAND,BLDG\n1,2\n"}, var_map).failed(2, "map.csv, line 4", f"`formula`: {formula}")
    assert project.run({"a.csv": f"LAND,BLDG,{old}\n1,2,3\n"}, var_map).column("total") == ["3"]


def test_a_formula_that_can_never_apply(project):
    formulas(project, ",id,int,,id * 1000").failed(2, "map.csv, line 5", "helper _id")
    formulas(project, ",v,,,'GA'", ",v,,,s").failed(2, "map.csv, line 6", "never apply")
    assert formulas(project, ',id,int,,"COALESCE(id, 0)"', ",year,int,,EXTRACT(year FROM d)").column("year") == ["2020"]


def test_a_var_map_workbook_with_a_stray_cell_is_refused_at_once(project):
    project.set_up({"a.csv": "id\n1\n"}, [])
    with xlsxwriter.Workbook(project.folder / "map.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["old_name", "new_name"])
        sheet.write("ZZ40000", "x")
    project.command("config.yaml", "--var-map-path", "map.xlsx").failed(2, "map.xlsx", "column ZZ and row 40000")


def test_a_source_file_that_misses_a_file_only_by_case(project):
    files = {"Cobb.csv": "v\n100\n", "cobb_2.csv": "v\n200\n"}

    def run(*patterns):
        return project.run(files, ["v,v,float,,", *(f"v,v,float,{p},implied:2" for p in patterns)], head=",format")

    run("cobb").failed(2, "map.csv, line 3", "misses Cobb.csv only by case", '"(?i)cobb"', '"(?-i:cobb)"')
    assert run("(?i)cobb").column("v") == run("cobb", "Cobb").column("v") == ["1.0", "2.0"]
    assert run("(?-i:cobb)").column("v") == ["100.0", "2.0"]


@pytest.mark.parametrize("typed", ["fultin", "fulotn", "fullton", "futon", "fultons"])
def test_a_mistyped_source_file_is_a_mistake(project, typed):
    files = {"fulton/2020.csv": "id,value,land\n1,5,3\n"}
    ran = project.run(files, ["id,id,int,all", "value,value,int,all", f"land,value,int,{typed}"])
    ran.failed(2, "map.csv, line 4", f'"{typed}" matches no file', 'Write "fulton"')


@pytest.mark.parametrize("row", ["land,value,int,(?-i:fultin)", "land,value,int,dalton", "acres,value,int,fultin"])
def test_a_row_for_another_configs_file_is_skipped(project, row):
    files = {"fulton/2020.csv": "id,value,land\n1,5,3\n"}
    assert project.run(files, ["id,id,int,all", "value,value,int,all", row]).rows == [["1", "5"]]
