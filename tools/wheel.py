"""Builds the wheel: the Python package, the command, and every library that they load."""

import base64
import hashlib
import platform
import shutil
import sys
import sysconfig
import tomllib
import zipfile
from pathlib import Path

from tools.build import adbc_driver, build, build_folder, build_stable_module, module_folder
from tools.bundle import bundle, private_names, version_of, write_completions
from tools.cache import cached_folder
from tools.checkout import ROOT
from tools.elf import copy_relocated, glibc_needed, toolchain_libraries

_LIBRARIES = "nunatak/_lib"
_ENTRY_POINTS = """\
[console_scripts]
nunatak = _nunatak_command:main

[sqlalchemy.dialects]
nunatak = nunatak.sqlalchemy:NunatakDialect
"""


def _write_info(info: Path, version: str, glibc: int, for_later_pythons: bool) -> None:
    minor = sys.version_info.minor
    pythons = (
        f"cp3{min(minor, 12)}-abi3" if for_later_pythons else f"cp3{minor}-cp3{minor}{sys.abiflags}"
    )
    tag = f"{pythons}-manylinux_2_{glibc}_{platform.machine()}"
    (info / "METADATA").write_text(metadata_text(version))
    (info / "WHEEL").write_text(
        f"Wheel-Version: 1.0\nGenerator: nunatak\nRoot-Is-Purelib: false\nTag: {tag}\n"
    )
    (info / "entry_points.txt").write_text(_ENTRY_POINTS)


def stage(preset: str = "release", *, for_later_pythons: bool = False) -> Path:
    """A folder of the wheel's files, from which the package can be imported.

    nanobind's stable ABI begins at Python 3.12. So a wheel for later Pythons has that module beside
    this Python's own, and each Python imports the one that it can.
    """
    command = build("release", ["nunatak_cli", "nunatak_stub"], quiet=True) / "nunatak"
    build(preset, ["nunatak_python", "nunatak_adbc"], quiet=True)
    module = module_folder(preset) / f"_native{sysconfig.get_config_var('EXT_SUFFIX')}"
    libraries = toolchain_libraries(command, module)
    names = private_names(libraries)
    bundled = bundle(libraries, names)

    folder = build_folder(preset) / ("wheel-abi3" if for_later_pythons else "wheel")
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(ROOT / "python", folder, ignore=shutil.ignore_patterns("*.so", "__pycache__"))
    own = [module, adbc_driver(preset), *([build_stable_module()] if for_later_pythons else [])]
    for library in own:
        copy_relocated(library, folder / "nunatak" / library.name, "$ORIGIN/_lib", names)
    copy_relocated(command, folder / "nunatak" / "_bin" / "nunatak", "$ORIGIN/../_lib", names)
    (folder / _LIBRARIES).symlink_to(bundled / "lib")

    version = version_of(command)
    write_completions(command, folder / f"nunatak-{version}.data" / "data")
    info = folder / f"nunatak-{version}.dist-info"
    shutil.copytree(bundled / "licenses", info / "licenses")
    glibc = max(int((bundled / "glibc").read_text()), glibc_needed(command, *own))
    _write_info(info, version, glibc, for_later_pythons)
    return folder


def metadata_text(version: str) -> str:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    lines = [
        "Metadata-Version: 2.1",
        f"Name: {project['name']}",
        f"Version: {version}",
        f"Summary: {project['description']}",
        f"Requires-Python: {project['requires-python']}",
        "Description-Content-Type: text/markdown",
    ]
    return "\n".join([*lines, "", (ROOT / project["readme"]).read_text()])


def _add(wheel: zipfile.ZipFile, source: Path, name: str) -> str:
    """Gives the file's line of RECORD."""
    wheel.write(source, name)
    content = source.read_bytes()
    checksum = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    return f'"{name}",sha256={checksum},{len(content)}\n'


def _open(path: Path) -> zipfile.ZipFile:
    return zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED, strict_timestamps=False)


def _zipped_libraries(libraries: Path) -> Path:
    """Compressing them takes far longer than all the rest, so each wheel starts from this."""

    def fill(folder: Path) -> None:
        folder.mkdir()
        with _open(folder / "start.zip") as wheel:
            files = sorted(libraries.iterdir())
            lines = [_add(wheel, file, f"{_LIBRARIES}/{file.name}") for file in files]
        (folder / "RECORD").write_text("".join(lines))

    return cached_folder("zipped", str(libraries), fill)


def pack_wheel(staged: Path, destination: Path) -> Path:
    info = next(staged.glob("*.dist-info"))
    tag = (info / "WHEEL").read_text().split()[-1]
    start = _zipped_libraries((staged / _LIBRARIES).resolve())
    destination.mkdir(parents=True, exist_ok=True)
    path = destination / f"{info.stem}-{tag}.whl"
    shutil.copyfile(start / "start.zip", path)
    with _open(path) as wheel:
        record = (start / "RECORD").read_text()
        for file in sorted(staged.rglob("*")):
            name = str(file.relative_to(staged))
            if file.is_file() and not name.startswith(f"{_LIBRARIES}/") and file.suffix != ".pyc":
                record += _add(wheel, file, name)
        wheel.writestr(f"{info.name}/RECORD", f"{record}{info.name}/RECORD,,\n")
    return path


def build_wheel(destination: Path, *, for_later_pythons: bool = False) -> Path:
    return pack_wheel(stage(for_later_pythons=for_later_pythons), destination)
