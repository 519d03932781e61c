"""The layout of one data file."""

import re
from collections.abc import Sequence

from processor.core.errors import ConfigError, DataError, listed
from processor.readers.layouts.documents import read_listings
from processor.readers.layouts.model import Entry, Layout, Listing, checked_layout
from processor.readers.model import Request

_FILE_NAME = re.compile(r"[\w-]+\.[A-Za-z]\w{1,3}\b")


def layout_for(request: Request) -> Layout:
    given = request.parser.format_settings.get("layout")
    if isinstance(given, list) and given:
        entries = [
            Entry(line=item.where.line, name=str(item["name"]), start=item["start"], length=item["width"])
            for item in given
        ]
        try:
            return checked_layout(Listing([], entries), given[0].where.file)
        except DataError as error:
            raise ConfigError(str(error)) from None
    if request.layout is None:
        raise DataError(
            f"{request.file.name}: there is no layout {request.file.plain_name.stem}_fdf.txt beside it. "
            f"Add that file, or give the parser ({request.parser.where}) a `layout`."
        )
    listings = read_listings(request.layout, request)
    if not listings:
        raise DataError(
            f"{request.layout.name}, line 1: no layout was found in it. It needs a table with headings such as Field, "
            "Start and Length, or lines such as `PARID C 30 0` or `1) PARID (30)`; or give a SAS, SPSS or DDI file."
        )
    chosen = naming(listings, request.file.plain_name.name) if len(listings) > 1 else listings
    if section := request.parser.format_settings.get("section"):
        chosen = _headed(listings, section)
    if len(chosen) != 1:
        reason = f"match `section: {section.pattern}`" if section else f"name {request.file.plain_name.name}"
        raise ConfigError(
            f"{request.parser.where}: {len(chosen) or 'none'} of the tables in {request.layout.name} {reason}. "
            f"Give the parser a `section` that matches one heading: {listed(map(title, chosen or listings), 25)}"
        )
    return checked_layout(chosen[0], request.layout.name)


def title(listing: Listing) -> str:
    lines = [line for line in listing.heading if line]
    naming_a_file = [line for line in lines if _FILE_NAME.search(line)]
    is_record_type = listing.setup and listing.setup.record_type
    return (lines if is_record_type else naming_a_file or lines or ["(no heading)"])[-1][:80]


def naming(listings: Sequence[Listing], file_name: str) -> list[Listing]:
    """The tables whose heading has the file's name, the end of its name, or its name without the suffix."""
    stem = file_name.rsplit(".", 1)[0]
    endings = [file_name[gap.end() :] for gap in re.finditer(r"[_ -]", stem)]
    for name in (file_name, *endings, stem, re.sub(r"[\d_ -]+$|^[\d_ -]+", "", stem)):
        regex = re.compile(rf"(?<![\w.-]){re.escape(name)}(?![\w-])", re.IGNORECASE)
        if name and (found := _headed(listings, regex)):
            return found
    return []


def _headed(listings: Sequence[Listing], regex: re.Pattern[str]) -> list[Listing]:
    """A table's notes often mention other files, so a title, which is short, outranks a sentence."""
    found = [(line, listing) for listing in listings for line in listing.heading if regex.search(line)]
    titles = [(line, listing) for line, listing in found if len(line.split()) <= 8 and not line.endswith(".")]
    return list({id(listing): listing for _, listing in titles or found}.values())
