"""processor dismiss CONFIG FILE"""

from argparse import ArgumentParser, Namespace

from processor.cli.arguments import add_config, overrides
from processor.cli.terminal import say
from processor.plan.loading import open_config
from processor.sources.downloads import dismiss


def add_arguments(parser: ArgumentParser) -> None:
    add_config(parser)
    parser.add_argument("file", metavar="FILE", help="the report's path below root-path, its name, or its address")


def execute(given: Namespace) -> None:
    name = dismiss(open_config(given.config, overrides(given)), given.file)
    say(f"{name} is dismissed: it will not be fetched or read again. Any copy stays on disk.")
