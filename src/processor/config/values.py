"""The kinds of value that settings take."""

import codecs
import re
import warnings

from processor.config.document import Text
from processor.config.formulas import Formula
from processor.config.rules import Value, refusal
from processor.core.errors import did_you_mean
from processor.core.regexes import Regex

# In double quotes, YAML reads the \n of "data\new" and the \L of "2000\LAND" as one character each.
_ESCAPED = {"\0": "0", "\a": "a", "\b": "b", "\t": "t", "\n": "n", "\v": "v", "\f": "f", "\r": "r"}
_ESCAPED |= {"\x1b": "e", "\x85": "N", "\xa0": "_", "\u2028": "L", "\u2029": "P"}
_BACKSLASHED = str.maketrans({character: "\\" + letter for character, letter in _ESCAPED.items()})

_DATE_DIRECTIVES = {*"YymdebBhjaAHIklMSpPfzFTDRc", ":z", ".f", ".3f", ".6f", "3f", "6f"}
_NO_LIMIT = 1 << 62
_DATE_WORDS = {"yyyy": "%Y", "yy": "%y", "mmmm": "%B", "mmm": "%b", "mm": "%m", "m": "%m", "dd": "%d", "d": "%d"}


def _filled(text: Text) -> Text:
    if not text.strip():
        raise ValueError(text)
    return text


def _as_typed(text: Text) -> Text:
    return Text.at(text.where, _filled(text).translate(_BACKSLASHED))


def compiled(pattern: str, flags: int = 0) -> Regex:
    """Raises re.error only."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return re.compile(str(pattern), flags)
        except (RecursionError, OverflowError) as error:
            raise re.error("too large") from error


def regex(text: str, flags: int = 0) -> Regex:
    try:
        return compiled(text.replace("\b", r"\b"), flags)
    except re.error as error:
        raise refusal(f"It is not a valid regex: {error}. Put \\ before ( ) [ * + ? to mean the character.") from None


def date_format(text: str) -> str:
    """A strftime format; MM/DD/YYYY is taken to mean %m/%d/%Y."""
    if "%" not in text:
        text = re.sub("|".join(_DATE_WORDS), lambda word: _DATE_WORDS[word[0].lower()], text, flags=re.IGNORECASE)
    directives = set(re.findall(r"%[-_0]?(\.?\d?[a-zA-Z]|:z|.?)", text))
    has_year = bool(directives & set("YyFDc"))
    has_half_a_clock = bool(directives & set("HIkl")) != ("M" in directives)
    if text != "excel" and (directives - _DATE_DIRECTIVES or not has_year or has_half_a_clock):
        raise refusal("Write a date format with a year, such as %m/%d/%Y or %Y-%m-%d %H:%M.")
    if directives & set("Il") and not directives & set("pP"):
        raise refusal("A 12-hour clock (%I) needs %p for AM and PM.")
    return str(text)


def whole(least: int, most: int = _NO_LIMIT) -> Value:
    def convert(text: Text) -> int:
        if not least <= (number := int(re.sub(r",(?=\d{3}\b)", "", text))) <= most:
            raise ValueError(text)
        return number

    reach = f"from {least} to {most}" if most < _NO_LIMIT else f"of {least} or more"
    return Value(convert, f"a whole number {reach}", type="integer", minimum=least)


def choice(*names: str) -> Value:
    def convert(text: Text) -> Text:
        if text.lower() not in names:
            raise refusal(did_you_mean(text, names))
        return Text.at(text.where, text.lower())

    return Value(convert, "one of " + ", ".join(names), enum=list(names))


def _flag(text: Text) -> bool:
    return {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}[text.lower()]


def _amount(text: Text) -> float:
    if not 0 <= (number := float(text)) < float("inf"):
        raise ValueError(text)
    return number


def _encoding(text: Text) -> str:
    "".encode(text)  # refuses codecs that are not text encodings, such as zip
    return codecs.lookup(text).name


def file_name(text: str) -> str:
    if not text.strip(". ") or re.search(r'[\\/:*?"<>|\x00-\x1f]', text) or len(text.encode()) > 200:
        raise refusal('It names a file, so keep it short and leave out / \\ : * ? " < > and |.')
    return str(text)


def _column(text: Text) -> Text:
    if re.search(r"[\x00-\x1f]|^\*$|^\^.*\$$", _filled(text)):
        raise ValueError(text)
    return text


ANY_TEXT = Value(lambda text: text, "text", type=["string", "number", "boolean", "null"])
TEXT = Value(_filled, "some text")
COLUMN = Value(_column, "a column's name, on one line")
FILE_NAME = Value(file_name, "a name", type=["string", "number"])
PATTERN = Value(_as_typed, "a pattern")
PATH = Value(lambda text: Text.at(text.where, _as_typed(text).replace("\\", "/")), "a path", type="string")
REGEX = Value(lambda text: regex(_filled(text)), "a regex")
FLAG = Value(_flag, "true or false", type="boolean")
AMOUNT = Value(_amount, "a number of 0 or more", type="number", minimum=0)
ENCODING = Value(_encoding, "an encoding such as utf-8, windows-1252 or cp037", type="string")
DATE_FORMAT = Value(date_format, "a date format such as '%m/%d/%Y'", type="string")
FORMULA = Value(lambda text: Formula.parse(_filled(text), text.where), "a SQL expression")
