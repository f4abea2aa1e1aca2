"""Checks the results of the timed work."""

import duckdb
import pyarrow as pa


def check(what: str, actual: object, expected: object) -> None:
    if actual != expected:
        raise AssertionError(f"{what}: expected {expected}, got {actual}")


def check_rows(what: str, rows: pa.Table, expected_query: str, cells: str) -> None:
    """Compares the count of rows and a hash of their `cells`, in any order, with the query's."""
    with duckdb.connect() as database:
        database.execute("SET enable_progress_bar = false")
        database.register("actual", rows)
        summary = f"SELECT count(*), sum(hash({cells}))"
        actual = database.sql(f"{summary} FROM actual").fetchall()
        check(what, actual, database.sql(f"{summary} FROM ({expected_query})").fetchall())
