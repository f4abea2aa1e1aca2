"""Lets DuckDB push its columns and its filter into a table or a scan.

It does that only for what it takes for a pyarrow dataset. It then asks for `schema`, and calls
`scanner` on the object's class. It keeps that schema, and would read other types as garbage. So a
table whose types have changed since is a plain Arrow stream to it, and refuses the older relations.
"""

import sys
from collections.abc import Callable
from functools import cache, partial, update_wrapper
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, ClassVar

from nunatak import _native
from nunatak.exceptions import ValidationError
from nunatak.expressions._binding import AsInSql

if TYPE_CHECKING:
    from nunatak.schema import Schema
    from nunatak.table._scan import DataScan


def _scanner(source: "DuckDbSource", columns: list[str] | None = None, filter: Any = None) -> Any:
    import pyarrow as pa
    import pyarrow.dataset as ds

    scan = source._scan_for_duckdb()
    if source._has_other_types():
        raise ValidationError("a column's type has changed; give the table to DuckDB again")
    needed = columns
    if filter is not None:
        # The hint lets by at least the filter's rows, and pyarrow applies the filter itself.
        found = _native.read_arrow_filter(bytes(filter.__reduce__()[1][0]), scan._bound())
        needed = found and columns and [*columns, *found[1]]
        if found and scan.limit is None:
            scan = scan.filter(AsInSql(found[0]))
    if needed:
        scan = scan._narrowed_to(needed)
    reader = pa.RecordBatchReader.from_stream(scan._stream())
    return ds.Scanner.from_batches(reader, columns=columns, filter=filter)


@cache
def _with_scanner(kind: type, is_dataset: bool) -> type:
    if not find_spec("pyarrow"):
        return kind
    import pyarrow.dataset as ds

    members = {"scanner": staticmethod(_scanner), "__module__": kind.__module__}
    return type(kind.__name__, (ds.Dataset,) if is_dataset else (), members)


class _SchemaMethod:
    """A method that DuckDB can also use as an Arrow schema."""

    def __init__(self, method: Callable[[Any], "Schema"]) -> None:
        self._method = method

    def __get__(self, source: "DuckDbSource | None", _: type) -> Any:
        if source is None:
            return self._method
        bound = update_wrapper(partial(self._method, source), self._method)
        vars(bound)["_export_to_c"] = partial(_export_schema, source)
        del vars(bound)["__wrapped__"]
        return bound


def _export_schema(source: "DuckDbSource", address: int) -> None:
    vars(source)["_exported_types"] = source._changeable_types() | source._exported_types
    source._scan_for_duckdb()._arrow_schema()._export_to_c(address)


class DuckDbSource:
    """A subclass has a method `schema`."""

    _exported_types: ClassVar[dict[str, str]] = {}

    def _scan_for_duckdb(self) -> "DataScan":
        raise NotImplementedError

    def _changeable_types(self) -> dict[str, str]:
        return {}

    def _has_other_types(self) -> bool:
        now = self._changeable_types() if self._exported_types else {}
        return any(now.get(name, kind) != kind for name, kind in self._exported_types.items())

    if not TYPE_CHECKING:

        def __init_subclass__(cls) -> None:
            if "schema" in vars(cls):
                cls.schema = _SchemaMethod(vars(cls)["schema"])

        @property
        def __class__(self) -> type:
            if "duckdb" not in sys.modules:
                return type(self)
            return _with_scanner(type(self), is_dataset=not self._has_other_types())
