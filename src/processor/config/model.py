"""A config, once it is known to be well formed."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from processor.config.code_lists import Code
from processor.config.document import Text
from processor.config.formulas import Formula
from processor.config.output_settings import Output
from processor.config.parser_settings import Parser
from processor.config.patterns import Pattern
from processor.config.source_settings import Source
from processor.config.var_map import VarMap
from processor.core.errors import Where
from processor.core.structs import Struct, field


class FilesInput(Struct, frozen=True):
    name: str
    pattern: Pattern
    parser: Parser


class ResultInput(Struct, frozen=True):
    name: str
    where: Where


class ConfigInput(Struct, frozen=True):
    name: str
    where: Where
    path: Path


Input = FilesInput | ResultInput | ConfigInput


class Groups(Struct, frozen=True):
    patterns: tuple[Pattern, ...]
    listed: bool  # else one regex, each of whose distinct matches is a group


Condition = Formula | Mapping[Text, list[Text]]


class Case(Struct, frozen=True):
    value: Text | None  # None: whether the condition holds
    when: Condition | None


class Checks(Struct, frozen=True, kw_only=True):
    where: Where
    unique: tuple[tuple[Text, ...], ...] = ()
    not_null: tuple[Text, ...] = ()
    least_rows: int | None = None
    most_rows: int | None = None
    assertions: tuple[Formula, ...] = ()
    doubts: Mapping[Text, Formula] = field(default_factory=dict)  # `warn`, by name


class Operation(Struct, frozen=True, kw_only=True):
    name: str
    where: Where
    type: str
    inputs: tuple[Input, ...]
    checks: Checks
    settings: Mapping[str, Any]  # the settings that its type declares
    groups: Groups | None = None
    columns: Mapping[Text, Formula | tuple[Case, ...]] = field(default_factory=dict)
    include: tuple[Condition, ...] = ()
    distinct: tuple[Text, ...] | None = None  # () is every column
    sort: tuple[Text, ...] = ()
    description: str = ""

    @property
    def results(self) -> list[str]:
        """The operations whose results it takes."""
        return [given.name for given in self.inputs if isinstance(given, ResultInput)]

    @property
    def key(self) -> list[Text]:
        return list(self.settings.get("key", []))


class Allowance(Struct, frozen=True):
    """max-problems: a number of problems, or a share of the records."""

    text: str = "0"
    number: float = 0
    share: float = 0

    def allows(self, problems: int, records: int) -> bool:
        return problems <= max(self.number, self.share * records + 1e-9)


class Config(Struct, frozen=True, kw_only=True):
    path: Path
    text: str
    name: str
    root: Path | None
    root_where: Where
    var_map: VarMap
    operations: Mapping[str, Operation]
    output: Output
    description: str = ""
    enabled: bool = True
    max_problems: Allowance = Allowance()
    country: Text | None = None
    codes: tuple[Code, ...] = ()
    sources: tuple[Source, ...] = ()
    own_files: tuple[Path, ...] = ()  # the config, var_map and code lists, which are never data

    @property
    def last(self) -> Operation:
        return list(self.operations.values())[-1]

    @property
    def other_configs(self) -> list[ConfigInput]:
        return list({given.name: given for given in self._inputs if isinstance(given, ConfigInput)}.values())

    @property
    def file_inputs(self) -> list[FilesInput]:
        return [given for given in self._inputs if isinstance(given, FilesInput)]

    @property
    def _inputs(self) -> list[Input]:
        return [given for operation in self.operations.values() for given in operation.inputs]
