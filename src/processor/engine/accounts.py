"""Add up the tasks' reports, and prove that no row was lost in a task or between two."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from processor.config.model import FilesInput
from processor.core import problems
from processor.core.errors import DataError, ProcessorError
from processor.core.ledger import FileAccount, Findings, OperationAccount
from processor.core.parts import FileKey
from processor.core.structs import Struct, field
from processor.engine.model import FileReport, TaskReport
from processor.engine.reading import is_tolerated
from processor.engine.shared_rows import shared_row_warnings
from processor.engine.twins import delivered_twice
from processor.mapping.evidence import Settlement
from processor.mapping.lacks import FileLacks, lack_findings
from processor.mapping.misspelt_files import misspelt_source_files
from processor.mapping.siblings import disagreements, settlements
from processor.operations.checks import check_row_count
from processor.plan.model import Plan, PlannedFile, PlannedOperation
from processor.plan.tasks import Graph, ReadFiles, Task


class Accounts(Struct):
    """Of a run so far. They are in the plan's order, whichever task came first and whatever was reused."""

    files: list[FileAccount] = field(default_factory=list)
    operations: dict[str, OperationAccount] = field(default_factory=dict)
    findings: Findings = field(default_factory=Findings)
    errors: list[ProcessorError] = field(default_factory=list)
    read_errors: dict[str, str | None] = field(default_factory=dict)  # of fetched files
    supplied: dict[FileKey, set[str]] = field(default_factory=lambda: defaultdict(set))
    reports: dict[str, list[tuple[PlannedFile, FileReport]]] = field(default_factory=lambda: defaultdict(list))


def add_up(plan: Plan, graph: Graph, reports: Mapping[Task, TaskReport], earlier: Findings) -> Accounts:
    """`earlier` is what the run found before its tasks."""
    accounts = Accounts()
    accounts.findings.absorb(earlier)
    accounts.findings.absorb(Findings(notes=list(plan.notes), warnings=list(plan.warnings)))
    for name, tasks in graph.tasks.items():
        operation = plan.operations[name].operation
        total = accounts.operations[name] = OperationAccount(
            name=name,
            type=operation.type,
            key=list(map(str, operation.key)),
            inputs={given.name: 0 for given in operation.inputs},
        )
        for task, report in ((task, reports[task]) for task in tasks if task in reports):
            if isinstance(task.work, ReadFiles):
                for file, of_file in zip(task.work.files, report.files, strict=False):
                    _enter_file(accounts, file, of_file)
            _enter_task(accounts, total, report)
    return accounts


def _enter_task(accounts: Accounts, total: OperationAccount, report: TaskReport) -> None:
    if report.account:
        total.add(report.account)
    accounts.findings.absorb(report.findings)
    accounts.errors += [report.error] if report.error else []
    for file, columns in report.supplied.items():
        accounts.supplied[file] |= columns


def _enter_file(accounts: Accounts, file: PlannedFile, report: FileReport) -> None:
    accounts.files.append(report.account)
    accounts.reports[file.operation].append((file, report))
    if file.is_fetched:
        accounts.read_errors[file.name] = str(report.error) if report.error else accounts.read_errors.get(file.name)
    if report.error and is_tolerated(file, report.error):
        remedy = "Mend the config for it, or retire it with: processor dismiss CONFIG FILE"
        detail = " ".join(str(report.error).removeprefix(f"{file.name}: ").split())
        found = problems.problems("a report could not be read", remedy, file=file.name, detail=detail)
        accounts.findings.problems.append(found)
        return
    accounts.findings.absorb(report.findings)
    accounts.errors += [report.error] if report.error else []


def settled_by_siblings(accounts: Accounts) -> dict[FileKey, Settlement]:
    """For the files that are ambiguous alone, and should be read again."""
    return {
        FileKey(operation, name): settlement
        for operation, files in accounts.reports.items()
        for name, settlement in settlements([report.evidence for _, report in files if report.evidence]).items()
    }


def judge_files(plan: Plan, accounts: Accounts) -> None:
    """What only shows when an operation's files are seen together."""
    for name, files in accounts.reports.items():
        reports = [report for _, report in files if not report.error]
        accounts.errors += disagreements([report.evidence for report in reports if report.evidence])
        with_records = {each.account.file: tuple(each.row_hashes[:1]) for each in reports if each.account.rows_out}
        accounts.errors += delivered_twice(plan.operations[name], with_records)
        accounts.findings.warnings += shared_row_warnings(name, reports)


def note_lacks(plan: Plan, accounts: Accounts) -> None:
    """Only after the joins is it known what no table merged with a file supplied."""
    files = [
        FileLacks(
            file=file.name,
            rows=file.rows,
            lacks=report.lacks,
            unmapped_headers=report.unmapped_headers,
            supplied=accounts.supplied.get(file.key, set()),
            expected=() if file.key in accounts.supplied else plan.operations[name].typed.file_columns,
        )
        for name, reports in accounts.reports.items()
        for file, report in reports
        if not report.error
    ]
    accounts.findings.absorb(lack_findings(files, plan.var_map))
    accounts.errors += misspelt_source_files(files, plan.var_map)


def close(plan: Plan, accounts: Accounts, nested_rows: Mapping[str, int], rows_written: int) -> None:
    """For a run whose tasks have all been done. `nested_rows` are those of the configs that it takes."""
    judge_files(plan, accounts)
    note_lacks(plan, accounts)
    for name, planned in plan.operations.items():
        accounts.findings.problems.append(check_row_count(planned.operation, accounts.operations[name].rows_out))
    if fault := next(_imbalances(plan, accounts, nested_rows, rows_written), None):
        message = f"The ledger does not balance, so nothing was published: {fault}. Please report this fault."
        accounts.errors.append(DataError(message))


def _imbalances(plan: Plan, accounts: Accounts, nested_rows: Mapping[str, int], rows_written: int) -> Iterator[str]:
    named = [*((file.file, file) for file in accounts.files), *accounts.operations.items()]
    for name, account in named:
        if not account.balances:
            yield f"{name} has {account.rows_in:,} rows in, {account.rows_out:,} out, and the reasons {account.reasons}"
    handed_on = {name: account.rows_out for name, account in accounts.operations.items()} | dict(nested_rows)
    for planned in plan.operations.values():
        yield from _lost_on_edges(planned, accounts, handed_on)
    if rows_written != (rows := handed_on[plan.config.last.name]):
        yield f"{plan.config.last.name} handed on {rows:,} rows, and {rows_written:,} were written"


def _lost_on_edges(planned: PlannedOperation, accounts: Accounts, handed_on: Mapping[str, int]) -> Iterator[str]:
    name, lookups = planned.operation.name, planned.lookups
    read = {file.name: report.account.rows_out for file, report in accounts.reports[name]}
    for file in planned.files:
        if file.name not in read:
            yield f"{name} did not read {file.name}"
    for given in planned.operation.inputs:
        if isinstance(given, FilesInput):
            rows = sum(read[file.name] for file in planned.files_of(given))
        else:
            rows = handed_on[given.name]
        due, taken = rows * (len(planned.groups) if given.name in lookups else 1), accounts.operations[name].inputs
        if taken[given.name] != due:
            yield f"{given.name} handed on {due:,} rows, and {name} took {taken[given.name]:,}"
