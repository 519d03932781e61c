"""processor CONFIG [RUN_NAME]"""

import os
from argparse import ArgumentParser, Namespace

from processor.cli.arguments import add_config, overrides
from processor.cli.terminal import progress_bars, say
from processor.cli.tuning import import_libraries
from processor.core.errors import ConfigError, did_you_mean


def add_arguments(parser: ArgumentParser) -> None:
    add_config(parser)
    parser.add_argument("run_name", metavar="RUN_NAME", nargs="?", help="names the run's record; by default the time")
    parser.add_argument("--no-cache", action="store_true", help="read every workbook and PDF afresh")
    parser.add_argument("--offline", action="store_true", help="use what has been downloaded, and fetch nothing")
    parser.add_argument("--workers", metavar="N", type=int, help="files to read at once; by default one for each core")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="run on the Dask cluster at this address")


def execute(given: Namespace) -> None:
    import_libraries()
    from processor.api.options import Options
    from processor.api.runner import run_config
    from processor.cli.main import COMMANDS

    if given.config.isalpha() and not os.path.exists(given.config):
        raise ConfigError(f'"{given.config}" is no config file and no command. {did_you_mean(given.config, COMMANDS)}')
    with progress_bars() as progress:
        options = Options(
            overrides=overrides(given),
            use_cache=not given.no_cache,
            offline=given.offline,
            workers=given.workers,
            scheduler=given.scheduler,
            progress=progress,
            keeps_tables=False,
        )
        result = run_config(given.config, given.run_name, options)
    say(result.summary())
