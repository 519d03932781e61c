"""Hashes that stand for all that a task's result depends on."""

import dataclasses
import re
from collections.abc import Mapping, Set
from pathlib import PurePath

import polars as pl

from processor.config.document import Text
from processor.core.errors import Where


def described(settings: object, with_places: bool = True) -> str:
    """A text that is the same for equal settings, in any process. Places matter where messages cite them."""

    def text(part: object) -> str:
        match part:
            case Where():
                return repr(part) if with_places else ""
            case Text():
                return repr(str(part)) + text(part.where)
            case str() | int() | float() | None | PurePath() | pl.DataType():
                return repr(part)
            case re.Pattern():
                return repr((part.pattern, part.flags))
            case Mapping():
                return text([getattr(part, "where", None), *part.items()])
            case Set():
                return "{" + ",".join(sorted(map(text, part))) + "}"
            case list() | tuple():
                return "[" + ",".join(map(text, part)) + "]"
            case _ if dataclasses.is_dataclass(part):
                return type(part).__name__ + text([getattr(part, field.name) for field in dataclasses.fields(part)])
            case _:
                return repr(part)

    return text(settings)
