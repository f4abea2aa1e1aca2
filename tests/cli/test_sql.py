"""`nunatak sql`: where statements come from, where results go, and the shell."""

import os
import pty
import select
import signal
import subprocess
import sys
import termios
from pathlib import Path

import pytest

from command import PATIENCE_SECONDS, PROGRAM, ROOT, wait_until

ENDLESS = "SELECT count(*) FROM range(1e15::BIGINT) WHERE range % 7 = 9;"


def test_only_queries_print_rows(nunatak):
    done = nunatak.run("sql", "CREATE TABLE t AS SELECT 1 AS id; FROM t", "--format", "json")
    assert done.stdout == b'{"id":1}\n'
    assert done.stderr == "Created table default.t: 1 row inserted\n"


def test_a_script_stops_at_its_first_error(nunatak):
    lines = ["CREATE TABLE t (i INT)", "INSERT INTO t VALUES (1)", "SELECT x FROM t", "TRUNCATE t"]
    script = "\ufeff" + ";\r\n".join(lines)
    error = nunatak.error("sql", "-f", nunatak.file("job.sql", script), "--quiet")
    assert error.startswith("nunatak: job.sql: line 3, column 8: ")
    assert nunatak.run("sql", "--format", "csv", stdin=b"FROM t").stdout == b"i\n1\n"


def test_a_script_must_commit(nunatak):
    assert "rolled back" in nunatak.error("sql", "BEGIN; CREATE TABLE t AS SELECT 1 AS id")
    assert nunatak.json("sql", "SHOW TABLES") == []
    assert nunatak.stored_files() == set()


def test_a_definition_can_be_run_again(nunatak):
    nunatak.run(
        "sql",
        """CREATE TABLE "a.b" ("x y" BIGINT NOT NULL, "select" MAP<STRING, ARRAY<UUID NOT NULL>>,
        b BINARY DEFAULT X'00FF', s STRUCT<f: FIXED(2) COMMENT 'it''s'>,
        d DATE DEFAULT '1969-01-01')
        PARTITIONED BY (bucket(2, "x y") AS b2, year(d)) ORDERED BY (d DESC NULLS FIRST)
        IDENTIFIER FIELDS ("x y") TBLPROPERTIES ('format-version' = 3, 'a''b' = ';')""",
    )
    definition = nunatak.text("sql", 'SHOW CREATE TABLE "a.b"')
    nunatak.run("sql", f'DROP TABLE "a.b"; {definition}')
    assert nunatak.text("sql", 'SHOW CREATE TABLE "a.b"') == definition


def test_join_keys_spare_other_files(trips):
    next(trips.warehouse.glob("**/*2024-03/*.parquet")).unlink()
    trips.run("sql", "CREATE TABLE city.picked AS SELECT 8::BIGINT AS id")
    assert trips.json("sql", "SELECT id FROM city.trips JOIN city.picked USING (id)") == [{"id": 8}]
    merge = "MERGE INTO city.trips t USING city.picked p ON t.id = p.id"
    trips.run(
        "sql", f"{merge} WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT (id) VALUES (id)"
    )
    assert "2024-03" in trips.error("sql", "FROM city.trips")


def test_racing_merges_lose_no_update(nunatak):
    nunatak.run("sql", "CREATE TABLE counts (id INT, n INT)")
    merge = """MERGE INTO counts c USING (SELECT 1 AS id) s ON c.id = s.id
        WHEN MATCHED THEN UPDATE SET n = n + 1 WHEN NOT MATCHED THEN INSERT VALUES (id, 1);"""
    racers = [nunatak.start("sql", merge * 4) for _ in range(4)]
    reports = [racer.communicate(timeout=PATIENCE_SECONDS)[1].decode() for racer in racers]
    for racer, report in zip(racers, reports, strict=True):
        assert racer.returncode == 0 or "conflict" in report
    landed = sum(report.count("1 row ") for report in reports)
    assert nunatak.json("sql", "FROM counts") == [{"id": 1, "n": landed}]


def test_ctrl_c_stops_a_script(nunatak):
    with nunatak.start("sql", f"CREATE TABLE t (id INT); INSERT INTO t {ENDLESS}") as process:
        assert process.stderr.readline().startswith(b"Created")
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE_SECONDS) == -signal.SIGINT


def test_the_tour(nunatak):
    (nunatak.folder / "examples").symlink_to(ROOT / "examples")
    for _ in range(2):
        assert nunatak.json("sql", "-f", "examples/tour.sql")[-1] == {"as_loaded": 8}


class Shell:
    def __init__(self, nunatak):
        self.terminal, theirs = pty.openpty()
        # The terminal must be the shell's own for Ctrl-C to become a signal.
        adopt = "import os, sys; os.login_tty(0); os.execv(sys.argv[1], sys.argv[1:])"
        self.process = subprocess.Popen(
            [sys.executable, "-c", adopt, PROGRAM, "sql"],
            stdin=theirs,
            cwd=nunatak.folder,
            env=os.environ | {"TERM": "xterm", "XDG_STATE_HOME": str(nunatak.folder / "state")},
        )
        os.close(theirs)
        self.type("", "nunatak> ")

    def type(self, keys, until):
        os.write(self.terminal, keys.encode())
        shown = b""
        while until.encode() not in shown:
            assert select.select([self.terminal], [], [], PATIENCE_SECONDS)[0], shown
            shown += os.read(self.terminal, 1)
        if until.endswith("> "):
            assert wait_until(self._awaits_a_key, self.process)
        return shown.decode()

    def _awaits_a_key(self):
        """The prompt is printed just before this comes true."""
        is_raw = not termios.tcgetattr(self.terminal)[3] & termios.ICANON
        return is_raw and ") S " in Path(f"/proc/{self.process.pid}/stat").read_text()

    def run(self, keys):
        self.type(keys + "\n", "\n")
        return self.type("", "> ")


@pytest.fixture
def open_shell(trips):
    shells = []
    yield lambda: shells.append(Shell(trips)) or shells[-1]
    for shell in shells:
        shell.process.kill()
        shell.process.wait()
        os.close(shell.terminal)


def test_the_shell_completes_times_and_remembers(open_shell):
    shell = open_shell()
    assert shell.run("SELECT 'a;é' AS mark, count(*) * 111").endswith("...> ")
    shown = shell.run("FROM city.tr\t WHERE starte\t IS NOT NULL;")
    assert "a;é" in shown and "888" in shown and "Took" in shown
    assert "Error: line 1, column 6: there is no table" in shell.run("FROM nope;")
    assert shell.run("BEGIN;").endswith("nunatak*> ")
    shell.run("ROLLBACK;")
    os.write(shell.terminal, b"\x04")
    assert shell.process.wait(PATIENCE_SECONDS) == 0
    open_shell().type("\x1b[A" * 4 + "\n", "888")


def test_ctrl_c_cancels_only_the_statement(open_shell):
    shell = open_shell()
    for _ in range(2):
        shell.type(f"SELECT 1; {ENDLESS}\n", "Took")
        shell.type("\x03", "Cancelled")
        shell.type("", "nunatak> ")
    shell.run("SELECT 'unfinished")
    shell.type("\x03", "nunatak> ")
    assert "42" in shell.run("SELECT 6 * 7;")


def test_a_merge_with_every_kind_of_clause_spills(nunatak):
    script = """
        CREATE TABLE big AS SELECT i AS id, repeat(md5(i::string), 15) AS p FROM range(300000) r(i);
        MERGE INTO big t USING (SELECT id + 100000 AS id, upper(p) AS p FROM big) s ON t.id = s.id
          WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *
          WHEN NOT MATCHED BY SOURCE AND id % 2 = 0 THEN DELETE"""
    nunatak.run("--memory", "32MB", "sql", script)
    assert nunatak.ids("default.big") == [*range(1, 100000, 2), *range(100000, 400000)]


def test_a_view_reads_its_own_catalog_whatever_the_reader_calls_it(nunatak):
    create = "CREATE NAMESPACE db; CREATE TABLE db.t AS SELECT {} AS id;"
    view = "CREATE VIEW db.v AS FROM default.db.t"
    nunatak.run("--warehouse", "far", "sql", create.format(1) + view)
    nunatak.run("sql", create.format(2))
    assert nunatak.json("sql", "ATTACH 'far' AS far; FROM far.db.v") == [{"id": 1}]
    elsewhere = "ATTACH 'far' AS far; CREATE VIEW far.db.w AS FROM db.t"
    assert "current catalog" in nunatak.error("sql", elsewhere)


def test_a_variable_that_nobody_set_is_refused(trips):
    condition = "city >= '${cutoff}'"
    assert "${cutoff}" in trips.error("sql", f"DELETE FROM city.trips WHERE {condition}")
    assert "${cutoff}" in trips.error("scan", "city.trips", "--where", condition, code=2)
    assert len(trips.ids("city.trips")) == 8
    assert trips.json("sql", "SELECT $$${kept}$$ AS text") == [{"text": "${kept}"}]
