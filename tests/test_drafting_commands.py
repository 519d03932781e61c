"""The commands that look before a run: peek, check and fields."""

import json

import pytest

from conftest import REPOSITORY


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("a.csv", ["format: csv", "delimiter: ;", "header: row 3", "Price   float", "007"]),
        ("cherokee/digest2020-Cherokee/d_real.txt", ["format: fixed-width", "d_real_fdf.txt", "TOTALACRES"]),
        ("cherokee/digest2020-Cherokee/d_real_fdf.txt", ["a fixed-width layout", "11 fields, in records of 84"]),
    ],
)
def test_peek(project, name, words):
    project.write("a.csv", "Title\n\nId;Price\n007;1,5\n")
    project.command("peek", name if name == "a.csv" else REPOSITORY / "sample_data" / name).failed(0, *words)


def test_peek_names_the_tables_that_it_does_not_show(project):
    project.write("a.html", "<table><tr><th>a<th>b<tr><td>1<td>2</table>" * 22)
    project.command("peek", "a.html").failed(0, "and 2 more tables")


def test_check_says_what_will_happen_and_writes_nothing(project):
    ran = project.command("check", REPOSITORY / "configs/cherokee.yaml", "--output", "out")
    ran.failed(
        0,
        "joins these on parcel_id and tax_year",
        "2021: digest2021-Cherokee/d_owner.txt",
        "owner_name (string): OWNER_NAME in",
    )
    assert not (project.folder / "out").exists() and "is null" not in ran.text


def test_check_lists_every_mistake_that_it_can_see(project):
    files = {"a.csv": "id,SALE_PRICE_AMT\n1,abc\n", "b.csv": "other,v\n1,2\n", "c.csv": "x\n1\n"}
    operations = "s: {type: append, files: {a.csv: , c.csv: , zzz: }}\nm: {type: merge, key: id, files: {s: , b.csv: }}"
    project.set_up(files, ["id,id,,", "SALEPRICE,price,int,", "v,v,,", "w,w,itn,"], operations)
    ran = project.command("check", "config.yaml")
    ran.failed(
        2,
        '"zzz" matches no file',
        '"itn"',
        "c.csv, line 1",
        'b.csv has no column for the key "id"',
        "SALE_PRICE_AMT,price",
    )


def test_fields_needs_no_data(project):
    found = json.loads(project.command("fields", REPOSITORY / "configs", "--field", "gender", "--json").text)
    assert [supply["config"] for supply in found] == [
        "cases",
        "jail_census",
        "jail_counts",
        "jail_rosters",
        "line_lists",
        "nhanes",
    ]
    project.command("fields", REPOSITORY / "configs/nyc_sales.yaml").failed(0, "sale_price", "SALE PRICE")
