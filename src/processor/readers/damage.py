"""Signs that a text file is broken, or is not what it was taken for."""

import re

import numpy as np

from processor.core.errors import DataError, Where

PADDING_BYTES = 4096  # disks and tapes fill a file's last block with zeros
BLANK_LINES = 2_000_000  # in a row; a worksheet has half as many
_ZEROS = bytes(PADDING_BYTES + 1)
_NOT_TEXT = re.compile(rb"[\x01-\x08\x0e-\x19]|(?:[^\0]\0{1,3}){3}[^\0]")
_ACCENTED = re.compile(rb"(?<![A-Za-z\x80-\xff])[\x80-\xff]{3,}+(?![A-Za-z])")
_LETTER = re.compile(rb"[\xc0-\xd6\xd8-\xf6\xf8-\xff]")


def cut_short(place: Where | str) -> DataError:
    return DataError(f"{place}: the file runs into zero bytes, so its download or copy broke off. Get it again.")


def first_zeros(block: bytes) -> int:
    """The offset of more zero bytes than any padding has, or -1."""
    return block.find(_ZEROS)


def is_binary(start: bytes) -> bool:
    """Zero bytes that pad cells come in runs, among plain text."""
    start = start[:200].rstrip(b"\0")
    return start.count(b"\0") * 3 > len(start) and (start[:1] == b"\0" or _NOT_TEXT.search(start) is not None)


def _is_foreign(word: bytes) -> bool:
    """Scripts with two bytes a character show as letters among signs. Quotes and dashes around one letter do not."""
    letters = len(_LETTER.findall(word))
    return letters > 2 or letters > 0 and len({byte for byte in word if byte > 0xA0 and byte not in b"\xab\xbb"}) > 2


def foreign_word(block: bytes) -> re.Match[bytes] | None:
    """A word that Windows-1252 shows as accented letters alone, as it does with Cyrillic, Greek or Chinese."""
    is_high = np.frombuffer(block, np.uint8) > 127
    for offset in np.flatnonzero(is_high[:-2] & is_high[1:-1] & is_high[2:])[:10_000].tolist():
        if (word := _ACCENTED.match(block, offset)) and _is_foreign(word[0]):
            return word
    return None
