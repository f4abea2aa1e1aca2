"""A table's columns."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from nunatak import _native
from nunatak._model import Model, is_pyicebergs, own
from nunatak._reexports import reexport_all
from nunatak._type_json import children_of, schema_json
from nunatak.exceptions import NotFoundError
from nunatak.types import IcebergType, NestedField, StructType, _own_fields

if TYPE_CHECKING:
    import pyarrow as pa

    from nunatak.table.name_mapping import NameMapping

__all__ = ["Schema"]
reexport_all(__name__)

_Path = tuple[NestedField, ...]


def _paths(fields: Iterable[NestedField], above: _Path = ()) -> Iterator[_Path]:
    for child in fields:
        yield from _paths(children_of(child.field_type), (*above, child))
        yield (*above, child)


def _pruned(fields: Iterable[NestedField], ids: set[int]) -> Iterator[NestedField]:
    for child in fields:
        if child.field_id in ids:
            yield child
        elif any(path[-1].field_id in ids for path in _paths([child])):
            kind = child.field_type
            part = StructType(*_pruned(kind.fields, ids)) if isinstance(kind, StructType) else kind
            yield replace(child, field_type=part)


@dataclass(frozen=True, init=False)
class Schema(Model):
    """Columns, and those of them that identify a row. Nested names are dotted."""

    fields: tuple[NestedField, ...]
    identifier_field_ids: list[int] = field(hash=False)
    schema_id: int = field(compare=False)

    def __init__(
        self,
        *columns: NestedField,
        fields: Iterable[NestedField] = (),
        schema_id: int = 0,
        identifier_field_ids: Iterable[int] = (),
        **_ignored: object,
    ) -> None:
        self.__dict__.update(
            fields=_own_fields((*columns, *fields)),
            schema_id=schema_id,
            identifier_field_ids=list(identifier_field_ids),
        )

    @staticmethod
    def of(source: Any) -> "Schema":
        """From text such as "id long, tags list<string>", an Arrow schema, or a data frame."""
        from nunatak._frames import is_frame, is_spread, sample_of, stream_of

        if isinstance(source, str):
            text = _native.schema_of_text(source)
        elif hasattr(source, "__arrow_c_schema__") and not isinstance(source, Schema):
            text = _native.schema_of_capsule(source.__arrow_c_schema__())
        elif is_frame(source) or is_spread(source):
            text = stream_of(sample_of(source)).schema_json()
        else:
            return own(
                Schema, source, 'a Schema, an Arrow schema, a frame or text such as "id long"'
            )
        return Schema.model_validate_json(text)

    @classmethod
    def model_validate(cls, stored: Any) -> Self:
        """From the spec's JSON, parsed."""
        return cls(
            *map(NestedField.model_validate, stored["fields"]),
            schema_id=stored.get("schema-id", 0),
            identifier_field_ids=stored.get("identifier-field-ids", ()),
        )

    def model_dump(self) -> dict[str, Any]:
        """As the spec's JSON has it, parsed."""
        ids = {"schema-id": self.schema_id, "identifier-field-ids": self.identifier_field_ids}
        return self.as_struct().model_dump() | ids

    @cached_property
    def _by_id(self) -> dict[int, _Path]:
        return {path[-1].field_id: path for path in _paths(self.fields)}

    def _names_to(self, field_id: int) -> list[str]:
        if field_id not in self._by_id:
            raise NotFoundError(f"the schema has no field with id {field_id}")
        return [step.name for step in self._by_id[field_id]]

    @property
    def columns(self) -> tuple[NestedField, ...]:
        """The top-level fields."""
        return self.fields

    @property
    def column_names(self) -> list[str]:
        """Of every field, at any depth."""
        return [".".join(self._names_to(field_id)) for field_id in self._by_id]

    @property
    def field_ids(self) -> set[int]:
        """Of every field, at any depth."""
        return set(self._by_id)

    @property
    def highest_field_id(self) -> int:
        """0 if there is no field."""
        return max(self._by_id, default=0)

    @property
    def name_mapping(self) -> "NameMapping":
        """Gives each field's id for its name."""
        from nunatak.table.name_mapping import create_mapping_from_schema

        return create_mapping_from_schema(self)

    def find_field(self, name_or_id: str | int, case_sensitive: bool = True) -> NestedField:
        """The field with this dotted name, or this id."""
        for (field_id, path), name in zip(self._by_id.items(), self.column_names, strict=True):
            is_alike = not case_sensitive and name.lower() == str(name_or_id).lower()
            if name_or_id in (field_id, name) or is_alike:
                return path[-1]
        raise NotFoundError(f"the schema has no field {name_or_id!r}")

    def find_type(self, name_or_id: str | int, case_sensitive: bool = True) -> IcebergType:
        """The type of the field with this dotted name, or this id."""
        return self.find_field(name_or_id, case_sensitive).field_type

    def find_column_name(self, column_id: int) -> str | None:
        """The dotted name of the field with this id."""
        return ".".join(self._names_to(column_id)) if column_id in self._by_id else None

    def identifier_field_names(self) -> set[str]:
        """Of the columns that identify a row."""
        return {".".join(self._names_to(field_id)) for field_id in self.identifier_field_ids}

    def select(self, *names: str, case_sensitive: bool = True) -> "Schema":
        """Only these columns, in the schema's order."""
        ids = {self.find_field(name, case_sensitive).field_id for name in names}
        return Schema(
            *_pruned(self.fields, ids),
            schema_id=self.schema_id,
            identifier_field_ids=[one for one in self.identifier_field_ids if one in ids],
        )

    def as_struct(self) -> StructType:
        """The columns as one type."""
        return StructType(*self.fields)

    def as_arrow(self) -> "pa.Schema":
        """With the types that a scan gives."""
        import pyarrow as pa

        return pa.schema(self)

    def __arrow_c_schema__(self) -> object:
        return _native.capsule_of_schema(schema_json(self.fields, keep_ids=True))

    def __len__(self) -> int:
        return len(self.fields)

    def __str__(self) -> str:
        return "table {\n" + "".join(f"  {column}\n" for column in self.fields) + "}"


def _has_own_ids(source: Any) -> bool:
    return isinstance(source, Schema) or is_pyicebergs(source)


def _storable(source: Any, format_version: int) -> Schema:
    """Before v3, a frame's nanoseconds are stored as microseconds; a finer value is an error."""
    from nunatak._frames import downcasts_nanoseconds

    def in_microseconds(node: dict[str, Any]) -> dict[str, Any]:
        for key in ("type", "element", "key", "value"):
            if node.get(key) in ("timestamp_ns", "timestamptz_ns"):
                node[key] = node[key].removesuffix("_ns")
        return node

    schema = Schema.of(source)
    if _has_own_ids(source) or isinstance(source, str):
        return schema
    text = schema_json(schema.fields, keep_ids=True)
    if '_ns"' not in text or (format_version >= 3 and not downcasts_nanoseconds()):
        return schema
    return Schema.model_validate(json.loads(text, object_hook=in_microseconds))
