"""A destination for dlt.

>>> pipeline = dlt.pipeline("trips", destination=nunatak.dlt.destination(warehouse="lake"))
"""

from os import fspath
from typing import Any

from dlt.common.data_writers.escape import escape_duckdb_literal
from dlt.common.destination import Destination, DestinationCapabilitiesContext

from nunatak._options import Path, Properties, quoted, texts_of
from nunatak.dlt._client import JobClient
from nunatak.dlt._configuration import Configuration
from nunatak.dlt._types import TypeMapper

__all__ = ["destination"]


class destination(Destination[Configuration, JobClient]):
    """Takes the arguments of nunatak.connect, or finds them under [destination.nunatak].

    A dataset is a namespace. A load is one commit, with one snapshot for each of its tables.
    """

    spec = Configuration
    client_class = JobClient

    def __init__(
        self,
        warehouse: Path | None = None,
        *,
        name: str | None = None,
        uri: str | None = None,
        properties: Properties | None = None,
        memory_bytes: int | None = None,
        threads: int | None = None,
        destination_name: str | None = None,
        **options: Any,
    ) -> None:
        super().__init__(
            warehouse=warehouse and fspath(warehouse),
            name=name,
            uri=uri,
            properties=texts_of(properties) or None,
            memory_bytes=memory_bytes,
            threads=threads,
            destination_name=destination_name or "nunatak",
            **options,
        )

    def _raw_capabilities(self) -> DestinationCapabilitiesContext:
        can = DestinationCapabilitiesContext()
        can.preferred_loader_file_format = "parquet"
        can.supported_loader_file_formats = ["parquet"]
        can.supported_staging_file_formats = []
        can.supported_table_formats = ["iceberg"]
        can.supported_merge_strategies = ["delete-insert", "upsert"]
        can.supported_replace_strategies = ["insert-from-staging"]
        can.type_mapper = TypeMapper
        can.decimal_precision = (38, 9)
        can.wei_precision = (38, 0)
        can.max_timestamp_precision = 6
        can.sqlglot_dialect = "duckdb"
        can.escape_identifier = quoted
        can.escape_literal = escape_duckdb_literal
        can.has_case_sensitive_identifiers = False
        can.max_identifier_length = 200  # A table's name is part of its folder's.
        can.max_column_identifier_length = 1024
        can.max_query_length = can.max_text_data_type_length = 2**30
        can.is_max_query_length_in_bytes = can.is_max_text_data_type_length_in_bytes = True
        can.supports_transactions = can.supports_ddl_transactions = True
        can.alter_add_multi_column = False
        can.enforces_nulls_on_alter = False
        return can
