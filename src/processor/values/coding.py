"""Turn raw text into standard values, by code lists. Each distinct text is looked up once."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from processor.config.code_lists import Code, built_in_codes
from processor.values.spelling import evaluate, factorized


@dataclass
class Coded:
    values: pl.Series
    sent: dict[str, pl.Series] = field(default_factory=dict)  # by the list that they are for
    unmapped: dict[str, int] = field(default_factory=dict)
    ignored: int = 0


def normalised(text: str) -> str:
    return " ".join(re.sub(r"[\W_]", " ", text.upper()).split())


class _Layer:
    """The rows of one list from one place: a jurisdiction, codes-path, or the package."""

    def __init__(self, codes: Sequence[Code]) -> None:
        plain = [code for code in codes if not code.predicate]
        themselves = [replace(code, raw=code.value) for code in codes if code.value]
        self.exact = {code.raw: code for code in (*themselves, *plain)}
        self.rough: dict[str, Code | None] = {}
        for code in self.exact.values():
            other = self.rough.setdefault(normalised(code.raw), code)
            if other and (other.value, other.target) != (code.value, code.target):
                self.rough[normalised(code.raw)] = None  # A+ and A-
        self.predicates = [code for code in codes if code.predicate]

    def find(self, text: str, rough: str) -> Code | None:
        found = self.exact.get(text) or (self.rough.get(rough) if rough else None)
        return found or next((own for own in self.predicates if own.predicate and own.predicate.search(rough)), None)


def code_texts(texts: pl.Series, name: str, codes: Sequence[Code], file: str) -> Coded:
    own = [code for code in codes if code.code_list == name]
    local = [code for code in own if code.source_file and code.source_file.search([file])]
    layers = [
        _Layer(rows) for rows in (local, [code for code in own if not code.source_file], built_in_codes(name)) if rows
    ]
    distinct, index = factorized(texts)
    found = []
    for text in distinct.to_list():
        rough = normalised(text)
        found.append(next(filter(None, (layer.find(text, rough) for layer in layers)), None))

    def column(target: str) -> pl.Series:
        values = [code.value or None if code and code.target == target else None for code in found]
        return evaluate(index, pl.lit(pl.Series(values, dtype=pl.String)).gather(pl.first()))

    coded = Coded(
        column(""), {target: column(target) for target in sorted({code.target for code in found if code} - {""})}
    )
    if not all(code and code.value for code in found):
        counts = np.bincount(index.drop_nulls().to_numpy()).tolist()
        for text, code, count in zip(distinct.to_list(), found, counts, strict=True):
            if code is None:
                coded.unmapped[text] = count
            elif not code.value:
                coded.ignored += count
    return coded
