"""Files that no reader takes, named for what they are, with the way out."""

import re
from typing import NamedTuple

from processor.core.errors import DataError
from processor.sources.files import SourceFile

_EXPORT = "Export its table as CSV"
_UNPACK = "Unpack it, and read what comes out. Only zip and gzip are unpacked for you"
_IN_GIS = "Export the layer's table as CSV from QGIS or ArcGIS, or with `ogr2ogr -f CSV`"
_SAVE_AGAIN = "Open it in LibreOffice or Excel, and save it as .xlsx"


class Unreadable(NamedTuple):
    what: str
    remedy: str

    def error(self, file: SourceFile) -> DataError:
        return DataError(f"{file.name}: this is {self.what}. {self.remedy}.")


LOCKED_WORKBOOK = Unreadable("an Office file with a password", "Open it with the password, and save a copy without one")
DOCUMENT = Unreadable("a text document or a presentation, not a workbook", "Save it as a web page (.html) or a PDF")
NUMBERS = Unreadable("an Apple Numbers document", "In Numbers, export it to Excel")
RENAMED_ZIP = Unreadable("a zip archive, not a workbook", "End its name in .zip, and it is searched like a folder")
OTHER_COMPOUND = Unreadable("an Office file that holds no workbook, such as an Outlook message", _EXPORT)
OLD_WORKBOOK = Unreadable("a workbook of Excel 4 or older", _SAVE_AGAIN)
_GEODATABASE = Unreadable("a part of an Esri file geodatabase", _IN_GIS)
_SHAPES = Unreadable(
    "the geometry of a shapefile", "Its table is the .dbf file of the same name: match only that, with '\\.dbf$'"
)

_BY_FIRST_BYTES = {
    rb"\0\x01\0\0Standard (Jet|ACE) DB": Unreadable(
        "a Microsoft Access database", f"{_EXPORT} from Access, or with `mdb-export`"
    ),
    rb"\0\0\x27\x0a.{24}\xe8\x03": _SHAPES,
    rb"SQLite format 3\0.{52}GP": Unreadable("a GeoPackage", _IN_GIS),
    rb"SQLite format 3\0": Unreadable("a SQLite database", f"{_EXPORT}, with `sqlite3 -csv -header`"),
    rb".{8}DUCK.\0\0\0": Unreadable("a DuckDB database", f"{_EXPORT} or Parquet"),
    rb"PGDMP[\0-\x08]": Unreadable("a PostgreSQL dump", "Restore it with `pg_restore`, and export its table as CSV"),
    rb"TAPE\0\0": Unreadable("a SQL Server backup", "Restore it, and export its table as CSV"),
    rb"\x09[\0\x02\x04][\x04\x06]\0": OLD_WORKBOOK,
    rb"\0\0(\x02\0[\x04-\x06]\x04|\x02\0[\x20\x21]\x51|\x1a\0[\0-\x05]\x10)": Unreadable(
        "a Lotus 1-2-3 or Quattro Pro workbook", _SAVE_AGAIN
    ),
    rb"ID;P[^\r\n]*\r?\n[A-Z];": Unreadable("a SYLK spreadsheet", _SAVE_AGAIN),
    rb"MIME-Version:.*multipart/related": Unreadable("a web archive (.mht)", _SAVE_AGAIN),
    rb"\{\\rtf1": DOCUMENT,
    rb"7z\xbc\xaf\x27\x1c": Unreadable("a 7-Zip archive", _UNPACK),
    rb"Rar!\x1a\x07": Unreadable("a RAR archive", _UNPACK),
    rb"BZh\d1AY&SY": Unreadable("a bzip2 file", _UNPACK),
    rb"\xfd7zXZ\0": Unreadable("an xz file", _UNPACK),
    rb"\x28\xb5\x2f\xfd": Unreadable("a Zstandard file", _UNPACK),
    rb"\x1f\x9d[\x89-\x90]": Unreadable("a file packed by Unix compress", _UNPACK),
    rb".{257}ustar(\x0000|  \0)": Unreadable("a tar archive", _UNPACK),
    rb"RD[XA][23]\n[XA]\n|X\n\0\0\0[\x02\x03]": Unreadable("an R data file", f"{_EXPORT} from R, with `write.csv`"),
    rb"ARROW1\0\0|FEA1\0": Unreadable("an Arrow or Feather file", f"{_EXPORT} or Parquet"),
    rb"\x89HDF\r\n|CDF[\x01\x02\x05]": Unreadable("an HDF5 or NetCDF file", _EXPORT),
    rb"\x80[\x04\x05]\x95.{4}\0{4}": Unreadable("a Python pickle", f"{_EXPORT} or Parquet"),
    rb"\x89PNG\r\n|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*": Unreadable(
        "a picture", "Ask its publisher for the data, or read it with an OCR program and check the result"
    ),
    rb"version https://git-lfs": Unreadable("a Git LFS pointer, not the data", "Get the data with `git lfs pull`"),
    rb"\0{512}|\0+\Z": Unreadable("a broken download: it starts with nothing but zero bytes", "Get it again"),
}
_BY_NAME = {
    r"\.(gdbtable|gdbtablx|gdbindexes)$|\.gdb/(gdb|timestamps|a[0-9a-f]{8}\.[^/]*)$": _GEODATABASE,
    r"\.(shx|sbn|sbx|qix|prj|cpg|shp\.xml)$": _SHAPES._replace(what="a part of a shapefile that holds no table"),
    r"\.(dbt|fpt|cdx|mdx)$": _SHAPES._replace(what="the memos or index of a dBASE table"),
}
_ANY_NAME = re.compile("|".join(_BY_NAME))
_ANY_SIGNATURE = re.compile(b"|".join(_BY_FIRST_BYTES), re.DOTALL)


def refuse_unreadable(file: SourceFile, start: bytes) -> None:
    """`start` is the file's first bytes, 512 or more if it has them."""
    if _ANY_NAME.search(name := file.name.lower()):
        raise next(kind for pattern, kind in _BY_NAME.items() if re.search(pattern, name)).error(file)
    if _ANY_SIGNATURE.match(start):
        raise next(kind for pattern, kind in _BY_FIRST_BYTES.items() if re.match(pattern, start, re.DOTALL)).error(file)
