"""Feed a file to expat in pieces. No entity is resolved, and nothing but the file is read."""

import codecs
import io
import re
from collections.abc import Iterator
from xml.parsers import expat

from processor.core.errors import DataError, Where
from processor.readers.zero_tails import refuse_zero_tail
from processor.sources.files import SourceFile

_PIECE = 1 << 18
_DECLARED = re.compile(rb"""\s*<\?xml[^>]*encoding\s*=\s*["']([\w.-]+)""")
_ENTITY_IN_ATTRIBUTE = re.compile(r"""=\s*(?:"[^<"]*|'[^<']*)&(?!(?:amp|lt|gt|quot|apos);)([\w.-]+);""")


def pieces_fed(parser: expat.XMLParserType, file: SourceFile, encoding: str | None = None) -> Iterator[None]:
    """Pauses after each piece. The caller sets the handlers of elements and text."""
    outside_definitions: list[str | None] = []

    def refuse_entity(name: str, *_: object) -> None:
        raise DataError(
            f'{Where(file.name, parser.CurrentLineNumber)}: it has the entity "{name}", and entities are never '
            "resolved. If you trust the file, write them out: xmllint --noent --dropdtd"
        )

    refuse_zero_tail(file, allowed=3)  # the rest of a character in UTF-16 or UTF-32
    parser.buffer_text = True
    parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse_entity
    parser.StartDoctypeDeclHandler = lambda name, system, public, has_subset: outside_definitions.append(system)
    encoding = encoding or _encoding_of(file.read(200))
    try:
        with file.open() as stream:
            text = io.TextIOWrapper(stream, encoding, newline="")
            piece = _declaration_first(text.read(_PIECE).removeprefix("\ufeff"))
            while piece:
                parser.Parse(piece)
                # Where a DTD elsewhere might define it, expat drops an attribute's entity in silence.
                if any(outside_definitions) and (entity := _ENTITY_IN_ATTRIBUTE.search(piece)):
                    refuse_entity(entity[1])
                yield
                piece = text.read(_PIECE)
        parser.Parse("", True)
    except expat.ExpatError as error:
        raise DataError(
            f"{Where(file.name, error.lineno)}: this is not valid XML, or it is cut short: "
            f"{expat.ErrorString(error.code)}. Mend it, or get the file again."
        ) from None
    except UnicodeError:
        raise DataError(
            f"{file.name}: this is not {encoding} text. Give the parser its `encoding`, such as windows-1252."
        ) from None


def _encoding_of(start: bytes) -> str:
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    declared = found[1].decode().lower() if (found := _DECLARED.match(start)) else "utf-8"
    # A declaration that can be read as ASCII is not in UTF-16, whatever it says. Latin-1 is meant as browsers take it.
    return {"utf-16": "utf-8", "iso-8859-1": "windows-1252"}.get(declared, declared)


def _declaration_first(text: str) -> str:
    """Blank lines above it, which XML forbids, are moved below it."""
    return re.sub(r"\A(\s+)(<\?xml.*?\?>)", r"\2\1", text, count=1)
