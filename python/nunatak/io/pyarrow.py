"""Between Iceberg's schemas and files, and pyarrow's tables."""

from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa

from nunatak import _native
from nunatak._reexports import reexport_all
from nunatak._rows import own_errors
from nunatak._type_json import children_of
from nunatak.exceptions import NotFoundError
from nunatak.expressions import Filter
from nunatak.expressions._binding import for_reading
from nunatak.io import FileIO
from nunatak.schema import Schema, _storable
from nunatak.table import FileScanTask
from nunatak.table.metadata import TableMetadata
from nunatak.types import IcebergType, NestedField, StructType

__all__ = ["ArrowScan", "PyArrowFileIO", "pyarrow_to_schema", "schema_to_pyarrow"]
reexport_all(__name__)

PyArrowFileIO = FileIO


def _without_ids(field: pa.Field) -> pa.Field:
    kind = field.type
    if pa.types.is_struct(kind):
        kind = pa.struct(map(_without_ids, kind))
    elif pa.types.is_map(kind):
        kind = pa.map_(_without_ids(kind.key_field), _without_ids(kind.item_field))
    elif pa.types.is_list(kind):
        kind = pa.list_(_without_ids(kind.value_field))
    kept = {k: v for k, v in (field.metadata or {}).items() if k != b"PARQUET:field_id"}
    return pa.field(field.name, kind, field.nullable, kept or None)


def schema_to_pyarrow(
    schema: Schema | IcebergType,
    metadata: dict[bytes, bytes] | None = None,
    include_field_ids: bool = True,
) -> Any:
    """The Arrow schema that a scan gives; or, for one type, the Arrow type."""
    is_schema = hasattr(schema, "schema_id")
    whole = Schema.of(schema) if is_schema else Schema(NestedField(0, "value", schema))  # type: ignore[arg-type]
    fields = [field if include_field_ids else _without_ids(field) for field in whole.as_arrow()]
    return pa.schema(fields, metadata or None) if is_schema else fields[0].type


def pyarrow_to_schema(
    schema: pa.Schema, name_mapping: Any = None, format_version: int = 2
) -> Schema:
    """With the ids that the name mapping gives, or else with those of a new table."""
    found = _storable(schema, format_version).model_dump()
    if name_mapping is not None:
        _apply_mapping(found, name_mapping.model_dump())
    return Schema.model_validate(found)


def _apply_mapping(kind: Any, mapping: list[Any]) -> None:
    if isinstance(kind, str):
        return
    slots = [(f, f["name"], "id", "type") for f in kind.get("fields", ())]
    slots += [(kind, key, f"{key}-id", key) for key in ("element", "key", "value") if key in kind]
    for node, name, id_key, type_key in slots:
        mapped = next((one for one in mapping if name in one["names"]), None)
        if mapped is None:
            raise NotFoundError(f"the name mapping has no field {name!r}")
        node[id_key] = mapped["field-id"]
        _apply_mapping(node[type_key], mapped.get("fields", []))


def _leaf_ids(fields: Iterable[NestedField]) -> Iterator[int]:
    for field in fields:
        if isinstance(field.field_type, StructType) and field.field_type.fields:
            yield from _leaf_ids(children_of(field.field_type))
        else:
            yield field.field_id


class ArrowScan:
    """Reads the tasks that a scan planned, in this process or another."""

    def __init__(
        self,
        table_metadata: TableMetadata,
        io: FileIO,
        projected_schema: Schema,
        row_filter: Filter,
        case_sensitive: bool = True,
        limit: int | None = None,
    ) -> None:
        self._columns = table_metadata.schema()
        self._projection = Schema.of(projected_schema)
        self._filter, self._limit = row_filter, limit

    def _type_of(self, path: list[str]) -> str | None:
        try:
            return str(self._columns.find_type(".".join(path), case_sensitive=False))
        except NotFoundError:
            return None

    def to_record_batches(self, tasks: Iterable[FileScanTask]) -> Iterator[pa.RecordBatch]:
        """The tasks' rows that pass the filter, without the deleted ones."""
        ids, left = list(_leaf_ids(self._projection.fields)), self._limit
        test = for_reading(self._filter, self._type_of)
        for task in tasks:
            with own_errors(_native.read_part_anew(task._part, ids, test)) as stream:
                for batch in pa.RecordBatchReader.from_stream(stream):
                    yield batch.slice(0, left)
                    if left is not None and (left := left - batch.num_rows) <= 0:
                        return

    def to_table(self, tasks: Iterable[FileScanTask]) -> pa.Table:
        """The same rows, as one table."""
        batches = list(self.to_record_batches(tasks))
        return (
            pa.Table.from_batches(batches) if batches else self._projection.as_arrow().empty_table()
        )
