"""How to run a config, besides what it says itself."""

from collections.abc import Callable

from processor.config.load import Overrides
from processor.core.structs import Struct

Progress = Callable[[str, int, int], None]  # a label, how many are done, and of how many


def no_progress(label: str, done: int, total: int) -> None:
    """Shows nothing."""


class Options(Struct, frozen=True, kw_only=True):
    overrides: Overrides
    use_cache: bool = True
    offline: bool = False
    workers: int | None = None
    scheduler: str | None = None
    progress: Progress = no_progress
    keeps_tables: bool = True  # for the Result; the command line has no use for them
