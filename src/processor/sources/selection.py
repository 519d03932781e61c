"""Which files each pattern and group of an operation takes."""

import re
from collections.abc import Collection, Mapping, Sequence

from processor.config.model import Config, FilesInput, Groups, Operation
from processor.config.patterns import Pattern
from processor.core.errors import ConfigError, DataError, Mistakes, listed, shown
from processor.core.ledger import Findings
from processor.core.structs import Struct, field
from processor.sources.matching import Folder, Match


class Selection(Struct, frozen=True):
    matches: list[Match] = field(default_factory=list)
    groups: list[str] = field(default_factory=list)


class Selector(Struct, frozen=True):
    folder: Folder
    findings: Findings
    mistakes: Mistakes

    def select(self, operation: Operation, is_merge: bool) -> Selection:
        taken: set[str] = set()
        by_pattern: list[tuple[FilesInput, list[Match]]] = []
        for given in (given for given in operation.inputs if isinstance(given, FilesInput)):
            with self.mistakes.collecting():
                by_pattern.append((given, self._matches(operation, given, taken)))
        if operation.groups is None:
            return Selection([match for _, matches in by_pattern for match in matches])
        return self._in_groups(operation, operation.groups, by_pattern, is_merge)

    def _matches(self, operation: Operation, given: FilesInput, taken: set[str]) -> list[Match]:
        """Of the files that no earlier pattern has `taken`, to which it adds its own."""
        folder, found = self.folder, given.pattern.search(self.folder.data)
        if not found and not given.parser.optional:
            message = f'the pattern "{given.name}" matches no file in {shown(folder.root)}.'
            self.mistakes.add(given.pattern.where, f"{message} {folder.nearest(given.name)}")
        fresh = [name for name in found if name not in taken]
        if found and not fresh:
            note = f'"{given.name}" reads nothing: earlier patterns of {operation.name} take all its files.'
            self.findings.notes.append(note)
        taken.update(fresh)
        groups, matches = _groups_of(fresh, operation.groups), []
        for name in fresh:
            group, captures = groups.get(name, (None, {}))
            matches.append(folder.match(folder.data[name], given, group, captures | found[name].groupdict()))
        return matches

    def _in_groups(
        self, operation: Operation, groups: Groups, by_pattern: Sequence[tuple[FilesInput, list[Match]]], is_merge: bool
    ) -> Selection:
        found = {match.group for _, matches in by_pattern for match in matches if match.group is not None}
        names = [pattern.text for pattern in groups.patterns] if groups.listed else sorted(found)
        takes_results = len(by_pattern) < len(operation.inputs)
        kept = []
        for given, matches in by_pattern:
            present = {match.group for match in matches if match.group is not None}
            if is_merge and not present and (names or takes_results):
                kept += matches  # a lookup table
                continue
            kept += [match for match in matches if match.group is not None]
            if outside := [match.file.name for match in matches if match.group is None]:
                self.findings.warnings.append(f"{operation.name} does not read {listed(outside)}: outside every group.")
            lacking = [name for name in names if name not in present] if names else [groups.patterns[0].text]
            if lacking and matches and not given.parser.optional:
                self.mistakes.add(
                    given.pattern.where,
                    f'the pattern "{given.name}" matches no file in the group {listed(lacking)}. '
                    f"{self.folder.nearest(lacking[0] + given.name)} If it may be absent, give it {{optional: true}}.",
                )
        if kept and not found and not takes_results:
            message = f"no file of {operation.name} is in any group. Correct `groups`."
            self.mistakes.add(groups.patterns[0].where, message)
        return Selection(kept, names)

    def mind_near_misses(self, config: Config, read: Collection[str]) -> None:
        """Files that a pattern was probably meant to take must not vanish. `read` are those that some pattern takes."""
        data = self.folder.data
        for name, file in data.items():
            if file.fault and file.path.exists():  # a broken archive or a closed folder may hold some
                raise DataError(f"{name}: {file.fault}")
        unread = [name for name in data if name not in read]
        for given in config.file_inputs if unread else ():
            if not (found := given.pattern.search(data)) and not given.parser.optional:
                continue
            any_case = re.compile(given.pattern.readings[0].pattern, re.IGNORECASE)
            if missed := [name for name in unread if name not in found and any_case.search(name)]:
                self._mind_letter_case(given, missed, found)

    def _mind_letter_case(self, given: FilesInput, missed: list[str], found: Mapping[str, object]) -> None:
        def kind(name: str) -> str:
            return self.folder.data[name].suffix

        kinds = set(map(kind, found))
        alike = [name for name in missed if kind(name) in kinds]
        message = (
            f'"{given.name}" does not match {listed(alike or missed, 5)}, only because of letter case. '
            "To read them, start it with (?i)."
        )
        if alike:
            self.mistakes.add(given.pattern.where, f"{message} To leave them out, write it as (?-i:{given.name})")
        else:
            self.findings.notes.append(message)


def _groups_of(names: Sequence[str], groups: Groups | None) -> dict[str, tuple[str, dict[str, str | None]]]:
    found: dict[str, tuple[str, dict[str, str | None]]] = {}
    for pattern in groups.patterns if groups else ():
        searched = Pattern.parse(rf"(?<!\d){pattern.text}(?!\d)", pattern.where) if pattern.text.isdigit() else pattern
        for name, first in searched.search(names).items():
            for match in filter(lambda match: match[0], first.re.finditer(name)):
                group = pattern.text if groups and groups.listed else match[0]
                if found.setdefault(name, (group, match.groupdict()))[0] != group:
                    raise ConfigError(
                        f'{pattern.where}: {name} is in two groups, "{found[name][0]}" and "{group}". '
                        "Make the groups more exact, for example by adding the folder's /."
                    )
    return found
