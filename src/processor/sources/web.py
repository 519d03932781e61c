"""HTTP for the fetcher: retries, limits, and where a page may send it."""

import datetime
import ipaddress
import socket
import time
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import IO, Any

import httpx
import socksio

from processor.core import limits
from processor.core.errors import ConfigError, first_line, hide_credentials
from processor.core.structs import Struct

ATTEMPTS = 4
FIRST_WAIT = 0.25
LONGEST_WAIT = 120
_REDIRECTS = 10
_LONGEST_DOWNLOAD = 3600
_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS
Address = ipaddress.IPv4Address | ipaddress.IPv6Address


class FetchError(Exception):
    def __init__(self, reason: str, wait: float | None = None, status: int | None = None) -> None:
        super().__init__(hide_credentials(reason))
        self.status = status  # the server's, if it refused
        self.wait = wait  # None if trying again would not help


class Link(Struct, frozen=True):
    url: httpx.URL
    referrer: httpx.URL | None = None  # None for the config's own address
    method: str = "GET"


class Reply(Struct, frozen=True):
    url: httpx.URL
    headers: httpx.Headers
    is_unchanged: bool = False
    is_paged: bool = False  # joined from several replies, so that no one of them can say whether it has changed


def reach(address: Address) -> int:
    """0 for the public internet, 1 for a private network, 2 for link-local services such as cloud metadata."""
    address = getattr(address, "ipv4_mapped", None) or address
    return 2 if address.is_link_local else 0 if address.is_global and not address.is_multicast else 1


def may_lead(source: Collection[Address], target: Collection[Address]) -> bool:
    """A page may only lead to addresses that are no more private than its own."""
    return max(map(reach, target), default=0) <= min(map(reach, source), default=0)


def _addresses(host: str) -> list[Address]:
    """Empty where only a proxy can look the name up."""
    with suppress(OSError, UnicodeError):
        return [ipaddress.ip_address(str(found[4][0]).partition("%")[0]) for found in socket.getaddrinfo(host, None)]
    return []


def _client(timeout: float) -> httpx.Client:
    try:
        return httpx.Client(timeout=timeout, headers={"User-Agent": "data-processor", "Accept-Encoding": "gzip"})
    except (ValueError, httpx.InvalidURL):  # their texts may quote a proxy's password
        raise ConfigError(
            "Nothing can be fetched through the proxy in HTTP_PROXY, HTTPS_PROXY or ALL_PROXY. Give its address as "
            "http://host:port or socks5://host:port, and check NO_PROXY; or run with --offline."
        ) from None
    except OSError as error:
        raise ConfigError(
            f"The certificates in SSL_CERT_FILE or SSL_CERT_DIR cannot be used: {first_line(error)}. "
            "Correct the variable, or run with --offline."
        ) from None


class Web:
    def __init__(self, start: httpx.URL, timeout: float) -> None:
        self._start = start
        self._client = _client(timeout)
        self._known: dict[str, list[Address]] = {}  # a host's first answer stands, whatever it says later

    def close(self) -> None:
        self._client.close()

    def get(
        self,
        link: Link,
        sink: IO[bytes],
        most: float,
        headers: Mapping[str, str] | None = None,
        check: Callable[[Reply], None] = lambda reply: None,
    ) -> Reply:
        """`check` may refuse the body with a FetchError, which is tried again like any other."""
        for attempt in range(1, ATTEMPTS + 1):
            sink.seek(0)
            sink.truncate()
            try:
                reply = self._follow(link, sink, most, headers or {})
                if not reply.is_unchanged:
                    check(reply)
                return reply
            except FetchError as error:
                failure = error
            except (httpx.InvalidURL, httpx.UnsupportedProtocol, UnicodeError) as error:
                failure = FetchError(f"the address is not valid: {first_line(error)}")
            except (httpx.HTTPError, socksio.SOCKSError) as error:
                failure = FetchError(f"{type(error).__name__}: {first_line(error)}", 0)
            if failure.wait is None or failure.wait > LONGEST_WAIT or attempt == ATTEMPTS:
                break
            time.sleep(max(failure.wait, FIRST_WAIT * 2 ** (attempt - 1)))
        raise failure

    def _resolved(self, url: httpx.URL) -> list[Address]:
        if url.host not in self._known:
            self._known[url.host] = _addresses(url.host)
        return self._known[url.host]

    def _follow(self, link: Link, sink: IO[bytes], most: float, headers: Mapping[str, str]) -> Reply:
        for _ in range(_REDIRECTS):
            url = link.url
            if url.scheme not in ("http", "https") or not url.host:
                raise FetchError(f"it leads to {url.scheme}:, and only HTTP and HTTPS are fetched")
            self._refuse_private(link, self._resolved(url))
            is_home = (url.scheme, url.host, url.port) == (self._start.scheme, self._start.host, self._start.port)
            auth = (self._start.username, self._start.password) if is_home and self._start.userinfo else None
            with self._client.stream(
                link.method, url, headers=headers, auth=auth, extensions={"trace": self._watch(link)}
            ) as response:
                if response.has_redirect_location:
                    link = Link(url.join(response.headers["location"]), url, link.method)
                    continue
                if response.status_code == 304 and headers:
                    return Reply(url, response.headers, is_unchanged=True)
                if response.status_code != 200:
                    raise _refusal(response)
                if link.method == "GET":
                    _copy(response, sink, most)
                return Reply(url, response.headers)
        raise FetchError(f"it redirects more than {_REDIRECTS} times")

    def _refuse_private(self, link: Link, addresses: list[Address]) -> None:
        if link.referrer and not may_lead(self._resolved(link.referrer), addresses):
            raise FetchError(f"a page on {link.referrer.host} may not lead to the private address {link.url.host}")

    def _watch(self, link: Link) -> Any:
        """Check the address that was really reached, before anything is sent: a name can change its answer."""
        is_direct = False

        def trace(event: str, info: Mapping[str, Any]) -> None:
            nonlocal is_direct
            if event == "connection.connect_tcp.started":
                is_direct = info["host"] == link.url.raw_host.decode()
            elif event == "connection.connect_tcp.complete" and is_direct:
                peer = info["return_value"].get_extra_info("server_addr")[0]
                self._refuse_private(link, [ipaddress.ip_address(peer.partition("%")[0])])

        return trace


def _refusal(response: httpx.Response) -> FetchError:
    status = response.status_code
    is_passing = status in (408, 429) or status >= 500 and status != 501
    wait = _retry_after(response.headers) if is_passing else None
    return FetchError(f"the server answered {status} {response.reason_phrase}", wait, status)


def too_large(most: float) -> FetchError:
    return FetchError(f"it is larger than the limit of {most / limits.MB:g} MB (`max-size-mb`)")


def _copy(response: httpx.Response, sink: IO[bytes], most: float) -> None:
    if (declared := response.headers.get("content-length", "")).isdecimal() and int(declared) > most:
        raise too_large(most)
    chunks = _in_time(response.iter_raw())
    for coding in response.headers.get_list("content-encoding", split_commas=True):
        if coding.lower() in ("gzip", "x-gzip", "deflate"):
            chunks = inflated(chunks)
        elif coding.lower() in ("br", "zstd", "compress"):
            raise FetchError(f"the server sent it compressed as {coding}, which was not asked for")
    for chunk in chunks:
        if sink.tell() + len(chunk) > most:
            raise too_large(most)
        sink.write(chunk)


def _in_time(chunks: Iterable[bytes]) -> Iterator[bytes]:
    deadline = time.monotonic() + _LONGEST_DOWNLOAD
    for chunk in chunks:
        if time.monotonic() > deadline:
            raise FetchError("it takes more than an hour")
        yield chunk


def inflated(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """The decoder in httpx takes a cut stream for a whole one, and drops all gzip members but the first."""
    stream = zlib.decompressobj(_GZIP_OR_ZLIB)
    try:
        for chunk in chunks:
            while chunk := chunk.lstrip(b"\0") if stream.eof else chunk:  # gzip allows zeros after a member
                if stream.eof:
                    stream = zlib.decompressobj(_GZIP_OR_ZLIB)
                yield stream.decompress(chunk, limits.MB)
                chunk = stream.unused_data if stream.eof else stream.unconsumed_tail
        yield stream.flush()
    except zlib.error:
        raise FetchError("its compressed data is damaged", 0) from None
    if not stream.eof:
        raise FetchError("its compressed data is cut short", 0)


def http_date(text: str | None) -> datetime.datetime | None:
    with suppress(ValueError, TypeError, OverflowError):
        moment = parsedate_to_datetime(text or "")
        return moment.astimezone(datetime.UTC) if moment.tzinfo else moment.replace(tzinfo=datetime.UTC)
    return None


def _retry_after(headers: httpx.Headers) -> float:
    text = headers.get("retry-after", "").strip()
    if moment := http_date(text):
        return (moment - datetime.datetime.now(datetime.UTC)).total_seconds()
    return float(text) if text.isdecimal() else 0
