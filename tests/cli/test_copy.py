"""`copy`, and CALL system.rewrite_table_path."""

import csv
import shutil
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest


def create(nunatak, version=2, more=""):
    nunatak.run(
        "sql",
        f"""CREATE TABLE t (id BIGINT) PARTITIONED BY (bucket(2, id)) TBLPROPERTIES (
            'format-version' = {version}, 'write.delete.mode' = 'merge-on-read'{more});
        INSERT INTO t FROM range(10); ALTER TABLE t CREATE TAG whole;
        DELETE FROM t WHERE id IN (1, 2, 3); ALTER TABLE t CREATE BRANCH side;
        INSERT INTO t.branch_side VALUES (10); DELETE FROM t WHERE id = 4""",
    )
    return nunatak.warehouse / "default" / "t"


def states(nunatak, table):
    return [nunatak.ids(table, "--ref", ref) for ref in ("whole", "side", "main")]


def files_below(folder):
    return {path for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("version", "more"),
    [
        (2, ", 'write.delete.granularity' = 'partition'"),
        (2, ", 'write.format.default' = 'orc'"),
        (2, ", 'write.format.default' = 'avro', 'write.metadata.compression-codec' = 'gzip'"),
        (3, ", 'write.metadata.delete-after-commit.enabled' = true"),
    ],
)
def test_a_copy_outlives_its_original(nunatak, version, more):
    create(nunatak, version, more)
    before = states(nunatak, "default.t")
    nunatak.run("copy", "default.t", "backup.t", "--location", "safe place")
    nunatak.run("sql", "DROP TABLE t PURGE")

    assert states(nunatak, "backup.t") == before
    assert nunatak.json("check", "backup.t", "--deep") == []
    everything = "older_than => TIMESTAMP '2999-01-01', allow_short_retention => true"
    assert nunatak.json("sql", f"CALL system.remove_orphan_files('backup.t', {everything})") == []


def test_files_from_elsewhere_come_along(nunatak):
    outside = nunatak.folder / "outside"
    create(nunatak, more=f", 'write.data.path' = '{outside}'")
    pq.write_table(pa.table({"id": [99]}), outside / "added.parquet")
    nunatak.run("sql", "CALL system.add_files('t', '`parquet`.`outside/added.parquet`')")
    before = states(nunatak, "default.t")
    nunatak.run("copy", "default.t", "backup.t")
    shutil.rmtree(outside)

    assert states(nunatak, "backup.t") == before
    nunatak.run("sql", "INSERT INTO backup.t VALUES (100)")
    assert not outside.exists()


def test_a_moved_folder_becomes_a_table(nunatak):
    folder = create(nunatak)
    before = states(nunatak, "default.t")
    moved = Path(shutil.move(folder, nunatak.folder / "moved"))
    assert "inside" in nunatak.error("copy", moved, "db.t", "--moved", "--location", moved / "in")
    nunatak.run("copy", moved, "db.t", "--moved", "--location", folder)
    shutil.rmtree(moved)
    assert states(nunatak, "db.t") == before


def test_a_refused_copy_leaves_nothing(nunatak):
    folder = create(nunatak)
    (nunatak.folder / "used").mkdir()
    nunatak.file("used/keep", "")
    before = files_below(nunatak.folder)
    assert "already exists" in nunatak.error("copy", "default.t", "default.t")
    assert "not empty" in nunatak.error("copy", "default.t", "db.t", "--location", "used")
    assert "inside" in nunatak.error("copy", "default.t", "db.t", "--location", folder / "in")
    lost = Path(nunatak.json("plan", "default.t")[0]["file_path"].removeprefix("file://"))
    lost.unlink()
    assert lost.name in nunatak.error("copy", "default.t", "db.t")
    assert files_below(nunatak.folder) == before - {lost}


def test_rewrite_table_path_stops_at_the_end_version(nunatak):
    folder, target = create(nunatak), nunatak.folder / 'a, "b"'
    before = states(nunatak, "default.t")
    version = Path(nunatak.json("describe", "default.t")[0]["metadata_location"]).name
    nunatak.run("sql", "INSERT INTO t VALUES (50)")

    def call(source, end):
        arguments = f"'t', '{source}', '{target}', end_version => '{end}'"
        return "sql", f"CALL system.rewrite_table_path({arguments})"

    files = files_below(folder)
    assert "source prefix" in nunatak.error(*call(folder / "metadata", version))
    assert "not in the metadata log" in nunatak.error(*call(folder, "v9.metadata.json"))
    assert files_below(folder) == files

    [done] = nunatak.json(*call(folder, version))
    listed = Path(done["file_list_location"].removeprefix("file://")).read_text()
    for source, place in csv.reader(listed.splitlines()):
        Path(place).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source.removeprefix("file://"), place)
    shutil.rmtree(folder)
    assert states(nunatak, target / "metadata" / done["latest_version"]) == before
