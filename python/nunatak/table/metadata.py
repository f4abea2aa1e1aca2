"""One version of a table's metadata."""

import json
from functools import cached_property
from typing import Any, Self, TypeVar
from uuid import UUID

from nunatak import _native
from nunatak._model import Model
from nunatak._reexports import reexport_all
from nunatak.exceptions import NotFoundError
from nunatak.partitioning import PartitionSpec
from nunatak.schema import Schema
from nunatak.table.name_mapping import NameMapping
from nunatak.table.refs import SnapshotRef
from nunatak.table.snapshots import MetadataLogEntry, Snapshot, SnapshotLogEntry
from nunatak.table.sorting import SortOrder
from nunatak.table.statistics import PartitionStatisticsFile, StatisticsFile
from nunatak.types import IcebergType, UnknownType

__all__ = ["TableMetadata", "TableMetadataV1", "TableMetadataV2", "TableMetadataV3"]
reexport_all(__name__)

_Item = TypeVar("_Item", bound=Model)


class TableMetadata(Model):
    """It never changes. Its attributes are the keys of the spec's JSON."""

    def __init__(self, **stored: Any) -> None:
        self._stored = stored
        self.format_version: int = stored["format-version"]
        self.table_uuid = UUID(stored["table-uuid"]) if "table-uuid" in stored else None
        self.location: str = stored["location"]
        self.properties: dict[str, str] = stored.get("properties", {})
        self.last_sequence_number: int = stored.get("last-sequence-number", 0)
        self.last_updated_ms: int = stored["last-updated-ms"]
        self.last_column_id: int = stored["last-column-id"]
        self.last_partition_id: int = stored.get("last-partition-id", 999)
        self.next_row_id: int | None = stored.get("next-row-id")
        refs = stored.get("refs", {})
        self.refs = {name: SnapshotRef.model_validate(ref) for name, ref in refs.items()}
        current = stored.get("current-snapshot-id")
        self.current_snapshot_id: int | None = None if current == -1 else current
        self.current_schema_id: int = stored["current-schema-id"]
        self.default_spec_id: int = stored["default-spec-id"]
        self.default_sort_order_id: int = stored["default-sort-order-id"]

    @classmethod
    def model_validate(cls, stored: Any) -> Self:
        """From the spec's JSON, parsed."""
        return _VERSIONS.get(stored["format-version"], cls)(**stored)  # type: ignore[return-value]

    @staticmethod
    def _of(table: _native.Table) -> "TableMetadata":
        return TableMetadata.model_validate_json(table.metadata_json())

    def model_dump(self) -> Any:
        """As the spec's JSON has it, parsed."""
        return json.loads(self.model_dump_json())

    def model_dump_json(self) -> str:
        """As the spec's JSON."""
        return json.dumps(self._stored, separators=(",", ":"))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TableMetadata) and self._stored == other._stored

    def __hash__(self) -> int:
        return hash((self.table_uuid, self.last_updated_ms))

    def _list(self, kind: type[_Item], key: str) -> list[_Item]:
        return [kind.model_validate(item) for item in self._stored.get(key, ())]

    @cached_property
    def schemas(self) -> list[Schema]:
        """Every one that the table has had."""
        return self._list(Schema, "schemas")

    @cached_property
    def partition_specs(self) -> list[PartitionSpec]:
        """Every one that the table has had."""
        return self._list(PartitionSpec, "partition-specs")

    @cached_property
    def sort_orders(self) -> list[SortOrder]:
        """Every one that the table has had."""
        return self._list(SortOrder, "sort-orders")

    @cached_property
    def snapshots(self) -> list[Snapshot]:
        """Those that have not expired."""
        return self._list(Snapshot, "snapshots")

    @cached_property
    def snapshot_log(self) -> list[SnapshotLogEntry]:
        """Each move of the main branch, oldest first."""
        return self._list(SnapshotLogEntry, "snapshot-log")

    @cached_property
    def metadata_log(self) -> list[MetadataLogEntry]:
        """The earlier metadata files, oldest first."""
        return self._list(MetadataLogEntry, "metadata-log")

    @cached_property
    def statistics(self) -> list[StatisticsFile]:
        """At most one for each snapshot."""
        return self._list(StatisticsFile, "statistics")

    @cached_property
    def partition_statistics(self) -> list[PartitionStatisticsFile]:
        """At most one for each snapshot."""
        return self._list(PartitionStatisticsFile, "partition-statistics")

    def schema(self) -> Schema:
        """The current one."""
        return next(one for one in self.schemas if one.schema_id == self.current_schema_id)

    def schema_by_id(self, schema_id: int) -> Schema | None:
        """None if there is no such schema."""
        return next((one for one in self.schemas if one.schema_id == schema_id), None)

    def specs(self) -> dict[int, PartitionSpec]:
        """By id."""
        return {spec.spec_id: spec for spec in self.partition_specs}

    def spec(self) -> PartitionSpec:
        """The partitioning of new files."""
        return self.specs()[self.default_spec_id]

    def sort_order(self) -> SortOrder:
        """The order of new files."""
        return next(one for one in self.sort_orders if one.order_id == self.default_sort_order_id)

    def sort_order_by_id(self, sort_order_id: int) -> SortOrder | None:
        """None if there is no such order."""
        return next((one for one in self.sort_orders if one.order_id == sort_order_id), None)

    def name_mapping(self) -> NameMapping | None:
        """What finds the columns of files that were added in place."""
        text = self.properties.get("schema.name-mapping.default")
        return NameMapping.model_validate_json(text) if text else None

    @cached_property
    def _snapshots_by_id(self) -> dict[int | None, Snapshot]:
        return {snapshot.snapshot_id: snapshot for snapshot in self.snapshots}

    def snapshot_by_id(self, snapshot_id: int | None) -> Snapshot | None:
        """None if there is no such snapshot."""
        return self._snapshots_by_id.get(snapshot_id)

    def snapshot_by_name(self, name: str | None) -> Snapshot | None:
        """Of a branch or a tag."""
        ref = self.refs.get(name or "main")
        return self.snapshot_by_id(ref.snapshot_id) if ref else None

    def current_snapshot(self) -> Snapshot | None:
        """That of the main branch."""
        return self.snapshot_by_id(self.current_snapshot_id)

    def next_sequence_number(self) -> int:
        """That of the next snapshot."""
        return self.last_sequence_number + 1 if self.format_version > 1 else 0

    def _ref(self, name: str) -> SnapshotRef:
        if name not in self.refs:
            raise NotFoundError(f"there is no branch or tag {name!r}")
        return self.refs[name]

    @cached_property
    def _partition_types(self) -> dict[int, tuple[IcebergType, ...]]:
        # A column that has been dropped is in an earlier schema.
        columns = {key: path[-1].field_type for s in self.schemas for key, path in s._by_id.items()}

        def type_of(transform: Any, source: IcebergType | None) -> Any:
            is_known = source is not None and transform.can_transform(source)
            return transform.result_type(source) if is_known else UnknownType()

        return {
            spec.spec_id: tuple(type_of(f.transform, columns.get(f.source_id)) for f in spec.fields)
            for spec in self.partition_specs
        }


class TableMetadataV1(TableMetadata):
    """Of a table in format v1."""


class TableMetadataV2(TableMetadata):
    """Of a table in format v2."""


class TableMetadataV3(TableMetadata):
    """Of a table in format v3."""


_VERSIONS = {1: TableMetadataV1, 2: TableMetadataV2, 3: TableMetadataV3}
