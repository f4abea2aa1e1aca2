"""Lost answers, kills, and name nodes that change places."""

import signal

import pytest

from command import wait_until
from faulty_proxy import Answer, Fault, FaultyProxy
from hdfs_lake import HdfsLake
from tools.peers.hadoop.hdfs import running_hdfs
from tools.peers.loopback import free_port

ROW = b"id\n1\n"


@pytest.mark.parametrize("fault", [Fault.RESET, Fault.UNANSWERED, Answer(503, applied=True)])
def test_a_write_outlasts_a_fault_at_each_step(faulty, fault):
    faulty.data_node.fail(fault, "PUT")
    faulty.name_node.fail(fault, "PUT", "op=RENAME")
    faulty.name_node.fail(fault, "GET", "op=GETFILESTATUS")
    faulty.sql(faulty.copy_to("a.csv"))
    assert faulty.name_node.count("PUT", "op=RENAME") == faulty.data_node.count("PUT") == 2
    assert (faulty.names(), faulty.get("a.csv")) == ({"a.csv"}, ROW)


def test_a_rival_that_takes_the_name_during_a_lost_rename_keeps_it(faulty):
    def rival(request):
        if "op=RENAME" in request.path and faulty.name_node.count("PUT", "op=RENAME") == 1:
            faulty.put("a.csv", b"id\n2\n")
            return Fault.UNANSWERED
        return None

    faulty.name_node.rule(rival)
    assert "exists" in faulty.error("sql", faulty.copy_to("a.csv"))
    assert (faulty.names(), faulty.get("a.csv")) == ({"a.csv"}, b"id\n2\n")


def test_a_write_that_is_reported_as_failed_leaves_nothing(faulty):
    faulty.name_node.fail(Answer(503, applied=True), "PUT", "op=RENAME", times=None)
    assert "503" in faulty.error("sql", faulty.copy_to("a.csv"))
    assert faulty.names() == set()


def test_a_body_that_is_cut_on_its_way_gets_no_name(faulty):
    forward = faulty.data_node._server.RequestHandlerClass.forward
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("faulty_proxy._Handler.forward", lambda s, r, body: forward(s, r, body[:2]))
        assert "not all of its 5 bytes arrived" in faulty.error("sql", faulty.copy_to("a.csv"))
    assert faulty.names() == set()


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_writer_that_is_stopped_leaves_at_most_a_hidden_draft(faulty, how):
    faulty.name_node.fail(Fault.STALL, "PUT", "op=RENAME")
    with faulty.start("sql", faulty.copy_to("a.csv")) as process:
        assert wait_until(lambda: faulty.name_node.count("PUT", "op=RENAME"), process)
        process.send_signal(how)
    drafts = [name.startswith(".") for name in faulty.names()]
    assert drafts == ([True] if how == signal.SIGKILL else [])


def test_a_read_asks_for_another_data_node(faulty):
    source = faulty.put("a.csv", ROW)
    faulty.data_node.fail(Fault.CUT)
    faulty.data_node.fail(Answer(200, b"id"))
    assert faulty.sql(f"FROM '{source}'") == [{"id": 1}]
    assert faulty.name_node.count("GET", "excludedatanodes=127.0.0.1") > 0


def test_a_gateway_that_finds_nothing_does_not_mean_an_empty_folder(faulty):
    faulty.sql("CREATE TABLE db.t AS SELECT 1 AS id")
    faulty.name_node.fail(404, "GET", "LISTSTATUS", times=None)
    assert "not as WebHDFS does" in faulty.error("sql", faulty.orphan_removal())


def test_a_token_goes_only_to_a_configured_name_node(faulty):
    source = faulty.put("a.csv", ROW)
    faulty.settings["hdfs.delegation-token"] = "hush"
    with FaultyProxy(faulty.hdfs.web_urls[0]) as stranger:
        query = f"FROM 'webhdfs://{stranger.authority}{faulty.path}/a.csv'"
        assert faulty.sql(query) == [{"id": 1}]
        stranger.fail(Answer(401, headers={"www-authenticate": "Negotiate"}), times=None)
        assert "asks for a login" in faulty.error("sql", query)
    assert faulty.sql(f"FROM '{source}'") == [{"id": 1}]
    assert faulty.name_node.count(path="delegation=hush") == len(faulty.name_node.requests)
    for request in stranger.requests + faulty.data_node.requests:
        assert "hush" not in request.path
        assert "authorization" not in request.headers


def test_an_observer_is_passed_over_though_it_would_answer(lake):
    lake.settings["hdfs.endpoint.lake"] = ",".join(reversed(lake.hdfs.web_urls))
    lake.hdfs.ask("observer 1")
    try:
        lake.sql("CREATE TABLE db.t AS SELECT 1 AS id")
        assert lake.ids("db.t") == [1]
    finally:
        lake.hdfs.ask("standby 1")


def insert_while(lake, disturb):
    lake.sql("CREATE TABLE db.t (id INT)")
    del lake.settings["hdfs.retry.min-wait-ms"], lake.settings["hdfs.retry.max-wait-ms"]
    inserts = "".join(f"INSERT INTO db.t VALUES ({i});" for i in range(8))
    with lake.start("sql", inserts) as process:
        assert wait_until(lambda: any("/data/" in name for name in lake.names()), process)
        disturb()
        _, said = process.communicate()
    assert process.returncode == 0, said
    assert lake.ids("db.t") == list(range(8))


def test_commits_go_on_through_a_failover(lake):
    try:
        insert_while(lake, lambda: lake.hdfs.fail_over_to(1))
    finally:
        lake.hdfs.fail_over_to(0)


def test_each_name_node_is_named_when_none_is_active(lake):
    lake.settings["hdfs.endpoint.lake"] = f"http://127.0.0.1:{free_port()},{lake.hdfs.web_urls[1]}"
    message = lake.error("sql", lake.copy_to("a.csv"))
    assert "Connection refused" in message
    assert f"{lake.hdfs.web_urls[1]} is not active" in message


@pytest.mark.full_size
def test_commits_go_on_when_the_active_name_node_dies(tmp_path):
    with running_hdfs(data_nodes=3) as hdfs:
        insert_while(HdfsLake(tmp_path, hdfs), lambda: (hdfs.ask("stop 0"), hdfs.ask("active 1")))
