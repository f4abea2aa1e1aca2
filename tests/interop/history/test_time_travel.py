"""Each way of naming a past state gives Spark's rows, in Spark's schema."""

import datetime as dt

import pytest

from rows import assert_same_rows, ids


@pytest.fixture(scope="module")
def evolved(spark, java):
    """Its columns change between snapshots, and its main branch was once rolled back."""
    table = "db.evolved"
    spark.run(
        f"CREATE TABLE {table} AS SELECT 1 id, 'a' old",
        f"ALTER TABLE {table} CREATE TAG first",
        f"ALTER TABLE {table} CREATE BRANCH side",
        f"INSERT INTO {table}.branch_side VALUES (2, 'b')",
        f"ALTER TABLE {table} RENAME COLUMN old TO new",
        f"INSERT INTO {table} VALUES (3, 'c')",
    )
    kept = java.table(table).api.currentSnapshot().snapshotId()
    spark.run(
        f"INSERT INTO {table} VALUES (4, 'd')",
        f"CALL default.system.rollback_to_snapshot('{table}', {kept})",
        f"ALTER TABLE {table} ADD COLUMN added double",
        f"INSERT INTO {table} VALUES (5, 'e', 0.5)",
        f"ALTER TABLE {table} ADD COLUMN unwritten date",
    )
    return table


def moments_of_change(spark, table):
    return sorted(spark.scan(f"{table}.history")["made_current_at"].to_pylist())


def test_by_snapshot_id(nunatak, spark, java, evolved):
    for snapshot in java.table(evolved).snapshot_ids():
        ours = nunatak.scan(evolved, "--snapshot", snapshot)
        assert_same_rows(ours, spark.scan(evolved, snapshot), snapshot)


def test_by_time(nunatak, spark, evolved):
    moments = moments_of_change(spark, evolved)
    just_before = [moment - dt.timedelta(milliseconds=1) for moment in moments[1:]]
    for moment in moments + just_before:
        theirs = spark.query(f"SELECT * FROM {evolved} TIMESTAMP AS OF '{moment}'")
        assert_same_rows(nunatak.scan(evolved, "--as-of", moment), theirs, moment)


def test_time_before_the_first_snapshot_is_an_error(nunatak, spark, evolved):
    too_early = moments_of_change(spark, evolved)[0] - dt.timedelta(milliseconds=1)

    assert nunatak.attempt("scan", evolved, "--as-of", too_early).returncode == 1


def test_tag_has_its_snapshots_schema(nunatak, spark, evolved):
    ours = nunatak.scan(evolved, "--ref", "first", "--where", "old = 'a'")

    assert ours.column_names == ["id", "old"]
    assert_same_rows(ours, spark.scan(evolved, "first"))


@pytest.mark.parametrize("branch", ["side", "main"])
def test_branch_has_the_current_schema(nunatak, spark, evolved, branch):
    ours = nunatak.scan(evolved, "--ref", branch)

    assert ours.column_names == ["id", "new", "added", "unwritten"]
    assert_same_rows(ours, spark.scan(evolved, branch))


@pytest.mark.parametrize("codec", ["none", "gzip"])
def test_file_system_table_by_its_folder(nunatak, spark, java, tmp_path, codec):
    folder = tmp_path / "table"
    schema = java.iceberg.spark.SparkSchemaUtil.convert(spark.session.range(0)._jdf.schema())
    unpartitioned = java.iceberg.PartitionSpec.unpartitioned()
    properties = {"write.metadata.compression-codec": codec}
    java.iceberg.hadoop.HadoopTables().create(schema, unpartitioned, properties, str(folder))
    for start in range(0, 20, 2):  # Enough for version 10 to sort before version 9 as text.
        rows = spark.session.range(start, start + 2, 1, 1)
        rows.write.format("iceberg").mode("append").save(str(folder))
    assert ids(nunatak.scan(folder)) == list(range(20))

    hint = folder / "metadata" / "version-hint.text"
    hint.write_text("2")  # A writer died after its commit, before it updated the hint.
    assert ids(nunatak.scan(folder)) == list(range(20))
    hint.unlink()
    assert ids(nunatak.scan(folder)) == list(range(20))

    moved = folder.rename(tmp_path / "moved")
    assert ids(nunatak.scan(moved, "--moved")) == list(range(20))
