"""How to run a config, besides what it says itself."""

from collections.abc import Callable
from dataclasses import dataclass

from processor.config.load import Overrides

Progress = Callable[[str, int, int], None]  # a label, how many are done, and of how many


def no_progress(label: str, done: int, total: int) -> None:
    """Shows nothing."""


@dataclass(frozen=True, kw_only=True)
class Options:
    overrides: Overrides
    use_cache: bool = True
    offline: bool = False
    workers: int | None = None
    scheduler: str | None = None
    progress: Progress = no_progress
    keeps_tables: bool = True  # for the Result; the command line has no use for them
