"""Read files that no config describes yet."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from processor.config.parser_settings import Parser
from processor.core.errors import ConfigError, ProcessorError, Where, shown
from processor.core.limits import MB
from processor.core.machine import core_count
from processor.core.structs import Struct, field, replace
from processor.engine.cache import DiskCache
from processor.readers.layouts.choose import naming
from processor.readers.layouts.documents import read_listings
from processor.readers.layouts.model import Listing, checked_layout
from processor.readers.model import Request, Sheet
from processor.sources.files import SourceFile, is_hidden, unpacked
from processor.sources.matching import Folder
from processor.table_finder.reading import Reading, read_file
from processor.values.spelling import Spelling

_PEEK_WHOLE = 8 * MB
_LARGEST_LAYOUT = 2 * MB
_DOCUMENTS = (".dct", ".docx", ".cpy", ".cbl", ".sas", ".sps")
_MOST_MEMBERS = 10
PLAIN_PARSER = Parser(Where("the parser"))


class Look(Struct):
    file: SourceFile
    reading: Reading | None = None
    listings: list[Listing] = field(default_factory=list)  # if it is a layout document
    layout: SourceFile | None = None  # a document that describes it, other than an _fdf file
    error: ProcessorError | None = None
    is_whole: bool = True


def may_be_fixed(file: SourceFile) -> bool:
    return file.suffix in (".txt", ".dat", ".asc", ".raw", ".fwf", ".prn", ".data", "")


def _request(file: SourceFile, parser: Parser = PLAIN_PARSER) -> Request:
    return Request(file, parser, cache=DiskCache(), workers=core_count())


def spelling_of(sheet: Sheet) -> Spelling:
    return Spelling(
        mark_is_open=sheet.mark_is_open,
        stored_values=sheet.stored_values,
        may_hold_rounded_ids=sheet.may_hold_rounded_ids,
    )


def layouts_in(file: SourceFile) -> list[Listing]:
    """Its tables, if it is a layout document: one whose fields add up."""
    if file.size <= _LARGEST_LAYOUT:
        with suppress(ProcessorError):
            listings = read_listings(file, _request(file))
            is_named = file.suffix in _DOCUMENTS or any(word in file.name.lower() for word in ("layout", "_fdf"))
            for listing in listings:
                with suppress(ProcessorError):
                    layout = checked_layout(listing, file.name)
                    if (
                        is_named
                        or listing.setup
                        or len(layout.fields) > 1
                        and not layout.gaps
                        and (listing.entries[0].line or 0) < 60
                        and listing.entries[-1].start
                    ):
                        return listings
            return listings if is_named else []
    return []


def look(
    file: SourceFile,
    folder: Folder,
    documents: Sequence[Look],
    head_only: bool = False,
    parser: Parser = PLAIN_PARSER,
    layout: SourceFile | None = None,
) -> Look:
    request = replace(_request(file, parser), layout=layout or folder.layout_of(file, parser), head_only=head_only)
    found = Look(file, is_whole=not head_only)
    stem, beside = file.plain_name.stem.lower(), file.plain_name.parent
    for document in documents if request.layout is None and may_be_fixed(file) else ():
        is_near = beside.is_relative_to(document.file.plain_name.parent)
        if is_near and (
            document.file.plain_name.stem.lower() == stem or naming(document.listings, file.plain_name.name)
        ):
            request, found.layout = replace(request, layout=document.file), document.file
            break
    try:
        found.reading = read_file(request)
    except ProcessorError as error:
        found.error = error
    return found


def layout_documents(files: Sequence[SourceFile]) -> list[Look]:
    """Only a folder with fixed-width files can need one. Workbooks come first: they are read more surely than PDFs."""
    if not any(may_be_fixed(file) for file in files):
        return []
    looks = [
        Look(file, listings=layouts_in(file))
        for file in sorted(files, key=lambda file: file.name.lower().endswith(".pdf"))
    ]
    return [found for found in looks if found.listings]


def look_at(path: Path, parser: Parser = PLAIN_PARSER) -> Iterator[Look]:
    """One file, or the first files of an archive, with any layout that lies beside it."""
    if not path.is_file():
        advice = f"For a folder, run: processor init {shown(path)}" if path.is_dir() else "Check the path."
        raise ConfigError(f"{shown(path)} is no file. {advice}")
    members = unpacked(SourceFile.at(path))
    beside = [
        SourceFile.at(path.with_name(name))
        for name in sorted(os.listdir(path.parent))
        if not is_hidden(name) and path.with_name(name).is_file()
    ]
    folder = Folder([*beside, *members], path.parent)
    likely = [
        file for file in (*beside, *members) if file.suffix in _DOCUMENTS or "layout" in file.plain_name.name.lower()
    ]
    for file in members[:_MOST_MEMBERS]:
        if listings := layouts_in(file):
            yield Look(file, listings=listings)
            continue
        documents = layout_documents([file, *likely]) if may_be_fixed(file) else []
        found = look(file, folder, documents, file.size > _PEEK_WHOLE, parser)
        if found.error and len(members) == 1:
            raise found.error
        yield found
