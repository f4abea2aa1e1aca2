import re
import sqlite3
import time
from contextlib import closing

from command import Nunatak, leave_orphan
from served import eventually, path_of, served

# Any maintenance at all would expire these tables' history.
EAGER = "'history.expire.max-snapshot-age-ms' = '1', 'maintenance.allow-short-retention' = 'true'"
OFTEN = ("--maintain-every", "0.1s")


def _make_tables(folder, **enabled):
    script = "CREATE NAMESPACE db;"
    for name, setting in enabled.items():
        more = f", 'maintenance.enabled' = '{setting}'" if setting else ""
        script += f"CREATE TABLE db.{name} (id long) TBLPROPERTIES ({EAGER}{more});"
        script += "".join(f"INSERT INTO db.{name} VALUES ({i});" for i in range(5))
    Nunatak(folder).run("sql", script)


def _wait_for_rounds(server, count=2):
    def rounds():
        found = re.search(
            r"^nunatak_maintenance_rounds_total (\d+)", server.send("GET", "/metrics").text, re.M
        )
        return int(found[1]) if found else 0

    goal = rounds() + count
    eventually(lambda: rounds() >= goal)


def _snapshots(server, name):
    return len(server.metadata(f"db.{name}")["snapshots"])


def test_it_is_off_until_a_property_or_the_flag_turns_it_on(tmp_path):
    _make_tables(tmp_path, usual=None, willing="true", unwilling="false")
    with served(tmp_path, *OFTEN) as server:
        eventually(lambda: _snapshots(server, "willing") == 1)
        _wait_for_rounds(server)
        assert _snapshots(server, "usual") == _snapshots(server, "unwilling") == 5
    with served(tmp_path, "--maintain", *OFTEN) as server:
        eventually(lambda: _snapshots(server, "usual") == 1)
        _wait_for_rounds(server)
        assert _snapshots(server, "unwilling") == 5
        assert server.local.ids("db.usual") == list(range(5))
        runs = server.ok("GET", "/api/namespaces/db/tables/usual/maintenance")["runs"]
        steps = {step["action"] for run in runs for step in run["detail"]["steps"]}
        assert steps == {"rewrite_data_files", "expire_snapshots"}


def test_a_requested_run_removes_orphans_only_from_a_table_that_is_maintained(tmp_path):
    _make_tables(tmp_path, t=None)
    orphan = leave_orphan(tmp_path / "warehouse/db/t")
    Nunatak(tmp_path).age(days=4)
    maintenance = "/api/namespaces/db/tables/t/maintenance"
    with served(tmp_path) as server:
        assert server.ok("POST", maintenance)["steps"]
        assert orphan.exists()
        server.local.run(
            "sql", "ALTER TABLE db.t SET TBLPROPERTIES ('maintenance.enabled' = 'true')"
        )
        server.ok("POST", maintenance)
        assert not orphan.exists()


def test_a_table_is_left_to_the_holder_of_its_lease_until_that_ends(tmp_path):
    _make_tables(tmp_path, t="true")
    Nunatak(tmp_path).run("access", "list")

    def lease_until(seconds):
        with closing(sqlite3.connect(tmp_path / "warehouse" / "catalog.db.server")) as state, state:
            lease = "REPLACE INTO nunatak_leases VALUES ('default', 'db.t', 'a replica', ?, 0, 0)"
            state.execute(lease, [int(seconds * 1000)])

    lease_until(time.time() + 3600)
    with served(tmp_path, *OFTEN) as server:
        _wait_for_rounds(server)
        server.refused(409, "POST", "/api/namespaces/db/tables/t/maintenance")
        assert _snapshots(server, "t") == 5
        lease_until(time.time() - 1)
        eventually(lambda: _snapshots(server, "t") == 1)


def test_a_borrowed_table_loses_no_file_to_the_server_or_its_clients(tmp_path):
    (tmp_path / "source").mkdir()
    source = Nunatak(tmp_path / "source")
    _make_tables(source.folder, t="true")
    Nunatak(tmp_path).run("register-all", source.warehouse)
    files = source.stored_files()
    with served(tmp_path, "--allow-location", source.warehouse, *OFTEN) as server:
        _wait_for_rounds(server)
        client = ("--catalog-uri", server.url)
        server.refused(403, "DELETE", path_of("db.t") + "?purgeRequested=true")
        assert "nunatak adopt" in server.local.error("sql", "DROP TABLE db.t PURGE", *client)
        assert source.stored_files() >= files

        server.local.run("adopt", "db.t", *client)
        eventually(lambda: not source.stored_files() >= files)
        assert server.local.ids("db.t", *client) == list(range(5))
