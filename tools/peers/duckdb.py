"""DuckDB with extensions, taken from installed packages and never downloaded."""

from importlib.resources import files

import duckdb


def duckdb_with(*extensions: str) -> duckdb.DuckDBPyConnection:
    connection = duckdb.connect(
        config={"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    )
    for name in extensions:
        folder = files(f"duckdb_extension_{name}") / "extensions" / f"v{duckdb.__version__}"
        connection.execute(f"LOAD '{folder}/{name}.duckdb_extension'")  # Checks its signature.
    connection.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
    return connection


def duckdb_with_iceberg() -> duckdb.DuckDBPyConnection:
    return duckdb_with("avro", "iceberg")
