"""Tables whose columns are divided by vertical rules."""

from bisect import bisect, bisect_left
from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from processor.readers.model import Row
from processor.readers.pdf.extract import Page, Rule, Word
from processor.readers.pdf.lines import Line, Piece, is_heading, is_number, joined, numeric_columns, pitch


def ruled_pieces(page: Page, lines: list[Line]) -> list[Piece]:
    snapped = _snapped(page.verticals)
    crossing = [
        frozenset(rule.at for rule in snapped if rule.start - 1 <= line.middle <= rule.end + 1) for line in lines
    ]
    free, pieces = [True] * len(lines), []
    tried: set[frozenset[float]] = set()
    while shapes := Counter(
        own for own, ok in zip(crossing, free, strict=True) if ok and len(own) > 2 and own not in tried
    ):
        shape = max(shapes, key=lambda own: shapes[own] * len(own))
        tried.add(shape)
        inside = [ok and len(own & shape) >= max(2, 0.8 * len(own)) for own, ok in zip(crossing, free, strict=True)]
        grid = _Grid(sorted(shape), page, [line for line, own in zip(lines, crossing, strict=True) if own == shape])
        if grid.hides_columns():
            continue
        # A row at a page break, or a total, may have no rules of its own.
        for order, step in ((range(1, len(lines)), -1), (range(len(lines) - 2, -1, -1), 1)):
            for n in order:
                if free[n] and not inside[n] and inside[n + step] and len(crossing[n] - shape) < 2:
                    inside[n] = grid.takes(lines[n], lines[n + step])
        for is_in, run in groupby(range(len(lines)), inside.__getitem__):
            members = list(run)
            if is_in and any(crossing[n] == shape for n in members):
                pieces.append(grid.piece([lines[n] for n in members], [crossing[n] for n in members]))
                for n in members:
                    free[n] = False
    return [piece for piece in pieces if piece.rows or piece.header]


def _snapped(rules: Sequence[Rule]) -> list[Rule]:
    """Rules that are all but in line, such as the halves of a double rule, get one position."""
    snapped: list[Rule] = []
    for rule in sorted(rules):
        snapped.append(rule._replace(at=snapped[-1].at) if snapped and rule.at - snapped[-1].at < 3.5 else rule)
    return snapped


class _Grid:
    def __init__(self, rules: list[float], page: Page, typical: list[Line]) -> None:
        self.typical, self.pitch = typical, pitch(typical)
        top, bottom = typical[0].middle, typical[-1].middle
        self.horizontals = _snapped(page.horizontals)
        within = [rule for rule in self.horizontals if top - self.pitch < rule.at < bottom + self.pitch]
        # Without an outer border, there is a column beyond the outermost rule.
        left = min((word.left for line in typical for word in line.words), default=rules[0])
        right = max((word.left for line in typical for word in line.words), default=rules[-1])
        before = sum(line.words[0].right < rules[0] for line in typical)
        after = sum(line.phrases[-1][0].left > rules[-1] for line in typical)
        if before * 3 > len(typical) or before and any(rule.start <= left for rule in within):
            rules = [left - 1, *rules]
        if after * 3 > len(typical) or after and any(rule.end >= right for rule in within):
            rules = [*rules, max(word.right for line in typical for word in line.words) + 1]
        # A frame around the border makes no column.
        while len(rules) > 3 and rules[1] < left and rules[1] - rules[0] < 12:
            rules = rules[1:]
        while len(rules) > 3 and rules[-2] > right and rules[-1] - rules[-2] < 12:
            rules = rules[:-1]
        self.rules = rules
        self.numeric = numeric_columns([self.cells(line) for line in typical])

    def _place(self, x: float) -> int:
        return min(max(bisect(self.rules, x) - 1, 0), len(self.rules) - 2)

    def _words(self, line: Line) -> list[list[Word]]:
        cells: list[list[Word]] = [[] for _ in self.rules[1:]]
        for phrase in line.phrases:
            # Text that overflows its cell runs through a rule, and still belongs where it began.
            overflows = any(self._place(word.left + 1.5) < self._place(word.right - 1.5) for word in phrase)
            for word in phrase:
                is_text = overflows and not is_number(joined(phrase))
                cells[self._place(phrase[0].left + 1.5 if is_text else (word.left + word.right) / 2)].append(word)
        return cells

    def cells(self, line: Line) -> list[str]:
        return [joined(words) for words in self._words(line)]

    def hides_columns(self) -> bool:
        """Whether the rules divide only groups of columns, or frame the page."""
        crowded: Counter[int] = Counter()
        for line in self.typical:
            places = Counter(self._place(phrase[0].left + 1) for phrase in line.phrases if is_number(joined(phrase)))
            crowded.update(place for place, numbers in places.items() if numbers > 1)
        return max(crowded.values(), default=0) * 2 > len(self.typical)

    def takes(self, line: Line, neighbour: Line) -> bool:
        cells = self.cells(line)
        numbers = sum(is_number(cells[place]) for place in self.numeric)
        fits = all(self._place(word.left + 1.5) == self._place(word.right - 1.5) for word in line.words)
        is_row = numbers * 2 >= len(self.numeric) and sum(map(bool, cells)) * 2 >= max(4, len(cells))
        return fits and is_row and abs(line.baseline - neighbour.baseline) < 2.2 * self.pitch

    def _cuts(self, place: int) -> list[float]:
        """The heights at which one column is ruled."""
        x = (self.rules[place] + self.rules[place + 1]) / 2
        return sorted({rule.at for rule in self.horizontals if rule.start <= x <= rule.end})

    def piece(self, lines: list[Line], crossing: list[frozenset[float]]) -> Piece:
        width = len(self.rules) - 1
        cuts = [self._cuts(place) for place in range(width)]
        shared = sorted(at for at, columns in Counter(at for own in cuts for at in own).items() if columns * 2 >= width)
        cells = {line.number: self.cells(line) for line in lines}
        groups: list[list[Line]] = []
        for _, run in groupby(lines, lambda line: bisect_left(shared, line.middle)):
            groups += self._records(list(run), cells, len(lines))
        rows = [Row(group[0].number, _stacked([cells[line.number] for line in group])) for group in groups]

        headed = [n for n, row in enumerate(rows[:6]) if is_heading(row.cells, self.numeric)]
        first_numbers = next(
            (n for n, row in enumerate(rows) if n not in headed and any(is_number(row.cells[p]) for p in self.numeric)),
            len(rows),
        )
        depth = max((n + 1 for n in headed if n < first_numbers), default=0)
        piece = Piece(lines, rows[depth:])
        rules_of = {line.number: own for line, own in zip(lines, crossing, strict=True)}
        for group in groups[:depth]:
            if all(len(rules_of[line.number]) <= 2 and len(line.phrases) == 1 for line in group):
                piece.titles += group
            else:
                piece.header.append(_stacked([self._spread(line, rules_of[line.number]) for line in group]))
        self._lift_tall_cells(piece.rows, groups[depth:], cuts)
        return piece

    def _records(self, band: list[Line], cells: dict[int, list[str]], table_lines: int) -> list[list[Line]]:
        """Between two rules is one record with wrapped text, or several records that no rules divide."""
        full = [line for line in band if sum(map(bool, cells[line.number])) * 10 >= 7 * (len(self.rules) - 1)]
        if any(sum(is_number(cells[line.number][place]) for line in band) > 1 for place in self.numeric):
            starts = [
                line for line in band if line in full or any(is_number(cells[line.number][p]) for p in self.numeric)
            ]
        elif len(full) > 2 and len(band) * 2 > table_lines:
            starts = [line for line in band if line in full or cells[line.number][0]]
        else:
            return [band]
        records: list[list[Line]] = []
        for line in band:
            if line in starts or not records:
                records.append([])
            records[-1].append(line)
        return records

    def _spread(self, line: Line, rules: frozenset[float]) -> list[str]:
        """A heading over several columns, with no rules between them, belongs to each."""
        cells = self.cells(line)
        # A rule that runs through a heading's words was painted over.
        words = [
            (word, after) for phrase in line.phrases for word, after in zip(phrase, [*phrase[1:], None], strict=True)
        ]
        covered = [
            (
                word.left + 1,
                after.left + 1
                if after and after.left - word.right < 0.33 * word.size and after.text[0].isalpha()
                else word.right - 1,
            )
            for word, after in words
        ]
        shown = {
            at
            for at in (rules if len(rules) > 2 else self.rules)
            if not any(left < at < right for left, right in covered)
        }
        edges = [0, *(n for n, at in enumerate(self.rules[1:-1], 1) if at in shown), len(cells)]
        for first, stop in zip(edges, edges[1:], strict=False):
            own = [word for word in line.words if first <= self._place((word.left + word.right) / 2) < stop]
            if own and len(Line(0, 0, own).phrases) == 1:
                cells[first:stop] = [joined(own)] * (stop - first)
        return cells

    def _lift_tall_cells(self, rows: list[Row], groups: list[list[Line]], cuts: list[list[float]]) -> None:
        """The text of a cell that spans several rows goes in the first, where `fill-down` finds it."""
        for place, own in enumerate(cuts):
            bands = [bisect_left(own, group[0].middle) for group in groups]
            for band, run in groupby(range(len(rows)), bands.__getitem__):
                spanned = list(run)
                filled = [n for n in spanned if rows[n].cells[place]]
                texts = [rows[n].cells[place] for n in filled]
                is_one_text = filled and len(filled) < len(spanned) and filled[-1] - filled[0] < len(filled) <= 3
                is_boxed = 0 < band < len(own) and any(
                    sum(own[band - 1] < at < own[band] for at in other) for other in cuts
                )
                if is_boxed and is_one_text and not any(map(is_number, texts)):
                    for n in spanned:
                        cells = list(rows[n].cells)
                        cells[place] = " ".join(texts) if n == spanned[0] else ""
                        rows[n] = Row(rows[n].line, cells)


def _stacked(lines: Sequence[Sequence[str]]) -> list[str]:
    return [" ".join(filter(None, parts)) for parts in zip(*lines, strict=True)]
