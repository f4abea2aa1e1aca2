"""Spark and Nunatak change one table at once, and neither loses the other's work."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pyarrow as pa
import pytest
from py4j.protocol import Py4JJavaError

from engines.library import ConflictError
from rows import assert_same_rows

MODES = [("2", "copy-on-write"), ("2", "merge-on-read"), ("3", "merge-on-read")]


@pytest.fixture(params=MODES, ids="-".join)
def counters(request, library, table):
    """Counters 0 and 1 share a file. Counter 10 has a partition of its own."""
    version, mode = request.param
    properties = {f"write.{command}.mode": mode for command in ("delete", "update", "merge")}
    properties["format-version"] = version
    definition = {"partition_by": "truncate(10, id)", "properties": properties}
    with library.create(table, "id long, n long", **definition) as tx:
        tx.append(pa.table({"id": [0, 1, 10], "n": [0, 0, 0]}))
    return table


def assert_counts(table, expected, *readers):
    for reader in readers:
        assert_same_rows(
            reader.scan(table), pa.table({"id": [*expected], "n": [*expected.values()]})
        )


def test_racing_increments_all_count(library, nunatak, spark, counters):
    spark_increments = 3

    def increment_by_spark():
        while True:
            try:
                return spark.run(f"UPDATE {counters} SET n = n + 1 WHERE id = 0")
            except Py4JJavaError as error:
                if "ValidationException" not in str(error):
                    raise

    def increment_by_us():
        """Reads after the transaction began, so a stale value must end in a conflict."""
        with suppress(ConflictError):
            with library.begin(counters) as tx:
                [row] = nunatak.json("scan", counters, "--where", "id = 0")
                tx.update(where="id = 0", set={"n": row["n"] + 1})
            return 1
        return 0

    ours = 0
    with ThreadPoolExecutor() as pool:
        for _ in range(spark_increments):
            theirs = pool.submit(increment_by_spark)
            # Ours are quicker, and without a limit would keep Spark from ever committing.
            ours += sum(increment_by_us() for _ in range(4))
            theirs.result()

    assert ours >= 3 * spark_increments  # Each commit of Spark's can cost us one.
    assert_counts(counters, {0: ours + spark_increments, 1: 0, 10: 0}, nunatak, spark)


def test_we_notice_sparks_update_of_our_row(library, audience, nunatak, spark, counters):
    with pytest.raises(ConflictError) as conflict, library.begin(counters) as tx:
        tx.update(where="id = 0", set={"n": 1}, isolation="snapshot")
        spark.run(f"UPDATE {counters} SET n = 2 WHERE id = 0")

    assert str(audience.head(counters)) in str(conflict.value)
    assert_counts(counters, {0: 2, 1: 0, 10: 0}, nunatak, spark)


def test_changes_to_other_files_both_land(library, nunatak, spark, counters):
    with library.begin(counters) as tx:
        tx.update(where="id = 0", set={"n": 1})
        spark.run(f"UPDATE {counters} SET n = 2 WHERE id = 10")

    assert_counts(counters, {0: 1, 1: 0, 10: 2}, nunatak, spark)


def test_only_serializable_isolation_minds_sparks_new_row(library, nunatak, spark, counters):
    with pytest.raises(ConflictError), library.begin(counters) as tx:
        tx.update(where="id < 10", set={"n": 1})
        spark.run(f"INSERT INTO {counters} VALUES (2, 0)")

    with library.begin(counters) as tx:
        tx.update(where="id < 10", set={"n": 1}, isolation="snapshot")
        spark.run(f"INSERT INTO {counters} VALUES (3, 0)")

    assert_counts(counters, {0: 1, 1: 1, 2: 1, 3: 0, 10: 0}, nunatak, spark)


def test_java_notices_our_update_of_a_file_that_it_compacts(library, java, counters):
    theirs = java.table(counters)
    tasks = java.elements(theirs.api.newScan().planFiles())
    [planned] = [task.file() for task in tasks if task.file().recordCount() == 2]
    [compacted] = theirs.data_files([{"id": 0, "n": 0}, {"id": 1, "n": 0}])
    rewrite = theirs.api.newRewrite().validateFromSnapshot(theirs.snapshot_ids()[-1])
    rewrite.deleteFile(planned).addFile(compacted)

    with library.begin(counters) as tx:
        tx.update(where="id = 0", set={"n": 1})

    with pytest.raises(Py4JJavaError, match="ValidationException"):
        rewrite.commit()


@pytest.mark.parametrize("version", [2, 3])
def test_spark_shares_a_table_whose_deletes_are_merged_and_carried_over(
    library, audience, nunatak, spark, table, version
):
    properties = {f"write.{command}.mode": "merge-on-read" for command in ("delete", "update")}
    properties["format-version"] = str(version)
    with library.create(table, "id long, n long", properties=properties) as tx:
        for first in (0, 4):
            tx.append(pa.table({"id": range(first, first + 4), "n": [0] * 4}))
    compact = f"CALL system.rewrite_data_files('{table}', options => map('rewrite-all', 'true'))"

    with library.begin(table) as tx:
        tx.update(where="id = 0", set={"n": 1})
        spark.run(f"UPDATE {table} SET n = 2 WHERE id = 1")
        spark.run(compact)
        spark.run(f"DELETE FROM {table} WHERE id = 2")

    def update_by_spark():
        while True:
            try:
                return spark.run(f"UPDATE {table} SET n = n + 1 WHERE id = 3")
            except Py4JJavaError as error:
                if "ValidationException" not in str(error):
                    raise

    with ThreadPoolExecutor() as pool:
        for key in (4, 5, 6):
            statements = [compact, f"UPDATE {table} SET n = 9 WHERE id = {key}"]
            jobs = [pool.submit(nunatak.sql, each) for each in statements]
            for job in [*jobs, pool.submit(update_by_spark)]:
                job.result()

    expected = {0: 1, 1: 2, 3: 3, 4: 9, 5: 9, 6: 9, 7: 0}
    audience.assert_rows(table, pa.table({"id": [*expected], "n": [*expected.values()]}))
    if version == 3:
        lineage = spark.query(f"SELECT id, _row_id FROM {table}").to_pydict()
        assert lineage["id"] == lineage["_row_id"]
