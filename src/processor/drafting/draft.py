"""Draft a config and a var_map for a folder."""

import codecs
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from processor.config.functions import Functions
from processor.config.var_map import VarMap, read_var_map
from processor.core.errors import ConfigError, Mistakes, counted, first_line, listed, shown
from processor.core.machine import core_count
from processor.core.texts import inert_csv
from processor.drafting import naming, writing
from processor.drafting.families import Member, find_families, member_of
from processor.drafting.guessing import snake_case
from processor.drafting.keys import find_merge
from processor.drafting.looking import layout_documents, look
from processor.sources.files import SourceFile, list_files
from processor.sources.matching import Folder

Progress = Callable[[str, int, int], None]

_NOT_DATA = (
    ".md",
    ".yaml",
    ".yml",
    ".toml",
    ".py",
    ".ipynb",
    ".log",
    ".png",
    ".jpg",
    ".docx",
    ".cpg",
    ".prj",
    ".shp",
    ".shx",
)


@dataclass(frozen=True)
class Draft:
    config: Path
    var_map: Path
    outline: list[str]
    reviews: list[str]


def draft(root: Path, into: Path, like: Path | None, progress: Progress) -> Draft:
    root, into = Path(os.path.abspath(root)), Path(os.path.abspath(into))
    if not root.is_dir():
        raise ConfigError(f"{shown(root)} is no folder. Name the folder that holds the data files.")
    name = snake_case(root.name)
    config, var_map = into / f"{name}.yaml", into / f"{name}_var_map.csv"
    if taken := [shown(path) for path in (config, var_map) if os.path.lexists(path)]:
        raise ConfigError(
            f"{listed(taken)}: already there, and init overwrites nothing. Move it, or give --output DIR."
        )
    mistakes = Mistakes()
    model = read_var_map(like, Functions(like.parent), mistakes) if like else VarMap()
    mistakes.raise_any()

    folder = Folder(
        list_files(root, frozenset([into / "output", *([Path(os.path.abspath(like))] if like else [])])), root
    )
    members, left_out = _survey(folder, progress)
    if not members:
        raise ConfigError(
            "\n  ".join(
                [
                    f"{shown(root)} holds no table that can be read. Try `processor peek` on one of its files.",
                    *left_out[:10],
                ]
            )
        )
    families = find_families(members)
    merge = find_merge(families)
    if merge:
        families = [*merge.families, *(family for family in families if family not in merge.families)]
    paths = list(folder.data)
    borrowed = naming.name_columns(families, merge, model)
    rows = naming.var_map_rows(
        families, {family: writing.pattern_for(family.members, paths) for family in families}, borrowed
    )
    names = {row["new_name"] for row in rows}
    if merge and merge.by_year and len(merge.key) == 1 and "file_year" not in names:
        rows.append(naming.source_row("_group", "file_year", "int", "The year in the file's path"))
    elif not merge and len(members) > 1 and "from_file" not in names:
        rows.append(naming.source_row("_file", "from_file", "string", "The file that the row came from"))

    of_files = [text for member in members for text in member.reviews]
    of_operations: list[str] = []
    body = list(writing.operations(families, merge, paths, of_operations))
    text = writing.config_text(
        name, {"root-path": _relative(root, into), "var-map-path": var_map.name}, body, left_out, of_files
    )
    into.mkdir(parents=True, exist_ok=True)
    # With a byte-order mark, Excel reads accents rightly; without accents it only gets in the way.
    table = inert_csv(naming.as_frame(rows))
    for path, content in (
        (var_map, table if table.isascii() else codecs.BOM_UTF8 + table),
        (config, text.encode()),
    ):
        with path.open("xb") as file:
            file.write(content)
    outline = [
        f"{family.name}: {counted(len(family.members), 'file')}, {counted(len(family.columns), 'column')}"
        for family in families
    ]
    if merge:
        outline.append(
            f"merged{' by year' * merge.by_year} on {listed(twins[merge.families[0]].new_name for twins in merge.key)}"
        )
    reviews = [
        *of_files,
        *of_operations,
        *(f"{row['new_name']}: {row['review'].removeprefix('REVIEW: ')}" for row in rows if row["review"]),
    ]
    return Draft(
        config, var_map, [*outline, *(f"left out: {line}" for line in left_out[:10])], list(dict.fromkeys(reviews))
    )


def _survey(folder: Folder, progress: Progress) -> tuple[list[Member], list[str]]:
    documents = layout_documents(list(folder.data.values()))
    layouts = {document.file.name for document in documents}

    def surveyed(file: SourceFile) -> Member | str:
        if file.plain_name.suffix.lower() in _NOT_DATA:
            return f"{file.name}: no table"
        found = look(file, folder, documents)
        return member_of(found) or (
            first_line(found.error) if found.error else f"{file.name}: no table was found in it"
        )

    files = [file for file in folder.data.values() if file.name not in layouts]
    results = []
    with ThreadPoolExecutor(min(core_count(), 4)) as pool:
        for result in pool.map(surveyed, files):
            results.append(result)
            progress("Reading", len(results), len(files))
    return [own for own in results if isinstance(own, Member)], [own for own in results if isinstance(own, str)]


def _relative(path: Path, start: Path) -> str:
    """Relative if they are near each other, so that they can be moved together."""
    is_near = any(path.is_relative_to(folder) and folder.parent != folder for folder in [start, *start.parents][:3])
    return Path(os.path.relpath(path, start)).as_posix() if is_near else path.as_posix()
