import pytest

from conftest import UNLIMITED

RECORDS = "007OAK  1012345\n008ELM  9-00050\n"
MAP = ["ID,id,,", "NAME,name,,", "SEX,sex,,", "WT,weight,float,"]
TABLE = [["007", "OAK", "1", "123.45"], ["008", "ELM", "", "-0.5"]]


def ddi(*variables):
    return (
        f'<?xml version="1.0"?><codeBook xmlns="ddi:codebook:2_5"><dataDscr>{"".join(variables)}</dataDscr></codeBook>'
    )


def var(name, start, end, attributes="", inside=""):
    return f'<var name="{name}" {attributes}><location StartPos="{start}" EndPos="{end}"/>{inside}</var>'


SETUPS = {
    "columns.sas": """/* It's a setup; INPUT: see below */
        * Don't edit;
        /* PROC FORMAT; VALUE sexf (default=9) 1='Male' 2,3='Other' 4-8='Unused'; */
        DATA; INFILE "x" LRECL=15;
        INPUT ID $ 1-3 NAME $4-8
          SEX 9 WT 10-15 .2;
        LABEL SEX = 'Head''s sex';
        IF (SEX GE 8 AND SEX LE 9) THEN SEX = .;
        /* IF (WT = 123.45) THEN WT = .; FORMAT SEX sexf.; */ RUN;""",
    "pointers.sas": """proc format; value SEX_f\n 01 = "Ma" "le"\n 02 = "Female"\n;
        data a; infile x pad lrecl=32767;
        input @10 WT 6.2 @1 ID $char3. NAME $3. +2 (SEX) (1.);
        if SEX in (8, 9) then SEX = .a; label SEX = "Head's sex"; format SEX SEX_f.;""",
    "columns.sps": """* It's a setup.\nFILE HANDLE DATA / NAME="x" LRECL=15.\nDATA LIST FILE=DATA /
        ID 1-3 (A)  NAME 4-8 (A)  SEX 9\n  WT 10-15 (2)\n  .\n* LABELS COMMAND\n
VARIABLE LABELS ID 'Id' / SEX "Head's " + "sex".\nVALUE LABELS\n /SEX 1 'Male' 2 'Female'.
MISSING VALUES SEX (8 THRU HI).\n* MISSING VALUES\n  WT (123.45).\n""",
    "formats.sps": """data list fixed /1 ID NAME SEX WT (A3, A4, 1X, F1, F6.2)
variable labels SEX "Head's sex"\nvalue labels NAME to SEX 1 'Male'\nrecode SEX (9=sysmis) (1=1).""",
    "codebook.xml": ddi(
        var("ID", 1, 3),
        var("NAME", 4, 8),
        var(
            "SEX",
            9,
            9,
            inside="<labl>Head's sex</labl><catgry><catValu>1</catValu><labl>Male</labl></catgry>"
            '<catgry missing="Y"><catValu>9</catValu></catgry>',
        ),
        var("WT", 10, 15, 'dcml="2"'),
    ),
}


def run(project, records, name, layout, var_map=MAP, more="", **settings):
    return project.run({"d.dat": records, name: layout}, var_map, parser=f"{{layout: {name}, {more}}}", **settings)


@pytest.mark.parametrize("name", SETUPS)
def test_positions_decimals_missing_values_and_labels(project, name):
    assert run(project, RECORDS, name, SETUPS[name]).rows == TABLE
    assert run(project, RECORDS, name, SETUPS[name], more="labels: true").column("sex") == ["Male", ""]


@pytest.mark.parametrize("name", SETUPS)
def test_variable_labels_are_descriptions(project, name):
    assert "Head's sex" in str(run(project, RECORDS, name, SETUPS[name]).record)


def test_a_setup_may_read_part_of_a_record_of_its_stated_length(project):
    layout = "infile x lrecl=15; input ID $ 1-3 FIRST $ 1 SEX 9;"
    assert run(project, RECORDS, "l.sas", layout, MAP[:1]).rows == [["007"], ["008"]]
    run(project, RECORDS, "l.sas", layout.replace("15", "12"), MAP[:1]).failed(1, "this file's layout")


CARDS = {
    "l.sas": "input ID $ 1-3 #3 NAME $ 2-4;",
    "two.sas": "input ID $ 1-3; input; input NAME $ 2-4;",
    "l.sps": "DATA LIST RECORDS=3 /1 ID 1-3 (A) /3 NAME 2-4 (A).",
    "l.dct": "dictionary {\n _lines(3)\n str3 ID %3s\n _newline(2)\n _skip(1) str3 NAME %3s\n}",
    "infix.dct": "infix dictionary {\n 3 lines\n 1: str ID 1-3\n 3: str NAME 2-4\n}",
    "l.xml": ddi(var("ID", 1, 3), var("NAME", 2, 4).replace("<location", '<location RecSegNo="3"')),
}


@pytest.mark.parametrize("name", CARDS)
def test_records_of_several_lines(project, name):
    records = "007\nunread\n OAK\n008\n\n EL\n"
    ran = run(project, records, name, CARDS[name], [*MAP[:2], "_line,line,,"])
    assert ran.rows == [["007", "OAK", "1"], ["008", "EL", "4"]]
    assert ran.record["ledger"]["files"][0]["reasons"] == {"further lines of a record": 4}
    run(project, records.replace("unread\n", ""), name, CARDS[name], MAP[:2]).failed(1, "no line was lost")


TYPES = {
    "l.sas": """input RECTYPE $ 1-1 @;
        if RECTYPE = "H" then do; input RECTYPE $ 1-1 ID 2-4 ROOMS 5-7; output; end;
        else if RECTYPE = "P" then do; input ID 2-4 SEX 5-5; output; end;""",
    "l.sps": """file type mixed\n /file = "x"\n /record = 1-1 (a)\n.\nrecord type "H".
data list /\n ID 2-4\n ROOMS 5-7\n.\nrecord type "P".\ndata list /\n ID 2-4\n SEX 5-5\n.\nend file type.""",
    "l.xml": ddi(
        var("RECTYPE", 1, 1, 'rectype="H P"'),
        var("ID", 2, 4, 'rectype="H P"'),
        var("ROOMS", 5, 7, 'rectype="H"'),
        var("SEX", 5, 5, 'rectype="P"'),
    ),
}


@pytest.mark.parametrize("name", TYPES)
def test_section_chooses_one_type_of_record(project, name):
    records, var_map = "H001004\nP0011\nP0012\nX0013\n", [MAP[0], MAP[2]]
    run(project, records, name, TYPES[name], var_map).failed(2, "`section`", "record type H", "record type P")
    ran = run(project, records, name, TYPES[name], var_map, "section: type P", extra=UNLIMITED)
    assert (ran.rows, ran.problem_lines) == ([["001", "1"], ["001", "2"]], [4])
    assert ran.record["ledger"]["files"][0]["reasons"]["records of another type"] == 1


@pytest.mark.parametrize(
    ("layout", "words"),
    [
        ("data a;\ninput ID NAME $ SEX;", "not fixed-width"),
        ("data a;\ninput @1 ID pd3.;", "packed or binary"),
        ("data a;\ninput @where ID 3.;", '"where" is not understood'),
        ("* x.\nDATA LIST FREE / ID NAME.", "not fixed-width"),
        ("* x.\nDATA LIST / A B 1-3.", "shared equally"),
        ("dictionary {\n int ID %f\n}", "no field with a width"),
    ],
)
def test_what_a_setup_file_cannot_place_is_named(project, layout, words):
    run(project, RECORDS, "l.txt", layout).failed(1, "l.txt, line 2", words)


@pytest.mark.parametrize(
    "layout",
    [
        "Description\nAccount Number 1-5 5\nOwner Name #1 6-15 10\nFlag 16 1\nAddress 2 17-20 4",
        "Revised 2019-2020\nAccount Number 1 - 5\nOwner Name #1 6 - 15\nFlag 16\nAddress 2 17 - 20",
        "1-5 5 Account Number\n6-15 10 Owner Name #1\n16 1 Flag\n17-20 4 Address 2",
        "Account Number 1 5 5\nOwner Name #1 6 15 10\nFlag 16 16 1\nAddress 2 17 20 4",
        "Account Number 5 1-5\nOwner Name #1 10 6-15\nFlag 1 16-16\nAddress 2 4 17-20",
    ],
)
def test_names_of_several_words_beside_their_positions(project, layout):
    var_map = ["Account Number,a,,", "Owner Name #1,b,,", "Flag,c,,", "Address 2,d,,"]
    assert run(project, "A1   OAK LLC   Y1990\n", "l.txt", layout, var_map).rows == [["A1", "OAK LLC", "Y", "1990"]]
