"""A source to download: how it is written, and what it becomes."""

import re

from processor.config import values as v
from processor.config.document import Section, Text
from processor.config.rules import Value, optional
from processor.core import limits
from processor.core.errors import ConfigError, Where
from processor.core.regexes import Regex
from processor.core.structs import Struct


class Source(Struct, frozen=True):
    name: str
    where: Where
    into: str
    url: str | None = None
    page: str | None = None
    follow: tuple[Regex, ...] = ()
    links: Regex | None = None
    granularity: str | None = None
    most_mb: float = 0
    timeout: float = 0


def _address(text: Text) -> str:
    if not re.match(r"https?://[^/\s]", text, re.IGNORECASE):
        raise ValueError(text)
    return str(text)


def _below_root(text: Text) -> str:
    path = str(v.PATH.validate(text))
    if re.search(r"^/|^\w:|(^|/)\.\.(/|$)", path):
        raise ValueError(path)
    return path


_ADDRESS = Value(_address, "an address that starts with https:// or http://", type="string")
SOURCE_SETTINGS = {
    optional("url", "The address of one file, or of a table in a paged service."): _ADDRESS,
    optional("page", "The address of a page that links to the reports."): _ADDRESS,
    optional("follow", "A regex for links to index pages, or one for each level."): [v.REGEX],
    optional("links", "A regex for the links to download."): v.REGEX,
    optional("into", "The folder below root-path; by default the source's name."): Value(
        _below_root, "a folder below root-path", type="string"
    ),
    optional("granularity", "The value of the source column _granularity."): v.TEXT,
    optional("max-size-mb", "The largest file to download."): v.AMOUNT,
    optional("timeout", "Seconds to wait for a silent server."): v.AMOUNT,
}


def build_source(name: str, given: Section) -> Source:
    if ("url" in given) == ("page" in given):
        raise ConfigError(f'{given.where}: give the source "{name}" either "url" (one file) or "page" (links).')
    if ("page" in given) != ("links" in given) or "url" in given and "follow" in given:
        raise ConfigError(f'{given.where}: "page" needs "links", such as \'\\.pdf$\'; "url" takes no links.')
    return Source(
        name=name,
        where=given.where,
        into=given.get("into", name),
        url=given.get("url"),
        page=given.get("page"),
        follow=tuple(given.get("follow", ())),
        links=given.get("links"),
        granularity=str(given["granularity"]) if "granularity" in given else None,
        most_mb=given.get("max-size-mb", limits.DOWNLOAD_MB),
        timeout=given.get("timeout", 30),
    )
