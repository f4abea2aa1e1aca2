"""scan, plan, changes, describe and history."""

import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

BEFORE, AFTER = list(range(1, 9)), list(range(1, 10))


def test_filter_and_columns(fixed_trips):
    where = "city = 'Oslo' AND fare > 20"
    rows = fixed_trips.json("scan", "city.trips", "--where", where, "--columns", "fare,id")
    assert sorted(list(row.items()) for row in rows) == [
        [("fare", 34.25), ("id", 3)],
        [("fare", 61.0), ("id", 6)],
    ]


def test_limit_and_count(fixed_trips):
    assert len(fixed_trips.ids("city.trips", "--limit", 4)) == 4
    assert fixed_trips.ids("city.trips", "--limit", 0) == []
    assert fixed_trips.text("scan", "city.trips", "--count") == "9\n"
    assert fixed_trips.json("scan", "city.trips", "--count", "--where", "km < 5") == [{"count": 3}]


def test_history_and_time_travel(fixed_trips):
    first, second = fixed_trips.json("history", "city.trips")
    assert (first["operation"], first["total_records"], first["refs"]) == ("append", 8, "")
    assert (second["parent_id"], second["refs"]) == (first["snapshot_id"], "main")
    assert fixed_trips.ids("city.trips", "--snapshot", first["snapshot_id"]) == BEFORE
    assert fixed_trips.ids("city.trips", "--as-of", first["committed_at"]) == BEFORE
    assert fixed_trips.ids("city.trips", "--as-of", second["committed_at"]) == AFTER
    assert "2001-01-01" in fixed_trips.error("scan", "city.trips", "--as-of", "2001-01-01")


def test_plan_and_explain(fixed_trips):
    april = ("--where", "started_at >= '2024-04-01' AND started_at < '2024-05-01'")
    [file] = fixed_trips.json("plan", "city.trips", *april)
    assert (file["partition"], file["record_count"]) == ("started_at_month=2024-04", 3)
    levels = {
        row["level"]: row for row in fixed_trips.json("plan", "city.trips", *april, "--explain")
    }
    assert levels["files"]["seen"] == 1
    assert levels["partitions"]["skipped"] > 0
    assert levels["partitions"]["skipped_bytes"] > 0


def test_changes(fixed_trips):
    since = ("--since", fixed_trips.json("history", "city.trips")[0]["snapshot_id"])

    def changes(*flags):
        rows = fixed_trips.json("changes", "city.trips", *since, *flags)
        return sorted((row["id"], row["_change_type"], row["fare"]) for row in rows)

    assert changes("--key", "id") == [
        (8, "UPDATE_AFTER", 21.5),
        (8, "UPDATE_BEFORE", None),
        (9, "INSERT", 15.0),
    ]
    assert changes("--no-updates") == [(8, "DELETE", None), (8, "INSERT", 21.5), (9, "INSERT", 15)]


def test_metadata_tables(fixed_trips):
    snapshots = fixed_trips.json("scan", "city.trips.snapshots")
    assert [row["operation"] for row in snapshots] == ["append", "overwrite"]
    partitions = fixed_trips.json("scan", "warehouse/city/trips", "--table", "partitions")
    assert [row["record_count"] for row in partitions] == [3, 3, 3]


def test_describe(fixed_trips):
    [table] = fixed_trips.json("describe", "city.trips")
    assert table["partition_by"] == "month(started_at)"
    assert [(column["name"], column["type"]) for column in table["columns"]] == [
        ("id", "long"),
        ("started_at", "timestamp"),
        ("city", "string"),
        ("km", "double"),
        ("fare", "double"),
    ]
    text = fixed_trips.text("describe", "city.trips")
    assert "Partitioned by  month(started_at)\n" in text
    assert "9 rows in " in text
    assert fixed_trips.ids(table["metadata_location"]) == AFTER


def test_moved_table(trips):
    shutil.move(trips.warehouse / "city" / "trips", trips.folder / "copy")
    assert "--moved" in trips.error("scan", "copy")
    assert trips.ids("copy", "--moved") == BEFORE


def test_table_format_aligns_columns(nunatak):
    rows = 'id,name,fare\n1,Åse,2.5\n1000,"a\nb",\n7,東京,10\n'
    nunatak.run("load", "db.t", nunatak.file("a.csv", rows))
    assert nunatak.text("scan", "db.t").splitlines() == [
        "  id  name  fare",
        "----  ----  ----",
        "   1  Åse    2.5",
        "1000  a\\nb  NULL",
        "   7  東京  10.0",
    ]


@pytest.mark.parametrize("command", ["scan", "plan", "history", "changes", "describe"])
def test_binary_formats_agree(fixed_trips, command):
    parquet = fixed_trips.run(command, "city.trips", "--format", "parquet").stdout
    rows = fixed_trips.arrow(command, "city.trips").to_pylist()
    assert rows
    assert pq.read_table(pa.BufferReader(parquet)).to_pylist() == rows


EVERY_TYPE = (
    "b boolean, i int, l long, f float, d double, n decimal(9, 2), day date, t time, ts timestamp, "
    "tz timestamptz, s string, u uuid, x fixed(2), y binary, st struct<a int, b string>, "
    "li list<double>, m map<int, string>"
)
EVERY_VALUE = (
    '{"b":true,"i":-2147483648,"l":9223372036854775807,"f":0.1,"d":-0.0,"n":-1234567.89,'
    '"day":"0001-01-01","t":"23:59:59.999999","ts":"9999-12-31T00:00:00",'
    '"tz":"1969-12-31T23:59:59.000001+00:00","s":" a,\\"b\\"\\u000D\\n€ ",'
    '"u":"f79c3e09-677c-4bbd-a479-3f349cb785e7","x":"00FF","y":"","st":{"a":null,"b":""},'
    '"li":["NaN",null,1e+300],"m":{"1":"one","2":null}}\n'
    '{"b":null,"i":null,"l":null,"f":"-Infinity","d":null,"n":null,"day":null,"t":null,"ts":null,'
    '"tz":null,"s":"","u":null,"x":null,"y":null,"st":null,"li":[],"m":null}\n'
)


@pytest.mark.parametrize("name", ["csv", "json", "parquet"])
def test_output_loads_back_unchanged(nunatak, name):
    nunatak.run("load", "db.a", nunatak.file("a.jsonl", EVERY_VALUE), "--schema", EVERY_TYPE)
    exported = nunatak.run("scan", "db.a", "--format", name).stdout
    nunatak.run("load", "db.b", "-", "--schema", EVERY_TYPE, stdin=exported)
    assert nunatak.text("scan", "db.b", "--format", "json") == EVERY_VALUE
