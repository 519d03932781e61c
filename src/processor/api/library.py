"""The library's entry points."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from processor.api.reading import FoundTable
    from processor.api.result import Result


def run(
    config: str | Path,
    run_name: str | None = None,
    *,
    root_path: str | Path | None = None,
    var_map_path: str | Path | None = None,
    output: str | Path | None = None,
    cache: bool = True,
    offline: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
) -> "Result":
    """Run a config, as the command line does. Raises ConfigError or DataError where that exits with 2 or 1."""
    from processor.api.options import Options
    from processor.api.runner import run_config
    from processor.config.load import Overrides

    options = Options(
        overrides=Overrides(root_path=root_path, var_map_path=var_map_path, output=output),
        use_cache=cache,
        offline=offline,
        workers=workers,
        scheduler=scheduler,
    )
    return run_config(config, run_name, options)


def load(config: str | Path, *, output: str | Path | None = None) -> "Result":
    """Open the config's last output, with its types, without a run."""
    from processor.api.reopen import reopen
    from processor.config.load import Overrides
    from processor.core.errors import Mistakes
    from processor.plan.loading import open_config

    return reopen(open_config(config, Overrides(output=output), Mistakes()))


def read(path: str | Path, **settings: Any) -> "list[FoundTable]":
    """A file's tables, found as a run finds them, with no config. `settings` are a parser's, with _ for -."""
    from processor.api import reading

    return reading.read(path, **settings)
