"""Layouts that were written for a program: SAS and SPSS setup files, Stata dictionaries and DDI codebooks."""

import re
from pkgutil import resolve_name

from processor.readers.layouts.model import Listing
from processor.readers.layouts.setups.words import Unreadable

_DIALECTS = (
    (re.compile(r"^[ \t]*(?:in(?:file|fix)\s+)?dictionary\b[^{]{0,500}\{", re.MULTILINE), "stata"),
    (re.compile(r"^[ \t]*data\s+list\b[^/]{0,500}/", re.MULTILINE | re.IGNORECASE), "spss"),
    (re.compile(r"(?:^|;)[ \t]*input\s+[@#(\w][^;]{0,80}[\d$@;]", re.MULTILINE | re.IGNORECASE), "sas"),
)


def _listings(module: str, text: str) -> list[Listing]:
    """Most layouts are no setup file, so each language's parser is imported on first use."""
    found: list[Listing] = resolve_name(f"{__name__}.{module}:listings")(text)
    return found


def setup_listings(text: str) -> list[Listing]:
    """Empty, if the text is no setup file."""
    for opening, module in _DIALECTS:
        try:
            if opening.search(text) and (found := _listings(module, text)):
                return found
        except Unreadable as error:
            return [Listing([], fault=(error.line, error.reason))]
    return []
