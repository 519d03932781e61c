"""What a trial of the draft met, and the safe choices that get past it."""

import re
from collections.abc import Iterator, Sequence

from processor.config.data_types import STRING
from processor.core.errors import Where, counted
from processor.drafting.guessing import Guess
from processor.drafting.model import Note
from processor.drafting.trial import Trial
from processor.drafting.var_map_rows import DraftRow
from processor.mapping.evidence import FileEvidence
from processor.record.causes import causes_of
from processor.values.clues import Basis

_MOST_STOPS = 8


def mended_types(trial: Trial, rows: Sequence[DraftRow]) -> dict[str, Guess]:
    """Text, for each column whose values stopped the run, by its new name."""
    doubts: dict[str, str] = {}
    examples = trial.problems.drop_nulls(["column", "raw"]).unique("column", keep="first", maintain_order=True)
    by_header = {problem["column"]: problem for problem in examples.iter_rows(named=True)}
    for row in rows:
        if (problem := by_header.get(row.old_name)) and _is_the_values_fault(problem["raw"], row.guess):
            where = Where(problem["file"], problem["line"])
            doubts[row.new_name] = f'"{problem["raw"][:40]}" ({where}) is {problem["cause"]}'
    doubts |= _unsettled(trial.evidence) if trial.errors else {}
    mended = {}
    for row in rows:
        if row.new_name in doubts and (row.guess.type != STRING or not row.guess.format):
            doubt = Note(f"kept as text, since {doubts[row.new_name]}", is_doubt=True)
            is_text_already = row.guess.type == STRING
            mended[row.new_name] = Guess(format="verbatim" * is_text_already, missing=row.guess.missing, notes=(doubt,))
    return mended


def _is_the_values_fault(raw: str, guess: Guess) -> bool:
    """A plain number in a column of numbers is a problem for another reason, such as a total that differs."""
    return not (guess.type.is_number and re.fullmatch(r"-?\d{1,15}|-?\d{1,3}(,\d{3})+", raw))


def _unsettled(evidence: Sequence[FileEvidence]) -> dict[str, str]:
    """The columns that can be read in two ways. Failing those, the ones on which the files disagree."""
    choices = [choice for file in evidence for choice in file.choices]
    advice = "Give it a type and a format"
    unclear = {
        choice.new_name: f"{choice.cited} can be read in two ways. {advice}"
        for choice in choices
        if choice.basis is Basis.UNCLEAR and choice.cited
    }
    readings: dict[tuple[str, str], set[str]] = {}
    for choice in choices:
        readings.setdefault((choice.new_name, choice.style), set()).add(choice.reading)
    split = {name: f"the files write it differently. {advice}" for (name, _), ways in readings.items() if len(ways) > 1}
    centuries = {
        years.new_name: f"the century of {years.earliest} is unclear. Give `two-digit-years-from` and a type"
        for file in evidence
        for years in file.years
        if max(years.years) - min(years.years) > 50
    }
    percentages = {scale.new_name for file in evidence for scale in file.scales if scale.is_percentage}
    scales = {
        scale.new_name: f"it has percentages, and {scale.cited} is a plain number. {advice}"
        for file in evidence
        for scale in file.scales
        if not scale.is_percentage and scale.new_name in percentages and scale.largest > 1
    }
    return unclear | centuries | scales or split


def stops_of(trial: Trial) -> Iterator[Note]:
    """What only the user can settle."""
    for message in list(dict.fromkeys(map(str, trial.errors)))[:_MOST_STOPS]:
        yield Note(f"the run will stop: {' '.join(message.split())}", is_doubt=True)
    for cause in causes_of(trial.problems)[:_MOST_STOPS]:
        first = cause.examples[0]
        where = f"{counted(cause.count, 'problem')}, first in {Where(first.file or 'a row', first.line)}"
        yield Note(f"the run will stop at {where}: {cause.cause}. {' '.join((cause.remedy or '').split())}", True)
