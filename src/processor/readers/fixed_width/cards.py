"""Records of several lines, as in the days of punched cards."""

import polars as pl

from processor.core.errors import DataError, Where
from processor.readers.layouts.model import Layout


class Cards:
    """Joins the lines of each record. A lost line would shift all that follow, so any doubt stops the run."""

    def __init__(self, layout: Layout, file: str) -> None:
        self._layout, self._file = layout, file
        self._texts, self._numbers = pl.Series(dtype=pl.String), pl.Series(dtype=pl.UInt32)  # of an unfinished record

    @property
    def lines_left(self) -> int:
        return len(self._texts)

    def joined(self, texts: pl.Series, numbers: pl.Series) -> tuple[pl.Series, pl.Series]:
        """The whole records, each with the number of its first line."""
        widths = self._layout.card_widths
        texts = pl.concat([self._texts.alias(texts.name), texts])
        numbers = pl.concat([self._numbers.alias(numbers.name), numbers])
        whole = len(texts) - len(texts) % len(widths)
        self._texts, self._numbers = texts[whole:], numbers[whole:]
        cards = []
        for card, width in enumerate(widths):
            lines = texts[:whole].gather_every(len(widths), card)
            if width:
                self._refuse_long(lines, numbers[:whole].gather_every(len(widths), card), card)
            cards.append(lines.str.slice(0, width).str.pad_end(width).alias(str(card)))
        return pl.select(pl.concat_str(cards)).to_series(), numbers[:whole].gather_every(len(widths))

    def take_blank_lines(self) -> int:
        """At the end of the file, they are all that may be left."""
        if (self._texts.str.strip_chars(" \t\x1a") != "").any():
            raise self._out_of_step(self._numbers[0], f"the last record has only {self.lines_left}")
        count, self._texts = self.lines_left, self._texts.clear()
        return count

    def _refuse_long(self, lines: pl.Series, numbers: pl.Series, card: int) -> None:
        stated = self._layout.setup and self._layout.setup.record_length
        longest = max(self._layout.card_widths[card], stated or 0)
        if (is_long := lines.str.strip_chars_end().str.len_chars() > longest).any():
            raise self._out_of_step(numbers.filter(is_long)[0], f"line {card + 1} of this one runs past {longest}")

    def _out_of_step(self, line: int, sign: str) -> DataError:
        return DataError(
            f"{Where(self._file, line)}: the layout ({self._layout.where}) has {len(self._layout.card_widths)} lines "
            f"in a record, but {sign}. Check that no line was lost, and that this is the file's layout."
        )
