import random
import re

import pytest
import yaml

from conftest import UNLIMITED, read_csv


def piped(project, text, steps, *options):
    project.write("in.txt", text)
    project.write("steps.yaml", steps if isinstance(steps, str) else yaml.safe_dump(steps))
    ran = project.command("lines", "in.txt", "out.txt", "--instructions", "steps.yaml", *options)
    return ran if ran.status or options else (project.folder / "out.txt").read_text(encoding="utf-8").split("\n")[:-1]


@pytest.mark.parametrize(
    ("steps", "lines"),
    [
        (r"- select: '\d'", ["a1", "b2,x"]),
        (r"- discard: '(?<=b)\d'", ["a1", "c"]),
        (r"- {select: a, run: false}", ["a1", "b2,x", "c"]),
        (r"- transform: {pattern: '(\w)(\d)', replacement: '$2$ ${1}0'}", ["1$ a0", "2$ b0,x", "c"]),
        (r"- transform: {pattern: '/\w/', replacement: _, limit: 2}", ["__", "__,x", "_"]),
        (r"- merge: {trigger: b, before: 1, after: 1, select: [2, 0], separator: ';'}", ["c;a1"]),
        (r"- merge-transform: {trigger: /C/i, before: 1, transforms: [{pattern: ',', replacement: }, null]}", ["b2xc"]),
        ("- select: b\n- pluck-columns: [2, 1, 2]", ["x,b2,x"]),
    ],
)
def test_steps(project, steps, lines):
    assert piped(project, "a1\r\n\r\nb2,x\rc", steps) == lines


def test_text_that_begins_like_a_compressed_file(project):
    assert piped(project, "x^2\n", "- select: x") == ["x^2"]
    assert project.run({"a.csv": "a,b\nx^2,1\n"}, ["a,a,,"]).rows == [["x^2"]]


def test_plucked_fields_keep_their_quotes(project):
    assert piped(project, '"a, ""b""",5" pipe,c\n1,2,3\n', "- pluck-columns: [3, 1, 2]") == [
        'c,"a, ""b""",5" pipe',
        "3,1,2",
    ]


@pytest.mark.parametrize("seed", range(25))
def test_a_transform_is_what_pythons_re_gives(project, seed):
    rng = random.Random(seed)
    lines = ["".join(rng.choices("ab1 ,é<", k=rng.randint(1, 9))) for _ in range(40)]
    pattern = rng.choice(
        [r"(a)*", r"(\w)\b", r"(a)|b", r"(?=(b))", r"(.)\1", r"^(.*)$", r"([^,]*)$", r"(\<)", r"(a{,2})b", r"(b?)\b"]
    )
    limit = rng.choice([0, 1, 2])
    steps = [{"transform": {"pattern": pattern, "replacement": "[$1]$", "limit": limit}}]
    assert piped(project, "\n".join(lines), steps) == [re.sub(pattern, r"[\1]$", line, count=limit) for line in lines]


def test_show_prints_each_step(project):
    piped(project, "a\nb\n", "- select: b", "--show").failed(0, "input: 2 lines", "step 1 (select): 1 line\n      2  b")


@pytest.mark.parametrize(
    ("steps", "words"), [("- pluck-columns: [2]", "no column 2"), ("- merge: {trigger: a, before: 1}", "runs past")]
)
def test_a_line_that_a_step_cannot_take_is_a_problem(project, steps, words):
    piped(project, "a\n", steps).failed(1, "in.txt, line 1", words)


INSTRUCTIONS = r"""{
  "header": "old", "header": "Code,Amount",  // the last one wins
  "commands": [
    /* a record is on two lines */
    {"name": "mergeTransform", "specification": {"trigger": "/^http:\\/\\/(\\d+)/", "after": 1, "separator": ",",
      "transforms": [{"pattern": "/.*\\/(\\d+)/", "replacement": "$1"},
                     {"pattern": "/ /", "replacement": "", "limit": -1}]}},
    {"name": "discard", "specification": "/./", "run": false},
    {"name": "pluckColumns", "specification": [1, 3], "run": true}
  ]
}"""


def test_an_instruction_file_as_a_parser_setting(project):
    project.write("steps.json", INSTRUCTIONS)
    files = {"a.txt": "Ledger 2020\n\nhttp://7\nx, 1 0\nhttp://8\ny, bad\n"}
    parser = r"{lines: steps.json, capture: 'Ledger (?P<year>\d+)'}"
    ran = project.run(files, ["Code,code,,", "Amount,amount,int,"], parser=parser, extra=UNLIMITED)
    assert (ran.rows, ran.problem_lines) == ([["7", "10", "2020"], ["8", "", "2020"]], [5])
    assert ran.record["ledger"]["files"][0]["reasons"] == {"blank rows": 1, "dropped by step 1 (merge-transform)": 3}


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("pluckColumns", "pluck", "line 9"),
        ('"$1"', '"$2"', "no group 2"),
        ('"after": 1,', '"after": 1', "line 5: this is not valid JSON"),
    ],
)
def test_mistakes_in_an_instruction_file(project, old, new, words):
    project.write("steps.json", INSTRUCTIONS.replace(old, new))
    project.command("lines", project.write("a.txt", "x"), "b.txt", "--instructions", "steps.json").failed(
        2, "steps.json", words
    )


def test_gbe_in_and_out(project):
    text = (
        'Account,2020,2021,Fund\n#GBE#,{"nPeriods": 2, "nCategories": 1}\n5,1,2,A\n5,3,,A\n#GBE#,"{""nPeriods"": '
        '1}"\n6,4,x,B\n'
    )
    var_map = ["account,account,,", "period,period,,", "amount,amount,int,", "Fund,fund,,"]
    ran = project.run({"a.csv": text}, var_map, parser="gbe", output="formats: [csv, gbe]")
    rows = [
        ["5", "2020", "1", "A"],
        ["5", "2021", "2", "A"],
        ["5", "2020", "3", "A"],
        ["5", "2021", "", "A"],
        ["6", "2020", "4", "B"],
    ]
    assert ran.rows == rows
    assert read_csv("out/t.gbe")[:3] == [
        ["account", "2020", "2021", "fund"],
        ["#GBE#", '{"nPeriods": 2}'],
        ["5", "1", "2", "A"],
    ]
    assert project.run({"a.csv": (project.folder / "out/t.gbe").read_bytes()}, var_map).rows[:5] == rows
    project.run({}, var_map[:2], output="formats: gbe").failed(2, "Map amount")
