"""Ordinary work on each store, beside PyIceberg."""

import gzip
import time

import pyarrow as pa
import pytest

from command import numbered_csv, wait_until
from stores import MIB, noise, parquet_bytes

AWKWARD = ["a b", "a+b", "a%20b", "100%", "æ雪", "q?x#y", "<&amp;'\">", "&#xA;"]
MERGE = """
    MERGE INTO db.t t USING (VALUES (1, 1, 'new'), (2, 2, NULL), (40, 0, 'new')) s(id, part, text)
    ON t.id = s.id WHEN MATCHED AND s.text IS NULL THEN DELETE
    WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *
"""


def wait_for_the_next_second():
    time.sleep(1)  # An orphan is younger than its table, and a store tells only whole seconds.


def texts(rows):
    return dict(zip(rows["id"].to_pylist(), rows["text"].to_pylist(), strict=True))


def test_load_merge_maintain_and_check(lake):
    source = lake.put("in/rows.csv", numbered_csv(range(16)))
    lake.run("load", "db.t", source, "--partition-by", "bucket(2, id)")
    inserts = "".join(f"INSERT INTO db.t VALUES ({i}, {i % 8}, 'row {i}');" for i in range(16, 28))
    on_read = "ALTER TABLE db.t SET TBLPROPERTIES ('write.merge.mode' = 'merge-on-read');"
    lake.sql(on_read + inserts + MERGE)
    expected = {i: f"row {i}" for i in range(28) if i != 2} | {1: "new", 40: "new"}
    assert texts(lake.pyiceberg().load_table("db.t").scan().to_arrow()) == expected

    assert "rewrite_data_files" in lake.text("maintain")
    wait_for_the_next_second()
    lake.put("db/t/data/stray.parquet", "stray")
    lake.proxy.reset()
    lake.sql("CALL system.expire_snapshots('db.t', older_than => now(), retain_last => 1)")
    # A batch each for data files, manifests and lists. The one delete file goes alone.
    assert (lake.proxy.count("POST", "delete|batch"), lake.proxy.count("DELETE")) == (3, 1)
    lake.remove_orphans()
    live = {row["file_path"] for row in lake.sql("SELECT file_path FROM db.t.files")}
    assert {f"{lake.warehouse}/{name}" for name in lake.names() if "/data/" in name} == live
    assert "is whole" in lake.run("check", "db.t", "--deep").stderr
    assert texts(lake.arrow("scan", "db.t")) == expected
    assert texts(lake.pyiceberg().load_table("db.t").scan().to_arrow()) == expected

    lake.store.files.delete_file("lake" + min(live).removeprefix(lake.store.root))
    assert min(live) in lake.attempt("check", "db.t").stdout.decode()
    assert min(live) in lake.error("scan", "db.t")


def test_shares_a_table_that_pyiceberg_made(lake):
    catalog = lake.pyiceberg()
    catalog.create_namespace("db")
    rows = pa.table({"id": range(len(AWKWARD)), "text": AWKWARD})
    table = catalog.create_table("db.t", rows.schema)
    table.update_spec().add_identity("text").commit()
    table.append(rows)
    assert texts(lake.arrow("scan", "db.t")) == texts(rows)
    lake.sql("INSERT INTO db.t SELECT id + 100, text FROM db.t")
    lake.remove_orphans()
    assert texts(table.refresh().scan().to_arrow()) == texts(rows) | {
        100 + i: text for i, text in enumerate(AWKWARD)
    }


def test_awkward_keys_are_listed_read_and_removed(lake):
    taken = f"'nunatak.taken-folders' = '{lake.warehouse}/outside,{lake.warehouse}/db/t'"
    lake.sql(f"CREATE NAMESPACE db; CREATE TABLE db.t (id long) TBLPROPERTIES ({taken})")
    wait_for_the_next_second()
    for i, name in enumerate(AWKWARD):
        lake.put(f"outside/{name}/{name}.parquet", parquet_bytes(pa.table({"id": [i]})))
        lake.put(f"db/t/data/{name}", "")
    lake.put("outside-too/more.parquet", "not below the folder")
    lake.sql(f"CALL system.add_files('db.t', '`parquet`.`{lake.warehouse}/outside`')")
    assert lake.ids("db.t") == list(range(len(AWKWARD)))
    lake.remove_orphans()
    assert not [name for name in lake.names() if name.startswith("db/t/data/")]
    lake.sql("DROP TABLE db.t PURGE")
    assert lake.names() == {"outside-too/more.parquet"}


@pytest.mark.parametrize("memory", ["1GB", "16MB"])
def test_a_large_file_goes_in_parts(lake, memory):
    rows = noise(11)
    lake.run("load", "db.t", lake.file("in.parquet", parquet_bytes(rows)), "--memory", memory)
    assert [r.size for r in lake.proxy.requests if r.size > 2 * MIB] == [5 * MIB] * 2
    assert lake.pyiceberg().load_table("db.t").scan().to_arrow().cast(rows.schema) == rows
    assert lake.arrow("scan", "db.t", "--memory", memory).cast(rows.schema) == rows


def test_queries_read_the_objects_that_they_name(lake):
    parquet = lake.put("in/a/b/x.parquet", parquet_bytes(noise(2)))
    lake.put("in/y.csv.gz", gzip.compress(numbered_csv(range(5)).encode()))
    lake.put("in/a/z.csv.gz", gzip.compress(numbered_csv([10]).encode()))
    assert lake.sql(
        f"SELECT (SELECT sum(octet_length(noise))::int FROM '{parquet}') AS bytes,"
        f" (SELECT sum(id)::int FROM '{lake.warehouse}/in/*.csv.gz') AS top,"
        f" (SELECT sum(id)::int FROM read_csv('{lake.warehouse}/in/**/*.gz')) AS every"
    ) == [{"bytes": 2 * MIB, "top": 10, "every": 20}]
    missing = f"{lake.warehouse}/in/missing.csv"
    assert f"cannot read {missing}" in lake.error("sql", f"FROM '{missing}'")


def test_tables_are_copied_both_ways_and_opened_by_location(s3):
    s3.sql(
        "CREATE NAMESPACE db; CREATE TABLE db.t PARTITIONED BY (bucket(4, id)) TBLPROPERTIES "
        "('format-version' = '3', 'write.delete.mode' = 'merge-on-read') "
        "AS SELECT range AS id FROM range(40); DELETE FROM db.t WHERE id % 2 = 1"
    )
    s3.run("copy", "db.t", "db.here", "--location", "here")
    s3.run("copy", "db.here", "db.back")
    for file in (s3.folder / "here").glob("**/*.*"):
        s3.put(f"by-hand/{file.relative_to(s3.folder / 'here')}", file.read_bytes())
    evens = list(range(0, 40, 2))
    assert s3.ids("db.here") == s3.ids("db.back") == evens
    assert s3.ids(f"{s3.warehouse}/by-hand", "--moved") == evens
    assert "add --moved" in s3.run("scan", f"{s3.warehouse}/by-hand").stderr
    location = s3.sql("SELECT file FROM db.t.metadata_log_entries")[-1]["file"]
    done = s3.run("scan", location.replace("s3:", "s3a:").rpartition("/metadata/")[0], "--count")
    assert (done.stdout.split()[-1], done.stderr) == (b"20", "")


def table_in_two_spellings(lake, other):
    lake.sql(
        f"CREATE NAMESPACE db; CREATE TABLE db.t LOCATION '{lake.warehouse}/t' "
        f"TBLPROPERTIES ('write.data.path' = '{other}/t/data') AS SELECT 1::long AS id;"
        "ALTER TABLE db.t UNSET TBLPROPERTIES ('write.data.path'); INSERT INTO db.t VALUES (2)"
    )


def test_orphan_removal_knows_s3a_for_s3(s3):
    table_in_two_spellings(s3, s3.warehouse.replace("s3:", "s3a:"))
    before = s3.names()
    wait_for_the_next_second()
    s3.put("t/data/stray.parquet", "stray")
    s3.remove_orphans()
    assert s3.names() == before
    assert s3.ids("db.t") == [1, 2]


def test_azure_locations_name_their_account(azure):
    azure.warehouse = f"abfss://lake@account.dfs.core.windows.net/{azure.key}"
    azure.forget("account-name")
    table_in_two_spellings(azure, f"wasbs://lake@account.blob.core.windows.net/{azure.key}")
    azure.remove_orphans()
    assert azure.ids("db.t") == [1, 2]


def test_local_work_makes_no_request(s3):
    s3.warehouse = "local"
    s3.forget("access-key")
    s3.run("load", "db.t", s3.file("in.csv", numbered_csv(range(3))))
    s3.sql("DELETE FROM db.t WHERE id = 1")
    assert s3.ids("db.t") == [0, 2]
    assert s3.proxy.requests == []


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("viewfs://cluster/t", "'viewfs:' storage is not supported"),
        ("oss://bucket/t", "'oss:' storage is not supported"),
        ("s3://user:hunter2@lake/t", "must begin with s3://BUCKET"),
        ("s3:///t", "must begin with s3://BUCKET"),
        ("s3://lake/a/../t.metadata.json", "cannot name an object"),
        (f"s3://lake/{'x' * 1024}.metadata.json", "1 to 1024 bytes"),
    ],
    ids=range(6),
)
def test_bad_locations_are_refused_without_a_request(s3, target, message):
    error = s3.error("scan", target)
    assert message in error
    assert "hunter2" not in error
    assert s3.proxy.requests == []


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("client.access-key-id", "x", "so client.secret-access-key must be too"),
        ("s3.endpoint", "ftp://127.0.0.1", "s3.endpoint: a URL must begin with http"),
        ("gcs.request-timeout", "soon", "gcs.request-timeout must be a number"),
        ("s3.multipart.part-size-bytes", "1000", "must be a number from 5242880"),
        ("adls.account-key", "hunter2!", "is not base64"),
        ("adls.client-secret", "hunter2", "so adls.client-id must be too"),
    ],
    ids=range(6),
)
def test_bad_settings_are_refused_at_once(s3, key, value, message):
    s3.settings[key] = value
    error = s3.attempt("list").stderr
    assert message in error
    assert "hunter2" not in error


def test_a_missing_bucket_is_named(lake):
    lake.warehouse = lake.warehouse.replace("//lake", "//absent")
    assert lake.warehouse in lake.error("load", "db.t", lake.file("in.csv", "id\n1\n"))


def test_nothing_is_deleted_where_deletes_are_turned_off(s3):
    s3.sql("CREATE NAMESPACE db; CREATE TABLE db.t AS SELECT 1 AS id; DELETE FROM db.t")
    names = s3.names()
    s3.tune({"delete-enabled": "false"})
    s3.sql("CALL system.expire_snapshots('db.t', TIMESTAMP '2100-01-01')")
    assert "s3.delete-enabled" in s3.error("sql", "DROP TABLE db.t PURGE")
    assert s3.names() > names


def test_copy_writes_objects_and_replaces_none(lake):
    rows = "(SELECT range AS id, range % 2 AS k FROM range(4))"
    file, folder = f"{lake.store.root}/out/a.csv", f"{lake.store.root}/parts"
    for copy in (f"TO '{file}'", f"TO '{folder}' (FORMAT parquet, PARTITION_BY k)"):
        lake.sql(f"COPY {rows} {copy}")
        assert "already" in lake.error("sql", f"COPY (SELECT 9 AS id, 9 AS k) {copy}")
    lake.sql(f"CALL system.snapshot('parquet.`{folder}`', 't')")
    for source in (f"'{file}'", "t"):
        assert lake.sql(f"FROM {source} ORDER BY id") == lake.sql(f"FROM {rows}")


@pytest.mark.parametrize("deletes", ["true", "false"])
def test_an_object_is_tagged_before_it_is_deleted(minio, s3, deletes):
    s3.tune({"write.tags.team": "a b", "delete.tags.gone": "yes", "delete-enabled": deletes})
    s3.run("load", "db.t", s3.file("in.csv", "id\n1\n"))
    s3.sql("INSERT OVERWRITE db.t SELECT 2")
    [live] = [row["file_path"] for row in s3.sql("SELECT file_path FROM db.t.files")]
    files = {f"{s3.warehouse}/{name}" for name in s3.names() if name.endswith(".parquet")}
    [old] = files - {live}
    s3.sql("CALL system.expire_snapshots('db.t', older_than => now(), retain_last => 1)")

    def tags(location):
        key = location.removeprefix("s3://lake/")
        found = minio.client().get_object_tagging(Bucket="lake", Key=key)["TagSet"]
        return {tag["Key"]: tag["Value"] for tag in found}

    assert tags(live) == {"team": "a b"}
    if deletes == "true":
        asked = s3.proxy.matching(path=old.rpartition("/")[2])
        assert [request.method for request in asked[-3:]] == ["GET", "PUT", "DELETE"]
        assert old.removeprefix(f"{s3.warehouse}/") not in s3.names()
    else:
        assert tags(old) == {"team": "a b", "gone": "yes"}
        assert s3.proxy.count("DELETE") == s3.proxy.count("POST", "delete") == 0


def test_watch_waits_for_a_file_in_azure_to_stop_growing(azure):
    """ADLS shows a file at each flush. Here each of the first looks finds it longer."""
    looks = []

    def grow(request):
        if "comp=list" in request.path and "%2Fin%2F" in request.path and len(looks) < 2:
            looks.append(azure.put("in/a.csv", "id\n" + "1\n" * (len(looks) + 1)))

    azure.put("in/a.csv", "id\n")
    azure.proxy.rule(grow)
    source = f"{azure.warehouse}/in"
    with azure.start("load", "db.t", source, "--watch", "--every", "1s") as process:
        try:
            assert wait_until(lambda: azure.attempt("scan", "db.t").returncode == 0, process)
        finally:
            process.terminate()
    assert azure.ids("db.t") == [1, 1]
