"""What `processor check` prints: in plain words, what a run will do."""

from collections.abc import Iterator

from processor.config.data_types import type_name
from processor.config.model import ConfigInput, FilesInput
from processor.core.errors import counted, hide_credentials, listed, shown
from processor.engine.rehearsal import Rehearsal
from processor.outputs.publish import file_names
from processor.plan.build import Stage

_KEPT = {
    "outer": "keeping every row",
    "left": "keeping every row of the first table",
    "right": "keeping every row of the last table",
    "inner": "keeping only rows that match",
    "cross": "pairing every row with every row",
}


def outline(rehearsal: Rehearsal) -> Iterator[str]:
    for inner in rehearsal.nested:
        yield from outline(inner)
        yield ""
    plan, config = rehearsal.plan, rehearsal.plan.config
    yield f"{shown(config.path)} makes the table {config.name}" + ("." if config.enabled else ", but is not enabled.")
    for source in config.sources:
        yield (
            f"It first fetches {hide_credentials(source.url or f'the reports linked from {source.page}')} into "
            f"{source.into}."
        )
    for stage in plan.stages.values():
        yield from _stage(stage)
    suppliers: dict[str, dict[str, list[str]]] = {}
    for account in rehearsal.books.files:
        for name, column in account.columns.items():
            suppliers.setdefault(name, {}).setdefault(column.origin or "nothing", []).append(account.file)
    yield "\nColumns"
    for name, dtype in plan.var_map.schema.items():
        formulas = [
            row.origin for row in plan.var_map.rows if row.new_name == name and (row.formula or len(row.parts) > 1)
        ]
        sources = [f"{origin} in {listed(files, 6)}" for origin, files in suppliers.get(name, {}).items()]
        if not name.startswith("_"):
            yield f"  {name} ({type_name(dtype)}): {'; '.join(sources or formulas) or 'no file supplies it'}"
    folder = config.output.path
    yield (
        f"\nIt writes {listed(file_names(config))} to "
        f"{hide_credentials(folder) if isinstance(folder, str) else shown(folder)}."
    )
    findings = rehearsal.books.findings
    yield from (f"Note: {line}" for line in dict.fromkeys([*findings.notes, *findings.warnings]))


def _stage(stage: Stage) -> Iterator[str]:
    operation = stage.operation
    key = " and ".join(operation.key)
    if stage.kind.joins:
        action = f"joins these{f' on {key}' if key else ''}, {_KEPT[operation.settings.get('join-type', 'outer')]}"
    else:
        action = "stacks these" + (
            f", then runs `{operation.type}`{f' by {key}' if key else ''}" if stage.kind.run else ""
        )
    yield f"\n{operation.name} {action}" + (f", in each of the groups {listed(stage.groups)}:" if stage.groups else ":")
    for own in operation.inputs:
        if not isinstance(own, FilesInput):
            yield f"  the {'output of the config' if isinstance(own, ConfigInput) else 'result of'} {own.name}"
            continue
        by_group: dict[str | None, list[str]] = {}
        for job in (job for job in stage.jobs if job.match.input is own):
            by_group.setdefault(job.match.group, []).append(job.match.file.name)
        yield f'  "{own.name}" takes {counted(sum(map(len, by_group.values())), "file")}'
        for group, files in by_group.items():
            yield f"    {f'{group}: ' if group else 'in every group: ' if stage.groups else ''}{listed(files, 20)}"
    after = {
        f"adds the columns {listed(operation.columns)}": operation.columns,
        "keeps only the rows that `include` names": operation.include,
        "drops repeated rows": operation.distinct is not None,
        f"sorts by {listed(operation.sort)}": operation.sort,
        "runs its checks": operation.checks.where != operation.where,
    }
    if steps := [text for text, applies in after.items() if applies]:
        yield f"  Then it {', and '.join(steps)}."
