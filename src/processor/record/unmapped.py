"""Texts that no code list has."""

from collections import Counter, defaultdict

import polars as pl

from processor.core.errors import listed
from processor.core.ledger import Findings
from processor.record.model import UnmappedText


def unmapped_texts(findings: Findings) -> list[UnmappedText]:
    """The commonest first."""
    rows_by_file: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for code_list, raw, file, rows in findings.unmapped:
        rows_by_file[code_list, raw][file] += rows
    texts = [
        UnmappedText(code_list=code_list, raw=raw, rows=files.total(), seen_in=listed(files, 3))
        for (code_list, raw), files in rows_by_file.items()
    ]
    return sorted(texts, key=lambda text: (-text.rows, text.code_list, text.raw))


def as_code_list(texts: list[UnmappedText]) -> pl.DataFrame:
    """Ready to fill in. The last two columns are notes."""
    schema = dict.fromkeys(["code_list", "raw", "value", "source_file", "target", "rows", "seen_in"], pl.String)
    rows = [(text.code_list, text.raw, None, None, None, text.rows, text.seen_in) for text in texts]
    return pl.DataFrame(rows, schema | {"rows": pl.Int64}, orient="row")
