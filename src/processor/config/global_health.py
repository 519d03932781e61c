"""Translate a Global.health TOML file into a config document, a var_map and code lists."""

import re
import tomllib
from pathlib import Path
from typing import Any

from processor.config.code_lists import Code, code
from processor.config.document import Items, Node, Section, Text, read_text
from processor.config.functions import Functions
from processor.config.var_map import OPTIONAL_COLUMNS, VarMap, build_var_map
from processor.core.errors import ConfigError, Mistakes, Where, did_you_mean, first_line, shown
from processor.core.texts import split_lines

_COPIED = {"name": "name", "description": "description", "country": "country", "enabled": "enabled"}
_COPIED |= {"date_format": "date-format", "max_problems": "max-problems"}


class _Toml:
    """The parsed file, and where its keys stand, which tomllib does not keep."""

    def __init__(self, path: Path) -> None:
        self.file, text = shown(path), read_text(path, "a config")
        self.lines = split_lines(text)
        try:
            self.data: dict[str, Any] = tomllib.loads("\n".join(self.lines))
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            line = re.search(r"line (\d+)", str(error))
            where = Where(self.file, int(line[1]) if line else len(self.lines))
            raise ConfigError(f"{where}: this is not valid TOML: {first_line(error)}. Mend it.") from None

    def where(self, *keys: str | int) -> Where:
        """Each key is looked for below the one before. A number skips that many repeats of [[table]]."""
        line, pattern = 0, ""
        for key in keys:
            if isinstance(key, str):
                name = rf"""["']?{re.escape(key)}["']?\s*"""
                is_table = key is keys[0] and isinstance(self.data.get(key), dict | list) and key != "missing"
                pattern = rf"^\s*\[+{name}[\].]|^{name}=\s*[{{\[]" if is_table else rf"(^|[\s{{,.]){name}="
            found = [n for n in range(line, len(self.lines)) if re.search(pattern, self.lines[n])]
            line = next(iter(found[key if isinstance(key, int) else 0 :]), line)
        return Where(self.file, line + 1)

    def node(self, value: object, *keys: str | int) -> Node:
        where = self.where(*keys)
        if isinstance(value, dict):
            return Section(
                where, [(Text.at(self.where(*keys, k), k), self.node(v, *keys, k)) for k, v in value.items()]
            )
        if isinstance(value, list):
            return Items(
                where, [self.node(v, *keys, *([n] if isinstance(v, dict) else [])) for n, v in enumerate(value)]
            )
        return Text.at(where, str(value).lower() if isinstance(value, bool) else str(value))

    def section(self, **settings: object) -> Section:
        """Settings that the file implies, which stand at its first line."""
        top = Where(self.file, 1)
        nodes = {key: Text.at(top, value) if type(value) is str else value for key, value in settings.items()}
        return Section(top, [(Text.at(top, key.replace("_", "-")), value) for key, value in nodes.items()])


def translate(path: Path, functions: Functions, mistakes: Mistakes) -> tuple[Section, VarMap, tuple[Code, ...]]:
    toml = _Toml(path)
    fields, url = toml.data.get("fields"), toml.data.get("url")
    if not isinstance(url, str) or not isinstance(fields, dict) or not fields:
        raise ConfigError(
            f'{Where(toml.file, 1)}: the file needs url = "..." and a [fields] table of new = "old" names.'
        )
    document, columns, codes = _other_keys(toml, mistakes)
    finding, files = _data_file(toml, path.stem, url)
    cases = toml.section(type="append", files=files)
    if columns:
        cases |= toml.section(columns=columns)
    if toml.data.get("include"):
        cases |= toml.section(include=toml.node(toml.data["include"], "include"))
    document |= finding
    document |= toml.section(missing=_missing(toml), operations=toml.section(cases=cases))
    return document, build_var_map(_var_map_rows(toml, codes), functions, mistakes), tuple(codes)


def _other_keys(toml: _Toml, mistakes: Mistakes) -> tuple[Section, Section, list[Code]]:
    """The config's own settings, the new columns, and the code lists."""
    document, columns, codes, fields = toml.section(), toml.section(), [], toml.data["fields"]
    for key, value in toml.data.items():
        where, tables = toml.where(key), _as_list(value)
        if key in ("url", "fields", "include", "missing"):
            continue
        if tables and all(isinstance(table, dict) and "when" in table for table in tables):
            name = key.removesuffix("s") if isinstance(value, list) else key
            columns.setdefault(Text.at(where, name), Items(where)).extend(_as_list(toml.node(value, key)))
        elif isinstance(value, dict) and key in fields:
            for standard, raws in value.items():
                for raw in _as_list(raws):
                    with mistakes.collecting():
                        codes.append(code(toml.where(key, standard), f"[{key}]", str(raw).strip(), standard))
        elif key in _COPIED:
            document[Text.at(where, _COPIED[key])] = toml.node(value, key)
        elif isinstance(value, dict):
            mistakes.add(where, f'[{key}] is no field, and has no "when". {did_you_mean(key, fields)}')
        else:
            mistakes.add(where, f'unknown key "{key}". {did_you_mean(key, [*_COPIED, "url", "missing"])}')
    return document, columns, codes


def _as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _missing(toml: _Toml) -> Items:
    top, listed = Where(toml.file, 1), toml.node(toml.data.get("missing", []), "missing")
    return Items(top, [Text.at(top, "NA"), Text.at(top, "None"), *_as_list(listed)])


def _data_file(toml: _Toml, name: str, url: str) -> tuple[Section, Section]:
    """The config's settings that find the data, and the operation's `files`."""
    at_url = toml.where("url")
    if "://" in url:
        source = toml.section(url=Text.at(at_url, url))
        source.where = at_url
        settings = toml.section(root_path="downloads", sources=Section(at_url, [(Text.at(at_url, name), source)]))
        pattern = f"^{re.escape(name)}/"
    else:
        local = Path(url.replace("\\", "/"))
        settings, pattern = toml.section(root_path=Text.at(at_url, str(local.parent))), f"^{re.escape(local.name)}(/|$)"
    return settings, Section(at_url, [(Text.at(at_url, pattern), Text.at(at_url, "default"))])


def _var_map_rows(toml: _Toml, codes: list[Code]) -> list[tuple[Where, dict[str, str]]]:
    coded = {entry.code_list for entry in codes}
    return [
        (
            toml.where("fields", new),
            dict.fromkeys(OPTIONAL_COLUMNS, "")
            | {"old_name": str(old).strip(), "new_name": new, "data_type": "age-range" if new == "age" else ""}
            | {"codes": f"[{new}]" if f"[{new}]".lower() in coded else ""},
        )
        for new, old in toml.data["fields"].items()
    ]
