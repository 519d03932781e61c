"""The drafted var_map."""

import codecs
import io
from collections.abc import Collection, Mapping, Sequence

import polars as pl

from processor.core.structs import Struct, replace
from processor.core.texts import loose, write_inert_csv
from processor.drafting.families import Family
from processor.drafting.guessing import Guess, examples_of, guess
from processor.drafting.model import Column, Note
from processor.drafting.proposal import Proposal


class DraftRow(Struct, frozen=True, kw_only=True):
    old_name: str
    new_name: str
    source_file: str
    guess: Guess
    description: str
    notes: tuple[Note, ...]
    examples: list[str]


def guesses_for(proposal: Proposal) -> dict[str, Guess]:
    """By new name."""
    guesses = {}
    for name, columns in columns_by_name(proposal).items():
        model = proposal.borrowed.get(name)
        found = guess(columns, name, model.type if model else None)
        if model and model.type != found.type:
            found = replace(found, notes=(*found.notes, Note(f"it is {model.type} in the other var_map", True)))
        if columns[0].is_repeated and found.type.kind == "int" and not name.startswith("_"):
            doubt = "`unpivot` repeats it on several rows, so its sum is too large. Clear its new_name to leave it out"
            found = replace(found, notes=(*found.notes, Note(doubt, is_doubt=True)))
        guesses[name] = found
    return guesses


def columns_by_name(proposal: Proposal) -> dict[str, list[Column]]:
    by_name: dict[str, list[Column]] = {}
    for column in (column for family in proposal.merge.families for column in family.columns):
        by_name.setdefault(column.new_name, []).append(column)
    return by_name


def rows_for(proposal: Proposal, guesses: Mapping[str, Guess], every_path: Collection[str]) -> list[DraftRow]:
    rows: dict[tuple[str, str, str], DraftRow] = {}
    families = proposal.merge.families
    for family in families:
        source_file = _source_file(family, every_path) if len(families) > 1 else "all"
        for column in family.columns:
            model = proposal.borrowed.get(column.new_name)
            found = guesses[column.new_name]
            for number, header in enumerate({loose(header): header for header in reversed(column.headers)}.values()):
                row = DraftRow(
                    old_name=header,
                    new_name=column.new_name,
                    source_file=source_file,
                    guess=found,
                    description=model and model.description or column.label,
                    notes=() if number else (*dict.fromkeys(column.notes), *found.notes),
                    examples=[] if number else examples_of(column),
                )
                rows.setdefault((header, row.new_name, source_file), row)
                if found.needs_text and (name := f"{column.new_name}_text") not in guesses:
                    rows[header, name, source_file] = replace(row, new_name=name, guess=Guess(), notes=())
    return list(rows.values())


def _source_file(family: Family, every_path: Collection[str]) -> str:
    return family.template.pattern(family.paths, {*every_path} - {*family.paths}, with_names=False)


def as_csv(rows: Sequence[DraftRow]) -> bytes:
    cells = {
        "old_name": [row.old_name for row in rows],
        "new_name": [row.new_name for row in rows],
        "data_type": [str(row.guess.type) for row in rows],
        "source_file": [row.source_file for row in rows],
        "format": [row.guess.format for row in rows],
        "missing": [";".join(row.guess.missing) for row in rows],
        "flags": [";".join(row.guess.flags) for row in rows],
        "description": [row.description for row in rows],
        "review": ["; ".join(str(note) for note in row.notes if note.is_doubt) for row in rows],
        "why": ["; ".join(note.text for note in row.notes if not note.is_doubt) for row in rows],
        "examples": [" | ".join(text[:40] for text in row.examples) for row in rows],
    }
    texts = pl.DataFrame(cells, dict.fromkeys(cells, pl.String)).select(pl.all().replace("", None))
    write_inert_csv(texts, file := io.BytesIO())
    table = file.getvalue()
    # With a byte-order mark, Excel reads accents rightly; without accents it only gets in the way.
    return table if table.isascii() else codecs.BOM_UTF8 + table
