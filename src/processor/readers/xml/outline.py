"""The kinds of element in a document, and the values that are kept of them."""

from array import array
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from processor.core.structs import Struct, field

TEXT = ""  # stands for an element's text, among the names of its attributes


class Values(Struct, eq=False):
    """One attribute, or the text, of one kind of element."""

    is_kept: bool
    is_seen: bool = False
    texts: list[str] = field(default_factory=list)
    ordinals: "array[int]" = field(default_factory=lambda: array("I"))  # of its elements, among all in the document
    packed: list[pl.Series] = field(default_factory=list)

    def pack(self) -> None:
        """Polars holds a text in a third of the memory that Python does."""
        self.packed.append(pl.Series(self.texts, dtype=pl.String))
        self.texts.clear()

    def frame(self) -> pl.DataFrame:
        texts = pl.concat([*self.packed, pl.Series(self.texts, dtype=pl.String)])
        return pl.DataFrame({"ordinal": np.array(self.ordinals), "text": texts})


class Element(Struct, eq=False):
    """All the elements that one path of tags leads to."""

    tag: str
    parent: "Element | None"
    text: Values
    children: dict[str, "Element"] = field(default_factory=dict)
    attributes: dict[str, Values] = field(default_factory=dict)
    # For <field name="city">: by the first attribute's value, the text and the other attributes. None if too many.
    by_key: dict[str, dict[str, Values]] | None = field(default_factory=dict)
    count: int = 0
    repeats: bool = False  # within one parent
    may_be_record: bool = False  # the var_map names something in it, so each one's place is kept
    ordinals: "array[int]" = field(default_factory=lambda: array("I"))
    lines: "array[int]" = field(default_factory=lambda: array("I"))
    blank: "array[int]" = field(default_factory=lambda: array("I"))  # places among these, of those that hold nothing
    # Of the one that was opened last:
    ordinal: int = 0
    first_piece: int = 0
    has_text: bool = False
    keyed_text: Values | None = None

    def ancestors(self) -> Iterator["Element"]:
        """The nearest first, up to the root element."""
        if self.parent and self.parent.parent:
            yield self.parent
            yield from self.parent.ancestors()

    def descendants(self) -> Iterator["Element"]:
        for child in self.children.values():
            yield child
            yield from child.descendants()


class Column(NamedTuple):
    name: str
    values: Values
    holder: Element  # the record, or the element around it that the value belongs to
    is_list: bool = False  # one holder may have several
    is_keyed: bool = False


def local_name(name: str) -> str:
    return name.rpartition(":")[2]


def is_data(attribute: str) -> bool:
    return attribute != "xmlns" and not attribute.startswith(("xmlns:", "xsi:"))


def dotted(*names: str) -> str:
    return ".".join(filter(None, names))


def columns_of(record: Element) -> list[Column]:
    return list(_columns(record, "", record, is_list=False))


def inherited_columns(record: Element) -> Iterator[Column]:
    """What the elements around a record say once, such as `county.name`."""
    inner = record
    for outer in record.ancestors():
        yield from (column for column in _columns(outer, outer.tag, outer, False, inner) if not column.is_list)
        inner = outer


def _columns(
    element: Element, name: str, holder: Element, is_list: bool, left_out: Element | None = None
) -> Iterator[Column]:
    for attribute, values in element.attributes.items():
        if is_data(attribute):
            yield Column(dotted(name, local_name(attribute)), values, holder, is_list)
    if element.text.is_seen or not element.children and not any(map(is_data, element.attributes)):
        yield Column(name or element.tag, element.text, holder, is_list)
    for child in element.children.values():
        if child is left_out:
            continue
        child_name = dotted(name, child.tag)
        for key, members in (child.by_key or {}).items():
            for member, values in members.items():
                if values.is_seen:
                    keyed_name = dotted(f"{child_name}[{key}]", local_name(member))
                    yield Column(keyed_name, values, holder, is_list, is_keyed=not child.repeats)
        yield from _columns(child, child_name, holder, is_list or child.repeats)
