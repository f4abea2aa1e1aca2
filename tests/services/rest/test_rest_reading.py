"""Catalogs that restrict what may be read, or plan scans themselves."""

import hashlib
import json
import struct
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from rest_lake import COMMIT, amended, answer

PLANNED = {"config": {"scan-planning-mode": "server"}}


def restrict(lake, row_filter=None, **masks):
    """`masks` are actions by column, with __ for a dot."""
    schema = lake.table().schema()
    projections = [
        {"field-id": schema.find_field(name.replace("__", ".")).field_id, "action": action}
        for name, action in masks.items()
    ]
    rules = {"required-row-filter": row_filter, "required-column-projections": projections}
    lake.proxy.reset()
    lake.proxy.fail(amended({"read-restrictions": rules}), "GET", COMMIT, times=None)


def compare(kind, field_id, value):
    return {
        "type": kind,
        "left": {"type": "reference", "id": field_id},
        "right": {"type": "literal", "value": value},
    }


@pytest.fixture
def people(lake):
    lake.rival("""CREATE TABLE t AS SELECT * FROM (VALUES
        (1, 'NO', 'åse.1@example.com', 1.5::DOUBLE), (2, 'SE', 'bo', 'NaN'::DOUBLE),
        (3, NULL, NULL, NULL)
    ) v(id, country, email, score)""")
    return lake


@pytest.mark.parametrize(
    ("row_filter", "ids"),
    [
        (compare("eq", 2, "NO"), [1]),
        (compare("not-eq", 2, "NO"), [2, 3]),
        (compare("gt", 4, 0), [1]),
        ({"type": "not", "child": compare("gt", 4, 0)}, [2, 3]),
        (False, []),
        (True, [1, 2, 3]),
    ],
)
def test_a_row_filter_holds_at_every_door(people, row_filter, ids):
    restrict(people, row_filter)
    name = f"{people.space}.t"
    assert people.ids(name) == ids
    assert people.text("scan", name, "--count") == f"{len(ids)}\n"
    [totals] = people.sql("SELECT count(*) AS n, max(id) AS top FROM t")
    assert totals == {"n": len(ids), "top": max(ids, default=None)}
    assert people.sql("SELECT count(*) AS n FROM t VERSION AS OF 'main'") == [{"n": len(ids)}]


def test_the_catalog_filters_stored_values_and_the_user_masked_ones(people):
    restrict(people, compare("starts-with", 3, "åse"), email="mask-alphanum")
    assert people.sql("SELECT id FROM t WHERE email = 'xxx.n@xxxxxxx.xxx'") == [{"id": 1}]
    assert people.sql("SELECT id FROM t WHERE email LIKE 'åse%'") == []
    assert people.ids(f"{people.space}.t", "--where", "email >= 'å'") == []


def sha(data):
    return hashlib.sha256(data).digest()


@pytest.mark.parametrize(
    ("value", "action", "masked"),
    [
        ("'åse.1@b (c)'", "show-first-4", "åse.n@xx(x)"),
        ("'4111-1111-1111-444å'", "show-last-4", "nnnn-nnnn-nnnn-444å"),
        ("'bo'", "show-last-4", "bo"),
        ("'x'", "replace-with-null", None),
        ("DATE '1969-07-15'", "truncate-to-year", "1969-01-01"),
        ("TIMESTAMPTZ '2024-08-01 01:00:00+02'", "truncate-to-month", "2024-07-01T00:00:00+00:00"),
        ("'åse'", "sha-256-global", sha("åse".encode()).hex()),
        ("7", "sha-256-global", struct.unpack_from("<i", sha(struct.pack("<i", 7)))[0]),
        ("-7::BIGINT", "sha-256-global", struct.unpack_from("<q", sha(struct.pack("<q", -7)))[0]),
        ("'x'", "mask-to-fixed-value", "XXXXXXXX"),
        (
            "{'n': 5, 'l': [1], 'd': DATE '2024-01-01'}",
            "mask-to-fixed-value",
            {"n": 0, "l": [], "d": "1970-01-01"},
        ),
    ],
)
def test_each_mask_gives_the_specs_value(lake, value, action, masked):
    lake.rival(f"CREATE TABLE t AS SELECT {value} AS v; INSERT INTO t VALUES (NULL)")
    restrict(lake, v=action)
    of_null = masked if action == "mask-to-fixed-value" else None
    assert lake.sql("FROM t") == [{"v": masked}, {"v": of_null}]


def test_masks_reach_into_structs_lists_and_maps(lake):
    lake.rival(
        "CREATE TABLE t AS SELECT {'a': 'k1', 'b': 'k1'} AS s, ['k1'] AS l, MAP {'k1': 'k1'} AS m"
    )
    restrict(lake, **dict.fromkeys(["s__b", "l__element", "m__value"], "mask-alphanum"))
    [row] = lake.sql("SELECT s.a, s.b, l[1] AS item, m['k1'] AS value FROM t")
    assert row == {"a": "k1", "b": "xn", "item": "xn", "value": "xn"}


def test_a_salted_hash_joins_within_a_query_and_differs_in_the_next(people):
    restrict(people, email="sha-256-query-local")
    query = "SELECT a.email FROM t a JOIN t b USING (email) WHERE b.id = 1"
    first, second = people.sql(f"CREATE TEMP TABLE x AS {query}; FROM x UNION ALL {query}")
    assert first != second
    assert len(first["email"]) == 64


@pytest.mark.parametrize(
    "script",
    [
        "FROM t.files",
        "FROM t.partitions",
        "FROM t.changes",
        "SELECT _file FROM t",
        "UPDATE t SET country = email",
        "DELETE FROM t WHERE email = 'bo'",
        "CALL system.rewrite_data_files('t')",
        "CALL system.expire_snapshots('t', older_than => TIMESTAMP '2100-01-01')",
        "DROP TABLE t PURGE",
    ],
)
def test_nothing_else_sees_the_files_of_a_restricted_table(people, script):
    people.rival("INSERT INTO t (id) VALUES (4)")
    restrict(people, email="mask-alphanum")
    assert "bo" not in people.error(*people.script(script)).split()
    assert not people.proxy.matching("POST")


@pytest.mark.parametrize(
    ("rules", "words"),
    [
        ({"email": "rot-13"}, "'rot-13' is not supported"),
        ({"id": "show-last-4"}, "cannot take its mask"),
        ({"row_filter": compare("eq", 99, 1)}, "no column with the id 99"),
        ({"row_filter": {**compare("eq", 1, 1), "left": {"type": "apply"}}}, "a function"),
    ],
)
def test_a_restriction_that_cannot_be_applied_fails_the_read(people, rules, words):
    restrict(people, **rules)
    assert words in people.error("scan", f"{people.space}.t")


@pytest.mark.parametrize("version", [2, 3])
def test_javas_server_plans_scans_with_their_deletes(lake, version):
    lake.rival(f"""CREATE TABLE t (id BIGINT NOT NULL, day DATE, v STRING) PARTITIONED BY (day)
        TBLPROPERTIES ('format-version' = '{version}', 'write.delete.mode' = 'merge-on-read');
        INSERT INTO t SELECT i, DATE '2024-01-01' + (i % 3)::INT, 'v' || i FROM range(9) r(i);
        ALTER TABLE t CREATE TAG first; DELETE FROM t WHERE id IN (3, 4)""")
    lake.proxy.fail(amended(PLANNED), "GET", COMMIT, times=None)
    name = f"{lake.space}.t"
    assert lake.ids(name, "--where", "day = DATE '2024-01-01' AND v <> 'v6'") == [0]
    assert "2024-01-01" in lake.proxy.matching("POST", "/plan$")[0].body.decode()
    assert lake.ids(name, "--ref", "first") == list(range(9))
    changed = "BEGIN; DELETE FROM t WHERE id > 1; INSERT INTO t (id) VALUES (50); SELECT id FROM t"
    assert sorted(row["id"] for row in lake.sql(changed + "; ROLLBACK")) == [0, 1, 50]
    lake.sql("UPDATE t SET id = 60 WHERE id = 8")
    assert lake.ids(name) == [0, 1, 2, 5, 6, 7, 60]


def described(path, content="data"):
    path = str(path).removeprefix("file://")
    return {
        "content": content,
        "spec-id": 0,
        "partition": [],
        "file-path": path,
        "file-format": "parquet",
        "file-size-in-bytes": Path(path).stat().st_size,
        "record-count": pq.read_metadata(path).num_rows,
    }


def test_an_equality_delete_reaches_only_the_files_that_the_plan_gives_it(people):
    lake = people
    lake.rival("INSERT INTO t (id) VALUES (1)")
    files = [described(task.file.file_path) for task in lake.table().scan().plan_files()]
    newer, older = sorted(files, key=lambda file: file["record-count"])
    schema = pa.schema([pa.field("id", pa.int32(), metadata={"PARQUET:field_id": "1"})])
    deletes = []
    for key in (1, 2):
        pq.write_table(pa.table({"id": [key]}, schema), path := lake.folder / f"{key}.parquet")
        deletes.append(described(path, "equality-deletes") | {"equality-ids": [1]})
    tasks = [
        {"data-file": older, "delete-file-references": [0, 1]},
        {"data-file": newer, "delete-file-references": [1]},
    ]
    lake.proxy.fail(amended(PLANNED), "GET", COMMIT, times=None)
    plan = {"status": "completed", "file-scan-tasks": tasks, "delete-files": deletes}
    lake.proxy.fail(answer(plan), "POST", "/plan$")
    assert lake.ids(f"{lake.space}.t") == [1, 3]


def test_a_plan_may_come_late_in_parts_and_with_a_filter_of_the_catalogs(people):
    lake = people
    [file] = [described(task.file.file_path) for task in lake.table().scan().plan_files()]
    tasks = {"file-scan-tasks": [{"data-file": file, "residual-filter": compare("lt", 1, 3)}]}
    lake.proxy.fail(amended(PLANNED), "GET", COMMIT, times=None)
    lake.proxy.fail(answer({"status": "submitted", "plan-id": "p 1"}), "POST", "/plan$", times=2)
    lake.proxy.fail(answer({"status": "submitted"}), "GET", "/plan/p%201")
    lake.proxy.fail(answer({"status": "completed", "plan-tasks": ["a"]}), "GET", "/plan/p%201")
    lake.proxy.fail(answer({"plan-tasks": ["b"]}), "POST", "/tasks$")
    lake.proxy.fail(answer(tasks), "POST", "/tasks$")
    assert lake.sql("SELECT count(*) AS n FROM t") == [{"n": 2}]
    assert json.loads(lake.proxy.matching("POST", "/tasks$")[1].body) == {"plan-task": "b"}

    failed = {"status": "failed", "error": {"message": "too wide", "type": "X", "code": 500}}
    lake.proxy.fail(answer(failed), "GET", "/plan/p%201")
    assert "too wide" in lake.error("scan", f"{lake.space}.t")
