"""One pass over a document. It notes every kind of element, and keeps only the values that may be asked for."""

import re
from collections.abc import Callable
from itertools import islice
from xml.parsers import expat

from processor.core import limits
from processor.core.errors import DataError, Where
from processor.core.texts import loose
from processor.readers.headers import columns_to_read, named_header, too_wide
from processor.readers.model import Request
from processor.readers.named_columns import is_a_glance
from processor.readers.xml.outline import TEXT, Element, Values, is_data, local_name
from processor.readers.xml.parsing import pieces_fed

_MOST_KEYS = 500  # more than these are ids, not the names of fields
_HEAD_PIECES = 8
_WORTH_PACKING = 5000


def scan(request: Request, records: frozenset[tuple[str, ...]] = frozenset(), keeps_all: bool = False) -> Element:
    """The document, whose one child is the root. `records` are paths whose elements' places must be kept."""
    parser, outline = expat.ParserCreate(), _Outline(request, records, keeps_all)
    after_piece = _listen(parser, outline)
    feeding = pieces_fed(parser, request.file, request.parser.encoding)
    for _ in islice(feeding, _HEAD_PIECES if is_a_glance(request) else None):
        after_piece()
    return outline.document


def path_of(element: Element) -> tuple[str, ...]:
    return (*(outer.tag for outer in reversed(list(element.ancestors()))), element.tag)


class _Outline:
    """Grows as new tags and attributes turn up."""

    def __init__(self, request: Request, records: frozenset[tuple[str, ...]], keeps_all: bool) -> None:
        self.document = Element("", None, Values(is_kept=False))
        self.kept: list[Values] = []
        self._request, self._records, self._size = request, records, 0
        parser = request.parser
        names = {*(request.wanted or ()), *parser.replace, *parser.fill_down}
        self._keeps_all = (
            keeps_all or bool(parser.columns) or columns_to_read(named_header([], request), request) is None
        )
        self._wanted = {_letters(name) for name in names} | {_letters(re.sub(r"#\d+$", "", name)) for name in names}

    def add_child(self, parent: Element, tag: str, line: int) -> Element:
        child = parent.children[tag] = Element(local_name(tag), parent, Values(is_kept=False))
        if len(path := path_of(child)) > limits.NESTING:
            raise DataError(
                f"{Where(self._request.file.name, line)}: nested past the limit of {limits.NESTING} levels. Flatten it."
            )
        child.may_be_record = path in self._records
        child.text = self.new_values(child, TEXT)
        return child

    def new_values(self, element: Element, member: str, key: str = "") -> Values:
        """They are kept if the var_map has their name, as seen from any element that may prove to be the record."""
        self._size += 1
        if self._size > 5 * limits.COLUMNS:
            raise too_wide(self._request)
        values = Values(is_kept=self._keeps_all and is_data(member))
        name = key + local_name(member)
        for outer in (element, *element.ancestors()) if is_data(member) else ():
            if self._keeps_all or _letters(name) in self._wanted or _letters(outer.tag + name) in self._wanted:
                values.is_kept = True
                outer.may_be_record |= bool(name)  # most elements that are named for their text are mere fields
            name = outer.tag + name
        if values.is_kept:
            self.kept.append(values)
        return values

    def keep_attributes(self, element: Element, attributes: dict[str, str]) -> None:
        members = self._members_by_key(element, attributes)
        for name, text in attributes.items():
            if (values := element.attributes.get(name)) is None:
                values = element.attributes[name] = self.new_values(element, name)
            if values.is_kept:
                values.texts.append(text)
                values.ordinals.append(element.ordinal)
        if members is None:
            return
        element.keyed_text = members[TEXT]
        for name, text in islice(attributes.items(), 1, None):
            if (values := members.get(name)) is None:
                values = members[name] = self.new_values(element, name, next(iter(attributes.values())))
                values.is_seen = is_data(name)
            if values.is_kept:
                values.texts.append(text)
                values.ordinals.append(element.ordinal)

    def _members_by_key(self, element: Element, attributes: dict[str, str]) -> dict[str, Values] | None:
        if element.by_key is None:
            return None
        name, key = next(iter(attributes.items()))
        if (members := element.by_key.get(key)) is None:
            if len(element.by_key) == _MOST_KEYS or not is_data(name):
                element.by_key = None if is_data(name) else element.by_key
                return None
            members = element.by_key[key] = {TEXT: self.new_values(element, TEXT, key)}
        return members


def _letters(name: str) -> str:
    """Looser than any match of a header, so that no column that is asked for is missed."""
    return re.sub(r"[\W_]", "", loose(name))


def _listen(parser: expat.XMLParserType, outline: _Outline) -> Callable[[], None]:
    """Sets the handlers, and returns what to do between pieces. They run for every element, so they are closures."""
    pieces: list[str] = []  # of text
    current, ordinal = outline.document, 0
    filled = 0  # the ordinal of the last element that had text or attributes
    unread = old = 0  # places in `pieces`: after the last tag, and after the last piece of the file

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal current, ordinal, unread, filled
        parent = current
        if len(pieces) > unread:
            if not "".join(pieces[unread:]).isspace():
                parent.has_text = True
            unread = len(pieces)
        current = element = parent.children.get(tag) or outline.add_child(parent, tag, parser.CurrentLineNumber)
        if element.ordinal > parent.ordinal:
            element.repeats = True
        element.ordinal = ordinal = ordinal + 1
        element.count += 1
        element.first_piece = unread
        if attributes:
            filled = ordinal
            outline.keep_attributes(element, attributes)
        if element.may_be_record or element.count == 1:
            element.ordinals.append(ordinal)
            element.lines.append(parser.CurrentLineNumber)

    def end(tag: str) -> None:
        nonlocal current, unread, filled
        element = current
        text = "".join(pieces[unread:])
        if element.has_text or text and not text.isspace():
            if element.has_text or element.first_piece != unread:  # text and elements are mixed, as in a paragraph
                text, element.has_text = "".join(pieces[element.first_piece :]), False
            values, filled = element.text, ordinal
            values.is_seen = True
            if values.is_kept:
                values.texts.append(text)
                values.ordinals.append(element.ordinal)
            if keyed := element.keyed_text:
                keyed.is_seen = True
                if keyed.is_kept:
                    keyed.texts.append(text)
                    keyed.ordinals.append(element.ordinal)
        elif filled < element.ordinal and (element.may_be_record or element.count == 1):
            element.blank.append(len(element.ordinals) - 1)
        element.keyed_text, unread = None, len(pieces)
        current = element.parent or element

    def after_piece() -> None:
        nonlocal unread, old
        opened = [current, *current.ancestors()]
        needed = (element.first_piece for element in opened if element.has_text or element.first_piece > old)
        done = min(unread, min(needed, default=unread))
        pieces[:done] = []
        for element in opened:
            element.first_piece = max(0, element.first_piece - done)
        unread, old = unread - done, len(pieces)
        for values in outline.kept:
            if len(values.texts) > _WORTH_PACKING:
                values.pack()

    parser.StartElementHandler, parser.EndElementHandler, parser.CharacterDataHandler = start, end, pieces.append
    return after_piece
