"""What every catalog must do, and where each says that it cannot."""

import re
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest

from command import TRIPS_CSV

KINDS = [
    *("sqlite", "postgres", "hive", "glue", "rest", "server", "nessie", "unity"),
    *(pytest.param(kind, marks=pytest.mark.full_size) for kind in ("hive2", "hive3")),
]
FLAT = ("hive", "glue")
OF_OWN_STORAGE = ("server", "nessie", "unity")
IN_2100 = "TIMESTAMP '2100-01-01'"


@pytest.fixture(params=KINDS)
def user(request, user_of):
    return user_of(request.param)


def test_namespaces_keep_their_properties_and_are_dropped_only_when_empty(user):
    assert "already exists" in user.refusal("CREATE NAMESPACE $db")
    user.sql(
        "ALTER NAMESPACE $db SET PROPERTIES ('team' = 'ø''s; --', 'gone' = 'x');"
        "ALTER NAMESPACE $db UNSET PROPERTIES ('gone'); CREATE TABLE $db.t (id INT)"
    )
    described = user.described("$db")
    assert described["properties"]["team"] == "ø's; --"
    assert "gone" not in described["properties"]
    assert described["tables"] == [f"{user.db}.t"]
    assert user.pyiceberg().load_namespace_properties(user.db)["team"] == "ø's; --"
    assert "empty" in user.refusal("DROP NAMESPACE $db")
    user.sql("DROP TABLE $db.t; DROP NAMESPACE $db")
    assert "no namespace" in user.error("list", "$db")


def test_namespaces_nest_or_say_that_they_cannot(user):
    create = "CREATE NAMESPACE $db.eu; CREATE TABLE $db.eu.t AS SELECT 1 AS id"
    if user.kind in (*FLAT, "unity"):
        assert re.search("one level|Nested namespaces", user.refusal(create))
    else:
        user.sql(create)
        assert user.listed() == {"eu": "namespace", "eu.t": "table"}
        assert user.ids("$db.eu.t") == [1]


def test_a_dry_run_creates_no_namespace(user):
    user.run("load", "$db_new.t", TRIPS_CSV, "--dry-run")
    assert "no namespace" in user.error("list", "$db_new")


def test_a_table_is_loaded_merged_maintained_and_checked(user):
    user.run("load", "$db.t", TRIPS_CSV, "--partition-by", "month(started_at)")
    user.sql(
        "MERGE INTO $db.t t USING (VALUES (8), (9)) s(id) ON t.id = s.id "
        "WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT (id) VALUES (s.id);"
        "ALTER TABLE $db.t DROP COLUMN city; ALTER TABLE $db.t ADD COLUMN tags ARRAY<STRING> FIRST"
    )
    cleanup = (
        f"CALL system.expire_snapshots('$db.t', older_than => {IN_2100});"
        "CALL system.remove_orphan_files('$db.t')"
    )
    if user.kind == "nessie":
        assert "gc.enabled" in user.refusal(cleanup)
    else:
        user.sql(cleanup)
    user.run("maintain", "$db")
    user.run("check", "$db.t", "--deep")
    assert user.ids("$db.t") == [1, 2, 3, 4, 5, 6, 7, 9]
    assert user.described("$db.t")["health"]["snapshots"] == 1


def test_a_branch_is_written_apart_from_main_or_is_refused(user):
    user.sql("CREATE TABLE $db.t AS SELECT 1 AS id")
    branch = "ALTER TABLE $db.t CREATE BRANCH audit; INSERT INTO $db.t.branch_audit VALUES (2)"
    if user.kind == "nessie":
        assert "Nothing was committed" in user.refusal(branch)
    else:
        user.sql(branch)
    assert user.ids("$db.t") == [1]
    if user.kind != "nessie":
        user.sql("CALL system.fast_forward('$db.t', 'main', 'audit')")
        assert user.ids("$db.t") == [1, 2]


def test_each_file_is_loaded_once_between_other_commits(user):
    for i in range(3):
        user.file(f"{i}.csv", f"id\n{i}\n")
        user.run("load", "$db.t", "*.csv", "--once")
        user.sql(f"INSERT INTO $db.t VALUES ({100 + i})")
    user.run("maintain", "$db.t")
    assert "Nothing new" in user.run("load", "$db.t", "*.csv", "--once").stderr
    assert user.ids("$db.t") == [0, 1, 2, 100, 101, 102]


def test_the_doctor_finds_no_fault_and_leaves_no_table(user):
    outcomes = {row["trial"]: row["outcome"] for row in user.json("doctor", "--scratch", "$db.x")}
    assert outcomes["commit rows"] == outcomes["drop the table"] == "works"
    assert outcomes["tag a snapshot"] == ("limited" if user.kind == "nessie" else "works")
    assert user.listed() == {}


def test_tables_are_renamed_dropped_and_registered(user):
    user.sql("CREATE TABLE $db.a AS SELECT 1 AS id; CREATE TABLE $db.b AS SELECT 2 AS id")
    assert "already exists" in user.refusal("CREATE TABLE $db.a (id INT)")
    user.error("rename", "$db.a", "$db.b")
    if user.kind == "unity":
        user.run("rename", "$db.a", "$db.c")
        said = user.run("drop", "$db.b").stderr
        assert "asked to keep" in said
        assert "does not offer" in user.error("register", "$db.b", said.split()[-1])
        assert (list(user.listed()), user.ids("$db.c")) == (["c"], [1])
        return
    user.run("rename", "$db.a", "$db_old.c")
    assert "did you mean" in user.error("scan", "$db.B")
    metadata = user.run("drop", "$db.b").stderr.split()[-1]
    assert user.listed() == {}
    user.run("register", "$db.a", metadata)
    assert "already exists" in user.error("register", "$db.a", metadata)
    purge = "" if user.kind == "nessie" else "PURGE"
    user.sql(f"INSERT INTO $db.a FROM $db_old.c; DROP TABLE $db_old.c {purge}")
    assert user.ids("$db.a") == [1, 2]


def test_a_listing_is_whole_and_sorted(user):
    names = ["a1", "a_0", "b", "c", "d", "e", "f"]
    user.sql(";".join(f"CREATE TABLE $db.{name} (id INT)" for name in reversed(names)))
    assert list(user.listed()) == names


def test_views_are_kept_apart_from_tables(user):
    create = "CREATE TABLE $db.t AS SELECT 1 AS id; CREATE VIEW $db.v AS FROM $db.t"
    if user.kind in ("glue", "unity"):
        assert re.search("Glue has no Iceberg views|not offer .*/views", user.refusal(create))
        assert user.listed() == {"t": "table"}
        return
    user.sql(
        f"{create}; CREATE OR REPLACE VIEW $db.v AS SELECT id + 1 AS id FROM $db.t;"
        "ALTER VIEW $db.v RENAME TO $db.w"
    )
    assert user.listed() == {"t": "table", "w": "view"}
    assert user.sql("FROM $db.w") == [{"id": 2}]
    assert [column["name"] for column in user.described("$db.w")["columns"]] == ["id"]
    for statement in ("CREATE TABLE $db.w (id INT)", "DROP TABLE $db.w", "DROP VIEW $db.t"):
        user.refusal(statement)
    user.sql("DROP VIEW $db.w")
    assert user.listed() == {"t": "table"}


def test_two_tables_change_together_or_not_at_all(user):
    user.sql("CREATE TABLE $db.a (id INT); CREATE TABLE $db.b (id INT)")
    both = "BEGIN; INSERT INTO $db.a VALUES (1); INSERT INTO $db.b VALUES (1); COMMIT"
    is_refused = user.kind in (*FLAT, "unity")
    if is_refused:
        assert "several tables" in user.refusal(both)
    else:
        user.sql(both)
    assert user.ids("$db.a") == user.ids("$db.b") == ([] if is_refused else [1])


def test_writers_that_race_to_create_and_append_lose_nothing(user):
    def write(first):
        user.run("load", "$db.t", "-", stdin=b"id\n%d\n" % first)
        user.sql(";".join(f"INSERT INTO $db.t VALUES ({first + i})" for i in (1, 2)))

    with ThreadPoolExecutor(4) as writers:
        list(writers.map(write, range(0, 12, 3)))
    assert user.ids("$db.t") == list(range(12))


def test_pyiceberg_shares_tables(user):
    theirs = user.pyiceberg()
    rows = pa.table({"id": [2]})
    user.sql("CREATE TABLE $db.ours AS SELECT 1::BIGINT AS id")
    theirs.load_table((user.db, "ours")).append(rows)
    theirs.create_table((user.db, "theirs"), rows.schema).append(rows)
    user.sql("INSERT INTO $db.theirs VALUES (1); ALTER TABLE $db.ours RENAME TO $db.moved")
    assert sorted(name for _, name in theirs.list_tables(user.db)) == ["moved", "theirs"]
    for name in ("moved", "theirs"):
        read = theirs.load_table((user.db, name)).scan().to_arrow()["id"].to_pylist()
        assert sorted(read) == user.ids(f"$db.{name}") == [1, 2]


# The others take only tables in their own storage, or register none.
@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind not in OF_OWN_STORAGE])
def test_another_catalogs_tables_and_views_are_all_registered(user_of, kind):
    user = user_of(kind)
    old = user.but({})
    old.settings = {"warehouse": "old"}
    old.sql(
        "CREATE NAMESPACE $db_x WITH PROPERTIES ('team' = 'x');"
        "CREATE TABLE $db_x.t AS SELECT 1 AS id; CREATE VIEW $db_x.v AS FROM $db_x.t"
    )
    done = user.attempt("register-all", "./old", "--format", "csv")
    outcomes = [line.split(b",")[2] for line in done.stdout.splitlines()[1:]]
    assert outcomes == [b"added", b"added", b"failed" if user.kind == "glue" else b"added"]
    assert done.returncode == (user.kind == "glue")
    assert user.described("$db_x")["properties"]["team"] == "x"
    assert user.sql("FROM $db_x.t" if user.kind == "glue" else "FROM $db_x.v") == [{"id": 1}]
