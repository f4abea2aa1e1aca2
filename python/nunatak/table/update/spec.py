"""Changes to a table's partitioning."""

from dataclasses import dataclass, replace
from typing import Self

from nunatak import _native
from nunatak._options import quoted
from nunatak.exceptions import NotFoundError, ValidationError
from nunatak.schema import Schema
from nunatak.table.metadata import TableMetadata
from nunatak.table.update._base import _metadata_of, _Opener, _Update
from nunatak.transforms import (
    BucketTransform,
    IdentityTransform,
    Transform,
    TruncateTransform,
    VoidTransform,
    _term,
    parse_transform,
)

__all__ = ["UpdateSpec"]


@dataclass(frozen=True)
class _Field:
    path: list[str]
    transform: Transform
    name: str
    is_changed: bool = False


def _usual_name(column: str, transform: Transform) -> str:
    match transform:
        case IdentityTransform():
            return column
        case BucketTransform():
            return f"{column}_bucket_{transform.num_buckets}"
        case TruncateTransform():
            return f"{column}_trunc_{transform.width}"
    return f"{column}_{'null' if isinstance(transform, VoidTransform) else transform}"


def _path_of(schema: Schema, name: str) -> list[str]:
    is_exact = name in schema.column_names
    return schema._names_to(schema.find_field(name, is_exact).field_id)


class UpdateSpec(_Update):
    """Existing files keep the partitioning that they were written with."""

    def __init__(self, opened: _Opener, metadata: TableMetadata) -> None:
        super().__init__(opened, metadata)
        self._fields = [
            _Field(metadata.schema()._names_to(field.source_id), field.transform, field.name)
            for field in metadata.spec().fields
            # In format v1, one that was dropped stays as a void one.
            if field.transform != VoidTransform() or self._is_kept_void(field.source_id)
        ]

    def _is_kept_void(self, source_id: int) -> bool:
        return self._metadata.format_version > 1 and source_id in self._metadata.schema().field_ids

    def _apply(self, transaction: _native.Transaction) -> None:
        # The fields are stated whole, so one that came meanwhile would be dropped unseen.
        if _metadata_of(transaction).spec() != self._metadata.spec():
            raise ValidationError("the partitioning has changed since update_spec() was called")
        terms = (f"{_term(f.transform, f.path)} AS {quoted(f.name)}" for f in self._fields)
        transaction.set_partitioning(", ".join(terms))

    def _index_of(self, name: str) -> int:
        names = [field.name for field in self._fields]
        if name not in names:
            raise NotFoundError(f"there is no partition field {name!r}, only {names}")
        if self._fields[names.index(name)].is_changed:
            raise ValidationError(f"this update adds or renames {name!r}; commit that first")
        return names.index(name)

    def add_field(
        self,
        source_column_name: str,
        transform: Transform | str,
        partition_field_name: str | None = None,
    ) -> Self:
        """By default it is named for its column and its transform, as in id_bucket_16."""
        schema, parsed = self._metadata.schema(), parse_transform(transform)
        path = _path_of(schema, source_column_name)
        earlier = (
            field.name
            for spec in self._metadata.partition_specs
            for field in spec.fields
            if field.transform == parsed
            and schema.find_column_name(field.source_id) == ".".join(path)
        )
        name = partition_field_name or next(earlier, _usual_name(".".join(path), parsed))
        for field in self._fields:
            if field.name == name or (field.path, field.transform) == (path, parsed):
                raise ValidationError(
                    f"the partition field {field.name!r} has that name or meaning"
                )
        self._fields.append(_Field(path, parsed, name, is_changed=True))
        return self

    def add_identity(self, source_column_name: str) -> Self:
        """Partitions by the column's own values."""
        return self.add_field(source_column_name, "identity")

    identity = add_identity

    def remove_field(self, name: str) -> Self:
        """Takes the partition field's name, not its column's."""
        del self._fields[self._index_of(name)]
        return self

    def rename_field(self, name: str, new_name: str) -> Self:
        """No file moves."""
        index = self._index_of(name)
        self._fields[index] = replace(self._fields[index], name=new_name, is_changed=True)
        return self
