import json

import polars as pl
import pytest
import yaml

import processor
import samples
from conftest import REPOSITORY, read_csv


def drafted(project, files, *options):
    for name, content in files.items():
        project.write(f"data/{name}", content)
    project.command("init", "data", *options).failed(0, "Next: processor data.yaml")
    header, *rows = read_csv("data_var_map.csv")
    return processor.run("data.yaml").to_polars(), {row[0]: dict(zip(header, row, strict=True)) for row in rows}


def test_cherokee_is_merged_by_year(project):
    project.command("init", REPOSITORY / "sample_data/cherokee").failed(0, "merged by year on parcel_no, taxyr")
    (operation,) = yaml.safe_load((project.folder / "cherokee.yaml").read_text())["operations"].values()
    assert (operation["type"], len(operation["files"])) == ("merge", 5)
    table = processor.run("cherokee.yaml").to_polars()
    assert table.n_unique(["parcel_no", "taxyr"]) == 44 + 46 + 48
    assert (table["zip"].dtype, table["totalacres"].dtype, table["sale_date"].dtype) == (pl.String, pl.Float64, pl.Date)


def test_types_lose_nothing(project):
    header = ["Case No", "Ward", "Zip", "Count", "Price", "Long", "Day", "Unclear", "Mixed", "Open", "=Sum"]
    rows = [
        [n, f"0{n % 9}", 30114, n, f"${n},000.50", 10**17 + n, f"{n}/1/2020", "3/4/2020", n, "Yes", "-"]
        for n in range(1, 30)
    ]
    rows[-1][3], rows[-1][8] = "-", "12A"
    table, var_map = drafted(project, {"a.csv": samples.delimited(header, rows), "README.txt": "Some notes.\nAsk us."})
    kinds = "string string string int float string date string string bool string"
    assert [row["data_type"] for row in var_map.values()] == kinds.split()
    assert "REVIEW" in var_map["Unclear"]["review"] and "'=Sum" in var_map
    assert (table.height, table["sum"][0]) == (29, "-")


def test_drifting_headers_are_lined_up_and_marked(project):
    def year(number, *header):
        return samples.delimited(header, [[f"P{n}", n * number, f"owner {n}", f"{header[3]} {n}"] for n in range(20)])

    files = {
        "2020/sales.csv": year(1, "PARID", "SALEPRICE", "OWNER", "Roof"),
        "2021/sales.csv": year(1000, "parid", "SALE_PRICE_AMT", "GRANTEE", "Colour"),
    }
    table, var_map = drafted(project, files)
    assert table.columns == ["parid", "sale_price_amt", "grantee", "roof", "colour", "from_file"]
    assert table["grantee"].null_count() == table["sale_price_amt"].null_count() == 0
    assert "by its name" in var_map["SALEPRICE"]["review"] and "by its values" in var_map["OWNER"]["review"]
    assert 'may be "Roof"' in var_map["Colour"]["review"] and not var_map["parid"]["review"]


def test_a_new_year_needs_no_edit_and_shared_columns_do_not_clash(project):
    def year(number):
        parcels, owners = [[f"P{n}", f"a{n}", n] for n in range(9)], [[f"P{n}", f"b{n}"] for n in range(7)]
        return {
            f"parcels_{number}.csv": samples.delimited(["pin", "name", "acres"], parcels),
            f"owners_{number}.csv": samples.delimited(["PIN", "name"], owners),
        }

    table, _ = drafted(project, year(2020) | year(2021))
    assert (table.columns, table.height) == (["pin", "name", "acres", "owners_name", "file_year"], 18)
    for name, content in year(2022).items():
        project.write(f"data/{name}", content)
    assert processor.run("data.yaml").to_polars().height == 27


def test_unrelated_files_totals_and_sheets_still_run(project):
    files = {"it's (new).csv": "a,n\nx,1\nTotal,1\n", "other.xlsx": samples.xlsx(["Title"], [[], ["p", "q"], [1, 2]])}
    table, _ = drafted(project, files | {"d.txt": "AB12\n", "d.dct": "_column(1) str2 s %2s\n_column(3) int i %2f"})
    assert (table.height, table["i"].sum(), table["q"].sum()) == (3, 12, 2)


def test_like_proposes_another_countys_names(project):
    project.write("cobb.csv", "old_name,new_name,data_type\nPARCEL_NO,parcel_id,string\nSALEPRICE,price,float\n")
    table, var_map = drafted(project, {"a.csv": "Parcel No,Sale Price Amt,Other\n1,2,3\n"}, "--like", "cobb.csv")
    assert table.schema == {"parcel_id": pl.String, "price": pl.Float64, "other": pl.Int64}
    assert "REVIEW" in var_map["Sale Price Amt"]["review"] and not var_map["Parcel No"]["review"]


def test_init_overwrites_nothing(project):
    project.write("data/a.csv", "a,b\n1,2\n")
    mine = project.write("data_var_map.csv", "mine")
    project.command("init", "data").failed(2, "overwrites nothing")
    assert mine.read_text() == "mine" and not (project.folder / "data.yaml").exists()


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
    ]
    project.command("fields", REPOSITORY / "configs/nyc_sales.yaml").failed(0, "sale_price", "SALE PRICE")
