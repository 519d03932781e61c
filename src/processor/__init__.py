"""Many agencies, many years, many formats in; one typed table out, with every row and value accounted for."""

import importlib
from typing import TYPE_CHECKING, Any

# `run` is both a folder and the library's main function. Python sets the name to the folder when that is
# first imported, so it is imported here, before the function takes the name for good.
importlib.import_module("processor.run")

from processor.errors import ConfigError, DataError, ProcessorError  # noqa: E402
from processor.library import load, run  # noqa: E402

if TYPE_CHECKING:
    from processor.run.result import Result

__version__ = "0.2.1"
__all__ = ["ConfigError", "DataError", "ProcessorError", "Result", "load", "run"]


def __getattr__(name: str) -> Any:
    """Polars is not imported until it is needed: PDF workers import this package, and never need it."""
    if name == "Result":
        return importlib.import_module("processor.run.result").Result
    raise AttributeError(f"module 'processor' has no attribute {name!r}")
