"""Load a config, with its var_map and code lists."""

import os
from dataclasses import dataclass
from pathlib import Path

from processor.config.code_lists import Code, check_codes, read_codes
from processor.config.definition import Vocabulary, definition
from processor.config.document import Section, read_text, read_yaml
from processor.config.functions import Functions
from processor.config.model import Allowance, Config, FilesInput
from processor.config.operations import build_operations
from processor.config.output_settings import build_output
from processor.config.parsers import Parsers
from processor.config.paths import path_from
from processor.config.rules import validated
from processor.config.source_settings import build_source
from processor.config.var_map import VarMap, read_var_map
from processor.core.errors import Mistakes, Where, hide_credentials, shown


@dataclass(frozen=True)
class Overrides:
    """Paths from the command line, which start at the working directory."""

    root_path: str | Path | None = None
    var_map_path: str | Path | None = None
    output: str | Path | None = None


def load_config(path: Path, vocabulary: Vocabulary, overrides: Overrides, mistakes: Mistakes) -> Config:
    """Mistakes in single rows of the var_map or a code list are left in `mistakes`, so that more can be found."""
    path = Path(os.path.abspath(path.expanduser()))
    functions = Functions(path.parent)
    var_map = VarMap()
    codes: tuple[Code, ...] = ()
    if path.suffix.lower() == ".toml":
        from processor.config.global_health import translate

        document, var_map, codes = translate(path, functions, mistakes)
        given = validated(definition(vocabulary), document, "the config", mistakes)
    else:
        given = validated(definition(vocabulary), read_yaml(path, mistakes), "the config", mistakes)
    well_formed = not mistakes.messages
    given = given or Section(Where(shown(path)))
    folder = _starting_folder(path.parent, given)

    def located(override: str | Path | None, key: str) -> Path | None:
        return path_from(Path(), override) if override else path_from(folder, given[key]) if key in given else None

    root, var_map_path = located(overrides.root_path, "root-path"), located(overrides.var_map_path, "var-map-path")
    code_paths = [path_from(folder, text) for text in given.get("codes-path", ())]
    if given.get("enabled", True):
        if var_map_path and not var_map_path.is_file():
            where = Where("--var-map-path") if overrides.var_map_path else given.place("var-map-path")
            mistakes.add(where, f"there is no var_map at {shown(var_map_path)}. Correct the path.")
        elif var_map_path:
            with mistakes.collecting():
                var_map = read_var_map(var_map_path, functions, mistakes)
        codes += read_codes(code_paths, mistakes)
        check_codes(codes, var_map, mistakes)
    if not well_formed:
        mistakes.raise_any()

    in_rows = len(mistakes.messages) if var_map.rows else 0
    parsers = Parsers(given, folder, vocabulary, functions)
    operations = build_operations(given["operations"], folder, parsers, vocabulary, mistakes)
    if any(isinstance(source, FilesInput) for operation in operations.values() for source in operation.inputs):
        if root is None:
            mistakes.add(given.where, 'the config has no "root-path". Add the folder that holds the files.')
        if var_map_path is None and not var_map.rows:
            mistakes.add(given.where, 'the config has no "var-map-path". Add the path of the var_map.')
    sources = []
    for name, source in given.get("sources", {}).items():
        with mistakes.collecting():
            sources.append(build_source(name, source))
    output = build_output(given.get("output", Section(given.where)), folder, overrides.output, mistakes)
    if len(mistakes.messages) > in_rows:
        mistakes.raise_any()
    return Config(
        path=path,
        text=hide_credentials(read_text(path, "a config")),
        name=given["name"],
        root=root,
        root_where=Where("--root-path") if overrides.root_path else given.place("root-path"),
        var_map=var_map,
        operations=operations,
        output=output,
        description=str(given.get("description", "")),
        enabled=given.get("enabled", True),
        max_problems=given.get("max-problems", Allowance()),
        country=given.get("country"),
        codes=codes,
        sources=tuple(sources),
        own_files=(path, *filter(None, [var_map_path]), *code_paths),
    )


def _starting_folder(beside: Path, given: Section) -> Path:
    """The config's folder, unless its paths were plainly written from the working directory."""
    for key in ("root-path", "var-map-path"):
        for folder in (beside, Path.cwd()):
            if key in given and path_from(folder, given[key]).exists():
                return folder
    return beside
