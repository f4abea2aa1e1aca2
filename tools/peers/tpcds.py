"""TPC-DS's data and queries, from DuckDB's extension."""

import re
from pathlib import Path

from tools.peers.duckdb import duckdb_with


def generate_tpcds(scale: float, folder: Path) -> None:
    """A Parquet file for each table."""
    export = f"CALL dsdgen(sf = {scale:g}); EXPORT DATABASE '{folder}' (FORMAT parquet)"
    duckdb_with("tpcds").execute(export)


def spark_queries() -> list[str]:
    """In Spark's spelling, and with no semicolon."""
    found = duckdb_with("tpcds").sql("SELECT query FROM tpcds_queries()").fetchall()
    return [re.sub(r"[\s;]+$", "", query).replace('"', "`") for (query,) in found]
