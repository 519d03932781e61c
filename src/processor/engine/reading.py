"""The task that reads and maps a file, or several small ones."""

from dataclasses import replace

import polars as pl

from processor.config.patterns import file_pattern
from processor.config.var_map import csv_row
from processor.core.errors import ProcessorError, listed
from processor.core.ledger import FileAccount
from processor.core.limits import MB
from processor.core.origins import data_columns
from processor.core.parts import Part, batched
from processor.core.tables import Table
from processor.engine.following import is_same_file, with_followed_record
from processor.engine.model import FileReport, TaskReport, TaskResult, Tools
from processor.engine.profiles import profile
from processor.engine.shared_rows import sample_of_rows
from processor.mapping.columns import wanted_names
from processor.mapping.derive import settle
from processor.mapping.evidence import UnsettledError
from processor.mapping.files import map_file
from processor.mapping.rows import Mapper
from processor.operations.merge.tables import missing_key
from processor.plan.model import PlannedFile, TypedOperation
from processor.plan.tasks import ReadFiles
from processor.readers.model import Request
from processor.table_finder.reading import read_file

_LARGE_FILE = 500 * MB


def read_files(work: ReadFiles, tools: Tools) -> TaskResult:
    """A fetched report that cannot be read is a problem, and the others go on without it."""
    reports, parts, has_failed = [], [], False
    for file in work.files:
        report, part = _attempt(file, work, tools)
        reports.append(report)
        parts += [part] if part else []
        has_failed |= report.error is not None and not is_tolerated(file, report.error)
    if not work.typed.type.joins:  # a merge tells its tables apart by their files
        parts = list(batched(parts))
    return TaskResult(parts=None if has_failed else parts, report=TaskReport(files=reports))


def is_tolerated(file: PlannedFile, error: ProcessorError) -> bool:
    return file.is_fetched and error.status == 1


def _attempt(file: PlannedFile, work: ReadFiles, tools: Tools) -> tuple[FileReport, Part | None]:
    account = FileAccount(
        file=file.name, operation=file.operation, pattern=file.match.input.name, group=file.match.group
    )
    report, part = FileReport(account=account), None
    try:
        part = _read(file, work, tools, report)
    except ProcessorError as error:
        report.error = error.plain()
        report.evidence = error.evidence if isinstance(error, UnsettledError) else None
        account.count_rows("in a file that could not be used", account.rows_out)
        account.rows_out = 0
    report.findings.problems = [
        found.with_columns(pl.col("file").fill_null(file.name)) for found in report.findings.problems if found.height
    ]
    return report, part


def _read(file: PlannedFile, work: ReadFiles, tools: Tools, report: FileReport) -> Part:
    typed, account, request = work.typed, report.account, _request(file, work, tools)
    reading = read_file(request)
    account.format, account.left_out = reading.format, reading.left_out()
    report.findings.absorb(reading.findings)
    mapper = Mapper(
        var_map=typed.var_map,
        codes=typed.codes,
        account=account,
        findings=report.findings,
        file=file.name,
        settled=file.settled,
        tracer=tools.tracer,
    )
    mapped = map_file(reading, request, file.rows, file.constants, mapper, file.join_key)
    report.lacks, report.unmapped_headers = mapped.lacks, mapped.unmapped_headers
    report.evidence, report.descriptions = mapped.evidence, mapped.descriptions
    table = mapped.table if typed.type.lets_formulas_wait else settle(mapped.table, mapper, typed.file_columns)
    _require_keys(table, file, typed, report)
    account.columns = profile(table, mapped.origins, work.key_columns, typed.file_columns)
    if typed.only_stacks and typed.operation.distinct is None:
        report.row_hashes = sample_of_rows(table, typed)
    if tools.followed and is_same_file(tools.followed.file, file.match.file):
        table = with_followed_record(table, reading, tools.followed, report)
    if (needed := typed.type.needed_columns(typed.operation)) is not None:
        table = table.without(set(data_columns(table.schema)).difference(needed))
    return replace(Part.of(table, file.match.group, frozenset([file.key])), held=frozenset(mapped.held))


def _request(file: PlannedFile, work: ReadFiles, tools: Tools) -> Request:
    match, parser = file.match, file.match.input.parser
    fair_share = min(_LARGE_FILE, work.operation_bytes // tools.workers)
    return Request(
        file=match.file,
        parser=replace(parser, encoding=file.charset) if file.charset and not parser.encoding else parser,
        wanted=wanted_names(file.rows, match.capture_names),
        layout=match.layout,
        code_page=match.code_page,
        head_only=tools.head_only,
        cache=tools.cache,
        workers=tools.workers,
        is_alone=tools.workers > 1 and match.file.size > max(MB, fair_share),
    )


def _require_keys(table: Table, file: PlannedFile, typed: TypedOperation, report: FileReport) -> None:
    for name, filled in table.filled(file.join_key).items():
        is_there = name in table.schema
        if not filled and not (is_there and not table.height):
            advice = _advice_on_key(name, file, typed, report)
            if not is_there and report.unmapped_headers:
                advice += f"\nIts unmapped columns are {listed(report.unmapped_headers)}."
            raise missing_key(typed.operation, file.name, name, is_there, advice)


def _advice_on_key(name: str, file: PlannedFile, typed: TypedOperation, report: FileReport) -> str:
    kind = next((str(row.type) for row in file.rows if row.new_name == name), "string")
    near = next((lack.near for lack in report.lacks if lack.row.new_name == name and lack.near), None)
    by_column = (
        f"a var_map row for it, such as:\n    {csv_row(near or 'ITS_COLUMN', name, kind, file_pattern(file.name))}"
    )
    if near or not typed.operation.groups:
        return f"Add {by_column}"
    by_group = csv_row("_group", name, kind, "all")
    return f"If it is the file's group, add this row to the var_map:\n    {by_group}\nElse add {by_column}"
