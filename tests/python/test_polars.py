"""A lazy frame must skip what it can, and give what Polars alone would."""

import random
import subprocess
import sys
from datetime import UTC, date, datetime
from decimal import Decimal

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from nunatak.exceptions import UnsupportedError

VALUES = {
    "n": [None, -1, 0, 5, 2**62],
    "small": [None, 1, 2, 3],
    "real": [None, float("nan"), -0.0, 0.0, 0.1, float("inf")],
    "narrow": [None, 0.1, 0.5, float("nan")],
    "text": [None, "", "a", "ab", "é"],
    "flag": [None, True, False],
    "day": [None, date(1969, 1, 1), date(2024, 2, 29)],
    "at": [None, datetime(2024, 1, 1), datetime(2024, 1, 1, 0, 0, 0, 1)],
    "zoned": [None, datetime(2024, 1, 1, tzinfo=UTC), datetime(2025, 1, 1, tzinfo=UTC)],
    "price": [None, Decimal("1.25"), Decimal("-3.00")],
}


def _predicate(chance, depth):
    if depth and chance.random() < 0.7:
        left, right = _predicate(chance, depth - 1), _predicate(chance, depth - 1)
        return chance.choice([left & right, left | right, ~left, left ^ right])
    name = chance.choice(list(VALUES))
    column = pl.col(name)
    a, b = (chance.choice(VALUES[name][1:]) for _ in range(2))
    choices = [column == a, column != a, column < a, column >= a, pl.lit(a) < column]
    choices += [column.is_null(), column.is_not_null(), column.eq_missing(a)]
    choices += [column.is_between(pl.lit(a), pl.lit(b), chance.choice(["both", "left", "none"]))]
    if name in ("n", "text", "day", "real"):
        choices += [column.is_in([a, None]), column.is_in([a, None], nulls_equal=True)]
    choices += {
        "small": [column > 1.5, column + 1 == a, pl.col("nested").struct.field("small") <= a],
        "text": [column.str.starts_with(str(a))],
        "flag": [column],
    }.get(name, [])
    return chance.choice(choices)


def test_random_predicates_agree_with_polars(lake):
    chance = random.Random(1)
    frame = pl.DataFrame({name: chance.choices(values, k=60) for name, values in VALUES.items()})
    frame = frame.cast({"small": pl.Int32, "narrow": pl.Float32}).with_row_index("id")
    frame = frame.with_columns(pl.col("id").cast(pl.Int64), nested=pl.struct("small"))
    table = lake.create_table("db.t", frame, partition_spec="truncate(10, id)")
    table.append(frame)
    lazy = table.to_polars()
    for _ in range(200):
        predicate = _predicate(chance, 2)
        found = lazy.filter(predicate).select("id").collect()["id"].sort()
        assert found.to_list() == frame.filter(predicate)["id"].to_list(), str(predicate)


@pytest.mark.parametrize(
    "predicate",
    [
        pl.col("id") < 3,
        pl.col("id").is_in([0, 1, 2]),
        pl.col("id").is_between(0, 2) & pl.col("text").str.contains("o"),
        pl.col("text").is_in(["row 0", "row 1", "row 2"]) & ~(pl.col("id") >= 10),
    ],
)
def test_files_outside_the_filter_are_not_opened(numbers, predicate):
    for task in numbers.scan("id >= 10").plan_files():
        open(task.file.file_path.removeprefix("file://"), "w").close()  # noqa: PTH123
    found = numbers.to_polars().filter(predicate).select("text").collect()
    assert found["text"].to_list() == ["row 0", "row 1", "row 2"]


def test_only_the_columns_and_rows_asked_for_are_read(numbers, monkeypatch):
    lazy, whole, scans = numbers.to_polars(), numbers.scan().to_polars(), []
    stream = type(numbers.scan())._stream
    monkeypatch.setattr(type(numbers.scan()), "_stream", lambda s: scans.append(s) or stream(s))
    assert_frame_equal(lazy.select("text").head(3).collect(), whole.select("text").head(3))
    assert [(scan.selected_fields, scan.limit) for scan in scans] == [(("text",), 3)]
    for query in (lambda f: f.head(12).filter(pl.col("id") % 2 == 0), lambda f: f.select(pl.len())):
        assert_frame_equal(query(lazy).collect(), query(whole))
    assert lazy.filter(pl.col("id") > 7).head(2).collect().height == 2


def test_scan_iceberg_takes_our_tables_and_catalogs(lake, numbers):
    first = numbers.snapshots()[0].snapshot_id
    assert pl.scan_iceberg(numbers).filter(pl.col("id") > 37).collect()["id"].sort().to_list() == [
        38,
        39,
    ]
    assert pl.scan_iceberg("db.numbers", catalog=lake, snapshot_id=first).collect().height == 10
    assert pl.scan_iceberg(numbers, from_snapshot_id_exclusive=first).collect().height == 30
    with pytest.raises(UnsupportedError, match="storage_options"):
        pl.scan_iceberg(numbers, storage_options={"a": "b"})
    # A path is for Polars itself.
    assert pl.scan_iceberg(numbers.metadata_location).collect().height == 40


def test_sink_iceberg_writes_our_tables(lake):
    def rows():
        return sorted(lake.load_table("new.t").scan().to_arrow()["id"].to_pylist())

    frame = pl.LazyFrame({"id": [1, 2, 3], "x": [1.0, float("nan"), None]})
    frame.sink_iceberg(
        "new.t",
        catalog=lake,
        mode="append",
        create_if_not_exists=True,
        create_namespace_if_not_exists=True,
    )
    table = lake.load_table("new.t")
    wider = pl.LazyFrame({"id": [4], "more": ["a"]})
    # To Polars, NaN is above every number.
    wider.sink_iceberg(
        table, mode="overwrite", overwrite_filter=pl.col("x") > 5, schema_mode="merge"
    )
    assert rows() == [1, 3, 4]
    with pytest.raises(UnsupportedError):
        wider.sink_iceberg(table, mode="overwrite", overwrite_filter=pl.col("id") % 2 == 0)
    with pytest.raises(ValueError, match="overwrite"):
        wider.sink_iceberg(table, mode="append", overwrite_filter="id = 1")
    pl.DataFrame({"id": [5]}).write_iceberg(table, "overwrite")
    assert rows() == [5]


@pytest.mark.parametrize("order", ["nunatak, polars", "polars, nunatak"])
def test_either_may_be_imported_first(numbers, order):
    script = f"""
import {order}
table = nunatak.table.StaticTable.from_metadata({numbers.metadata_location!r})
print(polars.scan_iceberg(table).collect().height)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "40\n"
