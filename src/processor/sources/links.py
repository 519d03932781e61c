"""The reports that a source's pages link to, and safe file names for them."""

import hashlib
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from email.message import Message
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote

import httpx

from processor.config.source_settings import Source
from processor.core import limits
from processor.core.regexes import Regex
from processor.core.structs import Struct, field
from processor.sources.replies import text_of
from processor.sources.web import FetchError, Link, Web

_RESERVED = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)
_SCRIPTS = ("", ".php", ".asp", ".aspx", ".ashx", ".cfm", ".cgi", ".jsp", ".do")


class Crawl(Struct):
    reports: dict[httpx.URL, Link] = field(default_factory=dict)
    failures: list[tuple[httpx.URL, str]] = field(default_factory=list)  # pages, with the reason


def find_links(source: Source, start: httpx.URL, web: Web) -> Crawl:
    if source.links is None:
        return Crawl({start: Link(start)})
    crawl, seen, pages, depth = Crawl(), {start}, [Link(start)], 0
    while pages:
        # One regex is followed as deep as it leads; a list has one for each level.
        follow = source.follow[depth:][:1] if len(source.follow) > 1 else source.follow
        next_pages = []
        for link, texts in _links_on(pages, web, crawl):
            if _matches(source.links, texts):
                crawl.reports.setdefault(link.url, link)
            elif follow and _matches(follow[0], texts) and link.url not in seen:
                seen.add(link.url)
                next_pages.append(link)
        if len(seen) > limits.FOLLOWED_PAGES:
            crawl.failures.append((start, f"`follow` leads to more than the limit of {limits.FOLLOWED_PAGES:,} pages"))
            break
        pages, depth = next_pages, depth + 1
    if not crawl.reports and not crawl.failures:
        crawl.failures.append((start, f"no link matches `links: {source.links.pattern}`"))
    return crawl


def _links_on(pages: list[Link], web: Web, crawl: Crawl) -> Iterator[tuple[Link, list[str]]]:
    for page in pages:
        try:
            yield from _anchors(page, web)
        except FetchError as error:
            crawl.failures.append((page.url, str(error)))


def _matches(regex: Regex, texts: list[str]) -> bool:
    return any(regex.search(text) for text in texts)


def _anchors(page: Link, web: Web) -> Iterator[tuple[Link, list[str]]]:
    """Each link, with the spellings of its address that a regex may be written for."""
    from lxml import etree

    reply = web.get(page, body := io.BytesIO(), limits.PAGE_BYTES)
    root: Any = etree.fromstring(
        text_of(body.getvalue(), reply.headers).encode() or b"<p>", etree.HTMLParser(encoding="utf-8", huge_tree=True)
    )
    if root is None:
        return
    base = reply.url
    with suppress(httpx.InvalidURL, ValueError):
        base = base.join(root.xpath("string(//base/@href)").strip())
    for href in root.xpath("//a/@href | //area/@href"):
        with suppress(httpx.InvalidURL, ValueError):
            url = base.join(re.sub(r"[\t\r\n]", "", href).strip().replace("\\", "/")).copy_with(fragment=None)
            if url.scheme in ("http", "https"):
                bare = str(url.copy_with(userinfo=b""))
                yield Link(url, reply.url), [str(href).strip(), bare, unquote(bare), unquote(bare.partition("?")[0])]


def address_key(url: httpx.URL | str) -> str:
    return hashlib.sha256(str(httpx.URL(url).copy_with(userinfo=b"")).encode()).hexdigest()


def with_suffix(name: str, digest: str) -> str:
    """A name of its own for a file whose name is taken. Letters alone, since groups would match digits."""
    path, letters = PurePosixPath(name), digest[:8].translate(str.maketrans("0123456789", "ghijklmnop"))
    return f"{path.stem}-{letters}{path.suffix}"


def name_from_url(url: httpx.URL) -> str:
    return safe_name(url.path.rstrip("/").rsplit("/", 1)[-1])


def name_from_reply(name: str, headers: httpx.Headers) -> str:
    """An address such as download.php?id=7 does not name its file, so the server's name is used."""
    if PurePosixPath(name).suffix.lower() not in _SCRIPTS:
        return name
    message = Message()
    message["content-disposition"] = headers.get("content-disposition", "")
    if given := message.get_filename():
        return safe_name(given)
    import mimetypes

    suffix = mimetypes.guess_extension(headers.get("content-type", "").partition(";")[0].strip())
    return name + (suffix if suffix and suffix != ".bin" else "")


def safe_name(text: str) -> str:
    """One visible file name that any system can hold, whatever a link or a header says."""
    name = re.sub(r'[<>:"|?*\x00-\x1f\x7f\ud800-\udfff]', "_", re.split(r"[/\\]", text)[-1]).lstrip(".~$ ").rstrip(". ")
    path = PurePosixPath(name or "download")
    name = path.stem.encode()[:150].decode(errors="ignore") + path.suffix[:12]
    return f"_{name}" if _RESERVED.match(name) else name
