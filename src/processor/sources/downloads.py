"""The download ledger: a SQLite file in each `into` folder, with every link's state."""

import datetime
import hashlib
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Literal

from processor.config.model import Config
from processor.config.source_settings import Source
from processor.core.errors import ConfigError, DataError, did_you_mean, first_line, shown
from processor.core.structs import Struct, asdict, replace

FORMAT_VERSION = 1
FILE_NAME = ".downloads.sqlite"
# Any reader of format 1 needs `downloads` to have just these columns. A row of it may have no `details`.
_TABLES = {
    "downloads": ("key", "url", "file", "state", "sha256", "etag", "published", "fetched", "processed", "error"),
    "details": ("key", "config", "source", "kind", "charset"),
}


class Download(Struct):
    key: str  # a hash of the whole address, which may hold a credential
    url: str
    file: str  # in the `into` folder
    state: Literal["downloaded", "processed", "failed", "dismissed"] = "failed"
    sha256: str | None = None  # None until a whole copy is on disk
    etag: str | None = None
    published: str | None = None
    fetched: str | None = None
    processed: str | None = None
    error: str | None = None
    config: str | None = None  # the names of the config and the source that last asked for it
    source: str | None = None
    kind: Literal["link", "file", "pages"] | None = None  # a page's link, or a `url` of one reply or of several
    charset: str | None = None  # what the server declared, where the file needs it


class Ledger:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        database.row_factory = sqlite3.Row
        has_details = database.execute("SELECT 1 FROM sqlite_master WHERE name = 'details'").fetchone()
        rows = database.execute("SELECT * FROM downloads" + (" LEFT JOIN details USING (key)" if has_details else ""))
        self.downloads = {row["key"]: Download(**row) for row in rows}

    def save(self, *downloads: Download, forget: Sequence[Download] = ()) -> None:
        if not downloads and not forget:
            return
        with self._database:
            self._database.execute(_create_table("details"))
            for table, columns in _TABLES.items():
                values = ", ".join(f":{column}" for column in columns)
                self._database.executemany(f"INSERT OR REPLACE INTO {table} VALUES ({values})", map(asdict, downloads))
                self._database.executemany(f"DELETE FROM {table} WHERE key = :key", map(asdict, forget))
        self.downloads |= {download.key: download for download in downloads}
        for download in forget:
            self.downloads.pop(download.key)


def _create_table(name: str) -> str:
    columns = ", ".join(f"{column} TEXT" for column in _TABLES[name])
    return f"CREATE TABLE IF NOT EXISTS {name} ({columns}, PRIMARY KEY (key))"


def now() -> str:
    return datetime.datetime.now(datetime.UTC).strftime("%Y-%m-%d %H:%M:%S")


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def folder_of(config: Config, source: Source) -> Path:
    if config.root is None:
        raise ConfigError(f'{source.where}: downloads go below "root-path". Add it to the config.')
    return config.root / source.into


def path_of(source: Source, download: Download) -> str:
    """Below root-path."""
    return Path(source.into, download.file).as_posix()


@contextmanager
def open_ledger(folder: Path) -> Iterator[Ledger]:
    path = folder / FILE_NAME
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(path, timeout=60)) as database:
            (version,) = database.execute("PRAGMA user_version").fetchone()
            if version > FORMAT_VERSION:
                raise ConfigError(
                    f"{shown(path)}: a later release wrote this ledger (format {version}). Upgrade Data Processor."
                )
            if version == 0:
                database.executescript(
                    f"BEGIN IMMEDIATE; {_create_table('downloads')}; PRAGMA user_version = {FORMAT_VERSION}; COMMIT"
                )
            yield Ledger(database)
    except (OSError, sqlite3.Error) as error:
        raise DataError(
            f"{shown(path)}: cannot use the download ledger or its folder: {first_line(error)}. "
            "Check that you may write there; if the ledger is damaged, restore it from a backup."
        ) from None


def known_files(config: Config) -> dict[str, tuple[Source, Download]]:
    """By their path below root-path."""
    found: dict[str, tuple[Source, Download]] = {}
    for source in config.sources:
        folder = folder_of(config, source)
        if (folder / FILE_NAME).exists():
            with open_ledger(folder) as ledger:
                for download in ledger.downloads.values():
                    # Several sources may share a folder, and each file has the `granularity` of the one that got it.
                    if download.source == source.name or path_of(source, download) not in found:
                        found[path_of(source, download)] = source, _as_on_disk(download, folder)
    return found


def _as_on_disk(download: Download, folder: Path) -> Download:
    """The declared charset does not hold for a file that the user has saved again."""
    path = folder / download.file
    is_edited = download.charset and path.exists() and file_hash(path) != download.sha256
    return replace(download, charset=None) if is_edited else download


def record_reading(config: Config, errors: dict[str, str | None]) -> None:
    """For each file that a run read: what was wrong with it, or None."""
    for source in config.sources:
        with open_ledger(folder_of(config, source)) as ledger:
            changed = []
            for entry in ledger.downloads.values():
                name = path_of(source, entry)
                if name in errors and entry.state != "dismissed":
                    entry.state, entry.error = "failed" if errors[name] else "processed", errors[name]
                    entry.processed = entry.processed if entry.error else now()
                    changed.append(entry)
            ledger.save(*changed)


def dismiss(config: Config, file: str) -> str:
    """Retire a report, given by its path, its name or its address."""
    known, text = known_files(config), file.replace("\\", "/")
    exact = [
        name
        for name, (source, entry) in known.items()
        if text in (name, entry.url) or Path(text).resolve() == (folder_of(config, source) / entry.file).resolve()
    ]
    names = exact or [name for name, (_, entry) in known.items() if entry.file == text]
    if len(names) != 1:
        advice = did_you_mean(text, names or known) if known else "Nothing has been fetched yet."
        raise ConfigError(
            f'{shown(config.path)}: {"several" if names else "no"} fetched reports are called "{file}". {advice}'
        )
    source, download = known[names[0]]
    with open_ledger(folder_of(config, source)) as ledger:
        of_file = [entry for entry in ledger.downloads.values() if entry.file == download.file]
        ledger.save(*(replace(entry, state="dismissed") for entry in of_file))
    return names[0]
