import html
import itertools
import json
import os
import shutil

import pytest
from msgspec.structs import replace
from playwright.sync_api import sync_playwright

import processor
import samples
from conftest import REPOSITORY, UNLIMITED
from processor.core.ledger import ColumnProfile, Doubt, FileAccount, KeyCleaning, OperationAccount, Reuse
from processor.record.drift import drift_warnings
from processor.record.model import Ledger, RunRecord, typed
from processor.report.page import report_page
from processor.report.picture import picture
from processor.report.summary import summary


def year(rows=40, key="{:06}", price=1, owner="someone"):
    return samples.delimited(
        ["id", "price", "owner"], [[key.format(n), (1000 + n) * price, owner] for n in range(rows)]
    )


@pytest.mark.parametrize("at", [2020, 2021, 2022])
@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ({"owner": None}, "owner goes empty"),
        ({"price": 100}, "median of price jumps"),
        ({"key": "{:03}-000"}, "key id changes shape"),
        ({"rows": 20}, "row count halves"),
    ],
)
def test_each_kind_of_drift_is_flagged_in_its_year_alone(project, fault, words, at):
    files = {
        f"{number}/a.csv": year(**{"owner": f"owner {number}"} | (fault if number == at else {}))
        for number in (2020, 2021, 2022)
    }
    ran = project.run(files, ["id,id,,", "price,price,int,", "owner,owner,,"])
    (warning,) = ran.record["drift"]
    assert words in warning and warning.count("a.csv") == 1 and f"{at}/a.csv" in warning and warning in ran.text


def test_the_clean_sample_raises_no_alarm(project):
    assert processor.run(REPOSITORY / "configs/cherokee.yaml", output="out").record["drift"] == []


def test_what_changed_since_the_previous_run(project):
    project.run({"a.csv": year()}, ["id,id,,", "price,price,int,"])
    changes = project.run({"b.csv": year(5)}, ["id,id,,", "price,price,float,", "owner,owner,,"]).record["previous"][
        "changes"
    ]
    assert changes == [
        "The var_map or a code list was edited.",
        "1 file new: b.csv.",
        "Rows went from 40 to 45 (+5).",
        "New columns: owner.",
        "price was int, and is float.",
    ]


@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def opened(browser, project):
    """The report, with its own ban on scripts switched off, so that only escaping protects it."""
    context = browser.new_context(bypass_csp=True, offline=True, viewport={"width": 1100, "height": 800})
    requests = []
    context.on("request", lambda request: requests.append(request.url))

    def open_report():
        page = context.new_page()
        page.goto((project.folder / "out/runs/t/r/report.html").as_uri())
        assert len(requests) == 1
        assert page.evaluate("document.documentElement.scrollWidth") <= 1100
        return page

    yield open_report
    context.close()


@pytest.mark.parametrize("allowed", [UNLIMITED, ""])
def test_users_text_stays_text(project, opened, allowed):
    hostile = '"><script>window.hit=1</script><img src=x onerror="window.hit=1">'
    name = "<script>a.csv" if os.name != "nt" else "a.csv"
    files = {name: samples.delimited(["id", hostile], [[hostile, hostile]]), "b.csv": "id\n1\n"}
    cell = hostile.replace('"', '""')
    var_map = ["id,id,,,", f'"{cell}","{cell}",,,race', f'"{cell}",n,int,,']
    project.run(
        files,
        var_map,
        "m: {type: merge, key: id, files: {a.csv: , b.csv: }}",
        head=",codes",
        extra=f"description: '{hostile}'\n{allowed}",
    )
    page = opened()
    assert page.evaluate("window.hit") is None and page.locator("script, img").count() == 0
    assert hostile in page.inner_text("body") and name in page.inner_text("body")
    assert ("Published" if allowed else "The run failed") in page.inner_text("#verdict h2")


def test_it_is_light_and_dark_and_prints(project, opened):
    project.run({"a.csv": year()}, ["id,id,,", "price,price,int,"])
    page, backgrounds = opened(), set()
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(backgrounds) == 2 and "40 rows" in page.locator("svg.flow").text_content()
    assert page.pdf().startswith(b"%PDF")


def test_500_files_by_200_columns(project, opened):
    header = [f"c{n}" for n in range(200)]
    files = {
        f"{n:03}.csv": samples.delimited(header, [[f"x{n}" if (n + place) % 3 else None for place in range(200)]])
        for n in range(500)
    }
    assert len(project.run(files, [f"{name},{name},," for name in header]).rows) == 500
    page = opened()
    assert (page.locator(".grid tbody tr").count(), page.locator(".grid thead th").count()) == (500, 201)
    assert (project.folder / "out/runs/t/r/report.html").stat().st_size < 5 << 20


def test_the_summary_gives_the_unmatched_rows_of_every_join(project):
    files = {"a.csv": "k\n1\n2\n3\n", "b.csv": "k,x\n1,5\n2,6\n3,7\n", "c.csv": "k,y\n1,5\n8,6\n"}
    operation = "m: {type: merge, key: k, files: {a.csv: , b.csv: , c.csv: }}"
    project.run(files, ["k,k,int,", "x,x,int,", "y,y,int,"], operation).failed(
        0, "m joins b.csv: every row matches.", "m joins c.csv: no match for 2 of the 3 rows before it (such as k=2)"
    ).failed(0, "and 1 of the 2 rows in it (such as k=8).")


def test_the_report_of_a_run_that_problems_stopped_lists_them_once(project):
    ran = project.values(["oops"], "int")
    page = (project.folder / "out/runs/t/r/report.html").read_text(encoding="utf-8")
    assert ran.record["stopped_by"] == "problems" and page.count("a.csv, line 2") == 1
    assert "It found 1 problem, where max-problems is 0." in page


def test_doubts_near_keys_left_out_rows_and_reuse_are_shown_and_stored(project):
    files = {"a.csv": "k\n01\n", "b.csv": "k,x\n2,5\n"}
    config = project.set_up(files, ["k,k,,", "x,x,int,"], "m: {type: merge, key: k, files: {a.csv: , b.csv: }}")
    record = replace(processor.run(config).run_record, reuse=Reuse(files=2, rows=7))
    (operation,), file = record.ledger.operations, record.ledger.files[0]
    operation.joins[0].cleaning = KeyCleaning("leading zeros", 3, {"k": "LTRIM(_k, '0')"})
    operation.doubts |= {"recent": Doubt("x > 1600", 4, ["b.csv, line 2"]), "fine": Doubt("x > 0")}
    file.left_out["notes"] = ["line 9: Source: <assessor>"]
    record = typed(json.loads(record.to_json()))
    for text in (summary(record, "out", []), html.unescape(report_page(record))):
        for words in ("3 unmatched rows would match without leading zeros", "LTRIM(_k, '0')", "2 unchanged files"):
            assert words in text
        assert '"recent" fails in 4 rows (x > 1600), such as b.csv, line 2' in text and '"fine"' not in text
        assert "line 9: Source: <assessor>" in text


def test_the_picture_of_3000_operations_that_share_inputs():
    operations = [
        OperationAccount(name=f"o{n}", type="append", inputs={f"o{n - 1}": 1, f"o{n - 2}": 1}) for n in range(3000)
    ]
    drawn = picture(RunRecord(name="t", run="r", status="failed", ledger=Ledger(operations=operations)))
    places = [box.x for box in drawn.boxes if box.kind == "operation"]
    assert places == sorted(set(places)) and (len(places), len(drawn.bands)) == (3000, 6000)


def test_drift_among_thousands_of_files_with_columns_of_their_own():
    def file(kind, year):
        median = 500 if (kind, year) == ("abc", 2021) else 5
        columns = {f"{kind}_{n}": ColumnProfile("x", 10, median if n == 0 else 5) for n in range(3)}
        return FileAccount(
            file=f"{kind}{year}.csv", operation="s", pattern=".", format="csv", rows_out=10, columns=columns
        )

    kinds = map("".join, itertools.product("abcdefghijkl", repeat=3))
    (warning,) = drift_warnings([file(kind, year) for kind in kinds for year in (2020, 2021, 2022)], set())
    assert "median of abc_0 jumps: 500 in abc2021.csv" in warning


def test_a_record_holds_names_that_are_not_utf_8():
    stored = RunRecord(name="t", run="r", status="failed", error="caf\udce9.csv: no such file").to_json()
    assert typed(json.loads(stored)).error == "caf\udce9.csv: no such file"


def test_the_summary_shows_a_title_that_was_left_out_but_no_plain_header(project):
    table, var_map = "k,x\n1,2\n3,4\n", ["k,k,int,", "x,x,int,"]
    assert "Left out" not in project.run({"a.csv": table}, var_map).failed(0).text
    project.run({"a.csv": f"Sales of 2020\n{table}"}, var_map).failed(0, "Left out", "a.csv, line 1: Sales of 2020")
