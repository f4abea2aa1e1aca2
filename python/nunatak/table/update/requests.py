"""The REST spec's updates and requirements, for Catalog.commit_table.

It also takes PyIceberg's own, and any other of the spec's as a dict.
"""

from dataclasses import dataclass
from typing import Any, ClassVar

from nunatak._model import Model
from nunatak.schema import Schema
from nunatak.table.metadata import TableMetadata

__all__ = [
    "AddSchemaUpdate",
    "AssertCurrentSchemaId",
    "AssertRefSnapshotId",
    "CommitTableResponse",
    "RemovePropertiesUpdate",
    "SetCurrentSchemaUpdate",
    "SetLocationUpdate",
    "SetPropertiesUpdate",
]


class _Tagged(Model):
    _tag: ClassVar[dict[str, str]]

    def __init_subclass__(cls, **tag: str) -> None:
        cls._tag = tag

    def model_dump(self) -> Any:
        """As the spec's JSON has it, parsed."""
        return self._tag | super().model_dump()


@dataclass(frozen=True)
class AddSchemaUpdate(_Tagged, action="add-schema"):
    """Adds a schema, with the ids that it has."""

    schema: Schema


@dataclass(frozen=True)
class SetCurrentSchemaUpdate(_Tagged, action="set-current-schema"):
    """-1 is the schema that the same commit adds."""

    schema_id: int = -1


@dataclass(frozen=True)
class SetLocationUpdate(_Tagged, action="set-location"):
    """Sends new files to another folder. No file moves."""

    location: str


@dataclass(frozen=True)
class SetPropertiesUpdate(_Tagged, action="set-properties"):
    """Adds or replaces table properties."""

    updates: dict[str, str]


@dataclass(frozen=True)
class RemovePropertiesUpdate(_Tagged, action="remove-properties"):
    """Removes the table properties with these keys."""

    removals: list[str]


@dataclass(frozen=True)
class AssertCurrentSchemaId(_Tagged, type="assert-current-schema-id"):
    """The commit fails if the table has another schema."""

    current_schema_id: int


@dataclass(frozen=True)
class AssertRefSnapshotId(_Tagged, type="assert-ref-snapshot-id"):
    """The commit fails if the ref has moved; or, with no snapshot, if it exists."""

    ref: str
    snapshot_id: int | None = None


@dataclass(frozen=True)
class CommitTableResponse:
    """The version that a commit made."""

    metadata: TableMetadata
    metadata_location: str
