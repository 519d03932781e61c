"""Fixed-width text, cut by a layout."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice

import numpy as np
import polars as pl
from schema import Or

from processor.config import values
from processor.config.rules import optional, required
from processor.core import problems
from processor.core.errors import DataError, Where
from processor.readers.blocks import BLOCK_BYTES, HEAD_BYTES, Blocks, lines_of, one_ahead
from processor.readers.fixed_slices import WORTH_ARROW, cut_ascii, cut_lines
from processor.readers.fixed_widths import Evidence
from processor.readers.grids import line_numbers, no_cells, rows_of
from processor.readers.headers import columns_to_read, named_header
from processor.readers.layouts.model import Layout
from processor.readers.model import ABOVE, BLANK, TAIL_ROWS, Format, Request, Row, Sheet

_PIECE = 1 << 19  # that stays in the processor's cache


def read(request: Request) -> list[Sheet]:
    from processor.readers.layouts.choose import layout_for

    layout = layout_for(request)
    names = [own.name for own in layout.fields]
    positions = columns_to_read(named_header(names, request), request)
    body = _Body(request, layout, list(range(len(names))) if positions is None else positions)
    blocks = Blocks(request)
    texts = islice(_with_line_ends(blocks, request, layout), 1 if request.head_only else None)
    for block in one_ahead(texts) if request.is_alone else texts:
        if blocks.encoding != "utf-8":
            body.evidence.widths = "characters"
        body.take(block)
    body.refuse_wrong_layout()
    sheet = Sheet(
        pl.concat([no_cells(body.positions), *body.frames], rechunk=False),
        body.line - 1,
        names=names,
        tail=body.tail(),
        title="\n".join(body.title),
        dropped=body.dropped,
        bad_records=problems.gathered(body.bad),
        implied={place: own.decimals for place, own in enumerate(layout.fields) if own.decimals},
        details={"layout": str(layout.where), "encoding": blocks.encoding},
    )
    sheet.findings.warnings += layout.warnings
    if not sheet.records:  # a table may have no rows, but a failed export looks the same
        sheet.findings.warnings.append(f"{request.file.name} is empty.")
    return [sheet]


def _with_line_ends(blocks: Blocks, request: Request, layout: Layout) -> Iterator[bytes]:
    """Mainframe files often have none: one record simply follows another."""
    start = request.file.read(max(HEAD_BYTES, 8 * layout.length)).rstrip(b"\r\n\x1a\0")
    if len(start) < 2 * layout.length or b"\n" in start or b"\r" in start:
        yield from blocks
        return
    blocks.longest_line = 1 << 62
    data = b"".join(blocks).rstrip(b"\r\n")
    if b"\n" in data or b"\r" in data:
        yield data
        return
    length, widths = layout.length, request.parser.format_settings.get("widths")
    by_bytes = data.isascii() or blocks.encoding == "utf-8" and widths != "characters" and len(data) % length == 0
    text = data.decode("latin-1" if by_bytes else "utf-8")
    if by_bytes and not data.isascii() and not widths and len(data.decode()) % length == 0:
        raise DataError(f"{request.file.name}: its widths could count bytes or characters. Give the parser `widths`.")
    if len(text) % length and len(text) > length:
        raise DataError(
            f"{request.file.name}, record {len(text) // length + 1}: the file has no line ends, and its "
            f"{len(text):,} characters are not a whole number of records of {length} ({layout.where}). "
            "Check that it is whole, and that this is its layout."
        )
    step = max(1, BLOCK_BYTES // length) * length
    for first in range(0, len(text), step):
        records = [text[at : at + length] for at in range(first, min(first + step, len(text)), length)]
        block = "\n".join([*records, ""]).encode("latin-1" if by_bytes else "utf-8")
        block.decode()  # raises if a record ends inside a character
        yield block


class _Body:
    def __init__(self, request: Request, layout: Layout, positions: list[int]) -> None:
        self.request, self.layout, self.positions = request, layout, positions
        self.evidence = Evidence(layout, request.parser.format_settings.get("widths"))
        self.every_cut = {str(place): (own.offset, own.width) for place, own in enumerate(layout.fields)}
        self.cuts = {str(place): self.every_cut[str(place)] for place in positions or [0]}
        self.frames: list[pl.DataFrame] = []
        self.bad: list[pl.DataFrame] = []
        self.title: list[str] = []
        self.dropped: Counter[str] = Counter()
        self.line = 1
        self._above = max(request.parser.header or (0,))
        self._lengths: Counter[int] = Counter()  # of the records that do not fit
        self._last: tuple[bytes, int, int] | None = None

    def take(self, block: bytes) -> None:
        count = self._take_regular(block) or self._take_lines(lines_of(block))
        if not block.isspace():
            self._last = block, self.line, count
        self.line += count

    def _take_regular(self, block: bytes) -> int:
        """The usual block: printable ASCII, with every line of the layout's length."""
        length = self.layout.length
        ending = b"\r\n" if block[length : length + 1] == b"\r" else b"\n"
        stride = length + len(ending)
        count, left = divmod(len(block), stride)
        if left or self.line <= self._above or self.request.file.size < WORTH_ARROW:
            return 0
        codes = np.frombuffer(block, np.int8)
        records = codes.reshape(count, stride)
        controls = sum(np.count_nonzero(codes[at : at + _PIECE] < 32) for at in range(0, len(codes), _PIECE))
        if controls != count * len(ending) or (records[:, length:] != list(ending)).any():
            return 0
        if any((records[:, offset : offset + width] != 32).any() for offset, width in self.layout.gaps):
            return 0
        threads = self.request.workers if self.request.is_alone else 1
        cells = cut_ascii(block, stride, self.cuts, threads).insert_column(0, line_numbers(self.line, count))
        if all(cells.null_count().row(0)[1:]) and (blank := (records[:, :length] == 32).all(axis=1)).any():
            self.dropped[BLANK] += int(blank.sum())
            cells = cells.filter(~blank)
        if self.line == 1:
            self.evidence.learn(lines_of(block[: stride * 200]))
        self.frames.append(cells[:, : len(self.positions) + 1])
        return count

    def _take_lines(self, texts: pl.Series) -> int:
        numbers = line_numbers(self.line, len(texts))
        above = numbers <= self._above
        blank = (texts.str.strip_chars(" \t\x0c\x1a") == "") & ~above
        self.title += texts.filter(above).to_list()
        self.dropped.update({ABOVE: int(above.sum()), BLANK: int(blank.sum())})
        raw, numbers = texts.filter(~blank & ~above), numbers.filter(~blank & ~above)
        # Low-values pad the empty fields of some mainframe files.
        lines, unsure = self.evidence.aligned(raw.str.replace_all("\0", " ", literal=True))
        self.evidence.learn(lines)
        wrong = self.evidence.wrong_width(lines)
        self._lengths.update(dict(lines.filter(wrong).str.len_chars().value_counts().iter_rows()))
        detail = lines.str.len_chars().cast(pl.String) + f" characters, where the layout has {self.layout.length}"
        faults = [
            (wrong, "wrong record width", detail, "Mend the line. If it is no record, `skip` it."),
            (
                unsure,
                "its accents leave the fields' positions unclear",
                None,
                "Give the parser `widths: bytes` or `widths: characters`.",
            ),
        ]
        for offset, width in self.layout.gaps:
            cause = f"text at positions {offset + 1}-{offset + width}, a gap in the layout ({self.layout.where})"
            remedy = "Correct the layout's positions, or add a field for the gap."
            faults.append((lines.str.slice(offset, width).str.strip_chars() != "", cause, None, remedy))
        bad = wrong & False
        for rows, cause, details, remedy in faults:
            if (rows := rows & ~bad).any():
                joined = cut_lines(lines.filter(rows), self.every_cut).select(
                    pl.concat_str(pl.all(), separator=" ", ignore_nulls=True)
                )
                self.bad.append(
                    problems.problems(
                        cause,
                        remedy,
                        line=numbers.filter(rows),
                        raw=raw.filter(rows),
                        column=joined.to_series(),
                        detail=None if details is None else details.filter(rows),
                    )
                )
                bad |= rows
        cells = cut_lines(lines.filter(~bad), self.cuts).insert_column(0, numbers.filter(~bad))
        self.frames.append(cells[:, : len(self.positions) + 1])
        return len(texts)

    def refuse_wrong_layout(self) -> None:
        """When most records disagree with the layout, the few that seem to fit are no more to be trusted."""
        if length := self.evidence.other_length():
            raise DataError(
                f"{Where(self.request.file.name, self._above + 1)}: every record is padded to a width of {length} "
                f"characters, where the layout ({self.layout.where}) ends at {self.layout.length}. "
                "Check that it is this file's layout."
            )
        wrong, fitting = self._lengths.total(), sum(frame.height for frame in self.frames)
        if wrong > fitting and (not fitting or wrong > 3) and not (self.request.parser.skip and fitting):
            raise DataError(
                f"{Where(self.request.file.name, self.bad[0]['line'][0])}: most records have the wrong width, such as "
                f"{self._lengths.most_common(1)[0][0]} characters, where the layout ({self.layout.where}) ends at "
                f"{self.layout.length}. Check that it is this file's layout, and that it lists every field."
            )

    def tail(self) -> list[Row]:
        if self._last is None:
            return []
        block, first, count = self._last
        ending = block[-TAIL_ROWS * (self.layout.length + 2) :]
        if b"total" not in ending.lower():  # which is all that the tail is kept for
            return []
        lines = lines_of(block).tail(TAIL_ROWS)
        numbers = line_numbers(first + count - len(lines), len(lines))
        return rows_of(cut_lines(lines, self.every_cut).insert_column(0, numbers))


_FIELD = {
    required("name", "The field's name."): values.TEXT,
    required("start", "Its first position, from 1."): values.whole(1, 1 << 24),
    required("width", "Its length."): values.whole(1, 1 << 24),
}
FORMAT = Format(
    read,
    lambda start, request: bool(request.layout or request.parser.format_settings.get("layout")),
    {
        optional("layout", "A layout document's path or pattern, or a list of fields."): Or(values.PATTERN, [_FIELD]),
        optional("section", "A regex for the heading of one table in the layout document."): values.REGEX,
        optional("widths", "What a layout's positions count."): values.choice("bytes", "characters"),
    },
)
