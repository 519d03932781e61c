"""Words that a reader of the page does not take for its text: those hidden, and those struck out."""

from bisect import bisect
from collections import defaultdict
from typing import Any

from processor.readers.pdf.drawing import Drawing, Fill
from processor.readers.pdf.glyphs import PageText, Style
from processor.readers.pdf.page import Rule, Word, box_around, upright

_PAPER = (255, 255, 255, 255)
_FAINT = 12  # of 255: colours that differ by less look the same
_MOST_PIXELS = 4000  # along a side of the picture


def hidden_words(page: Any, text: PageText, drawing: Drawing) -> list[Word]:
    """Colours and the order of drawing only raise a suspicion, since there may be clipping. A picture decides."""
    fills_by_height = defaultdict(list)
    for fill in drawing.fills:
        for step in range(int(fill.box.top // 10), int(min(fill.box.bottom, fill.box.top + 5000) // 10) + 1):
            fills_by_height[step].append(fill)
    left, bottom, right, top = page.get_bbox()
    paper = box_around([upright(left, bottom, text.direction), upright(right, top, text.direction)])
    off_page, suspects = [], []
    for word in text.words:
        x, y = word.centre, word.middle
        if word.left > paper.right or word.right < paper.left or not paper.top < y < paper.bottom + word.size:
            off_page.append(word)
            continue
        under = [fill for fill in fills_by_height.get(int(y // 10), ()) if fill.box.holds(x, y)]
        if _may_be_hidden(text.styles[word.run], drawing.order_of_run.get(word.run, 0), under):
            suspects.append(word)
    return off_page + (_without_ink(page, suspects, text) if suspects else [])


def _may_be_hidden(style: Style, order: int, fills: list[Fill]) -> bool:
    if not style.is_painted or fills and fills[-1].order > order:
        return True
    if style.colour is None:
        return False
    ground = fills[-1].colour if fills else _PAPER
    return not style.colour[3] or all(abs(style.colour[n] - ground[n]) < _FAINT for n in range(3))


def _without_ink(page: Any, words: list[Word], text: PageText) -> list[Word]:
    """The unpainted text of a scan that has been through OCR lies over ink, and so is kept."""
    page.set_rotation(0)
    left, bottom, right, top = page.get_bbox()
    scale = min(2.0, _MOST_PIXELS / max(right - left, top - bottom, 1))
    pixels = page.render(scale=scale, grayscale=True, draw_annots=False).to_numpy()
    blank = []
    for word in words:
        is_low = not any(character.isalnum() for character in word.text)  # a stop or a star is outside the middle
        above, below = (0.75, 0.15) if is_low else (0.6, -0.1)
        corners = [(word.left, word.baseline - above * word.size), (word.right, word.baseline + below * word.size)]
        points = (upright(*corner, text.direction) for corner in corners)
        box = box_around((max(0, (x - left) * scale), max(0, (top - y) * scale)) for x, y in points)
        patch = pixels[int(box.top) : int(box.bottom) + 1, int(box.left) : int(box.right) + 1]
        if patch.size and patch.max() - patch.min() < _FAINT:
            blank.append(word)
    return blank


def struck_words(words: list[Word], horizontals: list[Rule]) -> tuple[list[Word], set[Rule]]:
    """Words with a rule through them that begins and ends where text does, and those rules. `horizontals` is sorted."""
    heights = [rule.at for rule in horizontals]
    crossed: dict[Rule, list[Word]] = defaultdict(list)
    for word in words:
        first, stop = (bisect(heights, word.baseline - share * word.size) for share in (0.48, 0.15))
        for rule in horizontals[first:stop]:
            if rule.start < word.left + 0.3 * word.size and word.right - 0.3 * word.size < rule.end:
                crossed[rule].append(word)
    strokes = {rule for rule, struck in crossed.items() if _fits(rule, struck)}
    return [word for rule in strokes for word in crossed[rule]], strokes


def _fits(rule: Rule, words: list[Word]) -> bool:
    """A rule may also strike a whole row, from edge to edge."""
    left, right = min(word.left for word in words), max(word.right for word in words)
    slack = words[0].size
    is_level = max(word.baseline for word in words) - min(word.baseline for word in words) < 0.1 * slack
    is_row = is_level and len(words) > 2 and right - left > 0.6 * (rule.end - rule.start)
    return is_row or left - rule.start < 0.6 * slack and rule.end - right < 0.6 * slack
