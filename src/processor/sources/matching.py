"""Which files each pattern and group of an operation takes."""

import difflib
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from processor.config.model import Config, FilesInput, Groups, Operation
from processor.config.parser_settings import Parser
from processor.config.patterns import Pattern
from processor.core.errors import ConfigError, DataError, Mistakes, listed, shown
from processor.core.ledger import Findings
from processor.sources.files import SourceFile, list_files

_FDF = re.compile(r"(.*)_fdf(\.[^./]*)?$", re.IGNORECASE)


@dataclass(frozen=True)
class Match:
    file: SourceFile
    input: FilesInput
    group: str | None
    captures: Mapping[str, str | None]
    layout: SourceFile | None = None
    code_page: SourceFile | None = None  # the .cpg beside a .dbf

    @property
    def capture_names(self) -> list[str]:
        """From its path, and from the text above its table."""
        in_text = (name for regex in self.input.parser.capture for name in regex.groupindex)
        return list(dict.fromkeys([*self.captures, *in_text]))


@dataclass(frozen=True)
class Selection:
    matches: list[Match] = field(default_factory=list)
    groups: list[str] = field(default_factory=list)


class Folder:
    """The files below root-path, as data and layouts."""

    def __init__(self, files: Sequence[SourceFile], root: Path, parsers: Sequence[Parser] = ()) -> None:
        self.root = root
        self._all = {file.name: file for file in files}
        self._by_lower = {name.lower(): file for name, file in self._all.items()}
        self._fdf = {found[1].lower(): file for name, file in self._all.items() if (found := _FDF.match(name))}
        self._layouts = {id(parser): self._named_layouts(parser) for parser in parsers}
        layouts = {(file.path, file.members) for files in self._layouts.values() for file in files}
        self.data = {
            name: file
            for name, file in self._all.items()
            if not _FDF.match(name) and (file.path, file.members) not in layouts
        }

    @classmethod
    def of(cls, config: Config, leave_out: frozenset[Path]) -> "Folder":
        inputs = [own for op in config.operations.values() for own in op.inputs if isinstance(own, FilesInput)]
        if not inputs or config.root is None:
            return cls([], config.path.parent)
        if not config.root.is_dir():
            raise ConfigError(
                f"{config.root_where}: there is no folder {shown(config.root)}. Correct root-path, or give --root-path."
            )
        files = list_files(config.root, leave_out | set(config.own_files))
        return cls(files, config.root, [own.parser for own in inputs])

    def _named_layouts(self, parser: Parser) -> list[SourceFile]:
        setting = parser.format_settings.get("layout")
        if not isinstance(setting, str):
            return []
        for folder in (parser.folder, self.root):
            if os.path.isfile(path := os.path.abspath(folder / str(setting).replace("\\", "/"))):
                return [SourceFile.at(Path(path))]
        return [self._all[name] for name in Pattern.parse(str(setting), parser.where).search(self._all)]

    def layout_of(self, file: SourceFile, parser: Parser) -> SourceFile | None:
        setting = parser.format_settings.get("layout")
        if not isinstance(setting, str):
            return None if setting else self._fdf.get(str(file.plain_name.with_suffix("")).lower())
        candidates = self._layouts.get(id(parser)) or self._named_layouts(parser)
        if not candidates:
            raise ConfigError(
                f'{parser.where}: the layout "{setting}" is no file, and matches none. {self.nearest(setting, True)}'
            )
        folders, stem = file.name.split("/")[:-1], file.plain_name.stem.lower()

        def nearness(layout: SourceFile) -> tuple[int, int, bool, bool]:
            own = layout.name.split("/")[:-1]
            shared = len(os.path.commonprefix([own, folders]))
            name = layout.plain_name.stem.lower()
            return (
                shared,
                shared - len(own),
                name == stem,
                bool(re.search(rf"(?<![a-z\d]){re.escape(stem)}(?![a-z\d])", name)),
            )

        best = max(map(nearness, candidates))
        tied = [layout for layout in candidates if nearness(layout) == best]
        if len(tied) > 1:
            raise ConfigError(
                f'{parser.where}: the layout "{setting}" matches {listed(own.name for own in tied)}, '
                f"which are equally near {file.name}. Narrow it to one."
            )
        return tied[0]

    def match(self, file: SourceFile, own: FilesInput, group: str | None, captures: Mapping[str, str | None]) -> Match:
        code_page = self._by_lower.get(file.name.lower()[:-4] + ".cpg")
        return Match(file, own, group, captures, self.layout_of(file, own.parser), code_page)

    def nearest(self, pattern: str, layouts_too: bool = False) -> str:
        names = list(self._all if layouts_too else self.data)
        if not names:
            return f"{shown(self.root)} holds no files. Correct root-path."
        words = re.sub(r"\.[*+]|\\[dws]|[\\^$()\[\]]", "", pattern).lower()

        def likeness(name: str) -> float:
            blocks = difflib.SequenceMatcher(None, words, name.lower()).get_matching_blocks()
            return -sum(block.size**1.5 for block in blocks)

        return f"The nearest paths are {listed(sorted(names[:5000], key=likeness)[:3])}. Correct the pattern."


def select(operation: Operation, folder: Folder, is_merge: bool, findings: Findings, mistakes: Mistakes) -> Selection:
    taken: set[str] = set()
    by_input: list[tuple[FilesInput, list[Match]]] = []
    for own in operation.inputs:
        if not isinstance(own, FilesInput):
            continue
        found = own.pattern.search(folder.data)
        _mind_near_misses(own, found, folder, findings)
        if not found and not own.parser.optional:
            mistakes.add(
                own.pattern.where,
                f'the pattern "{own.name}" matches no file in {shown(folder.root)}. {folder.nearest(own.name)}',
            )
        fresh = [name for name in found if name not in taken]
        if found and not fresh:
            findings.notes.append(
                f'"{own.name}" reads nothing: earlier patterns of {operation.name} take all its files.'
            )
        taken.update(fresh)
        with mistakes.collecting():
            groups = _groups_of(fresh, operation.groups)
            matches = []
            for name in fresh:
                group, captures = groups.get(name, (None, {}))
                matches.append(folder.match(folder.data[name], own, group, captures | found[name].groupdict()))
            by_input.append((own, matches))
    everything = [match for _, matches in by_input for match in matches]
    if operation.groups is None:
        return Selection(everything)

    names = [pattern.text for pattern in operation.groups.patterns]
    if not operation.groups.listed:
        names = sorted({match.group for match in everything if match.group is not None})
    kept = []
    for own, matches in by_input:
        present = {match.group for match in matches} - {None}
        if is_merge and matches and not present and (names or len(by_input) < len(operation.inputs)):
            kept += matches  # a lookup table
            continue
        kept += [match for match in matches if match.group is not None]
        if outside := [match.file.name for match in matches if match.group is None]:
            findings.warnings.append(f"{operation.name} does not read {listed(outside)}: outside every group.")
        lacking = [name for name in names if name not in present] if names else [operation.groups.patterns[0].text]
        if lacking and matches and not own.parser.optional:
            mistakes.add(
                own.pattern.where,
                f'the pattern "{own.name}" matches no file in the group {listed(lacking)}. '
                f"{folder.nearest(lacking[0] + own.name)} If it may be absent, give it {{optional: true}}.",
            )
    if by_input and len(by_input) == len(operation.inputs) and kept and all(match.group is None for match in kept):
        mistakes.add(
            operation.groups.patterns[0].where, f"no file of {operation.name} is in any group. Correct `groups`."
        )
    return Selection(kept, names)


def _mind_near_misses(own: FilesInput, found: Mapping[str, object], folder: Folder, findings: Findings) -> None:
    """Files that a pattern was probably meant to take must not vanish."""
    for name, file in folder.data.items():
        if file.fault and file.path.exists():  # a broken archive or a closed folder may hold some
            raise DataError(f"{name}: {file.fault}")
    any_case = re.compile(own.pattern.readings[0].pattern, re.IGNORECASE)
    if found and (missed := [name for name in folder.data if name not in found and any_case.search(name)]):
        findings.notes.append(
            f'"{own.name}" does not match {listed(missed, 5)}, only because of letter case. '
            "To read them, start it with (?i)."
        )


def _groups_of(names: Sequence[str], groups: Groups | None) -> dict[str, tuple[str, dict[str, str | None]]]:
    found: dict[str, tuple[str, dict[str, str | None]]] = {}
    for pattern in groups.patterns if groups else ():
        searched = Pattern.parse(rf"(?<!\d){pattern.text}(?!\d)", pattern.where) if pattern.text.isdigit() else pattern
        for name, first in searched.search(names).items():
            for match in filter(lambda match: match[0], first.re.finditer(name)):
                group = pattern.text if groups and groups.listed else match[0]
                if found.setdefault(name, (group, match.groupdict()))[0] != group:
                    raise ConfigError(
                        f'{pattern.where}: {name} is in two groups, "{found[name][0]}" and "{group}". '
                        "Make the groups more exact, for example by adding the folder's /."
                    )
    return found
