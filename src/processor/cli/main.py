"""Choose the command, and turn its errors into a message and an exit status."""

import argparse
import gc
import importlib
import os
import signal
import sys
import threading
from collections.abc import Sequence

from processor import __version__
from processor.cli.terminal import say
from processor.cli.tuning import tune_process
from processor.core.errors import ProcessorError, first_line

_INTERRUPTED = 130
COMMANDS = {
    "peek": "show how a file would be read",
    "init": "draft a config and a var_map for a folder",
    "check": "say what a config will do, and list its mistakes",
    "explain": "say where a value came from, or where a record went",
    "fields": "list which configs supply which fields",
    "fetch": "download a config's sources",
    "dismiss": "retire a downloaded report",
    "lines": "run a line pipeline on one file",
    "cache": "show or clear the cache",
    "schema": "print the JSON Schema of a config, for editors",
}


def main(arguments: Sequence[str]) -> int:
    try:
        return _execute(arguments)
    except BrokenPipeError:
        return 0
    except (Exception, KeyboardInterrupt) as error:
        status, message = _explained(error)
        say(message, sys.stderr)
        return status


def _execute(arguments: Sequence[str]) -> int:
    name = arguments[0] if arguments and arguments[0] in COMMANDS else "run"
    parser = argparse.ArgumentParser(
        prog="processor" if name == "run" else f"processor {name}",
        description=COMMANDS.get(name, "Turn many agencies' files into one typed table, as a config describes."),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    if name == "run":
        others = (f"  processor {other:8} {purpose}" for other, purpose in COMMANDS.items())
        parser.epilog = "\n".join(["other commands:", *others])
        parser.add_argument("--version", action="version", version=f"processor {__version__}")
    # Each command is a module, imported only when it is called.
    command = importlib.import_module(f"processor.cli.{name}_command")
    command.add_arguments(parser)
    given = parser.parse_intermixed_args(arguments if name == "run" else arguments[1:])
    return int(command.execute(given) or 0)


def _explained(error: BaseException) -> tuple[int, str]:
    """The exit status and the message. Only a run knows what became of its outputs, and says so in a note."""
    outputs = "".join(f" {note}" for note in getattr(error, "__notes__", ()))
    if isinstance(error, ProcessorError):
        report = f" Its report is {error.result.folder}/report.html" if error.result else ""
        return error.status, f"The run failed.{outputs}{report}\n\n{error}" if outputs else str(error)
    if _is_interrupt(error):
        return _INTERRUPTED, f"Interrupted.{outputs}"
    if isinstance(error, MemoryError):
        return 1, f"There is not enough memory. Try --workers 1, or split the work with `groups`.{outputs}"
    if isinstance(error, OSError):
        advice = "Check the path, and that there is room on the disk."
        return 2, f"{error.filename or 'A file'}: {first_line(error)}. {advice}{outputs}"
    fault = f"{type(error).__name__}: {first_line(error)}"
    return 1, f"Data Processor has a fault ({fault}).{outputs}\nPlease report it, with the run's run.log."


def _is_interrupt(error: BaseException | None) -> bool:
    """A library that is interrupted, as it is imported for one, may raise an error of its own in turn."""
    while error is not None and not isinstance(error, KeyboardInterrupt):
        error = error.__cause__ or error.__context__
    return error is not None


def _is_still_working() -> bool:
    others = [thread for thread in threading.enumerate() if thread is not threading.main_thread() and not thread.daemon]
    for thread in others:
        thread.join(0.5 / len(others))
    return any(thread.is_alive() for thread in others)


def console() -> None:
    """The process's entry point."""
    tune_process()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    status = main(sys.argv[1:])
    for number in (signal.SIGINT, signal.SIGTERM):  # all is said, and the status must agree with it
        signal.signal(number, signal.SIG_IGN)
    if status == _INTERRUPTED and _is_still_working():  # a thread that is still reading must not keep the process alive
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(status)
    gc.freeze()  # spares the collections at exit, which are a sixth of the Cherokee example
    sys.exit(status)
