"""Libraries fail on damaged files in many ways. Users get one kind of message."""

from collections.abc import Iterator
from contextlib import contextmanager

from processor.core.errors import DataError, ProcessorError, first_line
from processor.sources.files import BROKEN_DOWNLOAD, SourceFile


@contextmanager
def explained(file: SourceFile, kind: str) -> Iterator[None]:
    try:
        yield
    except (ProcessorError, MemoryError):
        raise
    except BaseException as error:
        # Each library written in Rust has a class of its own for a panic, and none is an Exception.
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        if file.path.is_file() and not isinstance(error, PermissionError) and file.ends_in_zeros():
            raise DataError(
                f"{file.name}: cannot be read as {kind} ({first_line(error)}): {BROKEN_DOWNLOAD}"
            ) from error
        remedy = "Check that it is whole and has no password, or give the parser its `format`."
        if isinstance(error, PermissionError):
            remedy = "Close it in other programs, and check that you may read it."
        raise DataError(f"{file.name}: cannot be read as {kind} ({first_line(error)}). {remedy}") from error
