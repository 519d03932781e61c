"""Arguments that several commands share."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from processor.config.load import Overrides


def add_config(parser: ArgumentParser) -> None:
    parser.add_argument("config", metavar="CONFIG", help="a YAML config, or a Global.health TOML file")
    parser.add_argument("--root-path", metavar="DIR", help="the folder of the files, in place of the config's")
    parser.add_argument("--var-map-path", metavar="FILE", help="the var_map, in place of the config's")
    parser.add_argument("--output", metavar="DIR", help="the output folder, in place of the config's")


def overrides(given: Namespace) -> "Overrides":
    from processor.config.load import Overrides

    return Overrides(given.root_path, given.var_map_path, given.output)
