"""Metadata files."""

import gzip

from nunatak.io import InputFile, OutputFile
from nunatak.table.metadata import TableMetadata

__all__ = ["FromInputFile", "ToOutputFile"]


class FromInputFile:
    """Reads them."""

    @staticmethod
    def table_metadata(input_file: InputFile) -> TableMetadata:
        """Of any format version, compressed or not."""
        return TableMetadata.model_validate_json(
            input_file._storage.read_metadata(input_file.location)
        )


class ToOutputFile:
    """Writes them. No catalog learns of it."""

    @staticmethod
    def table_metadata(
        metadata: TableMetadata, output_file: OutputFile, overwrite: bool = False
    ) -> None:
        """Compressed, if its name ends in .gz.metadata.json."""
        text = metadata.model_dump_json().encode()
        is_compressed = output_file.location.endswith(".gz.metadata.json")
        with output_file.create(overwrite) as stream:
            stream.write(gzip.compress(text) if is_compressed else text)
