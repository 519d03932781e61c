"""Which of a folder's files may hold data, and the layout of each fixed-width one."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from processor.core.errors import ProcessorError
from processor.drafting.looking import PLAIN_PARSER, Look, layouts_in, look, may_be_fixed
from processor.drafting.model import Omission
from processor.readers.layouts.choose import naming
from processor.sources.files import SourceFile
from processor.sources.matching import Folder

_SETUPS = (".sas", ".sps", ".dct", ".cpy", ".cbl")
_NOT_DATA = {
    *(".md", ".rst", ".rtf", ".doc", ".docx", ".pptx", ".yaml", ".yml", ".toml", ".ini", ".log", ".css", ".js"),
    *(".py", ".ipynb", ".r", ".rmd", ".do", ".sql", ".sh", ".xsd", ".sas7bcat", *_SETUPS),
    *(".png", ".jpg", ".jpeg", ".gif", ".svg", ".tif", ".cpg", ".prj", ".shp", ".shx", ".sbn", ".sbx", ".qix", ".qpj"),
}
_DOCUMENTATION = re.compile(
    r"(?i)read_? ?me|code_? ?book|dictionary|layout|glossary|metadata|licen[cs]e(\.|$)|documentation|definitions"
    r"|(?<![a-z])(notes|contents|variables|legend|methodology|footnotes)(?![a-z])"
    r"|^(about|cover|info|note|manifest|index|sources?|introduction)( \w+)?(\.\w+)?$"
)
_MOST_TRIED = 8
_MOST_DOCUMENTS = 40  # that are searched for layouts, besides those whose names say that they are


class Candidate(NamedTuple):
    file: SourceFile
    layout: SourceFile | None = None
    is_layout_named: bool = False  # the parser has to name it
    code_page: SourceFile | None = None


def is_documentation(name: str) -> bool:
    """Of a file or a sheet."""
    return bool(_DOCUMENTATION.search(name.rpartition("/")[2]))


def take_stock(folder: Folder) -> tuple[list[Candidate], list[Omission]]:
    files = list(folder.data.values())
    by_lower = {file.name.lower(): file for file in files}
    unlaid = [file for file in files if not folder.layout_of(file, PLAIN_PARSER) and _looks_fixed(file)]
    documents = _layout_documents(files, unlaid)
    described = {document.file.name for document in documents}
    layouts = {file.name: _layout_for(file, folder, documents) for file in unlaid if file.name not in described}
    used = {layout.name for layout in layouts.values() if layout}
    candidates, omissions = [], []
    for file in files:
        if file.name in used:
            continue
        if file.name in described:
            omissions.append(Omission(file.name, "a layout that is not needed"))
        elif file.suffix in _NOT_DATA or file.name.lower().endswith(".shp.xml"):
            omissions.append(Omission(file.name, "not a data file"))
        else:
            named = layouts.get(file.name)
            candidates.append(
                Candidate(
                    file=file,
                    layout=named or folder.layout_of(file, PLAIN_PARSER),
                    is_layout_named=named is not None,
                    code_page=by_lower.get(file.name.lower()[:-4] + ".cpg"),
                )
            )
    return candidates, omissions


def _looks_fixed(file: SourceFile) -> bool:
    """Text whose lines share no delimiter."""
    if not may_be_fixed(file):
        return False
    try:
        start = file.read(16_384)
    except (ProcessorError, OSError):
        return False
    lines = start.splitlines()[:20]
    for delimiter in b",\t;|":
        usual, times = Counter(line.count(delimiter) for line in lines).most_common(1)[0] if lines else (0, 0)
        if usual > (delimiter == ord(",") and len({*map(len, lines[:-1])}) == 1) and times * 2 > len(lines):
            return False
    return True


def _layout_documents(files: Sequence[SourceFile], unlaid: Sequence[SourceFile]) -> list[Look]:
    """Setup files come first, since they have labels, and PDFs last, since they are read least surely."""
    if not unlaid:
        return []
    named = [file for file in files if file.suffix in _SETUPS or is_documentation(file.name)]
    smallest = sorted(files, key=lambda file: file.size)[:_MOST_DOCUMENTS]
    likely = sorted(
        dict.fromkeys([*named, *smallest]),
        key=lambda file: (file.suffix not in _SETUPS, file.name.lower().endswith(".pdf"), file.name),
    )
    return [Look(file, listings=listings) for file in likely if (listings := layouts_in(file))]


def _layout_for(file: SourceFile, folder: Folder, documents: Sequence[Look]) -> SourceFile | None:
    """The document that names it, or else the nearest by name that its records fit."""

    def nearness(document: Look) -> tuple[bool, int]:
        is_named = document.file.plain_name.stem.lower() == file.plain_name.stem.lower()
        shared = len(os.path.commonprefix([document.file.name.lower(), file.name.lower()]))
        return is_named or bool(naming(document.listings, file.plain_name.name)), shared

    for document in sorted(documents, key=nearness, reverse=True)[:_MOST_TRIED]:
        reading = look(file, folder, (), head_only=True, layout=document.file).reading
        if reading and any(table.cells.height > table.sheet.bad_records.height for table in reading.tables):
            return document.file
    return None
