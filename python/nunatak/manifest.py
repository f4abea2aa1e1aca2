"""A table's files, and the manifests that list them."""

from dataclasses import dataclass, field
from enum import IntEnum, StrEnum
from typing import TYPE_CHECKING, Any

from nunatak import _native
from nunatak._reexports import reexport_all
from nunatak._values import as_stored
from nunatak.typedef import Record
from nunatak.types import IcebergType

if TYPE_CHECKING:
    from nunatak.io import FileIO
    from nunatak.table.metadata import TableMetadata

__all__ = [
    "DataFile",
    "DataFileContent",
    "FileFormat",
    "ManifestContent",
    "ManifestEntry",
    "ManifestEntryStatus",
    "ManifestFile",
    "PartitionFieldSummary",
]
reexport_all(__name__)


class DataFileContent(IntEnum):
    """Rows, or one of the two kinds of deletes."""

    DATA = 0
    POSITION_DELETES = 1
    EQUALITY_DELETES = 2


class ManifestContent(IntEnum):
    """Which files a manifest lists."""

    DATA = 0
    DELETES = 1


class ManifestEntryStatus(IntEnum):
    """What the manifest's snapshot did with a file."""

    EXISTING = 0
    ADDED = 1
    DELETED = 2


class FileFormat(StrEnum):
    """Puffin is that of deletion vectors."""

    AVRO = "AVRO"
    PARQUET = "PARQUET"
    ORC = "ORC"
    PUFFIN = "PUFFIN"


def _stored(name: str, doc: str) -> Any:
    return property(lambda file: getattr(file._native, name), doc=doc)


class DataFile:
    """A data file or a delete file. Its metrics are by field id."""

    def __init__(self, native: _native.DataFile, metadata: "TableMetadata") -> None:
        self._native = native
        self._partition_types: tuple[IcebergType, ...] = metadata._partition_types[native.spec_id]

    file_path: str = _stored("file_path", "Where it lies.")
    spec_id: int = _stored("spec_id", "Of the partitioning that it was written with.")
    record_count: int = _stored("record_count", "Its rows, deleted or not.")
    file_size_in_bytes: int = _stored("file_size_in_bytes", "As stored.")
    column_sizes: dict[int, int] = _stored("column_sizes", "The bytes of each column.")
    value_counts: dict[int, int] = _stored("value_counts", "With nulls and NaNs.")
    null_value_counts: dict[int, int] = _stored("null_value_counts", "The nulls of each column.")
    nan_value_counts: dict[int, int] = _stored("nan_value_counts", "The NaNs of each column.")
    lower_bounds: dict[int, bytes] = _stored("lower_bounds", "For conversions.from_bytes.")
    upper_bounds: dict[int, bytes] = _stored("upper_bounds", "For conversions.from_bytes.")
    key_metadata: bytes | None = _stored("key_metadata", "Of an encrypted file.")
    split_offsets: list[int] = _stored("split_offsets", "Where its row groups begin.")
    equality_ids: list[int] = _stored("equality_ids", "The key of equality deletes.")
    sort_order_id: int | None = _stored("sort_order_id", "Of the order that its rows have.")

    @property
    def content(self) -> DataFileContent:
        """Whether it has rows or deletes."""
        return DataFileContent(self._native.content)

    @property
    def file_format(self) -> FileFormat:
        """How it is stored."""
        return FileFormat(self._native.file_format.upper())

    @property
    def partition(self) -> Record:
        """A value for each field of its spec."""
        values: Any = self._native.partition
        return Record(*map(as_stored, self._partition_types, values))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, DataFile) and self.file_path == other.file_path

    def __hash__(self) -> int:
        return hash(self.file_path)

    def __repr__(self) -> str:
        return f"DataFile({self.file_path!r}, {self.partition}, {self.record_count} rows)"


@dataclass(frozen=True)
class ManifestEntry:
    """A file, and when it came or went."""

    status: ManifestEntryStatus
    snapshot_id: int
    sequence_number: int
    file_sequence_number: int | None
    data_file: DataFile


@dataclass(frozen=True)
class PartitionFieldSummary:
    """The values that one partition field has in a manifest."""

    contains_null: bool
    contains_nan: bool | None
    lower_bound: bytes | None
    upper_bound: bytes | None


@dataclass(frozen=True)
class ManifestFile:
    """A list of files."""

    manifest_path: str
    manifest_length: int
    partition_spec_id: int
    content: ManifestContent
    sequence_number: int
    min_sequence_number: int
    added_snapshot_id: int
    added_files_count: int | None
    existing_files_count: int | None
    deleted_files_count: int | None
    added_rows_count: int | None
    existing_rows_count: int | None
    deleted_rows_count: int | None
    partitions: list[PartitionFieldSummary] = field(hash=False)
    _stored: _native.ManifestFile = field(repr=False, compare=False)

    def has_added_files(self) -> bool:
        """True unless it is known to have none."""
        return self.added_files_count != 0

    def has_existing_files(self) -> bool:
        """True unless it is known to have none."""
        return self.existing_files_count != 0

    def fetch_manifest_entry(
        self, io: "FileIO", discard_deleted: bool = True
    ) -> list[ManifestEntry]:
        """Reads it. `io` is the table's."""
        table = io._own_table()
        stored = _native.read_manifest(table._native, self._stored)
        return [
            ManifestEntry(
                ManifestEntryStatus(status), snapshot, number, own, DataFile(file, table.metadata)
            )
            for status, snapshot, number, own, file in stored
            if not discard_deleted or status != ManifestEntryStatus.DELETED
        ]


def _manifests_of(snapshot_id: int, io: "FileIO") -> list[ManifestFile]:
    def described(native: _native.ManifestFile) -> ManifestFile:
        values: list[Any] = list(native.fields())
        values[3] = ManifestContent(values[3])
        values[-1] = [PartitionFieldSummary(*summary) for summary in values[-1]]
        return ManifestFile(*values, _stored=native)  # type: ignore[misc]

    return list(map(described, _native.read_manifest_list(io._own_table()._native, snapshot_id)))
