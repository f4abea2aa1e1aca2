"""A table's metadata, as Arrow tables with the columns that Spark gives them."""

from typing import TYPE_CHECKING

from nunatak.table._scan import DataScan

if TYPE_CHECKING:
    import pyarrow as pa

    from nunatak.table import Table

__all__ = ["InspectTable"]


class InspectTable:
    """Each method gives a pyarrow table; scan() gives the same rows to any library."""

    def __init__(self, table: "Table") -> None:
        self._table = table

    def scan(self, name: str, snapshot_id: int | None = None) -> DataScan:
        """Of the metadata table with this name, such as "files" or "position_deletes"."""
        return DataScan(self._table, snapshot_id=snapshot_id, _source=("inspect", name))

    def snapshots(self) -> "pa.Table":
        """Each snapshot, with its operation and summary."""
        return self.scan("snapshots").to_arrow()

    def history(self) -> "pa.Table":
        """Each move of the main branch."""
        return self.scan("history").to_arrow()

    def refs(self) -> "pa.Table":
        """Branches and tags."""
        return self.scan("refs").to_arrow()

    def metadata_log_entries(self) -> "pa.Table":
        """The metadata files."""
        return self.scan("metadata_log_entries").to_arrow()

    def manifests(self) -> "pa.Table":
        """Those of the current snapshot."""
        return self.scan("manifests").to_arrow()

    def entries(self, snapshot_id: int | None = None) -> "pa.Table":
        """The manifests' entries, those of deleted files too."""
        return self.scan("entries", snapshot_id).to_arrow()

    def partitions(self, snapshot_id: int | None = None) -> "pa.Table":
        """Totals for each partition."""
        return self.scan("partitions", snapshot_id).to_arrow()

    def files(self, snapshot_id: int | None = None) -> "pa.Table":
        """Data files and delete files, with their metrics."""
        return self.scan("files", snapshot_id).to_arrow()

    def data_files(self, snapshot_id: int | None = None) -> "pa.Table":
        """With their metrics."""
        return self.scan("data_files", snapshot_id).to_arrow()

    def delete_files(self, snapshot_id: int | None = None) -> "pa.Table":
        """With their metrics."""
        return self.scan("delete_files", snapshot_id).to_arrow()

    def all_manifests(self) -> "pa.Table":
        """Those of every snapshot."""
        return self.scan("all_manifests").to_arrow()

    def all_files(self) -> "pa.Table":
        """Those of every snapshot."""
        return self.scan("all_files").to_arrow()

    def all_data_files(self) -> "pa.Table":
        """Those of every snapshot."""
        return self.scan("all_data_files").to_arrow()

    def all_delete_files(self) -> "pa.Table":
        """Those of every snapshot."""
        return self.scan("all_delete_files").to_arrow()
