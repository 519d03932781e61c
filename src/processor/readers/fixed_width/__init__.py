"""Fixed-width text, cut by a layout."""

from collections.abc import Iterator

from schema import Or

from processor.config import values
from processor.config.rules import optional, required
from processor.core.structs import replace
from processor.readers.codebooks import LABELS_SETTING
from processor.readers.model import Format, Request, Sheet


def _recognises(start: bytes, request: Request) -> bool:
    return bool(request.layout or request.parser.format_settings.get("layout"))


def _read(request: Request) -> list[Sheet]:
    return list(_portions(replace(request, portion_bytes=None)))


def _portions(request: Request) -> Iterator[Sheet]:
    from processor.readers.fixed_width.sheets import portions

    return portions(request)


_FIELD = {
    required("name", "The field's name."): values.TEXT,
    required("start", "Its first position, from 1."): values.whole(1, 1 << 24),
    required("width", "Its length."): values.whole(1, 1 << 24),
}
FORMAT = Format(
    _read,
    _recognises,
    {
        optional("layout", "A layout document's path or pattern, or a list of fields."): Or(values.PATTERN, [_FIELD]),
        optional("section", "A regex for the heading of one table in the layout document."): values.REGEX,
        optional("widths", "What a layout's positions count."): values.choice("bytes", "characters"),
        **LABELS_SETTING,
    },
    portions=_portions,
)
