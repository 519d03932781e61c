"""Weigh the evidence of all the files of one operation: what they settle for each other, and where they disagree."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from processor.core.errors import DataError
from processor.mapping.evidence import (
    ChoiceEvidence,
    FileEvidence,
    ScaleEvidence,
    Settlement,
    YearsEvidence,
    of_one_kind,
    proofs_by_reading,
)
from processor.values.clues import COMMA, ENOUGH, STORED, Basis, Question, in_words, setting

_Column = tuple[str, Question, str]


def settlements(files: Sequence[FileEvidence]) -> dict[str, Settlement]:
    """By file, the readings that it leaves open and that its siblings prove, all alike and beyond a typo."""
    proofs = _proofs_by_column(files)
    sources = {(_column(c), c.old_name) for file in files for c in file.choices if c.basis is Basis.PROVEN}
    found: dict[str, Settlement] = {}
    for file in files:
        for group in of_one_kind(file.choices):
            undecided = [choice for choice in group if choice.basis is not Basis.PROVEN]
            shown = sum((proofs[_column(choice)] for choice in undecided), Counter[str]())
            # Under another header, the column may be another agency's.
            is_same_source = any((_column(choice), choice.old_name) in sources for choice in undecided)
            if len(shown | proofs_by_reading(group)) != 1 or shown.total() < ENOUGH or not is_same_source:
                continue
            (reading,) = shown
            turned = {choice.key: reading for choice in undecided if _changes(choice, reading)}
            if turned:
                found[file.file] = {**found.get(file.file, {}), **turned}
    return found


def _changes(choice: ChoiceEvidence, reading: str) -> bool:
    if choice.style == STORED and reading == COMMA:  # a stored number always has a point
        return False
    return choice.basis is Basis.UNCLEAR or choice.reading != reading


def disagreements(files: Sequence[FileEvidence]) -> list[DataError]:
    """Each stops the run, however many problems are allowed: either reading would be a guess."""
    messages = [*_odd_readings(files), *_split_years(files), *_mixed_scales(files)]
    return [DataError(message) for message in dict.fromkeys(messages)]


def _column(choice: ChoiceEvidence) -> _Column:
    return choice.new_name, choice.question, choice.style


def _weight(choice: ChoiceEvidence) -> int:
    """Where no value could be read otherwise, every value is a proof, even if all are the same day."""
    return choice.file_proofs if choice.file_turnable else max(choice.file_proofs, choice.filled)


def _proofs_by_column(files: Sequence[FileEvidence]) -> dict[_Column, Counter[str]]:
    proofs: dict[_Column, Counter[str]] = defaultdict(Counter)
    for file in files:
        for choice in file.choices:
            if choice.basis is Basis.PROVEN and choice.proofs:
                proofs[_column(choice)][choice.reading] += choice.file_proofs
    return proofs


def _odd_readings(files: Sequence[FileEvidence]) -> Iterator[str]:
    proofs = _proofs_by_column(files)
    for file in files:
        for group in of_one_kind(file.choices):
            in_file = proofs_by_reading(group)
            for choice in group:
                is_weak = choice.basis is not Basis.UNCLEAR and _weight(choice) < ENOUGH
                if choice.is_listed or not choice.cited or not is_weak:
                    continue
                if choice.turnable and (usual := _outvoted(choice, in_file)):
                    yield _odd(choice, usual, "the file's other columns")
                elif (choice.file_turnable or choice.question is Question.DATE_ORDER) and (
                    usual := _outvoted(choice, proofs[_column(choice)])
                ):
                    yield _odd(choice, usual, "other files")


def _outvoted(choice: ChoiceEvidence, proofs: Counter[str]) -> str | None:
    others = (reading for reading, count in proofs.items() if count >= proofs[choice.reading])
    return next((reading for reading in others if reading != choice.reading), None)


def _odd(choice: ChoiceEvidence, usual: str, others: str) -> str:
    assert choice.cited
    reading, text = in_words(choice.reading), choice.cited.text
    if choice.basis is not Basis.PROVEN:
        return (
            f"{choice.cited} would be read with {reading}, but {others} have {in_words(usual)}. "
            f"Give this file's parser `{setting(usual, text)}` or `{setting(choice.reading, text)}`."
        )
    return (
        f"{choice.cited} has {reading}, but {others} have {in_words(usual)}, and too few values agree with it to rule "
        f"out a typo. If it is one, correct it with `replace`, and give the parser `{setting(usual, text)}`. "
        f"If it is right, give this file's parser `{setting(choice.reading, text)}`."
    )


def _split_years(files: Sequence[FileEvidence]) -> Iterator[str]:
    by_column: dict[str, list[YearsEvidence]] = defaultdict(list)
    for file in files:
        for evidence in file.years:
            by_column[evidence.new_name].append(evidence)
    for columns in by_column.values():
        years = sorted({year for column in columns for year in column.years})
        before, after = max(pairwise(years), key=lambda pair: pair[1] - pair[0], default=(0, 0))
        if after - before > years[0] + 100 - years[-1]:
            first = min(columns, key=lambda column: min(column.years))
            yield (
                f"{first.earliest} would be in {years[0]}, and the two-digit years would run from there to "
                f"{years[-1]}, though they lie closer together as {after} to {before + 100}. For that, add "
                f"`two-digit-years-from: {(before + after + 1) // 2}` to the config or the parser; to have them from "
                f"{years[0]}, add `two-digit-years-from: {first.first_year}`."
            )


def _mixed_scales(files: Sequence[FileEvidence]) -> Iterator[str]:
    percentages: dict[str, ScaleEvidence] = {}
    for scale in (scale for file in files for scale in file.scales if scale.is_percentage):
        if scale.largest > (percentages[scale.new_name].largest if scale.new_name in percentages else 0):
            percentages[scale.new_name] = scale
    for file in files if percentages else ():
        mixed = {scale.new_name for scale in file.scales if scale.is_percentage}
        for plain in file.scales:
            percentage = percentages.get(plain.new_name)
            if plain.is_percentage or not percentage or _could_be_fractions(plain.largest, percentage.largest):
                continue
            if plain.new_name in mixed and plain.largest > max(100, 200 * percentage.largest):
                continue  # counts and rates in one column, as in a table of indicators
            del percentages[plain.new_name]  # once is enough
            yield (
                f"{plain.cited} is a plain number, but {percentage.cited.where} has the percentage "
                f"{percentage.cited.text}, which is read as {percentage.largest:g}. If the plain numbers are "
                f"percentages too, set the format to percent ({plain.var_map_row}). To take each as it is, set it to "
                "implied:0."
            )


def _could_be_fractions(plain: float, fraction: float) -> bool:
    return plain <= min(max(1, 2 * fraction), 30 * fraction)
