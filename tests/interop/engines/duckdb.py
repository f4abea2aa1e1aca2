"""DuckDB's `iceberg_scan`, as a reader."""

from filters import standard_literal
from rows import ids


def _literal(value):
    return f"unhex('{value.hex()}')" if isinstance(value, bytes) else standard_literal(value)


class DuckDB:
    def __init__(self, connection, catalog):
        self._connection = connection
        self._catalog = catalog

    def _source(self, table, at=None):
        loaded = self._catalog.load_table(table)
        snapshot = loaded.refs()[at].snapshot_id if isinstance(at, str) else at  # It has no refs.
        version = f", snapshot_from_id = {snapshot}" if snapshot else ""
        return f"iceberg_scan('{loaded.metadata_location}'{version})"

    def _query(self, statement):
        return self._connection.sql(statement).to_arrow_table()

    def scan(self, table, at=None):
        return self._query(f"FROM {self._source(table, at)}")

    def matching_ids(self, table, filters):
        select = f"SELECT id FROM {self._source(table)}"
        return [ids(self._query(f"{select} WHERE {each.sql(_literal)}")) for each in filters]
