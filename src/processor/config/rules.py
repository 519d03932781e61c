"""Validate a document against a `schema` definition, reporting every mistake with its line.

`schema` itself stops at the first mistake, so the definition is walked here and it judges each value.
A rule is a `Value`, a list of one rule, a dict of settings, a dict `{Value: rule}` with free keys, an
`Or` of rules of different shapes, or a `Switch`.
"""

from collections.abc import Callable, Mapping
from typing import Any

from schema import Literal, Optional, Or, SchemaError, Use

from processor.config.document import Items, Node, Section, Text
from processor.core.errors import Mistakes, did_you_mean, hide_credentials
from processor.core.structs import Struct

Rule = Any
Settings = dict[Any, Rule]


class Value(Use):  # type: ignore[misc]
    """A scalar. `convert` raises SchemaError with an explanation, or else `expected` explains."""

    def __init__(self, convert: Callable[[Text], object], expected: str, **json: object) -> None:
        super().__init__(convert)
        self.expected = expected
        self.json = json or {"type": ["string", "number", "boolean"]}


class Switch(Struct, frozen=True):
    """A mapping whose other settings depend on one of them."""

    key: str
    cases: Mapping[str, Settings]


def required(name: str, description: str) -> Literal:
    return Literal(name, description)


def optional(name: str, description: str) -> Optional:
    return Optional(Literal(name, description))


def refusal(explanation: str) -> SchemaError:
    return SchemaError(None, explanation)


def _literal(key: Any) -> Any:
    return key.schema if isinstance(key, Optional) else key


def names_of(settings: Settings) -> list[str]:
    return [str(_literal(key)) for key in settings]


def validated(rule: Rule, node: Node, name: str, mistakes: Mistakes) -> Any:
    """The node with its values converted. Parts with mistakes are left out, or None."""
    if isinstance(rule, Or):
        shape = {Text: Value, Items: list, Section: dict}[type(node)]
        rule = next((arg for arg in rule.args if isinstance(arg, shape)), rule.args[0])
    if isinstance(rule, list):
        items = node if isinstance(node, Items) else [node] if node != "" else []
        checked = [validated(rule[0], item, name, mistakes) for item in items]
        return Items(node.where, [item for item in checked if item is not None])
    if isinstance(rule, Value):
        return _value(rule, node, name, mistakes)
    if not isinstance(node, Section):
        mistakes.add(node.where, f'"{name}" needs indented lines of the form "key: value" under it.')
        return None
    if isinstance(rule, Switch):
        rule = _case(rule, node, name, mistakes)
        if rule is None:
            return None
    key_rule = next(iter(rule))
    if isinstance(key_rule, Value):
        return _free_keys(key_rule, rule[key_rule], node, name, mistakes)
    return _settings(rule, node, name, mistakes)


def _free_keys(key_rule: Value, value_rule: Rule, node: Section, name: str, mistakes: Mistakes) -> Section:
    pairs = [
        (_value(key_rule, key, name, mistakes), validated(value_rule, value, key, mistakes))
        for key, value in node.items()
    ]
    return Section(node.where, [pair for pair in pairs if None not in pair])


def _value(rule: Value, node: Node, name: str, mistakes: Mistakes) -> Any:
    if not isinstance(node, Text):
        mistakes.add(node.where, f'"{name}" takes {rule.expected}. Put text with [, {{ or ": " in single quotes.')
        return None
    try:
        return rule.validate(node)
    except SchemaError as error:
        explanation = next((text for text in error.errors if text), f"Write {rule.expected}.")
        given = f'"{hide_credentials(node)[:200]}"' if node else "empty"
        mistakes.add(node.where, f'"{name}" cannot be {given}. {explanation}')
        return None


def _case(rule: Switch, node: Section, name: str, mistakes: Mistakes) -> Settings | None:
    chosen = next((value for key, value in node.items() if key.lower() == rule.key), None)
    if isinstance(chosen, Text) and chosen.lower() in rule.cases:
        return rule.cases[chosen.lower()]
    if chosen is None:
        mistakes.add(node.where, f'"{name}" has no "{rule.key}". Add one of: {", ".join(rule.cases)}.')
    else:
        mistakes.add(chosen.where, f'unknown {rule.key} "{chosen}". {did_you_mean(str(chosen), rule.cases)}')
    return None


def _settings(rule: Settings, node: Section, name: str, mistakes: Mistakes) -> Section:
    rules = dict(zip(names_of(rule), rule.values(), strict=True))
    result, seen = Section(node.where), set()
    for key, value in node.items():
        setting = next((known for known in rules if known.lower() == key.lower()), None)
        if setting is None:
            mistakes.add(key.where, f'unknown key "{key}" in "{name}". {did_you_mean(key, rules)}')
        elif setting in seen:
            mistakes.add(key.where, f'"{key}" is repeated. Keep one of them.')
        else:
            seen.add(setting)
            if (checked := validated(rules[setting], value, setting, mistakes)) is not None:
                result[Text.at(key.where, setting)] = checked
    for key in rule:
        if isinstance(key, Literal) and str(key) not in seen:
            mistakes.add(node.where, f'"{name}" has no "{key}". Add it. {key.description}')
    return result


def json_schema(rule: Rule) -> dict[str, Any]:
    """The same rule for editors, which see YAML's numbers and booleans where this product sees text."""
    if isinstance(rule, Value):
        return dict(rule.json)
    if isinstance(rule, Or):
        return {"anyOf": [json_schema(arg) for arg in rule.args]}
    if isinstance(rule, Switch):
        return {"anyOf": [json_schema(case) for case in rule.cases.values()]}
    if isinstance(rule, list):
        return {"anyOf": [{"type": "array", "items": json_schema(rule[0])}, json_schema(rule[0])]}
    if isinstance(first := next(iter(rule)), Value):
        return {"type": "object", "additionalProperties": json_schema(rule[first])}
    return {
        "type": "object",
        "properties": {
            str(_literal(key)): {"description": _literal(key).description, **json_schema(value)}
            for key, value in rule.items()
        },
        "required": [str(key) for key in rule if isinstance(key, Literal)],
        "additionalProperties": False,
    }
