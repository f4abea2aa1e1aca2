"""A table's columns."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from nunatak import _native
from nunatak._type_json import children_of, read_fields, schema_json
from nunatak.exceptions import NotFoundError
from nunatak.types import IcebergType, NestedField, StructType

if TYPE_CHECKING:
    import pyarrow as pa

__all__ = ["Schema"]

_Path = tuple[NestedField, ...]


def _paths(fields: Iterable[NestedField], above: _Path = ()) -> Iterator[_Path]:
    for child in fields:
        yield from _paths(children_of(child.field_type), (*above, child))
        yield (*above, child)


@dataclass(frozen=True, init=False)
class Schema:
    """Columns, and those of them that identify a row. Nested names are dotted."""

    fields: tuple[NestedField, ...]
    identifier_field_ids: list[int] = field(hash=False)
    schema_id: int = field(compare=False)

    def __init__(
        self, *fields: NestedField, schema_id: int = 0, identifier_field_ids: Iterable[int] = ()
    ) -> None:
        self.__dict__.update(
            fields=fields, schema_id=schema_id, identifier_field_ids=list(identifier_field_ids)
        )

    @staticmethod
    def of(source: Any) -> "Schema":
        """From text such as "id long, tags list<string>", an Arrow schema, or a data frame."""
        if isinstance(source, Schema):
            return source
        if isinstance(source, str):
            text = _native.schema_of_text(source)
        elif hasattr(source, "__arrow_c_schema__"):
            text = _native.schema_of_capsule(source.__arrow_c_schema__())
        else:
            from nunatak._frames import sample_of, stream_of

            text = stream_of(sample_of(source)).schema_json()
        return Schema._read(json.loads(text))

    @staticmethod
    def _read(stored: dict[str, Any]) -> "Schema":
        return Schema(
            *read_fields(stored),
            schema_id=stored["schema-id"],
            identifier_field_ids=stored.get("identifier-field-ids", ()),
        )

    @cached_property
    def _by_id(self) -> dict[int, _Path]:
        return {path[-1].field_id: path for path in _paths(self.fields)}

    def _names_to(self, field_id: int) -> list[str]:
        if field_id not in self._by_id:
            raise NotFoundError(f"the schema has no field with id {field_id}")
        return [step.name for step in self._by_id[field_id]]

    @property
    def columns(self) -> tuple[NestedField, ...]:
        return self.fields

    @property
    def column_names(self) -> list[str]:
        """Of every field, at any depth."""
        return [".".join(self._names_to(field_id)) for field_id in self._by_id]

    @property
    def field_ids(self) -> set[int]:
        return set(self._by_id)

    @property
    def highest_field_id(self) -> int:
        return max(self._by_id, default=0)

    def find_field(self, name_or_id: str | int, case_sensitive: bool = True) -> NestedField:
        for (field_id, path), name in zip(self._by_id.items(), self.column_names, strict=True):
            is_alike = not case_sensitive and name.lower() == str(name_or_id).lower()
            if name_or_id in (field_id, name) or is_alike:
                return path[-1]
        raise NotFoundError(f"the schema has no field {name_or_id!r}")

    def find_type(self, name_or_id: str | int, case_sensitive: bool = True) -> IcebergType:
        return self.find_field(name_or_id, case_sensitive).field_type

    def find_column_name(self, column_id: int) -> str | None:
        return ".".join(self._names_to(column_id)) if column_id in self._by_id else None

    def identifier_field_names(self) -> set[str]:
        return {".".join(self._names_to(field_id)) for field_id in self.identifier_field_ids}

    def as_struct(self) -> StructType:
        return StructType(*self.fields)

    def as_arrow(self) -> "pa.Schema":
        import pyarrow as pa

        return pa.schema(self)

    def __arrow_c_schema__(self) -> object:
        return _native.capsule_of_schema(schema_json(self.fields, keep_ids=True))

    def __len__(self) -> int:
        return len(self.fields)

    def __str__(self) -> str:
        return "table {\n" + "".join(f"  {column}\n" for column in self.fields) + "}"


def _storable(source: Any, format_version: int) -> Schema:
    """Before v3, a frame's nanoseconds are stored as microseconds; a finer value is an error."""

    def in_microseconds(node: dict[str, Any]) -> dict[str, Any]:
        for key in ("type", "element", "key", "value"):
            if node.get(key) in ("timestamp_ns", "timestamptz_ns"):
                node[key] = node[key].removesuffix("_ns")
        return node

    schema = Schema.of(source)
    if format_version >= 3 or isinstance(source, Schema | str):
        return schema
    text = schema_json(schema.fields, keep_ids=True)
    return Schema(*read_fields(json.loads(text, object_hook=in_microseconds)))
