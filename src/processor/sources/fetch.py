"""Bring a config's sources up to date."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing, suppress
from datetime import UTC, datetime
from email.utils import format_datetime
from io import BytesIO
from pathlib import Path

import httpx
import polars as pl

from processor.config.model import Config
from processor.config.source_settings import Source
from processor.core import limits, problems
from processor.core.errors import ConfigError, counted, hide_credentials, listed
from processor.core.locks import locked
from processor.core.structs import Struct, field, replace
from processor.sources import replaced
from processor.sources.downloads import Download, Ledger, file_hash, folder_of, now, open_ledger, path_of
from processor.sources.links import address_key, find_links, name_from_reply, name_from_url, with_suffix
from processor.sources.replies import needed_charset
from processor.sources.services.download import Wanted, download
from processor.sources.services.next_links import header_link
from processor.sources.web import FetchError, Link, Reply, Web, http_date

AT_ONCE = 4
_NESTED = ("attributes.", "properties.")
Progress = Callable[[str, int, int], None]


class Fetched(Struct):
    downloaded: list[str] = field(default_factory=list)
    known: int = 0
    set_aside: list[str] = field(default_factory=list)
    problems: list[pl.DataFrame] = field(default_factory=list)

    @property
    def tally(self) -> str:
        tally = f"{counted(len(self.downloaded), 'file')} downloaded; {self.known:,} up to date or dismissed."
        if self.set_aside:
            tally += f" Moved to {replaced.FOLDER}, since no `url` names them any more: {listed(self.set_aside)}."
        return tally


def fetch(config: Config, progress: Progress) -> Fetched:
    fetched = Fetched()
    for source in config.sources:
        _refuse_invalid_address(source)
    for source in config.sources:
        start, folder = httpx.URL(source.url or source.page or ""), folder_of(config, source)
        with open_ledger(folder):  # makes the folder, and explains if it cannot
            pass
        with locked(folder / ".fetch.lock"), open_ledger(folder) as ledger, closing(Web(start, source.timeout)) as web:
            for partial in folder.glob(".partial-*"):
                partial.unlink()
            crawl = find_links(source, start, web)
            fetched.problems += [_page_problem(source, url, reason) for url, reason in crawl.failures]
            _Fetcher(config, source, ledger, web, fetched).download_all(list(crawl.reports.values()), progress)
    return fetched


def _refuse_invalid_address(source: Source) -> None:
    try:
        httpx.URL(source.url or source.page or "")
    except httpx.InvalidURL:
        raise ConfigError(f"{source.where}: the address of {source.name} is not valid. Correct it.") from None


def _page_problem(source: Source, url: httpx.URL, reason: str) -> pl.DataFrame:
    remedy = f"Check the source ({source.where}) and try again, or run with --offline."
    return problems.problems("a page could not be used", remedy, file=hide_credentials(str(url)), detail=reason)


class _Fetcher:
    def __init__(self, config: Config, source: Source, ledger: Ledger, web: Web, fetched: Fetched) -> None:
        self._config, self._source, self._ledger, self._web, self._fetched = config, source, ledger, web, fetched
        self._folder = folder_of(config, source)
        names = [*(entry.file for entry in ledger.downloads.values()), *os.listdir(self._folder)]
        self._taken = {name.lower() for name in names}
        self._listed: dict[str, tuple[Link, Download]] = {}

    def download_all(self, links: Sequence[Link], progress: Progress) -> None:
        for link in links:
            if (key := address_key(link.url)) not in self._listed:
                self._listed[key] = link, self._entry(link, key)
        due = [(link, entry) for link, entry in self._listed.values() if self._is_due(entry)]
        self._fetched.known += len(self._listed) - len(due)
        # Names are on record before any file has one, so a killed run cannot leave a file that nobody knows.
        self._ledger.save(*(entry for _, entry in self._listed.values()))
        pool, label = ThreadPoolExecutor(AT_ONCE), f"Fetching {self._source.name}"
        try:
            tasks = {pool.submit(self._download, link, entry): entry for link, entry in due}
            progress(label, 0, len(tasks))
            for done, task in enumerate(as_completed(tasks), 1):
                try:
                    self._keep(tasks[task], task.result())
                except FetchError as error:
                    self._fail(tasks[task], str(error))
                progress(label, done, len(tasks))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def _entry(self, link: Link, key: str) -> Download:
        entry = self._ledger.downloads.get(key) or Download(
            key=key,
            url=hide_credentials(str(link.url)),
            file=self._free(name_from_url(link.url), key),
            error="interrupted",
        )
        kind = "link" if self._source.page else entry.kind
        return replace(entry, config=self._config.name, source=self._source.name, kind=kind)

    def _free(self, name: str, key: str) -> str:
        name = with_suffix(name, key) if name.lower() in self._taken else name
        self._taken.add(name.lower())
        return name

    def _is_on_disk(self, entry: Download) -> bool:
        return entry.sha256 is not None and (self._folder / entry.file).exists()

    def _is_due(self, entry: Download) -> bool:
        if entry.state == "dismissed":
            return False
        if self._source.url or not self._is_on_disk(entry):
            return True
        # The agency may have mended a report that failed. One that the user mended is left alone.
        return entry.state == "failed" and file_hash(self._folder / entry.file) == entry.sha256

    def _download(self, link: Link, entry: Download) -> Reply:
        wanted = Wanted(
            link=link,
            name=entry.file,
            most=self._source.most_mb * limits.MB,
            conditions=_conditions(entry) if self._is_on_disk(entry) and not self._is_paged(link, entry) else {},
            keeps_nesting=any(row.old_name.startswith(_NESTED) for row in self._config.var_map.rows),
        )
        with self._partial(entry).open("w+b") as file:
            return download(self._web, wanted, file)

    def _is_paged(self, link: Link, entry: Download) -> bool:
        """Where the ledger does not say, the file may be a first page, and the headers tell."""
        if entry.kind is None and entry.file.lower().endswith("json"):
            with suppress(FetchError):
                return bool(header_link(self._web.get(replace(link, method="HEAD"), BytesIO(), 0).headers))
        return entry.kind == "pages"

    def _partial(self, entry: Download) -> Path:
        return self._folder / f".partial-{entry.key}"

    def _keep(self, entry: Download, reply: Reply) -> None:
        digest = entry.sha256 if reply.is_unchanged else file_hash(self._partial(entry))
        is_new = digest != entry.sha256 or not self._is_on_disk(entry)
        if not reply.is_unchanged:
            with self._partial(entry).open("rb") as body:
                entry.charset = needed_charset(body, reply.headers)
        if is_new:
            self._put_in_place(entry, reply, digest)
        else:
            self._partial(entry).unlink()
            self._fetched.known += 1
        if self._source.url:
            entry.kind = "pages" if reply.is_paged else "file"
            earlier = replaced.outdated(self._config, self._source, self._ledger)
            moved = replaced.set_aside(earlier, entry, self._ledger, self._folder)
            self._fetched.set_aside += [Path(self._source.into, name).as_posix() for name in moved]
        self._ledger.save(entry)
        if is_new:
            self._fetched.downloaded.append(path_of(self._source, entry))

    def _put_in_place(self, entry: Download, reply: Reply, digest: str | None) -> None:
        name = entry.file if entry.sha256 else name_from_reply(entry.file, reply.headers)
        if twin := self._twin(entry, digest):
            entry.file = twin.file
        elif name != entry.file:
            entry.file = self._free(name, entry.key)
            self._ledger.save(entry)
        os.replace(self._partial(entry), self._folder / entry.file)
        published = http_date(reply.headers.get("last-modified"))
        entry.state = twin.state if twin else "downloaded"
        entry.sha256, entry.error, entry.fetched, entry.etag = digest, None, now(), reply.headers.get("etag")
        entry.published = published.strftime("%Y-%m-%d %H:%M:%S") if published else None

    def _twin(self, entry: Download, digest: str | None) -> Download | None:
        """The same report, under an address that the page has since listed with a new token."""
        known = self._ledger.downloads.values() if self._source.page else ()
        twins = (other for other in known if (other.url, other.sha256) == (entry.url, digest))
        return next((twin for twin in twins if twin.key not in self._listed), None)

    def _fail(self, entry: Download, reason: str) -> None:
        self._partial(entry).unlink(missing_ok=True)
        entry.state, entry.error = "failed", reason
        self._ledger.save(entry)
        self._fetched.problems.append(
            problems.problems(
                "a report could not be downloaded",
                "The next run tries again. To give it up, run: processor dismiss CONFIG FILE",
                file=path_of(self._source, entry),
                raw=entry.url,
                detail=reason,
            )
        )


def _conditions(entry: Download) -> dict[str, str]:
    conditions = {"If-None-Match": entry.etag} if entry.etag else {}
    if entry.published:
        published = datetime.fromisoformat(entry.published).replace(tzinfo=UTC)
        conditions["If-Modified-Since"] = format_datetime(published, usegmt=True)
    return conditions
