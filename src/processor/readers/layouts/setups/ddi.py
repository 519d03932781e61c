"""A DDI codebook: each <var> has its location, its label and its categories."""

import re
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from processor.readers.codebooks import Code, Coding
from processor.readers.layouts.model import Entry, Listing, Setup
from processor.readers.layouts.setups.words import NUMBER, Placement, Unreadable, listings_of
from processor.readers.xml.parsing import pieces_fed
from processor.sources.files import SourceFile


def recognises(start: bytes) -> bool:
    return bool(re.search(rb"<(\w+:)?codeBook\b", start))


def listings(file: SourceFile) -> list[Listing]:
    """One for each data file that it describes, and each kind of record in that."""
    book = _parsed(file)
    variables = [variable for variable in book.iter("var") if _location(variable) is not None]
    files = list(book.iter("fileDscr"))
    found = []
    try:
        for described in files if len(files) > 1 else [book]:
            held = [variable for variable in variables if described is book or described.get("ID") in _files(variable)]
            for listing in _file_listings(described, held):
                listing.heading.insert(0, described.findtext(".//fileName", "").strip())
                found.append(listing)
    except Unreadable as error:
        return [Listing([], fault=(error.line, error.reason))]
    return found


def _parsed(file: SourceFile) -> Element:
    """With no prefixes on its tags, and each element's line among its attributes."""
    parser, builder = expat.ParserCreate(), TreeBuilder()
    parser.StartElementHandler = lambda tag, attributes: builder.start(
        tag.rpartition(":")[2], attributes | {"line": str(parser.CurrentLineNumber)}
    )
    parser.EndElementHandler = lambda tag: builder.end(tag.rpartition(":")[2])
    parser.CharacterDataHandler = builder.data
    for _ in pieces_fed(parser, file):
        continue
    return builder.close()


def _location(variable: Element) -> Element | None:
    return next((place for place in variable.iterfind("location") if {"StartPos", "EndPos"} & {*place.attrib}), None)


def _files(variable: Element) -> list[str]:
    return [*variable.get("files", "").split(), *(place.get("fileid", "") for place in variable.iterfind("location"))]


def _number(element: Element | None, name: str) -> int | None:
    text = "" if element is None else element.get(name, "").strip()
    return int(text) if text.isdecimal() and len(text) < 10 else None


def _file_listings(described: Element, variables: list[Element]) -> list[Listing]:
    entries = [(variable.get("rectype", "").split(), _entry(variable)) for variable in variables]
    codes = dict.fromkeys(code for kinds, _ in entries for code in kinds)
    placements = [
        Placement(code, [entry for kinds, entry in entries if not code or code in kinds or not kinds])
        for code in (codes if len(codes) > 1 else [None])
    ]
    type_names = {group.get("recidvar") for group in described.iter("recGrp")} | {"RECTYPE"}
    type_field = next((entry for _, entry in entries if entry.name in type_names), None)
    length = described.findtext(".//logRecL", "").strip()
    setup = Setup(record_length=int(length) if length.isdecimal() else None)
    return listings_of(placements, None, setup, type_field)


def _entry(variable: Element) -> Entry:
    place = _location(variable)
    start, end, width = (_number(place, name) for name in ("StartPos", "EndPos", "width"))
    return Entry(
        line=_number(variable, "line"),
        name=variable.get("name") or variable.get("ID", ""),
        start=start,
        end=end,
        length=width or (end - start + 1 if start and end else None),
        decimals=min(99, _number(variable, "dcml") or 0),
        card=_number(place, "RecSegNo") or 1,
        coding=_coding(variable),
    )


def _coding(variable: Element) -> Coding:
    is_text = variable.find("varFormat[@type='character']") is not None

    def code(text: str) -> Code:
        return float(text) if NUMBER.fullmatch(text := text.strip()) and not is_text else text

    categories = [(code(category.findtext("catValu", "")), category) for category in variable.iter("catgry")]
    missing = [given for given, category in categories if category.get("missing") == "Y"]
    missing += [code(item.get("VALUE", "")) for item in variable.iterfind("invalrng/item")]
    ranges = [(ends.get("min", "-inf"), ends.get("max", "inf")) for ends in variable.iterfind("invalrng/range")]
    return Coding(
        description=" ".join(variable.findtext("labl", "").split()),
        labels={given: label for given, category in categories if (label := category.findtext("labl", "").strip())},
        missing=[*((given, given) for given in missing), *((float(low), float(high)) for low, high in ranges)],
    )
