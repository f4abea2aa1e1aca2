"""The constants of filters. Plain Python values serve as well."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from typing import Any
from uuid import UUID

from nunatak._model import is_pyicebergs

__all__ = [
    "BinaryLiteral",
    "BooleanLiteral",
    "DateLiteral",
    "DecimalLiteral",
    "DoubleLiteral",
    "FixedLiteral",
    "FloatLiteral",
    "Literal",
    "LongLiteral",
    "StringLiteral",
    "TimeLiteral",
    "TimestampLiteral",
    "UUIDLiteral",
    "literal",
]


@dataclass(frozen=True, eq=False)
class Literal:
    """A constant. It takes its type from the column that it meets: a datetime may become a day."""

    value: Any

    def _as_python(self, column_type: str) -> Any:
        if column_type == "date" and isinstance(self.value, datetime):
            is_zoned = self.value.tzinfo is not None
            return (self.value.astimezone(UTC) if is_zoned else self.value).date()
        return self.value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Literal) and bool(self.value == other.value)

    def __hash__(self) -> int:
        return hash(self.value)

    def __repr__(self) -> str:
        return f"literal({self.value!r})"


BinaryLiteral = BooleanLiteral = DecimalLiteral = DoubleLiteral = FixedLiteral = Literal
FloatLiteral = LongLiteral = StringLiteral = TimeLiteral = Literal


class DateLiteral(Literal):
    """Days since 1970."""

    def _as_python(self, _column_type: str) -> date:
        return date(1970, 1, 1) + timedelta(self.value)


class TimestampLiteral(Literal):
    """Microseconds since 1970."""

    def _as_python(self, column_type: str) -> date:
        zone = UTC if column_type.startswith("timestamptz") else None
        moment = datetime(1970, 1, 1, tzinfo=zone) + timedelta(microseconds=self.value)
        return moment.date() if column_type == "date" else moment


class UUIDLiteral(Literal):
    """Its sixteen bytes."""

    def _as_python(self, _column_type: str) -> UUID:
        return UUID(bytes=self.value)


def literal(value: Any) -> Literal:
    """The constant for a Python value."""
    if isinstance(value, Literal):
        return value
    if is_pyicebergs(value):
        kind: type[Literal] = globals().get(type(value).__name__, Literal)
        return kind(value.value)
    if value is None:
        raise TypeError("nothing equals None; use IsNull or NotNull")
    return Literal(bytes(value) if isinstance(value, bytearray | memoryview) else value)
