"""CALL system.add_files, which takes files over where they lie."""

import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet as pq
import pytest


def write(nunatak, name, rows):
    path = nunatak.folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    (pa.orc if path.suffix == ".orc" else pq).write_table(pa.table(rows), path)
    return path


def call(source, more="", file_format="parquet"):
    return "sql", f"CALL system.add_files('default.t', '`{file_format}`.`{source}`'{more})"


@pytest.fixture
def create(nunatak):
    return lambda definition: nunatak.run("sql", f"CREATE TABLE t {definition}")


@pytest.mark.parametrize("file_format", ["parquet", "orc"])
def test_folders_give_partitions_and_rows_give_bounds(nunatak, create, file_format):
    create("(id BIGINT, city STRING) PARTITIONED BY (city)")
    folders = ["a%2Fb", "a%2Fb", "__HIVE_DEFAULT_PARTITION__", "c%3D"]
    for i, folder in enumerate(folders):
        write(nunatak, f"in/city={folder}/{i}.{file_format}", {"id": [i]})
    nunatak.file("in/_SUCCESS", "")

    [done] = nunatak.json(*call("in", file_format=file_format))

    assert done == {"added_files_count": 4, "changed_partition_count": 3}
    rows = nunatak.arrow("sql", "SELECT city FROM t ORDER BY id")
    assert rows["city"].to_pylist() == ["a/b", "a/b", None, "c="]
    [planned] = nunatak.json("plan", "default.t", "--where", "id = 1")
    assert planned["file_path"].endswith(f"/in/city=a%2Fb/1.{file_format}")
    assert nunatak.json("check", "default.t", "--deep") == []


def test_a_partition_filter_chooses_folders(nunatak, create):
    create("(id BIGINT, p INT) PARTITIONED BY (p)")
    for i in range(3):
        write(nunatak, f"in/p={i}/a.parquet", {"id": [i]})
    nunatak.run(*call("in", ", map('p', '1')"))
    assert nunatak.ids("default.t") == [1]
    assert "matches the partition filter" in nunatak.error(*call("in", ", map('p', '7')"))


def test_a_transformed_partition_is_computed_from_the_rows(nunatak, create):
    create("(id BIGINT) PARTITIONED BY (truncate(10, id))")
    nunatak.run(*call(write(nunatak, "a.parquet", {"id": [11, 19]})))
    assert nunatak.json("sql", "SELECT partition.* FROM t.files") == [{"id_trunc": 10}]


def test_a_files_own_column_outranks_its_folder(nunatak, create):
    create("(id BIGINT) PARTITIONED BY (id)")
    nunatak.run(*call(write(nunatak, "id=1/a.parquet", {"id": [2]})))
    assert nunatak.ids("default.t", "--where", "id = 2") == [2]


@pytest.mark.parametrize(
    ("file_format", "kind", "stored"),
    [
        # Spark would read the first three as microseconds, and fail on the others.
        ("parquet", "TIMESTAMP_NTZ", pa.timestamp("ms")),
        ("parquet", "TIMESTAMP_NTZ", pa.timestamp("ns")),
        ("parquet", "ARRAY<TIMESTAMP_NTZ>", pa.list_(pa.timestamp("ms"))),
        ("parquet", "INT", pa.uint8()),
        ("parquet", "BIGINT", pa.uint32()),
        ("parquet", "FLOAT", pa.float16()),
        ("parquet", "STRING", pa.binary()),
        ("parquet", "STRING", pa.null()),
        ("parquet", "BINARY", pa.string()),
        ("orc", "STRING", pa.binary()),
        ("orc", "TIMESTAMP_NTZ", pa.timestamp("us", "UTC")),
        ("orc", "TIMESTAMPTZ", pa.timestamp("us")),
    ],
)
def test_types_that_only_we_could_read_are_refused(nunatak, create, file_format, kind, stored):
    create(f"(v {kind})")
    path = write(nunatak, f"a.{file_format}", {"v": pa.nulls(1, stored)})
    assert "'v' has type" in nunatak.error(*call(path, file_format=file_format))


def test_a_file_is_added_once(nunatak, create):
    create("(id BIGINT)")
    nunatak.run(*call(write(nunatak, "in/a.parquet", {"id": [1]})))
    write(nunatak, "in/b.parquet", {"id": [2]})
    for spelling in ("in", "./in/../in/", f"file://{nunatak.folder}/in"):
        assert "a.parquet is in the table already" in nunatak.error(*call(spelling))
    assert nunatak.ids("default.t") == [1]


def numbered(field_id):
    field = pa.field("id", pa.int64(), metadata={"PARQUET:field_id": str(field_id)})
    return pa.table([[1]], schema=pa.schema([field]))


@pytest.mark.parametrize(
    ("name", "rows", "problem"),
    [
        ("p=1/z", {"id": ["1"]}, "'id' has type string"),
        ("p=1/z", {"id": [1.0]}, "'id' has type double"),
        ("p=1/z", {"id": [1], "n": [1]}, "'n' has type long"),
        ("p=1/z", {"id": pa.array([None], pa.int64())}, "id"),
        ("p=1/z", {"n": pa.array([1], pa.int32())}, "id"),
        ("p=1/z", {"ID": [1]}, "letter case"),
        ("p=1/z", {"other": [1]}, "none of the table's columns"),
        ("p=1/z", numbered(2), "field id 2"),
        ("p=x/z", {"id": [1]}, "'x' is not a value"),
        ("p=1/n=1/z", {"id": [1]}, "must be partitioned by"),
        ("z", {"id": [1, 2], "p": [1, 2]}, "more than one partition"),
        ("z", {"id": [1, 2], "p": [1, None]}, "more than one partition"),
    ],
)
def test_one_unfit_file_stops_them_all(nunatak, create, name, rows, problem):
    create("(id BIGINT NOT NULL, n INT, p BIGINT) PARTITIONED BY (p)")
    files = [
        write(nunatak, "in/p=0/a.parquet", {"id": [0]}),
        write(nunatak, f"in/{name}.parquet", rows),
    ]
    before = nunatak.stored_files()

    error = nunatak.error(*call("in"))

    assert problem in error.partition("z.parquet")[2], error
    assert nunatak.stored_files() == before and all(path.exists() for path in files)


def test_what_is_not_parquet_is_named(nunatak, create):
    create("(id BIGINT)")
    assert "notes.txt" in nunatak.error(*call(nunatak.file("notes.txt", "some words of text")))
    assert "no file at or below" in nunatak.error(*call("nowhere"))


def test_imported_values_stay_with_their_column(nunatak, create):
    create("(a BIGINT)")
    nunatak.run(*call(write(nunatak, "a.parquet", {"a": [1]})))
    nunatak.run("sql", "ALTER TABLE t RENAME COLUMN a TO b; ALTER TABLE t ADD COLUMN a BIGINT")
    assert nunatak.json("scan", "default.t") == [{"b": 1, "a": None}]


def test_a_nested_name_in_another_case_is_refused(nunatak, create):
    create("(a STRUCT<x: BIGINT, y: BIGINT>)")
    path = write(nunatak, "a.parquet", {"a": [{"X": 1, "y": 2}]})
    assert "letter case" in nunatak.error(*call(path))


def test_field_ids_are_checked_at_every_depth(nunatak, create):
    def field(name, kind, number):
        return pa.field(name, kind, metadata={"PARQUET:field_id": str(number)})

    create("(s STRUCT<x: BIGINT, y: BIGINT>)")
    point = pa.struct([field("x", pa.int64(), 3), field("y", pa.int64(), 2)])
    rows = pa.table([[{"x": 1, "y": 2}]], schema=pa.schema([field("s", point, 1)]))
    assert "'x' has the field id 3" in nunatak.error(*call(write(nunatak, "a.parquet", rows)))


def test_a_struct_with_none_of_the_tables_fields_is_no_crash(nunatak, create):
    create("(id BIGINT, s STRUCT<renamed: BIGINT>)")
    nunatak.run(*call(write(nunatak, "a.parquet", {"id": [1], "s": [{"old": 1}]})))
    assert nunatak.json("scan", "default.t") == [{"id": 1, "s": {"renamed": None}}]


def test_an_enum_is_text(nunatak, create):
    path = nunatak.folder / "a.parquet"
    pq.write_table(pa.table({"c": ["TEAL"]}), path, store_schema=False)
    # pyarrow writes no ENUM, so the footer's annotation is changed.
    path.write_bytes(path.read_bytes().replace(b"\x25\x00\x4c\x1c\0\0", b"\x25\x08\x4c\x4c\0\0"))
    assert str(pq.read_metadata(path).schema.column(0).logical_type) == "Enum"
    create("(c STRING)")
    nunatak.run(*call(path))
    nunatak.run("load", "db.t", path)
    assert nunatak.json("scan", "default.t") == nunatak.json("scan", "db.t") == [{"c": "TEAL"}]
