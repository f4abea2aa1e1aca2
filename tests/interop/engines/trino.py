"""Trino, as a reader. This version predates format v3."""

import datetime as dt
from decimal import Decimal

import pyarrow as pa
from pyiceberg.io.pyarrow import schema_to_pyarrow

from filters import standard_literal
from tools.peers.trino import run_once_announced


def _literal(value):
    match value:
        case dt.datetime():
            return f"TIMESTAMP '{value}'"
        case float():
            return f"REAL '{value}'"
        case Decimal():
            return f"DECIMAL '{value:f}'"
    return standard_literal(value)


class Trino:
    def __init__(self, connection, catalog):
        self._connection = connection
        self._catalog = catalog

    def query(self, statement):
        return run_once_announced(self._connection, statement)

    def scan(self, table, at=None):
        """Trino sends plain values, so the table's own schema gives them their Arrow types."""
        loaded = self._catalog.load_table(table)
        schema = schema_to_pyarrow(
            loaded.scan(snapshot_id=at if isinstance(at, int) else None).projection()
        )
        version = "" if at is None else f"FOR VERSION AS OF {at!r}"
        rows = self.query(f"SELECT * FROM {table} {version}")
        return pa.table([[row[i] for row in rows] for i in range(len(schema))], schema=schema)

    def matching_ids(self, table, filters):
        conditions = [each.sql(_literal) for each in filters]
        selects = [f"SELECT {i}, id FROM {table} WHERE {sql}" for i, sql in enumerate(conditions)]
        found = self.query(" UNION ALL ".join(selects))
        return [sorted(row[1] for row in found if row[0] == i) for i in range(len(filters))]
