"""Write a table of texts in each format that the product reads. The tests use these writers too."""

import csv
import html
import io
import json
import struct
import tempfile
import zipfile
from pathlib import Path
from xml.sax.saxutils import escape


def delimited(header, rows, delimiter=",", ending="\n", quoting=csv.QUOTE_MINIMAL):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator=ending, quoting=quoting).writerows([header, *rows])
    return text.getvalue()


def widths_of(header, rows, size=len):
    return [max([1, *(size(str(row[place] or "")) for row in rows)]) + 1 for place in range(len(header))]


def fixed_width(header, rows, size=len):
    """The records, and their _fdf layout. `size` says whether they are padded by characters or by bytes."""
    widths = widths_of(header, rows, size)
    cells = ([str(cell or "") for cell in row] for row in rows)
    records = [
        "".join(cell + " " * (width - size(cell)) for cell, width in zip(row, widths, strict=True)) for row in cells
    ]
    return records, "".join(f"{name} C {width} 0\n" for name, width in zip(header, widths, strict=True))


def json_lines(header, rows):
    return "".join(json.dumps(dict(zip(header, row, strict=True))) + "\n" for row in rows)


def json_list(header, rows):
    return "[\n" + json_lines(header, rows).replace("}\n{", "},\n{") + "]\n"


def xml(header, rows):
    def record(row):
        cells = zip(header, row, strict=True)
        return "".join(f"<{name}>{escape(str(cell))}</{name}>" for name, cell in cells if cell is not None)

    return '<?xml version="1.0"?>\n<rows>\n' + "".join(f"<row>{record(row)}</row>\n" for row in rows) + "</rows>\n"


def _from_readstat(writer, header, rows, **options):
    import pandas as pd
    import pyreadstat

    with tempfile.TemporaryDirectory() as folder:
        getattr(pyreadstat, writer)(pd.DataFrame(rows, columns=header), path := f"{folder}/file", **options)
        return Path(path).read_bytes()


def dta(header, rows, **options):
    return _from_readstat("write_dta", header, rows, **options)


def sav(header, rows, **options):
    return _from_readstat("write_sav", header, rows, **options)


def xpt(header, rows, file_format_version=5, **options):
    return _from_readstat("write_xport", header, rows, file_format_version=file_format_version, **options)


def sas7bdat(header, rows, page=1 << 14):
    """Uncompressed and 32-bit, with the fewest parts that readers accept. No Python library writes this format.

    A number may be given as its eight bytes.
    """
    is_text = [any(isinstance(row[place], str) for row in rows) for place in range(len(header))]
    lengths = widths_of(header, rows, lambda text: len(text.encode()))
    widths = [length if text else 8 for length, text in zip(lengths, is_text, strict=True)]
    length, count = sum(widths), len(header)

    def part(signature, body):
        return bytes.fromhex(signature) + struct.pack("<H6x", len(body) + 8) + body + bytes(8)

    def record(row):
        return b"".join(
            (cell or "").encode().ljust(width)
            if text
            else cell
            if isinstance(cell, bytes)
            else struct.pack("<d", float("nan") if cell is None else cell)
            for cell, text, width in zip(row, is_text, widths, strict=True)
        )

    places = [(sum(widths[:place]), widths[place], 1 + is_text[place]) for place in range(count)]
    parts = [
        b"\xf7" * 4 + struct.pack("<16xII8xI", length, len(rows), count).ljust(476, b"\0"),
        b"\xf6" * 4 + struct.pack("<I4x", count),
        part("fdffffff", b" " * 32 + b"".join(name.encode().ljust(32) for name in header)),
        part("ffffffff", b"".join(struct.pack("<3H2x", 0, 40 + 32 * n, len(name)) for n, name in enumerate(header))),
        part("fcffffff", b"".join(struct.pack("<II2xBx", *place) for place in places)),
        *[bytes.fromhex("fefbffff") + bytes(48)] * count,
    ]
    pointers, end = b"", page
    for content in parts:
        end -= len(content)
        pointers += struct.pack("<II4x", end, len(content))
    pages = [(struct.pack("<16x3H2x", 0, len(parts), len(parts)) + pointers).ljust(end, b"\0") + b"".join(parts[::-1])]
    for first in range(0, len(rows), fitting := (page - 24) // length):
        some = rows[first : first + fitting]
        pages.append((struct.pack("<16x3H2x", 256, len(some), 0) + b"".join(map(record, some))).ljust(page, b"\0"))
    start = bytes(12) + bytes.fromhex("c2ea8160b31411cfbd92080009c7318c181f1011 2222002222010231")
    start += struct.pack(
        "<30xB13x8s64s8s32x3I8x8s", 20, b"SAS FILE", b"A", b"DATA", 1024, page, len(pages), b"9.0401M0"
    )
    return start.ljust(1024, b"\0") + b"".join(pages)


def html_table(header, rows):
    cells = ("".join(f"<td>{html.escape(str(cell or ''))}</td>" for cell in row) for row in [header, *rows])
    return "<html><body><table>\n" + "".join(f"<tr>{row}</tr>\n" for row in cells) + "</table></body></html>"


def dbf(header, rows, kinds=None, encoding="utf-8"):
    widths = widths_of(header, rows, lambda text: len(text.encode(encoding)))
    fields = b"".join(
        struct.pack("<11sc4xB15x", name.encode(), kind.encode(), width)
        for name, kind, width in zip(header, kinds or "C" * len(header), widths, strict=True)
    )
    records = b"".join(
        b" " + b"".join(str(cell or "").encode(encoding).ljust(width) for cell, width in zip(row, widths, strict=True))
        for row in rows
    )
    start = struct.pack("<4BIHH20x", 3, 124, 1, 1, len(rows), 33 + len(fields), 1 + sum(widths))
    return start + fields + b"\r" + records + b"\x1a"


def xlsx(header, rows):
    import xlsxwriter

    with xlsxwriter.Workbook(data := io.BytesIO(), {"strings_to_formulas": False, "strings_to_urls": False}) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([header, *rows]):
            sheet.write_row(number, 0, row)
    return data.getvalue()


def xls(header, rows, formats=()):
    import xlwt

    book = xlwt.Workbook()
    sheet = book.add_sheet("Sheet1")
    styles = [xlwt.easyxf(num_format_str=code) for code in (*formats, *["General"] * (len(header) - len(formats)))]
    for number, row in enumerate([header, *rows]):
        for place, cell in enumerate(row):
            if cell is not None:
                sheet.write(number, place, cell, styles[place])
    book.save(data := io.BytesIO())
    return data.getvalue()


def zipped(members):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def ods(header, rows):
    def cell(value):
        if value is None:
            return "<table:table-cell/>"
        kind = '"string"' if isinstance(value, str) else f'"float" office:value="{value!r}"'
        return f"<table:table-cell office:value-type={kind}><text:p>{escape(str(value))}</text:p></table:table-cell>"

    urn, kind = "urn:oasis:names:tc:opendocument:xmlns", "application/vnd.oasis.opendocument.spreadsheet"
    spaces = " ".join(f'xmlns:{name}="{urn}:{name}:1.0"' for name in ("office", "table", "text"))
    body = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in [header, *rows])
    content = (
        f"<office:document-content {spaces}><office:body><office:spreadsheet>"
        f'<table:table table:name="Sheet1">{body}</table:table>'
        "</office:spreadsheet></office:body></office:document-content>"
    )
    entries = "".join(
        f'<manifest:file-entry manifest:full-path="{path}" manifest:media-type="{media}"/>'
        for path, media in (("/", kind), ("content.xml", "text/xml"))
    )
    manifest = f'<manifest:manifest xmlns:manifest="{urn}:manifest:1.0">{entries}</manifest:manifest>'
    return zipped({"mimetype": kind, "content.xml": content, "META-INF/manifest.xml": manifest})


def xlsb(header, rows, number_format="General"):
    """The fewest records of [MS-XLSB] that readers accept. No library writes this format."""

    def record(kind, body=b""):
        prefix = bytearray()
        for number in (kind, len(body)):
            while number > 127:
                prefix.append(number & 127 | 128)
                number >>= 7
            prefix.append(number)
        return bytes(prefix) + body

    def string(text):
        return struct.pack("<I", len(data := text.encode("utf-16-le")) // 2) + data

    strings, cells = {}, []
    for number, row in enumerate([header, *rows]):
        cells.append(record(0, struct.pack("<I13x", number)))
        for place, cell in enumerate(row):
            if isinstance(cell, str):
                cells.append(record(7, struct.pack("<III", place, 0, strings.setdefault(cell, len(strings)))))
            elif cell is not None:
                cells.append(record(5, struct.pack("<IId", place, 1, cell)))
    size = record(148, struct.pack("<4I", 0, len(rows), 0, len(header) - 1))
    shared = b"".join(record(19, b"\0" + string(text)) for text in strings)
    styles = (
        record(615, struct.pack("<I", 1)) + record(44, struct.pack("<H", 164) + string(number_format)) + record(616)
    )
    styles += record(617, struct.pack("<I", 2)) + b"".join(record(47, struct.pack("<HH12x", 0, n)) for n in (0, 164))
    base = "http://schemas.openxmlformats.org"

    def links(**parts):
        items = (
            f'<Relationship Id="{kind}" Type="{base}/officeDocument/2006/relationships/{kind}" Target="{part}"/>'
            for kind, part in parts.items()
        )
        return f'<Relationships xmlns="{base}/package/2006/relationships">{"".join(items)}</Relationships>'

    sheet = record(156, struct.pack("<II", 0, 1) + string("worksheet") + string("Sheet1"))
    return zipped(
        {
            "_rels/.rels": links(officeDocument="xl/workbook.bin"),
            "xl/_rels/workbook.bin.rels": links(worksheet="worksheets/sheet1.bin", styles="styles.bin"),
            "xl/workbook.bin": record(131) + record(143) + sheet + record(144) + record(132),
            "xl/styles.bin": record(278) + styles + record(618) + record(279),
            "xl/sharedStrings.bin": record(159, struct.pack("<II", len(strings), len(strings))) + shared + record(160),
            "xl/worksheets/sheet1.bin": record(129) + size + record(145) + b"".join(cells) + record(146) + record(130),
        }
    )


def pdf(header, rows, title="Monthly report", ruled=True, rows_a_page=40, rotated=False):
    """Each page repeats the title and the header, and has a footer."""
    from reportlab.pdfbase.pdfmetrics import stringWidth
    from reportlab.pdfgen.canvas import Canvas

    edges = [40]
    for width in widths_of(header, [header, *rows], lambda text: stringWidth(text, "Helvetica", 9)):
        edges.append(edges[-1] + width + 14)
    size = (edges[-1] + 60, 160 + 14 * rows_a_page)
    page = Canvas(data := io.BytesIO(), pagesize=size[::-1] if rotated else size, invariant=True)
    for number, start in enumerate(range(0, len(rows), rows_a_page), 1):
        if rotated:
            page.translate(size[1], 0)
            page.rotate(90)
        page.setFont("Helvetica-Bold", 13)
        page.drawString(40, size[1] - 40, title)
        page.setFont("Helvetica", 9)
        page.drawString(40, 25, f"Page {number}")
        lines = [header, *rows[start : start + rows_a_page]]
        tops = [size[1] - 70 - 14 * index for index in range(len(lines) + 1)]
        for row, top in zip(lines, tops, strict=False):
            for place, cell in enumerate(row):
                if isinstance(cell, str):
                    page.drawString(edges[place] + 4, top - 10, cell)
                elif cell is not None:
                    page.drawRightString(edges[place + 1] - 4, top - 10, f"{cell:,}")
        if ruled:
            page.grid(edges, tops)
        page.showPage()
    page.save()
    return data.getvalue()
