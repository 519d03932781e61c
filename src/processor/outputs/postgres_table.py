"""The SQL for a PostgreSQL output. The table is never dropped, so its indexes, views, triggers and grants stay."""

import zlib
from typing import IO, NamedTuple

import polars as pl
from psycopg import Connection
from psycopg.sql import SQL, Composable, Identifier, Literal

from processor.core.errors import ConfigError, listed
from processor.core.limits import MB
from processor.outputs.model import Target


class _Column(NamedTuple):
    type: str
    comment: str | None
    fills_itself: bool  # a default or an identity, which only a user can have added
    dependants: list[str]  # indexes and constraints, which the server would drop with it, unasked


def replace_rows(connection: Connection, staged: Target) -> None:
    """By DELETE, since TRUNCATE would lock readers out, and show those in a transaction an empty table."""
    connection.execute("SELECT pg_advisory_xact_lock(%s)", [zlib.crc32(staged.name.encode())])  # runs take turns
    (schema_name,) = connection.execute("SELECT current_schema()").fetchall()[0]
    table = Identifier(*filter(None, [schema_name, staged.name]))
    if not _exists(connection, table):
        connection.execute(SQL("CREATE TABLE {} ()").format(table))
    references = _drop_references(connection, table)
    connection.execute(SQL("DELETE FROM {}").format(table))
    _fit_columns(connection, table, staged)
    statement = SQL("COPY {} ({}) FROM STDIN (FORMAT csv)").format(table, _names(staged))
    with connection.cursor().copy(statement) as copy, staged.path.open("rb") as file:
        while block := file.read(MB):
            copy.write(block)
    for reference in references:
        connection.execute(reference)
    connection.execute("SET CONSTRAINTS ALL IMMEDIATE")  # or the commit could still fail


def copy_out(connection: Connection, target: Target, sink: IO[bytes]) -> None:
    connection.execute("SET DateStyle = ISO; SET extra_float_digits = 3")
    statement = SQL("COPY {} ({}) TO STDOUT (FORMAT csv, HEADER)").format(Identifier(target.name), _names(target))
    with connection.cursor().copy(statement) as copy:
        for block in copy:
            sink.write(block)


def _names(target: Target) -> Composable:
    return SQL(", ").join(map(Identifier, target.schema))


def _exists(connection: Connection, table: Identifier) -> bool:
    return connection.execute("SELECT to_regclass(%s)", [table.as_string()]).fetchone() != (None,)


def _drop_references(connection: Connection, table: Identifier) -> list[bytes]:
    """Foreign keys to the table would refuse the DELETE, or cascade it. Gives the statements that restore them."""
    keys = connection.execute(
        """SELECT format('ALTER TABLE %%s DROP CONSTRAINT %%I', conrelid::regclass, conname),
                  format('ALTER TABLE %%s ADD CONSTRAINT %%I %%s',
                         conrelid::regclass, conname, pg_get_constraintdef(oid))
           FROM pg_constraint WHERE contype = 'f' AND conparentid = 0 AND confrelid = %s::regclass""",
        [table.as_string()],
    ).fetchall()
    for drop, _ in keys:
        connection.execute(drop.encode())
    return [restore.encode() for _, restore in keys]


def _columns(connection: Connection, table: Identifier) -> dict[str, _Column]:
    rows = connection.execute(
        """SELECT attname, format_type(atttypid, atttypmod), col_description(attrelid, attnum),
                  atthasdef OR attidentity <> '',
                  ARRAY(SELECT DISTINCT pg_describe_object(classid, objid, 0) FROM pg_depend
                        WHERE refclassid = 'pg_class'::regclass AND refobjid = attrelid AND refobjsubid = attnum
                          AND deptype = 'a')
           FROM pg_attribute WHERE attrelid = %s::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum""",
        [table.as_string()],
    )
    return {name: _Column(*facts) for name, *facts in rows}


def _fit_columns(connection: Connection, table: Identifier, target: Target) -> None:
    """Only what has changed is altered: that takes the table's owner, and locks readers out."""
    columns = _columns(connection, table)
    for name, column in columns.items():
        if name not in target.schema and not column.fills_itself:
            if column.dependants:
                raise ConfigError(
                    f"{target.where}: the table {target.name} no longer has the column {name}, which is used in "
                    f"PostgreSQL by {listed(column.dependants)}. Drop that, or map the column. The old rows stay."
                )
            connection.execute(SQL("ALTER TABLE {} DROP COLUMN {}").format(table, Identifier(name)))
    for name, dtype in target.schema.items():
        old, new_type = columns.get(name), _type_name(dtype)
        if old is None or old.type != new_type:
            change = "ALTER TABLE {} ALTER {} TYPE {} USING NULL" if old else "ALTER TABLE {} ADD {} {}"
            connection.execute(SQL(change).format(table, Identifier(name), SQL(new_type)))
        if (description := target.descriptions.get(name)) and description != (old and old.comment):
            connection.execute(
                SQL("COMMENT ON COLUMN {}.{} IS {}").format(table, Identifier(name), Literal(description))
            )


def _type_name(dtype: pl.DataType) -> str:
    """As the server spells it."""
    if isinstance(dtype, pl.Decimal):
        return f"numeric({dtype.precision},{dtype.scale})"
    if dtype.is_numeric():
        return "bigint" if dtype.is_integer() else "double precision"
    if dtype.is_temporal():
        return "date" if dtype == pl.Date else "timestamp without time zone"
    return "boolean" if dtype == pl.Boolean else "text"
