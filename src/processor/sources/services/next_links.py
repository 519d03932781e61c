"""Any reply that names its next page: in a `Link` header, or in its JSON."""

import re
from collections.abc import Callable, Iterator
from typing import IO, Any

import httpx

from processor.core import limits
from processor.sources.replies import text_of
from processor.sources.services.pages import Client, Page, PagedTable, parse_csv, parse_json, records_at
from processor.sources.web import FetchError, Link, Reply

_LINK = re.compile(r'<([^>]*)>((?:"[^"]*"|[^,"])*)')
_RELATIONS = re.compile(r';\s*rel\s*=\s*(?:"([^"]*)"|([^\s;]+))', re.IGNORECASE)
_NEXT_KEYS = ("next", "@odata.nextLink", "next_page_url", "next_url")
_COUNT_KEYS = ("numberMatched", "@odata.count", "total_count", "totalCount", "total", "count")
_COUNT_HEADERS = ("x-total-count", "x-total", "x-wp-total", "total-count")
_LARGEST_PAGE = 100 * limits.MB
_EMPTY_PAGES = 20


def header_link(headers: httpx.Headers) -> str | None:
    for address, parameters in _LINK.findall(headers.get("link", "")):
        if (relations := _RELATIONS.search(parameters)) and "next" in (
            relations[1] or relations[2] or ""
        ).lower().split():
            return str(address)
    return None


def _body_link(document: Any) -> str | None:
    if not isinstance(document, dict):
        return None
    links = document.get("links")
    candidates = [document.get(key) for key in _NEXT_KEYS]
    if isinstance(links, dict):
        candidates.append(links.get("next"))
    elif isinstance(links, list):
        candidates += [link.get("href") for link in links if isinstance(link, dict) and link.get("rel") == "next"]
    return next((text for text in candidates if isinstance(text, str) and re.match(r"https?://|[/?]", text)), None)


def table(client: Client, reply: Reply, body: IO[bytes]) -> PagedTable | None:
    """None if the reply is whole."""
    is_linked = header_link(reply.headers) is not None
    body.seek(0)
    start = body.read(1024).removeprefix(b"\xef\xbb\xbf").lstrip()
    if start.startswith((b"%PDF", b"PK\x03\x04", b"\xd0\xcf")):  # whole by nature: its link is to another document
        return None
    if not is_linked and (not start.startswith(b"{") or body.seek(0, 2) > _LARGEST_PAGE):
        return None
    body.seek(0)
    content = body.read()
    if not is_linked and not re.search(rb'next\w*"', content):
        return None
    if start.startswith((b"<", b"\x1f\x8b", b"PAR1")):
        raise FetchError(
            "it has a next page, and only JSON and CSV pages can be joined. Ask the service for one of those"
        )
    text = text_of(content, reply.headers)
    if not start.startswith((b"{", b"[")):
        return _linked_table(client, reply, parse_csv(text), parse_csv)
    try:
        first = parse_json(text)
    except FetchError:
        return _linked_table(client, reply, _parse_json_lines(text), _parse_json_lines) if is_linked else None
    return _linked_table(client, reply, first, parse_json) if is_linked or _body_link(first) else None


def _parse_json_lines(text: str) -> list[Any]:
    return [parse_json(line) for line in text.split("\n") if line.strip()]


def _linked_table(client: Client, reply: Reply, first: Any, parse: Callable[[str], Any]) -> PagedTable:
    keys = _way_to_records(first) if isinstance(first, dict) else []

    def page_of(document: Any) -> Page:
        return document if isinstance(document, Page) else Page(records_at(document, keys))

    count = _stated_count(reply.headers, first, len(page_of(first).records))

    def pages() -> Iterator[Page]:
        document, latest, seen, received, empty = first, reply, {reply.url}, 0, 0
        while True:
            yield (page := page_of(document))
            received, empty = received + len(page.records), 0 if page.records else empty + 1
            address = header_link(latest.headers) or _body_link(document)
            if address is None or empty and received == count:
                return
            url = _joined(latest.url, address)
            if url in seen or empty > _EMPTY_PAGES:
                raise FetchError("its links to the next page never end")
            seen.add(url)
            document, latest = client.get(Link(url, latest.url), parse)

    return PagedTable(pages(), count, keys)


def _joined(base: httpx.URL, address: str) -> httpx.URL:
    try:
        return base.join(address)
    except (httpx.InvalidURL, ValueError):
        raise FetchError("the address of its next page is not valid") from None


def _way_to_records(document: dict[str, Any]) -> list[str]:
    ways = list(_lists_of_records(document))
    if len(ways) != 1:
        found = " and ".join(".".join(way) for way in ways) or "none"
        raise FetchError(f"it has a next page, and pages can be joined only if each has one list of records: {found}")
    return ways[0]


def _lists_of_records(document: dict[str, Any]) -> Iterator[list[str]]:
    for key, value in document.items():
        if key.lstrip("_") in ("links", "meta", "metadata", "fields", "columns"):
            continue
        if isinstance(value, dict):
            yield from ([key, *way] for way in _lists_of_records(value))
        elif isinstance(value, list) and value and isinstance(value[0], dict):
            yield [key]


def _stated_count(headers: httpx.Headers, document: Any, on_first_page: int) -> int | None:
    if stated := [headers[name] for name in _COUNT_HEADERS if headers.get(name, "").isdecimal()]:
        return int(stated[0])
    numbers = [document.get(key) for key in _COUNT_KEYS] if isinstance(document, dict) else []
    # Some services use the same words for the size of the page.
    return next((number for number in numbers if isinstance(number, int) and number > on_first_page), None)
