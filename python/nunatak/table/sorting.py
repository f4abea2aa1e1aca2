"""The order of the rows within each file."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum
from typing import Any, Self

from nunatak._model import Model, own
from nunatak._reexports import reexport_all
from nunatak.schema import Schema
from nunatak.transforms import Transform, _term, parse_transform

__all__ = [
    "UNSORTED_SORT_ORDER",
    "UNSORTED_SORT_ORDER_ID",
    "NullOrder",
    "SortDirection",
    "SortField",
    "SortOrder",
]
reexport_all(__name__)

UNSORTED_SORT_ORDER_ID = 0


class _Choice(Enum):
    @classmethod
    def _missing_(cls, value: object) -> Any:
        return cls(value.value) if isinstance(value, Enum) else None  # PyIceberg's own.

    def __str__(self) -> str:
        return self.name.replace("_", " ")


class SortDirection(_Choice):
    """Whether the least values come first."""

    ASC = "asc"
    DESC = "desc"


class NullOrder(_Choice):
    """Where nulls go."""

    NULLS_FIRST = "nulls-first"
    NULLS_LAST = "nulls-last"


def _sort_term(term: str, direction: SortDirection, nulls: NullOrder) -> str:
    return f"{term} {direction.value} {NullOrder(nulls)}"


@dataclass(frozen=True, init=False)
class SortField(Model):
    """A transform of the column whose id is `source_id`. By default, null is the least value."""

    source_id: int
    transform: Transform
    direction: SortDirection
    null_order: NullOrder

    def __init__(
        self,
        source_id: int,
        transform: Transform | str = "identity",
        direction: SortDirection | str = SortDirection.ASC,
        null_order: NullOrder | str | None = None,
    ) -> None:
        ascends = SortDirection(direction) is SortDirection.ASC
        self.__dict__.update(
            source_id=source_id,
            transform=parse_transform(transform),
            direction=SortDirection(direction),
            null_order=NullOrder(null_order or ("nulls-first" if ascends else "nulls-last")),
        )

    @classmethod
    def model_validate(cls, stored: Any) -> Self:
        """From the spec's JSON, parsed."""
        source_id = stored.get("source-id") or stored["source-ids"][0]
        return cls(source_id, stored["transform"], stored["direction"], stored["null-order"])

    def _term(self, schema: Schema) -> str:
        term = _term(self.transform, schema._names_to(self.source_id))
        return _sort_term(term, self.direction, self.null_order)


@dataclass(frozen=True, init=False)
class SortOrder(Model):
    """Wherever one is taken, text such as "city, ts DESC" serves too."""

    order_id: int
    fields: tuple[SortField, ...]

    def __init__(
        self, *given: SortField, fields: Iterable[SortField] = (), order_id: int | None = None
    ) -> None:
        every = tuple(own(SortField, field) for field in (*given, *fields))
        self.__dict__.update(fields=every, order_id=order_id or min(len(every), 1))

    @classmethod
    def model_validate(cls, stored: Any) -> Self:
        """From the spec's JSON, parsed."""
        return cls(*map(SortField.model_validate, stored["fields"]), order_id=stored["order-id"])

    @property
    def is_unsorted(self) -> bool:
        """Whether it has no field."""
        return not self.fields


UNSORTED_SORT_ORDER = SortOrder()
