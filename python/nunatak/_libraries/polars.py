"""A table as a Polars lazy frame.

Polars' predicate becomes a filter only as far as it certainly means the same, and Polars then
applies it to what comes. So a predicate or a version that is not understood is only slower.
"""

import io
import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import polars as pl
from polars.io.plugins import register_io_source

from nunatak import expressions as ex
from nunatak.exceptions import UnsupportedError
from nunatak.expressions._binding import AsInSql

if TYPE_CHECKING:
    from nunatak.table._scan import DataScan

_COMPARISONS = {
    "Eq": ex.EqualTo,
    "NotEq": ex.NotEqualTo,
    "Lt": ex.LessThan,
    "LtEq": ex.LessThanOrEqual,
    "Gt": ex.GreaterThan,
    "GtEq": ex.GreaterThanOrEqual,
}
_MIRRORED = {"Lt": "Gt", "LtEq": "GtEq", "Gt": "Lt", "GtEq": "LtEq"}


class _NotUnderstoodError(Exception):
    pass


class _Translator:
    def __init__(self, schema: pl.Schema) -> None:
        self._schema = schema

    def implied_by(self, node: Any) -> ex.BooleanExpression:
        """A filter that every row passes for which the predicate is true."""
        match node:
            case {"BinaryExpr": {"left": left, "op": "And" | "LogicalAnd", "right": right}}:
                return self.implied_by(left) & self.implied_by(right)
            case {"BinaryExpr": {"left": left, "op": "Or" | "LogicalOr", "right": right}}:
                return self.implied_by(left) | self.implied_by(right)
        try:
            return self.exact(node)
        except (_NotUnderstoodError, OverflowError, ValueError, pl.exceptions.PolarsError):
            return ex.AlwaysTrue()

    def exact(self, node: Any) -> ex.BooleanExpression:
        match node:
            case {"BinaryExpr": {"left": left, "op": "And" | "LogicalAnd", "right": right}}:
                return self.exact(left) & self.exact(right)
            case {"BinaryExpr": {"left": left, "op": "Or" | "LogicalOr", "right": right}}:
                return self.exact(left) | self.exact(right)
            case {"BinaryExpr": {"left": {"Literal": _} as left, "op": op, "right": right}}:
                return self._compare(right, _MIRRORED.get(op, op), left)
            case {"BinaryExpr": {"left": left, "op": op, "right": right}}:
                return self._compare(left, op, right)
            case {"Function": {"input": inputs, "function": {"Boolean": name}}}:
                return self._call(name, inputs)
            case {"Function": {"input": [of, start], "function": {"StringExpr": "StartsWith"}}}:
                path, kind = self._column(of)
                return ex.StartsWith(path, _constant(start, kind))
        path, kind = self._column(node)
        if kind != pl.Boolean:
            raise _NotUnderstoodError
        return ex.EqualTo(path, True)

    def _compare(self, column: Any, op: str, constant: Any) -> ex.BooleanExpression:
        if op not in _COMPARISONS:
            raise _NotUnderstoodError
        path, kind = self._column(column)
        return _COMPARISONS[op](path, _constant(constant, kind))

    def _call(self, name: Any, inputs: list[Any]) -> ex.BooleanExpression:
        match name, inputs:
            case "IsNull", [column]:
                return ex.IsNull(self._column(column)[0])
            case "IsNotNull", [column]:
                return ex.NotNull(self._column(column)[0])
            case "Not", [inner]:
                return ~self.exact(inner)
            case {"IsBetween": {"closed": closed}}, [column, low, high]:
                above = self._compare(column, "GtEq" if closed in ("Both", "Left") else "Gt", low)
                below = self._compare(column, "LtEq" if closed in ("Both", "Right") else "Lt", high)
                return above & below
            case {"IsIn": {"nulls_equal": False}}, [column, listed]:
                path, kind = self._column(column)
                values = _evaluate(listed)
                if values.dtype != pl.List or len(values) != 1 or values.null_count():
                    raise _NotUnderstoodError
                listed = _values(values[0].drop_nulls(), kind)
                if not listed:  # Negated, it would be true of a null.
                    raise _NotUnderstoodError
                return ex.In(path, listed)
        raise _NotUnderstoodError

    def _column(self, node: Any) -> tuple[tuple[str, ...], Any]:
        match node:
            case {"Column": str(name)} if name in self._schema:
                return (name,), self._schema[name]
            case {"Function": {"input": [of], "function": {"StructExpr": {"FieldByName": name}}}}:
                path, kind = self._column(of)
                if isinstance(kind, pl.Struct) and name in kind.to_schema():
                    return (*path, name), kind.to_schema()[name]
        raise _NotUnderstoodError


def _evaluate(node: Any) -> pl.Series:
    if "Literal" not in node:
        raise _NotUnderstoodError
    text = io.StringIO(json.dumps(node))
    return pl.select(pl.Expr.deserialize(text, format="json")).to_series()


def _values(values: pl.Series, kind: Any) -> list[Any]:
    """Only where Python's values are exact, and compare as Polars' do."""
    given = values.dtype
    are_exact_numbers = all(one.is_integer() or one.is_decimal() for one in (given, kind))
    is_plain = kind in (pl.String, pl.Boolean, pl.Date, pl.Datetime("us", "*"), pl.Datetime("us"))
    if given.is_integer() and kind.is_float() and values.is_between(-(2**24), 2**24).all():
        return values.to_list()
    if are_exact_numbers or (given == kind and (is_plain or kind.is_float())):
        return values.to_list()
    raise _NotUnderstoodError


def _constant(node: Any, kind: Any) -> Any:
    match _values(_evaluate(node), kind):
        case [value] if value is not None:
            return value
    raise _NotUnderstoodError


def filter_for(predicate: pl.Expr, schema: pl.Schema) -> ex.BooleanExpression:
    try:
        tree = json.loads(predicate.meta.serialize(format="json"))
    except Exception:  # Such as a predicate that holds a Python function.
        return ex.AlwaysTrue()
    return AsInSql(_Translator(schema).implied_by(tree))


def same_filter(predicate: pl.Expr, schema: pl.Schema) -> ex.BooleanExpression:
    """For a change of rows, where nothing can be checked afterwards."""
    try:
        return AsInSql(
            _Translator(schema).exact(json.loads(predicate.meta.serialize(format="json")))
        )
    except (_NotUnderstoodError, OverflowError, ValueError, pl.exceptions.PolarsError):
        raise UnsupportedError(
            f"{predicate} cannot be a table's filter; compare columns with constants of their types"
        ) from None


def lazy_frame(scan: "DataScan") -> pl.LazyFrame:
    schema = scan._with(limit=0).to_polars().schema

    def read(
        columns: list[str] | None, predicate: pl.Expr | None, limit: int | None, _: int | None
    ) -> Iterator[pl.DataFrame]:
        given = list(schema) if columns is None else columns
        tested = predicate.meta.root_names() if predicate is not None else []
        needed = [name for name in schema if name in given or name in tested]
        # The limit counts rows before the predicate.
        pushed = scan._with(selected_fields=tuple(needed or list(schema)[:1]), limit=limit)
        if predicate is not None and limit is None:
            pushed = pushed.filter(filter_for(predicate, schema))
        stream = pushed._stream()
        while batch := stream.next_batch():
            frame = pl.DataFrame(batch)
            frame = frame if predicate is None else frame.filter(predicate)
            yield frame.select(frame.get_column(name) for name in given) if given else frame

    return register_io_source(read, schema=schema)
