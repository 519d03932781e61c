"""Draft a config and a var_map for a folder, try them, and mend what stops them."""

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path

from processor.api.options import Progress
from processor.config.functions import Functions
from processor.config.var_map import VarMap, read_var_map
from processor.core.errors import ConfigError, Mistakes, counted, listed, shown
from processor.core.structs import Struct
from processor.drafting import writing
from processor.drafting.guessing import Guess
from processor.drafting.inventory import take_stock
from processor.drafting.mending import mended_types, stops_of
from processor.drafting.model import Note, Omission, Source
from processor.drafting.parsers import inputs_of
from processor.drafting.proposal import Proposal, propose
from processor.drafting.surveying import survey_all
from processor.drafting.trial import Trial, try_out
from processor.drafting.var_map_rows import DraftRow, as_csv, guesses_for, rows_for
from processor.drafting.words import snake_case
from processor.engine.scheduling import open_scheduler
from processor.sources.files import list_files
from processor.sources.matching import Folder

_MOST_TRIALS = 4


class Draft(Struct, frozen=True, kw_only=True):
    config: Path
    var_map: Path
    outline: list[str]
    reviews: list[str]
    trial: Trial


class _Job(Struct, frozen=True, kw_only=True):
    name: str
    root: Path
    config: Path
    var_map: Path
    every_path: Collection[str]
    unread: Sequence[Omission]
    try_out: Callable[[], Trial]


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
    model = _model(like)
    not_data = frozenset([into / "output", *([Path(os.path.abspath(like))] if like else [])])
    folder = Folder(list_files(root, not_data), root)
    candidates, unread = take_stock(folder)
    with open_scheduler(None, None) as scheduler:
        sources, unreadable = survey_all(candidates, scheduler, progress)
        job = _Job(
            name=name,
            root=root,
            config=config,
            var_map=var_map,
            every_path=folder.data.keys(),
            unread=[*unreadable, *unread],
            try_out=lambda: try_out(config, scheduler, progress),
        )
        try:
            return _drafted(job, sources, model)
        except BaseException:  # a draft that was not tried to its end must not pass for one
            for path in (config, var_map):
                if path.is_file():
                    path.unlink()
            raise


def _model(like: Path | None) -> VarMap:
    mistakes = Mistakes()
    model = read_var_map(like, Functions(like.parent), mistakes) if like else VarMap()
    mistakes.raise_any()
    return model


def _drafted(job: _Job, sources: Sequence[Source], model: VarMap) -> Draft:
    if not (proposal := propose(sources, model)):
        advice = f"{shown(job.root)} holds no table that can be read. Try `processor peek` on one of its files."
        causes = [f"{each.path}: {each.why}" for each in job.unread]
        causes += [f"{source.path}: it has no record, or none that is well formed" for source in sources]
        raise ConfigError("\n  ".join([advice, *causes[:10]]))
    job.config.parent.mkdir(parents=True, exist_ok=True)
    found = _mended(job, proposal)
    # Where every file could be read and the run still stops, it is the merge that does not hold.
    if found.trial.has_stopped and found.trial.has_read_every_file and proposal.merge.joins:
        return _mended(job, propose(sources, model, may_merge=False) or proposal)
    return found


def _mended(job: _Job, proposal: Proposal) -> Draft:
    guesses = guesses_for(proposal)
    inputs = {family: inputs_of(family, job.every_path, proposal.decimals) for family in proposal.merge.families}
    body = list(writing.operations(proposal.merge, inputs, {name for name in guesses if guesses[name].flags}))
    left_out = writing.omission_notes([*proposal.omissions, *job.unread])
    _write_config(job, left_out, body)
    rows, trial = _tried(job, proposal, guesses)
    met = [*stops_of(trial), *(Note(warning, is_doubt=True) for warning in dict.fromkeys(trial.warnings))]
    _write_config(job, [*met, *left_out], body)
    notes = [*met, *left_out, *(line[1] for line in body if not isinstance(line, str))]
    notes += _column_notes(rows)
    return Draft(
        config=job.config,
        var_map=job.var_map,
        outline=[*_outline(proposal), *(note.text for note in left_out if not note.is_doubt)],
        reviews=list(dict.fromkeys(note.text for note in notes if note.is_doubt)),
        trial=trial,
    )


def _column_notes(rows: Sequence[DraftRow]) -> list[Note]:
    names: dict[Note, list[str]] = {}
    for row in rows:
        for note in row.notes:
            names.setdefault(note, []).append(row.new_name)
    return [note._replace(text=f"{listed(columns, 4)}: {note.text}") for note, columns in names.items()]


def _tried(job: _Job, proposal: Proposal, guesses: Mapping[str, Guess]) -> tuple[list[DraftRow], Trial]:
    for _ in range(_MOST_TRIALS):
        rows = rows_for(proposal, guesses, job.every_path)
        job.var_map.write_bytes(as_csv(rows))
        trial = job.try_out()
        if not (mends := mended_types(trial, rows)):
            break
        guesses = {**guesses, **mends}
    return rows, trial


def _write_config(job: _Job, notes: Sequence[Note], body: Sequence[writing.Line]) -> None:
    head = {"name": job.name, "root-path": _relative(job.root, job.config.parent), "var-map-path": job.var_map.name}
    job.config.write_bytes(writing.config_text(head, notes, body).encode())


def _outline(proposal: Proposal) -> list[str]:
    merge = proposal.merge
    keys = {join.family: listed(column.new_name for column, _ in join.key) for join in merge.joins}
    return [
        f"{family.name}: {counted(len(family.paths), 'file')}, {counted(len(family.columns), 'column')}"
        + (f", merged on {keys[family]}" if family in keys else "")
        for family in merge.families
    ]


def _relative(path: Path, start: Path) -> str:
    """Relative if they are near each other, so that they can be moved together."""
    is_near = any(path.is_relative_to(folder) and folder.parent != folder for folder in [start, *start.parents][:3])
    return Path(os.path.relpath(path, start)).as_posix() if is_near else path.as_posix()
