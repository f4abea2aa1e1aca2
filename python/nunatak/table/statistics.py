"""The files in which a table keeps statistics for query planners."""

from dataclasses import dataclass, field

from nunatak._model import Model

__all__ = ["BlobMetadata", "PartitionStatisticsFile", "StatisticsFile"]


@dataclass(frozen=True, kw_only=True)
class BlobMetadata(Model):
    """One sketch in a Puffin file, of the columns with these ids."""

    type: str
    snapshot_id: int
    sequence_number: int
    fields: list[int]
    properties: dict[str, str] | None = None


@dataclass(frozen=True, kw_only=True)
class PartitionStatisticsFile(Model):
    """Totals for each partition of a snapshot."""

    snapshot_id: int
    statistics_path: str
    file_size_in_bytes: int


@dataclass(frozen=True, kw_only=True)
class StatisticsFile(Model):
    """A Puffin file with a snapshot's sketches."""

    snapshot_id: int
    statistics_path: str
    file_size_in_bytes: int
    file_footer_size_in_bytes: int
    key_metadata: str | None = None
    blob_metadata: list[BlobMetadata] = field(default_factory=list)

    def __post_init__(self) -> None:
        blobs = self.blob_metadata
        read = [BlobMetadata.model_validate(one) if isinstance(one, dict) else one for one in blobs]
        vars(self).update(blob_metadata=read)
