"""Ordinary work on Hadoop's mini-cluster."""

import io
import itertools
import os
import uuid

import pyarrow.parquet
import pytest
import requests

from command import Nunatak, numbered_csv, wait_until
from hdfs_lake import HdfsLake
from tools.peers.hadoop.hdfs import running_hdfs, write_site_file
from tools.serving import serving

AWKWARD = ["a b", "a+b", "a%20b", "100%", "æ雪", "q?x#y", "a;b=c", "<&amp;'\">", "a,b"]
LARGE = "SELECT i AS id, md5(i::VARCHAR) || md5((-i)::VARCHAR) AS text FROM range(600000) r(i)"


def test_load_change_maintain_and_purge(lake):
    source = lake.put("in/rows.csv", numbered_csv(range(16)))
    lake.run("load", "db.t", source, "--partition-by", "bucket(2, id)")
    lake.sql("".join(f"INSERT INTO db.t VALUES ({i}, 0, 'new');" for i in range(16, 22)))
    lake.sql("DELETE FROM db.t WHERE id = 2; CALL system.rewrite_data_files('db.t')")
    lake.put("db/t/data/stray.parquet", "stray")
    lake.sql("CALL system.expire_snapshots('db.t', older_than => now(), retain_last => 1)")
    lake.sql(lake.orphan_removal())
    live = {row["file_path"] for row in lake.sql("SELECT file_path FROM db.t.files")}
    assert {f"{lake.warehouse}/{name}" for name in lake.names() if "/data/" in name} == live
    assert "is whole" in lake.run("check", "db.t", "--deep").stderr
    assert lake.ids("db.t") == lake.ids(f"{lake.warehouse}/db/t") == [0, 1, *range(3, 22)]
    lake.sql("DROP TABLE db.t PURGE")
    assert lake.names() == {"in/rows.csv"}


def test_awkward_names_are_written_listed_and_read_as_hadoop_spells_them(lake):
    quoted = [name.replace("'", "''") for name in AWKWARD]
    lake.sql(";".join(lake.copy_to(f"{name}/{name}.csv") for name in quoted))
    assert lake.names() == {f"{name}/{name}.csv" for name in AWKWARD}
    for name in AWKWARD:  # More than a page of them.
        lake.put(f"theirs/{name}.csv", "id\n1\n")
    query = f"SELECT sum(id)::INT AS n FROM '{lake.warehouse}/**/*.csv'"
    assert lake.sql(query) == [{"n": 2 * len(AWKWARD)}]


def test_a_file_of_many_blocks_goes_in_one_request_and_is_read_in_ranges(faulty):
    faulty.sql(faulty.copy_to("large.parquet", LARGE))
    stored = faulty.get("large.parquet")
    assert len(stored) > 16 << 20
    assert [request.size for request in faulty.data_node.requests] == [len(stored)]
    assert pyarrow.parquet.read_table(io.BytesIO(stored))["id"].to_pylist() == list(range(600000))
    query = f"SELECT sum(id)::BIGINT AS n FROM '{faulty.warehouse}/large.parquet'"
    assert faulty.sql(query) == [{"n": sum(range(600000))}]
    assert sum(request.answer_size for request in faulty.data_node.requests) < len(stored) / 2


def test_nothing_is_overwritten(lake):
    lake.put("taken.csv", "theirs")
    lake.put("folder.csv/inner", "theirs")
    assert "exists" in lake.error("sql", lake.copy_to("taken.csv"))
    assert "must both be directories" in lake.error("sql", lake.copy_to("folder.csv"))
    assert lake.names() == {"taken.csv", "folder.csv/inner"}
    assert lake.get("taken.csv") == b"theirs"


def test_the_user_and_the_umask_count(lake):
    lake.settings |= {"hdfs.user": "ann", "hdfs.umask": "027"}
    lake.sql(lake.copy_to("anns.csv"))
    url = f"{lake.hdfs.web_urls[0]}/webhdfs/v1{lake.path}/anns.csv?op=GETFILESTATUS&user.name=ann"
    status = requests.get(url, timeout=60).json()["FileStatus"]
    assert (status["owner"], status["permission"]) == ("ann", "640")
    del lake.settings["hdfs.user"]
    lake.variables["HADOOP_USER_NAME"] = "bob"
    assert "Permission denied: user=bob" in lake.error("sql", f"FROM '{lake.warehouse}/anns.csv'")
    lake.hdfs.ask(f"private-folder {lake.path}/roots")
    assert "Permission denied: user=bob" in lake.error(
        "sql", lake.copy_to("roots/b.parquet", LARGE)
    )


def spellings(hdfs):
    node = hdfs.rpc_addresses[1]
    web = hdfs.web_urls[0].replace("http:", "webhdfs:")
    return ["hdfs://LAKE:8020", "hdfs://", "hdfs:", f"hdfs://{node}", "webhdfs://lake", web]


def test_a_live_file_is_no_orphan_under_any_name_of_the_cluster(lake):
    lake.sql("CREATE TABLE db.t (id INT)")
    for i, root in enumerate(spellings(lake.hdfs)):
        lake.sql(
            f"ALTER TABLE db.t SET TBLPROPERTIES "
            f"('write.data.path' = '{root}{lake.path}/db/t/data');"
            f"INSERT INTO db.t VALUES ({i})"
        )
    lake.sql("ALTER TABLE db.t UNSET TBLPROPERTIES ('write.data.path')")
    stray = lake.put("db/t/data/stray.parquet", "stray")
    removed = lake.sql(lake.orphan_removal(more=", prefix_mismatch_mode => 'DELETE'"))
    assert removed == [{"orphan_file_location": stray}]
    assert lake.ids("db.t") == list(range(6))


def test_the_root_can_be_a_warehouse(lake):
    lake.warehouse = "hdfs:///"
    (lake.folder / "catalog.db").unlink()
    space = "n" + lake.path[1:]
    lake.sql(f"CREATE NAMESPACE {space}; CREATE TABLE {space}.t AS SELECT 1 AS id")
    assert lake.ids(f"hdfs://lake/{space}/t") == [1]


def test_the_server_keeps_tables_there(lake, monkeypatch):
    monkeypatch.setenv("HADOOP_CONF_DIR", str(lake.hdfs.conf))
    place = ["--warehouse", lake.warehouse, "--catalog-uri", "sqlite:///catalog.db"]
    with serving(lake.folder, *place) as server:
        client = ["--catalog-uri", server.url, "sql"]
        Nunatak(lake.folder).run(*client, "CREATE TABLE db.t AS SELECT 1 AS id")
        assert lake.ids("db.t") == [1]
        Nunatak(lake.folder).run(*client, "DROP TABLE db.t PURGE")
    assert lake.names() == set()


def test_a_watch_waits_for_a_file_that_is_still_growing(faulty):
    faulty.put("in/a.csv", "id\n1\n")
    listings = itertools.count()

    def grow(request):
        if "/in?" in request.path and "LISTSTATUS" in request.path and next(listings) == 1:
            faulty.put("in/a.csv", "id\n1\n2\n")

    faulty.name_node.rule(grow)
    with faulty.start(
        "load", "db.t", f"{faulty.warehouse}/in", "--watch", "--every", "0.1s"
    ) as watch:
        try:
            assert wait_until(lambda: faulty.attempt("scan", "db.t").returncode == 0, watch)
        finally:
            watch.kill()
    assert faulty.ids("db.t") == [1, 2]


def test_a_neighbour_is_seen_under_another_name_of_the_cluster(lake):
    inside = f"hdfs://{lake.hdfs.rpc_addresses[0]}{lake.path}/db/t/data/u"
    lake.sql(f"CREATE TABLE db.u (id INT) TBLPROPERTIES ('write.data.path' = '{inside}')")
    lake.sql("CREATE TABLE db.t AS SELECT 1 AS id; INSERT INTO db.u VALUES (2)")
    assert "shared with db.u" in lake.error("sql", lake.orphan_removal())
    assert lake.ids("db.u") == [2]


def test_upkeep_removes_old_drafts_and_no_other_hidden_file(lake):
    lake.sql("CREATE TABLE db.t AS SELECT 1 AS id")
    name = f".{uuid.uuid4()}.nunatak-draft"
    draft = lake.put(f"db/t/data/{name}", "half")
    lake.put(f"db/t/_theirs/{name}", "half")
    lake.put("db/t/data/.theirs", "whole")
    assert lake.sql(lake.orphan_removal()) == [{"orphan_file_location": draft}]


def test_settings_stand_in_for_site_files(lake):
    lake.put("a.csv", "id\n7\n")
    del lake.variables["HADOOP_CONF_DIR"]

    def query(root):
        return f"FROM '{root}{lake.path}/a.csv'"

    assert "set hdfs.endpoint.lake to" in lake.error("sql", query("hdfs://lake"))
    assert "set hdfs.endpoint to" in lake.error("sql", query("hdfs://"))
    assert lake.sql(query(lake.hdfs.web_urls[0].replace("http:", "webhdfs:"))) == [{"id": 7}]
    lake.settings["hdfs.endpoint"] = ",".join(reversed(lake.hdfs.web_urls))
    assert lake.sql(query("hdfs://")) == lake.sql(query("hdfs://localhost:8020")) == [{"id": 7}]
    assert "set hdfs.endpoint.lake to" in lake.error("sql", query("hdfs://lake"))
    lake.settings |= {"hdfs.host": "lake", "hdfs.port": 8020}
    assert lake.sql(query("hdfs://lake")) == [{"id": 7}]
    assert "'lake:9000' is not known" in lake.error("sql", query("hdfs://lake:9000"))
    assert "asks for TLS" in lake.error("sql", query("swebhdfs://lake"))


def test_site_files_without_a_name_service(lake, tmp_path):
    lake.put("a.csv", "id\n7\n")
    lake.variables |= {
        "HADOOP_CONF_DIR": str(tmp_path),
        "PORT": lake.hdfs.web_urls[0].split(":")[2],
    }
    write_site_file(tmp_path / "core-site.xml", {"fs.defaultFS": "hdfs://localhost:9000/"})
    write_site_file(
        tmp_path / "hdfs-site.xml", {"dfs.namenode.http-address": "0.0.0.0:${env.PORT}"}
    )
    assert lake.sql(f"FROM 'hdfs://localhost:9000{lake.path}/a.csv'") == [{"id": 7}]
    (tmp_path / "hdfs-site.xml").write_text("<configuration><property>")
    assert "hdfs-site.xml is not valid XML" in lake.error("sql", f"FROM 'hdfs://{lake.path}/a.csv'")


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("hdfs.endpoint", "hdfs://lake", "hdfs.endpoint: "),
        ("hdfs.port", "many", "hdfs.port must be"),
        ("hdfs.umask", "u=rwx", "is not octal"),
    ],
)
def test_bad_settings_are_refused_at_once(lake, key, value, message):
    lake.settings[key] = value
    assert message in lake.error("sql", "SELECT 1")


def test_a_password_in_a_location_is_refused_and_not_shown(lake):
    message = lake.error("scan", "hdfs://ann:hunter2@lake/t")
    assert "HOST[:PORT]" in message
    assert "hunter2" not in message


@pytest.mark.full_size
def test_an_erasure_coded_file_is_larger_than_the_memory_that_writes_it(tmp_path):
    with running_hdfs(data_nodes=3) as hdfs:
        hdfs.ask("erasure-code XOR-2-1-1024k")
        lake = HdfsLake(tmp_path, hdfs)
        rows = "SELECT i AS id, repeat('x', 1000) AS text FROM range(1000000) r(i)"
        with lake.start("sql", lake.copy_to("a.csv", rows), "--memory", "256MB") as process:
            _, status, usage = os.wait4(process.pid, 0)
            assert status == 0, process.stderr.read()
        assert usage.ru_maxrss < 256 << 10
        query = f"SELECT sum(id)::BIGINT AS n FROM '{lake.warehouse}/a.csv'"
        assert lake.sql(query) == [{"n": sum(range(1000000))}]
