"""A file that add_files accepts means the same to Spark as to us."""

import datetime as dt
from decimal import Decimal

import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet as pq
import pytest

from rows import assert_same_rows, ids

MOMENT = dt.datetime(2024, 5, 6, 7, 8, 9)


@pytest.mark.parametrize("file_format", ["parquet", "orc"])
def test_hive_style_folders_of_sparks(nunatak, spark, table, tmp_path, file_format):
    # Spark's own ORC timestamps have no zone, so Iceberg cannot read them as timestamptz.
    moment = "TIMESTAMP '2024-05-06 07:08:09'" if file_format == "parquet" else "0"
    rows = spark.session.sql(
        f"""SELECT id, 1.25 * id AS price, array(id) AS list, map('k', id) AS pairs,
            named_struct('a', id) AS inner, {moment} AS at,
            DATE '2024-01-01' + int(id % 2) AS day,
            elt(int(id % 3) + 1, 'a/b: c=d%', 'São + Paulo', NULL) AS city FROM range(12)"""
    )
    rows.write.partitionBy("day", "city").format(file_format).save(str(tmp_path / "files"))
    rows.limit(0).writeTo(table).partitionedBy("day", "city").create()

    call = f"CALL system.add_files('{table}', '`{file_format}`.`{tmp_path}/files`')"
    assert nunatak.json("sql", call)[0]["changed_partition_count"] == 6

    expected = rows.toArrow()
    assert_same_rows(nunatak.scan(table), expected)
    assert_same_rows(spark.scan(table), expected)
    found = spark.query(f"SELECT id FROM {table} WHERE city = 'São + Paulo' AND price > 5")
    assert ids(found) == [7, 10]
    spark.run(f"ALTER TABLE {table} RENAME COLUMN price TO cost")
    nunatak.sql(f"CALL system.rewrite_data_files('{table}', options => map('rewrite-all', 'true'))")
    assert_same_rows(spark.scan(table), expected.rename_columns({"price": "cost"}))


@pytest.mark.parametrize("file_format", ["parquet", "orc"])
def test_narrower_types_that_are_accepted(nunatak, spark, table, tmp_path, file_format):
    columns = [
        ("int", pa.int8(), -3),
        ("bigint", pa.int32(), -5),
        ("double", pa.float32(), 1.5),
        ("decimal(20, 2)", pa.decimal128(5, 2), Decimal("-1.25")),
        ("binary", pa.binary(2), b"xy"),
        ("timestamp", pa.timestamp("us", "UTC"), MOMENT),
    ]
    if file_format == "parquet":
        columns.append(("timestamp", pa.timestamp("us"), MOMENT))
        columns.append(("timestamp_ntz", pa.timestamp("us", "UTC"), MOMENT))
    rows = pa.table({f"c{i}": pa.array([each[2]], each[1]) for i, each in enumerate(columns)})
    (pq if file_format == "parquet" else pa.orc).write_table(rows, tmp_path / "file")
    definition = ", ".join(f"c{i} {each[0]}" for i, each in enumerate(columns))
    spark.run(f"CREATE TABLE {table} ({definition})")

    nunatak.sql(f"CALL system.add_files('{table}', '`{file_format}`.`{tmp_path}/file`')")

    expected = rows.cast(spark.arrow_schema(table))
    assert_same_rows(spark.scan(table), expected)
    assert_same_rows(nunatak.scan(table), expected)
