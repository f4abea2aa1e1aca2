"""Filters, as the core takes them: with SQL's meaning, where NaN is above every number."""

from collections.abc import Callable, Iterable
from ctypes import c_float
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from math import nan
from typing import Any, TypeAlias

from nunatak import _native
from nunatak import expressions as ex
from nunatak._native import Expression, Op
from nunatak._values import literal_for, literal_of
from nunatak.exceptions import ValidationError
from nunatak.expressions.parser import _SqlTest

# A column's type, or None if there is no such column.
TypeFinder: TypeAlias = Callable[[list[str]], str | None]

# The operator, whether it is negated, and whether the test is true of NaN.
_COMPARISONS: dict[type, tuple[Op, bool, bool]] = {
    ex.EqualTo: (Op.IN, False, False),
    ex.NotEqualTo: (Op.IN, True, True),
    ex.In: (Op.IN, False, False),
    ex.NotIn: (Op.IN, True, True),
    ex.LessThan: (Op.LESS, False, False),
    ex.GreaterThanOrEqual: (Op.LESS, True, False),
    ex.LessThanOrEqual: (Op.LESS_OR_EQUAL, False, False),
    ex.GreaterThan: (Op.LESS_OR_EQUAL, True, False),
    ex.StartsWith: (Op.STARTS_WITH, False, False),
    ex.NotStartsWith: (Op.STARTS_WITH, True, False),
}


def _negated(test: Expression, negated: bool = True) -> Expression:
    return Expression.of(Op.NOT, [test]) if negated else test


def _without_rounding(op: Op, value: Any) -> tuple[Op, list[Any]]:
    """The core would take a whole number that no float holds for the nearest one."""
    if type(value) is not int or abs(value) >= 2**63 or (nearest := c_float(value).value) == value:
        return op, [value]
    if op == Op.IN:
        return op, []
    return Op.LESS_OR_EQUAL if nearest < value else Op.LESS, [nearest]


def _path(term: ex.Reference) -> list[str]:
    return [term.name] if isinstance(term.name, str) else list(term.name)


@dataclass(frozen=True)
class AsInSql(ex.BooleanExpression):
    """A filter that keeps SQL's meaning, which is also that of Polars."""

    child: ex.BooleanExpression | Expression


@dataclass(frozen=True)
class _Binder:
    type_of: TypeFinder
    changes_rows: bool = False
    is_sql: bool = False

    def bind(self, node: ex.BooleanExpression, negated: bool) -> Expression:
        match node:
            case AsInSql(Expression() as bound):
                return _negated(bound, negated)
            case AsInSql(ex.BooleanExpression() as child):
                return _Binder(self.type_of, is_sql=True).bind(child, negated)
            case ex.AlwaysTrue() | ex.AlwaysFalse():
                return Expression.of(Op.AND if (node == ex.AlwaysTrue()) != negated else Op.OR, [])
            case ex.And() | ex.Or():
                op = Op.AND if isinstance(node, ex.And) != negated else Op.OR
                return Expression.of(op, [self.bind(one, negated) for one in node.operands])
            case ex.Not():
                return self.bind(node.child, not negated)
            case _SqlTest():
                values = [literal_of(value) for value in node.values]
                return _negated(Expression.test(node.op, _path(node.term), values), negated)
            case ex.IsNull() | ex.NotNull():
                is_null = Expression.test(Op.IS_NULL, _path(node.term), [])
                return _negated(is_null, isinstance(node, ex.NotNull) != negated)
            case ex.IsNaN() | ex.NotNaN():
                return self._nan_test(_path(node.term), isinstance(node, ex.NotNaN) != negated)
            case ex.LiteralPredicate():
                return self._compare(node, [node.literal], negated)
            case ex.SetPredicate():
                return self._compare(node, node.literals, negated)
        raise TypeError(f"pass one of nunatak.expressions, not {node!r}")

    def _nan_test(self, path: list[str], negated: bool) -> Expression:
        if self.type_of(path) not in ("float", "double", None):
            return Expression.of(Op.AND if negated else Op.OR, [])
        return _negated(Expression.test(Op.IN, path, [literal_of(nan)]), negated)

    def _compare(
        self, node: ex.UnboundPredicate, constants: Iterable[Any], negated: bool
    ) -> Expression:
        op, is_inverse, holds_for_nan = _COMPARISONS[type(node)]
        path = _path(node.term)
        kind = self.type_of(path) or ""
        values = [constant._as_python(kind) for constant in constants]
        if kind == "float" and isinstance(node, ex.LiteralPredicate) and not self.is_sql:
            op, values = _without_rounding(op, *values)
        excludes = is_inverse != negated
        test = _negated(Expression.test(op, path, [literal_for(kind, v) for v in values]), excludes)
        if self.is_sql:
            return test
        lists_nan = any(isinstance(value, float | Decimal) and value != value for value in values)
        if lists_nan and isinstance(node, ex.LiteralPredicate):
            raise ValidationError("nothing equals NaN or is beside it; use IsNaN or NotNaN")
        if kind in ("float", "double") and not lists_nan:
            matches_nan = holds_for_nan != negated and not self.changes_rows
            # In SQL, only a negated test matches NaN.
            if matches_nan != excludes:
                nan_test = self._nan_test(path, not matches_nan)
                test = Expression.of(Op.OR if matches_nan else Op.AND, [test, nan_test])
        if isinstance(node, ex.SetPredicate) and excludes and not self.changes_rows:
            return Expression.of(Op.OR, [test, Expression.test(Op.IS_NULL, path, [])])
        return test


def for_reading(row_filter: ex.Filter, type_of: TypeFinder) -> Expression:
    return _Binder(type_of).bind(ex._own_filter(row_filter), False)


def for_changing(row_filter: ex.Filter, table: _native.Table) -> Expression:
    """A null or a NaN is deleted only by a test for it."""
    scan = cache(lambda: table.scan(_native.ScanOptions()))
    binder = _Binder(lambda path: scan().type_of(path), changes_rows=True)
    return binder.bind(ex._own_filter(row_filter), False)
