"""Which configs supply which fields, from the configs and var_maps alone."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from processor.config.document import read_text
from processor.config.formulas import Formula
from processor.config.load import Overrides
from processor.config.model import Config, ConfigInput, FilesInput
from processor.core.errors import ConfigError, Mistakes, shown
from processor.core.tables import is_output
from processor.mapping.country import country_columns
from processor.plan.loading import open_config

_NO_DATA = Overrides(root_path=".")  # some configs leave root-path to the command line


@dataclass(frozen=True)
class Supply:
    field: str
    config: str
    path: str
    type: str
    origin: list[str]
    enabled: bool


def supplies(paths: Sequence[Path], mistakes: Mistakes) -> list[Supply]:
    found = []
    for path in _config_files(paths):
        with mistakes.collecting():
            config = open_config(path, _NO_DATA)
            for name, (kind, origin) in _fields(config, ()).items():
                found.append(Supply(name, config.name, shown(path), kind, origin, config.enabled))
    return sorted(found, key=lambda supply: (supply.field, supply.config))


def _config_files(paths: Sequence[Path]) -> list[Path]:
    files = []
    for path in paths:
        if not path.is_dir():
            files.append(path)
            continue
        for file in sorted(path.rglob("*")):
            is_hidden = any(part.startswith(".") for part in file.relative_to(path).parts)
            if file.suffix.lower() in (".yaml", ".yml", ".toml") and file.is_file() and not is_hidden:
                if re.search(r"^operations:|^\[fields\]", read_text(file, "a config"), re.MULTILINE | re.IGNORECASE):
                    files.append(file)
    if not files:
        raise ConfigError(
            f"There is no config in {shown(paths[0])}. Name a .yaml or .toml file, or a folder that holds some."
        )
    return files


def _fields(config: Config, above: tuple[Path, ...]) -> dict[str, tuple[str, list[str]]]:
    fields: dict[str, tuple[str, list[str]]] = {}
    for row in config.var_map.rows:
        if row.origin or row.codes:  # a blank row says that the source lacks it
            for name in row.columns:
                kind = str(row.type) if name == row.new_name else "int" if row.type.kind == "age-range" else "string"
                fields.setdefault(name, (kind, []))[1].append(row.origin or f"codes: {row.codes}")
    mapped = {part for row in config.var_map.rows for part in row.parts}
    for operation in config.operations.values():
        captures = [
            name for pattern in (operation.groups.patterns if operation.groups else ()) for name in pattern.captures
        ]
        for own in operation.inputs:
            if isinstance(own, FilesInput):
                captures += [
                    *own.pattern.captures,
                    *(name for regex in own.parser.capture for name in regex.groupindex),
                ]
            elif isinstance(own, ConfigInput) and own.path.resolve() not in above:
                for name, (kind, _) in _fields(open_config(own.path, _NO_DATA), (*above, own.path.resolve())).items():
                    fields.setdefault(name, (kind, []))[1].append(own.name)
        for name in (name for name in captures if name not in mapped):
            fields.setdefault(name, ("string", ["a named capture"]))
        made = {
            operation.settings[key]: None for key in ("names-to", "values-to", "status") if key in operation.settings
        }
        for name, rule in {**made, **operation.settings.get("values", {}), **operation.columns}.items():
            fields.setdefault(str(name), ("computed", []))[1].append(
                f"= {rule.text}" if isinstance(rule, Formula) else operation.name
            )
    for name, value in country_columns(config.country, config.var_map.schema).items():
        fields.setdefault(name, ("string" if name == "country" else "float", [f"= {value}"]))
    return {name: (kind, list(dict.fromkeys(origin))) for name, (kind, origin) in fields.items() if is_output(name)}
