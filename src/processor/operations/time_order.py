"""The order in time of texts that spell dates or numbers, which may not be their alphabetical order."""

import re

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = re.compile(
    rf"(?i)(?<![a-z])(?:{'|'.join(_MONTHS)}|january|february|march|april|june|july|august|sept|september|october|"
    r"november|december)(?![a-z])"
)
_SEASON = re.compile(r"(?i)(?<![a-z])(?:spring|summer|fall|autumn|winter)(?![a-z])")
_NUMBER = re.compile(r"\d+")
_FROM_THE_YEAR = re.compile(r"(?:1[6-9]|2[01])\d\d(?:(?:0[1-9]|1[0-2])\d*)?")  # 2021, 202103 or 20210331


def is_surely_before(one: str, other: str) -> bool:
    pairs = list(zip(*(_NUMBER.findall(_with_month_numbers(text)) for text in (one, other)), strict=False))
    steps = [(first, second) for first, second in pairs if first != second]
    if years := [pair for pair in steps if all(map(_FROM_THE_YEAR.fullmatch, pair))]:
        return bool(years[0][0] < years[0][1])
    if _SEASON.findall(one.lower()) != _SEASON.findall(other.lower()):
        return False
    if pairs and _FROM_THE_YEAR.fullmatch(pairs[0][0]):
        steps = steps[:1]
    # If all rise, it does not matter which is the month. A long number may be a day, month and year run together.
    return all(len(max(first, second, key=len)) < 6 and int(first) <= int(second) for first, second in steps)


def differ_only_in_time(one: str, other: str) -> bool:
    """Whether they are the same but for their numbers, months and seasons."""
    return len({_SEASON.sub("0", _NUMBER.sub("0", _with_month_numbers(text))).lower() for text in (one, other)}) == 1


def _with_month_numbers(text: str) -> str:
    return _MONTH.sub(lambda month: f" {_MONTHS.index(month[0][:3].lower()) + 1} ", text)
