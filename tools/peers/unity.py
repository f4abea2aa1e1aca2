"""Unity Catalog, with its database in memory and its tables in local files."""

import json
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from tempfile import TemporaryDirectory

from tools.peers.isolated import isolating
from tools.peers.java import QUICK_START, classpath, java_home
from tools.peers.loopback import answers, running_server
from tools.process import DevError

_SERVER = "io.unitycatalog:unitycatalog-server:0.8.0"
_API = "/api/2.1/unity-catalog"
_PORT = 8080
_DATABASE = """
hibernate.connection.driver_class=org.h2.Driver
hibernate.connection.url=jdbc:h2:mem:unity;DB_CLOSE_DELAY=-1
hibernate.hbm2ddl.auto=update
"""


@contextmanager
def running_unity(tables: Path) -> Iterator[dict[str, str]]:
    """Yields the settings of a client of its one catalog."""
    with TemporaryDirectory(prefix="nunatak-unity-") as scratch:
        settings = Path(scratch, "etc", "conf")
        settings.mkdir(parents=True)
        (settings / "hibernate.properties").write_text(_DATABASE)
        (settings / "server.properties").write_text(
            "server.env=dev\nserver.authorization=disable\nserver.managed-table.enabled=true\n"
            f"server.iceberg-table.enabled=true\nstorage-root.tables=file://{tables}\n"
        )
        java = [str(java_home() / "bin" / "java"), *QUICK_START, "-cp", classpath([_SERVER])]
        server = [*java, "io.unitycatalog.server.UnityCatalogServer", "--port", str(_PORT)]
        with (
            isolating(server, _PORT, scratch) as (command, port),
            running_server(command, lambda: answers(port, f"{_API}/catalogs")),
            closing(HTTPConnection("127.0.0.1", port)) as connection,
        ):
            body = json.dumps({"name": "lake"})
            connection.request(
                "POST", f"{_API}/catalogs", body, {"content-type": "application/json"}
            )
            if (answer := connection.getresponse()).status != 200:
                raise DevError(f"Unity Catalog made no catalog: {answer.read().decode()}")
            yield {"uri": f"http://127.0.0.1:{port}{_API}/iceberg", "warehouse": "lake"}
