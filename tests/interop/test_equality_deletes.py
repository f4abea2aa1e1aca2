"""Equality and position deletes as Iceberg Java writes them, with the specification's scoping."""

import pyarrow as pa
import pytest

from peer_limits import storable
from rows import assert_same_rows, ids
from samples import PRIMITIVES, ROW_COUNT, cells, sample_rows

FORMATS = ["parquet", "orc", "avro"]


@pytest.fixture
def create(spark, java, table):
    def create(columns, clauses=""):
        spark.run(f"CREATE TABLE {table} ({columns}) {clauses}")
        return java.table(table)

    return create


@pytest.fixture
def assert_ids(nunatak, spark, table):
    """Checks the expectation against Spark too."""

    def assert_ids(expected, where="true"):
        assert ids(spark.query(f"SELECT id FROM {table} WHERE {where}")) == expected
        flags = [] if where == "true" else ["--where", where]
        assert ids(nunatak.scan(table, *flags)) == expected
        assert ids(nunatak.scan(table, *flags, "--columns", "id")) == expected

    return assert_ids


def rows_of(names, *rows):
    return [dict(zip(names.split(), row, strict=True)) for row in rows]


@pytest.mark.parametrize("file_format", FORMATS)
def test_null_matches_null_and_nothing_else(create, assert_ids, file_format):
    theirs = create("id int, tag string")
    theirs.append(rows_of("id tag", (1, "x"), (2, None), (3, "y"), (4, "")), file_format)

    theirs.delete_keys([{"tag": "x"}], file_format)
    assert_ids([2, 3, 4])
    theirs.delete_keys([{"tag": None}], file_format)
    assert_ids([3, 4])


@pytest.mark.parametrize("file_format", FORMATS)
def test_keys_of_every_type(nunatak, java, table, file_format):
    # Floats may not be keys, and the booleans repeat.
    keys = [each for each in PRIMITIVES if each.iceberg_type not in ("float", "double", "boolean")]
    columns = storable(file_format, keys)
    java.create(table, columns)
    theirs = java.table(table)
    nunatak.append(table, sample_rows(columns))
    start = theirs.snapshot_ids()[0]

    for column in columns:
        theirs.delete_keys([{column.name: cells(column)[1]}], file_format)
        assert ids(nunatak.scan(table)) == [0, *range(2, ROW_COUNT)], column.name
        theirs.api.manageSnapshots().rollbackTo(start).commit()


def test_each_delete_file_has_its_own_key(create, assert_ids):
    theirs = create("id int, a string, b int")
    theirs.append(
        rows_of("id a b", (1, "p", 1), (2, "p", 2), (3, "q", 1), (4, None, 1), (5, "r", 5))
    )

    theirs.delete_keys(rows_of("a b", ("p", 1), (None, 1), ("q", 2)))
    theirs.delete_keys([{"b": 5}], "avro")

    assert_ids([2, 3])


def test_delete_spares_rows_of_its_own_commit_and_later_ones(create, assert_ids):
    theirs = create("id int, k int")
    theirs.append(rows_of("id k", (1, 7)))

    upserted = theirs.data_files(rows_of("id k", (2, 7), (3, 7)))
    deletes = theirs.equality_deletes([{"k": 7}]) + theirs.position_deletes(upserted[0], [0])
    theirs.commit(upserted, deletes)
    theirs.append(rows_of("id k", (4, 7)))

    assert_ids([3, 4])


def test_delete_reaches_only_its_partition_unless_it_is_global(create, assert_ids):
    theirs = create("id int, k int, part string")
    unpartitioned = theirs.api.spec()
    theirs.append(rows_of("id k part", (1, 7, "a"), (2, 8, "a")))
    theirs.api.updateSpec().addField("part").commit()
    theirs.append(rows_of("id k part", (3, 7, "a"), (4, 7, "b"), (5, 8, "b")))

    theirs.delete_keys(rows_of("k part", (7, "a")))
    assert_ids([1, 2, 4, 5])
    theirs.delete_keys([{"k": 8}], spec=unpartitioned)
    assert_ids([1, 4])


def test_dropped_key_column_still_deletes(create, nunatak, spark, table):
    theirs = create("code int, label string")
    theirs.append(rows_of("code label", (10, "p"), (20, "q")))
    theirs.delete_keys([{"code": 10}])

    spark.run(f"ALTER TABLE {table} DROP COLUMN code")

    assert_same_rows(nunatak.scan(table), pa.table({"label": ["q"]}))


def test_key_that_was_renamed_widened_or_added_later(create, assert_ids, spark, table):
    theirs = create("id int, k int")
    theirs.append(rows_of("id k", (1, -1), (2, -2), (3, 3)))
    theirs.delete_keys([{"k": -1}])
    changes = ["RENAME COLUMN k TO wide", "ALTER COLUMN wide TYPE bigint", "ADD COLUMN late int"]
    spark.run(*(f"ALTER TABLE {table} {change}" for change in changes))
    theirs.api.refresh()
    theirs.append(rows_of("id wide late", (4, 6_000_000_000, 1)))

    theirs.delete_keys([{"wide": -2}])
    assert_ids([3, 4])
    theirs.delete_keys([{"late": None}])
    assert_ids([4])


def test_compacted_file_keeps_the_sequence_number_it_was_planned_at(create, assert_ids):
    theirs = create("id int")
    theirs.append([{"id": 0}])  # Unless a file this old stays, Java wrongly drops the delete file.
    small = theirs.append([{"id": i} for i in (1, 2, 3)])
    small += theirs.append([{"id": i} for i in (4, 5, 6)])
    planned_at = theirs.api.currentSnapshot()
    theirs.delete_keys([{"id": 5}])
    theirs.append([{"id": 7}])

    rewrite = theirs.api.newRewrite().validateFromSnapshot(planned_at.snapshotId())
    rewrite.dataSequenceNumber(planned_at.sequenceNumber())
    for file in small:
        rewrite.deleteFile(file)
    rewrite.addFile(theirs.data_files([{"id": i} for i in range(1, 7)])[0]).commit()

    assert_ids([0, 1, 2, 3, 4, 6, 7])


@pytest.mark.parametrize("file_format", FORMATS)
def test_row_deleted_twice_is_missed_once(create, assert_ids, file_format):
    theirs = create("id int, g int")
    [data] = theirs.append([{"id": i, "g": int(i < 4)} for i in range(10)], file_format)

    theirs.delete_keys([{"g": 1}], file_format)
    for _ in range(2):
        theirs.commit(deletes=theirs.position_deletes(data, [8], file_format))

    assert_ids([4, 5, 6, 7, 9])


def test_equality_deletes_apply_beside_a_deletion_vector(create, assert_ids, spark, table):
    theirs = create("id int", "TBLPROPERTIES ('write.delete.mode' = 'merge-on-read')")
    [data] = theirs.append([{"id": i} for i in range(6)])
    theirs.commit(deletes=theirs.position_deletes(data, [0]))
    theirs.delete_keys([{"id": 1}])

    spark.run(
        f"ALTER TABLE {table} SET TBLPROPERTIES ('format-version' = '3')",
        f"DELETE FROM {table} WHERE id = 4",
    )

    assert_ids([2, 3, 5])
    assert_ids([3, 5], where="id > 2")
