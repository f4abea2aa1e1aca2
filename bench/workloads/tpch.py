"""Loads TPC-H's lineitem from CSV, partitioned by month, then checks pruning and time travel."""

import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.csv
from pyiceberg.transforms import MonthTransform

from bench.checks import check, check_rows
from bench.engines import (
    TABLE,
    nunatak_json,
    nunatak_load,
    nunatak_rows,
    pyiceberg_create,
    pyiceberg_open,
)
from bench.measure import Meter, Settings, Workload
from tools.cache import cached_folder
from tools.process import output, run

_ONE_MONTH = "l_shipdate >= '1995-03-01' AND l_shipdate < '1995-04-01'"
_MONTH_NUMBER = (1995 - 1970) * 12 + 2
_SUMMED = ("l_orderkey", "l_shipdate", "l_comment")


def _lineitem_csv(settings: Settings) -> Path:
    generator = Path(sys.executable).with_name("tpchgen-cli")
    arguments = ["csv", "--quiet", "--tables=lineitem", f"--scale-factor={settings.scale:g}"]

    def generate(folder: Path) -> None:
        run([generator, *arguments, f"--output-dir={folder}"])

    return cached_folder("bench-tpch", " ".join(arguments), generate) / "lineitem.csv"


def _check_rows(what: str, rows: pa.Table, csv: Path, where: str = "true") -> None:
    cells = "l_orderkey::bigint, l_shipdate, l_comment"
    check_rows(what, rows, f"SELECT * FROM '{csv}' WHERE {where}", cells)


def _check_pruning(warehouse: Path, csv: Path) -> None:
    files = [task.file for task in pyiceberg_open(warehouse).scan().plan_files()]
    check(
        "files planned for one month",
        {row["file_path"] for row in nunatak_json(warehouse, "plan", TABLE, "--where", _ONE_MONTH)},
        {file.file_path for file in files if file.partition[0] == _MONTH_NUMBER},
    )
    _check_rows("one month", nunatak_rows(warehouse, "--where", _ONE_MONTH), csv, _ONE_MONTH)


def _check_time_travel(warehouse: Path, csv: Path) -> None:
    [first] = nunatak_json(warehouse, "history", TABLE)
    output(nunatak_load(warehouse, csv))
    for flag, key in (("--snapshot", "snapshot_id"), ("--as-of", "committed_at")):
        rows = nunatak_rows(warehouse, flag, str(first[key]), "--columns", ",".join(_SUMMED))
        _check_rows(f"the first state, by {flag}", rows, csv)
    now = nunatak_rows(warehouse, "--columns", "l_linenumber")
    check("rows after the second load", now.num_rows, 2 * rows.num_rows)


def _check_loaded(warehouse: Path, csv: Path) -> None:
    rows = pyiceberg_open(warehouse).scan(selected_fields=_SUMMED).to_arrow()
    _check_rows("the loaded rows", rows, csv)


def _nunatak(meter: Meter) -> None:
    csv = _lineitem_csv(meter.settings)
    for number, warehouse in enumerate(meter.runs()):
        meter.command(nunatak_load(warehouse, csv, "--partition-by", "month(l_shipdate)"))
        _check_loaded(warehouse, csv)
        if number == 0:
            _check_pruning(warehouse, csv)
            _check_time_travel(warehouse, csv)


def _pyiceberg(meter: Meter) -> None:
    csv = _lineitem_csv(meter.settings)
    for warehouse in meter.runs():
        with meter.block():
            rows = pyarrow.csv.read_csv(csv)
            table = pyiceberg_create(warehouse, rows.schema)
            table.update_spec().add_field("l_shipdate", MonthTransform()).commit()
            table.append(rows)
        del rows
        _check_loaded(warehouse, csv)


WORKLOAD = Workload(
    lambda settings: f"lineitem at scale {settings.scale:g}, from CSV, by month of shipping",
    {"Nunatak": _nunatak, "PyIceberg": _pyiceberg},
)
