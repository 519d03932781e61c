"""Real files, against the values that their publishers printed or that another reader computed."""

import re
import shutil

import polars as pl
import pytest

import processor
from conftest import REPOSITORY

NYC = [
    (6736, 4_482_582_017),
    (8269, 5_541_630_136),
    (8371, 3_479_918_778),
    (7692, 6_286_765_326),
    (5920, 4_572_375_098),
]


@pytest.fixture
def run(project, public):
    return lambda config, folder: processor.run(
        REPOSITORY / "configs" / config, root_path=public / folder, output="out"
    )


def sums(table, by, *columns):
    return [row[1:] for row in table.group_by(by, maintain_order=True).agg(pl.len(), pl.sum(*columns)).rows()]


def counts(column):
    return dict(column.value_counts().rows())


def test_nyc_sales(run):
    result = run("nyc_sales.yaml", "nyc_sales")
    assert (sums(result.to_polars(), "file", "sale_price"), result.record["drift"]) == (NYC, [])


def test_nyc_sales_from_a_draft(project, public):
    project.command("init", public / "nyc_sales")
    result = processor.run("nyc_sales.yaml")
    assert (
        sums(result.to_polars(), pl.concat_str("file_year", "file_kind"), "sale_price"),
        result.record["drift"],
    ) == (NYC, [])
    assert result.to_polars()["zip_code"].dtype == pl.String


def test_travis(run):
    table = run("public/travis.yaml", "travis_appraisal").to_polars()
    assert (table.height, table["num_records"].sum()) == (229, 2_811_073)
    assert table.filter(entity_code="0A").select("num_records", "market_value").row(0) == (449_131, 267_443_527_611)


def test_travis_whole_is_the_same_through_either_layout(project, public):
    shutil.copytree(public / "travis_appraisal", "data", copy_function=shutil.copyfile)
    project.command("init", "data").failed(0, "139 columns")
    tables = [processor.run("data.yaml").to_polars()]
    project.write("data.yaml", (project.folder / "data.yaml").read_text().replace(".xlsx", ".pdf"))
    result = processor.run("data.yaml")
    assert any(file["file"].endswith(".pdf") for file in result.record["inputs"])
    assert result.to_polars().equals(tables[0]) and tables[0]["num_records"].cast(int).sum() == 2_811_073


def read(project, path, var_map, parser="default"):
    return project.run({path.name: path.read_bytes()}, var_map, parser=parser)


def test_nsfg(project, public):
    layout = (public / "nsfg/2002FemPreg.dct").as_posix()
    outcomes = read(
        project, public / "nsfg/2002FemPreg.dat.gz", ["outcome,o,int,", "finalwgt,w,float,"], f"{{layout: '{layout}'}}"
    ).column("o")
    assert (len(outcomes), outcomes.count("1")) == (13_593, 9148)


def test_parcels(project, public):
    ids = read(project, public / "parcels_dbf/M274TaxPar.dbf", ["LOC_ID,id,,", "SHAPE_Area,area,float,"]).column("id")
    assert len(ids) == len(set(ids)) == 13_541


def test_california(project, public):
    assert len(read(project, public / "jail_reports/ca.xls", ["Facility,facility,,", "Year,year,int,"]).rows) == 1437


def test_pennsylvania(project, public):
    parser = "{sheet: Pre-Sentenced, missing: N/R}"
    ran = read(project, public / "jail_reports/pa_2017.xlsx", ["County Name,county,,", "2017-01-31,held,int,"], parser)
    assert sum(int(cell or 0) for cell in ran.column("held")) == 20_193
    var_map = ["County Name,county,,", "Security Staff P/T,part_time,,"]
    ran = read(project, public / "jail_reports/pa_2017.xlsx", var_map, "{sheet: Facility}")
    assert ran.rows[1] == ["Allegheny *", "1"]


def test_the_word_layout(project, public):
    record = "AGENCY".ljust(110) + "42" + "03042020".ljust(188) + "MERIT".ljust(75) + "51000.50".rjust(15) + "092\n"
    layout = (public / "layouts/I155 File Layout_Nov_2013.docx").as_posix()
    var_map = [
        "Age,age,int,",
        "Last Salary Increase Action,action,,",
        "Current Salary / Last Salary,salary,float,",
        "Position County,county,,",
    ]
    ran = project.run({"a.txt": record}, var_map, parser=f"{{layout: '{layout}'}}")
    assert ran.rows == [["42", "MERIT", "51000.5", "092"]] and "it is 60 wide" in ran.text


def test_line_lists(run):
    result = run("public/line_lists.yaml", "line_lists")
    tallies = [
        pl.len(),
        *((pl.col(c) == v).sum().alias(v) for c, v in [("gender", "MALE"), ("gender", "FEMALE"), ("outcome", "DEATH")]),
    ]
    assert result.to_polars().group_by("place").agg(tallies).sort("place").rows() == [
        ("British Columbia", 1998, 954, 1039, 0),
        ("Hong Kong", 15_347, 7369, 7975, 216),
        ("Ontario", 15_381, 6392, 8848, 951),
    ]
    assert (result.to_polars()["age_max"].null_count(), result.record["unmapped"]["count"]) == (14, 0)


def test_jail_census(run):
    result = run("public/jail_census.yaml", "jail_census")
    table = result.to_polars()
    assert (table.height, table["race_raw_text"].null_count()) == (60_046, 0)
    assert [counts(table["race"])[race] for race in ("BLACK", "WHITE", "EXTERNAL_UNKNOWN")] == [35_816, 23_120, 104]
    assert table.filter(race_raw_text="H").select("race", "ethnicity").rows() == [(None, "HISPANIC")] * 392
    assert [(text["raw"], text["rows"]) for text in result.record["unmapped"]["texts"]] == [("x", 311)]


def test_jail_reports(run):
    table = run("public/jail_reports.yaml", "jail_reports").to_polars()
    georgia, florida, texas, texas_2003, kentucky = sums(
        table, "report", "population", "capacity", "pretrial_felons", "available_beds"
    )
    assert (georgia[:3], florida[:2], texas[3:], texas_2003[4], kentucky[1]) == (
        (159, 37_697, 48_073),
        (67, 52_388),
        (29_050, 20_315),
        7044,
        24_174,
    )
    dates = table.drop_nulls("report_date").unique("report", maintain_order=True)["report_date"].cast(pl.String)
    assert dates.to_list() == ["2018-06-07", "2018-01-01", "2017-12-01", "2003-10-01", "2018-12-20"]


def test_texas_2003_prints_a_wrong_total(project, public):
    ran = read(
        project,
        public / "jail_reports/tx_2003-10.pdf",
        ["Available Beds,beds,int,", "Federal,federal,int,"],
    )
    assert len(ran.failed(1, "prints 7042", "sum to 7044", "page 9").problems) == 1


def test_new_york(run):
    table = run("public/new_york_jails.yaml", "jail_reports").to_polars()
    assert table.filter(facility="Albany County Jail", measure="Census", month="2018-12")["people"].item() == 562
    assert set(counts(table["facility"]).values()) == {130}


def test_asheville_line_for_line(project, public, run):
    table = run("public/asheville.yaml", "asheville").to_polars()
    for expected in sorted((public / "asheville/expected").iterdir()):
        is_budget = expected.name.startswith("2016")
        raw = (
            public / "asheville/raw" / ("16-budget_data.csv" if is_budget else expected.name.replace("_processed", ""))
        )
        steps = REPOSITORY / f"configs/public/asheville_{'budget' if is_budget else 'actuals'}.lines.yaml"
        project.command("lines", raw, "lines.csv", "--instructions", steps)
        lines = expected.read_text().splitlines()[1:]
        assert (project.folder / "lines.csv").read_text().splitlines() == lines
        assert table.filter(ledger=f"raw/{raw.name}")["account"].to_list() == [line[:6] for line in lines]
    assert set(table.filter(fund="6100")["department_name"]) == {"Water"}


def delivery(project, folder, var_map, parser="default", pattern="*"):
    files = {path.name: path.read_bytes() for path in folder.glob(pattern)}
    return project.run(files, var_map, parser=parser)


def total(cells):
    return sum(int(cell or 0) for cell in cells)


def test_overdose_deaths(project, public):
    ran = delivery(project, public / "deliveries/overdose_deaths", ["Month Code,month,,", "Deaths,deaths,int,"])
    assert (len(ran.rows), total(ran.column("deaths"))) == (336, 231_871) and "were checked" in ran.text


def test_offenses_by_city(project, public):
    var_map = ["State,state,,", "City,city,,", "Violent crime,violent,int,"]
    ran = delivery(project, public / "deliveries/offenses_by_city", var_map, "{fill-down: State}")
    assert (len(ran.rows), total(ran.column("violent"))) == (9395, 912_149)
    assert not any(character.isdigit() for state in set(ran.column("state")) for character in state)


def test_bundestag_stops_at_the_states_and_gives_the_setting(project, public):
    folder, var_map = public / "deliveries/bundestag", ["Gebiet,g,,", "DIE LINKE Zweitstimmen Endgültig,votes,int,"]
    stopped = delivery(project, folder, var_map).failed(1, "Schleswig-Holstein", "equals the sum")
    setting = re.search("`(totals: .*?)`", stopped.text)[1]
    ran = delivery(project, folder, var_map, f"{{{setting}}}")
    assert (len(ran.rows), total(ran.column("votes"))) == (299, 4_297_270)


def test_vaccinations(project, public):
    [table, _] = processor.read(public / "deliveries/vaccinations/vaccinations.xlsx", skip="^HP 2020")
    assert (table.to_polars().shape, len(table.problems)) == ((51, 253), 0)
    assert re.search("MMR.*All kindergartners 2009-10$", table.columns[1]) and table.to_polars()[0, 1] == "94.0"


def test_a_stray_header_row_in_the_daily_cases(public):
    [table] = processor.read(public / "deliveries/daily_cases/02-04-2020.csv")
    assert [row.role for row in table.rows][:3] == ["header", "header", "record"]


def test_precinct_results(run):
    result = run("public/precinct_results.yaml", "deliveries/precinct_results")
    table = result.to_polars()
    president = table.filter(office="president")
    assert (table["office"].n_unique(), president.height, president["votes"].sum()) == (6, 432 * 7, 344_360)
    assert [file["reasons"]["printed total"] for file in result.record["ledger"]["files"]] == [53] * 6
