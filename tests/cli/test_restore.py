"""Going back to an earlier version of a table, or to one that was dropped."""

import pytest

ROWS = [{"id": 1, "name": "a"}]


@pytest.fixture
def lake(nunatak):
    nunatak.run(
        "sql",
        """CREATE NAMESPACE db; CREATE TABLE db.t PARTITIONED BY (name) ORDERED BY (id)
        AS SELECT 1 AS id, 'a' AS name""",
    )
    return nunatak


def _definition(lake):
    described = lake.json("sql", "SHOW CREATE TABLE db.t")[0]
    return next(iter(described.values())).partition("TBLPROPERTIES")[0]


def _last_snapshot(lake):
    return lake.json("history", "db.t")[-1]["snapshot_id"]


@pytest.mark.parametrize("by", ["--snapshot", "--as-of", "VERSION AS OF", "TIMESTAMP AS OF"])
@pytest.mark.parametrize(
    "mistake",
    [
        "CREATE OR REPLACE TABLE db.t AS SELECT 'oops' AS x",
        "CREATE OR REPLACE TABLE db.t (x INT); CREATE OR REPLACE TABLE db.t (id INT, name STRING)",
        "ALTER TABLE db.t DROP PARTITION FIELD name; ALTER TABLE db.t DROP COLUMN name",
    ],
)
def test_rows_come_back_with_their_columns_and_layout(lake, mistake, by):
    definition = _definition(lake)
    [then] = lake.json("sql", "SELECT snapshot_id, committed_at FROM db.t.snapshots")
    version = then["snapshot_id" if by in ("--snapshot", "VERSION AS OF") else "committed_at"]
    lake.run("sql", mistake)
    if by.startswith("--"):
        lake.run("restore", "db.t", by, version)
    else:
        lake.run("sql", f"RESTORE TABLE db.t TO {by} {version!r}")
    assert lake.json("scan", "db.t") == ROWS and _definition(lake) == definition
    lake.run("sql", "INSERT INTO db.t VALUES (2, 'b')")
    assert lake.ids("db.t", "--where", "name = 'b'") == [2]


def test_a_restore_can_be_undone(lake):
    before = _last_snapshot(lake)
    lake.run("sql", "CREATE OR REPLACE TABLE db.t AS SELECT 'new' AS old")
    lake.run("sql", "ALTER TABLE db.t RENAME COLUMN old TO x")
    lake.run(
        "restore", "db.t", *lake.run("restore", "db.t", "--snapshot", before).stderr.split()[-2:]
    )
    assert lake.json("scan", "db.t") == [{"x": "new"}]


@pytest.mark.parametrize(
    "statement",
    [
        "CALL system.set_current_snapshot('db.t', {})",
        "ALTER TABLE db.t REPLACE BRANCH main AS OF VERSION {}",
    ],
)
def test_no_other_way_back_gives_rows_of_nulls(lake, statement):
    before = _last_snapshot(lake)
    lake.run(
        "sql",
        """CREATE OR REPLACE TABLE db.t AS SELECT 1 AS x;
        CREATE OR REPLACE TABLE db.t AS SELECT 5 AS id, 'q' AS name""",
    )
    assert "restore" in lake.error("sql", statement.format(before))
    lake.run("sql", f"ALTER TABLE db.t CREATE BRANCH old AS OF VERSION {before}")
    assert lake.json("scan", "db.t", "--ref", "old") == ROWS


def test_the_table_last_dropped_comes_back(lake):
    lake.run("drop", "db.t")
    lake.run("sql", "CREATE TABLE db.t AS SELECT 2 AS id")
    assert "exists" in lake.error("restore", "db.t")
    assert "RESTORE TABLE db.t" in lake.run("sql", "DROP TABLE db.t").stderr
    lake.run("sql", "RESTORE TABLE db.t")
    assert lake.ids("db.t") == [2]
    assert "nunatak restore db.t" in lake.run("drop", "db.t").stderr
    lake.run("restore", "db.t")
    lake.run("sql", "DROP TABLE db.t PURGE")
    assert len(list(lake.warehouse.rglob("*.parquet"))) == 1


def test_a_dropped_table_outlasts_the_upkeep_of_its_successor(lake):
    last_file = lake.run("drop", "db.t").stderr.split()[-1]
    lake.run("sql", "CREATE TABLE db.t AS SELECT 2 AS id")
    lake.age(days=31)
    lake.run("sql", "CALL system.remove_orphan_files('db.t'); DROP TABLE db.t PURGE")
    assert "purged" in lake.error("restore", "db.t")
    lake.run("register", "db.t", last_file)
    assert lake.json("scan", "db.t") == ROWS


def test_what_cannot_be_restored_says_why(lake):
    assert "remembers no dropped table" in lake.error("restore", "db.other")
    assert "7" in lake.error("restore", "db.t", "--snapshot", 7)
    assert "2001" in lake.error("restore", "db.t", "--as-of", "2001-01-01")
    lake.error("restore", "db.t", "--snapshot", 7, "--as-of", "2001-01-01", code=2)
