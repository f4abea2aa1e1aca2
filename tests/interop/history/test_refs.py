"""Peers read the branches, tags and staged snapshots that we make, and we publish Spark's."""

import pyarrow as pa
import pytest

from engines.library import ConflictError
from rows import assert_same_rows

DAY_MS = 86_400_000


def rows(*row_ids):
    return pa.table({"id": row_ids, "part": [i // 10 for i in row_ids]})


@pytest.fixture(params=["1", "2", "3"])
def started(request, library, table):
    """A table of each format version that holds the ids 1 and 2."""
    mode = "copy-on-write" if request.param == "1" else "merge-on-read"
    properties = {"format-version": request.param, "write.delete.mode": mode}
    with library.create(
        table, "id long, part long", partition_by="part", properties=properties
    ) as tx:
        tx.append(rows(1, 2))
    return table


def test_branches_tags_and_fast_forward(library, audience, spark, started):
    first = audience.head(started)
    with library.begin(started) as tx:
        tx.create_tag(name="kept", max_ref_age_ms=30 * DAY_MS)
        tx.create_branch(name="side", min_snapshots_to_keep=2, max_snapshot_age_ms=DAY_MS)
        tx.append(rows(3), branch="side")
        tx.delete_where(where="id = 1", branch="side")

    audience.assert_ids(started, [1, 2])
    audience.assert_ids(started, [2, 3], at="side")
    side = audience.head(started, "side")
    refs = {
        "name": ["main", "kept", "side"],
        "type": ["BRANCH", "TAG", "BRANCH"],
        "snapshot_id": [first, first, side],
        "max_reference_age_in_ms": [None, 30 * DAY_MS, None],
        "min_snapshots_to_keep": [None, None, 2],
        "max_snapshot_age_in_ms": [None, None, DAY_MS],
    }
    assert_same_rows(spark.scan(f"{started}.refs"), pa.table(refs))

    with library.begin(started) as tx:
        tx.fast_forward(name="main", to="side")
        tx.drop_branch(name="side")
    audience.assert_ids(started, [2, 3])
    audience.assert_ids(started, [1, 2], at="kept")

    with library.begin(started) as tx:
        tx.drop_tag(name="kept")
    assert spark.scan(f"{started}.refs")["name"].to_pylist() == ["main"]


def test_rollback(library, audience, spark, started):
    first = audience.metadata(started).current_snapshot()
    with library.begin(started) as tx:
        tx.delete_where(where="id = 1")
    second = audience.head(started)
    with library.begin(started) as tx:
        tx.append(rows(3))

    with library.begin(started) as tx:
        tx.rollback_to_snapshot(snapshot_id=second)
    audience.assert_ids(started, [2])

    with library.begin(started) as tx:
        tx.rollback_to_time(timestamp_ms=first.timestamp_ms)
        tx.append(rows(4))
    audience.assert_ids(started, [1, 2, 4])
    history = spark.scan(f"{started}.history")
    assert history["is_current_ancestor"].to_pylist() == [True, False, False, False, True]


def test_write_audit_publish(library, audience, spark, started):
    with library.begin(started) as tx:
        tx.append(rows(3), wap_id="nightly")
    staged = audience.metadata(started).snapshots[-1].snapshot_id
    audience.assert_ids(started, [1, 2])
    audience.assert_ids(started, [1, 2, 3], at=staged)

    with library.begin(started) as tx:
        tx.append(rows(4))
        tx.publish(wap_id="nightly")

    audience.assert_ids(started, [1, 2, 3, 4])
    with pytest.raises(Exception, match="Duplicate request to cherry pick wap id"):
        spark.run(f"CALL default.system.publish_changes('{started}', 'nightly')")


def test_cherry_pick(library, audience, started):
    with library.begin(started) as tx:
        tx.overwrite_partitions(rows(5), branch="side")
        tx.append(rows(11))

    with library.begin(started) as tx:
        tx.cherry_pick(snapshot_id=audience.head(started, "side"))

    audience.assert_ids(started, [5, 11])


def test_each_publishes_what_the_other_staged(library, audience, spark, java, table):
    with library.create(table, "id long, part long") as tx:
        tx.append(rows(1))
        tx.append(rows(2), wap_id="ours")
    theirs = java.table(table)
    [file] = theirs.data_files([{"id": 3}])
    theirs.api.newAppend().appendFile(file).set("wap.id", "theirs").stageOnly().commit()
    spark.append(table, rows(4))

    spark.run(f"CALL default.system.publish_changes('{table}', 'ours')")
    with library.begin(table) as tx:
        tx.publish(wap_id="theirs")

    audience.assert_ids(table, [1, 2, 3, 4])
    with pytest.raises(ConflictError, match="published"), library.begin(table) as tx:
        tx.publish(wap_id="ours")
