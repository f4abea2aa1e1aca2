"""Values from the bytes that a file's bounds have."""

from typing import Any

from nunatak import _native
from nunatak._values import as_stored
from nunatak.types import PrimitiveType, _own_type

__all__ = ["from_bytes"]


def from_bytes(primitive_type: PrimitiveType, b: bytes) -> Any:
    """The value of a bound. A date or a time is a count since 1970."""
    kind = _own_type(primitive_type)
    return as_stored(kind, _native.value_of_bound(str(kind), b))
