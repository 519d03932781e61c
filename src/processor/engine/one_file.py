"""Read and map one file, whole or in portions."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from operator import call
from typing import Self

from processor.config.patterns import file_pattern
from processor.config.var_map import csv_row
from processor.core.errors import DataError, ProcessorError, Where, listed
from processor.core.ledger import FileAccount
from processor.core.limits import MB
from processor.core.machine import free_memory
from processor.core.origins import data_columns
from processor.core.parts import Part, lacks_values, schema_of
from processor.core.pipelines import two_at_once
from processor.core.structs import Struct, replace
from processor.core.tables import Table
from processor.engine.following import is_same_file, with_followed_record
from processor.engine.model import FileReport, Tools
from processor.engine.portions import add_portions, refuse_stray_months
from processor.engine.profiles import profiles
from processor.engine.scheduling import appetite
from processor.engine.shared_rows import samples_of_rows
from processor.mapping.columns import Mapped, whole_number_names
from processor.mapping.derive import settle
from processor.mapping.evidence import FileEvidence, Settlement, UnsettledError, refuse_unclear, settled_by_file
from processor.mapping.files import map_file
from processor.mapping.portions import evidence_of_all
from processor.mapping.rows import Mapper, Sum
from processor.operations.merge.tables import missing_key
from processor.plan.model import PlannedFile, TypedOperation
from processor.plan.tasks import ReadFiles
from processor.readers.blocks import has_several_blocks
from processor.readers.model import Request
from processor.table_finder.portions import NeedsWholeError
from processor.table_finder.reading import Reading, read_file, read_in_portions
from processor.values.clues import Basis

SMALLEST_PORTION = 16 * MB
_LARGEST_PORTION = 300 * MB  # the next portion's text then takes the memory of the last, which is quicker than new
_COLUMN_PORTION, _FEW_COLUMNS = MB // 2, 80
_PORTIONS_IN_MEMORY = 12  # up to four are under way, as text and typed
_WHOLE_APPETITE = 3
_LARGE_FILE = 500 * MB

Done = tuple[list[FileReport], list[Part]]  # of some files in a row


def new_report(file: PlannedFile) -> FileReport:
    match = file.match
    return FileReport(
        account=FileAccount(file=file.name, operation=file.operation, pattern=match.input.name, group=match.group)
    )


class FileTask(Struct, frozen=True):
    file: PlannedFile
    work: ReadFiles
    tools: Tools
    request: Request

    @classmethod
    def of(cls, file: PlannedFile, work: ReadFiles, tools: Tools, wanted: frozenset[str]) -> Self:
        return cls(file, work, tools, _request(file, work, tools, wanted))

    def attempt(self, reading: Reading | None) -> Done:
        """`reading` is given if the file was read with others."""
        report, parts = new_report(self.file), []
        try:
            read = [self._part(reading, self.mapper(report), report)] if reading else self._read(report)
            _refuse_empty_keys(read, self.file, self.work.typed, report)
            parts = read
        except ProcessorError as error:
            self._start_over()  # a run may go on without a fetched report
            report.error = error.plain()
            report.evidence = error.evidence if isinstance(error, UnsettledError) else None
            report.account.count_rows("in a file that could not be used", report.account.rows_out)
            report.account.rows_out = 0
        return [report], parts

    def _read(self, report: FileReport) -> list[Part]:
        try:
            is_divided, readings = _peeked(read_in_portions(self.request))
            if is_divided:
                return self._of_portions(readings, report)
            (reading,) = readings
        except NeedsWholeError as need:
            _refuse_too_large(self.file, need)
            self._start_over()
            reading = read_file(self.request)
        return [self._part(reading, self.mapper(report), report)]

    def _of_portions(self, readings: Iterable[Reading], report: FileReport) -> list[Part]:
        """Each is typed by its own evidence. If that of the whole file says otherwise, all are typed again."""
        parts, portions = self._each_portion(readings, self.file.settled, {})
        evidence, misread = evidence_of_all([portion.evidence for portion in portions if portion.evidence])
        settlement, choices = settled_by_file(evidence.choices)
        is_clear = all(choice.basis is not Basis.UNCLEAR for choice in choices)
        if is_clear and (misread or settlement):
            parts.clear()
            self._start_over()
            settled = {**self.file.settled, **settlement}
            parts, portions = self._each_portion(read_in_portions(self.request), settled, misread)
            evidence, _ = evidence_of_all([portion.evidence for portion in portions if portion.evidence])
        refuse_stray_months(portions)
        add_portions(report, portions)
        report.evidence = replace(evidence, choices=choices)
        if not is_clear:  # they may be those of a wrong guess
            report.findings.problems.clear()
        refuse_unclear(report.evidence)
        return parts

    def _each_portion(
        self, readings: Iterable[Reading], settled: Settlement, proven: Settlement
    ) -> tuple[list[Part], list[FileReport]]:
        reports: list[FileReport] = []
        sums: dict[int, Sum] = {}

        def mapping(reading: Reading) -> Callable[[], Part]:
            reports.append(report := new_report(self.file))
            mapper = replace(self.mapper(report), settled=settled, proven=proven, sums_above=sums)
            return partial(self._part, reading, mapper, report)

        # Typing takes one core for much of its time. A total's sums and the traces are made in order.
        is_in_turn = not self.request.is_alone or self.request.parser.totals or self.tools.tracer
        made = map(call, map(mapping, readings)) if is_in_turn else two_at_once(map(mapping, readings))
        keep = self.tools.outlet.take if self.tools.outlet else self.tools.store.keep
        return [kept for pieces in map(keep, made) for kept in pieces], reports

    def _start_over(self) -> None:
        if self.tools.outlet:
            self.tools.outlet.start_over()

    def mapper(self, report: FileReport) -> Mapper:
        return Mapper(
            var_map=self.work.typed.var_map,
            codes=self.work.typed.codes,
            account=report.account,
            findings=report.findings,
            file=self.file.name,
            settled=self.file.settled,
            tracer=self.tools.tracer,
        )

    def _part(self, reading: Reading, mapper: Mapper, report: FileReport) -> Part:
        file, typed, followed = self.file, self.work.typed, self.tools.followed
        note_reading(report, reading)
        mapped = map_file(reading, self.request, file.rows, file.constants, mapper, file.join_key)
        note_mapping(report, mapped, mapped.evidence)
        table = mapped.table if typed.type.lets_formulas_wait else settle(mapped.table, mapper, typed.file_columns)
        note_samples([report], [range(table.height)], table, mapped, self.work)
        if followed and is_same_file(followed.file, file.match.file):
            table = with_followed_record(table, reading, followed, report)
        table = only_needed(table, typed)
        return replace(Part.of(table, file.match.group, frozenset([file.key])), held=frozenset(mapped.held))


def _peeked(readings: Iterator[Reading]) -> tuple[bool, Iterator[Reading]]:
    """Whether they are portions. The first is then held no longer than the others."""
    first = next(readings)
    return first.is_portion, chain(iter([first]), readings)


def note_reading(report: FileReport, reading: Reading) -> None:
    report.account.format, report.account.left_out = reading.format, reading.left_out()
    report.findings.absorb(reading.findings)


def note_mapping(report: FileReport, mapped: Mapped, evidence: FileEvidence) -> None:
    report.lacks, report.unmapped_headers = mapped.lacks, mapped.unmapped_headers
    report.evidence, report.descriptions = evidence, mapped.descriptions


def note_samples(
    reports: Sequence[FileReport], files: Sequence[range], table: Table, mapped: Mapped, work: ReadFiles
) -> None:
    """`files` has the rows of each report's file."""
    columns = profiles(table, files, mapped.origins, work.key_columns, work.typed.file_columns)
    samples: list[Sequence[int]] = [[]] if work.is_large_and_alone else samples_of_rows(table, files, work.typed)
    for report, of_file, hashes in zip(reports, columns, samples, strict=True):
        report.account.columns, report.row_hashes = of_file, hashes


def only_needed(table: Table, typed: TypedOperation) -> Table:
    needed = typed.type.needed_columns(typed.operation)
    return table if needed is None else table.without(set(data_columns(table.schema)).difference(needed))


def _refuse_too_large(file: PlannedFile, need: NeedsWholeError) -> None:
    if _WHOLE_APPETITE * appetite(file.match.file) > free_memory():
        raise DataError(
            f"{Where(file.name, need.line)}: the file has {need.sign}, so it must be read whole, and it is too large "
            "for the memory that is free. Leave such rows out with the parser's `skip`, name a closing total in "
            "`totals`, or split the file."
        )


def _portion_bytes(file: PlannedFile, tools: Tools) -> int | None:
    """The user's functions are given whole columns."""
    if tools.head_only or tools.followed or file.calls_python:
        return None
    room = free_memory() // _PORTIONS_IN_MEMORY if file.match.file.size > MB else 0
    largest = _LARGEST_PORTION
    if tools.outlet:  # what has been written leaves its memory to the next, and each portion has a cost by column
        largest = min(largest, _COLUMN_PORTION * (_FEW_COLUMNS + len(file.rows)))
    return max(SMALLEST_PORTION, min(room, largest))


def _request(file: PlannedFile, work: ReadFiles, tools: Tools, wanted: frozenset[str]) -> Request:
    match, parser = file.match, file.match.input.parser
    is_large = has_several_blocks(match.file)
    fair_share = min(_LARGE_FILE, work.operation_bytes // tools.workers)
    return Request(
        file=match.file,
        parser=replace(parser, encoding=file.charset) if file.charset and not parser.encoding else parser,
        wanted=wanted,
        whole_numbers=whole_number_names(file.rows, parser) if is_large and not tools.tracer else frozenset(),
        maps_sheet=any("_sheet" in row.parts for row in file.rows),
        layout=match.layout,
        code_page=match.code_page,
        head_only=tools.head_only,
        cache=tools.cache,
        workers=tools.workers,
        portion_bytes=_portion_bytes(file, tools),
        is_alone=tools.workers > 1 and match.file.size > max(MB, fair_share),
    )


def _refuse_empty_keys(parts: Sequence[Part], file: PlannedFile, typed: TypedOperation, report: FileReport) -> None:
    for name in file.join_key:
        if lacks_values(parts, name):
            is_there = name in schema_of(parts)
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
