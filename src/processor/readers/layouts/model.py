"""A fixed-width layout, and the checks that it must pass against itself."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from processor.core import limits
from processor.core.errors import DataError, Where


@dataclass(frozen=True)
class Entry:
    """A field as its document gives it. Any of its numbers may be absent, or wrong."""

    line: int | None
    name: str
    start: int | None = None
    end: int | None = None
    length: int | None = None
    decimals: int = 0


@dataclass
class Listing:
    """One table of a layout document."""

    heading: list[str]
    entries: list[Entry] = field(default_factory=list)
    fault: tuple[int | None, str] | None = None  # a row that could not be read


@dataclass(frozen=True)
class Field:
    name: str
    offset: int
    width: int
    decimals: int = 0

    @property
    def end(self) -> int:
        return self.offset + self.width


@dataclass(frozen=True)
class Layout:
    where: Where
    fields: tuple[Field, ...]
    warnings: tuple[str, ...] = ()

    @cached_property
    def length(self) -> int:
        return max(own.end for own in self.fields)

    @cached_property
    def gaps(self) -> list[tuple[int, int]]:
        """Offsets and widths that no field covers. The records must be blank there."""
        gaps, reached = [], 0
        for own in sorted(self.fields, key=lambda own: own.offset):
            if own.offset > reached:
                gaps.append((reached, own.offset - reached))
            reached = max(reached, own.end)
        return gaps


def checked_layout(listing: Listing, file: str) -> Layout:
    if listing.fault:
        raise DataError(f"{Where(file, listing.fault[0])}: {listing.fault[1]}. Mend it in a copy of the layout.")
    entries, warnings = _from_one(listing.entries), []
    fields: list[Field] = []
    for entry, following in zip(entries, [*entries[1:], None], strict=True):
        where = Where(file, entry.line)
        start = entry.start
        if start is None:
            start = (
                entry.end - entry.length + 1 if entry.end and entry.length else (fields[-1].end if fields else 0) + 1
            )
        widths = {width for width in (entry.length, entry.end and entry.end - start + 1) if width is not None}
        if not widths and following and following.start:
            widths = {following.start - start}
        if len(widths) > 1:
            clash = f'{where}: "{entry.name}" runs from {start} to {entry.end}, but its length is {entry.length}'
            # The neighbours are a third witness.
            follows_on = start == (fields[-1].end if fields else 0) + 1
            widths &= {following.start - start} if following and following.start and follows_on else set()
            if not widths:
                raise DataError(f"{clash}. Mend it in a copy of the layout.")
            warnings.append(f"{clash}. The next field's start shows that it is {min(widths)} wide.")
        if not widths or not 0 < min(widths) <= limits.LINE_BYTES or not 0 < start <= limits.LINE_BYTES:
            raise DataError(f'{where}: "{entry.name}" has no usable start and length. Mend it in a copy of the layout.')
        fields.append(Field(entry.name, start - 1, min(widths), entry.decimals))
    _refuse_overlaps(fields, entries, file)
    return Layout(Where(file, entries[0].line), tuple(fields), tuple(warnings))


def _from_one(entries: Sequence[Entry]) -> Sequence[Entry]:
    """Some layouts count from 0, with ends that are inclusive or not."""
    if entries[0].start != 0:
        return entries
    first = entries[0]
    exclusive = first.end in (first.length, entries[1].start if len(entries) > 1 else None)
    return [
        replace(own, start=(own.start or 0) + 1, end=None if own.end is None else own.end + (not exclusive))
        for own in entries
    ]


def _refuse_overlaps(fields: Sequence[Field], entries: Sequence[Entry], file: str) -> None:
    """A field may be listed whole and then in parts, if the parts fill it exactly."""
    ordered = sorted(zip(fields, entries, strict=True), key=lambda pair: (pair[0].offset, -pair[0].width))
    for index, ((own, _), (following, entry)) in enumerate(zip(ordered, ordered[1:], strict=False)):
        if following.offset >= own.end:
            continue
        reached = own.offset
        for part, _ in ordered[index + 1 :]:
            if part.offset >= own.end:
                break
            if part.offset == reached and part.width < own.width:
                reached = part.end
        if reached != own.end:
            raise DataError(
                f'{Where(file, entry.line)}: "{following.name}" starts at {following.offset + 1} and overlaps '
                f'"{own.name}", which ends at {own.end}. Correct the layout\'s positions.'
            )
