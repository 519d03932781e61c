"""Headers that are almost a name of the var_map, and so may be that column renamed."""

import difflib
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache

from processor.core.texts import loose

_ASIDE = re.compile(r"[(\[][^()\[\]]*[)\]]$")  # a unit or a footnote's mark
_LIKELY = 0.8
_MOST_COMPARED = 12
_COMMON = 200  # a run of letters that more headers than this share tells nothing


@lru_cache(maxsize=64)  # sibling files have the same headers
def near_headers(names: tuple[str, ...], headers: tuple[str, ...]) -> dict[str, str]:
    """For each name that has one, the header that it was probably renamed to."""
    if not names or not headers:
        return {}
    index = _Index(headers)
    return {name: header for name in names if not name.startswith("_") and (header := index.nearest(name))}


class _Index:
    """Finds the few headers that are worth comparing with a name, so that time grows with their number alone."""

    def __init__(self, headers: Sequence[str]) -> None:
        self._headers = headers
        self._by_letters = {_letters(_ASIDE.sub("", header)): header for header in reversed(headers)}
        self._by_letters |= {_letters(header): header for header in reversed(headers)}
        self._by_run: dict[str, list[str]] = defaultdict(list)
        for header in headers:
            for run in _runs(header):
                self._by_run[run].append(header)

    def nearest(self, name: str) -> str | None:
        if same := self._by_letters.get(_letters(name)):  # but for a sign, a gap between digits or a bracket
            return same
        scores = {header: _resemblance(name, header) for header in self._candidates(name)}
        best = max(scores, key=scores.__getitem__, default=None)
        return best if best and scores[best] >= _LIKELY else None

    def _candidates(self, name: str) -> Sequence[str]:
        if len(self._headers) <= _MOST_COMPARED:
            return self._headers
        shared: Counter[str] = Counter()
        for run in _runs(name):
            if len(headers := self._by_run.get(run, ())) <= _COMMON:
                shared.update(headers)
        return [header for header, _ in shared.most_common(_MOST_COMPARED)]


@lru_cache(maxsize=1 << 16)
def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", loose(name)) or name


@lru_cache(maxsize=1 << 16)
def _numbers(name: str) -> tuple[str, ...]:
    """But for years, which a column's name often takes from its file."""
    return tuple(re.findall(r"\d+", re.sub(r"(19|20)\d\d", "", _letters(name))))


def _runs(name: str) -> list[str]:
    """Each three letters in a row, and the numbers as a whole."""
    letters = f"^{_letters(name)}$"
    return [*dict.fromkeys(letters[start : start + 3] for start in range(len(letters) - 2)), f"#{_numbers(name)}"]


def _resemblance(one: str, other: str) -> float:
    if _numbers(one) and _numbers(other) and _numbers(one) != _numbers(other):  # ADDR1 and ADDR2 are two columns
        return 0.0
    short, long = sorted((_letters(one), _letters(other)), key=len)
    if len(short) >= 4 and len(short) * 2 >= len(long) and (long.startswith(short) or long.endswith(short)):
        return 0.8 + 0.2 * len(short) / len(long)
    matcher = difflib.SequenceMatcher(None, short, long)
    return matcher.ratio() if matcher.quick_ratio() > 0.5 else 0.0


def likeness(one: str, other: str) -> float:
    """How likely it is that two headers name the same thing, from 0 to 1. `# Poor` and `% Poor` do not."""
    differ_in_meaning = _letters(one) == _letters(other) and loose(one) != loose(other)
    return 0.0 if differ_in_meaning else _resemblance(one, other)
