"""The section `output`: how it is written, and what it becomes."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from processor.config import values as v
from processor.config.document import Section, Text
from processor.config.paths import path_from
from processor.config.rules import Settings, optional
from processor.core.errors import Mistakes, Where


@dataclass(frozen=True)
class Output:
    where: Where
    path: Path | str  # a str is an fsspec URL
    formats: tuple[str, ...]
    partition_by: tuple[Text, ...] = ()


def output_settings(formats: Sequence[str]) -> Settings:
    return {
        optional("path", "A folder, or an fsspec URL such as s3://bucket/folder."): v.PATH,
        optional("formats", "The file formats."): [v.choice(*formats)],
        optional("partition-by", "Columns that split Parquet output into folders."): [v.TEXT],
    }


def build_output(given: Section, folder: Path, override: str | Path | None, mistakes: Mistakes) -> Output:
    text = str(override or given.get("path", "output"))
    formats = tuple(dict.fromkeys(str(name) for name in given.get("formats") or ["csv"]))
    if given.get("partition-by") and "parquet" not in formats:
        mistakes.add(given.place("partition-by"), '"partition-by" splits Parquet output. Add parquet to "formats".')
    return Output(
        Where("--output") if override else given.place("path"),
        text.rstrip("/") if "://" in text else path_from(Path() if override else folder, text),
        formats,
        tuple(given.get("partition-by", ())),
    )
