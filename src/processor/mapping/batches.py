"""Map several small files with one header as one table, while each keeps its own counts, problems and evidence."""

from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import polars as pl

from processor.config.var_map import Row
from processor.core import problems
from processor.core.errors import ProcessorError
from processor.core.ledger import Account, Findings
from processor.core.structs import field, replace
from processor.core.tables import FILE, Table
from processor.mapping.columns import Mapped, map_table
from processor.mapping.derive import derive
from processor.mapping.evidence import FileEvidence
from processor.mapping.rows import Columns, Mapper
from processor.mapping.waiting import is_bookkeeping
from processor.readers.model import Request, TextTable


class NotAlikeError(Exception):
    """The files must be mapped one by one."""


class Member(NamedTuple):
    """One file of a batch, and where to put what is found in it."""

    text: TextTable
    constants: Mapping[str, str | None]
    rows: range  # in the batch
    account: Account
    findings: Findings
    evidence: FileEvidence


def likeness(text: TextTable) -> Hashable | None:
    """Equal for tables of one pattern that can be mapped as one."""
    if text.total is not None or not text.cells.height:
        return None
    header, sheet = text.header, text.sheet
    return header.names, header.lines, tuple(text.cells.columns), sheet.mark_is_open, sheet.may_hold_rounded_ids


class _BatchMapper(Mapper, frozen=True):
    members: Sequence[Member] = ()
    files: pl.Series = field(default_factory=pl.Series)  # of each row

    def file_column(self, height: int) -> Table:
        return Table.of(self.files.alias(FILE).to_frame())

    def apply(
        self, row: Row, source: pl.Series, table: Table, earlier: Columns, column: str, marks: pl.Series | None = None
    ) -> Columns:
        """A column about which there is nothing to say is the same for each file. Any other is typed file by file."""
        if not row.codes:  # a code list may have rows for some files alone
            account, findings, evidence = Account(), Findings(), FileEvidence(self.file)
            trial = self._plain(range(len(source)), account, findings, evidence)
            with suppress(ProcessorError):
                made = trial.apply(row, source, table, earlier, column)
                if not (account.values or findings.problems or evidence != FileEvidence(self.file)):
                    return made
        pieces = [self._apply_to(member, row, source, table, earlier, column) for member in self.members]
        if any(piece.keys() != pieces[0].keys() for piece in pieces):
            raise NotAlikeError
        return {name: pl.concat([piece[name].alias(name) for piece in pieces], rechunk=True) for name in pieces[0]}

    def _apply_to(
        self, member: Member, row: Row, source: pl.Series, table: Table, earlier: Columns, column: str
    ) -> Columns:
        rows = member.rows.start, len(member.rows)
        mapper = self._plain(member.rows, member.account, member.findings, member.evidence)
        before = {name: earlier[name].slice(*rows) for name in row.columns if name in earlier}
        return mapper.apply(row, source.slice(*rows), table.slice(*rows), before, column)

    def _plain(self, rows: range, account: Account, findings: Findings, evidence: FileEvidence) -> Mapper:
        witness = self.witness
        return Mapper(
            var_map=self.var_map,
            codes=self.codes,
            account=account,
            findings=findings,
            spelling=self.spelling,
            file=evidence.file,
            witness=witness and replace(witness, evidence=evidence, lines=witness.lines.slice(rows.start, len(rows))),
        )


def map_batch(members: Sequence[Member], rows: Sequence[Row], mapper: Mapper, request: Request) -> Mapped:
    """The evidence of each file is left for the caller to weigh. `request` is that of the first."""
    of_row = pl.Series(np.repeat(np.arange(len(members), dtype=np.uint32), [len(member.rows) for member in members]))
    used = {"_file", *(name for row in rows for name in (row.old_name, *row.parts))}
    given = [{**member.constants, **member.text.captures, "_file": member.evidence.file} for member in members]
    constants = {
        name: pl.Series([values[name] for values in given], dtype=pl.String).gather(of_row)
        for name in used.intersection(given[0])
    }
    cells = pl.concat([member.text.cells for member in members], rechunk=True)
    batch_mapper = _BatchMapper(
        var_map=mapper.var_map,
        codes=mapper.codes,
        account=Account(),
        findings=Findings(),
        members=members,
        files=constants["_file"],
    )
    mapped = map_table(replace(members[0].text, cells=cells, captures={}), 0, rows, constants, batch_mapper, request)
    mapped.table = derive(mapped.table, mapped.mapper)
    if any(map(is_bookkeeping, mapped.table.schema)):  # a row that goes on waiting holds its file's name
        raise NotAlikeError
    failures = problems.gathered(batch_mapper.findings.problems).partition_by("file", as_dict=True)
    for member in members if failures else ():
        member.findings.problems.append(failures.get((member.evidence.file,), problems.NONE))
    return mapped
