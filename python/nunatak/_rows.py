"""Rows on their way out, to whichever library the caller has."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from nunatak import _display
from nunatak._native import Scan, Stream
from nunatak._options import listed, quoted
from nunatak._progress import progress
from nunatak._values import decoded
from nunatak.schema import Schema

if TYPE_CHECKING:
    import duckdb
    import pandas as pd
    import polars as pl
    import pyarrow as pa


@contextmanager
def own_errors(stream: Stream) -> Iterator[Stream]:
    """Raises what broke the stream, in place of the reading library's account of it."""
    try:
        yield stream
    except BaseException as error:
        # Polars reports a broken stream by a panic, which is no Exception.
        if isinstance(error, KeyboardInterrupt | SystemExit | GeneratorExit):
            raise
        try:
            stream.rethrow()
        except Exception as cause:
            raise cause from None
        raise


def columns_of(source: Scan | Stream) -> Schema:
    return Schema.model_validate_json(source.schema_json())


def _encoded(schema: "pa.Schema", names: Iterable[str]) -> "pa.Schema":
    import pyarrow as pa

    texts = (pa.string(), pa.binary())
    wanted = [f for f in schema if f.name in listed(names) and f.type in texts]
    return pa.schema(
        f.with_type(pa.dictionary(pa.int32(), f.type)) if f in wanted else f for f in schema
    )


class Rows:
    """Rows that any library with Arrow's PyCapsule interface takes as they are, streamed."""

    def _stream(self) -> Stream:
        raise NotImplementedError

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._stream().__arrow_c_stream__()

    def to_arrow(self, dictionary_columns: Iterable[str] = ()) -> "pa.Table":
        """A pyarrow table, with those columns dictionary-encoded."""
        import pyarrow as pa

        with own_errors(self._stream()) as stream, progress("read", stream):
            table = pa.RecordBatchReader.from_stream(stream).read_all()
        return (
            table.cast(_encoded(table.schema, dictionary_columns)) if dictionary_columns else table
        )

    def to_arrow_batch_reader(
        self, dictionary_columns: Iterable[str] = ()
    ) -> "pa.RecordBatchReader":
        """Streams the rows, reading ahead within the memory budget."""
        import pyarrow as pa

        def batches(stream: Stream) -> Iterator["pa.RecordBatch"]:
            with own_errors(stream):
                yield from pa.RecordBatchReader.from_stream(stream)

        stream = self._stream()
        reader = pa.RecordBatchReader.from_batches(pa.schema(stream), batches(stream))
        return (
            reader.cast(_encoded(reader.schema, dictionary_columns))
            if dictionary_columns
            else reader
        )

    def to_pandas(self, **options: Any) -> "pd.DataFrame":
        """The options are those of pyarrow's Table.to_pandas."""
        return self.to_arrow().to_pandas(**options)

    def to_polars(self) -> "pl.DataFrame":
        """A Polars frame."""
        import polars as pl

        with own_errors(self._stream()) as stream, progress("read", stream):
            return pl.DataFrame(stream)

    def to_duckdb(
        self, table_name: str, connection: "duckdb.DuckDBPyConnection | None" = None
    ) -> "duckdb.DuckDBPyConnection":
        """A connection in which the rows have this name."""
        import duckdb

        connection = connection or duckdb.connect()
        if find_spec("pyarrow"):
            return connection.register(table_name, self._for_duckdb())
        with own_errors(self._stream()) as _nunatak_rows:  # DuckDB finds the variable.
            create = f"CREATE OR REPLACE TEMP TABLE {quoted(table_name)} AS FROM _nunatak_rows"
            return connection.execute(create)

    def _for_duckdb(self) -> object:
        return self.to_arrow()

    def __iter__(self) -> Iterator[dict[str, Any]]:
        """A dict for each row. This needs no other library, and is far slower than Arrow."""
        stream = self._stream()
        columns = columns_of(stream).as_struct()
        while batch := stream.next_batch():
            for row in batch.first_rows(2**62):
                yield decoded(columns, row)

    def to_pylist(self) -> list[dict[str, Any]]:
        """A dict for each row."""
        return list(iter(self))

    def _first_rows(self) -> _display.Grid:
        stream = self._stream()
        return _display.Grid(columns_of(stream), stream.first_rows(_display.ROWS + 1))

    def _repr_html_(self) -> str:
        return self._first_rows().as_html()
