"""Map small files that are alike as one table, and report on each as if it had been alone."""

from collections.abc import Sequence
from itertools import accumulate, groupby, pairwise

from processor.core.parts import Part
from processor.core.structs import replace
from processor.engine.model import FileReport
from processor.engine.one_file import Done, FileTask, new_report, note_mapping, note_reading, note_samples, only_needed
from processor.mapping.batches import Member, map_batch
from processor.mapping.derive import settle
from processor.mapping.evidence import FileEvidence, settled_by_file
from processor.mapping.files import enter_table
from processor.table_finder.reading import Reading
from processor.values.clues import Basis


def read_batch(files: Sequence[tuple[FileTask, Reading]]) -> list[Done]:
    first, typed = files[0][0], files[0][0].work.typed
    ends = accumulate((reading.tables[0].cells.height for _, reading in files), initial=0)
    spans = [range(start, stop) for start, stop in pairwise(ends)]
    reports = [new_report(task.file) for task, _ in files]
    members = [_member(*file, report, rows) for file, report, rows in zip(files, reports, spans, strict=True)]
    mapper = first.mapper(new_report(first.file))
    mapped = map_batch(members, first.file.rows, mapper, first.request)
    table = mapped.table if typed.type.lets_formulas_wait else settle(mapped.table, mapper, typed.file_columns)
    note_samples(reports, spans, table, mapped, first.work)
    table = only_needed(table, typed)
    for member, report in zip(members, reports, strict=True):
        note_mapping(report, mapped, member.evidence)
    done: list[Done] = []
    for is_final, group in groupby(range(len(files)), lambda number: _weigh(reports[number])):
        numbers = list(group)
        if is_final:
            start, stop = spans[numbers[0]].start, spans[numbers[-1]].stop
            keys = frozenset(files[number][0].file.key for number in numbers)
            part = Part.of(table.slice(start, stop - start), first.file.match.group, keys)
            done.append(([reports[number] for number in numbers], [replace(part, held=frozenset(mapped.held))]))
        else:
            done += [files[number][0].attempt(files[number][1]) for number in numbers]
    return done


def _member(task: FileTask, reading: Reading, report: FileReport, rows: range) -> Member:
    note_reading(report, reading)
    enter_table(report.account, report.findings, reading.tables[0], is_one_of_several=False)
    return Member(
        text=reading.tables[0],
        constants=task.file.constants,
        rows=rows,
        account=report.account,
        findings=report.findings,
        evidence=FileEvidence(task.file.name),
    )


def _weigh(report: FileReport) -> bool:
    """Weigh a file's columns against each other, and say whether its values stand as they were typed."""
    if not (report.evidence and report.evidence.choices):
        return True
    settlement, report.evidence.choices = settled_by_file(report.evidence.choices)
    return not settlement and all(choice.basis is not Basis.UNCLEAR for choice in report.evidence.choices)
