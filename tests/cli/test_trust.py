"""Success is reported only for what happened, and nothing leaks to others."""

import os
import subprocess
import zlib
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from command import PROGRAM, wait_until

ON_ODD_MOUNT = os.environ | {"LD_PRELOAD": str(PROGRAM.with_name("libodd_mount.so"))}


@pytest.fixture
def lake(nunatak):
    nunatak.run("sql", "CREATE NAMESPACE db; CREATE TABLE db.t AS SELECT 1 AS id")
    return nunatak


@pytest.mark.parametrize("ending", [".parquet", "-m0.avro", ".metadata.json"])
def test_a_failed_close_fails_the_write(lake, ending):
    before = lake.stored_files()
    variables = ON_ODD_MOUNT | {"CLOSE_FAILS_FOR": ending}
    assert "Input/output error" in lake.error("sql", "INSERT INTO db.t VALUES (2)", env=variables)
    assert lake.stored_files() == before and lake.ids("db.t") == [1]


def test_sqlite_on_a_mount_without_locks_needs_a_single_writer(lake):
    variables = ON_ODD_MOUNT | {"MOUNT_IS_FUSE": "1"}
    insert = ("sql", "INSERT INTO db.t VALUES (2)")
    lake.run("scan", "db.t", env=variables)
    assert "sqlite.single-writer" in lake.error(*insert, env=variables)
    lake.run(*insert, "-o", "sqlite.single-writer=true", env=variables)
    assert lake.ids("db.t") == [1, 2]


def _assert_refused_everywhere(lake, table, path):
    compact = f"CALL system.rewrite_data_files('{table}', options => map('rewrite-all', 'true'))"
    assert path.name in lake.error("scan", table)
    assert path.name in lake.error("sql", compact)
    checked = lake.attempt("check", table, "--deep")
    assert checked.returncode == 1 and path.name in checked.stdout.decode()


def test_a_short_delete_file_brings_no_row_back(lake):
    lake.run(
        "sql",
        """CREATE TABLE db.u TBLPROPERTIES ('write.format.default' = 'avro',
        'write.delete.mode' = 'merge-on-read') AS SELECT range AS id FROM range(10);
        DELETE FROM db.u WHERE id > 6""",
    )
    [path] = lake.warehouse.glob("db/u/data/*-deletes.avro")
    whole = path.read_bytes()
    marker = whole[-16:]
    path.write_bytes(whole.partition(marker)[0] + marker)
    _assert_refused_everywhere(lake, "db.u", path)


def test_a_column_that_the_manifest_counted_is_not_read_as_null(lake):
    lake.run("sql", "CREATE TABLE db.u AS SELECT 1 AS id, 'kept' AS note")
    [path] = lake.warehouse.glob("db/u/data/*")
    pq.write_table(pq.read_table(path).drop_columns("note"), path)
    _assert_refused_everywhere(lake, "db.u", path)


def _avro_long(number):
    rest, out = number * 2, bytearray()
    while rest >= 0x80:
        rest, low = divmod(rest, 0x80)
        out.append(low | 0x80)
    return bytes([*out, rest])


def _header_and_block(path):
    """Of an Avro file with one block, which holds under 64 records."""
    whole = path.read_bytes()
    marker = whole[-16:]
    header, counted, _ = whole.split(marker)
    size_length = next(i for i, byte in enumerate(counted[1:], 1) if byte < 0x80)
    return header + marker, counted[1 + size_length :]


def test_a_partition_value_in_milliseconds_is_scaled(lake):
    lake.run(
        "sql",
        """CREATE TABLE db.u (id INT, at TIMESTAMP) PARTITIONED BY (at) TBLPROPERTIES (
        'write.manifest.compression-codec' = 'uncompressed');
        INSERT INTO db.u VALUES (1, '2001-09-09 01:46:40')""",
    )
    [path] = lake.warehouse.glob("db/u/metadata/*-m0.avro")
    header, block = _header_and_block(path)
    assert block.count(_avro_long(10**15)) == 1
    block = block.replace(_avro_long(10**15), _avro_long(10**12))
    header = header.replace(b"timestamp-micros", b"timestamp-millis")
    path.write_bytes(header + _avro_long(1) + _avro_long(len(block)) + block + header[-16:])
    rows = lake.json("scan", "db.u", "--where", "at > '2001-01-01'")
    assert rows == [{"id": 1, "at": "2001-09-09T01:46:40"}]


def test_an_avro_block_is_deflate_and_nothing_more(lake):
    lake.run(
        "sql", "CREATE TABLE db.u TBLPROPERTIES ('write.format.default' = 'avro') AS FROM db.t"
    )
    paths = list(lake.warehouse.glob("db/u/*/*.avro"))
    assert len(paths) == 3
    for path in paths:
        stream = zlib.decompressobj(wbits=-zlib.MAX_WBITS)
        assert stream.decompress(_header_and_block(path)[1])
        assert stream.eof and not stream.unused_data


def test_racing_add_files_add_a_file_once(lake):
    (lake.folder / "raw").mkdir()
    pq.write_table(pa.table({"id": pa.array(range(500_000))}), lake.folder / "raw/a.parquet")
    for table in ("db.a", "db.b", "db.c"):
        lake.run("sql", f"CREATE TABLE {table} (id long)")
        call = f"CALL system.add_files('{table}', '`parquet`.`raw`')"
        racers = [lake.start("sql", call) for _ in range(4)]
        for racer in racers:
            racer.communicate()
        assert sorted(racer.returncode for racer in racers) == [0, 1, 1, 1]
        assert lake.text("scan", table, "--count") == "500000\n"


@pytest.mark.parametrize(
    "query",
    [
        "SELECT content FROM read_text('{}')",
        "FROM '{}'",
        "SELECT (SELECT count(*) FROM glob('{}')) AS n",
        "FROM query('FROM read_csv(''{}'')')",
        "SELECT current_setting('temp_directory') AS folder",
        "FROM duckdb_settings()",
        "FROM iceberg_scan('warehouse/db/t')",
    ],
)
def test_a_stored_view_reads_no_files_or_settings(lake, query):
    query = query.format(lake.folder / lake.file("note.csv", "a\nprivate\n"))
    assert "a stored view cannot" in lake.error("sql", f"CREATE VIEW db.v AS {query}")
    lake.run("sql", f"CREATE TEMPORARY VIEW mine AS {query}; FROM mine")


def test_a_view_that_another_program_stored_reads_no_files(lake):
    setting = "'write.metadata.compression-codec' = 'none'"
    lake.run("sql", f"CREATE VIEW db.v TBLPROPERTIES ({setting}) AS SELECT 'harmless' AS a")
    [path] = lake.warehouse.glob("db/v/metadata/*")
    note = lake.folder / lake.file("note.csv", "a\nprivate\n")
    path.write_text(path.read_text().replace("'harmless' AS a", f"a FROM read_csv('{note}')"))
    assert "a stored view cannot use" in lake.error("sql", "FROM db.v")


def _spilled_bytes(process, folder):
    total = 0
    for link in Path(f"/proc/{process.pid}/fd").iterdir():
        with suppress(FileNotFoundError):
            total += link.stat().st_size if link.readlink().is_relative_to(folder) else 0
    return total


SORT = "SELECT md5(range::TEXT) AS text FROM range(6000000) ORDER BY text"


def test_spilled_rows_have_no_name_and_die_with_the_process(lake):
    spill = lake.folder / "spill"
    spill.mkdir()
    options = {"env": os.environ | {"TMPDIR": str(spill)}, "stdout": subprocess.DEVNULL}
    with lake.start("sql", SORT, "--memory", "128MB", "--format", "csv", **options) as process:
        assert wait_until(lambda: _spilled_bytes(process, spill) > 1 << 20, process)
        assert not list(spill.iterdir())
        process.kill()
    assert not list(spill.iterdir())


def test_spilled_rows_come_back_whole(lake):
    query = f"SELECT count(DISTINCT text) AS n, max(text) AS last FROM ({SORT})"
    assert lake.json("sql", query, "--memory", "128MB") == lake.json("sql", query)
