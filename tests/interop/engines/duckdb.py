"""DuckDB's `iceberg_scan`, as a reader."""

from filters import standard_literal
from rows import ids


def _literal(value):
    return f"unhex('{value.hex()}')" if isinstance(value, bytes) else standard_literal(value)


class DuckDB:
    def __init__(self, connection, catalog):
        self._connection = connection
        self._catalog = catalog

    def _source(self, table):
        return f"iceberg_scan('{self._catalog.load_table(table).metadata_location}')"

    def _query(self, statement):
        return self._connection.sql(statement).to_arrow_table()

    def scan(self, table):
        return self._query(f"FROM {self._source(table)}")

    def matching_ids(self, table, filters):
        select = f"SELECT id FROM {self._source(table)}"
        return [ids(self._query(f"{select} WHERE {each.sql(_literal)}")) for each in filters]
