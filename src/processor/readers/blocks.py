"""A text file as blocks of whole lines, in UTF-8, so that a large one is never held at once."""

import codecs
import io
import re
from collections import deque
from collections.abc import Callable, Generator, Iterator
from functools import partial
from itertools import islice
from typing import IO, TypeVar

import numpy as np
import polars as pl

from processor.core import limits
from processor.core.errors import DataError, Where
from processor.core.texts import decoded
from processor.readers import damage
from processor.readers.model import Read, Request
from processor.readers.zero_tails import refuse_zero_tail
from processor.sources.files import SourceFile, is_on_disk

T = TypeVar("T")

BLOCK_BYTES = 8 * limits.MB
_DOS_ENDS = (b"\n\x1a\n", b"\n\x1a\r\n")  # the mark of a file's end, saved again as a line
HEAD_BYTES = 256 * 1024
PORTION_ROWS = 1_000_000
_CELL_BYTES = 16  # that Polars needs for a text, however short
_WIDE = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_LOOK_AHEAD = 1 << 16
_CLOSING_QUOTE = re.compile(rb'"(?<=[^",;|\t\n]")(?=[,;|\t\r\n])')  # by its looks
_REST_OF_RECORD = re.compile(rb'(?:[^"\n]++|"[^"]*+")*+\n')
_UTF_8_LETTER = re.compile(rb"\xc3[\x80-\x91\x95-\xbf]")


class Blocks:
    def __init__(self, request: Request, longest_line: int = limits.LINE_BYTES) -> None:
        self._request, self.longest_line = request, longest_line
        self.encoding = request.parser.encoding or "utf-8"
        self._offset = 0
        self._blank_lines = 0

    def __iter__(self) -> Generator[bytes, None, None]:
        """The last block may lack its line end."""
        if self._request.file.size > damage.PADDING_BYTES:
            refuse_zero_tail(self._request.file, damage.PADDING_BYTES)
        with self._request.file.open() as stream:
            start = self._request.file.read(4)
            if self._request.parser.encoding is None and start.startswith(_WIDE):
                self.encoding = decoded(start)[1]
            if self._request.parser.encoding is None and self.encoding == "utf-8":
                blocks, recoded = self._cut(self._reader(stream)), self._recoded
            else:
                text = io.TextIOWrapper(stream, self.encoding, newline="")
                blocks, recoded = self._cut(lambda size: self._declared(text, size)), lambda block: block
            for index, block in enumerate(blocks):
                is_plain = np.frombuffer(block, np.int8).min(initial=1) > 0  # ASCII without zeros, in one pass
                block = block if is_plain else recoded(block)
                if index == 0:
                    block = block.removeprefix(codecs.BOM_UTF8)
                    if damage.is_binary(block):
                        raise DataError(
                            f"{self._request.file.name}, line 1: this is not text in a known encoding. "
                            "Give the parser a `format`, or an `encoding` such as utf-16-le."
                        )
                if block:
                    self._count_blank_lines(block)
                    yield block if is_plain else self._without_zeros(block)

    def _reader(self, stream: IO[bytes]) -> Read:
        if not is_on_disk(stream):
            return stream.read
        return self._request.cache.hashing(self._request.file, partial(_read_lines, stream))

    def _count_blank_lines(self, block: bytes) -> None:
        self._blank_lines = self._blank_lines + block.count(b"\n") if block.isspace() else 0
        if self._blank_lines > damage.BLANK_LINES:
            raise DataError(
                f"{self._request.file.name}: it has more than the limit of {damage.BLANK_LINES:,} blank lines in a "
                "row. Check that the file is a table."
            )

    def _without_zeros(self, block: bytes) -> bytes:
        """Zero bytes that pad a cell are blanks."""
        if b"\0" not in block:
            return block
        if (offset := damage.first_zeros(block)) >= 0:
            raise damage.cut_short(self._where(block.count(b"\n", 0, offset)))
        return block.replace(b"\0", b" ")

    def _cut(self, read: Read) -> Iterator[bytes]:
        rest = b""
        size = HEAD_BYTES if self._request.head_only else min(BLOCK_BYTES, max(HEAD_BYTES, self._request.file.size + 1))
        while data := read(max(size, len(rest))):
            # A closing CR may be half of a CRLF, so it waits for the next block.
            end = data.rfind(b"\n") + 1 or data.rfind(b"\r", 0, -1) + 1
            if len(rest) + (0 if end else len(data)) > self.longest_line:
                raise DataError(
                    f"{self._where(0)}: the line is longer than the limit of {limits.LINE_BYTES // limits.MB} MB. "
                    "Check that the file is a table, and its `format`."
                )
            if end:
                block = b"".join([rest, memoryview(data)[:end]]) if rest or end < len(data) else data
                yield block.rstrip(b"\r\n")[:-1] if block.endswith(_DOS_ENDS) else block
                self._offset += len(block)
                rest = data[end:]
            else:
                rest += data
            if rest.endswith(b"\0") and damage.first_zeros(rest) >= 0:
                raise damage.cut_short(self._where(0))
        last = rest.rstrip(b"\x1a\0")
        if (
            rest.endswith(b"\0")
            and last.strip()
            and last[-1:] != b"\r"
            and b"\x1a" not in rest
            and not damage.is_binary(rest)
        ):
            raise damage.cut_short(self._where(0))
        yield last

    def _recoded(self, block: bytes) -> bytes:
        text, encoding = decoded(block)
        if encoding == "utf-8":
            return block
        # One stray byte in a UTF-8 file would turn every accent in it into two wrong letters.
        if b"\xc3" in block and _UTF_8_LETTER.search(block):
            stray = re.search("[\udc80-\udcff]", block.decode(errors="surrogateescape"))
            raise DataError(
                f"{self._where(stray.string.count(chr(10), 0, stray.start()) if stray else 0)}: the file mixes UTF-8 "
                "with another encoding. Retype this line's accents, or give the parser an `encoding`."
            )
        if encoding in ("windows-1252", "latin-1") and (word := damage.foreign_word(block)):
            line = self._where(block.count(b"\n", 0, word.start()))
            raise DataError(
                f'{line}: it is not UTF-8, and as Windows-1252 it has the word "{word[0][:30].decode("latin-1")}". '
                "Give the parser its `encoding`, such as windows-1251 (Cyrillic), windows-1253 (Greek) or gbk; "
                "or windows-1252, if that word is right."
            )
        self.encoding = encoding
        return text.encode()

    def _declared(self, text: io.TextIOWrapper, size: int) -> bytes:
        try:
            return text.read(size).replace("\x85", "\n" if self.encoding in _EBCDIC else "\x85").encode()
        except UnicodeError as error:
            before = error.object[: error.start].count(b"\n") if isinstance(error, UnicodeDecodeError) else 0
            raise DataError(
                f"{self._where(before)}: this is not {self.encoding} text. Correct `encoding`, or remove it."
            ) from None

    def _where(self, lines_into_block: int) -> Where:
        """Counted only when it is needed."""
        line, left = 1 + lines_into_block, self._offset
        with self._request.file.open() as stream:
            while data := stream.read(min(left, BLOCK_BYTES)):
                line, left = line + data.count(b"\n"), left - len(data)
        return Where(self._request.file.name, line)


def _read_lines(stream: IO[bytes], size: int) -> bytes:
    """Up to a line end, which saves copying each block to cut it. For a stream in which seeking is free."""
    start = stream.tell()
    stream.seek(size, io.SEEK_CUR)
    size += _likely_record_end(stream.read(_LOOK_AHEAD))
    stream.seek(start)
    return stream.read(size)


def _likely_record_end(text: bytes) -> int:
    """A block that ends inside a quoted text is copied twice more, a fifteenth of the time for texts of many lines."""
    quote = _CLOSING_QUOTE.search(text)
    rest = quote and _REST_OF_RECORD.match(text, quote.end())
    return rest.end() if rest else text.find(b"\n") + 1


def has_several_blocks(file: SourceFile) -> bool:
    return file.size > BLOCK_BYTES


_EBCDIC = ("cp037", "cp273", "cp500", "cp1140")


def in_portions(
    blocks: Iterator[T], take: Callable[[T], tuple[int, int]], columns: int, request: Request
) -> Iterator[bool]:
    """Have each block taken, which gives its bytes and lines. After each portion, say whether the file goes on.

    The last portion has a full block at least, so that a table's total and notes are together in it.
    """
    waiting: deque[T] = deque()
    size = lines = 0
    most_lines = PORTION_ROWS // max(1, columns) if request.parser.unpivot else PORTION_ROWS  # a row for each cell
    while (block := waiting.popleft() if waiting else next(blocks, None)) is not None:
        more_size, more_lines = take(block)
        size, lines = size + more_size + _CELL_BYTES * columns * more_lines, lines + more_lines
        if request.portion_bytes and (size >= request.portion_bytes or lines >= most_lines):
            waiting.extend(islice(blocks, 2 - len(waiting)))
            if len(waiting) == 2:
                yield True
                size = lines = 0
    yield False


def with_line_feeds(block: bytes) -> bytes:
    """Every line ends in LF, alone or after a CR."""
    if not block.endswith(b"\n"):
        block += b"\n"
    if b"\r" in block:
        codes = np.frombuffer(block, np.uint8)
        if (codes[np.flatnonzero(codes == 13) + 1] != 10).any():
            return block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return block


def lines_of(*blocks: bytes) -> pl.Series:
    sources = []
    for block in map(with_line_feeds, blocks):
        # Polars takes text that begins "x^" for a compressed file, and gives no lines.
        sources.append(pl.scan_lines(b"\n" + block).slice(1) if block.startswith(b"x") else pl.scan_lines(block))
    return pl.concat(sources).collect().to_series() if sources else pl.Series(dtype=pl.String)


def whole_text(request: Request) -> bytes:
    """For formats that may be all on one line."""
    return b"".join(Blocks(request, longest_line=1 << 62))
