"""Through a proxy that spoils requests, nothing is lost, doubled or overwritten."""

import json
import re
import signal
from dataclasses import replace
from urllib.parse import unquote, urlsplit

import pytest

from command import numbered_csv, wait_until
from faulty_proxy import Answer, Fault
from stores import MIB, noise, parquet_bytes

PASSING = [Fault.RESET, Fault.UNANSWERED, Fault.CUT, 429, 500, 503, Answer(503, applied=True)]


def small_table(lake):
    lake.run("load", "db.t", lake.file("in.csv", numbered_csv(range(8))), "--partition-by", "part")
    lake.proxy.reset()


def large_file(lake):
    return lake.file("large.parquet", parquet_bytes(noise(11)))


def open_uploads(minio, lake):
    """MinIO lists the uploads of a whole key only."""
    keys = {urlsplit(r.path).path for r in lake.proxy.matching("POST", "uploads")}
    assert keys
    list_uploads = minio.client().list_multipart_uploads
    listings = [list_uploads(Bucket="lake", Prefix=key.removeprefix("/lake/")) for key in keys]
    return [upload for listing in listings for upload in listing.get("Uploads", [])]


def ends_a_write(request):
    if request.method == "PUT" and "content-range" in request.headers:
        return not request.headers["content-range"].endswith("*")
    return "if-none-match" in request.headers or "uploadType=multipart" in request.path


def test_work_goes_on_through_random_faults(lake):
    lake.tune({"retry.num-retries": 30, "request-timeout": 1})
    lake.proxy.fail(Fault.STALL, skip=20)
    lake.proxy.fail_at_random(PASSING, share=0.3)
    for start in (0, 16):
        source = lake.put(f"in/{start}.csv", numbered_csv(range(start, start + 16)))
        lake.run("load", "db.t", source, "--partition-by", "part")
    lake.sql(
        "MERGE INTO db.t t USING (SELECT range AS id FROM range(28, 36)) s ON t.id = s.id "
        "WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT (id, part) VALUES (s.id, 0);"
        "CALL system.rewrite_data_files('db.t', options => map('rewrite-all', 'true'));"
        "CALL system.expire_snapshots('db.t', older_than => now(), retain_last => 1)"
    )
    expected = [*range(28), *range(32, 36)]
    assert lake.ids("db.t") == expected
    assert "is whole" in lake.run("check", "db.t", "--deep").stderr
    assert len({repr(request.fault) for request in lake.proxy.spoiled()}) == len(PASSING) + 1
    lake.proxy.reset()
    assert len([name for name in lake.names() if "/data/" in name]) == 8
    table = lake.pyiceberg().load_table("db.t")
    assert sorted(table.scan().to_arrow()["id"].to_pylist()) == expected


def test_a_retried_write_knows_its_own_success(lake):
    seen = set()

    def lose_first_answer(request):
        write = (request.path, request.body[:300])
        if not ends_a_write(request) or write in seen or "content-range" in request.headers:
            return None  # The GCS emulator would append a repeated part again.
        seen.add(write)
        return Fault.UNANSWERED

    lake.proxy.rule(lose_first_answer)
    lake.run("load", "db.t", large_file(lake))
    assert len([r for r in lake.proxy.requests if r.status in (404, 409, 412)]) >= 3
    assert lake.ids("db.t") == list(range(11 * 1024))
    assert len(lake.names()) == 4


@pytest.mark.parametrize("size", ["small", "large"])
def test_a_name_that_is_taken_is_never_overwritten(lake, size):
    taken = []

    def get_there_first(request):
        text = unquote(request.path) + request.body[:500].decode(errors="replace")
        name = re.search(rf"{lake.key}/(copy/data/[\w-]+\.parquet)", text)
        if name and not taken:
            taken.append(name[1])
            lake.put(name[1], "theirs")

    source = large_file(lake) if size == "large" else lake.file("in.csv", "id\n1\n")
    lake.run("load", "db.t", source)
    before = lake.names()
    lake.proxy.rule(get_there_first)
    assert "it exists" in lake.error("copy", "db.t", "db.c", "--location", f"{lake.warehouse}/copy")
    assert lake.names() - before == set(taken)
    assert lake.get(taken[0]) == b"theirs"


def refusal(status, code):
    body = f"<Error><Code>{code}</Code><Message>no</Message></Error>"
    return Answer(status, body.encode(), {"x-ms-error-code": code})


@pytest.mark.parametrize("fault", [501, refusal(400, "NotImplemented")])
def test_a_store_without_conditions_is_asked_first(s3, fault):
    s3.proxy.rule(lambda request: fault if "if-none-match" in request.headers else None)
    s3.run("load", "db.t", s3.file("in.csv", "id\n1\n"))
    assert (len(s3.proxy.spoiled()), s3.proxy.count("HEAD")) == (1, 4)
    assert s3.ids("db.t") == [1]


def test_an_upload_that_met_a_conflict_is_not_completed_again(minio, s3):
    s3.proxy.fail(refusal(409, "ConditionalRequestConflict"), "POST", "uploadId", times=None)
    assert "refused to finish it" in s3.error("load", "db.t", large_file(s3))
    assert len(s3.proxy.spoiled()) == 1
    assert (s3.names(), open_uploads(minio, s3)) == (set(), [])


def test_azures_cause_of_a_conflict_is_shown(azure):
    azure.proxy.fail(refusal(409, "ContainerBeingDeleted"), "PUT", times=None)
    assert "409 ContainerBeingDeleted" in azure.error(
        "load", "db.t", azure.file("a.csv", "id\n1\n")
    )


@pytest.mark.parametrize("fault", [403, 503])
def test_a_failed_upload_is_aborted(minio, s3, fault):
    s3.proxy.fail(fault, "PUT", "partNumber=2", times=None)
    assert f"cannot write {s3.warehouse}/db/t/data/" in s3.error("load", "db.t", large_file(s3))
    assert len(s3.proxy.spoiled()) == (1 if fault == 403 else 8)
    assert s3.proxy.count("DELETE", "uploadId") == 1
    assert (open_uploads(minio, s3), s3.names()) == ([], set())


def test_an_interrupted_upload_is_aborted(minio, s3):
    s3.proxy.fail(Fault.STALL, "PUT", "partNumber=2")
    with s3.start("load", "db.t", large_file(s3)) as process:
        assert wait_until(s3.proxy.spoiled, process)
        assert len(open_uploads(minio, s3)) == 1
        process.send_signal(signal.SIGINT)
        assert process.wait() != 0
    assert (open_uploads(minio, s3), s3.names()) == ([], set())


def test_s3_may_fail_after_saying_200(s3):
    failure = Answer(200, b"\n  <Error><Code>InternalError</Code><Message>Oh</Message></Error>")
    s3.proxy.fail(failure, "POST", "uploadId", times=2)
    s3.run("load", "db.t", large_file(s3))
    assert s3.proxy.count("POST", "uploadId") == 3
    assert len(s3.ids("db.t")) == 11 * 1024


def test_gcs_is_sent_again_what_it_did_not_keep(gcs):
    gcs.proxy.fail(Answer(308), "PUT")
    gcs.proxy.fail(Answer(308, headers={"range": f"bytes=0-{5 * MIB - 1}"}), "PUT", skip=1)
    gcs.run("load", "db.t", large_file(gcs))
    starts = [r.headers["content-range"].partition("-")[0] for r in gcs.proxy.matching("PUT")]
    assert starts == [f"bytes {n * MIB}" for n in (0, 0, 5, 5, 10)]
    assert "is whole" in gcs.run("check", "db.t", "--deep").stderr


def test_a_store_that_is_down_commits_nothing(lake):
    small_table(lake)
    before = lake.names()
    lake.proxy.rule(
        lambda r: (
            503 if b".metadata.json" in r.body[:300] + r.path.encode() and ends_a_write(r) else None
        )
    )
    assert "(503" in lake.error("load", "db.t", "in.csv")
    assert lake.names() == before
    assert lake.ids("db.t") == list(range(8))


def test_a_range_that_is_cut_short_or_misplaced_is_not_believed(s3):
    small_table(s3)

    def shortened(answer):
        return replace(answer, body=answer.body[:-9])

    def misplaced(answer):
        return replace(answer, headers=answer.headers | {"content-range": "bytes 1-9/99999"})

    for fault in (shortened, misplaced):
        s3.proxy.fail(fault, "GET", "avro", times=2)
    assert s3.ids("db.t") == list(range(8))
    assert len(s3.proxy.spoiled()) == 4
    s3.proxy.fail(shortened, "GET", "parquet", times=None)
    assert "bytes were asked for" in s3.error("scan", "db.t")


def test_an_object_that_changes_while_it_is_read_is_refused(s3):
    s3.run("load", "db.t", large_file(s3))
    s3.proxy.fail(
        lambda a: replace(a, headers=a.headers | {"etag": "new"}), "GET", "parquet", skip=1
    )
    assert "changed while it was being read" in s3.error("scan", "db.t")


def test_a_listing_that_is_cut_short_is_not_believed(lake):
    for i in range(3):
        lake.put(f"in/{i}.csv", numbered_csv([i]))
    query = f"SELECT count(*) AS n FROM '{lake.warehouse}/in/*.csv'"

    def halved(answer):
        return replace(answer, body=answer.body[: len(answer.body) // 2])

    lake.proxy.fail(halved, "GET", "prefix=")
    assert lake.sql(query) == [{"n": 3}]
    lake.proxy.fail(halved, "GET", "prefix=", times=None)
    assert f"cannot list {lake.warehouse}/in" in lake.error("sql", query)


def test_s3_listings_must_say_how_to_go_on(s3):
    def page(rest):
        body = f"<ListBucketResult><IsTruncated>true</IsTruncated>{rest}</ListBucketResult>"
        s3.proxy.reset()
        s3.proxy.fail(Answer(200, body.encode()), "GET", times=None)
        return s3.error("scan", f"{s3.warehouse}/t")

    assert "cut short" in page("")
    assert "repeats a page" in page("<NextContinuationToken>x</NextContinuationToken>")


def test_azure_listings_go_on_past_an_empty_page_and_skip_folders(azure):
    for i in range(3):
        azure.put(f"in/{i}.csv", numbered_csv([i]))
    page = f"""<EnumerationResults><Blobs><Blob><Name>{azure.key}/in/folder.csv</Name>
        <Properties><ResourceType>directory</ResourceType></Properties></Blob></Blobs>
        <NextMarker>{azure.key}/in/0.csv</NextMarker></EnumerationResults>"""
    azure.proxy.fail(Answer(200, page.encode()), "GET", "comp=list")
    rows = azure.sql(f"SELECT id FROM '{azure.warehouse}/in/*.csv'")
    assert rows == [{"id": 1}, {"id": 2}]


def test_what_a_batch_leaves_is_removed_one_by_one(lake):
    small_table(lake)
    lake.proxy.fail(Answer(400, json.dumps({}).encode()), "POST", "delete|batch", times=None)
    lake.proxy.fail(403, "DELETE", "part(=|%3D)3", times=None)
    done = lake.attempt("sql", "DROP TABLE db.t PURGE")
    assert "1 of 8 files could not be deleted" in done.stderr
    assert [name.split("/")[3] for name in lake.names() if "/data/" in name] == ["part=3"]
