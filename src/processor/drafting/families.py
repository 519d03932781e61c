"""Families: files that are the same table in different years or places, with their columns lined up."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

import polars as pl

from processor.core.texts import loose
from processor.drafting.guessing import Survey, overlap, snake_case, survey_column
from processor.drafting.looking import Look
from processor.mapping.columns import likeness

YEAR = r"(?<!\d)(?:19|20)\d\d(?!\d)"


@dataclass(eq=False)
class Member:
    path: str
    columns: dict[str, Survey]
    settings: dict[str, str]  # what its parser needs
    reviews: list[str]

    @property
    def year(self) -> str | None:
        years = set(re.findall(YEAR, self.path))
        return years.pop() if len(years) == 1 else None

    @property
    def stem(self) -> str:
        return snake_case(re.sub(r"\d+", " ", PurePosixPath(self.path).name.split(".")[0]))


@dataclass(eq=False)
class Column:
    """One thing, under whatever header each file gives it."""

    headers: dict[Member, str]
    review: str = ""
    new_name: str = ""

    @property
    def name(self) -> str:
        return list(self.headers.values())[-1]

    @property
    def surveys(self) -> list[Survey]:
        return [member.columns[header] for member, header in self.headers.items()]

    @property
    def sketch(self) -> frozenset[int]:
        return max(self.surveys, key=lambda survey: survey.distinct).sketch


@dataclass(eq=False)
class Family:
    members: list[Member]
    name: str = ""
    columns: list[Column] = field(default_factory=list)


def member_of(look: Look) -> Member | None:
    """A file's largest table, and the others with its header. None if it is no table."""
    if look.reading is None:
        return None
    tables = look.reading.tables
    main = max(tables, key=lambda table: table.cells.height * len(table.header.names))
    alike = [table for table in tables if table.header.names == main.header.names]
    is_prose = look.reading.format in ("csv", "pdf", "html") and look.file.plain_name.suffix.lower() not in (
        ".csv",
        ".tsv",
    )
    if is_prose and (len(main.header.names) < 2 or main.cells.height <= main.sheet.bad_records.height):
        return None
    settings, reviews = {}, []
    if look.layout:
        settings["layout"] = look.layout.name
    if len(alike) < len(tables):
        others = ", ".join(table.sheet.name for table in tables if not any(table is own for own in alike))
        reviews.append(
            f"{look.file.name}: only {', '.join(table.sheet.name for table in alike)} is read, and not {others}"
        )
        if not main.sheet.pages:
            settings["sheet"] = f"^({'|'.join(re.escape(table.sheet.name) for table in alike)})$"
    for found in (found for table in alike for found in table.findings.problems):
        if "is a total" in found["cause"][0]:
            settings["skip"] = r"(?i)^(grand\s+)?totals?\b"
            reviews.append(f"{look.file.name}: its total row is skipped; change `skip` to `totals` to check the sums")
        else:
            reviews.append(f"{look.file.name}, line {found['line'][0]}: {found['cause'][0]}, which will stop the run")
    if len(alike) > 1:
        main.cells = pl.concat([table.cells for table in alike], how="diagonal")
        main.bad_cells = pl.concat([table.bad_cells for table in alike])
    surveys = {name: survey_column(main, place) for place, name in enumerate(main.header.names)}
    return Member(
        look.file.name,
        {name: own for name, own in surveys.items() if own.filled or not re.fullmatch(r"column_\d+", name)},
        settings,
        reviews,
    )


def find_families(members: Sequence[Member]) -> list[Family]:
    families: list[Family] = []
    for member in members:
        scores = [(_kinship(member, family.members[-1]), family) for family in families]
        score, family = max(scores, key=lambda pair: pair[0], default=(0, None))
        if family and score > 0.6:
            family.members.append(member)
        else:
            families.append(Family([member]))
    taken: Counter[str] = Counter()
    for family in families:
        name = Counter(member.stem for member in family.members).most_common(1)[0][0].replace("column", "files")
        taken[name] += 1
        family.name = name if taken[name] == 1 else f"{name}_{taken[name]}"
        family.columns = _lined_up(family.members)
    return families


def _kinship(one: Member, other: Member) -> float:
    names, others = ({loose(name) for name in own.columns} for own in (one, other))
    shared = len(names & others) / max(len(names), len(others), 1)
    if one.stem != other.stem:
        return shared if shared > 0.7 else 0
    # Under one name, a header may change a lot and still be the same table.
    return 0.6 + shared + 0.1 * (len(names) == len(others) and one.stem != "column")


def _lined_up(members: Sequence[Member]) -> list[Column]:
    columns: list[Column] = []
    for member in members:
        fresh = []
        for header in member.columns:
            free = [column for column in columns if member not in column.headers]
            same = [column for column in free if header in column.headers.values()]
            same = same or [
                column for column in free if loose(header) == loose(column.name) and column.name not in member.columns
            ]
            if same:
                same[0].headers[member] = header
            else:
                fresh.append(header)
        pairs = [
            (_resemblance(column, member, header), column, header)
            for column in columns
            if member not in column.headers
            for header in fresh
        ]
        doubts: dict[str, str] = {}
        for (score, reason), column, header in sorted(pairs, key=lambda pair: -pair[0][0]):
            # A file that has both headers shows that they are two things.
            if member in column.headers or header not in fresh or any(header in own.columns for own in column.headers):
                continue
            if score >= 0.8:
                column.review = f'"{header}" in {member.path} is taken to be "{column.name}", by {reason}'
                column.headers[member] = header
                fresh.remove(header)
            elif score >= 0.5:
                doubts.setdefault(
                    header, f'"{header}" in {member.path} may be "{column.name}"; if so, give both one new_name'
                )
        columns += [Column({member: header}, doubts.get(header, "")) for header in fresh]
    return columns


def _resemblance(column: Column, member: Member, header: str) -> tuple[float, str]:
    (earlier, name), survey = list(column.headers.items())[-1], member.columns[header]
    theirs = earlier.columns[name]
    by_name = likeness(name, header)
    if survey.filled and theirs.filled and bool(survey.fits) != bool(theirs.fits) and by_name < 0.9:
        return min(by_name, 0.7), "its name"
    # A few shared values, such as Y and N, prove little.
    by_values = overlap(survey.sketch, theirs.sketch) * (1 if min(survey.distinct, theirs.distinct) > 3 else 0.5)
    in_place = list(earlier.columns).index(name) == list(member.columns).index(header)
    if by_values >= 0.5:
        return 0.4 + 0.8 * by_values + 0.2 * by_name, "its values"
    return max(by_name, 0.5 * in_place) + 0.1 * in_place * (by_name > 0), "its name"
