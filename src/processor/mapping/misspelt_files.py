"""A var_map row whose source_file is mistyped. It would pass for a row of another config's files."""

import re
from collections.abc import Iterator, Sequence

from processor.config.var_map import VarMap
from processor.core.errors import ConfigError
from processor.core.texts import loose
from processor.mapping.lacks import FileLacks

_PLAIN_WORD = re.compile(r"[^\W\d_]{5,}")  # shorter names, and years, differ in one place as a matter of course


def misspelt_source_files(files: Sequence[FileLacks], var_map: VarMap) -> Iterator[ConfigError]:
    """It matches no file, is one slip from a word of a file's path, and that file has the row's column to spare."""
    rows = [(row, row.source_file.text) for row in var_map.rows if row.source_file and row.old_name]
    words = {word for _, word in rows if _PLAIN_WORD.fullmatch(word)}
    unmatched = {word for word in words if not any(word.lower() in file.file.lower() for file in files)}
    for file in files if unmatched else ():
        of_path = re.findall(r"[^\W\d_]+", file.file)
        meant = {word: near for word in unmatched for near in of_path if _is_one_slip(word.lower(), near.lower())}
        spare = set(map(loose, file.unmapped_headers)) if meant else set()
        for row, word in rows if spare else ():
            if word in meant and word in unmatched and loose(row.old_name) in spare:
                unmatched.discard(word)
                yield ConfigError(
                    f'{row.where}: source_file "{word}" matches no file, and {file.file} has the column '
                    f'"{row.old_name}", which no row takes. Write "{meant[word]}", or "(?-i:{word})" if it is meant.'
                )


def _is_one_slip(typed: str, word: str) -> bool:
    """A letter too many or too few, a wrong one, or two that have changed places."""
    if abs(len(typed) - len(word)) > 1:
        return False
    at = next((place for place, pair in enumerate(zip(typed, word, strict=False)) if pair[0] != pair[1]), len(word))
    typed, word = typed[at:], word[at:]
    return word in (typed[1:], typed[1::-1] + typed[2:]) or word[1:] in (typed, typed[1:])
