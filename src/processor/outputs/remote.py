"""An output folder that is an fsspec URL, such as s3://. The run works in a local stand-in, which is uploaded.

There is no rename and no lock. Every file is uploaded under a hidden name first, and then each is copied into place.
"""

import re
import time
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path

from processor.core.errors import ConfigError, ProcessorError, Where, first_line, hide_credentials
from processor.core.structs import replace
from processor.outputs.journal import JOURNAL, STAGING, Journal

_ABANDONED_SECONDS = 7 * 24 * 3600  # without a lock, only its age shows that an upload's run is dead


class RemoteFolder:
    is_remote = True

    def __init__(self, url: str, where: Where, stand_in: Path, table: str) -> None:
        import fsspec

        self.path = stand_in
        self.journal_name = table + JOURNAL
        self._url, self._where = hide_credentials(url), where
        with self._explained():
            self._files, self._root = fsspec.core.url_to_fs(url, use_listings_cache=False)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except ImportError:
            raise ConfigError(
                f'{self._where}: {self._url} needs a package that is not installed. For S3, run: pip install ".[s3]"'
            ) from None
        except ProcessorError:
            raise
        except Exception as error:  # each file system has errors of its own
            reason = hide_credentials(first_line(error))
            raise ConfigError(
                f"{self._where}: cannot use {self._url}: {reason}. Check the address and your credentials."
            ) from error

    def shown(self, name: str) -> str:
        return f"{self._url}/{name}".rstrip("/")

    def locked(self) -> AbstractContextManager[object]:
        return nullcontext()

    def holds(self, name: str) -> bool:
        with self._explained():
            return bool(self._files.exists(self._at(name)))

    def bring(self, names: Sequence[str]) -> None:
        """Download those of the files or folders that exist."""
        with self._explained():
            for file in (found for name in names for found in self._below(name)):
                (self.path / file).parent.mkdir(parents=True, exist_ok=True)
                self._files.get_file(self._at(file), str(self.path / file))

    def send(self, names: Sequence[str]) -> None:
        with self._explained():
            for name in _files_of(self.path, names):
                self._files.put_file(str(self.path / name), self._made_room_for(name))

    @contextmanager
    def staging(self) -> Iterator[Path]:
        staging = self.path / f"{STAGING}{time.time():.0f}-{uuid.uuid4().hex}"
        staging.mkdir()
        try:
            yield staging
        finally:
            self.discard(staging.name)

    def discard(self, staging: str) -> None:
        """With any that were abandoned, but none that a journal still needs."""
        with suppress(ConfigError), self._explained():
            names = [path.rstrip("/").rsplit("/", 1)[-1] for path in self._files.ls(self._root, detail=False)]
            journals = b"".join(self._files.cat_file(self._at(name)) for name in names if name.endswith(JOURNAL))
            for name in names:
                if (name == staging or _is_abandoned(name)) and name.encode() not in journals:
                    self._files.rm(self._at(name), recursive=True)

    def read_journal(self) -> bytes | None:
        with self._explained(), suppress(FileNotFoundError):
            return bytes(self._files.cat_file(self._at(self.journal_name)))
        return None

    def prepare(self, journal: Journal, database_files: Sequence[str]) -> Journal:
        """Upload. The journal then names each partition, and the files that a change of partitions leaves over."""
        files = _files_of(self.path / journal.staging, journal.files)
        self.send([f"{journal.staging}/{name}" for name in (*journal.files, *database_files)])
        with self._explained():
            earlier = {found for name in journal.files if name.endswith(".parquet") for found in self._below(name)}
        left_over = sorted(name for name in earlier - {*files} if name.endswith(".parquet"))
        return replace(journal, files=files, obsolete=[*journal.obsolete, *left_over])

    def begin(self, journal: Journal) -> None:
        with self._explained():
            self._files.pipe_file(self._at(self.journal_name), journal.encoded())

    def end(self, journal: Journal) -> None:
        with self._explained(), suppress(FileNotFoundError):
            self._files.rm_file(self._at(self.journal_name))

    def put_in_place(self, journal: Journal) -> None:
        """It may be repeated, from wherever it was stopped."""
        with self._explained():
            for name in journal.obsolete:
                if self._files.isfile(self._at(name)):
                    self._files.rm_file(self._at(name))
            for name in journal.files:
                self._files.cp_file(self._at(f"{journal.staging}/{name}"), self._made_room_for(name))

    def take_back(self, journal: Journal) -> bool:
        """The earlier files are gone, so the only way is forward."""
        return False

    def _at(self, name: str) -> str:
        return f"{self._root}/{name}"

    def _below(self, name: str) -> list[str]:
        """In S3, one name can be both a file and a folder."""
        itself = [name] if self._files.isfile(self._at(name)) else []
        found = (path.removeprefix(f"{self._root}/") for path in self._files.find(self._at(name)))
        return list(dict.fromkeys([*itself, *(path for path in found if not path.endswith("/"))]))

    def _made_room_for(self, name: str) -> str:
        path = self._at(name)
        if "s3" not in self._files.protocol:  # it has no folders, and would create a mistyped bucket
            self._files.makedirs(path.rsplit("/", 1)[0], exist_ok=True)
            if self._files.isdir(path) and not self._files.find(path):
                self._files.rm(path, recursive=True)
        return path


def _files_of(folder: Path, names: Iterable[str]) -> list[str]:
    paths = (path for name in names for path in (folder / name, *sorted((folder / name).rglob("*"))))
    return [path.relative_to(folder).as_posix() for path in paths if path.is_file()]


def _is_abandoned(name: str) -> bool:
    made = re.fullmatch(rf"{re.escape(STAGING)}(\d+)-[0-9a-f]{{32}}", name)
    return made is not None and time.time() - int(made[1]) > _ABANDONED_SECONDS
