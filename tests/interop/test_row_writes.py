"""Peers read the result of every change to rows, in each mode, file format and version."""

import pyarrow as pa
import pytest

from rows import assert_same_rows

COLUMNS = "id long not null, part string, v string, detail struct<n: int>"
SCHEMA = pa.schema(
    {
        "id": pa.int64(),
        "part": pa.string(),
        "v": pa.string(),
        "detail": pa.struct({"n": pa.int32()}),
    }
)
FORMATS = ["parquet", "orc", "avro"]
MODES = [(1, "copy-on-write")]
MODES += [(version, mode) for version in (2, 3) for mode in ("copy-on-write", "merge-on-read")]


def properties_for(version, mode, file_format="parquet"):
    modes = {f"write.{command}.mode": mode for command in ("delete", "update", "merge")}
    return {"format-version": str(version), "write.format.default": file_format, **modes}


def rows(row_ids, v, part=None):
    return [
        {"id": i, "part": part or ["a", "b", None][i % 3], "v": v, "detail": {"n": i}}
        for i in row_ids
    ]


def arrow(dicts):
    return pa.Table.from_pylist(list(dicts), SCHEMA)


class Model:
    """Makes each change both to a table and to a dictionary. Each gives the ids that it wrote."""

    def __init__(self, library, table):
        self._library = library
        self._table = table
        self.rows = {}

    def _change(self, verb, gone, new, **arguments):
        with self._library.begin(self._table) as tx:
            counts = getattr(tx, verb)(**arguments)
        assert counts == (len(new), len(gone))
        kept = {i: row for i, row in self.rows.items() if i not in gone}
        self.rows = kept | {row["id"]: row for row in new}
        return {row["id"] for row in new}

    def append(self, new):
        return self._change("append", [], new, rows=arrow(new))

    def delete(self, where, gone):
        return self._change("delete_where", gone, [], where=where)

    def update(self, where, hit, assignments, **changed):
        new = [self.rows[i] | changed for i in hit]
        return self._change("update", hit, new, where=where, set=assignments)

    def upsert(self, new):
        gone = [row["id"] for row in new if row["id"] in self.rows]
        return self._change("upsert", gone, new, rows=arrow(new))

    def overwrite(self, where, gone, new):
        return self._change("overwrite", gone, new, where=where, rows=arrow(new))

    def overwrite_all(self, new):
        return self._change("overwrite", self.rows, new, rows=arrow(new))

    def overwrite_partitions(self, new):
        parts = {row["part"] for row in new}
        gone = [i for i, row in self.rows.items() if row["part"] in parts]
        return self._change("overwrite_partitions", gone, new, rows=arrow(new))

    def truncate(self):
        return self._change("truncate", self.rows, [])


def every_change(model):
    """Yields after each commit: its name, and the ids of the rows that it wrote."""
    yield "append", model.append(rows(range(18), "first"))
    yield "delete", model.delete("id IN (3, 4)", [3, 4])
    assignments = {"part": "c", "v": None, "detail.n": -1}
    changed = {"part": "c", "v": None, "detail": {"n": -1}}
    yield "update", model.update("id BETWEEN 4 AND 6", [5, 6], assignments, **changed)
    yield "upsert", model.upsert(rows([1, 3, 5, 20], "upserted"))
    yield "overwrite by filter", model.overwrite("id >= 16", [16, 17, 20], rows([30, 31], "over"))
    yield "overwrite partitions", model.overwrite_partitions(rows([40, 41], "dynamic", "b"))
    yield "delete whole files", model.delete("part IS NULL", [2, 5, 8, 11, 14])
    yield "overwrite", model.overwrite_all(rows([50, 51], "whole"))
    yield "truncate", model.truncate()


class Lineage:
    """Follows the row ids and sequence numbers that Spark reports."""

    def __init__(self, spark, table):
        self._spark = spark
        self._table = table
        self._known = self._read()
        self._used = {row_id for row_id, _ in self._known.values()}

    def _read(self):
        columns = "id, _row_id, _last_updated_sequence_number"
        found = self._spark.query(f"SELECT {columns} FROM {self._table}").to_pydict().values()
        return {i: (row_id, sequence) for i, row_id, sequence in zip(*found, strict=True)}

    def assert_kept(self, written, sequence_number, context):
        now = self._read()
        for i, (row_id, sequence) in now.items():
            if i not in written:
                assert (row_id, sequence) == self._known[i], (context, i)
            elif i in self._known:
                assert (row_id, sequence) == (self._known[i][0], sequence_number), (context, i)
            else:
                assert row_id is not None and row_id not in self._used, (context, i)
                assert sequence == sequence_number, (context, i)
            self._used.add(row_id)
        self._known = now


def create(library, table, properties, partition_by="part"):
    definition = {"partition_by": partition_by, "identifier_fields": ["id"]}
    with library.create(table, COLUMNS, properties=properties, **definition):
        return Model(library, table)


def stored_files(spark, table):
    """Each kind of file that any snapshot has, as content and format."""
    found = spark.query(f"SELECT content, file_format FROM {table}.all_files").to_pylist()
    return {(each["content"], each["file_format"].lower()) for each in found}


def _case(version, mode, file_format):
    """Copy-on-write is the same in every format, so one version of it does for the others."""
    is_usual = file_format == "parquet" or mode == "merge-on-read" or version == 3
    return pytest.param(version, mode, file_format, marks=() if is_usual else pytest.mark.full_size)


@pytest.mark.parametrize(
    ("version", "mode", "file_format"), [_case(*mode, name) for mode in MODES for name in FORMATS]
)
def test_every_change(library, audience, spark, table, version, mode, file_format):
    model = create(library, table, properties_for(version, mode, file_format))
    lineage = Lineage(spark, table) if version == 3 else None

    for number, (name, written) in enumerate(every_change(model), start=1):
        audience.assert_rows(table, arrow(model.rows.values()), f"after {name}")
        if lineage:
            lineage.assert_kept(written, number, name)

    deletes = {(1, "puffin" if version == 3 else file_format)} if mode == "merge-on-read" else set()
    assert stored_files(spark, table) == {(0, file_format), *deletes}


def change_stream(*changes):
    kinds = [kind for kind, new in changes for _ in new]
    return arrow(row for _, new in changes for row in new).append_column("_change_type", [kinds])


@pytest.mark.parametrize(
    ("version", "file_format", "partition_by"),
    [
        *((2, each, "bucket(2, id)") for each in FORMATS),
        (2, "parquet", "part"),  # The key does not tell the partition, so deletes are global.
        (3, "parquet", ""),
    ],
)
@pytest.mark.parametrize("by_equality", [False, True])
def test_change_stream(
    library, audience, spark, table, version, file_format, partition_by, by_equality
):
    properties = properties_for(version, "merge-on-read", file_format)
    create(library, table, properties, partition_by).append(rows(range(6), "first"))
    changes = change_stream(
        ("DELETE", rows([1], "first")),
        ("UPDATE_BEFORE", rows([2], "first")),
        ("UPDATE_AFTER", rows([2], "moved", "c")),
        ("INSERT", rows([6, 7], "new")),
        ("DELETE", rows([7], "new")),
    )
    expected = rows([0, 3, 4, 5], "first") + rows([2], "moved", "c") + rows([6], "new")

    with library.begin(table) as tx:
        (tx.apply_by_equality if by_equality else tx.apply_changes)(changes)
    audience.assert_rows(table, arrow(expected))
    deletes = (2, file_format) if by_equality else (1, "puffin" if version > 2 else file_format)
    assert stored_files(spark, table) == {(0, file_format), deletes}

    with library.begin(table) as tx:
        tx.delete_where(where="id = 0")
        tx.append(arrow(rows([1], "again")))
    audience.assert_rows(table, arrow(expected[1:] + rows([1], "again")))


@pytest.mark.parametrize("file_format", FORMATS)
def test_upgrades(library, audience, spark, table, file_format):
    model = create(library, table, properties_for(1, "copy-on-write", file_format))
    model.append(rows(range(9), "v1"))

    def upgrade(version):
        with library.begin(table) as tx:
            tx.set_properties(properties=properties_for(version, "merge-on-read", file_format))
        assert audience.metadata(table).format_version == version
        # DuckDB reads a manifest list by the table's version, and so fails until the next commit.
        without = ["duckdb"] if version == 2 else []
        audience.assert_rows(table, arrow(model.rows.values()), f"as v{version}", without=without)

    upgrade(2)
    model.delete("id IN (0, 1)", [0, 1])
    upgrade(3)
    model.append(rows([9], "v3"))  # Old rows get their ids with the first commit.
    lineage = Lineage(spark, table)
    # The new vector must take over the position deletes of the same file.
    written = model.update("id = 3", [3], {"v": "updated"}, v="updated")

    audience.assert_rows(table, arrow(model.rows.values()))
    lineage.assert_kept(written, audience.metadata(table).last_sequence_number, "update")
    assert len(set(spark.query(f"SELECT _row_id FROM {table}")[0].drop_null())) == len(model.rows)


@pytest.mark.parametrize("version", [2, 3])
def test_spark_and_we_take_turns_deleting_from_one_file(library, nunatak, spark, table, version):
    model = create(library, table, properties_for(version, "merge-on-read"), "")
    model.append(rows(range(6), "first"))

    model.delete("id = 0", [0])
    spark.run(f"DELETE FROM {table} WHERE id = 1")
    model.delete("id <= 2", [2])
    spark.run(f"DELETE FROM {table} WHERE id = 3")
    assert_same_rows(nunatak.scan(table), arrow(rows([4, 5], "first")))

    spark.run(
        f"CALL default.system.rewrite_data_files('{table}', options => map('rewrite-all', 'true'))",
        f"CALL default.system.rewrite_manifests('{table}')",
    )
    spark.java.table(table).api.expireSnapshots().expireOlderThan(2**62).commit()
    model.delete("id = 4", [4])
    for reader in (nunatak, spark):
        assert_same_rows(reader.scan(table), arrow(rows([5], "first")))


@pytest.mark.parametrize("mode", ["copy-on-write", "merge-on-read"])
def test_load_upserts_and_overwrites(nunatak, audience, table, mode):
    creation = ["--partition-by", "part", "--property", f"write.merge.mode={mode}"]
    nunatak.append(table, arrow(rows(range(6), "first")), *creation)

    nunatak.append(table, arrow(rows([5, 6], "new")), "--mode", "upsert", "--key", "id")
    audience.assert_rows(table, arrow(rows(range(5), "first") + rows([5, 6], "new")))

    nunatak.append(table, arrow(rows([7], "only")), "--mode", "overwrite")
    audience.assert_rows(table, arrow(rows([7], "only")))


@pytest.mark.parametrize(("version", "mode"), MODES)
def test_several_changes_commit_as_one(library, audience, spark, table, version, mode):
    create(library, table, properties_for(version, mode)).append(rows(range(4), "first"))

    with library.begin(table) as tx:
        tx.append(arrow(rows([4, 5, 7], "second")), summary={"ticket": "T-1"})
        tx.delete_where(where="id IN (0, 4)")
        tx.add_column(column="late", type="long")
        tx.update(where="id IN (3, 5)", set={"late": 9})
        audience.assert_ids(table, [0, 1, 2, 3])

    expected = arrow(rows([1, 2, 3], "first") + rows([5, 7], "second"))
    audience.assert_rows(table, expected.append_column("late", [[None, None, 9, 9, None]]))
    assert spark.scan(f"{table}.history").num_rows == 2
    audit = "summary.ticket, summary['engine-name'] engine"
    snapshots = spark.query(f"SELECT {audit} FROM {table}.snapshots WHERE summary.ticket = 'T-1'")
    assert snapshots.to_pylist() == [{"ticket": "T-1", "engine": "nunatak"}]
    if version == 3:
        assert len(set(spark.query(f"SELECT _row_id FROM {table}")[0].drop_null())) == 5
