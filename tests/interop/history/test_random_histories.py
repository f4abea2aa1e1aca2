"""Spark writes random histories, and our answers must equal its own.

NUNATAK_SEEDS chooses the seeds: a count such as 50, or a range such as 100:120.
"""

import os
import random

import pyarrow.compute as pc
import pytest

from changelog import expected_changes
from engines.spark import spark_literal
from filters import standard_literal
from parallel import at_once
from random_history import RandomHistory
from random_values import RandomFilter
from rows import assert_same_counts, assert_same_rows, row_counts

SEEDS = range(*map(int, os.environ.get("NUNATAK_SEEDS", "2").split(":")))
STEPS = 24
FILTERS_PER_SNAPSHOT = 4


@pytest.fixture(scope="module", params=SEEDS)
def written(request, spark):
    return RandomHistory(spark, f"db.random_{request.param}", request.param).write(STEPS)


@pytest.fixture(scope="module")
def rows_at(written, spark, java):
    snapshot_ids = java.table(written.table).snapshot_ids()
    rows = at_once(lambda snapshot: spark.scan(written.table, snapshot), snapshot_ids)
    return dict(zip(snapshot_ids, rows, strict=True))


@pytest.fixture
def history(written):
    print(*written.statements, sep=";\n")  # Shown if the test fails.
    return written


def test_rows_at_every_snapshot(nunatak, history, rows_at):
    for snapshot, rows in rows_at.items():
        assert_same_rows(nunatak.scan(history.table, "--snapshot", snapshot), rows, snapshot)


def test_filters_at_every_snapshot(nunatak, spark, history, rows_at):
    def check(number):
        rng = random.Random(f"{history.seed} {number}")
        snapshot, rows = list(rows_at.items())[number]
        filters = [RandomFilter(rng, rows.schema) for _ in range(FILTERS_PER_SNAPSHOT)]
        # As columns, the filters get SQL's meaning. Java's pruning loses NaNs and nulls.
        columns = ", ".join(f"{each.sql(spark_literal)} AS f{i}" for i, each in enumerate(filters))
        verdicts = spark.query(f"SELECT id, {columns} FROM {spark.view_of(rows)}")
        for i, each in enumerate(filters):
            where = each.sql(standard_literal)
            expected = rows.filter(pc.is_in(rows["id"], verdicts["id"].filter(verdicts[f"f{i}"])))
            ours = nunatak.scan(history.table, "--snapshot", snapshot, "--where", where)
            assert_same_rows(ours, expected, f"{snapshot} where {where}")

    at_once(check, range(len(rows_at)))


def test_rows_at_every_ref(nunatak, spark, history):
    for ref in spark.query(f"SELECT name FROM {history.table}.refs")["name"].to_pylist():
        ours = nunatak.scan(history.table, "--ref", ref)
        assert_same_rows(ours, spark.scan(history.table, ref), ref)


def test_changes_of_every_snapshot(nunatak, java, history, rows_at):
    theirs = java.table(history.table).api
    compared = 0
    for snapshot, rows in rows_at.items():
        parent = theirs.snapshot(snapshot).parentId()
        if parent and theirs.snapshot(parent).schemaId() != theirs.snapshot(snapshot).schemaId():
            continue  # Spark cannot show the parent's rows in this snapshot's schema.
        since = ["--since", parent] if parent else []
        ours = nunatak.arrow(
            "changes", history.table, *since, "--snapshot", snapshot, "--key", "id"
        )
        expected = expected_changes(rows_at.get(parent), rows, 0, snapshot, key="id")
        assert_same_counts(row_counts(ours), expected, snapshot)
        compared += 1
    assert compared > 0


@pytest.mark.parametrize("name", ["files", "entries", "manifests", "partitions", "history"])
def test_metadata_table(nunatak, spark, history, name):
    assert_same_rows(nunatak.scan(f"{history.table}.{name}"), spark.scan(f"{history.table}.{name}"))
