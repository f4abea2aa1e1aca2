"""Changes to a table's columns."""

from typing import Any, Self, TypeAlias

from nunatak import _native
from nunatak._native import SchemaChange
from nunatak._type_json import schema_json, type_json
from nunatak._values import literal_for, literal_of
from nunatak.exceptions import ValidationError
from nunatak.schema import _storable
from nunatak.table.metadata import TableMetadata
from nunatak.table.update._base import _metadata_of, _Opener, _Update
from nunatak.types import IcebergType

__all__ = ["UpdateSchema"]

_ColumnPath: TypeAlias = str | tuple[str, ...]


def _ids_by_name(metadata: TableMetadata) -> dict[str | None, int]:
    schema = metadata.schema()
    return {schema.find_column_name(field_id): field_id for field_id in schema.field_ids}


class UpdateSchema(_Update):
    """Changes apply in order. A renamed column keeps its old name too, until that is reused.

    A name that passed from one column to another by renames means neither until the commit.
    """

    def __init__(self, opened: _Opener, metadata: TableMetadata, allow_incompatible: bool) -> None:
        super().__init__(opened, metadata)
        self._allow_incompatible = allow_incompatible
        self._renamed: dict[str, str] = {}
        self._passed_on: set[str] = set()
        self._result = metadata

    def _latest(self, name: str) -> str:
        if name in self._renamed:
            return self._renamed[name]
        parent, dot, last = name.rpartition(".")
        return self._latest(parent) + dot + last if dot else name

    def _now(self, path: _ColumnPath) -> str:
        """The column's dotted name after the changes so far."""
        name = self._latest(path if isinstance(path, str) else ".".join(path))
        # To PyIceberg it is the column that had the name, and in order it is the one that has it.
        for shared in self._passed_on:
            if f"{name}.".lower().startswith(f"{shared}.".lower()):
                raise ValidationError(
                    f"this update passes the name {shared!r} from one column to another; "
                    "commit that first"
                )
        return name

    def case_sensitive(self, case_sensitive: bool) -> Self:
        """Changes nothing: letter case matters only where it tells two columns apart."""
        return self

    def _apply(self, transaction: _native.Transaction) -> None:
        if not self._steps:
            return
        # The steps go by name, so they would reach a column that took a name meanwhile.
        had, has = _ids_by_name(self._metadata), _ids_by_name(_metadata_of(transaction))
        if moved := [name for name in had if has.get(name, had[name]) != had[name]]:
            raise ValidationError(
                f"{moved[0]!r} has become another column since update_schema() was called"
            )
        transaction.update_schema(self._steps, self._allow_incompatible)
        self._result = _metadata_of(transaction)

    def commit(self) -> None:
        """Makes the changes: in the transaction if there is one, or else in the table."""
        super().commit()
        self._metadata, self._renamed, self._passed_on = self._result, {}, set()

    def add_column(
        self,
        path: _ColumnPath,
        field_type: IcebergType | str,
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
        kind, default = type_json(field_type), literal_for(str(field_type), default_value)
        self._renamed.pop(".".join((*parent, name)), None)
        inside = self._now(tuple(parent))
        return self._add(SchemaChange.add(name, kind, inside, required, doc or "", default))

    def delete_column(self, path: _ColumnPath) -> Self:
        """Drops a column, or a field of a struct."""
        return self._add(SchemaChange.drop(self._now(path)))

    def rename_column(self, path_from: _ColumnPath, new_name: str) -> Self:
        """The new name is that of the last level alone."""
        old = self._now(path_from)
        parent, dot, _ = old.rpartition(".")
        is_nested = not any(column.name == old for column in self._metadata.schema().fields)
        new = parent + dot + new_name if is_nested else new_name
        if self._renamed.get(new, old) != old:
            self._passed_on.add(new)
        self._renamed = {was: new if now == old else now for was, now in self._renamed.items()}
        self._renamed[old] = new
        self._renamed.pop(new, None)
        return self._add(SchemaChange.rename(old, new_name))

    def update_column(
        self,
        path: _ColumnPath,
        field_type: IcebergType | str | None = None,
        required: bool | None = None,
        doc: str | None = None,
    ) -> Self:
        """A type may only widen. Making a column required is an incompatible change."""
        if field_type is not None:
            self._add(SchemaChange.widen(self._now(path), type_json(field_type)))
        if required is not None:
            self._add(SchemaChange.require(self._now(path), required))
        if doc is not None:
            self._add(SchemaChange.describe(self._now(path), doc))
        return self

    def make_column_optional(self, path: _ColumnPath) -> Self:
        """Lets it hold nulls."""
        return self.update_column(path, required=False)

    def set_default_value(self, path: _ColumnPath, default_value: object) -> Self:
        """For future writes only."""
        return self._add(SchemaChange.default(self._now(path), literal_of(default_value)))

    def set_identifier_fields(self, *fields: str) -> Self:
        """Names the columns that identify a row, which must be required ones."""
        return self._add(SchemaChange.identify([self._latest(name) for name in fields]))

    def move_first(self, path: _ColumnPath) -> Self:
        """Puts it before the others of its level."""
        return self._add(SchemaChange.move(self._now(path), ""))

    def move_after(self, path: _ColumnPath, after_name: _ColumnPath) -> Self:
        """Puts it right after another of its level."""
        return self._add(SchemaChange.move(self._now(path), self._now(after_name)))

    def move_before(self, path: _ColumnPath, before_path: _ColumnPath) -> Self:
        """Puts it right before another of its level."""
        return self.move_after(path, before_path).move_after(before_path, path)

    def union_by_name(self, new_schema: Any) -> Self:
        """Adds, widens and relaxes columns until rows of this schema, or this frame, fit."""
        schema = _storable(new_schema, self._metadata.format_version)
        return self._add(SchemaChange.unite(schema_json(schema.fields)))
