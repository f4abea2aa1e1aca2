"""Stand-ins for services whose rules are their own: Iceberg Java's server, behind each rule."""

import json
import shutil
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from rest_lake import COMMIT, answer, error

CREATE = r"/tables$"
EXPIRE = "CALL system.expire_snapshots('t', older_than => TIMESTAMP '2100-01-01')"


def refusing(lake, refusal, test):
    """Refuses each request for which `test(request, its JSON)` holds."""

    def choose(request):
        body = json.loads(request.body) if request.body.startswith(b"{") else {}
        return refusal if test(request, body) else None

    lake.proxy.rule(choose)


def updates(body, action):
    return [one for one in body.get("updates", []) if one["action"] == action]


@pytest.fixture
def unstaged(lake):
    refusal = error(400, "BadRequestException", "Stage-create is currently not supported")
    refusing(lake, refusal, lambda _, body: body.get("stage-create"))
    return lake


def test_where_staging_is_refused_a_table_is_created_and_then_written(unstaged):
    lake = unstaged
    lake.sql("CREATE TABLE t PARTITIONED BY (id) AS SELECT 1 AS id; CREATE TABLE empty (id INT)")
    assert (lake.peer_ids(), lake.peer_ids("empty")) == ([1], [])
    assert "already exists" in lake.error(*lake.script("CREATE TABLE empty (other INT)"))
    told = lake.attempt("doctor", "--scratch", f"{lake.space}.x").stdout.decode()
    assert "works    commit rows" in told, told
    assert "cannot stage" in told


def test_a_dry_run_creates_nothing_where_staging_is_refused(unstaged):
    lake = unstaged
    told = lake.text("load", f"{lake.space}.t", lake.file("a.csv", "id\n1\n"), "--dry-run")
    assert "id long" in told
    assert lake.peer.list_tables(lake.space) == []


def test_a_guess_at_a_type_is_still_put_right_where_staging_is_refused(unstaged):
    lake = unstaged
    rows = "".join(f"{i},{i}\n" for i in range(600_000))
    lake.run("load", f"{lake.space}.t", lake.file("a.csv", f"id,code\n{rows}-1,x\n{rows}"))
    assert lake.sql("SELECT count(*) AS n, max(code) AS c FROM t") == [{"n": 1_200_001, "c": "x"}]


@pytest.mark.parametrize("name", ["{}.t", "{}_missing.t"])
def test_the_doctor_does_not_blame_the_uri_for_a_bad_scratch_table(one_row, name):
    told = one_row.attempt("doctor", "--scratch", name.format(one_row.space)).stdout.decode()
    assert "fails    create a table" in told
    assert "check uri" not in told


def test_a_catalog_that_needs_a_location_gets_one_below_the_namespaces(unstaged, tmp_path):
    lake = unstaged
    refusal = error(400, "InvalidInputException", "Location information cannot be null")
    refusing(lake, refusal, lambda _, body: "schema" in body and not body.get("location"))
    lake.sql(f"ALTER NAMESPACE {lake.space} SET PROPERTIES ('location' = 'file://{tmp_path}/n')")
    lake.sql("CREATE TABLE t AS SELECT 1 AS id")
    assert lake.peer_ids() == [1]
    assert lake.table().location().startswith(f"file://{tmp_path}/n/t-")


def test_a_catalog_that_chooses_every_location_is_sent_none_twice(lake):
    refusal = error(403, "ForbiddenException", "Setting a table's location is not allowed")
    refusing(lake, refusal, lambda _, body: updates(body, "set-location"))
    lake.attempt(*lake.script("CREATE TABLE t AS SELECT 1 AS id"))
    first, second = (json.loads(one.body) for one in lake.proxy.matching("POST", COMMIT)[:2])
    assert second["updates"] == [one for one in first["updates"] if one["action"] != "set-location"]


@pytest.mark.parametrize(
    "script",
    [
        "ALTER TABLE t SET TBLPROPERTIES ('forbidden' = '1')",
        "CREATE TABLE u TBLPROPERTIES ('forbidden' = '1') AS SELECT 1 AS id",
    ],
)
def test_a_409_that_no_other_commit_explains_is_reported(one_row, script):
    refusal = error(409, "FailedToSetProperties", "that property is not allowed")
    refusing(one_row, refusal, lambda request, _: b"forbidden" in request.body)
    said = one_row.error(*one_row.script(script))
    assert "that property is not allowed" in said
    assert "already exists" not in said
    assert one_row.proxy.count("POST") <= 5


def test_a_409_of_a_busy_catalog_passes(one_row):
    one_row.proxy.fail(error(409, "CommitFailedException"), "POST", COMMIT, times=3)
    one_row.sql("INSERT INTO t VALUES (2)")
    assert one_row.peer_ids() == [1, 2]


def test_a_catalog_with_nothing_to_vend_is_asked_once(one_row):
    refusal = error(400, "IllegalArgumentException", "Credential vending was requested, in vain")
    refusing(
        one_row,
        refusal,
        lambda request, _: (
            "/tables" in request.path and "x-iceberg-access-delegation" in request.headers
        ),
    )
    one_row.sql("INSERT INTO t VALUES (2); CREATE TABLE u AS FROM t")
    assert one_row.peer_ids("u") == [1, 2]
    assert len([one for one in one_row.proxy.spoiled() if one.method != "HEAD"]) == 1


def test_a_catalog_that_drops_only_with_purge_is_never_asked_to_unbidden(one_row):
    refusal = error(400, "BadRequestException", "Tables are dropped only with purge enabled")
    refusing(one_row, refusal, lambda request, _: "purgeRequested=false" in request.path)
    assert "PURGE deletes them too" in one_row.error(*one_row.script("DROP TABLE t"))
    assert one_row.peer_ids() == [1]
    one_row.sql("DROP TABLE t PURGE")
    assert one_row.peer.list_tables(one_row.space) == []


def test_an_old_server_expires_snapshots_one_by_one_and_keeps_its_schemas(one_row):
    lake = one_row
    lake.rival("ALTER TABLE t ADD COLUMN a INT; ALTER TABLE t DROP COLUMN a")
    lake.rival(
        "ALTER TABLE t ADD COLUMN b INT; INSERT INTO t (id) VALUES (2); DELETE FROM t WHERE id = 1"
    )
    lake.configure(defaults={}, overrides={})
    refusing(
        lake,
        error(400, "IllegalArgumentException", "Expected one snapshot id"),
        lambda _, body: any(
            len(one["snapshot-ids"]) > 1 for one in updates(body, "remove-snapshots")
        ),
    )
    refusal = error(400, "IllegalArgumentException", "Cannot convert the action remove-schemas")
    refusing(lake, refusal, lambda _, body: updates(body, "remove-schemas"))
    lake.sql(EXPIRE.replace(")", ", clean_expired_metadata => true)"))
    assert len(lake.table().snapshots()) == 1
    assert "Held" in lake.text("maintain", f"{lake.space}.t")
    assert lake.peer_ids() == [2]


def test_rights_on_one_namespace_are_enough_for_upkeep(one_row):
    lake = one_row
    lake.rival("INSERT OVERWRITE t VALUES (2)")
    refusing(
        lake,
        error(403, "ForbiddenException"),
        lambda request, _: "/namespaces?" in request.path and "parent=" not in request.path,
    )
    lake.sql(EXPIRE)
    assert len([path for path in lake.files() if path.suffix == ".parquet"]) == 1
    assert f"{lake.space}.t" in lake.text("maintain", lake.space)


def test_maintain_passes_over_a_listed_table_of_another_kind(one_row):
    names = [{"namespace": [one_row.space], "name": name} for name in ("hive", "t")]
    one_row.proxy.fail(answer({"identifiers": names}), "GET", r"/tables\?", times=None)
    assert one_row.text("maintain", one_row.space) == f"{one_row.space}.t: nothing to do\n"


def test_the_record_of_loads_outlasts_a_service_that_deletes_all_it_does_not_know(lake):
    def load(number):
        lake.file(f"{number}.csv", f"id\n{number}\n")
        lake.run("load", f"{lake.space}.t", "*.csv", "--once")

    for number in (1, 2, 3):
        load(number)
        lake.rival(f"INSERT INTO t VALUES ({10 * number}); INSERT INTO t VALUES ({100 * number})")
        table = lake.table()
        old = [snapshot.snapshot_id for snapshot in table.snapshots()]
        old.remove(table.current_snapshot().snapshot_id)
        table.maintenance.expire_snapshots().by_ids(old).commit()
        home = Path(urlsplit(table.location()).path)
        shutil.rmtree(home / "_loaded")
        for path in home.rglob("*.metadata.json"):
            if not table.metadata_location.endswith(path.name):
                path.unlink()
    load(4)
    assert lake.peer_ids() == [1, 2, 3, 4, 10, 20, 30, 100, 200, 300]
    assert lake.json("check", f"{lake.space}.t") == []
    assert len([key for key in lake.table().properties if key.startswith("nunatak.loaded")]) < 8
