"""The steps of a line pipeline, from YAML or from a Government Budget Explorer (GBE) instruction file."""

import json
import re
from pathlib import Path
from typing import Any

from schema import Or

from processor.config.document import Items, Node, Section, Text, read_text, read_yaml
from processor.config.rules import Value, names_of, optional, refusal, required, validated
from processor.config.values import ANY_TEXT, FLAG, regex, whole
from processor.core.errors import ConfigError, Mistakes, Where, did_you_mean, shown
from processor.core.regexes import Regex
from processor.core.structs import Struct


class Filter(Struct, frozen=True):
    regex: Regex
    keep: bool


class Transform(Struct, frozen=True):
    regex: Regex
    replacement: tuple[str | int, ...]  # texts, and the numbers of groups
    limit: int  # 0 rewrites every match


class Merge(Struct, frozen=True):
    trigger: Regex
    before: int
    after: int
    select: tuple[int, ...]
    separator: str
    transforms: tuple[Transform | None, ...]


class Pluck(Struct, frozen=True):
    columns: tuple[int, ...]


class Step(Struct, frozen=True):
    name: str
    where: Where
    action: Filter | Transform | Merge | Pluck


class Pipeline(Struct, frozen=True):
    steps: tuple[Step, ...]
    header: str = ""


_FLAGS = {"i": re.IGNORECASE, "m": re.MULTILINE, "s": re.DOTALL, "x": re.VERBOSE, "u": 0, "g": 0}


def _regex(text: Text) -> Regex:
    """A Python regex, or a PHP one between slashes."""
    if not (slashed := re.fullmatch(r"/(.*)/([a-zA-Z]*)", text, re.DOTALL)):
        return regex(text)
    if unknown := set(slashed[2]) - set(_FLAGS):
        raise refusal(f"The flag {min(unknown)} is not supported; use i, m, s or x.")
    return regex(re.sub(r"\(\?<(?=\w)", "(?P<", slashed[1]), sum({_FLAGS[flag] for flag in slashed[2]}))


_REGEX = Value(_regex, "a regex")
_TRANSFORM = {
    required("pattern", "The regex whose matches are rewritten."): _REGEX,
    required("replacement", "What a match becomes; $1 to $99 are its groups."): ANY_TEXT,
    optional("limit", "The most matches to rewrite in a line; by default all."): whole(-1),
}
_MERGE = {
    required("trigger", "A regex: each line that matches gives one line of output."): _REGEX,
    optional("before", "Lines above the trigger in its window."): whole(0, 1000),
    optional("after", "Lines below the trigger in its window."): whole(0, 1000),
    optional("select", "The lines of the window to keep, from 0; by default all."): [whole(0)],
    optional("separator", "What glues them; by default nothing."): ANY_TEXT,
}
_NO_TRANSFORM = Value(lambda text: {"": False, "null": False, "~": False}[text], "a transform, or null", type="null")
_ACTIONS = {
    optional("select", "Keep the lines that match this regex."): _REGEX,
    optional("discard", "Drop the lines that match this regex."): _REGEX,
    optional("transform", "Rewrite matches; other lines pass."): _TRANSFORM,
    optional("merge", "Glue the lines around each trigger into one, and drop the rest."): _MERGE,
    optional("merge-transform", "As merge, with each line of the window rewritten first."): {
        **_MERGE,
        required("transforms", "One transform for each line of the window."): [Or(_TRANSFORM, _NO_TRANSFORM)],
    },
    optional("pluck-columns", "Keep these CSV columns, from 1, in this order."): [whole(1, 20_000)],
}
STEP = {**_ACTIONS, optional("run", "false leaves the step out."): FLAG}


def pipeline(steps: list[Section], header: str = "") -> Pipeline:
    """From sections that have passed the rule STEP."""
    built = []
    for step in steps:
        names = [name for name in step if name != "run"]
        if len(names) != 1:
            raise ConfigError(f'{step.where}: a step is one of {", ".join(names_of(_ACTIONS))}. Start each with "- ".')
        if step.get("run", True):
            built.append(Step(str(names[0]), step.where, _action(names[0], step[names[0]], step.where)))
    return Pipeline(tuple(built), header)


def _action(name: str, given: Any, where: Where) -> Filter | Transform | Merge | Pluck:
    if name in ("select", "discard"):
        return Filter(given, name == "select")
    if name == "transform":
        return _transform(given)
    if name == "pluck-columns":
        if not given:
            raise ConfigError(f"{where}: {name} lists no column. Write them as [1, 10, 2].")
        return Pluck(tuple(given))
    before, after = given.get("before", 0), given.get("after", 0)
    size = before + 1 + after
    select = tuple(given.get("select") or range(size))
    transforms = [_transform(entry) if entry else None for entry in given.get("transforms", [])]
    if max(select) >= size or len(transforms) > size:
        raise ConfigError(f"{where}: the window has only lines 0 to {size - 1}. Raise `before` or `after`.")
    transforms += [None] * (size - len(transforms))
    return Merge(given["trigger"], before, after, select, str(given.get("separator", "")), tuple(transforms))


def _transform(given: Section) -> Transform:
    pieces: list[str | int] = []
    for index, piece in enumerate(re.split(r"(\$\d\d?|\$\{\d\d?\}|\\\d\d?)", given["replacement"])):
        pieces.append(int(piece.strip("$\\{}")) if index % 2 else str(piece))
    if (last := max((piece for piece in pieces if isinstance(piece, int)), default=0)) > given["pattern"].groups:
        raise ConfigError(
            f"{given.place('replacement')}: the pattern has no group {last}. "
            "Add brackets to it, or write ${1}0 for group 1 followed by a 0."
        )
    return Transform(given["pattern"], tuple(piece for piece in pieces if piece != ""), max(0, given.get("limit", 0)))


def read_pipeline(path: Path) -> Pipeline:
    """A GBE instruction file, or a YAML list of steps."""
    if path.suffix.lower() not in (".yaml", ".yml"):
        return _read_instructions(path)
    mistakes = Mistakes()
    steps = validated([STEP], read_yaml(path, mistakes), "lines", mistakes)
    mistakes.raise_any()
    return pipeline(steps)


def _read_instructions(path: Path) -> Pipeline:
    file, text = shown(path), read_text(path, "an instruction file")
    # Comments and trailing commas become blanks, which keeps the line numbers.
    for extra in (r"//[^\n]*|#[^\n]*|/\*.*?(?:\*/|\Z)", r",(?=\s*[\]}])"):
        text = re.sub(
            rf'("(?:[^"\\]|\\.)*+")|{extra}', lambda m: m[1] or re.sub(r"[^\n]", " ", m[0]), text, flags=re.DOTALL
        )
    try:
        document = json.loads(text, strict=False)
        commands = [
            (command["name"], command.get("specification"), command.get("run", True))
            for command in document["commands"]
        ]
        lines = [text.count("\n", 0, name.start()) + 1 for name in re.finditer(r'"specification"\s*:', text)]
        steps = Items(Where(file))
        for index, (name, specification, run) in enumerate(commands):
            where = Where(file, lines[index] if len(lines) == len(commands) else None)
            if str(run).lower() not in ("false", "0"):
                steps.append(_node({_step_name(str(name), where): specification}, where))
    except json.JSONDecodeError as error:
        raise ConfigError(f"{Where(file, error.lineno)}: this is not valid JSON: {error.msg}. Mend it.") from None
    except (KeyError, TypeError, AttributeError, RecursionError):
        form = '{"header": "...", "commands": [{"name": ..., "specification": ...}]}'
        raise ConfigError(f"{file}, line 1: an instruction file has the form {form}.") from None
    mistakes = Mistakes()
    checked = validated([STEP], steps, "commands", mistakes)
    mistakes.raise_any()
    return pipeline(checked, str(document.get("header") or ""))


def _step_name(name: str, where: Where) -> str:
    known = {re.sub(r"-(.)", lambda found: found[1].upper(), action): action for action in names_of(_ACTIONS)}
    if name not in known:
        raise ConfigError(f'{where}: unknown command "{name}". {did_you_mean(name, known)}')
    return known[name]


def _node(value: object, where: Where) -> Node:
    if isinstance(value, dict) and value:
        return Section(where, [(Text.at(where, k), _node(v, where)) for k, v in value.items() if v is not None])
    if isinstance(value, list):
        return Items(where, [_node(item, where) for item in value])
    return Text.at(where, "" if value is None or value == {} else str(value))
