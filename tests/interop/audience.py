"""Has every peer that can read a table say what it holds."""

import pyarrow as pa

from parallel import at_once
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

    def _answers(self, table, ask, without=()):
        metadata = self.metadata(table)
        names = [name for name in self._readers if name not in without and can_read(name, metadata)]
        return zip(names, at_once(lambda name: ask(self._readers[name]), names), strict=True)

    def assert_rows(self, table, expected, context="", *, without=()):
        """`expected` is an Arrow table or its columns."""
        for name, rows in self._answers(table, lambda reader: reader.scan(table), without):
            assert_same_rows(rows, pa.table(expected), f"{name} {context}")

    def assert_ids(self, table, expected, *, at=None):
        """`at` is a snapshot id or a ref's name."""
        for name, rows in self._answers(table, lambda reader: reader.scan(table, at)):
            assert ids(rows) == expected, name

    def assert_matches(self, table, expected):
        """`expected` maps each filter to the ids that it selects."""
        filters = list(expected)
        for name, found in self._answers(table, lambda reader: reader.matching_ids(table, filters)):
            assert dict(zip(filters, found, strict=True)) == expected, name
