"""Records are decoded in batches, and each must keep its own line."""

import json

import pytest

from conftest import UNLIMITED

RECORDS = [{"n": "x" if n % 2500 == 1234 else n, "s": "a},{b" * (n == 7) + "text " * 20} for n in range(6000)]
SPELLINGS = {
    "lines.jsonl": "".join(json.dumps(record) + "\n" for record in RECORDS),
    "one_a_line.json": "[\n" + ",\n".join(map(json.dumps, RECORDS)) + "\n]",
    "indented.json": json.dumps({"rows": RECORDS}, indent=2),
    "packed.json": json.dumps(RECORDS, separators=(",", ":")),
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_a_bad_value_is_reported_at_the_line_where_its_record_starts(project, name):
    text = SPELLINGS[name]
    pieces = text.split('"x"')
    starts = ['"x"'.join(pieces[:count]).rpartition("{")[0].count("\n") + 1 for count in (1, 2)]
    ran = project.run({name: text}, ["n,n,int,all"], extra=UNLIMITED)
    assert [row[0] for row in ran.rows if row[0]] == [str(own["n"]) for own in RECORDS if own["n"] != "x"]
    assert [int(problem["line"]) for problem in ran.problems] == starts
