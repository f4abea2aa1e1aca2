"""Incremental appends equal Spark's, and the changelog equals the difference of its snapshots."""

import itertools
from collections import Counter
from dataclasses import dataclass

import pyarrow as pa
import pytest

from changelog import CHANGE_COLUMNS, expected_changes
from parallel import at_once
from rows import assert_same_counts, assert_same_rows, row_counts


@dataclass
class Commit:
    snapshot_id: int
    operation: str
    rows: pa.Table


@dataclass
class ChangedTable:
    name: str
    commits: list[Commit]

    def expected(self, start=0, stop=None, key=None):
        """As in Java, ordinals count from 0 and leave out compactions."""
        befores = [None, *(commit.rows for commit in self.commits)]
        pairs = list(zip(befores, self.commits, strict=False))[start:stop]
        pairs = [(before, commit) for before, commit in pairs if commit.operation != "replace"]
        changes = Counter()
        for ordinal, (before, commit) in enumerate(pairs):
            changes += expected_changes(before, commit.rows, ordinal, commit.snapshot_id, key)
        return changes


@pytest.fixture(scope="module", params=["copy-on-write 2", "merge-on-read 2", "merge-on-read 3"])
def changed(request, spark, java):
    mode, version = request.param.split()
    table = f"db.changed_{mode.replace('-', '_')}_{version}"
    spark.run(
        f"CREATE TABLE {table} (id bigint NOT NULL, part int, v string) PARTITIONED BY (part)"
        f" TBLPROPERTIES ('format-version' = '{version}', 'write.delete.mode' = '{mode}',"
        f" 'write.update.mode' = '{mode}')",
        f"ALTER TABLE {table} SET IDENTIFIER FIELDS id",
        f"INSERT INTO {table} SELECT id, id % 3, 'first' FROM range(12)",
        f"DELETE FROM {table} WHERE id = 3",
        f"DELETE FROM {table} WHERE id = 6",  # The same file again.
        f"INSERT INTO {table} SELECT id, id % 3, NULL FROM range(12, 18)",
        f"UPDATE {table} SET v = 'first' WHERE id IN (1, 13)",  # Row 1 stays as it was.
        f"UPDATE {table} SET part = 2 WHERE id = 4",
    )
    theirs = java.table(table)
    upserted = theirs.data_files([{"id": 7, "part": 1, "v": "upserted"}])
    theirs.commit(upserted, theirs.equality_deletes([{"id": i, "part": 1} for i in (4, 7, 10)]))
    spark.run(
        f"DELETE FROM {table} WHERE part = 0",  # Whole files, some of whose rows are gone already.
        f"CALL default.system.rewrite_data_files('{table}', options => map('rewrite-all', 'true'))",
        f"INSERT INTO {table} VALUES (3, 0, 'again')",
        f"DELETE FROM {table} WHERE id = 2",
    )
    commits = [
        Commit(snapshot, theirs.api.snapshot(snapshot).operation(), spark.scan(table, snapshot))
        for snapshot in theirs.snapshot_ids()
    ]
    return ChangedTable(table, commits)


def test_whole_changelog_pairs_updates_by_identifier_fields(nunatak, changed):
    ours = nunatak.arrow("changes", changed.name)

    assert ours.column_names == ["id", "part", "v", *CHANGE_COLUMNS]
    assert_same_counts(row_counts(ours), changed.expected(key="id"))


def test_changelog_without_updates(nunatak, changed):
    ours = nunatak.arrow("changes", changed.name, "--no-updates")

    assert_same_counts(row_counts(ours), changed.expected())


def test_changelog_of_every_range(nunatak, changed):
    def check(ends):
        (i, since), (j, end) = ends
        span = ["--since", since.snapshot_id, "--snapshot", end.snapshot_id]
        ours = nunatak.arrow("changes", changed.name, *span)
        assert_same_counts(row_counts(ours), changed.expected(i + 1, j + 1, "id"), (i, j))

    at_once(check, itertools.combinations(enumerate(changed.commits), 2))


def test_changelog_counts_equal_rows_and_uses_the_latest_schema(nunatak, spark, java, table):
    spark.run(
        f"CREATE TABLE {table} AS SELECT /*+ COALESCE(1) */ * FROM VALUES (1), (1), (2) t(id)",
        f"ALTER TABLE {table} ADD COLUMN v string",
        f"INSERT OVERWRITE {table} VALUES (1, NULL), (2, 'set')",
    )
    first, second = java.table(table).snapshot_ids()

    ours = nunatak.arrow("changes", table, "--since", first, "--no-updates")

    expected = [(1, None, "DELETE"), (2, None, "DELETE"), (2, "set", "INSERT")]
    assert_same_counts(row_counts(ours), Counter((*row, 0, second) for row in expected))


def test_incremental_appends(nunatak, spark, changed):
    snapshots = [commit.snapshot_id for commit in changed.commits]
    for since, end in [(0, 3), (0, None), (3, None), (1, 2)]:
        flags = ["--since", snapshots[since]]
        reader = spark.session.read.option("start-snapshot-id", snapshots[since])
        if end:
            flags += ["--snapshot", snapshots[end]]
            reader = reader.option("end-snapshot-id", snapshots[end])
        theirs = reader.table(changed.name).toArrow()
        assert_same_rows(nunatak.scan(changed.name, *flags), theirs, (since, end))
