import json
import random
from xml.sax.saxutils import escape

import pytest

from conftest import UNLIMITED
from processor.readers.xml import parsing

PARCELS = """<export made="today">
<parcels>
<parcel id="007"><owner><name>Oak &amp; Elm</name></owner><v unit="usd">5</v></parcel>
<parcel id="008">
  <v><![CDATA[x]]></v><!-- no owner -->
</parcel>
</parcels>
<codes><code id="a"><means>A</means></code><code id="b"/><code id="c"/></codes>
</export>"""
MAP = ["id,id,,", "owner.name,owner,,", "v,v,int,", "v.unit,unit,,"]


def run(project, text, names, **settings):
    return project.run({"a.xml": text}, [f"{name},c{n},," for n, name in enumerate(names)], **settings)


def test_the_element_that_has_the_names_is_the_record(project):
    ran = project.run({"a.xml": PARCELS}, MAP, extra=UNLIMITED)
    assert (ran.rows, ran.problem_lines) == ([["007", "Oak & Elm", "5", "usd"], ["008", "", "", ""]], [4])


def test_sheet_chooses_among_elements_that_fit_alike(project):
    run(project, PARCELS, ["id"]).failed(1, "parcel, code", "`sheet: parcel`")
    assert run(project, PARCELS, ["id"], parser="{sheet: code}").rows == [["a"], ["b"], ["c"]]
    assert len(run(project, PARCELS, ["id"], parser="{sheet: parcel|code}").rows) == 5
    run(project, PARCELS, ["id"], parser="{sheet: sale}").failed(1, "parcel", "code")


def test_peek_shows_each_repeated_element(project):
    text = project.command("peek", project.write("a.xml", PARCELS)).text
    assert all(words in text for words in ("format: xml", "sheet: parcel", "owner.name", "sheet: code"))


def test_a_file_with_one_record(project):
    assert run(project, "<a><made>x</made><p id='1'><v>2</v></p></a>", ["id", "v"]).rows == [["1", "2"]]


def test_records_take_what_the_elements_around_them_say(project):
    text = """<r year="2020"><county name="A"><p id="1"/><p id="2"/><fips>01</fips></county>
        <county><p id="3"/></county><island name="C"><p id="4"/></island></r>"""
    rows = run(project, text, ["id", "county.name", "county.fips", "r.year"], parser="{sheet: p}").rows
    assert rows == [["1", "A", "01", "2020"], ["2", "A", "01", "2020"], ["3", "", "", "2020"], ["4", "", "", "2020"]]


def test_fields_that_are_named_by_an_attribute(project):
    text = """<d><row><field name="id">1</field><field name="city" code="x">Oak</field></row>
        <row><field name="city">Elm</field><field name="id">2</field></row></d>"""
    assert run(project, text, ["field[id]", "field[city]", "field[city].code"]).rows == [
        ["1", "Oak", "x"],
        ["2", "Elm", ""],
    ]


def test_a_repeated_child_loses_no_value(project):
    text = "<d><p id='1'><o>A</o><o>B</o></p><p id='2'><o>C</o></p></d>"
    assert run(project, text, ["id", "o"]).rows == [["1", '["A", "B"]'], ["2", "C"]]


def test_a_record_that_holds_nothing_is_a_blank_row(project):
    ran = run(project, "<d><p/><p><v>1</v></p><p><v> </v></p><p><x>2</x></p></d>", ["v", "_line"])
    assert (ran.column("c0"), ran.record["ledger"]["files"][0]["reasons"]) == (["1", ""], {"blank rows": 2})


def test_a_list_of_plain_values(project):
    assert run(project, "<ids><id>1</id><id>2</id></ids>", ["id"]).rows == [["1"], ["2"]]


def test_names_that_the_first_records_lack(project):
    text = "<d><p><x>1</x></p><p><x>2</x></p><p><x>3</x></p><p><v>4</v></p></d>"
    assert run(project, text, ["v", "_line"]).column("c0") == ["", "", "", "4"]


def test_an_attribute_and_a_child_of_one_name_are_told_apart(project):
    text = "<d><p id='1'><id>2</id></p><p id='3'/></d>"
    assert run(project, text, ["id#1", "id#2"]).rows == [["1", "2"], ["3", ""]]


@pytest.mark.parametrize(
    "content",
    [
        '\n<?xml version="1.0"?><n:d xmlns:n="u"><n:p n:v="é"/><n:p n:v="2"/></n:d>',
        '<?xml version="1.0" encoding="ISO-8859-1"?><d><p v="é"/><p v="2"/></d>'.encode("latin-1"),
        '<?xml version="1.0" encoding="utf-16"?><d><p v="é"/><p v="2"/></d>'.encode("utf-16"),
        '<?xml version="1.0" encoding="utf-16"?><d><p v="é"/><p v="2"/></d>',
        '\ufeff<!DOCTYPE d SYSTEM "d.dtd"><d><p v="&#233;"/><p v="2"/></d>',
        "<NewDataSet><Table><v>é</v></Table><Table><v>2</v></Table></NewDataSet>",
    ],
)
def test_xml_as_programs_save_it(project, content):
    assert run(project, content, ["v"]).rows == [["é"], ["2"]]


@pytest.mark.parametrize(
    "text",
    [
        '<!DOCTYPE d [<!ENTITY e SYSTEM "beside.txt">]><d><v>&e;</v></d>',
        '<!DOCTYPE d [<!ENTITY e "x">]><d><v>&e;</v></d>',
        '<!DOCTYPE d SYSTEM "d.dtd"><d><v>&e;</v></d>',
        '<!DOCTYPE d SYSTEM "d.dtd"><d v="a&e;"/>',
    ],
)
def test_no_entity_is_resolved_or_dropped(project, text):
    run(project, text, ["v"]).failed(1, "a.xml, line 1", 'the entity "e"')


@pytest.mark.parametrize(
    ("text", "words"),
    [(PARCELS[:130], "line 4: this is not valid XML"), ("<a>" * 60 + "</a>" * 60, "limit of 50"), ("<d/>", "a.xml")],
)
def test_damaged_xml_stops_the_run(project, text, words):
    run(project, text, ["id"], extra=UNLIMITED).failed(1, words)


def test_the_custom_parser_still_reads_the_roots_children(project):
    assert run(project, "<d><p id='01'><v>2</v></p></d>", ["id", "v"], parser="xml_records").rows == [["01", "2"]]


@pytest.mark.parametrize("seed", range(8))
def test_values_do_not_depend_on_where_the_file_is_cut_into_pieces(project, monkeypatch, seed):
    rng = random.Random(seed)
    monkeypatch.setattr(parsing, "_PIECE", rng.randint(40, 200))
    text, rows = "", []
    for number in range(40):
        owners = rng.sample(["Oak", "a <b> c", "é & è"], rng.randint(0, 2))
        note, shown = rng.choice([("", ""), ("a <b>b</b> c", "a b c"), ("<i>a</i> b", "a b"), ("x " * 150, "x " * 150)])
        parts = [f"<o><name>{escape(owner)}</name></o>" for owner in owners]
        parts.insert(rng.randint(0, len(parts)), f"<note>{note}</note>")
        text += f'<p id="{number}">' + rng.choice(["", "\n  "]).join(parts) + "</p>\n"
        rows.append(
            [str(number), json.dumps(owners, ensure_ascii=False) if owners[1:] else "".join(owners), shown.strip()]
        )
    assert run(project, f"<d>{text}</d>", ["id", "o.name", "note"]).rows == rows
