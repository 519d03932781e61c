"""Map all the tables of one file, settle what they leave open, and stack them."""

from collections.abc import Mapping, Sequence

import polars as pl

from processor.config.var_map import Row
from processor.core.ledger import Account, Findings
from processor.core.structs import replace
from processor.core.tables import SHEET, Table, repeated
from processor.mapping.columns import Mapped, map_table
from processor.mapping.derive import derive
from processor.mapping.evidence import FileEvidence, Settlement, refuse_unclear, settled_by_file
from processor.mapping.rows import Mapper
from processor.readers.model import Request, TextTable
from processor.table_finder.reading import Reading


def map_file(
    reading: Reading,
    request: Request,
    rows: Sequence[Row],
    constants: Mapping[str, str | None],
    mapper: Mapper,
    key: Sequence[str],
) -> Mapped:
    """Formulas whose columns the file lacks are left waiting, but for those of `key`.

    Raises UnsettledError, with the file's evidence, where two readings fit the whole file. A portion's evidence
    is left for the caller to weigh with the others'.
    """
    texts = [replace(text, cells=text.cells.clear()) if request.head_only else text for text in reading.tables]
    for text in texts:
        enter_table(mapper.account, mapper.findings, text, len(texts) > 1)

    def attempt(number: int, settled: Settlement) -> Mapped:
        apart = replace(mapper, account=Account(), findings=Findings(), settled=settled)  # it may be thrown away
        return map_table(texts[number], number, rows, constants, apart, request)

    parts = [attempt(number, mapper.settled) for number in range(len(texts))]
    settlement, choices = settled_by_file([choice for part in parts for choice in part.evidence.choices])
    for number in {column.table for column in settlement}:
        parts[number] = attempt(number, {**mapper.settled, **settlement})
    evidence = FileEvidence(
        file=request.file.name,
        choices=choices,
        years=[years for part in parts for years in part.evidence.years],
        scales=[scale for part in parts for scale in part.evidence.scales],
        testimonies=parts[0].evidence.testimonies,
    )
    refuse_unclear(evidence)
    for text, part in zip(texts, parts, strict=True):
        if len(texts) > 1:
            part.table = part.table.with_columns([repeated(SHEET, text.sheet.name or None, part.table.height)])
        part.table = derive(part.table, part.mapper, key)
        mapper.account.absorb(part.mapper.account)
        mapper.findings.absorb(_with_places(part.mapper.findings, text, len(texts) > 1))
    return _stacked(parts, mapper, evidence)


def enter_table(account: Account, findings: Findings, text: TextTable, is_one_of_several: bool) -> None:
    """What the table finder has counted and found goes to the table's file."""
    account.rows_in += text.account.rows_in
    account.rows_out += text.account.rows_out
    account.absorb(text.account)
    findings.absorb(_with_places(text.findings, text, is_one_of_several))


def _with_places(findings: Findings, text: TextTable, is_one_of_several: bool) -> Findings:
    if not findings.problems:
        return findings
    return replace(
        findings, problems=[_placed(found, text, is_one_of_several) for found in findings.problems if found.height]
    )


def _stacked(parts: Sequence[Mapped], mapper: Mapper, evidence: FileEvidence) -> Mapped:
    frames = (part.table.frame() for part in parts)
    return Mapped(
        table=parts[0].table if len(parts) == 1 else Table.of(pl.concat(frames, how="diagonal_relaxed")),
        mapper=mapper,
        evidence=evidence,
        held={name for part in parts for name in part.held},
        origins={name: origin for part in parts for name, origin in part.origins.items()},
        descriptions={name: label for part in parts for name, label in part.descriptions.items()},
        lacks=[lack for part in parts for lack in part.lacks],
        unmapped_headers=[header for part in parts for header in part.unmapped_headers],
    )


def _placed(found: pl.DataFrame, text: TextTable, is_one_of_several: bool) -> pl.DataFrame:
    """A line number alone is no help in a PDF, or among several sheets."""
    if pages := text.sheet.pages:
        index = pl.Series(list(pages.values())).search_sorted(found["line"].fill_null(1), "right").cast(pl.Int64) - 1
        place = pl.lit("page " + pl.Series(list(pages)).gather(index.clip(0)).cast(pl.String))
    elif is_one_of_several:
        place = pl.when(~pl.col("detail").fill_null("").str.contains("of sheet")).then(
            pl.lit(f'sheet "{text.sheet.name}"')
        )
    else:
        return found
    return found.with_columns(
        detail=pl.concat_str("detail", place, separator="; ", ignore_nulls=True).replace("", None)
    )
