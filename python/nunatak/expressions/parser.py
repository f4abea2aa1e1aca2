"""Filters from text."""

import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from nunatak import _native
from nunatak import expressions as ex
from nunatak._values import decoded
from nunatak.exceptions import ValidationError
from nunatak.expressions.literals import Literal
from nunatak.types import _primitive

__all__ = ["parse"]

_COMPARISONS = {
    "=": ex.EqualTo,
    "<": ex.LessThan,
    "<=": ex.LessThanOrEqual,
    ">": ex.GreaterThan,
    ">=": ex.GreaterThanOrEqual,
}
_PLAIN_OR_PREFIX = re.compile(r"((?:[^%_\\]|\\.)*)(%?)", re.DOTALL)


@dataclass(frozen=True)
class _SqlTest(ex.BooleanExpression):
    """One that PyIceberg lacks."""

    op: _native.Op
    term: ex.Reference
    values: tuple[Any, ...]


class _SqlTimestamp(Literal):
    """TIMESTAMP '…', which PyIceberg lacks. It keeps its time of day beside a date."""

    def _as_python(self, _column_type: str) -> Any:
        return self.value


def _value(constant: _native.Literal) -> Any:
    text = constant.text_form
    match constant.kind:
        case "null":
            raise ValidationError("nothing equals NULL; write IS NULL or IS NOT NULL")
        case "boolean":
            return text == "true"
        case "number" if text.lstrip("-").isdigit():
            return int(text)
        case "number":
            return Decimal(text)
        case "text" | "timestamp_ns" | "timestamptz_ns":
            return text
    value = decoded(_primitive(constant.kind), constant.value)
    return _SqlTimestamp(value) if constant.kind.startswith("timestamp") else value


def _like(term: ex.Reference, pattern: str) -> ex.BooleanExpression:
    simple = _PLAIN_OR_PREFIX.fullmatch(pattern)
    if not simple:
        return _SqlTest(_native.Op.LIKE, term, (pattern,))
    text = re.sub(r"\\(.)", r"\1", simple[1], flags=re.DOTALL)
    return ex.StartsWith(term, text) if simple[2] else ex.EqualTo(term, text)


def _test(node: _native.FilterSyntax) -> ex.BooleanExpression:
    path, values = node.column, [_value(constant) for constant in node.literals]
    term = ex.Reference(tuple(path) if any("." in name for name in path) else ".".join(path))
    match node.form:
        case "null":
            return ex.IsNull(term)
        case "nan":
            return ex.IsNaN(term)
        case "is":
            return ex.NotNull(term) & ex.EqualTo(term, *values)
        case "in":
            return ex.In(term, values)
        case "like":
            return _like(term, *values)
        case "box":
            return _SqlTest(_native.Op.IN_BOX, term, tuple(values))
    return _COMPARISONS[node.form](term, *values)


def _filter(node: _native.FilterSyntax) -> ex.BooleanExpression:
    operands = [_filter(operand) for operand in node.operands]
    found: ex.BooleanExpression
    match node.form:
        case "and":
            found = ex._joined(ex.And, *operands)
        case "or":
            found = ex._joined(ex.Or, *operands)
        case "not":
            found = ex.Not(*operands)
        case _:
            found = _test(node)
    return ~found if node.negated else found


def parse(expr: str) -> ex.BooleanExpression:
    """Reads SQL's comparisons, IN, BETWEEN, IS and LIKE. Without ESCAPE, _ is plain text."""
    return _filter(_native.FilterSyntax.parse(expr))
