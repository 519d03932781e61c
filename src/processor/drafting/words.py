"""What the words of a header or a file's name say."""

import re
import unicodedata
from functools import lru_cache

YEAR = r"(?:19|20)\d\d"
MONTH = (
    "(?i:jan(?:uary?)?|feb(?:ruary?)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    "|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_CODES = re.compile(
    r"(^|_)(id|ids|no|nr|code|cd|key|zip|zipcode|zip\d|postal|postcode|plz|fips|geoid|ssn|ein|phone|fax|pin|apn|acct"
    r"|account|parcel|tract|block|lot|bbl|class|district|precinct|identifier)(_\d+)?$"
    r"|(^|_)(case|parcel|serial|record|account|permit|phone|house|street|apartment|unit|id|license|invoice|order)"
    r"_(num|nbr|number)$"
    r"|^(zip|fips|phone|code_|id_)|(par|case|acct|own|owner|prop|geo|object|unit)(id|no|num)$|^[a-z]+fp(\d\d)?$"
)
_MEASURES = re.compile(
    r"^no$|^(number_of|no_of|n|total|avg|average|mean|median|pct|percent|votes?)_|_(per|in|by|with)_"
)
_ENDING = re.compile(r"(?:nt|nce|ncy|y|ies|ed|ing|ion)$")
_SIGNS = {"%": " pct ", "#": " n ", "<": " under ", ">": " over ", "ß": "ss"}
# Words that a renamed header gains or loses, without coming to mean something else.
_FILLERS = frozenset(["of", "the", "amt", "amount", "count", "number", "num", "name", "value"])


@lru_cache(maxsize=1 << 16)
def snake_case(name: str) -> str:
    plain = "".join(letter for letter in unicodedata.normalize("NFKD", name) if not unicodedata.combining(letter))
    plain = re.sub(r"(?<=\d)\+", " plus ", re.sub(r"#(?=\d+$)", " ", plain))
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", "_", plain.translate(str.maketrans(_SIGNS)))
    return re.sub(r"[\W_]+", "_", spaced).strip("_").lower() or "column"


def names_a_code(name: str) -> bool:
    words = snake_case(name)
    return bool(_CODES.search(words)) and not _MEASURES.search(words)


@lru_cache(maxsize=1 << 16)
def series_of(name: str) -> str:
    """What the names of a series share: `District 01` and `District 02`, or `DEMO_I` and `DEMO_J`."""
    unnumbered = re.sub(rf"\d+|(?<![A-Za-z]){MONTH}(?![A-Za-z])|(?<=_)[A-Za-z]$", " ", name)
    return "_".join(re.findall(r"[^\W_]+", unnumbered)).lower()


def is_respelling(one: str, other: str) -> bool:
    """Whether two headers have the same words, but for abbreviations, endings, years and words that say nothing."""
    if {*one} & {*"%#$"} != {*other} & {*"%#$"}:
        return False
    words, others = _telling_words(one), _telling_words(other)
    if not words or not others:
        return False
    return "".join(words) == "".join(others) or len(words) == len(others) and all(map(_is_same_word, words, others))


@lru_cache(maxsize=1 << 16)
def _telling_words(header: str) -> tuple[str, ...]:
    undated = re.sub(rf"(?<!\d)(?:(?:{MONTH}\W+)?{YEAR}(?:[-/]\d\d(?:\d\d)?)?|\d\d/\d\d)(?!\d)", " ", header)
    return tuple(word for word in snake_case(undated).split("_") if word not in _FILLERS and undated.strip())


def _is_same_word(one: str, other: str) -> bool:
    short, long = sorted((one, other), key=len)
    if short == long or not (short.isalpha() and long.isalpha()):
        return short == long
    is_cut = len(short) >= 3 and long.startswith(short)
    has_other_ending = len(short) >= 6 and _ENDING.sub("", short) == _ENDING.sub("", long)
    lacks_vowels = len(short) >= 2 and short == long[0] + re.sub("[aeiou]", "", long[1:])
    return is_cut or has_other_ending or lacks_vowels
