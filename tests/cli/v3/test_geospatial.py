"""Geometry and geography columns: text, bytes, coordinate systems, bounds and pruning."""

import json
import math
import random
import struct

import pyarrow.parquet as pq
import pytest

from encoded_values import V3, parquet_file, point, sql

SHAPES = [
    "POINT (1.5 -2)",
    "POINT EMPTY",
    "POINT ZM (1 2 3 4)",
    "LINESTRING M (0 0 1, 1e-07 2 3)",
    "POLYGON ((0 0, 4 0, 0 4, 0 0), (1 1, 2 1, 1 2, 1 1))",
    "MULTIPOINT Z ((1 2 3), EMPTY)",
    "MULTILINESTRING ((0 0, 1 1), EMPTY)",
    "MULTIPOLYGON (((0 0, 1 0, 0 1, 0 0)))",
    "GEOMETRYCOLLECTION (POINT (1 2), GEOMETRYCOLLECTION EMPTY)",
]


def create(nunatak, kind, *properties):
    listed = "".join(f", {each}" for each in properties)
    nunatak.run(
        "sql", f"CREATE NAMESPACE db; CREATE TABLE db.t (id INT, g {kind}) {V3[:-1]}{listed})"
    )


def insert_as_files(nunatak, files):
    statements = (
        "INSERT INTO db.t VALUES " + ", ".join(f"({i}, '{shape}')" for shape in shapes)
        for i, shapes in enumerate(files)
    )
    nunatak.run("sql", ";".join(statements))


def bounds(nunatak):
    """For each file, in the order of its ids, the numbers in its lower and upper bounds."""
    files = nunatak.arrow("sql", "SELECT lower_bounds, upper_bounds FROM db.t.files").to_pylist()
    sides = [[dict(side) for side in file.values()] for file in files]
    sides.sort(key=lambda pair: struct.unpack("<i", pair[0][1]))
    return [[tuple(memoryview(side.get(2, b"")).cast("d")) for side in pair] for pair in sides]


@pytest.mark.parametrize("file_format", ["parquet", "orc", "avro"])
def test_text_at_any_nesting(nunatak, file_format):
    rows = [{"id": i, "g": wkt, "s": {"l": [wkt, None]}} for i, wkt in enumerate(SHAPES)]
    rows.append({"id": 99, "g": None, "s": None})
    schema = "id int, g geometry(EPSG:3857), s struct<l: list<geography(EPSG:4269, karney)>>"
    flags = ["--property", "format-version=3", "--property", f"write.format.default={file_format}"]
    file = nunatak.file("a.jsonl", "\n".join(map(json.dumps, rows)))
    nunatak.run("load", "db.t", file, "--schema", schema, *flags)
    assert nunatak.json("scan", "db.t") == rows
    assert nunatak.json("sql", "SELECT * FROM db.t ORDER BY id") == rows
    file = nunatak.file("b.parquet", nunatak.run("scan", "db.t", "--format", "parquet").stdout)
    nunatak.run("load", "db.copy", file, *flags)
    assert nunatak.json("scan", "db.copy") == rows

    exported = nunatak.arrow("scan", "db.copy").schema
    fields = [exported.field("g"), exported.field("s").type[0].type.value_field]
    assert {field.metadata[b"ARROW:extension:name"] for field in fields} == {b"geoarrow.wkb"}
    assert [json.loads(field.metadata[b"ARROW:extension:metadata"]) for field in fields] == [
        {"crs": "EPSG:3857"},
        {"crs": "EPSG:4269", "edges": "karney"},
    ]
    stored = pq.ParquetFile(nunatak.folder / file).schema
    assert str(stored.column(1).logical_type) == "Geometry(crs=EPSG:3857)"
    assert str(stored.column(2).logical_type) == "Geography(crs=EPSG:4269, algorithm=karney)"
    nunatak.run("check", "db.t", "--deep")


def test_other_spellings(nunatak):
    create(nunatak, "GEOMETRY")
    spellings = {
        "'point(1 2 3)'": point(1, 2, 3, code=1001),
        f"'{point(1, 2, order='>').hex()}'": point(1, 2, order=">"),
        f"X'{point(3, 4).hex()}'": point(3, 4),
        f"st_geomfromwkb(X'{point(5, 6).hex()}')": point(5, 6),
        "st_point(7, 8)": point(7, 8),
        "st_geomfromtext('MULTIPOINT(1 2)')": b"\1\4\0\0\0\1\0\0\0" + point(1, 2),
        "'POINT (9 1)'::GEOGRAPHY(4326)": point(9, 1),
    }
    rows = ", ".join(f"({i}, {text})" for i, text in enumerate(spellings))
    nunatak.run("sql", f"INSERT INTO db.t VALUES {rows}")
    assert nunatak.arrow("scan", "db.t")["g"].to_pylist() == list(spellings.values())
    query = "SELECT st_astext(g), hex(st_asbinary(g)), g::STRING FROM db.t WHERE g = 'POINT (3 4)'"
    assert sql(nunatak, query) == [["POINT (3 4)", point(3, 4).hex().upper(), "POINT (3 4)"]]


@pytest.mark.parametrize(
    ("value", "problem"),
    [
        ("POINT (1)", "expected a number at character 9"),
        ("POLYGON ((0 0, 1 0, 0 1))", "ends at its start"),
        ("POINT (10 100)", "not a longitude and a latitude"),
        (point(1, 2)[:-1], "cut short"),
        (b"\1\2\0\0\0\xff\xff\xff\xff", "cut short"),
        (b"\1\7\0\0\0\xff\xff\xff\xff", "limit of 4000000 parts"),
        pytest.param(b"\1\7\0\0\0\1\0\0\0" * 65 + point(1, 2), "limit of 64 levels", id="deep"),
        (point(1, 2, 3, code=0x80000001), "extended WKB"),
        (point(code=8), "WKB type 8 is not supported"),
    ],
)
def test_invalid_values_are_refused(nunatak, value, problem):
    create(nunatak, "GEOGRAPHY")
    assert problem in nunatak.error("load", "db.t", parquet_file(nunatak, g=[value]))


def test_coordinate_systems_do_not_mix(nunatak):
    create(nunatak, "GEOMETRY(3857)")
    nunatak.run("sql", f"""INSERT INTO db.t VALUES (1, st_point(5e6, 6e6)), (2, NULL);
        UPDATE db.t SET g = st_point(1, 2) WHERE id = 2;
        CREATE TABLE db.u (id INT, g GEOMETRY) {V3}""")  # fmt: skip
    file = nunatak.file("a.parquet", nunatak.run("scan", "db.t", "--format", "parquet").stdout)
    problem = "coordinates in 'EPSG:3857' cannot be stored as 'OGC:CRS84'"
    assert problem in nunatak.error("load", "db.u", file)
    assert problem in nunatak.error("sql", "INSERT INTO db.u SELECT * FROM db.t")
    nunatak.run("load", "db.t", file)


def test_bounds_of_geometries(nunatak):
    create(nunatak, "GEOMETRY")
    files = [
        ["POINT (170 5)", "LINESTRING (-170 1, 0 2)", "POINT EMPTY"],
        ["POINT Z (1 2 3)", "POINT (0 NaN)"],
        ["POINT M (1 2 4)"],
        ["POINT (1 NaN)"],
    ]
    insert_as_files(nunatak, files)
    assert repr(bounds(nunatak)) == repr(
        [
            [(-170.0, 1.0), (170.0, 5.0)],
            [(0.0, 2.0, 3.0), (1.0, 2.0, 3.0)],
            [(1.0, 2.0, math.nan, 4.0)] * 2,
            [(), ()],
        ]
    )


def test_bounds_of_geographies(nunatak):
    create(nunatak, "GEOGRAPHY")
    peak = math.degrees(math.atan(math.sqrt(2)))  # Halfway along a quarter turn at 45 degrees.
    boxes = {
        ("POINT (170 5)", "POINT (-175 6)", "POINT (178 4)"): (170, 4, -175, 6),
        ("LINESTRING (-170 0, 170 0)",): (170, 0, -170, 0),
        ("LINESTRING (0 45, 90 45)",): (0, 45, 90, peak),
        ("LINESTRING (90 -45, 0 -45)",): (0, -peak, 90, -45),
        ("LINESTRING (10 80, -170 70)",): (-180, 70, 180, 90),
        ("POLYGON ((0 -60, 120 -60, -120 -60, 0 -60))",): (-180, -90, 180, -60),
        ("POLYGON ((0 60, -120 60, 120 60, 0 60))",): (-180, 60, 180, 90),
        ("POLYGON ((179 0, 179 1, -179 0, 179 0))",): (179, 0, -179, 1),
    }
    insert_as_files(nunatak, boxes)
    found = [lower + upper for lower, upper in bounds(nunatak)]
    assert found == [pytest.approx(box) for box in boxes.values()]


@pytest.mark.parametrize("kind", ["GEOMETRY", "GEOGRAPHY"])
def test_pruning_keeps_every_match(nunatak, kind):
    chance = random.Random(7)
    points = [
        ((centre + chance.randint(-15, 15)) % 360 - 180, chance.randint(-40, 40))
        for centre in range(0, 360, 45)
        for _ in range(20)
    ]
    create(nunatak, kind)
    shapes = [f"POINT ({x} {y})" for x, y in points]
    insert_as_files(nunatak, [shapes[i : i + 20] for i in range(0, len(shapes), 20)])
    boxes = [(-10, -20, 50, 20), (170, -40, 179, 40), (20, 50, 30, 60)]
    for west, south, east, north in boxes + [(170, -30, -170, 30)] * (kind == "GEOGRAPHY"):
        test = f"intersects_box(g, {west}, {south}, {east}, {north})"
        inside = [
            (x - west) % 360 <= (east - west) % 360 and south <= y <= north for x, y in points
        ]
        ids = [i // 20 for i, is_inside in enumerate(inside) if is_inside]
        assert nunatak.ids("db.t", "--where", test) == ids
        # In the plane, the file at the antimeridian spans the whole map.
        planned = len(nunatak.json("plan", "db.t", "--where", test))
        assert planned <= len(set(ids)) + (kind == "GEOMETRY")
        assert len(nunatak.ids("db.t", "--where", f"NOT {test}")) == len(points) - len(ids)
        assert sql(nunatak, f"SELECT count(*) FROM db.t WHERE {test}") == [[len(ids)]]
    query = "EXPLAIN SELECT * FROM db.t WHERE intersects_box(g, 175, -90, 180, 90)"
    assert "files: 7 of 8" in nunatak.text("sql", query)


def test_row_groups_are_pruned(nunatak):
    create(nunatak, "GEOMETRY", "'write.parquet.row-group-limit' = 100")
    nunatak.run("sql", "INSERT INTO db.t SELECT range, st_point(range, 0) FROM range(1000)")
    where = ("--where", "intersects_box(g, 150, 0, 151, 0)")
    assert nunatak.ids("db.t", *where) == [150, 151]
    levels = {row["level"]: row for row in nunatak.json("plan", "db.t", *where, "--explain")}
    assert (levels["row groups"]["seen"], levels["row groups"]["skipped"]) == (10, 9)


def test_invalid_filters(nunatak):
    create(nunatak, "GEOMETRY")
    for test, problem in {
        "intersects_box(g, 2, 0, 1, 0)": "west not above east",
        "intersects_box(g, 1, 2, 3)": "four numbers",
        "intersects_box(id, 1, 2, 3, 4)": "needs a geometry or a geography",
        "g = 'POINT (1 2)'": "cannot compare",
    }.items():
        assert problem in nunatak.error("scan", "db.t", "--where", test)


@pytest.mark.parametrize(
    ("changed", "problem"),
    [(point(9, 9), "outside the bounds"), (point(1, 2, code=99), "type 99")],
    ids=["moved", "damaged"],
)
def test_deep_check_looks_into_values(nunatak, changed, problem):
    create(
        nunatak,
        "GEOMETRY",
        "'write.format.default' = 'avro'",
        "'write.avro.compression-codec' = 'uncompressed'",
    )
    insert_as_files(nunatak, [["POINT (1 2)"]])
    [file] = nunatak.warehouse.glob("db/t/data/*")
    file.write_bytes(file.read_bytes().replace(point(1, 2), changed))
    done = nunatak.attempt("check", "db.t", "--deep")
    assert done.returncode == 1
    assert problem in done.stdout.decode() + done.stderr
