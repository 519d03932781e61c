"""Settings as messages give them, ready to paste."""

import re
from collections.abc import Iterable

_SPECIAL = re.compile(r"[.^$*+?{}\[\]\\|()]")
_MOST = 60


def pattern_for(texts: Iterable[str], is_whole: bool = False) -> str:
    """A regex for the rows that begin with one of the texts."""
    escaped = [_SPECIAL.sub(r"\\\g<0>", text).replace("\n", r"\n") for text in dict.fromkeys(texts)][:_MOST]
    choices = escaped[0] if len(escaped) == 1 else f"({'|'.join(escaped)})"
    return f"^{choices}{'$' if is_whole else ''}"


def setting_for(name: str, texts: Iterable[str], is_whole: bool = False) -> str:
    return f"`{name}: {quoted(pattern_for(texts, is_whole))}`"


def quoted(text: str) -> str:
    """For YAML."""
    return "'" + text.replace("'", "''") + "'"


def until_or_keep(text: str, doubt: str) -> str:
    """The remedy for a row below the records that may be `doubt`, such as "a note"."""
    return f"If it is {doubt}, give the parser {setting_for('until', [text])}; else {setting_for('keep', [text])}."
