"""The columns of a table without rules, as far as its lines so far show them."""

from processor.core.structs import Struct
from processor.readers.pdf.lines import Line, Phrase
from processor.readers.pdf.wording import LIST_MARK, YEAR, is_series, is_wording


class Track(Struct):
    """Where a column's texts have lain so far."""

    left: float
    right: float
    values: int = 0
    words: int = 0


class Body:
    """The lines that a table has taken so far."""

    def __init__(self, seed: Line) -> None:
        self.tracks: list[Track] = []
        self.seed = seed
        self.steps: list[float] = []
        self.add(seed)

    @property
    def left(self) -> float:
        return self.tracks[0].left

    @property
    def right(self) -> float:
        return self.tracks[-1].right

    @property
    def pitch(self) -> float:
        """From row to row, which is more than from line to line in a wrapped cell."""
        recent = sorted(self.steps[-12:])
        return recent[len(recent) * 3 // 4] if recent else 1.8 * self.seed.size

    def touched(self, phrase: Phrase) -> list[Track]:
        return [track for track in self.tracks if phrase.left < track.right and phrase.right > track.left]

    def add(self, line: Line) -> None:
        for phrase in line.phrases:
            touched = self.touched(phrase)
            if not touched:
                touched = [Track(phrase.left, phrase.right)]
                self.tracks = sorted(self.tracks + touched, key=lambda track: track.left)
            if len(touched) == 1:
                track = touched[0]
                track.left, track.right = min(track.left, phrase.left), max(track.right, phrase.right)
                track.values += phrase.is_value
                track.words += is_wording(phrase.text)

    def fits(self, line: Line) -> bool:
        touched = [self.touched(phrase) for phrase in line.phrases]
        hits = len({id(tracks[0]) for tracks in touched if len(tracks) == 1})
        bridges = sum(
            len(tracks) > 1 and not phrase.is_value for phrase, tracks in zip(line.phrases, touched, strict=True)
        )
        values = sum(phrase.is_value and bool(tracks) for phrase, tracks in zip(line.phrases, touched, strict=True))
        if bridges:
            return bridges == 1 and (hits >= 3 or values >= 2 or values == 1 and len(self.tracks) > 2)
        return hits * 2 >= len(touched) and (hits >= 2 or values >= 1)

    def has_place_for_value(self, line: Line) -> bool:
        """For a value alone on its line, beside a label that wraps."""
        touched = self.touched(line.phrases[0])
        is_value = len(line.phrases) == 1 and line.phrases[0].is_value and not has_series(line)
        is_placed = len(touched) == 1 and touched[0] is not self.tracks[0] and touched[0].values > 0
        return is_value and is_placed and abs(line.size - self.seed.size) < 0.1 and not YEAR.fullmatch(line.text)

    def is_headed_by(self, line: Line) -> bool:
        """Words, or a series of years, over its columns of values."""
        valued = [track for track in self.tracks[1:] if track.values > track.words]
        worded = [track for track in self.tracks if track not in valued]
        over = [
            phrase
            for phrase in line.phrases
            if any(phrase.overlap(track.left, track.right) > 0 for track in valued)
            or valued
            and phrase.left > self.tracks[0].right
            and not any(phrase.overlap(track.left, track.right) > 0 for track in worded)
        ]
        words = sum(is_wording(phrase.text) for phrase in over)
        return words * 2 > len(over) or has_series(line) and not has_series(self.seed)

    def is_like_seed(self, line: Line) -> bool:
        return self.fits(line) and not self.is_headed_by(line) and line.is_bold == self.seed.is_bold

    def is_crossed_by(self, line: Line) -> bool:
        """As a title or prose does, from its first column on."""
        first = line.phrases[0]
        fullest = max(track.values + track.words for track in self.tracks)
        # The label of a total may stand between two columns, and makes none.
        second = next((track for track in self.tracks[1:] if (track.values + track.words) * 5 > fullest), None)
        return second is not None and first.left < self.tracks[0].right and first.right > second.left


def has_series(line: Line) -> bool:
    texts = [phrase.text for phrase in line.phrases]
    return is_series([text for text in texts[1:] if not is_wording(text)]) or is_series(texts)


def has_values(line: Line) -> bool:
    return any(phrase.is_value for phrase in line.phrases[1:]) and not has_series(line)


def may_be_row(line: Line) -> bool:
    phrases = line.phrases
    if len(phrases) < 2 or line.is_caption_or_note or len(phrases) < 5 and line.has_page_number:
        return False
    is_mark = LIST_MARK.fullmatch(phrases[0].text) or all(word.is_raised for word in phrases[0].words)
    return not (is_mark and len(phrases) == 2 and not phrases[1].is_value)
