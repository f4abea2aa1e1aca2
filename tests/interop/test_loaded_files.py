"""What other engines' commits and cleanups do to the record of `load --once`, and their Avro."""

import os
from pathlib import Path

import pyarrow as pa
import pytest

from command import Nunatak

FUTURE = "TIMESTAMP '2999-01-01 00:00:00'"


class Loader(Nunatak):
    def __init__(self, folder, warehouse, table):
        super().__init__(folder)
        self.warehouse, self.table = warehouse, table
        self.once = ("load", table, "*.csv", "--once")

    def start(self, *arguments, **options):
        return super().start("--warehouse", self.warehouse, *arguments, **options)

    def load(self, *ids):
        for i in ids:
            self.file(f"{i}.csv", f"id\n{i}\n")
        self.run(*self.once)
        return self.ids(self.table)

    def head(self):
        return self.json("history", self.table)[-1]["snapshot_id"]

    def stored(self, pattern):
        location = self.json("describe", self.table)[0]["location"]
        return sorted(Path(location.removeprefix("file://")).rglob(pattern))


@pytest.fixture
def loader(tmp_path, warehouse, table):
    return Loader(tmp_path, warehouse, table)


def test_sparks_commits_and_cleanup_keep_the_record(loader, spark, table):
    loader.load(1)
    loader.load(2)
    spark.run(f"INSERT INTO {table} VALUES (100)")
    spark.run(f"CALL system.rewrite_data_files('{table}', options => map('rewrite-all', 'true'))")
    spark.run(f"CALL system.expire_snapshots('{table}', {FUTURE})")
    for path in loader.stored("*"):
        os.utime(path, (1e9, 1e9))
    spark.run(f"CALL system.remove_orphan_files('{table}')")
    assert loader.load(3) == [1, 2, 3, 100]


def test_the_record_follows_a_rollback_that_spark_has_expired(loader, spark, table):
    loader.load(1)
    first = loader.head()
    loader.load(2)
    spark.run(f"CALL system.rollback_to_snapshot('{table}', {first})")
    for i in (100, 101):
        spark.run(f"INSERT INTO {table} VALUES ({i})")
    spark.run(f"CALL system.expire_snapshots('{table}', {FUTURE})")
    assert loader.load() == [1, 2, 100, 101]


@pytest.mark.parametrize("keeps_old_metadata", [True, False])
def test_pyiceberg_expires_the_load(loader, pyiceberg, table, keeps_old_metadata):
    loader.load(1)
    # With loads on two branches, the last one says nothing of main.
    loader.run("load", table, loader.file("side.tsv", "id\n7\n"), "--once", "--branch=side")
    load = pyiceberg.catalog.load_table(table).refs()["side"].snapshot_id
    loader.run("sql", f"ALTER TABLE {table} DROP BRANCH side")
    theirs = pyiceberg.catalog.load_table(table)
    for i in (100, 101):
        theirs.append(pa.table({"id": [i]}))
    old = [snapshot.snapshot_id for snapshot in theirs.snapshots()[:-1]]
    theirs.maintenance.expire_snapshots().by_ids(old).commit()
    if not keeps_old_metadata:
        for path in loader.stored("*.metadata.json")[:-1]:
            path.unlink()
        refusal = loader.error(*loader.once)
        assert "cannot tell which files were loaded" in refusal
        pin, known = (f"nunatak.loaded.{i}" for i in (loader.head(), load))
        assert pin in refusal
        assert known in refusal
        theirs.transaction().set_properties({pin: theirs.properties[known]}).commit_transaction()
    assert loader.load(2) == [1, 2, 100, 101]


def test_sparks_avro_files_load(loader, spark, table):
    spark.run(f"""CREATE TABLE {table}_avro USING iceberg
        TBLPROPERTIES ('write.format.default' = 'avro')
        AS SELECT 1 AS id, array('a') AS tags, TIMESTAMP '2024-01-01 08:00:00Z' AS at,
            TIMESTAMP_NTZ '2024-01-01 09:00:00' AS local""")
    loader.run("load", table, *(row["file_path"] for row in loader.json("plan", f"{table}_avro")))
    assert loader.json("scan", table) == loader.json("scan", f"{table}_avro")


@pytest.mark.parametrize(
    ("file_format", "mode"), [("orc", "CORRECTED"), ("parquet", "LEGACY"), ("parquet", "CORRECTED")]
)
def test_sparks_old_dates_load_as_spark_reads_them(loader, spark, table, file_format, mode):
    days = ["0001-01-01", "1000-02-28", "1500-06-01", "1582-10-04", "1582-10-15", "2024-01-01"]
    folder = loader.folder / "out"
    settings = [f"spark.sql.parquet.{kind}RebaseModeInWrite" for kind in ("datetime", "int96")]
    for key in settings:
        spark.session.conf.set(key, mode)
    rows = spark.session.sql(f"""SELECT date(x) AS d, timestamp(x || ' 12:00:00Z') AS t,
        array(date(x)) AS l FROM explode(array({str(days)[1:-1]})) AS days(x)""")
    rows.coalesce(1).write.format(file_format).save(str(folder))
    for key in settings:
        spark.session.conf.unset(key)
    loader.run("load", table, folder)
    loaded = [(row["d"], row["t"][:19], row["l"]) for row in loader.json("scan", table)]
    assert loaded == [(day, f"{day}T12:00:00", [day]) for day in days]
