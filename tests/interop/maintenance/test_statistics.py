"""Our theta sketches and partition statistics, as Java and Trino read them."""

import pytest

from clutter import clutter
from samples import PRIMITIVES, sample_rows


def sketches_of(java, table):
    """For each column, the sketch as DataSketches reads it and the count recorded beside it."""
    api = java.table(table).api
    [file] = java.elements(api.statisticsFiles())
    puffin = java.iceberg.puffin.Puffin.read(api.io().newInputFile(file.path()))
    reader = puffin.withFileSize(file.fileSizeInBytes())
    reader = reader.withFooterSize(file.fileFooterSizeInBytes()).build()
    library = java.iceberg.shaded.org.apache.datasketches
    found = {}
    for blob in java.elements(reader.readAll(reader.fileMetadata().blobs())):
        data = java.iceberg.util.ByteBuffers.toByteArray(blob.second())
        sketch = library.theta.CompactSketch.heapify(library.memory.Memory.wrap(data))
        name = api.schema().findColumnName(blob.first().inputFields()[0])
        found[name] = sketch, int(blob.first().properties()["ndv"])
    reader.close()
    return found


def united_estimate(java, *sketches):
    union = java.iceberg.shaded.org.apache.datasketches.theta.SetOperation.builder()
    union = union.setNominalEntries(1 << 14).buildUnion()
    for sketch in sketches:
        union.union(sketch)
    return union.getResult().getEstimate()


def test_distinct_counts_are_within_three_percent(nunatak, spark, java, trino, table):
    exact = {"id": 100_000, "text": 60_000, "few": 7, "one": 1, "none": 0}
    columns = """range AS id, 'a longer text, number ' || range % 60000 AS text,
        (range % 7)::int AS few, 1 AS one, NULL::int AS none"""
    nunatak.run("sql", f"CREATE TABLE {table} AS SELECT {columns} FROM range(100000)")
    nunatak.run("sql", f"CALL system.compute_table_stats('{table}')")
    ours = sketches_of(java, table)
    assert {name: round(sketch.getEstimate()) for name, (sketch, _) in ours.items()} == {
        name: recorded for name, (_, recorded) in ours.items()
    }

    by_trino = {row[0]: row[2] or 0 for row in trino.query(f"SHOW STATS FOR {table}") if row[0]}
    assert by_trino == pytest.approx(exact, rel=0.03)
    spark.session.conf.set("spark.sql.cbo.enabled", "true")
    try:
        plan = spark.session.table(table)._jdf.queryExecution().optimizedPlan()
        known = plan.stats().attributeStats().toList()
    finally:
        spark.session.conf.unset("spark.sql.cbo.enabled")
    pairs = [known.apply(i) for i in range(known.size())]
    by_spark = {pair._1().name(): int(str(pair._2().distinctCount().get())) for pair in pairs}
    assert by_spark == pytest.approx(exact, rel=0.03)

    # Were the hashes not the same, a union would count each value twice.
    spark.run(f"CALL system.compute_table_stats('{table}')")
    theirs = sketches_of(java, table)
    united = {name: united_estimate(java, ours[name][0], theirs[name][0]) for name in exact}
    assert united == pytest.approx(exact, rel=0.03)


def test_values_of_every_type_hash_as_in_spark(nunatak, spark, java, table):
    # Spark has no time, and hashes a UUID's text where the specification asks for its bytes.
    columns = [each for each in PRIMITIVES if each.iceberg_type not in ("time", "uuid")]
    nunatak.create(table, columns)
    nunatak.append(table, sample_rows(columns))
    nunatak.run("sql", f"CALL system.compute_table_stats('{table}')")
    ours = sketches_of(java, table)
    spark.run(f"CALL system.compute_table_stats('{table}')")
    theirs = sketches_of(java, table)

    counts = {name: count for name, (_, count) in theirs.items()}
    assert {name: count for name, (_, count) in ours.items()} == counts
    assert {name: united_estimate(java, ours[name][0], theirs[name][0]) for name in ours} == counts


def partition_statistics(java, table):
    """As Java reads them, but for total_record_count, which it never computes."""
    api = java.table(table).api
    getters = [
        "specId",
        "dataRecordCount",
        "dataFileCount",
        "totalDataFileSizeInBytes",
        "positionDeleteRecordCount",
        "positionDeleteFileCount",
        "equalityDeleteRecordCount",
        "equalityDeleteFileCount",
        "lastUpdatedAt",
        "lastUpdatedSnapshotId",
        "dvCount",
    ]
    return {
        (row.partition().toString(), row.specId()): [getattr(row, name)() for name in getters]
        for row in java.elements(api.newPartitionStatisticsScan().scan())
    }


@pytest.mark.parametrize(("version", "file_format"), [(2, "parquet"), (3, "parquet"), (2, "avro")])
def test_partition_statistics_are_javas(nunatak, spark, java, table, version, file_format):
    clutter(nunatak.sql, table, version)
    spark.run(f"ALTER TABLE {table} SET TBLPROPERTIES ('write.format.default' = '{file_format}')")
    java.table(table).delete_keys([{"id": 30, "city": "c0"}])
    spark.run(f"CALL system.compute_partition_stats('{table}')")
    theirs = partition_statistics(java, table)
    assert len(theirs) == 8

    [made] = nunatak.json("sql", f"CALL system.compute_partition_stats('{table}')")

    [file] = java.elements(java.table(table).api.partitionStatisticsFiles())
    assert file.path() == made["partition_statistics_file"]
    assert partition_statistics(java, table) == theirs
    # Java brings statistics up to date from the last file, which is ours.
    spark.run(f"INSERT INTO {table} VALUES (50, 'c1', 0)")
    spark.run(f"CALL system.compute_partition_stats('{table}')")
    theirs = partition_statistics(java, table)
    nunatak.run("sql", f"CALL system.compute_partition_stats('{table}')")
    assert partition_statistics(java, table) == theirs
