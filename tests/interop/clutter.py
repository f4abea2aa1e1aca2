"""A table in need of maintenance, in SQL that Spark and Nunatak share."""

import pyarrow as pa

MERGE_ON_READ = "'write.delete.mode' = 'merge-on-read', 'write.update.mode' = 'merge-on-read'"


def insert(table, ids):
    values = ", ".join(f"({i}, 'c{i % 3}', {i * 7 % 11})" for i in ids)
    return f"INSERT INTO {table} VALUES {values}"


def clutter(run, table, version):
    """Small files of two partitionings, with deletes. Gives the rows."""
    modes = f", {MERGE_ON_READ}" if version > 1 else ""
    run(
        f"CREATE TABLE {table} (id bigint, city string, n int) PARTITIONED BY (bucket(2, id)) "
        f"TBLPROPERTIES ('format-version' = '{version}'{modes})",
        insert(table, range(20)),
        f"DELETE FROM {table} WHERE id IN (1, 2, 3)",
        f"ALTER TABLE {table} ADD PARTITION FIELD city",
        insert(table, range(20, 40)),
        f"UPDATE {table} SET n = -1 WHERE id IN (4, 25, 26)",
    )
    return {i: -1 if i in (4, 25, 26) else i * 7 % 11 for i in range(40) if i not in (1, 2, 3)}


def as_arrow(rows):
    cities = [f"c{i % 3}" for i in rows]
    return pa.table({"id": list(rows), "city": cities, "n": list(rows.values())})
