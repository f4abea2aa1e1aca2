"""How the columns of files without field ids are found: by name."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Self

from nunatak._model import Model, plain
from nunatak._type_json import children_of
from nunatak.schema import Schema
from nunatak.types import NestedField

__all__ = ["MappedField", "NameMapping", "create_mapping_from_schema", "parse_mapping_from_json"]


@dataclass(frozen=True, kw_only=True)
class MappedField(Model):
    """A field's id, the names that it may have in a file, and the same for its own fields."""

    field_id: int | None = None
    names: list[str]
    fields: list["MappedField"] = field(default_factory=list)

    @classmethod
    def model_validate(cls, stored: Any) -> Self:
        """From the spec's JSON, parsed."""
        below = NameMapping.model_validate(stored.get("fields") or ()).root
        return cls(field_id=stored.get("field-id"), names=stored["names"], fields=below)

    def model_dump(self) -> dict[str, Any]:
        """As the spec's JSON has it, parsed."""
        stored = super().model_dump()
        return {key: value for key, value in stored.items() if key != "fields" or value}


class NameMapping(Model, list[MappedField]):
    """A list of the top-level fields."""

    @property
    def root(self) -> list[MappedField]:
        """As a plain list."""
        return list(self)

    @classmethod
    def model_validate(cls, stored: Any) -> Self:
        """From the spec's JSON, parsed."""
        return cls(map(MappedField.model_validate, stored))

    def model_dump(self) -> Any:
        """As the spec's JSON has it, parsed."""
        return plain(self.root)


def _mapped(fields: Iterable[NestedField]) -> list[MappedField]:
    return [
        MappedField(field_id=f.field_id, names=[f.name], fields=_mapped(children_of(f.field_type)))
        for f in fields
    ]


def create_mapping_from_schema(schema: Schema) -> NameMapping:
    """Gives each field's id for its name."""
    return NameMapping(_mapped(Schema.of(schema).fields))


def parse_mapping_from_json(mapping: str) -> NameMapping:
    """From the property schema.name-mapping.default."""
    return NameMapping.model_validate_json(mapping)
