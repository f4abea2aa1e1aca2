"""Lets DuckDB push its columns and its filter into a table or a scan.

It does that only for what it takes for a pyarrow dataset. It then asks for `schema`, and calls
`scanner` on the object's class.
"""

import sys
from collections.abc import Callable
from functools import cache, partial, update_wrapper
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from nunatak import _native
from nunatak.expressions._binding import AsInSql

if TYPE_CHECKING:
    from nunatak.schema import Schema
    from nunatak.table._scan import DataScan


def _scanner(source: "DuckDbSource", columns: list[str] | None = None, filter: Any = None) -> Any:
    import pyarrow as pa
    import pyarrow.dataset as ds

    scan = source._scan_for_duckdb()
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
def _posing_as_dataset(kind: type) -> type:
    if not find_spec("pyarrow"):
        return kind
    import pyarrow.dataset as ds

    members = {"scanner": staticmethod(_scanner), "__module__": kind.__module__}
    return type(kind.__name__, (ds.Dataset,), members)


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
    source._scan_for_duckdb()._arrow_schema()._export_to_c(address)


class DuckDbSource:
    """A subclass has a method `schema`."""

    def _scan_for_duckdb(self) -> "DataScan":
        raise NotImplementedError

    if not TYPE_CHECKING:

        def __init_subclass__(cls) -> None:
            if "schema" in vars(cls):
                cls.schema = _SchemaMethod(vars(cls)["schema"])

        @property
        def __class__(self) -> type:
            return _posing_as_dataset(type(self)) if "duckdb" in sys.modules else type(self)
