"""How to run a config, besides what it says itself."""

from collections.abc import Callable
from dataclasses import dataclass

from processor.config.load import Overrides


@dataclass(frozen=True, kw_only=True)
class Options:
    overrides: Overrides
    use_cache: bool = True
    offline: bool = False
    workers: int | None = None
    scheduler: str | None = None
    progress: Callable[[str, int, int], None] = lambda label, done, total: None
    keeps_tables: bool = True  # for the Result; the command line has no use for them
