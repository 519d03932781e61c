"""processor fetch CONFIG"""

from argparse import Namespace

from processor.cli.arguments import add_config, overrides
from processor.cli.terminal import progress_bars, say
from processor.core import problems
from processor.core.errors import ConfigError, DataError, shown
from processor.plan.loading import open_config
from processor.record.causes import causes_of, explained
from processor.sources.fetch import fetch

add_arguments = add_config


def execute(given: Namespace) -> None:
    config = open_config(given.config, overrides(given))
    if not config.enabled:
        say(f"{config.name} is disabled (enabled: false), so nothing was fetched.")
        return
    if not config.sources:
        raise ConfigError(f'{shown(config.path)}: it has no "sources". Add one, with its `url` or `page`.')
    with progress_bars() as progress:
        fetched = fetch(config, progress)
    say("\n  ".join([fetched.tally, *sorted(fetched.downloaded)]))
    if fetched.problems:
        raise DataError(explained(causes_of(problems.gathered(fetched.problems))))
