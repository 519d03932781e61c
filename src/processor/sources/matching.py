"""The files below root-path, each with the layout and the code page that go with it."""

import difflib
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from processor.config.model import Config, FilesInput
from processor.config.parser_settings import Parser
from processor.config.patterns import Pattern
from processor.core.errors import ConfigError, listed, shown
from processor.core.structs import Struct
from processor.sources.files import SourceFile, list_files

_FDF = re.compile(r"(.*)_fdf(\.[^./]*)?$", re.IGNORECASE)


class Match(Struct, frozen=True):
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
        if not config.file_inputs or config.root is None:
            return cls([], config.path.parent)
        if not config.root.is_dir():
            raise ConfigError(
                f"{config.root_where}: there is no folder {shown(config.root)}. Correct root-path, or give --root-path."
            )
        files = list_files(config.root, leave_out | set(config.own_files))
        return cls(files, config.root, [given.parser for given in config.file_inputs])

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
            return None if setting or not self._fdf else self._fdf.get(str(file.plain_name.with_suffix("")).lower())
        candidates = self._layouts.get(id(parser)) or self._named_layouts(parser)
        if not candidates:
            raise ConfigError(
                f'{parser.where}: the layout "{setting}" is no file, and matches none. {self.nearest(setting, True)}'
            )
        folders, stem = file.name.split("/")[:-1], file.plain_name.stem.lower()

        def nearness(layout: SourceFile) -> tuple[int, int, bool, bool]:
            of_layout = layout.name.split("/")[:-1]
            shared = len(os.path.commonprefix([of_layout, folders]))
            name = layout.plain_name.stem.lower()
            return (
                shared,
                shared - len(of_layout),
                name == stem,
                bool(re.search(rf"(?<![a-z\d]){re.escape(stem)}(?![a-z\d])", name)),
            )

        best = max(map(nearness, candidates))
        tied = [layout for layout in candidates if nearness(layout) == best]
        if len(tied) > 1:
            raise ConfigError(
                f'{parser.where}: the layout "{setting}" matches {listed(layout.name for layout in tied)}, '
                f"which are equally near {file.name}. Narrow it to one."
            )
        return tied[0]

    def match(
        self, file: SourceFile, given: FilesInput, group: str | None, captures: Mapping[str, str | None]
    ) -> Match:
        code_page = self._by_lower.get(file.name.lower()[:-4] + ".cpg")
        return Match(
            file=file,
            input=given,
            group=group,
            captures=captures,
            layout=self.layout_of(file, given.parser),
            code_page=code_page,
        )

    def nearest(self, pattern: str, layouts_too: bool = False) -> str:
        names = list(self._all if layouts_too else self.data)
        if not names:
            return f"{shown(self.root)} holds no files. Correct root-path."
        words = re.sub(r"\.[*+]|\\[dws]|[\\^$()\[\]]", "", pattern).lower()

        def likeness(name: str) -> float:
            blocks = difflib.SequenceMatcher(None, words, name.lower()).get_matching_blocks()
            return -sum(block.size**1.5 for block in blocks)

        return f"The nearest paths are {listed(sorted(names[:5000], key=likeness)[:3])}. Correct the pattern."
