"""What a catalog holds, as SQLAlchemy's inspector asks for it."""

import re
from typing import Any

from sqlalchemy import Connection, types
from sqlalchemy.engine.default import DefaultDialect
from sqlalchemy.engine.interfaces import (
    ReflectedColumn,
    ReflectedPrimaryKeyConstraint,
    ReflectedTableComment,
)
from sqlalchemy.exc import NoSuchTableError


class IcebergType(types.UserDefinedType[Any]):
    """A type that SQLAlchemy lacks, by its name in SQL, such as "MAP<STRING, INT>"."""

    cache_ok = True

    def __init__(self, name: str) -> None:
        self.name = name

    def get_col_spec(self, **_: Any) -> str:
        """Its name."""
        return self.name


_TYPES: dict[str, types.TypeEngine[Any]] = {
    "BOOLEAN": types.BOOLEAN(),
    "INT": types.INTEGER(),
    "BIGINT": types.BIGINT(),
    "FLOAT": types.FLOAT(24),
    "DOUBLE": types.DOUBLE(),
    "DATE": types.DATE(),
    "TIME": types.TIME(),
    "TIMESTAMP": types.TIMESTAMP(),
    "TIMESTAMPTZ": types.TIMESTAMP(timezone=True),
    "STRING": types.VARCHAR(),
    "UUID": types.UUID(),
    "BINARY": types.BLOB(),
}


def _type_named(name: str) -> types.TypeEngine[Any]:
    if digits := re.fullmatch(r"DECIMAL\((\d+), ?(\d+)\)", name):
        return types.DECIMAL(int(digits[1]), int(digits[2]))
    return _TYPES[name].copy() if name in _TYPES else IcebergType(name)


class ReflectingDialect(DefaultDialect):
    """Reads information_schema, which shows a transaction its own changes."""

    def _get_default_schema_name(self, connection: Connection) -> str:
        return "default"

    def _rows(
        self, connection: Connection, query: str, schema: str | None, table: str | None = None
    ) -> list[Any]:
        given = (schema or self.default_schema_name, *([] if table is None else [table]))
        query += " WHERE table_schema = ?" + ("" if table is None else " AND table_name = ?")
        return list(connection.exec_driver_sql(query + " ORDER BY 1", given))

    def _names(self, connection: Connection, schema: str | None, kind: str) -> list[str]:
        query = "SELECT table_name, table_type FROM information_schema.tables"
        return [name for name, its in self._rows(connection, query, schema) if its == kind]

    def _require(self, connection: Connection, table: str, schema: str | None) -> tuple[str, ...]:
        if not self.has_table(connection, table, schema):
            raise NoSuchTableError(table)
        return (*str(schema or self.default_schema_name).split("."), table)

    def get_schema_names(self, connection: Connection, **_: Any) -> list[str]:
        """The namespaces at every level."""
        query = "SELECT schema_name FROM information_schema.schemata ORDER BY 1"
        return list(connection.exec_driver_sql(query).scalars())

    def get_table_names(
        self, connection: Connection, schema: str | None = None, **_: Any
    ) -> list[str]:
        """A namespace's tables."""
        return self._names(connection, schema, "BASE TABLE")

    def get_view_names(
        self, connection: Connection, schema: str | None = None, **_: Any
    ) -> list[str]:
        """A namespace's views."""
        return self._names(connection, schema, "VIEW")

    def has_table(
        self, connection: Connection, table_name: str, schema: str | None = None, **_: Any
    ) -> bool:
        """Whether a stored table or view has the name."""
        query = "SELECT table_name FROM information_schema.tables"
        return bool(self._rows(connection, query, schema, table_name))

    def get_columns(
        self, connection: Connection, table_name: str, schema: str | None = None, **_: Any
    ) -> list[ReflectedColumn]:
        """Of a table or a view."""
        query = (
            "SELECT ordinal_position, column_name, data_type, is_nullable, column_default, "
            "column_comment FROM information_schema.columns"
        )
        rows = self._rows(connection, query, schema, table_name)
        if not rows:
            raise NoSuchTableError(table_name)
        return [
            ReflectedColumn(
                name=name,
                type=_type_named(kind),
                nullable=nullable == "YES",
                default=None if default is None else "'" + default.replace("'", "''") + "'",
                autoincrement=False,
                comment=comment,
            )
            for _, name, kind, nullable, default, comment in rows
        ]

    def get_view_definition(
        self, connection: Connection, view_name: str, schema: str | None = None, **_: Any
    ) -> str:
        """Its query."""
        query = "SELECT view_definition FROM information_schema.views"
        for (text,) in self._rows(connection, query, schema, view_name):
            return str(text)
        raise NoSuchTableError(view_name)

    def get_table_comment(
        self, connection: Connection, table_name: str, schema: str | None = None, **_: Any
    ) -> ReflectedTableComment:
        """Of a table or a view."""
        parts = self._require(connection, table_name, schema)
        name = ".".join(map(self.identifier_preparer.quote, parts))
        rows = connection.exec_driver_sql(f"SHOW TBLPROPERTIES {name}")
        return {"text": next((value for key, value in rows if key == "comment"), None)}

    def get_pk_constraint(
        self, connection: Connection, table_name: str, schema: str | None = None, **_: Any
    ) -> ReflectedPrimaryKeyConstraint:
        """The table's identifier fields, as they were last committed."""
        name = self._require(connection, table_name, schema)
        catalog = connection.connection.catalog
        keys = []
        if catalog.table_exists(name):
            stored = catalog.load_table(name).schema()
            keys = [f.name for f in stored.fields if f.field_id in stored.identifier_field_ids]
        return {"name": None, "constrained_columns": keys}

    def _none(self, *_: Any, **__: Any) -> list[Any]:
        """Iceberg has none."""
        return []

    get_foreign_keys = get_indexes = get_unique_constraints = get_check_constraints = _none
    get_materialized_view_names = _none
