"""A download that breaks off can leave a file whose end is zeros. This is for those that are not read as lines."""

from processor.readers.damage import cut_short
from processor.sources.files import SourceFile


def trailing_zeros(file: SourceFile) -> int:
    """How many bytes at its end are zero, up to a megabyte. A packed file has a checksum instead."""
    if file.members or file.fault or not (zeros := file.zeros_on_disk()):
        return 0
    with file.path.open("rb") as stream:
        return 0 if stream.read(2) == b"\x1f\x8b" else zeros


def refuse_zero_tail(file: SourceFile, allowed: int) -> None:
    """`allowed` is the most that a whole file of its format ends in."""
    if trailing_zeros(file) > allowed:
        raise cut_short(file.name)
