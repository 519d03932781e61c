"""Which var_map rows apply to which file."""

from collections.abc import Collection, Iterable, Sequence

from processor.config.code_lists import Code
from processor.config.patterns import Pattern
from processor.config.var_map import Row, VarMap
from processor.core.errors import Mistakes, listed


class Assignment:
    def __init__(self, var_map: VarMap, files: Collection[str]) -> None:
        self._var_map, self._files = var_map, files
        patterns = {row.source_file.text: row.source_file for row in var_map.rows if row.source_file}
        self._matches = {text: pattern.search(files).keys() for text, pattern in patterns.items()}
        self._by_patterns: dict[frozenset[str], tuple[Row, ...]] = {}

    @property
    def skipped(self) -> list[Row]:
        """Rows for files that the run does not read."""
        return [row for row in self._var_map.rows if row.source_file and not self._matches[row.source_file.text]]

    def rows_for(self, file: str) -> tuple[Row, ...]:
        patterns = frozenset(text for text, files in self._matches.items() if file in files)
        if patterns not in self._by_patterns:
            rows = self._var_map.rows
            replaced = {row.new_name for row in rows if row.source_file and row.source_file.text in patterns}
            self._by_patterns[patterns] = tuple(
                row
                for row in rows
                if (row.source_file.text in patterns if row.source_file else row.new_name not in replaced)
            )
        return self._by_patterns[patterns]

    def check(self, mistakes: Mistakes) -> None:
        """A row that misses a file only by case would leave it, unnoticed, to the rows for all files."""
        self._refuse_misses(((row.source_file, row.new_name) for row in self._var_map.rows), mistakes)

    def check_codes(self, codes: Iterable[Code], mistakes: Mistakes) -> None:
        self._refuse_misses(((code.source_file, f"{code.code_list} {code.raw}") for code in codes), mistakes)

    def _refuse_misses(self, rows: Iterable[tuple[Pattern | None, str]], mistakes: Mistakes) -> None:
        """Each row is its source_file and what it gives. A file is not missed if another row gives it the same."""
        patterns: dict[str, Pattern] = {}
        by_subject: dict[str, list[str]] = {}
        for pattern, subject in rows:
            if pattern:
                patterns.setdefault(pattern.text, pattern)
                by_subject.setdefault(subject, []).append(pattern.text)
        matched = {text: pattern.search(self._files).keys() for text, pattern in patterns.items()}
        missed = {
            text: pattern.in_any_case().search(self._files).keys() - matched[text] for text, pattern in patterns.items()
        }
        for texts in dict.fromkeys(map(tuple, by_subject.values())):
            for text in texts:
                if files := sorted(file for file in missed[text] if not any(file in matched[other] for other in texts)):
                    mistakes.add(
                        patterns[text].where,
                        f'source_file "{text}" misses {listed(files, 3)} only by case. Write "(?i){text}" to match in '
                        f'any case, or "(?-i:{text})" if the case is meant.',
                    )


def with_keys(
    rows: Sequence[Row], key: Collection[str], of_the_merge: Sequence[Row], var_map: VarMap
) -> tuple[Row, ...]:
    """A file with no row of its own for a key borrows the other files' rows, and those that they are computed from."""
    covered = {row.new_name for row in rows}
    borrowed: list[Row] = []
    wanted = set(key) - covered
    while wanted:
        found = [row for row in of_the_merge if row.new_name in wanted]
        borrowed += found or [row for row in var_map.rows if row.new_name in wanted]
        covered |= wanted
        wanted = {name for row in found for name in var_map.needs(row)} - covered
    return tuple(sorted((*rows, *borrowed), key=lambda row: row.number))
