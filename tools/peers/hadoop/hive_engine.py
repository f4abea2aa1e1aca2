"""Hive 2.3.10 as an engine, with the storage handler of Iceberg 1.7.2, the last to have one.

The handler is compiled from the clone of Iceberg that $ICEBERG_GIT_DIR names.
"""

import os
import subprocess
import tarfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from tools.cache import cached_folder
from tools.peers.hadoop.dialog import compiled_peer, java_dialog
from tools.peers.java import jar, java_home
from tools.process import DevError, run_aside

_RELEASE = "apache-iceberg-1.7.2"
_JARS = (
    "org.apache.hive:hive-exec:2.3.10",
    "org.apache.iceberg:iceberg-spark-runtime-3.5_2.12:1.7.1",
    "com.github.ben-manes.caffeine:caffeine:2.9.3",
    "commons-collections:commons-collections:3.2.2",
)


def _libraries() -> str:
    """PySpark ships Hadoop, and Hive without what only its engine needs."""
    pyspark = find_spec("pyspark")
    assert pyspark and pyspark.origin
    jars = sorted((Path(pyspark.origin).parent / "jars").glob("*.jar"))
    unwanted = ("spark", "scala", "kubernetes", "hive-exec")
    wanted = [one for one in jars if not one.name.startswith(unwanted)]
    return os.pathsep.join(map(str, [*wanted, *map(jar, _JARS)]))


def _handler(libraries: str) -> Path:
    def build(folder: Path) -> None:
        if not (clone := os.environ.get("ICEBERG_GIT_DIR")):
            raise DevError("set ICEBERG_GIT_DIR to the git directory of a clone of Apache Iceberg")
        command = ["git", f"--git-dir={clone}", "archive", _RELEASE, "mr/src/main/java"]
        with tarfile.open(fileobj=BytesIO(subprocess.check_output(command))) as archive:
            archive.extractall(folder, filter="data")
        javac = [str(java_home() / "bin" / "javac"), "-proc:none", "-nowarn"]
        run_aside([*javac, "-cp", libraries, "-d", folder, *folder.rglob("*.java")])

    return cached_folder("hive-handler", _RELEASE + libraries, build)


@contextmanager
def running_hive_engine(metastore: str) -> Iterator[Callable[[str], list[list[str]]]]:
    """Yields a function that runs a statement, and gives its rows as text."""
    libraries = _libraries()
    classes = compiled_peer("HiveSql", f"{_handler(libraries)}{os.pathsep}{libraries}")
    packages = ("lang", "net", "nio", "util", "util.concurrent", "util.concurrent.atomic")
    opens = [f"--add-opens=java.base/java.{name}=ALL-UNNAMED" for name in packages]
    with TemporaryDirectory(prefix="nunatak-hive-engine-") as scratch:
        settings = {
            "hadoop.tmp.dir": scratch,
            "hive.cbo.enable": "false",  # PySpark leaves out Calcite.
            "hive.exec.scratchdir": f"{scratch}/scratch",
            "hive.exec.submit.local.task.via.child": "false",
            "hive.metastore.uris": metastore,
            "hive.stats.autogather": "false",
            "iceberg.engine.hive.enabled": "true",
            "mapreduce.framework.name": "local",
            "mapreduce.jobtracker.staging.root.dir": f"{scratch}/staging",
        }
        arguments = [*opens, "-Duser.timezone=UTC", "-cp", classes, "HiveSql"]
        arguments += [f"{key}={value}" for key, value in settings.items()]
        with java_dialog(arguments, Path(scratch)) as ask:
            yield lambda sql: [row.split("\t") for row in ask(sql).split("\x1e") if row]
