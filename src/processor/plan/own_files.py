"""Keep a config's outputs and its inputs apart."""

from pathlib import Path

from processor.config.model import Config, FilesInput
from processor.core.errors import Mistakes, shown
from processor.outputs.publish import file_names
from processor.record.model import last_published


def own_outputs(config: Config) -> set[Path]:
    if not isinstance(folder := config.output.path, Path):
        return set()
    record = last_published(folder, config.name)
    names = record["output"]["ever_written"] if record else []
    return {folder / "runs" / config.name, *(folder / name for name in names)}


def refuse_overwriting(config: Config, outputs: set[Path], mistakes: Mistakes) -> None:
    """A file that the config reads, and that no run of it wrote, is an input."""
    if not isinstance(folder := config.output.path, Path):
        return
    patterns = [own.pattern for op in config.operations.values() for own in op.inputs if isinstance(own, FilesInput)]
    for name in file_names(config):
        path = folder / name
        is_below = config.root and path.exists() and path.resolve().is_relative_to(config.root.resolve())
        inside = [path.resolve().relative_to(config.root.resolve()).as_posix()] if is_below and config.root else []
        is_read = any(pattern.search(inside) for pattern in patterns) and path not in outputs
        if is_read or path.exists() and any(own.exists() and path.samefile(own) for own in config.own_files):
            mistakes.add(
                config.output.where,
                f"the output would overwrite the input {shown(path)}. Change `name` or the output's `path`.",
            )
