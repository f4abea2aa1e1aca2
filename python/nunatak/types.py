"""Iceberg's types. A table numbers its own fields, so the ids that you give need only differ."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from decimal import Decimal
from typing import Any, ClassVar, Self
from uuid import UUID

from nunatak._model import Model, own
from nunatak._reexports import reexport_all

__all__ = [
    "BinaryType",
    "BooleanType",
    "DateType",
    "DecimalType",
    "DoubleType",
    "FixedType",
    "FloatType",
    "GeographyType",
    "GeometryType",
    "IcebergType",
    "IntegerType",
    "ListType",
    "LongType",
    "MapType",
    "NestedField",
    "PrimitiveType",
    "StringType",
    "StructType",
    "TimeType",
    "TimestampNanoType",
    "TimestampType",
    "TimestamptzNanoType",
    "TimestamptzType",
    "UUIDType",
    "UnknownType",
    "VariantType",
]
reexport_all(__name__)


class IcebergType(Model):
    """The base of every type."""

    @classmethod
    def model_validate(cls, stored: Any) -> Any:
        """From the spec's JSON, parsed."""
        if isinstance(stored, str):
            return _primitive(stored)
        read = IcebergType.model_validate
        if stored["type"] == "list":
            return ListType(
                stored["element-id"], read(stored["element"]), stored["element-required"]
            )
        if stored["type"] == "map":
            key, value = read(stored["key"]), read(stored["value"])
            return MapType(
                stored["key-id"], key, stored["value-id"], value, stored["value-required"]
            )
        return StructType(*map(NestedField.model_validate, stored["fields"]))

    @property
    def is_primitive(self) -> bool:
        """Whether it is no struct, list or map."""
        return isinstance(self, PrimitiveType)

    @property
    def is_struct(self) -> bool:
        """Whether it is a struct."""
        return isinstance(self, StructType)


@dataclass(frozen=True)
class PrimitiveType(IcebergType):
    """A type that holds no other. Its str() is the spec's name for it."""

    _name: ClassVar[str]
    _by_name: ClassVar[dict[str, type["PrimitiveType"]]] = {}

    def __init_subclass__(cls, name: str = "") -> None:
        if name:
            cls._name = name
            cls._by_name[name] = cls

    def model_dump(self) -> str:
        """Its name in the spec."""
        return str(self)

    def __str__(self) -> str:
        return self._name


class BooleanType(PrimitiveType, name="boolean"):
    """True or false."""


class IntegerType(PrimitiveType, name="int"):
    """32 bits, signed."""


class LongType(PrimitiveType, name="long"):
    """64 bits, signed."""


class FloatType(PrimitiveType, name="float"):
    """32 bits."""


class DoubleType(PrimitiveType, name="double"):
    """64 bits."""


class DateType(PrimitiveType, name="date"):
    """A day, with no zone."""


class TimeType(PrimitiveType, name="time"):
    """A time of day in microseconds, with no zone."""


class TimestampType(PrimitiveType, name="timestamp"):
    """Microseconds, with no zone."""


class TimestamptzType(PrimitiveType, name="timestamptz"):
    """An instant, in microseconds."""


class TimestampNanoType(PrimitiveType, name="timestamp_ns"):
    """Nanoseconds, with no zone. It needs format v3."""


class TimestamptzNanoType(PrimitiveType, name="timestamptz_ns"):
    """An instant, in nanoseconds. It needs format v3."""


class StringType(PrimitiveType, name="string"):
    """UTF-8 text."""


class UUIDType(PrimitiveType, name="uuid"):
    """Sixteen bytes."""


class BinaryType(PrimitiveType, name="binary"):
    """Bytes, of any length."""


class UnknownType(PrimitiveType, name="unknown"):
    """Always null, until it is given a type. It needs format v3."""


class VariantType(PrimitiveType, name="variant"):
    """Any JSON value, and more. It needs format v3."""


_USUAL_CRS = "OGC:CRS84"


@dataclass(frozen=True)
class GeometryType(PrimitiveType):
    """A shape on a plane, as WKB. It needs format v3."""

    crs: str = _USUAL_CRS

    def __str__(self) -> str:
        return "geometry" if self == GeometryType() else f"geometry({self.crs})"


@dataclass(frozen=True)
class GeographyType(PrimitiveType):
    """A shape on the globe, as WKB. It needs format v3."""

    crs: str = _USUAL_CRS
    algorithm: str = "spherical"

    def __str__(self) -> str:
        is_usual = self == GeographyType()
        return "geography" if is_usual else f"geography({self.crs}, {self.algorithm})"


@dataclass(frozen=True)
class DecimalType(PrimitiveType):
    """Up to 38 digits, `scale` of them after the point."""

    precision: int
    scale: int

    def __str__(self) -> str:
        return f"decimal({self.precision}, {self.scale})"


@dataclass(frozen=True)
class FixedType(PrimitiveType):
    """Bytes, of one length."""

    length: int

    def __len__(self) -> int:
        return self.length

    def __str__(self) -> str:
        return f"fixed[{self.length}]"


@dataclass(frozen=True)
class _SpelledType(PrimitiveType):
    """A type that has no class here."""

    spelling: str

    def __str__(self) -> str:
        return self.spelling


def _primitive(spelling: str) -> PrimitiveType:
    if spelling in PrimitiveType._by_name:
        return PrimitiveType._by_name[spelling]()
    if spelling.startswith("decimal("):
        return DecimalType(*map(int, spelling[8:-1].split(",")))
    if spelling.startswith("fixed["):
        return FixedType(int(spelling[6:-1]))
    name, _, inside = spelling.removesuffix(")").partition("(")
    parameters = [part.strip(" '") for part in inside.split(",") if inside]
    if name == "geometry" and len(parameters) < 2:
        return GeometryType(*parameters)
    if name == "geography" and len(parameters) < 3:
        return GeographyType(*parameters)
    return _SpelledType(spelling)


def _own_type(given: Any) -> IcebergType:
    if isinstance(given, str):
        return _primitive(given)
    return own(IcebergType, given, 'a type of nunatak.types, or a name such as "long"')


def _read_default(kind: IcebergType, stored: Any) -> Any:
    if not isinstance(stored, str):
        return stored
    match kind:
        case DateType():
            return date.fromisoformat(stored)
        case TimeType():
            return time.fromisoformat(stored)
        case TimestampType() | TimestamptzType():
            return datetime.fromisoformat(stored)
        case DecimalType():
            return Decimal(stored)
        case UUIDType():
            return UUID(stored)
        case BinaryType() | FixedType():
            return bytes.fromhex(stored)
    return stored


def _default_or_text(kind: IcebergType, stored: Any) -> Any:
    try:
        return _read_default(kind, stored)
    except ValueError:  # Such as a year that Python's dates lack.
        return stored


def _stored_default(value: Any) -> Any:
    match value:
        case datetime() if value.tzinfo:
            return value.astimezone(UTC).isoformat()
        case date() | time():
            return value.isoformat()
        case bytes():
            return value.hex()
        case Decimal():
            return f"{value:f}"
        case UUID():
            return str(value)
    return value


@dataclass(frozen=True, init=False)
class NestedField(Model):
    """A column, or a field of a struct."""

    _keys: ClassVar = {"field_id": "id", "field_type": "type"}

    field_id: int
    name: str
    field_type: IcebergType
    required: bool
    doc: str | None
    initial_default: Any
    write_default: Any

    def __init__(
        self,
        field_id: int,
        name: str,
        field_type: IcebergType | str | None = None,
        required: bool = False,
        doc: str | None = None,
        initial_default: Any = None,
        write_default: Any = None,
        *,
        type: IcebergType | str | None = None,
    ) -> None:
        self.__dict__.update(
            field_id=field_id,
            name=name,
            field_type=_own_type(field_type if type is None else type),
            required=required,
            doc=doc,
            initial_default=initial_default,
            write_default=write_default,
        )

    @classmethod
    def model_validate(cls, stored: Any) -> Self:
        """From the spec's JSON, parsed."""
        kind = IcebergType.model_validate(stored["type"])
        defaults = (stored.get(key) for key in ("initial-default", "write-default"))
        return cls(
            stored["id"],
            stored["name"],
            kind,
            stored["required"],
            stored.get("doc"),
            *(_default_or_text(kind, default) for default in defaults),
        )

    def model_dump(self) -> dict[str, Any]:
        """As the spec's JSON has it, parsed."""
        return {key: _stored_default(value) for key, value in super().model_dump().items()}

    @property
    def optional(self) -> bool:
        """Whether it may be null."""
        return not self.required

    def __str__(self) -> str:
        presence = "required" if self.required else "optional"
        doc = f" ({self.doc})" if self.doc else ""
        return f"{self.field_id}: {self.name}: {presence} {self.field_type}{doc}"


def _own_fields(fields: Iterable[Any]) -> tuple[NestedField, ...]:
    return tuple(own(NestedField, field, "each field as a NestedField") for field in fields)


@dataclass(frozen=True, init=False)
class StructType(IcebergType):
    """Named fields."""

    fields: tuple[NestedField, ...]

    def __init__(self, *columns: NestedField, fields: Iterable[NestedField] = ()) -> None:
        self.__dict__.update(fields=_own_fields((*columns, *fields)))

    def model_dump(self) -> dict[str, Any]:
        """As the spec's JSON has it, parsed."""
        return {"type": "struct", "fields": [field.model_dump() for field in self.fields]}

    def __len__(self) -> int:
        return len(self.fields)

    def field(self, field_id: int) -> NestedField | None:
        """The one with this id."""
        return next((field for field in self.fields if field.field_id == field_id), None)

    def field_by_name(self, name: str, case_sensitive: bool = True) -> NestedField | None:
        """The one with this name."""
        fold = str if case_sensitive else str.lower
        return next((field for field in self.fields if fold(field.name) == fold(name)), None)

    def __str__(self) -> str:
        return f"struct<{', '.join(map(str, self.fields))}>"


@dataclass(frozen=True, init=False)
class ListType(IcebergType):
    """Elements of one type."""

    _keys: ClassVar = {"element_type": "element"}

    element_id: int
    element_type: IcebergType
    element_required: bool

    def __init__(
        self,
        element_id: int,
        element: IcebergType | None = None,
        element_required: bool = True,
        *,
        element_type: IcebergType | None = None,
    ) -> None:
        self.__dict__.update(
            element_id=element_id,
            element_type=_own_type(element if element_type is None else element_type),
            element_required=element_required,
        )

    def model_dump(self) -> dict[str, Any]:
        """As the spec's JSON has it, parsed."""
        return {"type": "list", **super().model_dump()}

    @property
    def element_field(self) -> NestedField:
        """The element, as a field."""
        return NestedField(self.element_id, "element", self.element_type, self.element_required)

    def __str__(self) -> str:
        return f"list<{self.element_type}>"


@dataclass(frozen=True)
class MapType(IcebergType):
    """Keys, which are never null, and their values."""

    _keys: ClassVar = {"key_type": "key", "value_type": "value"}

    key_id: int
    key_type: IcebergType
    value_id: int
    value_type: IcebergType
    value_required: bool = True

    def __post_init__(self) -> None:
        vars(self).update(key_type=_own_type(self.key_type), value_type=_own_type(self.value_type))

    def model_dump(self) -> dict[str, Any]:
        """As the spec's JSON has it, parsed."""
        return {"type": "map", **super().model_dump()}

    @property
    def key_field(self) -> NestedField:
        """The key, as a field."""
        return NestedField(self.key_id, "key", self.key_type, True)

    @property
    def value_field(self) -> NestedField:
        """The value, as a field."""
        return NestedField(self.value_id, "value", self.value_type, self.value_required)

    def __str__(self) -> str:
        return f"map<{self.key_type}, {self.value_type}>"
