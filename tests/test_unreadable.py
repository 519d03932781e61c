"""Broken downloads, and files of kinds that are not read."""

import bz2
import gzip
import io
import lzma
import sqlite3
import struct
import tarfile
import zipfile
import zlib

import inflate64
import pytest
from xlwt.CompoundDoc import XlsDoc

import samples
import workbook_writers as writers

V = ["n,n,int,all", "v,v,string,all"]
ROWS = [[number, f"text {number * 7919}"] for number in range(1, 400)]
CSV = samples.delimited(["n", "v"], ROWS).encode()
PAGE = writers.Page([["n", "v"], *ROWS])


def stored(members):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


WHOLE = {
    "a.xlsx": lambda: samples.xlsx(["n", "v"], ROWS),
    "a.xls": lambda: writers.xls(PAGE),
    "a.xlsb": lambda: writers.xlsb(PAGE),
    "a.ods": lambda: writers.ods(PAGE),
    "a.xml": lambda: writers.xml_2003(PAGE),
    "a.html": lambda: writers.html(PAGE),
    "a.dbf": lambda: samples.dbf(["n", "v"], ROWS),
    "a.zip": lambda: samples.zipped({"a.csv": CSV}),
    "nested.zip": lambda: stored({"in.zip": samples.zipped({"a.csv": CSV[:20] + b"\n"}), "b.csv": CSV}),
    "a.csv.gz": lambda: gzip.compress(CSV),
}


@pytest.mark.parametrize("name", WHOLE)
def test_a_download_that_broke_off_is_refused(project, name):
    content = WHOLE[name]()
    for share in (0.1, 0.5, 0.9):
        kept = content[: int(len(content) * share)]
        project.run({name: kept.ljust(len(content), b"\0")}, V).failed(1, name, "zero bytes", "Get it again")
    project.run({name: content[: len(content) // 2]}, V).failed(1, name)


def test_zeros_within_the_last_record_of_a_dbf(project):
    project.run({"a.dbf": WHOLE["a.dbf"]()[:-5] + bytes(5)}, V).failed(1, "a.dbf", "zero bytes")


def compound(stream, name="Workbook"):
    XlsDoc().save(data := io.BytesIO(), stream)
    old, new = (struct.pack("<64sH", text.encode("utf-16-le"), 2 * len(text) + 2) for text in ("Workbook", name))
    return data.getvalue().replace(old, new)


def test_zeros_in_the_table_of_sectors_or_in_a_sheet_of_an_xls(project):
    content = WHOLE["a.xls"]()
    table = 512 + 512 * struct.unpack_from("<I", content, 76)[0]
    project.run({"a.xls": content[: table + 100] + bytes(40) + content[table + 140 :]}, V).failed(1, "a.xls", "loop")
    project.run({"a.xls": content[: table - 9000] + bytes(9000) + content[table:]}, V).failed(1, "a.xls", "cut short")


def with_entry(content, flags=0, method=8):
    for signature, offset in ((b"PK\3\4", 6), (b"PK\1\2", 8)):
        at = content.index(signature) + offset
        content = content[:at] + struct.pack("<HH", flags, method) + content[at + 4 :]
    return content


def test_deflate64_is_read_and_checked(project):
    deflater = inflate64.Deflater()
    packed = deflater.deflate(CSV) + deflater.flush()
    sums = (struct.pack("<3I", zlib.crc32(content), len(packed), len(content)) for content in (packed, CSV))
    content = with_entry(stored({"a.csv": packed}), method=9).replace(*sums)
    assert len(project.run({"a.zip": content}, V).rows) == len(ROWS)
    project.run({"a.zip": content.replace(struct.pack("<I", zlib.crc32(CSV)), bytes(4))}, V).failed(1, "CRC")


def tar():
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("a.csv"))
    return data.getvalue()


def database(application=0):
    connection = sqlite3.connect(":memory:")
    connection.executescript(f"PRAGMA application_id = {application}; CREATE TABLE t (n)")
    return connection.serialize()


BOF = struct.pack("<4H12x", 0x809, 16, 0x600, 5)
UNREADABLE = [
    ("a.zip", with_entry(samples.zipped({"a.csv": CSV}), flags=1), "password"),
    ("a.zip", with_entry(samples.zipped({"a.csv": CSV}), method=98), "7-Zip"),
    ("a.xlsx", compound(b"secret", "EncryptedPackage"), "a password. Open it"),
    ("a.xls", compound(BOF + struct.pack("<HH6x", 0x2F, 6)), "a password. Open it"),
    (
        "a.ods",
        samples.zipped({"content.xml": "?", "META-INF/manifest.xml": "<encryption-data/>"}),
        "a password. Open it",
    ),
    ("a.xls", struct.pack("<5H", 0x409, 6, 0, 0x10, 0), "Excel 4"),
    ("a.doc", compound(b"text", "WordDocument"), "text document"),
    ("a.numbers", samples.zipped({"Index/Document.iwa": "?"}), "Apple Numbers"),
    ("a.dat", samples.zipped({"a.csv": CSV}), "End its name in .zip"),
    ("a.mdb", b"\0\1\0\0Standard Jet DB\0" + bytes(99), "Access"),
    ("a.shp", struct.pack(">7i", 9994, *[0] * 6) + struct.pack("<i", 1000), ".dbf"),
    ("a.gdb/a00000009.gdbtable", b"\3\0\0\0", "geodatabase"),
    ("a.gpkg", database(0x47504B47), "GeoPackage"),
    ("a.db", database(), "SQLite"),
    ("a.csv.bz2", bz2.compress(CSV), "bzip2"),
    ("a.csv.xz", lzma.compress(CSV), "xz"),
    ("a.tar.gz", tar(), "tar archive"),
    ("a.rds", gzip.compress(b"X\n\0\0\0\3"), "R data"),
    ("a.csv", b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    ("a.xlsx", bytes(5000), "zero bytes"),
]


@pytest.mark.parametrize(
    ("name", "content", "words"), UNREADABLE, ids=[f"{name} {words}" for name, _, words in UNREADABLE]
)
def test_a_file_that_cannot_be_read_is_named_for_what_it_is(project, name, content, words):
    ran = project.run({name: content}, V).failed(1, name, words)
    assert "encoding" not in ran.text and "delimiter" not in ran.text
