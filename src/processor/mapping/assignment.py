"""Which var_map rows apply to which file."""

from collections.abc import Collection, Sequence

from processor.config.var_map import Row, VarMap


class Assignment:
    def __init__(self, var_map: VarMap, files: Collection[str]) -> None:
        self._var_map = var_map
        patterns = {row.source_file.text: row.source_file for row in var_map.rows if row.source_file}
        self._matches = {text: pattern.search(files).keys() for text, pattern in patterns.items()}
        self._by_kind: dict[frozenset[str], tuple[Row, ...]] = {}

    @property
    def skipped(self) -> list[Row]:
        """Rows for files that the run does not read."""
        return [row for row in self._var_map.rows if row.source_file and not self._matches[row.source_file.text]]

    def rows_for(self, file: str) -> tuple[Row, ...]:
        kind = frozenset(text for text, files in self._matches.items() if file in files)
        if kind not in self._by_kind:
            rows = self._var_map.rows
            own = {row.new_name for row in rows if row.source_file and row.source_file.text in kind}
            self._by_kind[kind] = tuple(
                row for row in rows if (row.source_file.text in kind if row.source_file else row.new_name not in own)
            )
        return self._by_kind[kind]


def with_keys(
    rows: Sequence[Row], key: Collection[str], of_the_merge: Sequence[Row], var_map: VarMap
) -> tuple[Row, ...]:
    """A file with no row of its own for a key borrows the other files' rows, and those that they are computed from."""
    own = {row.new_name for row in rows}
    borrowed: list[Row] = []
    wanted = set(key) - own
    while wanted:
        found = [row for row in of_the_merge if row.new_name in wanted]
        borrowed += found or [row for row in var_map.rows if row.new_name in wanted]
        own |= wanted
        wanted = {name for row in found for name in var_map.needs(row)} - own
    return tuple(sorted((*rows, *borrowed), key=lambda row: row.number))
