"""Bring a config's sources up to date."""

import hashlib
import os
import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import format_datetime
from pathlib import Path, PurePosixPath

import httpx
import polars as pl

from processor.config.model import Config
from processor.config.source_settings import Source
from processor.core import limits, problems
from processor.core.errors import ConfigError, counted, hide_credentials
from processor.core.locks import locked
from processor.sources.downloads import Download, Ledger, file_hash, folder_of, now, open_ledger
from processor.sources.links import find_links, name_from_reply, name_from_url
from processor.sources.web import FetchError, Link, Reply, Web, http_date

AT_ONCE = 4
_SIGNATURES = {".pdf": b"%PDF-", ".xlsx": b"PK", ".xlsm": b"PK", ".ods": b"PK", ".zip": b"PK", ".parquet": b"PAR1"}


@dataclass
class Fetched:
    downloaded: list[str] = field(default_factory=list)
    known: int = 0
    problems: list[pl.DataFrame] = field(default_factory=list)

    @property
    def tally(self) -> str:
        return f"{counted(len(self.downloaded), 'file')} downloaded; {self.known:,} up to date or dismissed."


def fetch(config: Config, progress: Callable[[str, int, int], None]) -> Fetched:
    fetched = Fetched()
    for source in config.sources:
        try:
            start = httpx.URL(source.url or source.page or "")
        except httpx.InvalidURL:
            raise ConfigError(f"{source.where}: the address of {source.name} is not valid. Correct it.") from None
        folder = folder_of(config, source)
        with open_ledger(folder):  # makes the folder, and explains if it cannot
            pass
        with locked(folder / ".fetch.lock"), open_ledger(folder) as ledger, closing(Web(start, source.timeout)) as web:
            for partial in folder.glob(".partial-*"):
                partial.unlink()
            failures: list[tuple[str, str]] = []
            links = find_links(source, start, web, failures)
            for url, reason in failures:
                remedy = f"Check the source ({source.where}) and try again, or run with --offline."
                fetched.problems.append(
                    problems.problems("a page could not be used", remedy, file=hide_credentials(url), detail=reason)
                )
            _Fetcher(source, folder, ledger, web, fetched).download_all(links, progress)
    return fetched


@dataclass
class _Fetcher:
    source: Source
    folder: Path
    ledger: Ledger
    web: Web
    fetched: Fetched

    def download_all(self, links: list[Link], progress: Callable[[str, int, int], None]) -> None:
        self._taken = {own.file.lower() for own in self.ledger.downloads.values()} | {
            name.lower() for name in os.listdir(self.folder)
        }
        entries = {entry.key: (link, entry) for link in links for entry in [self._entry(link)]}
        due = [(link, entry) for link, entry in entries.values() if self._is_due(entry)]
        self.fetched.known += len(entries) - len(due)
        # Names are on record before any file has one, so a killed run cannot leave a file that nobody knows.
        self.ledger.save(*(entry for _, entry in due))
        pool = ThreadPoolExecutor(AT_ONCE)
        try:
            tasks = {pool.submit(self._download, link, entry): entry for link, entry in due}
            progress(f"Fetching {self.source.name}", 0, len(tasks))
            for done, task in enumerate(as_completed(tasks), 1):
                try:
                    self._keep(tasks[task], task.result())
                except FetchError as error:
                    self._fail(tasks[task], str(error))
                progress(f"Fetching {self.source.name}", done, len(tasks))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def _entry(self, link: Link) -> Download:
        key = hashlib.sha256(str(link.url.copy_with(userinfo=b"")).encode()).hexdigest()
        if self.source.url and key not in self.ledger.downloads:  # the same file, with a renewed key in its address
            url = hide_credentials(str(link.url))
            key = next((own.key for own in self.ledger.downloads.values() if own.url == url), key)
        if key not in self.ledger.downloads:
            return Download(
                key, hide_credentials(str(link.url)), self._free(name_from_url(link.url), key), error="interrupted"
            )
        return self.ledger.downloads[key]

    def _free(self, name: str, key: str) -> str:
        if name.lower() in self._taken:
            path = PurePosixPath(name)
            letters = key[:8].translate(str.maketrans("0123456789", "ghijklmnop"))  # groups would match digits
            name = f"{path.stem}-{letters}{path.suffix}"
        self._taken.add(name.lower())
        return name

    def _is_due(self, entry: Download) -> bool:
        path = self.folder / entry.file
        if entry.state == "dismissed":
            return False
        if not entry.sha256 or not path.exists() or self.source.url:
            return True
        # The agency may have mended a report that failed. One that the user mended is left alone.
        return entry.state == "failed" and file_hash(path) == entry.sha256

    def _download(self, link: Link, entry: Download) -> Reply:
        headers = {}
        if entry.sha256 and (self.folder / entry.file).exists():
            since = entry.published and format_datetime(
                datetime.fromisoformat(entry.published).replace(tzinfo=UTC), usegmt=True
            )
            headers = {
                name: value for name, value in (("If-None-Match", entry.etag), ("If-Modified-Since", since)) if value
            }
        with self._partial(entry).open("wb") as file:
            return self.web.get(link, file, self.source.most_mb * limits.MB, headers)

    def _partial(self, entry: Download) -> Path:
        return self.folder / f".partial-{entry.key}"

    def _keep(self, entry: Download, reply: Reply) -> None:
        partial = self._partial(entry)
        digest = None if reply.is_unchanged else file_hash(partial)
        if reply.is_unchanged or digest == entry.sha256 and (self.folder / entry.file).exists():
            partial.unlink()
            self.fetched.known += 1
            return
        name = entry.file if entry.sha256 else name_from_reply(entry.file, reply.headers)
        _refuse_error_page(partial, name)
        twin = next(
            (
                own
                for own in self.ledger.downloads.values()
                if own.url == entry.url and own.sha256 == digest and own.key != entry.key
            ),
            None,
        )
        if twin:  # the same report again, under an address whose token has changed
            entry.file = twin.file
        elif name != entry.file:
            entry.file = self._free(name, entry.key)
            self.ledger.save(entry)
        os.replace(partial, self.folder / entry.file)
        published = http_date(reply.headers.get("last-modified"))
        entry.state = twin.state if twin else "downloaded"
        entry.sha256, entry.error, entry.fetched, entry.etag = digest, None, now(), reply.headers.get("etag")
        entry.published = published.strftime("%Y-%m-%d %H:%M:%S") if published else None
        self.ledger.save(entry)
        self.fetched.downloaded.append(Path(self.source.into, entry.file).as_posix())

    def _fail(self, entry: Download, reason: str) -> None:
        self._partial(entry).unlink(missing_ok=True)
        entry.state, entry.error = "failed", reason
        self.ledger.save(entry)
        self.fetched.problems.append(
            problems.problems(
                "a report could not be downloaded",
                "The next run tries again. To give it up, run: processor dismiss CONFIG FILE",
                file=Path(self.source.into, entry.file).as_posix(),
                raw=entry.url,
                detail=reason,
            )
        )


def _refuse_error_page(path: Path, name: str) -> None:
    """Many servers answer "200 OK" with a page that says the report is not there."""
    with path.open("rb") as file:
        start = file.read(1 << 20)
    suffix = PurePosixPath(name).suffix.lower()
    is_page = re.match(
        rb"(\xef\xbb\xbf)?\s*(<\?xml[^>]*>\s*|<!--.*?-->\s*)*<(!doctype html|html|head|body|title|h1|error)\b",
        start[:4000],
        re.IGNORECASE | re.DOTALL,
    )
    may_be_page = suffix in ("", ".html", ".htm", ".xls") and re.search(rb"(?i)<table", start)
    if not start.strip() or is_page and not may_be_page or _SIGNATURES.get(suffix, b"") not in start[:1024]:
        raise FetchError(
            f"the server sent {'a web page' if is_page else 'something else' if start else 'nothing'} in place of "
            "the report"
        )
