"""processor cache [clear]"""

from argparse import ArgumentParser, Namespace

from processor.cli.terminal import say
from processor.core.limits import MB
from processor.engine.cache import DiskCache, cache_folder, most_bytes


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", choices=["show", "clear"], default="show")
    parser.add_argument("--clear", action="store_true", help="the same as `clear`")


def execute(given: Namespace) -> None:
    cache = DiskCache()
    if given.clear or given.action == "clear":
        cache.clear()
    entries, size = cache.usage()
    say(f"{cache_folder()}\nEntries: {entries:,}, in {size / MB:,.1f} MB of at most {most_bytes() // MB:,} MB.")
