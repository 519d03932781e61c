"""HTTP for the fetcher: retries, limits, and where a page may send it."""

import datetime
import ipaddress
import socket
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import IO, Any

import httpx

from processor.core import limits
from processor.core.errors import first_line, hide_credentials

ATTEMPTS = 4
LONGEST_WAIT = 120
_REDIRECTS = 10
_LONGEST_DOWNLOAD = 3600
Address = ipaddress.IPv4Address | ipaddress.IPv6Address


class FetchError(Exception):
    def __init__(self, reason: str, wait: float | None = None) -> None:
        super().__init__(hide_credentials(reason))
        self.wait = wait  # None if trying again would not help


@dataclass(frozen=True)
class Link:
    url: httpx.URL
    referrer: httpx.URL | None = None  # None for the config's own address


@dataclass(frozen=True)
class Reply:
    url: httpx.URL
    headers: httpx.Headers
    is_unchanged: bool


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


class Web:
    def __init__(self, start: httpx.URL, timeout: float) -> None:
        self._start = start
        self._client = httpx.Client(timeout=timeout, headers={"User-Agent": "data-processor"})
        self._known: dict[str, list[Address]] = {}  # a host's first answer stands, whatever it says later

    def close(self) -> None:
        self._client.close()

    def get(self, link: Link, sink: IO[bytes], most: float, headers: Mapping[str, str] | None = None) -> Reply:
        for attempt in range(1, ATTEMPTS + 1):
            sink.seek(0)
            sink.truncate()
            try:
                return self._follow(link, sink, most, headers or {})
            except FetchError as error:
                failure = error
            except (httpx.InvalidURL, httpx.UnsupportedProtocol, UnicodeError) as error:
                failure = FetchError(f"the address is not valid: {first_line(error)}")
            except httpx.HTTPError as error:
                failure = FetchError(f"{type(error).__name__}: {first_line(error)}", 0)
            if failure.wait is None or failure.wait > LONGEST_WAIT or attempt == ATTEMPTS:
                break
            time.sleep(max(failure.wait, 0.25 * 2 ** (attempt - 1)))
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
                "GET", url, headers=headers, auth=auth, extensions={"trace": self._watch(link)}
            ) as response:
                if response.has_redirect_location:
                    link = Link(url.join(response.headers["location"]), url)
                    continue
                if response.status_code == 304 and headers:
                    return Reply(url, response.headers, True)
                if response.status_code != 200:
                    is_passing = response.status_code in (408, 429) or response.status_code >= 500
                    reason = f"the server answered {response.status_code} {response.reason_phrase}"
                    raise FetchError(reason, _retry_after(response.headers) if is_passing else None)
                _copy(response, sink, most)
                return Reply(url, response.headers, False)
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


def _copy(response: httpx.Response, sink: IO[bytes], most: float) -> None:
    too_large = FetchError(f"it is larger than the limit of {most / limits.MB:g} MB (`max-size-mb`)")
    if (declared := response.headers.get("content-length", "")).isdecimal() and int(declared) > most:
        raise too_large
    deadline = time.monotonic() + _LONGEST_DOWNLOAD
    for chunk in response.iter_bytes():
        if sink.tell() + len(chunk) > most:
            raise too_large
        if time.monotonic() > deadline:
            raise FetchError("it takes more than an hour")
        sink.write(chunk)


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
