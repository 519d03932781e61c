"""Code lists: rows that turn raw text into standard values."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from processor.config.patterns import Pattern
from processor.config.spreadsheet import WORKBOOKS, read_rows
from processor.config.values import compiled
from processor.config.var_map import VarMap
from processor.core.errors import ConfigError, Mistakes, Where, did_you_mean
from processor.core.regexes import Regex
from processor.core.structs import Struct
from processor.core.texts import loose

PRESENT = "PRESENT_WITHOUT_INFO"
REMOVED = "REMOVED_WITHOUT_INFO"
BUILT_IN = ("gender", "race", "ethnicity", "charge_degree", "custody_status", "us_state", "country")
_BUILT_IN_FILE = Path(__file__).with_name("code_lists.csv")


class Code(Struct, frozen=True):
    where: Where
    code_list: str
    raw: str
    value: str  # blank ignores the text
    source_file: Pattern | None = None
    target: str = ""
    predicate: Regex | None = None


def read_codes(paths: Iterable[Path], mistakes: Mistakes) -> tuple[Code, ...]:
    codes: list[Code] = []
    for path in paths:
        kinds = (".csv", ".tsv", ".txt", *WORKBOOKS)
        files = sorted(p for p in path.glob("[!.~]*") if p.suffix.lower() in kinds) if path.is_dir() else [path]
        for file in files:
            with mistakes.collecting():
                rows = read_rows(
                    file, "a code list", ("code_list", "raw", "value"), ("source_file", "target"), mistakes
                )
                for where, row in rows:
                    with mistakes.collecting():
                        codes.append(code(where, **row))
    return tuple(codes)


def code(where: Where, code_list: str, raw: str, value: str, source_file: str = "", target: str = "") -> Code:
    if not code_list or not raw:
        raise ConfigError(f"{where}: a code needs its code_list and its raw text. An empty cell is always null.")
    if value.upper() in (PRESENT, REMOVED):
        raise ConfigError(
            f"{where}: a code list cannot map to {value}, which only the run itself sets. "
            "Leave value blank to ignore the text, or use EXTERNAL_UNKNOWN."
        )
    predicate = None
    if len(raw) > 2 and raw[0] == raw[-1] == "/":
        try:
            predicate = compiled(raw[1:-1], re.IGNORECASE)
        except re.error as error:
            raise ConfigError(f"{where}: {raw} is not a valid regex: {error}. Mend it.") from None
    pattern = None if source_file.lower() in ("", "all") else Pattern.parse(source_file, where)
    return Code(
        where=where,
        code_list=code_list.lower(),
        raw=raw,
        value=value,
        source_file=pattern,
        target="" if target.lower() == code_list.lower() else target.lower(),
        predicate=predicate,
    )


def check_codes(codes: Sequence[Code], var_map: VarMap, mistakes: Mistakes) -> None:
    lists = {*BUILT_IN, *(entry.code_list for entry in codes)}
    targets = {entry.target for entry in codes}
    for row in var_map.rows:
        if row.codes and row.codes not in lists | targets:
            mistakes.add(row.where, f'there is no code list "{row.codes}". {did_you_mean(row.codes, sorted(lists))}')
    used = {row.codes for row in var_map.rows}
    first: dict[tuple[str, str, str], Code] = {}
    for entry in codes:
        if entry.target and entry.target not in lists | used:
            mistakes.add(
                entry.where, f'the target "{entry.target}" is no code list. {did_you_mean(entry.target, lists)}'
            )
        if entry.code_list not in used and (meant := [name for name in used if loose(name) == loose(entry.code_list)]):
            mistakes.add(entry.where, f'no column uses the code list "{entry.code_list}". Did you mean "{meant[0]}"?')
        other = first.setdefault(
            (entry.code_list, entry.raw, entry.source_file.text if entry.source_file else ""), entry
        )
        if (other.value, other.target) != (entry.value, entry.target):
            mistakes.add(entry.where, f'"{entry.raw}" already means "{other.value}" ({other.where}). Keep one of them.')


@cache
def built_in_codes(name: str) -> tuple[Code, ...]:
    if name not in BUILT_IN:
        return ()
    codes = [entry for entry in read_codes([_BUILT_IN_FILE], Mistakes()) if entry.code_list == name]
    return (*codes, *(Code(Where("ISO 3166"), name, raw, value) for raw, value in _iso_names(name)))


def _iso_names(name: str) -> list[tuple[str, str]]:
    if name not in ("country", "us_state"):
        return []
    import pycountry

    if name == "us_state":
        states = [state for state in pycountry.subdivisions if state.country_code == "US"]
        return [(raw, state.code[3:]) for state in states for raw in (state.name, state.code)]
    spellings = ("name", "official_name", "common_name", "alpha_3")
    return [
        (raw, country.alpha_2)
        for country in pycountry.countries
        for spelling in spellings
        if (raw := getattr(country, spelling, None))
    ]
