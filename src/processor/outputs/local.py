"""An output folder on this machine, where files are renamed into place."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path

from processor.core.errors import shown
from processor.core.locks import locked
from processor.outputs.journal import JOURNAL, STAGING, Journal
from processor.outputs.whole_files import put_in_place, write_whole

_LOCK = ".lock"
_EARLIER = ".earlier"  # in a staging folder: the files that its own have replaced


class LocalFolder:
    is_remote = False

    def __init__(self, path: Path, table: str) -> None:
        self.path = path
        self.journal_name = table + JOURNAL

    def shown(self, name: str) -> str:
        return shown(self.path / name)

    def locked(self) -> AbstractContextManager[object]:
        return locked(self.path / "runs" / _LOCK)

    def holds(self, name: str) -> bool:
        return (self.path / name).exists()

    def bring(self, names: Sequence[str]) -> None:
        """They are here."""

    def send(self, names: Sequence[str]) -> None:
        """They are there."""

    @contextmanager
    def staging(self) -> Iterator[Path]:
        """A new hidden folder. Those of runs that were killed are cleared away."""
        (self.path / "runs").mkdir(parents=True, exist_ok=True)
        with ExitStack() as stack:
            with self.locked():
                for lock in self.path.glob(f"{STAGING}*/{_LOCK}"):
                    with suppress(OSError):  # a run that is alive holds it
                        with locked(lock, 0):
                            pass
                        self.discard(lock.parent.name)
                staging = Path(tempfile.mkdtemp(prefix=STAGING, dir=self.path))
                stack.callback(self.discard, staging.name)
                stack.enter_context(locked(staging / _LOCK))
            yield staging

    def discard(self, staging: str) -> None:
        """Unless a journal, of any table in this folder, still needs it."""
        with suppress(OSError):
            if not any(staging.encode() in journal.read_bytes() for journal in self.path.glob(f"*{JOURNAL}")):
                shutil.rmtree(self.path / staging, ignore_errors=True)

    def read_journal(self) -> bytes | None:
        try:
            return (self.path / self.journal_name).read_bytes()
        except (FileNotFoundError, NotADirectoryError):
            return None

    def prepare(self, journal: Journal, database_files: Sequence[str]) -> Journal:
        for name in journal.files:
            target = self.path / name
            if target.is_dir() and not _is_partitioned(target):
                raise OSError(f"{name} is a folder that holds other files")
        return journal

    def begin(self, journal: Journal) -> None:
        write_whole(self.path / self.journal_name, journal.encoded())

    def end(self, journal: Journal) -> None:
        (self.path / self.journal_name).unlink()

    def put_in_place(self, journal: Journal) -> None:
        """Whatever is still staged. So it may be repeated, from wherever it was stopped."""
        (self.path / journal.staging / _EARLIER).mkdir(exist_ok=True)
        for name, new, target, earlier in self._moves(journal):
            if name in journal.obsolete:
                if target.is_file():
                    os.replace(target, earlier)
            elif new.exists():
                target.parent.mkdir(parents=True, exist_ok=True)
                _set_aside(target, earlier, must_move=new.is_dir() or target.is_dir())
                put_in_place(new, target)

    def take_back(self, journal: Journal) -> bool:
        """New files go back to the staging folder, so that the journal holds true if this is stopped too."""
        for name, new, target, earlier in reversed(self._moves(journal)):
            if name not in journal.obsolete and not new.exists():
                os.replace(target, new)
            if earlier.exists() and not target.exists():
                os.replace(earlier, target)
        return True

    def _moves(self, journal: Journal) -> list[tuple[str, Path, Path, Path]]:
        staging = self.path / journal.staging
        return [
            (name, staging / name, self.path / name, staging / _EARLIER / str(number))
            for number, name in enumerate([*journal.obsolete, *journal.files])
        ]


def _set_aside(target: Path, earlier: Path, must_move: bool) -> None:
    """A file stays where it is until the new one replaces it, so that a reader always finds one."""
    if not target.exists():
        return
    if must_move:
        os.replace(target, earlier)
    elif not earlier.exists():
        try:
            os.link(target, earlier)
        except OSError:  # not every file system has links
            shutil.copy2(target, earlier)


def _is_partitioned(folder: Path) -> bool:
    files = (path for path in folder.rglob("[!.]*") if path.is_file())
    return folder.suffix == ".parquet" and all(path.suffix == ".parquet" for path in files)
