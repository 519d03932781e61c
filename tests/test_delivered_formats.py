"""Real deliveries in SAS transport, setup-file and XML form, against values that another reader computed."""

import pytest

import processor
from conftest import REPOSITORY

CONFIGS = REPOSITORY / "configs" / "public"


@pytest.fixture
def table_of(project, public):
    def run(name, config=None):
        root = public / "deliveries" / name
        return processor.run(config or CONFIGS / f"{name}.yaml", root_path=root, output="out").to_polars()

    return run


def test_nhanes(table_of):
    table = table_of("nhanes")
    assert (table.height, table["age"].sum(), table["feeling_down"].sum()) == (19_225, 635_798, 3620)


@pytest.mark.parametrize("setup", ["sas", "sps"])
def test_homicide_reports_by_each_setup_file(table_of, project, setup):
    text = (CONFIGS / "homicide_reports.yaml").read_text(encoding="utf-8")
    text = text.replace(r"\.sas$'", rf"\.{setup}$'").replace("../..", REPOSITORY.as_posix())
    table = table_of("homicide_reports", project.write("codes.yaml", text))
    assert (table.height, table["population"].sum(), table["weapon"][0]) == (13_844, 10_695_158_139, "11")
    project.write("map.csv", "old_name,new_name,data_type,source_file\nV27,weapon,string,all\n")
    text = text.replace("$' }", "$', labels: true }").replace(
        f"{REPOSITORY.as_posix()}/var_maps/public/homicide_reports", "map"
    )
    assert table_of("homicide_reports", project.write("labels.yaml", text))["weapon"][0].endswith("type not stated")


def test_life_expectancy(table_of):
    table = table_of("life_expectancy")
    assert (table.height, table["years"].sum()) == (4656, 219_738)
    assert table.row(1) == (4209598, "WHOSIS_000001", "AND", 2000, "BTSX", 80.0)
