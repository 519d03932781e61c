"""From the section `operations` to a graph of Operations."""

import graphlib
from collections.abc import Mapping
from pathlib import Path

from processor.config.definition import Vocabulary
from processor.config.document import Items, Section, Text
from processor.config.formulas import Formula
from processor.config.model import Case, Checks, ConfigInput, FilesInput, Groups, Input, Operation, ResultInput
from processor.config.parsers import Parsers
from processor.config.patterns import Pattern
from processor.config.rules import names_of
from processor.core.errors import ConfigError, Mistakes


def build_operations(
    section: Section, folder: Path, parsers: Parsers, vocabulary: Vocabulary, mistakes: Mistakes
) -> dict[str, Operation]:
    operations = {}
    for name, given in section.items():
        inputs = []
        for key, parser in given["files"].items():
            with mistakes.collecting():
                inputs.append(_input(key, parser, name, section, folder, parsers))
        if not given["files"]:
            mistakes.add(given.place("files"), '"files" is empty. Add a line such as "sales: default".')
        with mistakes.collecting():
            operations[str(name)] = _operation(name, given, tuple(inputs), vocabulary)
    if not section:
        mistakes.add(section.where, '"operations" is empty. Add one, with its "type" and "files".')
    with mistakes.collecting():
        _refuse_cycles(operations)
    return operations


def _input(key: Text, parser: Text | Section, owner: str, names: Section, folder: Path, parsers: Parsers) -> Input:
    if isinstance(parser, Text) and parser.lower() == "config":
        return ConfigInput(str(key), key.where, folder / key.replace("\\", "/"))
    resolved = parsers.resolve(parser)
    # An operation called "sales" may well read the files that "sales" matches.
    if key not in names or key == owner:
        return FilesInput(str(key), Pattern.parse(key, key.where), resolved)
    if isinstance(parser, Section) or resolved.format or resolved.function:
        raise ConfigError(
            f'{key.where}: "{key}" is an operation, whose result takes no parser. '
            "Write `default`; or, if you meant files, rename the operation."
        )
    return ResultInput(str(key), key.where)


def _operation(name: Text, given: Section, inputs: tuple[Input, ...], vocabulary: Vocabulary) -> Operation:
    declared = names_of(vocabulary.operations[given["type"]])
    distinct = given.get("distinct", ["false"])
    flag = distinct[0].lower() if len(distinct) == 1 else ""
    return Operation(
        name=str(name),
        where=name.where,
        type=str(given["type"]),
        inputs=inputs,
        checks=_checks(given.get("checks", Section(name.where))),
        settings={str(key): value for key, value in given.items() if key in declared},
        groups=_groups(given["groups"]) if given.get("groups") else None,
        columns={column: _column(value) for column, value in given.get("columns", {}).items()},
        include=tuple(given.get("include", ())),
        distinct=None if flag in ("false", "no") else () if flag in ("true", "yes") else tuple(distinct),
        sort=tuple(given.get("sort", ())),
        description=str(given.get("description", "")),
    )


def _groups(given: Text | Items) -> Groups:
    texts = [given] if isinstance(given, Text) else given
    if len(set(texts)) < len(texts):
        raise ConfigError(f"{given.where}: a group is repeated. List each once.")
    return Groups(tuple(Pattern.parse(text, text.where) for text in texts), isinstance(given, Items))


def _column(given: Formula | Items) -> Formula | tuple[Case, ...]:
    if isinstance(given, Formula):
        return given
    cases = tuple(Case(case.get("value"), case.get("when")) for case in given)
    if not cases or any(case.value is None and (len(cases) > 1 or not case.when) for case in cases):
        raise ConfigError(f"{given.where}: give each entry a `value`, or give the column one `when` alone.")
    return cases


def _checks(given: Section) -> Checks:
    unique = given.get("unique", ())
    keys = [[item for item in unique if isinstance(item, Text)], *(item for item in unique if isinstance(item, Items))]
    rows = given.get("rows", {})
    return Checks(
        where=given.where,
        unique=tuple(tuple(key) for key in keys if key),
        not_null=tuple(given.get("not-null", ())),
        least_rows=rows.get("min"),
        most_rows=rows.get("max"),
        assertions=tuple(given.get("assert", ())),
        doubts=dict(given.get("warn", {})),
    )


def _refuse_cycles(operations: Mapping[str, Operation]) -> None:
    graph = {name: operation.results for name, operation in operations.items()}
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        cycle = error.args[1]
        raise ConfigError(
            f"{operations[cycle[0]].where}: these operations need each other, in a cycle: "
            f'{" -> ".join(cycle)}. Remove one of them from the other\'s "files".'
        ) from None
