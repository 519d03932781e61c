import pytest

MAP = ["name,name,string,all", "n,n,int,all"]


def run(project, text, parser="default", var_map=MAP):
    return project.run({"a.csv": text}, var_map, parser=parser)


@pytest.mark.parametrize("ending", ["Total,3\n", "GRAND TOTALS:,3\n\nSource: the county,\n"])
def test_a_total_is_checked_with_no_setting(project, ending):
    ran = run(project, "name,n\nA,1\nB,2\n" + ending)
    assert ran.rows == [["A", "1"], ["B", "2"]] and "were checked" in ran.text
    run(project, "name,n\nA,1\nB,3\n" + ending).failed(1, "line 4", "prints 3", "sum to 4", "`totals", "`skip")


def test_totals_checks_the_sums_after_skip(project):
    text = "name,n,share\nA,1,25%\nSubtotal,1,\nB,2,70%\nTotal,3,100%\nPrinted on Monday\n"
    project.set_up(
        {"a.csv": text},
        [*MAP, "share,share,float,all,percent"],
        head=",format",
        parser="{totals: ^Total, skip: Subtotal|Printed}",
    )
    ran = project.again()
    assert ran.rows == [["A", "1", "0.25"], ["B", "2", "0.7"]]
    assert ran.record["ledger"]["files"][0]["reasons"] == {
        "titles and header": 1,
        "matched `skip`": 2,
        "printed total": 1,
    }


def test_a_wrong_total_is_explained(project):
    text = "name,n\nA,1\nB,2\nTotal,4\n"
    run(project, text, "{totals: Total}").failed(1, "line 4", "prints 4", "sum to 3")
    assert len(run(project, text, "{totals: {row: Total, tolerance: 1}}").rows) == 2


@pytest.mark.parametrize(
    ("ending", "words"),
    [("", "matches no row"), ("Total,1\nTotal,2\n", "prints 2"), ("Total,\n", "checks nothing")],
)
def test_totals_cannot_pass_without_checking(project, ending, words):
    run(project, "name,n\nA,1\n" + ending, "{totals: Total}").failed(1, words)


def test_float_totals_allow_for_binary_rounding_only(project):
    floats = ["name,name,,", "n,n,float,"]
    assert run(project, "name,n\nA,0.1\nB,0.2\nTotal,0.3\n", "{totals: Total}", floats).status == 0
    assert run(project, "name,n\nA,1000000000.1\nB,0.2\nTotal,1000000000.31\n", "{totals: Total}", floats).status == 1


def test_fill_down_replace_and_missing_are_counted(project):
    ran = run(project, "name,n\nA,1O\n,-\n", "{fill-down: name, replace: {n: {1O: 10}}, missing: '-'}")
    assert ran.rows == [["A", "10"], ["A", ""]]
    assert ran.record["ledger"]["files"][0]["values"] == {
        "name": {"filled down": 1},
        "n": {"corrected by `replace`": 1, 'null: "-"': 1},
    }


def test_capture_reads_the_title(project):
    text, parser = "Jail report for March 4, 2020\nname,n\nA,1\n", "{capture: 'for (?P<day>.+)'}"
    assert run(project, text, parser, [*MAP, "day,date_of_report,,"]).rows == [["A", "1", "2020-03-04"]]
    run(project, "Jail report\nname,n\nA,1\n", parser).failed(1, "finds nothing", "Jail report")


def test_header_and_columns(project):
    assert run(project, "A,1\n", "{columns: [name, n]}").rows == [["A", "1"]]
    assert run(project, "title\nx,y\nA,1\n", "{header: 2, columns: [name, n]}").rows == [["A", "1"]]
    assert run(project, "A,1\n", "{header: none}", ["column_2,n,int,"]).rows == [["1"]]


def test_a_stacked_header_saved_as_csv(project):
    ran = run(project, ",2024,\nid,land,bldg\n1,2,3\n", "{header: [1, 2]}", ["id,id,,", "2024 bldg,b,,"])
    assert ran.rows == [["1", "3"]]


def test_named_parsers(project):
    ran = project.run({"a.csv": "A;1\n"}, MAP, parser="mine", extra="parsers: {mine: {columns: [name, n]}}")
    assert ran.rows == [["A", "1"]]
