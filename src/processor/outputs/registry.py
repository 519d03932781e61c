"""The output formats. A format's module is imported when a config first asks for it."""

from collections.abc import Iterator, Mapping
from functools import cache
from pkgutil import resolve_name

from processor.outputs.model import Format

_PLACES = {
    "csv": "delimited:FORMAT",
    "parquet": "parquet:FORMAT",
    "xlsx": "xlsx:FORMAT",
    "sqlite": "sqlite:FORMAT",
    "postgres": "postgres:FORMAT",
    "dta": "statistical:DTA",
    "sav": "statistical:SAV",
    "gbe": "gbe:FORMAT",
}


@cache
def _imported(name: str) -> Format:
    found: Format = resolve_name(f"processor.outputs.{_PLACES[name]}")
    return found


class _Formats(Mapping[str, Format]):
    def __getitem__(self, name: str) -> Format:
        return _imported(name)

    def __iter__(self) -> Iterator[str]:
        return iter(_PLACES)

    def __len__(self) -> int:
        return len(_PLACES)


FORMATS: Mapping[str, Format] = _Formats()
