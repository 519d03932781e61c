"""The drafted config, as commented YAML."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePosixPath

from processor.core.errors import counted, listed
from processor.drafting.families import YEAR, Family, Member
from processor.drafting.keys import Merge


def quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'" if text.isprintable() else json.dumps(text)


def comment(text: str) -> str:
    return "# " + "".join(letter if letter.isprintable() else " " for letter in text)


def pattern_for(members: Sequence[Member], paths: Sequence[str]) -> str:
    """The most general pattern that takes just these files, so that a new year needs no edit."""
    own = {member.path for member in members}

    def escaped(text: str) -> str:
        return re.sub(r"[\\.^$*+?()\[\]{}|]", r"\\\g<0>", text)

    def either(texts: Sequence[str]) -> str:
        texts = list(dict.fromkeys(texts))
        return texts[0] if len(texts) == 1 else f"({'|'.join(texts)})"

    names = [re.sub(r"\d+", r"\\d+", escaped(PurePosixPath(path).name)) for path in sorted(own)]
    suffixes = either([escaped(PurePosixPath(path).suffix) for path in sorted(own)])
    candidates = [
        f"(^|/){either(names)}$",
        f"^{either([re.sub(YEAR, lambda _: '[0-9]{4}', escaped(path)) for path in sorted(own)])}$",
    ]
    candidates.insert(len(set(names)) == 1, f"{suffixes}$")
    exact = f"^{either([escaped(path) for path in sorted(own)])}$"
    return next((text for text in candidates if {path for path in paths if re.search(text, path)} == own), exact)


def _files(family: Family, paths: Sequence[str], optional: bool = False) -> Iterator[str]:
    """A line for each set of its files that need the same settings."""
    by_settings: dict[tuple[tuple[str, str], ...], list[Member]] = {}
    for member in family.members:
        by_settings.setdefault(tuple(member.settings.items()), []).append(member)
    for settings, members in by_settings.items():
        given = [f"{name}: {quoted(value)}" for name, value in settings] + ["optional: true"] * optional
        yield f"      {comment(listed((member.path for member in members), 3))}"
        key, parser = quoted(pattern_for(members, paths)), f"{{{', '.join(given)}}}" if given else "default"
        yield (
            f"      {key}: {parser}" if len(key) < 1000 else f"      ? {key}\n      : {parser}"
        )  # YAML limits plain keys


def operations(
    families: Sequence[Family], merge: Merge | None, paths: Sequence[str], reviews: list[str]
) -> Iterator[str]:
    results = []
    if merge:
        yield from _merge(merge, paths, reviews)
        results.append("merged")
    rest = [family for family in families if not merge or family not in merge.families]
    if len(rest) + len(results) > 1:
        reviews.append(
            f"no key ties {listed(family.name for family in rest)} to the other files, so they are stacked with them"
        )
        yield f"  {comment('REVIEW: ' + reviews[-1])}"
    if rest:
        yield "  stacked:\n    type: append  # one under another, by column name\n    files:"
        yield from (f"      {name}: default" for name in results)
        yield from (line for family in rest for line in _files(family, paths))


def _merge(merge: Merge, paths: Sequence[str], reviews: list[str]) -> Iterator[str]:
    groups = f"    groups: '{YEAR}'  # each year by itself; a new year needs no edit"
    years = {member.year for family in merge.families for member in family.members} - {None}
    inputs: dict[Family, list[str]] = {}
    for family in merge.families:
        own = Counter(member.year if merge.by_year else None for member in family.members)
        is_dated = merge.by_year and None not in own
        if max(own.values()) == 1 and len({str(member.settings) for member in family.members}) == 1:
            inputs[family] = list(_files(family, paths, is_dated and set(own) != years))
            continue
        yield f"  all-{family.name}:\n    type: append" + (f"\n{groups}" if is_dated else "") + "\n    files:"
        yield from _files(family, paths, is_dated)
        inputs[family] = [f"      all-{family.name}: default"]
    key = [twins[merge.families[0]].new_name for twins in merge.key]
    yield (
        "  merged:\n    type: merge  # side by side, matching rows on the key"
        + (f"\n{groups}" if merge.by_year else "")
        + "\n    files:"
    )
    for family, lines in inputs.items():
        if merge.repeats(family):
            reviews.append(f"{family.name} has several rows for some {key[0]}, which repeats the other tables' rows")
            yield f"      {comment('REVIEW: ' + reviews[-1])}"
        yield from lines
    yield f"    key: [{', '.join(map(quoted, key))}]  # unique in {merge.families[0].name}, and found in the others"
    yield "    join-type: outer  # drops nothing; left keeps only the first table's rows"


def config_text(
    name: str, paths: Mapping[str, str], body: Sequence[str], left_out: Sequence[str], reviews: Sequence[str]
) -> str:
    lines = ["# Drafted by `processor init`. It runs as it is; look at each REVIEW, here and in the var_map."]
    lines += [comment(f"REVIEW: {text}") for text in reviews]
    if left_out:
        lines += [
            comment(f"{counted(len(left_out), 'file')} left out:"),
            *(comment(f"  {text}") for text in left_out[:50]),
        ]
    lines += [f"name: {quoted(name)}", *(f"{key}: {quoted(path)}" for key, path in paths.items()), "operations:", *body]
    return "\n".join([*lines, "output:", "  path: output", "  formats: [csv, parquet]", ""])
