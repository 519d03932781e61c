"""processor init FOLDER [--like VAR_MAP]"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from processor.cli.terminal import progress_bars, say
from processor.core.errors import counted, shown
from processor.drafting.draft import draft


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", metavar="FOLDER", type=Path, help="the folder of data files")
    parser.add_argument("--like", metavar="VAR_MAP", type=Path, help="propose the new names of this var_map")
    parser.add_argument(
        "--output", metavar="DIR", type=Path, default=Path(), help="where the drafts go; by default here"
    )


def execute(given: Namespace) -> None:
    with progress_bars() as progress:
        drafted = draft(given.folder, given.output, given.like, progress)
    config = shown(drafted.config)
    say("\n".join([f"Drafted {config} and {shown(drafted.var_map)}", *(f"  {line}" for line in drafted.outline)]))
    if drafted.reviews:
        say("\n  ".join([f"\n{counted(len(drafted.reviews), 'choice')} marked REVIEW:", *drafted.reviews[:20]]))
    say(f'\nNext: processor "{config}"' if " " in config else f"\nNext: processor {config}")
