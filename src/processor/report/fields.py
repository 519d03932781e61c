"""Which configs supply which fields, from the configs and var_maps alone."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from processor.config.document import read_text
from processor.config.formulas import Formula
from processor.config.load import Overrides
from processor.config.model import Config, ConfigInput, FilesInput, Operation
from processor.core.errors import ConfigError, Mistakes, shown
from processor.core.structs import Struct
from processor.core.tables import is_output
from processor.mapping.country import country_columns
from processor.plan.loading import open_config

_NO_DATA = Overrides(root_path=".")  # some configs leave root-path to the command line
_Fields = dict[str, tuple[str, dict[str, None]]]  # name: its type and origins


class Supply(Struct, frozen=True):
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
            for name, (kind, origins) in _fields(config, {}).items():
                found.append(
                    Supply(
                        field=name,
                        config=config.name,
                        path=shown(path),
                        type=kind,
                        origin=list(origins),
                        enabled=config.enabled,
                    )
                )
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


def _fields(config: Config, known: dict[Path, _Fields]) -> _Fields:
    """`known` has those of each config met so far, so that none is opened twice, even in a circle."""
    known[config.path.resolve()] = {}
    fields: _Fields = {}
    for name, kind, origin in _mentions(config, known):
        if is_output(name):
            fields.setdefault(name, (kind, {}))[1][origin] = None
    for name, value in country_columns(config.country, config.var_map.schema).items():
        fields.setdefault(name, ("string" if name == "country" else "float", {f"= {value}": None}))
    known[config.path.resolve()] = fields
    return fields


def _mentions(config: Config, known: dict[Path, _Fields]) -> Iterator[tuple[str, str, str]]:
    """A field's name, type and origin, for each place that supplies it."""
    for row in config.var_map.rows:
        for name in row.columns if row.origin or row.codes else ():  # a blank row says that the source lacks it
            kind = str(row.type) if name == row.new_name else "int" if row.type.kind == "age-range" else "string"
            yield name, kind, row.origin or f"codes: {row.codes}"
    mapped = {part for row in config.var_map.rows for part in row.parts}
    for operation in config.operations.values():
        for other in (other for other in operation.inputs if isinstance(other, ConfigInput)):
            if other.path.resolve() not in known:
                _fields(open_config(other.path, _NO_DATA), known)
            yield from ((name, kind, other.name) for name, (kind, _) in known[other.path.resolve()].items())
        yield from ((name, "string", "a named capture") for name in _captures(operation) if name not in mapped)
        settings = operation.settings
        made = {settings[key]: None for key in ("names-to", "values-to", "status") if key in settings}
        for name, rule in {**made, **settings.get("values", {}), **operation.columns}.items():
            yield str(name), "computed", f"= {rule.text}" if isinstance(rule, Formula) else operation.name


def _captures(operation: Operation) -> Iterator[str]:
    for pattern in operation.groups.patterns if operation.groups else ():
        yield from pattern.captures
    for files in operation.inputs:
        if isinstance(files, FilesInput):
            yield from files.pattern.captures
            yield from (name for regex in files.parser.capture for name in regex.groupindex)
