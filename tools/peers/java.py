"""A JDK and the jars of Iceberg Java."""

import os
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile

from tools.cache import cached_folder
from tools.checkout import ROOT
from tools.conda import provision
from tools.process import DevError, run_aside

ICEBERG_SPARK = "org.apache.iceberg:iceberg-spark-runtime-4.1_2.13:1.12.0"
SQLITE_JDBC = "org.xerial:sqlite-jdbc:3.55.0.0"
_DEPENDENCY_PLUGIN = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1"
# Short runs start sooner without the optimizing compiler.
QUICK_START = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData")
# From before Spark points JAVA_HOME at a JDK that lacks the machine's certificates.
_MACHINES_VARIABLES = dict(os.environ)


def _environment() -> Path:
    return provision("java", ROOT / "tools" / "requirements" / "java.yml")


def java_home() -> Path:
    return _environment() / "lib" / "jvm"


def _fetch(folder: Path, goal: str, *options: str) -> None:
    arguments = [
        "-B",
        "-q",
        f"{_DEPENDENCY_PLUGIN}:{goal}",
        f"-DoutputDirectory={folder}",
        *options,
    ]
    # The machine's own Maven comes first: it knows the local mirrors and certificates.
    if maven := shutil.which("mvn"):
        run_aside([maven, *arguments], cwd=folder, env=_MACHINES_VARIABLES)
    else:
        variables = {**os.environ, "JAVA_HOME": str(java_home())}
        run_aside([_environment() / "bin" / "mvn", *arguments], cwd=folder, env=variables)


def jar(artifact: str) -> Path:
    """One file of Maven's, as group:name:version[:packaging[:classifier]]."""

    def download(folder: Path) -> None:
        folder.mkdir()
        _fetch(folder, "copy", f"-Dartifact={artifact}")

    return next(cached_folder("jar", artifact, download).glob("[!.]*"))


def _elements(tags: str, coordinates: str) -> str:
    pairs = zip(tags.split(), coordinates.split(":"), strict=False)
    return "".join(f"<{tag}>{text}</{tag}>" for tag, text in pairs)


def classpath(artifacts: Sequence[str], without: Sequence[str] = ()) -> str:
    """The artifacts, each group:name:version[:classifier], and all that they need to run.

    `without` leaves out dependencies, as group:name; either may be *.
    """
    exclusions = "".join(
        f"<exclusion>{_elements('groupId artifactId', one)}</exclusion>" for one in without
    )
    dependencies = "".join(
        f"<dependency>{_elements('groupId artifactId version classifier', one)}"
        f"<exclusions>{exclusions}</exclusions></dependency>"
        for one in artifacts
    )
    itself = _elements("modelVersion groupId artifactId version", "4.0.0:nunatak:peer:0")
    pom = f"<project>{itself}<dependencies>{dependencies}</dependencies></project>"

    def download(folder: Path) -> None:
        folder.mkdir()
        (folder / "pom.xml").write_text(pom)
        _fetch(folder, "copy-dependencies", "-DincludeScope=runtime", "-Dmdep.prependGroupId=true")

    return os.pathsep.join(map(str, sorted(cached_folder("jars", pom, download).glob("*.jar"))))


def compiled(source: Path, libraries: str) -> str:
    """The classpath `libraries`, with the classes of one Java source file before it."""

    def compile_into(folder: Path) -> None:
        options = [f"-J{option}" for option in QUICK_START]
        javac = java_home() / "bin" / "javac"
        run_aside([javac, *options, "-proc:none", "-cp", libraries, "-d", folder, source])

    classes = cached_folder("classes", source.read_text() + libraries, compile_into)
    return f"{classes}{os.pathsep}{libraries}"


@contextmanager
def running_java(arguments: Sequence[str]) -> Iterator[int]:
    """Runs a server that prints its port when it is ready, and ends when its input does."""
    command = [str(java_home() / "bin" / "java"), *arguments]
    with (
        TemporaryFile("w+") as log,
        subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, text=True
        ) as process,
    ):
        try:
            port = process.stdout.readline().strip() if process.stdout else ""
            if not port.isdigit():
                log.seek(0)
                raise DevError(f"a Java server did not start: {port}\n{log.read()[-4000:]}")
            yield int(port)
        finally:
            process.kill()
