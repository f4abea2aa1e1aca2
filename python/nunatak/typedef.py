"""Names for annotations."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, Literal, TypeAlias

__all__ = ["EMPTY_DICT", "UTF8", "Identifier", "Properties", "Record", "TableVersion"]

Identifier: TypeAlias = tuple[str, ...]
Properties: TypeAlias = dict[str, Any]
TableVersion: TypeAlias = Literal[1, 2, 3]

EMPTY_DICT: Mapping[Any, Any] = MappingProxyType({})
UTF8 = "utf-8"


class Record(tuple[Any, ...]):
    """A file's partition values. Dates and times are counts since 1970."""

    __slots__ = ()

    def __new__(cls, *values: Any) -> "Record":
        return super().__new__(cls, values)

    def __getnewargs__(self) -> tuple[Any, ...]:
        return tuple(self)

    def __repr__(self) -> str:
        return f"Record[{', '.join(map(str, self))}]"
