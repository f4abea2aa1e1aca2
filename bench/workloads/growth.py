"""What each file costs a large table. Only its metadata exists.

One full manifest is linked under many names, so that ten million files take no time to prepare.
A small manifest holds the only files of partition 0.
"""

import copy
from pathlib import Path

import pyarrow as pa
from pyiceberg.manifest import write_manifest_list
from pyiceberg.typedef import Record

from bench.checks import check
from bench.engines import TABLE, nunatak, nunatak_json, pyiceberg_create, pyiceberg_open
from bench.measure import Meter, Settings, Workload
from bench.workloads.plan import COLUMNS, data_file
from tools.cache import cached_folder
from tools.process import run

_FULL, _SMALL = 25_000, 1000


def _manifest_count(settings: Settings) -> int:
    return settings.scaled(40)


def _write_seed(folder: Path) -> None:
    table = pyiceberg_create(folder, pa.schema({f"c{i}": pa.int64() for i in range(COLUMNS)}))
    table.update_spec().add_identity("c0").commit()
    for partition, numbers in enumerate([range(_SMALL), range(_SMALL, _SMALL + _FULL)]):
        with table.transaction() as change, change.update_snapshot().fast_append() as append:
            for number in numbers:
                file = data_file(number, 10 * (_SMALL + _FULL))
                file[3] = Record(partition)
                append.append_data_file(file)


def grow(folder: Path, settings: Settings) -> int:
    """Registers a large table in the folder, and gives its number of files."""
    seed = pyiceberg_open(cached_folder("bench-growth-seed", f"{_FULL} {_SMALL}", _write_seed))
    snapshot = seed.snapshots()[-1]
    full, small = snapshot.manifests(seed.io)
    (metadata := folder / "t" / "metadata").mkdir(parents=True)
    manifests = [small]
    for number in range(_manifest_count(settings)):
        (link := metadata / f"m{number}.avro").hardlink_to(
            full.manifest_path.removeprefix("file://")
        )
        manifests.append(named := copy.deepcopy(full))
        named[0] = link.as_uri()
    listing = seed.io.new_output((metadata / "list.avro").as_uri())
    ids = (snapshot.snapshot_id, snapshot.parent_snapshot_id, snapshot.sequence_number)
    with write_manifest_list(2, listing, *ids, "deflate") as writer:
        writer.add_manifests(manifests)
    text = Path(seed.metadata_location.removeprefix("file://")).read_text()
    text = text.replace(snapshot.manifest_list, listing.location)
    text = text.replace(f'"{seed.location()}"', f'"{metadata.parent.as_uri()}"')
    (metadata / "00009-large.metadata.json").write_text(text)
    run(nunatak(folder, "register", TABLE, metadata.parent))
    return _SMALL + _FULL * _manifest_count(settings)


def _plan(meter: Meter, where: str, files: int) -> None:
    for folder in meter.runs():
        grow(folder, meter.settings)
        command = nunatak(folder, "plan", TABLE, "--where", where, "--format", "json")
        meter.command(command, stdout=folder / "plan")
        check("files", len((folder / "plan").read_text().splitlines()), files)


def _plan_by_partition(meter: Meter) -> None:
    _plan(meter, "c0 = 0", _SMALL)


def _plan_by_bounds(meter: Meter) -> None:
    _plan(meter, f"c1 = {_SMALL * 1000}", _manifest_count(meter.settings))


def _append(meter: Meter) -> None:
    for folder in meter.runs():
        grow(folder, meter.settings)
        meter.command(nunatak(folder, "sql", "--quiet", f"INSERT INTO {TABLE} (c0) VALUES (7)"))
        check("rows", len(nunatak_json(folder, "scan", TABLE, "--where", "c0 = 7")), 1)


def _survey(meter: Meter) -> None:
    for folder in meter.runs():
        files = grow(folder, meter.settings)
        command = nunatak(folder, "maintain", TABLE, "--dry-run")
        meter.command(command, stdout=folder / "report")
        check("the report counts every file", f"{files:,}" in (folder / "report").read_text(), True)


WORKLOAD = Workload(
    lambda settings: f"{_SMALL + _FULL * _manifest_count(settings):,} files",
    {
        "Nunatak, by partition": _plan_by_partition,
        "Nunatak, by bounds": _plan_by_bounds,
        "Nunatak, append": _append,
        "Nunatak, survey": _survey,
    },
)
