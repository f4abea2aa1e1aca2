"""Nessie's own branches and tags, and what follows from its one snapshot of each table."""

import re
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pyarrow as pa
import pytest

from command import ROOT
from faulty_proxy import Answer, FaultyProxy


@pytest.fixture
def user(user_of):
    user = user_of("nessie")
    user.sql("CREATE TABLE $db.a AS SELECT 1::BIGINT AS id; CREATE TABLE $db.b AS FROM $db.a")
    return user


def on(user, reference):
    return user.but({"uri": f"{user.settings['uri']}/{reference.replace('$db', user.db)}"})


def last(user, script):
    return user.sql(script)[-1]


def ids(user, before, table="a"):
    return last(user, f"{before}; SELECT list(id ORDER BY id) AS ids FROM $db.{table}")["ids"]


@pytest.mark.parametrize("dialect", ["nunatak", "spark"])
def test_a_branch_changes_several_tables_and_is_merged_at_once(user, dialect):
    def run(script):
        return user.json("sql", script, "--dialect", dialect)

    [made] = run("CREATE BRANCH fix/$db-1 IN default FROM main")
    assert (made["refType"], made["name"]) == ("Branch", f"fix/{user.db}-1")
    run("""USE REFERENCE `fix/$db-1`; INSERT INTO $db.a VALUES (2); DELETE FROM $db.b;
           CREATE TABLE $db.c AS SELECT 3 AS id; MERGE DRY BRANCH fix/$db-1 INTO main""")
    assert (user.ids("$db.a"), user.ids("$db.b"), list(user.listed())) == ([1], [1], ["a", "b"])

    [merged] = run("MERGE BRANCH fix/$db-1 INTO main")
    assert merged["hash"] == last(user, "SHOW REFERENCE")["hash"] != made["hash"]
    assert [user.ids(f"$db.{name}") for name in "abc"] == [[1, 2], [], [3]]
    theirs = user.pyiceberg().load_table((user.db, "a")).scan().to_arrow()
    assert sorted(theirs["id"].to_pylist()) == [1, 2]
    assert run("LIST REFERENCES STARTING WITH fix/$db")[0]["name"] == made["name"]
    run("DROP BRANCH fix/$db-1; DROP BRANCH IF EXISTS fix/$db-1")
    assert run("LIST REFERENCES CONTAINING $db-") == []


def test_a_merge_of_changes_to_one_table_changes_nothing_unless_a_side_is_chosen(user):
    user.sql("""CREATE BRANCH $db; INSERT INTO $db.a VALUES (2); USE BRANCH $db;
                INSERT INTO $db.a VALUES (3); INSERT INTO $db.b VALUES (3)""")
    assert f"{user.db}.a" in user.error("sql", "MERGE BRANCH $db", code=3)
    assert (user.ids("$db.a"), user.ids("$db.b")) == ([1, 2], [1])
    user.sql("MERGE BRANCH $db BEHAVIORS $db.a = DROP")
    assert (user.ids("$db.a"), user.ids("$db.b")) == ([1, 2], [1, 3])


def test_the_log_leads_back_to_any_commit(user):
    before = last(user, "CREATE BRANCH $db")["hash"]
    moment = datetime.now(UTC).isoformat()
    user.sql("USE REFERENCE $db; INSERT INTO $db.a VALUES (2); CREATE TAG $db_v2")
    log = user.sql("SHOW LOG ON $db LIMIT 2")
    assert log[1]["hash"] == before
    assert f"{user.db}.a" in log[0]["message"]
    assert log[1]["committerTime"] < moment < log[0]["committerTime"]
    for at in (before, f"COMMIT {before[:10]}", f"TIMESTAMP '{moment}'"):
        assert ids(user, f"USE REFERENCE $db AT {at}") == [1]
    user.sql(f"ASSIGN BRANCH $db TO $db AT {before}")
    assert ids(user, "USE REFERENCE $db") == [1]
    assert ids(user, "USE TAG $db_v2") == user.ids(f"$db.`a@{user.db}_v2`") == [1, 2]
    user.refusal("USE TAG $db_v2; INSERT INTO $db.a VALUES (9)")
    assert user.ids("$db.a") == [1]


@pytest.mark.parametrize(
    "change", ["INSERT INTO $db.a VALUES (2)", "DROP TABLE $db.a", "CREATE TABLE $db.c (id INT)"]
)
def test_nothing_is_changed_from_a_look_at_one_commit(user, change):
    commit = last(user, "SHOW REFERENCE")["hash"]
    look = f"USE REFERENCE main AT {commit}"
    assert "without AT" in user.refusal(f"{look}; {change}")
    assert last(user, f"{look}; CREATE BRANCH $db")["hash"] == commit
    assert last(user, "SHOW REFERENCE")["hash"] == commit


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("USE REFERENCE mian", "did you mean 'main'"),
        ("CREATE BRANCH main", "already exists"),
        ("DROP TAG main", "is a branch"),
        ("SHOW LOG AT 'yesterday'", "with its offset"),
        ("BEGIN; CREATE BRANCH $db", "cannot be rolled back"),
        ("ALTER TABLE $db.a CREATE TAG v1", "CREATE BRANCH name"),
        ("CREATE OR REPLACE TABLE $db.a (other STRING)", "would keep the rows"),
        (
            "ALTER TABLE $db.a SET TBLPROPERTIES ('gc.enabled' = 'true'); DROP TABLE $db.a PURGE",
            "cannot purge",
        ),
    ],
)
def test_what_would_go_wrong_is_refused(user, script, words):
    assert words in user.refusal(script)
    assert user.ids("$db.a") == [1]


def test_a_check_makes_no_branch_and_other_catalogs_have_none(user, user_of):
    user.run("sql", "--check", "CREATE BRANCH $db_new; USE REFERENCE $db_new; FROM $db.a")
    assert user.sql("LIST REFERENCES CONTAINING $db_new") == []
    assert "ALTER TABLE t CREATE BRANCH" in user_of("sqlite").refusal("CREATE BRANCH dev")


def test_of_two_first_appends_neither_is_lost(user):
    user.sql("CREATE TABLE $db.empty (id BIGINT)")
    theirs = user.pyiceberg().load_table((user.db, "empty"))
    with FaultyProxy(user.settings["uri"]) as proxy:

        def overtake(request):
            if request.method == "POST" and not theirs.snapshots():
                theirs.append(pa.table({"id": [1]}))

        proxy.rule(overtake)
        user.but({"uri": f"{proxy.url}/iceberg"}).sql("INSERT INTO $db.empty VALUES (2)")
    assert user.ids("$db.empty") == [1, 2]


@pytest.mark.parametrize("status", [409, 502])
def test_a_commit_that_landed_below_another_is_not_made_again(user, status):
    """A gateway that repeats a commit gets a 409, by when Nessie may show a later snapshot."""

    def overtake(_):
        user.sql("INSERT INTO $db.a VALUES (3)")
        return Answer(status, b"{}")

    with FaultyProxy(user.settings["uri"]) as proxy:
        proxy.fail(overtake, "POST", "/tables/a$")
        behind = user.but({"uri": f"{proxy.url}/iceberg"})
        done = behind.attempt("sql", "INSERT INTO $db.a VALUES (2)")
    assert user.ids("$db.a") == [1, 2, 3]
    assert done.returncode == 0 or "but has it" in done.stderr


def test_writers_that_race_to_change_rows_lose_nothing(user):
    def add(_):
        user.sql("UPDATE $db.a SET id = id + 1; UPDATE $db.a SET id = id + 1")

    with ThreadPoolExecutor(3) as writers:
        list(writers.map(add, range(3)))
    assert user.ids("$db.a") == [7]


def test_the_record_of_loads_follows_branches_and_merges(user):
    def load(who, *numbers):
        for number in numbers:
            user.file(f"{number}.csv", f"id\n{number}\n")
        who.run("load", "$db.a", "*.csv", "--once")
        return who.ids("$db.a")

    load(user, 2)
    user.sql("INSERT INTO $db.a VALUES (100); CREATE BRANCH $db")
    assert load(on(user, "$db"), 3) == [1, 2, 3, 100]
    user.sql("MERGE BRANCH $db; INSERT INTO $db.a VALUES (101)")
    assert load(user, 4) == [1, 2, 3, 4, 100, 101]
    user.sql("CREATE OR REPLACE TABLE $db.a AS SELECT 0::BIGINT AS id")
    assert load(user) == [0, 2, 3, 4]


@pytest.mark.parametrize("version", [1, 2])
def test_a_table_that_came_in_version_1_loads_no_file_twice(user, user_of, version):
    store = {key: value for key, value in user.settings.items() if key != "uri"}
    former = user_of("sqlite", **store)
    home = user.described("$db.a")["location"] + "-former"
    former.sql(
        f"CREATE TABLE $db.t (id BIGINT) LOCATION '{home}' TBLPROPERTIES ('format-version' = '1')"
    )
    former.run("load", "$db.t", former.file("1.csv", "id\n1\n"), "--once")
    former.sql(f"ALTER TABLE $db.t SET TBLPROPERTIES ('format-version' = '{version}')")
    user.run("register", "$db.t", former.described("$db.t")["metadata_location"])
    user.sql("INSERT INTO $db.t VALUES (100)")
    user.file("2.csv", "id\n2\n")
    user.run("load", "$db.t", "*.csv", "--once")
    assert user.ids("$db.t") == [1, 2, 100]


def test_the_manuals_example(user):
    [script] = re.findall(r"```sql\n(.*?)```", (ROOT / "docs/services.md").read_text(), re.S)
    user.sql("CREATE TABLE $db.orders (id INT); CREATE TABLE $db.carts AS SELECT 7 AS id")
    user.sql(script.replace("shop.", "$db."))
    assert (user.ids("$db.orders"), user.ids("$db.carts")) == ([7], [])
