"""Terminals, pipes and signals."""

import os
import resource
import signal

import pytest

from command import PATIENCE_SECONDS, Nunatak, numbered_csv, wait_until


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """db.t, and the rows.csv that it came from, are far larger than a pipe holds."""
    nunatak = Nunatak(tmp_path_factory.mktemp("large"))
    nunatak.run("load", "db.t", nunatak.file("rows.csv", numbered_csv(range(300_000))))
    return nunatak


@pytest.mark.parametrize("name", ["table", "csv", "json", "arrow", "parquet"])
def test_a_closed_pipe_ends_quietly(large, name):
    with large.start("scan", "db.t", "--format", name) as scan:
        assert scan.stdout.read(1)
        scan.stdout.close()
        assert (scan.wait(PATIENCE_SECONDS), scan.stderr.read()) == (0, b"")


def test_a_closed_pipe_skips_no_work_and_hides_no_failure(trips):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as closed:
        trips.run("sql", "FROM range(100000); DELETE FROM city.trips WHERE id > 1", stdout=closed)
        assert trips.ids("city.trips") == [1]
        for path in trips.warehouse.rglob("*.parquet"):
            path.unlink()
        assert "is damaged" in trips.error("check", "city.trips", stdout=closed)


@pytest.mark.parametrize("name", ["csv", "arrow", "parquet"])
def test_output_that_cannot_be_written_is_an_error(large, tmp_path, name):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    with (tmp_path / "out").open("wb") as out:
        error = large.error(
            "scan", "db.t", "--format", name, stdout=out, preexec_fn=limit_file_size
        )
    assert "cannot write to standard output" in error


def test_ctrl_c_stops_a_scan_that_nobody_reads(large):
    with large.start("scan", "db.t", "--format", "csv") as scan:
        assert scan.stdout.read(100)
        scan.send_signal(signal.SIGINT)
        assert scan.wait(PATIENCE_SECONDS) == -signal.SIGINT


def test_ctrl_c_stops_a_load_that_waits_for_input(nunatak):
    with nunatak.start("load", "db.t", "-") as load:
        load.stdin.write(numbered_csv(range(100_000)).encode())
        load.stdin.flush()
        load.send_signal(signal.SIGINT)
        assert load.wait(PATIENCE_SECONDS) == -signal.SIGINT
    assert nunatak.json("list") == []


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_stopped_load_removes_its_files(large, number):
    before = large.stored_files()
    with large.start("load", "db.t", *["rows.csv"] * 500) as load:
        assert wait_until(lambda: large.stored_files() != before, load)
        load.send_signal(number)
        assert load.wait(PATIENCE_SECONDS) == -number
        assert b"interrupted" in load.stderr.read()
    assert large.stored_files() == before


def test_progress_is_drawn_only_on_a_terminal(nunatak, large):
    load = ("load", "db.t", large.folder / "rows.csv")
    assert "%" not in nunatak.run(*load).stderr
    assert nunatak.on_terminal(*load, "--quiet") == (0, "")
    code, shown = nunatak.on_terminal(*load)
    bars, _, rest = shown.rpartition("\r\x1b[K")
    assert code == 0
    assert "% [" in bars
    assert rest.startswith("Loaded 300,000 rows")


def test_a_table_fits_the_terminal_and_cuts_no_number(nunatak):
    nunatak.run("load", "db.t", "-", stdin=f"n,s\n1234567890123456789,{'x' * 99}\n".encode())
    _, shown = nunatak.on_terminal("scan", "db.t", columns=40)
    assert shown.splitlines()[2] == f"1234567890123456789  {'x' * 18}…"
    assert "x" * 99 in nunatak.text("scan", "db.t")


@pytest.mark.parametrize("name", ["table", "csv", "json"])
def test_data_cannot_drive_the_terminal(nunatak, name):
    nunatak.run("load", "db.t", "-", stdin=b"s\nbefore\x1b[2Jafter\n")
    _, shown = nunatak.on_terminal("scan", "db.t", "--format", name)
    assert "after" in shown
    assert "\x1b" not in shown


def test_binary_output_is_kept_from_the_terminal(large):
    code, shown = large.on_terminal("scan", "db.t", "--format", "parquet")
    assert (code, shown) == (2, "nunatak: this format is binary; send it to a file or a pipe\n")


def test_a_named_pipe_can_be_loaded(nunatak):
    os.mkfifo(nunatak.folder / "pipe")
    with nunatak.start("load", "db.t", "pipe") as load:
        nunatak.file("pipe", "id\n1\n2\n")
        assert load.wait(PATIENCE_SECONDS) == 0
    assert nunatak.ids("db.t") == [1, 2]
