import gc
import weakref
from datetime import UTC, date, datetime
from decimal import Decimal

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from nunatak.exceptions import NotFoundError, ValidationError


def test_parameters_stay_values(lake):
    values = [
        "'; DROP TABLE x; --",
        2**63 - 1,
        0.1,
        Decimal("-0.10"),
        10**37 + 1,
        b"\0",
        None,
        True,
    ]
    values += [
        date(2024, 2, 29),
        datetime(2024, 1, 1, 1, 2, 3, 4),
        datetime(2024, 1, 1, tzinfo=UTC),
    ]
    columns = ", ".join(f"? AS c{i}" for i in range(len(values)))
    assert list(lake.sql(f"SELECT {columns}", values).to_pylist()[0].values()) == values


def test_a_merge_reads_the_callers_frame(lake, numbers):
    fixes = pd.DataFrame({"id": [1, 99], "text": ["one", "new"]})  # noqa: F841
    done = lake.sql(
        "MERGE INTO db.numbers t USING fixes f ON t.id = f.id "
        "WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"
    )
    assert (done.rows_updated, done.rows_inserted) == (1, 1)
    assert sorted(row["text"] for row in numbers.refresh().scan("id IN (1, 99)")) == ["new", "one"]


@pytest.mark.parametrize(
    "make",
    [
        lambda: pl.DataFrame({"n": [1, 2, 3]}),
        lambda: pa.table({"n": [1, 2, 3]}).to_reader(1),
        lambda: duckdb.sql("SELECT unnest([1, 2, 3]) AS n"),
    ],
)
def test_a_frame_may_be_scanned_twice(lake, make):
    query = "SELECT count(*) AS pairs FROM f a, f b WHERE a.n < b.n"
    assert pl.DataFrame(lake.sql(query, f=make())).item() == 3


def test_a_table_hides_a_variable_but_not_a_keyword(lake, numbers):
    lake.sql("USE db")
    one = pa.table({"id": [7]})
    numbers = one  # noqa: F841
    assert lake.sql("SELECT count(*) AS n FROM numbers").to_pylist() == [{"n": 40}]
    assert lake.sql("SELECT count(*) AS n FROM numbers", numbers=one).to_pylist() == [{"n": 1}]


def test_a_stored_view_cannot_hold_a_frame(lake):
    with pytest.raises(NotFoundError, match="rows"):
        lake.sql("CREATE VIEW db.v AS SELECT * FROM rows", rows=pa.table({"n": [1]}))


def test_a_frame_does_not_hide_a_table_from_a_stored_view(lake, numbers):
    lake.sql("USE db; CREATE VIEW v AS FROM numbers")
    text = "SELECT (SELECT count(*) FROM numbers) AS frame, (SELECT count(*) FROM v) AS stored"
    assert lake.sql(text, numbers=pa.table({"id": [7]})).to_pylist() == [{"frame": 1, "stored": 40}]


def test_a_script_stops_at_a_query_that_fails(lake, numbers):
    with pytest.raises(ValidationError, match="too few"):
        lake.sql("SELECT error('too few') FROM db.numbers; DELETE FROM db.numbers")
    assert lake.sql("SELECT 1; SELECT count(*) AS n FROM db.numbers;;").to_pylist() == [{"n": 40}]


def test_a_frame_is_let_go_after_its_statement(lake):
    frame = pd.DataFrame({"n": [1]})
    alive = weakref.ref(frame)
    lake.sql("CREATE TABLE db.t AS SELECT * FROM given", given=frame)
    del frame
    locals()
    gc.collect()
    assert alive() is None


def test_rows_are_shown_without_being_used_up_and_are_read_once(lake, numbers):
    result = lake.sql("SELECT id FROM db.numbers ORDER BY id")
    assert repr(result).splitlines()[:4] == ["id", "long", "----", "0"]
    assert result._repr_html_().count("<tr>") == 13
    assert duckdb.sql("SELECT count(*) FROM result").fetchall() == [(40,)]
    with pytest.raises(ValidationError, match="read already"):
        result.to_arrow()


def test_a_second_loop_over_a_result_is_an_error(lake, numbers):
    result = lake.sql("SELECT id FROM db.numbers")
    next(iter(result))
    with pytest.raises(ValidationError, match="read already"):
        result.to_pylist()


def test_a_stream_needs_its_own_session_for_sql(lake, numbers):
    def insert_from(session):
        def batches():
            yield from session.sql("SELECT 100::BIGINT AS id").to_arrow_batch_reader()

        rows = pa.RecordBatchReader.from_batches(pa.schema([("id", pa.int64())]), batches())
        return lake.sql("INSERT INTO db.numbers (id) SELECT id FROM rows", rows=rows)

    with pytest.raises(ValidationError, match=r"catalog\.session\(\)"):
        insert_from(lake)
    assert insert_from(lake.session()).rows_inserted == 1


def test_sessions_keep_their_transactions_apart(lake, numbers):
    count = "SELECT count(*) AS n FROM db.numbers"
    session = lake.session()
    assert session.sql(f"BEGIN; DELETE FROM db.numbers WHERE id > 0; {count}").to_pylist() == [
        {"n": 1}
    ]
    assert lake.sql(count).to_pylist() == [{"n": 40}]
    session.sql("COMMIT")
    assert lake.sql(count).to_pylist() == [{"n": 1}]
