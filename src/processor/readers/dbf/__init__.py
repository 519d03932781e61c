"""dBASE and FoxPro tables, such as a shapefile's .dbf."""

from processor.readers.model import Format, Request, Sheet


def _recognises(start: bytes, request: Request) -> bool:
    if request.file.suffix != ".dbf" or len(start) <= 64:
        return False
    from processor.readers.dbf.header import is_of_level_7

    first_kind = start[100:101] if is_of_level_7(start) else start[43:44]
    return start[2] <= 12 and start[3] <= 31 and first_kind in b"CNFDLMIBYTVQWGPO+@"


def _read(request: Request) -> list[Sheet]:
    from processor.readers.dbf.sheets import read

    return read(request)


FORMAT = Format(_read, _recognises)
