"""Other ways to quote, rewritten as the usual one."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain

from processor.readers.blocks import HEAD_BYTES, with_line_feeds
from processor.readers.csv_records import read_record
from processor.readers.delimited.dialect import Dialect, dialect_of, find_dialect, single_spaced
from processor.readers.model import Request

Rewrite = Callable[[bytes], bytes]
_SAMPLE_BYTES = 1 << 16


def plain_blocks(texts: Iterable[bytes], declared: bytes, request: Request) -> tuple[Dialect, Iterator[bytes], bool]:
    """The dialect, the text with the usual quotes and line ends, and whether it begins with cells such as ="007"."""
    blocks: Iterator[bytes] = map(with_line_feeds, texts)
    first = written = next(blocks, b"")
    while len(first) < HEAD_BYTES // 2 and (more := next(blocks, b"")):
        first = written = first + more
    dialect = find_dialect(first, declared, request)
    if dialect.width == 1 and not dialect.hits and first.startswith(b'"'):
        inner = find_dialect(bare := _without_outer_quotes(first), declared, request)
        if inner.hits > 1 or not request.wanted and inner.width > 2 and inner.agreement == 1:
            dialect, first, blocks = inner, bare, map(_without_outer_quotes, blocks)
    rewrites = rewrites_for(first, dialect)
    rewrites.append(partial(with_doubled_quotes, delimiter=dialect.delimiter))
    if dialect.delimiter == b" " and not declared:
        rewrites.append(single_spaced)
    for rewrite in rewrites:
        first, blocks = rewrite(first), map(rewrite, blocks)
    if (first := with_row_names(first, dialect)) is not written:
        dialect = dialect_of(first, dialect.delimiter, request)
    return dialect, chain(iter([first]), () if request.head_only else blocks), b'="' in first[: HEAD_BYTES // 4]


def _without_outer_quotes(block: bytes) -> bytes:
    """A spreadsheet that took each line for one cell has saved it as one."""
    return re.sub(rb'(?m)^"((?:[^"\n]++|"")*+)"(?=\r?$)', lambda line: line[1].replace(b'""', b'"'), block)


def with_doubled_quotes(block: bytes, delimiter: bytes) -> bytes:
    r"""Where a block's \" can only be an escape. In "C:\data\" it ends a field."""
    if b"\\" not in block or b'\\"' not in block:
        return block
    stop = re.escape(delimiter)
    field = re.compile(
        rb"(?:^|(?<=" + stop + rb'))"((?:[^"\\]++|\\.)*+)"(?=' + stop + rb"|\r?$)", re.MULTILINE | re.DOTALL
    )

    def doubled(found: re.Match[bytes]) -> bytes:
        return b'"' + re.sub(rb'\\(["\\])', lambda escape: b'""' if escape[1] == b'"' else b"\\", found[1]) + b'"'

    lines = [line + b"\n" for line in re.findall(rb'(?m)^.*\\".*$', block)[:200]]
    as_written = sum(read_record(line, 0, delimiter).cells is not None for line in lines)
    as_escaped = sum(read_record(field.sub(doubled, line), 0, delimiter).cells is not None for line in lines)
    return field.sub(doubled, block) if as_escaped > as_written else block


def rewrites_for(block: bytes, dialect: Dialect) -> list[Rewrite]:
    """Those that the first block shows a need for."""
    sample = block[:_SAMPLE_BYTES]
    rewrites: list[Rewrite] = []
    if b"'" in sample and _has_single_quotes(dialect):
        rewrites.append(partial(_with_double_quotes, delimiter=dialect.delimiter))
    if b"\\" + dialect.delimiter in sample and _escapes_delimiters(dialect):
        rewrites.append(partial(_with_quoted_delimiters, delimiter=dialect.delimiter))
    return rewrites


def _has_single_quotes(dialect: Dialect) -> bool:
    """Most rows have a field that opens with one, and each is closed."""
    counts = [
        (sum(cell[:1] == "'" for cell in row.cells), sum(cell[-1:] == "'" for cell in row.cells))
        for row in dialect.head
    ]
    quoted = [opened == closed for opened, closed in counts if opened]
    is_ragged = any(
        opened and len(row.cells) > dialect.width for (opened, _), row in zip(counts, dialect.head, strict=True)
    )
    return bool(quoted) and all(quoted) and (len(quoted) * 2 > len(counts) or is_ragged)


def _with_double_quotes(block: bytes, delimiter: bytes) -> bytes:
    stop = re.escape(delimiter)
    field = (
        rb"(?m)(?:^|(?<="
        + stop
        + rb")) *'((?:[^'\\\n]++|\\.|''|'(?! *(?:"
        + stop
        + rb"|\r?$)))*+)' *(?="
        + stop
        + rb"|\r?$)"
    )

    def quoted(found: re.Match[bytes]) -> bytes:
        return b'"' + re.sub(rb"[\\']'", b"'", found[1]).replace(b'"', b'""') + b'"'

    return re.sub(field, quoted, block)


def _escapes_delimiters(dialect: Dialect) -> bool:
    """Each backslash before a delimiter accounts for one field too many."""
    counts = [(len(row.cells), sum(cell.endswith("\\") for cell in row.cells[:-1])) for row in dialect.head]
    width = len(dialect.names.cells) if dialect.names else counts[0][0]
    return any(escapes for _, escapes in counts) and all(
        fields - escapes == width for fields, escapes in counts if escapes
    )


def _with_quoted_delimiters(block: bytes, delimiter: bytes) -> bytes:
    stop = re.escape(delimiter)
    field = rb"(?m)(?:^|(?<=" + stop + rb'))(?!")[^' + stop + rb"\\\r\n]*+(?:\\.[^" + stop + rb"\\\r\n]*+)++"

    def quoted(found: re.Match[bytes]) -> bytes:
        return b'"' + re.sub(rb'\\([\\"' + stop + rb"])", rb"\1", found[0]).replace(b'"', b'""') + b'"'

    return re.sub(field, quoted, block)


def with_row_names(block: bytes, dialect: Dialect) -> bytes:
    """R writes each row's name first, in quotes, and no header above it."""
    if len(dialect.head) < 2 or not block.startswith(b'"'):
        return block
    header, *records = dialect.head
    is_short = all(len(row.cells) == len(header.cells) + 1 for row in records) and any(row.cells[-1] for row in records)
    are_names = len({row.cells[0] for row in records}) == len(records) and block.count(b'\n"') >= len(records)
    return dialect.delimiter + block if is_short and are_names else block
