"""Many agencies, many years, many formats in; one typed table out, with every row and value accounted for."""

import importlib
from typing import TYPE_CHECKING, Any

from processor.api.library import load, read, run
from processor.core.errors import ConfigError, DataError, ProcessorError

if TYPE_CHECKING:
    from processor.api.result import Result

__version__ = "0.3.0"
__all__ = ["ConfigError", "DataError", "ProcessorError", "Result", "load", "read", "run"]


def __getattr__(name: str) -> Any:
    """Polars is not imported until it is needed: PDF workers import this package, and never need it."""
    if name == "Result":
        return importlib.import_module("processor.api.result").Result
    raise AttributeError(f"module 'processor' has no attribute {name!r}")
