"""What is particular to Hive's metastore. PyIceberg's Thrift client plays the other user."""

import signal
import socket

import pytest
from hive_metastore import ttypes as hive

from command import wait_until
from cutting_proxy import CuttingProxy

INSERT = "INSERT INTO $db.t VALUES (1)"


@pytest.fixture
def user(user_of):
    user = user_of("hive", **{"lock-timeout-ms": "300"})
    user.sql("CREATE TABLE $db.t (id INT) TBLPROPERTIES ('old' = 'x')")
    return user


@pytest.fixture
def metastore(user):
    with user.pyiceberg()._client as client:
        yield client


def _record(metastore, user, name="t"):
    return metastore.get_table_req(hive.GetTableRequest(user.db, name)).table


def _locks(metastore, user):
    return metastore.show_locks(hive.ShowLocksRequest(user.db, "t")).locks


def _lock(metastore, user):
    part = hive.LockComponent(hive.LockType.EXCLUSIVE, hive.LockLevel.TABLE, user.db, "t")
    return metastore.lock(hive.LockRequest([part], user="other", hostname="localhost")).lockid


def test_the_record_shows_the_table_and_keeps_what_others_put_there(user, metastore):
    record = _record(metastore, user)
    record.parameters["theirs"] = "kept"
    record.sd.serdeInfo.description = "kept too"
    record.owner, record.ownerType = "analysts", hive.PrincipalType.ROLE
    metastore.alter_table(user.db, "t", record)
    user.sql(
        f"{INSERT}; ALTER TABLE $db.t ADD COLUMN m MAP<STRING, STRUCT<a: BIGINT>> "
        f"COMMENT '{'ø' * 300}'; ALTER TABLE $db.t UNSET TBLPROPERTIES ('old');"
        "ALTER TABLE $db.t SET TBLPROPERTIES ('metadata_location' = 'x', 'EXTERNAL' = 'FALSE')"
    )
    record = _record(metastore, user)
    assert (record.tableType, record.owner, record.ownerType) == ("EXTERNAL_TABLE", "analysts", 2)
    assert record.sd.serdeInfo.description == "kept too"
    assert [(column.name, column.type) for column in record.sd.cols] == [
        ("id", "int"),
        ("m", "map<string,struct<a:bigint>>"),
    ]
    expected = {"theirs": "kept", "table_type": "ICEBERG", "EXTERNAL": "TRUE", "numRows": "1"}
    expected["metadata_location"] = user.described("$db.t")["metadata_location"]
    assert expected.items() <= record.parameters.items()
    assert "old" not in record.parameters


def test_a_table_that_is_not_icebergs_is_left_alone(user, metastore):
    plain = _record(metastore, user)
    plain.tableName, plain.parameters, plain.id = "plain", {"EXTERNAL": "TRUE"}, None
    plain.sd.location = f"file://{user.folder}/plain"
    metastore.create_table(plain)
    assert user.listed() == {"t": "table"}
    assert "is not an Iceberg table" in user.error("scan", "$db.plain")
    user.error("load", "$db.plain", "-", stdin=b"id\n1\n")
    user.error("drop", "$db.plain")
    user.error("rename", "$db.t", "$db.plain")
    user.sql("DROP TABLE $db.t PURGE")
    assert "not empty" in user.refusal("DROP NAMESPACE $db")
    assert "metadata_location" not in _record(metastore, user, "plain").parameters


def test_a_commit_waits_for_anothers_lock_and_leaves_none_behind(user, metastore):
    theirs = _lock(metastore, user)
    assert "did not release" in user.error("sql", INSERT, code=3)
    assert len(_locks(metastore, user)) == 1

    patient = user.but({"lock-timeout-ms": "100000"})
    with patient.start("sql", INSERT) as interrupted:
        assert wait_until(lambda: len(_locks(metastore, user)) == 2, interrupted)
        interrupted.send_signal(signal.SIGINT)
    assert len(_locks(metastore, user)) == 1

    with patient.start("sql", INSERT) as waiting:
        assert wait_until(lambda: len(_locks(metastore, user)) == 2, waiting)
        metastore.unlock(hive.UnlockRequest(theirs))
    assert (waiting.returncode, user.ids("$db.t"), _locks(metastore, user)) == (0, [1], [])


@pytest.mark.parametrize(("call", "applied"), [(b"\x04lock", True), (b"\x06unlock", False)])
def test_no_lock_is_left_when_a_connection_breaks(user, metastore, call, applied):
    with CuttingProxy(user.port, call, applied=applied) as proxy:
        user.through(proxy.port).sql(INSERT)
    assert b"expected_parameter" not in proxy.requests  # Some metastores' databases fail on it.
    assert (user.ids("$db.t"), _locks(metastore, user)) == ([1], [])


def test_a_table_can_choose_to_do_without_locks(user, metastore):
    user.sql("ALTER TABLE $db.t SET TBLPROPERTIES ('engine.hive.lock-enabled' = 'false')")
    _lock(metastore, user)
    user.sql(INSERT)
    assert user.ids("$db.t") == [1]


def test_the_next_address_is_tried_and_the_user_is_named(user, metastore):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        uris = f"thrift://127.0.0.1:{deaf.getsockname()[1]}, {user.settings['uri']}"
        user.but({"uri": uris, "ugi": "ada:staff"}).sql("CREATE TABLE $db.u (id INT)")
    assert _record(metastore, user, "u").owner == "ada"


def test_a_name_that_it_would_fold_is_refused(user):
    assert "lower case" in user.refusal("CREATE TABLE $db.T2 (id INT)")


def test_a_server_that_speaks_something_else_is_reported(user, postgres_server):
    assert "Kerberos" in user.through(postgres_server.port).error("list")


def test_a_parameter_fits_an_old_metastore_unless_more_is_allowed(user, metastore):
    lengths = {"fits": "x" * 4000, "long": "x" * 4001}
    pairs = ", ".join(f"'{key}' = '{value}'" for key, value in lengths.items())
    user.sql(f"ALTER TABLE $db.t SET TBLPROPERTIES ({pairs})")
    assert lengths.keys() & _record(metastore, user).parameters.keys() == {"fits"}
    user.but({"iceberg.hive.table-property-max-size": "32672"}).sql(INSERT)
    assert lengths.items() <= _record(metastore, user).parameters.items()
