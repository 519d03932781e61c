"""What a number format does to a number's meaning. Rounding, colours and currency signs do nothing."""

import re
from functools import lru_cache
from typing import Literal

from processor.core.structs import Struct, replace

_BUILT_IN = dict.fromkeys([9, 10, 67, 68], "0%") | dict.fromkeys([46, 79], "[h]:mm") | dict.fromkeys([47, 80], "ss.0")
_BUILT_IN |= dict.fromkeys([*range(14, 18), 22, *range(27, 37), *range(50, 59), *range(71, 75), 77, 81], "yyyy")
_BUILT_IN |= dict.fromkeys([18, 19, 20, 21, 32, 33, 45, 75, 76, 78], "h:mm")

_TOKEN = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]|general|am/pm|a/p|e[-+]|.', re.IGNORECASE | re.DOTALL)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=) *(-?\d*\.?\d+(?:[eE][-+]?\d+)?)\]")
_ELAPSED = re.compile(r"\[(h+|m+|s+)\]")


class Section(Struct, frozen=True):
    """One of a format's alternatives."""

    kind: Literal["plain", "date", "time", "duration", "percent", "mask", "padded", "scaled"] = "plain"
    condition: tuple[str, float] | None = None
    decimals: int = 0  # of a second, or of a padded number
    power: int = 0  # of ten, by which a scaled number is shown larger
    widths: tuple[int, ...] = ()  # the fewest digits in each group of a mask or a padded number
    literals: tuple[str, ...] = ()  # the text before, between and after a mask's groups


NumberFormat = tuple[Section, ...]  # the first whose condition holds applies; empty if none changes anything


def numbered_format(number: int, custom: dict[int, str]) -> NumberFormat:
    return number_format(custom.get(number) or _BUILT_IN.get(number, ""))


@lru_cache(maxsize=4096)
def number_format(code: str) -> NumberFormat:
    alternatives: list[list[str]] = [[]]
    for token in _TOKEN.findall(code):
        if token == ";":
            alternatives.append([])
        else:
            alternatives[-1].append(token)
    sections = [replace(_section(tokens), condition=_condition(tokens)) for tokens in alternatives[:3]]
    if not any(section.condition for section in sections):
        sections = sections[:1]  # the others only dress negative numbers and zero
    elif len(sections) == 3 and not sections[1].condition:
        sections[1] = replace(sections[1], condition=("<", 0))
    return tuple(sections) if any(section.kind != "plain" for section in sections) else ()


def _condition(tokens: list[str]) -> tuple[str, float] | None:
    return next(((found[1], float(found[2])) for token in tokens if (found := _CONDITION.fullmatch(token))), None)


def _section(tokens: list[str]) -> Section:
    codes = "".join(token.lower() for token in tokens if len(token) == 1 or _ELAPSED.fullmatch(token.lower()))
    fraction = re.search(r"s\]?[.,](0+)", codes)
    if not re.search(r"[0#?]", codes.replace(fraction[0], "") if fraction else codes):
        decimals = min(3, len(fraction[1])) if fraction else 0
        if _ELAPSED.search(codes):
            return Section("duration", decimals=decimals)
        if re.search(r"[dy]", codes) or "m" in codes and not re.search(r"[hs]", codes):
            return Section("date")
        return Section("time", decimals=decimals) if re.search(r"[hs]", codes) else Section()
    if "%" in codes:
        return Section("percent")
    if "?" in codes or any(token.lower() in ("e+", "e-") for token in tokens):
        return Section()
    return _digits(tokens)


def _digits(tokens: list[str]) -> Section:
    """A section made of places for digits, and text around them."""
    groups: list[str] = []
    literals = [""]
    for token in tokens:
        if token in ("0", "#") or token in (",", ".") and groups and not literals[-1]:
            if literals[-1] or not groups:
                groups.append("")
                literals.append("")
            groups[-1] += token
        elif token == ".":  # as in .00
            return Section()
        elif token[0] not in "[_*":
            literals[-1] += token.strip('"') if token[0] == '"' else token[-1]
    before, after = literals[0].lstrip(), literals[-1].rstrip()
    if len(groups) == 1 and "." not in groups[0] and re.fullmatch(r"0+|([, ]000)+", after):
        thousands = len(groups[0]) - len(groups[0].rstrip(","))
        return Section("scaled", power=after.count("0") - 3 * thousands)
    if len(groups) == 1 and (padded := re.fullmatch(r"#*(00+)\.(0*)#*", groups[0])):
        return Section("padded", widths=(len(padded[1]),), decimals=len(padded[2]))
    if not all(re.fullmatch(r"#*0+", group) for group in groups):
        return Section()
    widths = (groups[0].count("0"), *map(len, groups[1:]))
    # Text around a number is a unit or a currency, but digits, or letters before a long row of zeros, are of an id.
    is_of_id = before[-1:].isdigit() or sum(widths) > 2 and re.fullmatch(r"[A-Za-z\d]+[-/]?", before)
    before = before if is_of_id or before == "(" and len(groups) > 1 else ""
    after = after if re.fullmatch(r"[-/]?\d+", after) else ""
    if sum(widths) < 2 and not before and not after:
        return Section()
    return Section("mask", widths=widths, literals=(before, *literals[1:-1], after))
