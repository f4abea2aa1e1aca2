"""Every type under every transform, written by one engine and read by another."""

import pyarrow as pa
import pytest

from filters import filters_on
from peer_limits import filterable, readable, storable, writable
from rows import assert_same_rows
from samples import NESTED, ROW_COUNT, TRANSFORMS, Column, cells, sample_rows

READERS = ["spark", "pyiceberg", "duckdb", "trino"]
WRITERS = ["spark", "pyiceberg"]
LAYOUTS = [None, *TRANSFORMS]
ALL = slice(None)


def write_samples(writer, table, columns, transform=None, properties=None):
    partitioning = [(transform, column.name) for column in columns] if transform else []
    writer.create(table, columns, partitioning, properties)
    writer.append(table, sample_rows(columns))


def assert_filters_select_their_rows(reader, table, columns, share=ALL):
    for column in columns:
        filters = filters_on(column.name, column.values)[share]
        expected = {
            each: [row for row, cell in enumerate(cells(column)) if each.matches(cell)]
            for each in filters
        }
        assert dict(zip(filters, reader.matching_ids(table, filters), strict=True)) == expected


def assert_both_read_two_appends(table, columns, *readers):
    expected = pa.concat_tables([sample_rows(columns), sample_rows(columns, ROW_COUNT)])
    for reader in readers:
        assert_same_rows(reader.scan(table), expected, type(reader).__name__)


@pytest.mark.parametrize("transform", LAYOUTS)
@pytest.mark.parametrize("peer_name", READERS)
def test_peer_reads_and_filters_ours(nunatak, peer, peer_name, transform, table):
    columns = readable(peer_name, transform)
    write_samples(nunatak, table, columns, transform)

    assert_same_rows(peer.scan(table), sample_rows(columns))
    # Trino's queries cost the most, and it prunes files with the same library as Spark.
    share = slice(None, None, -4) if peer_name == "trino" else ALL
    assert_filters_select_their_rows(peer, table, filterable(peer_name, transform, columns), share)


@pytest.mark.parametrize("transform", LAYOUTS)
@pytest.mark.parametrize("peer_name", WRITERS)
def test_we_read_filter_and_append_to_theirs(nunatak, peer, peer_name, transform, table):
    columns = writable(peer_name, transform)
    write_samples(peer, table, columns, transform)

    assert nunatak.scan(table).schema.types == sample_rows(columns).schema.types
    # Each filter costs a process, so the writers' tables take them in turns.
    share = slice(WRITERS.index(peer_name), None, len(WRITERS))
    assert_filters_select_their_rows(nunatak, table, columns, share)

    nunatak.append(table, sample_rows(columns, ROW_COUNT))
    assert_both_read_two_appends(table, columns, nunatak, peer)


@pytest.mark.parametrize("transform", LAYOUTS)
@pytest.mark.parametrize("peer_name", WRITERS)
def test_peer_appends_to_ours(nunatak, peer, peer_name, transform, table):
    columns = writable(peer_name, transform)
    write_samples(nunatak, table, columns, transform)

    peer.append(table, sample_rows(columns, ROW_COUNT))

    assert_both_read_two_appends(table, columns, nunatak, peer)


@pytest.mark.parametrize("transform", LAYOUTS)
def test_our_partitions_and_metrics_equal_javas(nunatak, spark, transform, table):
    columns = writable("spark", transform)
    # We record no range of uuids, as readers sort them differently. Spark cannot show their tuple.
    if transform in (None, "identity"):
        columns = [each for each in columns if each.iceberg_type != "uuid"]
    write_samples(nunatak, f"{table}_ours", columns, transform)
    write_samples(spark, f"{table}_theirs", columns, transform)
    compared = "record_count, value_counts, null_value_counts, nan_value_counts"
    compared += ", lower_bounds, upper_bounds" + (", partition" if transform else "")

    ours = spark.query(f"SELECT {compared} FROM {table}_ours.files")

    assert_same_rows(ours, spark.query(f"SELECT {compared} FROM {table}_theirs.files"))


@pytest.mark.parametrize("peer_name", READERS)
def test_peer_reads_our_nested_types(nunatak, peer, table):
    write_samples(nunatak, table, NESTED)

    assert_same_rows(peer.scan(table), sample_rows(NESTED))


@pytest.mark.parametrize("peer_name", WRITERS)
def test_we_read_and_append_to_their_nested_types(nunatak, peer, table):
    write_samples(peer, table, NESTED)

    nunatak.append(table, sample_rows(NESTED, ROW_COUNT))

    assert_both_read_two_appends(table, NESTED, nunatak, peer)


@pytest.mark.parametrize("version", ["1", "2", "3"])
@pytest.mark.parametrize("file_format", ["parquet", "orc", "avro"])
def test_each_file_format_and_version_both_ways(nunatak, spark, file_format, version, table):
    columns = storable(file_format, writable("spark", None)) + NESTED
    properties = {"write.format.default": file_format, "format-version": version}
    write_samples(spark, table, columns, properties=properties)

    nunatak.append(table, sample_rows(columns, ROW_COUNT))

    assert_both_read_two_appends(table, columns, nunatak, spark)
    formats = spark.query(f"SELECT file_format FROM {table}.files")[0].to_pylist()
    assert formats == [file_format.upper()] * 2


@pytest.mark.parametrize("version", ["1", "2", "3"])
def test_spark_appends_to_our_table_of_each_version(nunatak, spark, java, version, table):
    columns = writable("spark", "day")
    write_samples(nunatak, table, columns, "day", {"format-version": version})

    spark.append(table, sample_rows(columns, ROW_COUNT))

    assert java.table(table).api.operations().current().formatVersion() == int(version)
    assert_both_read_two_appends(table, columns, nunatak, spark)


ODD_NAMES = [
    Column(name, "string", pa.string(), [f"{name} {i}" for i in range(3)])
    for name in ["with space", "1st", "naïve-名", "a/b=c", 'say "hi"', "select", "MixedCase"]
]


@pytest.mark.parametrize("transform", [None, "identity", "bucket[16]"])
@pytest.mark.parametrize("peer_name", WRITERS)
def test_odd_column_names(nunatak, peer, transform, table):
    write_samples(nunatak, table, ODD_NAMES, transform)
    assert_filters_select_their_rows(peer, table, ODD_NAMES[:3])

    peer.append(table, sample_rows(ODD_NAMES, ROW_COUNT))

    assert_both_read_two_appends(table, ODD_NAMES, nunatak, peer)


@pytest.mark.parametrize("peer_name", READERS)
def test_partition_values_longer_than_a_file_name(nunatak, peer, table):
    columns = [Column("label", "string", pa.string(), ["x" * 5000, "x" * 5001, "冰" * 300])]
    write_samples(nunatak, table, columns, "identity")

    assert_filters_select_their_rows(peer, table, columns)


@pytest.mark.parametrize("peer_name", READERS)
def test_infinities_and_signed_zeros(nunatak, peer, table):
    values = [float("-inf"), -0.0, 0.0, float("inf"), float("nan")]
    columns = [Column("single", "float", pa.float32(), values)]
    columns += [Column("ratio", "double", pa.float64(), values)]
    write_samples(nunatak, table, columns)

    assert_same_rows(peer.scan(table), sample_rows(columns))
