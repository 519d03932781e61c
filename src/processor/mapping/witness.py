"""Take down a typed column's evidence, with the file and line of each example."""

from dataclasses import dataclass

import polars as pl

from processor.config.var_map import Row
from processor.core.errors import Where
from processor.core.texts import loose
from processor.mapping.evidence import ChoiceEvidence, Cited, ColumnKey, FileEvidence, ScaleEvidence, YearsEvidence
from processor.values.clues import ENOUGH, POINT, Basis, Choice
from processor.values.convert import Converted


@dataclass(frozen=True, kw_only=True)
class Witness:
    """Of one table."""

    evidence: FileEvidence
    table: int
    lines: pl.Series
    may_hold_percentages: bool

    def note(self, row: Row, header: str, converted: Converted) -> None:
        if converted.choice:
            self.evidence.choices.append(self._choice(row, header, converted, converted.choice))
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

    def _choice(self, row: Row, header: str, converted: Converted, choice: Choice) -> ChoiceEvidence:
        example = choice.turnable
        if choice.basis is Basis.PROVEN:
            is_usual = choice.reading == POINT and not choice.style and not choice.turnable
            example = choice.proofs if choice.proofs and choice.proofs.distinct < ENOUGH and not is_usual else None
        return ChoiceEvidence(
            key=ColumnKey(self.table, row.number),
            new_name=row.new_name,
            old_name=loose(header),
            question=choice.question,
            style=choice.style,
            reading=choice.reading,
            basis=choice.basis,
            is_listed=choice.is_listed,
            filled=converted.values[0].count(),
            proofs=choice.proofs.distinct if choice.proofs else 0,
            turnable=choice.turnable.distinct if choice.turnable else 0,
            cited=self._cited(header, converted, converted.row_of(example.example)) if example else None,
        )
