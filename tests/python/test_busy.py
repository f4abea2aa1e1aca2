"""A change of rows that another writer overtakes is made again, with the same rows."""

import pyarrow as pa
import pytest

from nunatak.exceptions import CommitFailedException

ROWS = pa.table({"id": [1, 99], "text": ["new", "new"]})


def once():
    return pa.RecordBatchReader.from_batches(ROWS.schema, ROWS.to_batches(1))


def texts(table):
    rows = table.refresh().scan("id IN (1, 2, 99)").to_arrow().to_pylist()
    return {row["id"]: row["text"] for row in rows}


@pytest.fixture
def stale(lake, numbers):
    behind = lake.load_table("db.numbers")
    numbers.update({"text": "rival"}, "id < 3")
    return behind


@pytest.mark.parametrize("rows", [lambda: ROWS, once])
def test_an_upsert(stale, rows):
    result = stale.upsert(rows(), ["id"])
    assert (result.rows_updated, result.rows_inserted) == (1, 1)
    assert texts(stale) == {1: "new", 2: "rival", 99: "new"}


def test_an_overwrite(stale):
    assert stale.overwrite(once(), "id = 1").rows_deleted == 1
    assert texts(stale) == {1: "new", 2: "rival", 99: "new"}


def test_a_delete_after_its_snapshot_has_expired(lake, stale):
    lake.sql("CALL system.expire_snapshots('db.numbers', now() + INTERVAL 1 DAY)")
    assert stale.delete("id = 1").rows_deleted == 1
    assert texts(stale) == {2: "rival"}


def test_a_change_that_matches_only_a_newer_row(lake, numbers):
    lake.sql("INSERT INTO db.numbers (id, text) VALUES (99, 'rival')")
    assert numbers.delete("id = 99").rows_deleted == 1
    assert 99 not in texts(numbers)


def test_an_append_after_a_column_was_rewritten(lake, numbers):
    lake.sql("ALTER TABLE db.numbers REWRITE COLUMN text AS string")
    numbers.append(ROWS.slice(1))
    assert texts(numbers)[99] == "new"


@pytest.mark.parametrize("form", ["'{}/in*.csv'", "read_csv('{}/in*.csv')"])
def test_a_file_that_arrives_meanwhile_is_not_read(lake, numbers, tmp_path, form):
    (tmp_path / "in1.csv").write_text("id\n1\n")

    def batches():
        yield from ROWS.to_batches()
        numbers.update({"text": "rival"}, "id < 3")
        (tmp_path / "in2.csv").write_text("id\n2\n")

    source = pa.RecordBatchReader.from_batches(ROWS.schema, batches())
    ids = f"FROM {form.format(tmp_path)} UNION SELECT id FROM source"
    lake.sql(f"DELETE FROM db.numbers WHERE id IN ({ids})", source=source)
    assert texts(numbers) == {2: "rival"}


def test_a_statement_that_reads_a_stream(lake, numbers):
    def batches():
        yield from ROWS.to_batches()
        numbers.update({"text": "rival"}, "id < 3")

    source = pa.RecordBatchReader.from_batches(ROWS.schema, batches())
    lake.sql(
        "MERGE INTO db.numbers t USING source s ON t.id = s.id "
        "WHEN MATCHED THEN UPDATE SET text = t.text || s.text WHEN NOT MATCHED THEN INSERT *",
        source=source,
    )
    assert texts(numbers) == {1: "rivalnew", 2: "rival", 99: "new"}


@pytest.mark.parametrize("form", ["'{}'", "read_csv('{}')"])
def test_a_file_that_has_changed_is_not_read_again(lake, numbers, tmp_path, form):
    kept = tmp_path / "kept.csv"
    kept.write_text("id\n1\n2\n")

    def batches():
        yield from ROWS.to_batches()
        numbers.update({"text": "rival"}, "id < 3")
        (tmp_path / "next.csv").write_text("id\n1\n")
        (tmp_path / "next.csv").replace(kept)

    source = pa.RecordBatchReader.from_batches(ROWS.schema, batches())
    ids = f"FROM {form.format(kept)} UNION SELECT id FROM source"
    with pytest.raises(CommitFailedException, match=r"kept\.csv"):
        lake.sql(f"DELETE FROM db.numbers WHERE id NOT IN ({ids})", source=source)
    assert numbers.refresh().scan().count() == 40


def test_a_transaction_reports_it(stale):
    with pytest.raises(CommitFailedException), stale.transaction() as transaction:
        transaction.delete("id = 1")
    assert texts(stale) == {1: "rival", 2: "rival"}
