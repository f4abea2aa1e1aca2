"""Peers read, with filters, the files in which a rewrite reused pages and copied columns."""

import pytest

from filters import Filter

ROWS = 100_000


@pytest.mark.parametrize("version", [2, 3])
def test_after_each_rewrite(nunatak, audience, table, version):
    nunatak.sql(
        f"""CREATE TABLE {table} (id BIGINT, n BIGINT, text STRING, tags ARRAY<BIGINT>)
            TBLPROPERTIES ('format-version' = '{version}',
                           'write.parquet.row-group-limit' = '30000',
                           'write.parquet.bloom-filter-enabled.column.text' = 'true')""",
        *(
            f"INSERT INTO {table} SELECT i, i, 't' || i, [i] FROM range({start}, {end}) r(i)"
            for start, end in [(0, 90_000), (90_000, ROWS)]
        ),
        f"UPDATE {table} SET n = -1, text = 'new' WHERE id = 20001",
        f"DELETE FROM {table} WHERE id IN (3, 39999, {ROWS - 1})",
    )
    expected = {
        Filter("n", "<", 5): [0, 1, 2, 4, 20_001],
        Filter("n", "=", 40_000): [40_000],
        Filter("n", ">=", ROWS - 3): [ROWS - 3, ROWS - 2],
        Filter("text", "=", "new"): [20_001],
        Filter("text", "=", "t20001"): [],
        Filter("text", "=", "t20002"): [20_002],
        Filter("text", "starts with", "t3999"): [3999, *range(39_990, 39_999)],
    }
    audience.assert_matches(table, expected)
    nunatak.sql(f"CALL system.rewrite_data_files('{table}', options => map('rewrite-all', 'true'))")
    audience.assert_matches(table, expected)
    nunatak.run("check", table, "--deep")
