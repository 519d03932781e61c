"""What a run will do. Nothing here changes once it is made."""

from collections.abc import Mapping
from pathlib import Path

from processor.config.code_lists import Code
from processor.config.model import Config, FilesInput, Operation
from processor.config.var_map import Row, VarMap
from processor.core.parts import FileKey
from processor.core.structs import Struct, field, replace
from processor.core.tables import Schema
from processor.mapping.evidence import Settlement
from processor.operations.model import OperationType
from processor.operations.registry import TYPES
from processor.sources.matching import Match

CONFIG_COLUMN = "config"


class PlannedFile(Struct, frozen=True, kw_only=True):
    operation: str
    match: Match
    rows: tuple[Row, ...]  # of the var_map, that apply to it
    constants: Mapping[str, str | None]  # its source columns that are the same in every row
    join_key: tuple[str, ...]
    is_fetched: bool
    charset: str | None = None  # that its server declared
    settled: Settlement = field(default_factory=dict)  # what its siblings show, where it alone is ambiguous

    @property
    def name(self) -> str:
        return self.match.file.name

    @property
    def key(self) -> FileKey:
        return FileKey(self.operation, self.name)

    @property
    def calls_python(self) -> bool:
        return bool(self.match.input.parser.function) or any(row.function for row in self.rows)


class TypedOperation(Struct, frozen=True, kw_only=True):
    """An operation with all that its tasks share. A schema is None where the data decides it."""

    operation: Operation
    var_map: VarMap
    codes: tuple[Code, ...]
    place_columns: frozenset[str]
    file_columns: Schema
    input_columns: Mapping[str, Schema | None]  # of each result or config that it takes
    given: Schema | None = None  # of all its inputs together
    before_steps: Schema | None = None
    columns: Schema | None = None  # of its result

    @property
    def type(self) -> OperationType:
        return TYPES[self.operation.type]

    @property
    def only_stacks(self) -> bool:
        return self.type.only_stacks(self.operation)


class PlannedOperation(Struct, frozen=True, kw_only=True):
    typed: TypedOperation
    files: tuple[PlannedFile, ...]
    groups: tuple[str, ...]
    taken_by_group: frozenset[str]  # the results that have its groups
    has_ungrouped_rows: bool

    @property
    def operation(self) -> Operation:
        return self.typed.operation

    @property
    def lookups(self) -> frozenset[str]:
        """The inputs of a merge that take part whole in each group."""
        if not self.typed.type.joins or len(self.groups) < 2:
            return frozenset()
        grouped = self.taken_by_group | {file.match.input.name for file in self.files if file.match.group is not None}
        return frozenset(given.name for given in self.operation.inputs) - grouped

    def files_of(self, pattern: FilesInput) -> list[PlannedFile]:
        return [file for file in self.files if file.match.input is pattern]


class Plan(Struct, frozen=True, kw_only=True):
    config: Config
    var_map: VarMap  # with a row for each named capture that it did not have
    operations: Mapping[str, PlannedOperation]  # each after those that it needs
    nested: Mapping[Path, Config]
    notes: tuple[str, ...]
    warnings: tuple[str, ...]

    @property
    def last(self) -> PlannedOperation:
        return self.operations[self.config.last.name]

    @property
    def files(self) -> list[PlannedFile]:
        return [file for planned in self.operations.values() for file in planned.files]

    def with_settlements(self, settlements: Mapping[FileKey, Settlement]) -> "Plan":
        def settled(planned: PlannedOperation) -> PlannedOperation:
            files = (replace(file, settled={**file.settled, **settlements.get(file.key, {})}) for file in planned.files)
            return replace(planned, files=tuple(files))

        return replace(self, operations={name: settled(planned) for name, planned in self.operations.items()})
