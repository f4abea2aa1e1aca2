"""PyIceberg's classes and keywords, checked against PyIceberg wherever it can read the result."""

import datetime
import decimal
import gc
import os
import subprocess
import sys
import uuid

import pyarrow as pa
import pyarrow.parquet as pq
import pyiceberg.catalog.sql
import pyiceberg.conversions
import pyiceberg.partitioning
import pyiceberg.schema
import pyiceberg.table
import pyiceberg.table.sorting
import pyiceberg.transforms
import pyiceberg.types
import pytest

import nunatak
from nunatak import conversions, exceptions, transforms, types
from nunatak.catalog import load_catalog
from nunatak.catalog.memory import InMemoryCatalog
from nunatak.catalog.sql import SqlCatalog
from nunatak.io.pyarrow import ArrowScan, schema_to_pyarrow
from nunatak.serializers import FromInputFile
from nunatak.table import UpsertResult
from nunatak.table.statistics import StatisticsFile
from nunatak.table.update import AssertRefSnapshotId, SetPropertiesUpdate
from nunatak.view import SQLViewRepresentation, ViewVersion


def _in_pyiceberg(table):
    return pyiceberg.table.StaticTable.from_metadata(table.metadata_location)


def test_catalogs_have_their_classes(tmp_path):
    settings = {"uri": f"sqlite:///{tmp_path}/c.db", "warehouse": f"file://{tmp_path}"}
    SqlCatalog("shared", **settings).create_namespace("db")
    assert pyiceberg.catalog.sql.SqlCatalog("shared", **settings).list_namespaces() == [("db",)]
    for kind, more in {
        "SqlCatalog": settings,
        "RestCatalog": {"uri": "http://127.0.0.1:1"},
        "HiveCatalog": {"uri": "thrift://127.0.0.1:1"},
        "InMemoryCatalog": {"type": "in-memory"},
    }.items():
        catalog = load_catalog("c", **more)
        assert type(catalog).__name__ == kind
        assert type(catalog)("c", **more).name == "c"


def test_a_catalog_in_memory_is_its_own_and_leaves_nothing(tmp_path):
    script = """
import gc, sys, pyarrow
from nunatak.catalog.memory import InMemoryCatalog, SqlCatalog
def rows_in(catalog):
    catalog.create_namespace("db")
    table = catalog.create_table("db.t", "id long")
    table.append(pyarrow.table({"id": [1]}))
    return table.scan().plan_files()[0]
with_warehouse = SqlCatalog("test", uri="sqlite:///:memory:", warehouse=sys.argv[1])
tasks = [rows_in(InMemoryCatalog("test")), rows_in(with_warehouse)]
gc.collect()
assert [task.to_pylist() for task in tasks] == [[{"id": 1}]] * 2
"""
    (temporary := tmp_path / "temporary").mkdir()
    variables = {**os.environ, "TMPDIR": str(temporary)}
    subprocess.run([sys.executable, "-c", script, tmp_path / "kept"], env=variables, check=True)
    assert list(temporary.iterdir()) == []
    assert list((tmp_path / "kept").rglob("*.parquet"))


def test_a_catalog_in_memory_keeps_to_a_database_that_it_is_given(tmp_path):
    settings = {"warehouse": tmp_path, "uri": f"sqlite:///{tmp_path}/kept.db"}
    InMemoryCatalog("test", **settings).create_namespace("db")
    gc.collect()
    assert SqlCatalog("test", **settings).list_namespaces() == [("db",)]


def test_names_are_found_where_pyiceberg_happens_to_have_them():
    from nunatak.catalog import NoSuchTableError, Schema, Table
    from nunatak.schema import NestedField

    assert (Table, NestedField) == (nunatak.Table, types.NestedField)
    assert (Schema, NoSuchTableError) == (nunatak.schema.Schema, exceptions.NoSuchTableError)
    with pytest.raises(ImportError):
        from nunatak.schema import NoSuchThing  # noqa: F401


def test_a_table_is_made_of_pyicebergs_own_objects(lake):
    t = pyiceberg.types
    schema = pyiceberg.schema.Schema(
        t.NestedField(1, "id", t.LongType(), required=True),
        t.NestedField(2, "price", t.DecimalType(9, 2), doc="net"),
        t.NestedField(3, "tags", t.MapType(4, t.StringType(), 5, t.ListType(6, t.UUIDType()))),
        identifier_field_ids=[1],
    )
    bucket = pyiceberg.transforms.BucketTransform(4)
    spec = pyiceberg.partitioning.PartitionSpec(
        pyiceberg.partitioning.PartitionField(1, 1000, bucket, "b")
    )
    sorting = pyiceberg.table.sorting
    order = sorting.SortOrder(
        sorting.SortField(2, pyiceberg.transforms.IdentityTransform(), sorting.SortDirection.DESC)
    )
    table = lake.create_table("db.t", schema, partition_spec=spec, sort_order=order)
    read = _in_pyiceberg(table)
    assert (read.schema(), read.spec(), read.sort_order()) == (schema, spec, order)
    assert pyiceberg.schema.Schema.model_validate_json(table.schema().model_dump_json()) == schema
    table.update_schema().add_column("day", t.DateType()).commit()
    table.update_spec().add_field("day", pyiceberg.transforms.MonthTransform()).commit()
    assert [field.name for field in table.spec().fields] == ["b", "day_month"]


def test_files_and_manifests_are_what_pyiceberg_reads(lake):
    table = lake.create_table(
        "db.t",
        "id long, day date, price decimal(9, 2), city string",
        partition_spec="day, price, truncate(2, city)",
    )
    day, price = datetime.date(2024, 3, 1), decimal.Decimal("1.50")
    table.append(
        pa.table({"id": [1, 7], "day": [day] * 2, "price": [price] * 2, "city": ["Oslo", None]})
    )
    peer = _in_pyiceberg(table)

    def described(table, from_bytes):
        (manifest,) = table.current_snapshot().manifests(table.io)
        files = [task.file for task in table.scan().plan_files()]
        entries = manifest.fetch_manifest_entry(table.io)
        assert {entry.data_file.file_path for entry in entries} == {f.file_path for f in files}
        summaries = [(one.contains_null, one.lower_bound) for one in manifest.partitions]
        return (
            manifest.added_rows_count,
            summaries,
            [
                (
                    [file.partition[at] for at in range(3)],
                    (file.file_format.name, file.content.name, dict(file.null_value_counts)),
                    {
                        i: from_bytes(table.schema().find_type(i), b)
                        for i, b in file.upper_bounds.items()
                    },
                )
                for file in sorted(files, key=lambda file: file.file_path)
            ],
        )

    assert described(table, conversions.from_bytes) == described(
        peer, pyiceberg.conversions.from_bytes
    )
    assert table.metadata.table_uuid == peer.metadata.table_uuid
    assert (
        table.metadata.metadata_log[0].metadata_file == peer.metadata.metadata_log[0].metadata_file
    )
    assert table.current_snapshot().summary["no-such-key"] is None


@pytest.mark.parametrize(
    ("transform", "kind", "value"),
    [
        ("bucket[16]", "StringType", "iceberg"),
        ("bucket[16]", "UUIDType", uuid.UUID(int=7)),
        ("truncate[10]", "LongType", -1),
        ("month", "DateType", datetime.date(1969, 12, 31)),
        ("day", "TimestampType", 86_400_000_001),
        ("hour", "TimestampType", None),
    ],
)
def test_transforms_give_pyicebergs_values(transform, kind, value):
    peer = pyiceberg.transforms.parse_transform(transform).transform(
        getattr(pyiceberg.types, kind)()
    )
    assert transforms.parse_transform(transform).transform(getattr(types, kind)())(value) == peer(
        value
    )


def test_io_reads_and_writes_files(numbers):
    path = next(iter(numbers.scan("id < 10").plan_files())).file.file_path
    with numbers.io.new_input(path).open() as stream:
        assert pq.read_table(stream)["id"].to_pylist() == list(range(10))
    assert (
        FromInputFile.table_metadata(numbers.io.new_input(numbers.metadata_location))
        == numbers.metadata
    )

    own = numbers.io.new_output(numbers.location_provider().new_data_location("note"))
    with own.create() as stream:
        stream.write(b"first")
    with pytest.raises(FileExistsError):
        own.create()
    with pytest.raises(ZeroDivisionError), own.create(overwrite=True) as stream:
        stream.write(b"half" * (1 // 0))
    assert own.to_input_file().open().read() == b"first"
    numbers.io.delete(own)
    with pytest.raises(FileNotFoundError):
        own.to_input_file().open()


def test_tasks_are_read_with_other_columns_and_filters(numbers):
    tasks = numbers.scan("id >= 20", ("id",)).plan_files()
    text = numbers.schema().select("text")
    rows = ArrowScan(numbers.metadata, numbers.io, text, "id > 37").to_table(tasks)
    assert rows.to_pydict() == {"text": ["row 38", "row 39"]}
    assert rows.schema == schema_to_pyarrow(text)
    assert (
        len(ArrowScan(numbers.metadata, numbers.io, text, "id > 20", limit=12).to_table(tasks))
        == 12
    )


def test_an_incremental_scan_has_the_rows_that_were_upserted_or_overwritten(numbers):
    start = numbers.current_snapshot().snapshot_id
    rows = pa.table({"id": [1, 2, 50], "text": ["row 1", "changed", "new"]})
    assert numbers.upsert(rows, ["id"]) == UpsertResult(rows_updated=1, rows_inserted=1)
    numbers.overwrite(pa.table({"id": [39], "text": ["last"]}), "id >= 30 AND id < 40")
    for table in (numbers, _in_pyiceberg(numbers)):
        added = table.incremental_append_scan(from_snapshot_id_exclusive=start).to_arrow()
        assert sorted(added["text"].to_pylist()) == ["changed", "last", "new"]
        assert table.scan().count() == 32
    assert numbers.incremental_append_scan().count() == 43
    assert numbers.incremental_append_scan().from_snapshot_id_inclusive(start).count() == 13

    before = numbers.current_snapshot().snapshot_id
    assert numbers.upsert(rows, ["id"]) == UpsertResult()
    numbers.upsert(pa.table({"id": [1], "text": ["one"]}), ["id"], one_snapshot=True)
    kinds = [row["_change_type"] for row in numbers.changes(before, key=["id"])]
    assert kinds == ["UPDATE_BEFORE", "UPDATE_AFTER"]


def test_columns_come_in_the_schemas_order(numbers):
    scan = numbers.scan(selected_fields=("_pos", "text", "id"))
    assert scan.to_arrow().column_names == ["id", "text", "_pos"]
    assert numbers.scan(selected_fields=("id",)).select("text", "id").to_arrow().column_names == [
        "id"
    ]


def test_a_write_without_a_branch_is_staged(numbers):
    numbers.append(pa.table({"id": [40]}), branch=None)
    assert numbers.scan().count() == 40
    assert numbers.scan(snapshot_id=numbers.snapshots()[-1].snapshot_id).count() == 41


def test_files_are_added_in_a_transaction(numbers, tmp_path):
    pq.write_table(pa.table({"id": [40]}), tmp_path / "more.parquet")
    with numbers.transaction() as transaction:
        transaction.delete("id < 10")
        transaction.add_files([tmp_path / "more.parquet"], {"by": "hand"})
    assert _in_pyiceberg(numbers).scan().count() == 31
    assert numbers.current_snapshot().summary["by"] == "hand"
    assert numbers.name_mapping() == numbers.schema().name_mapping


def test_a_renamed_column_answers_to_both_names(numbers):
    with numbers.update_schema() as update:
        update.rename_column("text", "label").update_column("text", doc="old name")
        update.move_first("label").add_column("text", "string").move_after("text", "label")
    assert numbers.schema().column_names == ["label", "text", "id"]
    assert numbers.schema().find_field("label").doc == "old name"


def test_statistics_files_are_set_and_removed(numbers):
    snapshot = numbers.current_snapshot().snapshot_id
    file = StatisticsFile(
        snapshot_id=snapshot,
        statistics_path="/stats.puffin",
        file_size_in_bytes=9,
        file_footer_size_in_bytes=4,
    )
    numbers.update_statistics().set_statistics(file).commit()
    assert numbers.metadata.statistics == [file]
    assert _in_pyiceberg(numbers).metadata.statistics[0].statistics_path == "/stats.puffin"
    numbers.update_statistics().remove_statistics(snapshot).commit()
    assert numbers.metadata.statistics == []


def test_views(lake, numbers):
    query = SQLViewRepresentation(sql="SELECT id FROM numbers WHERE id < 2", dialect="spark")
    version = ViewVersion(schema_id=1, representations=[query], default_namespace=["db"])
    view = lake.create_view("db.few", "id long", version, properties={"comment": "two"})
    assert (view.sql_for("Spark"), view.schema().column_names) == (query, ["id"])
    assert lake.sql("SELECT count(*) AS n FROM db.few").to_pylist() == [{"n": 2}]
    for name in ("db.few", "db.numbers"):
        with pytest.raises(exceptions.ViewAlreadyExistsError):
            lake.create_view(name, "id long", version)
    with pytest.raises(exceptions.NoSuchViewError):
        lake.drop_view("db.numbers")
    assert (lake.view_exists("db.few"), lake.view_exists("db.numbers")) == (True, False)
    lake.drop_view("db.few")
    with pytest.raises(exceptions.NoSuchViewError):
        lake.load_view("db.few")
    (stored,) = os.scandir(view.location().removeprefix("file://") + "/metadata")
    assert lake.register_view("db.again", stored.path).uuid() == view.uuid()


def test_registering_over_a_table_keeps_it_if_the_file_is_bad(lake, numbers):
    with pytest.raises(exceptions.NotFoundError):
        lake.register_table("db.numbers", "/no/such.metadata.json", overwrite=True)
    assert lake.load_table("db.numbers").scan().count() == 40
    earlier = numbers.metadata.metadata_log[-1].metadata_file
    assert lake.register_table("db.numbers", earlier, overwrite=True).scan().count() == 30


def test_the_setting_for_nanoseconds(lake, monkeypatch, tmp_path):
    fine = pa.array([1_999], pa.timestamp("ns"))
    rows = pa.table({"at": fine, "inner": pa.StructArray.from_arrays([fine], ["at"])})
    table = lake.create_table("db.t", rows.schema)
    with pytest.raises(exceptions.ValidationError, match="nanoseconds"):
        table.append(rows)
    exact = lake.create_table("db.exact", rows.schema, properties={"format-version": 3})

    monkeypatch.delenv("NUNATAK_CONFIG", raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PYICEBERG_DOWNCAST_NS_TIMESTAMP_TO_US_ON_WRITE", "true")
    table.append(rows)
    at = datetime.datetime(1970, 1, 1, microsecond=1)
    assert table.scan().to_pylist() == [{"at": at, "inner": {"at": at}}]
    exact.append(rows)
    assert exact.scan().to_arrow()["at"][0].value == 1_999


def test_the_specs_updates_are_committed_if_their_requirements_hold(lake, numbers):
    unmoved = AssertRefSnapshotId("main", numbers.current_snapshot().snapshot_id)
    done = lake.commit_table(numbers, [unmoved], [SetPropertiesUpdate({"a": "b"})])
    assert done.metadata.properties["a"] == "b"
    lake.sql("DELETE FROM db.numbers WHERE id = 1")
    with pytest.raises(exceptions.CommitFailedException):
        lake.commit_table(numbers, [unmoved], [{"action": "remove-properties", "removals": ["a"]}])
    assert numbers.refresh().properties["a"] == "b"
