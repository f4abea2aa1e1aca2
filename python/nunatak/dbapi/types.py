"""The type objects and constructors of PEP 249."""

from datetime import date, datetime, time

__all__ = [
    "BINARY",
    "DATETIME",
    "NUMBER",
    "ROWID",
    "STRING",
    "Binary",
    "Date",
    "DateFromTicks",
    "Time",
    "TimeFromTicks",
    "Timestamp",
    "TimestampFromTicks",
]


class _Family:
    """Equal to the type codes of its members, which are Iceberg's names, as "decimal(9, 2)"."""

    def __init__(self, *names: str) -> None:
        self._names = names

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, str):
            return self is other
        return other.partition("(")[0].partition("[")[0] in self._names

    def __hash__(self) -> int:
        return hash(self._names)


STRING = _Family("string")
BINARY = _Family("binary", "fixed")
NUMBER = _Family("int", "long", "float", "double", "decimal")
DATETIME = _Family("date", "time", "timestamp", "timestamptz", "timestamp_ns", "timestamptz_ns")
ROWID = _Family()

Binary = bytes
Date = date
Time = time
Timestamp = datetime


def DateFromTicks(ticks: float) -> date:
    """The local date, so many seconds after 1970."""
    return date.fromtimestamp(ticks)


def TimeFromTicks(ticks: float) -> time:
    """The local time of day, so many seconds after 1970."""
    return datetime.fromtimestamp(ticks).time()


def TimestampFromTicks(ticks: float) -> datetime:
    """The local date and time, so many seconds after 1970."""
    return datetime.fromtimestamp(ticks)
