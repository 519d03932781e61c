"""The section `output`: how it is written, and what it becomes."""

import re
from collections.abc import Sequence
from pathlib import Path

from processor.config import values as v
from processor.config.document import Section, Text
from processor.config.paths import path_from
from processor.config.rules import Settings, optional
from processor.core.errors import Mistakes, Where
from processor.core.structs import Struct

# Strict, so that hide_credentials finds any password, and libpq never quotes a piece of one as the host.
_DATABASE_URL = re.compile(r"(?!.*%(?![0-9A-Fa-f]{2})|.*%00)postgres(ql)?://([^@/\s]*@)?[^@\s#'\"]*")


class Secret(str):
    """A text that may hold a password, and so is not shown with the settings around it."""

    def __repr__(self) -> str:
        return "'...'"


class Output(Struct, frozen=True):
    where: Where
    path: Path | str  # a str is an fsspec URL
    formats: tuple[str, ...]
    partition_by: tuple[Text, ...] = ()
    database: Secret | None = None


def output_settings(formats: Sequence[str]) -> Settings:
    return {
        optional("path", "A folder, or an fsspec URL such as s3://bucket/folder."): v.PATH,
        optional("formats", "The formats to write."): [v.choice(*formats)],
        optional("partition-by", "Columns that split Parquet output into folders."): [v.TEXT],
        optional("database", "For postgres: a URL such as postgresql://user@host/database."): v.TEXT,
    }


def build_output(given: Section, folder: Path, override: str | Path | None, mistakes: Mistakes) -> Output:
    text = str(override or given.get("path", "output"))
    formats = tuple(dict.fromkeys(str(name) for name in given.get("formats") or ["csv"]))
    if given.get("partition-by") and "parquet" not in formats:
        mistakes.add(given.place("partition-by"), '"partition-by" splits Parquet output. Add parquet to "formats".')
    return Output(
        where=Where("--output") if override else given.place("path"),
        path=text.rstrip("/") if "://" in text else path_from(Path() if override else folder, text),
        formats=formats,
        partition_by=tuple(given.get("partition-by", ())),
        database=_database(given, formats, mistakes),
    )


def _database(given: Section, formats: Sequence[str], mistakes: Mistakes) -> Secret | None:
    """No message repeats the setting, since it may hold a password."""
    if "database" not in given:
        if "postgres" in formats:
            mistakes.add(
                given.place("formats"), 'postgres needs "database". Add: database: postgresql://user@host/name'
            )
        return None
    if "postgres" not in formats:
        mistakes.add(given.place("database"), '"database" is where PostgreSQL output goes. Add postgres to "formats".')
    elif not _DATABASE_URL.fullmatch(given["database"]):
        mistakes.add(
            given.place("database"),
            '"database" must be a URL such as postgresql://user@host/name, with %40 for any other @. '
            "Keep the password out of it, in PGPASSWORD or ~/.pgpass.",
        )
    return Secret(given["database"])
