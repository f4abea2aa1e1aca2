"""What a commit costs early and late in the life of a table that `load --watch` looks after."""

import signal
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.checks import check
from bench.engines import TABLE, nunatak, nunatak_json
from bench.measure import Settings
from tools.cache import CACHE

_COMMITS = 10_000
_WINDOW = 100  # Holds two rounds of upkeep.


def _commit_times(warehouse: Path, incoming: Path, commits: int) -> list[float]:
    times: list[float] = []
    command = nunatak(warehouse, "load", TABLE, incoming, "--watch", "--batch-files", "1")
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as watch:
        for line in watch.stderr or []:
            if line.startswith("Loaded"):
                times.append(time.monotonic())
                if len(times) == commits:
                    watch.send_signal(signal.SIGTERM)
    return times


def report(settings: Settings) -> None:
    commits = max(settings.scaled(_COMMITS), 2 * _WINDOW) + _WINDOW // 2
    with TemporaryDirectory(prefix="bench-run-", dir=CACHE) as folder:
        warehouse, incoming = Path(folder, "warehouse"), Path(folder, "incoming")
        incoming.mkdir()
        for row in range(commits):
            (incoming / f"{row:07}.csv").write_text(f"id\n{row}\n")
        times = _commit_times(warehouse, incoming, commits)
        [found] = nunatak_json(warehouse, "sql", f"SELECT count(DISTINCT id) AS n FROM {TABLE}")
        check("the rows", found["n"], commits)
        largest = max(path.stat().st_size for path in warehouse.rglob("*.metadata.json"))
    print(f"\nlong-watch: the largest metadata file is {largest / 1000:.0f} kB")
    for end in sorted({_WINDOW * 3 // 2, min(commits, 1000 + _WINDOW // 2), commits}):
        mean_ms = (times[end - 1] - times[end - 1 - _WINDOW]) / _WINDOW * 1000
        print(f"  commit {end - _WINDOW // 2:<8}{mean_ms:8.1f} ms")
