import pytest

from conftest import read_csv


def coded(project, texts, name, codes=(), files=None, var_map=()):
    project.write("codes.csv", "\n".join(["code_list,raw,value,source_file,target", *codes]))
    files = files or {"a.csv": "n,v\n" + "".join(f"{n},{text}\n" for n, text in enumerate(texts))}
    return project.run(files, [f"v,v,,,{name}", *var_map], head=",codes", extra="codes-path: codes.csv")


@pytest.mark.parametrize(
    ("name", "pairs"),
    [
        ("charge_degree", {"1": "FIRST", "1st": "FIRST", "first.": "FIRST", "4TH  DEGREE": "FOURTH", "5": ""}),
        ("gender", {"m": "MALE", "Female": "FEMALE", "other": "OTHER", "unknown": "EXTERNAL_UNKNOWN", "": ""}),
        ("us_state", {"georgia": "GA", "ny": "NY", "Puerto Rico": "PR"}),
        ("country", {"Namibia": "NA", "NA": "NA", "USA": "US", "united states of america": "US"}),
        ("custody_status", {"in custody": "IN_CUSTODY", "": "PRESENT_WITHOUT_INFO", "odd": ""}),
    ],
)
def test_built_in_lists_and_the_raw_text(project, name, pairs):
    assert coded(project, pairs, name).table == [["v", "v_raw_text"], *([value, raw] for raw, value in pairs.items())]


def test_a_jurisdiction_overrides_codes_path_which_overrides_the_built_in_list(project):
    files = {"a.csv": "v\nM\nF\nfemale\n", "b.csv": "v\nM\n"}
    ran = coded(project, [], "gender", ["gender,F,OTHER", "gender,m,FEMALE,b.csv"], files)
    assert ran.column("v") == ["MALE", "OTHER", "FEMALE", "FEMALE"]


def test_a_loose_match_keeps_signs_units_and_the_gap_between_digits(project):
    entries = {
        "1": "YES",
        "<5": "FEW",
        "A+": "PLUS",
        "B": "B",
        "1-4": "YOUNG",
        "5": "FIVE",
        "NA": "NATIVE",
        "/^9$/": "NINE",
    }
    same = {"1.": "YES", "< 5": "FEW", "a+": "PLUS", "(b)": "B", "1 – 4": "YOUNG", "na": "NATIVE", "9.": "NINE"}
    other = ["-1", "1-", ">5", "5%", "$5", ".5", "5+", "A-", "A", "B-", "14", "N/A", "n.a.", "-9"]
    ran = coded(project, [*same, *other], "k", [f"k,{raw},{value}" for raw, value in entries.items()])
    assert ran.column("v") == [*same.values(), *[""] * len(other)]


def test_texts_that_are_loosely_alike_match_only_exactly(project):
    ran = coded(project, ["m", "M", "m."], "unit", ["unit,m,MILLI", "unit,M,MEGA"])
    assert ran.column("v") == ["MILLI", "MEGA", ""]


def test_predicates_come_last_and_a_blank_value_ignores(project):
    ran = coded(project, ["fel-1", "felony x", "none"], "c", ["c,/^FEL/,FELONY", "c,FELONY X,X", "c,none,"])
    assert ran.column("v") == ["FELONY", "X", ""]
    assert "Unmapped" not in ran.text


def test_a_value_goes_to_its_own_field_only_where_that_is_unset(project):
    files = {"a.csv": "v,race\nB,\nB,W\nM,Hispanic\n"}
    ran = coded(project, [], "gender", ["gender,B,BLACK,,race"], files, ["race,race,,,race", ",ethnicity,,,ethnicity"])
    assert [ran.column(name) for name in ("v", "race", "ethnicity")] == [
        ["", "", "MALE"],
        ["BLACK", "WHITE", ""],
        ["", "", "HISPANIC"],
    ]


def test_a_file_without_the_status_column_is_present_without_info(project):
    ran = coded(project, [], "custody_status", files={"a.csv": "id\n1\n"}, var_map=["id,id,,,"])
    assert ran.column("v") == ["PRESENT_WITHOUT_INFO"]


def test_unmapped_texts_come_back_as_rows_that_work_once_filled_in(project):
    ran = coded(project, ["x", "=y", "x"], "race")
    assert 'race: "x" in 2 rows' in ran.text
    header, *rows = read_csv(project.folder / "out/runs/t/r/unmapped_codes.csv")
    assert [row[:3] for row in rows] == [["race", "x", ""], ["race", "'=y", ""]]
    project.write("codes.csv", "\n".join(map(",".join, [header, *([*row[:2], "OTHER", *row[3:]] for row in rows)])))
    assert project.again().column("v") == ["OTHER"] * 3


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        (["race,x,REMOVED_WITHOUT_INFO"], "line 2: a code list cannot map"),
        (["race,/(/,X"], "line 2: /(/ is not a valid regex"),
        (["race,x,A", "race,x,B"], 'line 3: "x" already means "A"'),
        (["race,x,A,,etnicity"], 'Did you mean "ethnicity"'),
    ],
)
def test_mistakes_in_a_code_list(project, rows, words):
    coded(project, ["x"], "race", rows).failed(2, "codes.csv", words)


def test_an_unknown_list(project):
    coded(project, ["x"], "gendr").failed(2, "map.csv, line 2", 'Did you mean "gender"')


TOML = """name = "t"
url = "cases.csv"
[fields]
age = "band"
sex = "gender "
died = "died"
[sex]
male = ["M", "Male"]
[[outcomes]]
value = "Death"
when = { died = "Yes" }
[[outcomes]]
value = "Alive"
when = { died = "No", sex = "male" }
"""


def test_a_global_health_file(project):
    project.write("cases.csv", "band,gender,died\n40s,M,Yes\nNA,Male,No\n7,None,No\n")
    project.write("usa.toml", TOML)
    assert project.command("usa.toml", "r", "--output", "out").table == [
        ["age_min", "age_max", "sex", "sex_raw_text", "died", "outcome"],
        ["40", "49", "male", "M", "Yes", "Death"],
        ["", "", "male", "Male", "No", "Alive"],
        ["7", "7", "", "None", "No", ""],
    ]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('{ died = "No"', '{ dead = "No"', "usa.toml, line 14"),
        ("[sex]", "[sx]", 'usa.toml, line 7: [sx] is no field, and has no "when". Did you mean "sex"'),
        ('"band"', "band", "usa.toml, line 4: this is not valid TOML"),
        ("cases.csv", "case.csv", "usa.toml, line 2"),
    ],
)
def test_mistakes_cite_the_toml(project, old, new, words):
    project.write("cases.csv", "band,gender,died\n")
    project.write("usa.toml", TOML.replace(old, new))
    project.command("usa.toml").failed(2, words)
