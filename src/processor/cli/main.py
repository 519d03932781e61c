"""Choose the command, and turn its errors into a message and an exit status."""

import argparse
import gc
import importlib
import signal
import sys
from collections.abc import Sequence

from processor import __version__
from processor.cli.terminal import say
from processor.cli.tuning import tune_process
from processor.core.errors import ProcessorError, first_line

COMMANDS = {
    "peek": "show how a file would be read",
    "init": "draft a config and a var_map for a folder",
    "check": "say what a config will do, and list its mistakes",
    "fields": "list which configs supply which fields",
    "fetch": "download a config's sources",
    "dismiss": "retire a downloaded report",
    "lines": "run a line pipeline on one file",
    "cache": "show or clear the cache",
    "schema": "print the JSON Schema of a config, for editors",
}


def main(arguments: Sequence[str]) -> int:
    name = arguments[0] if arguments and arguments[0] in COMMANDS else "run"
    parser = argparse.ArgumentParser(
        prog="processor" if name == "run" else f"processor {name}",
        description=COMMANDS.get(name, "Turn many agencies' files into one typed table, as a config describes."),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    if name == "run":
        parser.epilog = "other commands:\n" + "\n".join(f"  processor {own:8} {text}" for own, text in COMMANDS.items())
        parser.add_argument("--version", action="version", version=f"processor {__version__}")
    # Each command is a module, imported only when it is called.
    command = importlib.import_module(f"processor.cli.{name}_command")
    command.add_arguments(parser)
    given = parser.parse_intermixed_args(arguments if name == "run" else arguments[1:])
    try:
        return int(command.execute(given) or 0)
    except ProcessorError as error:
        if error.result:
            say(f"The run failed, and published nothing. Its report is {error.result.folder}/report.html\n", sys.stderr)
        say(str(error), sys.stderr)
        return error.status
    except KeyboardInterrupt:
        say("Interrupted. Earlier outputs are as they were.", sys.stderr)
        return 130
    except BrokenPipeError:
        return 0
    except MemoryError:
        say("There is not enough memory. Try --workers 1, or split the work with `groups`.", sys.stderr)
        return 1
    except OSError as error:
        say(
            f"{error.filename or 'A file'}: {first_line(error)}. Check the path, and that there is room on the disk.",
            sys.stderr,
        )
        return 2
    except Exception as error:
        say(f"Data Processor has a fault ({type(error).__name__}: {first_line(error)}).", sys.stderr)
        say("Earlier outputs are as they were. Please report it, with the run's run.log.", sys.stderr)
        return 1


def console() -> None:
    """The process's entry point."""
    tune_process()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    status = main(sys.argv[1:])
    gc.freeze()  # spares a last collection at exit
    sys.exit(status)
