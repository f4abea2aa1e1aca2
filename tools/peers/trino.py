"""A one-node Trino on a warehouse's SQLite catalog."""

import socket
import subprocess
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import trino

from tools.checkout import ROOT
from tools.conda import provision
from tools.peers.java import SQLITE_JDBC, jar
from tools.process import DevError

_STARTUP_SECONDS = 300


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def _write_properties(path: Path, properties: dict[str, object]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{key}={value}\n" for key, value in properties.items()))


def _configure(folder: Path, server: Path, warehouse: Path, port: int) -> None:
    plugin = folder / "plugin" / "iceberg"
    plugin.mkdir(parents=True)
    for library in [*(server / "plugin" / "iceberg").iterdir(), jar(SQLITE_JDBC)]:
        (plugin / library.name).symlink_to(library)
    _write_properties(
        folder / "etc" / "config.properties",
        {
            "discovery.uri": f"http://127.0.0.1:{port}",
            "http-server.http.port": port,
            "http-server.log.enabled": "false",
            "node.bind-ip": "127.0.0.1",
            "node.environment": "test",
            "node.internal-address": "127.0.0.1",
            "plugin.dir": plugin.parent,
            "web-ui.enabled": "false",
        },
    )
    _write_properties(
        folder / "etc" / "catalog" / "iceberg.properties",
        {
            "connector.name": "iceberg",
            "iceberg.catalog.type": "jdbc",
            "iceberg.jdbc-catalog.catalog-name": "default",
            "iceberg.jdbc-catalog.connection-url": f"jdbc:sqlite:{warehouse}/catalog.db",
            "iceberg.jdbc-catalog.default-warehouse-dir": f"file://{warehouse}",
            "iceberg.jdbc-catalog.driver-class": "org.sqlite.JDBC",
        },
    )


def run_once_announced(connection: Any, query: str) -> Any:
    """A node that has started announces itself a little later, and then its catalog."""
    deadline = time.monotonic() + _STARTUP_SECONDS
    while True:
        try:
            return connection.cursor().execute(query).fetchall()
        except trino.exceptions.TrinoQueryError as error:
            if error.error_name != "NO_NODES_AVAILABLE" or time.monotonic() > deadline:
                raise
        time.sleep(0.2)


def _wait_until_ready(process: subprocess.Popen[bytes], connection: Any, log: Path) -> None:
    deadline = time.monotonic() + _STARTUP_SECONDS
    while "SERVER STARTED" not in log.read_text(errors="replace"):
        if process.poll() is not None or time.monotonic() > deadline:
            raise DevError(f"Trino did not start:\n{log.read_text(errors='replace')[-4000:]}")
        time.sleep(0.2)
    run_once_announced(connection, "SELECT * FROM information_schema.schemata")


@contextmanager
def running_trino(
    warehouse: Path,
    more_catalogs: Mapping[str, Mapping[str, str]] | None = None,
    *,
    is_measured: bool = False,
) -> Iterator[Any]:
    """Yields a DB-API connection. `more_catalogs` gives the settings of others, by name."""
    prefix = provision("trino", ROOT / "tools" / "requirements" / "trino.yml")
    server = prefix / "opt" / "trino-server"
    port = _free_port()
    command = [
        str(prefix / "lib" / "jvm" / "bin" / "java"),
        *(["-Xmx12g"] if is_measured else ["-Xmx3g", "-XX:TieredStopAtLevel=1"]),
        *("-XX:+UseG1GC", "-cp", f"{server}/lib/*"),
        *("-Dconfig=etc/config.properties", "-Djdk.attach.allowAttachSelf=true"),
        "io.trino.server.TrinoServer",
    ]
    with TemporaryDirectory(prefix="nunatak-trino-") as scratch:
        _configure(Path(scratch), server, warehouse, port)
        for name, settings in (more_catalogs or {}).items():
            file = Path(scratch) / "etc" / "catalog" / f"{name}.properties"
            _write_properties(file, {"connector.name": "iceberg", **settings})
        log = Path(scratch) / "server.log"
        with log.open("wb") as sink:
            process = subprocess.Popen(command, cwd=scratch, stdout=sink, stderr=sink)
        try:
            connection = trino.dbapi.Connection(
                "127.0.0.1", port, user="test", catalog="iceberg", timezone="UTC"
            )
            _wait_until_ready(process, connection, log)
            yield connection
        finally:
            process.kill()
            process.wait()
