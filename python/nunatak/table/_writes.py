"""The changes that a table and a transaction both offer."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar
from uuid import uuid4

from nunatak import _native
from nunatak._frames import is_spread, rows_if_in_memory, stream_to_store
from nunatak._native import Stream, WriteResult
from nunatak._options import Path, Properties, filled, listed, paths_of, texts_of
from nunatak._progress import Meter, progress
from nunatak._values import literal_of
from nunatak._workers import callbacks, spread_writer
from nunatak.exceptions import ValidationError
from nunatak.expressions import Filter
from nunatak.expressions._binding import for_changing
from nunatak.table._scan import ALWAYS_TRUE
from nunatak.table.metadata import TableMetadata
from nunatak.table.update import (
    ManageSnapshots,
    UpdateSchema,
    UpdateSortOrder,
    UpdateSpec,
    UpdateStatistics,
)

Result = TypeVar("Result")
_Change = Callable[[_native.Transaction], Result]


@dataclass(frozen=True)
class UpsertResult:
    """What became of the incoming rows. One that equals the table's row counts as neither."""

    rows_updated: int = 0
    rows_inserted: int = 0


def _options(snapshot_properties: Properties | None, branch: str | None) -> _native.WriteOptions:
    wap_id = str(uuid4()) if branch is None else None
    summary = texts_of(snapshot_properties)
    return filled(_native.WriteOptions(), branch=branch, wap_id=wap_id, summary=summary)


def _in_snapshots(change: _Change[Result], one_snapshot: bool) -> _Change[Result]:
    def run(transaction: _native.Transaction) -> Result:
        transaction.appends_apart = not one_snapshot
        try:
            return change(transaction)
        finally:
            transaction.appends_apart = False

    return run


class Writes:
    """`df` is a data frame of pyarrow, pandas, Polars or DuckDB, or any Arrow stream.

    Columns are matched by name. An absent one takes its default or null; an unknown column, or a
    value that its column cannot hold, is an error that names it, and changes nothing. With a
    `branch` of None, the snapshot is staged, and no branch moves.

    A change that replaces rows commits two snapshots at once: one that deletes, and one that
    appends, which incremental_append_scan() reads. With `one_snapshot`, changes() sees updates.
    """

    def _opened(self) -> AbstractContextManager[_native.Transaction]:
        raise NotImplementedError

    def _metadata(self) -> TableMetadata:
        raise NotImplementedError

    def _version(self) -> _native.Table:
        raise NotImplementedError

    def _run(self, change: _Change[Result]) -> Result:
        """Outside a transaction, `change` is called again after a conflict."""
        with self._opened() as transaction:
            return change(transaction)

    def _run_blind(self, df: Any, change: _Change[Result]) -> Result:
        """Only a new definition of the table can stop it: too rare to keep a stream for."""
        if rows_if_in_memory(df) is not None:
            return self._run(change)
        with self._opened() as transaction:
            return change(transaction)

    def _stream(self, df: Any, meter: Meter) -> Stream:
        meter.stream = stream_to_store(df, self._version)
        return meter.stream

    def _rows_again(self, df: Any, meter: Meter) -> Callable[[], Stream]:
        return lambda: self._stream(df, meter)

    @contextmanager
    def _rows(self, label: str, df: Any) -> Iterator[Callable[[], Stream]]:
        """Gives the same rows to each call of a change."""
        with progress(label) as meter:
            yield self._rows_again(df, meter)

    def _write_spread(
        self, df: Any, replacing: Filter | None, options: _native.WriteOptions, one_snapshot: bool
    ) -> WriteResult:
        with callbacks() as watch, progress("write"):
            writer, parts = spread_writer(df, watch)

            def write(t: _native.Transaction) -> WriteResult:
                test = None if replacing is None else for_changing(replacing, t.table())
                return _native.write_parts(t, writer, parts, test, options)

            return self._run(_in_snapshots(write, one_snapshot))

    def append(
        self, df: Any, snapshot_properties: Properties | None = None, branch: str | None = "main"
    ) -> WriteResult:
        """Adds rows. Those of a Dask frame or a Ray dataset are written where they lie."""
        options = _options(snapshot_properties, branch)
        if is_spread(df):
            return self._write_spread(df, None, options, True)
        with progress("append") as meter:
            return self._run_blind(df, lambda t: t.append(self._stream(df, meter), options))

    def overwrite(
        self,
        df: Any,
        overwrite_filter: Filter = ALWAYS_TRUE,
        snapshot_properties: Properties | None = None,
        case_sensitive: bool = True,
        branch: str | None = "main",
        *,
        one_snapshot: bool = False,
    ) -> WriteResult:
        """Deletes the rows that match and adds these, at once. `df` may be Dask's or Ray's."""
        options = _options(snapshot_properties, branch)
        if is_spread(df):
            return self._write_spread(df, overwrite_filter, options, one_snapshot)
        with self._rows("overwrite", df) as rows:

            def change(t: _native.Transaction) -> WriteResult:
                return t.overwrite(for_changing(overwrite_filter, t.table()), rows(), options)

            return self._run(_in_snapshots(change, one_snapshot))

    def dynamic_partition_overwrite(
        self,
        df: Any,
        snapshot_properties: Properties | None = None,
        branch: str | None = "main",
        *,
        one_snapshot: bool = False,
    ) -> WriteResult:
        """Replaces each partition that `df` has a row for."""
        options = _options(snapshot_properties, branch)
        if self._metadata().spec().is_unpartitioned():
            raise ValidationError("the table has no partitions; overwrite() replaces all its rows")
        with self._rows("overwrite", df) as rows:
            return self._run(
                _in_snapshots(lambda t: t.overwrite_partitions(rows(), options), one_snapshot)
            )

    def delete(
        self,
        delete_filter: Filter = ALWAYS_TRUE,
        snapshot_properties: Properties | None = None,
        case_sensitive: bool = True,
        branch: str | None = "main",
    ) -> WriteResult:
        """Deletes the rows that match, as write.delete.mode says.

        A null or a NaN matches only a test for it.
        """
        options = _options(snapshot_properties, branch)
        with progress("delete"):
            return self._run(
                lambda t: t.delete_where(for_changing(delete_filter, t.table()), options)
            )

    def update(
        self,
        values: Mapping[str, object],
        row_filter: Filter = ALWAYS_TRUE,
        snapshot_properties: Properties | None = None,
        branch: str | None = "main",
    ) -> WriteResult:
        """Sets columns to constants in the rows that match. SQL's UPDATE takes expressions."""
        if not isinstance(values, Mapping):
            raise TypeError('pass the new values as a dict, such as {"fare": 0}')
        literals = [(column, literal_of(value)) for column, value in values.items()]
        options = _options(snapshot_properties, branch)
        with progress("update"):
            return self._run(
                lambda t: t.update(for_changing(row_filter, t.table()), literals, options)
            )

    def upsert(
        self,
        df: Any,
        join_cols: Iterable[str] | None = None,
        when_matched_update_all: bool = True,
        when_not_matched_insert_all: bool = True,
        case_sensitive: bool = True,
        branch: str | None = "main",
        snapshot_properties: Properties | None = None,
        *,
        partial: bool = False,
        one_snapshot: bool = False,
    ) -> UpsertResult:
        """Each row replaces the table's row with its key, or is added.

        The default key is the identifier fields. A key that `df` or the table has twice is an
        error. So is an absent column, unless the upsert is `partial`, which keeps its values.
        """
        rules = (when_matched_update_all, when_not_matched_insert_all, partial)
        options, key = _options(snapshot_properties, branch), listed(join_cols)
        with self._rows("upsert", df) as rows:
            counts = self._run(
                _in_snapshots(lambda t: t.upsert(rows(), key, *rules, options), one_snapshot)
            )
        return UpsertResult(counts.rows_updated, counts.rows_inserted)

    def apply_changes(
        self,
        df: Any,
        join_cols: Iterable[str] | None = None,
        snapshot_properties: Properties | None = None,
        branch: str | None = "main",
        *,
        equality_deletes: bool = False,
    ) -> WriteResult:
        """Applies rows that have a _change_type, as changes() gives them. A key's last one wins.

        With `equality_deletes` it reads nothing, but several engines cannot then read the table.
        """
        rules = listed(join_cols), _options(snapshot_properties, branch), equality_deletes
        with self._rows("apply", df) as rows:
            return self._run(lambda t: t.apply_changes(rows(), *rules))

    def add_files(
        self,
        file_paths: Path | Iterable[Path],
        snapshot_properties: Properties | None = None,
        check_duplicate_files: bool = True,
        branch: str | None = "main",
        *,
        format: str = "parquet",
    ) -> None:
        """Adds files, or those below folders, where they lie. No upkeep deletes them."""
        paths, options = paths_of(file_paths), _options(snapshot_properties, branch)
        with progress("add files"):
            self._run(lambda t: t.add_files(paths, format, check_duplicate_files, options))

    def update_schema(
        self, allow_incompatible_changes: bool = False, case_sensitive: bool = True
    ) -> UpdateSchema:
        """Begins a change of the columns."""
        return UpdateSchema(self._opened, self._metadata(), allow_incompatible_changes)

    def update_spec(self, case_sensitive: bool = True) -> UpdateSpec:
        """Begins a change of the partitioning."""
        return UpdateSpec(self._opened, self._metadata())

    def update_sort_order(self, case_sensitive: bool = True) -> UpdateSortOrder:
        """Begins a new sort order."""
        return UpdateSortOrder(self._opened, self._metadata())

    def update_statistics(self) -> UpdateStatistics:
        """Begins a change of the list of statistics files."""
        return UpdateStatistics(self._opened, self._metadata())

    def manage_snapshots(self) -> ManageSnapshots:
        """Begins a change of branches and tags."""
        return ManageSnapshots(self._opened, self._metadata())
