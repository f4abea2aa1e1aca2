"""What is particular to Glue."""

import json
import os
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from command import leave_orphan
from cutting_proxy import CuttingProxy
from faulty_proxy import Answer, FaultyProxy

INSERT = "INSERT INTO $db.t VALUES (1)"


@pytest.fixture
def user(user_of):
    user = user_of("glue")
    user.sql("CREATE TABLE $db.t AS SELECT 0 AS id")
    return user


@pytest.fixture
def proxy(user):
    with FaultyProxy(user.settings["glue.endpoint"]) as proxy:
        proxy.user = user.but({"glue.endpoint": proxy.url})
        yield proxy


def _error(name, status=400, applied=False):
    return Answer(status, json.dumps({"__type": name, "Message": "no"}).encode(), applied=applied)


def _spoil(proxy, action, *answers, about=""):
    left = list(answers)

    def choose(request):
        is_it = request.headers["x-amz-target"] == f"AWSGlue.{action}"
        return left.pop(0) if left and is_it and about.encode() in request.body else None

    proxy.rule(choose)
    return left


def test_the_record_shows_the_table_and_keeps_what_others_put_there(user):
    glue = user.pyiceberg().glue
    old = glue.get_table(DatabaseName=user.db, Name="t")["Table"]
    old["StorageDescriptor"]["Columns"][0]["Comment"] = "kept"
    changed = {"Name": "t", "Description": "kept", "Owner": "ada"}
    changed["Parameters"] = old["Parameters"] | {"theirs": "kept"}
    changed["StorageDescriptor"] = old["StorageDescriptor"] | {"InputFormat": "kept"}
    glue.update_table(DatabaseName=user.db, TableInput=changed)
    user.sql("ALTER TABLE $db.t ADD COLUMN at TIMESTAMPTZ; ALTER TABLE $db.t RENAME at TO ts")

    new = glue.get_table(DatabaseName=user.db, Name="t")["Table"]
    storage = new["StorageDescriptor"]
    assert new["Description"] == new["Parameters"]["theirs"] == storage["InputFormat"] == "kept"
    assert (new["Owner"], new["TableType"]) == ("ada", "EXTERNAL_TABLE")
    assert [
        (one["Name"], one["Type"], one.get("Comment"), one["Parameters"]["iceberg.field.current"])
        for one in storage["Columns"]
    ] == [
        ("id", "int", "kept", "true"),
        ("ts", "timestamp", None, "true"),
        ("at", "timestamp", None, "false"),
    ]


def test_a_database_with_only_other_tables_is_not_dropped(user):
    user.pyiceberg().glue.create_table(DatabaseName=user.db, TableInput={"Name": "plain"})
    user.sql("DROP TABLE $db.t PURGE")
    assert user.listed() == {}
    assert "is not an Iceberg table" in user.refusal("FROM $db.plain")
    assert "not empty" in user.refusal("DROP NAMESPACE $db")


@pytest.mark.parametrize(
    "answer",
    [
        _error("ThrottlingException"),
        _error("com.amazonaws.glue#ConcurrentModificationException"),
        _error("InternalServiceException"),
        _error("OperationTimeoutException", applied=True),
        *(Answer(status, b"<html>", applied=True) for status in (500, 502, 503)),
    ],
)
def test_an_append_lands_once_whatever_the_answer(user, proxy, answer):
    left = _spoil(proxy, "UpdateTable", answer)
    proxy.user.sql(INSERT)
    assert (left, user.ids("$db.t")) == ([], [0, 1])


def test_a_refused_commit_leaves_no_file(user, proxy):
    before = user.stored_files()
    _spoil(proxy, "UpdateTable", _error("AccessDeniedException"))
    assert "AccessDeniedException" in proxy.user.refusal(INSERT)
    assert user.stored_files() == before


def test_requests_are_signed_and_name_the_catalog(proxy):
    proxy.user.but({"glue.id": "123456789012"}).sql(INSERT)
    for request in proxy.requests:
        assert "/us-east-1/glue/aws4_request" in request.headers["authorization"]
        assert json.loads(request.body)["CatalogId"] == "123456789012"
    assert json.loads(proxy.requests[-1].body)["SkipArchive"] is True


def test_a_commit_during_a_rename_is_not_lost(user):
    def rival():
        user.sql(INSERT)

    with CuttingProxy(user.port, b"AWSGlue.CreateTable", meanwhile=rival, cuts=False) as proxy:
        user.through(proxy.port).run("rename", "$db.t", "$db.u")
    assert (user.listed(), user.ids("$db.u")) == ({"u": "table"}, [0, 1])


def test_names_are_those_that_java_takes_unless_told_otherwise(user):
    create = 'CREATE TABLE $db."a-b" (id INT)'
    assert "glue.skip-name-validation" in user.refusal(create)
    user.but({"glue.skip-name-validation": "true"}).sql(create)
    assert user.ids("$db.a-b") == []


def test_upkeep_passes_over_a_table_that_may_not_be_read(user, proxy):
    user.sql("CREATE TABLE $db.secret (id INT)")
    _spoil(proxy, "GetTable", *[_error("AccessDeniedException")] * 9, about="secret")
    orphan = leave_orphan(user.warehouse / f"{user.db}.db" / "t")
    user.age(days=4)
    assert "cannot be read" in proxy.user.run("maintain", "$db.t").stderr
    assert not orphan.exists()


def test_maintaining_many_tables_reads_each_neighbour_once(user, proxy):
    user.sql("CREATE NAMESPACE $db_x; CREATE TABLE $db_x.bystander (id INT)")
    user.sql(";".join(f"CREATE TABLE $db.{name} AS SELECT 1 AS id" for name in "abc"))
    strays = [leave_orphan(user.warehouse / f"{user.db}.db" / name) for name in "abc"]
    user.age(days=4)
    proxy.user.run("maintain", "$db")
    assert not any(stray.exists() for stray in strays)
    assert sum(b"bystander" in request.body for request in proxy.requests) == 1


def test_a_resource_link_is_never_renamed_or_purged_through(user, proxy):
    def as_link(answer):
        if answer.status != 200:
            return answer
        body = json.loads(answer.body)
        body["Table"]["TargetTable"] = {"CatalogId": "1", "DatabaseName": "theirs", "Name": "t"}
        return Answer(200, json.dumps(body).encode())

    _spoil(proxy, "GetTable", *[as_link] * 30)
    for statement in ("ALTER TABLE $db.t RENAME TO $db.u", "DROP TABLE $db.t PURGE"):
        assert "link" in proxy.user.refusal(statement)
    assert "link" in proxy.user.error("adopt", "$db.t")
    assert (user.listed(), user.ids("$db.t")) == ({"t": "table"}, [0])


def test_lake_formation_is_refused_by_name(user):
    assert "Lake Formation" in user.but({"glue.lakeformation-enabled": "true"}).error("list")


def test_a_clock_that_is_off_is_corrected(user, proxy):
    theirs = datetime.now(UTC) + timedelta(hours=3)
    refusal = _error("InvalidSignatureException")
    refusal.headers["date"] = format_datetime(theirs, usegmt=True)
    proxy.fail(refusal)
    proxy.user.sql(INSERT)
    for request in proxy.requests[1:]:
        signed = datetime.strptime(request.headers["x-amz-date"], "%Y%m%dT%H%M%S%z")
        assert abs(signed - theirs) < timedelta(minutes=1)
    assert user.sql("SELECT count(*) AS n FROM $db.t") == [{"n": 2}]


def test_awss_own_variable_names_the_authorities(user, proxy):
    secure = user.but({"glue.endpoint": f"https://{proxy.authority}", "glue.max-retries": "0"})
    missing = str(user.folder / "authorities.pem")
    assert missing in secure.error("list", env=os.environ | {"AWS_CA_BUNDLE": missing})
