"""Metadata tables and metadata columns equal Spark's, in names and in values."""

import pytest

from rows import assert_same_rows

METADATA_TABLES = [
    *("history", "snapshots", "refs", "metadata_log_entries", "partitions", "position_deletes"),
    *("files", "data_files", "delete_files", "entries", "manifests"),
    *("all_files", "all_data_files", "all_delete_files", "all_entries", "all_manifests"),
]


def write_busy_table(spark, table, version, partitioned):
    def insert(first, target=table):
        spark.run(
            f"INSERT INTO {target} SELECT id, IF(id % 5 = 0, NULL, concat('k', id % 2)),"
            " DATE '1969-12-30' + int(id % 3), IF(id % 4 = 0, double('nan'), id / 2),"
            " named_struct('price', CAST(-id AS decimal(9, 2))), array(id)"
            f" FROM range({first}, {first + 12}, 1, 1)"
        )

    spark.run(
        f"CREATE TABLE {table} (id bigint, kind string, born date, ratio double,"
        " detail struct<price: decimal(9, 2)>, tags array<bigint>)"
        f" {'PARTITIONED BY (kind)' if partitioned else ''}"
        f" TBLPROPERTIES ('format-version' = '{version}')"
    )
    insert(0)
    spark.run(
        f"ALTER TABLE {table} CREATE TAG first RETAIN 30 DAYS",
        f"ALTER TABLE {table} CREATE BRANCH side WITH SNAPSHOT RETENTION 2 SNAPSHOTS 3 DAYS",
        f"UPDATE {table} SET ratio = 0 WHERE id = 1",
    )
    insert(100, f"{table}.branch_side")
    if partitioned:
        spark.run(f"ALTER TABLE {table} ADD PARTITION FIELD days(born)")
    insert(20)
    kept = spark.java.table(table).api.currentSnapshot().snapshotId()
    insert(200)
    spark.run(f"CALL default.system.rollback_to_snapshot('{table}', {kept})")
    if version > 1:
        modes = "'write.delete.mode' = 'merge-on-read', 'write.update.mode' = 'merge-on-read'"
        spark.run(f"ALTER TABLE {table} SET TBLPROPERTIES ({modes})")
    spark.run(
        f"DELETE FROM {table} WHERE id IN (2, 3, 22)", f"UPDATE {table} SET ratio = 1 WHERE id = 4"
    )
    if version > 1:
        key = {"id": 7, "kind": "k1", "born": "1969-12-31"}
        spark.java.table(table).delete_keys([key])


@pytest.fixture(scope="module", params=["v1 partitioned", "v2 partitioned", "v3 partitioned", "v2"])
def busy_table(request, spark):
    table = "db.busy_" + request.param.replace(" ", "_")
    write_busy_table(spark, table, int(request.param[1]), "partitioned" in request.param)
    return table


@pytest.mark.parametrize("name", METADATA_TABLES)
def test_metadata_table(nunatak, spark, busy_table, name):
    assert_same_rows(nunatak.scan(f"{busy_table}.{name}"), spark.scan(f"{busy_table}.{name}"))


@pytest.mark.parametrize("name", ["files", "manifests", "partitions"])
def test_metadata_table_at_a_ref(nunatak, spark, busy_table, name):
    ours = nunatak.scan(f"{busy_table}.{name}", "--ref", "side")

    assert_same_rows(ours, spark.scan(f"{busy_table}.{name}", "side"))


def test_metadata_table_takes_filters_and_columns(nunatak, spark, busy_table):
    columns, where = "record_count,file_path", "record_count > 1 AND content = 0"

    ours = nunatak.scan(f"{busy_table}.files", "--columns", columns, "--where", where)

    assert ours.num_rows > 0
    assert_same_rows(ours, spark.query(f"SELECT {columns} FROM {busy_table}.files WHERE {where}"))


def test_metadata_table_of_a_table_with_no_snapshot(nunatak, spark, table):
    spark.run(f"CREATE TABLE {table} (id bigint) PARTITIONED BY (bucket(4, id))")

    for name in METADATA_TABLES:
        assert_same_rows(nunatak.scan(f"{table}.{name}"), spark.scan(f"{table}.{name}"), name)


def test_metadata_columns(nunatak, spark, busy_table):
    columns = "id,_file,_pos,_spec_id"
    columns += ",_partition" if "partitioned" in busy_table else ""
    columns += ",_row_id,_last_updated_sequence_number" if "v3" in busy_table else ""

    ours = nunatak.scan(busy_table, "--columns", columns)

    assert_same_rows(ours, spark.query(f"SELECT {columns} FROM {busy_table}"))


@pytest.mark.parametrize("file_format", ["parquet", "orc", "avro"])
def test_row_lineage_through_upgrade_update_and_compaction(nunatak, spark, table, file_format):
    columns = "id,_row_id,_last_updated_sequence_number"
    spark.run(
        f"CREATE TABLE {table} TBLPROPERTIES ('write.format.default' = '{file_format}')"
        " AS SELECT id, 0 v FROM range(0, 6, 1, 2)"
    )
    spark.run(f"ALTER TABLE {table} SET TBLPROPERTIES ('format-version' = '3')")
    # The specification asks for nulls here. Java's Avro reader gives sequence numbers.
    assert [each.null_count for each in nunatak.scan(table, "--columns", columns)] == [0, 6, 6]

    for statement in (
        f"INSERT INTO {table} VALUES (6, 0), (7, 0)",
        f"UPDATE {table} SET v = 1 WHERE id IN (1, 7)",
        f"CALL default.system.rewrite_data_files('{table}', options => map('rewrite-all', 'true'))",
    ):
        spark.run(statement)
        theirs = spark.query(f"SELECT {columns} FROM {table}")
        assert_same_rows(nunatak.scan(table, "--columns", columns), theirs, statement)
