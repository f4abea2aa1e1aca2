"""Where a table's new files go."""

from dataclasses import dataclass

__all__ = ["LocationProvider"]


@dataclass(frozen=True)
class LocationProvider:
    """A table's folders, as write.data.path and write.metadata.path set them."""

    table_location: str
    data_path: str
    metadata_path: str

    def new_data_location(self, data_file_name: str) -> str:
        """For a file of your own, right in the data folder."""
        return f"{self.data_path}/{data_file_name}"

    def new_metadata_location(self, metadata_file_name: str) -> str:
        """For a file of your own, such as one of statistics."""
        return f"{self.metadata_path}/{metadata_file_name}"
