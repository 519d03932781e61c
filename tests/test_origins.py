"""A column keeps its settings and its origin through every operation."""

import pytest

from conftest import UNLIMITED, workbook

FILES = {"a.csv": "id,c\n1,R\n2,C\n", "b.csv": "id,tax\n7,5\n8,5\n1,-3\n2,4\n", "c.csv": "id,z\n9,1\n2,1\n1,0\n"}
MAP = ["id,id,int,", "c,c,,", "tax,tax,int,", "z,z,int,"]
MERGE = "m: {type: merge, key: id, join-type: left, files: {a.csv: , b.csv: , c.csv: }%s}\n"


def places(ran):
    return [(problem["file"], int(problem["line"])) for problem in ran.problems]


@pytest.mark.parametrize(
    ("operations", "place"),
    [
        (MERGE % ", checks: {assert: tax >= 0}", ("b.csv", 4)),
        (MERGE % ", checks: {assert: z > 0}", ("c.csv", 4)),
        (MERGE % ", checks: {assert: c <> 'C'}", ("a.csv", 3)),
        (MERGE % ", columns: {r: 1 / z}", ("c.csv", 4)),
        (MERGE % ", columns: {twice: tax * 2}, sort: id desc, checks: {assert: twice >= 0}", ("b.csv", 4)),
        (MERGE % "" + "s: {type: append, files: {m: }, distinct: true, checks: {assert: tax >= 0}}", ("b.csv", 4)),
        (MERGE % "" + "s: {type: unpivot, key: [id, c], files: {m: }, checks: {assert: value >= 0}}", ("b.csv", 4)),
        (
            MERGE % ""
            + "s: {type: pivot, key: z, names-from: c, values-from: tax, files: {m: }, checks: {assert: R > 0}}",
            ("b.csv", 4),
        ),
        (
            "r: {type: merge, key: id, files: {c.csv: , b.csv: }}\n"
            "m: {type: merge, key: id, files: {a.csv: , r: }, checks: {assert: tax >= 0}}",
            ("b.csv", 4),
        ),
        (MERGE % ", prefix: p_, checks: {assert: p_tax >= 0}", ("b.csv", 4)),
    ],
)
def test_a_problem_cites_the_line_that_its_value_came_from(project, operations, place):
    assert places(project.run(FILES, MAP, operations).failed(1)) == [place]


def test_a_shared_column_cites_the_table_that_gave_each_value(project):
    files = {"a.csv": "id,v\n1,-1\n2,\n", "b.csv": "id,v\n3,3\n1,\n2,-2\n"}
    operation = "m: {type: merge, key: id, files: {a.csv: , b.csv: }, checks: {assert: v > 0}}"
    assert places(project.run(files, ["id,id,int,", "v,v,int,"], operation)) == [("a.csv", 2), ("b.csv", 4)]


def test_a_check_names_the_sheet(project):
    book = workbook({"one": [["id", "v"], [1, 1]], "two": [["id", "v"], [2, -1]]})
    ran = project.run(
        {"a.xlsx": book}, ["id,id,int,", "v,v,int,"], "s: {type: append, files: {a: }, checks: {assert: v > 0}}"
    )
    ran.failed(1, "a.xlsx, line 2", 'sheet "two"')


def test_a_formula_after_a_merge_is_typed_and_coded_as_in_its_file(project):
    project.write("codes.csv", "code_list,raw,value,source_file\nrace,A,BLACK,south\nrace,A,ASIAN,north\n")
    files = {"north.csv": "id,d,r\n1,03/04,A\n", "south.csv": "id,d,r\n2,03/04,A\n", "y.csv": "id,y,z\n1,25,\n2,26,\n"}
    var_map = ["id,id,int,", "d,_d,,th", "r,_r,,th", "y,_y,,y.csv", "z,_z,,y.csv"]
    var_map += [",born,date,,_d || '/' || _y", ',race,,th,"COALESCE(_z, _r)",race']
    operations = """
        s: {type: append, files: {north: {date-format: '%m/%d/%y'}, south: {date-format: '%d/%m/%y'}}}
        m: {type: merge, key: id, files: {y.csv: , s: }}
    """
    extra = "two-digit-years-from: 1900\ncodes-path: codes.csv"
    ran = project.run(files, var_map, operations, head=",formula,codes", extra=extra)
    assert ran.rows == [["1", "1925-03-04", "ASIAN", "A"], ["2", "1926-04-03", "BLACK", "A"]]


def test_a_formula_after_a_merge_cites_its_input(project):
    ran = project.run(FILES, [*MAP, ",r,float,,id / z + tax"], MERGE % "", head=",formula", extra=UNLIMITED)
    assert ran.column("r") == ["", "6.0"] and len(ran.problems) == 1
    ran = project.run(FILES, [*MAP, ",r,int,,tax / 2 + z"], MERGE % "", head=",formula")
    assert places(ran) == [("b.csv", 4)]


@pytest.mark.parametrize(("rule", "row"), [("first", ["FEMALE", "F"]), ("last", ["FEMALE", "F"])])
@pytest.mark.parametrize("texts", [("zzz", "F"), ("F", "zzz")])
def test_a_raw_text_stays_with_its_value(project, rule, row, texts):
    files = {f"{name}.csv": f"id,g\n1,{text}\n" for name, text in zip("ab", texts, strict=True)}
    operation = f"m: {{type: merge, key: id, on-conflict: {rule}, files: {{a.csv: , b.csv: }}}}"
    assert project.run(files, ["id,id,,", "g,g,,,gender"], operation, head=",codes").rows == [["1", *row]]


def test_a_column_named_config_conflicts_like_any_other(project):
    files = {"a.csv": "id,config\n1,2BR\n", "b.csv": "id,config\n1,3BR\n"}
    project.run(files, ["id,id,,", "config,config,,"], "m: {type: merge, key: id, files: {a.csv: , b.csv: }}").failed(
        1, "3BR"
    )


PARCELS = {"a.csv": "id,v\na,10\nb,20\n", "b.csv": "id,owner,share\na,x,1\na,y,2\nb,x,4\n"}
OWNED = ["id,id,,", "v,v,int,", "owner,owner,,", "share,share,int,"]
JOINED = "m: {type: merge, key: id, files: {a.csv: , b.csv: }, columns: {double: v * 2, part: v * share}}\n"


@pytest.mark.parametrize(
    "operation",
    [
        "{type: aggregate, files: {m: }, values: {n: SUM(v)}}",
        "{type: aggregate, files: {m: }, key: id, values: {n: AVG(v + 1)}}",
        "{type: aggregate, files: {m: }, values: {n: SUM(double)}}",
        "{type: aggregate, files: {m: }, values: {n: SUM(CASE WHEN share < 3 THEN v ELSE 0 END)}}",
        "{type: aggregate, files: {m: }, values: {n: SUM(CASE WHEN v > 3 THEN 1 END)}}",
        "{type: aggregate, files: {m: }, values: {n: SUM(v) FILTER (WHERE share < 3)}}",
        "{type: append, files: {m: }, columns: {n: v / SUM(v)}}",
        "{type: append, files: {m: }, include: 'SUM(v) OVER (PARTITION BY id) > 0'}",
    ],
)
def test_a_sum_of_values_that_a_join_repeated_stops_the_run(project, operation):
    project.run(PARCELS, OWNED, f"{JOINED}s: {operation}", extra=UNLIMITED).failed(
        1, "a.csv, line 2", "the join m", "(ALL "
    )


@pytest.mark.parametrize(
    ("operations", "sums"),
    [
        ("s: {type: aggregate, files: {m: }, values: {n: SUM(ALL v)}}", ["40"]),
        ("s: {type: aggregate, files: {m: }, values: {n: SUM(share), most: MAX(v)}}", ["7"]),
        ("s: {type: aggregate, files: {m: }, values: {n: SUM(v * share) + SUM(part)}}", ["220"]),
        ("s: {type: aggregate, files: {m: }, values: {n: SUM(CASE WHEN share > 1 THEN v ELSE 0 END)}}", ["30"]),
        ("s: {type: aggregate, files: {m: }, values: {n: SUM(v) FILTER (WHERE share > 1)}}", ["30"]),
        ("s: {type: aggregate, files: {m: }, key: owner, values: {n: SUM(v)}}", ["30", "10"]),
        (
            "d: {type: append, files: {m: }, distinct: id}\ns: {type: aggregate, files: {d: }, values: {n: SUM(v)}}",
            ["30"],
        ),
        (
            "u: {type: unpivot, files: {m: }, key: [id, owner, share, part]}\n"
            "s: {type: aggregate, files: {u: }, key: owner, values: {n: SUM(value)}}",
            ["90", "30"],
        ),
    ],
)
def test_a_sum_that_takes_each_value_once_goes_through(project, operations, sums):
    assert project.run(PARCELS, OWNED, JOINED + operations).column("n") == sums


def test_a_lookup_that_serves_several_groups_is_repeated_too(project):
    files = {"2020.csv": "id,x\na,1\n", "2021.csv": "id,x\na,2\n", "areas.csv": "id,v\na,10\n"}
    operations = """
        m: {type: merge, key: id, groups: [2020, 2021], files: {'20': , areas: }}
        s: {type: aggregate, files: {m: }, values: {n: SUM(%s)}}
    """
    var_map = ["id,id,,", "x,x,int,", "v,v,int,"]
    assert project.run(files, var_map, operations % "x").rows == [["3"]]
    project.run(files, var_map, operations % "v").failed(1, "areas.csv, line 2")
