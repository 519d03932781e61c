"""Judge fixed-width records that are not plain ASCII of the layout's length.

Two things can shift fields without a sound: an accent that is one character but two bytes, and a record
that lost characters where others merely lost their trailing blanks.
"""

import polars as pl

from processor.core.structs import Struct, field
from processor.readers.fixed_width.slices import PAD, cut_lines, widened
from processor.readers.layouts.model import Field, Layout

SAMPLE = 2000


class Evidence(Struct):
    """What a file's records have shown so far."""

    layout: Layout
    widths: str | None  # "bytes" or "characters"
    sample: pl.Series = field(default_factory=lambda: pl.Series(dtype=pl.String))

    def aligned(self, lines: pl.Series) -> tuple[pl.Series, pl.Series]:
        """The lines, such that a position is a character; and those where that had to be guessed."""
        in_bytes, in_characters = lines.str.len_bytes(), lines.str.len_chars()
        wide = in_bytes != in_characters
        if self.widths == "characters" or not wide.any():
            return lines, wide & False
        if self.widths == "bytes":
            return widened(lines), wide & False
        ends = [placed.end for placed in self.layout.fields]
        length = self.layout.length
        sure_bytes = int((wide & (in_bytes == length)).sum())
        sure_characters = int((wide & (in_characters <= length) & (in_bytes > length)).sum())
        if not sure_bytes and not sure_characters:  # all are trimmed: a number's last digit ends its field
            digit = wide & lines.str.contains(r"\d$")
            sure_bytes = int((digit & in_bytes.is_in(ends) & ~in_characters.is_in(ends)).sum())
            sure_characters = int((digit & in_characters.is_in(ends) & ~in_bytes.is_in(ends)).sum())
        if sure_bytes != sure_characters:
            self.widths = "bytes" if sure_bytes > sure_characters else "characters"
            return self.aligned(lines)
        by_bytes = wide & (in_bytes == length)
        cuts = {str(n): (placed.offset, placed.width) for n, placed in enumerate(self.layout.fields)}
        differs = cut_lines(lines, cuts).hash_rows() != cut_lines(widened(lines), cuts).hash_rows()
        return widened(lines).zip_with(by_bytes, lines), differs & (in_bytes < length)

    def learn(self, lines: pl.Series) -> None:
        if len(self.sample) < SAMPLE:
            self.sample = pl.concat([self.sample, lines.head(SAMPLE).alias("")])

    def wrong_width(self, lines: pl.Series) -> pl.Series:
        lengths = lines.str.len_chars()
        short = (lengths < self.layout.length) & ~lengths.is_in([placed.end for placed in self.layout.fields])
        wrong = (lengths > self.layout.length) | short & lines.str.ends_with(" ")
        cut_at = lengths.filter(short).unique().to_list()
        for placed in self.layout.fields:
            if any(placed.offset < length < placed.end for length in cut_at):
                # A number with blanks before it is aligned to the right, so it cannot end early.
                is_cut = lines.str.slice(placed.offset).str.contains(r"^ +[-+$]?[\d.,]+$") | self._is_flush_right(
                    placed
                )
                wrong |= (lengths > placed.offset) & (lengths < placed.end) & is_cut
        # Padded by bytes, no field starts in the middle of a character.
        if self.widths == "bytes" and lines.str.contains(PAD, literal=True).any():
            starts = [pl.first().str.slice(placed.offset, 1) == PAD for placed in self.layout.fields]
            wrong |= lines.to_frame().select(pl.any_horizontal(starts)).to_series()
        return wrong

    def other_length(self) -> int | None:
        """The records' length, if they were padded to one that is less than the layout's, and not trimmed."""
        lengths = self.sample.str.len_chars().unique()
        if len(lengths) != 1 or lengths[0] >= self.layout.length:
            return None
        if all("filler" in placed.name.lower() for placed in self.layout.fields if placed.end > lengths[0]):
            return None
        # Padding shows as blanks at the end, or as last numbers that end in one place but start in several.
        last_numbers = self.sample.str.extract(r"(?:^|\s)([\d.,]+)$").str.len_chars()
        is_aligned = not last_numbers.has_nulls() and last_numbers.n_unique() > 1
        ends_field = any(placed.end == lengths[0] for placed in self.layout.fields)
        return int(lengths[0]) if self.sample.str.ends_with(" ").any() or is_aligned and not ends_field else None

    def _is_flush_right(self, placed: Field) -> bool:
        """Whether it holds numbers that reach its last position, so that no record can end inside it."""
        cells = self.sample.str.slice(placed.offset, placed.width)
        cells = cells.filter(cells.str.strip_chars() != "")
        flush = cells.filter(
            cells.str.contains(r"^ *[-+$]?[\d.,/-]*[\d{}A-R]$") & (cells.str.len_chars() == placed.width)
        )
        indented = bool(flush.str.contains(r"^[ 0]").any())
        return len(flush) * 2 >= len(cells) if indented else len(flush) > 2 and len(flush) >= 0.9 * len(cells)
