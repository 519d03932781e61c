"""Write the same styled sheets in each kind of workbook, and as HTML."""

import io
import struct
from dataclasses import dataclass, field
from xml.sax.saxutils import escape, quoteattr

import xlsxwriter
import xlwt

import samples

FONTS = ("plain", "raised", "struck", "bold")


@dataclass
class Cell:
    """`value` is a number, a text, or a list of (font, text)."""

    value: object
    font: str = "plain"
    code: str = "General"


@dataclass
class Page:
    rows: list
    merges: list = field(default_factory=list)  # (top, left, bottom, right), from 0
    is_hidden: bool = False

    def cells(self):
        for number, row in enumerate(self.rows):
            yield number, [(place, as_cell(value)) for place, value in enumerate(row) if value is not None]

    def span(self, row, place):
        """How many rows and columns a cell fills, or None if it lies under another."""
        for top, left, bottom, right in self.merges:
            if top <= row <= bottom and left <= place <= right:
                return (bottom - top + 1, right - left + 1) if (row, place) == (top, left) else None
        return 1, 1


def as_cell(value):
    return value if isinstance(value, Cell) else Cell(value)


def marked_up(value, tags):
    if not isinstance(value, list):
        return escape(str(value))
    return "".join(tags.get(font, "{}").format(escape(text)) for font, text in value)


def xlsx(*pages):
    traits = {"plain": {}, "raised": {"font_script": 1}, "struck": {"font_strikeout": True}, "bold": {"bold": True}}
    with xlsxwriter.Workbook(data := io.BytesIO(), {"in_memory": True}) as book:
        for page in pages:
            sheet = book.add_worksheet()
            if page.is_hidden:
                sheet.hide()
            for merge in page.merges:
                sheet.merge_range(*merge, "")
            for row, cells in page.cells():
                for place, cell in cells:
                    style = book.add_format(traits[cell.font] | {"num_format": cell.code})
                    if isinstance(cell.value, list):
                        runs = [part for font, text in cell.value for part in (book.add_format(traits[font]), text)]
                        sheet.write_rich_string(row, place, *runs, style)
                    else:
                        sheet.write(row, place, cell.value, style)
    return data.getvalue()


def xls(*pages):
    traits = {"plain": "", "raised": "escapement superscript", "struck": "struck_out on", "bold": "bold on"}
    book, styles = xlwt.Workbook(), {}
    for number, page in enumerate(pages, 1):
        sheet = book.add_sheet(f"Sheet{number}")
        sheet.visibility = int(page.is_hidden)
        sheet.merged_ranges.extend((top, bottom, left, right) for top, left, bottom, right in page.merges)
        for row, cells in page.cells():
            for place, cell in cells:
                if (key := (cell.font, cell.code)) not in styles:
                    styles[key] = xlwt.easyxf(traits[cell.font] and f"font: {traits[cell.font]}", cell.code)
                if isinstance(cell.value, list):
                    runs = [(text, xlwt.easyfont(traits[font])) for font, text in cell.value]
                    sheet.write_rich_text(row, place, runs, styles[key])
                else:
                    sheet.write(row, place, cell.value, styles[key])
    book.save(data := io.BytesIO())
    return data.getvalue()


def xlsb_record(kind, body=b""):
    prefix = bytearray()
    for number in (kind, len(body)):
        while number > 127:
            prefix.append(number & 127 | 128)
            number >>= 7
        prefix.append(number)
    return bytes(prefix) + body


def xlsb_string(text):
    return struct.pack("<I", len(data := text.encode("utf-16-le")) // 2) + data


def xlsb(*pages):
    record, string, strings, styles, parts, listed = xlsb_record, xlsb_string, [], {}, {}, b""
    for number, page in enumerate(pages, 1):
        records = []
        for row, cells in page.cells():
            records += [record(0, struct.pack("<I13x", row))] if cells else []
            for place, cell in cells:
                start = struct.pack("<II", place, styles.setdefault((cell.font, cell.code), len(styles)))
                if isinstance(cell.value, str):
                    records.append(record(6, start + string(cell.value)))
                elif isinstance(cell.value, list):
                    text, runs = "", b""
                    for font, part in cell.value:
                        text, runs = text + part, runs + struct.pack("<HH", len(text), FONTS.index(font))
                    records.append(record(7, start + struct.pack("<I", len(strings))))
                    strings.append(record(19, b"\1" + string(text) + struct.pack("<I", len(cell.value)) + runs))
                else:
                    records.append(record(5, start + struct.pack("<d", cell.value)))
        records += [
            record(176, struct.pack("<4I", top, bottom, left, right)) for top, left, bottom, right in page.merges
        ]
        parts[f"xl/{number}.bin"] = record(129) + b"".join(records) + record(130)
        listed += record(
            156, struct.pack("<II", page.is_hidden, number) + string(str(number)) + string(f"Sheet{number}")
        )
    fonts = ((0, 400, 0), (0, 400, 1), (8, 400, 0), (0, 700, 0))
    sheet = [record(43, struct.pack("<2xHHH", *font)) for font in fonts]
    sheet += [record(44, struct.pack("<H", 164 + index) + string(code)) for (_, code), index in styles.items()]
    sheet += [record(47, bytes(16)), record(617, bytes(4))]
    sheet += [
        record(47, struct.pack("<2xHH10x", 164 + index, FONTS.index(font))) for (font, _), index in styles.items()
    ]
    links = "".join(f'<Relationship Id="{n}" Type="x/worksheet" Target="{n}.bin"/>' for n in range(1, len(pages) + 1))
    parts["_rels/.rels"] = '<R><Relationship Id="1" Type="x/officeDocument" Target="xl/workbook.bin"/></R>'
    parts |= {"xl/_rels/workbook.bin.rels": f"<R>{links}</R>", "xl/workbook.bin": listed}
    return samples.zipped(parts | {"xl/styles.bin": b"".join(sheet), "xl/sharedStrings.bin": b"".join(strings)})


def ods_of(tables):
    names = {"office": "office", "table": "table", "text": "text", "style": "style", "fo": "xsl-fo-compatible"}
    spaces = " ".join(f'xmlns:{key}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for key, name in names.items())
    traits = {"raised": 'style:text-position="super 58%"', "struck": 'style:text-line-through-style="solid"'}
    traits |= {"bold": 'fo:font-weight="bold"', "hidden": 'table:display="false"'}
    styles = "".join(
        f'<style:style style:name="{name}"><style:p {trait}/></style:style>' for name, trait in traits.items()
    )
    content = (
        f"<office:automatic-styles>{styles}</office:automatic-styles><office:spreadsheet>{tables}</office:spreadsheet>"
    )
    return samples.zipped({"content.xml": f"<office:document-content {spaces}>{content}</office:document-content>"})


def ods(*pages):
    tags = {font: f'<text:span text:style-name="{font}">{{}}</text:span>' for font in FONTS}
    xml = []
    for number, page in enumerate(pages, 1):
        xml.append(f'<table:table table:name="Sheet{number}" table:style-name="{"hidden" * page.is_hidden}">')
        for row, cells in page.cells():
            xml.append("<table:table-row>")
            for (place, cell), (before, _) in zip(cells, [(-1, None), *cells], strict=False):
                xml += [f'<table:table-cell table:number-columns-repeated="{place - before - 1}"/>'] * (
                    place > before + 1
                )
                span = page.span(row, place)
                tag = "table:table-cell" if span else "table:covered-table-cell"
                kind = '"string"' if isinstance(cell.value, str | list) else f'"float" office:value="{cell.value!r}"'
                spans = 'table:number-rows-spanned="{}" table:number-columns-spanned="{}"'.format(*span or (1, 1))
                xml.append(f'<{tag} table:style-name="{cell.font}" {spans} office:value-type={kind}>')
                xml.append(f"<text:p>{marked_up(cell.value, tags)}</text:p></{tag}>")
            xml.append("</table:table-row>")
        xml.append("</table:table>")
    return ods_of("".join(xml))


def xml_2003_of(content):
    space = "urn:schemas-microsoft-com:office:spreadsheet"
    return f'<?xml version="1.0"?><Workbook xmlns="{space}" xmlns:ss="{space}">{content}</Workbook>'.encode()


def xml_2003(*pages):
    traits = {"raised": 'ss:VerticalAlign="Superscript"', "struck": 'ss:StrikeThrough="1"', "bold": 'ss:Bold="1"'}
    xml, styles = [], {}
    for number, page in enumerate(pages, 1):
        xml.append(f'<Worksheet ss:Name="Sheet{number}"><Table>')
        for row, cells in page.cells():
            xml += [f'<Row ss:Index="{row + 1}">'] * bool(cells)
            for place, cell in cells:
                if span := page.span(row, place):
                    style = styles.setdefault((cell.font, cell.code), len(styles))
                    kind = "String" if isinstance(cell.value, str | list) else "Number"
                    text = marked_up(cell.value, {"raised": "<Sup>{}</Sup>", "struck": "<S>{}</S>"})
                    xml.append(f'<Cell ss:Index="{place + 1}" ss:StyleID="s{style}" ss:MergeDown="{span[0] - 1}" ')
                    xml.append(f'ss:MergeAcross="{span[1] - 1}"><Data ss:Type="{kind}">{text}</Data></Cell>')
            xml += ["</Row>"] * bool(cells)
        hidden = "<WorksheetOptions><Visible>SheetHidden</Visible></WorksheetOptions>" * page.is_hidden
        xml.append(f"</Table>{hidden}</Worksheet>")
    listed = "".join(
        f'<Style ss:ID="s{index}"><Font {traits.get(font, "")}/><NumberFormat ss:Format={quoteattr(code)}/></Style>'
        for (font, code), index in styles.items()
    )
    return xml_2003_of(f"<Styles>{listed}</Styles>{''.join(xml)}")


def html(*pages):
    tags = {"raised": "<sup>{}</sup>", "struck": "<del>{}</del>", "bold": "<b>{}</b>"}
    text = ["<html><body>"]
    for page in pages:
        text.append("<table hidden>" if page.is_hidden else "<table>")
        for row, values in enumerate(page.rows):
            text.append("<tr>")
            for place, value in enumerate(values):
                cell = as_cell("" if value is None else value)
                if span := page.span(row, place):
                    content = tags.get(cell.font, "{}").format(marked_up(cell.value, tags))
                    text.append(f"<td rowspan={span[0]} colspan={span[1]}>{content}</td>")
            text.append("</tr>")
        text.append("</table>")
    return "".join([*text, "</body></html>"]).encode()
