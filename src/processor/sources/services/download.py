"""Download an address to its end, however many pages that takes."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import IO

import httpx

from processor.core.structs import Struct
from processor.sources.links import name_from_reply
from processor.sources.replies import refuse_cut_file, refuse_substitute
from processor.sources.services import arcgis, ckan, next_links, socrata
from processor.sources.services.pages import Client, CountError, PagedTable, store
from processor.sources.web import Link, Reply, Web

_SERVICES: dict[Callable[[httpx.URL], bool], Callable[[Client, bool], PagedTable]] = {
    arcgis.recognises: arcgis.table,
    socrata.recognises: socrata.table,
    ckan.recognises: ckan.table,
}


class Wanted(Struct, frozen=True):
    link: Link
    name: str
    most: float
    conditions: Mapping[str, str]  # headers that ask for it only if it has changed
    keeps_nesting: bool  # the var_map names a feature's fields as attributes.X or properties.X


def download(web: Web, wanted: Wanted, sink: IO[bytes]) -> Reply:
    with suppress(CountError):  # a table that changed on the way gets a second chance
        return _download(web, wanted, sink)
    return _download(web, wanted, sink)


def _download(web: Web, wanted: Wanted, sink: IO[bytes]) -> Reply:
    client = Client(web, wanted.link, wanted.most)
    if table := _service_table(client, wanted):
        return _stored(table, client, sink)

    def check(reply: Reply) -> None:
        name = name_from_reply(wanted.name, reply.headers)
        refuse_substitute(sink, name, wanted.link.url)
        refuse_cut_file(sink, name)

    reply = web.get(wanted.link, sink, wanted.most, wanted.conditions, check)
    client.headers = reply.headers
    if reply.is_unchanged:
        return reply
    arrived = Client(web, Link(reply.url, wanted.link.url), wanted.most)  # a short address may lead to a service
    if (
        table := socrata.table(arrived, wanted.keeps_nesting)
        if socrata.sent(reply)
        else _service_table(arrived, wanted)
    ):
        return _stored(table, arrived, sink)
    # A page's report may name the next report, which the page links to as well.
    table = next_links.table(client, reply, sink) if wanted.link.referrer is None else None
    return _stored(table, client, sink) if table else reply


def _service_table(client: Client, wanted: Wanted) -> PagedTable | None:
    for recognises, table in _SERVICES.items():
        if recognises(client.link.url):
            return table(client, wanted.keeps_nesting)
    return None


def _stored(table: PagedTable, client: Client, sink: IO[bytes]) -> Reply:
    media_type = store(table, sink, client.most)
    headers = httpx.Headers({"content-type": media_type, "last-modified": client.headers.get("last-modified", "")})
    return Reply(client.link.url, headers, is_paged=True)
