"""For `explain --line`: mark the record that is asked about, or say why its line is no record."""

from processor.core.tables import FOLLOWED, LINE, SHEET, Table, where
from processor.engine.model import FileReport, RecordPlace
from processor.sources.files import SourceFile
from processor.table_finder.reading import Reading


def is_same_file(one: SourceFile, other: SourceFile) -> bool:
    return (one.path, one.members) == (other.path, other.members)


def with_followed_record(table: Table, reading: Reading, place: RecordPlace, report: FileReport) -> Table:
    if reason := reading.why_no_record(place.line, place.sheet):
        report.findings.fates.append(f"{report.account.file}: {reason}")
        return table
    is_followed = table.column(LINE) == place.line
    if place.sheet is not None and SHEET in table.schema:
        is_followed &= table.column(SHEET) == place.sheet
    return table.with_columns([where(is_followed, is_followed).alias(FOLLOWED)])
