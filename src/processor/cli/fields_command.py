"""processor fields CONFIG_OR_FOLDER... [--field NAME]"""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from processor.cli.terminal import columns, say
from processor.core.errors import Mistakes, did_you_mean
from processor.core.structs import asdict
from processor.report.fields import Supply, supplies


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("paths", metavar="CONFIG_OR_FOLDER", nargs="+", type=Path)
    parser.add_argument("--field", metavar="NAME", action="append", help="only this field; may be repeated")
    parser.add_argument("--json", action="store_true", help="print JSON instead of a table")


def execute(given: Namespace) -> None:
    mistakes = Mistakes()
    everything = supplies(given.paths, mistakes)
    wanted = {name + end for name in given.field or () for end in ("", "_min", "_max")}
    found = [supply for supply in everything if not wanted or supply.field in wanted]
    if given.json:
        say(json.dumps([asdict(supply) for supply in found], indent=2))
    elif found:
        say(columns([["field", "config", "type", "from"], *map(_row, found)], 60))
    elif given.field and everything:
        advice = did_you_mean(given.field[0], [supply.field for supply in everything])
        say(f"No config supplies {given.field[0]}. {advice}")
    mistakes.raise_any()


def _row(supply: Supply) -> list[str]:
    config = supply.config if supply.enabled else f"{supply.config} (disabled)"
    return [supply.field, config, supply.type, " or ".join(supply.origin)]
