"""What a file's columns say about how values are to be read, and what the file as a whole settles."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from processor.core.errors import DataError, Where
from processor.core.structs import Struct, field, replace
from processor.core.texts import loose
from processor.values.clues import (
    COMMA,
    ENOUGH,
    POINT,
    SEMICOLONS,
    STORED,
    Basis,
    Choice,
    Question,
    Tally,
    doubt,
    outweighs,
)


class ColumnKey(NamedTuple):
    table: int  # among its file's
    row: int  # the var_map row's number


Settlement = Mapping[ColumnKey, str]  # the reading that each of these columns is to have


class Cited(NamedTuple):
    where: Where
    header: str
    text: str

    def __str__(self) -> str:
        return f'{self.where}: "{self.text}" in the column "{self.header}"'


class ChoiceEvidence(Struct, frozen=True, kw_only=True):
    """How a column's decimal mark, or the order of its day and month, was chosen."""

    key: ColumnKey
    new_name: str
    old_name: str
    question: Question
    style: str
    reading: str
    basis: Basis
    is_listed: bool
    filled: int
    proofs: int  # distinct values that fit only this reading
    turnable: int  # distinct values that the other reading would change
    cited: Cited | None  # a proof, if they are few; a turnable value, if there is none
    file_proofs: int = 0  # the same two counts, over the file's columns of this question and style
    file_turnable: int = 0


class YearsEvidence(NamedTuple):
    new_name: str
    years: frozenset[int]
    first_year: int
    earliest: Cited


class ScaleEvidence(NamedTuple):
    new_name: str
    var_map_row: Where
    is_percentage: bool
    largest: float
    cited: Cited


class Testimony(Struct, frozen=True, kw_only=True):
    """What one column says, in a table or in one portion of it."""

    key: ColumnKey
    new_name: str
    header: str
    filled: int
    choice: Choice | None
    cited: Mapping[str, Cited]  # by the first example of each tally that may be shown

    def as_evidence(self, choice: Choice) -> ChoiceEvidence:
        shown = worth_showing(choice)
        return ChoiceEvidence(
            key=self.key,
            new_name=self.new_name,
            old_name=loose(self.header),
            question=choice.question,
            style=choice.style,
            reading=choice.reading,
            basis=choice.basis,
            is_listed=choice.is_listed,
            filled=self.filled,
            proofs=choice.proofs.distinct if choice.proofs else 0,
            turnable=choice.turnable.distinct if choice.turnable else 0,
            cited=self.cited[shown.example] if shown else None,
        )


def worth_showing(choice: Choice) -> Tally | None:
    if choice.basis is not Basis.PROVEN:
        return choice.turnable
    is_usual = choice.reading == POINT and not choice.style and not choice.turnable
    return choice.proofs if choice.proofs and choice.proofs.distinct < ENOUGH and not is_usual else None


class FileEvidence(Struct):
    file: str
    choices: list[ChoiceEvidence] = field(default_factory=list)
    years: list[YearsEvidence] = field(default_factory=list)
    scales: list[ScaleEvidence] = field(default_factory=list)
    testimonies: list[Testimony] = field(default_factory=list)  # of a portion, in place of `choices`


class UnsettledError(DataError):
    """Two readings fit a file, and differ. Its siblings may yet settle which is right."""

    def __init__(self, message: str, evidence: FileEvidence | None = None) -> None:
        super().__init__(message)
        self.evidence = evidence or FileEvidence("")


def refuse_unclear(evidence: FileEvidence) -> None:
    if first := next((choice for choice in evidence.choices if choice.basis is Basis.UNCLEAR), None):
        assert first.cited
        raise UnsettledError(f"{first.cited} {doubt(first.question, first.cited.text)}", evidence)


def of_one_kind(choices: Iterable[ChoiceEvidence]) -> Iterable[list[ChoiceEvidence]]:
    """A file's columns that can speak for each other."""
    groups = defaultdict(list)
    for choice in choices:
        groups[choice.question, choice.style].append(choice)
    return groups.values()


def proofs_by_reading(choices: Iterable[ChoiceEvidence]) -> Counter[str]:
    proofs: Counter[str] = Counter()
    for choice in choices:
        if choice.basis is Basis.PROVEN and choice.proofs:
            proofs[choice.reading] += choice.proofs
    return proofs


def settled_by_file(choices: Sequence[ChoiceEvidence]) -> tuple[Settlement, list[ChoiceEvidence]]:
    """The readings that some columns prove for others, and the choices that still matter to sibling files."""
    settlement, remaining = {}, []
    for group in of_one_kind(choices):
        proofs = proofs_by_reading(group)
        turnable = sum(choice.turnable for choice in group)
        reading = _proven(proofs)
        for choice in group:
            if choice.basis is Basis.PROVEN or not proofs:
                remaining.append(replace(choice, file_proofs=proofs[choice.reading], file_turnable=turnable))
            elif choice.basis is Basis.PRESUMED and reading == choice.reading:
                continue
            elif reading and _may_turn(choice, reading, proofs[reading]):
                settlement[choice.key] = reading
            else:
                remaining.append(replace(choice, basis=Basis.UNCLEAR))
    return settlement, remaining


def _proven(proofs: Counter[str]) -> str | None:
    """The one reading that has proofs, but for what may be a typo."""
    readings = [reading for reading, count in proofs.items() if count >= ENOUGH] or list(proofs)
    return readings[0] if len(readings) == 1 else None


def _may_turn(choice: ChoiceEvidence, reading: str, proofs: int) -> bool:
    if reading != COMMA or choice.style == SEMICOLONS:
        return True
    return choice.style != STORED and outweighs(proofs, choice.turnable)  # a stored number always has a point
