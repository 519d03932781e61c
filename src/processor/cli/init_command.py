"""processor init FOLDER [--like VAR_MAP]"""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from pathlib import Path

from processor.cli.terminal import columns, progress_bars, say
from processor.core.errors import counted, shown
from processor.core.texts import as_text
from processor.drafting.draft import draft
from processor.drafting.trial import Trial

_MOST_LINES = 40
_MOST_COLUMNS = 8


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
    say("\n  ".join([f"Drafted {config} and {shown(drafted.var_map)}", *_first(drafted.outline)]))
    if not drafted.trial.has_stopped:
        say("\n".join(_table(drafted.trial)))
    if drafted.reviews:
        reviews = _first([f"REVIEW: {review}" for review in drafted.reviews])
        say("\n  ".join([f"\n{counted(len(drafted.reviews), 'doubt')} to look at:", *reviews]))
    say(f'\nNext: processor "{config}"' if " " in config else f"\nNext: processor {config}")


def _first(lines: Sequence[str]) -> list[str]:
    more = len(lines) - _MOST_LINES
    return [*lines[:_MOST_LINES], *[f"... and {more:,} more, which the two files give."] * (more > 0)]


def _table(trial: Trial) -> Iterator[str]:
    table = trial.first_rows
    yield f"\nA run gives {counted(trial.rows, 'row')} of {counted(table.width, 'column')}:"
    names = table.columns[:_MOST_COLUMNS]
    rows = zip(*(as_text(table[name]).fill_null("").str.head(60).to_list() for name in names), strict=True)
    yield columns([[*row, "..." * (table.width > len(names))] for row in (names, *rows)], 20)
    if trial.left_out:
        yield f"Rows left out: {'; '.join(f'{reason} {rows:,}' for reason, rows in trial.left_out.items())}."
