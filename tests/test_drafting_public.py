"""`processor init` and a run, with no edit, on real deliveries. The right values were computed with other readers."""

import datetime
import shutil

import polars as pl
import pytest

import processor


def drafted(project, folder, doubts=0):
    said = project.command("init", folder).failed(0).text
    assert said.count("REVIEW") == doubts, said
    return processor.run(f"{folder.name}.yaml").to_polars()


@pytest.mark.parametrize(
    ("folder", "doubts", "rows", "sums"),
    [
        ("deliveries/offenses_by_city", 0, 9_395, {"violent_crime": 912_149}),
        ("deliveries/bundestag", 0, 299, {"die_linke_zweitstimmen_endgultig": 4_297_270}),
        ("deliveries/nhanes", 0, 19_225, {"ridageyr": 635_798, "dpq020": 3_620}),
        ("deliveries/homicide_reports", 3, 13_844, {"v7": 10_695_158_139}),
        ("deliveries/life_expectancy", 0, 4_656, {"value_numeric": 219_738}),
        ("travis_appraisal", 2, 229, {"num_records": 2_811_073}),
    ],
)
def test_rows_and_sums(project, public, folder, doubts, rows, sums):
    table = drafted(project, public / folder, doubts)
    assert (table.height, {name: round(table[name].sum()) for name in sums}) == (rows, sums)


def test_daily_cases(project, public):
    table = drafted(project, public / "deliveries/daily_cases", doubts=3)
    assert (table.height, table["confirmed"].sum(), table["file_date"].n_unique()) == (21_511, 62_184_261, 61)
    assert table["file_date"].max() == datetime.date(2020, 11, 9)


def test_overdose_deaths(project, public):
    table = drafted(project, public / "deliveries/overdose_deaths")
    assert (table.height, table["deaths"].sum()) == (336, 231_871)
    assert set(table["file_kind"]) == {"cocaine", "fentanyl", "heroin", "rxopioids"}


@pytest.mark.parametrize("is_alone", [True, False])
def test_precinct_results(project, public, is_alone):
    folder = public / "deliveries/precinct_results"
    if is_alone:
        (project.folder / "president").mkdir()
        shutil.copy(next(folder.glob("*president*")), folder := project.folder / "president")
    table = drafted(project, folder)
    votes = table if is_alone else table.filter(file_kind="president")
    assert (votes.height, votes["candidate"].n_unique(), votes["votes"].sum()) == (432 * 7, 7, 344_360)
    assert votes["county"].n_unique() == 53


def test_vaccinations(project, public):
    table = drafted(project, public / "deliveries/vaccinations", doubts=2)
    assert (table.height, table.filter(names="Alabama")["mmr_2009_10"].item()) == (51, 94.0)


def test_nyc_sales(project, public):
    table = (
        drafted(project, public / "nyc_sales").group_by("file_year", "file_kind").agg(pl.len(), pl.sum("sale_price"))
    )
    assert sorted(table.rows()) == [
        (2015, "bronx", 6_736, 4_482_582_017),
        (2019, "bronx", 8_269, 5_541_630_136),
        (2019, "statenisland", 8_371, 3_479_918_778),
        (2021, "bronx", 7_692, 6_286_765_326),
        (2023, "bronx", 5_920, 4_572_375_098),
    ]


def test_nsfg(project, public):
    table = drafted(project, public / "nsfg")
    assert (table.height, (table["outcome"] == 1).sum()) == (13_593, 9_148)


def test_jail_census(project, public):
    table = drafted(project, public / "jail_census")
    assert (table.height, *((table["race"] == race).sum() for race in "BWH")) == (60_046, 35_816, 23_120, 392)


def test_parcels_dbf(project, public):
    table = drafted(project, public / "parcels_dbf")
    assert table.height == table["loc_id"].n_unique() == 13_541
