"""Typed data. These are dataclasses in all but their cost.

Python writes and compiles a dataclass's methods as it is imported. For ours that took an eighth of a small run.
Structs are also quicker to make, copy and pickle, which a run of many small files does often.
"""

from typing import TYPE_CHECKING

from msgspec import Struct, field
from msgspec.structs import asdict, astuple

if TYPE_CHECKING:  # for which mypy checks the fields' names and types
    from dataclasses import replace
else:
    from msgspec.structs import replace

__all__ = ["Struct", "asdict", "astuple", "field", "replace"]
