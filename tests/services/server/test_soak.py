"""Sixteen writers of every kind on one table, beside maintenance, and some of them killed."""

import random
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import pytest

from command import PATIENCE_SECONDS, Nunatak
from tools.serving import serving

WRITERS = 16
KEYS = 20
COUNTER = -1


class Soak:
    def __init__(self, folder, flags, seconds):
        self.nunatak = Nunatak(folder)
        self.flags = flags
        self.deadline = time.monotonic() + seconds
        self.sizes = []

    def is_over(self):
        return time.monotonic() > self.deadline

    def run(self, *arguments, stdin=b""):
        return self.nunatak.run(*arguments, *self.flags, stdin=stdin)

    def kill(self, dice, *arguments, stdin=b""):
        with self.nunatak.start(*arguments, *self.flags) as process:
            try:
                process.communicate(stdin, timeout=dice.uniform(0.05, 1))
            except subprocess.TimeoutExpired:
                process.kill()

    def rows(self, where):
        found = self.nunatak.json("scan", "db.t", "--where", where, *self.flags)
        return sorted((row["id"], row["n"]) for row in found)

    def write(self, writer):
        """Gives its rows, and how often it raised the counter that all share."""
        dice, rows, raised = random.Random(writer), {}, 0
        while not self.is_over():
            key, n = KEYS * writer + dice.randrange(KEYS), dice.randrange(10**6)
            kind = dice.choice(["insert", "count", "update", "delete", "merge", "load", "replace"])
            if kind == "count":
                self.run("sql", f"UPDATE db.t SET n = n + 1 WHERE id = {COUNTER}")
                raised += 1
            elif kind == "insert" and key not in rows:
                self.run("sql", f"INSERT INTO db.t VALUES ({key}, {n})")
            else:
                self.repeatably(dice, kind, key, n)
            if kind == "delete":
                rows.pop(key, None)
            elif kind != "count" and (kind != "update" or key in rows):
                rows[key] = n
        return rows, raised

    def repeatably(self, dice, kind, key, n):
        """These have one outcome, whether or not a killed try has landed first."""
        merge = (
            f"MERGE INTO db.t USING (VALUES ({key}, {n})) s(id, n) ON t.id = s.id "
            "WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"
        )
        arguments = {
            "update": ["sql", f"UPDATE db.t SET n = {n} WHERE id = {key}"],
            "delete": ["sql", f"DELETE FROM db.t WHERE id = {key}"],
            "replace": ["sql", f"INSERT INTO db.t REPLACE WHERE id = {key} VALUES ({key}, {n})"],
            "load": ["load", "db.t", "-", "--mode=upsert", "--key=id"],
        }.get(kind, ["sql", merge])
        stdin = f"id,n\n{key},{n}\n".encode()
        if dice.random() < 0.1:
            self.kill(dice, *arguments, stdin=stdin)
        self.run(*arguments, stdin=stdin)

    def maintain(self):
        dice, compactions = random.Random(0), 0
        while not self.is_over():
            if dice.random() < 0.2:
                self.kill(dice, "maintain", "db.t")
            done = self.nunatak.attempt("maintain", "db.t", *self.flags)
            compactions += b"became" in done.stdout
            folder = self.nunatak.warehouse / "db" / "t"
            files = [*folder.glob("data/*"), *folder.glob("metadata/*")]
            newest = max(folder.glob("metadata/*.json"))
            self.sizes.append((len(files), newest.stat().st_size if newest.exists() else 0))
            time.sleep(1)
        return compactions


def soak(folder, through_server, version, seconds):
    with serving(folder) if through_server else nullcontext() as server:
        test = Soak(folder, ["--catalog-uri", server.url] if server else [], seconds)
        properties = {
            "format-version": version,
            "write.merge.mode": "merge-on-read",
            "write.delete.mode": "merge-on-read",
            "history.expire.max-snapshot-age-ms": 20_000,
            "maintenance.orphans.min-age-ms": 1000 * PATIENCE_SECONDS,
            "maintenance.allow-short-retention": "true",
        }
        pairs = ", ".join(f"'{key}' = '{value}'" for key, value in properties.items())
        test.run(
            "sql",
            f"CREATE NAMESPACE db; CREATE TABLE db.t (id INT, n INT) TBLPROPERTIES ({pairs}); "
            f"INSERT INTO db.t VALUES ({COUNTER}, 0)",
        )
        with ThreadPoolExecutor(WRITERS + 1) as pool:
            compactions = pool.submit(test.maintain)
            outcomes = list(pool.map(test.write, range(WRITERS)))
        expected = [row for rows, _ in outcomes for row in rows.items()]
        counter = (COUNTER, sum(raised for _, raised in outcomes))
        assert test.rows("true") == sorted([counter, *expected])
        test.run("check", "db.t", "--deep")
    return compactions.result(), test.sizes


@pytest.mark.parametrize(("through_server", "version"), [(False, 2), (True, 3)])
def test_no_statement_fails_and_no_row_is_wrong(tmp_path, through_server, version):
    soak(tmp_path, through_server, version, seconds=8)


@pytest.mark.full_size
@pytest.mark.parametrize(("through_server", "version"), [(False, 3), (True, 2)])
def test_files_and_metadata_level_off(tmp_path, through_server, version):
    compactions, sizes = soak(tmp_path, through_server, version, seconds=600)
    assert compactions > 10
    third = len(sizes) // 3
    for measure in zip(*sizes, strict=True):
        assert max(measure[2 * third :]) < 2 * max(measure[third : 2 * third])
