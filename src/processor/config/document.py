"""A YAML document as texts, lists and mappings that know their line."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

import yaml

from processor.core import limits
from processor.core.errors import ConfigError, Mistakes, Where, first_line, shown
from processor.core.texts import decoded


class Text(str):
    """A scalar, kept as written."""

    where: Where

    @classmethod
    def at(cls, where: Where, value: str) -> Self:
        text = cls(value)
        text.where = where
        return text


class Items(list[Any]):
    def __init__(self, where: Where, items: Iterable[Any] = ()) -> None:
        super().__init__(items)
        self.where = where


class Section(dict[Any, Any]):
    def __init__(self, where: Where, items: Iterable[tuple[Any, Any]] = ()) -> None:
        super().__init__(items)
        self.where = where

    def place(self, key: str) -> Where:
        """The line of one key, or of the section if it lacks the key."""
        return next((written.where for written in self if written == key and isinstance(written, Text)), self.where)


Node = Text | Items | Section


def read_text(path: Path, what: str, most: int | None = limits.CONFIG_BYTES) -> str:
    try:
        if most and path.stat().st_size > most:
            raise ConfigError(f"{shown(path)}: too large to be {what} (the limit is {most // limits.MB} MB).")
        return decoded(path.read_bytes())[0].rstrip("\x1a")
    except OSError as error:
        raise ConfigError(f"{shown(path)}: cannot read {what}: {first_line(error)}. Check the path.") from None


def read_yaml(path: Path, mistakes: Mistakes) -> Node:
    file, text = shown(path), read_text(path, "a config")
    # Editors leave tabs and hard spaces at line ends, where they can mean nothing.
    text = re.sub(r"(?<![ \t\xa0])[ \t\xa0]++(?=[\r\n]|\Z)", "", text)
    try:
        root = yaml.compose(text, yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        raise ConfigError(_syntax_message(file, error)) from None
    except yaml.reader.ReaderError as error:
        where = Where(file, text.count("\n", 0, error.position) + 1)
        raise ConfigError(f"{where}: this is not YAML text. Save the config as plain UTF-8 text.") from None
    except RecursionError:
        raise ConfigError(f"{file}: nested more than {limits.NESTING} levels deep. Flatten it.") from None
    if root is None:
        raise ConfigError(f"{file}, line 1: the config is empty. `processor init FOLDER` drafts one.")
    return _Converter(file, mistakes).convert(root, 0)


def _syntax_message(file: str, error: yaml.MarkedYAMLError) -> str:
    problem = error.problem or ""
    mark = error.problem_mark or error.context_mark
    remedy = "Check the indentation, and that every quote and bracket is closed."
    if "escape" in problem or "hexadecimal" in problem:
        remedy = "Put text with a backslash in single quotes: 'like\\this'."
    elif "'\\t'" in problem:
        remedy = "Use spaces, not tabs."
    elif "alias" in f"{problem} {error.context}" or "cannot start any token" in problem:
        remedy = "Put a value that starts with *, % or @ in single quotes."
    if error.context_mark and mark and error.context_mark.line != mark.line:
        problem += f" ({error.context} that starts on line {error.context_mark.line + 1})"
    return f"{Where(file, mark.line + 1 if mark else None)}: this is not valid YAML: {problem}. {remedy}"


class _Converter:
    def __init__(self, file: str, mistakes: Mistakes) -> None:
        self.file, self.mistakes = file, mistakes
        self.value_count = 0

    def convert(self, node: yaml.Node, depth: int) -> Node:
        where = Where(self.file, node.start_mark.line + 1)
        self.value_count += 1
        if self.value_count > limits.YAML_VALUES or depth > limits.NESTING:
            raise ConfigError(
                f"{where}: with its aliases (*name) expanded, the config passes the limit of "
                f"{limits.YAML_VALUES:,} values or {limits.NESTING} nested levels. Use fewer aliases."
            )
        if isinstance(node, yaml.ScalarNode):
            return Text.at(where, node.value)
        if isinstance(node, yaml.SequenceNode):
            return Items(where, [self.convert(item, depth + 1) for item in node.value])
        return self._section(node, where, depth)

    def _section(self, node: yaml.Node, where: Where, depth: int) -> Section:
        section = Section(where)
        inherited: list[Node] = []
        for key_node, value_node in node.value:
            key, value = self.convert(key_node, depth + 1), self.convert(value_node, depth + 1)
            if not isinstance(key, Text):
                self.mistakes.add(key.where, "a key must be plain text. Put it in single quotes.")
            elif key == "<<":
                inherited += value if isinstance(value, Items) else [value]
            elif key in section:
                first = section.place(key).line
                self.mistakes.add(key.where, f'"{key}" is repeated (first on line {first}). Keep one of them.')
            else:
                section[key] = value
        for parent in inherited:
            if not isinstance(parent, Section):
                self.mistakes.add(parent.where, '"<<" takes the alias of a mapping, such as *defaults.')
                continue
            for key, value in parent.items():
                section.setdefault(key, value)
        return section
