"""A table's versions."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import TYPE_CHECKING, Any, Self

from nunatak._model import Model
from nunatak._reexports import reexport_all
from nunatak.manifest import ManifestFile, _manifests_of
from nunatak.table.refs import SnapshotRef, SnapshotRefType

if TYPE_CHECKING:
    from nunatak.io import FileIO
    from nunatak.table.metadata import TableMetadata

__all__ = [
    "MetadataLogEntry",
    "Operation",
    "Snapshot",
    "SnapshotLogEntry",
    "SnapshotRef",
    "SnapshotRefType",
    "Summary",
    "ancestors_between",
    "ancestors_of",
]
reexport_all(__name__)


class Operation(Enum):
    """What kind of change made a snapshot."""

    APPEND = "append"
    REPLACE = "replace"
    OVERWRITE = "overwrite"
    DELETE = "delete"


class Summary(Model, Mapping[str, Any]):
    """What a snapshot changed, such as summary["added-records"]. A missing key gives None."""

    def __init__(self, operation: Operation | str = Operation.OVERWRITE, **totals: str) -> None:
        self.operation = Operation(operation)
        self._totals = totals

    @classmethod
    def model_validate(cls, stored: Any) -> Self:
        """From the spec's JSON, parsed."""
        summary = cls(stored.get("operation", "overwrite"))
        summary._totals = {key: value for key, value in stored.items() if key != "operation"}
        return summary

    def model_dump(self) -> dict[str, str]:
        """As the spec's JSON has it, parsed."""
        return {"operation": self.operation.value, **self._totals}

    @property
    def additional_properties(self) -> dict[str, str]:
        """All but the operation."""
        return dict(self._totals)

    def get(self, key: str, default: Any = None) -> Any:
        """The value, or else the default."""
        return dict(self).get(key, default)

    def __contains__(self, key: object) -> bool:
        return key == "operation" or key in self._totals

    def __getitem__(self, key: str) -> Any:
        return self.operation if key == "operation" else self._totals.get(key)

    def __iter__(self) -> Iterator[str]:
        return iter(("operation", *self._totals))

    def __len__(self) -> int:
        return 1 + len(self._totals)

    def __repr__(self) -> str:
        return f"Summary({self.operation}, **{self._totals})"


@dataclass(frozen=True, kw_only=True)
class Snapshot(Model):
    """The table's rows after one change."""

    snapshot_id: int
    parent_snapshot_id: int | None = None
    sequence_number: int = 0
    timestamp_ms: int
    manifest_list: str | None = None
    summary: Summary = field(default_factory=Summary, hash=False)
    schema_id: int | None = None
    first_row_id: int | None = None
    added_rows: int | None = None

    def __post_init__(self) -> None:
        if isinstance(self.summary, dict):
            vars(self).update(summary=Summary.model_validate(self.summary))

    def manifests(self, io: "FileIO") -> list[ManifestFile]:
        """Reads its manifest list. `io` is the table's."""
        return _manifests_of(self.snapshot_id, io)


@dataclass(frozen=True)
class SnapshotLogEntry(Model):
    """When the main branch moved to a snapshot."""

    snapshot_id: int
    timestamp_ms: int


@dataclass(frozen=True)
class MetadataLogEntry(Model):
    """An earlier metadata file."""

    metadata_file: str
    timestamp_ms: int


def ancestors_of(
    current_snapshot: Snapshot | None, table_metadata: "TableMetadata"
) -> Iterator[Snapshot]:
    """The snapshot, its parent, and so on, as far as they have not expired."""
    snapshot = current_snapshot
    while snapshot:
        yield snapshot
        snapshot = table_metadata.snapshot_by_id(snapshot.parent_snapshot_id)


def ancestors_between(
    from_snapshot: Snapshot | None, to_snapshot: Snapshot, table_metadata: "TableMetadata"
) -> Iterator[Snapshot]:
    """From `to_snapshot` back to `from_snapshot`, with both."""
    for snapshot in ancestors_of(to_snapshot, table_metadata):
        yield snapshot
        if snapshot == from_snapshot:
            return
