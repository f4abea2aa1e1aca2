"""How a table's rows are divided among files."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

from nunatak._model import Model, own
from nunatak._options import quoted
from nunatak._reexports import reexport_all
from nunatak.schema import Schema
from nunatak.transforms import Transform, VoidTransform, _term, parse_transform
from nunatak.types import NestedField, StructType

__all__ = [
    "INITIAL_PARTITION_SPEC_ID",
    "PARTITION_FIELD_ID_START",
    "UNPARTITIONED_PARTITION_SPEC",
    "PartitionField",
    "PartitionSpec",
]
reexport_all(__name__)

INITIAL_PARTITION_SPEC_ID = 0
PARTITION_FIELD_ID_START = 1000


@dataclass(frozen=True)
class PartitionField(Model):
    """A transform of the column whose id is `source_id`. A table picks its own `field_id`."""

    source_id: int
    field_id: int
    transform: Transform
    name: str

    def __post_init__(self) -> None:
        self.__dict__.update(transform=parse_transform(self.transform))

    @classmethod
    def model_validate(cls, stored: Any) -> Self:
        """From the spec's JSON, parsed."""
        source_id = stored.get("source-id") or stored["source-ids"][0]
        return cls(source_id, stored["field-id"], stored["transform"], stored["name"])

    def _term(self, schema: Schema) -> str:
        return f"{_term(self.transform, schema._names_to(self.source_id))} AS {quoted(self.name)}"

    def __str__(self) -> str:
        return f"{self.field_id}: {self.name}: {self.transform}({self.source_id})"


@dataclass(frozen=True, init=False)
class PartitionSpec(Model):
    """Wherever one is taken, text such as "month(ts), bucket(16, id)" serves too."""

    spec_id: int
    fields: tuple[PartitionField, ...]

    def __init__(
        self, *given: PartitionField, fields: Iterable[PartitionField] = (), spec_id: int = 0
    ) -> None:
        every = tuple(own(PartitionField, field) for field in (*given, *fields))
        self.__dict__.update(fields=every, spec_id=spec_id)

    @classmethod
    def model_validate(cls, stored: Any) -> Self:
        """From the spec's JSON, parsed."""
        return cls(*map(PartitionField.model_validate, stored["fields"]), spec_id=stored["spec-id"])

    @property
    def last_assigned_field_id(self) -> int:
        """The highest of its fields' ids, or 999."""
        return max((field.field_id for field in self.fields), default=PARTITION_FIELD_ID_START - 1)

    def fields_by_source_id(self, field_id: int) -> list[PartitionField]:
        """Those that come from the column with this id."""
        return [field for field in self.fields if field.source_id == field_id]

    def compatible_with(self, other: "PartitionSpec") -> bool:
        """Whether the two differ only in their ids."""
        ours, theirs = (
            [(f.source_id, f.transform, f.name) for f in s.fields] for s in (self, other)
        )
        return ours == theirs

    def partition_type(self, schema: Schema) -> StructType:
        """The type of a file's partition values."""
        return StructType(
            *(
                NestedField(
                    f.field_id, f.name, f.transform.result_type(schema.find_type(f.source_id))
                )
                for f in self.fields
            )
        )

    def is_unpartitioned(self) -> bool:
        """Whether it has no field but void ones."""
        return all(isinstance(field.transform, VoidTransform) for field in self.fields)

    def __str__(self) -> str:
        return "[\n" + "".join(f"  {f}\n" for f in self.fields) + "]" if self.fields else "[]"


UNPARTITIONED_PARTITION_SPEC = PartitionSpec()
