"""Publish a run's files, its record and its database tables in one step.

All that is likely to fail comes first: writing, uploading, and opening each database's transaction. Then a journal
is written, the files take their places, the transactions commit, and the journal is removed. An error in between is
undone where that can be done. After a kill the journal stays, and the next run or load finishes the work from it.
"""

import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import msgspec

from processor.config.data_types import DataType, type_name
from processor.config.model import Config
from processor.core.errors import ConfigError, ProcessorError, first_line
from processor.core.structs import Struct
from processor.core.tables import Schema
from processor.outputs.interrupts import uninterrupted
from processor.outputs.journal import Journal
from processor.outputs.local import LocalFolder
from processor.outputs.model import Commit
from processor.outputs.publish import WRITE_ERRORS, database_shown, explained, file_name, file_names, target_at
from processor.outputs.registry import FORMATS
from processor.outputs.remote import RemoteFolder


class Publication(Struct, frozen=True, kw_only=True):
    run: str
    staging: Path
    schema: Schema
    descriptions: Mapping[str, str]
    record_files: Sequence[str]  # staged too
    obsolete: Sequence[str]


class Destination(Struct):
    config: Config
    folder: LocalFolder | RemoteFolder
    # What this process has done to the outputs, for the message of a run that stops.
    finished_run: str | None = None  # an earlier run, whose publication it finished
    is_half_done: bool = False
    is_published: bool = False

    def places(self, files: Sequence[str], database: str | None) -> list[str]:
        return [*map(self.folder.shown, files), *([database] if database else [])]

    def publish(self, publication: Publication) -> None:
        with explained(self.config), self.folder.locked(), ExitStack() as transactions:
            self.finish_earlier()
            journal = self._journal(publication)
            journal = self.folder.prepare(journal, self._database_files(journal))
            commits = self._opened(journal, journal.databases, transactions)
            with uninterrupted():
                self._switch(journal, commits)

    def _journal(self, publication: Publication) -> Journal:
        config = self.config
        journal = Journal(
            run=publication.run,
            staging=publication.staging.name,
            files=[*file_names(config), *publication.record_files],
            obsolete=list(publication.obsolete),
            databases=[],
            server=database_shown(config),
            types={name: type_name(dtype) for name, dtype in publication.schema.items()},
            description=config.description,
            descriptions=dict(publication.descriptions),
        )
        for name in (name for name in config.output.formats if FORMATS[name].transaction):
            file = file_name(config, name)
            if not FORMATS[name].is_file:
                journal.databases.append(name)
            elif self.folder.is_remote:
                self._update_copy(journal, name)
            elif (self.folder.path / file).is_file():
                journal.databases.append(name)
                journal.files.remove(file)
        return journal

    def _update_copy(self, journal: Journal, format_name: str) -> None:
        """A database file at a URL is downloaded, updated, and then published as any other file."""
        file = file_name(self.config, format_name)
        self.folder.bring([file])
        if (self.folder.path / file).is_file():
            with ExitStack() as transactions:
                for commit in self._opened(journal, [format_name], transactions):
                    commit()
            os.replace(self.folder.path / file, self.folder.path / journal.staging / file)

    def _database_files(self, journal: Journal) -> list[str]:
        return [file_name(self.config, name) for name in journal.databases]

    def _opened(self, journal: Journal, formats: Sequence[str], transactions: ExitStack) -> list[Commit]:
        schema = {name: DataType.parse(text).dtype for name, text in journal.types.items()}
        commits = []
        for name in formats:
            file, transaction = file_name(self.config, name), FORMATS[name].transaction
            staged = target_at(self.folder.path / journal.staging / file, self.config, schema, journal.descriptions)
            if transaction:
                opening = transaction(staged._replace(description=journal.description), self.folder.path / file)
                commits.append(transactions.enter_context(opening))
        return commits

    def _switch(self, journal: Journal, commits: Sequence[Commit]) -> None:
        self.folder.begin(journal)
        self.is_half_done = True
        try:
            self._put_in_place(journal)
            for commit in commits[:1]:  # until one has committed, everything can be undone
                commit()
        except Exception:
            with suppress(OSError):
                if self.folder.take_back(journal):
                    self.folder.end(journal)
                    self.is_half_done = False
            raise
        for commit in commits[1:]:
            commit()
        self.folder.end(journal)
        self.is_half_done, self.is_published = False, True

    def _put_in_place(self, journal: Journal) -> None:
        try:
            self.folder.put_in_place(journal)
        except ConfigError:
            # A URL has no lock, so another process may have finished from this journal, and removed the staged files.
            if self.folder.read_journal() is not None:
                raise

    def finish_earlier(self) -> None:
        """Finish a publication that was stopped halfway, if there is one. The caller holds the folder's lock."""
        text = self.folder.read_journal()
        if text is None:
            return
        self.is_half_done = True
        try:
            self._finish(Journal.parse(text))
        except (*WRITE_ERRORS, msgspec.DecodeError, ProcessorError) as error:
            reason = str(error).rstrip(".") if isinstance(error, ProcessorError) else first_line(error)
            raise ConfigError(
                f"{self.folder.shown(self.folder.journal_name)}: an earlier run was stopped as it published, and "
                f"its work cannot be finished: {reason}. Mend that, or delete this file and run the config again."
            ) from error

    def _finish(self, journal: Journal) -> None:
        if journal.server not in (None, database_shown(self.config)):
            raise ConfigError(f"it wrote to {journal.server}, which the config no longer names")
        self.folder.bring([f"{journal.staging}/{name}" for name in self._database_files(journal)])
        if not self.folder.is_remote and not (self.folder.path / journal.staging).is_dir():
            raise OSError(f"its hidden folder {journal.staging} is gone")
        with ExitStack() as transactions:
            commits = self._opened(journal, journal.databases, transactions)
            with uninterrupted():
                self._put_in_place(journal)
                for commit in commits:
                    commit()
                self.folder.end(journal)
                self.is_half_done, self.finished_run = False, journal.run
        self.folder.discard(journal.staging)


@contextmanager
def open_destination(config: Config) -> Iterator[Destination]:
    path = config.output.path
    if isinstance(path, Path):
        yield Destination(config, LocalFolder(path, config.name))
        return
    with tempfile.TemporaryDirectory(prefix="processor-", ignore_cleanup_errors=True) as stand_in:
        yield Destination(config, RemoteFolder(path, config.output.where, Path(stand_in), config.name))


def what_stands(destinations: Sequence[Destination]) -> str:
    """For a run that has stopped: what it did to its own outputs, and to those of the configs that it ran."""
    changes = []
    for destination in destinations:
        name, folder = destination.config.name, destination.folder
        if destination.is_half_done:
            changes.append(
                f"{name} is only partly published, as {folder.shown(folder.journal_name)} shows. "
                "The next run or load finishes that."
            )
        elif destination.is_published:
            changes.append(f"{name} was published in full.")
        elif destination.finished_run:
            changes.append(f"{name} is now that of the run {destination.finished_run}, which had stopped halfway.")
    if not changes:
        return "Earlier outputs are as they were."
    return " ".join([*changes, *(["Other outputs are as they were."] if len(changes) < len(destinations) else [])])
