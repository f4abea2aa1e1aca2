"""A script as PyIceberg's users write them. The test changes nothing in it but the imports."""

import sys
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg.catalog import load_catalog
from pyiceberg.exceptions import (
    CommitFailedException,
    NamespaceAlreadyExistsError,
    NamespaceNotEmptyError,
    NoSuchNamespaceError,
    NoSuchTableError,
    TableAlreadyExistsError,
)
from pyiceberg.expressions import (
    And,
    EqualTo,
    GreaterThanOrEqual,
    In,
    IsNaN,
    IsNull,
    LessThan,
    Not,
    NotEqualTo,
    NotNull,
    Or,
    StartsWith,
)
from pyiceberg.partitioning import PartitionField, PartitionSpec
from pyiceberg.schema import Schema
from pyiceberg.table import StaticTable
from pyiceberg.table.sorting import SortField, SortOrder
from pyiceberg.transforms import BucketTransform, DayTransform, IdentityTransform, MonthTransform
from pyiceberg.types import (
    DateType,
    DecimalType,
    DoubleType,
    IntegerType,
    ListType,
    LongType,
    MapType,
    NestedField,
    StringType,
    StructType,
    TimestampType,
)

folder = Path(sys.argv[1])


def rows(scan):
    return sorted(scan.to_arrow().to_pylist(), key=str)


def ids(scan):
    return sorted(scan.to_arrow()["id"].to_pylist())


def refused(kind, call, *arguments):
    try:
        call(*arguments)
    except kind:
        return kind.__name__
    return "allowed"


catalog = load_catalog(
    "shop", type="sql", uri=f"sqlite:///{folder}/c.db", warehouse=f"file://{folder}"
)
catalog.create_namespace("city", {"owner": "data"})
catalog.create_namespace_if_not_exists("city")
catalog.create_namespace(("city", "old"))
print(catalog.list_namespaces(), catalog.list_namespaces("city"), catalog.namespace_exists("town"))
print(catalog.update_namespace_properties("city", {"owner", "absent"}, {"team": "maps"}))
print(catalog.load_namespace_properties("city")["team"])
print(refused(NamespaceAlreadyExistsError, catalog.create_namespace, "city"))
print(refused(NoSuchNamespaceError, catalog.list_tables, "town"))
print(refused(NoSuchTableError, catalog.load_table, "city.absent"))

schema = Schema(
    NestedField(field_id=10, name="id", field_type=LongType(), required=True),
    NestedField(20, "at", TimestampType(), required=False),
    NestedField(30, "city", StringType(), doc="Where it began"),
    NestedField(40, "fare", DoubleType()),
    NestedField(50, "seats", IntegerType()),
    identifier_field_ids=[10],
)
trips = catalog.create_table(
    "city.trips",
    schema=schema,
    partition_spec=PartitionSpec(
        PartitionField(source_id=20, field_id=1000, transform=MonthTransform(), name="month")
    ),
    sort_order=SortOrder(SortField(source_id=30, transform=IdentityTransform())),
    properties={"comment": "Taxi trips"},
)
print(trips.name(), trips.schema(), trips.spec(), trips.format_version, trips.properties["comment"])
print(trips.schema().identifier_field_names(), trips.sort_order().fields[0].source_id)
print(trips.current_snapshot(), trips.scan().to_arrow().num_rows, trips.history())
print(refused(TableAlreadyExistsError, catalog.create_table, "city.trips", schema))
print(refused(NoSuchNamespaceError, catalog.create_table, "town.trips", schema))
print(refused(NamespaceNotEmptyError, catalog.drop_namespace, "city"))


def some_trips(numbers, fare=None):
    values = [
        {
            "id": i,
            "at": datetime(2024, 1, 1) + timedelta(days=10 * i),
            "city": [None, "Oslo", "Rome", "Ostrava"][i % 4],
            "fare": fare or i * 1.5,
            "seats": i % 3,
        }
        for i in numbers
    ]
    return pa.Table.from_pylist(values, schema=trips.schema().as_arrow())


trips.append(some_trips(range(12)), snapshot_properties={"source": "first"})
first = trips.current_snapshot()
print(first.summary.operation.value, first.summary["added-records"], first.summary["source"])
for row_filter in [
    "id >= 3 and city = 'Oslo'",
    "city in ('Oslo', 'Rome') or fare < 1",
    "city is null",
    "city like 'Os%'",
    "at >= '2024-03-01T00:00:00'",
    "not id between 2 and 9",
    And(GreaterThanOrEqual("id", 4), LessThan("fare", 12.0), NotNull("city")),
    Or(IsNull("city"), StartsWith("city", "Ro")),
    Not(In("id", {1, 2, 3})) & NotEqualTo("city", "Rome"),
    LessThan("at", datetime(2024, 2, 1)),
    IsNaN("fare"),
]:
    print(ids(trips.scan(row_filter=row_filter)), trips.scan(row_filter).count())
print(rows(trips.scan(row_filter=EqualTo("id", 5), selected_fields=("id", "city"))))
print(trips.scan(limit=5).to_arrow().num_rows, ids(trips.scan().filter("id < 2").select("id")))
print([task.file.record_count for task in trips.scan("at < '2024-02-01T00:00:00'").plan_files()])
print(sum(batch.num_rows for batch in trips.scan().to_arrow_batch_reader()))
print(trips.scan().to_pandas().sort_values("id").to_csv(index=False))
print(trips.scan().to_polars().sort("id").rows())
print(trips.to_polars().select("id", "fare").sort("id").head(2).collect().rows())
print(trips.scan().to_duckdb("t").execute("SELECT count(*), sum(fare) FROM t").fetchall())

trips.delete("city = 'Rome' and id > 2")
trips.overwrite(some_trips([0, 1], fare=100.0), overwrite_filter=LessThan("id", 2))
result = trips.upsert(some_trips([3, 4, 20], fare=7.0))
print(result.rows_updated, result.rows_inserted)
result = trips.upsert(some_trips([5, 21], fare=8.0), when_matched_update_all=False)
print(result.rows_updated, result.rows_inserted)
result = trips.upsert(some_trips([7, 22], fare=9.0), ["id"], when_not_matched_insert_all=False)
print(result.rows_updated, result.rows_inserted, rows(trips.scan()))
print(refused(ValueError, trips.upsert, some_trips([1, 1])))
print(
    ids(trips.scan(snapshot_id=first.snapshot_id)),
    trips.history()[0].snapshot_id == first.snapshot_id,
)

stale = catalog.load_table("city.trips")
trips.update_schema().add_column("n", LongType()).commit()
print(refused(CommitFailedException, stale.update_schema().add_column("m", DateType()).commit))
with trips.update_schema() as update:
    update.rename_column("fare", "price")
    update.update_column("seats", field_type=LongType(), doc="Taken")
    update.add_column("place", StructType(NestedField(1, "x", DoubleType())))
    update.add_column("tags", ListType(element_id=1, element=StringType(), element_required=False))
    update.add_column("tolls", MapType(1, StringType(), 2, DecimalType(9, 2), False))
    update.move_before("city", "at")
    update.delete_column("n")
trips.update_schema().add_column(("place", "y"), DoubleType()).commit()
trips.update_schema().union_by_name(pa.schema([("day", pa.date32())])).commit()
print(trips.schema(), trips.schema().column_names, trips.schema().find_field("place.y").field_id)
with trips.update_spec() as update:
    update.remove_field("month")
    update.add_field("at", DayTransform(), "started")
    update.add_field("id", BucketTransform(4))
print(trips.spec(), list(trips.specs()))

late = {"id": 30, "at": datetime(2025, 1, 1), "tags": ["a"], "tolls": [("b", Decimal("1.50"))]}
with trips.transaction() as transaction:
    transaction.set_properties(owner="maps")
    transaction.remove_properties("comment")
    transaction.append(
        pa.Table.from_pylist([late | {"day": date(2025, 1, 1)}], trips.schema().as_arrow())
    )
    transaction.delete("id < 4")
print(trips.properties["owner"], "comment" in trips.properties, rows(trips.scan("id > 11")))

head = trips.current_snapshot().snapshot_id
trips.manage_snapshots().create_tag(first.snapshot_id, "v1").create_branch(head, "audit").commit()
trips.delete("id > 9", branch="audit")
print(sorted((name, ref.snapshot_ref_type.value) for name, ref in trips.refs().items()))
print(ids(trips.scan().use_ref("v1")), ids(trips.scan().use_ref("audit")), ids(trips.scan()))
print(sorted(trips.inspect.refs()["name"].to_pylist()), trips.inspect.snapshots()["operation"][0])
print(
    sum(trips.inspect.partitions()["record_count"].to_pylist()),
    sum(trips.inspect.files()["record_count"].to_pylist()),
)
trips.manage_snapshots().rollback_to_snapshot(first.snapshot_id).commit()
trips.manage_snapshots().remove_tag("v1").remove_branch("audit").commit()
trips.maintenance.expire_snapshots().by_id(head).commit()
print(trips.snapshot_by_id(head))
trips.maintenance.expire_snapshots().older_than(datetime.now(UTC)).commit()
print(
    len(trips.snapshots()),
    ids(trips.scan()),
    ids(StaticTable.from_metadata(trips.metadata_location).scan()),
)

frame = pa.table({"id": [1, 2, 3], "kind": ["a", "b", "a"]})
with catalog.create_table_transaction("city.kinds", frame.schema) as transaction:
    with transaction.update_spec() as update:
        update.add_identity("kind")
    transaction.append(frame)
kinds = catalog.rename_table("city.kinds", "city.old.kinds")
kinds.dynamic_partition_overwrite(pa.table({"id": [9], "kind": ["a"]}))
pq.write_table(pa.table({"id": [4], "kind": ["c"]}), folder / "outside.parquet")
kinds.add_files([f"file://{folder}/outside.parquet"])
print(rows(kinds.scan()), catalog.list_tables("city"), catalog.list_tables(("city", "old")))
catalog.drop_table("city.old.kinds")
print(
    catalog.table_exists("city.old.kinds"), refused(NoSuchTableError, catalog.drop_table, "city.x")
)
print(ids(catalog.register_table("city.again", kinds.metadata_location).scan()))
