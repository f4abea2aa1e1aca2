"""`maintain`, `check`, and the health that `describe` shows."""

import json
import signal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from command import PATIENCE_SECONDS, leave_orphan


def _local(location):
    return Path(location.removeprefix("file://"))


@pytest.fixture
def cluttered(nunatak):
    inserts = "".join(f"INSERT INTO db.t VALUES ({i}, 'x');" for i in range(12))
    nunatak.run("sql", f"CREATE NAMESPACE db; CREATE TABLE db.t (id INT, s STRING); {inserts}")
    return nunatak


def test_maintain_says_why_does_it_and_then_rests(cluttered):
    stray = leave_orphan(cluttered.warehouse / "db/t")
    cluttered.age(days=4)
    before = cluttered.stored_files()
    assert "rewrite_data_files, for small files (12 files)" in cluttered.text("describe", "db.t")
    assert "Would   remove_orphan_files" in cluttered.text("maintain", "--dry-run")
    assert cluttered.stored_files() == before

    report = cluttered.text("maintain", "db")
    assert "Before  12 data files" in report and "After   1 data file of" in report
    assert not stray.exists()
    assert cluttered.ids("db.t") == list(range(12))
    after = cluttered.stored_files()
    assert cluttered.text("maintain", "db.t") == "db.t: nothing to do\n"
    assert cluttered.stored_files() == after
    health = cluttered.json("describe", "db.t")[0]["health"]
    assert (health["file_sizes"][0]["files"], health["snapshots"], health["advice"]) == (1, 13, [])


def test_a_short_retention_needs_an_override(cluttered):
    setting = "'history.expire.max-snapshot-age-ms' = 1"
    cluttered.run("sql", f"ALTER TABLE db.t SET TBLPROPERTIES ({setting})")
    refused = cluttered.attempt("maintain")
    assert refused.returncode == 1 and b"--allow-short-retention" in refused.stdout
    assert len(cluttered.json("history", "db.t")) > 12
    cluttered.run("maintain", "--allow-short-retention")
    assert len(cluttered.json("history", "db.t")) == 1
    assert cluttered.ids("db.t") == list(range(12))


def test_one_damaged_table_does_not_stop_the_others(cluttered):
    cluttered.run("sql", "CREATE TABLE db.a AS SELECT 1 AS id")
    next(cluttered.warehouse.glob("db/a/metadata/snap-*")).unlink()
    assert "db.a" in cluttered.error("maintain")
    assert len(cluttered.json("plan", "db.t")) == 1
    assert "health is unknown" in cluttered.run("describe", "db.a").stderr


def test_every_keeps_at_it(cluttered):
    with cluttered.start("maintain", "--every", "0.1s") as process:
        while b"nothing to do" not in (line := process.stdout.readline()):
            assert line
        process.send_signal(signal.SIGTERM)
        assert process.wait(PATIENCE_SECONDS) == -signal.SIGTERM
    assert "interval" in cluttered.error("maintain", "--every", "10", code=2)


class Specimen:
    """A table of three snapshots: an append, another, and a delete from the second's file."""

    def __init__(self, nunatak, version):
        self.nunatak = nunatak
        nunatak.run(
            "sql",
            f"""CREATE TABLE t (id INT, part INT, s STRING) PARTITIONED BY (truncate(10, part))
            TBLPROPERTIES ('format-version' = {version}, 'write.delete.mode' = 'merge-on-read');
            INSERT INTO t SELECT range, 1, 'a' || range FROM range(100);
            INSERT INTO t SELECT range, 11 + range % 2, 'b' || range FROM range(100, 200);
            DELETE FROM t WHERE id = 150""",
        )
        self.snapshots = [row["snapshot_id"] for row in nunatak.json("history", "default.t")]
        self.data = self.path("SELECT file_path FROM t.data_files WHERE partition.part_trunc = 10")
        self.deletes = self.path("SELECT file_path FROM t.delete_files")
        self.manifest = self.path(
            f"SELECT path FROM t.manifests WHERE added_snapshot_id = {self.snapshots[1]}"
        )
        self.list = self.path(
            f"SELECT manifest_list FROM t.snapshots WHERE snapshot_id = {self.snapshots[2]}"
        )
        self.metadata = _local(nunatak.json("describe", "default.t")[0]["metadata_location"])

    def path(self, query):
        [row] = self.nunatak.json("sql", query)
        return _local(*row.values())

    def assert_caught(self, path, whole, *flags, problem=""):
        done = self.nunatak.attempt("check", "default.t", *flags)
        errors = [line for line in done.stdout.decode().splitlines() if line.startswith("error")]
        assert done.returncode == 1
        assert len(errors) == 1 and path.name in errors[0] and problem in errors[0], errors
        assert f"still whole is {self.snapshots[whole]}" in done.stderr


@pytest.fixture
def specimen(nunatak):
    return Specimen(nunatak, 2)


@pytest.mark.parametrize("version", [2, 3])
def test_check_finds_each_missing_cut_or_flipped_file(nunatak, version):
    table = Specimen(nunatak, version)
    assert nunatak.json("check", "default.t", "--deep") == []
    for path, whole in ((table.data, 0), (table.manifest, 0), (table.deletes, 1), (table.list, 1)):
        sound = path.read_bytes()
        path.unlink()
        table.assert_caught(path, whole)
        path.write_bytes(sound[:20])
        table.assert_caught(path, whole)
        at = len(sound) - 5 if path.suffix == ".avro" else 20 if path.suffix == ".puffin" else 40
        path.write_bytes(sound[:at] + bytes([sound[at] ^ 0x10]) + sound[at + 1 :])
        table.assert_caught(path, whole, "--deep")
        path.write_bytes(sound)


@pytest.mark.parametrize(
    ("column", "value", "problem"),
    [
        ("id", 5000, "holds '5000', outside the bounds"),
        ("s", None, "has 1 nulls"),
        ("id", 120, "not the file that was committed"),
    ],
)
def test_check_finds_a_file_edited_by_hand(specimen, column, value, problem):
    rows = pq.read_table(specimen.data, partitioning=None)
    values = rows[column].to_pylist()
    values[10] = value
    field = rows.schema.field(column)
    edited = rows.set_column(rows.column_names.index(column), field, pa.array(values, field.type))
    pq.write_table(edited, specimen.data)
    specimen.assert_caught(specimen.data, 0, "--deep", problem=problem)
    pq.write_table(rows.slice(1), specimen.data)
    specimen.assert_caught(specimen.data, 0, problem="99 rows")


def test_check_finds_rows_in_the_wrong_partition(specimen):
    metadata = json.loads(specimen.metadata.read_text())
    metadata["partition-specs"][0]["fields"][0]["transform"] = "truncate[4]"
    specimen.metadata.write_text(json.dumps(metadata))
    specimen.assert_caught(specimen.data, 0, "--deep", problem="partition of 'part_trunc'")


def test_check_finds_broken_invariants(specimen):
    sound = specimen.metadata.read_text()
    for key, value, problem in (
        ("last-sequence-number", 1, "above last-sequence-number"),
        ("current-schema-id", 9, "refers to what it lacks"),
    ):
        specimen.metadata.write_text(json.dumps(json.loads(sound) | {key: value}))
        done = specimen.nunatak.attempt("check", "default.t")
        report = done.stdout.decode() + done.stderr
        assert done.returncode == 1 and problem in report and specimen.metadata.name in report


def test_a_fault_that_leaves_the_rows_right_is_a_warning(specimen):
    [row] = specimen.nunatak.json("sql", "CALL system.compute_table_stats('t')")
    _local(row["statistics_file"]).unlink()
    metadata = _local(specimen.nunatak.json("describe", "default.t")[0]["metadata_location"])
    metadata.write_text(json.dumps(json.loads(metadata.read_text()) | {"last-column-id": 1}))
    findings = specimen.nunatak.json("check", "default.t")
    assert [row["severity"] for row in findings] == ["warning", "warning"]
