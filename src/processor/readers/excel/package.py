"""The parts of an .xlsx or .xlsb workbook, and the links between them."""

import posixpath
from typing import NamedTuple
from urllib.parse import unquote
from xml.etree import ElementTree

from processor.sources.archives import Archive


class Link(NamedTuple):
    kind: str
    part: str | None  # None if the archive lacks it


class Package:
    def __init__(self, archive: Archive) -> None:
        self.archive = archive
        self._parts = {_plain(name): name for name in archive.directory.namelist()}

    def main_part(self) -> str | None:
        return self.linked("", "officeDocument", "xl/workbook.xml")

    def links(self, part: str) -> dict[str, Link]:
        """By their ids."""
        folder, name = posixpath.split(_plain(part))
        listing = self._parts.get(posixpath.join(folder, "_rels", f"{name}.rels"))
        found = {}
        for link in ElementTree.fromstring(self.archive.read(listing)) if listing else ():
            target = posixpath.normpath(posixpath.join(folder, link.get("Target", "").replace("\\", "/")))
            found[link.get("Id", "")] = Link(link.get("Type", "").rsplit("/", 1)[-1], self._parts.get(_plain(target)))
        return found

    def linked(self, part: str, kind: str, usual: str) -> str | None:
        """The part of a kind that `part` links to. Some programs write no link to it, and use its usual name."""
        found = (link.part for link in self.links(part).values() if link.kind == kind and link.part)
        return next(found, self._parts.get(_plain(usual)))


def worksheet_part(link: Link | None, name: str, is_hidden: bool) -> str | None:
    """None for a chart, a dialog or a module of macros."""
    if link and link.kind != "worksheet" or is_hidden and not (link and link.part):
        return None
    if not link or not link.part:
        raise ValueError(f'the cells of its sheet "{name}" are missing')
    return link.part


def _plain(name: str) -> str:
    """Names of parts ignore case, and some programs write them as Windows paths."""
    return unquote(name).lower().replace("\\", "/").lstrip("/")
