"""examples/kernel.cc, which links only the kernel, between Spark and pyarrow."""

import os
import re
import subprocess
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from rows import ids

EXAMPLE = Path(os.environ["NUNATAK_DRIVER"]).with_name("kernel")


def test_it_loads_no_engine():
    loaded = subprocess.check_output(["ldd", EXAMPLE], text=True)
    assert "libnunatak_kernel" in loaded
    assert not re.search("arrow|parquet|duckdb|curl|aws|azure|sqlite|libpq|thrift", loaded)


@pytest.mark.parametrize("version", [2, 3])
def test_it_plans_sparks_deletes_and_commits_pyarrows_file(
    nunatak, spark, table, tmp_path, version
):
    spark.run(
        f"""CREATE TABLE {table} (id bigint) TBLPROPERTIES
            ('format-version' = '{version}', 'write.delete.mode' = 'merge-on-read')"""
    )
    spark.run(f"INSERT INTO {table} SELECT /*+ COALESCE(1) */ id FROM range(0, 4, 1, 1)")
    spark.run(f"DELETE FROM {table} WHERE id = 2")
    pointer, rows = tmp_path / "pointer", tmp_path / "rows.parquet"
    pointer.write_text(nunatak.json("describe", table)[0]["metadata_location"])
    column = pa.field("id", pa.int64(), metadata={"PARQUET:field_id": "1"})
    pq.write_table(pa.table([[10, 11]], pa.schema([column])), rows)

    said = subprocess.check_output([EXAMPLE, pointer, rows, "2"], text=True)

    assert "4 rows in 1 splits, at sequence number 1\n  less 1 in" in said
    assert ("row 2" in said) == (version == 3)
    spark.run(f"CALL system.register_table('{table}_next', '{pointer.read_text()}')")
    assert ids(spark.scan(f"{table}_next")) == [0, 1, 3, 10, 11]
