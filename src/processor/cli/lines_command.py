"""processor lines INPUT OUTPUT --instructions FILE"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

import polars as pl

from processor.cli.terminal import say
from processor.config.line_steps import read_pipeline
from processor.config.parser_settings import Parser
from processor.core.errors import ConfigError, DataError, Where, counted, first_line, shown
from processor.core.machine import core_count
from processor.outputs.whole_files import write_whole
from processor.readers.failures import explained as reading
from processor.readers.lines import source_lines
from processor.readers.lines.pipeline import as_csv, run_pipeline
from processor.readers.model import Request
from processor.readers.registry import FORMATS, format_of
from processor.record.causes import causes_of, explained
from processor.sources.files import SourceFile


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("input", metavar="INPUT", type=Path)
    parser.add_argument("output", metavar="OUTPUT", type=Path)
    parser.add_argument(
        "--instructions", metavar="FILE", type=Path, required=True, help="a GBE instruction file, or YAML steps"
    )
    parser.add_argument(
        "--show", metavar="N", type=int, nargs="?", const=5, default=0, help="print the first N lines after each step"
    )


def execute(given: Namespace) -> None:
    pipeline = read_pipeline(given.instructions)
    request = Request(SourceFile.at(given.input), Parser(Where("the command line")), workers=core_count())
    if given.output.exists() and any(given.output.samefile(path) for path in (given.input, given.instructions)):
        raise ConfigError(f"{shown(given.output)} is an input. Choose another OUTPUT.")

    def watch(name: str, lines: pl.DataFrame) -> None:
        if given.show > 0:
            first = [f"{number:>7}  {text}" for number, text in lines.head(given.show).iter_rows()]
            say("\n".join([f"{name}: {counted(lines.height, 'line')}", *first]))

    kind = format_of(request)
    with reading(request.file, kind):
        result = run_pipeline(pipeline, source_lines(request, kind, FORMATS[kind].read), watch)
    if result.set_aside.height:
        found = result.set_aside.with_columns(file=pl.lit(request.file.name))
        raise DataError(f"{explained(causes_of(found))}\nNothing was written.")
    try:
        write_whole(given.output, as_csv(pipeline, result.lines))
    except OSError as error:
        raise ConfigError(
            f"{shown(given.output)}: cannot be written: {first_line(error)}. Choose another OUTPUT."
        ) from None
    dropped = ", ".join(f"{count:,} {reason}" for reason, count in result.dropped.items() if count)
    say(f"{shown(given.output)}: {counted(result.lines.height, 'line')}" + (f" ({dropped})." if dropped else "."))
