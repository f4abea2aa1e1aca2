"""Single values, between Python's types and Iceberg's."""

import json
import operator
from collections.abc import Callable
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from numbers import Integral, Real
from typing import Any, SupportsIndex
from uuid import UUID

from nunatak._native import Literal, variant_json
from nunatak._options import EPOCH
from nunatak.types import DecimalType, IcebergType, ListType, MapType, StructType

_NAIVE_EPOCH = EPOCH.replace(tzinfo=None)


def literal_of(value: object) -> Literal:
    """A constant for a filter, a default or a parameter."""
    if type(value).__module__ == "numpy":
        return _numpy_literal(value)
    if hasattr(value, "as_py"):  # An item of a pyarrow array.
        return literal_of(value.as_py())
    match value:
        case None:
            return Literal()
        case bool():
            return Literal.boolean(value)
        case str():
            return Literal.text(value)
        case int() | SupportsIndex():
            whole = operator.index(value)
            is_long = -(2**63) <= whole < 2**63
            return Literal.number(str(whole)) if is_long else _decimal_literal(Decimal(whole))
        case Decimal() if value.is_finite():
            return _decimal_literal(value)
        case Real() | Decimal():
            return Literal.typed("double", repr(float(value)))
        case bytes() | bytearray() | memoryview():
            return Literal.typed("binary", value.hex())
        case datetime():
            return _timestamp_literal(value)
        case date():
            return Literal.typed("date", value.isoformat())
        case time():
            return Literal.typed("time", value.isoformat())
        case UUID():
            return Literal.typed("uuid", str(value))
    raise TypeError(
        f"a {type(value).__name__} cannot be a constant; pass a number, text, bytes, a flag, "
        "a date, a time or a UUID"
    )


def literal_for(type_name: str, value: object) -> Literal:
    """As literal_of, but it takes values of this type as manifests store them, too."""
    is_time = type_name.startswith(("date", "time"))
    if is_time and isinstance(value, Integral) and not isinstance(value, bool):
        return Literal.count(type_name, int(value))
    if type_name == "uuid" and isinstance(value, bytes):
        return literal_of(UUID(bytes=value))
    if isinstance(value, Decimal) and value.is_finite() and abs(value.adjusted()) > 30:
        return Literal.number(str(value))  # A double may hold what no decimal does.
    return literal_of(value)


def _decimal_literal(value: Decimal) -> Literal:
    text = f"{value:f}"
    whole, _, fraction = text.lstrip("-0").partition(".")
    digits = max(1, len(whole) + len(fraction))
    if digits > 38:
        raise ValueError(f"{value} has more than the 38 digits that a decimal holds")
    return Literal.typed(f"decimal({digits}, {len(fraction)})", text)


def _timestamp_literal(value: datetime) -> Literal:
    if value != value:  # The NaT of pandas.
        return Literal()
    is_zoned = value.utcoffset() is not None
    name = "timestamptz" if is_zoned else "timestamp"
    unit = "_ns" if getattr(value, "nanosecond", 0) else ""
    return Literal.typed(name + unit, (value.astimezone(UTC) if is_zoned else value).isoformat())


def _numpy_literal(value: Any) -> Literal:
    # Its item() would be a bare count of nanoseconds.
    if value.dtype.name == "datetime64[ns]" and value.item() is not None:
        return Literal.typed("timestamp_ns", str(value))
    if value.dtype.kind in "mM" and isinstance(value.item(), int):
        raise TypeError(f"{value!r} cannot be a constant; pass a date or a datetime")
    return literal_of(value.item())


def _microseconds(nanoseconds: int) -> timedelta:
    if nanoseconds % 1000:
        raise ValueError("a datetime cannot hold nanoseconds; use to_arrow() or to_polars()")
    return timedelta(microseconds=nanoseconds // 1000)


_DECODERS: dict[str, Callable[[Any], object]] = {
    "string": bytes.decode,
    "variant": lambda parts: json.loads(variant_json(*parts), parse_float=Decimal),
    "uuid": lambda raw: UUID(bytes=raw),
    "date": lambda days: _NAIVE_EPOCH.date() + timedelta(days),
    "time": lambda count: (_NAIVE_EPOCH + timedelta(microseconds=count)).time(),
    "timestamp": lambda count: _NAIVE_EPOCH + timedelta(microseconds=count),
    "timestamptz": lambda count: EPOCH + timedelta(microseconds=count),
    "timestamp_ns": lambda count: _NAIVE_EPOCH + _microseconds(count),
    "timestamptz_ns": lambda count: EPOCH + _microseconds(count),
}


def decoded(kind: IcebergType, raw: Any) -> Any:
    """A value that the native module gave, as Python writes it."""
    if raw is None:
        return None
    match kind:
        case StructType():
            pairs = zip(kind.fields, raw, strict=True)
            return {field.name: decoded(field.field_type, item) for field, item in pairs}
        case ListType():
            return [decoded(kind.element_type, item) for item in raw]
        case MapType():
            pairs = zip(raw[::2], raw[1::2], strict=True)
            return [(decoded(kind.key_type, k), decoded(kind.value_type, v)) for k, v in pairs]
        case DecimalType():
            return Decimal(f"{raw}e-{kind.scale}")
    decode = _DECODERS.get(str(kind))
    return decode(raw) if decode else raw


def as_stored(kind: IcebergType, raw: Any) -> Any:
    """As decoded(), but a date or a time stays a count, as in a partition's values."""
    return raw if str(kind).startswith(("date", "time")) else decoded(kind, raw)
