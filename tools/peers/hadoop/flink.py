"""Flink SQL with Iceberg's connector, in one JVM on loopback."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tools.peers.hadoop.dialog import Ask, compiled_peer, java_dialog
from tools.peers.java import classpath

_MODULES = ("clients", "connector-base", "connector-datagen", "table-planner_2.12", "table-runtime")
_ARTIFACTS = (
    "org.apache.iceberg:iceberg-flink-runtime-2.1:1.12.0",
    *(f"org.apache.flink:flink-{name}:2.1.2" for name in _MODULES),
    "org.apache.flink:flink-connector-files:2.1.3",
    "org.apache.hadoop:hadoop-client-api:3.4.3",
    "org.apache.hadoop:hadoop-client-runtime:3.4.3",
    "org.slf4j:slf4j-nop:1.7.36",
)
_ALL = 2**31 - 1


@dataclass(frozen=True)
class Flink:
    """Each method returns when its job has ended."""

    ask: Ask

    def run(self, statement: str, mode: str = "batch") -> None:
        self.ask(f"{mode} 0 {statement}")

    def rows(self, query: str, mode: str = "batch", most: int = _ALL) -> list[Any]:
        """Of a query whose one column is JSON. A stream is stopped after `most` rows."""
        return [json.loads(row) for row in self.ask(f"{mode} {most} {query}").split("\t")[:-1]]


@contextmanager
def running_flink(*setup: str) -> Iterator[Flink]:
    """The statements of `setup` prepare both modes, "batch" and "stream"."""
    libraries = compiled_peer("FlinkSql", classpath(_ARTIFACTS))
    opens = [f"--add-opens=java.base/java.{name}=ALL-UNNAMED" for name in ("lang", "nio", "util")]
    arguments = [*opens, "-cp", libraries, "FlinkSql", *setup]
    with (
        TemporaryDirectory(prefix="nunatak-flink-") as scratch,
        java_dialog(arguments, Path(scratch)) as ask,
    ):
        yield Flink(ask)
