"""Layouts that were written for a program: SAS and SPSS setup files, Stata dictionaries and DDI codebooks."""

import re

from processor.readers.layouts.model import Listing
from processor.readers.layouts.setups import sas, spss, stata
from processor.readers.layouts.setups.words import Unreadable

_DIALECTS = (
    (re.compile(r"^[ \t]*(?:in(?:file|fix)\s+)?dictionary\b[^{]{0,500}\{", re.MULTILINE), stata.listings),
    (re.compile(r"^[ \t]*data\s+list\b[^/]{0,500}/", re.MULTILINE | re.IGNORECASE), spss.listings),
    (re.compile(r"(?:^|;)[ \t]*input\s+[@#(\w][^;]{0,80}[\d$@;]", re.MULTILINE | re.IGNORECASE), sas.listings),
)


def setup_listings(text: str) -> list[Listing]:
    """Empty, if the text is no setup file."""
    for opening, listings in _DIALECTS:
        try:
            if opening.search(text) and (found := listings(text)):
                return found
        except Unreadable as error:
            return [Listing([], fault=(error.line, error.reason))]
    return []
