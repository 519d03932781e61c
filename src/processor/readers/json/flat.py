"""Most large files hold flat records with known keys. Polars reads those on all cores, with no Python objects.

It rewrites fractions, and passes over keys that are new or repeated, so the first are quoted and the others counted.
"""

import re
from collections import deque
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor

import msgspec
import polars as pl

from processor.readers.json.documents import Text

_ANY_OBJECT = msgspec.json.Decoder(msgspec.defstruct("AnyObject", [], gc=False))
# Where this matches inside a text, the record becomes invalid, and is read the other way.
_INEXACT_NUMBER = r'"\s*:\s*(-?[0-9]+[.eE][-+0-9eE]*|-0|-?[0-9]{19,})'
_PLAIN_KEY = re.compile(r'[^"\\:\x00-\x1f]+')


def flat_columns(texts: Sequence[Text], keys: Sequence[str], threads: int) -> pl.DataFrame | None:
    """None unless each record has only plain values, under these keys, once each."""
    if not keys or not all(map(_PLAIN_KEY.fullmatch, keys)):
        return None
    share = -(-len(texts) // threads)
    with ThreadPoolExecutor(threads) as pool:
        parts = list(pool.map(lambda start: _columns(texts[start : start + share], keys), range(0, len(texts), share)))
    read = [part for part in parts if part is not None]
    return pl.concat(read) if len(read) == len(parts) else None


def _columns(texts: Sequence[Text], keys: Sequence[str]) -> pl.DataFrame | None:
    joined = b"\0".join(texts)
    try:
        _validate(texts)
        lines = _with_exact_numbers(joined).replace(b"\n", b" ").replace(b"\0", b"\n")
        columns = pl.read_ndjson(lines, schema=dict.fromkeys(keys, pl.String))
    except (msgspec.DecodeError, pl.exceptions.PolarsError):
        return None
    if columns.height != len(texts) or _has_nested(columns, joined):
        return None
    colons, filled = joined.count(b":"), sum(columns.count().row(0))
    return columns if colons == filled or colons == filled + _other_colons(columns, joined) else None


def _validate(texts: Iterable[Text]) -> None:
    """Polars is more lenient."""
    deque(map(_ANY_OBJECT.decode, texts), maxlen=0)


def _with_exact_numbers(joined: bytes) -> bytes:
    whole = pl.Series([joined]).cast(pl.String)
    if not whole.str.contains(_INEXACT_NUMBER).item():
        return joined
    quoted: bytes = whole.str.replace_all(_INEXACT_NUMBER, '":"$1"').cast(pl.Binary).item()
    _validate(quoted.split(b"\0"))
    return quoted


def _has_nested(columns: pl.DataFrame, joined: bytes) -> bool:
    if b"[" not in joined and joined.count(b"{") == columns.height:
        return False
    return any(columns.select((pl.all().str.starts_with("[") | pl.all().str.starts_with("{")).any()).row(0))


def _other_colons(columns: pl.DataFrame, joined: bytes) -> int:
    """Those inside texts, and those before a written null."""
    in_values = sum(columns.select(pl.all().str.count_matches(":", literal=True).sum()).row(0))
    if not any(columns.null_count().row(0)) or b"null" not in joined:
        return int(in_values)
    records = pl.lit(pl.Series([joined]).cast(pl.String).str.split("\0").explode())
    written_nulls = pl.select(
        records.filter(column.is_null())
        .str.contains(rf'[{{,]\s*"{pl.escape_regex(column.name)}"\s*:\s*null')
        .sum()
        .alias(str(place))
        for place, column in enumerate(columns)
    )
    return int(in_values + sum(written_nulls.row(0)))
