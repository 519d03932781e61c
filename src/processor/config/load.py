"""Load a config, with its var_map and code lists."""

import os
from dataclasses import dataclass
from pathlib import Path

from processor import limits
from processor.config.code_lists import Code, check_codes, read_codes
from processor.config.definition import Vocabulary, definition
from processor.config.document import Section, read_text, read_yaml
from processor.config.functions import Functions
from processor.config.model import Allowance, Config, FilesInput, Output, Source
from processor.config.operations import build_operations
from processor.config.parsers import Parsers
from processor.config.rules import validated
from processor.config.var_map import VarMap, read_var_map
from processor.errors import ConfigError, Mistakes, Where, hide_credentials, shown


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
        return _path(Path(), override) if override else _path(folder, given[key]) if key in given else None

    root, var_map_path = located(overrides.root_path, "root-path"), located(overrides.var_map_path, "var-map-path")
    code_paths = [_path(folder, text) for text in given.get("codes-path", ())]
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
    if any(isinstance(own, FilesInput) for operation in operations.values() for own in operation.inputs):
        if root is None:
            mistakes.add(given.where, 'the config has no "root-path". Add the folder that holds the files.')
        if var_map_path is None and not var_map.rows:
            mistakes.add(given.where, 'the config has no "var-map-path". Add the path of the var_map.')
    sources = []
    for name, source in given.get("sources", {}).items():
        with mistakes.collecting():
            sources.append(_source(name, source))
    output = _output(given.get("output", Section(given.where)), folder, overrides, mistakes)
    if len(mistakes.messages) > in_rows:
        mistakes.raise_any()
    return Config(
        path,
        hide_credentials(read_text(path, "a config")),
        given["name"],
        root,
        Where("--root-path") if overrides.root_path else given.place("root-path"),
        var_map,
        operations,
        output,
        str(given.get("description", "")),
        given.get("enabled", True),
        given.get("max-problems", Allowance()),
        given.get("country"),
        codes,
        tuple(sources),
        (path, *filter(None, [var_map_path]), *code_paths),
    )


def _path(folder: Path, text: str | Path) -> Path:
    return Path(os.path.abspath(folder / Path(str(text).replace("\\", "/")).expanduser()))


def _starting_folder(beside: Path, given: Section) -> Path:
    """The config's folder, unless its paths were plainly written from the working directory."""
    for key in ("root-path", "var-map-path"):
        for folder in (beside, Path.cwd()):
            if key in given and _path(folder, given[key]).exists():
                return folder
    return beside


def _source(name: str, given: Section) -> Source:
    if ("url" in given) == ("page" in given):
        raise ConfigError(f'{given.where}: give the source "{name}" either "url" (one file) or "page" (links).')
    if ("page" in given) != ("links" in given) or "url" in given and "follow" in given:
        raise ConfigError(f'{given.where}: "page" needs "links", such as \'\\.pdf$\'; "url" takes no links.')
    return Source(
        name,
        given.where,
        given.get("into", name),
        given.get("url"),
        given.get("page"),
        tuple(given.get("follow", ())),
        given.get("links"),
        str(given["granularity"]) if "granularity" in given else None,
        given.get("max-size-mb", limits.DOWNLOAD_MB),
        given.get("timeout", 30),
    )


def _output(given: Section, folder: Path, overrides: Overrides, mistakes: Mistakes) -> Output:
    text = str(overrides.output or given.get("path", "output"))
    formats = tuple(dict.fromkeys(str(name) for name in given.get("formats") or ["csv"]))
    if given.get("partition-by") and "parquet" not in formats:
        mistakes.add(given.place("partition-by"), '"partition-by" splits Parquet output. Add parquet to "formats".')
    return Output(
        Where("--output") if overrides.output else given.place("path"),
        text.rstrip("/") if "://" in text else _path(Path() if overrides.output else folder, text),
        formats,
        tuple(given.get("partition-by", ())),
    )
