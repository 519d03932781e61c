"""Patterns: regexes searched in a path below root-path."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Self

from processor.config.values import compiled
from processor.core.errors import ConfigError, Where
from processor.core.regexes import Regex
from processor.core.structs import Struct, replace


class Pattern(Struct, frozen=True):
    text: str
    where: Where
    readings: tuple[Regex, ...]  # as written, then with \ as a folder separator

    @classmethod
    def parse(cls, text: str, where: Where) -> Self:
        readings = []
        # Last, only the backslashes before letters are folders: 2020\land\.txt.
        for spelling in dict.fromkeys([text, re.sub(r"\\+", "/", text), re.sub(r"\\+(?=\w)", "/", text)]):
            with suppress(re.error):
                # A leading .* changes nothing in a search, except that it takes quadratic time.
                bare = spelling if "(" in spelling else re.sub(r"^\.\*(?![?+*{])", "", spelling)
                readings.append(compiled(bare))
        if not readings:
            glob = text.replace(".", r"\.").replace("*", ".*")
            advice = f"Write '{glob}'." if "*" in text else "Put \\ before ( ) [ * + ? to mean the character."
            raise ConfigError(f'{where}: the pattern "{text}" is not a valid regex. {advice}')
        return cls(str(text), where, tuple(readings))

    @property
    def captures(self) -> tuple[str, ...]:
        return tuple(self.readings[0].groupindex)

    def in_any_case(self) -> Self:
        return replace(self, readings=tuple(compiled(reading.pattern, re.IGNORECASE) for reading in self.readings))

    def search(self, paths: Iterable[str]) -> dict[str, re.Match[str]]:
        """The paths that match, by the first reading that matches any."""
        paths = list(paths)
        for reading in self.readings:
            if found := {path: match for path in paths if (match := reading.search(path))}:
                return found
        return {}


def file_pattern(name: str) -> str:
    """A pattern for one path that is still easy to read: a point matches itself well enough."""
    return re.sub(r"[\\^$*+?()\[\]{}|]", r"\\\g<0>", name)
