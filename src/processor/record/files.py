"""The files of a run's record, and where they lie below the output folder."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO

import polars as pl

from processor.core import problems
from processor.core.ledger import Findings
from processor.core.texts import inert, write_inert_csv
from processor.record.model import PUBLISHED, RunRecord, runs_folder, stored_record
from processor.record.unmapped import as_code_list, unmapped_texts

LOG = "run.log"
PROBLEMS = "problems.csv"
RECORD = "run.json"
REPORT = "report.html"
UNMAPPED = "unmapped_codes.csv"
# problems.csv is made for spreadsheets, and a failed run of the same name replaces it.
PUBLISHED_PROBLEMS = "published-problems.arrow"

# By path. None is a file that an earlier run may have left, and this one has not.
Contents = dict[str, bytes | Callable[[IO[bytes]], object] | None]


def run_folder(table: str, run: str) -> str:
    return f"{runs_folder(table)}/{run}"


def is_reserved(run: str) -> bool:
    """Some file systems ignore case, and the dots and spaces that end a name."""
    return run.casefold().rstrip(". ") in (PUBLISHED, PUBLISHED_PROBLEMS)


def clear_reserved_names(output: Path, table: str) -> None:
    """An earlier release let a run take the name of one of these files, and its folder then stood in the way."""
    for name in (PUBLISHED, PUBLISHED_PROBLEMS):
        if (path := output / runs_folder(table) / name).is_dir():
            path.rename(path.with_name(f"{name}-run"))


class RunLog:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._file = (folder / LOG).open("wb", buffering=0)

    def write(self, line: str) -> None:
        """A full disk is for the output and the record to report. A log must not hide what it was told."""
        with suppress(OSError):
            self._file.write(f"{time.strftime('%Y-%m-%d %H:%M:%S')} {line}\n".encode(errors="backslashreplace"))

    def close(self) -> None:
        self._file.close()


def record_files(record: RunRecord, encoded: bytes, report: str, listing: pl.DataFrame, findings: Findings) -> Contents:
    folder = run_folder(record.name, record.run)
    unmapped = partial(write_inert_csv, as_code_list(unmapped_texts(findings))) if findings.unmapped else None
    files: Contents = {
        f"{folder}/{PROBLEMS}": partial(write_inert_csv, listing),
        f"{folder}/{UNMAPPED}": unmapped,
        f"{folder}/{REPORT}": report.encode(errors="backslashreplace"),
        f"{folder}/{RECORD}": encoded,
    }
    if record.output:
        as_they_are = partial(listing.write_ipc, compression="lz4") if listing.height else None
        files[f"{runs_folder(record.name)}/{PUBLISHED_PROBLEMS}"] = as_they_are
        files[f"{runs_folder(record.name)}/{PUBLISHED}"] = encoded
    return files


def problem_files(record: RunRecord) -> list[str]:
    """Those that `published_problems` reads."""
    if not record.problems.count:
        return []
    if record.problems.kept_in:
        return [f"{runs_folder(record.name)}/{PUBLISHED_PROBLEMS}"]
    return [f"{run_folder(record.name, record.run)}/{name}" for name in (PROBLEMS, RECORD)]


def published_problems(output: Path, record: RunRecord) -> pl.DataFrame:
    """Empty if their file was deleted or replaced."""
    none = problems.for_users(problems.NONE)
    paths = [output / name for name in problem_files(record)]
    if not paths or not paths[0].is_file():
        return none
    if record.problems.kept_in:
        return pl.read_ipc(paths[0].read_bytes())
    listing, beside_it = paths[0], stored_record(paths[1])
    if beside_it and (beside_it.get("started"), beside_it.get("status")) != (record.started, record.status):
        return none
    return _true_text(pl.read_csv(listing.read_bytes(), schema=none.schema), record)


def _true_text(listing: pl.DataFrame, record: RunRecord) -> pl.DataFrame:
    """In problems.csv, '=1 stands for =1 and for itself. The record's examples and names tell some of them apart."""
    causes = record.problems.causes
    examples = [(found.file, found.line, found.raw) for cause in causes for found in cause.examples if found.raw]
    really_quoted = {
        "file": pl.col("file").is_in([file.file for file in record.inputs]),
        "column": pl.col("column").is_in([cause.column for cause in causes if cause.column]),
        "raw": pl.any_horizontal(
            False,
            *(
                (pl.col("file") == file) & pl.col("line").eq_missing(line) & (pl.col("raw").str.head(200) == raw)
                for file, line, raw in examples
                if file and raw.startswith("'")
            ),
        ),
        "reason": pl.lit(False),
    }
    for name, is_as_written in really_quoted.items():
        bare = pl.col(name).str.strip_prefix("'")
        was_made_inert = (inert(bare) == pl.col(name)) & ~is_as_written.fill_null(False)
        listing = listing.with_columns(pl.when(was_made_inert).then(bare).otherwise(name).alias(name))
    return listing
