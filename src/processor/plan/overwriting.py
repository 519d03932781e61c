"""Keep a config's outputs and its inputs apart."""

from pathlib import Path

from processor.config.model import Config
from processor.core.errors import Mistakes, shown
from processor.outputs.publish import file_names


def refuse_overwriting(config: Config, earlier_outputs: set[Path], mistakes: Mistakes) -> None:
    """A file that the config reads, and that no run of it wrote, is an input."""
    if not isinstance(folder := config.output.path, Path):
        return
    for path in (folder / name for name in file_names(config)):
        if not path.exists():
            continue
        is_own = any(other.exists() and path.samefile(other) for other in config.own_files)
        if is_own or path not in earlier_outputs and _is_matched(path, config):
            mistakes.add(
                config.output.where,
                f"the output would overwrite the input {shown(path)}. Change `name` or the output's `path`.",
            )


def _is_matched(path: Path, config: Config) -> bool:
    if not config.root or not path.resolve().is_relative_to(config.root.resolve()):
        return False
    name = path.resolve().relative_to(config.root.resolve()).as_posix()
    return any(given.pattern.search([name]) for given in config.file_inputs)
