"""Peers read tables whose schema, partitioning, sort order and properties we changed."""

import datetime as dt
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from filters import Filter


def ids_table(*row_ids):
    return pa.table({"id": pa.array(row_ids, pa.int64())})


@pytest.mark.parametrize("file_format", ["parquet", "orc", "avro"])
def test_top_level_schema_changes(library, audience, table, file_format):
    columns = "id long not null, n int, f float, d decimal(5, 2), gone string, old string not null"
    first = {"id": [1], "n": [-4], "f": [1.5], "d": [Decimal("-1.28")], "gone": ["g"], "old": ["o"]}
    with library.create(table, columns, properties={"write.format.default": file_format}) as tx:
        tx.append(pa.table(first))
    second = {
        **{"name": [None], "id": [2], "n": [6 * 10**9], "f": [0.1], "d": [Decimal("12345678.90")]},
        **{"gone": [7], "extra": [True]},
    }

    with library.begin(table) as tx:
        tx.widen_column(column="n", type="long")
        tx.widen_column(column="f", type="double")
        tx.widen_column(column="d", type="decimal(20, 2)")
        tx.drop_column(column="gone")
        tx.add_column(column="gone", type="long")  # The old values must not come back.
        tx.rename_column(column="old", name="name")
        tx.set_required(column="name", required=False)
        tx.move_column(column="name")
        tx.union_by_name(schema="id long not null, extra boolean")
        tx.append(pa.table(second))

    evolved = first | {"name": ["o"], "gone": [None], "extra": [None]}
    audience.assert_rows(table, {name: evolved[name] + second[name] for name in second})
    lookups = {
        Filter("n", "<", 0): [1],
        Filter("gone", "is null"): [1],
        Filter("gone", "=", 7): [2],
    }
    audience.assert_matches(table, lookups | {Filter("name", "=", "o"): [1]})


@pytest.mark.parametrize("file_format", ["parquet", "orc", "avro"])
def test_nested_schema_changes(library, audience, table, file_format):
    columns = "id long, s struct<a: int, b: string, c: long>, l list<struct<x: int>>"
    columns += ", m map<string, struct<k: long>>"
    map_type = pa.map_(pa.string(), pa.struct({"k": pa.int64()}))
    renamed_type = pa.map_(pa.string(), pa.struct({"renamed": pa.int64()}))
    first = {"id": [1], "s": [{"a": 1, "b": "b", "c": 3}], "l": [[{"x": 4}]]}
    first["m"] = pa.array([[("key", {"k": 5})]], map_type)
    with library.create(table, columns, properties={"write.format.default": file_format}) as tx:
        tx.append(pa.table(first))

    with library.begin(table) as tx:
        tx.drop_column(column="s.b")
        tx.widen_column(column="s.a", type="long")
        tx.move_column(column="s.a", after="c")
        tx.add_column(parent="l.element", column="y", type="string")
        tx.rename_column(column="m.value.k", name="renamed")
        second = {"id": [2], "s": [{"a": 2**40}], "l": [[{"x": 6, "y": "y"}]]}
        tx.append(pa.table(second | {"m": pa.array([[("new", {"renamed": 7})]], renamed_type)}))

    expected = {
        "id": [1, 2],
        "s": [{"c": 3, "a": 1}, {"c": None, "a": 2**40}],
        "l": [[{"x": 4, "y": None}], [{"x": 6, "y": "y"}]],
        "m": pa.array([[("key", {"renamed": 5})], [("new", {"renamed": 7})]], renamed_type),
    }
    audience.assert_rows(table, expected)


def test_comments_nullability_and_identifier_fields(library, audience, java, table):
    with library.create(table, "id long, v string") as tx:
        tx.append(pa.table({"id": [1], "v": ["a"]}))

    with library.begin(table) as tx:
        tx.set_doc(column="v", doc="Says 'why'")
        tx.set_required(column="id", required=True, allow_incompatible=True)
        tx.set_identifier_fields(columns=["id"])

    audience.assert_rows(table, {"id": [1], "v": ["a"]})
    schema = java.table(table).api.schema()
    assert schema.findField("v").doc() == "Says 'why'"
    assert schema.findField("id").isRequired()
    assert list(schema.identifierFieldNames()) == ["id"]


def test_defaults(library, audience, table):
    with library.create(table, "id long", properties={"format-version": "3"}) as tx:
        tx.append(ids_table(1))

    with library.begin(table) as tx:
        tx.add_column(column="state", type="string", default="old", required=True)
        tx.add_column(column="since", type="date", default="1969-12-31")
        tx.set_default(column="state", default="new")
        tx.append(ids_table(2))

    since = [dt.date(1969, 12, 31)] * 2
    audience.assert_rows(table, {"id": [1, 2], "state": ["old", "new"], "since": since})


@pytest.mark.parametrize("version", ["1", "2", "3"])
def test_partition_evolution(library, audience, spark, table, version):
    def rows(*row_ids):
        born = [dt.date(2024, 1 + i % 2, 1) for i in row_ids]
        return pa.table({"id": row_ids, "kind": ["ab"[i % 2] for i in row_ids], "born": born})

    mode = "copy-on-write" if version == "1" else "merge-on-read"
    properties = {"format-version": version, "write.delete.mode": mode}
    with library.create(table, "id long, kind string, born date", properties=properties) as tx:
        tx.append(rows(0, 1, 2, 3))
    layouts = ["kind", "kind, month(born)", "bucket(1, id) AS shard, month(born)", ""]
    for step, terms in enumerate(layouts, start=1):
        with library.begin(table) as tx:
            tx.set_partitioning(terms=terms)
            tx.append(rows(*range(4 * step, 4 * step + 4)))

    audience.assert_rows(table, rows(*range(20)))
    odd = list(range(1, 20, 2))
    lookups = {Filter("kind", "=", "b"): odd, Filter("born", ">=", dt.date(2024, 2, 1)): odd}
    audience.assert_matches(table, lookups | {Filter("id", "=", 13): [13]})
    assert len(set(spark.query(f"SELECT _spec_id FROM {table}")[0])) == (5 if version == "1" else 4)

    with library.begin(table) as tx:  # Both changes reach files of every spec.
        tx.delete_where(where="id IN (0, 4, 8, 12, 16)")
        tx.set_partitioning(terms="kind")
        tx.overwrite_partitions(rows(21))
    audience.assert_rows(table, rows(2, 6, 10, 14, 18, 21))

    spark.append(table, rows(22))
    audience.assert_ids(table, [2, 6, 10, 14, 18, 21, 22])


def test_sort_orders(library, audience, spark, java, table):
    rows = pa.table({"id": [1, 2, 3, 4], "v": ["b", None, "a", "b"]})
    with library.create(table, "id long, v string", sort_by="v, id DESC") as tx:
        tx.append(rows)
    with library.begin(table) as tx:
        tx.set_sort_order(terms="truncate(1, v) DESC NULLS LAST, id")
        tx.append(rows)

    audience.assert_rows(table, pa.concat_tables([rows, rows]))
    stored = {
        file["sort_order_id"]: pq.read_table(file["file_path"])["id"].to_pylist()
        for file in spark.scan(f"{table}.files").to_pylist()
    }
    assert stored == {1: [2, 3, 4, 1], 2: [1, 4, 3, 2]}
    fields = java.table(table).api.sortOrder().fields()
    assert [each.toString() for each in fields] == [
        "truncate[1](2) DESC NULLS LAST",
        "identity(1) ASC NULLS FIRST",
    ]


@pytest.mark.parametrize("version", ["1", "2", "3"])
def test_create_or_replace(library, audience, table, version):
    definition = {"partition_by": "kind", "properties": {"format-version": version}}
    with library.create_or_replace(table, "id long, kind string", **definition) as tx:
        tx.append(pa.table({"id": [1], "kind": ["a"]}))
    before = audience.metadata(table)
    rows = pa.table({"n": [7], "kind": ["b"], "id": [2]})

    columns = "n long, kind string, id long"
    with library.create_or_replace(table, columns, partition_by="bucket(2, n)") as tx:
        tx.append(rows)

    audience.assert_rows(table, rows)
    audience.assert_ids(table, [1], at=before.current_snapshot_id)
    assert audience.metadata(table).table_uuid == before.table_uuid

    with library.create_or_replace(table, "id long"):
        pass
    # Trino cannot load a table once a column that it was ever partitioned by is gone.
    audience.assert_rows(table, ids_table(), without=["trino"])


@pytest.mark.parametrize(
    ("file_format", "codecs"),
    [
        ("parquet", "uncompressed snappy gzip zstd"),
        ("orc", "none snappy zlib lz4 zstd"),
        ("avro", "uncompressed snappy gzip zstd"),
    ],
)
def test_codecs(library, audience, table, file_format, codecs):
    expected = []
    with library.create(table, "id long", properties={"write.format.default": file_format}) as tx:
        for codec in codecs.split():
            tx.set_properties(properties={f"write.{file_format}.compression-codec": codec})
            tx.append(ids_table(*[len(expected)] * 300))
            expected += [len(expected)] * 300

    audience.assert_ids(table, expected)


def test_layout_properties(library, audience, java, table, tmp_path):
    properties = {
        "write.data.path": f"file://{tmp_path}/rows",
        "write.metadata.path": f"file://{tmp_path}/about",
        "write.object-storage.enabled": "true",
        "write.metadata.compression-codec": "gzip",
        "write.metadata.previous-versions-max": "1",
        "write.metadata.delete-after-commit.enabled": "true",
        "commit.manifest.min-count-to-merge": "2",
        "note": "to be removed",
    }
    with library.create(table, "id long", partition_by="id", properties=properties):
        pass
    for row_id in range(3):
        with library.begin(table) as tx:
            tx.append(ids_table(row_id))
    with library.begin(table) as tx:
        tx.remove_properties(keys=["note"])

    audience.assert_ids(table, [0, 1, 2])
    theirs = java.table(table).api
    assert "note" not in theirs.properties()
    assert len(theirs.currentSnapshot().allManifests(theirs.io())) == 1
    assert len(list((tmp_path / "about").glob("*.gz.metadata.json"))) == 2
    written = list((tmp_path / "rows").rglob("*.parquet"))
    assert len(written) == 3
    for path in written:
        by_java = theirs.locationProvider().newDataLocation(f"{path.parent.name}/{path.name}")
        assert by_java == f"file://{path}"


def test_peers_lose_no_row_by_our_bloom_filters_and_page_indexes(library, audience, table):
    properties = {
        "write.parquet.bloom-filter-enabled.column.s": "true",
        "write.parquet.bloom-filter-enabled.column.n": "true",
        "write.parquet.page-row-limit": "500",
        "write.parquet.row-group-size-bytes": "20000",
        "write.metadata.metrics.column.s": "none",
        "write.metadata.metrics.column.n": "counts",
    }
    count = 20_000
    scattered = [i * 7919 % count for i in range(count)]
    rows = pa.table({"id": range(count), "s": [f"s{i}" for i in scattered], "n": scattered})
    with library.create(table, "id long, s string, n int", properties=properties) as tx:
        tx.append(rows)

    [path] = Path(audience.metadata(table).location.removeprefix("file://")).rglob("*.parquet")
    assert pq.read_metadata(path).num_row_groups > 1
    lookups = {Filter("s", "=", "absent"): []}
    for i in (0, 12_345, count - 1):
        lookups[Filter("id", "=", i)] = lookups[Filter("n", "=", scattered[i])] = [i]
        lookups[Filter("s", "=", f"s{scattered[i]}")] = [i]
    audience.assert_matches(table, lookups)
