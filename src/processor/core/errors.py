"""Errors that say where, what, and what to do."""

import difflib
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from processor.core.structs import Struct


class ProcessorError(Exception):
    """A failure that the user can mend. Its text is the whole message."""

    status = 1
    result: Any = None  # the failed run's Result, if it got as far as keeping a record

    def plain(self) -> "ProcessorError":
        """Its message and status alone, without the tables that its traceback holds."""
        return ConfigError(str(self)) if self.status == ConfigError.status else DataError(str(self))


class DataError(ProcessorError):
    """The data stopped the run."""


class ConfigError(ProcessorError):
    """The config or the call is wrong."""

    status = 2


class Where(Struct, frozen=True):
    """A place in a file, as an editor shows it."""

    file: str
    line: int | None = None

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}" if self.line else self.file


class Mistakes:
    """Collects mistakes, so that the user can mend them all in one go."""

    def __init__(self) -> None:
        self.messages: list[str] = []

    def add(self, where: Where, message: str) -> None:
        self.messages.append(f"{where}: {message}")

    @contextmanager
    def collecting(self) -> Iterator[None]:
        try:
            yield
        except ConfigError as error:
            self.messages.append(str(error))

    def raise_any(self) -> None:
        if self.messages:
            raise ConfigError("\n".join(dict.fromkeys(self.messages)))


def shown(path: Path) -> str:
    """A path as the user would type it from the working directory."""
    whole = Path(os.path.abspath(path))
    return (whole.relative_to(Path.cwd()) if whole.is_relative_to(Path.cwd()) else whole).as_posix()


def listed(names: Iterable[object], most: int = 12) -> str:
    items = [str(name) for name in names]
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + more


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def did_you_mean(word: str, names: Iterable[str]) -> str:
    """The nearest valid name or, if none is near, the choices."""
    by_lower = {name.lower(): name for name in names}
    near = difflib.get_close_matches(word.lower(), by_lower, n=1)
    if near:
        return f'Did you mean "{by_lower[near[0]]}"?'
    return f"Use one of: {listed(by_lower.values(), 25)}." if by_lower else "Remove it."


def first_line(error: BaseException) -> str:
    """A library's own explanation, without its internals."""
    text = error.strerror if isinstance(error, OSError) and error.strerror else str(error)
    return text.strip().split("\n")[0].rstrip(".")[:300] or type(error).__name__


_USER = re.compile(r"(?<=://)[^/\s]*@")
_SECRET = re.compile(
    r"(?i)(?<=[?&;])([\w.-]*(?:key|token|secret|sig|signature|pass|password|pwd|auth|credential|jwt|session|"
    r"sessionid)=)[^&#\s'\"]+"
)


def hide_credentials(text: str) -> str:
    """Text with the passwords and keys taken out of its URLs."""
    return _SECRET.sub(r"\1hidden", _USER.sub("", text))
