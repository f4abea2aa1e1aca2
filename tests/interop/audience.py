"""Has every peer that can read a table say what it holds."""

import pyarrow as pa

from peer_limits import can_read
from rows import assert_same_rows, ids


class Audience:
    def __init__(self, catalog, readers):
        self._catalog = catalog
        self._readers = readers

    def metadata(self, table):
        """As PyIceberg parses it."""
        return self._catalog.load_table(table).metadata

    def head(self, table, branch="main"):
        return self.metadata(table).refs[branch].snapshot_id

    def _of(self, table, without):
        metadata = self.metadata(table)
        return [
            (name, reader)
            for name, reader in self._readers.items()
            if name not in without and can_read(name, metadata)
        ]

    def assert_rows(self, table, expected, context="", *, at=None, without=()):
        """`expected` is an Arrow table or its columns. `at` is a snapshot id or a ref's name."""
        for name, reader in self._of(table, without):
            assert_same_rows(reader.scan(table, at), pa.table(expected), f"{name} {context}")

    def assert_ids(self, table, expected, *, at=None, without=()):
        for name, reader in self._of(table, without):
            assert ids(reader.scan(table, at)) == expected, name

    def assert_matches(self, table, expected, *, without=()):
        """`expected` maps each filter to the ids that it selects."""
        for name, reader in self._of(table, without):
            found = reader.matching_ids(table, list(expected))
            assert dict(zip(expected, found, strict=True)) == expected, name
