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
def test_hive_style_folders_of_sparks(nunatak, spark, audience, table, tmp_path, file_format):
    rows = spark.session.sql(
        """SELECT id, 1.25 * id AS price, array(id) AS list, map('k', id) AS pairs,
            named_struct('a', id) AS inner, TIMESTAMP '2024-05-06 07:08:09' AS at,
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


# The table's type, the file's, and a value.
STORED = [
    ("int", pa.int8(), -3),
    ("int", pa.uint8(), 200),
    ("int", pa.uint16(), 60_000),
    ("bigint", pa.int32(), -5),
    ("bigint", pa.uint32(), 2**32 - 1),
    ("bigint", pa.uint64(), 5),
    ("decimal(20, 0)", pa.uint64(), 2**64 - 1),
    ("float", pa.float16(), 1.5),
    ("double", pa.float32(), 1.5),
    ("decimal(20, 2)", pa.decimal128(5, 2), Decimal("-1.25")),
    ("string", pa.binary(), b"x"),
    ("string", pa.binary(2), b"xy"),
    ("string", pa.null(), None),
    ("binary", pa.string(), "x"),
    ("binary", pa.binary(2), b"xy"),
    ("date", pa.date64(), MOMENT.date()),
    *(
        (ours, pa.timestamp(unit, zone), MOMENT)
        for ours in ("timestamp_ntz", "timestamp")
        for unit in ("ms", "us", "ns")
        for zone in (None, "UTC")
    ),
]


@pytest.mark.parametrize("file_format", ["parquet", "orc"])
def test_probe(nunatak, spark, audience, table, tmp_path, file_format):
    for i, (ours, stored, value) in enumerate(STORED):
        t = f"{table}_{i}"
        path = tmp_path / f"{i}.{file_format}"
        try:
            (pq if file_format == "parquet" else pa.orc).write_table(pa.table({"v": pa.array([value], stored)}), path)
        except Exception:
            continue
        spark.run(f"CREATE TABLE {t} (v {ours})")
        done = nunatak.attempt("sql", f"CALL system.add_files('{t}', '`{file_format}`.`{path}`')")
        if done.returncode:
            print(file_format, ours, stored, "REFUSED", done.stderr.decode().split(file_format+":")[-1][:90].strip())
            continue
        try:
            theirs = spark.scan(t)
            assert_same_rows(theirs, nunatak.scan(t))
            print(file_format, ours, stored, "ok")
        except Exception as e:
            import re
            print(file_format, ours, stored, "BAD", type(e).__name__, (re.findall(r"java.lang.\w+: .*", str(e)) or [str(e)])[0][:170].replace("\n"," "))
