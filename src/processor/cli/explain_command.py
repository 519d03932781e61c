"""processor explain CONFIG --where COLUMN=VALUE... | --line FILE:LINE"""

from argparse import ArgumentParser, Namespace

from processor.api.explaining import explain
from processor.cli.arguments import add_config, overrides
from processor.cli.terminal import progress_bars, say
from processor.core.errors import ConfigError
from processor.plan.loading import open_config


def add_arguments(parser: ArgumentParser) -> None:
    add_config(parser)
    parser.add_argument(
        "--where", metavar="COLUMN=VALUE", action="append", default=[], help="the output rows; may be repeated"
    )
    parser.add_argument("--line", metavar="FILE:LINE", help="the record to follow; or FILE:SHEET:LINE")


def execute(given: Namespace) -> None:
    if unclear := [text for text in given.where if "=" not in text]:
        raise ConfigError(f'--where cannot be "{unclear[0]}". Write a column and its value, as parcel_id=007.')
    where = {name.strip(): value.strip() for name, _, value in (text.partition("=") for text in given.where)}
    with progress_bars() as progress:
        explanation = explain(open_config(given.config, overrides(given)), where, given.line, progress=progress)
    say(explanation.to_text())
