"""Decide which of a folder's tables make the one table, and how."""

from collections.abc import Iterator, Sequence

from processor.config.var_map import Row, VarMap
from processor.core.errors import counted, listed
from processor.core.structs import Struct
from processor.core.texts import loose
from processor.drafting.aggregates import mark_aggregates
from processor.drafting.codebooks import descriptions_in, headers_of
from processor.drafting.decimal_marks import settle_decimal_marks
from processor.drafting.families import Family, kindred, name_families
from processor.drafting.inventory import is_documentation
from processor.drafting.keys import Merge, find_merge
from processor.drafting.lining_up import line_up
from processor.drafting.model import DraftedSetting, Note, Omission, Piece, SetAside, Source
from processor.drafting.naming import name_columns
from processor.drafting.odd_shapes import mark_odd_shapes
from processor.drafting.repeats import other_formats, repeats_in
from processor.drafting.words import snake_case
from processor.values.spelling import Spelling

_LARGEST_ASIDE = 0.5  # of the main table's size: a table that is larger is data, whatever its name


class Proposal(Struct, kw_only=True):
    merge: Merge
    omissions: list[Omission]
    decimals: dict[Spelling, DraftedSetting]
    borrowed: dict[str, Row]  # the rows of another var_map, by the new names that were taken from them


def propose(sources: Sequence[Source], like: VarMap, may_merge: bool = True) -> Proposal | None:
    """None if no file has a record."""
    pieces, asides = _candidates(sources)
    if not pieces:
        return None
    _take_header_files(pieces, asides)
    for repeat in list(other_formats(pieces)):
        asides.append(repeat)
        pieces.remove(repeat.pieces[0])
    families, descriptions = _families(pieces, asides)
    for family in families:
        line_up(family)
    largest = max(families, key=lambda family: family.size)
    merge = find_merge(families) if may_merge else Merge(largest, (), ())
    asides += [_unjoined(family, merge, may_merge) for family in families if family not in merge.families]
    decimals: dict[Spelling, DraftedSetting] = {}
    for family in merge.families:
        decimals |= settle_decimal_marks(family)
        for column in family.columns:
            column.label = column.label or descriptions.get(loose(column.header), "")
    borrowed = name_columns(merge, like)
    mark_aggregates(merge.main)
    for family in merge.families:
        mark_odd_shapes(family)
    omissions = [omission for aside in asides for omission in _omissions(aside)]
    return Proposal(merge=merge, omissions=omissions, decimals=decimals, borrowed=borrowed)


def _candidates(sources: Sequence[Source]) -> tuple[list[Piece], list[SetAside]]:
    pieces, asides = [], []
    for source in sources:
        if source.format == "xml" and len(source.pieces) > 1:  # the reader gives the likeliest record first
            why = f'other kinds of element than "{source.pieces[0].sheet}". To read one instead, name it in `sheet`'
            asides.append(SetAside(source.pieces[1:], Note(why)))
        pieces += _record_tables(source)
    pieces = [piece for piece in pieces if piece.cells.width]
    return (pieces if any(piece.rows for piece in pieces) else []), asides


def _record_tables(source: Source) -> list[Piece]:
    if source.format == "xml":
        return source.pieces[:1]
    lists = [piece for piece in source.pieces if piece.rows > 1]
    return lists if source.format == "json" and lists else source.pieces  # not the object around its lists


def _take_header_files(pieces: list[Piece], asides: list[SetAside]) -> None:
    """A file of just a header names the columns of files that have none."""
    for header in [piece for piece in pieces if not piece.rows and len(piece.source.pieces) == 1]:
        names = header.cells.columns
        bare = [piece for piece in pieces if not piece.has_header and piece.cells.width == len(names) > 2]
        for piece in bare:
            piece.cells, piece.has_header = piece.cells.rename(dict(zip(piece.cells.columns, names, strict=True))), True
            why = Note(f"it has no header, and {header.path} is a header of as many columns")
            piece.source.settings["columns"] = DraftedSetting(names, why)
        if bare:
            pieces.remove(header)
            asides.append(SetAside([header], Note("the header of other files")))


def _families(pieces: Sequence[Piece], asides: list[SetAside]) -> tuple[list[Family], dict[str, str]]:
    """Also the descriptions that codebooks give. What is no family's goes to `asides`."""
    groups = sorted(kindred(pieces), key=lambda group: (_is_called_documentation(group), -Family(group).size))
    families: list[Family] = []
    descriptions: dict[str, str] = {}
    empty: list[Piece] = []
    headers = [headers_of(group) for group in groups[:20]]
    for number, group in enumerate(groups):
        others = set().union(*headers[:number], *headers[number + 1 :])
        found = [descriptions_in(piece, others) for piece in group[:10]] if others else [None]
        if all(each is not None for each in found) and (families or number + 1 < len(groups)):
            descriptions |= {name: text for each in found for name, text in (each or {}).items()}
            asides.append(SetAside(group, Note("a codebook, from which the descriptions are taken")))
        elif not any(piece.rows for piece in group):
            empty += group
        elif families and _is_called_documentation(group):
            is_large = Family(group).size > max(2000, _LARGEST_ASIDE * families[0].size)
            asides.append(SetAside(group, Note("documentation, by its name", is_doubt=is_large)))
        else:
            families.append(_without_repeats(group, asides))
    asides.append(SetAside(empty, Note("no records")))
    name_families(families)
    return families, descriptions


def _is_called_documentation(group: Sequence[Piece]) -> bool:
    return all(
        is_documentation(piece.path) or len(piece.source.pieces) > 1 and is_documentation(piece.sheet)
        for piece in group
    )


def _without_repeats(group: Sequence[Piece], asides: list[SetAside]) -> Family:
    repeats = repeats_in(group)
    asides += repeats
    gone = {piece for repeat in repeats for piece in repeat.pieces}
    family = Family([piece for piece in group if piece not in gone])
    sheets = {piece.sheet for piece in family.pieces}
    for summary in (repeat.pieces[0] for repeat in repeats if repeat.is_summary):
        if len(sheets) > 1 and sheets <= set(summary.cells.to_series().to_list()):  # it says what the sheets are
            family.sheet_name = snake_case(summary.cells.columns[0])
    return family


def _unjoined(family: Family, merge: Merge, may_merge: bool) -> SetAside:
    table = f"another table, with {counted(family.rows, 'row')} of {listed(family.pieces[0].cells.columns, 4)}"
    if not may_merge:
        why = f"{table}. A merge was tried, and stopped the run"
    elif family in merge.children:
        why = f"{table}. It has several rows for one of {merge.main.name}, so a merge would repeat those"
    else:
        why = f"{table}. No key was found that ties it to {merge.main.name}"
    return SetAside(family.pieces, Note(f"{why}. To draft it, run init on a folder of its own", is_doubt=True))


def _omissions(aside: SetAside) -> Iterator[Omission]:
    by_source: dict[Source, list[Piece]] = {}
    for piece in aside.pieces:
        by_source.setdefault(piece.source, []).append(piece)
    for source, pieces in by_source.items():
        tables = listed((piece.place for piece in pieces), 3) if len(pieces) < len(source.pieces) else ""
        yield Omission(source.path, aside.why.text, aside.why.is_doubt, tables)
