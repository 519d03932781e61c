"""Take down a typed column's evidence, with the file and line of each example."""

from collections.abc import Sequence

import polars as pl

from processor.config.var_map import Row
from processor.core.errors import Where
from processor.core.structs import Struct
from processor.mapping.evidence import (
    Cited,
    ColumnKey,
    FileEvidence,
    ScaleEvidence,
    Testimony,
    YearsEvidence,
    worth_showing,
)
from processor.values.clues import Tally
from processor.values.convert import Converted


class Witness(Struct, frozen=True, kw_only=True):
    """Of one table."""

    evidence: FileEvidence
    table: int
    lines: pl.Series
    may_hold_percentages: bool
    is_of_portion: bool

    def note(self, row: Row, header: str, converted: Converted) -> None:
        if self.is_of_portion:
            choice = converted.choice
            tallies = [choice.proofs, choice.turnable, *choice.rivals.values()] if choice else []
            self.evidence.testimonies.append(self._testimony(row, header, converted, tallies))
        elif choice := converted.choice:
            testimony = self._testimony(row, header, converted, [worth_showing(choice)])
            self.evidence.choices.append(testimony.as_evidence(choice))
        if short := converted.short_years:
            earliest = self._cited(header, converted, converted.row_of(short.earliest))
            self.evidence.years.append(YearsEvidence(row.new_name, short.years, short.first_year, earliest))
        if row.type.kind in ("float", "decimal") and not (row.formats or row.codes or row.function):
            percentage, plain = converted.scale(self.may_hold_percentages)
            for largest in filter(None, (percentage, plain)):
                cited = self._cited(header, converted, largest.row)
                scale = ScaleEvidence(row.new_name, row.where, largest is percentage, largest.value, cited)
                self.evidence.scales.append(scale)

    def _cited(self, header: str, converted: Converted, index: int) -> Cited:
        texts = converted.values[0] if converted.texts is None else converted.texts
        return Cited(Where(self.evidence.file, self.lines[index]), header, str(texts[index]))

    def _testimony(self, row: Row, header: str, converted: Converted, shown: Sequence[Tally | None]) -> Testimony:
        examples = [tally.example for tally in shown if tally]
        return Testimony(
            key=ColumnKey(self.table, row.number),
            new_name=row.new_name,
            header=header,
            filled=converted.values[0].count(),
            choice=converted.choice,
            cited={text: self._cited(header, converted, converted.row_of(text)) for text in examples},
        )
