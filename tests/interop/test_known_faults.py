"""Tables on which other readers have gone wrong, as Spark writes them."""

import json
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from rows import assert_same_rows, ids
from samples import Column, sample_rows


def ids_where(nunatak, table, where):
    return ids(nunatak.scan(table, "--where", where))


def create_with_altered_entry(spark, java, table, changes):
    spark.run(f"CREATE TABLE {table} (id int, q int)")
    theirs = java.table(table)
    [file] = theirs.data_files([{"id": 1, "q": 10}, {"id": 2, "q": 20}, {"id": 3, "q": None}])
    parser = java.iceberg.ContentFileParser
    entry = json.loads(parser.toJson(file, theirs.api.spec()))
    tree = java.iceberg.util.JsonUtil.mapper().readTree(json.dumps(entry | changes))
    theirs.commit(data=[parser.fromJson(tree, theirs.api.specs())])


def test_absent_null_count_means_unknown(nunatak, spark, java, table):
    create_with_altered_entry(
        spark, java, table, {"null-value-counts": {"keys": [1], "values": [0]}}
    )

    assert ids_where(nunatak, table, "q IS NULL") == [3]
    assert ids_where(nunatak, table, "q >= 10") == [1, 2]


def test_plain_file_with_key_metadata(nunatak, spark, java, table):
    create_with_altered_entry(spark, java, table, {"key-metadata": "ABCD"})

    assert ids(nunatak.scan(table)) == ids(spark.scan(table)) == [1, 2, 3]


@pytest.mark.parametrize("unit", ["years", "months", "days", "hours"])
def test_time_transforms_before_1970(nunatak, spark, table, unit):
    spark.run(
        f"CREATE TABLE {table} (id int, ts timestamp_ntz) PARTITIONED BY ({unit}(ts))",
        f"INSERT INTO {table} VALUES (1, TIMESTAMP_NTZ '1969-11-30 22:30:00'),"
        " (2, TIMESTAMP_NTZ '2021-03-01 00:00:00')",
    )

    for where in ("ts = '1969-11-30 22:30:00'", "ts < '1970-01-01'"):
        assert ids_where(nunatak, table, where) == [1]
        assert len(nunatak.json("plan", table, "--where", where)) == 1


def test_prefix_longer_than_the_truncation_prunes_nothing(nunatak, spark, table):
    spark.run(
        f"CREATE TABLE {table} (id int, s string) PARTITIONED BY (truncate(3, s))",
        f"INSERT INTO {table} VALUES (1, 'gla'), (2, 'glade'), (3, 'glacier')",
    )

    assert ids_where(nunatak, table, "s NOT LIKE 'glac%'") == [1, 2]
    assert ids_where(nunatak, table, "s LIKE 'glac%'") == [3]


@pytest.mark.parametrize("file_format", ["parquet", "orc"])
def test_bounds_written_before_a_promotion(nunatak, spark, table, file_format):
    spark.run(
        f"CREATE TABLE {table} (id int, n int, f float)"
        f" TBLPROPERTIES ('write.format.default' = '{file_format}')",
        f"INSERT INTO {table} VALUES (1, -4, 1.5)",
        f"ALTER TABLE {table} ALTER COLUMN n TYPE bigint",
        f"ALTER TABLE {table} ALTER COLUMN f TYPE double",
        f"INSERT INTO {table} VALUES (2, 6000000000, 2.5)",
    )

    assert ids_where(nunatak, table, "n < 0") == [1]
    assert ids_where(nunatak, table, "f = 1.5") == [1]
    assert ids_where(nunatak, table, "n > 5000000000") == [2]


@pytest.mark.parametrize("version", [2, 3])
def test_positions_count_from_the_start_of_the_file(nunatak, spark, table, version):
    spark.run(
        f"CREATE TABLE {table} (id bigint) TBLPROPERTIES ('format-version' = '{version}',"
        " 'write.delete.mode' = 'merge-on-read', 'write.parquet.row-group-size-bytes' = '1')",
        f"INSERT INTO {table} SELECT id FROM range(0, 300, 1, 1)",
        f"DELETE FROM {table} WHERE id = 250",
    )
    [planned] = nunatak.json("plan", table)
    assert pq.read_metadata(planned["file_path"].removeprefix("file:")).num_row_groups == 3

    assert ids(nunatak.scan(table)) == [i for i in range(300) if i != 250]
    tail = nunatak.scan(table, "--where", "id >= 200", "--columns", "id,_pos")
    assert ids(tail) == sorted(tail["_pos"].to_pylist()) == [i for i in range(200, 300) if i != 250]


def test_bloom_filters_and_page_indexes_lose_no_row(nunatak, spark, table):
    spark.run(
        f"CREATE TABLE {table} TBLPROPERTIES ('write.parquet.page-row-limit' = '100',"
        " 'write.parquet.bloom-filter-enabled.column.s' = 'true',"
        " 'write.parquet.bloom-filter-enabled.column.n' = 'true',"
        " 'write.parquet.bloom-filter-enabled.column.d' = 'true',"
        " 'write.delete.mode' = 'merge-on-read') AS SELECT id, concat('s', id) s, int(id * 2) n,"
        " CAST(-id / 100 AS decimal(9, 2)) d FROM range(0, 5000, 1, 1)",
        f"ALTER TABLE {table} ALTER COLUMN n TYPE bigint",
        f"DELETE FROM {table} WHERE id = 4001",
    )

    for where in ("s = 's4321'", "n = 8642", "n IN (1, 8642)", "d = -43.21"):
        assert ids_where(nunatak, table, where) == [4321]
    assert ids_where(nunatak, table, "id BETWEEN 3999 AND 4002") == [3999, 4000, 4002]


@pytest.mark.parametrize("writer_name", ["spark", "pyiceberg"])
def test_fixed_partition_values_with_or_without_a_length(request, nunatak, table, writer_name):
    """Java writes one. With this value and this many rows, a manifest parses either way."""
    value = b"\x08ab\x85"
    columns = [Column("code", "fixed[4]", pa.binary(4), [value])]
    rows = pa.concat_tables([sample_rows(columns).slice(0, 1)] * 100).combine_chunks()
    writer = request.getfixturevalue(writer_name)
    writer.create(table, columns, [("identity", "code")])
    writer.append(table, rows)

    assert_same_rows(nunatak.scan(table, "--where", f"code = X'{value.hex()}'"), rows)


def test_file_column_that_no_schema_remembers(nunatak, spark, java, table):
    spark.run(
        f"CREATE TABLE {table} AS SELECT 1 id, 'a' v, 'gone' extra",
        f"ALTER TABLE {table} DROP COLUMN extra",
        f"INSERT INTO {table} VALUES (2, 'b')",
        f"CALL default.system.rewrite_manifests('{table}')",
    )
    theirs = java.table(table).api
    theirs.expireSnapshots().expireOlderThan(2**62).cleanExpiredMetadata(True).commit()
    assert len(theirs.schemas()) == 1

    assert_same_rows(nunatak.scan(table), pa.table({"id": [1, 2], "v": ["a", "b"]}))


def test_imported_file_is_read_through_the_name_mapping(nunatak, spark, table, tmp_path):
    pq.write_table(pa.table({"name": ["ada"], "id": [3]}), tmp_path / "imported.parquet")
    spark.run(
        f"CREATE TABLE {table} (id bigint, name string)",
        f"CALL default.system.add_files('{table}', '`parquet`.`{tmp_path}`')",
    )
    assert_same_rows(nunatak.scan(table), pa.table({"id": [3], "name": ["ada"]}))

    spark.run(f"ALTER TABLE {table} RENAME COLUMN name TO who")

    renamed = nunatak.scan(table, "--where", "who = 'ada'")
    assert_same_rows(renamed, pa.table({"id": [3], "who": ["ada"]}))


@pytest.fixture
def two_appends(spark, java, table):
    """The metadata file of a table that holds the ids 1 and 2."""
    spark.run(f"CREATE TABLE {table} AS SELECT 1 id", f"INSERT INTO {table} VALUES (2)")
    return Path(java.table(table).api.operations().current().metadataFileLocation())


def test_unsigned_snapshot_id(nunatak, two_appends, table):
    text = two_appends.read_text()
    first, second = (each["snapshot-id"] for each in json.loads(text)["snapshots"])
    unsigned = 2**63 + 5
    two_appends.write_text(text.replace(f":{second}", f":{unsigned}"))

    assert ids(nunatak.scan(table)) == ids(nunatak.scan(table, "--snapshot", unsigned)) == [1, 2]
    # Manifests cannot hold such an id, so they do not tell what the snapshot added.
    assert b"no manifest is listed" in nunatak.attempt("scan", table, "--since", first).stderr


def test_snapshots_without_an_operation(nunatak, two_appends, table):
    metadata = json.loads(two_appends.read_text())
    for snapshot in metadata["snapshots"]:
        del snapshot["summary"]["operation"]
    two_appends.write_text(json.dumps(metadata))

    assert ids(nunatak.scan(table)) == [1, 2]
    assert nunatak.scan(f"{table}.snapshots").num_rows == 2


@pytest.mark.parametrize("kind", ["timestamp(6)", "timestamp(6) with time zone"])
def test_trinos_orc_timestamps_before_1970(nunatak, trino, table, kind):
    fractions = ["000000", "000001", "000999", "001000", "999999"]
    moments = [f"{year}-01-01 00:00:00.{part}" for year in (1900, 2000) for part in fractions]
    zone = " UTC" * ("zone" in kind)
    trino.query(f"CREATE TABLE {table} (at {kind}) WITH (format = 'ORC')")
    values = ", ".join(f"TIMESTAMP '{moment}{zone}'" for moment in moments)
    trino.query(f"INSERT INTO {table} VALUES {values}")
    found = nunatak.scan(table)["at"].to_pylist()
    assert sorted(one.strftime("%F %T.%f") for one in found) == moments
