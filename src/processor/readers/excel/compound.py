"""The container of an .xls workbook: a small file system, in which a table chains each sector to the next."""

import io
import struct
from typing import Any

import olefile

from processor.readers import unreadable
from processor.sources.files import SourceFile

_SMALL_STREAM = 4096  # smaller ones lie within the root's stream


def workbook_stream(file: SourceFile) -> bytes:
    data = file.read()
    # olefile trusts the header's counts of the sectors that hold its tables.
    if max(struct.unpack_from("<44xI16xI4xI", data)) > len(data) // 512:
        raise ValueError("it is cut short")
    container: Any  # its type stubs leave out the directory and the table of sectors
    with olefile.OleFileIO(io.BytesIO(data)) as container:
        if container.exists("EncryptedPackage"):
            raise unreadable.LOCKED_WORKBOOK.error(file)
        if container.exists("WordDocument") or container.exists("PowerPoint Document"):
            raise unreadable.DOCUMENT.error(file)
        if not container.root or not container.listdir():
            raise ValueError("it lists no contents")
        streams = {entry.name.lower(): entry for entry in container.root.kids}
        if not (entry := streams.get("workbook") or streams.get("book")):
            raise unreadable.OTHER_COMPOUND.error(file)
        holder = container.root if entry.size < _SMALL_STREAM else entry
        _check_chain(container, holder.isectStart, holder.size)
        return bytes(container.openstream(entry.name).read())


def _check_chain(container: Any, sector: int, size: int) -> None:
    """Zeros in the table lead back to the first sector, so that early bytes would be read again as later ones."""
    table, seen = container.fat, set[int]()
    while len(seen) * container.sectorsize < size and sector < len(table):
        if sector in seen:
            raise ValueError("its table of sectors runs in a loop")
        seen.add(sector)
        sector = table[sector]
