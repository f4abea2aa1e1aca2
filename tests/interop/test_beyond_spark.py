"""The types and defaults that Spark lacks, checked against Iceberg Java's own reader and writer."""

import pyarrow as pa
import pytest

from filters import Filter
from rows import assert_same_rows, ids
from samples import Column, sample_rows

# Java prints these values just so.
MOMENTS = ["1969-12-31T23:59:58.999999998", "1970-01-01T00:00:00.000000001", "2200-01-01T01:02:03"]
NANOSECONDS = [-(10**9) - 2, 1, 7258122123 * 10**9]
TEXTS = {
    "clock": ["00:00:00.000001", "12:34:56", "23:59:59.999999"],
    "wall": MOMENTS,
    "instant": [moment + "Z" for moment in MOMENTS],
}
COLUMNS = [
    Column("clock", "time", pa.time64("us"), [1, 45296 * 10**6, 86400 * 10**6 - 1]),
    Column("wall", "timestamp_ns", pa.timestamp("ns"), NANOSECONDS),
    Column("instant", "timestamptz_ns", pa.timestamp("ns", "UTC"), NANOSECONDS),
]
ROWS = sample_rows(COLUMNS).slice(0, 3)
TEXT_ROWS = [{"id": i, **{name: texts[i] for name, texts in TEXTS.items()}} for i in range(3)]
LOOKUPS = [(i, Filter(name, "=", texts[i])) for name, texts in TEXTS.items() for i in range(3)]
V3 = {"format-version": "3"}
LAYOUTS = {
    "unpartitioned": [],
    "identity": [("identity", name) for name in TEXTS],
    "bucket": [("bucket[16]", name) for name in TEXTS],
    "year and hour": [("year", "wall"), ("hour", "instant")],
    "month and day": [("month", "wall"), ("day", "instant")],
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_java_reads_ours(nunatak, java, layout, table):
    nunatak.create(table, COLUMNS, LAYOUTS[layout], V3)
    nunatak.append(table, ROWS)

    theirs = java.table(table)
    for i, lookup in LOOKUPS:
        [row] = theirs.read(lookup)
        expected = {**TEXT_ROWS[i], "id": str(i)}
        if layout == "identity":  # Java leaves such partition values as plain numbers.
            expected |= dict.fromkeys(["wall", "instant"], str(NANOSECONDS[i]))
        assert row == expected, lookup


@pytest.mark.parametrize(
    ("layout", "file_format"),
    [*((each, "parquet") for each in LAYOUTS), ("unpartitioned", "orc"), ("unpartitioned", "avro")],
)
def test_we_read_javas(nunatak, java, layout, file_format, table):
    java.create(table, COLUMNS, LAYOUTS[layout], V3)
    java.table(table).append(TEXT_ROWS, file_format)

    assert nunatak.scan(table).schema.types == ROWS.schema.types
    assert_same_rows(nunatak.scan(table), ROWS)
    found = nunatak.matching_ids(table, [lookup for _, lookup in LOOKUPS])
    assert found == [[i] for i, _ in LOOKUPS]


@pytest.mark.parametrize("file_format", ["parquet", "orc", "avro"])
def test_old_rows_take_the_initial_default(nunatak, java, file_format, table):
    java.create(table, [], properties=V3)
    theirs = java.table(table)
    theirs.append([{"id": 1}], file_format)
    text = java.iceberg.types.Types.StringType.get()
    literal = java.iceberg.expressions.Expressions.lit
    theirs.api.updateSchema().addColumn("state", text, literal("old")).commit()
    theirs.api.updateSchema().updateColumnDefault("state", literal("new")).commit()
    theirs.append([{"id": 2, "state": None}], file_format)

    nunatak.append(table, pa.table({"id": [3]}))

    expected = pa.table({"id": [1, 2, 3], "state": ["old", None, "new"]})
    assert_same_rows(nunatak.scan(table), expected)
    assert ids(nunatak.scan(table, "--where", "state = 'old'")) == [1]
    assert ids(nunatak.scan(table, "--where", "state IS NULL")) == [2]
