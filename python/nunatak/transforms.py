"""What turns a column's values into those of a partition, or of a sort key."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

from nunatak import _native
from nunatak._model import Model, own
from nunatak._options import quoted
from nunatak._reexports import reexport_all
from nunatak._values import as_stored, literal_for
from nunatak.exceptions import NunatakError
from nunatak.types import IcebergType, _primitive

__all__ = [
    "BucketTransform",
    "DayTransform",
    "HourTransform",
    "IdentityTransform",
    "MonthTransform",
    "Transform",
    "TruncateTransform",
    "UnknownTransform",
    "VoidTransform",
    "YearTransform",
    "parse_transform",
]
reexport_all(__name__)


@dataclass(frozen=True)
class Transform(Model):
    """The base of every transform. Its str() is the spec's name for it."""

    _name: ClassVar[str]

    @classmethod
    def model_validate(cls, stored: Any) -> Any:
        """From its name in the spec."""
        return parse_transform(stored)

    def model_dump(self) -> str:
        """Its name in the spec."""
        return str(self)

    def __class_getitem__(cls, _types: object) -> type:
        return cls

    def result_type(self, source: IcebergType) -> IcebergType:
        """The type of its values, for a column of this type."""
        return _primitive(_native.apply_transform(str(self), str(source), _native.Literal())[0])

    def can_transform(self, source: IcebergType) -> bool:
        """Whether it takes a column of this type."""
        try:
            self.result_type(source)
        except NunatakError:
            return False
        return True

    def transform(self, source: IcebergType) -> Callable[[Any], Any]:
        """A function from a value of this type to its partition's, as DataFile.partition has it."""
        name, kind, result = str(self), str(source), self.result_type(source)
        return lambda value: as_stored(
            result, _native.apply_transform(name, kind, literal_for(kind, value))[1]
        )

    def __str__(self) -> str:
        return self._name


class IdentityTransform(Transform):
    """The value itself."""

    _name = "identity"


class YearTransform(Transform):
    """Years since 1970."""

    _name = "year"


class MonthTransform(Transform):
    """Months since 1970."""

    _name = "month"


class DayTransform(Transform):
    """Days since 1970."""

    _name = "day"


class HourTransform(Transform):
    """Hours since 1970."""

    _name = "hour"


class VoidTransform(Transform):
    """Always null."""

    _name = "void"


@dataclass(frozen=True)
class BucketTransform(Transform):
    """A hash, modulo the number of buckets."""

    num_buckets: int

    def __str__(self) -> str:
        return f"bucket[{self.num_buckets}]"


@dataclass(frozen=True)
class TruncateTransform(Transform):
    """A number rounded down to a multiple of the width, or text cut to it."""

    width: int

    def __str__(self) -> str:
        return f"truncate[{self.width}]"


@dataclass(frozen=True)
class UnknownTransform(Transform):
    """One that another engine wrote. It prunes nothing."""

    spelling: str

    def __str__(self) -> str:
        return self.spelling


def parse_transform(transform: Transform | str) -> Transform:
    """From the spec's name, such as "bucket[16]"."""
    if not isinstance(transform, str):
        return own(Transform, transform, 'a Transform, or a name such as "day" or "bucket[16]"')
    name, _, width = transform.removesuffix("]").partition("[")
    if name in ("bucket", "truncate") and width.isdigit():
        return (BucketTransform if name == "bucket" else TruncateTransform)(int(width))
    plain = (kind for kind in Transform.__subclasses__() if vars(kind).get("_name") == transform)
    return next((kind() for kind in plain), UnknownTransform(transform))


def _term(transform: Transform | str, path: list[str]) -> str:
    """As the native module reads it."""
    parsed = parse_transform(transform)
    name = quoted(str(parsed)) if isinstance(parsed, UnknownTransform) else parsed
    return f"{name}({'.'.join(map(quoted, path))})"
