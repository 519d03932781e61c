"""Load a config, with its var_map and code lists."""

import os
from pathlib import Path
from typing import NamedTuple

from processor.config.code_lists import Code, check_codes, read_codes
from processor.config.definition import Vocabulary, definition
from processor.config.document import Node, Section, read_text, read_yaml
from processor.config.functions import Functions
from processor.config.model import Allowance, Config
from processor.config.operations import build_operations
from processor.config.output_settings import build_output
from processor.config.parsers import Parsers
from processor.config.paths import path_from
from processor.config.rules import validated
from processor.config.source_settings import Source, build_source
from processor.config.var_map import VarMap, read_var_map
from processor.core.errors import Mistakes, Where, hide_credentials, shown
from processor.core.structs import Struct


class Overrides(Struct, frozen=True):
    """Paths from the command line, which start at the working directory."""

    root_path: str | Path | None = None
    var_map_path: str | Path | None = None
    output: str | Path | None = None


class _Paths(NamedTuple):
    folder: Path  # where the config's relative paths start
    root: Path | None
    root_where: Where
    var_map: Path | None
    var_map_where: Where
    codes: list[Path]


def load_config(path: Path, vocabulary: Vocabulary, overrides: Overrides, mistakes: Mistakes) -> Config:
    """Mistakes in single rows of the var_map or a code list are left in `mistakes`, so that more can be found."""
    path = Path(os.path.abspath(path.expanduser()))
    functions = Functions(path.parent)
    document, var_map, codes = _document(path, functions, mistakes)
    given = validated(definition(vocabulary), document, "the config", mistakes) or Section(Where(shown(path)))
    is_well_formed, paths = not mistakes.messages, _paths(path.parent, given, overrides)
    if given.get("enabled", True):
        var_map = _var_map(paths, functions, mistakes) or var_map
        codes += read_codes(paths.codes, mistakes)
        check_codes(codes, var_map, mistakes)
    if not is_well_formed:
        mistakes.raise_any()

    in_rows = len(mistakes.messages) if var_map.rows else 0
    parsers = Parsers(given, paths.folder, vocabulary, functions)
    config = Config(
        path=path,
        text=hide_credentials(read_text(path, "a config")),
        name=given["name"],
        root=paths.root,
        root_where=paths.root_where,
        var_map=var_map,
        operations=build_operations(given["operations"], paths.folder, parsers, vocabulary, mistakes),
        sources=tuple(_sources(given, mistakes)),
        output=build_output(given.get("output", Section(given.where)), paths.folder, overrides.output, mistakes),
        description=str(given.get("description", "")),
        enabled=given.get("enabled", True),
        max_problems=given.get("max-problems", Allowance()),
        country=given.get("country"),
        codes=codes,
        own_files=(path, *filter(None, [paths.var_map]), *paths.codes),
    )
    if config.file_inputs and paths.root is None:
        mistakes.add(given.where, 'the config has no "root-path". Add the folder that holds the files.')
    if config.file_inputs and paths.var_map is None and not var_map.rows:
        mistakes.add(given.where, 'the config has no "var-map-path". Add the path of the var_map.')
    if len(mistakes.messages) > in_rows:
        mistakes.raise_any()
    return config


def _document(path: Path, functions: Functions, mistakes: Mistakes) -> tuple[Node, VarMap, tuple[Code, ...]]:
    """A TOML file holds its var_map and its code lists too."""
    if path.suffix.lower() != ".toml":
        return read_yaml(path, mistakes), VarMap(), ()
    from processor.config.global_health import translate

    return translate(path, functions, mistakes)


def _paths(beside: Path, given: Section, overrides: Overrides) -> _Paths:
    folder = _starting_folder(beside, given)

    def located(override: str | Path | None, key: str) -> Path | None:
        return path_from(Path(), override) if override else path_from(folder, given[key]) if key in given else None

    return _Paths(
        folder=folder,
        root=located(overrides.root_path, "root-path"),
        root_where=Where("--root-path") if overrides.root_path else given.place("root-path"),
        var_map=located(overrides.var_map_path, "var-map-path"),
        var_map_where=Where("--var-map-path") if overrides.var_map_path else given.place("var-map-path"),
        codes=[path_from(folder, text) for text in given.get("codes-path", ())],
    )


def _var_map(paths: _Paths, functions: Functions, mistakes: Mistakes) -> VarMap | None:
    if paths.var_map and not paths.var_map.is_file():
        mistakes.add(paths.var_map_where, f"there is no var_map at {shown(paths.var_map)}. Correct the path.")
    elif paths.var_map:
        with mistakes.collecting():
            return read_var_map(paths.var_map, functions, mistakes)
    return None


def _sources(given: Section, mistakes: Mistakes) -> list[Source]:
    sources = []
    for name, source in given.get("sources", {}).items():
        with mistakes.collecting():
            sources.append(build_source(name, source))
    return sources


def _starting_folder(beside: Path, given: Section) -> Path:
    """The config's folder, unless its paths were plainly written from the working directory."""
    for key in ("root-path", "var-map-path"):
        for folder in (beside, Path.cwd()):
            if key in given and path_from(folder, given[key]).exists():
                return folder
    return beside
