"""A JDK and the jars of Iceberg Java."""

import os
import shutil
from pathlib import Path

from tools.cache import cached_folder
from tools.checkout import ROOT
from tools.conda import provision
from tools.process import run_aside

ICEBERG_SPARK = "org.apache.iceberg:iceberg-spark-runtime-4.1_2.13:1.12.0"
SQLITE_JDBC = "org.xerial:sqlite-jdbc:3.55.0.0"
_COPY_GOAL = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy"


def _environment() -> Path:
    return provision("java", ROOT / "tools" / "requirements" / "java.yml")


def java_home() -> Path:
    return _environment() / "lib" / "jvm"


def jar(artifact: str) -> Path:
    def download(folder: Path) -> None:
        arguments = [
            "-B",
            "-q",
            _COPY_GOAL,
            f"-Dartifact={artifact}",
            f"-DoutputDirectory={folder}",
        ]
        folder.mkdir()
        # The machine's own Maven comes first: it knows the local mirrors and certificates.
        if maven := shutil.which("mvn"):
            run_aside([maven, *arguments], cwd=folder)
        else:
            variables = {**os.environ, "JAVA_HOME": str(java_home())}
            run_aside([_environment() / "bin" / "mvn", *arguments], cwd=folder, env=variables)

    return next(cached_folder("jar", artifact, download).glob("*.jar"))
