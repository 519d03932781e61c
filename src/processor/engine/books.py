"""Everything that a run has learnt so far: the ledger, the findings, and what each file lacked."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

import polars as pl

from processor.config.patterns import file_pattern
from processor.config.var_map import csv_row
from processor.core import problems
from processor.core.errors import ProcessorError, counted, listed
from processor.core.ledger import FileAccount, Findings, OperationAccount
from processor.core.texts import loose
from processor.engine.reading import Outcome
from processor.mapping.columns import Lack
from processor.plan.build import Plan
from processor.plan.jobs import FileJob, mapped_elsewhere

Progress = Callable[[str, int, int], None]


@dataclass
class Books:
    log: Callable[[str], None] = lambda line: None
    files: list[FileAccount] = field(default_factory=list)
    operations: dict[str, OperationAccount] = field(default_factory=dict)
    findings: Findings = field(default_factory=Findings)
    read_errors: dict[str, str | None] = field(default_factory=dict)  # of fetched files
    errors: list[ProcessorError] = field(default_factory=list)
    supplied: dict[int, set[str]] = field(default_factory=lambda: defaultdict(set))  # by the tables merged with a file
    _lacks: list[tuple[FileJob, list[Lack]]] = field(default_factory=list)
    _elsewhere: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def enter(self, outcome: Outcome, plan: Plan) -> None:
        account, job = outcome.account, outcome.job
        self.files.append(account)
        self.log(f"{account.file}: {account.rows_in:,} in, {account.rows_out:,} out {account.reasons or ''}")
        if job.is_fetched:
            self.read_errors[account.file] = str(outcome.error) if outcome.error else self.read_errors.get(account.file)
        if outcome.error and job.is_fetched and outcome.error.status == 1:
            remedy = "Mend the config for it, or retire it with: processor dismiss CONFIG FILE"
            detail = " ".join(str(outcome.error).removeprefix(f"{account.file}: ").split())
            self.findings.problems.append(
                problems.problems("a report could not be read", remedy, file=account.file, detail=detail)
            )
            return
        self.findings.absorb(outcome.findings)
        if outcome.error:
            self.errors.append(outcome.error)
            return
        self._lacks.append((job, outcome.lacks))
        if outcome.unmapped_headers and (others := mapped_elsewhere(job, plan.var_map)):
            for header in outcome.unmapped_headers:
                if loose(header) in others:
                    self._elsewhere[header].append(account.file)

    def close(self, plan: Plan) -> None:
        """Only now is it known what no table merged with a file supplied."""
        absent: dict[str, dict[str, None]] = defaultdict(dict)
        for job, lacks in self._lacks:
            file = job.match.file.name
            for lack in lacks:
                if lack.column in self.supplied.get(job.number, ()):
                    continue
                if lack.near:
                    self.findings.problems.append(_renamed(lack, job))
                elif lack.is_null:
                    is_part = lack.column not in lack.row.columns
                    absent[
                        f"{lack.row.new_name} lacks its part {lack.old_name}"
                        if is_part
                        else f"{lack.row.new_name} is null"
                    ][file] = None
        for stage in plan.stages.values():  # names whose rows are all for other files
            for job in stage.jobs if not stage.awaits_join else ():
                own = {column for row in job.rows for column in row.columns}
                for name in (name for name in stage.file_columns if name not in own and not name.startswith("_")):
                    absent[f"{name} is null"][job.match.file.name] = None
        by_files: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for what, files in absent.items():
            by_files[tuple(files)].append(what)
        for names, whats in by_files.items():
            null = [what.removesuffix(" is null") for what in whats if what.endswith(" is null")]
            states = [f"{listed(null, 30)} {'is' if len(null) == 1 else 'are'} null"] if null else []
            for state in (*states, *(what for what in whats if not what.endswith(" is null"))):
                self.findings.notes.append(f"{state} in {listed(names, 5)}: no such column is mapped or found there.")
        for header, paths in self._elsewhere.items():
            self.findings.notes.append(
                f'"{header}" is mapped only for other files, and is not read from {counted(len(paths), "file")}: '
                f"{listed(paths, 5)}."
            )
        self._lacks, self._elsewhere = [], defaultdict(list)


def _renamed(lack: Lack, job: FileJob) -> pl.DataFrame:
    row, file = lack.row, job.match.file.name
    old = ";".join(lack.near or "" if part == lack.old_name else part for part in row.parts)
    mend = csv_row(old, row.new_name, str(row.type), file_pattern(file))
    remedy = (
        f"If that is the same thing, add this row to the var_map ({row.where}):\n    {mend}\n"
        "If not, add this one, which says that the file lacks it:\n    "
        f"{csv_row('', row.new_name, str(row.type), file_pattern(file))}"
    )
    cause = f'there is no column "{lack.old_name}", but there is "{lack.near}"'
    return problems.problems(
        cause,
        remedy,
        file=file,
        line=lack.line or 1,
        column=lack.old_name,
        raw=lack.near,
        detail=f"if it was renamed, add the var_map row {mend}",
    )
