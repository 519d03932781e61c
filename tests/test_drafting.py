"""`processor init` on made-up folders, each followed by a run with no edit."""

import datetime
import json
import random
from dataclasses import dataclass

import polars as pl
import pytest

import processor
import samples
from conftest import REPOSITORY, read_csv, workbook
from processor.drafting import surveying

COUNTIES = ["Oak", "Elm", "Ash", "Fir", "Yew", "Pine", "Birch", "Cedar", "Maple", "Larch"]


@dataclass
class Drafted:
    table: pl.DataFrame
    var_map: dict
    said: str

    @property
    def reviews(self):
        return [line for line in self.said.splitlines() if "REVIEW" in line]

    def doubts(self, *words):
        assert any(all(word in review for word in words) for review in self.reviews), self.said
        return self

    def is_sure(self):
        assert not self.reviews
        return self


def init(project, files, *options):
    for name, content in files.items():
        project.write(f"data/{name}", content)
    return project.command("init", "data", *options).failed(0, "Next: processor data.yaml").text


def drafted(project, files, *options):
    said = init(project, files, *options)
    header, *rows = read_csv("data_var_map.csv")
    table = processor.run("data.yaml").to_polars()
    assert f"A run gives {table.height:,} row" in said
    written = (project.folder / "data.yaml").read_text() + (project.folder / "data_var_map.csv").read_text()
    assert ("REVIEW" in written) == ("REVIEW" in said)
    return Drafted(table, {row[0]: dict(zip(header, row, strict=True)) for row in rows}, said)


def csv(*rows, delimiter=","):
    return "".join(delimiter.join(map(str, row)) + "\n" for row in rows)


def figures(seed, columns=2, names=COUNTIES):
    chance = random.Random(seed)
    return [[name, *(chance.randint(100, 9999) for _ in range(columns))] for name in names]


def sums(rows):
    return [sum(column) for column in list(zip(*rows, strict=True))[1:]]


# Types


def test_types_lose_nothing(project):
    header = ["Case No", "Ward", "Zip", "Number", "Price", "Long", "Day", "Mixed", "Open", "Side", "Term", "=Sum"]
    rows = [
        [
            n,
            f"0{n % 9}",
            30114,
            n,
            f"${n},000.50",
            10**17 + n,
            f"{n}/1/2020",
            n,
            "Yes",
            "N",
            f"200{n % 3}-0{n % 3 + 1}",
            "-",
        ]
        for n in range(1, 30)
    ]
    rows[-1][3], rows[-1][7], rows[-1][8] = "-", "12A", "No"
    found = drafted(project, {"a.csv": samples.delimited(header, rows)}).doubts("mixed", '"12A"')
    kinds = "string string string int float string date string bool string string string"
    assert [row["data_type"] for row in found.var_map.values()] == kinds.split()
    assert (found.table["number_flag"][-1], found.table["sum"][0], "'=Sum" in found.var_map) == ("-", "-", True)


def test_what_stands_for_a_number_is_flagged(project):
    rows = [["Oak", '"1,200"', 5], ["Elm", "Suppressed", -999], ["Ash", "7**", 8], ["Fir", "<5", 9]]
    found = drafted(project, {"a.csv": csv(["county", "deaths", "age"], *rows)}).doubts("age", "-999")
    assert found.table.drop("county").rows() == [
        (1200, None, 5, None),
        (None, "Suppressed", None, "-999"),
        (7, "**", 8, None),
        (None, "<5", 9, None),
    ]


def test_an_estimate_keeps_its_interval_and_a_share_is_a_fraction(project):
    found = drafted(project, {"a.csv": "county,rate,share\nOak,5.2 (4.1-6.0),14%\nElm,7 (6.5-7.5),9%\n"}).is_sure()
    assert found.table.row(0) == ("Oak", 5.2, "5.2 (4.1-6.0)", 0.14)


def test_the_trial_keeps_unclear_dates_as_text(project):
    files = {"a.csv": "id,day,born\n1,3/4/2020,1/25/24\n2,5/6/2020,1/26/39\n3,5/7/2020,1/26/45\n"}
    found = drafted(project, files).doubts("day", "two ways").doubts("born", "century")
    assert found.table.row(0) == ("1", "3/4/2020", "1/25/24")


def test_european_numbers(project):
    text = "AGS;Einwohner;Fläche;Tag\n01001;89.934;56,73;31.12.2020\n01002;246.601;118,65;31.12.2020\n"
    found = drafted(project, {"kreise.csv": text.encode("cp1252")}).is_sure()
    assert found.table.row(0) == ("01001", 89934, 56.73, datetime.date(2020, 12, 31))


def test_points_that_may_be_thousands_are_doubted(project):
    found = drafted(project, {"a.csv": "Kreis;Einwohner\nA;950\nB;1.234\nC;12.001\nD;3.500\n"}).doubts("thousands")
    assert found.table["einwohner"].to_list() == [950, 1234, 12001, 3500]


def test_a_late_value_of_a_long_file_decides_the_type(project, monkeypatch):
    monkeypatch.setattr(surveying, "_ROWS_OF_A_FILE", 300)
    rows = [[n, n, n, ""] for n in range(1000, 3000)]
    rows[1777] = ["007", "1.5", "Suppressed", 4]
    found = drafted(project, {"a.csv": csv("abcd", *rows)}).is_sure()
    assert found.table.row(1777) == ("007", 1.5, None, "Suppressed", 4)


# Rows


def test_a_title_with_commas_is_no_header(project):
    found = drafted(project, {"a.csv": "Made on Saturday, February 11, 2017\ncounty,n\nOak,12\nElm,25\nAsh,47"})
    assert found.is_sure().table.rows() == [("Oak", 12), ("Elm", 25), ("Ash", 47)]


def test_a_file_with_no_header_keeps_its_first_row(project):
    found = drafted(project, {"a.csv": "0,0\n0.01,0\n0.02,0\n0.03,0.5\n"}).doubts("no header")
    assert found.table["column_1"].to_list() == [0, 0.01, 0.02, 0.03]


def test_labels_written_once_are_filled_down(project):
    rows = [[county if sex == "M" else "", sex, 5] for county in COUNTIES for sex in "MF"]
    found = drafted(project, {"a.csv": csv(["County", "Sex", "N"], *rows)}).is_sure()
    assert found.table["county"].to_list() == [county for county in COUNTIES for _ in "MF"]


def test_blanks_among_ordinary_values_stay_blank(project):
    text = "Province,Country,N\nAnhui,China,1\nHubei,China,4\nHunan,China,2\n,Japan,2\n,Korea,1\n"
    assert drafted(project, {"a.csv": text}).is_sure().table["province"].null_count() == 2


def test_sections_are_kept_and_subtotals_are_not(project):
    north, south = figures(1)[:5], figures(1)[5:]
    rows = [
        ["NORTH", "", ""],
        *north,
        ["Subtotal", *sums(north)],
        ["SOUTH", "", ""],
        *south,
        ["Subtotal", *sums(south)],
    ]
    found = drafted(project, {"a.csv": csv(["Name", "A", "B"], *rows)}).is_sure()
    assert found.table["section"].to_list() == ["NORTH"] * 5 + ["SOUTH"] * 5


@pytest.mark.parametrize("columns", [1, 2])
def test_a_total_named_after_its_whole_is_left_out(project, columns):
    rows = figures(2, columns)
    found = drafted(project, {"a.csv": csv(["Area", *"AB"[:columns]], ["Freedonia", *sums(rows)], *rows)})
    assert found.is_sure().table["area"].to_list() == COUNTIES


def test_a_wrong_total_is_skipped_and_doubted(project):
    rows = figures(3)
    found = drafted(project, {"a.csv": csv(["Area", "A", "B"], *rows, ["Total", sums(rows)[0] + 7, sums(rows)[1]])})
    assert found.doubts("Total prints").table["a"].sum() == sums(rows)[0]


def test_a_whole_that_recurs_is_doubted(project):
    rows = [[*row, year] for year in (2019, 2020) for row in [*figures(year), ["Freedonia", *sums(figures(year))]]]
    drafted(project, {"a.csv": csv(["Area", "A", "B", "Year"], *sorted(rows))}).doubts("Freedonia", "twice")


def test_a_country_and_its_regions_above_the_states_are_skipped(project):
    states = [[name + letter, a * 100, b * 100] for letter in "ab" for name, a, b in figures(ord(letter))]
    regions = [[name, *sums(states[place::4])] for place, name in enumerate(["North", "East", "South", "West"])]
    rows = [["Freedonia", *sums(states)], *regions, *states, ["Far Isle", 5, 6]]
    found = drafted(project, {"a.csv": csv(["Area", "A", "B"], *rows)}).doubts("North, East")
    assert found.table["a"].sum() == sums(states)[0] + 5


def test_a_broken_record_still_stops_the_run(project):
    said = init(project, {"a.csv": "a,b,c\n1,2,3\n4,5,6,7\n8,9,10\n1,2,4\n"})
    assert "REVIEW: the run will stop at 1 problem, first in a.csv, line 3" in said
    project.command("data.yaml").failed(1, "wrong number of fields")


# Columns


def test_years_as_columns_become_rows(project):
    header = ["Name", *(f"{measure}{year}" for measure in ("POP", "BIRTHS") for year in (2010, 2011, 2012))]
    found = drafted(project, {"a.csv": csv(header, ["Oak", 1, 2, 3, 4, 5, 6], ["Elm", 7, 8, 9, 1, 2, 3])}).is_sure()
    assert found.table.columns == ["name", "year", "pop", "births"]
    assert found.table.rows()[:4] == [
        ("Oak", 2010, 1, 4),
        ("Oak", 2011, 2, 5),
        ("Oak", 2012, 3, 6),
        ("Elm", 2010, 7, 1),
    ]


def test_years_over_flagged_figures_are_a_header(project):
    rows = [[f"NR,F,{name}", f"{a} p", b, ":"] for name, a, b in figures(4)]
    found = drafted(project, {"a.tsv": csv(["unit,sex,geo", 2019, 2018, 2017], *rows, delimiter="\t")}).is_sure()
    assert found.table.select("year", "value_flag").rows()[:3] == [(2019, "p"), (2018, None), (2017, ":")]


def test_candidates_become_rows_but_the_sexes_do_not(project):
    def returns(seed, *names):
        rows = figures(seed, len(names), [f"Ward {seed}{n}" for n in range(4)])
        return csv(["Precinct", *names, "Total"], *([*row, sum(row[1:])] for row in rows))

    found = drafted(project, {"mayor.csv": returns(1, "Lee", "Kim"), "clerk.csv": returns(2, "Roe", "Doe", "Poe")})
    assert (found.is_sure().table.columns, found.table.height) == (["precinct", "candidate", "votes", "file_kind"], 20)
    project.write("people/a.csv", returns(3, "Male", "Female"))
    project.command("init", "people").failed(0, "4 rows of 4 columns")


def test_respelled_headers_are_one_column(project):
    files = {
        "2019/report.csv": csv(["County", "Cases", "Pop 2019"], *figures(1)),
        "2020/report.csv": csv(["COUNTY", "Case Count", "Pop 2020"], *figures(2)),
    }
    found = drafted(project, files).doubts('"Case Count"', "taken to be")
    assert found.table.columns == ["county", "cases", "pop", "file_year"] and len(found.reviews) == 1
    assert found.table["cases"].null_count() == found.table["pop"].null_count() == 0


@pytest.mark.parametrize(
    "names", [("# Positive", "% Positive"), ("Preliminary", "Locally acquired"), ("Male", "Female"), ("HRAGE", "HRAGZ")]
)
def test_other_headers_stay_apart_whatever_their_values(project, names):
    files = {
        f"{year}.csv": csv(["Area", "N", name], *figures(1)) for year, name in zip((2019, 2020), names, strict=True)
    }
    found = drafted(project, files).doubts("kept apart")
    assert [column.null_count() for column in found.table] == [0, 0, 10, 10, 0]


def test_like_proposes_another_countys_names(project):
    project.write("cobb.csv", "old_name,new_name,data_type\nPARCEL_NO,parcel_id,string\nSALEPRICE,price,float\n")
    found = drafted(project, {"a.csv": "Parcel No,Sale Price Amt,Other\n1,2,3\n"}, "--like", "cobb.csv")
    assert found.table.schema == {"parcel_id": pl.String, "price": pl.Float64, "other": pl.Int64}
    assert "REVIEW" in found.var_map["Sale Price Amt"]["review"] and not found.var_map["Parcel No"]["review"]


# Files and sheets


def test_documents_and_other_formats_are_named_and_left_out(project):
    rows = [["name", "pop", "hh"], *figures(5)]
    files = {
        "data.csv": csv(*rows),
        "data.xlsx": workbook({"data": rows}),
        "data (1).csv": csv(*rows),
        "README.txt": "About this data\n\nIt was made by us, in 2020, for you.\nAsk us, please.\n",
        "fields.csv": "variable,type,meaning\nname,c,County\npop,n,Population\nhh,n,Households\n",
    }
    found = drafted(project, files).is_sure()
    assert (found.table.shape, found.var_map["hh"]["description"]) == ((10, 3), "Households")
    assert all(f"left out: {name}" in found.said for name in files if name != "data.csv")


def test_a_workbook_of_another_name_is_not_read_twice(project):
    rows = [[name, a, b / 10] for name, a, b in figures(5)]
    files = {
        "export.csv": csv("cab", *([c, f'"{a:,}"', f"{b:.2f}"] for c, a, b in rows)),
        "Tables.xlsx": workbook({"s": [list("cab"), *rows]}),
    }
    assert drafted(project, files).doubts("the same records").table.height == 10


def test_a_long_table_is_no_codebook(project):
    rows = [[name, measure, a] for measure in ("deaths", "births") for name, a, _ in figures(len(measure))]
    files = {"long.csv": csv(["county", "measure", "value"], *rows), "sums.csv": "deaths,births\n1,2\n"}
    assert drafted(project, files).table.height == 20


def test_a_draft_may_lie_in_the_folder_itself(project):
    for seed, name in enumerate(("oak", "elm")):
        project.write(f"{name}.csv", csv("cab", *figures(seed)))
    project.command("init", ".").failed(0, "20 rows")
    (config,) = project.folder.glob("*.yaml")
    assert [processor.run(config).to_polars().height for _ in range(2)] == [20, 20]


def test_a_row_of_labels_gives_the_descriptions(project):
    rows = [[f"0500000US0100{n}", name, a] for n, (name, a, _) in enumerate(figures(6))]
    text = csv(["GEO_ID", "NAME", "B01_001E"], ["Geography", "Area Name", "Estimate!!Total"], *rows)
    found = drafted(project, {"acs.csv": text}).is_sure()
    assert (found.table.height, found.var_map["B01_001E"]["description"]) == (10, "Estimate!!Total")


def test_a_file_of_all_years_is_not_counted_again(project):
    files = {f"sales_{year}.csv": csv("cab", *figures(year)) for year in (2019, 2020)}
    found = drafted(project, files | {"sales_all.csv": csv("cab", *figures(2019), *figures(2020))})
    assert found.is_sure().table["file_year"].to_list() == [2019] * 10 + [2020] * 10


def test_sheets_that_repeat_the_figures_are_left_out(project):
    rows, header = figures(7, names=[f"Ward {letter}" for letter in "ABCDEF"]), ["Ward", "Yes", "No"]
    sheets = {
        "Oak": [header, *rows[:3]],
        "Elm": [header, *rows[3:]],
        "District 1": [header, *rows[::2]],
        "District 2": [header, *rows[1::2]],
        "Notes": [["About"], ["These are the figures for all the wards in which we have any."]],
    }
    found = drafted(project, {"returns.xlsx": workbook(sheets)}).is_sure()
    assert (found.table["yes"].sum(), set(found.table["sheet"])) == (sums(rows)[0], {"Oak", "Elm"})


def test_a_sheet_that_goes_on_without_a_header(project):
    book = workbook({"Sheet1": [["id", "amt"], ["a", 10], ["b", 20]], "Sheet2": [["c", 30], ["d", 40]]})
    assert drafted(project, {"a.xlsx": book}).doubts("no header").table["amt"].to_list() == [10, 20, 30, 40]


def test_a_row_that_is_part_of_another_is_doubted(project):
    drafted(project, {"a.csv": "county,n\nOak,12\nElm,25\nof which urban,9\nAsh,47\n"}).doubts("of which urban")


def test_tables_on_one_sheet_keep_their_titles(project):
    rows = [
        ["Table 1. Men"],
        ["County", "A", "B"],
        *figures(1),
        [],
        ["Table 2. Women"],
        ["County", "A", "B"],
        *figures(2),
    ]
    found = drafted(project, {"a.xlsx": workbook({"s": rows})}).is_sure()
    assert found.table["title"].unique(maintain_order=True).to_list() == ["Table 1. Men", "Table 2. Women"]


@pytest.mark.parametrize(
    ("names", "values"),
    [
        (["01-22-2020.csv", "02-03-2020.csv"], [(datetime.date(2020, 1, 22),), (datetime.date(2020, 2, 3),)]),
        (["2019_oak.csv", "2020_elm.csv"], [(2019, "oak"), (2020, "elm")]),
        (["2019/a 2019.csv", "2020/a 2020.csv"], [(2019,), (2020,)]),
        (["heroin (new).csv", "it's (new).csv"], [("heroin",), ("it's",)]),
    ],
)
def test_what_only_the_path_says_is_a_column(project, names, values):
    found = drafted(project, {name: f"area,n\nOak,{number}\n" for number, name in enumerate(names)}).is_sure()
    assert found.table.drop("area", "n").rows() == values


def test_a_fixed_width_file_finds_its_layout(project):
    files = {"da01.txt": "AB0012\nCD0340\n", "setup.dct": "_column(1) str2 s %2s\n_column(3) int i %4f"}
    assert drafted(project, files).is_sure().table.rows() == [("AB", 12), ("CD", 340)]


def test_columns_that_are_lined_up_need_no_layout(project):
    text = "# A comment\n# and, another\n# year month mean\n" + "".join(
        f"  2000 {n:3} {n * 9.5:7}\n" for n in range(1, 13)
    )
    table = drafted(project, {"co2.txt": text}).is_sure().table
    assert (table.columns, table.row(-1), table.height) == (["year", "month", "mean"], (2000, 12, 114), 12)


def test_a_file_of_just_a_header_names_the_columns(project):
    files = {"header.csv": "NAME,X,A,B\n", "cn.txt": csv(*([c, "", a, b] for c, a, b in figures(1)), delimiter="|")}
    table = drafted(project, files).is_sure().table
    assert (table.columns, table.height) == (["name", "x", "a", "b"], 10)


def test_extracts_that_overlap_are_doubted(project):
    files = {"annual.csv": csv("cab", *figures(1)[:8]), "rolling.csv": csv("cab", *figures(1)[3:])}
    drafted(project, files).doubts("share 5 whole rows", "overlap")


def test_geojson_gives_its_features(project):
    features = [{"type": "Feature", "properties": {"name": name, "n": a}} for name, a, _ in figures(1)]
    found = drafted(project, {"a.geojson": json.dumps({"type": "FeatureCollection", "features": features})})
    assert found.is_sure().table["name"].to_list() == COUNTIES


# Merges


def test_cherokee_keeps_one_row_for_each_parcel_and_year(project):
    ran = project.command("init", REPOSITORY / "sample_data/cherokee")
    ran.failed(0, "merged on parcel_no", "d_accsry.txt: another table", "would repeat")
    table = processor.run("cherokee.yaml").to_polars()
    assert table.n_unique(["parcel_no", "taxyr"]) == table.height == 44 + 46 + 48
    assert (table["zip"].dtype, table["totalacres"].dtype, table["sale_date"].dtype) == (pl.String, pl.Float64, pl.Date)


def test_a_new_year_needs_no_edit_and_shared_columns_do_not_clash(project):
    def year(number):
        parcels, owners = [[f"P{n}", f"a{n}", n] for n in range(9)], [[f"P{n}", f"b{n}"] for n in range(7)]
        return {
            f"parcels_{number}.csv": csv(["pin", "name", "acres"], *parcels),
            f"owners_{number}.csv": csv(["PIN", "name"], *owners),
        }

    table = drafted(project, year(2020) | year(2021)).is_sure().table
    assert (table.columns, table.height) == (["pin", "name", "acres", "file_year", "owners_name"], 18)
    for name, content in year(2022).items():
        project.write(f"data/{name}", content)
    assert processor.run("data.yaml").to_polars().height == 27


def test_long_files_in_different_orders_are_merged(project, monkeypatch):
    monkeypatch.setattr(surveying, "_ROWS_OF_A_FILE", 300)
    ids = list(range(10_000, 20_000))
    some = random.Random(1).sample(ids, 8000)
    files = {
        "parcels.csv": csv(["pin", "acres", "use"], *([pin, pin % 7, "R"] for pin in ids)),
        "values.csv": csv(["pin", "value"], *([pin, pin * 2] for pin in some)),
    }
    table = drafted(project, files).is_sure().table
    assert (table.height, table["value"].sum()) == (10_000, 2 * sum(some))


def test_lookups_are_joined_to_the_facts(project):
    orders = [[n, n % 3 + 1, f"S{n % 2}", n * 10] for n in range(1, 21)]
    files = {
        "orders.csv": csv(["order_id", "product_id", "store", "amount"], *orders),
        "products.csv": csv(["id", "name"], *enumerate(COUNTIES[:5], 1)),
        "stores.csv": csv(["code", "town"], ["S0", "Ayr"], ["S1", "Ely"], ["S2", "Rye"]),
    }
    table = drafted(project, files).is_sure().table
    assert (table.height, table.row(0)) == (20, ("1", "2", "S1", 10, "Elm", "Ely"))


def test_measures_of_the_same_places_go_side_by_side(project):
    def measure(name, seed):
        return csv(
            ["county", "year", name], *([c, year, a] for year in (2019, 2020) for c, a, _ in figures(seed + year))
        )

    found = drafted(project, {"deaths.csv": measure("deaths", 1), "people.csv": measure("people", 50)}).is_sure()
    assert (found.table.columns, found.table.height) == (["county", "year", "deaths", "people"], 20)


def test_sheets_are_merged_and_keep_a_shared_header_apart(project):
    facts = [[f"K{a % 3}", name, a] for name, a, _ in figures(1)]
    sheets = {
        "Data": [["code", "name", "n"], *facts],
        "Codes": [["code", "name"], *([f"K{n}", "xyz"[n]] for n in range(3))],
    }
    table = drafted(project, {"a.xlsx": workbook(sheets)}).is_sure().table
    assert table.select("name", "codes_name").rows() == [(name, "xyz"[a % 3]) for _, name, a in facts]


def test_a_column_that_is_unique_by_chance_is_no_key(project):
    files = {"north.csv": "booking,race,days\nN1,B,3\nN2,W,4\nN3,H,9\n", "south.csv": "id,race,x\n71,W,a\n72,B,b\n"}
    assert drafted(project, files).doubts("left out: south.csv").table.shape == (3, 3)


def test_keys_that_are_spelled_differently_are_doubted(project):
    others = [[name.replace("Oak", "Oke"), b] for name, _, b in figures(2)]
    files = {"a.csv": csv(["county", "deaths"], *figures(1, 1)), "b.csv": csv(["county", "people"], *others)}
    drafted(project, files).doubts("keys that the other lacks")


def test_an_unrelated_table_is_left_out_and_doubted(project):
    found = drafted(project, {"a.csv": csv("cab", *figures(1)), "b.csv": "p,q\n1,2\n"}).doubts("left out: b.csv")
    assert found.table.shape == (10, 3)


@pytest.mark.parametrize("seed", range(8))
def test_ordinary_folders_come_through_whole_and_undoubted(project, seed):
    chance, files, total = random.Random(seed), {}, 0
    for year in range(2015, 2015 + chance.randint(1, 4)):
        rows = [
            [f"{chance.randint(0, 99999):05}", chance.choice(COUNTIES), chance.randint(1, 9000), f"{year}-03-{day}"]
            for day in range(10, chance.randint(13, 29))
        ]
        total += sum(row[2] for row in rows)
        rows = [["Permit", "County", "Fee", "Issued"], *rows]
        is_workbook = chance.random() < 0.4
        files[f"permits{year}.{'xlsx' if is_workbook else 'csv'}"] = (
            workbook({"s": rows}) if is_workbook else csv(*rows)
        )
    table = drafted(project, files).is_sure().table
    assert (table["fee"].sum(), table["issued"].dtype) == (total, pl.Date)


def test_init_overwrites_and_publishes_nothing(project):
    project.write("data/a.csv", "a,b\n1,2\n")
    mine = project.write("data_var_map.csv", "mine")
    project.command("init", "data").failed(2, "overwrites nothing")
    assert mine.read_text() == "mine" and not (project.folder / "data.yaml").exists()
    project.command("init", "data", "--output", "drafts").failed(0)
    assert sorted(path.name for path in (project.folder / "drafts").iterdir()) == ["data.yaml", "data_var_map.csv"]


def test_a_state_below_its_nation_and_above_its_counties_is_a_doubt(project):
    counts = [113 + 37 * number for number in range(len(COUNTIES))]
    rows = [("Freedonia", 91_733), ("Westland", sum(counts)), *zip(COUNTIES, counts, strict=True)]
    text = "area,people\n" + "".join(f"{area},{people}\n" for area, people in rows)
    drafted(project, {"a.csv": text}).doubts('"Westland"', "sum up")


def test_a_table_as_r_writes_it_with_spaces(project):
    text = '"cases" "rate"\n"Oak Hill" 12 1.5\n"Elm" 25 2.5\n"Ash" 47 0.5\n'
    assert drafted(project, {"a.txt": text}).table.row(0) == ("Oak Hill", 12, 1.5)


def test_remarks_below_a_table_do_not_make_its_header_a_record(project):
    text = (
        "see,also,,\nname,age,kind,born\nAnn,61,a,1950-01-02\nBo,35,b,1985-03-04\nCy,47,a,1970-05-06\n,checked by,,\n"
    )
    project.write("a.csv", text)
    (table,) = processor.read(project.folder / "a.csv")
    assert table.to_polars().row(0)[0] == "Ann"
