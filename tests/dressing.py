"""Random tables, dressed as agencies publish them, and written in four formats."""

import csv
import html
import io
from dataclasses import dataclass, field

PLACES = [
    "Oak",
    "Elm",
    "Ash",
    "Fir",
    "Yew",
    "Alder",
    "Birch",
    "Cedar",
    "Hazel",
    "Larch",
    "Maple",
    "Pine",
    "Rowan",
    "Spruce",
    "Willow",
    "Aspen",
    "Beech",
    "Holly",
]
FIRMS = ["Total Wine", "TOTAL HOME CARE INC", "Total Quality Logistics", "All Star Motors", "Sum Logic", "Average Joe"]
NOTES = ["Source: county clerks", "Note: figures are provisional.", "* Estimated from the returns of the year before."]


@dataclass
class Line:
    cells: list = field(default_factory=list)  # none in a blank line
    kind: str = "record"
    marks: dict = field(default_factory=dict)  # place: its footnote mark
    spans: dict = field(default_factory=dict)  # place: how many columns it covers


@dataclass
class Page:
    lines: list
    names: list
    records: list
    sections: list | None = None  # each record's


def _label(rng, number):
    return (
        rng.choice(PLACES)
        + rng.choice(["", " City", " Falls"])
        + "bcdfghjklmnpqrstvwxz"[number % 20] * (1 + number // 20)
    )


def clean_table(rng):
    """With firms whose names begin like totals, and rows that lack their values."""
    words, figures, size = rng.randint(1, 2), rng.randint(1, 4), rng.choice([2, 3, 5, 8, 20, 100])
    names = [*["owner", "city"][:words], *["staff", "sales", "units", "loans"][:figures]]
    most = rng.choice([9, 300, 90_000])
    records = []
    for number in range(size):
        labels = [rng.choice(FIRMS) if rng.random() < 0.15 else _label(rng, number), rng.choice(PLACES)][:words]
        cells = [*labels, *(str(rng.randint(0, most)) if rng.random() < 0.9 else "" for _ in range(figures))]
        records.append([cells[0], *[""] * (len(cells) - 1)] if number and rng.random() < 0.1 else cells)
    return Page([Line(names, "header"), *map(Line, records)], names, records)


def dressed_table(rng):
    def sometimes(share=0.5):
        return rng.random() < share

    def total(label, rows):
        sums = [sum(int(row[place]) for row in rows) for place in range(words, len(names))]
        return Line([label, *[""] * (words - 1), *map(str, sums)], "total")

    words, is_stacked = rng.randint(1, 2), sometimes(0.4)
    stub = ["county", "seat"][:words]
    if is_stacked:
        groups, parts = (
            rng.choice([["Urban", "Rural"], ["2019", "2020"]]),
            rng.choice([["men", "women"], ["a", "b", "c"]]),
        )
        names = [*stub, *(f"{group} {part}" for group in groups for part in parts)]
        upper = [cell for group in groups for cell in (group, *[""] * (len(parts) - 1))]
        spans = {words + number * len(parts): len(parts) for number in range(2)}
        top, bottom = (stub, [""] * words) if sometimes() else ([""] * words, stub)
        header = [Line([*top, *upper], "header", spans=spans), Line([*bottom, *parts * 2], "header")]
    else:
        names = [*stub, *["births", "deaths", "moves"][: rng.randint(1, 3)]]
        header = [Line(names, "header")]

    titles = ["Table 1. People by county", "State of Westland, 2020"][: rng.randint(0, 2)]
    lines = [*(Line([title], "title") for title in titles), *[Line()] * (bool(titles) and sometimes()), *header]
    has_sections, has_subtotals, most = sometimes(0.4), sometimes(), rng.choice([50, 900, 80_000])
    records, sections, body = [], [], []
    for region in ["North", "South", "East"][: rng.randint(2, 3)] if has_sections or has_subtotals else [""]:
        body += [Line(), Line([region], "section")] if has_sections else []
        rows = []
        for _ in range(rng.randint(2, 7)):
            labels = [_label(rng, len(records) + len(rows)), rng.choice(PLACES)][:words]
            rows.append([*labels, *(str(rng.randint(1, most)) for _ in names[words:])])
            body.append(Line(rows[-1], marks={rng.randrange(len(names)): rng.choice("12a")} if sometimes(0.1) else {}))
        records, sections = records + rows, sections + [region] * len(rows)
        body += [total(rng.choice(["Subtotal", f"{region} total", f"Total {region}"]), rows)] * has_subtotals
    if sometimes(0.7):
        whole = total(rng.choice(["Total", "Grand Total", "State Total", "TOTAL*", "All counties"]), records)
        body = [whole, *body] if sometimes(0.2) else [*body, *[Line()] * sometimes(0.3), whole]
    lines += body
    if notes := rng.sample(NOTES, rng.randint(0, 2)):
        lines += [*[Line()] * sometimes(), *(Line([note], "note") for note in notes)]
    if sometimes(0.3):
        lines += [Line(), Line(["Table 2. Offices"], "title"), Line(["office", "opened", "manager", "desks"], "header")]
        lines += [Line([place, "2001-05-17", "Lee", str(rng.randint(1, 99))]) for place in rng.sample(PLACES, 3)]
    if sometimes(0.2):
        _add_blank_column(lines, rng.choice([0, words]))
    return Page(lines, names, records, sections if has_sections else None)


def _add_blank_column(lines, at):
    for line in lines:
        if len(line.cells) > at:
            line.cells = [*line.cells[:at], "", *line.cells[at:]]
            line.marks, line.spans = (
                {p + (p >= at): v for p, v in found.items()} for found in (line.marks, line.spans)
            )


def as_csv(lines, rng):
    """As a spreadsheet saves it, with every row as wide as the widest, or as a program writes it."""
    width = max(len(line.cells) for line in lines) * (rng.random() < 0.6)
    rows = ([*line.cells, *[""] * (width - len(line.cells))] for line in lines)
    csv.writer(text := io.StringIO(), delimiter=rng.choice(",;\t")).writerows(rows)
    return text.getvalue().encode()


def as_xlsx(lines, rng):
    import xlsxwriter

    book = xlsxwriter.Workbook(data := io.BytesIO(), {"in_memory": True})
    sheet, raised = book.add_worksheet(), book.add_format({"font_script": 1})
    bold, has_merges = book.add_format({"bold": rng.random() < 0.5}), rng.random() < 0.6
    for row, line in enumerate(lines):
        style = None if line.kind in ("record", "note") else bold
        for place, cell in enumerate(line.cells):
            if place in line.marks:
                sheet.write_rich_string(row, place, cell, raised, line.marks[place])
            elif place in line.spans and has_merges:
                sheet.merge_range(row, place, row, place + line.spans[place] - 1, cell, style)
            elif cell:
                sheet.write(row, place, int(cell) if cell.isdigit() else cell, style)
    book.close()
    return data.getvalue()


def as_html(lines, rng):
    width, has_th, rows = max(len(line.cells) for line in lines), rng.random() < 0.5, []
    for line in lines:
        tag, cells, place = "th" if has_th and line.kind == "header" else "td", [], 0
        while place < width:
            span = width if len(line.cells) == 1 else line.spans.get(place, 1)
            text = html.escape(line.cells[place]) if place < len(line.cells) else ""
            mark = f"<sup>{line.marks[place]}</sup>" if place in line.marks else ""
            cells.append(f"<{tag} colspan={span}>{text}{mark}</{tag}>")
            place += span
        rows.append(f"<tr>{''.join(cells)}</tr>")
    return f"<html><body><table>{''.join(rows)}</table></body></html>".encode()


def as_pdf(lines, rng):
    from reportlab.pdfbase.pdfmetrics import stringWidth
    from reportlab.pdfgen.canvas import Canvas

    gridded = [line.cells for line in lines if sum(map(bool, line.cells)) > 1]
    edges = [40]
    for place in range(max(map(len, gridded))):
        texts = [line.cells[place] for line in lines if place < len(line.cells) and line.kind not in ("title", "note")]
        edges.append(edges[-1] + max(stringWidth(text, "Helvetica-Bold", 9) for text in texts) + 24)
    top = 80 + 14 * len(lines)
    page = Canvas(data := io.BytesIO(), pagesize=(max(400, edges[-1] + 40), top + 40), invariant=True)
    has_bold, has_rules = rng.random() < 0.6, rng.random() < 0.5
    for number, line in enumerate(lines):
        font = "Helvetica-Bold" if has_bold and line.kind not in ("record", "note") else "Helvetica"
        y = top - 14 * number
        for place, cell in enumerate(line.cells):
            size, right = stringWidth(cell, font, 9), edges[place + line.spans.get(place, 1)]
            is_figure = any(row[place : place + 1] and row[place].isdigit() for row in gridded) and line.kind != "title"
            x = (
                (edges[place] + right - size) / 2
                if place in line.spans
                else right - 10 - size
                if is_figure
                else edges[place] + 4
            )
            page.setFont(font, 9)
            page.drawString(x, y, cell)
            if place in line.marks:
                page.setFont(font, 6)
                page.drawString(x + size, y + 3.5, line.marks[place])
        if has_rules and line.kind == "header" and not line.spans:
            page.line(edges[0], y - 4, edges[-1], y - 4)
    page.save()
    return data.getvalue()


WRITERS = {"csv": as_csv, "xlsx": as_xlsx, "html": as_html, "pdf": as_pdf}
