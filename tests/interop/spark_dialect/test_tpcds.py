"""TPC-DS's queries give Spark's rows and types."""

import pytest

from spark_dialect.both_engines import Tally
from tools.peers.tpcds import generate_tpcds, spark_queries


@pytest.mark.full_size
def test_every_query(both, tmp_path):
    generate_tpcds(0.1, tmp_path / "files")
    for file in (tmp_path / "files").glob("*.parquet"):
        both.run(f"CREATE TEMPORARY VIEW {file.stem} USING parquet OPTIONS (path '{file}')")
    tally = Tally()
    for query in spark_queries():
        # Rows that tie at a limit may be any of them.
        both.compare(query.rpartition("LIMIT 100")[0] or query, tally)
    tally.different += tally.refused
    tally.assert_none_different()
    assert tally.same == 99
