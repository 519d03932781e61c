import os

import pytest

import processor
from conftest import workbook

FILES = {
    "2020/parcels.csv": 'Parcel,Land,Sex\n007,"$1,200",F\n008,-,M\n009,30,F\n009,31,F\n',
    "2021/parcels.csv": "Parcel,Land,Sex\n010,50,x\n",
    "bills.csv": "Bills for 2020\nParcel,Tax,Land\n011,1,\n007,10,1300\n008,20,\n009,0,\n",
}
MAP = ["Parcel,id,,", "Land,land,int,,-", "Sex,sex,,parcels,,gender", "Tax,tax,int,bills", ",total,int,,,,land + tax"]
HEAD = ",missing,codes,formula"
STACK = "stack: {type: append, files: {parcels: }, distinct: id}\n"
MERGE = (
    STACK
    + "m: {type: merge, key: id, join-type: inner, on-conflict: last, files: {stack: , bills: }, include: tax > 0}\n"
)


def explained(project, operations, *record, **where):
    project.write("codes.csv", "code_list,raw,value\ngender,F,FEMALE\n")
    config = project.set_up(FILES, MAP, operations, head=HEAD, extra="codes-path: codes.csv")
    return processor.run(config).explain(*record, **where)


def facts(table, column):
    rows = table.filter(column=column).select("input", "value", "file", "line", "source_column", "raw")
    return rows.rows()


def changes(table, column):
    return table.filter(column=column, depth=0)["changes"].item()


def test_through_an_append(project):
    table = explained(project, STACK, id="007")
    assert facts(table, "land") == [(None, "1200", "2020/parcels.csv", 2, "Land", "$1,200")]
    assert changes(table, "id") is None and "read as int (map.csv, line 3)" in changes(table, "land")
    table = explained(project, STACK, land=None)
    assert facts(table, "land") == [(None, None, "2020/parcels.csv", 3, "Land", "-")]
    assert changes(table, "land") == "null by `missing`" and table["row"].unique().to_list() == [2]


def test_through_a_code_list(project):
    assert changes(explained(project, STACK, id="007"), "sex") == "coded by the code list gender (codes.csv, line 2)"
    table = explained(project, STACK, id="010")
    assert facts(table, "sex") == [(None, None, "2021/parcels.csv", 2, "Sex", "x")]
    assert "does not have it" in changes(table, "sex")


def test_through_a_conflict_and_a_formula(project):
    table = explained(
        project, MERGE + "s: {type: append, files: {m: }, columns: {twice: tax * 2}, sort: tax desc}", id="007"
    )
    assert facts(table, "land") == [
        (None, "1300", "bills.csv", 4, "Land", "1300"),
        ("over", "1200", "2020/parcels.csv", 2, "Land", "$1,200"),
    ]
    assert changes(table, "land") == "won a conflict in m, by `on-conflict: last`"
    assert facts(table, "twice") == [(None, "20", None, None, None, None), ("tax", "10", "bills.csv", 4, "Tax", "10")]
    assert "the formula tax * 2" in changes(table, "twice")
    assert changes(table, "total") == "the formula land + tax (map.csv, line 6)"
    assert [row[:4] for row in facts(table, "total")] == [
        (None, "1310", None, None),
        ("land", "1300", "bills.csv", 4),
        ("tax", "10", "bills.csv", 4),
    ]


def test_a_value_that_no_table_has(project):
    table = explained(
        project, STACK + "m: {type: merge, key: id, on-conflict: first, files: {stack: , bills: }}", id="011"
    )
    assert facts(table, "id") == [(None, "011", "bills.csv", 3, "Parcel", "011")]
    assert changes(table, "sex") == "no table has it for this row"


def test_through_an_aggregate(project):
    table = explained(
        project, "g: {type: aggregate, files: {parcels: }, key: sex, values: {land: SUM(land)}}", sex="FEMALE"
    )
    assert changes(table, "land") == "SUM(land) in g (config.yaml, line 5), over 3 rows"
    assert [(row[1], row[3]) for row in facts(table, "land")] == [("1261", None), ("1200", 2), ("30", 4), ("31", 5)]


def test_through_a_pivot_and_back(project):
    operations = STACK + "w: {type: pivot, files: {stack: }, key: sex_raw_text, names-from: id, values-from: land}\n"
    assert facts(explained(project, operations, sex_raw_text="F"), "009") == [
        (None, "30", "2020/parcels.csv", 4, "Land", "30")
    ]
    operations += "l: {type: unpivot, files: {w: }, key: sex_raw_text}"
    assert facts(explained(project, operations, value=30), "value") == [
        (None, "30", "2020/parcels.csv", 4, "Land", "30")
    ]


def test_through_a_nested_config(project):
    explained(project, MERGE, id="007")
    project.write("state.yaml", "name: state\noperations:\n  all: {type: append, files: {config.yaml: config}}\n")
    result = processor.run("state.yaml")
    table = result.explain(id="008")
    assert facts(table, "tax") == [(None, "20", "bills.csv", 5, "Tax", "20")]
    assert changes(table, "config") == "the name of its config"
    assert result.explain("bills.csv:5").equals(table)


@pytest.mark.parametrize(
    ("record", "fate"),
    [
        ("2020/parcels.csv:5", "stack: repeats dropped by `distinct`"),
        ("2020/parcels.csv:4", "m: left out by `include`"),
        ("bills.csv:6", "m: left out by `include`"),
        ("2021/parcels.csv:2", "m: without a match, and dropped"),
        ("bills.csv:3", "m: without a match, and dropped"),
    ],
)
def test_why_a_record_is_not_in_the_output(project, record, fate):
    assert explained(project, MERGE, record).select("row", "changes").rows() == [(None, fate)]


def test_the_rows_that_a_record_became(project):
    table = explained(
        project, MERGE + "g: {type: aggregate, files: {m: }, key: sex, values: {n: COUNT(*)}}", "bills.csv:5"
    )
    assert table.filter(depth=0).select("row", "value").rows() == [(2, "MALE"), (2, "1")]


def test_the_command(project):
    project.set_up(FILES, MAP, MERGE, head=HEAD)
    said = project.command("explain", "config.yaml", "--where", "id=008", "--where", "tax=20").failed(0).text
    assert 'tax = 20\n      bills.csv, line 5, column "Tax": "20"\n' in said
    project.command("explain", "config.yaml", "--line", "bills.csv:1").failed(0, "no output row", "title")
    project.command("explain", "config.yaml", "--line", "bills.csv:99").failed(0, "no output row")
    project.command("explain", "config.yaml", "--where", "id=1").failed(0, "no output row")
    project.command("explain", "config.yaml", "--where", "idd=1").failed(2, 'Did you mean "id"?')
    project.command("explain", "config.yaml", "--where", "tax=x").failed(2, "is not int")
    project.command("explain", "config.yaml", "--line", "parcels.csv:2").failed(2, "2020/parcels.csv, data/2021")
    project.command("explain", "config.yaml", "--line", "bill.csv:2").failed(2, "bills.csv")
    project.command("explain", "config.yaml").failed(2, "--where")
    assert not os.path.exists("out")


def test_ten_rows_at_most(project):
    project.set_up({"a.csv": "k,n\n" + "".join(f"a,{n}\n" for n in range(25))}, ["k,k,,", "n,n,int,"])
    said = project.command("explain", "config.yaml", "--where", "k=a").failed(0, "25 output rows", "first 10").text
    assert said.count("\nRow ") == 10


def test_sheets_and_corrections(project):
    book = workbook({"one": [["k", "n"], ["a", 1]], "two": [["k", "n"], ["b", "1O"], [None, 3]]})
    config = project.set_up({"a.xlsx": book}, ["k,k,,", "n,n,int,"], parser="{replace: {n: {1O: 10}}, fill-down: k}")
    result = processor.run(config)
    table = result.explain("a.xlsx:two:2")
    assert table.select("value", "sheet", "raw").rows() == [("b", "two", "b"), ("10", "two", "1O")]
    assert "`replace`" in changes(table, "n") and "`fill-down`" in changes(result.explain(n=3), "k")


def test_a_result_does_not_explain_files_that_have_changed(project):
    result = processor.run(project.set_up({"a.csv": "n\n1\n"}, ["n,n,int,"]))
    assert processor.load("config.yaml").explain(n=1).equals(result.explain(n=1))
    project.write("data/a.csv", "n\n1\n2\n")
    with pytest.raises(processor.DataError, match="a.csv changed since"):
        result.explain(n=1)
