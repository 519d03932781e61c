"""The files of statistical packages: Stata's .dta, SPSS's .sav, and SAS's .sas7bdat and .xpt."""

from functools import partial

from processor.readers.codebooks import LABELS_SETTING
from processor.readers.model import Format, Request, Sheet

SAS_TRANSPORT = b"HEADER RECORD*******LIB"
SAS_CPORT = b"**COMPRESSED**"
_SAS_DATA_SET = bytes(12) + bytes.fromhex("c2ea8160b31411cfbd92080009c7318c181f1011")


def _is_stata(start: bytes, request: Request) -> bool:
    """Before release 13 it began with its version, its byte order and a 1."""
    return (
        start.startswith(b"<stata_dta>")
        or len(start) > 3
        and 104 <= start[0] <= 115
        and start[1:3] in (b"\1\1", b"\2\1")
    )


def _is_spss(start: bytes, request: Request) -> bool:
    return start.startswith((b"$FL2", b"$FL3"))


def _is_sas(start: bytes, request: Request) -> bool:
    return start.startswith((SAS_TRANSPORT, SAS_CPORT, _SAS_DATA_SET))


def _read(package: str, request: Request) -> list[Sheet]:
    from processor.readers.statistical.sheets import read

    return [read(package, request)]


STATA = Format(partial(_read, "stata"), _is_stata, LABELS_SETTING)
SPSS = Format(partial(_read, "spss"), _is_spss, LABELS_SETTING)
SAS = Format(partial(_read, "sas"), _is_sas, LABELS_SETTING)
