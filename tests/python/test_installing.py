"""The wheel and the archive, away from the checkout and the toolchain."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest

from tools.archive import build_archive
from tools.cache import CACHE
from tools.checkout import ROOT
from tools.conda import toolchain
from tools.interpreter import provisioned_python
from tools.process import CORES
from tools.wheel import build_wheel, pack_wheel

FEATURES = [
    "SQL",
    "ORC",
    "S3",
    "GCS",
    "AZURE",
    "HDFS",
    "SQLITE",
    "POSTGRES",
    "HIVE",
    "GLUE",
    "REST",
]
TRIPS = ROOT / "examples" / "trips.csv"
MAIN_JOB = f"""
lake = nunatak.connect(warehouse="lake")
lake.load("city.trips", {str(TRIPS)!r}, mode="overwrite")
lake.sql("DELETE FROM city.trips WHERE id = ?", [1])
trips = lake.load_table("city.trips")
trips.maintenance.run()
assert len(trips.scan().to_pylist()) == 7
"""
WITH_THE_OTHERS = """
frame = pandas.DataFrame({"id": [100]})
lake.sql("INSERT INTO city.trips BY NAME SELECT * FROM frame")
trips.refresh().append(polars.DataFrame({"id": [101]}))
trips.append(duckdb.sql("SELECT 102 AS id"))
pyarrow.parquet.write_table(trips.scan().to_arrow(), "all.parquet")
assert duckdb.sql("SELECT count(*) FROM 'all.parquet'").fetchone() == (10,)
assert trips.to_polars().filter(polars.col("id") > 99).collect().height == 3
assert len(trips.scan().to_pandas()) == 10
"""


def _run(folder, *command, **variables):
    kept = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(command, cwd=folder, env=kept | variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def _assert_stands_alone(*programs):
    loaded = _run("/", "ldd", *programs)
    assert not re.search(f"not found|{CACHE}|{ROOT}", loaded), loaded


def _venv_with(folder, requirement, base=sys.executable):
    _run(folder, base, "-m", "venv", "--without-pip", "venv")
    python = folder / "venv" / "bin" / "python"
    _run(
        folder,
        sys.executable,
        "-m",
        "pip",
        "--python",
        python,
        "install",
        "--no-index",
        requirement,
    )
    return python


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    return pack_wheel(Path(os.environ["PYTHONPATH"]), tmp_path_factory.mktemp("wheel"))


@pytest.fixture(scope="module")
def python(wheel):
    return _venv_with(wheel.parent, wheel)


def test_the_wheel_needs_nothing_else(python, tmp_path):
    _run(tmp_path, python, "-c", "import nunatak" + MAIN_JOB)
    command = python.with_name("nunatak")
    assert _run(tmp_path, command, "--warehouse", "lake", "scan", "city.trips", "--count") == "7\n"
    package = next(python.parents[1].glob("lib/*/site-packages/nunatak"))
    _assert_stands_alone(package / "_bin" / "nunatak", *package.glob("*.so"))
    assert "def scan" in (package / "_native.pyi").read_text()
    assert (python.parents[1] / "share/bash-completion/completions/nunatak").exists()


@pytest.mark.full_size
def test_one_wheel_serves_every_python(tmp_path):
    wheel = build_wheel(tmp_path, for_later_pythons=True)
    later = [provisioned_python(version) / "bin" / "python" for version in ("3.12", "3.14")]
    for number, base in enumerate([sys.executable, *later]):
        folder = tmp_path / str(number)
        folder.mkdir()
        _run(folder, _venv_with(folder, wheel, base), "-c", "import nunatak" + MAIN_JOB)


@pytest.mark.parametrize("first", [True, False], ids=["first", "last"])
def test_the_wheel_shares_a_process_with_the_other_libraries(python, tmp_path, first):
    imports = ["import nunatak", "import pyarrow.parquet, duckdb, polars, pandas"]
    script = "\n".join(imports if first else imports[::-1]) + MAIN_JOB + WITH_THE_OTHERS
    _run(tmp_path, python, "-c", script, PYTHONPATH=sysconfig.get_path("purelib"))


def test_the_wheel_has_the_licences_of_what_it_bundles(wheel):
    with zipfile.ZipFile(wheel) as content:
        names = [name.partition(".dist-info/licenses/")[2] for name in content.namelist()]
        notice = content.read(
            f"{wheel.name.partition('-cp')[0]}.dist-info/licenses/NOTICE"
        ).decode()
    listed = set(re.findall(r"^([\w-]+)(?: \S+)?: ", notice, re.MULTILINE))
    assert {"libarrow", "libduckdb", "openssl", "libstdcxx", "nanobind", "cli11"} <= listed
    # SQLite is in the public domain, and has no licence to include.
    assert listed - {"libsqlite"} <= {name.partition("/")[0] for name in names}


def test_a_program_builds_against_the_archive(tmp_path):
    shutil.unpack_archive(build_archive(tmp_path, compressed=False), tmp_path, filter="data")
    prefix = next(tmp_path.glob("nunatak-*/")).rename(tmp_path / "moved here")
    # With the machine's own compiler, as a user would.
    _run(tmp_path, "cmake", "-S", ROOT / "examples", "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    _run(tmp_path, "cmake", "--build", "build", "--target", "trips", "kernel")
    assert "Corrected: 7 trips" in _run(tmp_path, "build/trips", tmp_path / "lake", TRIPS)
    assert "trips" in _run(tmp_path, prefix / "bin" / "nunatak", "--warehouse", "lake", "list")
    driver = prefix / "lib" / "libadbc_driver_nunatak.so"
    _assert_stands_alone(tmp_path / "build" / "trips", prefix / "bin" / "nunatak", driver)
    assert "AdbcDriverNunatakInit" in _run(tmp_path, "nm", "-D", "--defined-only", driver)

    for package in ("nunatak", "nunatak-kernel"):
        where = {"PKG_CONFIG_PATH": str(prefix / "lib" / "pkgconfig")}
        flags = shlex.split(_run(tmp_path, "pkg-config", "--cflags", "--libs", package, **where))
        assert (Path(flags[0].removeprefix("-I")) / "nunatak" / "kernel.h").exists()
        library = Path(flags[1].removeprefix("-L")) / f"lib{flags[2].removeprefix('-l')}.so"
        exported = _run(tmp_path, "nm", "-DC", "--defined-only", library)
        assert "nunatak::kernel::commit" in exported
        assert not re.search(r"::Impl::|PendingCommit|parallel_for|nunatak::Json", exported)


@pytest.mark.full_size
@pytest.mark.parametrize(
    ("options", "absent"),
    [
        (["KERNEL_ONLY=ON"], "Arrow_DIR|CURL_LIBRARY|YAML_LIBRARY"),
        (
            [f"{name}=OFF" for name in FEATURES],
            "DUCKDB_LIBRARY|(orc|aws.*|azure.*|gssapi.*|sqlite3|pq|thrift)_LIBRARY",
        ),
    ],
    ids=["kernel only", "no features"],
)
def test_what_is_left_out_needs_no_library(tmp_path, options, absent):
    cmake = [ROOT / "dev", "exec", "cmake"]
    tools = [
        f"-DCMAKE_CXX_COMPILER={toolchain()}/bin/clang++",
        f"-DCMAKE_PREFIX_PATH={toolchain()}",
    ]
    chosen = [f"-DNUNATAK_{option}" for option in options]
    _run(tmp_path, *cmake, "-G", "Ninja", "-S", ROOT, "-B", tmp_path, *tools, *chosen)
    assert not re.search(f"^({absent}):", (tmp_path / "CMakeCache.txt").read_text(), re.MULTILINE)
    _run(tmp_path, *cmake, "--build", tmp_path, "--parallel", str(CORES))
    assert (tmp_path / "libnunatak_kernel.so").exists()


@pytest.mark.full_size
@pytest.mark.parametrize("source", [str(ROOT), f"git+file://{ROOT}"], ids=["folder", "git"])
def test_pip_builds_from_source(tmp_path, source):
    python = _venv_with(tmp_path, source)
    _run(tmp_path, python, "-c", "import nunatak" + MAIN_JOB)
    assert _run(tmp_path, python.with_name("nunatak"), "--version").startswith("nunatak ")
