"""A fixed-width layout, and the checks that it must pass against itself."""

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, pairwise

from processor.core import limits
from processor.core.errors import DataError, Where
from processor.core.structs import Struct, field, replace
from processor.readers.codebooks import Coding

_MEND = "Mend it in a copy of the layout."
_MOST_CARDS = 1000


class Entry(Struct, frozen=True, kw_only=True):
    """A field as its document gives it. Any of its numbers may be absent, or wrong."""

    line: int | None
    name: str
    start: int | None = None
    end: int | None = None
    length: int | None = None
    decimals: int = 0
    card: int = 1  # which of a record's lines it is on
    coding: Coding = Coding()


class RecordType(Struct, frozen=True, kw_only=True):
    """In a file of households and persons, say, a code in each record tells which it is."""

    offset: int
    width: int
    code: str
    other_codes: tuple[str, ...] = ()


class Setup(Struct, frozen=True, kw_only=True):
    """What a layout that a program reads has beyond its fields. It may pass positions over, or read some twice."""

    record_length: int | None = None
    cards: int = 1  # lines in a record
    lines_above: int = 0
    record_type: RecordType | None = None
    applies_decimals: bool = True


class Listing(Struct):
    """One table of a layout document."""

    heading: list[str]
    entries: list[Entry] = field(default_factory=list)
    fault: tuple[int | None, str] | None = None  # a row that could not be read
    setup: Setup | None = None


class Field(Struct, frozen=True, kw_only=True):
    name: str
    offset: int
    width: int
    decimals: int = 0
    coding: Coding = Coding()

    @property
    def end(self) -> int:
        return self.offset + self.width


class Layout(Struct, frozen=True, kw_only=True, dict=True):
    where: Where
    fields: tuple[Field, ...]
    length: int
    warnings: tuple[str, ...] = ()
    setup: Setup | None = None
    card_widths: tuple[int, ...] = ()  # where a record has several lines: offsets count as if they were joined

    @cached_property
    def gaps(self) -> list[tuple[int, int]]:
        """Offsets and widths that no field covers. The records must be blank there."""
        gaps, reached = [], 0
        for placed in () if self.setup else sorted(self.fields, key=lambda placed: placed.offset):
            if placed.offset > reached:
                gaps.append((reached, placed.offset - reached))
            reached = max(reached, placed.end)
        return gaps


def checked_layout(listing: Listing, file: str) -> Layout:
    if listing.fault:
        raise DataError(f"{Where(file, listing.fault[0])}: {listing.fault[1]}. {_MEND}")
    entries = listing.entries if listing.setup else _from_one(listing.entries)
    fields: list[Field] = []
    warnings: list[str] = []
    for entry, following in zip(entries, [*entries[1:], None], strict=True):
        reached = fields[-1].end if fields else 0
        fields.append(
            _placed(entry, reached, following.start if following else None, Where(file, entry.line), warnings)
        )
    where = Where(file, entries[0].line)
    card_widths: list[int] = []
    if listing.setup is None:
        _refuse_overlaps(fields, entries, file)
    elif (cards := max(listing.setup.cards, *(entry.card for entry in entries))) > 1:
        if cards > _MOST_CARDS:
            raise DataError(f"{where}: its records have more than the limit of {_MOST_CARDS:,} lines. {_MEND}")
        fields, card_widths = _joined_cards(fields, entries, cards)
    return Layout(
        where=where,
        fields=tuple(fields),
        length=max(placed.end for placed in fields),
        warnings=tuple(warnings),
        setup=listing.setup,
        card_widths=tuple(card_widths),
    )


def _placed(entry: Entry, reached: int, next_start: int | None, where: Where, warnings: list[str]) -> Field:
    """`reached` is where the field before it ends."""
    start = entry.start
    if start is None:
        start = entry.end - entry.length + 1 if entry.end and entry.length else reached + 1
    widths = {width for width in (entry.length, entry.end and entry.end - start + 1) if width is not None}
    if not widths and next_start:
        widths = {next_start - start}
    if len(widths) > 1:
        clash = f'{where}: "{entry.name}" runs from {start} to {entry.end}, but its length is {entry.length}'
        # The neighbours are a third witness.
        widths &= {next_start - start} if next_start and start == reached + 1 else set()
        if not widths:
            raise DataError(f"{clash}. {_MEND}")
        warnings.append(f"{clash}. The next field's start shows that it is {min(widths)} wide.")
    if not widths or not 0 < min(widths) <= limits.LINE_BYTES or not 0 < start <= limits.LINE_BYTES:
        raise DataError(f'{where}: "{entry.name}" has no usable start and length. {_MEND}')
    return Field(name=entry.name, offset=start - 1, width=min(widths), decimals=entry.decimals, coding=entry.coding)


def _joined_cards(fields: Sequence[Field], entries: Sequence[Entry], cards: int) -> tuple[list[Field], list[int]]:
    widths = [0] * cards
    for placed, entry in zip(fields, entries, strict=True):
        widths[entry.card - 1] = max(widths[entry.card - 1], placed.end)
    before = [0, *accumulate(widths)]
    pairs = zip(fields, entries, strict=True)
    return [replace(placed, offset=before[entry.card - 1] + placed.offset) for placed, entry in pairs], widths


def _from_one(entries: Sequence[Entry]) -> Sequence[Entry]:
    """Some layouts count from 0, with ends that are inclusive or not."""
    if entries[0].start != 0:
        return entries
    first = entries[0]
    exclusive = first.end in (first.length, entries[1].start if len(entries) > 1 else None)
    return [
        replace(entry, start=(entry.start or 0) + 1, end=None if entry.end is None else entry.end + (not exclusive))
        for entry in entries
    ]


def _refuse_overlaps(fields: Sequence[Field], entries: Sequence[Entry], file: str) -> None:
    """A field may be listed whole and then in parts, if the parts fill it exactly."""
    ordered = sorted(zip(fields, entries, strict=True), key=lambda pair: (pair[0].offset, -pair[0].width))
    for index, ((whole, _), (following, entry)) in enumerate(pairwise(ordered)):
        if following.offset >= whole.end:
            continue
        reached = whole.offset
        for part, _ in ordered[index + 1 :]:
            if part.offset >= whole.end:
                break
            if part.offset == reached and part.width < whole.width:
                reached = part.end
        if reached != whole.end:
            raise DataError(
                f'{Where(file, entry.line)}: "{following.name}" starts at {following.offset + 1} and overlaps '
                f'"{whole.name}", which ends at {whole.end}. Correct the layout\'s positions.'
            )
