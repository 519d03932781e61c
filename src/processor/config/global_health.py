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


def translate(path: Path, functions: Functions, mistakes: Mistakes) -> tuple[Section, VarMap, tuple[Code, ...]]:
    toml = _Toml(path)
    data, top = toml.data, Where(toml.file, 1)
    fields, url = data.get("fields"), data.get("url")
    if not isinstance(url, str) or not isinstance(fields, dict) or not fields:
        raise ConfigError(f'{top}: the file needs url = "..." and a [fields] table of new = "old" names.')

    def section(**settings: object) -> Section:
        nodes = {key: Text.at(top, value) if type(value) is str else value for key, value in settings.items()}
        return Section(top, [(Text.at(top, key.replace("_", "-")), value) for key, value in nodes.items()])

    document, columns, codes = Section(top), Section(top), []
    for key, value in data.items():
        where = toml.where(key)
        tables = value if isinstance(value, list) else [value]
        if key in ("url", "fields", "include", "missing"):
            continue
        if tables and all(isinstance(table, dict) and "when" in table for table in tables):
            name = key.removesuffix("s") if isinstance(value, list) else key
            node = toml.node(value, key)
            columns.setdefault(Text.at(where, name), Items(where)).extend(node if isinstance(node, Items) else [node])
        elif isinstance(value, dict) and key in fields:
            for standard, raws in value.items():
                for raw in raws if isinstance(raws, list) else [raws]:
                    with mistakes.collecting():
                        codes.append(code(toml.where(key, standard), f"[{key}]", str(raw).strip(), standard))
        elif key in _COPIED:
            document[Text.at(where, _COPIED[key])] = toml.node(value, key)
        elif isinstance(value, dict):
            mistakes.add(where, f'[{key}] is no field, and has no "when". {did_you_mean(key, fields)}')
        else:
            mistakes.add(where, f'unknown key "{key}". {did_you_mean(key, [*_COPIED, "url", "missing"])}')

    listed = toml.node(data.get("missing", []), "missing")
    missing = Items(
        top, [Text.at(top, "NA"), Text.at(top, "None"), *(listed if isinstance(listed, Items) else [listed])]
    )
    at_url = toml.where("url")
    if "://" in url:
        source = section(url=Text.at(at_url, url))
        source.where = at_url
        document |= section(root_path="downloads", sources=Section(at_url, [(Text.at(at_url, path.stem), source)]))
        pattern = f"^{re.escape(path.stem)}/"
    else:
        local = Path(url.replace("\\", "/"))
        document |= section(root_path=Text.at(at_url, str(local.parent)))
        pattern = f"^{re.escape(local.name)}(/|$)"
    cases = section(type="append", files=Section(at_url, [(Text.at(at_url, pattern), Text.at(at_url, "default"))]))
    if columns:
        cases |= section(columns=columns)
    if data.get("include"):
        cases |= section(include=toml.node(data["include"], "include"))
    document |= section(missing=missing, operations=section(cases=cases))

    coded = {entry.code_list for entry in codes}
    rows = [
        (
            toml.where("fields", new),
            dict.fromkeys(OPTIONAL_COLUMNS, "")
            | {"old_name": str(old).strip(), "new_name": new, "data_type": "age-range" if new == "age" else ""}
            | {"codes": f"[{new}]" if f"[{new}]".lower() in coded else ""},
        )
        for new, old in fields.items()
    ]
    return document, build_var_map(rows, functions, mistakes), tuple(codes)
