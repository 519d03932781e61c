"""Patterns for sets of files, which capture what only their paths say: a day, a year or a kind."""

import os
import re
from collections.abc import Collection, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from processor.core.structs import Struct
from processor.drafting.words import YEAR

_MONTH, _DAY = "(?:0[1-9]|1[0-2])", "(?:0[1-9]|[12][0-9]|3[01])"
_MOST_EXCEPTIONS = 30
_SUFFIX = re.compile(r"(\.[A-Za-z]\w{0,8})?(\.gz)?$")
_WORDS = re.compile(r"[^\W\d_]+|\d+|.", re.DOTALL)


class _Period(NamedTuple):
    name: str
    finder: str
    regex: str  # as a config shows it
    format: str = ""


def _periods() -> list[_Period]:
    days = []
    for gap in ("-", "_", ".", "/", ""):
        mark = re.escape(gap) if gap == "." else gap
        year_first, year_last = mark.join([r"\d{4}", r"\d\d", r"\d\d"]), mark.join([r"\d\d", r"\d\d", r"\d{4}"])
        days += [
            _Period("file_date", mark.join([YEAR, _MONTH, _DAY]), year_first, gap.join(["%Y", "%m", "%d"])),
            _Period("file_date", mark.join([_MONTH, _DAY, YEAR]), year_last, gap.join(["%m", "%d", "%Y"])),
            _Period("file_date", mark.join([_DAY, _MONTH, YEAR]), year_last, gap.join(["%d", "%m", "%Y"])),
        ]
    spans = [
        _Period("file_period", rf"{YEAR}[-_]{YEAR}", r"\d{4}[-_]\d{4}"),
        _Period("file_period", rf"{YEAR}[-_]?(?:\d\d|[Qq][1-4])", r"\d{4}[-_]?[Qq\d]\d"),
    ]
    return [*days, *spans, _Period("file_year", YEAR, r"\d{4}")]


_PERIODS = _periods()


class Capture(Struct, frozen=True, kw_only=True):
    name: str
    regex: str
    values: dict[str, str]  # by path
    date_formats: tuple[str, ...] = ()  # all that fit every path


class Template(Struct, frozen=True):
    """The paths of a family: regexes for what they share, and captures between them."""

    parts: tuple[str | Capture, ...]

    @property
    def captures(self) -> list[Capture]:
        return [part for part in self.parts if isinstance(part, Capture)]

    def pattern(self, paths: Collection[str], others: Collection[str], with_names: bool = True) -> str:
        """It takes `paths` and none of `others`, and is as general as that allows: a new year needs no edit."""
        loose = self._written(with_names, None)
        narrow = self._written(with_names, paths)
        strays = [path for path in others if re.search(loose, path)]
        if not strays:
            return loose
        if len(strays) < min(len(paths), _MOST_EXCEPTIONS):
            return f"^(?!{_either([*map(escaped, strays)])}$){loose[1:]}"
        if not any(re.search(narrow, path) for path in strays):
            return narrow
        return f"^(?={_either([*map(escaped, paths)])}$){loose[1:]}"

    def _written(self, with_names: bool, paths: Collection[str] | None) -> str:
        def written(part: str | Capture) -> str:
            if isinstance(part, str):
                return part
            regex = part.regex if paths is None else "|".join(dict.fromkeys(escaped(part.values[p]) for p in paths))
            return f"(?P<{part.name}>{regex})" if with_names else f"({regex})" if "|" in regex else regex

        return f"^{''.join(map(written, self.parts))}$"


def escaped(text: str) -> str:
    return re.sub(r"[\\.^$*+?()\[\]{}|]", r"\\\g<0>", text)


def _either(regexes: Sequence[str]) -> str:
    regexes = list(dict.fromkeys(regexes))
    return regexes[0] if len(regexes) == 1 else f"({'|'.join(regexes)})"


def template_for(paths: Sequence[str]) -> Template:
    stems = {path: _SUFFIX.sub("", path, count=1) for path in paths}
    suffix = _either([escaped(path[len(stem) :]) for path, stem in stems.items()])
    template = Template((*(_around_periods(stems) or _around_difference(stems, "file_kind")), suffix))
    regex = re.compile(template.pattern(paths, ()))
    for path in paths:
        found = regex.search(path)
        if not found or any(found[capture.name] != capture.values[path] for capture in template.captures):
            return Template((Capture(name="file_kind", regex=".+", values=stems), suffix))
    return template


def _around_periods(stems: dict[str, str]) -> list[str | Capture] | None:
    for period in _PERIODS:
        if not (values := _varying(period, stems)):
            continue
        segments = {path: re.split(rf"(?<!\d){re.escape(values[path])}(?!\d)", stem) for path, stem in stems.items()}
        if len(counts := {len(between) for between in segments.values()}) > 1:
            return None
        formats = [other.format for other in _PERIODS if other.format and _varying(other, stems) == values]
        capture = Capture(name=period.name, regex=period.regex, values=values, date_formats=tuple(formats))
        parts: list[str | Capture] = []
        for place in range(counts.pop()):
            kinds = sum(isinstance(part, Capture) and part is not capture for part in parts)
            parts += [capture] if place == 1 else [period.regex] if place else []
            between = {path: texts[place] for path, texts in segments.items()}
            parts += _around_difference(between, f"file_kind_{kinds + 1}" if kinds else "file_kind")
        return parts
    return None


def _varying(period: _Period, stems: dict[str, str]) -> dict[str, str] | None:
    """Each path's one period of this form, if they are not all the same."""
    finder, values = re.compile(rf"(?<!\d){period.finder}(?!\d)"), {}
    for path, stem in stems.items():
        if len(found := set(finder.findall(stem))) != 1:
            return None
        values[path] = found.pop()
    return values if len(set(values.values())) > 1 else None


def _around_difference(texts: dict[str, str], name: str) -> list[str | Capture]:
    distinct = list(dict.fromkeys(texts.values()))
    if len(distinct) == 1:
        return [escaped(distinct[0])]
    if len({text.lower() for text in distinct}) == 1:
        return [f"(?i:{escaped(distinct[0])})"]
    words = [_WORDS.findall(text) for text in distinct]
    start = os.path.commonprefix(words)
    end = os.path.commonprefix([each[len(start) :][::-1] for each in words])
    before, after = "".join(start), "".join(end[::-1])
    values = {path: text[len(before) : len(text) - len(after)] for path, text in texts.items()}
    letters = "." if any("/" in value for value in values.values()) else "[^/]"
    regex = r"\d+" if all(map(str.isdigit, values.values())) else letters + ("+" if all(values.values()) else "*")
    return [escaped(before), Capture(name=name, regex=regex, values=values), escaped(after)]


def stem_of(path: str) -> str:
    return _SUFFIX.sub("", PurePosixPath(path).name, count=1)
