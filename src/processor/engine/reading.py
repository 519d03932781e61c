"""The task that reads and maps a file, or several small ones."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl

from processor.config.code_lists import Code
from processor.config.model import Operation
from processor.config.patterns import file_pattern
from processor.config.var_map import VarMap, csv_row
from processor.core.errors import ProcessorError, listed
from processor.core.ledger import FileAccount, Findings
from processor.core.limits import MB
from processor.core.parts import Part, Store
from processor.core.tables import Schema, Table
from processor.mapping.columns import Lack, wanted_names
from processor.mapping.derive import settle
from processor.mapping.files import map_file
from processor.mapping.rows import Mapper
from processor.operations.merge import missing_key
from processor.plan.jobs import FileJob
from processor.readers.model import Cache, Request
from processor.record.profiles import profile
from processor.table_finder.reading import read_file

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
    mapped = map_file(reading, request, job.rows, job.constants, mapper, setting.join_key)
    table = mapped.table if setting.awaits_join else settle(mapped.table, mapper, setting.columns)
    outcome.held, outcome.lacks, outcome.unmapped_headers = mapped.held, mapped.lacks, mapped.unmapped_headers
    _require_keys(table, outcome, setting)
    account.columns = profile(table, mapped.origins, setting.keys, setting.columns)
    part = Part.of(table, match.group, frozenset([job.number]))
    outcome.parts = setting.handover.keep(part) if setting.handover else [part]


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
