"""Weigh the evidence of a large file's portions as that of one table."""

from collections import ChainMap, defaultdict
from collections.abc import Sequence

from processor.core.structs import replace
from processor.mapping.evidence import ColumnKey, FileEvidence, ScaleEvidence, Settlement, Testimony
from processor.values.clues import POINT, SEMICOLONS, STORED, Basis, Choice, Question, Tally, added
from processor.values.decimal_marks import weigh_marks
from processor.values.spelling import Spelling


def evidence_of_all(portions: Sequence[FileEvidence]) -> tuple[FileEvidence, Settlement]:
    """With it, the right reading of each column that some portion has read in another way."""
    columns: dict[ColumnKey, list[Testimony]] = defaultdict(list)
    for testimony in (testimony for portion in portions for testimony in portion.testimonies):
        columns[testimony.key].append(testimony)
    evidence = FileEvidence(
        file=portions[0].file,
        years=[years for portion in portions for years in portion.years],
        scales=_largest([scale for portion in portions for scale in portion.scales]),
    )
    misread = {}
    for key, testimonies in columns.items():
        if choice := _weighed([each.choice for each in testimonies if each.choice]):
            cited = ChainMap(*(dict(each.cited) for each in testimonies))
            whole = replace(testimonies[0], filled=sum(each.filled for each in testimonies), cited=cited)
            evidence.choices.append(whole.as_evidence(choice))
            without_choice = POINT if choice.question is Question.DECIMAL_MARK else choice.reading
            if any((each.choice.reading if each.choice else without_choice) != choice.reading for each in testimonies):
                misread[key] = choice.reading
    return evidence, misread


def _weighed(choices: Sequence[Choice]) -> Choice | None:
    if not choices:
        return None
    first = choices[0]
    by_portion = [{choice.reading: choice.proofs, **choice.rivals} for choice in choices]
    readings = dict.fromkeys(reading for tallies in by_portion for reading in tallies)
    proofs = {reading: added(tallies.get(reading) for tallies in by_portion) for reading in readings}
    turnable = added(choice.turnable for choice in choices)
    if first.question is Question.DATE_ORDER:
        best, *others = sorted(proofs, key=lambda order: -_count(proofs[order]))
        is_proven = _count(proofs[best]) > (_count(proofs[others[0]]) if others else 0)
        basis, turnable = (Basis.PROVEN, turnable) if is_proven else (Basis.UNCLEAR, turnable or proofs[best])
        return replace(first, reading=best, basis=basis, proofs=proofs[best], turnable=turnable)
    spelling = Spelling(mark_is_open=first.style == SEMICOLONS, stored_values=first.style == STORED)
    choice = weigh_marks(proofs, turnable, spelling)
    is_doubted = any(each.basis is Basis.UNCLEAR and each.reading == POINT for each in choices)
    return replace(choice, basis=Basis.UNCLEAR) if choice and choice.basis is Basis.PRESUMED and is_doubted else choice


def _count(tally: Tally | None) -> int:
    return tally.distinct if tally else 0


def _largest(scales: Sequence[ScaleEvidence]) -> list[ScaleEvidence]:
    largest: dict[object, ScaleEvidence] = {}
    for scale in scales:
        key = scale.var_map_row, scale.is_percentage
        if key not in largest or scale.largest > largest[key].largest:
            largest[key] = scale
    return list(largest.values())
