"""What every paged service shares: asking for a page, and joining pages into one file that is known to be whole."""

import io
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import IO, Any

import httpx
import msgspec

from processor.core.structs import Struct, field, replace
from processor.sources.replies import refuse_substitute, text_of
from processor.sources.web import FetchError, Link, Reply, Web, too_large

_DECODER = msgspec.json.Decoder(float_hook=msgspec.Raw)  # a number keeps the digits that were sent
_SMALLEST_PAGE = 1000


class CountError(FetchError):
    """The pages do not add up, as when the table changes while it is fetched."""


class Page(Struct, frozen=True):
    records: Sequence[Any]  # JSON values; or, with a header, the CSV records as text
    header: str | None = None
    ids: Sequence[Any] = ()  # where the service numbers its records


class PagedTable(Struct, frozen=True):
    pages: Iterator[Page]
    count: int | None  # as the service states it
    keys: Sequence[str] = ()  # the way to the list of records, in the stored JSON


class Client(Struct):
    web: Web
    link: Link
    most: float
    headers: httpx.Headers = field(default_factory=httpx.Headers)  # of the latest reply

    def json(self, url: httpx.URL) -> Any:
        return self.get(replace(self.link, url=url), parse_json)[0]

    def get(self, link: Link, parse: Callable[[str], Any]) -> tuple[Any, Reply]:
        """Parses as part of the request, so that a page that is cut or is an error message is asked for again."""
        body, parsed = io.BytesIO(), None

        def check(reply: Reply) -> None:
            nonlocal parsed
            refuse_substitute(body, "page", self.link.url)
            parsed = parse(text_of(body.getvalue(), reply.headers))

        reply = self.web.get(link, body, self.most, check=check)
        self.headers = reply.headers
        return parsed, reply


def parse_json(text: str) -> Any:
    try:
        return _DECODER.decode(text)
    except (msgspec.DecodeError, RecursionError):
        raise FetchError("a page is cut short, or is not JSON", 0) from None


def parse_csv(text: str) -> Page:
    records: list[str] = []
    lines: list[str] = []
    quotes = 0
    for line in text.removesuffix("\n").split("\n"):
        lines.append(line)
        quotes += line.count('"')
        if quotes % 2 == 0:  # a record ends where its quotes have closed
            records.append("\n".join(lines))
            lines = []
    if lines:
        raise FetchError("a page ends inside a quoted value", 0)
    return Page(records[1:], header=records[0])


def records_at(document: Any, keys: Sequence[str]) -> list[Any]:
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    if not isinstance(document, list):
        raise FetchError(f"a page has no list of {'.'.join(keys) or 'records'}")
    return document


def flattened(feature: Any) -> dict[str, Any]:
    """An ArcGIS or GeoJSON feature, with its fields under their plain names."""
    if not isinstance(feature, dict):
        raise FetchError("a page has something else among its features")
    shape = {"geometry": feature["geometry"]} if feature.get("geometry") else {}
    fields = feature.get("attributes") or feature.get("properties") or {}
    return {**fields, **shape, **fields}  # a field called geometry wins


def stable_order(given: str, unique: str) -> str:
    """The user's order, then the columns that break its ties, or pages could overlap."""
    named = {term.split()[0].lower() for term in given.split(",") if term.strip()}
    return ",".join(filter(None, [given, *(name for name in unique.split(",") if name.strip().lower() not in named)]))


def page_size(url: httpx.URL, limit: str, offset: str, default: int) -> int:
    """A limit in the address only sizes the pages, since a table that has outgrown it would be cut unseen."""
    if url.params.get(offset, "0") not in ("", "0"):
        raise FetchError(f"its address asks for one page. Take {offset} out of it, and every page is fetched")
    given = url.params.get(limit, "")
    return min(max(int(given), _SMALLEST_PAGE), default) if given.isdecimal() else default


def by_offset(page_at: Callable[[int], Page]) -> Iterator[Page]:
    """A server may give fewer records than were asked for, so only an empty page is the end."""
    offset = 0
    while True:
        yield (page := page_at(offset))
        if not page.records:
            return
        offset += len(page.records)


def store(table: PagedTable, sink: IO[bytes], most: float) -> str:
    """Gives the media type of what it wrote."""
    sink.seek(0)
    sink.truncate()
    pages = _checked(table)
    first = next(pages, Page([]))
    for chunk in _json_chunks(first, pages, table.keys) if first.header is None else _csv_chunks(first, pages):
        if sink.tell() + len(chunk) > most:
            raise too_large(most)
        sink.write(chunk)
    return "application/json" if first.header is None else "text/csv"


def _checked(table: PagedTable) -> Iterator[Page]:
    received, numbered, previous = 0, 0, None
    ids: set[Any] = set()
    for page in table.pages:
        received += len(page.records)
        numbered += len(page.ids)
        ids.update(page.ids)
        if len(ids) < numbered or table.count is None and page.records and page == previous:
            raise CountError("the service gave some records twice")
        if table.count is not None and received > table.count:
            raise CountError(f"the service states {table.count:,} records, and gave more")
        yield (previous := page)
    if table.count is not None and received < table.count:
        raise CountError(f"the service states {table.count:,} records, and gave {received:,}")


def _json_chunks(first: Page, others: Iterator[Page], keys: Sequence[str]) -> Iterator[bytes]:
    """A record a line, so that a problem's line finds it."""
    yield b"".join(b"{" + msgspec.json.encode(key) + b":" for key in keys) + b"["
    separator = b"\n"
    for page in chain([first], others):
        if page.records:
            yield separator + b",\n".join(map(msgspec.json.encode, page.records))
            separator = b",\n"
    yield b"\n]" + b"}" * len(keys) + b"\n"


def _csv_chunks(first: Page, others: Iterator[Page]) -> Iterator[bytes]:
    yield f"{first.header}\n".encode()
    for page in chain([first], others):
        if page.records:
            if page.header != first.header:
                raise FetchError("its pages do not start with the same header")
            yield ("\n".join(page.records) + "\n").encode()
