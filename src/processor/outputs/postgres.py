"""A table in PostgreSQL. Rows are staged as CSV, and replace the old ones by COPY, in one transaction."""

import io
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from processor.core.errors import ConfigError, DataError, Where, hide_credentials, listed
from processor.core.tables import Schema, Table
from processor.outputs.model import Commit, Format, Target
from processor.outputs.stored_types import DATETIME_FORMAT, retyped

if TYPE_CHECKING:
    from psycopg import Connection

_COLUMNS = 1600
_NAME_BYTES = 63  # the server would cut a longer name short
_SYSTEM_COLUMNS = ("cmax", "cmin", "ctid", "tableoid", "xmax", "xmin")
_CONNECT_SECONDS = 30
_LOCK_SECONDS = 60


def shown(target: Target) -> str:
    return f"the table {target.name} in {hide_credentials(target.database or '')}"


class _Writer:
    def __init__(self, target: Target) -> None:
        if len(target.name.encode()) > _NAME_BYTES:
            raise ConfigError(f'{target.where}: a PostgreSQL table\'s name has {_NAME_BYTES} bytes. Shorten "name".')
        _connect(target).close()  # a wrong address is found before the work, not after it
        self._target = target
        self._file = target.path.open("wb", buffering=0)

    def write(self, table: Table) -> None:
        for piece in table.slices():
            frame = piece.frame(self._target.schema)
            self._refuse_nul(frame)
            # Unquoted, an empty text would be null, and \. would end the rows.
            frame.write_csv(
                self._file, include_header=False, quote_style="non_numeric", datetime_format=DATETIME_FORMAT
            )

    def _refuse_nul(self, frame: pl.DataFrame) -> None:
        for column in frame.select(pl.selectors.string().str.contains("\0", literal=True).any()):
            if column[0]:
                raise DataError(
                    f"{self._target.where}: a value of {column.name} holds a NUL character, which PostgreSQL cannot "
                    "store. Clean the column with a formula, or take postgres out of `formats`."
                )

    def close(self) -> None:
        self._file.close()


def _connect(target: Target) -> "Connection":
    import psycopg

    advice = "Check `output.database`, and that PGPASSWORD or ~/.pgpass has the password."
    with _explained(target, advice):
        url = target.database or ""
        timeout = psycopg.conninfo.conninfo_to_dict(url).get("connect_timeout", _CONNECT_SECONDS)
        return psycopg.connect(url, connect_timeout=timeout, client_encoding="utf8")


@contextmanager
def _explained(target: Target, advice: str) -> Iterator[None]:
    import psycopg

    try:
        yield
    except psycopg.Error as error:
        said = ": ".join(filter(None, [error.diag.message_primary, error.diag.message_detail])) or str(error)
        reason = hide_credentials(re.sub(r"\s+", " ", said).strip(". ")[:500])
        kind = DataError if isinstance(error, psycopg.IntegrityError | psycopg.DataError) else ConfigError
        raise kind(f"{target.where}: cannot use {shown(target)}: {reason}. {advice}") from None


@contextmanager
def _transaction(staged: Target, published: Path) -> Iterator[Commit]:
    from processor.outputs.postgres_table import replace_rows

    def commit() -> None:
        with _explained(staged, "Run the config again."):
            connection.commit()

    with closing(_connect(staged)) as connection:
        with _explained(staged, "Its old rows stay. Mend that in the database or the config, and run again."):
            connection.execute(f"SET lock_timeout = '{_LOCK_SECONDS}s'")
            replace_rows(connection, staged)
        yield commit


def _read(target: Target) -> pl.DataFrame:
    from processor.outputs.postgres_table import copy_out

    with closing(_connect(target)) as connection, _explained(target, "Run the config again."):
        copy_out(connection, target, rows := io.BytesIO())
    texts = pl.read_csv(rows.getvalue(), schema=dict.fromkeys(target.schema, pl.String))
    truths = [pl.col(name) == "t" for name, dtype in target.schema.items() if dtype == pl.Boolean]
    return retyped(texts.with_columns(truths), target.schema)


def _check(schema: Schema, where: Where) -> None:
    if not find_spec("psycopg"):
        raise ConfigError(f'{where}: postgres needs a package that is not installed. Run: pip install ".[postgres]"')
    if unfit := [name for name in schema if len(name.encode()) > _NAME_BYTES or name in _SYSTEM_COLUMNS]:
        raise ConfigError(
            f"{where}: PostgreSQL cannot name a column {listed(unfit)}. Its names have up to {_NAME_BYTES} bytes, and "
            f"it keeps {listed(_SYSTEM_COLUMNS)} for itself. Change new_name in the var_map."
        )
    if len(schema) > _COLUMNS:
        raise ConfigError(f"{where}: PostgreSQL holds {_COLUMNS:,} columns. Map fewer, or take it out of `formats`.")


FORMAT = Format(".postgres", _Writer, check=_check, read=_read, transaction=_transaction, is_file=False)
