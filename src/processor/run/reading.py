"""The task that reads and maps a file, or several small ones."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl

from processor.config.code_lists import Code
from processor.config.model import Operation
from processor.config.patterns import file_pattern
from processor.config.var_map import VarMap, csv_row
from processor.errors import ProcessorError, listed
from processor.ledger import FileAccount, Findings
from processor.limits import MB
from processor.mapping.columns import Lack, map_table, wanted_names
from processor.mapping.derive import derive, settle
from processor.mapping.rows import Mapper
from processor.operations.merge import missing_key
from processor.parts import Part, Store
from processor.readers.model import Cache, Request, TextTable
from processor.readers.registry import read_file
from processor.run.jobs import FileJob
from processor.run.profiles import profile
from processor.tables import Schema, Table

SWARM_FILES = 400
_SWARM_FILE_BYTES = 100_000


class Setting(NamedTuple):
    """What all the files of one operation share."""

    operation: Operation
    var_map: VarMap
    codes: tuple[Code, ...]
    columns: Schema
    awaits_join: bool
    join_key: tuple[str, ...]
    keys: frozenset[str]  # of any operation, for drift
    cache: Cache
    workers: int
    bytes_a_worker: int  # a larger file is read on more than one thread
    handover: Store | None  # on a cluster, where results go
    head_only: bool


@dataclass
class Outcome:
    job: FileJob
    account: FileAccount
    parts: list[Part] = field(default_factory=list)
    findings: Findings = field(default_factory=Findings)
    held: set[str] = field(default_factory=set)
    lacks: list[Lack] = field(default_factory=list)
    unmapped_headers: list[str] = field(default_factory=list)
    error: ProcessorError | None = None


def is_swarm_of(jobs: Sequence[FileJob]) -> bool:
    """Enough small files to repay starting processes. The user's functions stay in this one, with their state."""
    if len(jobs) < SWARM_FILES or sum(job.match.file.size for job in jobs) > len(jobs) * _SWARM_FILE_BYTES:
        return False
    return not any(
        job.match.input.parser.function
        or job.match.file.size > 50 * _SWARM_FILE_BYTES
        or any(row.function for row in job.rows)
        for job in jobs
    )


def read_jobs(jobs: Sequence[FileJob], setting: Setting) -> list[Outcome]:
    return [_read_job(job, setting) for job in jobs]


def _read_job(job: FileJob, setting: Setting) -> Outcome:
    match = job.match
    account = FileAccount(
        file=match.file.name, operation=setting.operation.name, pattern=match.input.name, group=match.group
    )
    outcome = Outcome(job, account)
    try:
        _read(outcome, setting)
    except ProcessorError as error:
        outcome.error = type(error)(str(error))  # without the tables that its traceback holds
        outcome.parts = []
        account.count_rows("in a file that could not be used", account.rows_out)
        account.rows_out = 0
    outcome.findings.problems = [
        found.with_columns(pl.col("file").fill_null(match.file.name))
        for found in outcome.findings.problems
        if found.height
    ]
    return outcome


def _read(outcome: Outcome, setting: Setting) -> None:
    job, account, findings = outcome.job, outcome.account, outcome.findings
    match, parser = job.match, job.match.input.parser
    is_alone = setting.workers > 1 and match.file.size > max(MB, setting.bytes_a_worker)
    wanted = wanted_names(job.rows, match.capture_names)
    request = Request(
        match.file,
        parser,
        wanted,
        match.layout,
        match.code_page,
        setting.head_only,
        setting.cache,
        setting.workers,
        is_alone,
    )
    reading = read_file(request)
    account.format = reading.format
    findings.absorb(reading.findings)
    mapper = Mapper(setting.var_map, setting.codes, account, findings, file=match.file.name)
    tables = []
    origins: dict[str, str] = {}
    for text in reading.tables:
        account.rows_in += text.account.rows_in
        account.rows_out += text.account.rows_out
        account.absorb(text.account)
        before = len(findings.problems)
        findings.absorb(text.findings)
        if setting.head_only:
            text.cells = text.cells.clear()
        mapped = map_table(text, job.rows, job.constants, mapper, request)
        table = derive(mapped.table, mapped.mapper, setting.join_key)
        tables.append(table if setting.awaits_join else settle(table, mapped.mapper, setting.columns))
        findings.problems[before:] = [
            _placed(found, text, len(reading.tables) > 1) for found in findings.problems[before:] if found.height
        ]
        outcome.held |= mapped.held
        outcome.lacks += mapped.lacks
        outcome.unmapped_headers += mapped.unmapped_headers
        origins |= mapped.origins
    table = (
        tables[0] if len(tables) == 1 else Table.of(pl.concat([own.frame() for own in tables], how="diagonal_relaxed"))
    )
    _require_keys(table, outcome, setting)
    account.columns = profile(table, origins, setting.keys, setting.columns)
    part = Part.of(table, match.group, frozenset([job.number]))
    outcome.parts = setting.handover.keep(part) if setting.handover else [part]


def _placed(found: pl.DataFrame, text: TextTable, is_one_of_several: bool) -> pl.DataFrame:
    """A line number alone is no help in a PDF, or among several sheets."""
    if pages := text.sheet.pages:
        index = pl.Series(list(pages.values())).search_sorted(found["line"].fill_null(1), "right").cast(pl.Int64) - 1
        place = pl.lit("page " + pl.Series(list(pages)).gather(index.clip(0)).cast(pl.String))
    elif is_one_of_several:
        place = pl.when(~pl.col("detail").fill_null("").str.contains("of sheet")).then(
            pl.lit(f'sheet "{text.sheet.name}"')
        )
    else:
        return found
    return found.with_columns(
        detail=pl.concat_str("detail", place, separator="; ", ignore_nulls=True).replace("", None)
    )


def _require_keys(table: Table, outcome: Outcome, setting: Setting) -> None:
    file = outcome.job.match.file
    for name, filled in table.filled(setting.join_key).items():
        if filled or name in table.schema and not table.height:
            continue
        row = next((row for row in outcome.job.rows if row.new_name == name), None)
        kind = str(row.type) if row else "string"
        near = next((lack.near for lack in outcome.lacks if lack.row.new_name == name and lack.near), None)
        advice = (
            "Add a var_map row for it, such as:\n    "
            f"{csv_row(near or 'ITS_COLUMN', name, kind, file_pattern(file.name))}"
        )
        if setting.operation.groups and not near:
            advice = (
                "If it is the file's group, add this row to the var_map:\n    "
                f"{csv_row('_group', name, kind, 'all')}\nElse a{advice[1:]}"
            )
        if name not in table.schema and outcome.unmapped_headers:
            advice += f"\nIts unmapped columns are {listed(outcome.unmapped_headers)}."
        raise missing_key(setting.operation, file.name, name, name in table.schema, advice)
