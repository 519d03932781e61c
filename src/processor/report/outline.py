"""What `processor check` prints: in plain words, what a run will do."""

from collections.abc import Iterator, Sequence

from processor.config.data_types import type_name
from processor.config.model import ConfigInput, FilesInput, Operation
from processor.core.errors import ProcessorError, counted, hide_credentials, listed, shown
from processor.core.structs import Struct
from processor.engine.accounts import Accounts
from processor.operations.merge.settings import join_type, key_pairs
from processor.outputs.publish import database_shown, file_names
from processor.plan.model import Plan, PlannedOperation

_KEPT = {
    "outer": "keeping every row",
    "left": "keeping every row of the first table",
    "right": "keeping every row of the last table",
    "inner": "keeping only rows that match",
    "cross": "pairing every row with every row",
}


class Rehearsal(Struct, frozen=True):
    plan: Plan
    accounts: Accounts
    errors: Sequence[ProcessorError]
    nested: Sequence["Rehearsal"]

    @property
    def every_error(self) -> list[ProcessorError]:
        return [*(error for inner in self.nested for error in inner.every_error), *self.errors]


def outline(rehearsal: Rehearsal) -> Iterator[str]:
    for inner in rehearsal.nested:
        yield from outline(inner)
        yield ""
    plan, config, findings = rehearsal.plan, rehearsal.plan.config, rehearsal.accounts.findings
    yield f"{shown(config.path)} makes the table {config.name}" + ("." if config.enabled else ", but is not enabled.")
    for source in config.sources:
        address = hide_credentials(source.url or f"the reports linked from {source.page}")
        yield f"It first fetches {address} into {source.into}."
    for name in config.operations:
        yield from _operation(plan.operations[name])
    yield "\nColumns"
    yield from _columns(rehearsal)
    folder = hide_credentials(path) if isinstance(path := config.output.path, str) else shown(path)
    files = f"{listed(file_names(config))} to {folder}" if file_names(config) else None
    yield f"\nIt writes {', and '.join(filter(None, [files, database_shown(config)]))}."
    yield from (f"Note: {line}" for line in dict.fromkeys([*findings.notes, *findings.warnings]))


def _columns(rehearsal: Rehearsal) -> Iterator[str]:
    var_map = rehearsal.plan.var_map
    suppliers: dict[str, dict[str, list[str]]] = {}
    for account in rehearsal.accounts.files:
        for name, column in account.columns.items():
            suppliers.setdefault(name, {}).setdefault(column.origin or "nothing", []).append(account.file)
    formulas: dict[str, list[str]] = {}
    for row in (row for row in var_map.rows if row.formula or len(row.parts) > 1):
        formulas.setdefault(row.new_name, []).append(row.origin)
    for name, dtype in var_map.schema.items():
        sources = [f"{origin} in {listed(files, 6)}" for origin, files in suppliers.get(name, {}).items()]
        if not name.startswith("_"):
            yield f"  {name} ({type_name(dtype)}): {'; '.join(sources or formulas.get(name, ['no file supplies it']))}"


def _operation(planned: PlannedOperation) -> Iterator[str]:
    operation, groups = planned.operation, planned.groups
    action = _join(operation) if planned.typed.type.joins else _stacking(operation)
    yield f"\n{operation.name} {action}" + (f", in each of the groups {listed(groups)}:" if groups else ":")
    for given in operation.inputs:
        if not isinstance(given, FilesInput):
            yield f"  the {'output of the config' if isinstance(given, ConfigInput) else 'result of'} {given.name}"
            continue
        by_group: dict[str | None, list[str]] = {}
        for file in planned.files_of(given):
            by_group.setdefault(file.match.group, []).append(file.name)
        yield f'  "{given.name}" takes {counted(sum(map(len, by_group.values())), "file")}'
        for group, files in by_group.items():
            yield f"    {f'{group}: ' if group else 'in every group: ' if groups else ''}{listed(files, 20)}"
    after = {
        f"adds the columns {listed(operation.columns)}": operation.columns,
        "keeps only the rows that `include` names": operation.include,
        f"sorts by {listed(operation.sort)}": operation.sort,
        "drops repeated rows": operation.distinct is not None,
        "runs its checks": operation.checks.where != operation.where,
        f"counts the rows that break {listed(operation.checks.doubts)}": operation.checks.doubts,
    }
    if steps := [text for text, applies in after.items() if applies]:
        yield f"  Then it {', and '.join(steps)}."


def _join(operation: Operation) -> str:
    settings = operation.settings
    key = " and ".join(left if left == right else f"{left} = {right}" for left, right in key_pairs(operation).items())
    clauses = [f"joins these on {key}" if key else "joins these"]
    if as_of := settings.get("as-of"):
        clauses.append(f"taking the row with the latest {as_of['right']} that is not after {as_of['left']}")
    clauses.append(_KEPT[join_type(operation)])
    if prefix := settings.get("prefix"):
        clauses.append(f"with {prefix} before the names that it brings")
    return ", ".join(clauses)


def _stacking(operation: Operation) -> str:
    if overlap := operation.settings.get("overlap"):
        return (
            f"stacks these, keeping the {overlap['keep']} file's rows where files share {' and '.join(overlap['key'])}"
        )
    if operation.type == "append":
        return "stacks these"
    return f"stacks these, then runs `{operation.type}`" + (
        f" by {' and '.join(operation.key)}" if operation.key else ""
    )
