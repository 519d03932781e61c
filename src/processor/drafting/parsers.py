"""The patterns and parser settings with which a run reads just a family's tables."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from processor.core.errors import listed
from processor.drafting.families import Family
from processor.drafting.lining_up import given_headers
from processor.drafting.model import DraftedSetting, Note, Piece, Source
from processor.drafting.paths import escaped
from processor.drafting.reshaping import labels_written_once
from processor.values.spelling import Spelling


class Input(NamedTuple):
    pattern: str
    paths: list[str]
    settings: dict[str, DraftedSetting]
    notes: list[Note]


def inputs_of(family: Family, every_path: Collection[str], decimals: Mapping[Spelling, DraftedSetting]) -> list[Input]:
    """One for each set of files that need the same settings. The largest comes last, and takes new files too."""
    filled: dict[Piece, DraftedSetting] = {}
    for batch in family.batches:
        if fill_down := labels_written_once(batch.pieces):
            filled |= dict.fromkeys(batch.pieces, fill_down)
    by_source: dict[Source, list[Piece]] = {}
    for piece in family.pieces:
        by_source.setdefault(piece.source, []).append(piece)
    alike: dict[str, Input] = {}
    for source, pieces in by_source.items():
        settings = {**source.settings, **_choice(source, pieces), **dict(_shaping(pieces, family, filled))}
        if pieces[0].spelling in decimals:
            settings["decimal"] = decimals[pieces[0].spelling]
        values = repr({name: setting.value for name, setting in settings.items()})
        found = alike.setdefault(values, Input("", [], settings, []))
        found.paths.append(source.path)
        found.notes.extend(note for piece in pieces for note in piece.notes)
    inputs, others = [], dict.fromkeys(every_path)
    for found in sorted(alike.values(), key=lambda found: len(found.paths)):
        for path in found.paths:
            others.pop(path)
        inputs.append(found._replace(pattern=family.template.pattern(found.paths, others)))
    return inputs


def _shaping(
    pieces: Sequence[Piece], family: Family, filled: Mapping[Piece, DraftedSetting]
) -> Iterator[tuple[str, DraftedSetting]]:
    first = pieces[0]
    bare = next((piece for piece in pieces if not piece.has_header), first)
    if headers := given_headers(bare, family):
        why = Note(f"{bare.name} has no header, so it takes that of the other tables", is_doubt=True)
        yield "columns", DraftedSetting(headers, why)
    elif not first.has_header:
        yield (
            "header",
            DraftedSetting("none", Note(f"{first.path} has no header: name its columns in the var_map", True)),
        )
    for name in ("totals", "skip"):
        if found := [piece.settings[name] for piece in pieces if name in piece.settings]:
            regexes = [setting.value for setting in found if isinstance(setting.value, str)]
            value = "|".join(dict.fromkeys(regexes)) if len(regexes) == len(found) else found[0].value
            yield name, DraftedSetting(value, found[0].why._replace(text=f"{first.path}: {found[0].why.text}"))
    if found := [filled[piece] for piece in pieces if piece in filled]:
        yield "fill-down", found[0]
    if unpivot := family.unpivots.get(first):
        yield "unpivot", DraftedSetting(unpivot.regexes, unpivot.why)


def _choice(source: Source, kept: Sequence[Piece]) -> dict[str, DraftedSetting]:
    chosen = set(kept)
    others = [piece for piece in source.pieces if piece not in chosen]
    if not others:
        share_sheets = len({piece.sheet for piece in kept}) < len(kept)
        return {"table": DraftedSetting(".*", Note("all of its tables"))} if share_sheets else {}
    why = Note("the file's other tables are not part of this one")
    sheets, unread = (list(dict.fromkeys(piece.sheet for piece in some)) for some in (kept, others))
    if source.format not in ("pdf", "html") and not {*sheets} & {*unread}:
        return {"sheet": DraftedSetting(_sheet_regex(sheets, unread), Note(f"not {listed(unread, 3)}"))}
    if len(kept) == 1 and kept[0].number < 1000:
        return {"table": DraftedSetting(str(kept[0].number), why)}
    titles = "|".join(dict.fromkeys(escaped(piece.title.rpartition("\n")[2]) for piece in kept))
    if all(piece.title for piece in kept) and not any(re.search(titles, piece.title) for piece in others):
        return {"table": DraftedSetting(titles, why)}
    return {}  # the var_map's names choose


def _sheet_regex(sheets: Sequence[str], unread: Sequence[str]) -> str:
    """Whichever is shorter: the sheets to read, or those not to."""

    def either(names: Sequence[str], rest: Sequence[str]) -> str:
        series = "|".join(dict.fromkeys(re.sub(r"\d+", r"\\d+", escaped(name)) for name in names))
        is_exact = len(names) > 1 and not any(re.fullmatch(series, name) for name in rest)
        return series if is_exact else "|".join(map(escaped, names))

    wanted, unwanted = either(sheets, unread), either(unread, sheets)
    if len(sheets) > 1 and len(unwanted) < len(wanted):
        return f"^(?!({unwanted})$)"
    return f"^({wanted})$" if "|" in wanted else f"^{wanted}$"
