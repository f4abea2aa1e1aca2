"""Builds the archive: the command, the C++ libraries and what they load, to unpack anywhere."""

import platform
import shutil
import tarfile
import tempfile
from pathlib import Path

from tools.build import adbc_driver, build, build_folder
from tools.bundle import bundle, version_of, write_completions
from tools.conda import toolchain
from tools.elf import copy_relocated, toolchain_libraries
from tools.process import output


def build_archive(destination: Path, *, compressed: bool = True) -> Path:
    names = ["nunatak", "nunatak_kernel"]
    targets = ["nunatak_cli", "nunatak_adbc", *(f"{name}_shared" for name in names)]
    command = build("release", targets, quiet=True) / "nunatak"
    libraries = [(build_folder("release") / f"lib{name}.so").resolve() for name in names]
    libraries.append(adbc_driver("release"))
    bundled = bundle(toolchain_libraries(command, *libraries))
    name = f"nunatak-{version_of(command)}-linux-{platform.machine()}"
    destination.mkdir(parents=True, exist_ok=True)
    path = destination / (name + (".tar.gz" if compressed else ".tar"))

    with tempfile.TemporaryDirectory(prefix="nunatak-archive-") as scratch:
        prefix = Path(scratch)
        cmake = toolchain() / "bin" / "cmake"
        output([cmake, "--install", build_folder("release"), "--prefix", prefix])
        copy_relocated(command, prefix / "bin" / "nunatak", "$ORIGIN/../lib/nunatak")
        for library in libraries:
            copy_relocated(library, prefix / "lib" / library.name, "$ORIGIN/nunatak")
        write_completions(command, prefix)
        shutil.copytree(bundled / "licenses", prefix / "share" / "licenses" / "nunatak")
        prefix.chmod(0o755)
        with (
            tarfile.open(path, "w:gz", compresslevel=6)
            if compressed
            else tarfile.open(path, "w") as archive
        ):
            archive.add(prefix, name)
            archive.add(bundled / "lib", f"{name}/lib/nunatak")
    return path
