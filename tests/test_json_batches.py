"""Records are decoded in batches, and each must keep its own line."""

import json
import random

import pytest

from conftest import UNLIMITED
from processor.readers.json import sheets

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
    assert [row[0] for row in ran.rows if row[0]] == [str(record["n"]) for record in RECORDS if record["n"] != "x"]
    assert [int(problem["line"]) for problem in ran.problems] == starts


def random_value(rng, depth=0):
    plain = [
        "1.10",
        "-0",
        "1e5",
        "12345678901234567890123",
        "true",
        "null",
        '"a:b"',
        r'"q\"\\\u00e9"',
        '"{x"',
        '"null"',
    ]
    if depth < 2 and rng.random() < 0.15:
        return random_object(rng, depth + 1)
    return rng.choice([*plain, '[1.0, "x"]', '"[1]"', "NaN" if rng.random() < 0.02 else "7"])


def random_object(rng, depth=0):
    keys = rng.sample(["a", "b", "c:d", 'e\\"'], rng.randint(0, 3))
    return "{" + ", ".join(f'"{key}": {random_value(rng, depth)}' for key in keys) + "}"


def flattened(record, prefix=""):
    for key, value in record.items():
        if isinstance(value, dict):
            yield from flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, '[1.0, "x"]' if isinstance(value, list) else {True: "true", None: ""}.get(value, value)


@pytest.mark.parametrize("seed", range(12))
def test_random_records_give_what_the_standard_parser_does(project, monkeypatch, seed):
    rng = random.Random(seed)
    monkeypatch.setattr(sheets, "_BATCH", 7)
    texts = [f'{{"n": {n}, "v": {random_object(rng)}}}' for n in range(60)]
    gaps = rng.choice([[",\n"], [",", " ,\n", ",\n\n  "]])
    document = '{"rows": [' + "".join(rng.choice(gaps) * bool(n) + text for n, text in enumerate(texts)) + "]}"
    name, content = ("a.json", document) if seed % 2 else ("a.jsonl", "\n".join(texts))
    records = [json.loads(text, parse_float=str, parse_int=str, parse_constant=lambda _: None) for text in texts]
    cells = [dict(flattened(record)) for record in records]
    names = sorted({name for record in cells for name, text in record.items() if text})
    var_map = [f'"{name.replace(chr(34), chr(34) * 2)}",c{n},,' for n, name in enumerate(names)]
    lines = [str(content[: content.index(text)].count("\n") + 1) for text in texts]
    assert project.run({name: content}, [*var_map, "_line,line,,"]).rows == [
        [*(record.get(name, "") for name in names), line] for record, line in zip(cells, lines, strict=True)
    ]


def test_two_lists_under_one_key_are_both_read(project):
    assert project.run({"a.json": '{"r": [{"n": 1}], "r": [{"n": 2}]}'}, ["n,n,int,"]).column("n") == ["1", "2"]


def test_a_record_is_blank_only_if_its_other_keys_are_empty_too(project):
    ran = project.run({"a.jsonl": '{"n": 1}\n{"x": 1}\n{"x": null}\n\n{}'}, ["n,n,int,", "_line,line,,"])
    assert ran.rows == [["1", "1"], ["", "2"]]
    assert ran.record["ledger"]["files"][0]["reasons"] == {"blank rows": 3}


TWO = '[{"n": 1}, {"n": 2}]'


@pytest.mark.parametrize(
    ("reply", "sign"),
    [
        ('{"features": TWO, "exceededTransferLimit": true}', "exceededTransferLimit: true"),
        ('{"features": TWO, "properties": {"exceededTransferLimit": true}}', "properties.exceededTransferLimit"),
        ('{"result": {"fields": [{}, {}, {}], "records": TWO, "total": 3}}', "result.total: 3"),
        ('{"result": {"count": 9, "results": TWO}}', "result.count: 9"),
        ('{"value": TWO, "@odata.nextLink": "https://example.org/2"}', "nextLink"),
        ('{"count": 5, "next": "https://example.org/2", "results": TWO}', "count: 5"),
        ('{"count": 2, "links": {"next": "/2"}, "data": TWO}', "links.next"),
        ('{"features": TWO, "numberMatched": 7}', "numberMatched"),
        ('{"features": TWO, "links": [{"rel": "next", "href": "https://example.org/2"}]}', "links.next"),
        ('{"meta": {"results": {"skip": 0, "limit": 2, "total": 40}}, "results": TWO}', "meta.results.total"),
        ('{"data": TWO, "has_more": true, "x": NaN}', "has_more"),
        ('{"items": TWO, "nextPageToken": "abc"}', "nextPageToken"),
        ('{"page": 1, "total_pages": 4, "items": TWO}', "total_pages"),
        ('[{"page": 1, "pages": 2, "total": 4}, TWO]', "total: 4"),
    ],
)
def test_a_reply_that_says_it_was_cut_short_is_no_table(project, reply, sign):
    project.run({"a.json": reply.replace("TWO", TWO)}, ["n,n,int,"], extra=UNLIMITED).failed(1, "cut short", sign)


@pytest.mark.parametrize(
    "reply",
    [
        '{"features": TWO, "exceededTransferLimit": false}',
        '{"result": {"records": TWO, "total": 2, "_links": {"next": "/api?offset=100"}}}',
        '{"count": 2, "next": null, "results": TWO}',
        '{"invoice": 7, "total": 1500, "pages": 3, "items": TWO}',
        '{"next": "Tuesday", "items": TWO}',
    ],
)
def test_a_whole_reply_is_read(project, reply):
    assert project.run({"a.json": reply.replace("TWO", TWO)}, ["n,n,int,"]).column("n") == ["1", "2"]


def test_pages_that_were_saved_apart_are_read_on_request(project):
    files = {f"{page}.json": f'{{"has_more": true, "data": {TWO}}}'.replace("2", page) for page in "34"}
    assert project.run(files, ["n,n,int,"], parser="{partial: true}").column("n") == ["1", "3", "1", "4"]


@pytest.mark.parametrize(
    "empty", ["[\n]", '{"features": [\n]}', '{"result": {"fields": [{"id": "id"}], "records": []}}']
)
def test_a_query_that_matched_nothing_adds_no_rows(project, empty):
    ran = project.run({"a.json": empty, "b.json": '[{"id": 1}]'}, ["id,id,int,"])
    assert ran.rows == [["1"]] and "a.json holds no records" in ran.text


def test_a_services_list_of_fields_is_no_table(project):
    reply = '{"result": {"fields": [{"id": "id", "type": "int"}], "records": [{"id": 1, "type": "a"}]}}'
    assert project.run({"a.json": reply}, ["id,id,,", "type,type,,"]).rows == [["1", "a"]]


@pytest.mark.parametrize(
    ("odd", "cell", "problem_lines"),
    [
        ('"v": 1.10', "1.10", []),
        ('"v": -0', "-0", []),
        ('"v" : 1E+5', "1E+5", []),
        ('"v": -0.50', "-0.50", []),
        (f'"v": {"9" * 45}', "9" * 45, []),
        (r'"v": "a\": 1.0 \u00e9"', 'a": 1.0 é', []),
        ('"v": ":1.0"', ":1.0", []),
        ('"v": [1.0,2]', "[1.0, 2]", []),
        ('"v": true', "true", []),
        ('"v": null', "", []),
        ('"V": null, "v": 3', "3", []),
        ('"v": 1, "v": 2', "", [21]),
        ('"v": 1, "v": null', "", [21]),
        ('"v": null, "v": 1', "", [21]),
    ],
)
def test_an_odd_value_among_flat_records(project, monkeypatch, odd, cell, problem_lines):
    monkeypatch.setattr(sheets, "_BATCH", 5)
    records = [f'{{"n": {n}, "v": 7}}' for n in range(20)] + [f'{{"n": 20, {odd}}}', '{"n": 21}']
    ran = project.run({"a.jsonl": "\n".join(records)}, ["n,n,int,", "v,v,,"], extra=UNLIMITED)
    assert ran.column("v") == ["7"] * 20 + [cell, ""]
    assert not problem_lines or ran.problem_lines == problem_lines


def test_a_key_that_only_a_late_record_has(project, monkeypatch):
    monkeypatch.setattr(sheets, "_BATCH", 5)
    ran = project.run({"a.jsonl": '{"n": 1}\n' * 20 + '{"n": 2, "late": 3}'}, ["n,n,int,", "late,late,,"])
    assert ran.column("late") == [""] * 20 + ["3"]
