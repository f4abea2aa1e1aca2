"""The changes that a table and a transaction both offer."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from typing import Any, TypeVar

from nunatak import _native
from nunatak._frames import is_dask_frame, rows_if_in_memory, stream_of
from nunatak._native import Stream, UpsertResult, WriteResult
from nunatak._options import Properties, filled, listed, texts_of
from nunatak._values import literal_of
from nunatak._workers import callbacks, partition_writer
from nunatak.exceptions import ValidationError
from nunatak.expressions import Filter, _native_filter
from nunatak.table._scan import ALWAYS_TRUE
from nunatak.table.metadata import TableMetadata
from nunatak.table.update import ManageSnapshots, UpdateSchema, UpdateSortOrder, UpdateSpec

Result = TypeVar("Result")


def _options(snapshot_properties: Properties | None, branch: str) -> _native.WriteOptions:
    if branch is None:
        raise ValueError("a write needs a branch; to stage one, write to a new branch")
    return filled(_native.WriteOptions(), branch=branch, summary=texts_of(snapshot_properties))


class Writes:
    """`df` is a data frame of pyarrow, pandas, Polars or DuckDB, or any Arrow stream.

    Columns are matched by name. An absent one takes its default or null; an unknown column, or a
    value that its column cannot hold, is an error that names it, and changes nothing.
    """

    def _opened(self) -> AbstractContextManager[_native.Transaction]:
        raise NotImplementedError

    def _metadata(self) -> TableMetadata:
        raise NotImplementedError

    def _run(self, change: Callable[[_native.Transaction], Result]) -> Result:
        """Outside a transaction, `change` is called again after a conflict."""
        with self._opened() as transaction:
            return change(transaction)

    def _run_blind(self, df: Any, change: Callable[[_native.Transaction], Result]) -> Result:
        """Only a new definition of the table can stop it: too rare to keep a stream for."""
        if rows_if_in_memory(df) is not None:
            return self._run(change)
        with self._opened() as transaction:
            return change(transaction)

    def _rows(self, df: Any) -> Callable[[], Stream]:
        """Gives the same rows to each call of a change."""
        return lambda: stream_of(df)

    def _add_rows(
        self, df: Any, replacing: _native.Expression | None, options: _native.WriteOptions
    ) -> WriteResult:
        with callbacks() as watch:
            if is_dask_frame(df):
                writer, parts = partition_writer(df, watch), df.npartitions
                return self._run(
                    lambda t: _native.write_parts(t, writer, parts, replacing, options)
                )
            if replacing is None:
                return self._run_blind(df, lambda t: t.append(stream_of(df), options))
            rows = self._rows(df)
            return self._run(lambda t: t.overwrite(replacing, rows(), options))

    def append(
        self, df: Any, snapshot_properties: Properties | None = None, branch: str = "main"
    ) -> WriteResult:
        """Adds rows. A Dask frame is written where its partitions lie."""
        return self._add_rows(df, None, _options(snapshot_properties, branch))

    def overwrite(
        self,
        df: Any,
        overwrite_filter: Filter = ALWAYS_TRUE,
        snapshot_properties: Properties | None = None,
        case_sensitive: bool = True,
        branch: str = "main",
    ) -> WriteResult:
        """Deletes the rows that match and adds these, in one snapshot. `df` may be Dask's."""
        options = _options(snapshot_properties, branch)
        return self._add_rows(df, _native_filter(overwrite_filter), options)

    def dynamic_partition_overwrite(
        self, df: Any, snapshot_properties: Properties | None = None, branch: str = "main"
    ) -> WriteResult:
        """Replaces each partition that `df` has a row for."""
        options = _options(snapshot_properties, branch)
        if self._metadata().spec().is_unpartitioned():
            raise ValidationError("the table has no partitions; overwrite() replaces all its rows")
        rows = self._rows(df)
        return self._run(lambda t: t.overwrite_partitions(rows(), options))

    def delete(
        self,
        delete_filter: Filter = ALWAYS_TRUE,
        snapshot_properties: Properties | None = None,
        case_sensitive: bool = True,
        branch: str = "main",
    ) -> WriteResult:
        """Deletes the rows that match, as write.delete.mode says."""
        options = _options(snapshot_properties, branch)
        return self._run(lambda t: t.delete_where(_native_filter(delete_filter), options))

    def update(
        self,
        values: Mapping[str, object],
        row_filter: Filter = ALWAYS_TRUE,
        snapshot_properties: Properties | None = None,
        branch: str = "main",
    ) -> WriteResult:
        """Sets columns to constants in the rows that match. SQL's UPDATE takes expressions."""
        literals = [(column, literal_of(value)) for column, value in values.items()]
        options = _options(snapshot_properties, branch)
        return self._run(lambda t: t.update(_native_filter(row_filter), literals, options))

    def upsert(
        self,
        df: Any,
        join_cols: Iterable[str] | None = None,
        when_matched_update_all: bool = True,
        when_not_matched_insert_all: bool = True,
        case_sensitive: bool = True,
        branch: str = "main",
        snapshot_properties: Properties | None = None,
        *,
        partial: bool = False,
    ) -> UpsertResult:
        """Each row replaces the table's row with its key, or is added.

        The default key is the identifier fields. A key that `df` or the table has twice is an
        error. So is an absent column, unless the upsert is `partial`, which keeps its values.
        """
        rules = (when_matched_update_all, when_not_matched_insert_all, partial)
        options = _options(snapshot_properties, branch)
        rows, key = self._rows(df), listed(join_cols)
        return self._run(lambda t: t.upsert(rows(), key, *rules, options))

    def apply_changes(
        self,
        df: Any,
        join_cols: Iterable[str] | None = None,
        snapshot_properties: Properties | None = None,
        branch: str = "main",
    ) -> WriteResult:
        """Applies rows that have a _change_type, as changes() gives them, by equality deletes."""
        options = _options(snapshot_properties, branch)
        keys = listed(join_cols)
        return self._run_blind(df, lambda t: t.apply_changes(stream_of(df), keys, options))

    def update_schema(
        self, allow_incompatible_changes: bool = False, case_sensitive: bool = True
    ) -> UpdateSchema:
        return UpdateSchema(self._opened, self._metadata(), allow_incompatible_changes)

    def update_spec(self, case_sensitive: bool = True) -> UpdateSpec:
        return UpdateSpec(self._opened, self._metadata())

    def update_sort_order(self, case_sensitive: bool = True) -> UpdateSortOrder:
        return UpdateSortOrder(self._opened, self._metadata())

    def manage_snapshots(self) -> ManageSnapshots:
        return ManageSnapshots(self._opened, self._metadata())
