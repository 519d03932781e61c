"""The download ledger: a SQLite file in each `into` folder, with every link's state."""

import datetime
import hashlib
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import astuple, dataclass, fields
from pathlib import Path
from typing import Literal

from processor.config.model import Config
from processor.config.source_settings import Source
from processor.core.errors import ConfigError, DataError, did_you_mean, first_line, shown

FORMAT_VERSION = 1
FILE_NAME = ".downloads.sqlite"


@dataclass
class Download:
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


class Ledger:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        columns = [own.name for own in fields(Download)]
        self.downloads = {
            row[0]: Download(*row) for row in database.execute(f"SELECT {', '.join(columns)} FROM downloads")
        }

    def save(self, *downloads: Download) -> None:
        with self._database:
            marks = ", ".join("?" * len(fields(Download)))
            self._database.executemany(f"INSERT OR REPLACE INTO downloads VALUES ({marks})", map(astuple, downloads))
        self.downloads |= {download.key: download for download in downloads}


def now() -> str:
    return datetime.datetime.now(datetime.UTC).strftime("%Y-%m-%d %H:%M:%S")


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def folder_of(config: Config, source: Source) -> Path:
    if config.root is None:
        raise ConfigError(f'{source.where}: downloads go below "root-path". Add it to the config.')
    return config.root / source.into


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
                columns = ", ".join(f"{own.name} TEXT" for own in fields(Download))
                database.executescript(
                    f"BEGIN IMMEDIATE; CREATE TABLE IF NOT EXISTS downloads ({columns}, PRIMARY KEY (key)); "
                    f"PRAGMA user_version = {FORMAT_VERSION}; COMMIT"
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
        if (folder_of(config, source) / FILE_NAME).exists():
            with open_ledger(folder_of(config, source)) as ledger:
                found |= {Path(source.into, own.file).as_posix(): (source, own) for own in ledger.downloads.values()}
    return found


def record_reading(config: Config, errors: dict[str, str | None]) -> None:
    """For each file that a run read: what was wrong with it, or None."""
    for source in config.sources:
        with open_ledger(folder_of(config, source)) as ledger:
            changed = []
            for own in ledger.downloads.values():
                name = Path(source.into, own.file).as_posix()
                if name in errors and own.state != "dismissed":
                    own.state, own.error = "failed" if errors[name] else "processed", errors[name]
                    own.processed = own.processed if own.error else now()
                    changed.append(own)
            ledger.save(*changed)


def dismiss(config: Config, file: str) -> str:
    """Retire a report, given by its path, its name or its address."""
    known, text = known_files(config), file.replace("\\", "/")
    exact = [
        name
        for name, (source, own) in known.items()
        if text in (name, own.url) or Path(text).resolve() == (folder_of(config, source) / own.file).resolve()
    ]
    names = exact or [name for name, (_, own) in known.items() if own.file == text]
    if len(names) != 1:
        advice = did_you_mean(text, names or known) if known else "Nothing has been fetched yet."
        raise ConfigError(
            f'{shown(config.path)}: {"several" if names else "no"} fetched reports are called "{file}". {advice}'
        )
    source, download = known[names[0]]
    with open_ledger(folder_of(config, source)) as ledger:
        for own in list(ledger.downloads.values()):
            if own.file == download.file:
                own.state = "dismissed"
                ledger.save(own)
    return names[0]
