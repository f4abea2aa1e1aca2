"""Variant, geometry and geography columns, between Nunatak and Iceberg Java."""

import json
import struct
from pathlib import Path

import pyarrow.parquet as pq
import pytest

DOCUMENTS = [
    {"n": 1, "price": 1.25, "tags": ["a", None, "b"], "at": {"city": "Oslo", "é": "x" * 70}},
    {"n": 70000, "price": 10.5, "tags": [], "at": {"city": "Rome"}, "rare": 2**70},
    {"n": "many", "price": None, "tags": ["c", 4], "at": 3},
    {f"key{i}": i for i in range(300)},
    [1, [True, {"n": -(2**40)}]],
    "text",
]
ROWS = ", ".join(
    f"({i}, '{json.dumps(each, ensure_ascii=False)}')" for i, each in enumerate(DOCUMENTS)
)
SELECT = f"""SELECT id, parse_json(j), named_struct('v', parse_json(j)), array(parse_json(j)),
    map('k', parse_json(j)) FROM (VALUES {ROWS}) r(id, j) ORDER BY id"""
FLAT_SELECT = f"SELECT id, parse_json(j) FROM (VALUES {ROWS}) r(id, j) ORDER BY id"
SHREDDING = ", 'write.parquet.shred-variants' = 'true'"
COLUMNS = "id INT, v VARIANT, s STRUCT<v: VARIANT>, l ARRAY<VARIANT>, m MAP<STRING, VARIANT>"
EXPECTED = [[each] * 4 for each in DOCUMENTS]
SHAPES = {
    "POINT (170 10)": struct.pack("<BI2d", 1, 1, 170, 10),
    "LINESTRING (-175 0, -175 5)": struct.pack("<BII4d", 1, 2, 2, -175, 0, -175, 5),
}


def create(table, columns, file_format="parquet", more=""):
    return f"""CREATE TABLE {table} ({columns}) USING iceberg
        TBLPROPERTIES ('format-version' = '3', 'write.format.default' = '{file_format}' {more})"""


def as_nunatak_reads(nunatak, table):
    rows = sorted(nunatak.json("scan", table), key=lambda row: row["id"])
    return [[row["v"], row["s"]["v"], row["l"][0], row["m"]["k"]] for row in rows]


def as_spark_reads(spark, table):
    query = (
        f"SELECT to_json(v), to_json(s.v), to_json(l[0]), to_json(m['k']) FROM {table} ORDER BY id"
    )
    return [list(map(json.loads, row)) for row in spark.session.sql(query).collect()]


@pytest.mark.parametrize("file_format", ["parquet", "avro"])
def test_spark_reads_our_variants(nunatak, spark, table, file_format):
    nunatak.sql(create(table, COLUMNS, file_format), f"INSERT INTO {table} {SELECT}")
    assert as_spark_reads(spark, table) == EXPECTED


def test_spark_finds_keys_in_our_variants(nunatak, spark, table):
    """By bisection, and in batches, which Java cannot read if a file has variants in a list."""
    nunatak.sql(create(table, "id INT, v VARIANT"), f"INSERT INTO {table} {FLAT_SELECT}")
    paths = ", ".join(f"variant_get(v, '$.key{i}', 'int')" for i in (0, 37, 299))
    [found] = spark.session.sql(f"SELECT {paths} FROM {table} WHERE id = 3").collect()
    assert list(found) == [0, 37, 299]


@pytest.mark.parametrize("file_format", ["parquet", "avro"])
def test_we_read_and_rewrite_sparks_variants(nunatak, spark, table, file_format):
    spark.run(create(table, COLUMNS, file_format), f"INSERT INTO {table} {SELECT}")
    assert as_nunatak_reads(nunatak, table) == EXPECTED
    nunatak.run("check", table, "--deep")
    nunatak.sql(f"UPDATE {table} SET id = id + 10")
    assert as_spark_reads(spark, table) == EXPECTED


def test_shredded_variants(nunatak, spark, table):
    # The first two rows decide what is shredded, and the others do not fit it.
    shredding = f"{SHREDDING}, 'write.parquet.variant-inference-buffer-size' = '2'"
    spark.run(
        create(table, "id INT, v VARIANT", more=shredding), f"INSERT INTO {table} {FLAT_SELECT}"
    )
    [file] = nunatak.json("plan", table)
    leaves = {column.path for column in pq.ParquetFile(file["file_path"]).schema}
    assert "v.typed_value.at.typed_value.city.typed_value" in leaves
    assert "v.typed_value.tags.typed_value.list.element.typed_value" in leaves
    assert [row["v"] for row in nunatak.json("scan", table)] == DOCUMENTS
    nunatak.run("check", table, "--deep")
    nunatak.sql(f"DELETE FROM {table} WHERE v[0]::INT = 1")
    found = spark.session.sql(f"SELECT to_json(v) FROM {table} ORDER BY id").collect()
    assert [json.loads(row[0]) for row in found] == DOCUMENTS[:4] + DOCUMENTS[5:]


def test_spark_reads_what_we_shred(nunatak, spark, table):
    shredding = f"{SHREDDING}, 'write.parquet.variant-inference-buffer-size' = '2'"
    nunatak.sql(
        create(table, "id INT, v VARIANT", more=shredding), f"INSERT INTO {table} {FLAT_SELECT}"
    )
    [file] = nunatak.json("plan", table)
    leaves = {column.path for column in pq.ParquetFile(file["file_path"]).schema}
    assert "v.typed_value.at.typed_value.city.typed_value" in leaves
    found = spark.session.sql(f"SELECT to_json(v) FROM {table} ORDER BY id").collect()
    assert [json.loads(row[0]) for row in found] == DOCUMENTS


def test_bounds_of_paths_are_those_of_java(nunatak, spark, table):
    rows = "SELECT parse_json('{\"at\": {\"s\": \"' || s || '\"}}') FROM (VALUES ('b'), ('d')) r(s)"
    in_one_file = rows.replace("SELECT", "SELECT /*+ COALESCE(1) */")
    spark.run(create(table, "v VARIANT", more=SHREDDING), f"INSERT INTO {table} {in_one_file}")
    nunatak.sql(f"INSERT INTO {table} {rows}")
    spark.run(f"REFRESH TABLE {table}")
    bounds = spark.session.sql(f"SELECT lower_bounds[1], upper_bounds[1] FROM {table}.files")
    for lower, upper in bounds.collect():
        assert b"$['at']['s']" in lower
        assert (lower[-1:], upper[-1:]) == (b"b", b"d")
    for file in nunatak.json("plan", table):
        Path(file["file_path"].removeprefix("file://")).write_bytes(b"")
    assert nunatak.json("sql", f"SELECT 1 FROM {table} WHERE v.at.s::STRING = 'e'") == []


def test_typed_values_in_variants(nunatak, spark, table):
    typed = {
        "DATE '1969-12-31'": "DATE",
        "TIMESTAMP_NTZ '2024-01-02 03:04:05.000006'": "TIMESTAMP_NTZ",
        "TIMESTAMP_LTZ '2024-01-02 03:04:05'": "TIMESTAMP",
        "CAST(12345678901234567890.5 AS DECIMAL(21, 1))": "DECIMAL(21,1)",
        "CAST(0.5 AS FLOAT)": "FLOAT",
        "X'00FF'": "BINARY",
    }
    names = [f"c{i}" for i in range(len(typed))]
    insert = f"INSERT INTO {table} SELECT " + ", ".join(f"CAST({x} AS VARIANT)" for x in typed)
    columns = ", ".join(f"{name} VARIANT" for name in names)
    spark.run(create(table, columns, more=SHREDDING), insert)
    nunatak.sql(insert)
    theirs, ours = nunatak.arrow("scan", table).to_pylist()
    assert theirs == ours
    kinds = ", ".join(f"schema_of_variant({name})" for name in names)
    found = spark.session.sql(f"SELECT {kinds} FROM {table}").collect()
    assert [list(row) for row in found] == [list(typed.values())] * 2


def test_java_reads_our_variants_in_orc(nunatak, java, table):
    """Spark has none. Java's own reader takes them outside lists, but it cannot commit any."""
    nunatak.sql(create(table, "id INT, v VARIANT", "orc"), f"INSERT INTO {table} {FLAT_SELECT}")
    java.table(table).append_own_rows("parquet")
    assert [row["v"] for row in nunatak.json("scan", table)] == DOCUMENTS * 2


def test_geospatial_columns_with_spark(nunatak, spark, java, table):
    spark.session.conf.set("spark.sql.geospatial.enabled", "true")
    rows = ", ".join(f"(1, '{wkt}', '{wkt}')" for wkt in SHAPES)
    nunatak.sql(
        create(table, "id INT, p GEOMETRY(3857), g GEOGRAPHY"), f"INSERT INTO {table} VALUES {rows}"
    )
    query = f"SELECT st_asbinary(p), st_asbinary(g), st_srid(p), st_srid(g) FROM {table}"
    found = spark.session.sql(query).collect()
    assert [list(row) for row in found] == [[wkb, wkb, 3857, 4326] for wkb in SHAPES.values()]

    api = java.table(table).api
    [task] = java.elements(api.newScan().includeColumnStats().planFiles())
    order = java.jvm.java.nio.ByteOrder.LITTLE_ENDIAN
    corners = [
        java.iceberg.geospatial.GeospatialBound.fromByteBuffer(bounds.get(field_id).order(order))
        for field_id in (2, 3)
        for bounds in (task.file().lowerBounds(), task.file().upperBounds())
    ]
    assert [(each.x(), each.y()) for each in corners] == [
        (-175, 0),
        (170, 10),
        (170, 0),
        (-175, 10),
    ]

    shape = f"X'{SHAPES['POINT (170 10)'].hex()}'"
    spark.run(f"""INSERT INTO {table} SELECT 2, st_setsrid(st_geomfromwkb({shape}), 3857),
        st_geogfromwkb({shape})""", f"ALTER TABLE {table} ADD COLUMN note STRING")  # fmt: skip
    near = "intersects_box(g, 160, 0, -179, 20) AND intersects_box(p, 0, 0, 170, 10)"
    rows = sorted(nunatak.json("scan", table, "--where", near), key=lambda row: row["id"])
    assert [(row["id"], row["p"], row["g"]) for row in rows] == [
        (i, "POINT (170 10)", "POINT (170 10)") for i in (1, 2)
    ]
    nunatak.run("check", table, "--deep")


@pytest.mark.parametrize("file_format", ["parquet", "avro"])
def test_geospatial_columns_with_java(nunatak, java, table, file_format):
    columns = "p GEOMETRY(srid:27700), l ARRAY<GEOGRAPHY(EPSG:4269, karney)>"
    rows = ", ".join(f"('{wkt}', ['{wkt}'])" for wkt in SHAPES)
    nunatak.sql(create(table, columns, file_format), f"INSERT INTO {table} VALUES {rows}")
    theirs = java.table(table)
    assert theirs.api.schema().findType("l.element").toString() == "geography(EPSG:4269, karney)"
    theirs.append_own_rows(file_format)
    assert nunatak.json("scan", table) == [{"p": wkt, "l": [wkt]} for wkt in SHAPES] * 2
