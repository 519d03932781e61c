"""Turn raw text into standard values, by code lists. Each distinct text is looked up once."""

import re
from collections.abc import Sequence
from functools import cache

import numpy as np
import polars as pl

from processor.config.code_lists import Code, built_in_codes
from processor.core.structs import Struct, field, replace
from processor.core.texts import loose, plain_words
from processor.values.spelling import evaluate, factorized

_NOT_AVAILABLE = re.compile(r"n\W+a\W*", re.IGNORECASE)


class Coded(Struct):
    values: pl.Series
    sent: dict[str, pl.Series] = field(default_factory=dict)  # by the list that they are for
    unmapped: dict[str, int] = field(default_factory=dict)
    ignored: int = 0


def _loose_code(text: str) -> str:
    """N/A is neither Namibia nor Native American."""
    return "n/a" if _NOT_AVAILABLE.fullmatch(text) else loose(text)


class _Layer:
    """The rows of one list from one place: a jurisdiction, codes-path, or the package."""

    def __init__(self, codes: Sequence[Code]) -> None:
        plain = [code for code in codes if not code.predicate]
        themselves = [replace(code, raw=code.value) for code in codes if code.value]
        self._exact = {code.raw: code for code in (*themselves, *plain)}
        self._loose: dict[str, Code | None] = {}
        for code in self._exact.values():
            other = self._loose.setdefault(_loose_code(code.raw), code)
            if other and (other.value, other.target) != (code.value, code.target):
                self._loose[_loose_code(code.raw)] = None  # m for million and M for thousand
        self._predicates = [(code.predicate, code) for code in codes if code.predicate]

    def find(self, text: str) -> Code | None:
        found = self._exact.get(text) or self._loose.get(_loose_code(text))
        if found or not self._predicates:
            return found
        words = plain_words(text.upper())
        return next((code for predicate, code in self._predicates if predicate.search(words)), None)


@cache
def _built_in_layer(name: str) -> _Layer:
    return _Layer(built_in_codes(name))


def _layers(name: str, codes: Sequence[Code], file: str) -> list[_Layer]:
    of_list = [code for code in codes if code.code_list == name]
    local = [code for code in of_list if code.source_file and code.source_file.search([file])]
    general = [code for code in of_list if not code.source_file]
    return [*(_Layer(rows) for rows in (local, general) if rows), _built_in_layer(name)]


def _find(text: str, layers: Sequence[_Layer]) -> Code | None:
    return next(filter(None, (layer.find(text) for layer in layers)), None)


def code_for(text: str, name: str, codes: Sequence[Code], file: str) -> Code | None:
    """The row of the code list `name` that codes this text of this file."""
    return _find(text, _layers(name, codes, file))


def code_texts(texts: pl.Series, name: str, codes: Sequence[Code], file: str) -> Coded:
    layers = _layers(name, codes, file)
    distinct, index = factorized(texts)
    found = [_find(text, layers) for text in distinct.to_list()]

    def column(target: str) -> pl.Series:
        values = [code.value or None if code and code.target == target else None for code in found]
        return evaluate(index, pl.lit(pl.Series(values, dtype=pl.String)).gather(pl.first()))

    targets = sorted({code.target for code in found if code} - {""})
    coded = Coded(column(""), {target: column(target) for target in targets})
    if not all(code and code.value for code in found):
        counts = np.bincount(index.drop_nulls().to_numpy()).tolist()
        for text, code, count in zip(distinct.to_list(), found, counts, strict=True):
            if code is None:
                coded.unmapped[text] = count
            elif not code.value:
                coded.ignored += count
    return coded
