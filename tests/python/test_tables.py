"""What tables offer beyond PyIceberg, and how they behave in a Python process."""

import json
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime
from functools import reduce

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import nunatak
from nunatak.exceptions import NoSuchTableError, NotFoundError
from nunatak.expressions import EqualTo
from nunatak.schema import Schema
from nunatak.types import DateType, LongType, NestedField


def _ids(scan):
    return sorted(row["id"] for row in scan)


def test_changes_replay_onto_another_table(lake, numbers):
    start = numbers.current_snapshot().snapshot_id
    mirror = lake.create_table("db.mirror", numbers.schema())
    mirror.append(numbers)
    numbers.update({"text": "five"}, "id = 5")
    numbers.delete("id > 37")
    changes = numbers.changes(start, key=["id"])
    kinds = [(row["id"], row["_change_type"]) for row in changes]
    assert sorted(kinds) == [
        (5, "UPDATE_AFTER"),
        (5, "UPDATE_BEFORE"),
        (38, "DELETE"),
        (39, "DELETE"),
    ]
    mirror.apply_changes(changes, ["id"])
    assert sorted(mirror.scan(), key=str) == sorted(numbers.scan(), key=str)


def test_maintenance_keeps_the_rows(numbers, tmp_path):
    before = numbers.scan().to_pylist()
    done = numbers.maintenance.rewrite_data_files(
        sort_order="id DESC", options={"rewrite-all": True}
    )
    assert (done.removed_data_files, done.added_data_files) == (4, 1)
    assert (
        numbers.maintenance.expire_snapshots().older_than(datetime.now(UTC)).commit().data_files
        == 4
    )
    assert len(list(tmp_path.rglob("*.parquet"))) == numbers.maintenance.health().data_files == 1
    assert numbers.scan().to_pylist() == before[::-1]
    assert numbers.maintenance.check(deep=True).is_whole
    assert numbers.maintenance.remove_orphan_files() == []
    assert "steps=[" in repr(numbers.maintenance.run(dry_run=True))


def test_partition_statistics(lake):
    table = lake.create_table("db.t", "id long", partition_spec="id")
    table.append(pa.table({"id": [1, 2]}))
    assert pq.read_table(table.maintenance.compute_partition_stats()).num_rows == 2


def test_a_rotated_table_needs_only_the_new_key(tmp_path):
    def lake_with(*keys):
        (file := tmp_path / "keys").write_text("".join(f"main {key * 32}\n" for key in keys))
        return nunatak.connect(
            warehouse=tmp_path / "lake", properties={"encryption.key-file": file}
        )

    lake = lake_with("A")
    lake.create_namespace("db")
    rows = pa.table({"id": [1]})
    lake.create_table("db.t", rows, properties={"encryption.key-id": "main"}).append(rows)
    lake_with("A", "B").load_table("db.t").maintenance.rotate_encryption_key()
    assert lake_with("B").load_table("db.t").scan().count() == 1


def test_an_encrypted_table_is_v3_and_keeps_nanoseconds(tmp_path):
    (keys := tmp_path / "keys").write_text(f"main {'A' * 32}\n")
    lake = nunatak.connect(warehouse=tmp_path / "lake", properties={"encryption.key-file": keys})
    rows = pa.table({"at": pa.array([1], pa.timestamp("ns"))})
    pq.write_table(rows, file := tmp_path / "rows.parquet")
    secret = {"encryption.key-id": "main"}
    lake.load("db.loaded", file, properties=secret)
    lake.create_table("db.made", rows, properties=secret).append(rows)
    for name in ("db.loaded", "db.made"):
        assert lake.load_table(name).scan().to_arrow()["at"].equals(rows["at"])


def test_expiry_by_id_spares_other_old_snapshots(numbers):
    numbers.transaction().set_properties(
        {"history.expire.max-snapshot-age-ms": 1}
    ).commit_transaction()
    numbers.maintenance.expire_snapshots().by_id(numbers.snapshots()[1].snapshot_id).commit()
    assert len(numbers.snapshots()) == 3


def test_an_exception_rolls_a_transaction_back_at_once(numbers, tmp_path):
    files = set(tmp_path.rglob("*.*"))
    with pytest.raises(RuntimeError) as kept, numbers.transaction() as transaction:
        transaction.append(pa.table({"id": [100]}))
        raise RuntimeError
    assert kept.tb is not None
    assert set(tmp_path.rglob("*.*")) == files
    with pytest.raises(ValueError, match="is over"):
        transaction.commit_transaction()


def test_a_stale_append_lands(lake, numbers):
    appender = lake.load_table("db.numbers")
    numbers.update({"text": "changed"}, "id = 1")
    appender.append(pa.table({"id": [100]}))
    assert appender.scan().count() == 41


def test_an_upsert_does_not_empty_the_columns_that_it_lacks(numbers):
    keys = pa.table({"id": [1, 100]})
    with pytest.raises(ValueError, match="lack 'text'"):
        numbers.upsert(keys, ["id"])
    assert numbers.upsert(keys, ["id"], when_matched_update_all=False).rows_inserted == 1
    assert numbers.scan("id = 1").to_pylist() == [{"id": 1, "text": "row 1"}]


def test_a_partition_overwrite_needs_partitions(numbers):
    with pytest.raises(ValueError, match="no partitions"):
        numbers.dynamic_partition_overwrite(pa.table({"id": [1]}))
    assert numbers.refresh().scan().count() == 40


def test_source_ids_need_the_schema_that_has_them(lake, numbers):
    numbers.update_schema().move_first("text").commit()
    numbers.update_spec().add_field("id", "bucket[2]").commit()
    with pytest.raises(ValueError, match="source_id"):
        lake.create_table("db.t", numbers.schema().as_arrow(), partition_spec=numbers.spec())
    copy = lake.create_table("db.t", numbers.schema(), partition_spec=numbers.spec())
    assert copy.schema().find_column_name(copy.spec().fields[0].source_id) == "id"


FORKING = """
import nunatak, os, sys
lake = nunatak.connect(sys.argv[1])
def fork():
    if (child := os.fork()) == 0:
        assert lake.sql("SELECT count(*) AS n FROM db.numbers").to_pylist()[0]["n"] in (40, 41)
        sys.exit()
    assert os.waitpid(child, 0)[1] == 0
table = lake.load_table("db.numbers")
with table.transaction() as transaction:
    transaction.append(table.scan("id = 1"))
    fork()
lake.sql("BEGIN; INSERT INTO db.numbers VALUES (2, 'again')")
fork()
lake.sql("COMMIT")
"""


def test_a_forked_child_leaves_open_transactions_alone(numbers, tmp_path):
    subprocess.run([sys.executable, "-c", FORKING, tmp_path / "lake"], check=True, timeout=60)
    assert _ids(numbers.refresh().scan()) == sorted([*range(40), 1, 2])


ENDINGS = {
    "a child with its parent's stream": """
rows = iter(lake.sql("SELECT * FROM db.numbers, range(1000000000)"))
scan = lake.load_table("db.numbers").scan().to_arrow_batch_reader()
next(rows), next(scan)
if (child := os.fork()) == 0:
    sys.exit()
assert os.waitpid(child, 0)[1] == 0
""",
    "a daemon thread within a call": """
scan, started = lake.load_table("db.numbers").scan("id < 5"), threading.Event()
def work():
    while scan.count():
        started.set()
threading.Thread(target=work, daemon=True).start()
started.wait()
""",
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_process_exits_cleanly(numbers, tmp_path, ending):
    start = "import nunatak, os, sys, threading; lake = nunatak.connect(sys.argv[1])"
    command = [sys.executable, "-c", start + ENDINGS[ending], tmp_path / "lake"]
    subprocess.run(command, check=True, timeout=60)


def test_a_name_that_two_columns_have_for_a_moment_picks_neither(numbers):
    with pytest.raises(ValueError, match="two columns named 'text'"):
        numbers.update_schema().rename_column("id", "text").delete_column("text").commit()
    numbers.update_schema().delete_column("text").rename_column("id", "text").commit()
    assert sorted(row["text"] for row in numbers.scan()) == list(range(40))


def test_a_missing_file_is_not_a_missing_table(lake, numbers, tmp_path):
    for file in tmp_path.rglob("*.metadata.json"):
        file.unlink()
    with pytest.raises(NotFoundError) as raised:
        lake.load_table("db.numbers")
    assert not isinstance(raised.value, NoSuchTableError)


def test_describing_and_moving_a_catalog(lake, numbers, tmp_path):
    def said(*target):
        command = [os.environ["NUNATAK"], "--warehouse", tmp_path / "lake", "describe", *target]
        return json.loads(subprocess.check_output([*command, "--format", "json"]))

    assert [lake.describe(), lake.describe("db"), numbers.describe()] == [
        said(),
        said("db"),
        said("db.numbers"),
    ]
    other = nunatak.connect(tmp_path / "other")
    assert [(one.name, one.outcome) for one in other.register_all(lake)] == [
        ("db", "added"),
        ("db.numbers", "added"),
    ]
    assert other.load_table("db.numbers").scan().count() == 40


def test_defaults(lake):
    day = date(2024, 2, 29)
    schema = Schema(
        NestedField(1, "id", LongType()), NestedField(2, "a", DateType(), write_default=day)
    )
    table = lake.create_table("db.t", schema, properties={"format-version": "3"})
    table.append(pa.table({"id": [1]}))
    table.update_schema().add_column("b", LongType(), required=True, default_value=7).commit()
    assert table.scan().to_pylist() == [{"id": 1, "a": day, "b": 7}]


def test_a_long_chain_of_filters(numbers):
    assert _ids(
        numbers.scan(reduce(lambda a, b: a | b, (EqualTo("id", i) for i in range(38, 1500))))
    ) == [38, 39]


def test_odd_names_stay_names(lake):
    name = 'a "b", c.d'
    table = lake.create_table(("db", "x.y"), pa.schema([(name, pa.string())]))
    table.update_spec().add_identity(name).commit()
    table.append(pa.table({name: ["<script>", "other"]}))
    assert lake.list_tables("db") == [("db", "x.y")] == [table.name()]
    assert table.scan(EqualTo(name, "other"), [name]).to_pylist() == [{name: "other"}]
    assert "&lt;script&gt;" in table._repr_html_()
    assert "<script>" not in table._repr_html_()


def test_threads_share_a_catalog_and_a_table(lake, numbers):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda i: numbers.append(pa.table({"id": [i]})), range(40, 60)))
    assert _ids(numbers.refresh().scan()) == list(range(60))


def test_python_runs_while_a_call_waits(lake):
    """The query ends only if another thread feeds it, which that can do only with the GIL."""
    asked, fed = threading.Event(), threading.Event()

    def batches():
        asked.set()
        assert fed.wait(60)
        yield pa.record_batch({"n": [1]})

    feeder = threading.Thread(target=lambda: asked.wait(60) and fed.set())
    feeder.start()
    rows = pa.RecordBatchReader.from_batches(pa.schema([("n", pa.int64())]), batches())
    assert lake.sql("SELECT n FROM rows", rows=rows).to_polars().item() == 1
    feeder.join()


ENDLESS = """
import nunatak, sys
lake = nunatak.connect(sys.argv[1])
class Announcing:
    def __arrow_c_stream__(self):
        print("running", flush=True)
        return lake.session().sql("SELECT 1 AS one").__arrow_c_stream__()
start = Announcing()
try:
    lake.sql("{}", start=start).to_pylist()
except KeyboardInterrupt:
    print(lake.sql("SELECT count(*) AS n FROM db.numbers").to_pylist())
"""


@pytest.mark.parametrize(
    "statement",
    [
        "SELECT sum(hash(i)) FROM start, range(1000000000000) t(i)",
        "INSERT INTO db.numbers SELECT i, 'x' FROM start, range(1000000000000) t(i)",
    ],
)
def test_ctrl_c_stops_a_call_and_the_catalog_works_on(numbers, tmp_path, statement):
    command = [sys.executable, "-c", ENDLESS.format(statement), tmp_path / "lake"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline() == "running\n"
            threading.Timer(0.2, process.send_signal, [signal.SIGINT]).start()
            assert process.communicate(timeout=60)[0] == "[{'n': 40}]\n"
        finally:
            process.kill()
    assert len(list(tmp_path.rglob("*.parquet"))) == 4


def test_a_name_that_passed_between_columns_is_not_guessed_at(lake):
    table = lake.create_table("db.t", "a int, b int")
    table.append(pa.table({"a": [1], "b": [2]}))
    update = table.update_schema().rename_column("a", "old").rename_column("b", "a")
    with pytest.raises(ValueError, match="commit that first"):
        update.delete_column("a")
    update.rename_column("old", "b").commit()
    assert table.scan().to_pylist() == [{"b": 1, "a": 2}]
    update.delete_column("a").commit()
    assert table.scan().to_pylist() == [{"b": 1}]


def test_a_waiting_update_does_not_drop_the_column_that_took_a_name(lake):
    table = lake.create_table("db.t", "a int, b int")
    waiting = table.update_schema().delete_column("a")
    table.update_schema().rename_column("a", "old").rename_column("b", "a").commit()
    with pytest.raises(ValueError, match="another column"):
        waiting.commit()
    assert table.refresh().schema().column_names == ["old", "a"]
