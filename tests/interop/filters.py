"""Simple conditions that each engine can be asked, and that Python can answer."""

import datetime as dt
import math
import operator
import uuid
from dataclasses import dataclass
from decimal import Decimal

_TESTS = {
    "=": operator.eq,
    "<": operator.lt,
    ">=": operator.ge,
    "starts with": str.startswith,
}


def quoted(text, quote="'"):
    return quote + text.replace(quote, quote * 2) + quote


def standard_literal(value):
    match value:
        case bool() | int() | float():
            return str(value)
        case Decimal():
            return f"{value:f}"
        case str():
            return quoted(value)
        case bytes():
            return f"X'{value.hex()}'"
        case uuid.UUID():
            return f"UUID '{value}'"
        case dt.datetime():
            return f"{'TIMESTAMPTZ' if value.tzinfo else 'TIMESTAMP'} '{value}'"
        case dt.date():
            return f"DATE '{value}'"
        case dt.time():
            return f"TIME '{value}'"
    raise TypeError(f"no literal for {value!r}")


def is_nan(value):
    return isinstance(value, float) and math.isnan(value)


@dataclass(frozen=True)
class Filter:
    column: str
    operation: str
    value: object = None

    def sql(self, literal=standard_literal, name_quote='"'):
        column = quoted(self.column, name_quote)
        if self.operation == "is null":
            return f"{column} IS NULL"
        if self.operation == "starts with":
            return f"{column} LIKE {literal(self.value + '%')}"
        return f"{column} {self.operation} {literal(self.value)}"

    def matches(self, cell):
        if self.operation == "is null":
            return cell is None
        return cell is not None and _TESTS[self.operation](cell, self.value)


def filters_on(column, values):
    """Looks up each value, and splits the values in the middle.

    Only filters on which all engines agree are made: they differ on how NaN and uuids sort.
    """
    ordered = sorted({value for value in values if value is not None and not is_nan(value)})
    middle = ordered[len(ordered) // 2]
    filters = [Filter(column, "is null"), *(Filter(column, "=", value) for value in ordered)]
    if not isinstance(middle, bool | uuid.UUID):
        filters.append(Filter(column, "<", middle))
    if not isinstance(middle, bool | uuid.UUID | float):
        filters.append(Filter(column, ">=", middle))
    if isinstance(middle, str):
        filters += [Filter(column, "starts with", middle[:length]) for length in (2, 4)]
    return filters
