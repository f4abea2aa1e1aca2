"""Changes to a table's definition and refs. Each takes effect at commit(), or after a `with`."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, Self, TypeAlias

from nunatak import _native
from nunatak._native import SchemaChange
from nunatak._options import filled, quoted
from nunatak._type_json import schema_json, type_json
from nunatak._values import literal_of
from nunatak.exceptions import NotFoundError, ValidationError
from nunatak.schema import _storable
from nunatak.table.metadata import TableMetadata
from nunatak.table.sorting import NullOrder, SortDirection, _sort_term
from nunatak.transforms import Transform, VoidTransform, _term
from nunatak.types import IcebergType

__all__ = ["ManageSnapshots", "UpdateSchema", "UpdateSortOrder", "UpdateSpec"]

_ColumnPath: TypeAlias = str | tuple[str, ...]
_Opener: TypeAlias = Callable[[], AbstractContextManager[_native.Transaction]]


class _Update:
    def __init__(self, opened: _Opener, metadata: TableMetadata) -> None:
        self._opened = opened
        self._metadata = metadata
        self._steps: list[Any] = []

    def _add(self, *steps: Any) -> Self:
        self._steps += steps
        return self

    def _apply(self, transaction: _native.Transaction) -> None:
        raise NotImplementedError

    def commit(self) -> None:
        with self._opened() as transaction:
            self._apply(transaction)
        self._steps = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        if error_type is None:
            self.commit()


def _dotted(path: _ColumnPath) -> str:
    return path if isinstance(path, str) else ".".join(path)


class UpdateSchema(_Update):
    """Changes apply in order, each seeing the names that the last one left."""

    def __init__(self, opened: _Opener, metadata: TableMetadata, allow_incompatible: bool) -> None:
        super().__init__(opened, metadata)
        self._allow_incompatible = allow_incompatible

    def _apply(self, transaction: _native.Transaction) -> None:
        if self._steps:
            transaction.update_schema(self._steps, self._allow_incompatible)

    def add_column(
        self,
        path: _ColumnPath,
        field_type: IcebergType,
        doc: str | None = None,
        required: bool = False,
        default_value: object = None,
    ) -> Self:
        """A tuple adds a field to a struct. A default needs format v3."""
        if isinstance(path, str) and "." in path:
            raise ValidationError(
                f"{path!r} is ambiguous; give a tuple, with a name for each level"
            )
        *parent, name = (path,) if isinstance(path, str) else path
        kind, default = type_json(field_type), literal_of(default_value)
        return self._add(
            SchemaChange.add(name, kind, ".".join(parent), required, doc or "", default)
        )

    def delete_column(self, path: _ColumnPath) -> Self:
        return self._add(SchemaChange.drop(_dotted(path)))

    def rename_column(self, path_from: _ColumnPath, new_name: str) -> Self:
        return self._add(SchemaChange.rename(_dotted(path_from), new_name))

    def update_column(
        self,
        path: _ColumnPath,
        field_type: IcebergType | None = None,
        required: bool | None = None,
        doc: str | None = None,
    ) -> Self:
        """A type may only widen. Making a column required is an incompatible change."""
        if field_type is not None:
            self._add(SchemaChange.widen(_dotted(path), type_json(field_type)))
        if required is not None:
            self._add(SchemaChange.require(_dotted(path), required))
        if doc is not None:
            self._add(SchemaChange.describe(_dotted(path), doc))
        return self

    def make_column_optional(self, path: _ColumnPath) -> Self:
        return self.update_column(path, required=False)

    def set_default_value(self, path: _ColumnPath, default_value: object) -> Self:
        """For future writes only."""
        return self._add(SchemaChange.default(_dotted(path), literal_of(default_value)))

    def set_identifier_fields(self, *fields: str) -> Self:
        return self._add(SchemaChange.identify(fields))

    def move_first(self, path: _ColumnPath) -> Self:
        return self._add(SchemaChange.move(_dotted(path), ""))

    def move_after(self, path: _ColumnPath, after_name: _ColumnPath) -> Self:
        return self._add(SchemaChange.move(_dotted(path), _dotted(after_name)))

    def move_before(self, path: _ColumnPath, before_path: _ColumnPath) -> Self:
        return self.move_after(path, before_path).move_after(before_path, path)

    def union_by_name(self, new_schema: Any) -> Self:
        """Adds, widens and relaxes columns until rows of this schema, or this frame, fit."""
        schema = _storable(new_schema, self._metadata.format_version)
        return self._add(SchemaChange.unite(schema_json(schema.fields)))


class UpdateSpec(_Update):
    """Existing files keep the partitioning that they were written with."""

    def __init__(self, opened: _Opener, metadata: TableMetadata) -> None:
        super().__init__(opened, metadata)
        self._fields: list[tuple[str, str | None]] = [
            (_term(field.transform, metadata.schema()._names_to(field.source_id)), field.name)
            for field in metadata.spec().fields
            if not isinstance(field.transform, VoidTransform)
        ]

    def _apply(self, transaction: _native.Transaction) -> None:
        # The fields are stated whole, so one that came meanwhile would be dropped unseen.
        if TableMetadata(transaction.table()).spec() != self._metadata.spec():
            raise ValidationError("the partitioning has changed since update_spec() was called")
        terms = (f"{term} AS {quoted(name)}" if name else term for term, name in self._fields)
        transaction.set_partitioning(", ".join(terms))

    def _index_of(self, name: str) -> int:
        names = [own for _, own in self._fields]
        if name not in names:
            raise NotFoundError(f"there is no partition field {name!r}")
        return names.index(name)

    def add_field(
        self,
        source_column_name: str,
        transform: Transform | str,
        partition_field_name: str | None = None,
    ) -> Self:
        self._fields.append((_term(transform, [source_column_name]), partition_field_name))
        return self

    def add_identity(self, source_column_name: str) -> Self:
        return self.add_field(source_column_name, "identity")

    def remove_field(self, name: str) -> Self:
        del self._fields[self._index_of(name)]
        return self

    def rename_field(self, name: str, new_name: str) -> Self:
        index = self._index_of(name)
        self._fields[index] = (self._fields[index][0], new_name)
        return self


class UpdateSortOrder(_Update):
    """States the whole order, in place of the one that the table has."""

    def _apply(self, transaction: _native.Transaction) -> None:
        transaction.set_sort_order(", ".join(self._steps))

    def asc(
        self,
        source_column_name: str,
        transform: Transform | str = "identity",
        null_order: NullOrder = NullOrder.NULLS_LAST,
    ) -> Self:
        term = _term(transform, [source_column_name])
        return self._add(_sort_term(term, SortDirection.ASC, null_order))

    def desc(
        self,
        source_column_name: str,
        transform: Transform | str = "identity",
        null_order: NullOrder = NullOrder.NULLS_LAST,
    ) -> Self:
        term = _term(transform, [source_column_name])
        return self._add(_sort_term(term, SortDirection.DESC, null_order))


class ManageSnapshots(_Update):
    """Creating a branch or a tag that exists moves it."""

    def _apply(self, transaction: _native.Transaction) -> None:
        for method, *arguments in self._steps:
            method(transaction, *arguments)

    def create_tag(
        self, snapshot_id: int, tag_name: str, max_ref_age_ms: int | None = None
    ) -> Self:
        retention = filled(_native.Retention(), max_ref_age_ms=max_ref_age_ms)
        return self._add((_native.Transaction.set_ref, tag_name, True, snapshot_id, retention))

    def create_branch(
        self,
        snapshot_id: int,
        branch_name: str,
        max_ref_age_ms: int | None = None,
        max_snapshot_age_ms: int | None = None,
        min_snapshots_to_keep: int | None = None,
    ) -> Self:
        retention = filled(
            _native.Retention(),
            max_ref_age_ms=max_ref_age_ms,
            max_snapshot_age_ms=max_snapshot_age_ms,
            min_snapshots_to_keep=min_snapshots_to_keep,
        )
        return self._add((_native.Transaction.set_ref, branch_name, False, snapshot_id, retention))

    def remove_tag(self, tag_name: str) -> Self:
        return self._add((_native.Transaction.drop_tag, tag_name))

    def remove_branch(self, branch_name: str) -> Self:
        return self._add((_native.Transaction.drop_branch, branch_name))

    def set_current_snapshot(
        self, snapshot_id: int | None = None, ref_name: str | None = None
    ) -> Self:
        """Moves main to any snapshot, whether or not it is an ancestor."""
        if (snapshot_id is None) == (ref_name is None):
            raise ValidationError("give either snapshot_id or ref_name")

        def move(transaction: _native.Transaction) -> None:
            target = snapshot_id
            if target is None:
                target = TableMetadata(transaction.table())._ref(str(ref_name)).snapshot_id
            transaction.set_ref("main", False, target, _native.Retention())

        return self._add((move,))

    def rollback_to_snapshot(self, snapshot_id: int) -> Self:
        return self._add((_native.Transaction.rollback_to_snapshot, snapshot_id))

    def rollback_to_timestamp(self, timestamp_ms: int) -> Self:
        """To the newest ancestor of main from before that time."""
        return self._add((_native.Transaction.rollback_to_time, timestamp_ms - 1))

    def fast_forward(self, branch: str, to: str) -> Self:
        """Moves `branch` ahead to the ref `to`, which must descend from it."""
        return self._add((_native.Transaction.fast_forward, branch, to))

    def cherry_pick(self, snapshot_id: int) -> Self:
        """Repeats a snapshot's change on main."""
        return self._add((_native.Transaction.cherry_pick, snapshot_id))

    def publish_branch(self, branch: str) -> Self:
        """Repeats on main all that the branch has changed, and moves the branch there."""
        return self._add((_native.Transaction.publish_branch, branch))
